//! The functions that the engine itself is. A program gets one by declaring its name without defining it.

mod allocators;
mod checks;
mod containers;
mod driver;
mod harness;
mod heap;
mod interpreter;
mod jumps;

mod lengths;
mod unwind;

pub use heap::no_window;
pub use interpreter::Hook;
pub use lengths::{Growth, Length};

use crate::{Bug, BugKind, Machine, Outcome, Reason, Request, Stop, Value};
use anabranch_expr::Width;
use anabranch_ir::{Bits, CallSite, Service};
use checks::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Driver(driver::Hook),
    Service(Service),
    Malloc,
    Calloc,
    Realloc,
    AlignedAlloc,
    Free,
    UsableSize,
    ObjectSize,
    Claim,
    Disclaim,
    AnnotateVector,
    AnnotateDeque,
    Copy { may_overlap: bool },
    Fill,
    SetJump,
    SetJumpWithMask,
    LongJump,
    GetContext,
    SetContext,
    StackStart,
    StackSize,
    NextHandler,
    Unwind,
    UnwindThread,
    Abort,
    AssertFail,
    Check(Check),
    SystemCall,
    Await,
    UsesVariables,
    Clone,
    UnmapSelf,
    GetThreadPointer,
    SetThreadPointer,
    MakeSymbolic,
    Bound,
    Pinned,
    IsSame,
    Assume,
    Prefer,
    IsSymbolic,
    Concretize,
    Example,
    Discard,
    SilentExit,
    RealBuffer,
    Fail(BugKind),
    Violation,
    Unsupported,
    LeaveOut(Reason),
    ArgumentVector,
    Result,
    Settle,
    Unbuffered,
    CheckRead,
    CheckInitialized,
    CheckOverlap,
    PrintNumber,
    Interpreter(Hook),
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        if let Some(handler) = name.strip_prefix("__ubsan_handle_") {
            return Check::named(handler.strip_suffix("_abort").unwrap_or(handler)).map(Self::Check);
        }
        Some(match name {
            "malloc" => Self::Malloc,
            "calloc" => Self::Calloc,
            "realloc" => Self::Realloc,
            "aligned_alloc" => Self::AlignedAlloc,
            "free" => Self::Free,
            "malloc_usable_size" => Self::UsableSize,
            "memcpy" => Self::Copy { may_overlap: false },
            "memmove" => Self::Copy { may_overlap: true },
            "memset" => Self::Fill,
            "setjmp" | "_setjmp" => Self::SetJump,
            "sigsetjmp" | "__sigsetjmp" => Self::SetJumpWithMask,
            "getcontext" => Self::GetContext,
            "__anabranch_set_context" => Self::SetContext,
            "__anabranch_claim" => Self::Claim,
            "__anabranch_disclaim" => Self::Disclaim,
            "__sanitizer_annotate_contiguous_container" => Self::AnnotateVector,
            "__sanitizer_annotate_double_ended_contiguous_container" => Self::AnnotateDeque,
            "__anabranch_stack_start" => Self::StackStart,
            "__anabranch_stack_size" => Self::StackSize,
            "__anabranch_example" => Self::Example,
            "__anabranch_violation" => Self::Violation,
            "__anabranch_unsupported" => Self::Unsupported,
            "__anabranch_one_order" => Self::LeaveOut(Reason::Order),
            "__anabranch_one_schedule" => Self::LeaveOut(Reason::ThreadSchedules),
            "__anabranch_argument_vector" => Self::ArgumentVector,
            "__anabranch_check_written" => Self::CheckInitialized,
            "longjmp" | "_longjmp" | "siglongjmp" => Self::LongJump,
            "__anabranch_next_handler" => Self::NextHandler,
            "_Unwind_Resume" => Self::Unwind,
            "__anabranch_unwind_thread" => Self::UnwindThread,
            "__anabranch_abort" => Self::Fail(BugKind::Abort),
            "abort" => Self::Abort,
            "__assert_fail" => Self::AssertFail,
            "__anabranch_syscall" => Self::SystemCall,
            "__clone" => Self::Clone,
            "__anabranch_await" => Self::Await,
            "__anabranch_uses_variables" => Self::UsesVariables,
            "__unmapself" => Self::UnmapSelf,
            "__anabranch_get_tp" => Self::GetThreadPointer,
            "__anabranch_set_tp" => Self::SetThreadPointer,
            "__anabranch_make_symbolic" => Self::MakeSymbolic,
            "__anabranch_assume" => Self::Assume,
            "__anabranch_bound" => Self::Bound,
            "__anabranch_pinned" => Self::Pinned,
            "__anabranch_is_same" => Self::IsSame,
            "__anabranch_object_size" => Self::ObjectSize,
            "__anabranch_prefer" => Self::Prefer,
            "__anabranch_is_symbolic" => Self::IsSymbolic,
            "__anabranch_concretize" => Self::Concretize,
            "__anabranch_discard" => Self::Discard,
            "__anabranch_silent_exit" => Self::SilentExit,
            "__anabranch_real_buffer" => Self::RealBuffer,
            "__anabranch_fail" => Self::Fail(BugKind::Assertion),
            "__anabranch_panic" => Self::Fail(BugKind::Panic),
            "__anabranch_uncaught" => Self::Fail(BugKind::Exception),
            "__anabranch_settle" => Self::Settle,
            "__anabranch_result" => Self::Result,
            "__anabranch_unbuffered" => Self::Unbuffered,
            "__anabranch_check_read" => Self::CheckRead,
            "__anabranch_check_overlap" => Self::CheckOverlap,
            "__anabranch_print_number" => Self::PrintNumber,
            _ if let Some(service) = Service::named(name) => Self::Service(service),
            _ => driver::Hook::named(name).map(Self::Driver).or_else(|| Hook::named(name).map(Self::Interpreter))?,
        })
    }
}

impl Machine<'_> {
    pub(crate) fn call_builtin(&mut self, builtin: Builtin, site: &CallSite) -> Result<(), Stop> {
        if builtin == Builtin::Service(Service::Step) {
            return self.interpret(site);
        }
        if !matches!(builtin, Builtin::Copy { .. } | Builtin::Fill) {
            self.solver.need_model()?;
        }
        let arguments: [Value; 7] = std::array::from_fn(|index| self.argument(site, index, Bits::ADDRESS));
        let [a, b, c, d, ..] = &arguments;
        let nothing = |()| Value::ZERO;
        let result = match builtin {
            Builtin::Malloc if self.fails_to_allocate("malloc", false)? => self.refuse(heap::ENOMEM)?,
            Builtin::Calloc if self.fails_to_allocate("calloc", false)? => self.refuse(heap::ENOMEM)?,
            Builtin::Realloc if self.fails_to_allocate("realloc", *b == Value::ZERO)? => self.refuse(heap::ENOMEM)?,
            Builtin::AlignedAlloc if self.fails_to_allocate("aligned_alloc", false)? => self.refuse(heap::ENOMEM)?,
            Builtin::Malloc => self.malloc(a, 16, None)?,
            Builtin::Calloc => self.calloc(a, b)?,
            Builtin::Realloc => self.realloc(a, b)?,
            Builtin::AlignedAlloc => self.aligned_alloc(a, b)?,
            Builtin::Free => nothing(self.free(a)?),
            Builtin::UsableSize => self.usable_size(a)?,
            Builtin::ObjectSize => self.object_size(a)?,
            Builtin::Copy { may_overlap } => self.copy(a, b, c, may_overlap).map(|()| a.clone())?,
            Builtin::Fill => self.fill(a, &b.resize(Width::W64, Width::W8), c).map(|()| a.clone())?,
            Builtin::Claim => nothing(self.claim([a, b, c])?),
            Builtin::Disclaim => nothing(self.disclaim([a, b, c, d])?),
            Builtin::AnnotateVector => nothing(self.annotate_vector([a, b, d])?),
            Builtin::AnnotateDeque => nothing(self.annotate_deque([a, b, &arguments[4], &arguments[5]])?),
            Builtin::SetJump => nothing(self.set_jump(a, &Value::ZERO)?),
            Builtin::SetJumpWithMask => nothing(self.set_jump(a, b)?),
            Builtin::StackStart => self.thread.stack.start.into(),
            Builtin::StackSize => self.thread.stack.limit().into(),
            Builtin::Example => self.example_of(a)?,
            Builtin::Violation => nothing(self.violation(a, b, c)?),
            Builtin::Unsupported => return Err(Stop::unsupported(self.text_at(self.solver.example(a)))),
            Builtin::LeaveOut(reason) => {
                self.solver.leave_out(reason, self.text_at(self.solver.example(a)));
                Value::ZERO
            }
            Builtin::ArgumentVector => self.argument_vector(a, b)?,
            Builtin::LongJump => return self.long_jump(a, &b.resize(Width::W64, Width::W32)),
            Builtin::GetContext => nothing(self.get_context(a)?),
            Builtin::SetContext => return self.set_context(a, (b, c), d),
            Builtin::NextHandler | Builtin::UnwindThread if self.has_lifted_frame() => {
                return Err(Stop::unsupported("an exception or the end of a thread under a call from machine code"));
            }
            Builtin::NextHandler => self.next_handler(a, b)?,
            Builtin::Unwind => return self.unwind(a),
            Builtin::UnwindThread => match self.unwind_thread(a, *b != Value::ZERO)? {
                true => Value::ZERO,
                false => return Ok(()),
            },
            Builtin::Abort => return Err(self.fail(&[], |_| Bug::new(BugKind::Abort, "the program calls abort()"))),
            Builtin::AssertFail => {
                return Err(self.fail_with_text(BugKind::Assertion, a, |text| format!("`{text}` is false")));
            }
            Builtin::Fail(kind) => return Err(self.fail_with_text(kind, a, |text| text)),
            Builtin::Settle => {
                self.solver.fix_input(&[]);
                self.solver.path.doomed = true;
                Value::ZERO
            }
            Builtin::Result => nothing(self.keep_result(a, b)?),
            Builtin::Check(check) => nothing(self.failed_check(check, a, b, c)?),
            Builtin::GetThreadPointer => self.thread.pointer.into(),
            Builtin::SetThreadPointer => {
                self.thread.pointer = self.solver.concretize(a)?;
                Value::ZERO
            }
            Builtin::MakeSymbolic | Builtin::Bound if self.solver.mode.stops_at_input => {
                return Err(self.solver.halt(crate::Halt::Input));
            }
            Builtin::Bound => self.bound(a, b, c).into(),
            Builtin::Pinned => self.solver.pinned(&self.solver.simplify(a)).as_concrete().unwrap_or(0).into(),
            Builtin::IsSame => u64::from(self.is_same(a, b, c).is_some()).into(),
            Builtin::MakeSymbolic => nothing(self.make_symbolic(a, b, c)?),
            Builtin::Assume => nothing(self.solver.assume(&harness::is_true(a))?),
            Builtin::Prefer => {
                self.solver.prefer(harness::is_true(a));
                Value::ZERO
            }
            Builtin::IsSymbolic => u64::from(self.solver.simplify(a).depends_on_input()).into(),
            Builtin::Concretize => {
                self.solver.fix(&a.expr(Width::W64), "the program asked for a concrete value")?.into()
            }
            Builtin::Discard => return Err(Outcome::Discarded.into()),
            Builtin::SilentExit => return Err(Outcome::SilentExit.into()),
            Builtin::RealBuffer => {
                self.solver.path.fixed.insert(crate::Fixed::Buffer);
                Value::ZERO
            }
            Builtin::Unbuffered => u64::from(self.settings.unbuffered).into(),
            Builtin::CheckInitialized if self.settings.tracks_uninit => {
                self.check_read(a, b)?;
                let length = self.solver.concretize(b)?;
                let bytes = self.copy_out(a, length)?;
                nothing(self.check_initialized(&bytes, "the output")?)
            }
            Builtin::CheckInitialized => Value::ZERO,
            Builtin::CheckRead => nothing(self.check_read(a, b)?),
            Builtin::CheckOverlap => nothing(self.check_overlap((a, b), (c, d), false)?),
            Builtin::Service(service) => self.serve(service, a, b)?,
            Builtin::PrintNumber if !self.has_plain_floats() => u64::MAX.into(),
            Builtin::PrintNumber => {
                self.request = Some(Request::Print(arguments));
                return Err(Stop::Request);
            }
            Builtin::Driver(hook) => self.call_driver_hook(hook, [a, b, c, d])?,
            Builtin::Interpreter(hook) => self.call_hook(hook, a, b, c)?,
            Builtin::UsesVariables => {
                self.rely_on(crate::Fixed::Variables);
                Value::ZERO
            }
            Builtin::Await => {
                self.request = Some(Request::Await(arguments));
                return Err(Stop::Request);
            }
            Builtin::Clone => {
                self.request = Some(Request::Clone(arguments));
                return Err(Stop::Request);
            }
            Builtin::UnmapSelf => {
                const EXIT_THREAD: u64 = 60;
                self.request = Some(Request::SystemCall { number: EXIT_THREAD.into(), arguments: [Value::ZERO; 6] });
                return Err(Stop::Request);
            }
            Builtin::SystemCall => {
                let [number, arguments @ ..] = arguments;
                self.request = Some(Request::SystemCall { number, arguments });
                return Err(Stop::Request);
            }
        };
        self.finish_builtin(result, Bits::ADDRESS);
        Ok(())
    }
}
