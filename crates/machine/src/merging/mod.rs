//! How two processes that stand at the same place become one. Whether they should is not decided here.

mod objects;
mod paths;

use crate::builtins::{Builtin, Hook};
use crate::image::width;
use crate::{Image, Process, Settings, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::{Bits, FuncId, Inst, Pc, Reg};
use anabranch_memory::address::Window;
use anabranch_memory::{Offset, Origin};
use cranelift_entity::EntityRef;

/// Processes that differ in more values than this stay apart.
const MOST_DIFFERENCES: usize = 1 << 14;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueLocation {
    Register { depth: u32, register: Reg },
    Memory { address: u64, size: u8 },
}

pub struct Difference {
    pub location: ValueLocation,
    pub ours: Value,
    pub theirs: Value,
    width: Width,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The caller would not have this difference merged.
    Refused(ValueLocation),
    /// No choice between values can stand for the difference, as for that between two call stacks.
    Shape,
}

/// All that two processes differ in.
#[derive(Default)]
pub struct StateDiff {
    values: Vec<Difference>,
    /// The objects that differ in more than their bytes.
    objects: Vec<Window>,
}

impl StateDiff {
    /// Whether both have the same objects, of the same sizes.
    pub fn is_of_values_alone(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn values(&self) -> &[Difference] {
        &self.values
    }

    fn add(&mut self, difference: Difference, allows: &mut dyn FnMut(&Difference) -> bool) -> Result<(), Obstacle> {
        if self.values.len() == MOST_DIFFERENCES {
            return Err(Obstacle::Shape);
        }
        if !allows(&difference) {
            return Err(Obstacle::Refused(difference.location));
        }
        self.values.push(difference);
        Ok(())
    }
}

/// What a frame is doing.
#[derive(Clone, Copy)]
pub struct FrameView<'a> {
    pub function: FuncId,
    pub pc: Pc,
    pub registers: &'a [Value],
}

impl Process {
    /// From the top down.
    pub fn frames(&self) -> impl Iterator<Item = FrameView<'_>> {
        let stack = &self.thread.stack;
        let frames = stack.frames().zip(stack.registers_by_frame());
        frames.map(|((frame, pc), registers)| FrameView { function: frame.function, pc, registers })
    }

    /// What a spot holds, but for writes at symbolic offsets.
    pub fn value_at(&self, location: ValueLocation) -> Option<Value> {
        match location {
            ValueLocation::Register { depth, register } => {
                let frame = self.frames().nth(self.depth().checked_sub(depth)? as usize)?;
                frame.registers.get(register.index()).cloned()
            }
            ValueLocation::Memory { address, size } => {
                let object = self.memory.object(Window::of(address))?;
                let offset = address.checked_sub(object.base)?;
                let fits = offset + u64::from(size) <= object.contents.capacity();
                fits.then(|| object.contents.read_unlogged(offset, size.into()))
            }
        }
    }

    /// The start of the live object that an address belongs to, and how that object was made.
    pub fn object_at(&self, address: u64) -> Option<(u64, Origin)> {
        self.memory.object(Window::of(address)).map(|object| (object.base, object.origin))
    }

    /// Where the result of `__anabranch_meet` is, if the process has just come from there.
    pub fn merge_hint_location(&self, image: &Image) -> Option<ValueLocation> {
        let before = Pc::from_u32(self.pc().as_u32().checked_sub(1)?);
        let Inst::Call { callee, site, .. } = image.program.code[before] else { return None };
        let register = *image.program.calls[site].results.first()?;
        let is_meeting = image.builtins[callee] == Some(Builtin::Interpreter(Hook::Meet));
        is_meeting.then(|| ValueLocation::Register { depth: self.depth(), register })
    }

    /// Whether an address lies in an object of many variables, as the stack of machine code is.
    pub fn is_segment(&self, address: u64) -> bool {
        self.memory.object(Window::of(address)).is_some_and(|object| object.contents.is_segment)
    }

    /// Whether two addresses belong to one object.
    pub fn is_same_object(a: u64, b: u64) -> bool {
        Window::of(a) == Window::of(b)
    }

    /// Finds the differences, registers first, as long as `allows` is true of them. Dead registers are none.
    pub fn diff(
        &self,
        other: &Process,
        (image, settings): (&Image, &Settings),
        allows: &mut dyn FnMut(&Difference) -> bool,
    ) -> Result<StateDiff, Obstacle> {
        let (ours, theirs) = (&self.thread, &other.thread);
        let same_thread = (ours.pointer, &ours.copies, ours.signal_mask)
            == (theirs.pointer, &theirs.copies, theirs.signal_mask)
            && ours.floats == theirs.floats
            && self.memory.executable == other.memory.executable
            && ours.suspended.is_empty()
            && theirs.suspended.is_empty();
        if !same_thread || self.memory.program != other.memory.program || !ours.stack.has_shape_of(&theirs.stack) {
            return Err(Obstacle::Shape);
        }
        let mut diff = StateDiff::default();
        for ((ours, theirs), depth) in self.frames().zip(other.frames()).zip((0..=self.depth()).rev()) {
            if ours.registers == theirs.registers {
                continue;
            }
            let sizes = image.live_registers(ours.function, ours.pc, depth < self.depth());
            for (index, (a, b)) in ours.registers.iter().zip(theirs.registers).enumerate().filter(|(_, (a, b))| a != b)
            {
                let (a, b) = (a.clone(), b.clone());
                let (width, ours, theirs) = match sizes[index].map(width) {
                    Some(width) if a.fits(width) && b.fits(width) => (width, a, b),
                    Some(_) => return Err(Obstacle::Shape),
                    // The search for leaks takes a dead pointer for one that a native frame still holds.
                    None if settings.checks_leaks => {
                        let pointer = |value: Value| if value.fits(Width::W64) { value } else { Value::ZERO };
                        (width(Bits::ADDRESS), pointer(a), pointer(b))
                    }
                    None => continue,
                };
                let location = ValueLocation::Register { depth, register: Reg::new(index) };
                diff.add(Difference { location, ours, theirs, width }, allows)?;
            }
        }
        objects::diff_memory(&self.memory, &other.memory, &mut diff, allows)?;
        Ok(diff)
    }

    /// Becomes itself where `selector` holds, and `other` where it does not.
    pub fn merge_from(&mut self, other: &Process, diff: StateDiff, selector: &Expr) {
        self.memory.merge_from(&other.memory, &diff.objects, selector);
        for Difference { location, ours, theirs, width } in diff.values {
            let value = Value::select(selector, &ours, &theirs, width);
            match location {
                ValueLocation::Register { depth, register } => {
                    self.thread.stack.registers_at(depth)[register.index()] = value
                }
                ValueLocation::Memory { address, size } => {
                    if let Some(object) = self.memory.object_mut(Window::of(address)) {
                        object.contents.write_unlogged(address - object.base, size.into(), value);
                    }
                }
            }
        }
    }

    /// The value of bytes that a load could read on every input, without a question.
    pub fn read(&self, address: u64, size: usize, to_write: bool) -> Option<Value> {
        let object = self.memory.object(Window::of(address))?;
        let offset = address.checked_sub(object.base).filter(|&at| object.allows(at..at + size as u64, to_write))?;
        Some(object.contents.read(&Offset::Known(offset), size))
    }

    /// Whether the object at an address was written at a symbolic offset.
    pub fn has_logged_writes(&self, address: u64) -> bool {
        self.memory.object(Window::of(address)).is_some_and(|object| object.contents.has_log())
    }

    /// Puts a value where [`Self::value_at`] finds one.
    pub fn write(&mut self, location: ValueLocation, value: Value) {
        match location {
            ValueLocation::Register { depth, register } => {
                self.thread.stack.registers_at(depth)[register.index()] = value
            }
            ValueLocation::Memory { address, size } => {
                if let Some(object) = self.memory.object_mut(Window::of(address)) {
                    object.contents.write(&Offset::Known(address - object.base), size.into(), value);
                }
            }
        }
    }
}
