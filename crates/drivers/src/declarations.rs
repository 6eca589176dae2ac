//! The functions of a program in C or C++ with their types, as its debug information has them.

use serde::{Deserialize, Serialize};

/// Well-formed chains of aliases are far shorter. This ends a cycle in a damaged file.
const MOST_ALIASES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TypeId(pub usize);

#[derive(Default, Serialize, Deserialize)]
pub struct Declarations {
    pub types: Vec<Ty>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Ty {
    Void,
    Bool,
    /// Plain `char`, which is what text is made of.
    Char,
    Int {
        name: String,
        size: usize,
        signed: bool,
    },
    Float {
        size: usize,
    },
    Enum {
        tag: Option<String>,
        size: usize,
        base: TypeId,
        names: Vec<(String, i64)>,
    },
    /// A typedef. Without a name, a qualifier that does not matter here.
    Alias {
        name: String,
        to: TypeId,
    },
    Const(TypeId),
    Pointer(TypeId),
    Reference {
        to: TypeId,
        is_rvalue: bool,
    },
    /// One of unknown length has none.
    Array(TypeId, usize),
    Record(Record),
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
    },
    /// What a harness cannot make, as a phrase.
    Other(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// With its namespaces, and without `struct`.
    pub tag: Option<String>,
    pub size: usize,
    pub is_union: bool,
    pub is_declared_only: bool,
    pub is_trivial: bool,
    pub is_abstract: bool,
    /// Whether a header of the system declares it.
    pub is_system: bool,
    pub members: Vec<Member>,
    /// Those arguments of its template that are types.
    pub arguments: Vec<TypeId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    /// Empty for a base class, and for an anonymous structure or union.
    pub name: String,
    pub ty: TypeId,
    /// In bits.
    pub offset: usize,
    /// The width of a bit-field.
    pub bits: Option<usize>,
    pub is_public: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub symbol: String,
    /// As the source has it, with its class and its namespaces.
    pub name: String,
    pub file: String,
    /// Which of the program's inputs defines it.
    pub unit: usize,
    pub is_public: bool,
    pub role: Role,
    /// Without `this`.
    pub parameters: Vec<Parameter>,
    pub result: TypeId,
    /// What keeps it from being called at all, and how to get round that.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Free,
    Static(TypeId),
    Constructor(TypeId),
    Method { class: TypeId, is_const: bool },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: TypeId,
}

pub fn integer_name(size: usize, signed: bool) -> String {
    let sign = if signed { "" } else { "u" };
    if size == 16 { format!("__{sign}int128_t") } else { format!("{sign}int{}_t", 8 * size) }
}

impl std::ops::Index<TypeId> for Declarations {
    type Output = Ty;

    fn index(&self, id: TypeId) -> &Ty {
        &self.types[id.0]
    }
}

impl Declarations {
    /// Adds those of another input. A function that is here already, as an inline one may be, is not added again.
    pub fn append(&mut self, mut other: Self, unit: usize) {
        let first = self.types.len();
        let shift = |id: &mut TypeId| id.0 += first;
        for ty in &mut other.types {
            match ty {
                Ty::Enum { base: id, .. } | Ty::Alias { to: id, .. } | Ty::Reference { to: id, .. } => shift(id),
                Ty::Const(id) | Ty::Pointer(id) | Ty::Array(id, _) => shift(id),
                Ty::Record(it) => it.members.iter_mut().map(|it| &mut it.ty).chain(&mut it.arguments).for_each(shift),
                Ty::Function { result, parameters } => parameters.iter_mut().chain([result]).for_each(shift),
                _ => {}
            }
        }
        self.types.append(&mut other.types);
        for mut function in other.functions {
            function.parameters.iter_mut().map(|it| &mut it.ty).chain([&mut function.result]).for_each(shift);
            if let Role::Static(class) | Role::Constructor(class) | Role::Method { class, .. } = &mut function.role {
                shift(class);
            }
            if !function.is_public || !self.functions.iter().any(|it| it.is_public && it.symbol == function.symbol) {
                self.functions.push(Function { unit, ..function });
            }
        }
    }

    /// The type, and those that it is a typedef or a qualified form of.
    pub fn aliases(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        let next = |&id: &TypeId| if let Ty::Alias { to, .. } | Ty::Const(to) = self[id] { Some(to) } else { None };
        std::iter::successors(Some(id), next).take(MOST_ALIASES)
    }

    pub fn plain_id(&self, id: TypeId) -> TypeId {
        self.aliases(id).last().unwrap_or(id)
    }

    pub fn plain(&self, id: TypeId) -> &Ty {
        &self[self.plain_id(id)]
    }

    pub fn is_const(&self, id: TypeId) -> bool {
        self.aliases(id).any(|it| matches!(self[it], Ty::Const(_)))
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        if let Ty::Pointer(to) = self.plain(id) { Some(*to) } else { None }
    }

    /// What a reference refers to, or else the type itself.
    pub fn referent(&self, id: TypeId) -> TypeId {
        if let Ty::Reference { to, .. } = self.plain(id) { *to } else { id }
    }

    pub fn record(&self, id: TypeId) -> Option<&Record> {
        if let Ty::Record(record) = self.plain(id) { Some(record) } else { None }
    }

    pub fn is_byte(&self, id: TypeId) -> bool {
        matches!(self.plain(id), Ty::Char | Ty::Int { size: 1, .. })
    }

    pub fn is_integer(&self, id: TypeId) -> bool {
        matches!(self.plain(id), Ty::Int { size: ..=8, .. })
    }

    pub fn is_signed(&self, id: TypeId) -> bool {
        let base = if let Ty::Enum { base, .. } = self.plain(id) { *base } else { id };
        matches!(self.plain(base), Ty::Char | Ty::Int { signed: true, .. })
    }

    pub fn size(&self, id: TypeId) -> usize {
        match self.plain(id) {
            Ty::Bool | Ty::Char => 1,
            Ty::Pointer(_) | Ty::Reference { .. } => 8,
            Ty::Int { size, .. } | Ty::Float { size } | Ty::Enum { size, .. } | Ty::Record(Record { size, .. }) => {
                *size
            }
            Ty::Array(element, count) => self.size(*element).saturating_mul(*count),
            _ => 0,
        }
    }

    /// The name of the typedef of a record or an enumeration.
    pub fn typedef_of(&self, id: TypeId) -> Option<&str> {
        self.types.iter().find_map(|ty| match ty {
            Ty::Alias { name, to } if *to == id && !name.is_empty() => Some(name.as_str()),
            _ => None,
        })
    }

    /// What a record is known by in all inputs.
    pub fn identity(&self, id: TypeId) -> Option<&str> {
        self.record(id)?.tag.as_deref().or_else(|| self.typedef_of(self.plain_id(id)))
    }

    pub fn is_same_record(&self, a: TypeId, b: TypeId) -> bool {
        self.identity(a).is_some_and(|name| self.identity(b) == Some(name))
    }

    /// Whether a pointer is among the parts of a value.
    pub fn has_pointers(&self, id: TypeId) -> bool {
        match self.plain(id) {
            Ty::Array(element, _) => self.has_pointers(*element),
            Ty::Record(record) => !record.is_trivial || record.members.iter().any(|it| self.has_pointers(it.ty)),
            ty => matches!(ty, Ty::Pointer(_) | Ty::Reference { .. }),
        }
    }
}
