//! What the kernel keeps of each thread and process. The running ones have their registers and memory in the machine,
//! and their descriptors in the `System`.

use super::choice::Scheduling;
use super::intent::{Admission, Intent, Status};
use super::pending::Pending;
use super::signal::Action;
use super::timer::Timer;
use crate::attributes::Attributes;
use crate::calls::process::{PARENT, PID};
use crate::descriptors::Descriptors;
use crate::files::{InodeId, Name};
use crate::state::System;
use anabranch_machine::{Memory, Thread, Value};
use anabranch_pack::Pack;
use std::collections::VecDeque;
use triomphe::Arc;

#[derive(Clone, Pack)]
pub struct Tasks {
    /// The path of each other program that the engine has, with the folder that it starts from.
    pub programs: Arc<Vec<(InodeId, Name)>>,
    pub(super) task: Task,
    pub(super) process: ProcessEntry,
    /// The threads that are not running, of all processes, each with what it is about to do.
    pub(super) queue: VecDeque<(Task, Thread)>,
    pub(super) suspended: Vec<SuspendedProcess>,
    pub(super) zombies: Vec<Zombie>,
    pub(super) next_id: u64,
    pub(super) scheduling: Scheduling,
    /// How the first process has ended, while its descendants run on: a status as `wait` gives it.
    pub(super) ending: Option<Value>,
}

#[derive(Clone, Default, PartialEq, Pack)]
pub(super) struct Task {
    pub id: u64,
    pub process: u64,
    /// What tests and messages call it. The first is 1.
    pub number: u32,
    pub intent: Option<Intent>,
    /// Whether it would rather that another ran next.
    pub has_yielded: bool,
    /// Whether another thread has cancelled it, which interrupts its next wait.
    pub is_cancelled: bool,

    /// The signals that were sent to this very thread.
    pub pending: Pending,
    /// The start and the size of what `sigaltstack` was given.
    pub signal_stack: Option<(u64, u64)>,
    /// The word to clear, and to wake the waiters of, when the thread ends.
    pub clear_on_exit: u64,
    pub wait: Wait,
}

/// What a call that waits remembers between its attempts.
#[derive(Clone, Copy, Default, PartialEq, Pack)]
pub(super) struct Wait {
    pub until: Option<u64>,
    /// The memory and the address.
    pub futex: Option<(u32, u64)>,
    pub woken: bool,
    pub may_end_spuriously: bool,
    /// Whether a client from outside could end it.
    pub awaits_client: bool,
    /// The most bytes that the call moves, if it is to be a short one.
    pub most: Option<u64>,
    /// Whether the last attempt has changed something.
    pub has_progressed: bool,
    /// Whether an attempt has found that it must wait, and whether a cancellation ends that.
    pub has_blocked: bool,
    pub is_cancelled: bool,
    /// The mask that `sigsuspend` replaced.
    pub mask: Option<u64>,
}

#[derive(Clone, Default, PartialEq, Pack)]
pub(super) struct ProcessEntry {
    pub id: u64,
    pub parent: u64,
    pub group: u64,
    pub session: u64,
    pub actions: Vec<(u8, Action)>,
    pub pending: Pending,
    pub timers: Vec<Timer>,
    pub timers_made: u32,
    /// The signal that it gets when its parent ends, or 0.
    pub orphan_signal: u8,
}

#[derive(Clone, Pack)]
pub(super) struct SuspendedProcess {
    pub process: ProcessEntry,
    pub memory: Memory,
    pub own: ProcessResources,
}

#[derive(Clone, PartialEq, Pack)]
pub(super) struct Zombie {
    pub process: ProcessEntry,
    /// As `wait` gives it, in 32 bits.
    pub status: Value,
}

/// The fields of a `System` that belong to the running process.
#[derive(Clone, Pack)]
pub(super) struct ProcessResources {
    descriptors: Descriptors,
    attributes: Attributes,
}

impl Task {
    pub fn is_woken_spuriously(&self) -> bool {
        matches!(self.intent, Some(Intent { status: Status::Begun(Admission::Spurious), .. }))
    }
}

impl ProcessResources {
    pub fn of(system: &System) -> Self {
        Self { descriptors: system.descriptors.clone(), attributes: system.attributes.clone() }
    }

    pub fn swap(&mut self, system: &mut System) {
        std::mem::swap(&mut self.descriptors, &mut system.descriptors);
        std::mem::swap(&mut self.attributes, &mut system.attributes);
    }
}

impl Default for Tasks {
    fn default() -> Self {
        let task = Task { id: PID, process: PID, number: 1, ..Task::default() };
        let process =
            ProcessEntry { id: PID, parent: PARENT, group: PARENT, session: PARENT, ..ProcessEntry::default() };
        Self {
            programs: Arc::default(),
            task,
            process,
            queue: VecDeque::new(),
            suspended: Vec::new(),
            zombies: Vec::new(),
            next_id: PID + 1,
            scheduling: Scheduling::default(),
            ending: None,
        }
    }
}

impl Tasks {
    /// Whether nothing but the running thread can make anything happen.
    pub fn is_alone(&self) -> bool {
        !self.scheduling.is_concurrent
            && self.task.intent.is_none()
            && self.process.timers.iter().all(|timer| timer.due.is_none())
            && self.task.wait.until.is_none()
    }

    /// Whether both are the same single thread.
    pub fn is_like(&self, other: &Tasks) -> bool {
        [self, other].iter().all(|it| it.queue.is_empty() && it.suspended.is_empty())
            && (&self.task, &self.process, &self.zombies) == (&other.task, &other.process, &other.zombies)
            && (self.next_id, &self.scheduling, &self.ending) == (other.next_id, &other.scheduling, &other.ending)
    }

    /// The descriptors of the processes that are not running.
    pub fn descriptor_tables(&self) -> impl Iterator<Item = &Descriptors> {
        self.suspended.iter().map(|suspended| &suspended.own.descriptors)
    }

    /// The attributes of the processes that are not running.
    pub fn attributes(&self) -> impl Iterator<Item = &Attributes> {
        self.suspended.iter().map(|suspended| &suspended.own.attributes)
    }

    /// Whether the running process has other threads.
    pub(super) fn has_siblings(&self) -> bool {
        self.queue.iter().any(|(task, _)| task.process == self.process.id)
    }

    pub(super) fn thread(&self, id: u64) -> Option<&Task> {
        self.threads().find(|task| task.id == id)
    }

    /// For the running thread, whose call is about to wait.
    pub fn note_progress(&mut self) {
        self.task.wait.has_progressed = true;
    }

    pub fn awaits_client(&self) -> bool {
        self.task.wait.awaits_client
    }

    pub fn shorten(&mut self, most: u64) {
        self.task.wait.most = Some(most);
    }

    /// The length that the running thread's read or write may have.
    pub fn allowed_length(&self, length: &Value) -> Value {
        self.task.wait.most.map_or_else(|| length.clone(), Value::from)
    }

    pub fn await_client(&mut self) {
        self.task.wait.awaits_client = true;
    }

    /// The ids of the running process and of the running thread.
    pub fn running(&self) -> (u64, u64) {
        (self.process.id, self.task.id)
    }

    pub(super) fn processes(&self) -> impl Iterator<Item = &ProcessEntry> {
        std::iter::once(&self.process).chain(self.suspended.iter().map(|suspended| &suspended.process))
    }

    pub(super) fn processes_mut(&mut self) -> impl Iterator<Item = &mut ProcessEntry> {
        std::iter::once(&mut self.process).chain(self.suspended.iter_mut().map(|suspended| &mut suspended.process))
    }

    pub(super) fn process_by_id(&self, id: u64) -> Option<&ProcessEntry> {
        self.processes().find(|process| process.id == id)
    }

    pub(super) fn threads(&self) -> impl Iterator<Item = &Task> {
        std::iter::once(&self.task).chain(self.queue.iter().map(|(task, _)| task))
    }

    pub(super) fn threads_mut(&mut self) -> impl Iterator<Item = &mut Task> {
        std::iter::once(&mut self.task).chain(self.queue.iter_mut().map(|(task, _)| task))
    }
}
