//! Which allocator a heap block belongs to. Those of C++ and Rust rest on `malloc`: each claims the blocks that it hands
//! out, and disclaims them before it frees them.

use crate::step::bytes;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::Width;
use anabranch_memory::Allocator;
use anabranch_memory::address::Window;
use anabranch_memory::word;

/// The size that a caller gives if it knows none.
const ANY_SIZE: u64 = u64::MAX;

/// The allocator with this number in `hooks.h`.
fn allocator_numbered(number: u64, align: u64) -> Allocator {
    let align = align.checked_ilog2().unwrap_or(0) as u8;
    match number {
        1 => Allocator::New(align),
        2 => Allocator::NewArray(align),
        3 => Allocator::Rust(align),
        _ => Allocator::Malloc,
    }
}

/// What allocates with it, and what frees.
fn names_of(allocator: Allocator) -> (String, String) {
    let with = |align: u8| if align == 0 { String::new() } else { format!(" with an alignment of {}", 1u64 << align) };
    let (allocates, frees, align) = match allocator {
        Allocator::Malloc => ("malloc", "free", String::new()),
        Allocator::New(align) => ("`new`", "`delete`", with(align)),
        Allocator::NewArray(align) => ("`new[]`", "`delete[]`", with(align)),
        Allocator::Rust(align) => ("Rust's `alloc`", "`dealloc`", format!(" with an alignment of {}", 1u64 << align)),
    };
    (format!("{allocates}{align}"), format!("{frees}{align}"))
}

impl Machine<'_> {
    fn set_allocator(&mut self, window: Window, allocator: Allocator) {
        if let Some(block) = self.space.object_mut(window, 0..0) {
            block.allocator = allocator;
        }
    }

    /// `new[]` calls `new`, which the program may have replaced. So an array is claimed only from our own `new`.
    fn claim_block(&mut self, window: Window, allocator: Allocator) {
        let former = self.space.object(window).map(|block| block.allocator);
        if !matches!((allocator, former), (Allocator::NewArray(_), Some(Allocator::Malloc))) {
            self.set_allocator(window, allocator);
        }
    }

    pub(crate) fn plain_claim(&mut self, [address, number, align]: [u64; 3]) -> Option<()> {
        self.plain_block(address).filter(|_| self.solver.has_model())?;
        self.claim_block(Window::of(address), allocator_numbered(number, align));
        Some(())
    }

    /// Anything but the start of a live block is from an allocator of the program's own.
    pub(super) fn claim(&mut self, [pointer, number, align]: [&Value; 3]) -> Result<(), Stop> {
        let address = self.solver.concretize(pointer)?;
        self.decide_existence(Window::of(address))?;
        let arguments = [address, self.solver.concretize(number)?, self.solver.concretize(align)?];
        self.plain_claim(arguments);
        Ok(())
    }

    /// What a block belongs to once an allocator has disclaimed it: `delete[]` goes on to call `delete`.
    fn heir(allocator: Allocator) -> Allocator {
        if let Allocator::NewArray(align) = allocator { Allocator::New(align) } else { Allocator::Malloc }
    }

    pub(crate) fn plain_disclaim(&mut self, [address, number, align, size]: [u64; 4]) -> Option<()> {
        let allocator = allocator_numbered(number, align);
        let fits = |block: &&anabranch_memory::Object| size == ANY_SIZE || block.limit.is_none() && block.size == size;
        self.plain_block(address).filter(|it| it.allocator == allocator && self.solver.has_model()).filter(fits)?;
        if size == ANY_SIZE || matches!(allocator, Allocator::Rust(_)) {
            self.set_allocator(Window::of(address), Self::heir(allocator));
        }
        Some(())
    }

    /// A sized `delete` only checks the size, and goes on to call the one without.
    pub(super) fn disclaim(&mut self, [pointer, number, align, size]: [&Value; 4]) -> Result<(), Stop> {
        let allocator = allocator_numbered(self.solver.concretize(number)?, self.solver.concretize(align)?);
        let (is_sized, frees) = (*size != ANY_SIZE.into(), names_of(allocator).1);
        let only_forwards =
            matches!(allocator, Allocator::NewArray(_)) || is_sized && !matches!(allocator, Allocator::Rust(_));
        if only_forwards {
            // The function that it forwards to may be the program's own, and then so is the block.
            let window = self.window_of(pointer)?;
            let is_ours = |it: &anabranch_memory::Object| it.allocator != Allocator::Malloc && it.in_scope;
            let base = self.space.object(window).filter(|it| is_ours(it)).map(|block| block.base);
            if !base.map_or(Ok(false), |base| self.solver.decide(&pointer.expr(Width::W64).equals(&word(base))))? {
                return Ok(());
            }
        }
        let Some((window, actual)) = self.block(pointer, &frees)? else { return Ok(()) };
        self.check_allocator(window, allocator, &frees)?;
        if is_sized
            && !self.solver.decide(&actual.expr(Width::W64).equals(&size.expr(Width::W64)))?
            && !self.accepts(BugKind::MismatchedFree)?
        {
            return Err(self.fail(&[], |it| {
                let [size, actual] = [size, &actual].map(|value| bytes(it.solver.example(value)));
                let message = format!("{frees} of {size}, where the heap block has {actual}");
                it.about_object(window, Bug::new(BugKind::MismatchedFree, message))
            }));
        }
        if !is_sized || !only_forwards {
            self.set_allocator(window, Self::heir(allocator));
        }
        Ok(())
    }

    /// Checks that `function`, which frees the blocks of one allocator, may free this one.
    pub(super) fn check_allocator(&mut self, window: Window, expected: Allocator, function: &str) -> Result<(), Stop> {
        let actual = self.space.object(window).map_or(expected, |block| block.allocator);
        if actual == expected || self.accepts(BugKind::MismatchedFree)? {
            return Ok(());
        }
        let message = format!("{function} of a heap block that is from {}", names_of(actual).0);
        Err(self.fail(&[], |it| it.about_object(window, Bug::new(BugKind::MismatchedFree, message))))
    }
}
