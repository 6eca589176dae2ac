//! What an engine counts over all the paths that it runs.

use crate::{FixedSet, Path};
use anabranch_coverage::script::LineId;
use anabranch_ir::Pc;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Counters {
    pub instructions: u64,
    /// Those of them that ran as compiled code.
    pub compiled_instructions: u64,
    pub compiled_functions: u64,
    /// The instructions that the fast path has left to the general one.
    pub general_steps: u64,
    /// An estimate of the work of compiling.
    pub compiling_work: u64,
    pub costs: FxHashMap<SourceSite, Cost>,
    /// The fixed parts of the environment that any path has used.
    pub fixed: FixedSet,
    /// The index of each suppression that has applied, with the place in the user's code.
    pub suppressed: FxHashSet<(usize, Pc)>,
}

/// A place in the user's code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SourceSite {
    Code(Pc),
    Script(LineId),
}

#[derive(Default)]
pub struct Cost {
    pub forks: u64,
    pub solver_seconds: f64,
}

impl SourceSite {
    pub fn of(path: &Path, user_pc: Pc) -> Self {
        path.coverage.hlpc.line.map_or(Self::Code(user_pc), Self::Script)
    }
}
