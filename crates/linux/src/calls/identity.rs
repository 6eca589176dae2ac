//! Who the user is, what the machine is, and what a process may use of it.

use super::Kernel;
use super::arguments::{least, low, masked, pack, wide};
use super::time::SECOND;
use crate::attributes::{RLIMIT_STACK, UNLIMITED};
use crate::errno::{Errno, Result, require, unsupported};
use anabranch_expr::Expr;
use anabranch_machine::{Reason, Value, word};

/// The id of the user and of the group. They are the only ones.
pub const USER: u64 = 1000;
const MEMORY: u64 = 4 << 30;

impl Kernel<'_, '_> {
    pub(super) fn uname(&mut self, names: &Value) -> Result<u64> {
        const FIELD: usize = 65;
        let fields = ["Linux", "anabranch", "6.1.0", "#1", "x86_64", "(none)"];
        let padded = fields.into_iter().flat_map(|field| field.bytes().chain(std::iter::repeat(0)).take(FIELD));
        self.put(names, &padded.collect::<Vec<u8>>().into())
    }

    /// The machine started with the program, is idle, and has all its memory free.
    pub(super) fn sysinfo(&mut self, information: &Value) -> Result<u64> {
        let (uptime, processes, unit) = (self.system.elapsed / SECOND + 1, 2, 1);
        self.put(information, &pack(&[uptime, 0, 0, 0, MEMORY, MEMORY, 0, 0, 0, 0, processes, 0, 0, unit]))
    }

    /// Only the caller can be named, by 0 or by its id.
    fn is_caller(&mut self, pid: &Value) -> Result<()> {
        let (process, thread) = self.system.tasks.running();
        match self.among(pid, &[0, process as u32, thread as u32])? {
            Some(_) => Ok(()),
            None => unsupported("a question about another process"),
        }
    }

    /// There is one processor.
    pub(super) fn get_affinity(&mut self, pid: &Value, size: &Value, set: &Value) -> Result<u64> {
        require(!self.is_below(&low(size), 8)? && self.is_below(&masked(size, 7), 1)?, Errno::EINVAL)?;
        self.is_caller(pid)?;
        self.put(set, &pack(&[1])).map(|_| 8)
    }

    pub(super) fn set_affinity(&mut self, pid: &Value, set: &Value) -> Result<u64> {
        self.is_caller(pid)?;
        let first = self.field(set, 0)?;
        require(self.bits(&first, 1)? != 0, Errno::EINVAL).map(|()| 0)
    }

    /// `getresuid` and `getresgid`.
    pub(super) fn get_ids(&mut self, places: [&Value; 3]) -> Result<u64> {
        places.into_iter().try_fold(0, |_, place| self.put(place, &pack(&[USER]).slice(0..4)))
    }

    /// `setuid` and `setgid`.
    pub(super) fn set_id(&mut self, id: &Value) -> Result<u64> {
        self.among(id, &[USER as u32])?.map(|_| 0).ok_or(Errno::EINVAL.into())
    }

    /// There are no supplementary groups.
    pub(super) fn getgroups(&mut self, size: &Value) -> Result<u64> {
        require(self.is_below(&low(size), 1 << 31)?, Errno::EINVAL).map(|()| 0)
    }

    fn priority_of_caller(&mut self, which: &Value, who: &Value) -> Result<()> {
        require(self.is_below(&low(which), 3)?, Errno::EINVAL)?;
        self.is_caller(who)
    }

    pub(super) fn get_priority(&mut self, which: &Value, who: &Value) -> Result<Value> {
        self.priority_of_caller(which, who)?;
        Ok(word(20).sub(&wide(&self.system.attributes.nice)).into())
    }

    pub(super) fn set_priority(&mut self, which: &Value, who: &Value, nice: &Value) -> Result<u64> {
        self.priority_of_caller(which, who)?;
        let (is_negative, nice) = (word(1 << 31).ule(&wide(&low(nice))), least(&low(nice), &19.into()));
        let lowers: Expr = is_negative.or(&wide(&nice).ult(&wide(&self.system.attributes.nice)));
        require(!self.decide(&lowers)?, Errno::EACCES)?;
        self.system_mut().attributes.nice = nice;
        Ok(0)
    }

    /// Gives the first thread of the process the stack that its limit allows.
    pub(super) fn limit_stack(&mut self) {
        match self.system.tasks.running() {
            (process, thread) if process == thread => {
                self.machine.set_stack_limit(self.system.attributes.limit(RLIMIT_STACK))
            }
            _ => self.leave_model("a limit on the stack that another thread sets"),
        }
    }

    pub(super) fn prlimit(&mut self, pid: &Value, resource: &Value, new: &Value, old: &Value) -> Result<u64> {
        /// CPU time, data, processes and address space.
        const UNENFORCED: [usize; 4] = [0, 2, 6, 9];
        self.is_caller(pid)?;
        let resource = self.below(&low(resource), 16)?.ok_or(Errno::EINVAL)? as usize;
        let before = self.system.attributes.limits[resource];
        let mut after = before;
        if !self.is_null(new)? {
            let (soft, hard) = (self.field(new, 0)?, self.field(new, 1)?);
            require(self.decide(&wide(&soft).ule(&wide(&hard)))?, Errno::EINVAL)?;
            require(self.decide(&wide(&hard).ule(&word(before[1])))?, Errno::EPERM)?;
            after = [self.long(&soft)?, self.long(&hard)?];
        }
        if !self.is_null(old)? {
            self.put(old, &pack(&before))?;
        }
        if after != before {
            triomphe::Arc::make_mut(&mut self.system_mut().attributes.limits)[resource] = after;
        }
        if resource == RLIMIT_STACK && after[0] != before[0] {
            self.limit_stack();
        }
        if after[0] != before[0] && after[0] != UNLIMITED && UNENFORCED.contains(&resource) {
            self.machine.solver.leave_out(Reason::Unsupported, "a limit on time, memory or processes is not enforced");
        }
        Ok(0)
    }
}
