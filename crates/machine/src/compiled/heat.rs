//! When a function is compiled, and when its code is entered.
//!
//! A function is compiled once the interpreter has spent as long on it as compiling would take. So the JIT at worst
//! doubles the time of a function that is never run again. The same rule compiles it again when new paths keep
//! leaving its code.

use super::profile::Profile;
use crate::Machine;
use anabranch_ir::{FuncId, Inst, Program};
use anabranch_jit::Jit;
use cranelift_entity::SecondaryMap;
use serde::{Deserialize, Serialize};

/// What compiling takes, in instructions that the interpreter would run meanwhile: for any function, and for each
/// edge that a path has taken in it.
const COST_OF_FUNCTION: u64 = 60_000;
const COST_OF_EDGE: u64 = 20_000;
/// A fuzzer is sure to run the same code again, so it compiles so many times sooner.
const FUZZERS_HASTE: u64 = 8;
/// What it costs the interpreter to come to a frame, beside the instructions that it runs there.
const COST_OF_VISIT: u64 = 16;
/// An activation of fewer instructions is not worth its cost.
const SHORTEST_ACTIVATION: u64 = 24;
const MOST_SKIPS: u16 = 255;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compilation {
    Never,
    #[default]
    WhenHot,
    /// Each function is compiled whole before it first runs, which tests the JIT on short programs.
    Always,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Heat {
    /// What the interpreter has spent on the function since it was last compiled.
    spent: u64,
    /// What it must have spent before compiling is considered again.
    due: u64,
    /// How many edges its code has. It is 0 if there is none.
    edges: u32,
    /// How many chances to enter the code are to be passed over, and how many were the last time.
    skips: u16,
    last_skips: u16,
}

/// The compiled code of one kind, with the heat of each function.
pub(crate) struct Tier {
    jit: Option<Jit>,
    heat: SecondaryMap<FuncId, Heat>,
}

impl Heat {
    /// Code that keeps exiting at once, as at a symbolic value, is entered less and less often.
    pub fn note_activation(&mut self, instructions: u64) {
        self.last_skips =
            if instructions < SHORTEST_ACTIVATION { (2 * self.last_skips + 1).min(MOST_SKIPS) } else { 0 };
        self.skips = self.last_skips / 2;
    }
}

impl Tier {
    pub fn new(program: &Program) -> Self {
        let mut heat = SecondaryMap::new();
        heat.resize(program.functions.len());
        Self { jit: None, heat }
    }

    #[inline(always)]
    pub fn is_due(&self, function: FuncId) -> bool {
        let heat = &self.heat[function];
        heat.edges > 0 || heat.spent >= heat.due
    }

    #[inline(always)]
    pub fn warm(&mut self, function: FuncId, instructions: u64) {
        self.heat[function].spent += instructions + COST_OF_VISIT;
    }

    /// `None` if there is no code, or if this chance to enter it is passed over.
    pub fn code_of(&mut self, function: FuncId) -> Option<(&mut Jit, &mut Heat)> {
        let heat = Some(&mut self.heat[function]).filter(|heat| heat.edges > 0)?;
        if heat.skips > 0 {
            heat.skips -= 1;
            return None;
        }
        Some((self.jit.as_mut()?, heat))
    }
}

impl Machine<'_> {
    fn passed_edges(&self, function: FuncId) -> u32 {
        let (program, mut count) = (self.image.program, 1);
        for pc in program.functions[function].body.into_iter().flat_map(|body| body.pcs()) {
            let mut note = |edge| count += u32::from(self.hooks.coverage.is_passed(edge));
            match program.code[pc] {
                Inst::Call { edge, .. } | Inst::CallIndirect { edge, .. } | Inst::Return { edge, .. } => note(edge),
                _ => program.branch_targets(pc, |successor| note(successor.edge)),
            }
        }
        count
    }

    pub(super) fn compile_if_hot(&mut self, tier: &mut Tier, function: FuncId) {
        let (heat, is_eager) = (&mut tier.heat[function], self.settings.compilation == Compilation::Always);
        if heat.spent < heat.due {
            return;
        }
        let haste = if self.hooks.coverage.hits().is_some() { FUZZERS_HASTE } else { 1 };
        if heat.due == 0 && !is_eager {
            heat.due = COST_OF_FUNCTION / haste;
            return;
        }
        let edges = self.passed_edges(function);
        let cost = COST_OF_FUNCTION + COST_OF_EDGE * u64::from(edges);
        heat.due = cost / haste;
        if edges == heat.edges {
            heat.spent = 0;
        }
        if heat.spent < heat.due && !is_eager {
            return;
        }
        let (program, graph) = (self.image.program, self.image.graph(function));
        if tier.jit.is_none() {
            let counters =
                self.hooks.coverage.hits_mut().map_or(std::ptr::null_mut(), |hits| hits.counts().as_mut_ptr());
            #[expect(unsafe_code, reason = "compiled code uses both by their addresses")]
            // SAFETY: a tier, the cache and the counters all belong to one engine, and none of them moves. A profile
            // names counters only for the tier that runs while they are in use.
            let jit = unsafe { Jit::new(program, self.space.cache().table(), counters) };
            tier.jit = jit;
        }
        match tier.jit.as_mut().and_then(|jit| jit.compile(program, function, graph, &Profile(self))) {
            Some(_) => *heat = Heat { due: if is_eager { u64::MAX } else { heat.due }, edges, ..Heat::default() },
            None => heat.due = u64::MAX,
        }
        self.counters.compiled_functions += 1;
        self.counters.compiling_work += cost / 2;
    }
}
