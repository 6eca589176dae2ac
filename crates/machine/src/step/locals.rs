//! Objects on the stack: their making, their scopes and their end.

use crate::address::{Region, Window, scramble};
use crate::memory::Origin;
use crate::stack::NATIVE_LIMIT;
use crate::value::word;
use crate::{Machine, Stop, Value};
use anabranch_expr::{BinaryOp, Expr, Width};
use anabranch_ir::LocalId;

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

    pub(super) fn allocate_local(&mut self, id: LocalId, count: &Value) -> Result<Value, Stop> {
        let local = &self.image.program.locals[id];
        let room = NATIVE_LIMIT.saturating_sub(self.thread.stack.top.native.into());
        let most = room.checked_div(local.size).unwrap_or(u64::MAX);
        let size = match self.oracle.written_value(&self.oracle.simplify(count), "the size of an array")? {
            Value::Concrete(count) if count <= most => Value::Concrete(count * local.size),
            count => {
                let count = count.expr(Width::W64);
                if !self.oracle.decide(&count.ule(&word(most)))? {
                    // A native stack's end is soft, and a huge size wraps around instead of passing it.
                    let (clearly, at_most) = (2 * NATIVE_LIMIT / local.size + 1, (1 << 30) / local.size);
                    return Err(self.stack_overflow(&[word(clearly).ule(&count).and(&count.ule(&word(at_most)))]));
                }
                Expr::binary(BinaryOp::Mul, &count, &word(local.size)).into()
            }
        };
        if local.escapes && self.oracle.course.accesses.is_some() {
            // A summary cannot stand for the address or the grave.
            self.oracle.need_model()?;
        }
        Ok(self.new_local(id, &size, room).into())
    }

    /// The address of a new local, if nothing about it needs the general path.
    pub(super) fn plain_local(&mut self, id: LocalId, count: u64) -> Option<u64> {
        let size = self.image.program.locals[id].size.checked_mul(count)?;
        let is_plain = self.thread.stack.has_room(size) && self.oracle.course.accesses.is_none();
        is_plain.then(|| self.new_local(id, &size.into(), size))
    }

    fn new_local(&mut self, id: LocalId, size: &Value, room: u64) -> u64 {
        let local = &self.image.program.locals[id];
        // Only an object that a pointer may outlive needs an address that no other has had.
        let window = match local.escapes {
            true => self.space.new_window(Region::Stack, self.context()),
            false => self.space.free_window(Region::Stack, self.frame_key()),
        };
        let address = self.make_object(window, size, room, local.align.into(), Origin::Local(id));
        self.thread.stack.push_local(window, size.as_concrete().unwrap_or(0) as u32);
        address
    }

    pub(super) fn set_scope(&mut self, address: &Value, open: bool) -> Result<(), Stop> {
        let window = Window::of(self.oracle.concretize(address)?);
        self.space.set_scope(window, open);
        Ok(())
    }

    /// How far the top frame has grown.
    pub(crate) fn stack_mark(&self) -> u64 {
        let top = &self.thread.stack.top;
        u64::from(top.native) << 32 | u64::from(top.locals)
    }

    pub(crate) fn restore_stack(&mut self, mark: &Value) -> Result<(), Stop> {
        let mark = self.oracle.concretize(mark)?;
        self.end_locals(mark as u32);
        self.thread.stack.top.native = (mark >> 32) as u32;
        Ok(())
    }

    /// Ends all but the first `kept` objects of the top frame.
    pub(super) fn end_locals(&mut self, kept: u32) {
        let (locals, pc) = (&self.image.program.locals, self.thread.stack.pc);
        while self.thread.stack.top.locals > kept
            && let Some(window) = self.thread.stack.pop_local()
        {
            self.space.remove(window, |object| {
                matches!(object.origin, Origin::Local(id) if locals[id].escapes).then_some(pc)
            });
        }
    }
}
