//! What the kernel keeps of each thread and process. The running ones have their registers and memory in the machine,
//! and their descriptors in the `System`.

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
    /// The threads that are not running, of all processes, in the order of their time slices.
    pub(super) queue: VecDeque<(Task, Thread)>,
    pub(super) suspended: Vec<SuspendedProcess>,
    pub(super) zombies: Vec<Zombie>,
    pub(super) next_id: u64,
    /// How many time slices in a row have ended in a call that waits, with no other call made.
    pub(super) stalls: usize,
    /// The process that has taken a step which others could tell, and which is not known to come before theirs.
    pub(super) unordered: Option<u64>,
    /// How the first process has ended, while its descendants run on: a status as `wait` gives it.
    pub(super) ending: Option<Value>,
}

#[derive(Clone, Default, PartialEq, Pack)]
pub(super) struct Task {
    pub id: u64,
    pub process: u64,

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
    pub futex: Option<u64>,
    pub woken: bool,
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
        let task = Task { id: PID, process: PID, ..Task::default() };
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
            stalls: 0,
            unordered: None,
            ending: None,
        }
    }
}

impl Tasks {
    /// Whether nothing but the running thread can make anything happen.
    pub fn is_alone(&self) -> bool {
        self.queue.is_empty()
            && self.process.timers.iter().all(|timer| timer.due.is_none())
            && self.task.wait.until.is_none()
    }

    /// Whether both are the same single thread.
    pub fn is_like(&self, other: &Tasks) -> bool {
        [self, other].iter().all(|it| it.queue.is_empty() && it.suspended.is_empty())
            && (&self.task, &self.process, &self.zombies) == (&other.task, &other.process, &other.zombies)
            && (self.next_id, self.stalls) == (other.next_id, other.stalls)
            && (self.unordered, &self.ending) == (other.unordered, &other.ending)
    }

    /// The descriptors of the processes that are not running.
    pub fn descriptor_tables(&self) -> impl Iterator<Item = &Descriptors> {
        self.suspended.iter().map(|suspended| &suspended.own.descriptors)
    }

    /// The attributes of the processes that are not running.
    pub fn attributes(&self) -> impl Iterator<Item = &Attributes> {
        self.suspended.iter().map(|suspended| &suspended.own.attributes)
    }

    /// Whether there are others, or were any whose steps no wait has put in order.
    pub(super) fn has_other_processes(&self) -> bool {
        !self.suspended.is_empty() || !self.zombies.is_empty() || self.ending.is_some()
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
