//! Atomic operations and fences, with the orders of C11. A load always reads the latest store.

use super::{Action, Atomic, Key, Operation};
use crate::{Fixed, Machine, Reason, Request, Stop, Value};
use anabranch_expr::Width;
use anabranch_ir::{AtomicAccess, Inst, MemoryOrder};

const STORE_BUFFER: &str =
    "a load may pass an earlier store that is not sequentially consistent, and that was not explored";

impl Machine<'_> {
    /// Asks the kernel to let the operation begin.
    pub(crate) fn request_atomic(
        &mut self,
        (access, order): (AtomicAccess, MemoryOrder),
        size: u8,
        address: &Value,
    ) -> Result<(), Stop> {
        if !self.is_watching() || order == MemoryOrder::Volatile && self.space.caught_signals == 0 {
            return Ok(());
        }
        self.solver.need_model()?;
        let address = self.solver.concretize(&self.in_window(address))?;
        let action = match access {
            AtomicAccess::Load => Action::Load,
            AtomicAccess::Store => Action::Store,
            AtomicAccess::Update => Action::Update,
        };
        let operation = Operation { address, size, ..Operation::new(action, self.user_pc()) };
        let operation = match order {
            MemoryOrder::Volatile => Operation { is_point: true, ..operation },
            _ => self.classify_atomic(operation),
        };
        self.request = Some(Request::Atomic(operation));
        Err(Stop::Request)
    }

    /// The answer to that request.
    pub fn begin_atomic(&mut self, operation: &Operation) {
        let pc = self.thread.stack.pc;
        if let (Inst::BeginAtomic { access, order, .. }, Some(thread)) =
            (self.image.program.code[pc], &mut self.thread.participant)
        {
            let is_lock = matches!(operation.action, Action::Lock | Action::Unlock);
            thread.atomic = Some(Atomic {
                access,
                order,
                address: operation.address,
                is_counted: operation.is_point && !is_lock,
                is_lock,
            });
            thread.note_lock(operation);
        }
        self.thread.stack.pc = pc.next();
    }

    pub(crate) fn end_atomic(&mut self, failure: MemoryOrder, succeeded: &Value) -> Result<(), Stop> {
        let Some(atomic) = self.thread.participant.as_ref().and_then(|it| it.atomic) else { return Ok(()) };
        let succeeded = self.solver.decide(&succeeded.expr(Width::new(1)))?;
        let Atomic { access, address, is_counted, .. } = atomic;
        let order = if succeeded { atomic.order } else { failure };
        self.participant().atomic = None;
        if order == MemoryOrder::Volatile {
            return Ok(());
        }
        if is_counted && order != MemoryOrder::Sequential {
            self.rely_on(Fixed::MemoryModel);
        }
        let may_miss = self.at_location(Key::Memory(address), |thread, location| {
            if access != AtomicAccess::Store {
                if order.acquires() { &mut thread.clock } else { &mut thread.unfenced }.join(&location.released);
            }
            if access != AtomicAccess::Load && succeeded {
                // A read-modify-write carries on the release sequence that it has read from, and a store ends it.
                if access == AtomicAccess::Store {
                    location.released = Default::default();
                }
                location.released.join(if order.releases() { &thread.clock } else { &thread.fenced });
                thread.clock.tick(thread.number);
            }
            match access {
                AtomicAccess::Load => thread.buffer.load(thread.number, &mut location.buffer),
                AtomicAccess::Store if order != MemoryOrder::Sequential => {
                    thread.buffer.store(thread.number, &mut location.buffer)
                }
                _ => thread.buffer.update(thread.number, &mut location.buffer),
            }
        });
        if is_counted && may_miss == Some(true) {
            self.solver.leave_out(Reason::ThreadSchedules, STORE_BUFFER);
        }
        Ok(())
    }

    /// The kernel's read of a futex.
    pub fn load_atomically(&mut self, word: &Value) -> Result<Value, Stop> {
        let (access, order) = (AtomicAccess::Load, MemoryOrder::Relaxed);
        let atomic = Atomic { access, order, address: 0, is_counted: false, is_lock: false };
        self.thread.participant.iter_mut().for_each(|it| it.atomic = Some(atomic));
        let value = self.load(word, anabranch_ir::Bits(32));
        self.thread.participant.iter_mut().for_each(|it| it.atomic = None);
        value
    }

    pub(crate) fn fence(&mut self, order: MemoryOrder) {
        let Some(thread) = &mut self.thread.participant else { return };
        if order.acquires() {
            thread.clock.join(&std::mem::take(&mut thread.unfenced));
        }
        if order.releases() {
            thread.fenced = thread.clock.clone();
            thread.clock.tick(thread.number);
        }
        if order == MemoryOrder::Sequential {
            thread.buffer.drain();
        }
    }
}
