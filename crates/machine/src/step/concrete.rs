//! The fast path: instructions whose operands are known and whose checks plainly pass. It builds no
//! expression, and leaves anything else, untouched, to the general path.

use super::arithmetic::{concrete_binary, float_op, predicate_of, unary_of};
use super::decode::{Access, At, Binary, DecodedFunction, Op, Sides};
use super::observe::observe;
use crate::image::width;
use crate::{Machine, Value};
use anabranch_expr::{Predicate, Width, sign_extend64};
use anabranch_ir::graph::{Arrival, Graph, Rank};
use anabranch_ir::{BinaryOp, Bits, Inst, Operand, OperandKind, Reg};
use anabranch_memory::Space;
use cranelift_entity::EntityRef;

/// What an instruction can read.
struct Operands<'a> {
    registers: &'a mut [Value],
    constants: &'a [Value],
    has_plain_floats: bool,
}

#[inline(always)]
pub(super) fn read<'a>(registers: &'a [Value], constants: &'a [Value], operand: Operand) -> &'a Value {
    match operand.kind() {
        OperandKind::Reg(reg) => &registers[reg.index()],
        OperandKind::Const(constant) => &constants[constant.index()],
    }
}

#[inline(always)]
pub(crate) fn assign(register: &mut Value, value: u64) {
    match register {
        Value::Concrete(old) => *old = value,
        _ => replace(register, Value::Concrete(value)),
    }
}

#[cold]
pub(super) fn replace(register: &mut Value, value: Value) {
    *register = value;
}

impl Operands<'_> {
    #[inline(always)]
    fn get(&self, operand: Operand) -> Option<u64> {
        read(self.registers, self.constants, operand).as_concrete()
    }

    #[inline(always)]
    fn reg(&self, reg: Reg) -> Option<u64> {
        self.registers[reg.index()].as_concrete()
    }

    #[inline(always)]
    fn set(&mut self, reg: Reg, value: u64) {
        assign(&mut self.registers[reg.index()], value);
    }

    #[inline(always)]
    fn copy(&mut self, reg: Reg, src: Reg) {
        match &self.registers[src.index()] {
            &Value::Concrete(value) => self.set(reg, value),
            value => {
                let value = value.clone();
                replace(&mut self.registers[reg.index()], value);
            }
        }
    }

    #[inline(always)]
    fn choose(&mut self, reg: Reg, operand: Operand) {
        match read(self.registers, self.constants, operand) {
            &Value::Concrete(value) => self.set(reg, value),
            value => {
                let value = value.clone();
                replace(&mut self.registers[reg.index()], value);
            }
        }
    }

    #[inline(always)]
    fn float(&self, inst: &Inst, a: Operand, b: Operand) -> Option<u64> {
        let (op, a, b) = (float_op(inst).filter(|_| self.has_plain_floats)?, self.get(a)?, self.get(b)?);
        (op.result_width().bits() <= 64).then(|| op.apply(a.into(), b.into()) as u64)
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp, Binary { bits, dst, a, b }: Binary<Reg>) -> Option<()> {
        self.with_constant(op, Binary { bits, dst, a, b: self.reg(b)? })
    }

    #[inline(always)]
    fn with_constant(&mut self, op: BinaryOp, Binary { bits, dst, a, b }: Binary<u64>) -> Option<()> {
        self.set(dst, concrete_binary(op, bits, self.reg(a)?, b)?);
        Some(())
    }

    #[inline(always)]
    fn load(&mut self, space: &mut Space, bits: u8, Access { value, base, offset }: Access) -> Option<()> {
        self.set(value, load(space, near(self.reg(base)?, offset), Bits(bits))?);
        Some(())
    }

    #[inline(always)]
    fn store(&self, space: &mut Space, bits: u8, Access { value, base, offset }: Access) -> Option<()> {
        store(space, near(self.reg(base)?, offset), Bits(bits), self.reg(value)?)
    }

    /// An instruction that goes on with the next one, in any of its forms.
    #[inline(never)]
    fn other(&mut self, inst: &Inst, space: &mut Space) -> Option<()> {
        match *inst {
            Inst::Move { dst, src } => self.choose(dst, src),
            Inst::Freeze { dst, a, .. } if !read(self.registers, self.constants, a).mentions_uninit() => {
                self.choose(dst, a)
            }
            Inst::CheckAlignment { align, address, .. } if self.get(address)?.is_multiple_of(align.into()) => {}
            Inst::BeginAtomic { .. } | Inst::EndAtomic { .. } | Inst::Fence { .. } if !space.is_watched() => {}
            Inst::CheckValue { condition, .. } if self.get(condition)? != 0 => {}
            Inst::Binary { op, bits, dst, a, b } => {
                self.set(dst, concrete_binary(op, bits, self.get(a)?, self.get(b)?)?)
            }
            Inst::Compare { predicate, bits, dst, a, b } => {
                self.set(dst, predicate_of(predicate).apply64(width(bits), self.get(a)?, self.get(b)?).into());
            }
            Inst::Unary { op, bits, dst, a } => self.set(dst, unary_of(op).apply64(width(bits), self.get(a)?)),
            Inst::Resize { signed, from, to: Bits(to @ 1..=64), dst, a } => {
                let a = self.get(a)?;
                let extended = if signed { sign_extend64(a, width(from), Width::W64) } else { a };
                self.set(dst, extended & u64::MAX >> (64 - to));
            }
            Inst::Select { dst, condition, a, b, .. } => {
                self.choose(dst, if self.get(condition)? != 0 { a } else { b })
            }

            Inst::FloatBinary { dst, a, b, .. } | Inst::FloatCompare { dst, a, b, .. } => {
                self.set(dst, self.float(inst, a, b)?)
            }
            Inst::FloatUnary { dst, a, .. }
            | Inst::FloatResize { dst, a, .. }
            | Inst::FloatToInt { dst, a, .. }
            | Inst::IntToFloat { dst, a, .. } => self.set(dst, self.float(inst, a, a)?),

            Inst::Offset { dst, base, offset } => {
                self.set(dst, Value::concrete_offset(self.get(base)?, offset as u64)?)
            }
            Inst::Index { bits, dst, base, index, scale, offset } => {
                self.set(dst, indexed(self.get(base)?, self.get(index)?, bits, scale, offset)?)
            }
            Inst::Load { bits, dst, address, offset } => {
                self.set(dst, load(space, Value::concrete_offset(self.get(address)?, offset as u64)?, bits)?)
            }
            Inst::Store { bits, value, address, offset } => {
                store(space, Value::concrete_offset(self.get(address)?, offset as u64)?, bits, self.get(value)?)?;
            }
            Inst::Copy { may_overlap, to, from, length } => {
                let (to, from, length) = (self.get(to)?, self.get(from)?, self.get(length)?);
                if !may_overlap && to.abs_diff(from) < length {
                    return None;
                }
                space.copy_plain(to, from, length)?;
            }
            Inst::Fill { to, byte, length } => {
                space.fill_plain(self.get(to)?, self.get(byte)? as u8, self.get(length)?)?
            }
            _ => return None,
        }
        Some(())
    }
}

/// The address of an access. The offset is within the margin of a window, so this is in the object of `base` or in none.
#[inline(always)]
fn near(base: u64, offset: i32) -> u64 {
    base.wrapping_add_signed(offset.into())
}

#[inline(always)]
fn indexed(base: u64, index: u64, bits: Bits, scale: u32, offset: i32) -> Option<u64> {
    let index = sign_extend64(index, width(bits), Width::W64);
    Value::concrete_offset(base, index.wrapping_mul(scale.into()).wrapping_add_signed(offset.into()))
}

#[inline(always)]
fn load(space: &mut Space, address: u64, bits: Bits) -> Option<u64> {
    Some(match bits.0 {
        64 => u64::from_le_bytes(space.load(address)?),
        32 => u32::from_le_bytes(space.load(address)?).into(),
        16 => u16::from_le_bytes(space.load(address)?).into(),
        8 => u8::from_le_bytes(space.load(address)?).into(),
        1 => (u8::from_le_bytes(space.load(address)?) & 1).into(),
        _ => return None,
    })
}

#[inline(always)]
fn store(space: &mut Space, address: u64, bits: Bits, value: u64) -> Option<()> {
    match bits.0 {
        64 => space.store(address, value.to_le_bytes()),
        32 => space.store(address, (value as u32).to_le_bytes()),
        16 => space.store(address, (value as u16).to_le_bytes()),
        8 | 1 => space.store(address, [value as u8]),
        _ => None,
    }
}

impl<'a> Machine<'a> {
    /// Runs until an instruction needs the general path or the time slice ends. With `MAY_STOP` it also heeds the stop
    /// conditions of its mode, and with `OBSERVES` it tells the hooks of each comparison.
    pub(crate) fn run_concrete<const MAY_STOP: bool, const OBSERVES: bool>(&mut self) {
        let mut decoded = self.image.decoded(self.thread.stack.top.function);
        while self.counters.instructions < self.limit && !(MAY_STOP && self.solver.mode.halt.is_some()) {
            let mut barrier = if MAY_STOP { self.near_barrier() } else { None };
            let mut share = self.interpreters_share();
            if share.is_none() && barrier.is_none() && !(MAY_STOP && self.is_past_barrier()) {
                share = Some(self.run_compiled());
                (decoded, barrier) = (self.image.decoded(self.thread.stack.top.function), None);
                if self.slice_is_over() {
                    return;
                }
            }
            let (mut at, before) = (decoded.at(self.thread.stack.pc), self.counters.instructions);
            let (mut executed, limit) =
                (before, share.map_or(self.limit, |share| self.limit.min(before.saturating_add(share))));
            let arrival = self.run_within_frame::<OBSERVES>(decoded, &mut at, (&mut executed, limit), barrier);
            self.note_interpreted(executed - before);
            (self.thread.stack.pc, self.counters.instructions) = (decoded.pc(at), executed);
            if let Some(arrival) = arrival {
                return self.arrive(arrival);
            }
            let (depth, was_past) = (self.thread.stack.depth, MAY_STOP && self.is_past_barrier());
            let arguments = |first: u32, count: u16| &decoded.arguments[first as usize..][..count.into()];
            if OBSERVES {
                self.observe_call();
            }
            let next = match decoded.ops[at as usize] {
                Op::Call { callee, first, count, edge, .. } => {
                    self.plain_call(callee, self.image.decoded(callee), arguments(first, count), edge)
                }
                Op::CallIndirect { callee, signature, first, count, edge, .. } => self
                    .plain_callee(callee, signature)
                    .and_then(|(callee, decoded)| self.plain_call(callee, decoded, arguments(first, count), edge))
                    .or_else(|| self.beyond_frame().map(|()| decoded)),
                Op::Return { value, edge } => self.plain_return(decoded, value, edge),
                Op::ReturnAll { first, edge } => self.plain_return_of_several(decoded, first, edge),
                Op::BeyondFrame => self.beyond_frame().map(|()| decoded),
                _ if executed >= limit => continue,
                _ => None,
            };
            let Some(next) = next else { return };
            decoded = next;
            if MAY_STOP {
                self.check_stops(depth, was_past);
            }
        }
    }

    /// Leaves `at` at the first instruction that it does not do. Returns an edge's end if that is at the barrier.
    #[inline(always)]
    fn run_within_frame<const OBSERVES: bool>(
        &mut self,
        decoded: &DecodedFunction,
        at: &mut At,
        (executed, limit): (&mut u64, u64),
        barrier: Option<(&Graph, Rank)>,
    ) -> Option<Arrival> {
        let (program, settings, ops) = (self.image.program, self.settings, &decoded.ops[..]);
        let has_plain_floats = self.has_plain_floats();
        let mut frame = Operands {
            registers: self.thread.stack.registers_mut(),
            constants: &self.image.constants,
            has_plain_floats,
        };
        let (space, hooks, path) = (&mut self.space, &mut *self.hooks, &mut *self.solver.path);
        macro_rules! jump {
            ($to:expr, $edge:expr) => {{
                *at = $to;
                *executed += hooks.count_edge($edge, path);
                if let Some((graph, bound)) = barrier
                    && graph.arrival($edge).rank >= bound
                {
                    return Some(graph.arrival($edge));
                }
                if *executed >= limit {
                    return None;
                }
                continue;
            }};
        }
        macro_rules! branch {
            ($sides:expr, $holds:expr) => {{
                let Sides { yes, no, edge } = $sides;
                if $holds { jump!(yes, edge) } else { jump!(no, edge.next()) }
            }};
            ($sides:expr, $predicate:ident, $bits:expr, $a:expr, $b:expr) => {
                branch!($sides, Predicate::$predicate.apply64(width($bits), frame.reg($a)?, frame.reg($b)?))
            };
        }
        loop {
            if OBSERVES {
                observe(hooks, program, decoded.pc(*at), |operand| frame.get(operand));
            }
            match ops[*at as usize] {
                Op::Move { dst, src } => frame.copy(dst, src),
                Op::MoveAndGo { dst, src, to } => {
                    frame.copy(dst, src);
                    *at = to;
                    continue;
                }
                Op::Set { dst, value } => frame.set(dst, value),
                Op::Uninit { dst, value } if settings.tracks_uninit => {
                    frame.registers[dst.index()] = decoded.uninit[value as usize].clone()
                }
                Op::Uninit { dst, .. } => frame.set(dst, 0),

                Op::Add(it) => frame.binary(BinaryOp::Add, it)?,
                Op::Sub(it) => frame.binary(BinaryOp::Sub, it)?,
                Op::Mul(it) => frame.binary(BinaryOp::Mul, it)?,
                Op::And(it) => frame.binary(BinaryOp::And, it)?,
                Op::Or(it) => frame.binary(BinaryOp::Or, it)?,
                Op::Xor(it) => frame.binary(BinaryOp::Xor, it)?,
                Op::AddConstant(it) => frame.with_constant(BinaryOp::Add, it)?,
                Op::SubConstant(it) => frame.with_constant(BinaryOp::Sub, it)?,
                Op::MulConstant(it) => frame.with_constant(BinaryOp::Mul, it)?,
                Op::AndConstant(it) => frame.with_constant(BinaryOp::And, it)?,
                Op::OrConstant(it) => frame.with_constant(BinaryOp::Or, it)?,
                Op::XorConstant(it) => frame.with_constant(BinaryOp::Xor, it)?,
                Op::ShlConstant(it) => frame.with_constant(BinaryOp::Shl, it)?,
                Op::LShrConstant(it) => frame.with_constant(BinaryOp::LShr, it)?,
                Op::AShrConstant(it) => frame.with_constant(BinaryOp::AShr, it)?,
                Op::SignExtend { from, to, dst, a } => {
                    frame.set(dst, sign_extend64(frame.reg(a)?, width(from), width(to)))
                }
                Op::IsIn { dst, a, range } => {
                    frame.set(dst, decoded.ranges[range as usize].holds(frame.reg(a)?).into())
                }
                Op::Compare { predicate, bits, dst, a, b } => {
                    frame.set(dst, predicate.apply64(width(bits), frame.reg(a)?, frame.reg(b)?).into())
                }
                Op::Select { dst, condition, a, b } => {
                    frame.choose(dst, if frame.reg(condition)? != 0 { a } else { b })
                }

                Op::Offset { dst, base, offset } => {
                    frame.set(dst, Value::concrete_offset(frame.reg(base)?, offset as u64)?)
                }
                Op::Index { bits, dst, base, index, scale, offset } => {
                    frame.set(dst, indexed(frame.reg(base)?, frame.reg(index)?, bits, scale, offset)?)
                }
                Op::IndexFrom { bits, dst, base, index, scale } => {
                    frame.set(dst, indexed(base, frame.reg(index)?, bits, scale, 0)?)
                }
                Op::Load8(it) => frame.load(space, 8, it)?,
                Op::Load16(it) => frame.load(space, 16, it)?,
                Op::Load32(it) => frame.load(space, 32, it)?,
                Op::Load64(it) => frame.load(space, 64, it)?,
                Op::Store8(it) => frame.store(space, 8, it)?,
                Op::Store32(it) => frame.store(space, 32, it)?,
                Op::Store64(it) => frame.store(space, 64, it)?,
                Op::LoadFrom { bits, dst, address } => frame.set(dst, load(space, address, bits)?),
                Op::StoreTo { bits, value, address } => store(space, address, bits, frame.reg(value)?)?,
                Op::StoreConstant { bits, base, offset, value } => {
                    store(space, near(frame.reg(base)?, offset), bits, value)?
                }

                Op::Goto { to } => {
                    *at = to;
                    continue;
                }
                Op::Jump { to, edge } => jump!(to, edge),
                Op::BranchIn { a, range, sides } => branch!(sides, decoded.ranges[range as usize].holds(frame.reg(a)?)),
                Op::BranchIs { a, value, sides } => branch!(sides, frame.reg(a)? == u64::from(value)),
                Op::BranchIsNot { a, value, sides } => branch!(sides, frame.reg(a)? != u64::from(value)),
                Op::BranchEq { a, b, sides } => branch!(sides, Eq, Bits::ADDRESS, a, b),
                Op::BranchNe { a, b, sides } => branch!(sides, Ne, Bits::ADDRESS, a, b),
                Op::BranchUlt { a, b, sides } => branch!(sides, Ult, Bits::ADDRESS, a, b),
                Op::BranchSlt { bits, a, b, sides } => branch!(sides, Slt, bits, a, b),
                Op::BranchIf { predicate, bits, a, b, sides } => {
                    branch!(sides, predicate.apply64(width(bits), frame.get(a)?, frame.get(b)?))
                }
                Op::Table { value, low, first, count } => {
                    let index = frame.reg(value)?.wrapping_sub(low.into()).min(count.into());
                    let (to, edge) = decoded.successors[first as usize + index as usize];
                    jump!(to, edge)
                }
                Op::Call { .. }
                | Op::CallIndirect { .. }
                | Op::Return { .. }
                | Op::ReturnAll { .. }
                | Op::BeyondFrame => return None,
                Op::Other => match &program.code[decoded.pc(*at)] {
                    &Inst::Switch { value, table, .. } => {
                        let successor = super::control::edge_for(&program.switches[table], frame.get(value)?.into());
                        jump!(decoded.at(successor.to), successor.edge)
                    }
                    inst => {
                        // A frame of its own, so that this one can stay in the processor's registers.
                        let mut frame =
                            Operands { registers: &mut *frame.registers, constants: frame.constants, has_plain_floats };
                        frame.other(inst, space)?
                    }
                },
            }
            *at += 1;
        }
    }
}
