//! Counts instructions and notices coverage, at the cost of one comparison for each straight run of code.

use crate::script::{LineId, Script};
use crate::{FixedSet, Passage, Path};
use anabranch_ir::{Pc, PointId, Program};
use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::{FxHashMap, FxHashSet};

/// The stamp of a point that no path needs to record.
const SETTLED: u32 = u32::MAX;

pub struct Tally {
    /// Executed instructions, over all paths.
    pub instructions: u64,
    /// The points that were passed for the first time on any path, until the explorer takes them.
    pub discovered: Vec<PointId>,
    /// If there is one, it gets each point of the user's once in each time slice that passes it.
    pub passed: Option<Vec<PointId>>,
    pub script: Script,
    pub costs: FxHashMap<Locus, Cost>,
    /// What any path has used.
    pub fixed: FixedSet,
    /// The index of each suppression that has applied, with the place in the user's code.
    pub suppressed: FxHashSet<(usize, Pc)>,
    /// Those of the running program.
    marks: Vec<Mark>,
    running: usize,
    /// The marks of each other program.
    idle: Vec<Vec<Mark>>,
    /// Changes with each time slice. A point with this stamp has been recorded for the running path.
    epoch: u32,
    seen: EntitySet<PointId>,
    user: EntitySet<PointId>,
    tested: EntitySet<PointId>,
}

/// A place in the user's code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Locus {
    Code(Pc),
    Script(LineId),
}

#[derive(Default)]
pub struct Cost {
    pub forks: u64,
    pub solver_seconds: f64,
}

impl Locus {
    pub fn of(path: &Path, user_pc: Pc) -> Self {
        path.track.line.map_or(Self::Code(user_pc), Self::Script)
    }
}

#[derive(Clone, Copy)]
struct Mark {
    instructions: u32,
    stamp: u32,
}

fn marks(program: &Program, stamp: u32) -> Vec<Mark> {
    // Each run counts at least one instruction, so that every loop uses up its time slice.
    program.points.values().map(|point| Mark { instructions: point.instructions.max(1), stamp }).collect()
}

impl Tally {
    /// Coverage is of `program` alone. The instructions of `others` are only counted.
    pub(crate) fn new<'p>(program: &Program, others: impl Iterator<Item = &'p Program>) -> Self {
        let mut user = EntitySet::new();
        for (id, _) in program.points.iter().filter(|(_, point)| point.user) {
            user.insert(id);
        }
        let idle = std::iter::once(Vec::new()).chain(others.map(|other| marks(other, SETTLED))).collect();
        let (marks, seen, script) = (marks(program, 0), EntitySet::new(), Script::default());
        Self {
            instructions: 0,
            discovered: Vec::new(),
            passed: None,
            script,
            costs: FxHashMap::default(),
            fixed: FixedSet::default(),
            suppressed: FxHashSet::default(),
            marks,
            running: 0,
            idle,
            epoch: 0,
            seen,
            user,
            tested: EntitySet::new(),
        }
    }

    fn run(&mut self, program: usize) {
        if program != self.running {
            self.idle[self.running] = std::mem::take(&mut self.marks);
            (self.marks, self.running) = (std::mem::take(&mut self.idle[program]), program);
        }
    }

    pub(crate) fn begin_slice(&mut self, program: usize) {
        self.run(0);
        self.epoch += 1;
        if self.epoch == SETTLED {
            self.marks.iter_mut().filter(|mark| mark.stamp != SETTLED).for_each(|mark| mark.stamp = 0);
            self.epoch = 1;
        }
        self.run(program);
    }

    /// Notes that `path` passes a point, and returns the number of instructions that led to it.
    #[inline(always)]
    pub(crate) fn pass(&mut self, point: PointId, path: &mut Path) -> u32 {
        let mark = self.marks[point.index()];
        if mark.stamp < self.epoch {
            self.record(point, path);
        }
        mark.instructions
    }

    #[cold]
    fn record(&mut self, point: PointId, path: &mut Path) {
        if self.seen.insert(point) {
            self.discovered.push(point);
        }
        let is_tested = self.is_tested(point);
        if !self.user.contains(point) || is_tested && self.passed.is_none() {
            self.marks[point.index()].stamp = SETTLED;
            return;
        }
        self.marks[point.index()].stamp = self.epoch;
        self.passed.iter_mut().for_each(|passed| passed.push(point));
        if !is_tested {
            path.untested.add(point, None, self);
        }
    }

    /// A point of the user's beyond the program's own, for a script. It is never told as discovered.
    pub(crate) fn add_point(&mut self) -> PointId {
        self.run(0);
        let point = PointId::new(self.marks.len());
        self.marks.push(Mark { instructions: 0, stamp: 0 });
        self.user.insert(point);
        self.seen.insert(point);
        point
    }

    pub(crate) fn is_tested(&self, point: PointId) -> bool {
        self.tested.contains(point)
    }

    /// The user's points that the path has passed and no test has.
    pub fn untested<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Passage> + 'a {
        path.untested.passages().iter().filter(|(point, _)| !self.is_tested(*point))
    }

    /// Notes that a written test passes the point.
    pub fn mark_tested(&mut self, point: PointId) {
        self.tested.insert(point);
    }

    /// What every engine of a run calls this point.
    pub fn name_of(&self, point: PointId) -> u64 {
        self.script.name_of(point).unwrap_or(point.as_u32().into())
    }

    /// Notes that a test of some other engine passes a point.
    pub fn mark_named(&mut self, name: u64) {
        self.run(0);
        let point = match u32::try_from(name) {
            Ok(number) => Some(PointId::new(number as usize)).filter(|it| it.index() < self.marks.len()),
            Err(_) => self.script.note_tested(name),
        };
        if let Some(point) = point {
            self.mark_tested(point);
            self.discovered.extend(self.seen.insert(point).then_some(point));
        }
    }
}
