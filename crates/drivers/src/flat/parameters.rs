//! What each parameter of the function under test gets: as `--param` says, or as its type and its name suggest.

use super::types::{MOST_BYTES, Parameter, Type};
use crate::Param;
use serde::{Deserialize, Serialize};

/// The bounds that are inferred: of a string or a run of bytes, and of an array of anything larger.
pub const BYTES: u32 = 8;
pub const ELEMENTS: usize = 4;
/// An inferred bound may grow to so many bytes, which is libFuzzer's default, or to twice its size.
const LONGEST: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// Of the value, or of what the pointer points to.
    pub ty: Type,
    #[serde(rename = "supply")]
    pub kind: ArgumentKind,
}

/// `most` counts elements, and `length` is the position of the parameter that gets their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArgumentKind {
    Value,
    /// A pointer to one value.
    Object,
    /// A pointer to exactly this many.
    Buffer(usize),
    Slice {
        most: usize,
        length: usize,
    },
    /// A pointer to characters and their terminator.
    Text {
        most: usize,
        ascii: bool,
        length: Option<usize>,
    },
    Length,
    Null,
}

impl ArgumentKind {
    pub fn length(self) -> Option<usize> {
        match self {
            Self::Slice { length, .. } => Some(length),
            Self::Text { length, .. } => length,
            _ => None,
        }
    }

    /// The bound on the number of elements, if that number is chosen.
    pub fn most(self) -> Option<usize> {
        match self {
            Self::Slice { most, .. } | Self::Text { most, .. } => Some(most),
            _ => None,
        }
    }
}

impl Argument {
    /// The `--param` that gives this.
    pub fn param(&self) -> Param {
        let bytes = |count: usize| (count * self.ty.size()) as u32;
        match (self.kind, &self.ty) {
            (ArgumentKind::Value, Type::Bool { .. }) => Param::Bool,
            (ArgumentKind::Value, Type::Float { .. } | Type::Extended) => Param::Float,
            (ArgumentKind::Value, Type::Char | Type::Int { .. }) => Param::Int,
            (ArgumentKind::Value, _) => Param::Auto,
            (ArgumentKind::Object, _) => Param::Object,
            (ArgumentKind::Buffer(count), _) => Param::Buffer(bytes(count)),
            (ArgumentKind::Text { most, ascii: true, .. }, _) => Param::Str(bytes(most)),
            (ArgumentKind::Text { most, .. } | ArgumentKind::Slice { most, .. }, _) => Param::Bytes(bytes(most)),
            (ArgumentKind::Length, _) => Param::Length,
            (ArgumentKind::Null, _) => Param::Null,
        }
    }
}

/// The first of the arguments that have the same length as the one at `position`. Its choice holds for all.
pub fn leader(arguments: &[Argument], position: usize) -> usize {
    let length = arguments[position].kind.length().unwrap_or(position);
    arguments.iter().position(|argument| argument.kind.length() == Some(length)).unwrap_or(position)
}

/// An error says what is in the way, and the fix.
pub fn arguments(parameters: &[Parameter], given: &[Param]) -> Result<Vec<Argument>, String> {
    let params = complete(parameters, given)?;
    let lengths = lengths(&params);
    let mut arguments = Vec::new();
    for (position, parameter) in parameters.iter().enumerate() {
        let (name, param) = (name(parameters, position), params[position]);
        if param == Param::Length && !lengths.contains(&Some(position)) {
            return Err(format!("`{name}` is the length of nothing; give a pointer beside it `bytes:N` or `str:N`"));
        }
        let (ty, kind) = kind(parameter, param, lengths[position]).map_err(|why| format!("`{name}` {why}"))?;
        arguments.push(Argument { name, ty, kind });
    }
    // Those that share a length get the least of their bounds, and none that the length's type cannot hold.
    for position in 0..arguments.len() {
        let Some(length) = lengths[position] else { continue };
        let sharing = arguments.iter().filter(|argument| argument.kind.length() == Some(length));
        let least =
            sharing.filter_map(|argument| argument.kind.most()).fold(greatest_of(&arguments[length].ty), usize::min);
        if let ArgumentKind::Slice { most, .. } | ArgumentKind::Text { most, .. } = &mut arguments[position].kind {
            *most = least;
        }
    }
    Ok(arguments)
}

/// The greatest length that a parameter of this type is given.
fn greatest_of(ty: &Type) -> usize {
    (1 << (8 * ty.size().min(4) - usize::from(ty.is_signed()))) - 1
}

/// The most elements that the argument at `position` can have if its bound grows.
pub fn longest(arguments: &[Argument], position: usize) -> usize {
    let Argument { ty, kind, .. } = &arguments[leader(arguments, position)];
    let (most, size) = (kind.most().unwrap_or(0), ty.size().max(1));
    let greatest: usize = kind.length().map_or(usize::MAX, |length| greatest_of(&arguments[length].ty));
    // One byte chooses a length of up to 255, and then has no value to spare for a longer one.
    if most == 255 { most } else { (LONGEST / size).max(2 * most).min(MOST_BYTES / size).min(greatest).max(most) }
}

fn name(parameters: &[Parameter], position: usize) -> String {
    parameters[position].name.clone().unwrap_or_else(|| format!("arg{}", position + 1))
}

/// The `given` ones in their places, with `auto` for those that the user has left out.
pub fn spread(parameters: &[Parameter], given: &[Param]) -> Vec<Param> {
    let mut rest = given.iter().copied();
    let is_given = |position| given.len() == parameters.len() || !has_owner(parameters, position);
    (0..parameters.len()).map(|it| is_given(it).then(|| rest.next()).flatten().unwrap_or(Param::Auto)).collect()
}

/// One `Param` for each parameter. The user may leave out those of all the lengths, or all.
pub fn complete(parameters: &[Parameter], given: &[Param]) -> Result<Vec<Param>, String> {
    let all = parameters.len();
    let is_length = |position| has_owner(parameters, position);
    let others = (0..all).filter(|&position| !is_length(position)).count();
    if ![0, all, others].contains(&given.len()) {
        let or_fewer = if others < all { format!(", or {others} without the lengths") } else { String::new() };
        return Err(format!("it takes one --param for each parameter, which makes {all}{or_fewer}"));
    }
    let (mut rest, mut params) = (given.iter().copied(), Vec::new());
    for (position, parameter) in parameters.iter().enumerate() {
        let param = if given.len() == all || !is_length(position) { rest.next() } else { None };
        let follows_bytes = matches!(params.last(), Some(Param::Bytes(_)));
        params.push(match param.unwrap_or(Param::Auto) {
            Param::Auto if is_length(position) => Param::Length,
            Param::Auto => {
                infer(parameters, position).map_err(|why| format!("`{}` {why}", name(parameters, position)))?
            }
            Param::Int if follows_bytes && (is_length(position) || parameter.name.is_none()) => Param::Length,
            param => param,
        });
    }
    // A length that was only inferred is a plain number if the user has given its pointer a fixed size.
    let owned = lengths(&params);
    for position in (0..all).filter(|&position| given.len() != all || given[position] == Param::Auto) {
        if params[position] == Param::Length && !owned.contains(&Some(position)) {
            params[position] = Param::Int;
        }
    }
    Ok(params)
}

/// For each parameter, the position of its length. A length serves the `bytes` since the length before it. Without
/// any it serves a string just before it, or else what comes just after it.
fn lengths(params: &[Param]) -> Vec<Option<usize>> {
    let (mut lengths, mut start) = (vec![None; params.len()], 0);
    let is_sized = |at: usize| matches!(params.get(at), Some(Param::Bytes(_) | Param::Str(_)));
    for length in (0..params.len()).filter(|&at| params[at] == Param::Length) {
        let free = (start..length).filter(|&at| lengths[at].is_none());
        let mut owners: Vec<_> = free.filter(|&at| matches!(params[at], Param::Bytes(_))).collect();
        if owners.is_empty() {
            let beside = [length.wrapping_sub(1), length + 1];
            owners.extend(beside.into_iter().find(|&at| is_sized(at) && lengths[at].is_none()));
        }
        owners.into_iter().for_each(|at| lengths[at] = Some(length));
        start = length;
    }
    lengths
}

fn pointee(parameters: &[Parameter], position: usize) -> Option<&Type> {
    match &parameters.get(position)?.ty {
        Type::Pointer(pointee) => Some(pointee),
        _ => None,
    }
}

/// Whether the names and types suggest that `length` counts what `pointer` points to.
fn is_pair(parameters: &[Parameter], pointer: usize, length: usize) -> bool {
    let (Some(pointee), Some(count)) = (pointee(parameters, pointer), parameters.get(length)) else { return false };
    let lower = |parameter: &Parameter| parameter.name.as_deref().unwrap_or_default().to_lowercase();
    let (name, of) = (lower(count), lower(&parameters[pointer]));
    let counts = ["n", "nb", "sz", "cnt", "cap", "capacity", "nmemb"].contains(&name.as_str())
        || ["len", "size", "count", "bytes"].iter().any(|word| name.contains(word))
        || name.starts_with("num_")
        || name.strip_prefix('n').is_some_and(|rest| rest.starts_with('_') || rest == of);
    matches!(count.ty, Type::Int { .. })
        && match pointee {
            Type::Char => counts,
            Type::Void | Type::Int { size: 1, .. } => counts || count.is_size,
            Type::Record { .. } => counts && (of.len() > 2 && of.ends_with('s') || of.starts_with("arr")),
            _ => counts && !["out", "result", "ret"].contains(&of.as_str()),
        }
}

/// The position of the length that goes with a pointer: after it and others of its type, or else just before it.
pub fn length_of(parameters: &[Parameter], pointer: usize) -> Option<usize> {
    let own = pointee(parameters, pointer)?;
    let after = (pointer..).find(|&at| pointee(parameters, at) != Some(own))?;
    let before =
        pointer.checked_sub(1).filter(|&at| *own != Type::Char && !is_pair(parameters, at.wrapping_sub(1), at));
    [Some(after), before].into_iter().flatten().find(|&length| is_pair(parameters, pointer, length))
}

fn has_owner(parameters: &[Parameter], position: usize) -> bool {
    (0..parameters.len()).any(|pointer| length_of(parameters, pointer) == Some(position))
}

fn infer(parameters: &[Parameter], position: usize) -> Result<Param, String> {
    const OF_BYTES: &str = "say with --param what it is: `bytes:N` with a `length`, `str:N` or `buffer:N`";
    let Some(pointee) = pointee(parameters, position) else { return Ok(Param::Auto) };
    let is_counted = |at| length_of(parameters, at).is_some();
    match (pointee, length_of(parameters, position)) {
        (Type::Char, Some(length)) if length > position + 1 => {
            Err(format!("may be a string, or have `{}` bytes; {OF_BYTES}", name(parameters, length)))
        }
        // A later length would claim it as `bytes`.
        (Type::Char, None) if (position..parameters.len()).any(is_counted) => Ok(Param::Str(BYTES)),
        (Type::Char, None) => Ok(Param::Bytes(BYTES)),
        (_, Some(_)) if pointee.size() <= 1 => Ok(Param::Bytes(BYTES)),
        (_, Some(_)) => Ok(Param::Bytes(pointee.size().saturating_mul(ELEMENTS).min(MOST_BYTES) as u32)),
        (_, None) if *pointee == Type::Void || pointee.is_byte() => {
            Err(format!("points to an unknown number of bytes; {OF_BYTES}"))
        }
        (_, None) => Ok(Param::Object),
    }
}

/// An error continues a sentence that starts with the parameter's name.
fn kind(parameter: &Parameter, param: Param, length: Option<usize>) -> Result<(Type, ArgumentKind), String> {
    let unfit = |fitting: &str| Err(format!("cannot take `--param {param}`; give it {fitting}"));
    let Type::Pointer(pointee) = &parameter.ty else {
        if let Some(what) = parameter.ty.obstacle(false) {
            return Err(format!("has {what}; write a harness"));
        }
        return match (param, scalar(&parameter.ty, param)) {
            (Param::Length, _) if matches!(parameter.ty, Type::Int { .. }) => {
                Ok((parameter.ty.clone(), ArgumentKind::Length))
            }
            (_, Some(ty)) => Ok((ty, ArgumentKind::Value)),
            (_, None) => unfit("`auto`, since it is no pointer and has another type"),
        };
    };
    let element = if **pointee == Type::Void { &Type::Int { size: 1, signed: false } } else { pointee };
    if param == Param::Null {
        return Ok((Type::Void, ArgumentKind::Null));
    } else if let Some(what) = element.obstacle(false).or((element.size() == 0).then(|| "nothing".into())) {
        let inside = if matches!(element, Type::Record { .. }) { "a structure that has " } else { "" };
        return Err(format!("points to {inside}{what}; give it `--param null`, or write a harness"));
    }
    let count = |bytes: u32| bytes as usize / element.size();
    let kind = match (param, length) {
        (Param::Bytes(bytes) | Param::Buffer(bytes), _) if bytes > 0 && count(bytes) == 0 => {
            return unfit(&format!("at least the {} bytes of one element", element.size()));
        }
        (Param::Bytes(bytes), Some(length)) => ArgumentKind::Slice { most: count(bytes), length },
        (Param::Bytes(bytes), None) if *element == Type::Char => {
            ArgumentKind::Text { most: count(bytes), ascii: false, length }
        }
        (Param::Bytes(bytes) | Param::Buffer(bytes), _) => ArgumentKind::Buffer(count(bytes)),
        (Param::Str(bytes), _) if element.is_byte() => ArgumentKind::Text { most: count(bytes), ascii: true, length },
        (Param::Object, _) if **pointee != Type::Void => ArgumentKind::Object,
        _ => match scalar(pointee, param).filter(|_| !pointee.is_byte()) {
            Some(ty) => return Ok((ty, ArgumentKind::Object)),
            None if element.is_byte() => return unfit("`bytes:N`, `str:N` or `buffer:N`"),
            None => return unfit("`object`, `bytes:N` or `buffer:N`"),
        },
    };
    Ok((element.clone(), kind))
}

/// The values that `param` allows of a type, as a type.
fn scalar(ty: &Type, param: Param) -> Option<Type> {
    match (param, ty) {
        (Param::Int, &Type::Enum { size, signed, .. }) => Some(Type::Int { size, signed }),
        (Param::Bool, Type::Char | Type::Int { size: ..=8, .. }) => Some(Type::Bool { size: ty.size() }),
        (Param::Auto, _)
        | (Param::Int, Type::Char | Type::Int { .. })
        | (Param::Int | Param::Bool, Type::Bool { .. })
        | (Param::Float, Type::Float { .. } | Type::Extended) => Some(ty.clone()),
        _ => None,
    }
}
