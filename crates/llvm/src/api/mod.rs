//! A thin safe layer over LLVM's C API.
//!
//! A module is verified when it is parsed and is never freed, so handles are plain copies. A method that suits only
//! one kind of value checks the kind first. Only [`Module::promote_slots`] and [`Module::join_slots`] delete anything.

// This is the foreign interface.
#![allow(unsafe_code)]

macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: the handles are live and of the kinds that the call needs, as the module's comment explains.
        unsafe { $call }
    };
}

mod debug_types;
mod failure;
mod metadata;
mod types;
mod values;

pub use debug_types::*;
pub use llvm_sys::{LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode};
pub use metadata::*;
pub use types::*;
pub use values::*;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;

const LAYOUT: &CStr = c"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

#[derive(Clone, Copy)]
pub struct Module(LLVMModuleRef);

/// Bytes that LLVM keeps.
fn borrowed(start: *const c_char, length: usize) -> &'static [u8] {
    if start.is_null() { &[] } else { ffi!(std::slice::from_raw_parts(start.cast(), length)) }
}

/// The text of a call that gives a start and writes a length.
fn counted<N: Default + TryInto<usize>>(call: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let start = call(&mut length);
    String::from_utf8_lossy(borrowed(start, length.try_into().unwrap_or(0))).into_owned()
}

fn terminated(text: *const c_char) -> String {
    if text.is_null() { String::new() } else { ffi!(CStr::from_ptr(text)).to_string_lossy().into_owned() }
}

/// Text that LLVM hands over.
fn owned(message: *mut c_char) -> String {
    let text = terminated(message);
    ffi!(LLVMDisposeMessage(message));
    text
}

fn chain<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(ffi!(next(item))))
}

impl Module {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let context = ffi!(LLVMContextCreate());
        let _guard = failure::Guard::install(context, name);
        let label = CString::new(name).unwrap_or_default();
        let buffer =
            ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), label.as_ptr()));
        let (mut module, mut message) = (null_mut(), null_mut());
        let failed = ffi!(llvm_sys::ir_reader::LLVMParseIRInContext2(context, buffer, &mut module, &mut message));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed != 0
            || ffi!(LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message)) != 0
        {
            return Err(failure::sentence(name, &owned(message)));
        }
        if terminated(ffi!(LLVMGetDataLayoutStr(module))).is_empty() {
            ffi!(LLVMSetDataLayout(module, LAYOUT.as_ptr()));
        }
        Ok(Self(module))
    }

    pub fn triple(self) -> String {
        terminated(ffi!(LLVMGetTarget(self.0)))
    }

    /// The assembly outside its functions.
    pub fn assembly(self) -> String {
        counted(|length| ffi!(LLVMGetModuleInlineAsm(self.0, length)))
    }

    /// Whether it is little-endian, with pointers of 64 bits.
    pub fn is_lp64(self) -> bool {
        ffi!(LLVMPointerSize(self.layout()) == 8 && LLVMByteOrder(self.layout()) == LLVMByteOrdering::LLVMLittleEndian)
    }

    pub fn functions(self) -> impl Iterator<Item = Value> {
        chain(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction).map(Value)
    }

    pub fn variables(self) -> impl Iterator<Item = Value> {
        chain(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal).map(Value)
    }

    /// The function or alias of this name.
    pub fn function(self, name: &str) -> Option<Value> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        Value::new(ffi!(LLVMGetNamedFunctionWithLength(self.0, start, length)))
            .or_else(|| Value::new(ffi!(LLVMGetNamedGlobalAlias(self.0, start, length))))
    }

    /// Stores a new `freeze poison` to `slot`, just before an instruction, and returns it.
    pub fn store_arbitrary(self, slot: Value, before: Value) -> Value {
        assert!(before.is_instruction());
        let ty = slot.allocated_type();
        ffi!({
            let builder = LLVMCreateBuilderInContext(self.context());
            LLVMPositionBuilderBefore(builder, before.0);
            let value = LLVMBuildFreeze(builder, LLVMGetPoison(ty.0), c"".as_ptr());
            LLVMBuildStore(builder, value, slot.0);
            LLVMDisposeBuilder(builder);
            Value(value)
        })
    }

    /// Runs mem2reg on all slots but the pinned ones. No handle to the other slots, or to the function's loads, stores,
    /// phis or lifetime markers, may be kept across it.
    pub fn promote_slots(self, function: Value, pinned: &[Value]) {
        assert!(function.kind() == Kind::Function && pinned.iter().all(|slot| slot.is(Opcode::LLVMAlloca)));
        ffi!({
            let builder = LLVMCreateBuilderInContext(self.context());
            let pin = |slot: &Value| {
                LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(slot.0));
                LLVMBuildFreeze(builder, slot.0, c"".as_ptr())
            };
            let pins: Vec<_> = pinned.iter().map(pin).collect();
            LLVMDisposeBuilder(builder);

            LLVMRemoveEnumAttributeAtIndex(function.0, llvm_sys::LLVMAttributeFunctionIndex, attribute_kind("optnone"));
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPassesOnFunction(function.0, c"mem2reg".as_ptr(), null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(error.is_null(), "LLVM has the mem2reg pass");
            pins.into_iter().for_each(|pin| LLVMInstructionEraseFromParent(pin));
        });
    }

    /// Puts one slot of `size` bytes in the place of several, each at its offset. No handle to those or to their lifetime markers may
    /// be kept across it.
    pub fn join_slots(self, slots: &[(Value, u64)], size: u64, alignment: u32) {
        assert!(!slots.is_empty() && slots.iter().all(|(slot, _)| slot.is(Opcode::LLVMAlloca)));
        ffi!({
            let (builder, byte) = (LLVMCreateBuilderInContext(self.context()), LLVMInt8TypeInContext(self.context()));
            LLVMPositionBuilderBefore(builder, slots[0].0.0);
            let frame = LLVMBuildAlloca(builder, LLVMArrayType2(byte, size), c"".as_ptr());
            LLVMSetAlignment(frame, alignment);
            for (slot, offset) in slots {
                let markers: Vec<_> = slot.users().filter(|user| user.calls("llvm.lifetime.")).collect();
                markers.into_iter().for_each(|marker| LLVMInstructionEraseFromParent(marker.0));
                let mut offset = LLVMConstInt(LLVMInt64TypeInContext(self.context()), *offset, 0);
                LLVMPositionBuilderBefore(builder, slot.0);
                LLVMReplaceAllUsesWith(slot.0, LLVMBuildGEP2(builder, byte, frame, &mut offset, 1, c"".as_ptr()));
                LLVMInstructionEraseFromParent(slot.0);
            }
            LLVMDisposeBuilder(builder);
        });
    }

    fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetModuleContext(self.0))
    }

    fn layout(self) -> LLVMTargetDataRef {
        ffi!(LLVMGetModuleDataLayout(self.0))
    }
}

fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}
