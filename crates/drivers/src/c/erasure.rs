//! From declared types to the flat ones, which have only a layout and know nothing behind an inner pointer.

use crate::declarations::{Declarations, Function, Ty, TypeId};
use crate::flat::types::{Member, Parameter, Signature, Type};

impl Declarations {
    pub(super) fn signature(&self, function: &Function) -> Signature {
        let is_size =
            |id| self.aliases(id).any(|it| matches!(&self[it], Ty::Alias { name, .. } if name.ends_with("size_t")));
        let parameters = function.parameters.iter();
        let parameters =
            parameters.map(|it| Parameter { name: it.name.clone(), ty: self.outer(it.ty), is_size: is_size(it.ty) });
        Signature { parameters: parameters.collect(), result: self.outer(function.result) }
    }

    /// The type of a parameter or a result. Only here does it matter what a pointer points to.
    pub(super) fn outer(&self, id: TypeId) -> Type {
        match self.plain(id) {
            Ty::Pointer(to) => Type::Pointer(self.inner(*to).into()),
            Ty::Float { size: 16 } => Type::Extended,
            _ => self.inner(id),
        }
    }

    pub(super) fn inner(&self, id: TypeId) -> Type {
        let other = |what: &str| Type::Other(what.to_owned());
        match self.plain(id) {
            Ty::Void | Ty::Alias { .. } | Ty::Const(_) => Type::Void,
            Ty::Bool => Type::Bool { size: 1 },
            Ty::Char => Type::Char,
            &Ty::Int { size, signed, .. } => Type::Int { size, signed },
            Ty::Float { size: 16 } => other("a `long double`"),
            &Ty::Float { size } => Type::Float { size },
            Ty::Enum { size, names, .. } => {
                Type::Enum { size: *size, signed: self.is_signed(id), names: names.clone() }
            }
            Ty::Pointer(_) => Type::Pointer(Type::Void.into()),
            Ty::Reference { .. } => other("a reference"),
            Ty::Array(_, 0) => other("an array of unknown length"),
            Ty::Array(element, count) => Type::Array(self.inner(*element).into(), *count),
            Ty::Function { .. } => other("a function"),
            Ty::Other(what) => other(what),
            Ty::Record(record) if record.is_declared_only => other("a type that is only declared"),
            Ty::Record(record)
                if !record.is_trivial || record.tag.as_ref().is_some_and(|it| it.starts_with("std::")) =>
            {
                other("a C++ class")
            }
            Ty::Record(record) => {
                let typedef = self.aliases(id).find_map(|it| match &self[it] {
                    Ty::Alias { name, .. } if !name.is_empty() => Some(name.clone()),
                    _ => None,
                });
                let (keyword, tag) = (if record.is_union { "union" } else { "struct" }, record.tag.as_deref());
                let members = record.members.iter().map(|it| {
                    let ty = self.inner(it.ty);
                    Member {
                        name: it.name.clone(),
                        offset: it.offset,
                        width: it.bits.unwrap_or(ty.size().saturating_mul(8)),
                        ty,
                    }
                });
                Type::Record {
                    name: typedef.unwrap_or_else(|| format!("{keyword} {}", tag.unwrap_or("{...}"))),
                    size: record.size,
                    is_union: record.is_union,
                    members: members.collect(),
                }
            }
        }
    }
}
