//! What a run along one input has decided, so that its questions can be asked later.

use anabranch_expr::{Expr, KnownValues};
use anabranch_ir::{EdgeId, Pc, SwitchId};
use anabranch_persistent::List;
use std::cell::RefCell;

/// An instruction, and where the user's own code stands while it runs.
pub type Site = (Pc, Pc);

pub struct Decision {
    pub site: Site,
    /// How many constraints the path had before.
    pub constraints: usize,
    /// What holds on this run.
    pub taken: Expr,
    /// Which way it went, if it is a branch with two sides.
    pub side: Option<bool>,
    pub question: Question,
}

/// What a decision was about.
#[derive(Clone)]
pub enum Question {
    /// A branch, with the edge that was not taken.
    Branch(EdgeId),
    /// A switch on this value.
    Switch(Expr, SwitchId),
    /// One of the machine's own checks.
    Check,
    /// An assumption, or a value that was pinned. There is nothing to find on its other side.
    Constraint,
}

#[derive(Default)]
pub struct Trace {
    pub decisions: Vec<Decision>,
    /// Conditions that the run's input must keep if it is changed, beside those of its path.
    pub(crate) kept: List<Expr>,
    /// That of the running instruction.
    pub(crate) site: Option<Site>,
    /// On the run's input, so that no condition is evaluated from its leaves.
    pub(crate) values: RefCell<KnownValues>,
}

impl Trace {
    pub fn new(kept: List<Expr>) -> Self {
        Self { kept, ..Self::default() }
    }

    pub(crate) fn note(&mut self, constraints: usize, taken: Expr) {
        let site = self.site.unwrap_or((Pc::from_u32(0), Pc::from_u32(0)));
        self.decisions.push(Decision { site, constraints, taken, side: None, question: Question::Check });
    }

    pub(crate) fn note_constraint(&mut self, taken: Expr) {
        self.note(0, taken);
        self.decisions.last_mut().into_iter().for_each(|it| it.question = Question::Constraint);
    }
}
