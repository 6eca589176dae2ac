//! Branches and switches.

use crate::{Machine, Stop, unwritten};
use anabranch_expr::Expr;
use anabranch_ir::{Edge, Pc, PointId, SwitchTable};

#[inline]
pub fn edge_for(table: &SwitchTable, value: u128) -> Edge {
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
fn leads_to(value: &Expr, table: &SwitchTable, edge: Edge) -> Expr {
    let by_default = edge == table.default;
    let cases = table.cases.iter().filter(|(_, other)| (*other == edge) != by_default);
    let listed = is_among(value, &cases.map(|&(case, _)| case).collect::<Vec<_>>());
    if by_default { listed.not() } else { listed }
}

impl Machine<'_> {
    pub(super) fn branch(&mut self, condition: &Expr, yes: Pc, no: Pc, point: PointId) -> Result<(), Stop> {
        let noted = self.oracle.course.trace.as_ref().map(|trace| trace.decisions.len());
        let decided = match unwritten::is_in(condition) && self.image.program.is_compilers_check(point) {
            // Computing with unwritten bytes is no bug yet.
            true => self.oracle.choose_side(&unwritten::as_zeros(condition))?,
            false => self.oracle.choose_side(condition)?,
        };
        if let Some((trace, noted)) =
            self.oracle.course.trace.as_mut().zip(noted).filter(|_| !unwritten::is_in(condition))
        {
            trace.decisions[noted..].iter_mut().for_each(|decision| decision.side = Some(decided));
        }
        let (to, point) = if decided { (yes, point) } else { (no, point.next()) };
        self.take(Edge { to, point });
        Ok(())
    }

    /// Tries the edge that the model takes. A fork hands all other edges to the sibling, which has its own model
    /// unless it is pending.
    pub(super) fn switch(&mut self, value: &Expr, table: &SwitchTable) -> Result<(), Stop> {
        let likely = edge_for(table, value.eval(&self.oracle.path.model));
        for edge in [likely].into_iter().chain(table.cases.iter().map(|&(_, edge)| edge)) {
            if self.oracle.choose_side(&leads_to(value, table, edge))? {
                self.take(edge);
                return Ok(());
            }
        }
        self.take(table.default);
        Ok(())
    }

    fn take(&mut self, edge: Edge) {
        self.pass(edge.point);
        self.thread.stack.pc = edge.to;
        self.heed_edge(edge.point);
    }
}
