//! The constraints of one path, in order and indexed.

mod bounds;
mod conjuncts;
mod group;
mod history;
mod index;
mod knowledge;

use anabranch_expr::{ByteSet, Expr, Fingerprint, Width};
use anabranch_pack::{Damaged, Pack, Packer, Unpacker};

pub(crate) use bounds::{atom, keep_tightest};
pub(crate) use conjuncts::conjuncts;
pub(crate) use group::Group;
use history::History;
use index::Index;
pub(crate) use knowledge::Knowledge;

/// How many terms are looked at where the answer must cost next to nothing.
const QUICK_FUEL: u32 = 24; // Time at 1/4: 1.05 (worst 1.4); at 4x: 1.05 (worst 1.3); 13 runs.

/// A conjunction of constraints. A clone shares everything with its original.
#[derive(Clone, Default)]
pub struct PathCondition {
    history: History,
    index: Index,
    /// The last condition pushed, as it was before being simplified and split.
    latest: Option<Fingerprint>,
}

impl PathCondition {
    /// Adds a Boolean constraint. A conjunction is split, and parts that plainly add nothing are dropped.
    pub fn push(&mut self, condition: Expr) {
        debug_assert_eq!(condition.width(), Width::BOOL);
        self.latest = Some(condition.fingerprint());
        if condition.single_input().is_some() {
            return self.add(condition);
        }
        conjuncts(&self.simplify(&condition)).into_iter().for_each(|part| self.add(part));
    }

    fn add(&mut self, part: Expr) {
        if !self.index.has(&part) {
            self.history.push(part.clone(), || self.index.clone());
            self.index.add(&part);
        }
    }

    /// The path as it was with its first `len` constraints.
    pub fn prefix(&self, len: usize) -> PathCondition {
        if len >= self.len() {
            return self.clone();
        }
        let (history, index) = self.history.prefix(len);
        PathCondition { history, index, latest: None }
    }

    /// The leader of the input's group, if some constraint ties it to another input.
    #[inline]
    pub(crate) fn leader(&self, input: u32) -> Option<u32> {
        self.index.leader(input)
    }

    pub(crate) fn group(&self, leader: u32) -> Option<&Group> {
        self.index.group(leader)
    }

    /// The values that the constraints on this byte alone leave to it.
    #[inline]
    pub fn allowed(&self, input: u32) -> ByteSet {
        self.index.allowed(input)
    }

    pub(crate) fn is_contradictory(&self) -> bool {
        self.index.contradictory
    }

    pub fn len(&self) -> usize {
        self.history.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The constraints, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Expr> + ExactSizeIterator {
        self.since(0)
    }

    /// The constraints after the first `skipped`, in time that does not depend on those.
    pub fn since(&self, skipped: usize) -> impl DoubleEndedIterator<Item = &Expr> + ExactSizeIterator {
        self.history.since(skipped).into_iter()
    }

    /// How many constraints the two paths had when they forked.
    pub fn common_prefix(&self, other: &PathCondition) -> usize {
        self.history.common_prefix(&other.history)
    }

    /// `expr` with each input that has only one value left replaced by it.
    #[inline]
    pub fn simplify(&self, expr: &Expr) -> Expr {
        match (self.index.fixed, expr.input_span()) {
            (Some((low, high)), Some((first, last))) if first <= high && low <= last => {
                expr.substitute(|input| self.allowed(input).only())
            }
            _ => expr.clone(),
        }
    }

    /// Whether the path makes `condition` true or false, where that can be seen without a search.
    #[inline]
    pub fn implies(&self, condition: &Expr) -> Option<bool> {
        if condition.single_input().is_some() {
            return self.index.by_byte_set(condition);
        }
        match self.latest {
            Some(latest) if latest == condition.fingerprint() => Some(true),
            Some(latest) if latest == condition.not().fingerprint() => Some(false),
            _ => self.by_facts(condition, QUICK_FUEL),
        }
    }

    /// Whether the constraints say in so many words that a simplified condition is true, or that it is false. They do
    /// after it was pushed, however many parts it has.
    pub fn states(&self, condition: &Expr) -> Option<bool> {
        let has_all = |condition: &Expr| conjuncts(condition).iter().all(|part| self.index.has(part));
        if has_all(condition) { Some(true) } else { has_all(&condition.not()).then_some(false) }
    }

    /// Decides `condition` from what the path says about the `fuel` terms nearest its root.
    pub(crate) fn by_facts(&self, condition: &Expr, fuel: u32) -> Option<bool> {
        let facts = self.index.facts(condition, fuel);
        (facts.min == facts.max).then_some(facts.min == 1)
    }
}

impl Pack for PathCondition {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&self.history.0);
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let history = History(unpacker.take()?);
        Ok(Self { index: history.index(), history, latest: None })
    }
}

impl std::fmt::Debug for PathCondition {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}
