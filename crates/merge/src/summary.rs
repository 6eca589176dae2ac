//! Summaries of functions, made on demand. A summary comes from one run of all a function's paths, merged, with
//! placeholders for the symbolic arguments and for the symbolic memory that it reads. It then serves every call, on any
//! path, whose concrete inputs are the same. Inputs that it does not cover, as those that meet a bug, run the function.

use crate::position::DEEPEST;
use crate::region::Region;
use crate::similarity::Similarity;
use anabranch_coverage::GuardedEdge;
use anabranch_expr::{Expr, Op, Width};
use anabranch_ir::{FuncId, Inst, Reg};
use anabranch_linux::{Event, State};
use anabranch_machine::{Demand, Engine, FixedSet, Footprint, Origin, Path, Stop, Value, ValueLocation};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Placeholders are the last input bytes that a path could have.
const FIRST_PLACEHOLDER: u32 = Path::MAX_INPUT as u32 - (1 << 16);
/// The blocks that are run for one summary, and the cells of memory that it may touch.
const MOST_STEPS: u32 = 2048; // Time at 1/4: 1.00 (worst 1.0); at 4x: 0.96 (worst 1.1); 4 runs.
const MOST_CELLS: usize = 256; // Time at 1/4: 0.96 (worst 1.0); at 4x: 1.16 (worst 1.3); 3 runs.
/// The summaries that are kept of one function.
const KEPT: usize = 16; // Time at 1/4: 0.98 (worst 1.0); at 4x: 1.05 (worst 1.1); 2 runs.
/// A function is given up after this many more calls in vain than calls at which a summary saved forks.
const PATIENCE: i64 = 8; // Time at 1/4: 0.92 (worst 1.0); at 4x: 0.98 (worst 1.5); 4 runs.

/// An address and a size of at most 8 bytes, with whether it is read and whether it is written.
type Cells = BTreeMap<(u64, u8), [bool; 2]>;

#[derive(Clone)]
enum Wanted {
    Exactly(Value),
    /// Any value of this width, whose bytes are the next placeholders.
    Any(Width),
    /// The same for a value that the function looks at. A placeholder would hide that it is uninitialised.
    Initialised(Width),
}

struct Summary {
    parameters: Vec<Wanted>,
    /// Each with whether it must be writable.
    memory: Vec<(u64, u8, bool, Wanted)>,
    /// The inputs for which the rest is true.
    covered: Expr,
    results: Vec<Value>,
    writes: Vec<(ValueLocation, Value)>,
    guarded_edges: Vec<GuardedEdge>,
    paths: f64,
    /// What the calls that it makes take of the native stack.
    stack: u64,
    fixed: FixedSet,
}

#[derive(Default)]
struct Known {
    /// The one that was used last comes last.
    summaries: Vec<Summary>,
    merit: i64,
}

#[derive(Default)]
pub struct Summaries {
    functions: FxHashMap<FuncId, Known>,
    /// A summary must hold for any caller, so all its paths are merged.
    similarity: Similarity,
    pub made: u64,
    pub used: u64,
    pub merges: u64,
}

/// The registers that the caller wants the results in, if the running function is called as it was declared.
fn result_registers<'p>(state: &State, engine: &Engine<'p>) -> Option<&'p [Reg]> {
    let (program, (_, call)) = (engine.image.program, state.process.backtrace().nth(1)?);
    let (Inst::Call { site, .. } | Inst::CallIndirect { site, .. }) = program.code[call] else { return None };
    let (site, signature) = (&program.calls[site], program.functions[state.process.function()].signature);
    (site.signature == signature && !program.signatures[signature].variadic).then_some(&site.results[..])
}

impl Summaries {
    /// For a state that has just entered a function. Makes it return by a summary, if there is one or one can be made.
    /// An event means that the state has not moved, and should come here again if it goes on.
    pub fn enter(&mut self, state: &mut State, engine: &mut Engine, similarity: &mut Similarity) -> Option<Event> {
        let function = state.process.function();
        // A summary is made for all inputs, and would meet suppressed bugs that no caller does.
        let is_fit = state.path.input_bytes() < FIRST_PLACEHOLDER
            && state.process.depth() <= DEEPEST
            && engine.settings.suppressions.is_empty();
        let Some(results) = result_registers(state, engine).filter(|_| is_fit) else {
            engine.mode.demand.iter_mut().for_each(|demand| demand[function] = Demand::Never);
            return None;
        };
        let is_result_hot = !results.is_empty() && similarity.is_result_hot(engine.image, &state.process);
        let mut known = self.functions.remove(&function).unwrap_or_default();
        let serves = |summary: &Summary| summary.bind(state).filter(|_| summary.results.len() == results.len());
        let found = known.summaries.iter().enumerate().rev().find_map(|(index, it)| Some((index, serves(it)?)));
        let found = found.map(|(index, bytes)| (known.summaries.remove(index), bytes)).or_else(|| {
            let summary = self.make(state, engine, results)?;
            summary.bind(state).map(|bytes| (summary, bytes))
        });
        let mut event = None;
        known.merit -= i64::from(found.is_none());
        if let Some((summary, bytes)) = found {
            let is_wanted = !(is_result_hot && summary.paths > 1.0);
            let (was_used, stop) = if is_wanted { summary.apply(state, engine, &bytes) } else { (false, None) };
            self.used += u64::from(was_used);
            known.merit += if was_used && summary.paths > 1.0 { 1 } else { -1 };
            event = stop;
            known.summaries.drain(..known.summaries.len().saturating_sub(KEPT - 1));
            known.summaries.push(summary);
        }
        if let Some(demand) = engine.mode.demand.as_mut().filter(|_| known.merit < -PATIENCE) {
            demand[function] = Demand::Never;
        } else {
            self.functions.insert(function, known);
        }
        event
    }

    /// A first run shows which memory the function touches. A second has placeholders there, if any are called for.
    fn make(&mut self, state: &mut State, engine: &mut Engine, results: &[Reg]) -> Option<Summary> {
        let (summary, cells) = self.explore(state, engine, results, &Cells::new())?;
        let is_apart = |&(address, size): &(u64, u8)| {
            let near = cells.range((address.saturating_sub(8), 0)..(address + u64::from(size), 0));
            near.filter(|&(&(start, size), _)| start + u64::from(size) > address).count() == 1
        };
        let mut general = cells.clone();
        general.retain(|cell, &mut [is_read, _]| {
            let value = state.process.read(cell.0, cell.1.into(), false);
            is_apart(cell) && (!is_read || matches!(value, Some(it @ Value::Symbolic(_)) if !it.mentions_uninit()))
        });
        let summary = if general.is_empty() { summary } else { self.explore(state, engine, results, &general)?.0 };
        self.made += 1;
        Some(summary)
    }

    fn explore(
        &mut self,
        state: &mut State,
        engine: &mut Engine,
        results: &[Reg],
        general: &Cells,
    ) -> Option<(Summary, Cells)> {
        let (program, depth) = (engine.image.program, state.process.depth());
        let (mut start, mut next) = (state.fork(state.path.unconstrained()), FIRST_PLACEHOLDER);
        let mut generalise = |location: ValueLocation, width: Width| {
            let bytes = std::iter::repeat_with(|| {
                next += 1;
                Expr::input(next - 1)
            });
            let whole = bytes.take(width.bits().div_ceil(8) as usize).reduce(|low, high| Expr::concat(&high, &low));
            whole.into_iter().for_each(|whole| start.process.write(location, whole.extract(0, width).into()));
            Wanted::Initialised(width)
        };
        let count = program.signatures[program.functions[state.process.function()].signature].parameters.len();
        let parameters =
            (0..).zip(&state.process.frames().next()?.registers[..count]).map(|(index, value)| match value {
                Value::Symbolic(it) if !value.mentions_uninit() => {
                    generalise(ValueLocation::Register { depth, register: Reg::from_u32(index) }, it.width())
                }
                _ => Wanted::Exactly(value.clone()),
            });
        let parameters: Vec<Wanted> = parameters.collect();
        let mut memory: Vec<_> = (general.iter())
            .map(|(&(address, size), &[_, is_written])| {
                (
                    address,
                    size,
                    is_written,
                    generalise(ValueLocation::Memory { address, size }, Width::new(8 * u32::from(size))),
                )
            })
            .collect();

        engine.hooks.footprint = Some(Footprint::default());
        let exits = Region { engine, similarity: &mut self.similarity, depth, is_whole_call: true, steps: MOST_STEPS }
            .run(vec![start]);
        let cells = touched(state, engine)?;
        let end = exits.states.into_iter().find(|it| it.process.depth() < depth)?;
        self.merges += exits.merges;
        (!end.path.may_overflow_stack || state.path.may_overflow_stack).then_some(())?;
        for (address, size, _, wanted) in &mut memory {
            let overlapping = cells.range((address.saturating_sub(8), 0)..(*address + u64::from(*size), 0));
            if { overlapping }.all(|(&(start, size), &[is_read, _])| !is_read || start + u64::from(size) <= *address) {
                *wanted = Wanted::Any(Width::new(8 * u32::from(*size)));
            }
        }
        let mut writes = Vec::new();
        for (&(address, size), &[_, is_written]) in &cells {
            if general.get(&(address, size)).is_none_or(|&[_, was_written]| is_written && !was_written) {
                let value = state.process.read(address, size.into(), is_written)?;
                memory.push((address, size, is_written, Wanted::Exactly(value)));
            }
            if is_written {
                // A write at a symbolic offset would become a choice in each cell, from which no later read can tell it.
                (!end.process.has_logged_writes(address)).then_some(())?;
                writes.push((ValueLocation::Memory { address, size }, end.process.read(address, size.into(), true)?));
            }
        }
        let result = |&register: &Reg| end.process.value_at(ValueLocation::Register { depth: depth - 1, register });
        let summary = Summary {
            parameters,
            memory,
            covered: end.path.condition.iter().fold(Expr::bool(true), |all, next| all.and(next)),
            results: results.iter().map(result).collect::<Option<_>>()?,
            writes,
            guarded_edges: engine.hooks.coverage.untested(&end.path.coverage).cloned().collect(),
            paths: end.path.multiplicity(),
            fixed: end.path.fixed,
            stack: exits.stack.saturating_sub(state.process.native_stack().0),
        };
        Some((summary, cells))
    }
}

/// Takes the accesses that were logged, but for those to constants and to the objects of the call itself.
fn touched(state: &State, engine: &mut Engine) -> Option<Cells> {
    let mut cells = Cells::new();
    for (range, is_write) in engine.hooks.footprint.take()?.0 {
        match state.process.object_at(range.start) {
            Some((_, Origin::Global(global))) if engine.image.program.globals[global].read_only => continue,
            None => continue,
            Some(_) => {}
        }
        for start in range.clone().step_by(8).take(MOST_CELLS + 1) {
            cells.entry((start, (range.end - start).min(8) as u8)).or_default()[usize::from(is_write)] = true;
        }
        (cells.len() <= MOST_CELLS).then_some(())?;
    }
    Some(cells)
}

impl Summary {
    /// The value of each placeholder, if the summary is one of the call that the state has entered.
    fn bind(&self, state: &State) -> Option<Vec<Expr>> {
        let mut bytes = Vec::new();
        let mut matches = |wanted: &Wanted, value: &Value| match (wanted, value) {
            (Wanted::Exactly(wanted), _) => wanted == value,
            (_, Value::Derived(_)) => false,
            (Wanted::Initialised(_), _) if value.mentions_uninit() => false,
            (&(Wanted::Any(width) | Wanted::Initialised(width)), _) => {
                let whole = value.expr(width).zero_extend(Width::new(width.bits().next_multiple_of(8)));
                bytes.extend((0..width.bits()).step_by(8).map(|low| whole.extract(low, Width::W8)));
                true
            }
        };
        let process = &state.process;
        let fits = self.stack <= process.native_stack().1
            && self.parameters.iter().zip(process.frames().next()?.registers).all(|(wanted, it)| matches(wanted, it))
            && self.memory.iter().all(|(address, size, is_written, wanted)| {
                process.read(*address, usize::from(*size), *is_written).is_some_and(|it| matches(wanted, &it))
            });
        fits.then_some(bytes)
    }

    /// Returns whether the state has returned from the call.
    fn apply(&self, state: &mut State, engine: &mut Engine, bytes: &[Expr]) -> (bool, Option<Event>) {
        let actual = |expr: &Expr| {
            let has_placeholder = |it: &Expr| it.input_span().is_some_and(|(_, last)| last >= FIRST_PLACEHOLDER);
            expr.replace(has_placeholder, |it| match it.op() {
                Op::Input(input) => bytes.get(input.checked_sub(FIRST_PLACEHOLDER)? as usize).cloned(),
                _ => None,
            })
        };
        let mut solver = engine.solver_for(&mut state.path);
        match solver.decide(&actual(&self.covered)) {
            Ok(true) => {}
            Ok(false) => return (false, None),
            Err(Stop::End(outcome)) => return (false, Some(Event::Ended(outcome))),
            Err(_) => return (false, Some(solver.sibling.take().map_or(Event::Paused, Event::Forked))),
        }
        self.writes.iter().for_each(|(location, value)| state.process.write(*location, value.map(actual)));
        for (edge, guard) in &self.guarded_edges {
            match guard.as_ref().map(actual) {
                Some(guard) if guard.as_constant() == Some(0) => {}
                guard => state.path.coverage.untested.add(
                    *edge,
                    guard.filter(|it| it.as_constant().is_none()),
                    &engine.hooks.coverage,
                ),
            }
        }
        state.path.fixed = state.path.fixed.union(self.fixed);
        state.path.set_multiplicity(state.path.multiplicity() * self.paths);
        let results: Vec<Value> = self.results.iter().map(|value| value.map(actual)).collect();
        engine.machine(&mut state.process, &mut state.path, 0).skip_function(&results);
        (true, None)
    }
}
