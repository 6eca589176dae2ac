//! Values and calls as a C programmer would write them.

use super::{
    Call,
    parameters::{self, ArgumentKind},
    types::{Part, Type},
};
use anabranch_results::quote::{c_string, is_printable};

/// `contents` has the bytes of each argument.
pub fn call(call: &Call, contents: &[Vec<u8>]) -> String {
    let spell = |at: usize| {
        let (ty, bytes) = (&call.arguments[at].ty, &contents[at]);
        let count = |at: usize| contents[at].len().checked_div(call.arguments[at].ty.size()).unwrap_or(0);
        match call.arguments[at].kind {
            ArgumentKind::Null => "NULL".to_owned(),
            ArgumentKind::Length => count(parameters::leader(&call.arguments, at)).to_string(),
            ArgumentKind::Value => expression(ty, bytes),
            ArgumentKind::Object if matches!(ty, Type::Record { .. }) => format!("&{}", expression(ty, bytes)),
            ArgumentKind::Object => format!("&({}){{{}}}", type_name(ty), initializer(ty.whole(), bytes)),
            _ if ty.is_byte() => c_string(bytes),
            _ => format!(
                "({}[]){}",
                type_name(ty),
                initializer(Type::Array(ty.clone().into(), count(at)).whole(), bytes)
            ),
        }
    };
    format!("{}({})", call.function, (0..contents.len()).map(spell).collect::<Vec<_>>().join(", "))
}

pub fn expression(ty: &Type, bytes: &[u8]) -> String {
    match ty {
        Type::Void => "void".to_owned(),
        Type::Record { name, .. } => format!("({name}){}", initializer(ty.whole(), bytes)),
        _ => initializer(ty.whole(), bytes),
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Record { name, .. } => name.clone(),
        Type::Array(element, count) => format!("__typeof__({}[{count}])", type_name(element)),
        Type::Char => "char".to_owned(),
        Type::Bool { size: 1 } => "bool".to_owned(),
        Type::Float { size: 4 } => "float".to_owned(),
        Type::Float { .. } => "double".to_owned(),
        _ => match (ty.size(), ty.is_signed()) {
            (4, true) => "int".to_owned(),
            (4, false) => "unsigned".to_owned(),
            (16, signed) => format!("__{}int128_t", if signed { "" } else { "u" }),
            (size, signed) => format!("{}int{}_t", if signed { "" } else { "u" }, 8 * size),
        },
    }
}

fn initializer(part: Part, object: &[u8]) -> String {
    let bits = || part.read(object);
    match part.ty {
        Type::Array(element, _) if element.is_byte() => {
            let bytes = object.get(part.bytes()).unwrap_or_default();
            c_string(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
        }
        Type::Array(..) => {
            let elements: Vec<_> = part.children().into_iter().map(|element| initializer(element, object)).collect();
            format!("{{{}}}", elements.join(", "))
        }
        Type::Record { .. } => format!("{{{}}}", designators(part, object).join(", ")),
        // An address differs from build to build.
        Type::Pointer(_) => if bits() == 0 { "NULL" } else { "non-null" }.to_owned(),
        Type::Bool { size: 1 } => (bits() != 0).to_string(),
        Type::Float { size: 4 } => {
            let single = f32::from_bits(bits() as u32);
            non_finite(single.into()).unwrap_or_else(|| format!("{single:?}f"))
        }
        Type::Float { .. } | Type::Extended => {
            let double = f64::from_bits(bits() as u64);
            non_finite(double).unwrap_or_else(|| format!("{double:?}"))
        }
        Type::Char if is_printable(bits() as u8) && !b"'\\".contains(&(bits() as u8)) => {
            format!("'{}'", char::from(bits() as u8))
        }
        _ => {
            let (negative, magnitude) = part.integer(object);
            let low = if negative { magnitude.wrapping_neg() } else { magnitude } as i64;
            let names = if let Type::Enum { names, .. } = part.ty { &names[..] } else { &[] };
            let named = names.iter().find(|&&(_, value)| value == low).map(|(name, _)| name.clone());
            named.unwrap_or_else(|| format!("{}{magnitude}", if negative { "-" } else { "" }))
        }
    }
}

/// A union is spelled by its widest member.
fn designators(part: Part, object: &[u8]) -> Vec<String> {
    let Type::Record { members, is_union, .. } = part.ty else { return Vec::new() };
    let widest = members.iter().rev().max_by_key(|member| member.width);
    let shown = members.iter().filter(|&member| !is_union || Some(member) == widest);
    shown
        .flat_map(|member| match member.name.as_str() {
            "" => designators(part.member(member), object),
            name => vec![format!(".{name} = {}", initializer(part.member(member), object))],
        })
        .collect()
}

fn non_finite(value: f64) -> Option<String> {
    let name = if value.is_nan() {
        "NAN"
    } else if value < 0.0 {
        "-INFINITY"
    } else {
        "INFINITY"
    };
    (!value.is_finite()).then(|| name.to_owned())
}
