//! The malloc family. Sizes may be symbolic, and stay so.

use crate::{Bug, BugKind, Fixed, Machine, Reason, Stop, Value};
use anabranch_expr::{BinaryOp, Expr, Predicate, Width};
use anabranch_ir::Bits;
use anabranch_memory::address::{MAX_OBJECT, PAGE, Region, SizeClass, Window};
use anabranch_memory::word;
use anabranch_memory::{Allocator, Blank, Limit, Object, Offset, Origin};

/// No Linux process has room for a block of this size, so asking for one fails on every machine.
const IMPOSSIBLE: u64 = 1 << 47;
/// Where musl keeps `errno`, from the thread pointer. The guest's `start.c` asserts it.
const ERRNO_OFFSET: u64 = 52;
pub(super) const ENOMEM: u64 = 12;
const EINVAL: u64 = 22;

pub fn no_window() -> Stop {
    Stop::abandon(Reason::ObjectSize, "more large objects are alive at once than the engine has addresses for")
}

impl Machine<'_> {
    /// Puts a new object in a free window, and returns its address.
    #[inline]
    pub(crate) fn make_object(
        &mut self,
        window: Window,
        size: &Offset,
        align: u64,
        origin: Origin,
        blank: Blank,
    ) -> u64 {
        let (least, capacity) = size.bounds();
        let base = window.base(if capacity > PAGE { align.max(PAGE) } else { align });
        let mut object = Object::new(base, capacity, origin, blank);
        if let Offset::Within { expr, .. } = size {
            // Small blocks make tests that are quick to repeat, and that no machine lacks the memory for.
            [1 << 20, PAGE]
                .into_iter()
                .filter(|&small| small < capacity)
                .for_each(|small| self.solver.prefer(expr.ule(&word(small))));
            (object.size, object.limit) = (least, Some(Limit::Size(expr.clone())));
        }
        self.space.insert(object);
        base
    }

    pub(crate) fn new_window(&mut self, region: Region, class: SizeClass, context: u32) -> Result<Window, Stop> {
        self.space.new_window(region, class, context).ok_or_else(no_window)
    }

    /// The class of window that has room for a block of this size on every input, if any machine has.
    pub(crate) fn size_class(&mut self, size: &Value, align: u64) -> Result<Option<SizeClass>, Stop> {
        let size = size.expr(Width::W64);
        let (most, medium) = (size.range().1 as u64, SizeClass::Medium.largest());
        if most <= medium || size.as_constant().is_none() && self.solver.surely(&size.ule(&word(medium))) {
            return Ok(Some(SizeClass::of(most.min(medium), align)));
        }
        if self.solver.decide(&size.ule(&word(MAX_OBJECT)))? {
            return Ok(Some(SizeClass::Large));
        }
        if self.solver.decide(&size.ult(&word(IMPOSSIBLE)))? {
            let detail =
                format!("an allocation of more than {} GiB, which succeeds on some machines only", MAX_OBJECT >> 30);
            return Err(Stop::abandon(Reason::ObjectSize, detail));
        }
        Ok(None)
    }

    /// Without a `blank`, the block is as fresh memory is.
    #[inline]
    fn new_block(&mut self, size: &Value, class: SizeClass, align: u64, blank: Option<Blank>) -> Option<u64> {
        let window = self.space.new_window(Region::Heap, class, self.context())?;
        let size = match size {
            Value::Concrete(size) => Offset::Known(*size),
            _ => Offset::new(size.expr(Width::W64), 0, class.largest()),
        };
        self.rely_on(Fixed::Allocations);
        self.note_effect();
        let (origin, blank) = (Origin::Heap(self.user_pc()), blank.unwrap_or(self.fresh_blank(window)));
        // glibc rounds the address of a string down to 64 bytes, and reads from there.
        let align = if self.image.program.executable().is_some() { align.max(64) } else { align };
        Some(self.make_object(window, &size, align, origin, blank))
    }

    /// The null pointer of an allocation that fails.
    pub(super) fn refuse(&mut self, errno: u64) -> Result<Value, Stop> {
        if self.thread.pointer != 0 {
            self.store(&(self.thread.pointer + ERRNO_OFFSET).into(), Bits(32), errno.into())?;
        }
        Ok(Value::ZERO)
    }

    /// `malloc`, if nothing about it needs the general path.
    pub(crate) fn plain_malloc(&mut self, size: u64, blank: Option<Blank>) -> Option<u64> {
        (size <= MAX_OBJECT && self.solver.has_model() && !self.may_fail() && !self.is_watching())
            .then(|| self.new_block(&size.into(), SizeClass::of(size, 16), 16, blank))?
    }

    pub(crate) fn plain_realloc(&mut self, old: u64, size: u64) -> Option<u64> {
        if old == 0 {
            return self.plain_malloc(size, None);
        }
        let block =
            self.plain_block(old).filter(|it| it.allocator == Allocator::Malloc && it.limit.is_none() && size > 0)?;
        let (kept, start) = (block.size.min(size), Offset::Known(0));
        let new = self.plain_malloc(size, None)?;
        if self.space.copy_plain(new, old, kept).is_none() {
            self.copy_between((Window::of(new), &start), (Window::of(old), &start), &Offset::Known(kept));
        }
        self.release(Window::of(old));
        Some(new)
    }

    /// The live block that starts at an address, on every input.
    #[inline]
    pub(super) fn plain_block(&self, address: u64) -> Option<&Object> {
        let is_plain = |it: &&Object| matches!(it.origin, Origin::Heap(_)) && it.base == address && it.is_plain(false);
        self.space.object(Window::of(address)).filter(is_plain)
    }

    pub(crate) fn plain_free(&mut self, address: u64) -> Option<()> {
        let window = Some(Window::of(address)).filter(|_| self.solver.has_model() && !self.is_watching())?;
        if address != 0 {
            self.plain_block(address).filter(|block| block.allocator == Allocator::Malloc)?;
            self.release(window);
        }
        Some(())
    }

    pub(super) fn malloc(&mut self, size: &Value, align: u64, blank: Option<Blank>) -> Result<Value, Stop> {
        let size = self.solver.initialized_value(&self.solver.simplify(size), "the size of an allocation")?;
        match self.size_class(&size, align)? {
            Some(class) => self.new_block(&size, class, align, blank).map(Value::from).ok_or_else(no_window),
            None => self.refuse(ENOMEM),
        }
    }

    pub(super) fn calloc(&mut self, count: &Value, size: &Value) -> Result<Value, Stop> {
        let (count, size) = (count.expr(Width::W64), size.expr(Width::W64));
        if self.solver.decide(&Expr::compare(Predicate::UMulOverflows, &count, &size))? {
            return self.refuse(ENOMEM);
        }
        self.malloc(&Expr::binary(BinaryOp::Mul, &count, &size).into(), 16, Some(Blank::Zeros))
    }

    pub(super) fn aligned_alloc(&mut self, align: &Value, size: &Value) -> Result<Value, Stop> {
        let align = align.expr(Width::W64);
        let is_power_of_two = align.and(&align.sub(&word(1))).equals(&word(0)).and(&align.equals(&word(0)).not());
        if !self.solver.decide(&is_power_of_two)? {
            return self.refuse(EINVAL);
        }
        match self.solver.split(&align)? {
            align @ ..=0x4000_0000 => self.malloc(size, align, None),
            IMPOSSIBLE.. => self.refuse(ENOMEM),
            _ => Err(Stop::abandon(Reason::ObjectSize, "an allocation with an alignment of more than 1 GiB")),
        }
    }

    pub(super) fn realloc(&mut self, pointer: &Value, size: &Value) -> Result<Value, Stop> {
        let Some((old, old_size)) = self.block(pointer, "realloc")? else { return self.malloc(size, 16, None) };
        self.check_allocator(old, Allocator::Malloc, "realloc")?;
        self.watch_end(old)?;
        let size = self.solver.initialized_value(&self.solver.simplify(size), "the size of an allocation")?;
        let (before, after) = (old_size.expr(Width::W64), size.expr(Width::W64));
        if self.solver.decide(&after.equals(&word(0)))? {
            self.release(old);
            return Ok(Value::ZERO);
        }
        let Some(class) = self.size_class(&size, 16)? else { return self.refuse(ENOMEM) };
        let most = class.largest().min(old.class().largest()).min(before.range().1 as u64).min(after.range().1 as u64);
        let kept =
            self.affordable_length(old, Offset::new(Expr::ite(&before.ult(&after), &before, &after), 0, most))?;
        let address = self.new_block(&size, class, 16, None).ok_or_else(no_window)?;
        let start = Offset::Known(0);
        self.copy_between((Window::of(address), &start), (old, &start), &kept);
        self.release(old);
        Ok(address.into())
    }

    /// A new block of `size` bytes with the start of a block that is no smaller. It copies all that the new block could
    /// have, so no byte of it depends on the size.
    pub(super) fn shrunk(&mut self, pointer: &Value, size: &Value) -> Result<Value, Stop> {
        let Some((old, old_size)) = self.block(pointer, "realloc")? else { return Ok(Value::ZERO) };
        let size = self.solver.simplify(size);
        let Some(class) = self.size_class(&size, 16)? else { return self.refuse(ENOMEM) };
        let address = self.new_block(&size, class, 16, None).ok_or_else(no_window)?;
        let room = self.space.object(Window::of(address)).map_or(0, |new| new.contents.capacity());
        let (start, kept) = (Offset::Known(0), Offset::Known(room.min(self.solver.example(&old_size))));
        self.copy_between((Window::of(address), &start), (old, &start), &kept);
        self.release(old);
        Ok(address.into())
    }

    pub(super) fn free(&mut self, pointer: &Value) -> Result<(), Stop> {
        if let Some((window, _)) = self.block(pointer, "free")? {
            self.check_allocator(window, Allocator::Malloc, "free")?;
            self.watch_end(window)?;
            self.release(window);
        }
        Ok(())
    }

    pub(super) fn usable_size(&mut self, pointer: &Value) -> Result<Value, Stop> {
        Ok(self.block(pointer, "malloc_usable_size")?.map_or(Value::ZERO, |(_, size)| size))
    }

    pub(super) fn object_size(&mut self, pointer: &Value) -> Result<Value, Stop> {
        let window = self.window_of(pointer)?;
        Ok(self.space.object(window).map_or(Value::ZERO, Object::size_value))
    }

    /// A block stays, as out of scope, if some use of it after this may be accepted.
    fn release(&mut self, window: Window) {
        if self.is_watching() {
            self.note_effect();
            self.forget_object(window);
        }
        let is_use_after_free = |kind: &BugKind| *kind == BugKind::UseAfterFree;
        if self
            .settings
            .disabled
            .iter()
            .chain(self.settings.suppressions.iter().map(|it| &it.kind))
            .any(is_use_after_free)
        {
            return self.space.set_scope(window, false, None);
        }
        let site = self.explains_bugs().then(|| self.user_pc());
        self.space.remove(window, |_| site);
    }

    /// The window and size of the live block that starts at `pointer`, or `None` for null. Anything else is a bug.
    pub(super) fn block(&mut self, pointer: &Value, function: &str) -> Result<Option<(Window, Value)>, Stop> {
        let is_at = |it: &mut Self, address: u64| match pointer {
            Value::Concrete(pointer) => Ok(*pointer == address),
            _ => it.solver.decide(&pointer.expr(Width::W64).equals(&word(address))),
        };
        if is_at(self, 0)? {
            return Ok(None);
        }
        if self.may_be_foreign(pointer) {
            return Err(Stop::unsupported(format!("{function} of memory that a native library owns")));
        }
        let window = self.window_of(pointer)?;
        let live = self
            .space
            .object(window)
            .map(|object| (object.base, object.origin, object.in_scope.then(|| object.size_value())));
        let known = live.or_else(|| self.space.freed(window).map(|freed| (freed.base, freed.origin, None)));
        let (kind, what) = match known {
            Some((base, Origin::Heap(_), size)) => match (is_at(self, base)?, size) {
                (true, Some(size)) => return Ok(Some((window, size))),
                (true, None) => (BugKind::DoubleFree, "a heap block that was already freed".to_owned()),
                (false, _) => (BugKind::InvalidFree, "a pointer that is not the start of its heap block".to_owned()),
            },
            Some((_, origin, _)) => {
                (BugKind::InvalidFree, format!("{}, which is not on the heap", self.name_of(origin)))
            }
            None if window.region() == Some(Region::Heap) && self.may_have_ended(self.solver.example(pointer)) => {
                (BugKind::DoubleFree, "a heap block that was freed long ago".to_owned())
            }
            None => (BugKind::InvalidFree, "a pointer to no object".to_owned()),
        };
        if self.accepts(kind)? {
            self.solver
                .leave_out(Reason::UncheckedBug, format!("an accepted {function} of {what} may damage the heap"));
            return Ok(None);
        }
        Err(self.fail(&[], |it| it.about_object(window, Bug::new(kind, format!("{function} of {what}")))))
    }
}
