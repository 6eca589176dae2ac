//! Finds the locals whose addresses a program uses to measure its stack, as interpreters do to limit recursion.
//!
//! Such a local gets an address that lies as on Linux, near those of the frames around it. Each access to it is slow, so
//! the rules look for the few idioms that are in use: the address is ordered against, or subtracted from, one that came
//! from outside the function, or it is kept as a number or in a global for a deeper function to do that.

use crate::api::{Form, IntPredicate, Kind, Opcode::*, Value};
use crate::promote::is_lifetime_marker;

/// The size of the largest local that is taken for a mere marker.
const MARKER: u64 = 16;
/// How many calls deep an address is followed.
const DEEPEST: u32 = 2;
const DEEPEST_ACCESS: u32 = 5;

/// What a pointer or an address is a constant distance from.
fn root(value: Value) -> Value {
    match value.opcode() {
        Some(LLVMPtrToInt | LLVMIntToPtr | LLVMGetElementPtr) => root(value.operand(0)),
        Some(LLVMAdd | LLVMSub) if value.operand(1).small_int().is_some() => root(value.operand(0)),
        _ => value,
    }
}

/// A parameter, and each load of it. A callee that is not yet translated keeps its parameters in slots.
fn copies_of(parameter: Value) -> impl Iterator<Item = Value> {
    let slots = parameter.users().filter(|it| it.is(LLVMStore) && it.operand(1).is(LLVMAlloca)).map(|it| it.operand(1));
    slots.flat_map(Value::users).filter(|it| it.is(LLVMLoad)).chain([parameter])
}

/// Whether this code or a function that it calls reads or writes at the address, as it does for an out-parameter.
fn is_accessed(address: Value, depth: u32) -> bool {
    address.users().any(|user| match user.opcode() {
        Some(LLVMLoad) => true,
        Some(LLVMStore) => user.operand(1) == address,
        Some(LLVMCall | LLVMInvoke) => {
            user.direct_callee().filter(|it| !it.is_declaration() && depth < DEEPEST_ACCESS).is_some_and(|callee| {
                let parameters = user.arguments().zip(callee.parameters()).filter(|(argument, _)| *argument == address);
                parameters.flat_map(|(_, parameter)| copies_of(parameter)).any(|copy| is_accessed(copy, depth + 1))
            })
        }
        _ => false,
    })
}

struct Search {
    /// The local, or the parameter that it was passed as.
    origin: Value,
    is_marker: bool,
    depth: u32,
}

impl Search {
    /// Whether a value cannot have come from the local. A buffer's own pointers are kept in all sorts of places.
    fn is_foreign(&self, value: Value) -> bool {
        let other = root(value);
        match other.opcode() {
            _ if other == self.origin => false,
            Some(LLVMAlloca) => self.is_marker,
            Some(LLVMLoad) if self.depth > 0 => other.ty().form() != Form::Pointer,
            Some(LLVMLoad) => {
                self.is_marker || other.ty().form() != Form::Pointer || other.operand(0).kind() == Kind::Variable
            }
            Some(LLVMCall) => other.calls("llvm.frameaddress"),
            _ => other.kind() == Kind::Argument && self.depth == 0,
        }
    }

    /// Whether `address`, which is the origin's or near it, is used to measure the stack.
    fn measures(&self, address: Value) -> bool {
        let is_number = address.ty().form() != Form::Pointer;
        address.users().any(|user| {
            let other = || user.operand(u32::from(user.operand(0) == address));
            match user.opcode() {
                Some(LLVMPtrToInt) => self.measures(user),
                Some(LLVMGetElementPtr) => user.operand(0) == address && self.measures(user),
                Some(LLVMAdd) => self.measures(user),
                Some(LLVMSub) => {
                    self.is_foreign(other())
                        || !root(other()).is(LLVMAlloca) && !other().is(LLVMPtrToInt) && self.measures(user)
                }
                Some(LLVMICmp) => {
                    !matches!(user.int_predicate(), IntPredicate::LLVMIntEQ | IntPredicate::LLVMIntNE)
                        && self.is_foreign(other())
                }
                Some(LLVMStore) if user.operand(0) == address => {
                    let is_global = root(user.operand(1)).kind() == Kind::Variable;
                    is_global && (self.is_marker || is_number) || is_number && self.is_marker
                }
                Some(LLVMRet) => is_number,
                Some(LLVMCall | LLVMInvoke) => self.is_marker && self.passes_on(user, address),
                _ => false,
            }
        })
    }

    fn passes_on(&self, call: Value, address: Value) -> bool {
        let Some(callee) = call.direct_callee().filter(|it| !it.is_declaration() && self.depth < DEEPEST) else {
            return false;
        };
        let mut parameters = call.arguments().zip(callee.parameters()).filter(|(argument, _)| *argument == address);
        parameters.any(|(_, parameter)| {
            copies_of(parameter)
                .any(|origin| Search { origin, is_marker: true, depth: self.depth + 1 }.measures_directly(origin))
        })
    }

    /// As [`Self::measures`], but for the store of a parameter into its own slot.
    fn measures_directly(&self, address: Value) -> bool {
        !address.users().any(|user| user.is(LLVMStore) && user.operand(1).is(LLVMAlloca)) && self.measures(address)
    }
}

pub fn marks_stack(slot: Value, size: u64) -> bool {
    let is_only_passed = |user: Value| user.is_call() && (is_lifetime_marker(user) || !user.calls("llvm."));
    let is_dummy = matches!(slot.allocated_type().form(), Form::Int(_))
        && slot.users().all(is_only_passed)
        && !is_accessed(slot, 0);
    is_dummy || Search { origin: slot, is_marker: size <= MARKER, depth: 0 }.measures(slot)
}
