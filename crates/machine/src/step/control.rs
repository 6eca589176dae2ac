//! Branches and switches.

use crate::{Machine, Question, Stop};
use anabranch_expr::Expr;
use anabranch_ir::{EdgeId, Pc, Successor, SwitchId, SwitchTable};
use anabranch_memory::uninit;

#[inline]
pub fn edge_for(table: &SwitchTable, value: u128) -> Successor {
    table.cases.binary_search_by_key(&value, |&(case, _)| case).map_or(table.default, |index| table.cases[index].1)
}

/// The condition that `value` is one of the sorted `cases`, with neighbours joined into ranges.
fn is_among(value: &Expr, cases: &[u128]) -> Expr {
    let constant = |bits: u128| Expr::constant(value.width(), bits);
    cases.chunk_by(|a, b| a + 1 == *b).fold(Expr::bool(false), |any, run| {
        any.or(&match *run {
            [only] => value.equals(&constant(only)),
            _ => value.sub(&constant(run[0])).ule(&constant(run.len() as u128 - 1)),
        })
    })
}

/// The condition that `value` takes an edge.
pub fn leads_to(value: &Expr, table: &SwitchTable, successor: Successor) -> Expr {
    let by_default = successor == table.default;
    let cases = table.cases.iter().filter(|(_, other)| (*other == successor) != by_default);
    let listed = is_among(value, &cases.map(|&(case, _)| case).collect::<Vec<_>>());
    if by_default { listed.not() } else { listed }
}

impl Machine<'_> {
    pub(super) fn branch(&mut self, condition: &Expr, yes: Pc, no: Pc, edge: EdgeId) -> Result<(), Stop> {
        let noted = self.solver.mode.trace.as_ref().map(|trace| trace.decisions.len());
        let decided = match uninit::is_in(condition) && self.image.program.is_compilers_check(edge) {
            // Computing with uninitialised bytes is no bug yet.
            true => self.solver.choose_side(&uninit::as_zeros(condition))?,
            false => self.solver.choose_side(condition)?,
        };
        if let Some((trace, noted)) = self.solver.mode.trace.as_mut().zip(noted).filter(|_| !uninit::is_in(condition)) {
            let other = Question::Branch(if decided { edge.next() } else { edge });
            trace.decisions[noted..].iter_mut().for_each(|it| (it.side, it.question) = (Some(decided), other.clone()));
        }
        let (to, edge) = if decided { (yes, edge) } else { (no, edge.next()) };
        self.take(Successor { to, edge });
        Ok(())
    }

    /// Tries the edge that the model takes. A fork hands all other edges to the sibling, which has its own model
    /// unless it is pending.
    pub(super) fn switch(&mut self, value: &Expr, id: SwitchId) -> Result<(), Stop> {
        let (table, noted) =
            (&self.image.program.switches[id], self.solver.mode.trace.as_ref().map(|it| it.decisions.len()));
        let likely = edge_for(table, self.solver.eval(value));
        for successor in [likely].into_iter().chain(table.cases.iter().map(|&(_, successor)| successor)) {
            if self.solver.choose_side(&leads_to(value, table, successor))? {
                if let Some(decision) =
                    self.solver.mode.trace.as_mut().zip(noted).and_then(|(it, at)| it.decisions.get_mut(at))
                {
                    decision.question = Question::Switch(value.clone(), id);
                }
                self.take(successor);
                return Ok(());
            }
        }
        self.take(table.default);
        Ok(())
    }

    fn take(&mut self, successor: Successor) {
        self.pass(successor.edge);
        self.thread.stack.pc = successor.to;
        self.check_barrier(successor.edge);
    }
}
