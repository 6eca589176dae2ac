//! The names of types, in a form that can stand before a variable's name.

use crate::Notation;
use crate::declarations::{Declarations, Function, Role, Ty, TypeId};

/// The types of the C++ library that a harness can make and show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    String,
    StringView,
    Vector,
    Span,
    Optional,
    Array,
    Function,
}

const STANDARD: [(&str, Standard); 7] = [
    ("std::basic_string<char,", Standard::String),
    ("std::basic_string_view<char,", Standard::StringView),
    ("std::vector<", Standard::Vector),
    ("std::span<", Standard::Span),
    ("std::optional<", Standard::Optional),
    ("std::array<", Standard::Array),
    ("std::function<", Standard::Function),
];

/// A typedef that says more than what it stands for, and that every compiler has.
fn is_common(name: &str) -> bool {
    let width = name.trim_start_matches('u').strip_prefix("int").and_then(|rest| rest.strip_suffix("_t"));
    name == "size_t" || width.is_some_and(|width| ["8", "16", "32", "64"].contains(&width))
}

impl Declarations {
    /// With the type of its elements.
    pub(super) fn standard(&self, id: TypeId) -> Option<(Standard, TypeId)> {
        let record = self.record(id)?;
        let (_, kind) =
            STANDARD.into_iter().find(|(start, _)| record.tag.as_ref().is_some_and(|it| it.starts_with(start)))?;
        let has_fixed_extent = kind == Standard::Span && record.size == 8;
        Some((kind, *record.arguments.first().filter(|_| !has_fixed_extent)?))
    }

    /// Without its own `const`.
    pub(super) fn spell_value(&self, notation: Notation, id: TypeId) -> String {
        let is_named =
            |&it: &TypeId| matches!(&self[it], Ty::Alias { name, to } if is_common(name) && !self.is_const(*to));
        self.spell(notation, self.aliases(id).find(is_named).unwrap_or(self.plain_id(id)))
    }

    pub(super) fn spell(&self, notation: Notation, id: TypeId) -> String {
        let spell = |id: &TypeId| self.spell(notation, *id);
        let tagged = |keyword: &str, tag: &Option<String>| match (tag.as_deref(), self.typedef_of(id)) {
            (Some(name), _) if notation == Notation::Cxx => name.replace("(anonymous namespace)::", ""),
            (Some(tag), _) => format!("{keyword} {tag}"),
            (None, Some(name)) => name.to_owned(),
            (None, None) => format!("{keyword} unnamed_{}", id.0),
        };
        match &self[id] {
            Ty::Void | Ty::Other(_) => "void".to_owned(),
            Ty::Bool => "bool".to_owned(),
            Ty::Char => "char".to_owned(),
            Ty::Int { name, .. } => name.clone(),
            Ty::Float { size } => ["float", "double", "long double"][(size / 8).min(2)].to_owned(),
            Ty::Enum { tag, .. } => tagged("enum", tag),
            Ty::Alias { name, .. } if is_common(name) => name.clone(),
            Ty::Alias { to, .. } => spell(to),
            Ty::Const(to) if self.pointee(*to).is_some() => spell(to) + "const",
            Ty::Const(to) => format!("const {}", spell(to)),
            Ty::Pointer(to) => declaration(&spell(to), "*"),
            Ty::Reference { to, is_rvalue } => declaration(&spell(to), if *is_rvalue { "&&" } else { "&" }),
            Ty::Array(element, count) => format!("__typeof__({}[{count}])", spell(element)),
            Ty::Function { result, parameters } => {
                let list =
                    if parameters.is_empty() { "void".into() } else { self.list(notation, parameters.iter().copied()) };
                format!("__typeof__({}({list}))", spell(result))
            }
            Ty::Record(record) => match self.standard(id) {
                Some((Standard::String, _)) => "std::string".to_owned(),
                Some((Standard::StringView, _)) => "std::string_view".to_owned(),
                Some((Standard::Array, of)) => {
                    format!("std::array<{}, {}>", spell(&of), record.size / self.size(of).max(1))
                }
                _ => match record.tag.as_deref().and_then(|tag| tag.split_once('<')) {
                    Some((name, _)) if self.standard(id).is_some() => {
                        format!("{name}<{}>", spell(&record.arguments[0]))
                    }
                    Some(("std::pair", _)) => {
                        format!("std::pair<{}>", self.list(notation, record.arguments.iter().copied()))
                    }
                    _ => tagged(if record.is_union { "union" } else { "struct" }, &record.tag),
                },
            },
        }
    }

    fn list(&self, notation: Notation, types: impl Iterator<Item = TypeId>) -> String {
        types.map(|it| self.spell(notation, it)).collect::<Vec<_>>().join(", ")
    }

    /// The name with the types of its parameters, which tells overloads apart.
    pub(super) fn overload(&self, function: &Function) -> String {
        let qualifier = if matches!(function.role, Role::Method { is_const: true, .. }) { " const" } else { "" };
        format!(
            "{}({}){qualifier}",
            function.name,
            self.list(Notation::Cxx, function.parameters.iter().map(|it| it.ty))
        )
    }

    /// The enumerators, as the language names them from outside.
    pub(super) fn enumerators(&self, notation: Notation, id: TypeId) -> Vec<(String, i64)> {
        let Ty::Enum { tag, names, .. } = self.plain(id) else { return Vec::new() };
        let scope =
            tag.as_ref().filter(|_| notation == Notation::Cxx).map(|tag| format!("{tag}::")).unwrap_or_default();
        names.iter().map(|(name, value)| (format!("{scope}{name}"), *value)).collect()
    }

    /// The tag and the type of a scalar's node.
    pub(super) fn leaf(&self, notation: Notation, id: TypeId) -> (char, String) {
        let names: Vec<_> =
            self.enumerators(notation, id).iter().map(|(name, value)| format!("{name}={value}")).collect();
        let tag = match self.plain(id) {
            Ty::Bool => 'b',
            Ty::Char => 'c',
            Ty::Float { .. } => 'f',
            _ if !names.is_empty() => 'e',
            _ if self.is_signed(id) => 'i',
            _ => 'u',
        };
        (tag, names.join(";"))
    }
}

pub fn declaration(ty: &str, name: &str) -> String {
    if ty.ends_with(['*', '&']) { format!("{ty}{name}") } else { format!("{ty} {name}") }
}
