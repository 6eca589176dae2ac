//! Runs a region of code in one pass and without the solver: every side of every branch, in topological order, merged
//! at each join. A side ends early at whatever needs a model, such as a system call or a check that may fail.

use crate::Position;
use crate::similarity::Similarity;
use anabranch_ir::graph::Rank;
use anabranch_linux::{Event, State};
use anabranch_machine::brancher::Speculative;
use anabranch_machine::{Barrier, Engine, Halt};

/// The sides that a region may have at once.
const MOST_SIDES: usize = 64; // Time at 1/4: 0.96 (worst 1.0); at 4x: 0.97 (worst 1.2); 5 runs.
/// The blocks that veritesting runs at most.
const MOST_STEPS: u32 = 512; // Time at 1/4: 0.82 (worst 0.8); at 4x: 0.81 (worst 0.8); 1 runs.
/// The solver's work that a region's merges may take, which is about a third of a second. No budget of the run is
/// looked at meanwhile.
const MOST_WORK: u64 = 30_000_000; // Time at 1/4: 1.00 (worst 1.2); at 4x: 0.97 (worst 1.1); 5 runs.
/// Far more than any block has.
const INSTRUCTIONS: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// It stands at a branch, of which it will take one side.
    Forked,
    Arrived,
    /// It has come to the region's edge.
    Left,
    Blocked,
}

struct Side {
    state: State,
    position: Option<Position>,
    progress: Progress,
}

pub(crate) struct Region<'r, 'i> {
    pub engine: &'r mut Engine<'i>,
    pub similarity: &'r mut Similarity,
    /// The depth of the frame that the region lies in.
    pub depth: u32,
    /// Whether it goes round loops and on to the frame's return. Otherwise it ends where its sides have become one.
    pub is_whole_call: bool,
    pub steps: u32,
}

pub(crate) struct Exits {
    /// Some may be pending.
    pub states: Vec<State>,
    pub merges: u64,
    /// The most that the native stack took.
    pub stack: u64,
}

impl Region<'_, '_> {
    pub fn run(mut self, states: Vec<State>) -> Exits {
        let mode = &mut self.engine.mode;
        let outer = (mode.barrier, std::mem::replace(&mut mode.brancher, &Speculative), mode.demand.take());
        let mut exits = Exits { states: Vec::new(), merges: 0, stack: 0 };
        let mut sides: Vec<Side> = states.into_iter().map(|state| self.side(state, None, Progress::Forked)).collect();
        let most_work = self.engine.solver.statistics().work + MOST_WORK;
        while let Some(index) = self.next(&sides) {
            let mut state = sides.remove(index).state;
            self.engine.mode.barrier = Some(Barrier { depth: state.process.depth(), rank: Rank(0) });
            let event = state.run(self.engine, INSTRUCTIONS);
            exits.stack = exits.stack.max(state.process.native_stack().0);
            let side = match (event, self.engine.mode.halt.take()) {
                (Event::Forked(path), _) => {
                    let other = state.fork(path);
                    sides.extend([state, other].map(|state| self.side(state, None, Progress::Forked)));
                    continue;
                }
                (Event::Paused, Some(Halt::Arrived(rank))) => {
                    let process = &state.process;
                    let iterates = rank != self.engine.image.graph(process.function()).rank(process.pc());
                    let leaves = process.depth() < self.depth || iterates && !self.is_whole_call;
                    self.side(state, Some(rank), if leaves { Progress::Left } else { Progress::Arrived })
                }
                // Whatever stopped it has changed nothing, and will stop it again outside.
                _ => self.side(state, None, Progress::Blocked),
            };
            let is_spent = self.engine.solver.statistics().work > most_work;
            if is_spent {
                self.steps = 0;
            }
            match !is_spent && self.merge(&mut sides, &side) {
                true => exits.merges += 1,
                false => sides.push(side),
            }
        }
        let mode = &mut self.engine.mode;
        (mode.barrier, mode.brancher, mode.demand) = outer;
        Exits { states: sides.into_iter().map(|side| side.state).collect(), ..exits }
    }

    fn side(&self, state: State, arrival: Option<Rank>, progress: Progress) -> Side {
        let position = Position::of(&state.process, self.engine.image, arrival);
        let is_too_deep = position.is_none() && progress != Progress::Forked;
        Side { state, position, progress: if is_too_deep { Progress::Blocked } else { progress } }
    }

    /// The earliest side that can go on. One that has forked always does, so that every side has moved.
    fn next(&mut self, sides: &[Side]) -> Option<usize> {
        let is_over = self.steps == 0
            || sides.len() >= MOST_SIDES
            || !self.is_whole_call && sides.iter().filter(|side| side.progress != Progress::Blocked).count() < 2;
        self.steps = self.steps.saturating_sub(1);
        let can_run = |side: &Side| side.progress == Progress::Forked || side.progress == Progress::Arrived && !is_over;
        (0..sides.len()).filter(|&index| can_run(&sides[index])).min_by_key(|&index| &sides[index].position)
    }

    fn merge(&mut self, sides: &mut [Side], side: &Side) -> bool {
        let is_there = |it: &&mut Side| it.progress == side.progress && it.position == side.position;
        for other in sides.iter_mut().filter(is_there).filter(|it| it.position.is_some()) {
            if let Ok(diff) = self.similarity.compare(self.engine, &other.state, &side.state, 0) {
                other.state.merge_from(&side.state, diff, self.engine);
                return true;
            }
        }
        false
    }
}

/// Veritesting: runs both sides of a branch through the acyclic region that starts there. Returns a state for each
/// exit, which may be pending, and the number of merges.
pub fn veritest(engine: &mut Engine, similarity: &mut Similarity, sides: [State; 2]) -> (Vec<State>, u64) {
    let depth = sides[0].process.depth();
    let exits = Region { engine, similarity, depth, is_whole_call: false, steps: MOST_STEPS }.run(sides.into());
    (exits.states, exits.merges)
}
