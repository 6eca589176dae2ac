//! What a state knows about its inputs: the path condition, and a model that satisfies it.

use crate::{Bytes, FixedSet, History};
use anabranch_coverage::PathCoverage;
use anabranch_expr::{Expr, Model};
use anabranch_pack::Pack;
use anabranch_persistent::List;
use anabranch_solver::PathCondition;
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone, Default, Pack)]
pub struct Path {
    pub condition: PathCondition,
    pub model: Model,
    /// What the harness made symbolic.
    pub inputs: List<Input>,
    /// What the function under test returned, if the harness said so.
    pub result: Option<Arc<Bytes>>,
    pub coverage: PathCoverage,
    pub fixed: FixedSet,
    /// A path that has made no hidden input has none.
    pub history: Option<Arc<History>>,
    /// Its preemptions, failures and other departures from the plainest run.
    pub deviations: u32,
    /// Whether its frames may have outgrown a native stack, though they surely need not.
    pub may_overflow_stack: bool,
    /// Whether it has gone on from an answer that no real machine gives, so that a later bug may not be the program's.
    pub has_left_model: bool,
    pub(crate) input_bytes: u32,
    /// Conditions that make a better test, if the path allows them.
    pub(crate) preferences: List<Expr>,
    /// How many values of the running instruction's operands were split off before this path's.
    pub(crate) splits: u32,
    /// Whether the guest has said that all of the path's inputs lead to the bug that it is about to report.
    pub doomed: bool,
    /// Whether any of its values was made concrete. A bug on it then needs a concrete run to confirm it.
    pub was_concretized: bool,
    /// Whether its condition may hold for inputs that take another path. A test of it then needs such a run too.
    pub is_inexact: bool,
    /// Whether it may hold pointers into the memory of a native library.
    pub(crate) has_called_out: bool,
    /// Whether the path has given up every input but its model.
    pub(crate) following: bool,
    /// If the path is pending, how many of its constraints the model satisfies. The others may contradict them.
    pub(crate) proved: Option<usize>,
    /// How many other paths it stands for, at most.
    pub(crate) merged_paths: f64,
}

#[derive(Clone, Debug, PartialEq, Pack)]
pub struct Input {
    pub name: String,
    /// The numbers of its bytes in the model.
    pub bytes: Range<u32>,
    /// Whether it is a variable whose type forbids some values. The input stands only for the others.
    pub has_restricted_values: bool,
    /// How many of those bytes it has, if that depends on the input. Only a path's last input can have this, so the
    /// numbers of all bytes are the same as in a run on concrete values.
    pub size: Option<Expr>,
}

impl Path {
    /// The most symbolic bytes that one path may have.
    pub const MAX_INPUT: u64 = anabranch_memory::uninit::FIRST as u64;

    /// New symbolic bytes with their numbers, or `None` past [`Self::MAX_INPUT`]. A path that follows its model gets their values.
    pub fn fresh_bytes(&mut self, count: u64) -> Option<(Bytes, Range<u32>)> {
        let end = count.checked_add(self.input_bytes.into()).filter(|&end| end <= Self::MAX_INPUT)?;
        let numbers = std::mem::replace(&mut self.input_bytes, end as u32)..end as u32;
        Some((
            if self.following { self.values(numbers.clone()).into() } else { Bytes::inputs(numbers.clone()) },
            numbers,
        ))
    }

    /// Gives the last input its one size, and frees the numbers of its other bytes.
    pub(crate) fn fix_last_size(&mut self, size: u32) {
        if let Some(last) = self.inputs.split_last().map(|(last, _)| last.clone()) {
            self.input_bytes = last.bytes.start + size;
            self.inputs.pop();
            self.inputs.push(Input { bytes: last.bytes.start..self.input_bytes, size: None, ..last });
        }
    }

    /// The bytes of one of its inputs, on its model.
    pub fn value_of(&self, input: &Input) -> Vec<u8> {
        let end = input.size.as_ref().map_or(input.bytes.end, |size| input.bytes.start + size.eval(&self.model) as u32);
        self.values(input.bytes.start..end)
    }

    /// How many symbolic bytes the path has made.
    pub fn input_bytes(&self) -> u32 {
        self.input_bytes
    }

    /// For a path that has no input yet but those of its start, when the size of one of them changes.
    pub fn set_input_bytes(&mut self, count: u32) {
        self.input_bytes = count;
    }

    /// The model's values for a range of input bytes.
    pub fn values(&self, bytes: Range<u32>) -> Vec<u8> {
        self.model.bytes(bytes)
    }

    /// Whether nobody has asked yet if the path is feasible. Its model then means nothing.
    pub fn is_pending(&self) -> bool {
        self.proved.is_some()
    }

    /// Whether the path has given up every input but its model.
    pub fn follows_model(&self) -> bool {
        self.following
    }

    /// The path that this one and its sibling have just been forked from.
    pub fn before_fork(&self, sibling: &Path) -> Path {
        let condition = self.condition.prefix(self.condition.common_prefix(&sibling.condition));
        Path { condition, splits: 0, ..self.clone() }
    }

    /// A path with the same symbolic bytes, about which nothing is known.
    pub fn unconstrained(&self) -> Path {
        Path { inputs: self.inputs.clone(), input_bytes: self.input_bytes, ..Path::default() }
    }

    /// Gives up every input but the model. From now on the path never forks and never asks the solver.
    pub fn follow_model(&mut self) {
        self.following = true;
    }
}
