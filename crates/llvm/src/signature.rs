//! Reads a function's signature: from its debug information, or else from LLVM's own types.

use crate::api::{self, DebugFlag, DebugKind, DebugNode, Form, Kind, Module, Value};
use anabranch_drivers::types::{Member, Parameter, Signature, Type};
use anabranch_ir::FloatType;

/// Well-formed types are far shallower. This ends a cycle in a damaged file.
const MOST_DEPTH: usize = 64;

/// An error says what is in the way of calling the function, and how to get round it.
pub fn signature(module: Module, name: &str) -> Result<Signature, String> {
    let function = module.function(name).filter(|it| it.kind() == Kind::Function).ok_or("it is no function")?;
    let (result, parameters, is_variadic) = function.content_type().prototype();
    if is_variadic {
        return Err("it takes variable arguments; write a harness that passes some".into());
    }
    if !function.has_c_convention() {
        return Err("an optimiser has changed how it is called; compile it with -O0".into());
    }
    let lowered = || {
        let parameter =
            |(index, &ty)| Some(Parameter { name: None, ty: lowered_type(function, Some(index), ty)?, is_size: false });
        let parameters = (0..).zip(&parameters).map(parameter).collect::<Option<_>>()?;
        Some(Signature { parameters, result: lowered_type(function, None, result)? })
    };
    source_signature(module, function)
        .or_else(lowered)
        .ok_or_else(|| "its types are not known; compile it with -g".into())
}

fn source_signature(module: Module, function: Value) -> Option<Signature> {
    let (types, names) = (module.source_types(function)?, module.parameter_names(function));
    let (&result, parameters) = types.split_first()?;
    let parameters = (1..).zip(parameters.iter().flatten()).map(|(position, &node)| Parameter {
        name: names.iter().find(|(at, _)| *at == position).map(|(_, name)| name.clone()),
        ty: outer_type(Some(node)),
        is_size: aliases(node).any(|alias| alias.name().is_some_and(|name| name.ends_with("size_t"))),
    });
    Some(Signature { parameters: parameters.collect(), result: outer_type(result) })
}

fn is_alias(node: DebugNode) -> bool {
    matches!(node.kind(), DebugKind::Typedef | DebugKind::Qualified)
}

/// The node, and those that it is a typedef or a qualified form of.
fn aliases(node: DebugNode) -> impl Iterator<Item = DebugNode> {
    std::iter::successors(Some(node), |&node| node.base_type().filter(|_| is_alias(node))).take(MOST_DEPTH)
}

/// The type of a parameter or a result. Only here does it matter what a pointer points to.
fn outer_type(node: Option<DebugNode>) -> Type {
    match node.and_then(|node| aliases(node).last()) {
        Some(plain) if plain.kind() == DebugKind::Pointer => Type::Pointer(inner_type(plain.base_type(), 0).into()),
        Some(plain) if plain.name().as_deref() == Some("long double") => Type::Extended,
        _ => inner_type(node, 0),
    }
}

fn inner_type(node: Option<DebugNode>, depth: usize) -> Type {
    let plain = node.and_then(|node| aliases(node).last()).filter(|&plain| !is_alias(plain));
    let (Some(node), Some(plain)) = (node, plain) else { return Type::Void };
    let (size, base) = (plain.size_in_bits() / 8, || inner_type(plain.base_type(), depth + 1));
    match plain.kind() {
        _ if depth > MOST_DEPTH => Type::Other("a type that is nested too deeply".into()),
        DebugKind::Basic => basic_type(plain),
        DebugKind::Function => Type::Other("a function".into()),
        _ if plain.has_flag(DebugFlag::Vector) => Type::Other("a vector".into()),
        _ if plain.has_flag(DebugFlag::Declaration) => Type::Other("a type that is only declared".into()),
        _ if plain.has_flag(DebugFlag::NonTrivial) => Type::Other("a C++ class".into()),
        DebugKind::Pointer => Type::Pointer(Type::Void.into()),
        DebugKind::Enumeration => {
            let enumerators = plain.elements().into_iter().filter_map(DebugNode::enumerator);
            Type::Enum {
                size,
                signed: base().is_signed(),
                names: enumerators.map(|(name, it)| (name, it as i64)).collect(),
            }
        }
        DebugKind::Array => plain.elements().into_iter().rfold(base(), |element, range| match range.count() {
            Some(count @ 1..) => Type::Array(element.into(), count as usize),
            _ => Type::Other("an array of unknown length".into()),
        }),
        kind @ (DebugKind::Structure | DebugKind::Union) => {
            let (is_union, tag) = (kind == DebugKind::Union, plain.name().unwrap_or_else(|| "{...}".into()));
            let typedef = aliases(node).find(|alias| alias.kind() == DebugKind::Typedef).and_then(DebugNode::name);
            let name = typedef.unwrap_or_else(|| format!("{} {tag}", if is_union { "union" } else { "struct" }));
            let members = plain.elements().into_iter().filter(|it| it.kind() == DebugKind::Member);
            Type::Record { name, size, is_union, members: members.map(|it| member(it, depth)).collect() }
        }
        _ => Type::Other("a type that C does not have".into()),
    }
}

fn member(node: DebugNode, depth: usize) -> Member {
    let ty = inner_type(node.base_type(), depth + 1);
    let width = if node.has_flag(DebugFlag::BitField) { node.size_in_bits() } else { ty.size().saturating_mul(8) };
    Member { name: node.name().unwrap_or_default(), ty, offset: node.offset_in_bits(), width }
}

fn basic_type(node: DebugNode) -> Type {
    let (name, size) = (node.name().unwrap_or_default(), node.size_in_bits() / 8);
    match (node.encoding().as_deref().and_then(|encoding| encoding.strip_prefix("DW_ATE_")), size) {
        _ if name == "char" => Type::Char,
        _ if name.contains("_BitInt") => Type::Other("a `_BitInt`".into()),
        (Some("boolean"), 1) => Type::Bool { size },
        (Some("signed" | "signed_char"), 1 | 2 | 4 | 8 | 16) => Type::Int { size, signed: true },
        (Some("unsigned" | "unsigned_char" | "UTF"), 1 | 2 | 4 | 8 | 16) => Type::Int { size, signed: false },
        (Some("float"), 4 | 8) => Type::Float { size },
        _ => Type::Other(format!("a `{name}`")),
    }
}

/// The type of a parameter, or else of the result, without debug information. `None` if a structure is passed.
fn lowered_type(function: Value, parameter: Option<u32>, ty: api::Type) -> Option<Type> {
    let has = |attribute| {
        parameter.map_or_else(|| function.result_has(attribute), |_| function.attribute(parameter, attribute).is_some())
    };
    Some(match ty.form() {
        Form::Void => Type::Void,
        Form::Pointer if !has("byval") && !has("sret") => Type::Pointer(Type::Void.into()),
        Form::Int(1) => Type::Bool { size: 1 },
        Form::Int(bits @ (8 | 16 | 32 | 64 | 128)) => Type::Int { size: bits as usize / 8, signed: !has("zeroext") },
        Form::Float(FloatType::Single) => Type::Float { size: 4 },
        Form::Float(FloatType::Double) => Type::Float { size: 8 },
        Form::Float(FloatType::Extended) => Type::Extended,
        _ => return None,
    })
}
