//! Spin loops. A thread that comes back to an operation in the same state, and has changed nothing that another could see, can
//! only go round again until something that it has read changes. So it waits. GenMC calls this "spin-assume".

use super::{Action, Operation};
use crate::stack::Stack;
use crate::{Bytes, Machine, Value};
use anabranch_memory::address::Window;
use anabranch_memory::{Offset, Origin};
use anabranch_pack::Pack;
use std::ops::Range;
use triomphe::Arc;

/// A loop with more operations than these in an iteration, or with more memory between two, is not recognised.
const MOST_MARKS: usize = 12;
const MOST_SAMPLES: usize = 64;
const LARGEST_SAMPLE: u64 = 1024;

/// What some bytes of an object were.
#[derive(Clone, Pack)]
struct Sample {
    window: Window,
    reach: Range<u64>,
    bytes: Arc<Bytes>,
}

/// The thread at one of its operations, and what it has done from there up to the next.
#[derive(Clone, Pack)]
struct Mark {
    stack: Arc<Stack>,
    address: u64,
    held: Vec<u64>,
    /// The depth of the outermost frame that has run.
    lowest: u32,
    /// The thread's private variables that it has written, as they were before.
    private: Vec<Sample>,
    /// The same for all other memory.
    public: Vec<Sample>,
    reads: Vec<Sample>,
    asks_kernel: bool,
}

#[derive(Clone, Default, Pack)]
pub(super) struct Iterations(Vec<Arc<Mark>>);

/// What an iteration has read.
#[derive(Clone, Pack)]
pub struct Observations {
    reads: Vec<Sample>,
    /// Whether it has also asked the kernel, or has read what another process can write.
    pub depends_on_kernel: bool,
}

impl Iterations {
    fn last(&mut self) -> Option<&mut Mark> {
        self.0.last_mut().map(Arc::make_mut)
    }

    pub fn forget(&mut self, window: Window) {
        if let Some(mark) = self.last() {
            mark.private.retain(|it| it.window != window);
            mark.reads.retain(|it| it.window != window);
        }
    }
}

impl Machine<'_> {
    /// The running thread has done something that cannot be left out.
    #[inline]
    pub fn note_effect(&mut self) {
        if let Some(participant) = &mut self.thread.participant {
            participant.iterations.0.clear();
        }
    }

    /// It has asked the kernel something, and changed nothing.
    pub fn note_question(&mut self) {
        if let Some(mark) = self.thread.participant.as_mut().and_then(|it| it.iterations.last()) {
            mark.asks_kernel = true;
        }
    }

    /// It has found that a lock is taken, and does not wait.
    pub fn note_probe(&mut self, blocker: u64) {
        let window = Window::of(blocker);
        if let Some(offset) =
            self.space.object(window).filter(|_| self.is_watching()).map(|it| blocker.wrapping_sub(it.base))
        {
            self.observe(window, offset..offset.saturating_add(4), false);
        }
    }

    #[cold]
    pub(crate) fn note_return(&mut self) {
        let depth = self.thread.stack.depth;
        if let Some(mark) = self.participant().iterations.last() {
            mark.lowest = mark.lowest.min(depth);
        }
    }

    /// A variable comes into scope or leaves it, and loses its value.
    #[cold]
    pub(crate) fn note_scope(&mut self, window: Window) {
        if let Some(size) = self.space.object(window).map(|it| it.contents.capacity()) {
            self.observe(window, 0..size, true);
        }
    }

    fn bytes_of(&self, window: Window, reach: &Range<u64>) -> Option<Bytes> {
        let object = self.space.object(window).filter(|it| it.in_scope && reach.end <= it.contents.capacity())?;
        Some(object.contents.slice(&Offset::Known(reach.start), reach.end - reach.start))
    }

    /// An object that has ended, or that is out of scope, holds nothing that matters.
    fn is_as_it_was(&self, sample: &Sample) -> bool {
        self.bytes_of(sample.window, &sample.reach).is_none_or(|bytes| bytes.is_plainly(&sample.bytes))
    }

    fn is_private(&self, window: Window) -> bool {
        self.space.object(window).is_none_or(|it| matches!(it.origin, Origin::Local(_) | Origin::ExtraArguments))
            && self.shadow(window).is_none_or(|it| it.owner.is_none_or(|owner| owner != 0))
    }

    /// Comes before an access.
    pub(super) fn observe(&mut self, window: Window, reach: Range<u64>, is_write: bool) {
        let Some(mark) = self.thread.participant.as_ref().and_then(|it| it.iterations.0.last()) else { return };
        let Some(object) = self.space.object(window).filter(|it| !it.read_only) else { return };
        let is_private = is_write && self.is_private(window);
        let reach = if is_private { 0..object.contents.capacity() } else { reach };
        let known = if is_write { &mark.public } else { &mark.reads };
        if mark.private.iter().any(|it| it.window == window)
            || known.iter().any(|it| it.window == window && it.reach == reach)
        {
            return;
        }
        if reach.end - reach.start > LARGEST_SAMPLE || mark.private.len() + known.len() >= MOST_SAMPLES {
            return self.note_effect();
        }
        let bytes = Arc::new(self.bytes_of(window, &reach).unwrap_or_default());
        if let Some(mark) = self.participant().iterations.last() {
            let samples = if is_private {
                &mut mark.private
            } else if is_write {
                &mut mark.public
            } else {
                &mut mark.reads
            };
            samples.push(Sample { window, reach, bytes });
        }
    }

    /// Comes when the running thread stops at an operation, before any other runs. Returns whether it has changed memory
    /// that others may see.
    pub fn settle_writes(&mut self) -> bool {
        let Some(participant) = &self.thread.participant else { return false };
        let Some(mark) = participant.iterations.0.last() else { return true };
        if !mark.public.iter().all(|sample| self.is_as_it_was(sample)) {
            self.note_effect();
            return true;
        }
        if !mark.public.is_empty() {
            self.participant().iterations.last().into_iter().for_each(|mark| mark.public.clear());
        }
        false
    }

    /// Notes that the running thread is at an operation. If it has been there before in the same state, this returns what it
    /// has read since.
    pub fn repeated_iteration(&mut self, operation: &Operation) -> Option<Observations> {
        let participant = self.thread.participant.as_ref()?;
        let (marks, held) = (&participant.iterations.0, participant.held.iter().map(|it| it.0).collect::<Vec<_>>());
        // A thread that waits must not keep a lock which its loop lets go of.
        let keeps_locks =
            |mark: &&Arc<Mark>| operation.action == Action::Wait || held.iter().all(|it| mark.held.contains(it));
        let is_here =
            |mark: &Mark| (mark.stack.pc, mark.address, &mark.held) == (self.thread.stack.pc, operation.address, &held);
        let firsts = (0..marks.len()).rev().zip(marks.iter().rev().take_while(keeps_locks));
        let mut cycles = firsts.filter(|(_, mark)| is_here(mark)).map(|(first, _)| &marks[first..]);
        let observations = cycles.find(|cycle| self.is_unchanged(cycle)).map(|cycle| self.observations(cycle));
        let (stack, lowest) = (Arc::new(self.thread.stack.clone()), self.thread.stack.depth);
        let marks = &mut self.participant().iterations.0;
        marks.drain(..if observations.is_some() { marks.len() } else { marks.len().saturating_sub(MOST_MARKS - 1) });
        let (private, public, reads, asks_kernel) = Default::default();
        marks.push(Arc::new(Mark {
            stack,
            address: operation.address,
            held,
            lowest,
            private,
            public,
            reads,
            asks_kernel,
        }));
        observations
    }

    /// The frames that were entered during the cycle follow from those that were not, so only their places are compared.
    fn is_unchanged(&self, cycle: &[Arc<Mark>]) -> bool {
        let (now, then) = (&self.thread.stack, &*cycle[0].stack);
        let entered = now.depth.saturating_sub(cycle.iter().map(|it| it.lowest).min().unwrap_or(0)) as usize;
        if now.depth != then.depth || !now.frames().eq(then.frames()) {
            return false;
        }
        let mut kept = now.frames().zip(now.registers_by_frame().zip(then.registers_by_frame())).skip(entered);
        let has_same_registers = kept.all(|((frame, pc), (ours, theirs)): (_, (&[Value], &[Value]))| {
            let live = self.image.live_registers(frame.function, pc, false);
            ours.iter().zip(theirs).zip(live).all(|((ours, theirs), live)| live.is_none() || ours == theirs)
        });
        let new_locals = now.frames().take(entered).map(|(frame, _)| frame.locals as usize).sum();
        let mut seen: Vec<Window> = now.all_locals().take(new_locals).map(|it| it.0).collect();
        let is_restored = |sample: &Sample| {
            seen.contains(&sample.window) || {
                seen.push(sample.window);
                self.is_private(sample.window) && self.is_as_it_was(sample)
            }
        };
        has_same_registers && cycle.iter().flat_map(|mark| &mark.private).all(is_restored)
    }

    fn observations(&self, cycle: &[Arc<Mark>]) -> Observations {
        let is_written = |window| cycle.iter().flat_map(|mark| &mark.private).any(|it| it.window == window);
        let reads: Vec<_> = cycle
            .iter()
            .flat_map(|mark| &mark.reads)
            .filter(|it| !is_written(it.window) && self.space.object(it.window).is_some_and(|it| it.in_scope))
            .cloned()
            .collect();
        let depends_on_kernel = cycle.iter().any(|mark| mark.asks_kernel)
            || reads.iter().any(|it| self.is_shared_mapping(it.window.base(1)));
        Observations { reads, depends_on_kernel }
    }

    /// Whether the running process's memory still has what an iteration of one of its threads has read.
    pub fn still_holds(&self, observations: &Observations) -> bool {
        observations
            .reads
            .iter()
            .all(|it| self.bytes_of(it.window, &it.reach).is_some_and(|now| now.is_plainly(&it.bytes)))
    }
}
