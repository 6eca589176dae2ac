//! Clears away what lowering leaves behind: dead values, chains of jumps, and compares that only feed a branch.

use super::draft::*;
use super::sink::{sink_past_checks, sink_to_sole_users};
use crate::*;
use cranelift_entity::{EntitySet, SecondaryMap};

pub(super) fn tidy(draft: &mut Draft, program: &Program) {
    keep_reachable(draft);
    remove_dead_values(draft);
    join_chains(draft);
    fuse_branches(draft, program);
    remove_dead_values(draft);
    sink_to_sole_users(draft);
    sink_past_checks(draft);
    draft.order.sort_by_key(|&block| block != ENTRY && draft.blocks[block].report);
}

fn keep_reachable(draft: &mut Draft) {
    let mut reached = EntitySet::new();
    let mut pending = vec![ENTRY];
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(draft.blocks[block].targets.iter().map(|target| target.block));
        }
    }
    draft.order = draft.blocks.keys().filter(|&block| reached.contains(block)).collect();
}

fn remove_dead_values(draft: &mut Draft) {
    let incoming = draft.incoming();
    let mut parameters = SecondaryMap::<Reg, Option<(BlockId, usize)>>::new();
    let mut pending = draft.blocks[ENTRY].parameters.clone();
    for &id in &draft.order {
        let block = &mut draft.blocks[id];
        for (index, &parameter) in block.parameters.iter().enumerate() {
            parameters[parameter] = Some((id, index));
        }
        for step in block.steps.iter_mut().filter(|step| step.pure_result().is_none()) {
            step.operands(|operand| pending.extend(operand.reg()));
        }
        block.exit.operands(|operand| pending.extend(operand.reg()));
    }

    let mut live = EntitySet::new();
    while let Some(reg) = pending.pop() {
        if !live.insert(reg) {
            continue;
        }
        if let Some(mut inst) = draft.definitions[reg] {
            inst.operands_mut(|operand| pending.extend(operand.reg()));
        } else if let Some((block, index)) = parameters[reg] {
            let passed = |&(source, successor): &(BlockId, usize)| {
                draft.blocks[source].targets[successor].arguments[index].reg()
            };
            pending.extend(incoming[block].iter().filter_map(passed));
        }
    }

    for &id in &draft.order {
        let kept: Vec<bool> = draft.blocks[id].parameters.iter().map(|&reg| live.contains(reg)).collect();
        for &(source, successor) in &incoming[id] {
            let mut kept = kept.iter();
            draft.blocks[source].targets[successor].arguments.retain(|_| kept.next() == Some(&true));
        }
        let block = &mut draft.blocks[id];
        block.parameters.retain(|&reg| live.contains(reg));
        block.steps.retain(|step| step.pure_result().is_none_or(|reg| live.contains(reg)));
        for step in &mut block.steps {
            if let Action::Call(call) = &mut step.action
                && !call.site.results[..call.returned()].iter().any(|&reg| live.contains(reg))
            {
                call.site.results.drain(..call.returned());
            }
        }
    }
}

/// A block that only one jump leads to becomes the tail of the block that jumps, and their runs become one.
fn join_chains(draft: &mut Draft) {
    let incoming = draft.incoming();
    let mut joined = EntitySet::new();
    for &id in &draft.order {
        while let (Exit::Jump, [Target { block: next, arguments }]) =
            (&draft.blocks[id].exit, &draft.blocks[id].targets[..])
            && arguments.is_empty()
            && incoming[*next].len() == 1
        {
            let next = *next;
            joined.insert(next);
            let mut tail = std::mem::take(&mut draft.blocks[next]);
            let mut head = std::mem::take(&mut draft.blocks[id]);
            let first_call = tail.steps.iter_mut().find_map(|step| match &mut step.action {
                Action::Call(call) => Some(&mut call.run),
                Action::Inst(_) => None,
            });
            let run = first_call.unwrap_or(&mut tail.run);
            head.run.lines.append(&mut run.lines);
            let (instructions, user) = (head.run.instructions + run.instructions, head.run.user || run.user);
            *run = Edge { instructions, user, lines: head.run.lines };
            head.steps.append(&mut tail.steps);
            let report = head.report && tail.report;
            draft.blocks[id] = Block { parameters: head.parameters, steps: head.steps, report, ..tail };
        }
    }
    draft.order.retain(|&block| !joined.contains(block));
}

/// A compare in another block stays there: it may have been hoisted out of a loop.
fn fuse_branches(draft: &mut Draft, program: &Program) {
    let one = Constant::Int { bits: Bits::FLAG, value: 1 };
    let is_true = |operand: Operand| matches!(operand.kind(), OperandKind::Const(id) if program.constants[id] == one);
    for &id in &draft.order {
        let block = &mut draft.blocks[id];
        for step in block.steps.iter().rev() {
            let Exit::Branch(condition) = block.exit else { break };
            match step.action {
                Action::Inst(Inst::Binary { op: BinaryOp::Xor, dst, a, b, .. })
                    if condition == dst.into() && is_true(b) =>
                {
                    block.exit = Exit::Branch(a);
                    block.targets.swap(0, 1);
                }
                Action::Inst(Inst::Compare { predicate, bits, dst, a, b }) if condition == dst.into() => {
                    block.exit = Exit::BranchIf { predicate, bits, a, b };
                }
                _ => {}
            }
        }
    }
}
