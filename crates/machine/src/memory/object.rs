//! One object: a variable, a heap block, a mapping or an argument.

use super::{Bytes, Contents};
use crate::Value;
use anabranch_expr::Expr;
use anabranch_ir::{GlobalId, LocalId, Pc};
use anabranch_pack::packed;
use triomphe::Arc;

#[derive(Clone)]
pub struct Object {
    pub base: u64,
    /// The bytes that the object has on every input of the path. Only a `limit` can allow more.
    pub size: u64,
    pub limit: Option<Limit>,
    pub protection: Protection,
    pub in_scope: bool,
    /// Whether a scope of its variable was ever opened or closed. Until then it counts as in scope.
    pub scope_has_begun: bool,
    /// The condition under which a merged state has this heap block, if not all its inputs do.
    pub exists: Option<Expr>,
    pub origin: Origin,
    pub contents: Contents,
}

packed!(Object { base, size, limit, protection, in_scope, scope_has_begun, exists, origin, contents });

/// A size that depends on the input.
#[derive(Clone)]
pub enum Limit {
    Size(Expr),
    /// An argument ends at its first NUL. This is one of the strings that a process starts with.
    Argument {
        strings: Arc<Vec<Bytes>>,
        index: usize,
    },
}

packed!(enum Limit { Size(a), Argument { strings, index } });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    None,
    Read,
    ReadWrite,
}

packed!(
    enum Protection {
        None,
        Read,
        ReadWrite,
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Global(GlobalId),
    Local(LocalId),
    /// Allocated by this call in the user's code.
    Heap(Pc),
    Mapping(Pc),
    /// Put on the stack by the kernel: arguments, the environment, and the vectors of them.
    StartUp,
    /// The extra arguments of a variadic call.
    ExtraArguments,
}

packed!(
    enum Origin {
        Global(a),
        Local(a),
        Heap(a),
        Mapping(a),
        StartUp,
        ExtraArguments,
    }
);

impl Object {
    pub fn size_value(&self) -> Value {
        match &self.limit {
            Some(Limit::Size(size)) => size.clone().into(),
            _ => self.size.into(),
        }
    }

    pub fn new(base: u64, size: u64, origin: Origin) -> Self {
        let contents = Contents::new(size);
        let (limit, protection) = (None, Protection::ReadWrite);
        Self { base, size, limit, protection, in_scope: true, scope_has_begun: false, exists: None, origin, contents }
    }

    /// Whether an access within `size` is legal on every input.
    pub fn is_plain(&self, to_write: bool) -> bool {
        let allowed = self.protection == Protection::ReadWrite || self.protection == Protection::Read && !to_write;
        allowed && self.in_scope && self.exists.is_none()
    }
}
