//! A call's arguments, made concrete with as few forks as the call needs.

use super::Kernel;
use crate::descriptors::Descriptor;
use crate::errno::{Errno, Result, require};
use anabranch_expr::Width;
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

impl Kernel<'_, '_> {
    pub(super) fn long(&mut self, value: &Value) -> Result<u64> {
        Ok(self.machine.oracle.concretize(value)?)
    }

    pub(super) fn int(&mut self, value: &Value) -> Result<u32> {
        Ok(self.long(&low(value))? as u32)
    }

    /// The bits of `mask`. The others cause no fork.
    pub(super) fn bits(&mut self, value: &Value, mask: u32) -> Result<u32> {
        self.int(&value.expr(Width::W64).and(&word(mask.into())).into())
    }

    /// The value if it is below `end`. All values from there on make one path.
    pub(super) fn below(&mut self, value: &Value, end: u64) -> Result<Option<u64>> {
        if let Some(value) = value.as_concrete() {
            return Ok((value < end).then_some(value));
        }
        let is_below = self.machine.oracle.decide(&value.expr(Width::W64).ult(&word(end)))?;
        is_below.then(|| self.long(value)).transpose()
    }

    /// Fails with `EINVAL` if a 64-bit value is negative.
    pub(super) fn not_negative(&mut self, value: &Value) -> Result<u64> {
        self.below(value, 1 << 63)?.ok_or(Errno::EINVAL.into())
    }

    pub(super) fn descriptor(&mut self, value: &Value) -> Result<(usize, Descriptor)> {
        let number = self.below(&low(value), self.system.descriptors.end() as u64)?.ok_or(Errno::EBADF)? as usize;
        Ok((number, self.system.descriptors.get(number)?))
    }

    pub(super) fn is_null(&mut self, pointer: &Value) -> Result<bool> {
        Ok(self.below(pointer, 1)?.is_some())
    }

    /// The `index`th word of a structure.
    pub(super) fn field(&mut self, pointer: &Value, index: u64) -> Result<Value> {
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
