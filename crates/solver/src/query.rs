//! A question together with the slice of the path that bears on it.

use anabranch_expr::{ByteSet, Evaluator, Expr, Fingerprint, Model};

use crate::PathCondition;
use crate::guess::nearest;
use crate::path::keep_tightest;

pub(crate) struct Query<'a> {
    /// Names the question alone.
    pub question: Fingerprint,
    /// The question's parts first, then the path's constraints, later ones first. Each is on several bytes.
    pub constraints: Vec<&'a Expr>,
    /// Every input of the constraints in increasing order, with the values left to it.
    pub inputs: Vec<(u32, ByteSet)>,
}

/// A value for each of a query's inputs, in their order.
pub(crate) type Assignment = Vec<u8>;

/// Parts of a query that cannot hold together.
pub(crate) struct Core {
    pub constraints: Vec<Fingerprint>,
    pub inputs: Vec<(u32, ByteSet)>,
}

pub(crate) enum Verdict {
    Sat(Assignment),
    Unsat(Core),
}

impl<'a> Query<'a> {
    /// The question is the conjunction of `parts` and of `narrowed`, which is sorted and lies within the path's sets.
    pub fn slice(
        path: &'a PathCondition,
        question: &Expr,
        parts: &'a [Expr],
        narrowed: &[(u32, ByteSet)],
    ) -> Query<'a> {
        let mut constraints: Vec<_> = parts.iter().collect();
        let mut inputs: Vec<_> =
            parts.iter().flat_map(Expr::inputs).chain(narrowed.iter().map(|byte| byte.0)).collect();
        let mut leaders: Vec<_> = inputs.iter().filter_map(|&input| path.leader(input)).collect();
        leaders.sort_unstable();
        leaders.dedup();
        for group in leaders.into_iter().filter_map(|leader| path.group(leader)) {
            group.collect(&mut constraints, &mut inputs);
        }
        keep_tightest(&mut constraints);
        inputs.sort_unstable();
        inputs.dedup();
        let inputs =
            inputs.into_iter().map(|input| (input, find(narrowed, input).unwrap_or_else(|| path.allowed(input))));
        Query { question: question.fingerprint(), constraints, inputs: inputs.collect() }
    }

    pub fn allowed(&self, input: u32) -> ByteSet {
        find(&self.inputs, input).unwrap_or(ByteSet::FULL)
    }

    /// Where one of its inputs is among them.
    pub fn position(&self, input: u32) -> usize {
        self.inputs.partition_point(|&(other, _)| other < input)
    }

    /// The inputs that may not take every value.
    pub fn restricted(&self) -> impl Iterator<Item = (u32, ByteSet)> {
        self.inputs.iter().copied().filter(|&(_, set)| set != ByteSet::FULL)
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let constraints = self.constraints.iter().fold(self.question, |sum, next| sum.then(next.fingerprint()));
        self.restricted().fold(constraints, |sum, (input, set)| {
            let [low, high] = set.halves();
            [input.into(), low, high].into_iter().fold(sum, |sum, word| sum.then(Fingerprint::of(word)))
        })
    }

    /// The model's bytes, each moved into its set.
    pub fn fit(&self, model: &Model) -> Assignment {
        self.inputs.iter().map(|&(input, set)| nearest(set, model.byte(input))).collect()
    }

    pub fn fit_assignment(&self, assignment: &mut [u8]) {
        assignment.iter_mut().zip(&self.inputs).for_each(|(value, &(_, set))| *value = nearest(set, *value));
    }

    pub fn is_met_by(&self, assignment: &[u8]) -> bool {
        self.check(&Model::default(), assignment).is_some()
    }

    /// The core that blames everything.
    pub fn whole(&self) -> Core {
        let constraints = self.constraints.iter().map(|constraint| constraint.fingerprint()).collect();
        Core { constraints, inputs: self.restricted().collect() }
    }

    /// `base` with the assignment written over it, if that satisfies the query.
    pub fn check(&self, base: &Model, assignment: &[u8]) -> Option<Model> {
        let bytes = || self.inputs.iter().zip(assignment);
        if assignment.len() != self.inputs.len() || !bytes().all(|((_, set), &value)| set.contains(value)) {
            return None;
        }
        let mut model = base.clone();
        bytes().for_each(|(&(input, _), &value)| model.set(input, value));
        let mut evaluator = Evaluator::new(&model);
        self.constraints.iter().all(|constraint| evaluator.holds(constraint)).then_some(model)
    }
}

fn find(sets: &[(u32, ByteSet)], input: u32) -> Option<ByteSet> {
    sets.binary_search_by_key(&input, |&(input, _)| input).ok().map(|at| sets[at].1)
}
