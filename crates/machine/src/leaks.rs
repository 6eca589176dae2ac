//! Heap blocks that nothing points to when the program exits. As LeakSanitizer does, it takes any aligned word that
//! lies within a block for a pointer to it.

use crate::step::bytes;
use crate::{Bug, BugKind, Machine, Reason, Stop, Thread, Value};
use anabranch_memory::address::{PAGE, Region, Window};
use anabranch_memory::uninit;
use anabranch_memory::{Offset, Origin};
use rustc_hash::FxHashSet;

/// The most bytes of one stretch of an object that are searched for pointers.
const MAX_SEARCHED: u64 = 4096 * PAGE;

impl Machine<'_> {
    /// The lost blocks that no other lost block leads to, one for each place that allocated any.
    pub fn leaks(&mut self, other_threads: &[Thread]) -> Result<Vec<Bug>, Stop> {
        if !self.settings.checks_leaks {
            return Ok(Vec::new());
        }
        self.space.windows().try_for_each(|window| self.decide_existence(window))?;
        let (blocks, mut roots): (Vec<_>, Vec<_>) =
            self.space.windows().partition(|window| window.region() == Some(Region::Heap));
        // A freed block stays while its uses are accepted.
        let blocks = blocks.into_iter().filter(|&block| self.space.object(block).is_some_and(|it| it.in_scope));
        let blocks: Vec<Window> = blocks.collect();
        let registers: Vec<Value> = other_threads
            .iter()
            .chain([&*self.thread])
            .flat_map(|thread| thread.suspended.iter().chain([&thread.stack]))
            .flat_map(|stack| stack.all_registers())
            .cloned()
            .collect();
        for value in &registers {
            roots.extend(self.block_of(value)?);
        }
        let reachable = self.reach(roots)?;
        let mut lost: Vec<Window> = blocks.into_iter().filter(|block| !reachable.contains(block)).collect();
        let mut held = Vec::new();
        for &block in &lost {
            held.extend(self.pointers_in(block)?.into_iter().filter(|&other| other != block));
        }
        let held: FxHashSet<Window> = held.into_iter().collect();
        // In a cycle every block is held, and then each of them is to blame.
        if lost.iter().any(|block| !held.contains(block)) {
            lost.retain(|block| !held.contains(block));
        }
        lost.retain(|&block| match self.space.object(block).map(|object| object.origin) {
            Some(Origin::Heap(site)) => !self.accepts_at(BugKind::Leak, Some(site)),
            _ => true,
        });
        if !lost.is_empty() {
            self.solver.fix_input(&[]);
        }
        let mut bugs: Vec<Bug> = Vec::new();
        for object in lost.into_iter().filter_map(|block| self.space.object(block)) {
            if let Origin::Heap(site) = object.origin
                && bugs.iter().all(|bug| bug.site != Some(site))
            {
                let size = bytes(self.solver.example(&object.size_value()));
                let message = format!("a heap block of {size} is allocated here and lost");
                bugs.push(Bug { site: Some(site), ..Bug::new(BugKind::Leak, message) });
            }
        }
        bugs.sort_by_key(|bug| bug.site);
        Ok(bugs)
    }

    fn reach(&mut self, mut pending: Vec<Window>) -> Result<FxHashSet<Window>, Stop> {
        let mut reached = FxHashSet::default();
        while let Some(window) = pending.pop() {
            if reached.insert(window) {
                pending.extend(self.pointers_in(window)?);
            }
        }
        Ok(reached)
    }

    fn pointers_in(&mut self, window: Window) -> Result<Vec<Window>, Stop> {
        let Some(contents) = self.space.object(window).map(|object| &object.contents) else { return Ok(Vec::new()) };
        let mut words = Vec::new();
        for part in contents.written() {
            if part.end - part.start > MAX_SEARCHED {
                return Err(Stop::abandon(Reason::ObjectSize, "an object is too large to search for pointers"));
            }
            let starts = (part.start / 8 * 8..part.end).step_by(8).filter(|start| start + 8 <= contents.capacity());
            words.extend(
                starts.map(|start| contents.read(&Offset::Known(start), 8)).filter(|word| *word != Value::ZERO),
            );
        }
        words.iter().filter_map(|word| self.block_of(word).transpose()).collect()
    }

    /// The heap block that a word points into. The path forks if that depends on the input.
    fn block_of(&mut self, word: &Value) -> Result<Option<Window>, Stop> {
        if word.symbolic().is_some_and(|expr| expr.width().bits() != 64) {
            return Ok(None);
        }
        let word = word.map(uninit::as_zeros);
        let windows = word.window();
        // An input cannot know an address, so only a choice among pointers can be one.
        if windows.as_constant().is_none() && !self.may_be_block(&windows) {
            return Ok(None);
        }
        let window = self.window_of(&word)?;
        let object = self.space.object(window).filter(|_| window.region() == Some(Region::Heap));
        let is_inside =
            |base: u64, size: u64| word.as_concrete().is_none_or(|address| address.wrapping_sub(base) < size.max(1));
        Ok(object.is_some_and(|object| is_inside(object.base, object.contents.capacity())).then_some(window))
    }

    /// Whether any constant in the term names a live block, as a window or as an address.
    fn may_be_block(&self, windows: &anabranch_expr::Expr) -> bool {
        let mut constants = anabranch_expr::post_order([windows], |_| true).filter_map(|term| term.as_constant());
        constants.any(|bits| {
            let is_block =
                |window: &Window| window.region() == Some(Region::Heap) && self.space.object(*window).is_some();
            [Window(bits as u32), Window::of(bits as u64)].iter().any(is_block)
        })
    }
}
