//! The questions that a path asks about its inputs. Every fork and every dropped input starts here.

use crate::brancher::{Brancher, Concrete};
use crate::{Concretization, ExecutionMode, Halt, Incompleteness, Outcome, Path, Reason, Stop, Value};
use anabranch_expr::{Expr, Model, Width};
use anabranch_memory::uninit;
use anabranch_memory::word;
use anabranch_solver::{Answer, Solver, WORK_PER_CONFLICT};

/// The most values that one operand is forked over. Any others are dropped.
const MAX_SPLITS: u32 = 1024;
/// The most preferences that are tried for one test.
const MAX_PREFERENCES: usize = 256;
/// The conflicts that a query may take for each path that a merged one stands for, if it has a budget.
const CONFLICTS_PER_PATH: f64 = 1_000.0; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.00 (worst 1.4); 7 runs.

/// The work for a proof that only saves other work, and for an input that only makes a test better or adds one.
const SHORTCUT_WORK: u64 = 10_000_000;
const TEST_WORK: u64 = 200_000_000;

/// A path that stands for more than these is never unmerged: they would never end.
const MOST_TO_UNMERGE: f64 = 100_000.0;

pub struct PathSolver<'a> {
    pub path: &'a mut Path,
    pub(crate) backend: &'a mut Solver,
    pub(crate) concretization: Concretization,
    pub(crate) reasons: &'a mut Vec<Incompleteness>,
    pub(crate) mode: &'a mut ExecutionMode,
    /// The other side of the last fork.
    pub sibling: Option<Path>,
    /// Whether the running instruction may use uninitialised values, as zeros, and whether it has.
    pub(crate) accepts_uninit: bool,
    pub(crate) has_accepted_uninit: bool,
}

impl<'a> PathSolver<'a> {
    pub(crate) fn new(
        path: &'a mut Path,
        solver: &'a mut Solver,
        reasons: &'a mut Vec<Incompleteness>,
        mode: &'a mut ExecutionMode,
        concretization: Concretization,
    ) -> Self {
        Self {
            path,
            backend: solver,
            reasons,
            mode,
            concretization,
            sibling: None,
            accepts_uninit: false,
            has_accepted_uninit: false,
        }
    }

    pub fn can_be_unmerged(&self) -> bool {
        self.path.is_merged() && self.path.multiplicity() <= MOST_TO_UNMERGE
    }

    pub(crate) fn halt(&mut self, halt: Halt) -> Stop {
        self.mode.halt = Some(halt);
        Stop::Pause
    }

    /// Whether [`Self::need_model`] would do nothing.
    pub(crate) fn has_model(&self) -> bool {
        self.mode.brancher.may_query() && !self.path.is_pending()
    }

    /// Comes before anything that looks at the model. A pending path is shown to be feasible, or ends.
    #[inline]
    pub fn need_model(&mut self) -> Result<(), Stop> {
        if !self.mode.brancher.may_query() {
            return Err(self.halt(Halt::Blocked));
        }
        self.path.proved.map_or(Ok(()), |proved| self.confirm(proved))
    }

    /// As [`Self::need_model`], for a state that gets no further time slice in which to ask again.
    pub fn need_model_now(&mut self) -> Result<(), Stop> {
        let (postpones, budget) = (std::mem::take(&mut self.mode.postpones), self.mode.query_budget.take());
        let result = self.need_model();
        (self.mode.postpones, self.mode.query_budget) = (postpones, budget);
        result
    }

    fn confirm(&mut self, proved: usize) -> Result<(), Stop> {
        let condition = &self.path.condition;
        let rest = condition.since(proved).fold(Expr::bool(true), |all, next| all.and(next));
        if !self.holds(&rest) {
            let before = condition.prefix(proved);
            let answer = self.within_budget(|it| it.backend.solve(&before, &it.path.model, &rest))?;
            self.path.model = model_of(answer, "the solver gave up on one side of a branch")?;
        }
        self.path.proved = None;
        Ok(())
    }

    /// Records that inputs were left out, while this path goes on.
    pub fn leave_out(&mut self, reason: Reason, detail: impl Into<String>) {
        match reason {
            Reason::ThreadSchedules | Reason::Order => self.path.fixed.insert(crate::Fixed::Order),
            Reason::Unsupported | Reason::UncheckedBug | Reason::NativeCall => {
                self.path.fixed.insert(crate::Fixed::Unmodelled)
            }
            _ => {}
        }
        self.reasons.push(Incompleteness::new(reason, detail));
    }

    pub(crate) fn solver_calls(&self) -> u64 {
        self.backend.statistics().solver_calls
    }

    /// The value on the path's model.
    #[inline]
    pub(crate) fn eval(&self, expr: &Expr) -> u128 {
        match &self.mode.trace {
            Some(trace) => trace.values.borrow_mut().eval(expr, &self.path.model),
            None => expr.eval(&self.path.model),
        }
    }

    fn set_model(&mut self, model: Model) {
        self.path.model = model;
        self.mode.trace.iter_mut().for_each(|trace| drop(trace.values.take()));
    }

    pub fn holds(&self, condition: &Expr) -> bool {
        self.eval(condition) != 0
    }

    pub(crate) fn pins(&self) -> bool {
        self.brancher().pins()
    }

    /// Whether no input but the model matters to this run.
    pub(crate) fn has_one_input(&self) -> bool {
        self.path.following || self.pins()
    }

    /// The model's value in place of a symbolic one, if the brancher pins.
    #[inline]
    pub(crate) fn pinned(&mut self, value: &Value) -> Value {
        let Some(expr) = value.symbolic().filter(|_| self.pins() && value.depends_on_input()) else {
            return value.clone();
        };
        let (same, pinned) =
            (expr.equals(&expr.with_value(self.eval(expr))), value.map(|it| it.with_value(self.eval(it))));
        self.mode.trace.iter_mut().for_each(|trace| trace.note_constraint(same.clone()));
        pinned
    }

    /// The value on the path's model, which need not be the only one.
    pub fn example(&self, value: &Value) -> u64 {
        value.as_concrete().or_else(|| Some(self.eval(value.symbolic()?) as u64)).unwrap_or(0)
    }

    /// The value, with what the path has fixed put in.
    pub fn simplify(&self, value: &Value) -> Value {
        if self.path.following {
            let model = &self.path.model;
            return value.map(|expr| match uninit::is_in(expr) {
                true => expr.substitute(|input| (input < uninit::FIRST).then(|| model.byte(input))),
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
        if uninit::is_in(condition) {
            let condition = self.initialized(condition, "a branch")?;
            return self.decide(&condition);
        }
        self.brancher().decide(self, condition)
    }

    /// The same for a branch instruction, at which a lazy brancher asks nothing.
    pub(crate) fn choose_side(&mut self, condition: &Expr) -> Result<bool, Stop> {
        let condition = self.initialized(condition, "a branch")?;
        match condition.as_constant() {
            Some(value) => Ok(value != 0),
            None => self.brancher().branch(self, &condition),
        }
    }

    fn brancher(&self) -> &'static dyn Brancher {
        if self.path.following { &Concrete } else { self.mode.brancher }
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
        let expr = &self.initialized(expr, "an argument")?;
        self.need_model()?;
        let value = self.eval(expr);
        let decided = self.decide(&expr.equals(&Expr::constant(expr.width(), value)));
        if let Err(Stop::Fork) = decided {
            let splits = std::mem::take(&mut self.path.splits) + 1;
            if splits == MAX_SPLITS {
                if self.can_be_unmerged()
                    && let Some(sibling) = self.sibling.take()
                {
                    // Each of the merged paths may have few values.
                    *self.path = self.path.before_fork(&sibling);
                    return Err(self.halt(Halt::NeedsUnmerging));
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
        let condition = &self.initialized(condition, "an assumption")?;
        if !self.holds(condition) {
            let answer = self.ask_or_halt(&self.with_kept(condition))?;
            self.set_model(model_of(answer, "the solver gave up on an assumption")?);
        }
        match (condition.as_constant(), self.pins()) {
            (Some(_), _) => {}
            (None, true) => self.mode.trace.iter_mut().for_each(|trace| trace.note_constraint(condition.clone())),
            (None, false) => self.path.condition.push(condition.clone()),
        }
        Ok(())
    }

    /// Whether the condition is quickly proved for every input of the path. It never forks.
    pub fn surely(&mut self, condition: &Expr) -> bool {
        self.holds(condition) && matches!(self.ask_for_at_most(SHORTCUT_WORK, &condition.not()), Answer::Unsat)
    }

    /// The same, where the path would lose inputs without the proof.
    pub(crate) fn always(&mut self, condition: &Expr) -> Result<bool, Stop> {
        Ok(self.holds(condition) && matches!(self.ask_or_halt(&condition.not())?, Answer::Unsat))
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

    /// The least and the greatest value of a word in `low..=high`, each rounded down to a multiple of `step`. The search starts
    /// from the model, and its result does not depend on that.
    pub(crate) fn extremes(&mut self, expr: &Expr, step: u64, (low, high): (u64, u64)) -> (u64, u64) {
        let start = (self.eval(expr) as u64).clamp(low, high) / step;
        let mut distance = |most: u64, is_within: &dyn Fn(u64) -> Expr| {
            let (mut least, mut enough, mut leap) = (0, most, 0);
            while least < enough {
                let guess = (least + leap).min(least + (enough - least) / 2);
                if self.surely(&is_within(guess)) { enough = guess } else { (least, leap) = (guess + 1, 4 * leap + 3) }
            }
            enough
        };
        let below = distance(start - low / step, &|steps| word((start - steps) * step).ule(expr));
        let above = distance(high / step - start, &|steps| expr.ult(&word((start + steps + 1) * step)));
        ((start - below) * step, (start + above) * step)
    }

    /// Asks that tests of this path meet the condition where they can.
    pub(crate) fn prefer(&mut self, condition: Expr) {
        let condition = uninit::as_zeros(&condition);
        if condition.as_constant().is_none() {
            self.path.preferences.push(condition);
        }
    }

    /// Chooses the input of an ending path: one that meets the first of `soft_constraints` that can be met, and then the path's
    /// preferences. The path follows that input from now on.
    pub fn fix_input(&mut self, soft_constraints: &[Expr]) {
        for soft_constraint in soft_constraints {
            if self.try_assume(soft_constraint) {
                break;
            }
        }
        let preferences = std::mem::take(&mut self.path.preferences);
        for preference in preferences.everything().collect::<Vec<_>>().into_iter().rev().take(MAX_PREFERENCES) {
            self.try_assume(preference);
        }
        self.path.following = true;
    }

    /// Narrows the path to the inputs that meet a soft constraint, if there are any.
    pub fn try_assume(&mut self, soft_constraint: &Expr) -> bool {
        let soft_constraint = &uninit::as_zeros(soft_constraint);
        if !self.holds(soft_constraint) {
            let Some(model) = self.model_for(soft_constraint) else { return false };
            self.set_model(model);
        }
        if soft_constraint.as_constant().is_none() {
            self.path.condition.push(soft_constraint.clone());
        }
        true
    }

    /// What a new model must satisfy if it is to meet a condition.
    fn with_kept(&self, condition: &Expr) -> Expr {
        let kept = self.mode.trace.iter().flat_map(|trace| trace.kept.newest_first());
        kept.fold(condition.clone(), |all, next| all.and(next))
    }

    fn model_for(&mut self, condition: &Expr) -> Option<Model> {
        match self.ask_for_at_most(TEST_WORK, &self.with_kept(condition)) {
            Answer::Sat(model) => Some(model),
            _ => None,
        }
    }

    /// A query that the end of the run has cut short loses nothing: it is asked again if the run is resumed.
    pub(crate) fn unless_stopped(&mut self, answer: Answer) -> Result<Answer, Stop> {
        if matches!(answer, Answer::Unknown) && self.backend.is_stopped() {
            return Err(self.halt(Halt::Postponed));
        }
        Ok(answer)
    }

    /// As [`Self::ask`], for an answer that the path cannot do without.
    pub(crate) fn ask_or_halt(&mut self, question: &Expr) -> Result<Answer, Stop> {
        self.within_budget(|it| it.ask(question))
    }

    /// A query that takes more than its budget halts the path, which asks again later.
    fn within_budget(&mut self, ask: impl FnOnce(&mut Self) -> Answer) -> Result<Answer, Stop> {
        if !self.path.is_merged() && !self.mode.postpones {
            let answer = ask(self);
            return self.unless_stopped(answer);
        }
        let (limit, comes_apart) = (self.backend.conflict_limit(), self.can_be_unmerged() && !self.mode.postpones);
        let worth = if comes_apart && self.mode.query_budget.is_some() {
            (self.path.multiplicity() * CONFLICTS_PER_PATH) as u64
        } else {
            u64::MAX
        };
        let worth = worth.min(limit.unwrap_or(u64::MAX));
        let allowed = self.mode.query_budget.map_or(worth, |query_budget| query_budget.min(worth));
        self.backend.set_conflict_limit(Some(allowed));
        // A conflict in a large circuit costs more, so a query that can be postponed has a limit of work too.
        self.backend.set_work_limit((allowed < worth).then(|| allowed.saturating_mul(WORK_PER_CONFLICT)));
        let answer = ask(self);
        self.backend.set_conflict_limit(limit);
        self.backend.set_work_limit(None);
        match self.unless_stopped(answer)? {
            Answer::Unknown if allowed < worth => Err(self.halt(Halt::Postponed)),
            Answer::Unknown if comes_apart => Err(self.halt(Halt::NeedsUnmerging)),
            answer => Ok(answer),
        }
    }

    fn ask_for_at_most(&mut self, work: u64, question: &Expr) -> Answer {
        self.backend.set_work_limit(Some(work));
        let answer = self.ask(question);
        self.backend.set_work_limit(None);
        answer
    }

    /// Looks for an input on which `question`, false on the model, is true.
    fn ask(&mut self, question: &Expr) -> Answer {
        if self.has_one_input() || question.as_constant().is_some() {
            return Answer::Unsat;
        }
        self.backend.solve(&self.path.condition, &self.path.model, question)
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
