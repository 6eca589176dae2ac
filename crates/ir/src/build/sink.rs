//! Delays pure instructions where that takes them off the usual path, or lets a value reuse its operand's register.

use super::draft::*;
use crate::*;
use cranelift_entity::SecondaryMap;

#[derive(Clone, Copy, Default, PartialEq)]
enum Use {
    #[default]
    None,
    Step(BlockId),
    /// The jump at the end of a block passes the value to this parameter.
    Jump(BlockId, Reg),
    Other,
}

/// Moves into a report what only the report reads, such as the extended index of a bounds check. Moves to the end of
/// its loop the `p + 1` of a `*p++`, which until then would be live beside `p`.
pub(super) fn sink_to_sole_users(draft: &mut Draft) {
    let mut uses = SecondaryMap::<Reg, Use>::new();
    let mut note = |operand: Operand, new: Use| {
        if let Some(reg) = operand.reg() {
            uses[reg] = if uses[reg] == Use::None || uses[reg] == new { new } else { Use::Other };
        }
    };
    for &id in &draft.order {
        let block = &mut draft.blocks[id];
        block.steps.iter_mut().for_each(|step| step.operands(|operand| note(*operand, Use::Step(id))));
        if matches!(block.exit, Exit::Jump) {
            let target = &draft.blocks[id].targets[0];
            let passed = target.arguments.iter().zip(&draft.blocks[target.block].parameters);
            passed.for_each(|(&argument, &parameter)| note(argument, Use::Jump(id, parameter)));
        } else {
            block.final_operands(|operand| note(*operand, Use::Other));
        }
    }

    for &id in &draft.order {
        let (mut kept, mut delayed) = (Vec::new(), Vec::new());
        for mut step in std::mem::take(&mut draft.blocks[id].steps) {
            match step.pure_result().map_or(Use::Other, |reg| uses[reg]) {
                Use::Step(user) if user != id && draft.blocks[user].report && is_arithmetic(&step) => {
                    draft.blocks[user].steps.insert(0, step);
                }
                Use::Jump(user, parameter) if is_arithmetic(&step) && reads_only(&mut step, parameter) => {
                    match user == id {
                        true => delayed.push(step),
                        false => draft.blocks[user].steps.push(step),
                    }
                }
                _ => kept.push(step),
            }
        }
        kept.append(&mut delayed);
        draft.blocks[id].steps = kept;
    }
}

/// Whether it gives the same result at any time, as a stack mark does not.
fn is_arithmetic(step: &Step) -> bool {
    matches!(step.action, Action::Inst(Inst::Binary { .. } | Inst::Resize { .. } | Inst::Offset { .. }))
}

fn reads_only(step: &mut Step, reg: Reg) -> bool {
    let (mut this, mut other) = (false, false);
    step.operands(|operand| *(if *operand == reg.into() { &mut this } else { &mut other }) |= operand.reg().is_some());
    this && !other
}

/// A checked `i + 1` is computed before its check, whose report reads `i`. Computed after it, the sum can take the
/// register of `i`, which saves a move in nearly every loop.
pub(super) fn sink_past_checks(draft: &mut Draft) {
    let incoming = draft.incoming();
    for &id in draft.order.iter().rev() {
        let [Target { block: first, .. }, Target { block: second, .. }] = draft.blocks[id].targets[..] else {
            continue;
        };
        let (report, onward) = if draft.blocks[first].report { (first, second) } else { (second, first) };
        let rejoins = matches!(draft.blocks[report].targets[..], [Target { block, .. }] if block == onward);
        if !(draft.blocks[report].report && rejoins && incoming[report].len() == 1 && incoming[onward].len() == 2) {
            continue;
        }
        let last = draft.blocks[id].steps.last().filter(|step| is_arithmetic(step));
        let Some(result) = last.and_then(Step::pure_result) else { continue };
        let mut needed = false;
        let mut look = |operand: &mut Operand| needed |= *operand == result.into();
        draft.blocks[id].final_operands(&mut look);
        draft.blocks[report].final_operands(&mut look);
        draft.blocks[report].steps.iter_mut().for_each(|step| step.operands(&mut look));
        if !needed && let Some(step) = draft.blocks[id].steps.pop() {
            draft.blocks[onward].steps.insert(0, step);
        }
    }
}
