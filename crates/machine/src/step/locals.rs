//! Objects on the stack: their making, their scopes and their end, and the room that they take on a native stack.

use crate::Hooks;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::{BinaryOp, Expr, Width};
use anabranch_ir::{Local, LocalId, Placement};
use anabranch_memory::Usage;
use anabranch_memory::address::{PAGE, Region, SizeClass, Window, scramble};
use anabranch_memory::word;
use anabranch_memory::{Blank, Limit, Offset, Origin, Restriction};

/// How exactly the greatest size of an array of symbolic size is worked out.
const SLACK: u64 = 64 << 10;

impl Machine<'_> {
    /// Names the running instruction in its calling context.
    pub(crate) fn context(&self) -> u32 {
        let stack = &self.thread.stack;
        scramble(u64::from(stack.top.context) << 32 | u64::from(stack.pc.as_u32()))
    }

    /// Names the frame's next object, whatever ran before.
    pub(super) fn frame_key(&self) -> u32 {
        let stack = &self.thread.stack;
        scramble(u64::from(self.context()) << 32 | u64::from(stack.depth)).wrapping_add(stack.top.locals)
    }

    /// Checks that a native stack has room for more. If that depends on the compiler, the path goes on with a doubt.
    /// A program of machine code has its stack in memory.
    pub(crate) fn reserve_stack(&mut self, more: Usage) -> Result<(), Stop> {
        if self.runs_executable() {
            return Ok(());
        }
        let stack = &self.thread.stack;
        if u64::from(stack.top.usage.least) + u64::from(more.least) > stack.limit() {
            return Err(self.stack_overflow(&[]));
        }
        if !stack.has_room(more) {
            self.solver.need_model()?;
            self.solver.path.may_overflow_stack = true;
        }
        Ok(())
    }

    fn stack_overflow(&mut self, soft_constraints: &[Expr]) -> Stop {
        let message = match self.thread.stack.limit() {
            limit @ ..0x10_0000 => format!("the stack outgrows its {} KiB", limit >> 10),
            limit => format!("the stack outgrows its {} MiB", limit >> 20),
        };
        self.fail(soft_constraints, |_| {
            Bug::new(BugKind::StackOverflow, message).hidden("a sanitizer moves frames off the stack")
        })
    }

    pub(super) fn allocate_local(&mut self, id: LocalId, count: &Value) -> Result<Value, Stop> {
        let local = &self.image.program.locals[id];
        let (size, usage) = match self.solver.initialized_value(&self.solver.simplify(count), "the size of an array")? {
            Value::Concrete(count) => {
                let size = count.saturating_mul(local.size);
                (Offset::Known(size), Usage::of_object(size, size))
            }
            count => self.symbolic_size(&count.expr(Width::W64), local.size)?,
        };
        self.reserve_stack(usage)?;
        if local.escapes && self.hooks.watches_memory() {
            // A summary cannot stand for the address or the freed object.
            self.solver.need_model()?;
        }
        let address = self.new_local(id, &size, usage).ok_or_else(crate::builtins::no_window)?;
        let (window, stack) = (Window::of(address), &self.thread.stack);
        let marked =
            (stack.start - u64::from(stack.top.usage.most)) & !(u64::from(local.align).next_power_of_two() - 1);
        let Some(object) = self.space.whole_object_mut(window).filter(|_| local.placement != Placement::Anywhere)
        else {
            return Ok(address.into());
        };
        object.stack_address = marked;
        if local.placement == Placement::Frame {
            object.zones.set(0..object.size, Some(Restriction::Unmodelled));
        }
        Ok(Value::derived(window.expr(), word(marked)))
    }

    /// The size of an array with a symbolic number of elements, for the inputs on which it fits on the stack.
    fn symbolic_size(&mut self, count: &Expr, element: u64) -> Result<(Offset, Usage), Stop> {
        let (stack, size) = (&self.thread.stack, Expr::binary(BinaryOp::Mul, count, &word(element)));
        let (limit, room) = (stack.limit(), stack.limit().saturating_sub(stack.top.usage.least.into()));
        let is_small = count.range().1.saturating_mul(element.into()) <= room.into();
        let [least, most] = [size.range().0, size.range().1].map(|bytes| bytes.min(room.into()) as u64);
        if is_small && stack.has_room(Usage::of_object(least, most)) {
            return Ok((Offset::new(size, 0, most), Usage::of_object(least, most)));
        }
        // So far only the least size of each other such array is counted.
        let beyond_least = |(window, usage): &(Window, Usage)| match &self.space.object(*window)?.limit {
            Some(Limit::Size(size)) => Some(size.sub(&word(usage.least.into()))),
            _ => None,
        };
        let total = stack.all_locals().filter_map(beyond_least).fold(size.clone(), |sum, more| sum.add(&more));
        let fits = count.ule(&word(room.checked_div(element).unwrap_or(u64::MAX))).and(&total.ule(&word(room)));
        if !self.solver.decide(&fits)? {
            // A native stack's end is soft, and a huge size wraps around instead of passing it.
            let is_sane = count.ule(&word((1 << 30) / element.max(1)));
            return Err(self
                .stack_overflow(&[word(2 * limit).ult(&total).and(&is_sane), is_sane.and(&size.equals(&word(most)))]));
        }
        self.solver.need_model()?;
        // If the array can take all the room, the overflow is reported for a larger one, and later frames add nothing new.
        let most = match self.solver.surely(&size.ule(&word(SLACK))) {
            true => SLACK.min(most),
            false if !self.solver.surely(&total.ule(&word(room.saturating_sub(SLACK)))) => least,
            false => self.solver.narrow(&size, least, most, SLACK).1,
        };
        Ok((Offset::new(size, 0, room), Usage::of_object(least, most)))
    }

    /// The address of a new local, if nothing about it needs the general path.
    pub(super) fn plain_local(&mut self, id: LocalId, count: u64) -> Option<u64> {
        let local = &self.image.program.locals[id];
        let size = local.size.checked_mul(count)?;
        let usage = Usage::of_object(size, size);
        let is_plain =
            self.thread.stack.has_room(usage) && !self.hooks.watches_memory() && local.placement == Placement::Anywhere;
        is_plain.then(|| self.new_local(id, &Offset::Known(size), usage))?
    }

    /// The same for compiled code.
    #[inline]
    pub(crate) fn young_local(&mut self, id: LocalId, count: u64) -> Option<u64> {
        let local = &self.image.program.locals[id];
        if count != 1 || local.size > PAGE || u64::from(local.align) > PAGE || local.placement != Placement::Anywhere {
            self.space.settle();
            return self.plain_local(id, count);
        }
        let (window, size) = (self.window_for(local, SizeClass::Small)?, Offset::Known(local.size));
        let (base, blank) = (window.base(local.align.into()), self.fresh_blank(window));
        if self.space.insert_young(window, (base, local.size), Origin::Local(id), blank).is_none() {
            self.space.settle();
            return self.new_local(id, &size, Usage::of_object(local.size, local.size));
        }
        self.thread.stack.push_local(window, Usage::of_object(local.size, local.size));
        Some(base)
    }

    /// Only an object that a pointer may outlive needs an address that no other has had.
    #[inline]
    fn window_for(&mut self, local: &Local, class: SizeClass) -> Option<Window> {
        match local.escapes {
            true => self.space.new_window(Region::Stack, class, self.context()),
            false => self.space.free_window(Region::Stack, class, self.frame_key()),
        }
    }

    #[inline]
    fn new_local(&mut self, id: LocalId, size: &Offset, usage: Usage) -> Option<u64> {
        let local = &self.image.program.locals[id];
        let window = self.window_for(local, SizeClass::of(size.bounds().1, local.align.into()))?;
        let address = self.make_object(window, size, local.align.into(), Origin::Local(id), self.fresh_blank(window));
        self.thread.stack.push_local(window, usage);
        Some(address)
    }

    /// What new memory holds.
    #[inline]
    pub(crate) fn fresh_blank(&self, window: Window) -> Blank {
        if self.settings.tracks_uninit { Blank::Uninit(scramble(window.0.into()) & !7) } else { Blank::Zeros }
    }

    /// What a variable holds when it comes into scope again, unless it may keep its bytes.
    #[inline]
    pub(super) fn reopened_blank(&self, window: Window) -> Option<Blank> {
        self.settings.tracks_uninit.then(|| self.fresh_blank(window))
    }

    #[inline]
    pub(crate) fn set_plain_scope(&mut self, address: u64, open: bool) {
        let window = Window::of(address);
        self.space.set_scope(window, open, self.reopened_blank(window));
    }

    pub(super) fn set_scope(&mut self, address: &Value, open: bool) -> Result<(), Stop> {
        let window = self.window_of(address)?;
        if self.is_watching() {
            if !open {
                self.watch_end(window)?;
            }
            self.note_scope(window);
        }
        self.space.set_scope(window, open, self.reopened_blank(window));
        Ok(())
    }

    /// How far the top frame has grown.
    pub(crate) fn stack_mark(&self) -> u64 {
        self.thread.stack.top.locals.into()
    }

    pub(crate) fn restore_stack(&mut self, mark: &Value) -> Result<(), Stop> {
        let mark = self.solver.concretize(mark)?;
        self.end_locals(mark as u32);
        Ok(())
    }

    /// Ends all but the first `kept` objects of the top frame.
    pub(crate) fn end_locals(&mut self, kept: u32) {
        let (locals, pc, explains) = (&self.image.program.locals, self.thread.stack.pc, self.explains_bugs());
        while self.thread.stack.top.locals > kept
            && let Some(window) = self.thread.stack.pop_local()
        {
            self.space.remove(window, |object| {
                matches!(object.origin, Origin::Local(id) if explains && locals[id].escapes).then_some(pc)
            });
            if self.is_watching() {
                self.forget_object(window);
            }
        }
    }
}
