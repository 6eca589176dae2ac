//! Which way a path goes at a symbolic condition. All kinds of execution share the instructions, and differ only here.

use crate::{Outcome, Path, PathSolver, Reason, Stop};
use anabranch_expr::Expr;
use anabranch_solver::Answer;

/// A condition is never constant, and never mentions uninitialised bytes. A choice among many values, such as an
/// address, is a series of decisions on "the value is that of the model".
pub trait Brancher: Sync {
    /// The condition's value on this path. [`Stop::Fork`] says that the other value has a path of its own.
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop>;

    /// The same at a branch instruction, where the path need not be known to be feasible afterwards.
    fn branch(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        self.decide(solver, condition)
    }

    /// If not, the machine halts before whatever needs the solver or a model.
    fn may_query(&self) -> bool {
        true
    }

    /// Whether addresses, lengths and deep expressions take their values from the model, and no other input matters.
    fn pins(&self) -> bool {
        false
    }
}

/// Symbolic execution: the path forks if the solver finds both sides feasible.
pub struct Forking;

/// Forks at each branch without a query. A side is pending until something needs its model.
pub struct Lazy;

/// Lazy, and never asks the solver. Veritesting and summaries run so.
pub struct Speculative;

/// Concolic execution: the path follows its model, and each decision goes into the trace of the execution mode.
pub struct Tracing;

/// The same, but the path gets no condition, and whatever would be expensive is pinned. Only the trace is of use afterwards.
pub struct Pinning;

/// Follows the model and notes nothing. It serves each path that has given up all other inputs.
pub(crate) struct Concrete;

/// The model's value for a condition, and the constraint that says so.
fn side_of_model(solver: &PathSolver, condition: &Expr) -> (bool, Expr) {
    if solver.holds(condition) { (true, condition.clone()) } else { (false, condition.not()) }
}

impl Brancher for Forking {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        if let Some(value) = solver.path.condition.implies(condition) {
            return Ok(value);
        }
        solver.need_model()?;
        let value = solver.holds(condition);
        let (taken, other) =
            if value { (condition.clone(), condition.not()) } else { (condition.not(), condition.clone()) };
        let mut sibling = match solver.ask_or_halt(&other)? {
            Answer::Unsat => return Ok(value),
            Answer::Sat(model) => Path { model, ..solver.path.clone() },
            Answer::Unknown if let Some(sibling) = solver.sibling_around(&other) => sibling,
            Answer::Unknown => {
                solver.unless_stopped(Answer::Unknown)?;
                solver.leave_out(Reason::SolverTimeout, "the solver gave up on one side of a branch");
                solver.path.condition.push(taken);
                return Err(Stop::Pause);
            }
            Answer::Failure(what) => return Err(Outcome::Misuse(what).into()),
            Answer::Fault(what) => return Err(Outcome::Fault(what).into()),
        };
        sibling.condition.push(other);
        solver.sibling = Some(sibling);
        solver.path.condition.push(taken);
        Err(Stop::Fork)
    }
}

impl Brancher for Lazy {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        Forking.decide(solver, condition)
    }

    fn branch(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        let known = &solver.path.condition;
        let condition = known.simplify(condition);
        if let Some(value) = known.implies(&condition).or_else(|| known.states(&condition)) {
            return Ok(value);
        }
        let ((_, taken), mut sibling) = (side_of_model(solver, &condition), solver.path.clone());
        sibling.proved.get_or_insert(known.len());
        sibling.condition.push(taken.not());
        solver.path.condition.push(taken);
        solver.sibling = Some(sibling);
        Err(Stop::Fork)
    }
}

impl Brancher for Speculative {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        Lazy.decide(solver, condition)
    }

    fn branch(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        Lazy.branch(solver, condition)
    }

    fn may_query(&self) -> bool {
        false
    }
}

impl Brancher for Tracing {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        if let Some(value) = solver.path.condition.implies(condition) {
            return Ok(value);
        }
        solver.need_model()?;
        let (value, taken) = side_of_model(solver, condition);
        solver.mode.trace.iter_mut().for_each(|trace| trace.note(solver.path.condition.len(), taken.clone()));
        solver.path.condition.push(taken);
        Ok(value)
    }
}

impl Brancher for Pinning {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        let (value, taken) = side_of_model(solver, condition);
        solver.mode.trace.iter_mut().for_each(|trace| trace.note(0, taken.clone()));
        Ok(value)
    }

    fn pins(&self) -> bool {
        true
    }
}

impl Brancher for Concrete {
    fn decide(&self, solver: &mut PathSolver, condition: &Expr) -> Result<bool, Stop> {
        Ok(solver.holds(condition))
    }
}
