//! The points of the user's code that a path has passed, and that no test had at the time.

use crate::Tally;
use anabranch_expr::Expr;
use anabranch_ir::PointId;
use anabranch_pack::packed;
use triomphe::Arc;

/// A point, with the condition under which a merged path passes it if not all its inputs do.
pub type Passage = (PointId, Option<Expr>);

/// In order of their ids.
#[derive(Clone, Default)]
pub struct Untested(Option<Arc<Vec<Passage>>>);

packed!(Untested(inner));

impl Untested {
    pub(crate) fn passages(&self) -> &[Passage] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Notes that the inputs that meet `guard`, or else all, pass a point.
    pub fn add(&mut self, point: PointId, guard: Option<Expr>, tally: &Tally) {
        let find = |passages: &[Passage]| passages.binary_search_by_key(&point, |&(point, _)| point);
        if find(self.passages()).is_ok_and(|at| self.passages()[at].1.is_none()) {
            return;
        }
        let passages = self.0.get_or_insert_with(Arc::default);
        if !passages.is_unique() {
            *passages = Arc::new(passages.iter().filter(|(point, _)| !tally.is_tested(*point)).cloned().collect());
        }
        let passages = Arc::make_mut(passages);
        match find(passages) {
            Ok(at) => passages[at].1 = guard.zip(passages[at].1.take()).map(|(new, old)| new.or(&old)),
            Err(at) => passages.insert(at, (point, guard)),
        }
    }

    pub(crate) fn renumber(&mut self, new: impl Fn(PointId) -> PointId) {
        if self.passages().iter().any(|&(point, _)| new(point) != point) {
            let mut passages: Vec<_> = self.passages().iter().map(|(it, guard)| (new(*it), guard.clone())).collect();
            passages.sort_by_key(|&(point, _)| point);
            self.0 = Some(Arc::new(passages));
        }
    }

    pub(crate) fn absorb(&mut self, other: &Untested, selector: &Expr, tally: &Tally) {
        let (mut ours, mut theirs) = (self.passages(), other.passages());
        if std::ptr::eq(ours, theirs) {
            return;
        }
        let mut both = Vec::new();
        while let Some(point) = ours.first().into_iter().chain(theirs.first()).map(|&(point, _)| point).min() {
            let [a, b] = [&mut ours, &mut theirs].map(|rest| {
                let (passage, others) = rest.split_first().filter(|(passage, _)| passage.0 == point)?;
                *rest = others;
                Some(&passage.1)
            });
            if tally.is_tested(point) {
                continue;
            }
            let passes = |guard: Option<&Option<Expr>>| match guard {
                Some(Some(guard)) => guard.clone(),
                all_or_none => Expr::bool(all_or_none.is_some()),
            };
            let guard = if a == b { a.cloned().flatten() } else { Some(Expr::ite(selector, &passes(a), &passes(b))) };
            both.push((point, guard.filter(|guard| guard.as_constant() != Some(1))));
        }
        self.0 = (!both.is_empty()).then(|| Arc::new(both));
    }
}
