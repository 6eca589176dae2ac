//! What happens each time the machine stops. Its request is served at once if the thread is alone. Otherwise the thread
//! arrives at an operation, and waits until it is admitted.

use super::classify::{is_idle, is_private, is_question, is_sleep};
use super::intent::{Admission, Intent, Status, Target};
use super::pending::Signal;
use super::table::Wait;
use crate::calls::Kernel;
use crate::errno::{Errno, Failure, Result, returned};
use anabranch_machine::{Action, Key, Operation, Request, Stop, Value};
use syscalls::x86_64::Sysno;

/// The instructions after which other threads get a turn. Where schedules are explored, each turn is a choice, so they
/// come later and twice as far apart each time.
const TURN: u64 = 100_000;
const FIRST_EXPLORED_TURN: u64 = 2_000_000;
/// The keys for what calls on the whole kernel have released, and for what those on any one file have.
pub(super) const KERNEL: Key = Key::Kernel(u32::MAX);
const FILES: Key = Key::Kernel(u32::MAX - 1);

/// Whether `SA_RESTART` applies to a call.
fn is_restarted(call: Sysno) -> bool {
    use Sysno::*;
    !is_sleep(call)
        && !matches!(
            call,
            poll | ppoll | select | pselect6 | epoll_wait | epoll_pwait | pause | rt_sigtimedwait | rt_sigsuspend
        )
}

impl Kernel<'_, '_> {
    /// Runs the machine up to its next stop, or chooses a thread. Succeeds if there is more to do.
    pub fn advance(&mut self) -> Result<()> {
        let tasks = &self.system.tasks;
        if tasks.is_alone() {
            let stop = self.machine.run();
            return self.attend(stop);
        }
        if tasks.scheduling.must_choose {
            return self.choose_thread();
        }
        if let Some(Intent { status: Status::Admitted(admission), operation, .. }) = &tasks.task.intent
            && (*admission == Admission::Signalled || matches!(operation.action, Action::Start | Action::Compute))
        {
            return self.resume();
        }
        let turn = if self.explores() { FIRST_EXPLORED_TURN << tasks.scheduling.turns.min(32) } else { TURN };
        let left = turn.saturating_sub(tasks.scheduling.executed);
        let (stop, executed) = self.machine.run_for(left);
        self.tasks_mut().scheduling.executed += executed;
        match stop {
            Stop::Pause if self.machine.is_halted() => Err(stop.into()),
            Stop::Pause if executed >= left => self.end_turn(),
            Stop::Pause => Ok(()),
            stop => self.attend(stop),
        }
    }

    fn end_turn(&mut self) -> Result<()> {
        if self.machine.is_in_critical_region() || self.system.tasks.task.intent.is_some() {
            self.tasks_mut().scheduling.executed -= 100;
            return Ok(());
        }
        // An instruction takes a nanosecond.
        self.pass_time(self.system.elapsed.saturating_add(self.system.tasks.scheduling.executed));
        let tasks = self.tasks_mut();
        (tasks.scheduling.executed, tasks.task.has_yielded) = (0, true);
        tasks.scheduling.turns += 1;
        let operation = Operation { is_point: true, ..Operation::new(Action::Compute, self.machine.user_pc()) };
        self.machine.note_effect();
        self.arrive(Intent::new(operation, Target::Nothing)).map(drop)
    }

    /// For a thread that is admitted to no instruction: it starts, computes on, or takes a signal.
    fn resume(&mut self) -> Result<()> {
        if matches!(self.system.tasks.task.intent, Some(Intent { status: Status::Admitted(Admission::Signalled), .. }))
        {
            self.machine.expect_asynchronous_handler();
            self.deliver_signal()?;
        } else {
            self.begin(Admission::Plain);
        }
        self.tasks_mut().task.intent = None;
        self.try_to_be_alone();
        Ok(())
    }

    fn attend(&mut self, stop: Stop) -> Result<()> {
        match self.machine.request() {
            Some(Request::Resume) => self.deliver_signal().map(drop),
            Some(Request::Fault { signal, code, address, bug }) => {
                self.deliver_fault(Signal::new(signal, code as i32, address), *bug)
            }
            Some(Request::SystemCall { number, arguments }) => {
                let call = self.call_of(&number)?;
                self.attempt(call, &arguments, |it| it.serve(call, &arguments))
            }
            Some(Request::Clone(arguments)) => {
                self.attempt(Sysno::clone, &[Value::ZERO; 6], |it| it.start_task(&arguments).map(Value::from))
            }
            Some(Request::Print(arguments)) => {
                let served = self.print_number(&arguments);
                self.finish(Sysno::write, served)
            }
            Some(Request::Await(arguments)) => self.await_operation(&arguments),
            Some(Request::Atomic(operation)) => {
                let target = self.memory_target(operation.address, operation.size, operation.action != Action::Load);
                if self.admission(|_| Ok(Some(Intent::new(operation, target))))?.is_some() {
                    self.machine.begin_atomic(&operation);
                    self.tasks_mut().task.intent = None;
                }
                Ok(())
            }
            None => Err(stop.into()),
        }
    }

    /// Whether the running thread may go on with its instruction now, and how.
    pub(super) fn admission(
        &mut self,
        intent: impl FnOnce(&mut Self) -> Result<Option<Intent>>,
    ) -> Result<Option<Admission>> {
        match self.system.tasks.task.intent.as_ref().map(|it| &it.status) {
            Some(&Status::Begun(admission)) => Ok(Some(admission)),
            Some(&Status::Admitted(admission)) => Ok(Some(self.begin(admission))),
            _ => intent(self)?.map_or(Ok(Some(Admission::Plain)), |intent| self.arrive(intent)),
        }
    }

    fn arrive(&mut self, mut intent: Intent) -> Result<Option<Admission>> {
        self.machine.solver.need_model()?;
        let Operation { action, is_point, .. } = intent.operation;
        intent.is_under_test = self.machine.runs_program_under_test();
        intent.operation.is_point &= self.explores();
        intent.operation.is_hooked &= intent.is_under_test && self.machine.is_watching();
        if self.machine.settle_writes() && self.system.attributes.mappings.has_shared() {
            self.tasks_mut().scheduling.changes += 1;
        }
        let waits = matches!(action, Action::Call(number) if is_idle(Sysno::from(number)));
        if let Some(observations) =
            (is_point || waits).then(|| self.machine.repeated_iteration(&intent.operation)).flatten()
        {
            let scheduling = &self.system.tasks.scheduling;
            if action != Action::Wait {
                intent.status = Status::Spinning { observations, changes: scheduling.changes, is_needed: false };
            } else if scheduling.has_deviated {
                self.drop_redundant()?;
            }
        }
        let has_others = !self.system.tasks.queue.is_empty();
        let gives_way =
            intent.operation.is_point || has_others && self.system.tasks.task.has_yielded && !self.explores();
        let is_free = matches!(intent.status, Status::Ready) && !gives_way && action != Action::Compute;
        self.tasks_mut().task.intent = Some(intent);
        if is_free && self.is_blocked(&self.system.tasks.task) != Some(true) {
            return Ok(Some(self.begin(Admission::Plain)));
        }
        self.tasks_mut().scheduling.must_choose = true;
        Ok(None)
    }

    /// The running thread takes its step, which wakes those in the sleep set that conflict with it.
    fn begin(&mut self, admission: Admission) -> Admission {
        let tasks = self.tasks_mut();
        let (process, Some(intent)) = (tasks.task.process, &mut tasks.task.intent) else { return admission };
        intent.status = Status::Begun(admission);
        let (target, operation) = (intent.target, intent.operation);
        for (task, _) in &mut tasks.queue {
            if let Some(other) =
                task.intent.as_mut().filter(|it| it.target.conflicts_with(target, task.process == process))
            {
                (other.is_asleep, other.was_offered) = (false, false);
            }
        }
        self.record(&operation, admission);
        admission
    }

    fn attempt(
        &mut self,
        call: Sysno,
        arguments: &[Value; 6],
        serve: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<()> {
        if self.machine.world().failures > 0
            && self.system.tasks.task.intent.is_none()
            && let Err(failure) = self.inject_failure(call, arguments)
        {
            return self.finish(call, Err(failure));
        }
        let creates = matches!(call, Sysno::fork | Sysno::vfork | Sysno::clone);
        if creates {
            self.begin_concurrency(call == Sysno::clone);
        }
        if !self.system.tasks.is_alone() && self.admission(|it| it.intent_of(call, arguments))?.is_none() {
            return Ok(());
        }
        let has_shared_mappings = !is_private(call) && self.system.attributes.mappings.has_shared();
        if has_shared_mappings {
            self.write_back();
        }
        let before = self.has_inotify().then(|| self.system.clone());
        let served = match call {
            _ if is_sleep(call) && !self.system.tasks.is_alone() => {
                self.sleep_among_others(call == Sysno::clock_nanosleep, arguments).map(Value::from)
            }
            _ => serve(self),
        };
        if let Ok(result) = &served {
            self.count_transfer(call, &arguments[0], result);
            before.into_iter().for_each(|before| self.report_to_watchers(&before, (call, result), &arguments[0]));
            if has_shared_mappings {
                self.read_in();
            }
        }
        self.finish(call, served)
    }

    pub(super) fn finish(&mut self, call: Sysno, served: Result<Value>) -> Result<()> {
        let result = match served {
            Ok(result) => result,
            Err(Failure::Error(errno)) => returned(errno),
            Err(Failure::WouldBlock) => return self.wait_in(call),
            Err(Failure::Replaced) => return Ok(()),
            Err(failure) => return Err(failure),
        };
        if !self.system.tasks.is_alone() {
            self.complete(call, &result);
        }
        self.machine.answer(result);
        self.end_wait();
        self.deliver_signal().map(drop)
    }

    /// What follows from a call that has returned, for the other threads.
    fn complete(&mut self, call: Sysno, result: &Value) {
        use Sysno::*;
        let (result, task) = (result.as_concrete().map(|it| it as i64), &self.system.tasks.task);
        let target = task.intent.as_ref().map_or(Target::Nothing, |it| it.target);
        let has_found_nothing =
            result.is_some_and(|it| it < 0 || it == 0 && matches!(call, wait4 | epoll_wait | epoll_pwait | futex));
        let is_question = is_question(call) || has_found_nothing && call != kill;
        if task.intent.is_some() {
            self.record_return(result.filter(|_| call == futex));
        }
        match target {
            _ if is_idle(call) || is_question && !target.is_kernels() => {}
            _ if is_question => self.machine.note_question(),
            _ => {
                self.machine.note_effect();
                self.note_change(target);
            }
        }
        let (own, others) = match target {
            Target::File(inode) | Target::Stream(inode) => (Key::Kernel(inode.0), KERNEL),
            _ => (KERNEL, FILES),
        };
        if target.is_kernels() && (target != Target::Process || matches!(call, wait4 | waitid)) {
            [own, others].into_iter().for_each(|key| self.machine.acquire_from(key));
            if !is_question && target != Target::Process {
                self.machine.release_to(own);
            }
            if let (Target::File(_) | Target::Stream(_), false) = (target, is_question) {
                self.machine.release_to(FILES);
            }
        }
        self.tasks_mut().task.has_yielded |=
            is_sleep(call) || matches!(call, sched_yield | kill) || is_question && target.is_kernels();
    }

    /// Calls that wait are attempted again after anything that may have changed their answer.
    pub(super) fn note_change(&mut self, target: Target) {
        if !target.is_kernels() {
            return;
        }
        let tasks = self.tasks_mut();
        tasks.scheduling.changes += 1;
        for intent in tasks.threads_mut().filter_map(|task| task.intent.as_mut()) {
            let is_call = matches!(intent.operation.action, Action::Call(_)) && intent.target.is_kernels();
            if is_call && matches!(intent.status, Status::Blocked) && intent.target.conflicts_with(target, false) {
                intent.status = Status::Ready;
            }
        }
    }

    pub(super) fn end_wait(&mut self) {
        let task = &self.system.tasks.task;
        if task.wait != Wait::default() || task.intent.is_some() {
            let task = &mut self.tasks_mut().task;
            (task.wait, task.intent) = Default::default();
        }
        self.try_to_be_alone();
    }

    /// The call cannot finish yet. It is made again once it is admitted again, unless a signal interrupts it.
    fn wait_in(&mut self, call: Sysno) -> Result<()> {
        if self.system.tasks.task.wait.is_cancelled {
            self.machine.answer(returned(Errno::EINTR));
            self.end_wait();
            return Ok(());
        }
        if let Some(restarts) = self.next_handler_restarts() {
            if !restarts || !is_restarted(call) {
                self.machine.answer(returned(Errno::EINTR));
            }
            self.deliver_signal()?;
            self.end_wait();
            return Ok(());
        }
        if self.deliver_signal()? {
            return Ok(());
        }
        if self.system.tasks.task.intent.is_some() {
            self.take_back_record();
        }
        let operation = Operation::new(Action::Call(call.id() as u32), self.machine.user_pc());
        let (is_under_test, tasks) = (self.machine.runs_program_under_test(), self.tasks_mut());
        let new = || Intent { is_under_test, ..Intent::new(operation, Target::Kernel { writes: true }) };
        let intent = tasks.task.intent.get_or_insert_with(new);
        (intent.status, intent.readiness) = (Status::Blocked, None);
        // Whoever wakes a futex has put the two in order.
        intent.operation.is_point &= call != Sysno::futex || tasks.task.wait.until.is_some();
        (tasks.scheduling.must_choose, tasks.task.wait.has_blocked) = (true, true);
        let target = intent.target;
        // An `open` of a FIFO and a long write do a part of their work before they wait.
        if std::mem::take(&mut tasks.task.wait.has_progressed) {
            self.note_change(target);
            self.tasks_mut().task.intent.iter_mut().for_each(|it| it.status = Status::Blocked);
        }
        Ok(())
    }
}
