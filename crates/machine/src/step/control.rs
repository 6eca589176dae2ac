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

impl Machine<'_> {
    pub(super) fn branch(&mut self, condition: &Expr, yes: Pc, no: Pc, point: PointId) -> Result<(), Stop> {
        let decided = match unwritten::is_in(condition) && self.is_compilers_check(point) {
            // Computing with unwritten bytes is no bug yet.
            true => self.oracle.decide(&unwritten::as_zeros(condition))?,
            false => self.oracle.decide(condition)?,
        };
        let (to, point) = if decided { (yes, point) } else { (no, point.next()) };
        self.take(Edge { to, point });
        Ok(())
    }

    /// Follows the edge that the model takes. A fork hands all other edges to the sibling, which has its own model.
    pub(super) fn switch(&mut self, value: &Expr, table: &SwitchTable) -> Result<(), Stop> {
        let edge = edge_for(table, value.eval(&self.oracle.path.model));
        let by_default = edge == table.default;
        let cases = table.cases.iter().filter(|(_, other)| (*other == edge) != by_default);
        let listed = is_among(value, &cases.map(|&(case, _)| case).collect::<Vec<_>>());
        self.oracle.decide(&listed)?;
        self.take(edge);
        Ok(())
    }

    /// Whether one side of the branch at `point` only reports a failed check.
    fn is_compilers_check(&self, point: PointId) -> bool {
        let points = &self.image.program.points;
        points[point].user != points[point.next()].user
    }

    fn take(&mut self, edge: Edge) {
        self.pass(edge.point);
        self.thread.stack.pc = edge.to;
    }
}
