//! What a thread is about to do, and which two such things could show their order.

use crate::descriptors::Open;
use crate::files::InodeId;
use anabranch_machine::{Observations, Operation};
use anabranch_pack::Pack;

/// Each thread that is not running has one.
#[derive(Clone, Pack)]
pub(super) struct Intent {
    pub operation: Operation,
    pub target: Target,
    pub status: Status,
    /// What a system call is known to wait for, before it is attempted.
    pub readiness: Option<Readiness>,
    /// Whether it is in the sleep set: another path has it first, and nothing that has run since conflicts with it.
    pub is_asleep: bool,
    /// The same for a spurious or early end of its wait.
    pub was_offered: bool,
    /// Whether its place and its object are those of the program under test.
    pub is_under_test: bool,
}

/// States with one are never merged.
impl PartialEq for Intent {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

#[derive(Clone, Pack)]
pub(super) enum Status {
    Ready,
    Blocked,
    /// It would repeat an iteration. `changes` is the kernel's count, and `is_needed` says that time has passed meanwhile.
    Spinning {
        observations: Observations,
        changes: u64,
        is_needed: bool,
    },
    /// It is chosen, and its instruction is about to run again.
    Admitted(Admission),
    Begun(Admission),
}

#[derive(Clone, Copy, PartialEq, Eq, Pack)]
pub(super) enum Admission {
    Plain,
    /// Its wait ends for no reason.
    Spurious,
    /// It has a signal to take, in a wait or before its operation.
    Interrupted,
    Signalled,
}

#[derive(Clone, Pack)]
pub(super) enum Readiness {
    Readable(Open),
    /// The first argument of `wait4`.
    Child(i64),
}

#[derive(Clone, Copy, PartialEq, Pack)]
pub(super) enum Target {
    Nothing,
    Memory {
        space: u32,
        start: u64,
        size: u8,
        writes: bool,
    },
    File(InodeId),
    /// A pipe, a connection or another file that has no name.
    Stream(InodeId),
    /// The names and the status of all files that have one.
    Names {
        writes: bool,
    },
    /// What only a signal or the end of a process can change.
    Process,
    /// Anything that the kernel keeps.
    Kernel {
        writes: bool,
    },
    /// The end of a process. It only cuts the process's other threads short, so they may as well run first.
    Exit,
    Everything,
}

impl Target {
    pub fn conflicts_with(self, other: Self, in_one_process: bool) -> bool {
        use Target::*;
        match (self, other) {
            (Everything, _) | (_, Everything) => true,
            (Exit, other) | (other, Exit) => !in_one_process || other.is_kernels(),
            (
                Memory { space, start, size, writes },
                Memory { space: their_space, start: theirs, size: their_size, writes: too },
            ) => {
                space == their_space
                    && (writes || too)
                    && start < theirs.saturating_add(their_size.into())
                    && theirs < start.saturating_add(size.into())
            }
            (File(ours), File(theirs)) | (Stream(ours), Stream(theirs)) => ours == theirs,
            (Process, _) | (_, Process) | (Stream(_), File(_) | Names { .. }) | (File(_) | Names { .. }, Stream(_)) => {
                false
            }
            (Kernel { writes } | Names { writes }, Kernel { writes: too } | Names { writes: too }) => writes || too,
            (ours, theirs) => ours.is_kernels() && theirs.is_kernels(),
        }
    }

    pub fn is_kernels(self) -> bool {
        !matches!(self, Self::Nothing | Self::Memory { .. })
    }
}

impl Intent {
    pub fn new(operation: Operation, target: Target) -> Self {
        let (readiness, is_asleep, was_offered) = Default::default();
        Self { operation, target, status: Status::Ready, readiness, is_asleep, was_offered, is_under_test: true }
    }
}
