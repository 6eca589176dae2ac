//! The arguments of a flat call as values with shapes, so that one notation serves the exported tests of all calls.

use super::plan::{Body, Planned};
use crate::Notation;
use crate::declarations::{Declarations, Ty, TypeId};
use anabranch_results::{Form, Input, Test, Value};

/// `None` if the call is not flat, or the test does not fit it.
pub fn flat_values(all: &Declarations, notation: Notation, planned: &Planned, test: &Test) -> Option<Vec<Input>> {
    use crate::flat::parameters::{ArgumentKind, leader};
    let (Some(call), Body::Call(step)) = (&planned.entry.flat, &planned.body) else { return None };
    let contents = Some(crate::flat::values::raw(&call.arguments, &test.inputs)?.1)
        .filter(|it| it.len() == call.arguments.len())?;
    let value = |(at, argument): (usize, &crate::flat::parameters::Argument)| {
        let (bytes, ty) = (&contents[at], step.arguments[at].value.ty);
        let to = all.pointee(ty).unwrap_or(ty);
        let elements = || {
            bytes
                .chunks(argument.ty.size().max(1))
                .map(|it| Input::of("", read(all, notation, to, it, 0, None)))
                .collect()
        };
        let leader = leader(&call.arguments, at);
        Input::of(
            argument.name.clone(),
            match argument.kind {
                ArgumentKind::Null => Value::Null,
                ArgumentKind::Length => {
                    Value::integer((contents[leader].len() / call.arguments[leader].ty.size().max(1)) as i128)
                }
                ArgumentKind::Value => read(all, notation, ty, bytes, 0, None),
                ArgumentKind::Text { .. } => Value::Str(bytes.clone()),
                ArgumentKind::Object => Value::composite(Form::Pointer, all.spell_value(notation, to), elements()),
                _ if argument.ty.is_byte() => Value::Bytes(bytes.clone()),
                _ => Value::composite(Form::List, format!("{}[]", all.spell_value(notation, to)), elements()),
            },
        )
    };
    Some(call.arguments.iter().enumerate().map(value).collect())
}

/// A value without pointers, at so many bits into an object.
fn read(
    all: &Declarations,
    notation: Notation,
    ty: TypeId,
    object: &[u8],
    offset: usize,
    bits: Option<usize>,
) -> Value {
    let bytes = object.get(offset / 8..).unwrap_or_default();
    match all.plain(ty) {
        Ty::Array(element, count) if all.is_byte(*element) => {
            Value::composite(Form::List, "", vec![Input::new("", &bytes[..bytes.len().min(*count)])])
        }
        Ty::Array(element, count) => {
            let each =
                (0..*count).map(|at| read(all, notation, *element, object, offset + 8 * at * all.size(*element), None));
            Value::composite(Form::List, "", each.map(|it| Input::of("", it)).collect())
        }
        Ty::Record(record) => {
            let widest = record.members.iter().rev().max_by_key(|it| all.size(it.ty));
            let members: Vec<_> =
                if record.is_union { widest.into_iter().collect() } else { record.members.iter().collect() };
            let each = members.into_iter().filter(|it| it.bits.is_none() || !it.name.is_empty());
            let each = each
                .map(|it| Input::of(it.name.clone(), read(all, notation, it.ty, object, offset + it.offset, it.bits)));
            Value::composite(Form::Record, all.spell_value(notation, ty), each.collect())
        }
        plain => {
            // A harness makes a `long double` from a double.
            let size = if matches!(plain, Ty::Float { size: 16 }) { 8 } else { all.size(ty).clamp(1, 16) };
            let (width, (tag, of)) = (bits.unwrap_or(8 * size).clamp(1, 128), all.leaf(notation, ty));
            let word = bytes.iter().take(16).rev().fold(0_u128, |high, &byte| high << 8 | u128::from(byte));
            let high = word >> (offset % 8) << (128 - width);
            let number =
                if all.is_signed(ty) { (high as i128 >> (128 - width)) as u128 } else { high >> (128 - width) };
            match crate::nodes::Node::read(&format!("\x1f{tag}\x1f{of}"), &number.to_le_bytes()[..size]) {
                Some(crate::nodes::Node::Leaf(leaf)) => leaf.value,
                _ => Value::Unknown,
            }
        }
    }
}
