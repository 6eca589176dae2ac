//! Which thread runs next. The choice is a hidden input, so a path forks over it.
//!
//! Sleep sets (Godefroid, 1996) keep two paths from differing only in the order of operations that do not conflict. An
//! operation that conflicts with none, such as an unlock or the start of a thread, runs at once and is no choice.

use super::classify::is_sleep;
use super::intent::{Admission, Intent, Readiness, Status, Target};
use super::table::Task;
use crate::calls::Kernel;
use crate::calls::time::SECOND;
use crate::errno::Result;
use anabranch_machine::{Action, Fixed, Reason};
use anabranch_pack::Pack;
use syscalls::x86_64::Sysno;

/// For how long a thread that can run may be held up.
const LONGEST_DELAY: u64 = SECOND;

#[derive(Clone, Default, PartialEq, Pack)]
pub struct Scheduling {
    /// Whether several tasks exist, or memory is still watched after they have.
    pub is_concurrent: bool,
    /// Whether the program's threads cannot be checked, so that one fair schedule is all that runs.
    pub has_one_schedule: bool,
    pub must_choose: bool,
    /// Whether steps go into the test's schedule, and whether a native run can no longer be held to them.
    pub is_recording: bool,
    pub is_unforced: bool,
    /// How many steps in a row the running thread has taken.
    pub steps_in_a_row: u32,
    /// The thread that was last chosen. To choose another while it can run is a preemption.
    pub leader: u64,
    pub preemptions: u32,
    /// Whether a wait has ended spuriously or early, which happens once on a path.
    pub has_deviated: bool,
    /// The time at which no thread could last run.
    pub calm: u64,
    /// The instructions of the running thread's turn, and how many turns have run out.
    pub executed: u64,
    pub turns: u32,
    /// Counts the calls that have changed something.
    pub changes: u64,
    /// How often time has passed while a server waited for a client.
    pub idle_timeouts: u32,
    /// The threads and processes that were created.
    pub created: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Alternative {
    Run(u64),
    /// No thread can run, so time passes or the path ends.
    Wait,
    /// All that can run are in the sleep set.
    Redundant,
    Spurious(u64),
    /// A wait times out, or a timer expires, although another thread could run.
    Timeout(u64, u64),
    Timer(u64),
}

impl Task {
    fn is_ready(&self) -> bool {
        self.intent.as_ref().is_some_and(|it| matches!(it.status, Status::Ready))
    }

    fn is_waiting(&self) -> bool {
        self.intent.as_ref().is_some_and(|it| self.wait.has_blocked || matches!(it.status, Status::Blocked))
    }

    fn sleeps(&self) -> bool {
        matches!(self.intent.as_ref().map(|it| it.operation.action), Some(Action::Call(number)) if is_sleep(Sysno::from(number)))
    }
}

impl Kernel<'_, '_> {
    pub(super) fn explores(&self) -> bool {
        !self.system.tasks.scheduling.has_one_schedule && !self.system.interactive
    }

    /// One of so many, where schedules are explored.
    pub(in crate::calls) fn choose(&mut self, count: usize) -> Result<usize> {
        Ok(if self.explores() { self.machine.choose(count)? } else { 0 })
    }

    /// Under a bound on preemptions nothing is redundant, since the other path may be beyond the bound.
    pub(super) fn drop_redundant(&mut self) -> Result<()> {
        if self.machine.world().preemptions.is_none() {
            self.machine.drop_redundant()?;
        }
        Ok(())
    }

    /// Whether a task's operation must wait, if that can be told without an attempt.
    pub(super) fn is_blocked(&self, task: &Task) -> Option<bool> {
        let (intent, tasks) = (task.intent.as_ref()?, &self.system.tasks);
        if task.wait.until.is_some_and(|until| until <= self.system.elapsed) {
            return Some(false);
        }
        match (&intent.readiness, intent.operation.blocker) {
            _ if task.wait.futex.is_some() => Some(!task.wait.woken),
            (Some(Readiness::Readable(open)), _) => Some(self.would_wait_to_read(open)),
            (Some(Readiness::Child(which)), _) => Some(tasks.would_wait_for(task.process, *which)),
            (None, 0) => None,
            (None, blocker) if task.process == tasks.process.id || self.machine.is_shared_mapping(blocker) => {
                Some(self.machine.word_at(blocker).is_some_and(|word| word != 0))
            }
            (None, _) => None,
        }
    }

    /// Brings each task's status up to date.
    fn refresh(&mut self) -> Result<()> {
        let (tasks, mut is_redundant) = (&self.system.tasks, false);
        let mut status_of = |task: &Task| match &task.intent.as_ref()?.status {
            Status::Spinning { observations, changes, is_needed } => {
                let is_stale = task.process == tasks.process.id && !self.machine.still_holds(observations);
                is_redundant |= is_stale && !is_needed;
                let may_end = is_stale || observations.depends_on_kernel && *changes != tasks.scheduling.changes;
                may_end.then(|| self.is_blocked(task) == Some(true))
            }
            _ => self.is_blocked(task),
        };
        let statuses: Vec<_> = tasks.threads().map(&mut status_of).collect();
        if is_redundant {
            self.drop_redundant()?;
        }
        for (task, is_blocked) in self.tasks_mut().threads_mut().zip(statuses) {
            if let Some((intent, is_blocked)) = task.intent.as_mut().zip(is_blocked) {
                intent.status = if is_blocked { Status::Blocked } else { Status::Ready };
                intent.is_asleep &= !is_blocked;
            }
        }
        Ok(())
    }

    /// The leader comes first unless it has yielded, and the others follow in a circle.
    fn in_order(&self) -> Vec<(&Task, &Intent)> {
        let tasks = &self.system.tasks;
        let first = if self.is_hard_to_leave() { tasks.task.id } else { tasks.scheduling.leader };
        let mut all: Vec<_> = tasks.threads().filter_map(|task| Some((task, task.intent.as_ref()?))).collect();
        all.sort_by_key(|(task, _)| (task.has_yielded && task.id == first, task.id.wrapping_sub(first)));
        all
    }

    /// Whether a native run could not be stopped where the running thread is.
    fn is_hard_to_leave(&self) -> bool {
        let Scheduling { is_recording, is_unforced, .. } = self.system.tasks.scheduling;
        let task = &self.system.tasks.task;
        is_recording
            && !is_unforced
            && task.is_ready()
            && task.intent.as_ref().is_some_and(|it| it.operation.is_point && !it.operation.is_hooked)
    }

    pub(super) fn choose_thread(&mut self) -> Result<()> {
        self.machine.solver.need_model()?;
        self.refresh()?;
        let cancelled = self.system.tasks.threads().find(|task| task.is_cancelled && task.is_waiting()).map(|it| it.id);
        if let Some(id) = cancelled {
            self.stop_forcing();
            self.admit(id, Admission::Interrupted);
            let task = &mut self.tasks_mut().task;
            (task.is_cancelled, task.wait.is_cancelled) = (false, true);
            return Ok(());
        }
        let receivers = self.receivers_of_signals();
        if !receivers.is_empty() {
            let id = receivers[self.choose(receivers.len())?];
            let is_waiting = self.system.tasks.thread(id).is_some_and(Task::is_waiting);
            self.stop_forcing();
            self.admit(id, if is_waiting { Admission::Interrupted } else { Admission::Signalled });
            return Ok(());
        }
        if let Some(id) = self.independent_thread() {
            self.admit(id, Admission::Plain);
            return Ok(());
        }
        let (alternatives, is_cut) = self.alternatives();
        let index = self.choose(alternatives.len())?;
        if is_cut {
            let most = self.machine.world().preemptions.unwrap_or(0);
            self.machine.solver.leave_out(
                Reason::ThreadSchedules,
                format!("schedules with more preemptions than {most}; see --preemptions"),
            );
        }
        self.follow(&alternatives, index)
    }

    /// One that can take a step which needs no choice. A sleep that a delay could outlast is such a step.
    fn independent_thread(&mut self) -> Option<u64> {
        let (all, tasks) = (self.in_order(), &self.system.tasks);
        let mut ready = all.iter().filter(|(task, intent)| task.is_ready() && !intent.is_asleep);
        if let Some((task, _)) =
            ready.find(|(_, intent)| !intent.operation.is_point).filter(|_| !self.is_hard_to_leave())
        {
            return Some(task.id);
        }
        let latest =
            self.next_timer().map_or(u64::MAX, |due| due.saturating_sub(1)).min(tasks.scheduling.calm + LONGEST_DELAY);
        let sleepers =
            all.iter().filter(|(task, _)| task.sleeps()).filter_map(|(task, _)| Some((task.wait.until?, task.id)));
        let has_rivals = self.explores() && all.iter().any(|(task, _)| task.is_ready()) && !self.is_hard_to_leave();
        let (until, id) =
            sleepers.min().filter(|&(until, _)| until <= latest && until > self.system.elapsed && has_rivals)?;
        self.pass_time(until);
        Some(id)
    }

    /// They come with whether the bound on preemptions leaves any out.
    fn alternatives(&mut self) -> (Vec<Alternative>, bool) {
        let (all, scheduling) = (self.in_order(), &self.system.tasks.scheduling);
        let ready: Vec<_> = all.iter().filter(|(task, _)| task.is_ready()).collect();
        let mut alternatives: Vec<_> = match ready[..] {
            [] => vec![Alternative::Wait],
            [(task, Intent { target: Target::Exit, .. })] => vec![Alternative::Run(task.id)],
            _ => ready
                .iter()
                .filter(|(_, intent)| !intent.is_asleep)
                .map(|(task, _)| Alternative::Run(task.id))
                .collect(),
        };
        alternatives.extend(alternatives.is_empty().then_some(Alternative::Redundant));
        let is_spent = self.machine.world().preemptions.is_some_and(|most| scheduling.preemptions >= most);
        let is_cut = is_spent && alternatives.len() > 1 && self.is_preemption(alternatives[1]);
        alternatives.truncate(if is_cut { 1 } else { usize::MAX });
        let (mut may_differ, latest) = (false, scheduling.calm + LONGEST_DELAY);
        for (task, intent) in all.iter().filter(|(_, intent)| matches!(intent.status, Status::Blocked)) {
            let is_wait =
                task.wait.futex.is_some() && intent.operation.action != Action::Leave && task.wait.may_end_spuriously;
            may_differ |= is_wait || task.wait.until.is_some();
            if !scheduling.has_deviated && !intent.was_offered {
                alternatives.extend(is_wait.then_some(Alternative::Spurious(task.id)));
                let early = task.wait.until.filter(|&until| until <= latest && !ready.is_empty());
                alternatives.extend(early.map(|until| Alternative::Timeout(task.id, until)));
            }
        }
        let timer = self.next_timer();
        alternatives.extend(
            timer.filter(|&due| due <= latest && !ready.is_empty() && !scheduling.has_deviated).map(Alternative::Timer),
        );
        if self.explores() && (may_differ && all.len() > 1 || timer.is_some()) {
            self.machine.rely_on(Fixed::Delays);
        }
        (alternatives, is_cut)
    }

    fn is_preemption(&self, alternative: Alternative) -> bool {
        let Some(&(first, intent)) = self.in_order().first() else { return false };
        let leads = first.id == self.system.tasks.scheduling.leader || self.is_hard_to_leave();
        leads
            && first.is_ready()
            && !first.has_yielded
            && !intent.is_asleep
            && alternative != Alternative::Run(first.id)
    }

    fn follow(&mut self, alternatives: &[Alternative], index: usize) -> Result<()> {
        use Alternative::*;
        let chosen = alternatives[index];
        let (is_deviation, is_bounded) =
            (matches!(chosen, Spurious(_) | Timeout(..) | Timer(_)), self.machine.world().preemptions.is_some());
        let is_preemption = matches!(chosen, Run(_)) && self.is_preemption(chosen);
        if is_deviation || is_preemption {
            self.machine.deviate();
        }
        let tasks = self.tasks_mut();
        tasks.scheduling.preemptions += u32::from(is_preemption);
        tasks.scheduling.has_deviated |= is_deviation;
        for task in tasks.threads_mut().filter(|_| !is_deviation && !is_bounded) {
            let (id, Some(intent)) = (task.id, &mut task.intent) else { continue };
            intent.is_asleep |= alternatives[..index].contains(&Run(id));
            intent.was_offered |=
                alternatives.iter().any(|it| matches!(*it, Spurious(it) | Timeout(it, _) if it == id));
        }
        match chosen {
            Run(id) => {
                tasks.scheduling.leader = id;
                self.admit(id, Admission::Plain);
            }
            Wait => return self.wait_for_time(),
            Redundant => {
                self.drop_redundant()?;
                self.wake_all();
            }
            Spurious(id) => self.admit(id, Admission::Spurious),
            Timeout(id, until) => {
                self.pass_time(until);
                self.admit(id, Admission::Plain);
            }
            Timer(due) => self.pass_time(due),
        }
        Ok(())
    }

    pub(super) fn wake_all(&mut self) {
        self.tasks_mut().threads_mut().filter_map(|task| task.intent.as_mut()).for_each(|it| it.is_asleep = false);
    }

    fn admit(&mut self, id: u64, admission: Admission) {
        let running = &self.system.tasks.task;
        if id != running.id && running.intent.as_ref().is_some_and(|it| !it.operation.is_hooked) {
            self.stop_forcing();
        }
        self.switch_to(id);
        let has_one_schedule = !self.explores();
        let tasks = self.tasks_mut();
        (tasks.scheduling.must_choose, tasks.task.has_yielded) = (false, false);
        if has_one_schedule {
            tasks.scheduling.leader = id;
        }
        tasks.task.intent.iter_mut().for_each(|intent| intent.status = Status::Admitted(admission));
    }

    /// Puts a thread in the machine. The one that ran goes into the queue, and its process may be suspended.
    pub(super) fn switch_to(&mut self, id: u64) {
        let Some(at) = self.system.tasks.queue.iter().position(|(task, _)| task.id == id) else { return };
        let changes_process = self.system.tasks.queue[at].0.process != self.system.tasks.process.id;
        if changes_process {
            self.write_back();
        }
        let system = triomphe::Arc::make_mut(self.system);
        let (task, thread) = &mut system.tasks.queue[at];
        self.machine.swap_thread(thread);
        std::mem::swap(&mut system.tasks.task, task);
        (system.tasks.scheduling.executed, system.tasks.scheduling.steps_in_a_row) = (0, 0);

        let process = system.tasks.task.process;
        if let Some(index) = system.tasks.suspended.iter().position(|suspended| suspended.process.id == process) {
            let mut suspended = system.tasks.suspended.remove(index);
            self.machine.swap_memory(&mut suspended.memory);
            std::mem::swap(&mut system.tasks.process, &mut suspended.process);
            suspended.own.swap(system);
            system.tasks.suspended.push(suspended);
            self.read_in();
        }
    }
}
