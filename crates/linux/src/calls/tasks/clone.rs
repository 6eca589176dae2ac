//! New processes and threads, and `execve`.

use super::intent::{Intent, Target};
use super::table::{ProcessEntry, ProcessResources, SuspendedProcess, Task};
use super::timer::Timer;
use crate::calls::absent::text_of;
use crate::calls::lookup::{SEARCH, Search};
use crate::calls::{AT_FDCWD, Kernel};
use crate::errno::{Errno, Failure, Result, require, unsupported};
use crate::files::{InodeId, Kind};
use crate::start::AUXILIARY;
use anabranch_ir::Bits;
use anabranch_machine::{Action, Bytes, Operation, Thread, Value};
use linux_raw_sys::general::{CLONE_CHILD_CLEARTID, CLONE_PARENT_SETTID, CLONE_THREAD, CLONE_VFORK, CLONE_VM};

/// The most threads and processes that are alive at once.
const MAX_TASKS: usize = 1024;

impl Kernel<'_, '_> {
    fn room_for_task(&self) -> Result<u64> {
        if self.system.tasks.queue.len() + 1 >= MAX_TASKS {
            return unsupported(format!("more than {MAX_TASKS} threads and processes"));
        }
        Ok(self.system.tasks.next_id)
    }

    pub(super) fn fork(&mut self) -> Result<u64> {
        let id = self.room_for_task()?;
        self.back_shared_mappings()?;
        let thread = self.machine.forked_thread();
        Ok(self.add_process(id, thread))
    }

    fn add_process(&mut self, id: u64, thread: Thread) -> u64 {
        let (memory, own, tasks) = (self.machine.forked_memory(), ProcessResources::of(self.system), self.tasks_mut());
        let ProcessEntry { group, session, ref actions, .. } = tasks.process;
        let process = ProcessEntry {
            id,
            parent: tasks.process.id,
            group,
            session,
            actions: actions.clone(),
            ..ProcessEntry::default()
        };
        let task = Task { id, process: id, signal_stack: tasks.task.signal_stack, ..Task::default() };
        tasks.suspended.push(SuspendedProcess { process, memory, own });
        self.add_task(task, thread)
    }

    fn add_task(&mut self, task: Task, mut thread: Thread) -> u64 {
        let (id, tasks) = (task.id, self.tasks_mut());
        tasks.next_id += 1;
        tasks.scheduling.created += 1;
        let (number, is_hooked) =
            (1 + tasks.scheduling.created, tasks.task.intent.as_ref().is_some_and(|it| it.operation.is_hooked));
        self.machine.order_child(&mut thread, number, task.process == id);
        self.amend(|step| step.creates = Some(number).filter(|_| is_hooked).or(step.creates));
        if !is_hooked {
            self.stop_forcing();
        }
        let start = Operation { is_hooked, ..Operation::new(Action::Start, self.machine.user_pc()) };
        let intent = Some(Intent {
            is_under_test: self.machine.runs_program_under_test(),
            ..Intent::new(start, Target::Nothing)
        });
        self.tasks_mut().queue.push_back((Task { number, intent, ..task }, thread));
        id
    }

    /// `__clone`, for a thread or for the child of `posix_spawn`.
    pub(super) fn start_task(&mut self, arguments: &[Value; 7]) -> Result<u64> {
        let [function, stack, flags, argument, parent_id, pointer, child_id] = arguments;
        let (flags, id) = (self.int(flags)?, self.room_for_task()?);
        if flags & CLONE_THREAD == 0 {
            // A child of vfork tells its parent nothing through memory that POSIX allows, so a copy will do.
            if flags & (CLONE_VM | CLONE_VFORK) == CLONE_VM {
                return unsupported("a process that shares its memory with another");
            }
            let thread = self.machine.new_thread((function, argument), stack, None, id)?;
            return Ok(self.add_process(id, thread));
        }
        let pointer = self.long(pointer)?;
        let clear_on_exit = if flags & CLONE_CHILD_CLEARTID == 0 { 0 } else { self.long(child_id)? };
        let thread = self.machine.new_thread((function, argument), stack, Some(pointer), id)?;
        if flags & CLONE_PARENT_SETTID != 0 {
            self.machine.store(parent_id, Bits(32), id.into())?;
        }
        Ok(self.add_task(Task { id, process: self.system.tasks.process.id, clear_on_exit, ..Task::default() }, thread))
    }

    pub(super) fn set_tid_address(&mut self, address: &Value) -> Result<u64> {
        self.tasks_mut().task.clear_on_exit = self.long(address)?;
        Ok(self.system.tasks.task.id)
    }

    /// The strings of `argv` or `envp`.
    fn strings(&mut self, vector: &Value) -> Result<Vec<Bytes>> {
        let mut strings = Vec::new();
        while !self.is_null(vector)? {
            let pointer = self.field(vector, strings.len() as u64)?;
            if self.is_null(&pointer)? {
                break;
            }
            strings.push(self.machine.read_string(&pointer)?.into_iter().collect());
        }
        Ok(strings)
    }

    /// Which of the engine's programs a file is, where `None` is the running one.
    fn program_in(&mut self, inode: InodeId) -> Result<Option<usize>> {
        if inode == self.system.files.program {
            return Ok(None);
        }
        for (index, (folder, path)) in self.system.tasks.programs.clone().iter().enumerate() {
            match self.inode_at(*folder, path) {
                Ok(found) if found == inode => return Ok(Some(1 + index)),
                Ok(_) | Err(Failure::Error(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        unsupported("the execution of a file that is none of the engine's programs")
    }

    /// A real machine has programs outside the working folder, and the engine's has only those that it was given.
    fn note_missing_program(&mut self, path: &[Value]) {
        let last =
            |path: &[Value]| path.rsplit(|byte| byte.as_concrete() == Some(b'/'.into())).next().map(<[_]>::to_vec);
        let is_offered = self.system.tasks.programs.iter().any(|(_, offered)| last(offered) == last(path));
        let is_absolute =
            path.first().is_some_and(|byte| byte.as_concrete().is_none_or(|byte| byte == u64::from(b'/')));
        if is_absolute && !is_offered {
            let is_plain = |name: &String| name.starts_with(char::is_alphabetic) && !name.contains(char::is_control);
            let name = last(path)
                .and_then(|name| text_of(&name))
                .filter(is_plain)
                .map_or("a program".to_owned(), |it| format!("`{it}`"));
            self.leave_model(format!("the execution of {name}, which the engine's machine lacks"));
        }
    }

    pub(super) fn execve(&mut self, path: &Value, arguments: &Value, environment: &Value) -> Result<u64> {
        let path = self.path(path)?;
        let found = self.find_named(&AT_FDCWD, &path, Search::PROGRAM).and_then(|found| self.inode_of(&found));
        // The shell is no file, so that it changes no listing and no number of an inode.
        let shell = self
            .system
            .tasks
            .programs
            .iter()
            .position(|it| it.1 == path && text_of(&path).is_some_and(|it| it == "/bin/sh"));
        let program = match (found, shell) {
            (Err(Failure::Error(Errno::ENOENT)), Some(index)) => {
                self.machine.solver.path.fixed.insert(anabranch_machine::Fixed::Shell);
                Some(1 + index)
            }
            (Err(failure @ Failure::Error(Errno::ENOENT)), None) => {
                self.note_missing_program(&path);
                return Err(failure);
            }
            (found, _) => {
                let inode = found?;
                require(matches!(self.system.files.get(inode).kind, Kind::File(_)), Errno::EACCES)?;
                self.permit(inode, SEARCH)?;
                self.program_in(inode)?
            }
        };
        let (arguments, environment) = (self.strings(arguments)?, self.strings(environment)?);
        self.machine.restart(program, &arguments, &environment, AUXILIARY).ok_or(Errno::ENOENT)?;

        let system = self.system_mut();
        system.descriptors.close_on_exec();
        system.attributes.mappings = Default::default();
        let tasks = &mut system.tasks;
        let id = tasks.process.id;
        tasks.queue.retain(|(task, _)| task.process != id);
        tasks.process.actions.retain(|(_, action)| action.ignores());
        tasks.process.timers.retain(Timer::outlasts_exec);
        tasks.task =
            Task { id, process: id, number: tasks.task.number, pending: tasks.task.pending.clone(), ..Task::default() };
        if tasks.scheduling.is_recording {
            self.stop_forcing();
        }
        self.note_change(Target::Everything);
        self.machine.release_to(super::schedule::KERNEL);
        self.limit_stack();
        Err(Failure::Replaced)
    }
}
