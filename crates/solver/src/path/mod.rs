//! The constraints of one path, sorted as they arrive into byte sets, independent groups and facts about terms.

mod bounds;
mod conjuncts;
mod group;
mod history;
mod knowledge;

use std::sync::Arc;

use anabranch_expr::{ByteSet, Expr, Facts, Fingerprint, Op, Trie, Width};

pub(crate) use bounds::as_bound;
pub(crate) use conjuncts::conjuncts;
pub(crate) use group::Group;
use history::History;
use knowledge::Knowledge;

/// How many terms are looked at where the answer must cost next to nothing.
const QUICK_FUEL: u32 = 24;

/// A conjunction of constraints. A clone shares everything with its original.
#[derive(Clone, Default)]
pub struct PathCondition {
    history: History,
    bytes: Trie<Byte, 8>,
    /// Each group of constraints on several bytes, at the byte that leads it.
    groups: Trie<Option<Arc<Group>>, 8>,
    knowledge: Knowledge,
    /// The lowest and the highest input that has only one value left.
    fixed: Option<(u32, u32)>,
    /// The last condition pushed, as it was before being simplified and split.
    latest: Option<Fingerprint>,
    contradictory: bool,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    excluded: ByteSet,
    /// A step towards the leader of its group, which points to itself.
    parent: Option<u32>,
}

impl PathCondition {
    /// Adds a Boolean constraint. A conjunction is split, and parts that plainly add nothing are dropped.
    pub fn push(&mut self, condition: Expr) {
        debug_assert_eq!(condition.width(), Width::BOOL);
        self.latest = Some(condition.fingerprint());
        if condition.single_input().is_some() {
            return self.restrict(condition);
        }
        for part in conjuncts(&self.simplify(&condition)) {
            match part.as_constant() {
                Some(0) => {
                    self.contradictory = true;
                    self.history.push(part);
                }
                Some(_) => {}
                None if part.single_input().is_some() => self.restrict(part),
                None => self.relate(part),
            }
        }
    }

    fn restrict(&mut self, condition: Expr) {
        let Some((input, &set)) = condition.byte_set() else { return };
        let before = self.allowed(input);
        let after = before & set;
        if after == before {
            return;
        }
        self.bytes.get_mut(input).excluded = !after;
        self.contradictory |= after.is_empty();
        if after.only().is_some() {
            let (low, high) = self.fixed.unwrap_or((input, input));
            self.fixed = Some((low.min(input), high.max(input)));
        }
        self.history.push(condition);
    }

    fn relate(&mut self, constraint: Expr) {
        let plain = bounds::as_plain_bound(&constraint, |term| self.facts(term, QUICK_FUEL));
        let plain = plain.filter(|plain| plain.as_constant().is_none() && plain.single_input().is_none());
        if self.knowledge.learn(&constraint) {
            if let Some(plain) = &plain {
                self.knowledge.learn(plain);
            }
            self.link(plain.as_ref().unwrap_or(&constraint));
            self.history.push(constraint);
        }
    }

    /// Joins the groups of all the constraint's inputs. The largest leads, so that the way to a leader stays short.
    fn link(&mut self, constraint: &Expr) {
        let (mut leaders, mut new_inputs) = (Vec::new(), Vec::new());
        for input in constraint.inputs() {
            match self.leader(input) {
                Some(leader) => leaders.push(leader),
                None => new_inputs.push(input),
            }
        }
        leaders.sort_unstable();
        leaders.dedup();
        let parts: Vec<_> = leaders.iter().filter_map(|&leader| self.groups.get_mut(leader).take()).collect();
        let largest = leaders.iter().zip(&parts).max_by_key(|(_, part)| part.input_count());
        let Some(&leader) = largest.map(|(leader, _)| leader).or(new_inputs.first()) else { return };
        for &input in leaders.iter().filter(|&&other| other != leader).chain(&new_inputs) {
            self.bytes.get_mut(input).parent = Some(leader);
        }
        *self.groups.get_mut(leader) = Some(Arc::new(Group::new(constraint.clone(), new_inputs, parts)));
    }

    /// The leader of the input's group, if some constraint ties it to another input.
    #[inline]
    pub(crate) fn leader(&self, mut input: u32) -> Option<u32> {
        loop {
            match self.bytes.get(input)?.parent? {
                parent if parent == input => return Some(input),
                parent => input = parent,
            }
        }
    }

    pub(crate) fn group(&self, leader: u32) -> Option<&Group> {
        self.groups.get(leader)?.as_deref()
    }

    /// The values that the constraints on this byte alone leave to it.
    #[inline]
    pub fn allowed(&self, input: u32) -> ByteSet {
        self.bytes.get(input).map_or(ByteSet::FULL, |byte| !byte.excluded)
    }

    pub(crate) fn is_contradictory(&self) -> bool {
        self.contradictory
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
        match (self.fixed, expr.input_span()) {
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
            return self.by_byte_set(condition);
        }
        match self.latest {
            Some(latest) if latest == condition.fingerprint() => Some(true),
            Some(latest) if latest == condition.not().fingerprint() => Some(false),
            _ => self.by_facts(condition, QUICK_FUEL),
        }
    }

    #[inline]
    fn by_byte_set(&self, condition: &Expr) -> Option<bool> {
        let (input, &set) = condition.byte_set()?;
        let allowed = self.allowed(input);
        if (allowed & set).is_empty() { Some(false) } else { (allowed & !set).is_empty().then_some(true) }
    }

    /// Decides `condition` from what the path says about the `fuel` terms nearest its root.
    pub(crate) fn by_facts(&self, condition: &Expr, fuel: u32) -> Option<bool> {
        let facts = self.facts(condition, fuel);
        (facts.min == facts.max).then_some(facts.min == 1)
    }

    fn facts(&self, expr: &Expr, mut fuel: u32) -> Facts {
        let given = |term: &Expr| match term.op() {
            Op::Input(input) => knowledge::of_set(self.allowed(input)),
            _ if term.single_input().is_none() => self.knowledge.about(term),
            _ if term.width() == Width::BOOL => self.by_byte_set(term).map(Facts::truth),
            _ => None,
        };
        expr.facts_given(&given, &mut fuel)
    }
}

impl std::fmt::Debug for PathCondition {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}
