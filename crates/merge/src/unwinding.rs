//! The bound of bounded model checking. Nobody asks whether an iteration of a loop is feasible, so each loop and each
//! recursion in the user's code is cut at the bound, and one question there tells whether the bound was enough.

use anabranch_ir::Inst;
use anabranch_ir::graph::Rank;
use anabranch_linux::State;
use anabranch_machine::{Barrier, Image, Process};
use anabranch_pack::Pack;

/// From this iteration on, a pending state is asked about each time that its iterations have doubled.
const FIRST_QUESTION: u32 = 16; // Time at 1/4: 1.23 (worst 1.5); at 4x: 1.02 (worst 1.1); 2 runs.

/// For each loop that a state is in, the depth of its frame, its end, and how often the state has been there.
#[derive(Clone, Default, Pack)]
pub struct LoopCounts(Vec<(u32, Rank, u32)>);

impl LoopCounts {
    pub fn merge_from(&mut self, other: &LoopCounts) {
        for &(depth, end, count) in &other.0 {
            let own = self.count(depth, end);
            *own = count.max(*own);
        }
    }

    fn count(&mut self, depth: u32, end: Rank) -> &mut u32 {
        let at = self.0.iter().position(|it| (it.0, it.1) == (depth, end)).unwrap_or_else(|| {
            self.0.push((depth, end, 0));
            self.0.len() - 1
        });
        &mut self.0[at].2
    }

    /// Forgets the loops that the process has left. Returns its iterations, if it has come to the end of one.
    fn arrive(&mut self, process: &Process, image: &Image, rank: Option<Rank>) -> Option<u32> {
        let (graph, depth) = (image.graph(process.function()), process.depth());
        let around = || graph.loops_around(graph.block_at(process.pc())).map(|it| it.end);
        self.0.retain(|&(at, end, _)| at < depth || at == depth && around().any(|it| it == end));
        let count = self.count(depth, rank.filter(|&rank| around().any(|end| end == rank))?);
        *count += 1;
        Some(*count)
    }
}

/// The user's code and pending states halt at every edge. Other code halts as it returns, or at `usual`.
pub fn barrier(state: &State, image: &Image, usual: Option<Barrier>) -> Option<Barrier> {
    let (process, depth) = (&state.process, state.process.depth());
    if !process.is_under_test() {
        return None;
    }
    let watches = image.program.functions[process.function()].user || state.path.is_pending();
    let own = Barrier { depth, rank: Rank(if watches { 0 } else { u32::MAX }) };
    usual.filter(|usual| !watches && usual.depth >= depth).or(Some(own))
}

/// Whether a pending state is about to report a bug or to end. Such states wait for the others that come the same
/// way, so that one question serves for all.
pub fn is_failing(state: &State, image: &Image) -> bool {
    let (program, graph) = (image.program, image.graph(state.process.function()));
    let fails = |pc| match program.code[pc] {
        Inst::Call { callee, .. } => image.name(callee).starts_with("__ubsan_handle_"),
        inst => matches!(inst, Inst::Unreachable | Inst::Trap),
    };
    state.path.is_pending() && graph.blocks[graph.block_at(state.process.pc())].pcs().any(fails)
}

/// What must happen to a state that has come to the end of a loop, or has entered a function.
#[derive(Default)]
pub struct Unwinding {
    /// Whether the solver must be asked if it is feasible.
    pub asks: bool,
    /// If it has reached the bound, what has: a loop or a recursion.
    pub is_cut: Option<&'static str>,
}

impl LoopCounts {
    pub fn check(&mut self, bound: u32, process: &Process, image: &Image, rank: Option<Rank>) -> Unwinding {
        let (function, is_user) = (process.function(), image.program.functions[process.function()].user);
        let (what, count) = match self.arrive(process, image, rank) {
            Some(iterations) => ("a loop", iterations),
            None if process.pc() == image.graph(function).body.start => {
                let calls = process.backtrace().take(16 * bound as usize).filter(|&(it, _)| it == function).count();
                ("a recursion", calls as u32 - 1)
            }
            None => return Unwinding::default(),
        };
        let is_cut = is_user && count >= bound;
        let asks = is_cut || !is_user && count > 0 || count >= FIRST_QUESTION && count.is_power_of_two();
        Unwinding { asks, is_cut: is_cut.then_some(what) }
    }
}
