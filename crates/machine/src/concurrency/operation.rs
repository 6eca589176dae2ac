//! What a thread does that another could tell.

use anabranch_ir::Pc;
use anabranch_memory::Origin;
use anabranch_pack::Pack;
use anabranch_results::Sequel;

/// Those up to `StreamUnlock` are in the order of `threads.h` in the guest's C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Action {
    Lock,
    ReadLock,
    Unlock,
    ReadUnlock,
    /// A wait for a condition begins.
    Wait,
    /// It ends.
    Wake,
    Signal,
    Broadcast,
    /// On a semaphore.
    Take,
    Post,
    /// At a barrier.
    Arrive,
    Leave,
    Once,
    FinishOnce,
    Join,
    Inspect,
    Destroy,
    LibraryLock,
    LibraryUnlock,
    StreamLock,
    /// Of standard output or standard error, where the order shows only in the output.
    OutputLock,
    StreamUnlock,
    Load,
    Store,
    Update,
    /// A system call, by its number.
    Call(u32),
    Start,
    /// The thread has computed for long, and others get a turn.
    Compute,
}

impl Action {
    pub fn numbered(number: u64) -> Option<Self> {
        use Action::*;
        const ALL: [Action; 22] = [
            Lock,
            ReadLock,
            Unlock,
            ReadUnlock,
            Wait,
            Wake,
            Signal,
            Broadcast,
            Take,
            Post,
            Arrive,
            Leave,
            Once,
            FinishOnce,
            Join,
            Inspect,
            Destroy,
            LibraryLock,
            LibraryUnlock,
            StreamLock,
            OutputLock,
            StreamUnlock,
        ];
        ALL.get(number as usize).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pack)]
pub struct Operation {
    pub action: Action,
    pub address: u64,
    pub size: u8,
    /// The address of an `int` that must be zero for it to go on, if not 0.
    pub blocker: u64,
    /// Whether another thread may come first. Otherwise no order with another operation could show.
    pub is_point: bool,
    /// Whether a native run can be stopped before it.
    pub is_hooked: bool,
    pub site: Pc,
}

impl Operation {
    pub fn new(action: Action, site: Pc) -> Self {
        Self { action, address: 0, size: 1, blocker: 0, is_point: false, is_hooked: false, site }
    }
}

/// A line of a schedule. [`anabranch_results::Step`] explains the fields.
#[derive(Clone, Pack)]
pub struct Step {
    pub thread: u32,
    pub action: Action,
    /// The object and the offset in it.
    pub object: Option<(Origin, u64)>,
    pub site: Pc,
    pub points: u32,
    pub result: Option<i64>,
    pub elapsed: Option<u64>,
    pub creates: Option<u32>,
    pub then: Option<Sequel>,
    pub is_spurious: bool,
}
