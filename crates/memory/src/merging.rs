//! The memories of two processes as one. A heap block that only one has exists under a condition, and one that has
//! two sizes gets a symbolic one.

use crate::address::Window;
use crate::{Limit, Memory, Object, Origin, Value};
use anabranch_expr::{Expr, Width};

impl Memory {
    /// Leaves the bytes that both have to the caller.
    pub fn merge_from(&mut self, other: &Memory, windows: &[Window], selector: &Expr) {
        self.merge_history(other);
        let exists = |object: Option<&Object>| match object {
            Some(object) => object.exists.clone().unwrap_or_else(|| Expr::bool(true)),
            None => Expr::bool(false),
        };
        for &window in windows {
            let theirs = other.object(window);
            let exists = Expr::ite(selector, &exists(self.object(window)), &exists(theirs));
            match (self.object_mut(window), theirs) {
                (Some(ours), Some(theirs)) => ours.merge_from(theirs, selector),
                (None, Some(theirs)) => _ = self.insert(theirs.clone()),
                (_, None) => {}
            }
            if let Some(object) = self.object_mut(window) {
                object.exists = Some(exists).filter(|exists| exists.as_constant() != Some(1));
            }
        }
    }
}

impl Object {
    fn is_argument(&self) -> bool {
        matches!(self.limit, Some(Limit::Argument { .. }))
    }

    fn has_size_of(&self, other: &Object) -> bool {
        let same_limit = self.is_argument() || self.size_value() == other.size_value();
        same_limit && self.contents.capacity() == other.contents.capacity()
    }

    pub fn can_merge(&self, other: &Object) -> bool {
        let fields = |it: &Object| (it.base, it.origin, it.read_only, it.is_argument(), it.form, it.allocator);
        // A variable whose scope has not begun is as good as one whose scope has ended.
        let is_open = |it: &Object| it.in_scope && it.scope_has_begun;
        fields(self) == fields(other)
            && self.zones == other.zones
            && (self.in_scope == other.in_scope || is_open(self) == is_open(other))
            && (matches!(self.origin, Origin::Heap(_)) || self.has_size_of(other))
            && self.contents.can_merge(&other.contents)
    }

    pub fn has_form_of(&self, other: &Object) -> bool {
        let fields = |it: &Object| (it.size, it.in_scope, it.scope_has_begun);
        fields(self) == fields(other)
            && self.exists == other.exists
            && self.has_size_of(other)
            && self.contents.has_log_of(&other.contents)
    }

    fn merge_from(&mut self, other: &Object, selector: &Expr) {
        if !self.is_argument() && self.size_value() != other.size_value() {
            let size = Value::select(selector, &self.size_value(), &other.size_value(), Width::W64);
            self.limit = Some(Limit::Size(size.expr(Width::W64)));
        }
        self.size = self.size.min(other.size);
        self.in_scope &= other.in_scope;
        self.scope_has_begun |= other.scope_has_begun;
        self.contents.merge_from(&other.contents, selector);
    }
}
