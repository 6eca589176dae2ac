//! The malloc family, and the mappings that the kernel makes. Sizes may be symbolic, and stay so.

use crate::address::{MAX_OBJECT, PAGE, Region, Window};
use crate::memory::{Bytes, Contents, Limit, Object, Offset, Origin, Protection};
use crate::value::word;
use crate::{Bug, BugKind, Machine, Reason, Stop, Value, unwritten};
use anabranch_expr::{BinaryOp, Expr, Predicate, Width};

/// No Linux process has room for a block of this size, so asking for one fails on every machine.
const IMPOSSIBLE: u64 = 1 << 47;

impl Machine<'_> {
    /// Puts a new object in a free window, and returns its address. The path keeps `size` at or below `most`.
    pub(crate) fn make_object(&mut self, window: Window, size: &Value, most: u64, align: u64, origin: Origin) -> u64 {
        let size = match size {
            Value::Concrete(size) => Offset::Known(*size),
            _ => Offset::new(size.expr(Width::W64), 0, most),
        };
        let (least, capacity) = size.bounds();
        let base = window.base(if capacity > PAGE { align.max(PAGE) } else { align });
        let mut object = Object::new(base, capacity, origin);
        if let Offset::Within { expr, .. } = size {
            // Small blocks make tests that are quick to repeat, and that no machine lacks the memory for.
            [1 << 20, PAGE]
                .into_iter()
                .filter(|&small| small < capacity)
                .for_each(|small| self.oracle.prefer(expr.ule(&word(small))));
            (object.size, object.limit) = (least, Some(Limit::Size(expr)));
        }
        if self.settings.tracks_unwritten() {
            unwritten::fill(&mut object);
        }
        self.space.insert(object);
        base
    }

    /// Whether a block of this size can be had.
    fn can_allocate(&mut self, size: &Value) -> Result<bool, Stop> {
        if size.as_concrete().is_some_and(|size| size <= MAX_OBJECT) {
            return Ok(true);
        }
        let size = size.expr(Width::W64);
        if self.oracle.decide(&size.ule(&word(MAX_OBJECT)))? {
            return Ok(true);
        }
        if self.oracle.decide(&size.ult(&word(IMPOSSIBLE)))? {
            let detail =
                format!("an allocation of more than {} GiB, which succeeds on some machines only", MAX_OBJECT >> 30);
            return Err(Stop::abandon(Reason::ObjectSize, detail));
        }
        Ok(false)
    }

    fn new_block(&mut self, size: &Value, align: u64) -> u64 {
        let window = self.space.new_window(Region::Heap, self.context());
        self.make_object(window, size, MAX_OBJECT, align, Origin::Heap(self.thread.user_pc(self.image)))
    }

    /// `malloc`, if nothing about it needs the general path.
    pub(crate) fn plain_malloc(&mut self, size: u64) -> Option<u64> {
        (size <= MAX_OBJECT && self.oracle.has_model()).then(|| self.new_block(&size.into(), 16))
    }

    pub(crate) fn plain_free(&mut self, address: u64) -> Option<()> {
        let window = Some(Window::of(address)).filter(|_| self.oracle.has_model())?;
        if address != 0 {
            let is_plain =
                |it: &&Object| matches!(it.origin, Origin::Heap(_)) && it.base == address && it.exists.is_none();
            self.space.object(window).filter(is_plain)?;
            self.release(window);
        }
        Some(())
    }

    pub(super) fn malloc(&mut self, size: &Value, align: u64) -> Result<Value, Stop> {
        let size = self.oracle.written_value(&self.oracle.simplify(size), "the size of an allocation")?;
        Ok(if self.can_allocate(&size)? { self.new_block(&size, align).into() } else { Value::ZERO })
    }

    pub(super) fn calloc(&mut self, count: &Value, size: &Value) -> Result<Value, Stop> {
        let block = self.allocate_array(count, size)?;
        if self.settings.tracks_unwritten()
            && let Some(object) =
                block.as_concrete().and_then(|address| self.space.whole_object_mut(Window::of(address)))
        {
            object.contents = Contents::new(object.contents.capacity());
        }
        Ok(block)
    }

    fn allocate_array(&mut self, count: &Value, size: &Value) -> Result<Value, Stop> {
        if let Some(total) =
            count.as_concrete().zip(size.as_concrete()).and_then(|(count, size)| count.checked_mul(size))
        {
            return self.malloc(&total.into(), 16);
        }
        let (count, size) = (count.expr(Width::W64), size.expr(Width::W64));
        if self.oracle.decide(&Expr::compare(Predicate::UMulOverflows, &count, &size))? {
            return Ok(Value::ZERO);
        }
        self.malloc(&Expr::binary(BinaryOp::Mul, &count, &size).into(), 16)
    }

    pub(super) fn aligned_alloc(&mut self, align: &Value, size: &Value) -> Result<Value, Stop> {
        match self.oracle.concretize(align)? {
            align if align.is_power_of_two() && align <= 1 << 30 => self.malloc(size, align),
            _ => Ok(Value::ZERO),
        }
    }

    pub(super) fn realloc(&mut self, pointer: &Value, size: &Value) -> Result<Value, Stop> {
        let Some((old, old_size)) = self.block(pointer, "realloc")? else { return self.malloc(size, 16) };
        let size = self.oracle.written_value(&self.oracle.simplify(size), "the size of an allocation")?;
        let (before, after) = (old_size.expr(Width::W64), size.expr(Width::W64));
        if self.oracle.decide(&after.equals(&word(0)))? {
            self.release(old);
            return Ok(Value::ZERO);
        }
        if !self.can_allocate(&size)? {
            return Ok(Value::ZERO);
        }
        let most = MAX_OBJECT.min(before.range().1 as u64).min(after.range().1 as u64);
        let kept =
            self.affordable_length(old, Offset::new(Expr::ite(&before.ult(&after), &before, &after), 0, most))?;
        let address = self.new_block(&size, 16);
        let start = Offset::Known(0);
        self.copy_between((Window::of(address), &start), (old, &start), &kept);
        self.release(old);
        Ok(address.into())
    }

    pub(super) fn free(&mut self, pointer: &Value) -> Result<(), Stop> {
        if let Some((window, _)) = self.block(pointer, "free")? {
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

    fn release(&mut self, window: Window) {
        let site = self.thread.user_pc(self.image);
        self.space.remove(window, |_| Some(site));
    }

    /// The window and size of the live block that starts at `pointer`, or `None` for null. Anything else is a bug.
    fn block(&mut self, pointer: &Value, function: &str) -> Result<Option<(Window, Value)>, Stop> {
        let is_at = |it: &mut Self, address: u64| match pointer {
            Value::Concrete(pointer) => Ok(*pointer == address),
            _ => it.oracle.decide(&pointer.expr(Width::W64).equals(&word(address))),
        };
        if is_at(self, 0)? {
            return Ok(None);
        }
        if self.may_be_foreign(pointer) {
            return Err(Stop::unsupported(format!("{function} of memory that a native library owns")));
        }
        let window = self.window_of(pointer)?;
        let live = self.space.object(window).map(|object| (object.base, object.origin, Some(object.size_value())));
        let known = live.or_else(|| self.space.grave(window).map(|grave| (grave.base, grave.origin, None)));
        let (kind, what) = match known {
            Some((base, Origin::Heap(_), size)) => match (is_at(self, base)?, size) {
                (true, Some(size)) => return Ok(Some((window, size))),
                (true, None) => (BugKind::DoubleFree, "a heap block that was already freed".to_owned()),
                (false, _) => (BugKind::InvalidFree, "a pointer that is not the start of its heap block".to_owned()),
            },
            Some((_, origin, _)) => {
                (BugKind::InvalidFree, format!("{}, which is not on the heap", self.name_of(origin)))
            }
            None if window.region() == Some(Region::Heap) && self.may_have_ended(self.oracle.example(pointer)) => {
                (BugKind::DoubleFree, "a heap block that was freed long ago".to_owned())
            }
            None => (BugKind::InvalidFree, "a pointer to no object".to_owned()),
        };
        Err(self.fail(&[], |it| it.about_object(window, Bug::new(kind, format!("{function} of {what}")))))
    }

    /// Maps `size` bytes that begin with `bytes`. Returns their address, or `None` if no machine has the room.
    pub fn map(&mut self, size: u64, bytes: &Bytes, protection: Protection) -> Result<Option<u64>, Stop> {
        if !self.can_allocate(&size.into())? {
            return Ok(None);
        }
        let window = self.space.new_window(Region::Mapped, self.context());
        let mut object = Object::new(window.base(PAGE), size, Origin::Mapping(self.thread.user_pc(self.image)));
        object.contents.splice(&Offset::Known(0), bytes);
        object.protection = protection;
        self.space.insert(object);
        Ok(Some(window.base(PAGE)))
    }

    /// The addresses of the mapping in whose window an address lies.
    pub fn mapping(&self, address: u64) -> Option<std::ops::Range<u64>> {
        let object =
            self.space.object(Window::of(address)).filter(|object| matches!(object.origin, Origin::Mapping(_)))?;
        Some(object.base..object.base + object.size)
    }

    /// Takes away the part of a mapping from `address` on.
    pub fn unmap_from(&mut self, address: u64) {
        let window = Window::of(address);
        match self.space.whole_object_mut(window) {
            Some(object) if object.base < address => object.size = address - object.base,
            _ => self.release(window),
        }
    }

    pub fn protect(&mut self, address: u64, protection: Protection) {
        if let Some(object) = self.space.whole_object_mut(Window::of(address)) {
            object.protection = protection;
        }
    }
}
