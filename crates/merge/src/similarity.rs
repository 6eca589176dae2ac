//! Whether two states are similar: no variable in which they differ would add many queries once it is symbolic.

use crate::Position;
use crate::estimate::{Cell, Count, Counts, Estimates, Root};
use crate::hot::{HotVariable, HotVariables};
use anabranch_ir::{Inst, MachineCode, Reg};
use anabranch_linux::State;
use anabranch_machine::{
    Difference, Engine, FrameView, Image, Obstacle, Origin, Process, StateDiff, Value, ValueLocation,
};
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

/// A variable is hot if it would add more than this share of all later queries.
const ALPHA: f32 = 0.01; // Time at 1/4: 1.04 (worst 1.4); at 4x: 0.96 (worst 1.2); 8 runs.
/// That share is held between these numbers of queries. The total counts every branch, also of code that will be
/// concrete, so it is far too small in a small program and far too large in a large one. Without these
/// bounds, GNU link takes ten times as long.
const THRESHOLD: (f32, f32) = (4.0, 64.0);
/// What a query about an address costs, beside one about a branch.
const ADDRESS_COST: f32 = 4.0; // Time at 1/4: 0.89 (worst 1.3); at 4x: 1.03 (worst 2.4); 8 runs.
/// What one more ite adds to a query that is symbolic anyway.
const ITE_COST: f32 = 0.25; // Time at 1/4: 0.96 (worst 1.1); at 4x: 1.24 (worst 3.2); 8 runs.
/// How many times cheaper each degree of crowding makes branches, and addresses.
const RELIEF: [f32; 2] = [16.0, 2.0];
/// The accesses through a pointer that the analysis is taken to miss.
const UNSEEN_USES: f32 = 10.0; // Time at 1/4: 1.01 (worst 1.2); at 4x: 0.95 (worst 1.0); 4 runs.

#[derive(Default)]
pub struct Similarity {
    /// Without them, whatever can be merged is.
    estimates: Option<Estimates>,
    hot: HotVariables,
    is_for_interpreter: bool,
}

/// The counts that apply to one frame of a state.
struct FrameCounts<'s> {
    frame: FrameView<'s>,
    counts: Rc<Counts>,
    /// The registers that the call under way will set.
    results: &'s [Reg],
    /// The count of the value that this frame will return.
    result: Count,
}

/// What is to come for a whole state: in its top frame, and from each return point on.
struct StateCounts<'s> {
    process: &'s Process,
    image: &'s Image<'s>,
    /// From the outermost in.
    frames: SmallVec<[FrameCounts<'s>; 16]>,
    total: f32,
    /// The addresses of the cells that a register or a pointer leads to, once they are needed.
    cells: Option<Vec<(u64, Cell, Count)>>,
}

impl<'s> StateCounts<'s> {
    fn new(estimates: &mut Estimates, process: &'s Process, image: &'s Image<'s>) -> Self {
        let views: SmallVec<[FrameView; 16]> = process.frames().collect();
        let (mut frames, mut result, mut total) = (SmallVec::new(), Count::default(), 0.0);
        let is_user = |frame: &FrameView| image.program.functions[frame.function].user;
        let innermost_user = image.program.executable().map(|_| views.iter().position(is_user).unwrap_or(0));
        for (above, &frame) in views.iter().enumerate().rev() {
            let (pc, results) = match image.program.code[frame.pc] {
                Inst::Call { site, .. } | Inst::CallIndirect { site, .. } if above > 0 => {
                    (frame.pc.next(), &image.program.calls[site].results[..])
                }
                _ => (frame.pc, &[][..]),
            };
            // A binary's libraries are costly to analyse. Their frames count only above the user's code, and at the top.
            let is_skipped = innermost_user.is_some_and(|it| above > it) && !is_user(&frame);
            let counts = if is_skipped { Rc::default() } else { estimates.at(image, frame.function, pc) };
            let is_lifted =
                above > 0 && image.program.is_lifted(image.program.functions[views[above - 1].function].signature);
            let returned =
                results.get(MachineCode::RESULT..=MachineCode::RESULT).filter(|_| is_lifted).unwrap_or(results);
            let callee = returned.iter().fold(Count::default(), |sum, &it| sum.plus(counts.of_register(it)));
            total += counts.total;
            frames.push(FrameCounts { frame, counts, results, result });
            result = callee.seen_by_caller(result);
        }
        Self { process, image, frames, total, cells: None }
    }

    fn of_register(&self, depth: usize, register: Reg) -> Count {
        self.frames[depth].counts.of_register(register).seen_by_caller(self.frames[depth].result)
    }

    fn of_memory(&mut self, bytes: Range<u64>) -> Count {
        // Some part of a stack or a segment is most likely another variable.
        let is_variable = !self.process.is_segment(bytes.start);
        let overlaps = |start: u64, cell: Cell| match cell.offset.map(|it| start.wrapping_add_signed(it.into())) {
            Some(first) => first < bytes.end && bytes.start < first.saturating_add(cell.size.into()),
            None => is_variable && Process::is_same_object(start, bytes.start),
        };
        let mut sum = Count::default();
        if let Some((base, Origin::Global(global))) = self.process.object_at(bytes.start) {
            for frame_counts in &self.frames {
                for &((_, cell), count) in frame_counts.counts.rooted_at(Root::Global(global)) {
                    if cell.is_some_and(|cell| cell.via.is_none() && overlaps(base, cell)) {
                        sum = sum.plus(count.seen_by_caller(frame_counts.result));
                    }
                }
            }
        }
        let cells = self.cells.take().unwrap_or_else(|| self.resolve_cells());
        let found = self.cells.insert(cells).iter().filter(|&&(start, cell, _)| overlaps(start, cell));
        found.fold(sum, |sum, &(_, _, count)| sum.plus(count))
    }

    fn resolve_cells(&self) -> Vec<(u64, Cell, Count)> {
        let resolve = |frame_counts: &FrameCounts, root: Root, cell: Cell| {
            let address = match root {
                Root::Register(register) if frame_counts.results.contains(&register) => None,
                Root::Register(register) => frame_counts.frame.registers.get(register.as_u32() as usize)?.as_concrete(),
                Root::Global(global) => cell.via.map(|_| self.image.global_address(global)),
            }?;
            let Some(via) = cell.via else { return Some(address) };
            self.process
                .value_at(ValueLocation::Memory { address: address.wrapping_add_signed(via.into()), size: 8 })?
                .as_concrete()
        };
        let cells = self.frames.iter().flat_map(|frame_counts| {
            frame_counts.counts.iter().filter_map(move |((root, cell), count)| {
                Some((resolve(frame_counts, root, cell?)?, cell?, count.seen_by_caller(frame_counts.result)))
            })
        });
        cells.collect()
    }

    /// Whether a variable with this count is hot, at a place with this much crowding.
    fn is_hot(&self, count: Count, is_symbolic: bool, crowding: u32) -> bool {
        let [branch, address] = RELIEF.map(|relief| relief.powi(-(crowding as i32)));
        let queries = count.branches * branch + ADDRESS_COST * count.addresses * address;
        let cost = if is_symbolic { ITE_COST * queries } else { queries };
        cost > (ALPHA * self.total).clamp(THRESHOLD.0, THRESHOLD.1)
    }

    fn refuses(&mut self, difference: &Difference, crowding: u32) -> bool {
        let values = [&difference.ours, &difference.theirs];
        let count = match difference.location {
            ValueLocation::Register { depth, register } => {
                let is_pointer = |it: &&Value| it.as_concrete().is_some_and(|it| self.process.object_at(it).is_some());
                // The analysis loses sight of a pointer that is stored, or passed to a variadic function.
                // Machine code passes on every register, also one that nothing will read.
                let (seen, program) = (self.of_register(depth as usize, register), self.image.program);
                let is_left_over = seen == Count::default()
                    && program.is_lifted(program.functions[self.frames[depth as usize].frame.function].signature);
                seen.plus(Count::ADDRESS.times(if !is_left_over && values.iter().any(is_pointer) {
                    UNSEEN_USES
                } else {
                    0.0
                }))
            }
            ValueLocation::Memory { address, size } => self.of_memory(address..address + u64::from(size)),
        };
        self.is_hot(count, values.iter().any(|it| it.as_constant().is_none()), crowding)
    }
}

impl Similarity {
    /// `cache` is the folder in which the program is cached.
    pub fn new(estimates: bool, cache: Option<PathBuf>) -> Self {
        Self { estimates: estimates.then(|| Estimates::new(cache)), ..Self::default() }
    }

    /// In an interpreter every value ends up in an object, where no static analysis can follow it. So a merge there
    /// makes no concrete value symbolic, but for one that the interpreter offers.
    pub fn for_interpreter() -> Self {
        Self { is_for_interpreter: true, ..Self::default() }
    }

    fn compare_in_interpreter(engine: &Engine, ours: &State, theirs: &State) -> Result<StateDiff, Obstacle> {
        let offered = ours.process.merge_hint_location(engine.image);
        let diff = ours.diff(theirs, engine, false, &mut |difference| {
            let is_data = |value: &Value| matches!(value, Value::Symbolic(_)) && value.depends_on_input();
            Some(difference.location) == offered || is_data(&difference.ours) && is_data(&difference.theirs)
        })?;
        if diff.is_of_values_alone() { Ok(diff) } else { Err(Obstacle::Shape) }
    }

    /// What a merge of two states at one position would choose between, unless they are too different. Keeping many
    /// states apart costs more than keeping two apart, so each degree of `crowding` makes fewer variables hot.
    pub fn compare(
        &mut self,
        engine: &Engine,
        ours: &State,
        theirs: &State,
        crowding: u32,
    ) -> Result<StateDiff, Obstacle> {
        if self.is_for_interpreter {
            return Self::compare_in_interpreter(engine, ours, theirs);
        }
        let Some(estimates) = &mut self.estimates else { return ours.diff(theirs, engine, true, &mut |_| true) };
        let mut state_counts = None;
        let verdict = ours.diff(theirs, engine, crowding > 0, &mut |difference| {
            !state_counts
                .get_or_insert_with(|| StateCounts::new(estimates, &ours.process, engine.image))
                .refuses(difference, crowding)
        });
        if let Err(Obstacle::Refused(location)) = verdict {
            self.note_hot(&ours.process, location);
        }
        verdict
    }

    /// Counts that a variable has kept a state apart from others.
    pub(crate) fn note_hot(&mut self, process: &Process, location: ValueLocation) {
        if !self.is_for_interpreter {
            self.hot.note(process, location);
        }
    }

    /// Similar states have the same key: a hash of the position and the hot registers, with all symbolic values alike.
    pub fn key(&mut self, image: &Image, process: &Process, position: &Position) -> u64 {
        let mut hasher = FxHasher::default();
        position.hash(&mut hasher);
        if let Some(state_counts) = self.estimates.as_mut().map(|estimates| StateCounts::new(estimates, process, image))
        {
            for frame_counts in &state_counts.frames {
                for ((root, cell), count) in frame_counts.counts.iter() {
                    let Root::Register(register) = root else { break };
                    if cell.is_none()
                        && !frame_counts.results.contains(&register)
                        && state_counts.is_hot(count, false, 0)
                    {
                        frame_counts
                            .frame
                            .registers
                            .get(register.as_u32() as usize)
                            .map(Value::as_concrete)
                            .hash(&mut hasher);
                    }
                }
            }
        }
        hasher.finish()
    }

    /// Whether the running function's result would be hot, if it were a choice among constants.
    pub(crate) fn is_result_hot(&mut self, image: &Image, process: &Process) -> bool {
        let state_counts = self.estimates.as_mut().map(|estimates| StateCounts::new(estimates, process, image));
        state_counts.is_some_and(|it| it.frames.last().is_some_and(|top| it.is_hot(top.result, false, 0)))
    }

    /// Those that kept the most states apart come first.
    pub fn hot_variables(&self, image: &Image) -> Vec<HotVariable> {
        self.hot.by_name(image)
    }
}
