//! The checks that the translator adds: of alignment, of the values of a type, and of the arrays inside a structure.

use super::faults::bytes;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_memory::Offset;
use anabranch_memory::uninit;
use anabranch_memory::word;

impl Machine<'_> {
    pub(super) fn check_alignment(&mut self, pointer: &Value, align: u32, faults: bool) -> Result<(), Stop> {
        // The access that follows reports an uninitialised address.
        let excess = uninit::as_zeros(&pointer.expr(Width::W64)).and(&word(u64::from(align) - 1));
        if self.solver.decide(&excess.equals(&word(0)))? || !faults && self.accepts(BugKind::MisalignedAccess)? {
            return Ok(());
        }
        Err(self.fail(&[], |it| {
            let (excess, pointer) = (bytes(it.solver.example(&excess.into())), it.in_window(pointer));
            let message = format!("an access that needs an alignment of {align} bytes is {excess} past one");
            it.about_object(
                anabranch_memory::address::Window::of(it.solver.example(&pointer)),
                Bug::new(BugKind::MisalignedAccess, message),
            )
        }))
    }

    pub(super) fn check_value(&mut self, is_valid: &Expr, what: &str) -> Result<(), Stop> {
        // An uninitialised value is reported where it is used.
        let is_valid = if uninit::is_in(is_valid) { &Expr::bool(true) } else { is_valid };
        if self.solver.decide(is_valid)? || self.accepts(BugKind::InvalidValue)? {
            return Ok(());
        }
        Err(self
            .fail(&[], |_| Bug::new(BugKind::InvalidValue, what).hidden("no sanitizer checks the values of this type")))
    }

    /// The library function has returned, so all that it wrote lies within the whole object.
    pub(super) fn check_member(
        &mut self,
        (member, size): (&Value, u32),
        to: &Value,
        length: &Value,
        is_terminated: bool,
    ) -> Result<(), Stop> {
        let (start, size) = (to.expr(Width::W64).sub(&member.expr(Width::W64)), u64::from(size));
        let mut overflows = start.ule(&word(size)).and(&word(size).sub(&start).ult(&length.expr(Width::W64)));
        if overflows.as_constant() == Some(0) {
            return Ok(());
        }
        let (window, member) = (self.window_of(member)?, self.in_window(member).expr(Width::W64));
        let Some(object) = self.space.object(window) else { return Ok(()) };
        let Some(last) = object.contents.capacity().checked_sub(size) else { return Ok(()) };
        let first = Offset::new(member.sub(&word(object.base)), 0, last);
        for at in (0..size).take_while(|_| is_terminated) {
            let byte = self.solver.simplify(&object.contents.read(&first.plus(at), 1)).expr(Width::W8);
            overflows = overflows.and(&word(at).ult(&start).or(&byte.equals(&Expr::constant(Width::W8, 0)).not()));
            if overflows.as_constant() == Some(0) {
                return Ok(());
            }
        }
        let origin = object.origin;
        if !self.solver.decide(&uninit::as_zeros(&overflows))? || self.accepts(BugKind::OutOfBounds)? {
            return Ok(());
        }
        Err(self.fail(&[], |it| {
            let message =
                format!("a string runs past the end of a member of {}, which has {}", it.name_of(origin), bytes(size));
            it.about_object(
                window,
                Bug::new(BugKind::OutOfBounds, message).hidden("no sanitizer sees the members of an object"),
            )
        }))
    }
}
