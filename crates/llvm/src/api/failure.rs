//! Turns each way in which LLVM rejects a file, a crash of its reader included, into one sentence and exit status 2.

use super::*;
use llvm_sys::LLVMDiagnosticSeverity;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// The input's name, and the line for a crash, which a signal handler could not compose.
static INPUT: OnceLock<(String, String)> = OnceLock::new();

const CRASHES: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE];

pub fn sentence(name: &str, message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let (place, reason) = line.strip_prefix(name).and_then(|rest| rest.split_once(" error: ")).unwrap_or(("", line));
    let place = place.split(':').nth(1).filter(|line| !line.is_empty());
    let place = place.map_or(String::new(), |line| format!("line {line}: "));
    format!("{name} is not valid LLVM IR ({place}{reason}): compile it again, with a compiler of LLVM 22 or older")
}

/// While it lives, a crash is the input's fault.
pub struct Guard([libc::sigaction; CRASHES.len()]);

impl Guard {
    pub fn install(context: LLVMContextRef, name: &str) -> Self {
        INPUT.get_or_init(|| (name.into(), sentence(name, "it is too damaged to read") + "\n"));
        ffi!(llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error)));
        ffi!(LLVMContextSetDiagnosticHandler(context, Some(on_diagnostic), null_mut()));
        Self(CRASHES.map(|signal| {
            let (mut action, mut previous): (libc::sigaction, _) = ffi!(std::mem::zeroed());
            action.sa_sigaction = on_crash as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            ffi!(libc::sigaction(signal, &action, &mut previous));
            previous
        }))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        for (&signal, previous) in CRASHES.iter().zip(&self.0) {
            ffi!(libc::sigaction(signal, previous, null_mut()));
        }
    }
}

fn give_up(line: &str) -> ! {
    ffi!({
        libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len());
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
