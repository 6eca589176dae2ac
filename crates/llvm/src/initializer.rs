//! The first contents of globals: bytes, and the sums of addresses that a linker would fill in.

use crate::api::{Form, Kind, Opcode, Value};
use crate::unit::Unit;
use crate::{Supported, unsupported};
use anabranch_ir::build::Builder;
use anabranch_ir::{Bits, Constant, Relocation, Symbol};

/// The bytes of a global are written out up to the last that is not zero, and that must lie within this many.
const LARGEST_IMAGE: u64 = 1 << 32;

#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// `plus - minus + number`.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    plus: Option<Symbol>,
    minus: Option<Symbol>,
    number: i64,
}

fn too_complex<T>() -> Supported<T> {
    unsupported("a constant that no linker could work out")
}

impl Sum {
    fn of(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn constant(self) -> Option<Constant> {
        match self {
            Sum { minus: Some(_), .. } => None,
            Sum { plus: Some(symbol), number, .. } => Some(Constant::Address { symbol, offset: number }),
            Sum { number, .. } => Some(Constant::Int { bits: Bits::ADDRESS, value: (number as u64).into() }),
        }
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg() }
    }

    fn add(self, other: Self) -> Supported<Self> {
        let (plus, minus) = (self.plus.or(other.plus), self.minus.or(other.minus));
        let number = self.number.wrapping_add(other.number);
        if self.plus.and(other.plus).or(self.minus.and(other.minus)).is_some() {
            return too_complex();
        }
        Ok(if plus == minus { Self::of(number) } else { Self { plus, minus, number } })
    }
}

impl Image {
    fn put(&mut self, offset: u64, bytes: &[u8]) -> Supported<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        if offset > LARGEST_IMAGE {
            return too_complex();
        }
        let end = offset as usize + last + 1;
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[offset as usize..end].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
        Ok(())
    }

    /// Writes the low `width` bits of a number, starting `skip` bits after `offset`.
    fn put_bits(&mut self, offset: u64, skip: u64, words: &[u64], width: u32) -> Supported<()> {
        let shift = skip as usize % 8;
        let mut bytes = vec![0u8; (shift + width as usize).div_ceil(8)];
        for bit in (0..width as usize).filter(|bit| words[bit / 64] >> (bit % 64) & 1 == 1) {
            bytes[(shift + bit) / 8] |= 1 << ((shift + bit) % 8);
        }
        self.put(offset.saturating_add(skip / 8), &bytes)
    }
}

impl Unit {
    pub fn write(&mut self, b: &mut Builder, image: &mut Image, offset: u64, value: Value) -> Supported<()> {
        let ty = value.ty();
        match (value.kind(), ty.members()) {
            (Kind::Zero, _) => Ok(()),
            (Kind::Data, _) => image.put(offset, value.data()),
            (_, None) => self.write_scalar(b, image, offset, 0, value),
            (_, Some(count)) => (0..count).try_for_each(|index| {
                let member = value.member(index).map_or_else(too_complex, Ok)?;
                if matches!(ty.form(), Form::Vector(..)) {
                    self.write_scalar(b, image, offset, index * u64::from(ty.width()?), member)
                } else {
                    self.write(b, image, offset.saturating_add(self.module.offset_of(ty, index)), member)
                }
            }),
        }
    }

    fn write_scalar(&mut self, b: &mut Builder, image: &mut Image, at: u64, skip: u64, value: Value) -> Supported<()> {
        let width = value.ty().width()?;
        match value.kind() {
            Kind::Zero => return Ok(()),
            Kind::Number => return image.put_bits(at, skip, &value.words(width), width),
            _ => {}
        }
        match self.evaluate(b, value)? {
            Sum { plus: None, minus: None, number } => image.put_bits(at, skip, &[number as u64], width),
            Sum { plus: Some(symbol), minus, number } if skip.is_multiple_of(8) => {
                let (offset, bits) = (at.saturating_add(skip / 8), value.ty().bits()?);
                image.relocations.push(Relocation { offset, bits, symbol, addend: number, relative_to: minus });
                Ok(())
            }
            _ => too_complex(),
        }
    }

    /// The sum is right in as many low bits as the value has.
    pub fn evaluate(&mut self, b: &mut Builder, value: Value) -> Supported<Sum> {
        use Opcode::*;
        let width = value.ty().width()?;
        if width > 64 || value.ty().members().is_some() {
            return too_complex();
        }
        match (value.kind(), value.opcode()) {
            (Kind::Zero, _) => Ok(Sum::of(0)),
            (Kind::Number, _) => Ok(Sum::of(Bits(width as u8).signed(value.words(width)[0].into()) as i64)),
            (Kind::BlockAddress, _) => Ok(Sum::of(self.block_address(value.addressed_block()) as i64)),
            (Kind::Function | Kind::Variable, _) => Ok(match self.address(b, value) {
                Constant::Address { symbol, offset } => Sum { plus: Some(symbol), minus: None, number: offset },
                Constant::Int { value, .. } => Sum::of(value as i64),
            }),
            (Kind::Alias, _) => self.evaluate(b, value.operand(0)),
            (_, Some(LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMBitCast | LLVMTrunc))
                if value.operand(0).ty().width()? >= width =>
            {
                self.evaluate(b, value.operand(0))
            }
            (_, Some(LLVMIntToPtr)) => value.operand(0).small_int().map_or_else(too_complex, |n| Ok(Sum::of(n as i64))),
            (_, Some(opcode @ (LLVMAdd | LLVMSub))) => {
                let (first, second) = (self.evaluate(b, value.operand(0))?, self.evaluate(b, value.operand(1))?);
                first.add(if opcode == LLVMSub { second.negated() } else { second })
            }
            (_, Some(LLVMGetElementPtr)) => {
                let steps = self.module.steps(value)?;
                let mut sum = self.evaluate(b, value.operand(0))?.add(Sum::of(steps.offset))?;
                for (index, scale) in steps.scaled {
                    sum = sum.add(match self.evaluate(b, index)? {
                        Sum { plus: None, minus: None, number } => Sum::of(number.wrapping_mul(scale as i64)),
                        term if scale == 1 => term,
                        _ => return too_complex(),
                    })?;
                }
                Ok(sum)
            }
            _ => too_complex(),
        }
    }
}
