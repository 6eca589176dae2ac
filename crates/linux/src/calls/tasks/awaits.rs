//! The operations of the guest's thread library. That keeps the state of each lock in the program's memory, and asks here
//! before it touches any. `guest/engine/threads/await.h` is the other side.

use super::intent::{Admission, Intent, Target};
use crate::calls::Kernel;
use crate::errno::{Errno, Result, unsupported};
use anabranch_machine::{Action, Operation, Value};

/// It never waits.
const TRY: u64 = 1 << 8;
/// It is a part of another operation.
const INNER: u64 = 1 << 9;
/// It can only succeed, and changes nothing.
const SETTLED: u64 = 1 << 10;

impl Kernel<'_, '_> {
    pub(super) fn await_operation(&mut self, [code, object, blocker, deadline, clock, ..]: &[Value; 7]) -> Result<()> {
        use Action::*;
        let (code, address, blocker) = (self.long(code)?, self.long(object)?, self.long(blocker)?);
        let Some(action) = Action::numbered(code & 0xff) else {
            return unsupported("an operation on threads that is newer than the engine");
        };
        let operation = Operation {
            address,
            blocker: if code & TRY == 0 { blocker } else { 0 },
            ..Operation::new(action, self.machine.user_pc())
        };

        let is_taken = |it: &Self| blocker != 0 && it.machine.word_at(blocker) != Some(0);
        let waits_for_signal = matches!(action, Wake | Leave) && code & SETTLED == 0;
        let admission = self.admission(|it| {
            if it.system.tasks.is_alone() && !waits_for_signal && (!is_taken(it) || code & TRY != 0) {
                return Ok(None);
            }
            let clock = Some(it.int(clock)? == 0);
            let until = if it.is_null(deadline)? { None } else { Some(it.moment(deadline, clock)?) };
            let futex = waits_for_signal.then(|| (it.space_of(address), address));
            let wait = &mut it.tasks_mut().task.wait;
            (wait.until, wait.futex, wait.may_end_spuriously) = (until, futex, true);
            Ok(Some(it.intent_of_await(operation, code, until.is_some())))
        })?;
        let Some(admission) = admission else { return Ok(()) };

        let wait = self.system.tasks.task.wait;
        let is_refused =
            if waits_for_signal { !wait.woken && admission != Admission::Spurious } else { is_taken(self) };
        let refusal = is_refused.then_some(match admission {
            _ if code & TRY != 0 => Errno::EBUSY,
            Admission::Interrupted => Errno::EINTR,
            _ => Errno::ETIMEDOUT,
        });
        if !matches!(action, Wake | Leave | Join | LibraryLock | LibraryUnlock | StreamLock | OutputLock | StreamUnlock)
        {
            self.machine.watch_primitive(address, action == Destroy)?;
        }
        match (action, refusal) {
            (_, Some(Errno::EBUSY)) => self.machine.note_probe(blocker),
            (_, Some(_)) => {}
            (Signal, _) => self.wake_and_note(address, 1)?,
            (Broadcast, _) => self.wake_and_note(address, u32::MAX)?,
            (Wake, _) if admission == Admission::Spurious => {}
            (Lock | ReadLock | Unlock | ReadUnlock | Wait | OutputLock | StreamUnlock, _) => {}
            (Once, _) if code & SETTLED != 0 => {}
            _ => self.machine.note_effect(),
        }
        if refusal.is_none() {
            self.machine.synchronize(&operation);
        }
        let refusal = refusal.map(|errno| errno.into_raw() as u64);
        self.record_return(refusal.filter(|_| code & TRY == 0).map(|errno| errno as i64));
        self.machine.answer(refusal.unwrap_or(0).into());
        self.end_wait();
        self.deliver_signal().map(drop)
    }

    fn wake_and_note(&mut self, address: u64, most: u32) -> Result<()> {
        if self.wake(address, most)? > 0 {
            self.machine.note_effect();
        }
        Ok(())
    }

    fn intent_of_await(&self, operation: Operation, code: u64, has_deadline: bool) -> Intent {
        use Action::*;
        let is_inner = code & INNER != 0
            || matches!(operation.action, LibraryLock | LibraryUnlock | StreamLock | OutputLock | StreamUnlock);
        let is_hooked = !is_inner && self.machine.is_synchronizing_call();
        let may_give_up = has_deadline || code & TRY != 0;
        let is_point = match operation.action {
            _ if code & SETTLED != 0 || !is_hooked => false,
            Unlock | ReadUnlock => self.machine.tries_locks(),
            // Whoever has ended such a wait has put the two in order.
            Wake | Leave | Join => may_give_up,
            Destroy => false,
            _ => true,
        };
        let target = match operation.action {
            // The end of a thread is no scheduling point.
            Join if may_give_up => Target::Everything,
            action => self.memory_target(operation.address, 1, !matches!(action, ReadLock | Inspect)),
        };
        Intent::new(Operation { is_point, is_hooked, ..operation }, target)
    }
}
