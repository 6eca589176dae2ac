//! Turns each way in which LLVM rejects a file, a crash of its reader included, into one sentence and exit status 2.

use super::*;
use llvm_sys::LLVMDiagnosticSeverity;
use std::ffi::{c_int, c_void};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{LockResult, Mutex, MutexGuard, OnceLock};

/// The input's name, and the line for a crash, which a signal handler could not compose.
static INPUT: OnceLock<(String, String)> = OnceLock::new();

/// Where the real stderr is.
static STDERR: AtomicI32 = AtomicI32::new(libc::STDERR_FILENO);

const CRASHES: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE];

pub fn sentence(name: &str, message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let (place, reason) = line.strip_prefix(name).and_then(|rest| rest.split_once(" error: ")).unwrap_or(("", line));
    let reason = reason.split(" (Producer: ").next().unwrap_or(reason);
    let place = place.split(':').nth(1).filter(|line| !line.is_empty());
    let place = place.map_or(String::new(), |line| format!("line {line}: "));
    format!("{name} is not valid LLVM IR ({place}{reason}): compile it again, with a compiler of LLVM 22 or older")
}

/// While it lives, a crash is the input's fault, and what LLVM writes to stderr on its own is dropped.
pub struct Guard {
    handlers: [libc::sigaction; CRASHES.len()],
    stderr: Option<OwnedFd>,
    _turn: LockResult<MutexGuard<'static, ()>>,
}

impl Guard {
    pub fn install(context: LLVMContextRef, name: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        INPUT.get_or_init(|| {
            ffi!(llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error)));
            (name.into(), sentence(name, "it is too damaged to read") + "\n")
        });
        ffi!(LLVMContextSetDiagnosticHandler(context, Some(on_diagnostic), null_mut()));
        let handlers = CRASHES.map(|signal| {
            let (mut action, mut previous): (libc::sigaction, _) = ffi!(std::mem::zeroed());
            action.sa_sigaction = on_crash as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            ffi!(libc::sigaction(signal, &action, &mut previous));
            previous
        });
        let stderr = std::io::stderr().as_fd().try_clone_to_owned().ok();
        if let (Some(stderr), Ok(null)) = (&stderr, std::fs::File::options().write(true).open("/dev/null")) {
            STDERR.store(stderr.as_raw_fd(), Relaxed);
            ffi!(libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO));
        }
        Self { handlers, stderr, _turn }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        for (&signal, previous) in CRASHES.iter().zip(&self.handlers) {
            ffi!(libc::sigaction(signal, previous, null_mut()));
        }
        if let Some(stderr) = &self.stderr {
            ffi!(libc::dup2(stderr.as_raw_fd(), libc::STDERR_FILENO));
            STDERR.store(libc::STDERR_FILENO, Relaxed);
        }
    }
}

fn give_up(line: &str) -> ! {
    ffi!({
        libc::write(STDERR.load(Relaxed), line.as_ptr().cast(), line.len());
        libc::_exit(crate::BAD_INPUT.into())
    })
}

fn reject(message: &str) -> ! {
    give_up(&(sentence(INPUT.get().map_or("the input", |input| &input.0), message) + "\n"))
}

extern "C" fn on_crash(_: c_int) {
    give_up(INPUT.get().map_or("", |input| &input.1))
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    reject(&terminated(reason))
}

extern "C" fn on_diagnostic(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        reject(&owned(ffi!(LLVMGetDiagInfoDescription(diagnostic))))
    }
}
