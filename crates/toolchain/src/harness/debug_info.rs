//! Reads a function's signature from a listing: from its debug information, else from LLVM's own types.

use super::types::{Member, Parameter, Signature, Type};
use crate::listing::Listing;
use std::collections::HashMap;

/// Well-formed types are far shallower. This ends a cycle in a damaged file.
const MOST_DEPTH: u32 = 64;

/// An error says what is in the way, and the cure.
pub fn signature(listing: &Listing, name: &str) -> Result<Signature, String> {
    let header = listing.definition(name).and_then(|definition| definition.lines().next()).unwrap_or_default();
    if header.contains(" fastcc ") {
        return Err("an optimiser has changed how it is called; compile it with -O0".into());
    }
    let numbered = listing.text().lines().filter(|line| line.starts_with('!'));
    let metadata = Metadata(numbered.filter_map(|line| line.split_once(" = ")).collect());
    let subprogram = header.split_once(" !dbg ").and_then(|(_, rest)| rest.split(' ').next());
    subprogram
        .and_then(|subprogram| metadata.signature(subprogram))
        .or_else(|| lowered_signature(header))
        .ok_or_else(|| "its types are not known; compile it with -g".into())
}

/// Splits at the commas that are outside of quotes and brackets, up to the bracket that closes the list.
fn items(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, byte) in list.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'{' => depth += 1,
            b')' | b'}' if depth > 0 => depth -= 1,
            b',' if depth > 0 => {}
            b',' | b')' | b'}' => {
                items.extend(Some(list[start..at].trim()).filter(|item| !item.is_empty()));
                start = at + 1;
                if byte != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    items
}

/// Such as `!DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)`.
#[derive(Clone, Copy)]
struct Node<'a>(&'a str);

impl<'a> Node<'a> {
    fn field(self, name: &str) -> Option<&'a str> {
        let value =
            items(self.0.split_once('(')?.1).into_iter().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
        value.map(|value| value.trim_matches('"'))
    }

    fn number(self, name: &str) -> usize {
        self.field(name).and_then(|value| value.parse().ok()).unwrap_or(0)
    }

    fn tag(self) -> &'a str {
        self.field("tag").and_then(|tag| tag.strip_prefix("DW_TAG_")).unwrap_or_default()
    }

    fn has_flag(self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.contains(flag))
    }
}

/// The nodes by their names, such as `!12`.
struct Metadata<'a>(HashMap<&'a str, &'a str>);

impl<'a> Metadata<'a> {
    fn node(&self, name: &str) -> Option<Node<'a>> {
        self.0.get(name).copied().map(Node)
    }

    fn follow(&self, node: Node, field: &str) -> Option<Node<'a>> {
        self.node(node.field(field)?)
    }

    /// The entries of the list in `field`. One that is `null` is `None`.
    fn list(&self, node: Node, field: &str) -> Vec<Option<Node<'a>>> {
        let list = self.follow(node, field).and_then(|list| list.0.split_once('{'));
        list.map_or(Vec::new(), |(_, list)| items(list).into_iter().map(|name| self.node(name)).collect())
    }

    fn signature(&self, subprogram: &str) -> Option<Signature> {
        let types = self.list(self.follow(self.node(subprogram)?, "type")?, "types");
        let (&result, parameters) = types.split_first()?;
        let scope = format!("scope: {subprogram},");
        let variables = self.0.values().filter(|node| node.contains(&scope) && node.starts_with("!DILocalVariable"));
        let names: HashMap<_, _> =
            variables.map(|&node| (Node(node).number("arg"), Node(node).field("name"))).collect();
        // `null` stands for the `...` of a variadic function.
        let parameters = (1..).zip(parameters.iter().flatten()).map(|(position, &node)| Parameter {
            name: names.get(&position).copied().flatten().map(str::to_owned),
            ty: self.outer_type(Some(node)),
            is_size: self.aliases(node).any(|node| node.field("name").is_some_and(|name| name.ends_with("size_t"))),
        });
        Some(Signature { parameters: parameters.collect(), result: self.outer_type(result) })
    }

    /// The node, and those that it is a typedef or a qualified form of.
    fn aliases(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let next = |&node: &Node<'a>| is_alias(node).then(|| self.follow(node, "baseType"))?;
        std::iter::successors(Some(node), next).take(MOST_DEPTH as usize)
    }

    /// The type of a parameter or a result. Only here does it matter what a pointer points to.
    fn outer_type(&self, node: Option<Node<'a>>) -> Type {
        match node.and_then(|node| self.aliases(node).last()) {
            Some(plain) if plain.tag() == "pointer_type" => {
                Type::Pointer(self.ty(self.follow(plain, "baseType"), 0).into())
            }
            Some(plain) if plain.field("name") == Some("long double") => Type::Extended,
            _ => self.ty(node, 0),
        }
    }

    fn ty(&self, node: Option<Node<'a>>, depth: u32) -> Type {
        let plain = node.and_then(|node| self.aliases(node).last()).filter(|&plain| !is_alias(plain));
        let (Some(node), Some(plain)) = (node, plain) else { return Type::Void };
        let (size, base) = (plain.number("size") / 8, || self.ty(self.follow(plain, "baseType"), depth + 1));
        match plain.tag() {
            _ if depth > MOST_DEPTH => Type::Other("a type that is nested too deeply".into()),
            _ if plain.0.starts_with("!DIBasicType") => basic_type(plain),
            _ if plain.0.starts_with("!DISubroutineType") => Type::Other("a function".into()),
            _ if plain.has_flag("DIFlagVector") => Type::Other("a vector".into()),
            _ if plain.has_flag("DIFlagFwdDecl") => Type::Other("a type that is only declared".into()),
            _ if plain.has_flag("DIFlagNonTrivial") => Type::Other("a C++ class".into()),
            "pointer_type" => Type::Pointer(Type::Void.into()),
            "enumeration_type" => {
                let enumerator = |node: Node| {
                    Some((node.field("name")?.to_owned(), node.field("value")?.parse::<i128>().ok()? as i64))
                };
                let names = self.list(plain, "elements").into_iter().flatten().filter_map(enumerator).collect();
                Type::Enum { size, signed: base().is_signed(), names }
            }
            "array_type" => self.list(plain, "elements").into_iter().flatten().rfold(base(), |element, range| {
                match range.field("count").and_then(|count| count.parse().ok()) {
                    Some(count @ 1..) => Type::Array(element.into(), count),
                    _ => Type::Other("an array of unknown length".into()),
                }
            }),
            tag @ ("structure_type" | "union_type") => {
                let is_union = tag == "union_type";
                let keyword = if is_union { "union" } else { "struct" };
                let alias = self.aliases(node).find(|node| node.tag() == "typedef").and_then(|node| node.field("name"));
                let own = || format!("{keyword} {}", plain.field("name").unwrap_or("{...}"));
                let members = self.list(plain, "elements").into_iter().flatten();
                let members = members.filter(|node| matches!(node.tag(), "member" | "inheritance"));
                let members = members.map(|node| self.member(node, depth)).collect();
                Type::Record { name: alias.map_or_else(own, str::to_owned), size, is_union, members }
            }
            _ => Type::Other("a type that C does not have".into()),
        }
    }

    fn member(&self, node: Node<'a>, depth: u32) -> Member {
        let ty = self.ty(self.follow(node, "baseType"), depth + 1);
        let width = if node.has_flag("DIFlagBitField") { node.number("size") } else { ty.size().saturating_mul(8) };
        Member { name: node.field("name").unwrap_or_default().to_owned(), ty, offset: node.number("offset"), width }
    }
}

fn is_alias(node: Node) -> bool {
    matches!(node.tag(), "typedef" | "const_type" | "volatile_type" | "restrict_type" | "atomic_type")
}

fn basic_type(node: Node) -> Type {
    let (name, size) = (node.field("name").unwrap_or_default(), node.number("size") / 8);
    match (node.field("encoding").and_then(|encoding| encoding.strip_prefix("DW_ATE_")), size) {
        _ if name == "char" => Type::Char,
        _ if name.contains("_BitInt") => Type::Other("a `_BitInt`".into()),
        (Some("boolean"), 1) => Type::Bool { size },
        (Some("signed" | "signed_char"), 1 | 2 | 4 | 8 | 16) => Type::Int { size, signed: true },
        (Some("unsigned" | "unsigned_char" | "UTF"), 1 | 2 | 4 | 8 | 16) => Type::Int { size, signed: false },
        (Some("float"), 4 | 8) => Type::Float { size },
        _ => Type::Other(format!("a `{name}`")),
    }
}

/// From a line such as `define i32 @f(ptr noundef %0, i8 zeroext %1)`. `None` if a structure is passed.
fn lowered_signature(header: &str) -> Option<Signature> {
    let (result, rest) = header.split_once('@')?;
    let ty = |words: &str| {
        let signed = !words.contains("zeroext");
        words.split(' ').find_map(|word| match word {
            "void" => Some(Type::Void),
            "ptr" => Some(Type::Pointer(Type::Void.into())),
            "i1" => Some(Type::Bool { size: 1 }),
            "i8" | "i16" | "i32" | "i64" | "i128" => {
                Some(Type::Int { size: word[1..].parse::<usize>().ok()? / 8, signed })
            }
            "float" => Some(Type::Float { size: 4 }),
            "double" => Some(Type::Float { size: 8 }),
            "x86_fp80" => Some(Type::Extended),
            _ => None,
        })
    };
    let parameters = items(rest.split_once('(')?.1);
    let is_aggregate = |words: &&str| ["{", "<", "byval(", "sret("].iter().any(|sign| words.contains(sign));
    if parameters.iter().chain([&result]).any(is_aggregate) {
        return None;
    }
    let parameter = |words: &str| Some(Parameter { name: None, ty: ty(words)?, is_size: false });
    let parameters = parameters.into_iter().filter(|&words| words != "...").map(parameter).collect::<Option<_>>()?;
    Some(Signature { parameters, result: ty(result)? })
}
