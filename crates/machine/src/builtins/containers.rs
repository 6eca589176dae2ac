//! The annotations with which libc++ tells a sanitizer where the elements of a `vector` or a `deque` end.
//!
//! Only storage that is a whole heap block is checked. Any other belongs to an allocator of the program's own.

use crate::Hooks;
use crate::{Machine, Stop, Value};
use anabranch_expr::Width;
use anabranch_memory::address::Window;
use anabranch_memory::word;
use anabranch_memory::{Form, Limit, Offset, Origin, Restriction};

impl Machine<'_> {
    /// The arguments are the start of the storage, its end, and the new end of the elements.
    pub(crate) fn plain_annotation(&mut self, [start, end, used]: [u64; 3]) -> Option<()> {
        let block = self.plain_block(start).filter(|it| it.limit.is_none() && !self.hooks.watches_memory())?;
        (end.wrapping_sub(start) == block.contents.capacity() && (start..=end).contains(&used)).then_some(())?;
        let changed = block.size.min(used - start).saturating_sub(1)..block.size.max(used - start);
        let block = self.space.object_mut(Window::of(start), changed)?;
        (block.size, block.form) = (used - start, if used == end { Form::Exact } else { Form::Container });
        Some(())
    }

    pub(super) fn annotate_vector(&mut self, [start, end, used]: [&Value; 3]) -> Result<(), Stop> {
        let window = self.window_of(start)?;
        let Some(block) = self.space.object(window).filter(|it| matches!(it.origin, Origin::Heap(_))) else {
            return Ok(());
        };
        let (base, capacity, is_container) =
            (word(block.base), block.contents.capacity(), block.form == Form::Container);
        let [start, end, used] = [start, end, used].map(|pointer| pointer.expr(Width::W64).sub(&base));
        let is_whole = if is_container {
            anabranch_expr::Expr::bool(true)
        } else {
            end.equals(&block.size_value().expr(Width::W64))
        };
        if self.solver.surely(&start.equals(&word(0)).and(&is_whole))
            && let Some(block) = self.space.whole_object_mut(window)
        {
            block.form = if used == end { Form::Exact } else { Form::Container };
            (block.size, block.limit) = match Offset::new(used, 0, capacity) {
                Offset::Known(size) => (size, None),
                Offset::Within { expr, low, .. } => (low, Some(Limit::Size(expr))),
            };
        }
        Ok(())
    }

    /// The arguments are the two ends of the storage, and the new two ends of the elements.
    pub(super) fn annotate_deque(&mut self, pointers: [&Value; 4]) -> Result<(), Stop> {
        let mut addresses = [0; 4];
        for (address, pointer) in addresses.iter_mut().zip(pointers) {
            *address = self.solver.concretize(pointer)?;
        }
        let [_, size, first, last] = addresses.map(|address| address.wrapping_sub(addresses[0]));
        if self.plain_block(addresses[0]).is_some_and(|block| block.size == size && first <= last && last <= size)
            && let Some(block) = self.space.whole_object_mut(Window::of(addresses[0]))
        {
            block.zones.set(0..size, Some(Restriction::NoElement));
            block.zones.set(first..last, None);
        }
        Ok(())
    }
}
