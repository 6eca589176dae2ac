//! What compiled code shares with its host: one block of memory, and a few functions that it calls.
#![allow(unsafe_code)]

use anabranch_coverage::Mark;
use anabranch_ir::{EdgeId, Pc};
use anabranch_memory::Frame;

/// The most operands of an instruction that the host executes.
pub const MOST_OPERANDS: usize = 5;
/// The most frames of one activation. A deeper call exits, and the interpreter then starts another.
pub const MOST_FRAMES: usize = 64;
/// The bytes that the guest's stack must have to spare while compiled code runs. No compiled frame is larger, so a
/// call needs no check before its frame is made.
pub const STACK_MARGIN: u32 = 64 << 10;

/// The machine, as compiled code sees it.
pub trait Host {
    /// Puts the bytes into the translation cache, if an access to them is plainly legal.
    fn fill(&mut self, address: u64, size: u64, to_write: bool);

    /// The marks of the coverage map, and its epoch. Only a call that [`Self::execute`] does may move them.
    fn marks(&self) -> (&[Mark], u32);

    /// The path takes an edge whose mark is older than the epoch.
    fn record(&mut self, edge: EdgeId);

    /// The variable at an address comes into scope, or leaves it.
    fn set_scope(&mut self, address: u64, open: bool);

    /// Executes an instruction in the last of `frames`, and returns its result. `None` means that the interpreter must
    /// run it. A return only ends the frame's objects, and a call does not pass its edge.
    fn execute(&mut self, frames: &mut [Frame], pc: Pc, operands: &[u64; MOST_OPERANDS]) -> Option<u64>;
}

#[repr(C)]
pub struct Context {
    pub host: Option<*mut dyn Host>,
    pub marks: *const Mark,
    pub epoch: u32,
    /// The most that a frame's stack may take, for compiled code to go on in it.
    pub most_usage: u32,
    /// The instructions that are left.
    pub fuel: i64,
    pub operands: [u64; MOST_OPERANDS],
    /// Where the code has exited.
    pub exit_frame: *const Frame,
    pub exit_pc: u32,
    pub frames: [Frame; MOST_FRAMES],
}

/// What a call needs to know of a function.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callee {
    /// Null unless it is compiled.
    pub code: *const u8,
    /// The number of its signature, which no call has unless it is compiled.
    pub signature: u64,
}

impl Callee {
    pub const ABSENT: Self = Self { code: std::ptr::null(), signature: u64::MAX };
}

/// What a compiled function and [`execute`] return, in two of the processor's registers.
#[repr(C)]
pub struct Returned {
    has_failed: u64,
    value: u64,
}

impl Context {
    /// # Safety
    ///
    /// An activation of this context must be under way, and no other borrow of its host may be in use.
    unsafe fn host<'h>(context: *mut Self) -> &'h mut dyn Host {
        // SAFETY: an activation sets the host, which outlives it.
        unsafe { &mut *(*context).host.unwrap_unchecked() }
    }

    /// # Safety
    ///
    /// As for [`Self::host`].
    pub unsafe fn look_up_marks(context: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe {
            let (marks, epoch) = Self::host(context).marks();
            ((*context).marks, (*context).epoch) = (marks.as_ptr(), epoch);
        }
    }
}

/// `access` is twice the size, and one more for a write.
pub extern "C" fn fill(context: *mut Context, address: u64, access: u64) {
    // SAFETY: only compiled code calls this, with its own context.
    unsafe { Context::host(context) }.fill(address, access / 2, access % 2 == 1);
}

pub extern "C" fn record(context: *mut Context, edge: u64, _: u64) {
    // SAFETY: as in `fill`.
    unsafe { Context::host(context) }.record(EdgeId::from_u32(edge as u32));
}

pub extern "C" fn execute(context: *mut Context, frame: *mut Frame, pc: u64) -> Returned {
    // SAFETY: as in `fill`. The frame is one of the context's, and the code waits while they are borrowed.
    let result = unsafe {
        let first = (&raw mut (*context).frames).cast::<Frame>();
        let frames = std::slice::from_raw_parts_mut(first, frame.offset_from_unsigned(first) + 1);
        Context::host(context).execute(frames, Pc::from_u32(pc as u32), &(*context).operands)
    };
    Returned { has_failed: result.is_none().into(), value: result.unwrap_or(0) }
}

/// The same for a call.
pub extern "C" fn execute_call(context: *mut Context, frame: *mut Frame, pc: u64) -> Returned {
    let returned = execute(context, frame, pc);
    // SAFETY: as in `fill`.
    unsafe { Context::look_up_marks(context) };
    returned
}

pub extern "C" fn set_scope(context: *mut Context, address: u64, open: u64) -> Returned {
    // SAFETY: as in `fill`.
    unsafe { Context::host(context) }.set_scope(address, open != 0);
    Returned { has_failed: 0, value: 0 }
}
