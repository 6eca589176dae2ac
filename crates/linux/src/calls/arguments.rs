//! A call's arguments, made concrete with as few forks as the call needs.

use super::Kernel;
use crate::descriptors::{Descriptor, O_PATH, Open};
use crate::errno::{Errno, Result, require};
use anabranch_expr::{Expr, Width};
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Value, word};

const MAX_VECTORS: u64 = 1024;

/// The low 32 bits, which are all that the kernel takes of an `int`.
pub fn low(value: &Value) -> Value {
    value.resize(Width::W64, Width::W32).resize(Width::W32, Width::W64)
}

pub fn pack(words: &[u64]) -> Bytes {
    words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>().into()
}

/// A structure of words that may be symbolic.
pub fn pack_values(words: &[Value]) -> Bytes {
    let mut bytes = Bytes::zeros(8 * words.len());
    words.iter().enumerate().for_each(|(index, word)| bytes.write(8 * index, 8, word.clone()));
    bytes
}

pub fn wide(value: &Value) -> Expr {
    value.expr(Width::W64)
}

pub fn masked(value: &Value, mask: u32) -> Value {
    wide(value).and(&word(mask.into())).into()
}

pub fn sum(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Concrete(a), Value::Concrete(b)) => a.wrapping_add(*b).into(),
        _ => wide(a).add(&wide(b)).into(),
    }
}

pub fn least(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Concrete(a), Value::Concrete(b)) => (*a.min(b)).into(),
        _ => Expr::ite(&wide(a).ult(&wide(b)), &wide(a), &wide(b)).into(),
    }
}

/// `a - b`, or 0 if `b` is the greater.
pub fn excess(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Concrete(a), Value::Concrete(b)) => a.saturating_sub(*b).into(),
        _ => Expr::ite(&wide(b).ult(&wide(a)), &wide(a).sub(&wide(b)), &word(0)).into(),
    }
}

impl Kernel<'_, '_> {
    pub(super) fn decide(&mut self, condition: &Expr) -> Result<bool> {
        Ok(self.machine.solver.decide(condition)?)
    }

    /// Whether the value is below `end`. It makes two paths at most.
    pub(super) fn is_below(&mut self, value: &Value, end: u64) -> Result<bool> {
        match value {
            Value::Concrete(value) => Ok(*value < end),
            _ => self.decide(&wide(value).ult(&word(end))),
        }
    }

    /// Which of `choices` an `int` is. All other values make one path.
    pub(super) fn among(&mut self, value: &Value, choices: &[u32]) -> Result<Option<u32>> {
        let value = wide(&low(value));
        for &choice in choices {
            if self.decide(&value.equals(&word(choice.into())))? {
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    /// An `int` of flags, which fails with `EINVAL` if any but the `known` is set.
    pub(super) fn flags(&mut self, value: &Value, known: u32) -> Result<u32> {
        require(self.is_below(&masked(value, !known), 1)?, Errno::EINVAL)?;
        self.bits(value, known)
    }

    /// A value that the kernel keeps without asking anything about it.
    pub(super) fn kept(&mut self, value: &Value) -> Result<Value> {
        Ok(self.machine.solver.initialized_value(value, "a system call")?)
    }

    pub(super) fn long(&mut self, value: &Value) -> Result<u64> {
        Ok(self.machine.solver.concretize(value)?)
    }

    pub(super) fn int(&mut self, value: &Value) -> Result<u32> {
        Ok(self.long(&low(value))? as u32)
    }

    /// The bits of `mask`. The others cause no fork.
    pub(super) fn bits(&mut self, value: &Value, mask: u32) -> Result<u32> {
        self.int(&masked(value, mask))
    }

    /// The value if it is below `end`. All values from there on make one path.
    pub(super) fn below(&mut self, value: &Value, end: u64) -> Result<Option<u64>> {
        self.is_below(value, end)?.then(|| self.long(value)).transpose()
    }

    /// Fails with `EINVAL` if a 64-bit value is negative.
    pub(super) fn not_negative(&mut self, value: &Value) -> Result<Value> {
        require(self.is_below(value, 1 << 63)?, Errno::EINVAL).and_then(|()| self.kept(value))
    }

    pub(super) fn descriptor(&mut self, value: &Value) -> Result<(usize, Descriptor)> {
        let number = self.below(&low(value), self.system.descriptors.end() as u64)?.ok_or(Errno::EBADF)? as usize;
        Ok((number, self.system.descriptors.get(number)?))
    }

    /// The open file of a descriptor, even one opened with `O_PATH`.
    pub(super) fn handle(&mut self, fd: &Value) -> Result<Open> {
        let (_, descriptor) = self.descriptor(fd)?;
        Ok(self.system.files.open(descriptor.open).clone())
    }

    pub(super) fn opened(&mut self, fd: &Value) -> Result<Open> {
        let open = self.handle(fd)?;
        require(open.flags & O_PATH == 0, Errno::EBADF).map(|()| open)
    }

    pub(super) fn is_null(&mut self, pointer: &Value) -> Result<bool> {
        self.is_below(pointer, 1)
    }

    /// The `index`th word of a structure.
    pub(super) fn field(&mut self, pointer: &Value, index: u64) -> Result<Value> {
        require(!self.is_null(pointer)?, Errno::EFAULT)?;
        Ok(self.machine.load(&pointer.offset(&(8 * index).into()), Bits::ADDRESS)?)
    }

    /// Writes a call's result. The kernel refuses null, where a bad access of the program's own would be a bug.
    pub(super) fn put(&mut self, pointer: &Value, bytes: &Bytes) -> Result<u64> {
        require(!self.is_null(pointer)?, Errno::EFAULT)?;
        self.machine.write_bytes(pointer, bytes)?;
        Ok(0)
    }

    /// The address and the length of each `iovec`.
    pub(super) fn vectors(&mut self, vectors: &Value, count: &Value) -> Result<Vec<(Value, Value)>> {
        let count = self.below(&low(count), MAX_VECTORS + 1)?.ok_or(Errno::EINVAL)?;
        (0..count).map(|index| Ok((self.field(vectors, 2 * index)?, self.field(vectors, 2 * index + 1)?))).collect()
    }
}
