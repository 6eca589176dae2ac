//! Lowers one function, block by block, keeping for each LLVM value the operands that it is spread over.

mod assembly;
mod atomics;
mod calls;
mod checks;
mod compiled;
mod constants;
mod control;
mod exceptions;
mod floats;
mod integers;
mod intrinsics;
mod memory;
mod operations;
mod vectors;
mod wide;

pub use compiled::of_module;

use crate::api::{Block, Module, Opcode, Position, Type, Value, Variable};
use crate::promote::{Promotion, calls_setjmp, is_lifetime_marker, promote};
use crate::source::Line;
use crate::unit::{Unit, exemptions};
use crate::{Supported, Unsupported, unsupported};
use anabranch_ir::build::{Builder, Exit, Registers, Target};
use anabranch_ir::*;
use control::Graph;
use rustc_hash::FxHashMap;

/// A return address and a saved frame pointer.
const FRAME_OVERHEAD: u64 = 16;

/// The operands of one value, as [`Type::shape`] lays them out.
type Parts = Vec<Operand>;

struct Lowering<'a> {
    unit: &'a mut Unit,
    b: &'a mut Builder,
    module: Module,
    /// Whether it was compiled with the user's code, as a template from a system header is too.
    user: bool,
    library: Option<Library>,
    /// Whether its author has exempted it from MemorySanitizer.
    ignores_uninit: bool,
    graph: Graph,
    values: FxHashMap<Value, Parts>,
    promotion: Promotion,
    /// For each call and terminator, the user's lines since the one before, as they were before promotion.
    lines: FxHashMap<Value, Vec<Line>>,
    variables: FxHashMap<Value, (Variable, Position)>,
    /// For the slots that were asked about, whether their lifetime markers are kept.
    scoped: FxHashMap<Value, bool>,
    frame_address: Option<Operand>,
    /// The edge to the pad of the invoke that ends the current block.
    landing: Option<Target>,
}

pub fn lower(unit: &mut Unit, b: &mut Builder, function: Value, library: Option<Library>) -> Body {
    let (module, user) = (unit.module, library.is_none());
    let lines = if user { collect_lines(unit, b, function) } else { FxHashMap::default() };
    let reentered = calls_setjmp(function);
    let promotion = if reentered { Promotion::default() } else { promote(module, function) };
    crate::promote::join_slots(module, function);
    let native_frame = u32::try_from(promotion.bytes.saturating_add(FRAME_OVERHEAD)).unwrap_or(u32::MAX);
    let declarations = function.instructions().flat_map(Value::declarations);
    let variables = declarations.map(|(address, variable, position)| (address, (variable, position))).collect();
    let graph = Graph::new(b, function);
    let (values, scoped, frame_address, landing) = Default::default();
    let ignores_uninit =
        exemptions(function, "memory").contains(&function.name().split('.').next().unwrap_or_default().to_owned());
    Lowering {
        unit,
        b,
        module,
        user,
        library,
        ignores_uninit,
        graph,
        values,
        promotion,
        lines,
        variables,
        scoped,
        frame_address,
        landing,
    }
    .body(function);
    b.finish(if reentered { Registers::Distinct } else { Registers::Shared }, native_frame)
}

fn is_bookkeeping(inst: Value) -> bool {
    is_lifetime_marker(inst) || inst.calls("llvm.dbg.")
}

fn collect_lines(unit: &mut Unit, b: &mut Builder, function: Value) -> FxHashMap<Value, Vec<Line>> {
    let (mut all, mut lines) = (FxHashMap::default(), Vec::new());
    for inst in function.instructions().filter(|&inst| !is_bookkeeping(inst)) {
        unit.sources.add_lines(b, inst, &mut lines);
        if inst.is_call() || inst.next().is_none() {
            all.insert(inst, std::mem::take(&mut lines));
        }
    }
    all
}

impl Lowering<'_> {
    fn body(&mut self, function: Value) {
        let start = self.unit.sources.function_location(self.b, function);
        let in_system_file = self.unit.sources.is_in_system_file(self.b, function);
        self.b.location = start;
        self.b.run = Edge::default();
        let order = self.graph.order();
        let entry = self.graph.id(order[0]);
        if let Err(Unsupported(what)) = self.prologue(function, order[0]) {
            self.give_up(&what);
            return self.b.exit(entry, Exit::Unreachable, Vec::new());
        }
        for block in order {
            if self.enter(block) {
                let first = block.instructions().find_map(|inst| self.unit.sources.location(self.b, inst.position()?));
                self.b.location = first.filter(|_| self.graph.id(block) != entry).or(start);
                self.block(block, in_system_file);
            }
        }
        for (value, variable) in function.instructions().flat_map(Value::assignments) {
            if let (Some(parts), Some(name)) = (self.values.get(&value), self.module.variable_name(variable)) {
                parts.iter().for_each(|&part| self.b.name(part, &name));
            }
        }
    }

    fn prologue(&mut self, function: Value, entry: Block) -> Supported<()> {
        self.module.signature(function, function.content_type())?;
        for (index, parameter) in (0..).zip(function.parameters()) {
            let mut parts: Parts =
                parameter.ty().shape()?.iter().map(|_| self.b.parameter(self.graph.id(entry))).collect();
            if let Some((size, align)) = self.module.by_value(function, index) {
                let (one, length) = (self.b.int(Bits::ADDRESS, 1), self.b.int(Bits::ADDRESS, size.into()));
                let copy = self.allocate(Some(parameter), size, align, one);
                self.b.push(Inst::Copy { may_overlap: false, to: copy, from: parts[0], length });
                parts = vec![copy];
            }
            let parts = self.unless_exempt(parameter.ty(), parts)?;
            self.values.insert(parameter, parts);
        }
        if function.instructions().any(|inst| inst.calls("llvm.frameaddress")) {
            let one = self.b.int(Bits::ADDRESS, 1);
            self.frame_address = Some(self.allocate(None, FRAME_OVERHEAD, 16, one));
        }
        Ok(())
    }

    /// A function from a system header is compiled with the user's code, but covers only what was inlined into it.
    fn block(&mut self, block: Block, in_system_file: bool) {
        let covers = self.user && !self.graph.is_report(block);
        self.b.run.user = covers && !in_system_file;
        for inst in block.instructions() {
            if let Some(location) = inst.position().and_then(|position| self.unit.sources.location(self.b, position)) {
                self.b.location = Some(location);
            }
            if covers && let Some(lines) = self.lines.remove(&inst) {
                self.b.run.user |= !lines.is_empty();
                self.b.run.lines.extend(lines);
            }
            self.b.run.instructions += u32::from(!is_bookkeeping(inst) && !self.promotion.uninit.contains(&inst));
            if inst.is_call() || inst.next().is_some() && !inst.is(Opcode::LLVMPHI) && !inst.is(Opcode::LLVMLandingPad)
            {
                let parts = self.operation(inst).unwrap_or_else(|Unsupported(what)| {
                    self.give_up(&what);
                    self.zeros(inst.ty()).unwrap_or_default()
                });
                self.values.insert(inst, parts);
            }
        }
        if let Err(Unsupported(what)) = self.leave(block) {
            self.give_up(&what);
            self.b.exit(self.graph.id(block), Exit::Unreachable, Vec::new());
        }
    }

    /// The code that follows is still translated, so that it counts among the lines that could be covered.
    fn give_up(&mut self, what: &str) {
        let what = self.b.text(what);
        self.b.push(Inst::Unsupported { what });
    }

    fn zeros(&mut self, ty: Type) -> Supported<Parts> {
        Ok(ty.shape()?.into_iter().map(|bits| self.b.int(bits, 0)).collect())
    }

    fn parts(&mut self, value: Value) -> Supported<Parts> {
        match self.values.get(&value) {
            Some(parts) if !parts.is_empty() => Ok(parts.clone()),
            // Either the value has no parts, or its type has no shape.
            Some(_) => self.zeros(value.ty()),
            None => self.constant(value),
        }
    }

    fn scalar(&mut self, value: Value) -> Supported<Operand> {
        match self.parts(value)?[..] {
            [operand] => Ok(operand),
            _ => unsupported(format!("this operation on a value of type `{}`", value.ty())),
        }
    }

    /// Applies an operation to each lane of the first `N` operands. A scalar among vectors stands in every lane.
    fn lanes<const N: usize>(
        &mut self,
        inst: Value,
        mut apply: impl FnMut(&mut Self, [Operand; N]) -> Operand,
    ) -> Supported<Parts> {
        let mut operands = Vec::with_capacity(N);
        for index in 0..N as u32 {
            inst.operand(index).ty().bits()?;
            operands.push(self.parts(inst.operand(index))?);
        }
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        let lane = |lane: usize| std::array::from_fn(|index| operands[index][lane % operands[index].len()]);
        Ok((0..count).map(|index| apply(self, lane(index))).collect())
    }
}
