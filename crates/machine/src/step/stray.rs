//! Where an access outside its object goes, if the user has accepted it.
//!
//! The bytes just past an object are kept with it. Nobody knows what a real process has there, or what a write there
//! destroys, so a run that depends on either is incomplete.

use super::bounds::{Access, Place};
use crate::suppression::Acceptance;
use crate::{Machine, Reason, Stop};
use anabranch_expr::Expr;
use anabranch_memory::address::{PAGE, SizeClass, Window};
use anabranch_memory::uninit;
use anabranch_memory::word;
use anabranch_memory::{Blank, Bytes, Contents, Form, Object, Offset, Origin};

/// How many bytes past its end an object gets.
const PADDING: u64 = 256;

fn unknown_bytes(count: u64, acceptance: Acceptance) -> Bytes {
    match acceptance {
        Acceptance::Chosen => Bytes::zeros(count as usize),
        Acceptance::Exempt => (0..count as u32).map(uninit::outside).collect(),
    }
}

impl Machine<'_> {
    /// The place for `count` bytes at `offset` of the object in a window, some of which lie outside it.
    pub(super) fn stray_place(
        &mut self,
        window: Window,
        (offset, count): (&Expr, &Expr),
        access: Access,
        acceptance: Acceptance,
    ) -> Result<Place, Stop> {
        let Some(object) = self.space.object(window) else { return self.scratch_place(count, acceptance) };
        let (form, size) = (object.form, object.size_value().expr(anabranch_expr::Width::W64));
        let capacity = object.contents.capacity() + if form == Form::Exact { PADDING } else { 0 };
        if !self.solver.decide(&count.ule(&word(capacity)).and(&offset.ule(&word(capacity).sub(count))))? {
            return self.scratch_place(count, acceptance);
        }
        if form == Form::Exact
            && let Some(object) = self.space.whole_object_mut(window)
        {
            let (start, size) = (Offset::Known(0), Offset::new(size, 0, capacity - PADDING));
            let mut padded = Contents::new(capacity, Blank::Zeros);
            padded.splice(&size, &unknown_bytes(PADDING, acceptance));
            padded.copy(&start, &size, object.contents.extract(&start, &size));
            (object.contents, object.form) = (padded, Form::Padded);
        }
        if access == Access::Write && form != Form::Container {
            self.solver.leave_out(Reason::UncheckedBug, "an accepted write past an object may destroy another");
        }
        let length = Offset::new(count.clone(), 0, capacity);
        Ok(Place { window, offset: Offset::new(offset.clone(), 0, capacity - length.bounds().0), length })
    }

    /// A place that belongs to no object, and forgets what is written to it.
    pub(super) fn scratch_place(&mut self, count: &Expr, acceptance: Acceptance) -> Result<Place, Stop> {
        if !self.solver.decide(&count.ule(&word(SizeClass::Small.largest())))? {
            return Err(Stop::abandon(Reason::UncheckedBug, "an accepted access goes far outside its object"));
        }
        let length = Offset::new(count.clone(), 0, SizeClass::Small.largest());
        self.solver.leave_out(Reason::UncheckedBug, "an accepted access reaches memory that the engine does not know");
        self.space.remove(Window::SCRATCH, |_| None);
        let bytes = unknown_bytes(length.bounds().1, acceptance);
        self.space.insert(Object::holding(Window::SCRATCH.base(PAGE), &bytes, Origin::StartUp));
        Ok(Place { window: Window::SCRATCH, offset: Offset::Known(0), length })
    }
}
