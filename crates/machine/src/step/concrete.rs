//! The fast path: instructions whose operands are known and whose checks plainly pass. It allocates nothing and
//! builds no expression, and leaves anything else, untouched, to the general path.

use super::arithmetic::{concrete_binary, float_binary, float_format, float_unary, predicate_of, unary_of};
use crate::address::function_at;
use crate::builtins::{Builtin, Hook};
use crate::image::width;
use crate::memory::Space;
use crate::{Machine, Value};
use anabranch_expr::{FloatOp, Width, sign_extend64};
use anabranch_ir::graph::{Arrival, Graph, Rank};
use anabranch_ir::{Bits, CallId, CallSite, FloatType, FuncId, Inst, Operand, OperandKind, Pc, PointId, Reg};
use cranelift_entity::EntityRef;

/// What an instruction can read.
struct Operands<'a> {
    registers: &'a mut [Value],
    constants: &'a [Value],
}

#[inline(always)]
fn read<'a>(registers: &'a [Value], constants: &'a [Value], operand: Operand) -> &'a Value {
    match operand.kind() {
        OperandKind::Reg(reg) => &registers[reg.index()],
        OperandKind::Const(constant) => &constants[constant.index()],
    }
}

#[inline(always)]
fn assign(register: &mut Value, value: u64) {
    match register {
        Value::Concrete(old) => *old = value,
        _ => replace(register, Value::Concrete(value)),
    }
}

#[cold]
fn replace(register: &mut Value, value: Value) {
    *register = value;
}

impl Operands<'_> {
    #[inline(always)]
    fn get(&self, operand: Operand) -> Option<u64> {
        read(self.registers, self.constants, operand).as_concrete()
    }

    #[inline(always)]
    fn address(&self, base: Operand, offset: i32) -> Option<u64> {
        Value::concrete_offset(self.get(base)?, i64::from(offset) as u64)
    }

    #[inline(always)]
    fn set(&mut self, reg: Reg, value: u64) {
        assign(&mut self.registers[reg.index()], value);
    }

    #[inline(always)]
    fn copy(&mut self, reg: Reg, operand: Operand) {
        match read(self.registers, self.constants, operand) {
            &Value::Concrete(value) => self.set(reg, value),
            value => {
                let value = value.clone();
                replace(&mut self.registers[reg.index()], value);
            }
        }
    }

    #[inline(always)]
    fn float(&self, op: FloatOp, a: Operand, b: Operand) -> Option<u64> {
        let (a, b) = (self.get(a)?, self.get(b)?);
        (op.result_width().bits() <= 64).then(|| op.apply(a.into(), b.into()) as u64)
    }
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

impl Machine<'_> {
    /// Runs until an instruction needs the general path or the time slice ends. With `STEERED` it also heeds its course.
    pub(crate) fn run_concrete<const STEERED: bool>(&mut self) {
        let program = self.image.program;
        while self.tally.instructions < self.limit && !(STEERED && self.oracle.course.halt.is_some()) {
            let (mut pc, mut executed) = (self.thread.stack.pc, self.tally.instructions);
            let barrier = if STEERED { self.near_barrier() } else { None };
            let arrival = self.run_within_frame(&mut pc, &mut executed, barrier);
            (self.thread.stack.pc, self.tally.instructions) = (pc, executed);
            if let Some(arrival) = arrival {
                return self.arrive(arrival);
            }
            let (depth, was_past) = (self.thread.stack.depth, STEERED && self.is_past_barrier());
            let done = match program.code[pc] {
                Inst::Call { callee, site, point } => self.plain_call(callee, site, point),
                Inst::CallIndirect { callee, site, point } => {
                    let address = read(self.thread.stack.registers(), &self.image.constants, callee).as_concrete();
                    let callee = address.and_then(|address| function_at(address, program.functions.len()));
                    callee.and_then(|callee| self.plain_call(callee, site, point))
                }
                Inst::Return { first, count, point } => self.plain_return(first, count, point),
                _ => None,
            };
            if done.is_none() {
                return;
            }
            if STEERED {
                self.heed_course(depth, was_past);
            }
        }
    }

    /// Leaves `pc` at the first instruction that it does not do. Returns an edge's end if that is at the barrier.
    #[inline(always)]
    fn run_within_frame(
        &mut self,
        pc: &mut Pc,
        executed: &mut u64,
        barrier: Option<(&Graph, Rank)>,
    ) -> Option<Arrival> {
        let (program, settings, limit) = (self.image.program, self.settings, self.limit);
        let code = program.code.as_values_slice();
        let mut frame = Operands { registers: self.thread.stack.registers_mut(), constants: &self.image.constants };
        let (space, tally, path) = (&mut self.space, &mut *self.tally, &mut *self.oracle.path);
        macro_rules! jump {
            ($to:expr, $point:expr) => {{
                *pc = $to;
                *executed += u64::from(tally.pass($point, path));
                if let Some((graph, bound)) = barrier
                    && graph.arrival($point).rank >= bound
                {
                    return Some(graph.arrival($point));
                }
                if *executed >= limit {
                    return None;
                }
                continue;
            }};
        }
        loop {
            match code[pc.index()] {
                Inst::Move { dst, src } => frame.copy(dst, src),
                Inst::Unwritten { bits: Bits(..=64), dst } if !settings.tracks_unwritten() => frame.set(dst, 0),
                Inst::Binary { op, bits, dst, a, b } => {
                    frame.set(dst, concrete_binary(op, bits, frame.get(a)?, frame.get(b)?)?)
                }
                Inst::Compare { predicate, bits, dst, a, b } => {
                    frame.set(dst, predicate_of(predicate).apply64(width(bits), frame.get(a)?, frame.get(b)?).into());
                }
                Inst::Unary { op, bits, dst, a } => frame.set(dst, unary_of(op).apply64(width(bits), frame.get(a)?)),
                Inst::Resize { signed, from, to: Bits(to @ 1..=64), dst, a } => {
                    let a = frame.get(a)?;
                    let extended = if signed { sign_extend64(a, width(from), Width::W64) } else { a };
                    frame.set(dst, extended & u64::MAX >> (64 - to));
                }
                Inst::Select { dst, condition, a, b, .. } => {
                    frame.copy(dst, if frame.get(condition)? != 0 { a } else { b })
                }

                Inst::FloatBinary { op, ty: FloatType::Double, dst, a, b } => {
                    frame.set(dst, frame.float(float_binary(op, FloatType::Double), a, b)?);
                }
                Inst::FloatBinary { op, ty, dst, a, b } => frame.set(dst, frame.float(float_binary(op, ty), a, b)?),
                Inst::FloatUnary { op, ty, dst, a } => frame.set(dst, frame.float(float_unary(op, ty), a, a)?),
                Inst::FloatCompare { orderings, ty, dst, a, b } => {
                    let op = FloatOp::Compare { format: float_format(ty), orderings: orderings.0 };
                    frame.set(dst, frame.float(op, a, b)?);
                }
                Inst::FloatResize { from, to, dst, a } => {
                    frame.set(
                        dst,
                        frame.float(FloatOp::Resize { from: float_format(from), to: float_format(to) }, a, a)?,
                    );
                }
                Inst::FloatToInt { signed, from, to, dst, a } => {
                    frame.set(
                        dst,
                        frame.float(FloatOp::ToInt { signed, from: float_format(from), to: width(to) }, a, a)?,
                    );
                }
                Inst::IntToFloat { signed, from, to, dst, a } => {
                    frame.set(
                        dst,
                        frame.float(FloatOp::FromInt { signed, from: width(from), to: float_format(to) }, a, a)?,
                    );
                }

                Inst::Offset { dst, base, offset } => {
                    frame.set(dst, Value::concrete_offset(frame.get(base)?, offset as u64)?)
                }
                Inst::Index { bits, dst, base, index, scale, offset } => {
                    let index = sign_extend64(frame.get(index)?, width(bits), Width::W64);
                    let offset = index.wrapping_mul(scale.into()).wrapping_add_signed(offset.into());
                    frame.set(dst, Value::concrete_offset(frame.get(base)?, offset)?);
                }
                Inst::Load { bits, dst, address, offset } => {
                    frame.set(dst, load(space, frame.address(address, offset)?, bits)?)
                }
                Inst::Store { bits, value, address, offset } => {
                    store(space, frame.address(address, offset)?, bits, frame.get(value)?)?;
                }
                Inst::Copy { may_overlap, to, from, length } => {
                    let (to, from, length) = (frame.get(to)?, frame.get(from)?, frame.get(length)?);
                    if !may_overlap && to.abs_diff(from) < length {
                        return None;
                    }
                    space.copy_plain(to, from, length)?;
                }
                Inst::Fill { to, byte, length } => {
                    space.fill_plain(frame.get(to)?, frame.get(byte)? as u8, frame.get(length)?)?
                }

                Inst::Goto { to } => {
                    *pc = to;
                    continue;
                }
                Inst::Jump { to, point } => jump!(to, point),
                Inst::Branch { condition, yes, no, point } => match frame.get(condition)? {
                    0 => jump!(no, point.next()),
                    _ => jump!(yes, point),
                },
                Inst::BranchIf { predicate, bits, a, b, yes, no, point } => {
                    match predicate_of(predicate).apply64(width(bits), frame.get(a)?, frame.get(b)?) {
                        true => jump!(yes, point),
                        false => jump!(no, point.next()),
                    }
                }
                Inst::Switch { value, table, .. } => {
                    let edge = super::control::edge_for(&program.switches[table], frame.get(value)?.into());
                    jump!(edge.to, edge.point)
                }
                _ => return None,
            }
            *pc = pc.next();
        }
    }

    /// A call of a defined function with just the arguments that it declares.
    #[inline(always)]
    fn plain_call(&mut self, callee: FuncId, site: CallId, point: PointId) -> Option<()> {
        let program = self.image.program;
        let (function, site) = (&program.functions[callee], &program.calls[site]);
        let Some(body) = &function.body else { return self.plain_builtin(callee, site, point) };
        if function.signature != site.signature
            || program.signatures[site.signature].variadic
            || !self.thread.stack.has_room(body.native_frame.into())
        {
            return None;
        }
        self.pass(point);
        let (caller, parameters) = self.thread.stack.push(callee, body);
        for (parameter, argument) in parameters.iter_mut().zip(&site.arguments) {
            match read(caller, &self.image.constants, argument.value) {
                &Value::Concrete(value) => assign(parameter, value),
                value => replace(parameter, value.clone()),
            }
        }
        Some(())
    }

    /// The calls that an interpreter makes all the time.
    fn plain_builtin(&mut self, callee: FuncId, site: &CallSite, point: PointId) -> Option<()> {
        let (registers, constants) = (self.thread.stack.registers(), &self.image.constants);
        let argument = |index: usize| read(registers, constants, site.arguments.get(index)?.value).as_concrete();
        let result = match self.image.builtins[callee]? {
            Builtin::IsSymbolic => argument(0).map(|_| false)?,
            Builtin::Interpreter(Hook::Step) if !self.oracle.course.gathers => {
                let (pc, opcode, depth) = (argument(0)?, argument(1)?, argument(2)?);
                self.tally.step_script(self.oracle.path, pc, opcode as u32, depth)
            }
            _ => return None,
        };
        self.pass(point);
        let stack = &mut self.thread.stack;
        site.results.iter().for_each(|dst| assign(&mut stack.registers_mut()[dst.index()], result.into()));
        stack.pc = stack.pc.next();
        Some(())
    }

    /// A return of at most one value, from a frame without objects, to a caller that expects just that.
    #[inline(always)]
    fn plain_return(&mut self, first: u32, count: u32, point: PointId) -> Option<()> {
        let (program, stack) = (self.image.program, &self.thread.stack);
        let (Inst::Call { site, .. } | Inst::CallIndirect { site, .. }) = program.code[stack.top.call] else {
            return None;
        };
        let site = &program.calls[site];
        if count > 1
            || stack.top.locals != 0
            || stack.depth == 0
            || stack.top.interrupts
            || site.signature != program.functions[stack.top.function].signature
        {
            return None;
        }
        let result = match site.results[..] {
            [dst] if count == 1 => {
                Some((dst, read(stack.registers(), &self.image.constants, program.returned[first as usize]).clone()))
            }
            _ => None,
        };
        self.pass(point);
        let stack = &mut self.thread.stack;
        stack.pop();
        stack.pc = stack.pc.next();
        match result {
            Some((dst, Value::Concrete(value))) => assign(&mut stack.registers_mut()[dst.index()], value),
            Some((dst, value)) => replace(&mut stack.registers_mut()[dst.index()], value),
            None => {}
        }
        Some(())
    }
}
