//! Giving inputs their current values: where a query is too hard, an expression too deep, or a value must be concrete.

use crate::{Halt, Path, PathSolver, Reason, Stop, Value};
use anabranch_expr::{Expr, Model};
use anabranch_memory::uninit;
use anabranch_solver::{Answer, PathCondition};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Concretization {
    /// The path gets the constraint that keeps it exact.
    #[default]
    Sound,
    /// It does not, so a later model may take another path than it was solved for.
    Unsound,
    /// The path is dropped.
    Never,
}

impl PathSolver<'_> {
    /// Takes the model's value for an expression, and gives up the others.
    pub(crate) fn fix(&mut self, expr: &Expr, why: &str) -> Result<u64, Stop> {
        let expr = &uninit::as_zeros(expr);
        let value = expr.eval(&self.path.model);
        let same = expr.equals(&expr.with_value(value));
        if !self.always(&same)? && self.concretize_for(why)? {
            self.path.condition.push(same);
        }
        Ok(value as u64)
    }

    /// The model's value for an expression, with no constraint. The path may go on to inputs that give another, so its
    /// results come from a concrete run.
    pub(crate) fn take_example(&mut self, expr: &Expr) -> Result<u64, Stop> {
        let value = expr.eval(&self.path.model);
        if !self.always(&expr.equals(&expr.with_value(value)))? {
            self.concretize_for("the program took one example of a value")?;
            self.path.is_inexact = true;
        }
        Ok(value as u64)
    }

    /// The model's value for one that has grown too deep. Its inputs are fixed, which needs no query.
    #[cold]
    pub(crate) fn flatten(&mut self, value: &Value) -> Result<Value, Stop> {
        if self.pins() {
            return Ok(value.map(|expr| expr.with_value(self.eval(expr))));
        }
        self.need_model()?;
        let simplified = self.simplify(&value.map(uninit::as_zeros));
        let inputs = simplified.symbolic().map(Expr::inputs).unwrap_or_default();
        if !inputs.is_empty() && self.concretize_for("an expression is deeper than --max-expression-depth")? {
            inputs.into_iter().for_each(|input| self.path.condition.fix(input, self.path.model.byte(input)));
        }
        Ok(simplified.map(|expr| expr.with_value(expr.eval(&self.path.model))))
    }

    /// Notes that inputs are given up, and tells whether the path must get a constraint that says which.
    fn concretize_for(&mut self, why: &str) -> Result<bool, Stop> {
        if !self.path.following {
            self.unless_stopped(Answer::Unknown)?;
        }
        if self.can_be_unmerged() {
            return Err(self.halt(Halt::NeedsUnmerging));
        }
        if self.concretization == Concretization::Never {
            return Err(Stop::abandon(Reason::Concretization, format!("{why}, and --concretize never drops the path")));
        }
        self.leave_out(Reason::Concretization, why);
        self.path.was_concretized = true;
        self.path.is_inexact |= self.concretization == Concretization::Unsound;
        Ok(self.concretization == Concretization::Sound)
    }

    /// Answers a question that is too hard, with as few inputs fixed as will do. Returns the path with those fixed.
    pub fn solve_around(&mut self, question: &Expr) -> Option<(Model, PathCondition)> {
        let may_fix = self.concretization != Concretization::Never;
        may_fix.then(|| self.backend.solve_around(&self.path.condition, &self.path.model, question))?
    }

    /// The side of a fork on which `question` holds, if fixing some inputs finds one.
    pub(crate) fn sibling_around(&mut self, question: &Expr) -> Option<Path> {
        let (model, fixed) = self.solve_around(question)?;
        let mut sibling = Path { model, was_concretized: true, ..self.path.clone() };
        if self.concretization == Concretization::Sound {
            self.leave_out(Reason::Concretization, "a query was too hard until some inputs were fixed");
            sibling.condition = fixed;
        }
        Some(sibling)
    }
}
