//! What merging remembers of each state. It is kept in a table of its own, so that unmerged states do not carry it.

use crate::cost::MergeCost;
use crate::unwinding::LoopCounts;
use anabranch_ir::FuncId;
use anabranch_pack::Pack;

#[derive(Clone, Default, Pack)]
pub struct MergeRecord {
    /// Where the state last forked, if the program is an interpreter.
    pub(crate) forked_in: Option<FuncId>,
    /// It merges with no other until it has executed this many instructions.
    pub(crate) apart_until: u64,
    /// Whether it waits where it halted for others, and not in the middle of something.
    pub(crate) has_arrived: bool,
    /// Whether it stands at the entry of a function that may have a summary.
    pub(crate) has_entered: bool,
    /// How often it has waited at the end of a loop since it last forked.
    pub(crate) idle_iterations: u8,
    pub(crate) loops: LoopCounts,
    pub(crate) cost: MergeCost,
    /// The parts of a state that was split have different families, and merge only within those.
    pub(crate) family: u32,
}

impl MergeRecord {
    /// Whether the state comes from one that was unmerged or split.
    pub fn was_unmerged(&self) -> bool {
        self.apart_until > 0 || self.family != 0
    }
}
