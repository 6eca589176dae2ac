//! Which decisions of a trace are worth negating.

use anabranch_expr::Expr;
use anabranch_ir::{EdgeId, Pc};
use anabranch_machine::{Decision, Engine, Question, leads_to};
use rustc_hash::FxHashMap;

/// A goal is tried so many times, and after that in fewer and fewer of the traces that come by it.
const FREE_TRIES: u32 = 8;
/// A condition with more nodes, if none were shared, is left alone.
const LARGEST: u16 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    /// An edge of the user's that no test covers.
    Edge(EdgeId),
    /// The failure of the check at this instruction, for this place in the user's code.
    Check(Pc, Pc),
}

pub struct Target {
    goal: Goal,
    /// Its place in the trace.
    pub decision: usize,
    pub question: Expr,
}

#[derive(Default)]
pub struct Targets {
    /// How many traces have come by each goal.
    visits: FxHashMap<Goal, u32>,
}

impl Target {
    pub fn is_reached(&self, engine: &Engine) -> bool {
        matches!(self.goal, Goal::Edge(edge) if engine.hooks.coverage.is_tested(edge))
    }
}

impl Targets {
    /// For each goal, the first and the last decision that could lead to it. Those for edges come last.
    pub fn choose(&mut self, decisions: &[Decision], engine: &Engine) -> Vec<Target> {
        let (program, mut places) = (engine.image.program, FxHashMap::<Goal, [usize; 2]>::default());
        let is_open = |edge: EdgeId| program.edges[edge].user && !engine.hooks.coverage.is_tested(edge);
        for (index, decision) in decisions.iter().enumerate().filter(|(_, it)| it.taken.tree_size() <= LARGEST) {
            let mut note = |goal| places.entry(goal).or_insert([index; 2])[1] = index;
            let check = Goal::Check(decision.site.0, decision.site.1);
            match decision.question {
                Question::Branch(edge) if is_open(edge) => note(Goal::Edge(edge)),
                Question::Branch(edge) if !program.edges[edge].user && decision.site.0 == decision.site.1 => {
                    note(check)
                }
                Question::Switch(_, table) => {
                    let table = &program.switches[table];
                    let edges = table.cases.iter().map(|it| it.1.edge).chain([table.default.edge]);
                    edges.filter(|&edge| is_open(edge)).for_each(|edge| note(Goal::Edge(edge)));
                }
                Question::Check => note(check),
                Question::Branch(_) | Question::Constraint => {}
            }
        }
        let mut targets = Vec::new();
        for (goal, [first, last]) in places {
            let visits = self.visits.entry(goal).or_default();
            *visits += 1;
            let free = if let Goal::Edge(_) = goal { FREE_TRIES } else { 1 };
            if visits.is_multiple_of((*visits / free).next_power_of_two()) {
                let target =
                    |decision: usize| Target { goal, decision, question: question(&decisions[decision], goal, engine) };
                targets.extend([first].into_iter().chain((last != first).then_some(last)).map(target));
            }
        }
        targets.sort_by_key(|it| (matches!(it.goal, Goal::Edge(_)), it.decision));
        targets
    }
}

fn question(decision: &Decision, goal: Goal, engine: &Engine) -> Expr {
    let (Question::Switch(value, table), Goal::Edge(edge)) = (&decision.question, goal) else {
        return decision.taken.not();
    };
    let table = &engine.image.program.switches[*table];
    leads_to(value, table, table.cases.iter().map(|it| it.1).find(|it| it.edge == edge).unwrap_or(table.default))
}
