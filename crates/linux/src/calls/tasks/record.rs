//! The schedule that a test carries, from the moment that a second task is created until one is alone again.

use super::intent::Admission;
use crate::calls::Kernel;
use anabranch_machine::{Action, Fixed, Operation, Reason, Step};
use anabranch_results::Sequel;

/// After so many steps of one thread in a row, further ones on memory are only counted.
const LISTED_IN_A_ROW: u32 = 8;

impl Kernel<'_, '_> {
    /// Comes before a thread or a process is created.
    pub(super) fn begin_concurrency(&mut self, may_be_thread: bool) {
        let is_thread = may_be_thread
            && !self.machine.library_call().is_some_and(|it| it.contains("spawn") || matches!(it, "system" | "popen"));
        if is_thread && !self.machine.can_watch() && self.explores() {
            let detail = "threads ran under one schedule, as they do in a script, in machine code and in a program that an earlier release has built";
            self.machine.solver.leave_out(Reason::ThreadSchedules, detail);
            self.tasks_mut().scheduling.has_one_schedule = true;
        }
        if !self.system.tasks.scheduling.is_recording {
            let (now, explores, tasks) = (self.system.elapsed, self.explores(), self.tasks_mut());
            (tasks.scheduling.is_recording, tasks.scheduling.leader, tasks.scheduling.calm) =
                (explores, tasks.task.id, now);
        }
        self.watch();
    }

    /// From now on the running thread's operations are scheduling points, and its memory is watched.
    pub(super) fn watch(&mut self) {
        self.tasks_mut().scheduling.is_concurrent = true;
        if self.explores() {
            self.machine.start_watching(self.system.tasks.task.number);
        }
    }

    pub(super) fn try_to_be_alone(&mut self) {
        let tasks = &self.system.tasks;
        let is_last = tasks.queue.is_empty() && tasks.task.intent.is_none() && !tasks.process.has_timer_with_handler();
        if tasks.scheduling.is_concurrent && is_last && self.machine.stop_watching() {
            self.amend(|step| _ = step.then.get_or_insert(Sequel::Alone));
            let scheduling = &mut self.tasks_mut().scheduling;
            (scheduling.is_concurrent, scheduling.is_recording, scheduling.steps_in_a_row) = (false, false, 0);
        }
    }

    pub(super) fn amend(&mut self, change: impl FnOnce(&mut Step)) {
        if self.system.tasks.scheduling.is_recording {
            let steps = &mut self.machine.solver.path.history_mut().steps;
            if let Some(mut last) = steps.pop() {
                change(&mut last);
                steps.push(last);
            }
        }
    }

    /// A native run has no hook at which it could be held to what comes next.
    pub(super) fn stop_forcing(&mut self) {
        self.machine.solver.path.fixed.insert(Fixed::Order);
        if self.system.tasks.scheduling.is_recording && !self.system.tasks.scheduling.is_unforced {
            self.amend(|step| step.then = Some(Sequel::Unforced));
            self.tasks_mut().scheduling.is_unforced = true;
        }
    }

    fn is_recorded(&self, operation: &Operation) -> bool {
        let is_visible = operation.is_hooked || operation.is_point || operation.action == Action::Start;
        self.system.tasks.scheduling.is_recording && is_visible && self.machine.runs_program_under_test()
    }

    pub(super) fn record(&mut self, operation: &Operation, admission: Admission) {
        use Action::*;
        if !self.is_recorded(operation) {
            return;
        }
        let (&Operation { action, site, .. }, tasks) = (operation, self.tasks_mut());
        let (thread, points) = (tasks.task.number, u32::from(operation.is_hooked));
        tasks.scheduling.steps_in_a_row += 1;
        let is_plain = |action| matches!(action, Load | Store | Update | Lock | Unlock);
        let is_minor = (tasks.scheduling.steps_in_a_row > LISTED_IN_A_ROW || !operation.is_point && action != Unlock)
            && tasks.scheduling.steps_in_a_row > 1
            && tasks.task.wait.until.is_none();
        let object = self.machine.object_at(operation.address);
        let steps = &mut self.machine.solver.path.history_mut().steps;
        let takes_more = |last: &Step| {
            last.thread == thread
                && is_plain(last.action)
                && (last.result, last.elapsed, last.then) == (None, None, None)
        };
        if is_minor && is_plain(action) && steps.split_last().is_some_and(|(last, _)| takes_more(last)) {
            return self.amend(|last| last.points += points);
        }
        let (result, elapsed, creates, then) = Default::default();
        let is_spurious = admission == Admission::Spurious;
        steps.push(Step { thread, action, object, site, points, result, elapsed, creates, then, is_spurious });
    }

    fn has_recorded_its_step(&self) -> bool {
        self.system.tasks.task.intent.as_ref().is_some_and(|it| self.is_recorded(&it.operation))
    }

    /// For a call that has returned. A native run is told the time if it has waited for that.
    pub(super) fn record_return(&mut self, result: Option<i64>) {
        let elapsed = self.system.tasks.task.wait.until.map(|_| self.system.elapsed);
        if self.has_recorded_its_step() && (result, elapsed) != (None, None) {
            self.amend(|step| (step.result, step.elapsed) = (result, elapsed));
        }
    }

    /// An attempt that only waits is no step. A native run makes the call when it can return.
    pub(super) fn take_back_record(&mut self) {
        if self.has_recorded_its_step()
            && let Some(Step { then: Some(then), .. }) = self.machine.solver.path.history_mut().steps.pop()
        {
            self.amend(|step| step.then = Some(then));
        }
    }
}
