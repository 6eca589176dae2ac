//! Loads, stores, copies and fills, for instructions and for the kernel.

use super::bounds::{Access, Place};
use crate::image::width;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::Bits;
use anabranch_memory::address::{PAGE, Window};
use anabranch_memory::word;
use anabranch_memory::{Bytes, Contents, Limit, Offset, Source, width_of};

/// Past this many values that a read may pick from, the solver narrows them down.
const FEW_CHOICES: usize = 4096; // Time at 1/4: 0.96 (worst 1.1); at 4x: 1.03 (worst 1.2); 7 runs.
/// Past this many even so, the path forks over the offsets.
const MAX_CHOICES: usize = 1 << 17;
/// Past this depth of logged copies, the path forks over the next copy's length.
const MAX_NESTING: u32 = 4; // Time at 1/4: 1.00 (worst 1.0); at 4x: 0.98 (worst 1.0); 2 runs.
/// The longest string that is read as a name or a message.
const MAX_STRING: u64 = 4096;

impl Machine<'_> {
    fn contents(&self, window: Window) -> Result<&Contents, Stop> {
        let missing = || crate::Outcome::Fault("an object vanished after its check".into()).into();
        self.space.object(window).map(|object| &object.contents).ok_or_else(missing)
    }

    /// A place to read from, with few enough offsets to choose among.
    fn readable(&mut self, pointer: &Value, length: &Value) -> Result<Option<Place>, Stop> {
        let Some(mut place) = self.place(pointer, length, Access::Read)? else { return Ok(None) };
        // A long copy is judged by its bytes.
        let size = length.as_concrete().filter(|&size| size <= 16).unwrap_or(1) as usize;
        if let Offset::Within { expr, low, high } = &place.offset
            && self.contents(place.window)?.has_more_choices(&place.offset, size, FEW_CHOICES)
        {
            self.solver.need_model()?;
            let (expr, (low, high)) = (expr.clone(), self.solver.narrow(expr, *low, *high, 256));
            place.offset = Offset::new(expr.clone(), low, high);
            if self.contents(place.window)?.has_more_choices(&place.offset, size, MAX_CHOICES) {
                place.offset = Offset::Known(self.solver.split(&expr)?);
            }
        }
        Ok(Some(place))
    }

    pub fn load(&mut self, pointer: &Value, bits: Bits) -> Result<Value, Stop> {
        let size = bits.bytes() as usize;
        let Some(place) = self.readable(pointer, &Value::from(bits.bytes()))? else { return Ok(Value::ZERO) };
        let value = self.contents(place.window)?.read(&place.offset, size).resize(width_of(size), width(bits));
        Ok(self.solver.simplify(&value))
    }

    pub fn store(&mut self, pointer: &Value, bits: Bits, value: Value) -> Result<(), Stop> {
        let size = bits.bytes() as usize;
        if let Some(Place { window, offset, .. }) = self.place(pointer, &Value::from(bits.bytes()), Access::Write)? {
            let value = value.resize(width(bits), width_of(size));
            self.space.change(window, &offset, bits.bytes(), |contents| contents.write(&offset, size, value));
        }
        Ok(())
    }

    /// Bytes for a system call, which must all have been written.
    pub fn read_bytes(&mut self, pointer: &Value, length: u64) -> Result<Bytes, Stop> {
        let bytes = self.copy_out(pointer, length)?;
        self.check_initialized(&bytes, "a system call").map(|()| bytes)
    }

    pub(crate) fn check_initialized(&mut self, bytes: &Bytes, usage: &str) -> Result<(), Stop> {
        bytes.doubtful_values().try_for_each(|value| self.solver.initialized_value(&value, usage).map(drop))
    }

    pub(crate) fn copy_out(&mut self, pointer: &Value, length: u64) -> Result<Bytes, Stop> {
        match self.readable(pointer, &Value::from(length))? {
            Some(place) => Ok(self.contents(place.window)?.slice(&place.offset, length)),
            None => Ok(Bytes::default()),
        }
    }

    pub fn write_bytes(&mut self, pointer: &Value, bytes: &Bytes) -> Result<(), Stop> {
        let length = bytes.len() as u64;
        if let Some(Place { window, offset, .. }) = self.place(pointer, &Value::from(length), Access::Write)? {
            self.space.change(window, &offset, length, |contents| contents.splice(&offset, bytes));
        }
        Ok(())
    }

    /// Writes so many of the bytes.
    pub(crate) fn write_prefix(&mut self, pointer: &Value, bytes: Bytes, length: &Value) -> Result<(), Stop> {
        let Some(Place { window, offset, length: count }) = self.place(pointer, length, Access::Write)? else {
            return Ok(());
        };
        let (most, object) = (bytes.len() as u64, self.space.object(window));
        // What lies past the end of an object can hold anything.
        let fills_object = object.is_some_and(|it| {
            most <= it.contents.capacity() && matches!(&it.limit, Some(Limit::Size(size)) if *size == count.expr())
        });
        let count = if fills_object && offset == Offset::Known(0) { Offset::Known(most) } else { count.at_most(most) };
        let bytes = if count.bounds().1 < most { bytes.slice(0..count.bounds().1 as usize) } else { bytes };
        self.space
            .change(window, &offset, count.bounds().1, |contents| contents.copy(&offset, &count, Source::Bytes(bytes)));
        Ok(())
    }

    pub fn check_read(&mut self, pointer: &Value, length: &Value) -> Result<(), Stop> {
        self.place(pointer, length, Access::Read).map(drop)
    }

    /// Asks all that a write of `length` bytes would ask, so that a caller can make several without a fork between.
    pub fn check_write(&mut self, pointer: &Value, length: u64) -> Result<(), Stop> {
        self.check_write_of(pointer, &length.into())
    }

    pub(crate) fn check_write_of(&mut self, pointer: &Value, length: &Value) -> Result<(), Stop> {
        self.place(pointer, length, Access::Write).map(drop)
    }

    /// The bytes of a C string, as values of 8 bits. The path forks over its length, which is cut at a page's.
    pub fn read_string(&mut self, pointer: &Value) -> Result<Vec<Value>, Stop> {
        let mut string = Vec::new();
        for at in 0..MAX_STRING {
            let byte = self.load(&pointer.offset(&Value::from(at)), Bits(8))?;
            if self.solver.decide(&byte.expr(Width::W8).equals(&Expr::constant(Width::W8, 0)))? {
                break;
            }
            string.push(self.solver.initialized_value(&byte, "a system call")?);
        }
        Ok(string)
    }

    /// A C string as the model has it, for a message. It is cut short where it cannot be read.
    pub(crate) fn text_at(&self, address: u64) -> String {
        self.text_of_up_to(address, MAX_STRING)
    }

    pub(crate) fn text_of_up_to(&self, address: u64, most: u64) -> String {
        let mut text = Vec::new();
        while (text.len() as u64) < most && !text[text.len().saturating_sub(8)..].contains(&0) {
            let next = address.wrapping_add(text.len() as u64);
            let Some((value, size)) = [8, 1].into_iter().find_map(|size| Some((self.peek(next, size)?, size))) else {
                break;
            };
            text.extend(&value.to_le_bytes()[..size]);
        }
        String::from_utf8_lossy(text.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
    }

    /// Memory as the model has it, without any check or fork.
    pub(crate) fn peek(&self, address: u64, size: usize) -> Option<u128> {
        let address = self.in_window(&address.into()).as_concrete()?;
        let object = self.space.object(Window::of(address))?;
        let offset =
            address.checked_sub(object.base).filter(|offset| offset + size as u64 <= object.contents.capacity())?;
        Some(object.contents.read(&Offset::Known(offset), size).eval(&self.solver.path.model))
    }

    pub(crate) fn fill(&mut self, to: &Value, byte: &Value, length: &Value) -> Result<(), Stop> {
        let length = self.solver.simplify(length);
        if let Some(Place { window, offset, length }) = self.place(to, &length, Access::Write)? {
            self.space.change(window, &offset, length.bounds().1, |contents| contents.fill(&offset, &length, byte));
        }
        Ok(())
    }

    pub(crate) fn copy(&mut self, to: &Value, from: &Value, length: &Value, may_overlap: bool) -> Result<(), Stop> {
        let mut length = self.solver.simplify(length);
        if self.solver.pins() {
            // Each of the two places would pin it for itself.
            self.note_bounds_check(to, &length)?;
            self.note_bounds_check(from, &length)?;
            length = self.solver.initialized_value(&length, "a length")?;
        }
        // A copy onto itself is what compilers make of `a = a`.
        if !may_overlap {
            self.check_overlap((to, &length), (from, &length), true)?;
        }
        let Some(source) = self.readable(from, &length)? else { return Ok(()) };
        let Some(target) = self.place(to, &length, Access::Write)? else { return Ok(()) };
        let length = Offset::new(
            target.length.expr(),
            target.length.bounds().0,
            source.length.bounds().1.min(target.length.bounds().1),
        );
        let length = self.affordable_length(source.window, length)?;
        // Each offset was bounded for the shortest length that was then in question.
        let least = length.bounds().0;
        let from = source.offset.at_most(self.contents(source.window)?.capacity().saturating_sub(least));
        let to = target.offset.at_most(self.contents(target.window)?.capacity().saturating_sub(least));
        self.copy_between((target.window, &to), (source.window, &from), &length);
        Ok(())
    }

    /// The length of a copy from an object, made concrete if yet another logged copy would make reads too expensive.
    pub(crate) fn affordable_length(&mut self, source: Window, length: Offset) -> Result<Offset, Stop> {
        match &length {
            Offset::Within { expr, .. } if self.contents(source)?.nesting() >= MAX_NESTING => {
                Ok(Offset::Known(self.solver.split(expr)?))
            }
            _ => Ok(length),
        }
    }

    pub(crate) fn copy_between(&mut self, to: (Window, &Offset), from: (Window, &Offset), length: &Offset) {
        if let Some(source) = self.space.extract(from.0, from.1, length) {
            self.space.change(to.0, to.1, length.bounds().1, |contents| contents.copy(to.1, length, source));
        }
    }

    /// Checks that two ranges of one object, each an address and a length, are apart.
    pub(crate) fn check_overlap(
        &mut self,
        a: (&Value, &Value),
        b: (&Value, &Value),
        may_coincide: bool,
    ) -> Result<(), Stop> {
        let same_object = a.0.window().equals(&b.0.window());
        if same_object.as_constant() == Some(0) {
            return Ok(());
        }
        let [first, first_length, second, second_length] = [a.0, a.1, b.0, b.1].map(|value| value.expr(Width::W64));
        let meet = second.sub(&first).ult(&first_length).or(&first.sub(&second).ult(&second_length));
        let neither_empty = first_length.equals(&word(0)).or(&second_length.equals(&word(0))).not();
        let excused = first.equals(&second).and(&Expr::bool(may_coincide));
        if !self.solver.decide(&same_object.and(&meet).and(&neither_empty).and(&excused.not()))?
            || self.accepts(BugKind::OverlappingCopy)?
        {
            return Ok(());
        }
        Err(self.fail(&[first_length.ule(&word(PAGE))], |it| {
            let (to, from) = (it.solver.example(a.0), it.solver.example(b.0));
            let (length, apart) = (super::faults::bytes(it.solver.example(b.1)), to.abs_diff(from));
            let message = format!("copy of {length} between ranges that overlap: they start {apart} apart");
            it.about_object(
                Window::of(it.solver.example(&it.in_window(a.0))),
                Bug::new(BugKind::OverlappingCopy, message),
            )
        }))
    }
}
