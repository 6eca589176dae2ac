//! The coverage map, which costs one comparison for each edge that a path takes.

use crate::script::{HighLevelPc, ScriptGraph};
use crate::{GuardedEdge, HitCounters, Untested};
use anabranch_ir::{EdgeId, Program};
use anabranch_pack::Pack;
use cranelift_entity::{EntityRef, EntitySet};

/// The stamp of an edge that no path needs to record.
const SETTLED: u32 = u32::MAX;
/// The stamp of an edge that some path has passed, and that is older than any epoch. Before that its stamp is 0.
const PASSED: u32 = 1;

/// What one path carries.
#[derive(Clone, Default, Pack)]
pub struct PathCoverage {
    pub untested: Untested,
    /// Where the script stands, if the program is an interpreter.
    pub hlpc: HighLevelPc,
}

pub struct CoverageMap {
    /// The edges that were passed for the first time on any path, until the executor takes them.
    pub discovered: Vec<EdgeId>,
    /// If there is one, it gets each edge of the user's once in each time slice that passes it.
    pub passed: Option<Vec<EdgeId>>,
    pub script: ScriptGraph,
    /// Those of the running program.
    marks: Vec<Mark>,
    running: usize,
    /// The marks of each other program.
    idle: Vec<Vec<Mark>>,
    /// Changes with each time slice. An edge with this stamp has been recorded for the running path.
    epoch: u32,
    seen: EntitySet<EdgeId>,
    user: EntitySet<EdgeId>,
    tested: EntitySet<EdgeId>,
    /// The user's edges that are settled.
    settled: Vec<EdgeId>,
    /// They are made when they are first needed, and last as long as the map.
    hits: Option<Box<HitCounters>>,
    /// Whether the user's edges are counted, and not recorded.
    is_counting: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mark {
    instructions: u32,
    pub stamp: u32,
}

fn marks(program: &Program, stamp: u32) -> Vec<Mark> {
    // Each run counts at least one instruction, so that every loop uses up its time slice.
    program.edges.values().map(|edge| Mark { instructions: edge.instructions.max(1), stamp }).collect()
}

impl CoverageMap {
    /// Coverage is of `program` alone. The instructions of `others` are only counted.
    pub fn new<'p>(program: &Program, others: impl Iterator<Item = &'p Program>) -> Self {
        let mut user = EntitySet::new();
        for (id, _) in program.edges.iter().filter(|(_, edge)| edge.user) {
            user.insert(id);
        }
        let idle = std::iter::once(Vec::new()).chain(others.map(|other| marks(other, SETTLED))).collect();
        let (marks, seen, script) = (marks(program, 0), EntitySet::new(), ScriptGraph::default());
        Self {
            discovered: Vec::new(),
            passed: None,
            script,

            marks,
            running: 0,
            idle,
            epoch: PASSED,
            settled: Vec::new(),
            hits: None,
            is_counting: false,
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

    pub fn begin_slice(&mut self, program: usize) {
        self.run(0);
        self.epoch += 1;
        if self.epoch == SETTLED {
            self.marks
                .iter_mut()
                .filter(|mark| mark.stamp != SETTLED)
                .for_each(|mark| mark.stamp = mark.stamp.min(PASSED));
            self.epoch = PASSED + 1;
        }
        self.run(program);
    }

    /// How many instructions of the front end's module lead to an edge. It lies beside the edge's stamp, so that one
    /// load serves both.
    #[inline(always)]
    pub fn instructions_before(&self, edge: EdgeId) -> u32 {
        self.marks[edge.index()].instructions
    }

    /// Notes that a path takes an edge.
    #[inline(always)]
    pub fn pass(&mut self, edge: EdgeId, path: &mut PathCoverage) {
        if self.marks[edge.index()].stamp < self.epoch {
            self.record(edge, path);
        }
    }

    /// Those of the running program, and the epoch.
    #[inline]
    pub fn marks(&self) -> (&[Mark], u32) {
        (&self.marks, self.epoch)
    }

    /// Whether any path has taken an edge of the running program.
    pub fn is_passed(&self, edge: EdgeId) -> bool {
        self.marks[edge.index()].stamp != 0
    }

    /// Whether a path that takes it need not say so.
    pub fn is_settled(&self, edge: EdgeId) -> bool {
        self.marks[edge.index()].stamp == SETTLED
    }

    /// From now on the user's edges go into the hit counters, and no path or test hears of them.
    pub fn begin_counting(&mut self, program: &Program) {
        self.run(0);
        self.settled.drain(..).for_each(|edge| self.marks[edge.index()].stamp = PASSED);
        self.hits.get_or_insert_with(|| Box::new(HitCounters::new(program)));
        self.is_counting = true;
    }

    pub fn end_counting(&mut self) {
        self.is_counting = false;
    }

    /// The counters, while the map is counting.
    #[inline]
    pub fn hits(&self) -> Option<&HitCounters> {
        self.hits.as_deref().filter(|_| self.is_counting)
    }

    #[inline]
    pub fn hits_mut(&mut self) -> Option<&mut HitCounters> {
        self.hits.as_deref_mut().filter(|_| self.is_counting)
    }

    #[cold]
    fn record(&mut self, edge: EdgeId, path: &mut PathCoverage) {
        if self.user.contains(edge)
            && let Some(hits) = self.hits_mut()
        {
            let has_counter = hits.pass(edge);
            self.marks[edge.index()].stamp = if has_counter { PASSED } else { self.epoch };
            return;
        }
        if self.seen.insert(edge) {
            self.discovered.push(edge);
        }
        let is_tested = self.is_tested(edge);
        if !self.user.contains(edge) || is_tested && self.passed.is_none() {
            self.settled.extend(self.user.contains(edge).then_some(edge));
            self.marks[edge.index()].stamp = SETTLED;
            return;
        }
        self.marks[edge.index()].stamp = self.epoch;
        self.passed.iter_mut().for_each(|passed| passed.push(edge));
        if !is_tested {
            path.untested.add(edge, None, self);
        }
    }

    /// An edge of the user's beyond the program's own, for a script. It is never told as discovered.
    pub(crate) fn add_edge(&mut self) -> EdgeId {
        self.run(0);
        let edge = EdgeId::new(self.marks.len());
        self.marks.push(Mark { instructions: 0, stamp: 0 });
        self.user.insert(edge);
        self.seen.insert(edge);
        edge
    }

    pub fn is_tested(&self, edge: EdgeId) -> bool {
        self.tested.contains(edge)
    }

    /// The user's edges that the path has passed and no test has.
    pub fn untested<'a>(&'a self, path: &'a PathCoverage) -> impl Iterator<Item = &'a GuardedEdge> + 'a {
        path.untested.guarded_edges().iter().filter(|(edge, _)| !self.is_tested(*edge))
    }

    /// Notes that a written test passes the edge.
    pub fn mark_tested(&mut self, edge: EdgeId) {
        self.tested.insert(edge);
    }

    /// What every engine of a run calls this edge.
    pub fn name_of(&self, edge: EdgeId) -> u64 {
        self.script.name_of(edge).unwrap_or(edge.as_u32().into())
    }

    /// Notes that a test of some other engine passes an edge.
    pub fn mark_named(&mut self, name: u64) {
        self.run(0);
        let edge = match u32::try_from(name) {
            Ok(number) => Some(EdgeId::new(number as usize)).filter(|it| it.index() < self.marks.len()),
            Err(_) => self.script.note_tested(name),
        };
        if let Some(edge) = edge {
            self.mark_tested(edge);
            self.discovered.extend(self.seen.insert(edge).then_some(edge));
        }
    }
}
