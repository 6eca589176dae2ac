//! Seeds that share an initial state. They share one tree of states too: at a fork, each goes to the side that it
//! satisfies. So no path is explored twice, however many seeds there are.

use anabranch_expr::Model;
use anabranch_machine::Path;
use anabranch_pack::Pack;
use triomphe::Arc;

#[derive(Clone, Default, Pack)]
pub struct OtherSeeds(Option<Arc<Seeds>>);

#[derive(Pack)]
struct Seeds {
    models: Vec<Model>,
    /// They all satisfy so many of the path's constraints.
    checked: usize,
}

impl OtherSeeds {
    pub fn new(models: Vec<Model>, checked: usize) -> Self {
        Self((!models.is_empty()).then(|| Arc::new(Seeds { models, checked })))
    }

    /// After a fork. Returns whether the sibling has got a seed, which is then its model.
    #[inline]
    pub fn divide(&mut self, own: &Path, (theirs, sibling): (&mut Self, &mut Path)) -> bool {
        let Some(seeds) = self.0.take() else { return false };
        // A path that has fixed some inputs has another history than the one that was checked.
        let following = |path: &Path| {
            let news: Vec<_> = path.condition.since(seeds.checked.min(path.condition.len())).collect();
            let is_exact = !path.was_concretized && !path.is_pending();
            seeds
                .models
                .iter()
                .filter(|model| is_exact && news.iter().all(|it| it.eval(model) != 0))
                .cloned()
                .collect::<Vec<_>>()
        };
        let (ours, mut others) = (following(own), following(sibling));
        let first = others.pop();
        (*self, *theirs) = (Self::new(ours, own.condition.len()), Self::new(others, sibling.condition.len()));
        first.map(|model| sibling.model = model).is_some()
    }
}
