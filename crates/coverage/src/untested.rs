//! The edges of the user's code that a path has passed, and that no test had at the time.

use crate::CoverageMap;
use anabranch_expr::Expr;
use anabranch_ir::EdgeId;
use anabranch_pack::Pack;
use triomphe::Arc;

/// An edge, with the condition under which a merged path passes it if not all its inputs do.
pub type GuardedEdge = (EdgeId, Option<Expr>);

/// In order of their ids.
#[derive(Clone, Default, Pack)]
pub struct Untested(Option<Arc<Vec<GuardedEdge>>>);

impl Untested {
    pub(crate) fn guarded_edges(&self) -> &[GuardedEdge] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Notes that the inputs that meet `guard`, or else all, pass an edge.
    pub fn add(&mut self, edge: EdgeId, guard: Option<Expr>, coverage: &CoverageMap) {
        let find = |guarded_edges: &[GuardedEdge]| guarded_edges.binary_search_by_key(&edge, |&(edge, _)| edge);
        if find(self.guarded_edges()).is_ok_and(|at| self.guarded_edges()[at].1.is_none()) {
            return;
        }
        let guarded_edges = self.0.get_or_insert_with(Arc::default);
        if !guarded_edges.is_unique() {
            *guarded_edges =
                Arc::new(guarded_edges.iter().filter(|(edge, _)| !coverage.is_tested(*edge)).cloned().collect());
        }
        let guarded_edges = Arc::make_mut(guarded_edges);
        match find(guarded_edges) {
            Ok(at) => guarded_edges[at].1 = guard.zip(guarded_edges[at].1.take()).map(|(new, old)| new.or(&old)),
            Err(at) => guarded_edges.insert(at, (edge, guard)),
        }
    }

    pub(crate) fn renumber(&mut self, new: impl Fn(EdgeId) -> EdgeId) {
        if self.guarded_edges().iter().any(|&(edge, _)| new(edge) != edge) {
            let mut guarded_edges: Vec<_> =
                self.guarded_edges().iter().map(|(it, guard)| (new(*it), guard.clone())).collect();
            guarded_edges.sort_by_key(|&(edge, _)| edge);
            self.0 = Some(Arc::new(guarded_edges));
        }
    }

    pub fn merge_from(&mut self, other: &Untested, selector: &Expr, coverage: &CoverageMap) {
        let (mut ours, mut theirs) = (self.guarded_edges(), other.guarded_edges());
        if std::ptr::eq(ours, theirs) {
            return;
        }
        let mut both = Vec::new();
        while let Some(edge) = ours.first().into_iter().chain(theirs.first()).map(|&(edge, _)| edge).min() {
            let [a, b] = [&mut ours, &mut theirs].map(|rest| {
                let (guarded_edge, others) = rest.split_first().filter(|(guarded_edge, _)| guarded_edge.0 == edge)?;
                *rest = others;
                Some(&guarded_edge.1)
            });
            if coverage.is_tested(edge) {
                continue;
            }
            let passes = |guard: Option<&Option<Expr>>| match guard {
                Some(Some(guard)) => guard.clone(),
                all_or_none => Expr::bool(all_or_none.is_some()),
            };
            let guard = if a == b { a.cloned().flatten() } else { Some(Expr::ite(selector, &passes(a), &passes(b))) };
            both.push((edge, guard.filter(|guard| guard.as_constant() != Some(1))));
        }
        self.0 = (!both.is_empty()).then(|| Arc::new(both));
    }
}
