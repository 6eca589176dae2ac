//! What a run along one input has decided, so that its questions can be asked later.

use anabranch_expr::Expr;
use anabranch_ir::Pc;
use anabranch_persistent::List;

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
}

#[derive(Default)]
pub struct Trace {
    pub decisions: Vec<Decision>,
    /// Conditions that the run's input must keep if it is changed, beside those of its path.
    pub(crate) kept: List<Expr>,
    /// That of the running instruction.
    pub(crate) site: Option<Site>,
}

impl Trace {
    pub fn new(kept: List<Expr>) -> Self {
        Self { kept, ..Self::default() }
    }

    pub(crate) fn note(&mut self, constraints: usize, taken: Expr) {
        let site = self.site.unwrap_or((Pc::from_u32(0), Pc::from_u32(0)));
        self.decisions.push(Decision { site, constraints, taken, side: None });
    }
}
