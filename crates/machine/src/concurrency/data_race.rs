//! Data races, by the happens-before of C11. The method is that of FastTrack (Flanagan and Freund, 2009): an access is
//! kept with the time of its thread, and races with a later one whose vector clock does not have that time.
//!
//! The C library's own data is not checked while it holds one of its locks.

use super::shadow::{ObjectShadow, Record, Use};
use crate::{Bug, BugKind, Machine, Reason, Site, Stop};
use anabranch_expr::Expr;
use anabranch_ir::{MemoryOrder, Pc};
use anabranch_memory::address::Window;
use anabranch_memory::{Offset, Origin, word};
use triomphe::Arc;

/// The frames of the user's that are kept of an access.
const FRAMES: usize = 6;
/// C++ lets threads use these at once.
const STANDARD_STREAMS: [&str; 8] = ["cin", "cout", "cerr", "clog", "wcin", "wcout", "wcerr", "wclog"];

impl Record {
    fn bytes(&self) -> (Expr, Expr) {
        self.exact.clone().unwrap_or_else(|| (word(self.reach.start), word(self.reach.end - self.reach.start)))
    }

    fn overlaps(&self, other: &Record) -> Expr {
        let ((first, first_length), (second, second_length)) = (self.bytes(), other.bytes());
        let meet = second.sub(&first).ult(&first_length).or(&first.sub(&second).ult(&second_length));
        meet.and(&word(0).ult(&first_length)).and(&word(0).ult(&second_length))
    }

    fn noun(&self) -> &'static str {
        match (self.kind, self.is_atomic) {
            (Use::Read, false) => "read",
            (Use::Read, true) => "synchronised read",
            (Use::Write, false) => "write",
            (Use::Write, true) => "synchronised write",
            (Use::End, _) => "end",
        }
    }
}

impl Machine<'_> {
    pub(super) fn shadow(&self, window: Window) -> Option<&ObjectShadow> {
        self.sharing.as_ref()?.shadows.get(&self.space_of(window.base(1)))?.get(window.0).map(|it| &**it)
    }

    pub(super) fn shadow_mut(&mut self, window: Window) -> &mut ObjectShadow {
        let space = self.space_of(window.base(1));
        Arc::make_mut(self.sharing().shadows.entry(space).or_default().get_or_insert_with(window.0, Arc::default))
    }

    /// Whether another thread could have a pointer to the object.
    fn may_be_shared(&self, window: Window) -> bool {
        self.space.object(window).is_some_and(|object| match object.origin {
            Origin::Local(local) => self.image.program.locals[local].escapes,
            Origin::ExtraArguments => false,
            _ => !object.read_only,
        })
    }

    /// Follows the checks of an access, and comes before the access itself.
    pub(crate) fn watch_access(
        &mut self,
        window: Window,
        (offset, length): (&Offset, &Offset),
        is_write: bool,
    ) -> Result<(), Stop> {
        let Some(participant) = &self.thread.participant else { return Ok(()) };
        if participant.library_locks > 0 || self.is_in_thread_library() {
            return Ok(());
        }
        let (reach, order) = (offset.reach(length.bounds().1), participant.atomic.map(|it| it.order));
        let is_lock = participant.atomic.is_some_and(|it| it.is_lock);
        let is_under_lock = participant.stream_locks > 0 && self.is_in_libc();
        if self.may_be_shared(window) {
            let exact = (!matches!((offset, length), (Offset::Known(_), Offset::Known(_))))
                .then(|| (offset.expr(), length.expr()));
            let is_atomic = is_under_lock || order.is_some_and(|order| order != MemoryOrder::Volatile);
            self.check_race(window, (reach.clone(), exact), if is_write { Use::Write } else { Use::Read }, is_atomic)?;
            if order.is_none() {
                self.check_handler(window, is_write);
            }
        }
        if !is_under_lock && !is_lock {
            self.observe(window, reach, is_write);
        }
        Ok(())
    }

    /// A lock, a condition or a semaphore is used, or else it is destroyed.
    pub fn watch_primitive(&mut self, address: u64, destroys: bool) -> Result<(), Stop> {
        let window = Window::of(address);
        let Some(object) = self.space.object(window).filter(|_| self.is_watching() && self.may_be_shared(window))
        else {
            return Ok(());
        };
        let offset = address.wrapping_sub(object.base);
        self.check_race(
            window,
            (offset..offset.saturating_add(1), None),
            if destroys { Use::Write } else { Use::Read },
            !destroys,
        )
    }

    /// An object is about to be freed, or to go out of scope.
    pub(crate) fn watch_end(&mut self, window: Window) -> Result<(), Stop> {
        let is_checked = self.thread.participant.as_ref().is_some_and(|it| it.library_locks == 0);
        match self.space.object(window).map(|object| object.contents.capacity()) {
            Some(size) if is_checked && self.shadow(window).is_some() && !self.is_in_thread_library() => {
                self.check_race(window, (0..size, None), Use::End, false)
            }
            _ => Ok(()),
        }
    }

    #[cold]
    pub(crate) fn forget_object(&mut self, window: Window) {
        self.participant().iterations.forget(window);
        if self.shadow(window).is_some() {
            let space = self.space_of(window.base(1));
            self.sharing().shadows.entry(space).or_default().remove(window.0);
        }
    }

    fn check_race(
        &mut self,
        window: Window,
        (reach, exact): (std::ops::Range<u64>, Option<(Expr, Expr)>),
        kind: Use,
        is_atomic: bool,
    ) -> Result<(), Stop> {
        let Some(participant) = &self.thread.participant else { return Ok(()) };
        let (thread, clock) = (participant.number, participant.clock.clone());
        let mut record = Record {
            reach,
            exact,
            thread,
            time: clock.get(thread),
            kind,
            is_atomic,
            stack: self.image.no_stack.clone(),
        };
        let shadow = self.shadow(window);
        let near = shadow.into_iter().flat_map(|it| it.near(&record.reach));
        let suspects: Vec<_> = near.filter(|it| it.conflicts_with(&record, &clock)).cloned().collect();
        if suspects.is_empty() && shadow.is_some_and(|it| it.has(&record)) {
            return Ok(());
        }
        for earlier in suspects {
            if !self.is_standard_stream(window) && self.solver.decide(&earlier.overlaps(&record))? {
                if !self.accepts(BugKind::DataRace)? {
                    return Err(self.fail(&[], |it| it.describe_race(window, &earlier, &record)));
                }
                self.solver
                    .leave_out(Reason::UncheckedBug, "the two accesses of an accepted data race ran in one order");
                break;
            }
        }
        if kind != Use::End {
            record.stack = Arc::new(self.users_stack());
            self.shadow_mut(window).add(&record, &clock);
        }
        Ok(())
    }

    fn users_stack(&self) -> Vec<Pc> {
        let frames = self.thread.stack.frames().filter(|(frame, _)| self.image.program.functions[frame.function].user);
        frames.map(|(_, pc)| pc).take(FRAMES).collect()
    }

    fn is_standard_stream(&self, window: Window) -> bool {
        let (program, origin) = (self.image.program, self.space.object(window).map(|object| object.origin));
        let Some(Origin::Global(global)) = origin else { return false };
        let global = &program.globals[global];
        let name = global.name.map_or("", |name| &program.texts[name]);
        global.declared.is_none()
            && STANDARD_STREAMS.iter().any(|it| name.trim_start_matches("std::").trim_start_matches('_') == *it)
    }

    fn describe_race(&self, window: Window, earlier: &Record, later: &Record) -> Bug {
        let origin = self.space.object(window).map(|object| object.origin);
        let (name, (noun, other)) =
            (origin.map_or_else(String::new, |it| self.name_of(it)), (later.noun(), earlier.noun()));
        let message = format!(
            "the {noun} of {name} in thread {} races with a {other} in thread {}",
            later.thread, earlier.thread
        );
        let mut bug = Bug::new(BugKind::DataRace, message);
        for (index, &pc) in earlier.stack.iter().enumerate() {
            let words = if index == 0 {
                format!("the {other} of thread {} is", earlier.thread)
            } else {
                "which is called".into()
            };
            bug = bug.note(words, Some(Site::Code(pc)));
        }
        let bug = self.about_object(window, bug);
        match origin {
            _ if self.is_shared_mapping(window.base(1)) => bug.hidden("ThreadSanitizer sees one process at a time"),
            Some(Origin::Local(_)) if later.kind == Use::End => {
                bug.hidden("ThreadSanitizer does not see a variable end")
            }
            _ if self.is_in_libc() || earlier.is_atomic && !later.is_atomic && later.kind != Use::End => {
                bug.hidden("ThreadSanitizer does not see inside the C library")
            }
            _ => bug,
        }
    }

    /// A signal comes only at a thread's operations. That stands for all moments if its handler shares nothing else.
    fn check_handler(&mut self, window: Window, is_write: bool) {
        let (running, Some(participant)) = (self.thread.handlers.len(), &mut self.thread.participant) else { return };
        if participant.asynchronous_from.take_if(|from| running <= *from).is_some()
            || participant.asynchronous_from.is_none()
        {
            return;
        }
        let is_local = self.space.object(window).is_some_and(|it| matches!(it.origin, Origin::Local(_)));
        if !is_local && window != Window::of(self.thread.pointer) && (is_write || !self.is_in_libc()) {
            let detail =
                "a signal's handler uses memory that is neither atomic nor volatile, and did not run at every moment";
            self.solver.leave_out(Reason::ThreadSchedules, detail);
            self.participant().asynchronous_from = None;
        }
    }
}
