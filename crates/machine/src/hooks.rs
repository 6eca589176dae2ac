//! What watches a machine as it runs. An instruction tells the hooks what it does, and never knows what they make of it.

use crate::{Comparisons, Length, Path};
use anabranch_coverage::CoverageMap;
use anabranch_ir::EdgeId;
use std::ops::Range;

/// All calls are dispatched statically, so a method that a hook leaves empty costs nothing.
pub trait Hooks {
    /// The path takes an edge of the control-flow graph.
    #[inline(always)]
    fn edge(&mut self, _edge: EdgeId, _path: &mut Path) {}

    /// Whether it must be told of each access to memory. Accesses then leave the fast path.
    fn watches_memory(&self) -> bool {
        false
    }

    /// The path reads or writes some of these addresses.
    fn access(&mut self, _addresses: Range<u64>, _is_write: bool) {}
}

impl Hooks for CoverageMap {
    #[inline(always)]
    fn edge(&mut self, edge: EdgeId, path: &mut Path) {
        self.pass(edge, &mut path.coverage);
    }
}

/// The accesses of a call that is being summarised, each with whether it is a write.
#[derive(Default)]
pub struct Footprint(pub Vec<(Range<u64>, bool)>);

impl Hooks for Footprint {
    fn watches_memory(&self) -> bool {
        true
    }

    fn access(&mut self, addresses: Range<u64>, is_write: bool) {
        self.0.push((addresses, is_write));
    }
}

/// All hooks of an engine. A new one is a field here.
pub struct Instrumentation {
    pub coverage: CoverageMap,
    pub footprint: Option<Footprint>,
    /// If there is a log, no compiled code runs.
    pub comparisons: Option<Comparisons>,
    /// The lengths that a harness has chosen while the coverage map was counting.
    pub lengths: Vec<Length>,
}

impl Hooks for Instrumentation {
    #[inline(always)]
    fn edge(&mut self, edge: EdgeId, path: &mut Path) {
        self.coverage.edge(edge, path);
    }

    fn watches_memory(&self) -> bool {
        self.footprint.as_ref().is_some_and(Hooks::watches_memory)
    }

    fn access(&mut self, addresses: Range<u64>, is_write: bool) {
        self.footprint.iter_mut().for_each(|footprint| footprint.access(addresses.clone(), is_write));
    }
}

impl Instrumentation {
    /// Takes an edge, and returns the number of instructions that led to it.
    #[inline(always)]
    pub(crate) fn count_edge(&mut self, edge: EdgeId, path: &mut Path) -> u64 {
        let instructions = self.coverage.instructions_before(edge);
        self.edge(edge, path);
        instructions.into()
    }
}
