//! The questions that a path asks about its inputs. Every fork and every dropped input starts here.

use crate::value::word;
use crate::{Concretization, Course, Gap, Halt, Manner, Outcome, Path, Reason, Stop, Value, unwritten};
use anabranch_expr::{Expr, Model, Width};
use anabranch_solver::{Answer, Solver};

/// The most values that one operand is forked over. Any others are dropped.
const MAX_SPLITS: u32 = 1024;
/// The most preferences that are tried for one test.
const MAX_PREFERENCES: usize = 256;
/// The conflicts that a query may take for each path that a merged one stands for, if it has an allowance.
const CONFLICTS_PER_PATH: f64 = 1_000.0;
/// A query that can be postponed also stops after this much work for each conflict of its allowance.
const WORK_PER_CONFLICT: u64 = 5_000;
/// A path that stands for more than these is never taken apart: they would never end.
const MOST_TO_TAKE_APART: f64 = 100_000.0;

pub struct Oracle<'a> {
    pub path: &'a mut Path,
    pub(crate) solver: &'a mut Solver,
    pub(crate) concretization: Concretization,
    pub(crate) gaps: &'a mut Vec<Gap>,
    pub(crate) course: &'a mut Course,
    /// The other side of the last fork.
    pub sibling: Option<Path>,
    /// Whether the running instruction may use uninitialised values, as zeros, and whether it has.
    pub(crate) accepts_unwritten: bool,
    pub(crate) has_accepted_unwritten: bool,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(
        path: &'a mut Path,
        solver: &'a mut Solver,
        gaps: &'a mut Vec<Gap>,
        course: &'a mut Course,
        concretization: Concretization,
    ) -> Self {
        Self {
            path,
            solver,
            gaps,
            course,
            concretization,
            sibling: None,
            accepts_unwritten: false,
            has_accepted_unwritten: false,
        }
    }

    pub(crate) fn can_be_taken_apart(&self) -> bool {
        self.path.is_merged() && self.path.multiplicity() <= MOST_TO_TAKE_APART
    }

    pub(crate) fn halt(&mut self, halt: Halt) -> Stop {
        self.course.halt = Some(halt);
        Stop::Pause
    }

    /// Whether [`Self::need_model`] would do nothing.
    pub(crate) fn has_model(&self) -> bool {
        self.course.manner != Manner::Confined && !self.path.is_pending()
    }

    /// Comes before anything that looks at the model. A pending path is shown to be feasible, or ends.
    #[inline]
    pub fn need_model(&mut self) -> Result<(), Stop> {
        if self.course.manner == Manner::Confined {
            return Err(self.halt(Halt::Blocked));
        }
        self.path.proved.map_or(Ok(()), |proved| self.confirm(proved))
    }

    fn confirm(&mut self, proved: usize) -> Result<(), Stop> {
        let condition = &self.path.condition;
        let rest = condition.since(proved).fold(Expr::bool(true), |all, next| all.and(next));
        if !self.holds(&rest) {
            let answer = self.solver.solve(&condition.prefix(proved), &self.path.model, &rest);
            let answer = self.unless_stopped(answer)?;
            self.path.model = model_of(answer, "the solver gave up on one side of a branch")?;
        }
        self.path.proved = None;
        Ok(())
    }

    /// As [`Self::decide`], for a branch. Unless the manner is to ask, the side that the model misses is left pending.
    pub(crate) fn choose_side(&mut self, condition: &Expr) -> Result<bool, Stop> {
        let condition = &self.written(condition, "a branch")?;
        if self.course.manner == Manner::Asking || self.path.following {
            return self.decide(condition);
        }
        let condition = self.path.condition.simplify(condition);
        if let Some(value) = self.path.condition.implies(&condition).or_else(|| self.path.condition.states(&condition))
        {
            return Ok(value);
        }
        let taken = if self.holds(&condition) { condition } else { condition.not() };
        let mut sibling = self.path.clone();
        sibling.proved.get_or_insert(self.path.condition.len());
        sibling.condition.push(taken.not());
        self.path.condition.push(taken);
        self.sibling = Some(sibling);
        Err(Stop::Fork)
    }

    /// Records that inputs were left out, while this path goes on.
    pub fn leave_out(&mut self, reason: Reason, detail: impl Into<String>) {
        match reason {
            Reason::Schedules | Reason::Order => self.path.fixed.insert(crate::Fixed::Order),
            Reason::Unsupported | Reason::UncheckedBug | Reason::NativeCall => {
                self.path.fixed.insert(crate::Fixed::Gap)
            }
            _ => {}
        }
        self.gaps.push(Gap::new(reason, detail));
    }

    pub(crate) fn solver_calls(&self) -> u64 {
        self.solver.statistics().solver_calls
    }

    pub fn holds(&self, condition: &Expr) -> bool {
        condition.eval(&self.path.model) != 0
    }

    /// The value on the path's model, which need not be the only one.
    pub fn example(&self, value: &Value) -> u64 {
        value.eval(&self.path.model) as u64
    }

    /// The value, with what the path has fixed put in.
    pub fn simplify(&self, value: &Value) -> Value {
        if self.path.following {
            let model = &self.path.model;
            return value.map(|expr| match unwritten::is_in(expr) {
                true => expr.substitute(|input| (input < unwritten::FIRST).then(|| model.byte(input))),
                false => Expr::constant(expr.width(), expr.eval(model)),
            });
        }
        value.map(|expr| self.path.condition.simplify(expr))
    }

    /// The condition's value on this path, which forks if both are feasible.
    pub fn decide(&mut self, condition: &Expr) -> Result<bool, Stop> {
        if let Some(value) = condition.as_constant() {
            return Ok(value != 0);
        }
        if unwritten::is_in(condition) {
            let condition = self.written(condition, "a branch")?;
            return self.decide(&condition);
        }
        if self.path.following {
            return Ok(self.holds(condition));
        }
        if let Some(value) = self.path.condition.implies(condition) {
            return Ok(value);
        }
        self.need_model()?;
        let value = self.holds(condition);
        let (taken, other) =
            if value { (condition.clone(), condition.not()) } else { (condition.not(), condition.clone()) };
        if let Some(trace) = &mut self.course.trace {
            trace.note(self.path.condition.len(), taken.clone());
            self.path.condition.push(taken);
            return Ok(value);
        }
        let mut sibling = match self.ask_or_halt(&other)? {
            Answer::Unsat => return Ok(value),
            Answer::Sat(model) => Path { model, ..self.path.clone() },
            Answer::Unknown if let Some(sibling) = self.sibling_around(&other) => sibling,
            Answer::Unknown => {
                self.unless_stopped(Answer::Unknown)?;
                self.leave_out(Reason::SolverTimeout, "the solver gave up on one side of a branch");
                self.path.condition.push(taken);
                return Err(Stop::Pause);
            }
            Answer::Failure(what) => return Err(Outcome::Misuse(what).into()),
            Answer::Fault(what) => return Err(Outcome::Fault(what).into()),
        };
        sibling.condition.push(other);
        self.sibling = Some(sibling);
        self.path.condition.push(taken);
        Err(Stop::Fork)
    }

    /// A concrete value of at most 64 bits. The path forks over the feasible ones, up to a limit.
    pub fn concretize(&mut self, value: &Value) -> Result<u64, Stop> {
        match value {
            Value::Concrete(value) => Ok(*value),
            _ => self.split(&value.expr(Width::W64)),
        }
    }

    pub(crate) fn split(&mut self, expr: &Expr) -> Result<u64, Stop> {
        if let Some(value) = expr.as_constant() {
            return Ok(value as u64);
        }
        let expr = &self.written(expr, "an argument")?;
        self.need_model()?;
        let value = expr.eval(&self.path.model);
        let decided = self.decide(&expr.equals(&Expr::constant(expr.width(), value)));
        if let Err(Stop::Fork) = decided {
            let splits = std::mem::take(&mut self.path.splits) + 1;
            if splits == MAX_SPLITS {
                if self.can_be_taken_apart()
                    && let Some(sibling) = self.sibling.take()
                {
                    // Each of the merged paths may have few values.
                    *self.path = self.path.before_fork(&sibling);
                    return Err(self.halt(Halt::Overburdened));
                }
                self.sibling = None;
                self.leave_out(Reason::Concretization, format!("a value has more than {MAX_SPLITS} possibilities"));
                return Ok(value as u64);
            }
            self.sibling.iter_mut().for_each(|sibling| sibling.splits = splits);
        }
        decided.map(|_| value as u64)
    }

    /// Rules out the inputs for which the condition is false.
    pub(crate) fn assume(&mut self, condition: &Expr) -> Result<(), Stop> {
        let condition = &self.written(condition, "an assumption")?;
        if !self.holds(condition) {
            self.path.model =
                model_of(self.ask_or_halt(&self.with_kept(condition))?, "the solver gave up on an assumption")?;
        }
        if condition.as_constant().is_none() {
            self.path.condition.push(condition.clone());
        }
        Ok(())
    }

    /// Whether the condition is proved for every input of the path. It never forks.
    pub fn surely(&mut self, condition: &Expr) -> bool {
        self.holds(condition) && matches!(self.ask(&condition.not()), Answer::Unsat)
    }

    /// Bounds on a 64-bit value that is known to lie in `low..=high`, as tight as `slack` asks.
    pub(crate) fn narrow(&mut self, expr: &Expr, low: u64, high: u64, slack: u64) -> (u64, u64) {
        // The result must not depend on the model, or two concolic runs of one path would differ.
        let (mut seen, mut upper) = (low, high);
        while upper.saturating_sub(seen) > slack {
            let middle = seen + (upper - seen) / 2;
            if self.surely(&expr.ule(&word(middle))) { upper = middle } else { seen = middle + 1 }
        }
        let (mut lower, mut seen) = (low, upper);
        while seen.saturating_sub(lower) > slack {
            let middle = seen - (seen - lower) / 2;
            if self.surely(&word(middle).ule(expr)) { lower = middle } else { seen = middle - 1 }
        }
        (lower, upper)
    }

    /// Asks that tests of this path meet the condition where they can.
    pub(crate) fn prefer(&mut self, condition: Expr) {
        let condition = unwritten::as_zeros(&condition);
        if condition.as_constant().is_none() {
            self.path.preferences.push(condition);
        }
    }

    /// Chooses the input of an ending path: one that meets the first of `wishes` that can be met, and then the path's
    /// preferences. The path follows that input from now on.
    pub fn settle(&mut self, wishes: &[Expr]) {
        for wish in wishes {
            if self.grant(wish) {
                break;
            }
        }
        let preferences = std::mem::take(&mut self.path.preferences);
        for preference in preferences.everything().collect::<Vec<_>>().into_iter().rev().take(MAX_PREFERENCES) {
            self.grant(preference);
        }
        self.path.following = true;
    }

    /// Narrows the path to the inputs that meet a wish, if there are any.
    pub fn grant(&mut self, wish: &Expr) -> bool {
        let wish = &unwritten::as_zeros(wish);
        if !self.holds(wish) {
            let Some(model) = self.witness(wish) else { return false };
            self.path.model = model;
        }
        if wish.as_constant().is_none() {
            self.path.condition.push(wish.clone());
        }
        true
    }

    /// What a new model must satisfy if it is to meet a condition.
    fn with_kept(&self, condition: &Expr) -> Expr {
        let kept = self.course.trace.iter().flat_map(|trace| trace.kept.newest_first());
        kept.fold(condition.clone(), |all, next| all.and(next))
    }

    fn witness(&mut self, condition: &Expr) -> Option<Model> {
        match self.ask(&self.with_kept(condition)) {
            Answer::Sat(model) => Some(model),
            _ => None,
        }
    }

    /// A query that the end of the run has cut short loses nothing: it is asked again if the run is resumed.
    pub(crate) fn unless_stopped(&mut self, answer: Answer) -> Result<Answer, Stop> {
        if matches!(answer, Answer::Unknown) && self.solver.is_stopped() {
            return Err(self.halt(Halt::Postponed));
        }
        Ok(answer)
    }

    /// As [`Self::ask`], for an answer that the path cannot do without.
    fn ask_or_halt(&mut self, question: &Expr) -> Result<Answer, Stop> {
        if !self.path.is_merged() && !self.course.postpones {
            let answer = self.ask(question);
            return self.unless_stopped(answer);
        }
        let (limit, comes_apart) = (self.solver.conflict_limit(), self.can_be_taken_apart() && !self.course.postpones);
        let worth = if comes_apart && self.course.allowance.is_some() {
            (self.path.multiplicity() * CONFLICTS_PER_PATH) as u64
        } else {
            u64::MAX
        };
        let worth = worth.min(limit.unwrap_or(u64::MAX));
        let allowed = self.course.allowance.map_or(worth, |allowance| allowance.min(worth));
        self.solver.set_conflict_limit(Some(allowed));
        self.solver.set_work_limit((allowed < worth).then(|| allowed.saturating_mul(WORK_PER_CONFLICT)));
        let answer = self.ask(question);
        self.solver.set_conflict_limit(limit);
        self.solver.set_work_limit(None);
        match self.unless_stopped(answer)? {
            Answer::Unknown if allowed < worth => Err(self.halt(Halt::Postponed)),
            Answer::Unknown if comes_apart => Err(self.halt(Halt::Overburdened)),
            answer => Ok(answer),
        }
    }

    /// Looks for an input on which `question`, false on the model, is true.
    fn ask(&mut self, question: &Expr) -> Answer {
        if self.path.following || question.as_constant().is_some() {
            return Answer::Unsat;
        }
        self.solver.solve(&self.path.condition, &self.path.model, question)
    }
}

/// The model for a path that cannot go on without one.
fn model_of(answer: Answer, gave_up: &str) -> Result<Model, Stop> {
    match answer {
        Answer::Sat(model) => Ok(model),
        Answer::Unsat => Err(Outcome::Discarded.into()),
        Answer::Unknown => Err(Stop::abandon(Reason::SolverTimeout, gave_up)),
        Answer::Failure(what) => Err(Outcome::Misuse(what).into()),
        Answer::Fault(what) => Err(Outcome::Fault(what).into()),
    }
}
