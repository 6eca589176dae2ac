//! A test's inputs in two forms: raw, as the harness makes them, and typed, as the user reads them.
//!
//! Raw, an argument is the choice of its length if it makes one, and then its bytes. Typed, it has one input for each
//! number, array and union in it, and its length is that of its bytes.

use super::{
    parameters::{self, Argument, ArgumentKind},
    types::{Part, Type},
};
use anabranch_results::{Input, Value};

/// Tells the harness's raw inputs from any that the program makes itself.
pub const RAW_NAME: &str = "__anabranch_argument";

/// The raw inputs that choose a length under the bound `most`. A small bound has one byte, with which the solver is
/// quickest. If such a bound has grown, the byte 255 says that the length follows in four bytes.
pub fn encode_length(most: usize, count: usize) -> Vec<Vec<u8>> {
    let long = (count as u32).to_le_bytes().to_vec();
    if most > 255 {
        vec![long]
    } else if most < 255 && count >= 255 {
        vec![vec![u8::MAX], long]
    } else {
        vec![vec![count as u8]]
    }
}

/// The bound of the length that the argument at `position` chooses, if it does.
fn choice(arguments: &[Argument], position: usize) -> Option<usize> {
    arguments[position].kind.most().filter(|_| parameters::leader(arguments, position) == position)
}

fn leaves<'a>(name: String, part: Part<'a>) -> Vec<(String, Part<'a>)> {
    let Type::Record { is_union: false, members, .. } = part.ty else { return vec![(name, part)] };
    let inner = |member: &str| if member.is_empty() { name.clone() } else { format!("{name}.{member}") };
    members.iter().flat_map(|member| leaves(inner(&member.name), part.member(member))).collect()
}

/// The typed inputs of an argument that is one value.
fn fields(argument: &Argument) -> Vec<(String, Part<'_>)> {
    leaves(argument.name.clone(), argument.ty.whole())
}

/// `None` if the run ended before the harness had made its inputs.
pub fn typed(arguments: &[Argument], raw: &[Input]) -> Option<Vec<Input>> {
    let (before, rest) = raw.split_at(raw.iter().position(|input| input.name == RAW_NAME)?);
    let (mut inputs, mut rest) = (before.to_vec(), rest.iter());
    for (position, argument) in arguments.iter().enumerate() {
        if let Some(most) = choice(arguments, position)
            && rest.next()?.bytes() == [u8::MAX]
            && most < 255
        {
            rest.next()?;
        }
        let name = argument.name.clone();
        match argument.kind {
            ArgumentKind::Length | ArgumentKind::Null => {}
            ArgumentKind::Text { ascii: true, .. } => {
                inputs.push(Input { name, value: Value::Str(rest.next()?.bytes().into()), passed: None })
            }
            ArgumentKind::Text { .. } | ArgumentKind::Slice { .. } | ArgumentKind::Buffer(_) => {
                inputs.push(Input::new(name, rest.next()?.bytes()));
            }
            ArgumentKind::Value | ArgumentKind::Object => {
                let object = rest.next()?.bytes();
                for (name, part) in fields(argument) {
                    inputs.push(Input { name, value: read(part, object)?, passed: None });
                }
            }
        }
    }
    inputs.extend(rest.cloned());
    Some(inputs)
}

/// The raw inputs, and the bytes of each argument. `None` if the inputs do not fit the arguments.
pub fn raw(arguments: &[Argument], typed: &[Input]) -> Option<(Vec<Input>, Vec<Vec<u8>>)> {
    let first = arguments.iter().find_map(|argument| match argument.kind {
        ArgumentKind::Length | ArgumentKind::Null => None,
        ArgumentKind::Value | ArgumentKind::Object => fields(argument).into_iter().next().map(|(name, _)| name),
        _ => Some(argument.name.clone()),
    });
    let start = first.map_or(Some(0), |first| typed.iter().position(|input| input.name == first));
    // The run ended before the call.
    let Some(start) = start else { return Some((typed.to_vec(), Vec::new())) };
    let (mut inputs, mut rest, mut contents) = (typed[..start].to_vec(), typed[start..].iter(), Vec::new());
    for (position, argument) in arguments.iter().enumerate() {
        let bytes = match argument.kind {
            ArgumentKind::Length | ArgumentKind::Null => {
                contents.push(Vec::new());
                continue;
            }
            ArgumentKind::Text { .. } | ArgumentKind::Slice { .. } | ArgumentKind::Buffer(_) => {
                rest.next()?.bytes().to_vec()
            }
            ArgumentKind::Value | ArgumentKind::Object => {
                let mut object = vec![0; argument.ty.size()];
                for (_, part) in fields(argument) {
                    write(part, &mut object, &rest.next()?.value)?;
                }
                object
            }
        };
        if let Some(most) = choice(arguments, position) {
            let count = bytes
                .len()
                .checked_div(argument.ty.size())
                .filter(|&count| count <= parameters::longest(arguments, position))?;
            inputs.extend(encode_length(most, count).into_iter().map(|bytes| Input::new(RAW_NAME, bytes)));
        }
        inputs.push(Input::new(RAW_NAME, bytes.clone()));
        contents.push(bytes);
    }
    inputs.extend(rest.cloned());
    Some((inputs, contents))
}

fn read(part: Part, object: &[u8]) -> Option<Value> {
    Some(match part.ty {
        Type::Array(..) | Type::Record { .. } => Value::Bytes(object.get(part.bytes())?.to_vec()),
        Type::Bool { .. } => Value::Bool(part.read(object) != 0),
        Type::Float { size: 4 } => Value::Float(widen(part.read(object) as u32)),
        Type::Float { .. } | Type::Extended => Value::Float(part.read(object) as u64),
        _ => {
            let (negative, magnitude) = part.integer(object);
            Value::Int { negative, magnitude }
        }
    })
}

/// `None` if the part cannot hold the value.
fn write(part: Part, object: &mut [u8], value: &Value) -> Option<()> {
    match *value {
        Value::Bytes(ref bytes) | Value::Str(ref bytes) => {
            object.get_mut(part.bytes()).filter(|place| place.len() == bytes.len())?.copy_from_slice(bytes);
        }
        Value::Bool(truth) => part.write(object, truth.into()),
        Value::Float(bits) => part.write(object, if part.width == 32 { narrow(bits).into() } else { bits.into() }),
        Value::Int { negative, magnitude } => {
            part.write(object, if negative { magnitude.wrapping_neg() } else { magnitude });
        }
        _ => return None,
    }
    (read(part, object)? == *value).then_some(())
}

/// The bits of the double that equals a float. A cast may change a NaN, so its sign and payload are moved by hand.
fn widen(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        float if float.is_nan() => u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29,
        float => f64::from(float).to_bits(),
    }
}

fn narrow(bits: u64) -> u32 {
    match f64::from_bits(bits) {
        double if double.is_nan() => ((bits >> 63) as u32) << 31 | 0xff << 23 | (bits >> 29) as u32 & 0x7f_ffff,
        double => (double as f32).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_keeps_its_bits_as_a_double() {
        for bits in (0..=u32::MAX).step_by(65_521).chain([0x7f80_0001, 0xffff_ffff, 0x8000_0000, 0xff80_0000]) {
            assert_eq!(narrow(widen(bits)), bits);
            assert_eq!(f64::from_bits(widen(bits)).is_nan(), f32::from_bits(bits).is_nan());
        }
    }
}
