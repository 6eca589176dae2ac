//! The hidden inputs of a path, and what became of them: which thread ran, which call failed, what a peer sent.
//!
//! Each choice is a symbolic byte like any other. So states still have disjoint inputs, a concrete run makes the same
//! choices, and a fuzzer can change them.

use crate::concurrency::Step;
use crate::{Bytes, Input, Machine, Path, Reason, Stop};
use anabranch_expr::{BinaryOp, Expr, Model, Width};
use anabranch_ir::Pc;
use anabranch_pack::Pack;
use anabranch_persistent::List;
use anabranch_results::Failure;
use std::collections::BTreeMap;
use std::ops::Range;
use triomphe::Arc;

/// The name of the inputs that no harness has asked for.
const HIDDEN: &str = "\x1e";

#[derive(Clone, Default, Pack)]
pub struct History {
    pub steps: List<Step>,
    /// Each with the place of the user's call.
    pub failures: Vec<(Failure, Pc)>,
    /// The number of the byte that chose the first of them.
    pub first_failure: Option<u32>,
    /// While a call may still fail: how often each of the C library's functions was called.
    pub calls: BTreeMap<String, u32>,
    /// How many bytes have been read from each descriptor, and written to it.
    pub offsets: BTreeMap<(u32, bool), u64>,
    /// The descriptors on which reads or writes have failed, and go on failing with this error.
    pub broken: BTreeMap<(u32, bool), u32>,
    pub peers: Vec<Peer>,
    /// The first of the four bytes of the clock's start.
    pub clock: Option<u32>,
    pub random: Vec<Range<u32>>,
}

#[derive(Clone, PartialEq, Pack)]
pub struct Peer {
    /// The numbers of the bytes that it may send.
    pub bytes: Range<u32>,
    pub pieces: Vec<u32>,
    /// Whether it has decided to send no more.
    pub has_closed: bool,
}

impl Input {
    pub fn is_hidden(&self) -> bool {
        self.name == HIDDEN
    }
}

impl Path {
    pub fn history_mut(&mut self) -> &mut History {
        Arc::make_mut(self.history.get_or_insert_default())
    }

    pub(crate) fn has_history_of(&self, other: &Path) -> bool {
        match (&self.history, &other.history) {
            (Some(a), Some(b)) => {
                Arc::ptr_eq(a, b)
                    || a.steps.is(&b.steps)
                        && (&a.failures, &a.calls, &a.offsets) == (&b.failures, &b.calls, &b.offsets)
                        && (&a.broken, &a.peers, a.clock, &a.random) == (&b.broken, &b.peers, b.clock, &b.random)
            }
            (a, b) => a.is_none() && b.is_none(),
        }
    }

    /// The path's input, but with the plain choice from its first failing call on. There is none if no call has failed.
    pub fn model_without_failures(&self) -> Option<Model> {
        let (first, mut model) = (self.history.as_ref()?.first_failure?, self.model.clone());
        let hidden = self.inputs.oldest_first().filter(|input| input.is_hidden()).flat_map(|input| input.bytes.clone());
        hidden.filter(|&number| number >= first).for_each(|number| model.set(number, 0));
        Some(model)
    }

    /// The inputs that the harness has asked for.
    pub fn harness_inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.oldest_first().filter(|input| !input.is_hidden())
    }
}

impl Machine<'_> {
    /// Forks over the size of the last input, if that is still open. The numbers of later bytes depend on it.
    pub fn close_last_input(&mut self) -> Result<(), Stop> {
        self.solver.need_model()?;
        if let Some(open) = self.solver.path.inputs.split_last().and_then(|(last, _)| last.size.clone()) {
            let size = self.solver.split(&open)?;
            self.solver.path.fix_last_size(size as u32);
        }
        Ok(())
    }

    /// New symbolic bytes that are no input of the harness's. After [`Self::close_last_input`] this does not fork.
    pub fn hidden_bytes(&mut self, count: u64) -> Result<(Bytes, Range<u32>), Stop> {
        self.close_last_input()?;
        let path = &mut *self.solver.path;
        let Some((bytes, numbers)) = path.fresh_bytes(count) else {
            let detail = format!("a path may have at most {} symbolic bytes", Path::MAX_INPUT);
            return Err(Stop::abandon(Reason::ObjectSize, detail));
        };
        let joined = path.inputs.split_last().filter(|(last, _)| last.is_hidden()).map(|(last, _)| last.bytes.start);
        let start = joined.inspect(|_| drop(path.inputs.pop())).unwrap_or(numbers.start);
        path.inputs.push(Input {
            name: HIDDEN.into(),
            bytes: start..numbers.end,
            has_restricted_values: false,
            size: None,
        });
        Ok((bytes, numbers))
    }

    /// Forks over `count` alternatives, of which the first is that of a model with zeros. It takes its bytes only when it
    /// returns, so the caller must not fork again before it has noted the answer.
    pub fn choose(&mut self, count: usize) -> Result<usize, Stop> {
        if count <= 1 {
            return Ok(0);
        }
        self.close_last_input()?;
        let (first, size) = (self.solver.path.input_bytes(), if count < 256 { 1 } else { 4 });
        let width = Width::new(8 * size);
        let number = Bytes::inputs(first..first + size).read(0, size as usize).expr(width);
        let index = Expr::binary(BinaryOp::URem, &number, &Expr::constant(width, count as u128));
        let mut chosen = 0;
        if self.solver.has_one_input() {
            chosen = self.solver.eval(&index) as usize;
        } else {
            while chosen + 1 < count && !self.solver.decide(&index.equals(&Expr::constant(width, chosen as u128)))? {
                chosen += 1;
            }
        }
        self.hidden_bytes(size.into()).map(|_| chosen)
    }

    /// Notes a preemption, a failure or the like. The time slice ends, so that the search can put plainer paths first.
    pub fn deviate(&mut self) {
        self.solver.path.deviations += 1;
        if !self.solver.has_one_input() {
            self.limit = 0;
        }
    }

    /// For a path that can do nothing which another does not. It ends, unless it has covered something that no test has.
    pub fn drop_redundant(&mut self) -> Result<(), Stop> {
        self.solver.need_model()?;
        if !self.solver.has_one_input() {
            let untested = self.hooks.coverage.untested(&self.solver.path.coverage).next().cloned();
            let Some((_, guard)) = untested else { return Err(crate::Outcome::Discarded.into()) };
            self.solver.fix_input(guard.as_slice());
        }
        Ok(())
    }
}
