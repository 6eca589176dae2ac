//! The tests of a compiled program: one for each new bug, and enough to cover each edge.

use super::driver;
use super::subject::{Subject, Tools, Written};
use super::writer::{Request, reached};
use crate::execution::{diagnostics, lines};
use anabranch_expr::{BinaryOp, Expr, Model, Op};
use anabranch_ir::{EdgeId, Pc};
use anabranch_linux::State;
use anabranch_machine::{Bug, BugKind, Outcome, Path};
use anabranch_results as results;
use anabranch_runtime::{Error, Statistics};
use rustc_hash::FxHashSet;

/// The conflicts that a query may take at first, while other states wait.
const FIRST_QUERY_BUDGET: u64 = 2_000; // Time at 1/4: 0.97 (worst 1.0); at 4x: 0.97 (worst 1.1); 7 runs.

const DEEP_GUARD: u32 = 256;
/// The work for running an input again without its failing calls, which may be all that had ended it.
const RERUN_WORK: u64 = 20_000_000;

#[derive(Default)]
pub struct CompiledProgram {
    /// Where bugs were met, so that meeting one again costs little.
    met: FxHashSet<(BugKind, Pc)>,
    divergences: u64,
}

impl Subject for CompiledProgram {
    /// The tests of a path that had values made concrete come from a concrete run on its input, so they are real.
    fn write_tests(
        &mut self,
        tools: &mut Tools,
        state: &mut State,
        outcome: Outcome,
        request: Request,
    ) -> Result<Written, Error> {
        let has_bug = matches!(outcome, Outcome::Bug(_) | Outcome::Leaks(_));
        let is_exit = matches!(outcome, Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Idle);
        let is_whole = if has_bug && state.path.was_concretized || is_exit && state.path.is_inexact {
            self.write_from_concrete_run(tools, state, is_exit, request)?
        } else {
            self.write_exact(tools, state, outcome, request)?
        };
        Ok(Written { is_cut_short: !is_whole, has_bug })
    }

    fn first_query_budget(&self, states: usize) -> Option<u64> {
        (states > 1).then_some(FIRST_QUERY_BUDGET)
    }

    fn report(&self, statistics: &mut Statistics) {
        statistics.figures.divergences = Some(self.divergences).filter(|&count| count > 0);
    }
}

/// Each method returns whether it has written all its tests before the run's deadline.
impl CompiledProgram {
    fn write_from_concrete_run(
        &mut self,
        tools: &mut Tools,
        state: &mut State,
        is_exit: bool,
        request: Request,
    ) -> Result<bool, Error> {
        let shows_more = tools.runner.engine.hooks.coverage.untested(&state.path.coverage).next().is_some();
        if is_exit && !request.always && tools.writer.has_tests && !shows_more {
            return Ok(true);
        }
        tools.runner.engine.solver_for(&mut state.path).fix_input(&[]);
        let Some((real, outcome)) = tools.run_input(request.initial, state.path.model.clone()) else {
            return Ok(false);
        };
        let is_whole = self.write_exact(tools, &real, outcome, request)?;
        if real.process.pc() == state.process.pc() {
            return Ok(is_whole);
        }
        self.divergences += 1;
        let model = tools.initial.random_model(request.initial, state.path.input_bytes(), tools.rng);
        let Some((other, outcome)) = tools.run_input(request.initial, model) else { return Ok(false) };
        Ok(self.write_exact(tools, &other, outcome, Request { always: false, ..request })? && is_whole)
    }

    fn write_exact(
        &mut self,
        tools: &mut Tools,
        state: &State,
        outcome: Outcome,
        mut request: Request,
    ) -> Result<bool, Error> {
        let bugs = match driver::interpret(tools.runner.engine.image.program, state, outcome) {
            Outcome::Misuse(what) => return Err(Error::Input(what)),
            Outcome::Fault(what) => return Err(Error::Fault(what)),
            Outcome::Exit(status) => {
                return cover(tools, state, request, &|model| results::Outcome::Exit(status.eval(model) as u8));
            }
            Outcome::Signal(signal) => return cover(tools, state, request, &|_| results::Outcome::Signal(signal)),
            Outcome::Idle => return cover(tools, state, request, &|_| results::Outcome::Idle),
            Outcome::Abandoned(_) | Outcome::Discarded | Outcome::SilentExit => Vec::new(),
            Outcome::Bug(bug) => vec![bug],
            Outcome::Leaks(bugs) => bugs,
        };
        for bug in bugs {
            self.write_bug(tools, state, bug, request)?;
            request.always = false;
        }
        Ok(true)
    }

    fn write_bug(&mut self, tools: &mut Tools, state: &State, bug: Bug, request: Request) -> Result<(), Error> {
        let (engine, process) = (&mut tools.runner.engine, &state.process);
        let image = engine.image_of(process);
        let user_pc = process.user_pc(image);
        if let Some(index) = engine.settings.suppression_of(&bug, image, process) {
            engine.counters.suppressed.insert((index, bug.site.unwrap_or(user_pc)));
            return Ok(());
        }
        // What follows a call that failed only for the engine's sake says nothing about the program.
        if engine.settings.disabled.contains(&bug.kind) || state.path.has_left_model {
            return Ok(());
        }
        if process.is_under_test() && !self.met.insert((bug.kind, bug.site.unwrap_or(user_pc))) && !request.always {
            return Ok(());
        }
        let bug = diagnostics::describe(image.program, process, bug);
        if !request.always && tools.writer.is_known(&bug) {
            return Ok(());
        }
        let outcome = results::Outcome::Bug(bug);
        let mut candidate =
            tools.writer.candidate(engine, tools.initial, (&state.path, &state.output), outcome, request);
        let last_lines = process.is_under_test().then(|| lines::lines_until(image.program, user_pc)).flatten();
        candidate.entry.lines.extend(lines::names(image.program, last_lines.unwrap_or_default()));
        tools.writer.offer(engine, candidate)
    }
}

/// A condition that implies a deep guard. An edge in a merged loop has one case for each iteration, and a query about
/// all of them is as large as the input.
fn simplest_case(guard: &Expr) -> Option<Expr> {
    match Some(guard).filter(|guard| guard.depth() > DEEP_GUARD)?.view() {
        (Op::Binary(BinaryOp::Or), cases) => cases.iter().min_by_key(|case| case.depth()).cloned(),
        (Op::Not, [all]) if all.op() == Op::Binary(BinaryOp::And) => {
            all.operands().iter().min_by_key(|it| it.depth()).map(Expr::not)
        }
        _ => None,
    }
}

/// Lets the same input cover what it can with no call failing, so that a test has a failure only where it needs one.
/// Returns whether it has tried.
fn cover_without_failures(tools: &mut Tools, path: &Path, request: Request) -> Result<bool, Error> {
    let Some(model) = path.model_without_failures().filter(|_| !request.always && request.stdin.is_none()) else {
        return Ok(false);
    };
    let (mut plain, end) = (tools.initial.with_input(request.initial, model), tools.runner.work() + RERUN_WORK);
    let outcome = tools.runner.run_aside(&mut plain, |it| it.work() < end && !it.deadline.is_due());
    let outcome = outcome.map(|it| driver::interpret(tools.runner.engine.image.program, &plain.state, it));
    if let (Some(Outcome::Exit(status)), None) = (outcome, plain.state.path.model_without_failures()) {
        let conditions = std::mem::take(&mut tools.writer.conditions);
        cover(tools, &plain.state, request, &|model| results::Outcome::Exit(status.eval(model) as u8))?;
        tools.writer.conditions = conditions;
    }
    Ok(true)
}

/// Writes tests until every edge that the state has taken is tested. A merged state may need several.
fn cover(
    tools: &mut Tools,
    state: &State,
    request: Request,
    outcome: &dyn Fn(&Model) -> results::Outcome,
) -> Result<bool, Error> {
    let mut is_whole = true;
    let (mut is_due, mut next) =
        (request.always || !tools.writer.has_tests || !tools.writer.conditions.is_empty(), EdgeId::from_u32(0));
    loop {
        let engine = &mut tools.runner.engine;
        let untested = engine.hooks.coverage.untested(&state.path.coverage).find(|(edge, _)| *edge >= next).cloned();
        if untested.is_none() && !is_due {
            return Ok(is_whole);
        }
        let mut path = state.path.clone();
        let mut solver = engine.solver_for(&mut path);
        if let Some((edge, guard)) = untested {
            next = edge.next();
            if guard.is_some_and(|guard| !simplest_case(&guard).iter().chain([&guard]).any(|it| solver.try_assume(it)))
            {
                is_whole &= !engine.solver.is_stopped();
                continue;
            }
        }
        solver.fix_input(&[]);
        if cover_without_failures(tools, &path, request)?
            && !is_due
            && reached(&tools.runner.engine.hooks.coverage, &path).is_empty()
        {
            continue;
        }
        let request = Request { always: request.always && is_due, ..request };
        let mut candidate = tools.writer.candidate(
            &tools.runner.engine,
            tools.initial,
            (&path, &state.output),
            outcome(&path.model),
            request,
        );
        driver::observe(tools, request.initial, path.model, &mut candidate);
        tools.writer.offer(&mut tools.runner.engine, candidate)?;
        is_due = false;
    }
}
