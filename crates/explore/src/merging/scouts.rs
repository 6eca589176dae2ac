//! Scouts: a second exploration that does not merge, and takes turns with the one that does.
//!
//! A merged state goes deep slowly, since it waits for others and its queries are dearer. Scouts follow the search
//! strategy at full speed, and share the tests, the bugs and the coverage. Either side accounts for all inputs, so the
//! run ends as soon as one has no state left. That bounds what merging can cost where it does not pay.

use super::Merger;
use crate::explorer::Explorer;
use crate::gaps::Gaps;
use crate::jobs::{Load, Side};
use crate::states::{Live, States};
use anabranch_ir::PointId;
use anabranch_machine::Course;
use anabranch_search::{Searcher, searcher};
use anabranch_solver::Memory;

/// The work that merging does alone, which is enough for most small programs, and the turns that show it to be at work.
const HEAD_START: u64 = 4_000_000;
const LEAST_TURNS: u64 = 64;
/// One side gets this far ahead before the other has its turn.
const QUANTUM: f64 = 1e6;
const MOST_CREDIT: f64 = 1e7;
/// The scouts' work for each unit of the other side's: while they may be of use, and once they hardly are.
const EAGER: f64 = 5.0;
const IDLE: f64 = 0.125;
/// Coverage has stalled when the work has grown by this factor since the last new point.
const STALLED: u64 = 4;
/// Scouts will not finish first once a merged state stands for this many times the paths that they have ended.
const OUTRUN: f64 = 100.0;
const WORK_PER_CONFLICT: u64 = 4_000;

/// What each side has to itself.
pub struct Camp<'a> {
    pub states: States,
    searcher: Box<dyn Searcher + 'a>,
    merger: Merger,
    pub gaps: Gaps,
    course: Course,
    pub solver: Box<Memory>,
}

#[derive(Default)]
pub struct Scouts<'a> {
    /// The side that is not running.
    pub resting: Option<Camp<'a>>,
    pub are_running: bool,
    /// Whether this worker has sent them.
    pub were_sent: bool,
    /// The points that the resting side has not heard of.
    news: Vec<PointId>,
    /// The work at the last new point of the user's code.
    last_discovery: u64,
    /// The work that is due to the scouts.
    due: f64,
    /// The work of the other side's for which they have had their share in advance.
    advance: u64,
    /// Their work while this worker had no other, since it last reported.
    idle_work: u64,
    pub paths: u64,
}

impl Scouts<'_> {
    /// What scouts do on a thread that has nothing else counts towards their share on the others.
    pub fn settle(&mut self, scouted: &mut u64, loads: [Load; 2]) {
        *scouted += std::mem::take(&mut self.idle_work);
        if loads.iter().all(|load| load.states > 0) && *scouted > 0 {
            self.due = (self.due - std::mem::take(scouted) as f64).max(-MOST_CREDIT);
        }
    }
}

impl Explorer<'_> {
    pub(crate) fn tell_scouts(&mut self, point: PointId) {
        self.scouts.news.push(point);
        if self.engine.image.program.points[point].user {
            self.scouts.last_discovery = self.work();
        }
    }

    /// After a turn that took `work` and ended `paths`, decides which side has the next.
    pub(crate) fn share_time(&mut self, work: u64, paths: u64, is_postponed: bool) {
        let ahead = if is_postponed { self.raise_allowance() } else { 0 };
        let (now, scouts) = (self.work(), &mut self.scouts);
        scouts.paths += if scouts.are_running { paths } else { 0 };
        if self.duties.was_needed && !self.states.has_needed() {
            return;
        }
        if scouts.resting.as_ref().is_some_and(|other| other.states.len() == 0) {
            scouts.idle_work += if scouts.are_running { work } else { 0 };
        } else if scouts.are_running {
            scouts.due -= work as f64;
            if scouts.due < 0.0 {
                self.change_sides();
            }
        } else if scouts.resting.is_none() {
            if self.merger.policy.scouts && (is_postponed || now > HEAD_START && self.merger.cohort_turns > LEAST_TURNS)
            {
                (scouts.advance, scouts.due) = (ahead, EAGER * ahead as f64);
                self.send_scouts();
            }
        } else {
            let may_finish_first = self.merger.most_paths < OUTRUN * (scouts.paths + 1) as f64;
            let is_eager = may_finish_first || now < STALLED * scouts.last_discovery;
            let unpaid = work.saturating_sub(scouts.advance) + ahead;
            scouts.advance = scouts.advance.saturating_sub(work) + ahead;
            scouts.due += unpaid as f64 * if is_eager { EAGER } else { IDLE };
            if scouts.due > QUANTUM {
                self.change_sides();
            }
        }
    }

    /// Returns the work that a query may now take. The scouts get their share of it first.
    fn raise_allowance(&mut self) -> u64 {
        let allowance = self.engine.course.allowance.get_or_insert_default();
        *allowance = allowance.saturating_mul(4).min(1 << 32);
        *allowance * WORK_PER_CONFLICT
    }

    fn send_scouts(&mut self) {
        self.scouts.were_sent = self.crew.claim_scouts(self.duties.seat);
        self.open_camp();
        if self.scouts.were_sent {
            // What was left out before the origins is left out of both sides.
            let gaps = self.endings.gaps.clone();
            let origins: Vec<Live> = self.merger.origins.iter_mut().map(Live::copy).collect();
            self.change_sides();
            self.endings.gaps = gaps;
            for live in origins {
                let twig = self.twigs.sprout(0, "scouts");
                self.admit(Live { twig, ..live });
            }
        }
    }

    fn open_camp(&mut self) {
        self.scouts.resting.get_or_insert_with(|| {
            let (states, gaps, course, solver) = Default::default();
            let searcher = searcher(&self.options.search, self.engine.image.program, self.seed);
            Camp { states, searcher, merger: Merger::off(), gaps, course, solver }
        });
    }

    /// The one that is running.
    pub(crate) fn side(&self) -> Side {
        if self.scouts.are_running { Side::Scouts } else { Side::Main }
    }

    /// Does something with a side as the running one.
    pub(crate) fn on_side<T>(&mut self, side: Side, work: impl FnOnce(&mut Self) -> T) -> T {
        if side == self.side() {
            return work(self);
        }
        self.open_camp();
        self.change_sides();
        let result = work(self);
        self.change_sides();
        result
    }

    pub(crate) fn change_sides(&mut self) {
        let Some(side) = &mut self.scouts.resting else { return };
        std::mem::swap(&mut self.states, &mut side.states);
        std::mem::swap(&mut self.searcher, &mut side.searcher);
        std::mem::swap(&mut self.merger, &mut side.merger);
        std::mem::swap(&mut self.endings.gaps, &mut side.gaps);
        std::mem::swap(&mut self.engine.course, &mut side.course);
        std::mem::swap(&mut self.engine.solver.memory, &mut side.solver);
        self.scouts.are_running ^= true;
        self.scouts.news.drain(..).for_each(|point| self.searcher.covered(point));
    }

    /// The side that merges, whichever is running.
    pub(crate) fn merging_side(&self) -> &Merger {
        self.scouts.resting.as_ref().filter(|_| self.scouts.are_running).map_or(&self.merger, |side| &side.merger)
    }
}
