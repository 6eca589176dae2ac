//! What can be proved cheaply about a stack object, to spare the machine from watching it.

use crate::api::{Opcode::*, Value};
use crate::promote::is_lifetime_marker;

/// Whether a pointer into the object might be kept anywhere but in the registers of its own frame.
pub fn escapes(object: Value) -> bool {
    let mut pointers = vec![object];
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(LLVMLoad | LLVMICmp) => {}
                Some(LLVMStore) if user.operand(0) != pointer => {}
                Some(LLVMGetElementPtr) => pointers.push(user),
                Some(LLVMCall | LLVMInvoke) if only_borrows(user, pointer) => {}
                _ => return true,
            }
        }
    }
    false
}

fn only_borrows(call: Value, pointer: Value) -> bool {
    let borrowed = |index| {
        call.attribute(Some(index), "byval").is_some()
            || call.attribute(Some(index), "captures").is_some_and(|captures| captures.number() == 0)
    };
    call.calls("llvm.va_") || (0..).zip(call.arguments()).all(|(index, value)| value != pointer || borrowed(index))
}

/// Whether any code could run while a slot is out of scope. None can if its scope ends only as the function returns.
pub fn scope_matters(slot: Value) -> bool {
    slot.users().filter(|user| user.calls("llvm.lifetime.end")).any(|end| {
        let mut rest = std::iter::successors(end.next(), |inst| inst.next());
        !rest.all(|inst| is_lifetime_marker(inst) || inst.is(LLVMRet))
    })
}
