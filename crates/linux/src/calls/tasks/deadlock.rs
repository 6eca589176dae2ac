//! When no thread can run: time passes, a server has ended, or the program hangs.

use super::exit::outcome;
use super::intent::{Intent, Readiness, Status};
use super::table::Task;
use crate::calls::Kernel;
use crate::errno::Result;
use anabranch_machine::{Action, Bug, BugKind, Fixed, Outcome, Site, Stop};
use syscalls::x86_64::Sysno;

/// How often time passes for a server that waits for a client, before it counts as having ended.
const IDLE_TIMEOUTS: u32 = 4;

fn waits_for_lock(task: &Task) -> bool {
    task.intent.as_ref().is_some_and(|it| {
        matches!((it.operation.action, &it.status), (Action::Lock | Action::ReadLock, Status::Blocked))
    })
}

impl Kernel<'_, '_> {
    fn awaits_client(&self, task: &Task) -> bool {
        let readiness = task.intent.as_ref().and_then(|it| it.readiness.as_ref());
        task.wait.awaits_client || matches!(readiness, Some(Readiness::Readable(open)) if self.is_server(open.inode))
    }

    pub(super) fn wait_for_time(&mut self) -> Result<()> {
        let tasks = &self.system.tasks;
        let is_server = tasks.threads().any(|task| self.awaits_client(task));
        if let Some(moment) =
            self.next_moment().filter(|_| !is_server || tasks.scheduling.idle_timeouts < IDLE_TIMEOUTS)
        {
            self.pass_time(moment);
            let (now, tasks) = (self.system.elapsed, self.tasks_mut());
            tasks.scheduling.calm = now;
            tasks.scheduling.idle_timeouts += u32::from(is_server);
            for intent in tasks.threads_mut().filter_map(|task| task.intent.as_mut()) {
                if let Status::Spinning { is_needed, .. } = &mut intent.status {
                    *is_needed = true;
                }
            }
            return Ok(());
        }
        // A daemon may well wait for ever.
        if let Some(status) = &tasks.ending {
            return Err(Stop::from(outcome(status)).into());
        }
        let is_ended = is_server && !tasks.threads().any(|task| waits_for_lock(task) && self.is_in_cycle(task));
        if is_ended {
            self.machine.rely_on(if self.machine.world().peer_bytes.is_some() { Fixed::Peers } else { Fixed::Clients });
            if self.system.tasks.scheduling.idle_timeouts > 0 {
                // A native run is seen to be idle at its first wait.
                self.machine.solver.path.fixed.insert(Fixed::Order);
            }
            return Err(Stop::from(Outcome::Idle).into());
        }
        let bug = self.describe_hang();
        // Every schedule that leads here names the same place.
        let waits_for_task = |it: &Task| {
            it.intent.as_ref().is_some_and(|it| it.operation.action == Action::Join || it.readiness.is_some())
        };
        let blamed = self.system.tasks.threads().min_by_key(|it| (!waits_for_lock(it), waits_for_task(it), it.number));
        blamed.map(|task| task.id).into_iter().for_each(|id| self.switch_to(id));
        self.machine.solver.fix_input(&[]);
        Err(Stop::from(bug).into())
    }

    /// Who holds the lock that a task waits for, and where it took it.
    fn holder(&self, task: &Task) -> Option<(&Task, Option<Site>)> {
        let (tasks, operation) = (&self.system.tasks, task.intent.as_ref().filter(|_| waits_for_lock(task))?.operation);
        let threads = std::iter::once((&tasks.task, self.machine.thread()))
            .chain(tasks.queue.iter().map(|(task, thread)| (task, thread)));
        let mut holders =
            threads.filter_map(|(task, thread)| Some((task, Some(Site::Code(thread.holds(operation.address)?)))));
        holders.next().or_else(|| Some((tasks.thread(self.machine.word_at(operation.blocker)?.into())?, None)))
    }

    /// Whether a task waits for a lock that nobody will let go of, even if a client came.
    fn is_in_cycle(&self, task: &Task) -> bool {
        let holders = std::iter::successors(Some(task), |&it| self.holder(it).map(|it| it.0));
        holders.take(self.system.tasks.queue.len() + 2).all(|it| !self.awaits_client(it))
    }

    fn describe_wait(&self, task: &Task, intent: &Intent) -> String {
        let object = self
            .machine
            .object_at(intent.operation.address)
            .filter(|_| intent.is_under_test && self.machine.runs_program_under_test());
        let name = object.map_or("an object".to_owned(), |(origin, offset)| match offset {
            0 => self.machine.name_of(origin),
            _ => format!("offset {offset} of {}", self.machine.name_of(origin)),
        });
        match (intent.operation.action, self.holder(task)) {
            _ if matches!(intent.status, Status::Spinning { .. }) => "spins".to_owned(),
            (_, Some((holder, _))) if holder.id == task.id => {
                format!("waits for the lock at {name}, which it holds itself")
            }
            (_, Some((holder, _))) => format!("waits for the lock at {name}, which thread {} holds", holder.number),
            (Action::Lock | Action::ReadLock, _) => format!("waits for the lock at {name}, whose holder has ended"),
            (Action::Wake, _) => format!("waits for the condition at {name}"),
            (Action::Take, _) => format!("waits for the semaphore at {name}"),
            (Action::Leave, _) => format!("waits at the barrier at {name}"),
            (Action::Join, _) => "waits for a thread to end".to_owned(),
            (Action::Call(number), _) => format!("waits in `{}`", Sysno::from(number)),
            _ => format!("waits for {name}"),
        }
    }

    fn describe_hang(&self) -> Bug {
        let mut waiting: Vec<_> =
            self.system.tasks.threads().filter_map(|task| Some((task, task.intent.as_ref()?))).collect();
        waiting.sort_by_key(|(task, _)| task.number);
        if let [(task, intent)] = waiting[..] {
            let is_call = matches!((intent.operation.action, &intent.status), (Action::Call(_), Status::Blocked));
            let message = if is_call {
                "nothing can end this wait".into()
            } else {
                format!("the only thread {}", self.describe_wait(task, intent))
            };
            return Bug::new(BugKind::Hang, message);
        }
        let mut bug = Bug::new(BugKind::Hang, "deadlock: all threads wait for ever");
        for (task, intent) in waiting.into_iter().filter(|(_, intent)| intent.is_under_test) {
            bug = bug.note(
                format!("thread {} {},", task.number, self.describe_wait(task, intent)),
                Some(Site::Code(intent.operation.site)),
            );
            if let Some((holder, site)) = self.holder(task) {
                bug = bug.note(format!("thread {} has taken that lock", holder.number), site);
            }
        }
        bug
    }
}
