//! Lays out a draft, whose registers are allocated, as code: blocks, the moves on their edges, and their edges.

use super::draft::*;
use super::moves::sequence;
use crate::*;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

/// The moves on an edge out of a branch. They stand just before their block, which the last stub falls into.
#[derive(Clone)]
struct Stub {
    source: BlockId,
    successor: usize,
    moves: Vec<(Reg, Operand)>,
    location: Option<LocationId>,
}

struct Layout {
    stubs: SecondaryMap<BlockId, Vec<Stub>>,
    /// The moves that stand before a block's jump.
    moves: SecondaryMap<BlockId, Vec<(Reg, Operand)>>,
    starts: SecondaryMap<BlockId, Pc>,
    /// Where each edge of a block leads, and whether that is to a report.
    successors: SecondaryMap<BlockId, Vec<(Pc, bool)>>,
    uses_spare: bool,
}

impl Layout {
    fn new(draft: &Draft, start: Pc, spare: Reg) -> Self {
        let (mut stubs, mut moves) = (SecondaryMap::<_, Vec<Stub>>::new(), SecondaryMap::<_, Vec<_>>::new());
        let (mut starts, mut successors) = (SecondaryMap::with_default(start), SecondaryMap::<_, Vec<_>>::new());
        let mut uses_spare = false;
        for &source in &draft.order {
            let block = &draft.blocks[source];
            for (successor, target) in block.targets.iter().enumerate() {
                let parameters = draft.blocks[target.block].parameters.iter().copied();
                let needed = sequence(parameters.zip(target.arguments.iter().copied()), spare);
                uses_spare |= needed.iter().any(|&(dst, _)| dst == spare);
                if matches!(block.exit, Exit::Jump) {
                    moves[source] = needed;
                } else if !needed.is_empty() {
                    stubs[target.block].push(Stub { source, successor, moves: needed, location: block.location });
                }
            }
        }

        let mut next = start.index();
        let mut detours = Vec::new();
        for &id in &draft.order {
            for stub in &stubs[id] {
                detours.push((stub.source, stub.successor, Pc::new(next)));
                next += stub.moves.len() + 1;
            }
            next -= usize::from(!stubs[id].is_empty());
            starts[id] = Pc::new(next);
            next += draft.blocks[id].steps.len() + moves[id].len() + 1;
        }
        for &id in &draft.order {
            let targets = draft.blocks[id].targets.iter();
            successors[id] = targets.map(|target| (starts[target.block], draft.blocks[target.block].report)).collect();
        }
        for (source, successor, stub) in detours {
            successors[source][successor].0 = stub;
        }
        Self { stubs, moves, starts, successors, uses_spare }
    }
}

/// Returns the size of the frame, which is one more than `registers` if some edge has to swap values.
pub(super) fn emit(mut draft: Draft, registers: u32, program: &mut Program) -> u32 {
    let layout = Layout::new(&draft, program.code.next_key(), Reg::from_u32(registers));
    for &id in &draft.order {
        for (index, stub) in layout.stubs[id].iter().enumerate() {
            program.append_moves(&stub.moves, stub.location);
            if index + 1 < layout.stubs[id].len() {
                program.append(Inst::Goto { to: layout.starts[id] }, stub.location);
            }
        }
        let block = std::mem::take(&mut draft.blocks[id]);
        let after = |steps: usize| Pc::new(layout.starts[id].index() + steps);
        let bindings =
            block.bindings.iter().map(|&(steps, register, name)| Binding { pc: after(steps), register, name });
        program.bindings.extend(bindings);
        let pad = matches!(block.exit, Exit::Landing).then(|| layout.successors[id][1].0);
        let last_call = block.steps.iter().rposition(|step| matches!(step.action, Action::Call(_)));
        for (index, step) in block.steps.into_iter().enumerate() {
            let inst = match step.action {
                Action::Inst(inst) => inst,
                Action::Call(call) => program.call_instruction(*call, pad.filter(|_| Some(index) == last_call)),
            };
            program.append(inst, step.location);
        }
        program.append_moves(&layout.moves[id], block.location);
        let inst = program.exit_instruction(block.exit, without_repeats(block.run), &layout.successors[id]);
        program.append(inst, block.location);
    }
    registers + u32::from(layout.uses_spare)
}

fn without_repeats(mut run: Edge) -> Edge {
    let mut seen = FxHashSet::default();
    run.lines.retain(|&line| seen.insert(line));
    run
}

impl Program {
    fn append(&mut self, inst: Inst, location: Option<LocationId>) {
        self.code.push(inst);
        self.code_locations.push(location);
    }

    fn append_moves(&mut self, moves: &[(Reg, Operand)], location: Option<LocationId>) {
        moves.iter().for_each(|&(dst, src)| self.append(Inst::Move { dst, src }, location));
    }

    fn call_instruction(&mut self, mut call: DraftCall, pad: Option<Pc>) -> Inst {
        let landed = call.site.results.split_off(call.returned());
        if let (Some(to), Some(catching), &[exception, selector]) = (pad, call.catching, &landed[..]) {
            call.site.landing = Some(Box::new(Landing { to, exception, selector, catching }));
        }
        let (site, edge) = (self.calls.push(call.site), self.edges.push(without_repeats(call.run)));
        if let OperandKind::Const(constant) = call.callee.kind()
            && let Constant::Address { symbol: Symbol::Function(callee), offset: 0 } = self.constants[constant]
        {
            return Inst::Call { callee, site, edge };
        }
        Inst::CallIndirect { callee: call.callee, site, edge }
    }

    fn exit_instruction(&mut self, exit: Exit, run: Edge, targets: &[(Pc, bool)]) -> Inst {
        // The edge to a landing pad is the call's, and covers nothing.
        let targets = if matches!(exit, Exit::Landing) { &targets[..1] } else { targets };
        let successor = |&(to, report): &(Pc, bool)| {
            let edge = self.edges.push(Edge { user: run.user && !report, ..run.clone() });
            Successor { to, edge }
        };
        let successors: Vec<Successor> = targets.iter().map(successor).collect();
        match exit {
            Exit::Jump | Exit::Landing => Inst::Jump { to: successors[0].to, edge: successors[0].edge },
            Exit::Branch(condition) => {
                Inst::Branch { condition, yes: successors[0].to, no: successors[1].to, edge: successors[0].edge }
            }
            Exit::BranchIf { predicate, bits, a, b } => Inst::BranchIf {
                predicate,
                bits,
                a,
                b,
                yes: successors[0].to,
                no: successors[1].to,
                edge: successors[0].edge,
            },
            Exit::Switch { bits, value, cases } => {
                let mut cases: Vec<_> = cases.into_iter().map(|(case, target)| (case, successors[target])).collect();
                cases.sort_by_key(|&(case, _)| case);
                Inst::Switch { bits, value, table: self.switches.push(SwitchTable { cases, default: successors[0] }) }
            }
            Exit::Return(values) => {
                let first = self.returned.len() as u32;
                self.returned.extend(&values);
                Inst::Return { first, count: values.len() as u32, edge: self.edges.push(run) }
            }
            Exit::Unreachable => Inst::Unreachable,
        }
    }
}
