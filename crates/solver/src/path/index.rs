//! A path's constraints, sorted as they arrive into byte sets, independent groups and facts about terms.

use std::sync::Arc;

use anabranch_expr::{ByteSet, Expr, Facts, Op, Width};
use anabranch_persistent::Array;

use super::knowledge::{self, Knowledge};
use super::{Group, QUICK_FUEL, bounds};

#[derive(Clone, Default)]
pub(super) struct Index {
    bytes: Array<Byte, 8>,
    /// Each group of constraints on several bytes, at the byte that leads it.
    groups: Array<Option<Arc<Group>>, 8>,
    knowledge: Knowledge,
    /// The lowest and the highest input that has only one value left.
    pub fixed: Option<(u32, u32)>,
    pub contradictory: bool,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    excluded: ByteSet,
    /// A step towards the leader of its group, which points to itself.
    parent: Option<u32>,
}

impl Index {
    /// Whether the constraint would plainly add nothing.
    pub fn has(&self, constraint: &Expr) -> bool {
        match (constraint.as_constant(), constraint.byte_set()) {
            (Some(value), _) => value != 0,
            (_, Some((input, &set))) => (self.allowed(input) & !set).is_empty(),
            _ => self.knowledge.has(constraint),
        }
    }

    pub fn add(&mut self, constraint: &Expr) {
        match (constraint.as_constant(), constraint.byte_set()) {
            (Some(value), _) => self.contradictory |= value == 0,
            (_, Some((input, &set))) => self.restrict(input, self.allowed(input) & set),
            _ => self.relate(constraint),
        }
    }

    fn restrict(&mut self, input: u32, left: ByteSet) {
        self.bytes.get_mut(input).excluded = !left;
        self.contradictory |= left.is_empty();
        if left.only().is_some() {
            let (low, high) = self.fixed.unwrap_or((input, input));
            self.fixed = Some((low.min(input), high.max(input)));
        }
    }

    fn relate(&mut self, constraint: &Expr) {
        let plain = bounds::as_plain_bound(constraint, |term| self.facts(term, QUICK_FUEL));
        let plain = plain.filter(|plain| plain.as_constant().is_none() && plain.single_input().is_none());
        self.knowledge.learn(constraint);
        if let Some(plain) = &plain {
            self.knowledge.learn(plain);
        }
        self.link(plain.as_ref().unwrap_or(constraint));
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
    pub fn leader(&self, mut input: u32) -> Option<u32> {
        loop {
            match self.bytes.get(input)?.parent? {
                parent if parent == input => return Some(input),
                parent => input = parent,
            }
        }
    }

    pub fn group(&self, leader: u32) -> Option<&Group> {
        self.groups.get(leader)?.as_deref()
    }

    /// The values that the constraints on this byte alone leave to it.
    #[inline]
    pub fn allowed(&self, input: u32) -> ByteSet {
        self.bytes.get(input).map_or(ByteSet::FULL, |byte| !byte.excluded)
    }

    #[inline]
    pub fn by_byte_set(&self, condition: &Expr) -> Option<bool> {
        let (input, &set) = condition.byte_set()?;
        let allowed = self.allowed(input);
        if (allowed & set).is_empty() { Some(false) } else { (allowed & !set).is_empty().then_some(true) }
    }

    pub fn facts(&self, expr: &Expr, mut fuel: u32) -> Facts {
        let given = |term: &Expr| match term.op() {
            Op::Input(input) => knowledge::of_set(self.allowed(input)),
            _ if term.single_input().is_none() => self.knowledge.about(term),
            _ if term.width() == Width::BOOL => self.by_byte_set(term).map(Facts::truth),
            _ => None,
        };
        expr.facts_given(&given, &mut fuel)
    }
}
