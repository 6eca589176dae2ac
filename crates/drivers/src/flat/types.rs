//! C's types, as far as a harness needs them: their layout, and which bits of them are valid.

use serde::{Deserialize, Serialize};

pub use crate::description::MOST_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Type {
    Void,
    Bool {
        size: usize,
    },
    /// Plain `char`, which is what text is made of.
    Char,
    Int {
        size: usize,
        signed: bool,
    },
    Enum {
        size: usize,
        signed: bool,
        names: Vec<(String, i64)>,
    },
    Float {
        size: usize,
    },
    /// A `long double` by itself. It is made from a double, and shown as one.
    Extended,
    Pointer(Box<Type>),
    Array(Box<Type>, usize),
    /// `name` is the whole spelling, such as `struct point`.
    Record {
        name: String,
        size: usize,
        is_union: bool,
        members: Vec<Member>,
    },
    /// What a harness cannot make, as a phrase.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Empty for an anonymous structure or union.
    pub name: String,
    pub ty: Type,
    /// In bits, as is the width.
    pub offset: usize,
    pub width: usize,
}

pub struct Parameter {
    /// `None` without debug information.
    pub name: Option<String>,
    pub ty: Type,
    /// Whether the type is spelled `size_t`, or the like.
    pub is_size: bool,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
}

/// A part of an object, with its place in bits.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub ty: &'a Type,
    pub offset: usize,
    pub width: usize,
}

impl Signature {
    pub fn of_fuzz_target() -> Self {
        let unsigned = |size| Type::Int { size, signed: false };
        let data = Parameter { name: Some("data".into()), ty: Type::Pointer(unsigned(1).into()), is_size: false };
        let size = Parameter { name: Some("size".into()), ty: unsigned(8), is_size: true };
        Self { parameters: vec![data, size], result: Type::Int { size: 4, signed: true } }
    }
}

impl Type {
    pub fn size(&self) -> usize {
        match self {
            Self::Void | Self::Other(_) => 0,
            Self::Char => 1,
            Self::Pointer(_) | Self::Extended => 8,
            Self::Array(element, count) => element.size().saturating_mul(*count),
            Self::Bool { size }
            | Self::Int { size, .. }
            | Self::Enum { size, .. }
            | Self::Float { size }
            | Self::Record { size, .. } => *size,
        }
    }

    pub fn is_byte(&self) -> bool {
        matches!(self, Self::Char | Self::Int { size: 1, .. })
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Char | Self::Int { signed: true, .. } | Self::Enum { signed: true, .. })
    }

    /// What keeps a harness from making a value of this type, or from reading one, as a phrase.
    pub fn obstacle(&self, may_have_pointers: bool) -> Option<String> {
        match self {
            Self::Other(what) => Some(what.clone()),
            _ if self.size() > MOST_BYTES => Some(format!("more than {MOST_BYTES} bytes")),
            Self::Pointer(_) if !may_have_pointers => Some("a pointer".into()),
            Self::Array(element, _) => element.obstacle(may_have_pointers),
            Self::Record { members, .. } => members.iter().find_map(|member| {
                let what = member.ty.obstacle(may_have_pointers)?;
                let is_inner = matches!(member.ty, Self::Record { .. });
                Some(if is_inner { what } else { format!("{what} in its member `{}`", member.name) })
            }),
            _ => None,
        }
    }

    pub fn whole(&self) -> Part<'_> {
        Part { ty: self, offset: 0, width: 8 * self.size() }
    }
}

impl<'a> Part<'a> {
    pub fn member(self, member: &'a Member) -> Self {
        Self { ty: &member.ty, offset: self.offset + member.offset, width: member.width }
    }

    /// The members of a record, or the elements of an array.
    pub fn children(self) -> Vec<Self> {
        match self.ty {
            Type::Record { members, .. } => members.iter().map(|member| self.member(member)).collect(),
            Type::Array(ty, count) => {
                let width = 8 * ty.size();
                (0..*count).map(|index| Self { ty, offset: self.offset + index * width, width }).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The numbers and pointers that it is made of. A union is either one part, or all of its members.
    pub fn scalars(self, opens_unions: bool) -> Vec<Self> {
        match self.ty {
            Type::Record { is_union: true, .. } if !opens_unions => vec![self],
            Type::Record { .. } | Type::Array(..) => {
                self.children().into_iter().flat_map(|child| child.scalars(opens_unions)).collect()
            }
            _ => vec![self],
        }
    }

    pub fn bytes(self) -> std::ops::Range<usize> {
        self.offset / 8..(self.offset + self.width).div_ceil(8)
    }

    /// The bits of a scalar in `object`.
    pub fn read(self, object: &[u8]) -> u128 {
        let bit = |at: usize| object.get(at / 8).map_or(0, |byte| u128::from(byte >> (at % 8) & 1));
        (0..self.width.min(128)).map(|index| bit(self.offset + index) << index).sum()
    }

    /// Sets a scalar's bits in `object`, where they are zero.
    pub fn write(self, object: &mut [u8], bits: u128) {
        for (index, at) in (self.offset..).take(self.width.min(128)).enumerate() {
            object.get_mut(at / 8).into_iter().for_each(|byte| *byte |= ((bits >> index) as u8 & 1) << (at % 8));
        }
    }

    /// An integer's sign and magnitude.
    pub fn integer(self, object: &[u8]) -> (bool, u128) {
        let (bits, spare) = (self.read(object), 128 - self.width.clamp(1, 128));
        let extended = (bits << spare) as i128 >> spare;
        if self.ty.is_signed() && extended < 0 { (true, extended.unsigned_abs()) } else { (false, bits) }
    }
}
