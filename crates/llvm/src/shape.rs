//! How a value is spread over registers: members and lanes in their order, and a wide integer from its low end.

use crate::api::{Form, Module, Type, Value};
use crate::{Supported, unsupported};
use anabranch_ir::{Bits, FloatType, Passing, Signature};

/// No compiler keeps a larger value out of memory.
const MOST_REGISTERS: usize = 1 << 14;

pub const PIECE: u32 = 128;

pub fn float_bits(ty: FloatType) -> Bits {
    Bits(match ty {
        FloatType::Half => 16,
        FloatType::Single => 32,
        FloatType::Double => 64,
        FloatType::Extended => 80,
        FloatType::Quad => 128,
    })
}

/// The registers of an integer of any width.
pub fn pieces(width: u32) -> impl Iterator<Item = Bits> {
    (0..width).step_by(PIECE as usize).map(move |start| Bits((width - start).min(PIECE) as u8))
}

impl Type {
    /// The width of a scalar, or of each lane of a vector.
    pub fn width(self) -> Supported<u32> {
        match self.form() {
            Form::Int(width) => Ok(width),
            Form::Float(ty) => Ok(float_bits(ty).0.into()),
            Form::BrainFloat => Ok(16),
            Form::Pointer => Ok(64),
            Form::Vector(lane, _) => lane.width(),
            _ => unsupported(format!("a value of type `{self}`")),
        }
    }

    /// The same, where an operation needs each lane in one register.
    pub fn bits(self) -> Supported<Bits> {
        match self.width()? {
            width @ ..=PIECE => Ok(Bits(width as u8)),
            _ => unsupported(format!("this operation on a value of type `{self}`")),
        }
    }

    /// The type of a float, or of each lane of a vector of floats.
    pub fn float(self) -> Supported<FloatType> {
        match self.form() {
            Form::Float(ty) => Ok(ty),
            Form::Vector(lane, _) => lane.float(),
            _ => unsupported(format!("arithmetic on a value of type `{self}`")),
        }
    }

    /// How many members or lanes it has, if it is not a scalar.
    pub fn members(self) -> Option<u64> {
        match self.form() {
            Form::Vector(_, count) | Form::Array(_, count) | Form::Struct(count) => Some(count),
            _ => None,
        }
    }

    pub fn shape(self) -> Supported<Vec<Bits>> {
        let too_large = || unsupported(format!("a value of type `{self}` outside memory"));
        let mut shape = Vec::new();
        match self.members() {
            None if self.form() == Form::Void => {}
            None => shape.extend(pieces(self.width()?)),
            Some(count) if count > MOST_REGISTERS as u64 => return too_large(),
            Some(count) => {
                for index in 0..count {
                    shape.extend(self.member(index).shape()?);
                    if shape.len() > MOST_REGISTERS {
                        return too_large();
                    }
                }
            }
        }
        Ok(shape)
    }

    /// How x86-64 passes each register of a value.
    pub fn passings(self, module: Module) -> Supported<Vec<Passing>> {
        let sse = || Passing::Sse { size: module.size_of(self).min(64) as u8 };
        Ok(match self.form() {
            Form::Float(FloatType::Extended) => vec![Passing::Stack],
            Form::Float(_) | Form::BrainFloat => vec![sse()],
            Form::Vector(..) => (0..self.shape()?.len()).map(|i| if i == 0 { sse() } else { Passing::Lane }).collect(),
            Form::Struct(count) | Form::Array(_, count) => {
                (0..count).map(|index| self.member(index).passings(module)).collect::<Supported<Vec<_>>>()?.concat()
            }
            _ => vec![Passing::Integer; self.shape()?.len()],
        })
    }
}

/// What a `getelementptr` adds to its base: a number, and some indices that each have a scale.
pub struct Steps {
    pub offset: i64,
    pub scaled: Vec<(Value, u64)>,
}

impl Module {
    /// The size and alignment of a function's parameter, or a call's argument, that is a structure on the stack.
    pub fn by_value(self, holder: Value, index: u32) -> Option<(u64, u32)> {
        let ty = holder.attribute(Some(index), "byval")?.ty()?;
        let stated = holder.attribute(Some(index), "align").and_then(|align| u32::try_from(align.number()).ok());
        Some((self.size_of(ty), stated.unwrap_or_else(|| self.align_of(ty))))
    }

    /// That of a function or of a call, which has this type.
    pub fn signature(self, holder: Value, ty: Type) -> Supported<Signature> {
        let (result, types, variadic) = ty.prototype();
        let (mut parameters, mut passing, results) = (Vec::new(), Vec::new(), result.shape()?);
        for (index, ty) in (0..).zip(types) {
            parameters.extend(ty.shape()?);
            passing.extend(match ty.form() {
                Form::Pointer if let Some((size, align)) = self.by_value(holder, index) => {
                    vec![Passing::ByValue { size: size as u32, align }]
                }
                Form::Int(..32) if holder.attribute(Some(index), "signext").is_some() => vec![Passing::Signed],
                _ => ty.passings(self)?,
            });
        }
        passing.extend(result.passings(self)?);
        Ok(Signature { parameters, results, variadic, passing })
    }

    pub fn steps(self, gep: Value) -> Supported<Steps> {
        let mut steps = Steps { offset: 0, scaled: Vec::new() };
        let mut ty = gep.indexed_type();
        for position in 1..gep.operand_count() {
            let index = gep.operand(position);
            let bytes = if position > 1 && matches!(ty.form(), Form::Struct(_)) {
                let field = index.member(0).unwrap_or(index).small_int().unwrap_or(0);
                let bytes = self.offset_of(ty, field);
                ty = ty.member(field);
                bytes
            } else {
                if ty.form() == Form::Other {
                    return unsupported(format!("an array of `{ty}`"));
                }
                ty = if position > 1 { ty.member(0) } else { ty };
                let Some(number) = index.small_int() else {
                    steps.scaled.push((index, self.size_of(ty)));
                    continue;
                };
                (index.ty().bits()?.signed(number.into()) as u64).wrapping_mul(self.size_of(ty))
            };
            steps.offset = steps.offset.wrapping_add(bytes as i64);
        }
        Ok(steps)
    }
}
