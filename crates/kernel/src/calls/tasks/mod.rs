//! The calls on processes, threads and signals.

use super::{Kernel, process};
use crate::errno::{Errno, Result, unsupported};
use anabranch_machine::Value;

impl Kernel<'_, '_> {
    pub(super) fn task_call(&mut self, number: u64, arguments: &[Value; 6]) -> Result<u64> {
        let [a, b, c, ..] = arguments;
        match number {
            13 => self.sigaction(a, b, c),
            14 => self.sigprocmask(a, b, c),
            // sched_yield
            24 => Ok(0),
            // getpid, gettid, set_tid_address
            39 | 186 | 218 => Ok(process::PID),
            60 | 231 => self.exit(a),
            61 => Err(Errno::ECHILD.into()),
            62 | 200 => self.kill(a, b),
            110 => Ok(process::PARENT),
            234 => self.kill(b, c),
            _ => unsupported(format!("system call {number}")),
        }
    }
}
