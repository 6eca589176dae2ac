//! The check that a branch, an address or a system call does not depend on uninitialised bytes.

use crate::{Bug, BugKind, PathSolver, Reason, Stop, Value};
use anabranch_expr::Expr;
use anabranch_memory::uninit::{Shadowed, any, as_zeros, is_in, is_outside, shadowed};

impl PathSolver<'_> {
    /// The value for a use that must not depend on uninitialised bytes. The inputs on which it does are a bug.
    #[inline]
    pub fn initialized(&mut self, expr: &Expr, usage: &str) -> Result<Expr, Stop> {
        if is_in(expr) { self.check_initialized(expr, usage) } else { Ok(expr.clone()) }
    }

    fn check_initialized(&mut self, expr: &Expr, usage: &str) -> Result<Expr, Stop> {
        let Shadowed { zeroed, mask } = shadowed(expr);
        let is_outside = is_outside(expr);
        if is_outside || self.accepts_uninit {
            self.need_model()?;
            if self.always(&any(&mask).not())? {
                return Ok(zeroed);
            }
            if is_outside {
                self.leave_out(Reason::UncheckedBug, format!("{usage} depends on bytes outside an object"));
            }
            self.has_accepted_uninit |= !is_outside;
        } else if self.decide(&any(&mask))? {
            self.need_model()?;
            self.fix_input(&[]);
            let message = format!("{usage} depends on bytes that were never written");
            return Err(Bug::new(BugKind::Uninitialized, message).into());
        }
        Ok(zeroed)
    }

    /// Such a use is expensive for a symbolic value, so a brancher that pins does so here.
    #[inline]
    pub fn initialized_value(&mut self, value: &Value, usage: &str) -> Result<Value, Stop> {
        match value.symbolic() {
            Some(expr) if is_in(expr) => self.initialized(expr, usage).map(|_| self.pinned(&value.map(as_zeros))),
            _ => Ok(self.pinned(value)),
        }
    }
}
