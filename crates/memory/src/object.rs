//! One object: a variable, a heap block, a mapping or an argument.

use crate::Value;
use crate::{Blank, Bytes, Contents, Zones};
use anabranch_expr::Expr;
use anabranch_ir::{GlobalId, LocalId, Pc};
use anabranch_pack::Pack;
use triomphe::Arc;

#[derive(Clone, Pack)]
pub struct Object {
    pub base: u64,
    /// The bytes that the object has on every input of the path. Only a `limit` can allow more.
    pub size: u64,
    pub limit: Option<Limit>,
    pub form: Form,
    pub read_only: bool,
    pub zones: Zones,
    /// The address that the program sees in place of `base`, if this local shows how deep the stack is. Otherwise 0.
    pub stack_address: u64,
    /// What must free it, if it is a heap block.
    pub allocator: Allocator,
    pub in_scope: bool,
    /// Whether a scope of its variable was ever opened or closed. Until then it counts as in scope.
    pub scope_has_begun: bool,
    /// The condition under which a merged state has this heap block, if not all its inputs do.
    pub exists: Option<Expr>,
    pub origin: Origin,
    pub contents: Contents,
}

/// A size that depends on the input.
#[derive(Clone, Pack)]
pub enum Limit {
    Size(Expr),
    /// An argument ends at its first NUL. This is one of the strings that a process starts with.
    Argument {
        strings: Arc<Vec<Bytes>>,
        index: usize,
    },
}

/// What the contents hold beyond the object's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Form {
    /// Nothing.
    Exact,
    /// The spare capacity of a container, whose elements end at the size.
    Container,
    /// What an accepted access past the end finds there.
    Padded,
}

/// Each but `malloc` has the logarithm of the alignment that was asked for, or 0 if none was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Allocator {
    Malloc,
    New(u8),
    NewArray(u8),
    Rust(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Origin {
    Global(GlobalId),
    Local(LocalId),
    /// Allocated by this call in the user's code.
    Heap(Pc),
    Mapping(Pc),
    /// Put on the stack by the kernel: an argument, a variable of the environment, or the vectors of them.
    StartUp,
    /// The `argv` that `main` gets.
    ArgumentVector,
    /// The extra arguments of a variadic call.
    ExtraArguments,
}

impl Object {
    pub fn size_value(&self) -> Value {
        match &self.limit {
            Some(Limit::Size(size)) => size.clone().into(),
            _ => self.size.into(),
        }
    }

    #[inline]
    pub fn new(base: u64, size: u64, origin: Origin, blank: Blank) -> Self {
        Self {
            base,
            size,
            limit: None,
            form: Form::Exact,
            read_only: false,
            zones: Zones::default(),
            stack_address: 0,
            allocator: Allocator::Malloc,
            in_scope: true,
            scope_has_begun: false,
            exists: None,
            origin,
            contents: Contents::new(size, blank),
        }
    }

    /// One that holds just these bytes.
    pub fn holding(base: u64, bytes: &Bytes, origin: Origin) -> Self {
        let mut object = Self::new(base, bytes.len() as u64, origin, Blank::Zeros);
        object.contents.splice(&super::Offset::Known(0), bytes);
        object
    }

    /// Whether an access within `size`, and outside the zones, is legal on every input.
    #[inline]
    pub fn is_plain(&self, to_write: bool) -> bool {
        !(self.read_only && to_write) && self.in_scope && self.exists.is_none()
    }

    /// Whether an access to these bytes is legal on every input.
    pub fn allows(&self, bytes: std::ops::Range<u64>, to_write: bool) -> bool {
        self.is_plain(to_write) && bytes.end <= self.size && self.zones.forbidding(bytes, to_write).next().is_none()
    }
}
