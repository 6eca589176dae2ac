//! The run, as one worker's executors see it.

use crate::corpus::{Candidate, CorpusIndex};
use crate::error::Error;
use crate::executor::Runtime;
use crate::job::{EXECUTORS, ExecutorId, Load};
use crate::journal::EarlierTest;
use crate::limits::Deadline;
use crate::shared::Shared;
use anabranch_results::Test;
use std::cell::Cell;
use std::sync::atomic::Ordering;

pub struct Handle<'s, 'a> {
    pub shared: &'s Shared<'a>,
    pub id: usize,
    /// The executors that this worker has started. A checkpoint counts one as started only if it has this worker's
    /// part from after that, since it would otherwise lack the executor's states.
    pub started: Cell<[bool; EXECUTORS]>,
}

impl<'s, 'a> Handle<'s, 'a> {
    pub fn new(shared: &'s Shared<'a>, id: usize) -> Self {
        Self { shared, id, started: Cell::default() }
    }
}

impl Runtime for Handle<'_, '_> {
    fn worker(&self) -> usize {
        self.id
    }

    fn deadline(&self) -> Deadline {
        self.shared.deadline.clone()
    }

    fn stops_on_bug(&self) -> bool {
        self.shared.limits.stop_on_bug
    }

    fn offer(&self, candidate: Candidate) -> Result<(), Error> {
        self.shared.offer(candidate)
    }

    fn read_corpus(&self, read: &mut dyn FnMut(&CorpusIndex)) {
        read(&self.shared.corpus().index);
    }

    fn earlier_tests(&self) -> &[EarlierTest] {
        &self.shared.earlier_tests
    }

    fn announce(&self, text: &str) {
        self.shared.corpus().observer().into_iter().for_each(|observer| observer.announce(text));
    }

    fn times_out(&self, test: &Test) -> bool {
        (self.shared.times_out)(test)
    }

    fn publish_base(&self, bytes: Vec<u8>) {
        self.shared.base.get_or_init(|| bytes);
    }

    fn claim(&self, executor: ExecutorId) -> bool {
        let (mut pool, index, mut started) = (self.shared.pool(), executor.index(), self.started.get());
        let may_start = std::mem::take(&mut pool.may_start[index]);
        if may_start {
            (pool.started[index], started[index]) = (true, true);
            // Until the worker next reports, nobody must take the executor to be exhausted.
            pool.workers[self.id].loads[index] = Load { states: 1, is_needed: true };
            self.started.set(started);
        }
        may_start
    }

    fn reserve_tree_nodes(&self, count: usize) -> bool {
        self.shared.tree_room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(count)).is_ok()
    }
}
