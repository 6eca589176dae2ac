//! From a pointer to a place in one object, with the checks that the access is legal.

use crate::Hooks;
use crate::suppression::Acceptance;
use crate::{BugKind, Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_memory::address::{STACKS, Window};
use anabranch_memory::word;
use anabranch_memory::{Limit, Offset, Origin, Restriction};

/// The largest object that a path forks over the offsets of.
const SMALL: u64 = 512; // Time at 1/4: 1.04 (worst 1.0); at 4x: 1.08 (worst 1.1); 1 runs.

/// A read of a segment with fewer places than a table for all bytes has is not narrowed, and any other to so many places.
const FEW_PLACES: u64 = 257;
const READ_SLACK: u64 = 16;
/// A write at one of so many constant offsets is taken to reach them all.
const FEW_CHOICES: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Bytes that may be accessed, on every input of the path.
pub struct Place {
    pub window: Window,
    pub offset: Offset,
    pub length: Offset,
}

impl Machine<'_> {
    /// The pointer with an address in its object's window. Only that of a local which marks the stack has another.
    pub(crate) fn in_window(&self, pointer: &Value) -> Value {
        let window = match pointer {
            Value::Concrete(address) if STACKS.contains(address) => self.space.on_stack_at(*address),
            Value::Derived(_) => pointer.window().as_constant().map(|window| Window(window as u32)),
            _ => None,
        };
        window.map_or_else(|| pointer.clone(), |window| self.moved_into(window, pointer))
    }

    fn moved_into(&self, window: Window, pointer: &Value) -> Value {
        let address = pointer.expr(Width::W64);
        match self.space.object(window) {
            Some(object)
                if object.stack_address != 0 && !Window::holds_both(self.solver.example(pointer), object.base) =>
            {
                Value::from(object.base).offset(&address.sub(&word(object.stack_address)).into())
            }
            None if STACKS.contains(&self.solver.example(pointer)) => {
                self.space.freed(window).map_or_else(|| pointer.clone(), |freed| freed.base.into())
            }
            _ => pointer.clone(),
        }
    }

    /// The window of a pointer's object. The path forks over the objects, and all wild pointers make one more path.
    pub(crate) fn window_of(&mut self, pointer: &Value) -> Result<Window, Stop> {
        let window = match pointer {
            Value::Concrete(address) if STACKS.contains(address) => {
                self.space.on_stack_at(*address).unwrap_or(Window::of(*address))
            }
            Value::Concrete(address) => Window::of(*address),
            Value::Symbolic(address) if self.is_on_stack(address)? => {
                let address = self.solver.split(address)?;
                return self.window_of(&address.into());
            }
            _ => self.choose_window(&anabranch_memory::uninit::as_zeros(&pointer.window()))?,
        };
        self.decide_existence(window).map(|()| window)
    }

    /// Arithmetic on integers loses a pointer's object, and the addresses of a stack have no windows to tell it.
    fn is_on_stack(&mut self, address: &Expr) -> Result<bool, Stop> {
        let (low, high) = address.range();
        let may_be = low < STACKS.end.into() && high >= STACKS.start.into() && low > 0;
        Ok(may_be && self.solver.decide(&address.sub(&word(STACKS.start)).ult(&word(STACKS.end - STACKS.start)))?)
    }

    /// Forks over whether a merged state has the block in a window.
    pub(crate) fn decide_existence(&mut self, window: Window) -> Result<(), Stop> {
        let Some(exists) = self.space.object(window).and_then(|object| object.exists.clone()) else { return Ok(()) };
        if !self.solver.decide(&exists)? {
            self.space.remove(window, |_| None);
        } else if let Some(object) = self.space.object_mut(window, 0..0) {
            object.exists = None;
        }
        Ok(())
    }

    fn choose_window(&mut self, windows: &Expr) -> Result<Window, Stop> {
        if let Some(window) = windows.as_constant() {
            return Ok(Window(window as u32));
        }
        self.solver.need_model()?;
        let window = Window(self.solver.eval(windows) as u32);
        if window.is_null() || self.space.object(window).is_some() || self.space.freed(window).is_some() {
            return Ok(Window(self.solver.split(windows)? as u32));
        }
        let (low, high) = windows.range();
        let known = self.space.windows().chain([Window::NULL]).filter(|known| (low..=high).contains(&known.0.into()));
        self.solver.decide(&known.fold(Expr::bool(false), |any, known| any.or(&windows.equals(&known.expr()))))?;
        Ok(window)
    }

    /// Checks an access of `length` bytes. There is no place, and no check, if the length is zero.
    pub(crate) fn place(&mut self, pointer: &Value, length: &Value, access: Access) -> Result<Option<Place>, Stop> {
        let place = self.checked_place(pointer, length, access)?;
        if let Some(place) = place.as_ref().filter(|_| self.hooks.watches_memory())
            && let Some(object) = self.space.object(place.window)
        {
            let reach = place.offset.reach(place.length.bounds().1);
            self.hooks.access(object.base + reach.start..object.base + reach.end, access == Access::Write);
        }
        if let Some(place) = place.as_ref().filter(|_| self.is_watching()) {
            self.watch_access(place.window, (&place.offset, &place.length), access == Access::Write)?;
        }
        Ok(place)
    }

    /// An address or a length is about to be pinned, and its check would then be concrete. So the trace gets the check now.
    pub(super) fn note_bounds_check(&mut self, pointer: &Value, length: &Value) -> Result<(), Stop> {
        let object = self.space.object(Window::of(self.solver.example(pointer))).filter(|it| it.limit.is_none());
        let is_symbolic = [pointer, length].iter().any(|it| it.depends_on_input())
            && ![pointer, length].iter().any(|it| it.mentions_uninit());
        let Some((base, size)) = object.filter(|_| is_symbolic).map(|it| (word(it.base), word(it.size))) else {
            return Ok(());
        };
        let (offset, count) = (pointer.expr(Width::W64).sub(&base), length.expr(Width::W64));
        self.solver.decide(&count.ule(&size).and(&offset.ule(&size.sub(&count)))).map(drop)
    }

    fn checked_place(&mut self, pointer: &Value, length: &Value, access: Access) -> Result<Option<Place>, Stop> {
        if *length == Value::ZERO {
            return Ok(None);
        }
        if self.solver.pins() {
            self.note_bounds_check(pointer, length)?;
        }
        let simplified;
        let pointer = match pointer {
            Value::Concrete(_) => pointer,
            _ => {
                simplified = self.solver.initialized_value(&self.solver.simplify(pointer), "an address")?;
                &simplified
            }
        };
        let length = &self.solver.initialized_value(length, "a length")?;
        let window = self.window_of(pointer)?;
        let moved;
        let pointer = match self.space.object(window) {
            Some(object) if object.stack_address == 0 => pointer,
            _ => {
                moved = self.moved_into(window, pointer);
                &moved
            }
        };
        let to_write = access == Access::Write;
        if !self.space.object(window).is_some_and(|object| object.is_plain(to_write)) {
            if self.solver.decide(&length.expr(Width::W64).equals(&word(0)))? {
                return Ok(None);
            }
            let object = self.space.object(window).map(|object| object.in_scope);
            let has_ended = object.map_or_else(
                || self.space.freed(window).is_some_and(|it| !matches!(it.origin, Origin::Mapping(_))),
                |in_scope| !in_scope,
            );
            match has_ended.then(|| self.accept(BugKind::UseAfterFree)).transpose()?.flatten() {
                None => return Err(self.forbidden(window, pointer, length, access)),
                Some(how) if object.is_none() => return self.scratch_place(&length.expr(Width::W64), how).map(Some),
                Some(_) => {}
            }
        }
        let Some(object) = self.space.object(window) else { return Ok(None) };
        let (base, capacity, has_zones) = (object.base, object.contents.capacity(), !object.zones.is_empty());
        if let (&Value::Concrete(address), &Value::Concrete(length)) = (pointer, length) {
            let offset = address.wrapping_sub(base);
            if offset < object.size && length <= object.size - offset && !has_zones {
                return Ok(Some(Place { window, offset: Offset::Known(offset), length: Offset::Known(length) }));
            }
        }

        let (offset, count) = (pointer.expr(Width::W64).sub(&word(base)), length.expr(Width::W64));
        let end = offset
            .as_constant()
            .zip(count.as_constant())
            .and_then(|(offset, count)| u64::try_from(offset + count).ok());
        let within = |size: &Expr| {
            end.map_or_else(|| count.ule(size).and(&offset.ule(&size.sub(&count))), |end| word(end).ule(size))
        };
        let fits = match (&object.limit, end) {
            (None, _) => within(&word(object.size)),
            (Some(Limit::Size(size)), _) => within(size),
            (Some(Limit::Argument { strings, index }), Some(end)) => super::arguments::reaches(&strings[*index], end),
            (Some(Limit::Argument { strings, index }), None) => within(&super::arguments::size(&strings[*index])),
        };
        let is_argument = matches!(object.limit, Some(Limit::Argument { .. }));
        if !self.solver.decide(&fits)? {
            if self.solver.decide(&count.equals(&word(0)))? {
                return Ok(None);
            }
            if access == Access::Read && self.is_wide_read(window, &count) {
                return self.stray_place(window, (&offset, &count), access, Acceptance::Chosen).map(Some);
            }
            return match self.accept(BugKind::OutOfBounds)? {
                None if window.is_null() && self.solver.decide(&offset.ult(&word(capacity)).not())? => {
                    Err(self.forbidden(window, pointer, length, access))
                }
                None => Err(self.out_of_bounds(window, &offset, &count, access)),
                Some(_) if is_argument => {
                    self.extend_argument(window)?;
                    self.checked_place(pointer, length, access)
                }
                Some(how) => self.stray_place(window, (&offset, &count), access, how).map(Some),
            };
        }
        if has_zones {
            self.check_zones(window, (&offset, &count), access)?;
        }
        // What the path has proved need not be asked again, and opens the fast path.
        if let Some(end) = end
            && self.space.object(window).is_some_and(|object| object.size < end)
            && let Some(object) = self.space.object_mut(window, 0..0)
        {
            object.size = end;
        }
        let length = Offset::new(count, 0, capacity);
        // A logged write would make the type and the count of references of a script's object symbolic.
        if access == Access::Write && self.settings.is_interpreter && capacity <= SMALL {
            let (offset, length) = (self.solver.split(&offset)?, self.solver.split(&length.expr())?);
            return Ok((length > 0).then_some(Place {
                window,
                offset: Offset::Known(offset),
                length: Offset::Known(length),
            }));
        }
        let offset = Offset::new(offset, 0, capacity - length.bounds().0);
        let length = Offset::new(length.expr(), 0, capacity - offset.bounds().0);
        let (offset, length) = match self.space.object(window).is_some_and(|it| it.contents.is_segment) {
            true => (self.narrowed(offset, access)?, self.narrowed(length, access)?),
            false => (offset, length),
        };
        Ok((length.bounds().1 > 0).then_some(Place { window, offset, length }))
    }

    /// A segment holds many variables, so only the solver can tell which an access may reach. The bounds of a write are exact, or
    /// its neighbours would become symbolic.
    fn narrowed(&mut self, offset: Offset, access: Access) -> Result<Offset, Stop> {
        let Offset::Within { expr, low, high } = &offset else { return Ok(offset) };
        let (stride, phase) = offset.stride();
        let is_narrow = match access {
            Access::Read => expr.constant_leaves() > 0 || (high - low) / stride < FEW_PLACES,
            _ => (1..=FEW_CHOICES).contains(&expr.constant_leaves()),
        };
        if is_narrow {
            return Ok(offset);
        }
        self.solver.need_model()?;
        let step = if access == Access::Read { READ_SLACK * stride } else { stride };
        let (first, last) =
            self.solver.extremes(&expr.sub(&word(phase)), step, (low.saturating_sub(phase), high - phase));
        Ok(Offset::new(expr.clone(), (first + phase).max(*low), (last + phase + step - stride).min(*high)))
    }

    /// For an access that lies within its object.
    fn check_zones(&mut self, window: Window, (offset, count): (&Expr, &Expr), access: Access) -> Result<(), Stop> {
        let Some(zones) = self.space.object(window).map(|object| object.zones.clone()) else { return Ok(()) };
        let reach = offset.range().0 as u64..(offset.range().1 + count.range().1).min(u64::MAX.into()) as u64;
        for (zone, restriction) in zones.forbidding(reach, access == Access::Write) {
            let meets = offset.ult(&word(zone.end)).and(&word(zone.start).ult(&offset.add(count)));
            let is_harmless = matches!(restriction, Restriction::NotPassed | Restriction::NoElement);
            if self.solver.decide(&meets.and(&count.equals(&word(0)).not()))?
                && !(is_harmless && self.accept(BugKind::OutOfBounds)?.is_some())
            {
                return Err(self.restricted(window, (offset, count), access, (zone.start, restriction)));
            }
        }
        Ok(())
    }
}
