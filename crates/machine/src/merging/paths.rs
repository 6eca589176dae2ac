//! Two paths as one.

use crate::{Engine, Path};
use anabranch_expr::Expr;
use anabranch_solver::Joined;

/// Keeps sums of multiplicities finite.
const MOST_PATHS: f64 = 1e290;

impl Path {
    pub fn can_merge(&self, other: &Path) -> bool {
        let is_free = |path: &Path| !path.following && !path.doomed && !path.is_inexact && path.result.is_none();
        let is_alike = (self.input_bytes, self.coverage.hlpc.node) == (other.input_bytes, other.coverage.hlpc.node)
            && self.has_left_model == other.has_left_model;
        is_free(self) && is_free(other) && is_alike && self.inputs.equals(&other.inputs) && self.has_history_of(other)
    }

    /// Takes in the inputs of a path that shares none with this one. Returns a condition that holds for this path's
    /// own inputs, and not for the other's.
    pub fn merge_from(&mut self, other: &Path, engine: &mut Engine) -> Expr {
        match (self.proved, other.proved) {
            (Some(_), None) => (self.proved, self.model) = (None, other.model.clone()),
            (Some(proved), _) => self.proved = Some(proved.min(self.condition.common_prefix(&other.condition))),
            (None, _) => {}
        }
        let Joined { condition, selector } = engine.solver.join(&self.condition, &other.condition);
        self.condition = condition;
        self.was_concretized |= other.was_concretized;
        self.may_overflow_stack |= other.may_overflow_stack;
        self.fixed = self.fixed.union(other.fixed);
        self.coverage.hlpc.is_inexact |= other.coverage.hlpc.is_inexact;
        self.preferences.unite(&other.preferences);
        self.coverage.untested.merge_from(&other.coverage.untested, &selector, &engine.hooks.coverage);
        self.set_multiplicity(self.multiplicity() + other.multiplicity());
        selector
    }

    /// An upper estimate of the paths that this one stands for.
    pub fn multiplicity(&self) -> f64 {
        1.0 + self.merged_paths
    }

    pub fn set_multiplicity(&mut self, paths: f64) {
        let inputs = 256f64.powi(self.input_bytes.clamp(1, 1024) as i32);
        self.merged_paths = paths.min(inputs).min(MOST_PATHS) - 1.0;
    }

    pub fn is_merged(&self) -> bool {
        self.merged_paths > 0.0
    }
}
