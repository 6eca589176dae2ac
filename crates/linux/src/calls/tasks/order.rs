//! Whether the one schedule that runs stands for all. It does as long as no two processes, and no timer, could have
//! taken their steps in another order that shows.

use super::signal::SIGCHLD;
use crate::calls::Kernel;
use crate::files::Kind;
use anabranch_machine::Reason;
use syscalls::x86_64::Sysno;

/// Whether no other process can tell when a call was made, and none can change its answer.
fn is_private(call: Sysno) -> bool {
    use Sysno::*;
    matches!(call, mmap | munmap | mprotect | madvise | getpid | gettid | getuid | geteuid | getgid | getegid | umask)
        || matches!(call, rt_sigaction | rt_sigprocmask | sigaltstack | set_tid_address | sched_yield | futex | tkill)
        || matches!(call, getrlimit | setrlimit | prlimit64 | uname | nanosleep | clock_nanosleep | setsid)
        // These are looked at where they are served.
        || matches!(call, fork | vfork | wait4 | exit | exit_group)
}

impl Kernel<'_, '_> {
    pub(super) fn note_race(&mut self) {
        let detail = "processes ran under one schedule, and others were not explored";
        self.machine.solver.leave_out(Reason::ThreadSchedules, detail);
    }

    pub(in crate::calls) fn note_call(&mut self, call: Sysno) {
        let is_on_descriptors = matches!(call, Sysno::close | Sysno::dup | Sysno::dup2 | Sysno::dup3);
        if self.system.tasks.has_other_processes() && !is_private(call) && (!is_on_descriptors || self.holds_pipe()) {
            self.note_shared_step();
        }
    }

    /// Another process can tell when the last descriptor of a pipe or of a lock is closed.
    fn holds_pipe(&self) -> bool {
        let system = &self.system;
        let mut opens = system.descriptors.iter().map(|(_, descriptor)| system.files.open(descriptor.open));
        let is_pipe = |inode| inode != system.stdin && matches!(system.files.get(inode).kind, Kind::Pipe(_));
        opens.any(|open| open.lock.is_some() || is_pipe(open.inode))
    }

    fn note_shared_step(&mut self) {
        let id = self.system.tasks.process.id;
        match self.system.tasks.unordered {
            Some(other) if other != id => self.note_race(),
            Some(_) => {}
            None => self.tasks_mut().unordered = Some(id),
        }
    }

    /// For the running process, which is about to end.
    pub(super) fn note_end(&mut self) {
        let (tasks, process) = (&self.system.tasks, &self.system.tasks.process);
        let interrupts = tasks.process_by_id(process.parent).is_some_and(|parent| parent.action(SIGCHLD).has_handler());
        if interrupts || tasks.processes().any(|child| child.parent == process.id && child.orphan_signal != 0) {
            self.note_race();
        } else if tasks.has_other_processes() && self.holds_pipe() {
            self.note_shared_step();
        }
    }

    /// All that a child has done comes before what its parent does after waiting for it.
    pub(super) fn note_reaped(&mut self, child: u64) {
        let tasks = self.tasks_mut();
        let unordered = tasks.unordered.map(|id| if id == child { tasks.process.id } else { id });
        tasks.unordered = unordered.filter(|_| tasks.has_other_processes());
    }

    /// A handler may run between any two instructions once its timer is set.
    pub(super) fn note_timers(&mut self) {
        let process = &self.system.tasks.process;
        let mut signals = process.timers.iter().filter(|timer| timer.due.is_some()).filter_map(|it| it.signal.as_ref());
        if signals.any(|signal| process.action(signal.number).has_handler()) {
            let detail = "a timer's signal came at one moment, and others were not explored";
            self.machine.solver.leave_out(Reason::ThreadSchedules, detail);
        }
    }
}
