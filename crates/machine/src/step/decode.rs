//! A function's instructions in the form that the fast path runs. Each names its operation and the kinds of its
//! operands at once, so that running it takes one dispatch.

use super::arithmetic::predicate_of;
use crate::image::width;
use crate::{Image, Value};
use anabranch_expr::Predicate;
use anabranch_ir::{
    BinaryOp, Bits, Body, CallId, CallSite, EdgeId, FuncId, Inst, Operand, OperandKind, Pc, Program, Reg, SignatureId,
    SwitchTable,
};
use anabranch_memory::address::{MARGIN, scramble};
use anabranch_memory::uninit;
use cranelift_entity::{EntityRef, packed_option::PackedOption};

/// A switch whose cases lie closer together than this gets an edge for each value between them.
const DENSE: u128 = 512;

/// An instruction's place within its function.
pub type At = u32;

/// `dst = a op b`, where `b` is a register or a constant.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Binary<B> {
    pub bits: Bits,
    pub dst: Reg,
    pub a: Reg,
    pub b: B,
}

/// Of the bytes at `base + offset`.
#[derive(Clone, Copy)]
pub struct Access {
    pub value: Reg,
    pub base: Reg,
    pub offset: i32,
}

/// The true side covers `edge`, and the false side `edge.next()`.
#[derive(Clone, Copy)]
pub struct Sides {
    pub yes: At,
    pub no: At,
    pub edge: EdgeId,
}

#[derive(Clone, Copy)]
pub enum Op {
    Move {
        dst: Reg,
        src: Reg,
    },
    /// With the `Goto` that follows.
    MoveAndGo {
        dst: Reg,
        src: Reg,
        to: At,
    },
    Set {
        dst: Reg,
        value: u64,
    },

    /// Of a variable that nothing was written to, whose value is in [`DecodedFunction::uninitialised`].
    Uninit {
        dst: Reg,
        value: u32,
    },
    Add(Binary<Reg>),
    Sub(Binary<Reg>),
    Mul(Binary<Reg>),
    And(Binary<Reg>),
    Or(Binary<Reg>),
    Xor(Binary<Reg>),
    AddConstant(Binary<u64>),
    SubConstant(Binary<u64>),
    MulConstant(Binary<u64>),
    AndConstant(Binary<u64>),
    OrConstant(Binary<u64>),
    XorConstant(Binary<u64>),
    ShlConstant(Binary<u64>),
    LShrConstant(Binary<u64>),
    AShrConstant(Binary<u64>),
    SignExtend {
        from: Bits,
        to: Bits,
        dst: Reg,
        a: Reg,
    },
    IsIn {
        dst: Reg,
        a: Reg,
        range: u32,
    },
    Compare {
        predicate: Predicate,
        bits: Bits,
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Select {
        dst: Reg,
        condition: Reg,
        a: Operand,
        b: Operand,
    },

    Offset {
        dst: Reg,
        base: Reg,
        offset: i64,
    },
    Index {
        bits: Bits,
        dst: Reg,
        base: Reg,
        index: Reg,
        scale: u32,
        offset: i32,
    },
    IndexFrom {
        bits: Bits,
        dst: Reg,
        index: Reg,
        scale: u32,
        base: u64,
    },
    Load8(Access),
    Load16(Access),
    Load32(Access),
    Load64(Access),
    Store8(Access),
    Store32(Access),
    Store64(Access),
    LoadFrom {
        bits: Bits,
        dst: Reg,
        address: u64,
    },
    StoreTo {
        bits: Bits,
        value: Reg,
        address: u64,
    },
    StoreConstant {
        bits: Bits,
        base: Reg,
        offset: i32,
        value: u64,
    },

    Goto {
        to: At,
    },
    Jump {
        to: At,
        edge: EdgeId,
    },
    BranchIn {
        a: Reg,
        range: u32,
        sides: Sides,
    },
    BranchIs {
        a: Reg,
        value: u32,
        sides: Sides,
    },
    BranchIsNot {
        a: Reg,
        value: u32,
        sides: Sides,
    },
    BranchEq {
        a: Reg,
        b: Reg,
        sides: Sides,
    },
    BranchNe {
        a: Reg,
        b: Reg,
        sides: Sides,
    },
    BranchUlt {
        a: Reg,
        b: Reg,
        sides: Sides,
    },
    BranchSlt {
        bits: Bits,
        a: Reg,
        b: Reg,
        sides: Sides,
    },
    BranchIf {
        predicate: Predicate,
        bits: Bits,
        a: Operand,
        b: Operand,
        sides: Sides,
    },
    /// The edge for the value `low` is at `first` in [`DecodedFunction::successors`], and the default one follows the last.
    Table {
        value: Reg,
        low: u32,
        first: u32,
        count: u32,
    },
    /// Of a defined function, with just the arguments that it declares. They start at `first` in [`DecodedFunction::arguments`].
    Call {
        count: u16,
        callee: FuncId,
        signature: SignatureId,
        first: u32,
        result: PackedOption<Reg>,
        edge: EdgeId,
    },
    /// The same through a pointer, if the function turns out to have this signature.
    CallIndirect {
        count: u16,
        callee: Reg,
        signature: SignatureId,
        first: u32,
        result: PackedOption<Reg>,
        edge: EdgeId,
    },
    /// Of the value, if there is one.
    Return {
        value: Option<Operand>,
        edge: EdgeId,
    },

    /// Of several values, which start here among those that the program returns.
    ReturnAll {
        first: u32,
        edge: EdgeId,
    },

    /// An instruction that needs more of the machine than its registers and the bytes of its objects.
    BeyondFrame,
    /// The instruction itself says what to do.
    Other,
}

const _: () = assert!(size_of::<Op>() == 24);

/// The values from `low` on to `low + span`, which may wrap around.
#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    low: u64,
    span: u64,
}

impl Range {
    #[inline(always)]
    pub fn holds(self, value: u64) -> bool {
        value.wrapping_sub(self.low) <= self.span
    }

    /// The values that `predicate` holds for, with `constant` on the right or on the left, if they are one range.
    fn of(predicate: Predicate, bits: Bits, constant: u64, is_right: bool) -> Option<Self> {
        if bits.0 > 64 || matches!(predicate, Predicate::UMulOverflows | Predicate::SMulOverflows) {
            return None;
        }
        let (mask, sign) = (bits.mask() as u64, 1 << (bits.0 - 1));
        let holds = |value: u64| match is_right {
            true => predicate.apply64(width(bits), value & mask, constant),
            false => predicate.apply64(width(bits), constant, value & mask),
        };
        // The answer changes only where the value, the sum or the difference passes zero or the sign bit.
        let centres = [0, constant, constant.wrapping_neg()].into_iter().flat_map(|it| [it, it ^ sign]);
        let mut borders = centres.flat_map(|it| [it, it.wrapping_add(1)]);
        let low = borders.clone().find(|&it| holds(it) && !holds(it.wrapping_sub(1)))? & mask;
        let high = borders.find(|&it| !holds(it) && holds(it.wrapping_sub(1)))?.wrapping_sub(1) & mask;
        Some(Self { low, span: high.wrapping_sub(low) })
    }
}

pub struct DecodedFunction {
    pub body: Body,
    pub signature: SignatureId,
    pub arguments: Vec<Operand>,
    /// One for each instruction.
    pub ops: Vec<Op>,
    pub ranges: Vec<Range>,
    pub successors: Vec<(At, EdgeId)>,
    pub uninit: Vec<Value>,
}

/// What is known of an operand before the program runs.
#[derive(Clone, Copy)]
enum Source {
    In(Reg),
    Is(u64),
    Wide,
}

impl DecodedFunction {
    pub fn new(image: &Image, body: Body, signature: SignatureId) -> Self {
        let (arguments, ops, ranges, successors, uninit) = Default::default();
        let mut decoded = Self { body, signature, arguments, ops, ranges, successors, uninit };
        decoded.ops = body.pcs().map(|pc| decoded.decode(image, pc).unwrap_or(Op::Other)).collect();
        decoded
    }

    #[inline(always)]
    pub fn at(&self, pc: Pc) -> At {
        pc.as_u32().wrapping_sub(self.body.start.as_u32())
    }

    #[inline(always)]
    pub fn pc(&self, at: At) -> Pc {
        Pc::from_u32(self.body.start.as_u32().wrapping_add(at))
    }

    fn decode(&mut self, image: &Image, pc: Pc) -> Option<Op> {
        use Source::{In, Is};
        let program = image.program;
        let source = |operand: Operand| match operand.kind() {
            OperandKind::Reg(reg) => In(reg),
            OperandKind::Const(id) => image.constants[id.index()].as_concrete().map_or(Source::Wide, Is),
        };
        let register = |operand| if let In(reg) = source(operand) { Some(reg) } else { None };
        Some(match program.code[pc] {
            Inst::Move { dst, src } => match (source(src), program.code.get(pc.next())) {
                (In(src), Some(&Inst::Goto { to })) => Op::MoveAndGo { dst, src, to: self.at(to) },
                (In(src), _) => Op::Move { dst, src },
                (Is(value), _) => Op::Set { dst, value },
                _ => return None,
            },
            Inst::Binary { op, bits: bits @ Bits(..=64), dst, a, b } => binary(op, bits, dst, source(a), source(b))?,
            Inst::Compare { predicate, bits: bits @ Bits(..=64), dst, a, b }
                if let (In(a), In(b)) = (source(a), source(b)) =>
            {
                Op::Compare { predicate: predicate_of(predicate), bits, dst, a, b }
            }
            Inst::Select { dst, condition, a, b, .. } => Op::Select { dst, condition: register(condition)?, a, b },
            Inst::Compare { predicate, bits, dst, a, b } => {
                let (a, range) = self.range(predicate_of(predicate), bits, source(a), source(b))?;
                Op::IsIn { dst, a, range }
            }
            Inst::Resize { signed: true, from, to: to @ Bits(..=64), dst, a } if from < to => {
                Op::SignExtend { from, to, dst, a: register(a)? }
            }
            Inst::Resize { to: bits @ Bits(..=64), dst, a, .. } => {
                Op::AndConstant(Binary { bits, dst, a: register(a)?, b: u64::MAX })
            }

            Inst::Offset { dst, base, offset } => Op::Offset { dst, base: register(base)?, offset },
            Inst::Index { bits, dst, base, index, scale, offset: 0 } if let Is(base) = source(base) => {
                Op::IndexFrom { bits, dst, base, index: register(index)?, scale }
            }
            Inst::Index { bits, dst, base, index, scale, offset } => {
                Op::Index { bits, dst, base: register(base)?, index: register(index)?, scale, offset }
            }
            Inst::Uninit { bits: bits @ Bits(..=64), dst } => {
                self.uninit.push(uninit::value(scramble(pc.as_u32().into()), width(bits)));
                Op::Uninit { dst, value: self.uninit.len() as u32 - 1 }
            }
            // A larger offset may lead into the object of another window.
            Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. }
                if u64::from(offset.unsigned_abs()) >= MARGIN
                    && !matches!(source(address), Is(base) if Value::concrete_offset(base, offset as u64).is_some()) =>
            {
                return None;
            }
            Inst::Load { bits, dst, address, offset } => match (source(address), bits.0) {
                (In(base), 8) => Op::Load8(Access { value: dst, base, offset }),
                (In(base), 16) => Op::Load16(Access { value: dst, base, offset }),
                (In(base), 32) => Op::Load32(Access { value: dst, base, offset }),
                (In(base), 64) => Op::Load64(Access { value: dst, base, offset }),
                (Is(base), _) => Op::LoadFrom { bits, dst, address: base.wrapping_add_signed(offset.into()) },
                _ => return None,
            },
            Inst::Store { bits, value, address, offset } if let Is(base) = source(address) => {
                Op::StoreTo { bits, value: register(value)?, address: base.wrapping_add_signed(offset.into()) }
            }
            Inst::Store { bits, value, address, offset } => match (source(value), register(address)?, bits.0) {
                (In(value), base, 8) => Op::Store8(Access { value, base, offset }),
                (In(value), base, 32) => Op::Store32(Access { value, base, offset }),
                (In(value), base, 64) => Op::Store64(Access { value, base, offset }),
                (Is(value), base, _) => Op::StoreConstant { bits, base, offset, value },
                _ => return None,
            },

            Inst::Goto { to } => Op::Goto { to: self.at(to) },
            Inst::Jump { to, edge } => Op::Jump { to: self.at(to), edge },
            Inst::Branch { condition, yes, no, edge } => match source(condition) {
                Is(0) => Op::Jump { to: self.at(no), edge: edge.next() },
                Is(_) => Op::Jump { to: self.at(yes), edge },
                _ => {
                    let sides = Sides { yes: self.at(yes), no: self.at(no), edge };
                    Op::BranchIsNot { a: register(condition)?, value: 0, sides }
                }
            },
            Inst::BranchIf { predicate, bits, a, b, yes, no, edge } => {
                let (predicate, sides) = (predicate_of(predicate), Sides { yes: self.at(yes), no: self.at(no), edge });
                match (predicate, source(a), source(b)) {
                    (Predicate::Eq, In(a), Is(b)) if let Ok(value) = b.try_into() => Op::BranchIs { a, value, sides },
                    (Predicate::Ne, In(a), Is(b)) if let Ok(value) = b.try_into() => {
                        Op::BranchIsNot { a, value, sides }
                    }
                    (Predicate::Eq, In(a), In(b)) => Op::BranchEq { a, b, sides },
                    (Predicate::Ne, In(a), In(b)) => Op::BranchNe { a, b, sides },
                    (Predicate::Ult, In(a), In(b)) => Op::BranchUlt { a, b, sides },
                    (Predicate::Slt, In(a), In(b)) => Op::BranchSlt { bits, a, b, sides },
                    (_, a, b) if let Some((a, range)) = self.range(predicate, bits, a, b) => {
                        Op::BranchIn { a, range, sides }
                    }
                    _ => Op::BranchIf { predicate, bits, a, b, sides },
                }
            }
            Inst::Switch { value, table, .. } => self.table(register(value)?, &program.switches[table])?,
            Inst::Call { callee, .. } if program.functions[callee].body.is_none() => Op::BeyondFrame,
            Inst::Call { callee, site, edge }
                if program.functions[callee].signature == program.calls[site].signature =>
            {
                let (signature, first, count, result) = self.call(program, site)?;
                Op::Call { callee, signature, first, count, result, edge }
            }
            Inst::CallIndirect { callee, site, edge } => {
                let (signature, first, count, result) = self.call(program, site)?;
                Op::CallIndirect { callee: register(callee)?, signature, first, count, result, edge }
            }
            Inst::Allocate { .. } | Inst::Scope { .. } | Inst::ThreadLocal { .. } => Op::BeyondFrame,
            Inst::Return { first, count: count @ ..=1, edge } => {
                Op::Return { value: (count == 1).then(|| program.returned[first as usize]), edge }
            }
            Inst::Return { first, edge, .. } => Op::ReturnAll { first, edge },
            _ => return None,
        })
    }

    /// The parts of a call that has no extra arguments, with its first result.
    fn call(&mut self, program: &Program, site: CallId) -> Option<(SignatureId, u32, u16, PackedOption<Reg>)> {
        let CallSite { signature, ref arguments, ref results, .. } = program.calls[site];
        let (first, count) = (self.arguments.len() as u32, arguments.len().try_into().ok()?);
        self.arguments.extend(arguments.iter().map(|argument| argument.value));
        let is_plain = !program.signatures[signature].variadic;
        is_plain.then(|| (signature, first, count, results.first().copied().into()))
    }

    /// A comparison of a register with a constant, as that register and the index of a range.
    fn range(&mut self, predicate: Predicate, bits: Bits, a: Source, b: Source) -> Option<(Reg, u32)> {
        let (reg, range) = match (a, b) {
            (Source::In(reg), Source::Is(constant)) => (reg, Range::of(predicate, bits, constant, true)?),
            (Source::Is(constant), Source::In(reg)) => (reg, Range::of(predicate, bits, constant, false)?),
            _ => return None,
        };
        // Those that come up all the time are among the first.
        let index = self.ranges.iter().take(32).position(|&known| known == range).unwrap_or_else(|| {
            self.ranges.push(range);
            self.ranges.len() - 1
        });
        Some((reg, index as u32))
    }

    fn table(&mut self, value: Reg, table: &SwitchTable) -> Option<Op> {
        let (low, high) = (table.cases.first()?.0, table.cases.last()?.0);
        let (low, count) = (u32::try_from(low).ok()?, high.checked_sub(low).filter(|&span| span < DENSE)? as u32 + 1);
        let first = self.successors.len() as u32;
        for case in (0..=count).map(|index| u128::from(low) + u128::from(index)) {
            let successor = super::control::edge_for(table, case);
            self.successors.push((self.at(successor.to), successor.edge));
        }
        Some(Op::Table { value, low, first, count })
    }
}

fn binary(op: BinaryOp, bits: Bits, dst: Reg, a: Source, b: Source) -> Option<Op> {
    use BinaryOp::*;
    Some(match (a, b) {
        (Source::In(a), Source::In(b)) => {
            let operands = Binary { bits, dst, a, b };
            match op {
                Add => Op::Add(operands),
                Sub => Op::Sub(operands),
                Mul => Op::Mul(operands),
                And => Op::And(operands),
                Or => Op::Or(operands),
                Xor => Op::Xor(operands),
                _ => return None,
            }
        }
        (Source::In(a), Source::Is(b)) => {
            let operands = Binary { bits, dst, a, b };
            match op {
                Add => Op::AddConstant(operands),
                Sub => Op::SubConstant(operands),
                Mul => Op::MulConstant(operands),
                And => Op::AndConstant(operands),
                Or => Op::OrConstant(operands),
                Xor => Op::XorConstant(operands),
                Shl => Op::ShlConstant(operands),
                LShr => Op::LShrConstant(operands),
                AShr => Op::AShrConstant(operands),
                _ => return None,
            }
        }
        (Source::Is(_), Source::In(_)) if matches!(op, Add | Mul | And | Or | Xor) => binary(op, bits, dst, b, a)?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_the_values_that_its_predicate_does() {
        use Predicate::*;
        let mut random = fastrand::Rng::with_seed(1);
        for bits in [1, 2, 3, 7, 32, 64].map(Bits) {
            let (mask, sign) = (bits.mask() as u64, 1u64 << (bits.0 - 1));
            let mut values: Vec<u64> =
                (0..128u64).flat_map(|it| [it, sign + it].map(|it| it.wrapping_sub(64))).collect();
            values
                .extend((0..20).map(|_| random.u64(..)).flat_map(|it| [it, it.wrapping_neg(), it ^ sign, !it ^ sign]));
            values.iter_mut().for_each(|value| *value &= mask);
            for predicate in [Eq, Ne, Ult, Ule, Slt, Sle, UAddOverflows, SAddOverflows, SSubOverflows] {
                for (&constant, is_right) in values.iter().flat_map(|it| [(it, false), (it, true)]) {
                    let expected = |&value: &u64| match is_right {
                        true => predicate.apply64(width(bits), value, constant),
                        false => predicate.apply64(width(bits), constant, value),
                    };
                    match Range::of(predicate, bits, constant, is_right) {
                        Some(range) => assert!(values.iter().all(|it| range.holds(*it) == expected(it))),
                        None => assert!(values.iter().all(|it| expected(it) == expected(&0))),
                    }
                }
            }
        }
    }
}
