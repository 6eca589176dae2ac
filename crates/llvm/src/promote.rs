//! Moves stack slots into registers. It is the only change that is ever made to the user's code, and it keeps every bug:
//! a slot whose address is never taken cannot be misused, except by being read before it is written.

use crate::api::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

const RETURN_TWICE: [&str; 8] =
    ["setjmp", "_setjmp", "__setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork", "llvm.eh.sjlj.setjmp"];

#[derive(Default)]
pub struct Promotion {
    /// The instructions that stand for the contents of a slot that nothing was written to.
    pub uninit: FxHashSet<Value>,
    /// How much of the native frame the promoted slots take.
    pub bytes: u64,
}

pub fn is_lifetime_marker(inst: Value) -> bool {
    inst.calls("llvm.lifetime.")
}

pub fn calls_setjmp(function: Value) -> bool {
    function.instructions().filter(|inst| inst.is_call()).any(|call| {
        call.attribute(None, "returns_twice").is_some() || RETURN_TWICE.contains(&call.callee().name().as_str())
    })
}

fn is_promotable(slot: Value) -> bool {
    slot.users().all(|user| match user.opcode() {
        _ if user.is_volatile() => false,
        Some(Opcode::LLVMLoad) => user.ty() == slot.allocated_type(),
        Some(Opcode::LLVMStore) => user.operand(0) != slot && user.operand(0).ty() == slot.allocated_type(),
        _ => is_lifetime_marker(user),
    })
}

pub fn promote(module: Module, function: Value) -> Promotion {
    let slots =
        || function.blocks().take(1).flat_map(|entry| entry.instructions()).filter(|i| i.is(Opcode::LLVMAlloca));
    let size =
        |slot: Value| module.size_of(slot.allocated_type()).saturating_mul(slot.operand(0).small_int().unwrap_or(0));
    let frame = || slots().map(size).fold(0, u64::saturating_add);

    // Left alone, mem2reg would go on to the slots that promoted pointers point to, and lose a use after their scope.
    let (promotable, pinned): (Vec<Value>, Vec<Value>) = slots().partition(|&slot| is_promotable(slot));
    if promotable.is_empty() {
        return Promotion::default();
    }
    let mut uninit = FxHashSet::default();
    for slot in promotable.into_iter().filter(|slot| slot.users().any(|user| user.is(Opcode::LLVMLoad))) {
        let starts: Vec<Value> = slot.users().filter(|user| user.calls("llvm.lifetime.start")).collect();
        let places = slot.next().into_iter().chain(starts);
        uninit.extend(places.map(|place| module.store_arbitrary(slot, place)));
    }
    let before = frame();
    module.promote_slots(function, &pinned);
    Promotion { uninit, bytes: before - frame() }
}

/// Makes one object of the slots of a function that asks for that, as an interpreter's may. Its loop has dozens, which each call
/// would have to make, and nobody looks for bugs in them.
pub fn join_slots(module: Module, function: Value) {
    if function.string_attribute("anabranch-one-frame").is_none() {
        return;
    }
    let entry = function.blocks().take(1).flat_map(|entry| entry.instructions());
    let (mut slots, mut size, mut alignment) = (Vec::new(), 0u64, 1);
    for slot in entry.filter(|it| it.is(Opcode::LLVMAlloca) && it.operand(0).small_int() == Some(1)) {
        let offset = size.next_multiple_of(slot.alignment().max(1).into());
        slots.push((slot, offset));
        (size, alignment) = (offset + module.size_of(slot.allocated_type()), alignment.max(slot.alignment()));
    }
    if !slots.is_empty() {
        module.join_slots(&slots, size, alignment);
    }
}
