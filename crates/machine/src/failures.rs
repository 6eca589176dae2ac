//! Calls that fail on request. A test names a failure by the function of the C library that the program has called, since
//! a native run has another library beneath that.

use crate::{Fixed, Machine, Stop};
use anabranch_ir::Library;
use anabranch_results::Failure;
use anabranch_results::hooks::{ALLOCATING_CALLS, FALLIBLE_CALLS, SYSTEM_CALLS};

const ENOMEM: i32 = 12;

impl Machine<'_> {
    #[inline]
    pub fn may_fail(&self) -> bool {
        let most = self.settings.world.failures as usize;
        most > 0
            && self.space.program == 0
            && self.solver.path.history.as_ref().is_none_or(|it| it.failures.len() < most)
    }

    /// Lets the running call go on, or fail in one of these ways. The question is asked once, however often the call is
    /// attempted. If it `is_counted`, a native run can tell which call of its function this is.
    pub fn choose_failure(&mut self, call: &str, is_counted: bool, ways: &[Failure]) -> Result<Option<Failure>, Stop> {
        if self.thread.is_spared {
            return Ok(None);
        }
        let is_users = self.thread.stack.frames().any(|(frame, _)| self.image.program.functions[frame.function].user);
        let chosen = self.choose(1 + if is_users { ways.len() } else { 0 })?;
        let choice = self.solver.path.input_bytes().saturating_sub(1);
        let (site, history) = (self.user_pc(), self.solver.path.history_mut());
        let count = is_counted.then(|| history.calls.entry(call.to_owned()).or_default());
        let number = count.map_or(0, |count| {
            *count += 1;
            *count
        });
        self.thread.is_spared = true;
        let Some(way) = chosen.checked_sub(1).map(|index| &ways[index]) else { return Ok(None) };
        let failure = Failure { call: call.to_owned(), number, ..way.clone() };
        history.failures.push((failure.clone(), site));
        history.first_failure.get_or_insert(choice);
        if !is_counted && failure.transfer.is_none() {
            self.solver.path.fixed.insert(Fixed::UnforcedFailure);
        }
        self.deviate();
        Ok(Some(failure))
    }

    /// Whether the running call of `function` in the malloc family fails.
    pub(crate) fn fails_to_allocate(&mut self, function: &str, is_empty: bool) -> Result<bool, Stop> {
        if !self.may_fail() {
            return Ok(false);
        }
        let top = self.thread.stack.top.function;
        let (library, caller) = (self.image.program.functions[top].library, self.image.name(top));
        let call = if library == Some(Library::C) { self.library_call() } else { Some(function) };
        // A function that can also fail in its system call fails in the same way there.
        let has_system_call =
            |call: &&str| SYSTEM_CALLS.iter().any(|it| it.0 == *call) || FALLIBLE_CALLS.contains(call);
        let Some(call) = call.filter(|call| !has_system_call(call)) else { return Ok(false) };
        // Rust's allocator ends the program, and the C++ library has a reserve for exceptions.
        let is_exempt =
            caller.starts_with("__anabranch_rust") || library == Some(Library::Other) && !caller.contains("new");
        if caller.starts_with("__anabranch_rust") {
            self.rely_on(Fixed::RustAllocations);
        }
        let way = Failure { errno: ENOMEM, error: "ENOMEM".into(), ..Failure::default() };
        let ways = Some(way).filter(|_| !is_exempt && !is_empty);
        Ok(self.choose_failure(call, ALLOCATING_CALLS.contains(&call), ways.as_slice())?.is_some())
    }
}
