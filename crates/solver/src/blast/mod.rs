//! Turns expressions into circuits, and remembers the circuit of each term.

mod circuit;
mod congruence;
mod float;
#[cfg(test)]
mod tests;
mod words;

use anabranch_expr::{BinaryOp, ByteSet, Expr, Fingerprint, Op, Predicate, UnaryOp, Width};
use rustc_hash::FxHashMap;

pub(crate) use circuit::{Bit, Circuit, Gate};
use words::{Word, constant, not, resized, top};

use crate::config::Stop;

/// Past this size a query is given up: the SAT solver would need gigabytes for it.
const LARGEST: usize = 2_000_000;
/// A term on one byte with more nodes than this is smaller as a table of its values.
const TABLE_WORTHY: u16 = 32; // Time at 1/4: 1.01 (worst 1.4); at 4x: 0.97 (worst 1.1); 8 runs.

#[derive(Default)]
pub(crate) struct Blaster {
    pub circuit: Circuit,
    /// Whether each hard term is made of free bits.
    abstracts: bool,
    terms: FxHashMap<Fingerprint, Word>,
    term_bits: usize,
    inputs: FxHashMap<u32, [Bit; 8]>,
    memberships: FxHashMap<(u32, ByteSet), Bit>,
}

impl Blaster {
    /// The memory in use, in units of about one gate.
    pub fn size(&self) -> usize {
        self.circuit.len() + self.terms.len() + self.term_bits / 16 + self.memberships.len()
    }

    pub fn input(&mut self, input: u32) -> [Bit; 8] {
        *self.inputs.entry(input).or_insert_with(|| std::array::from_fn(|_| self.circuit.input()))
    }

    pub fn membership(&mut self, input: u32, set: ByteSet) -> Bit {
        if let Some(&bit) = self.memberships.get(&(input, set)) {
            return bit;
        }
        let index = self.input(input);
        let bit = self.circuit.look_up(&index, &std::array::from_fn::<_, 256, _>(|byte| set.contains(byte as u8)));
        self.memberships.insert((input, set), bit);
        bit
    }

    /// `None` if its size passes the limit or grows too large, or it is time to stop.
    pub fn condition(&mut self, root: &Expr, limit: usize, stop: &Stop) -> Option<Bit> {
        let mut pending = vec![(root, false)];
        let mut next_check = self.size() + 4096;
        while let Some((expr, expanded)) = pending.pop() {
            if self.terms.contains_key(&expr.fingerprint()) {
                continue;
            }
            let operands = self.operands(expr);
            if !expanded {
                pending.push((expr, true));
                pending.extend(operands.into_iter().rev().map(|operand| (operand, false)));
                continue;
            }
            let word = self.term(expr, &operands);
            self.term_bits += word.len();
            self.terms.insert(expr.fingerprint(), word);
            if self.size() > limit.min(LARGEST) || (self.size() > next_check && stop.is_due()) {
                return None;
            }
            if self.size() > next_check {
                next_check = self.size() + 4096;
            }
        }
        Some(self.terms[&root.fingerprint()][0])
    }

    /// The terms from whose circuits this one is built. For a chain of additions, those are all its addends.
    fn operands<'a>(&self, expr: &'a Expr) -> Vec<&'a Expr> {
        if tabulated_input(expr).is_some() {
            return Vec::new();
        }
        if expr.op() != Op::Binary(BinaryOp::Add) {
            return expr.operands().iter().collect();
        }
        let mut addends = Vec::new();
        let mut rest = expr;
        while let (Op::Binary(BinaryOp::Add), [a, b]) = rest.view()
            && !self.terms.contains_key(&rest.fingerprint())
            && tabulated_input(rest).is_none()
        {
            let is_sum = |term: &Expr| term.op() == expr.op();
            let (chain, addend) = if (is_sum(a), a.depth()) >= (is_sum(b), b.depth()) { (a, b) } else { (b, a) };
            addends.push(addend);
            rest = chain;
        }
        addends.push(rest);
        addends.reverse();
        addends
    }

    fn term(&mut self, expr: &Expr, operands: &[&Expr]) -> Word {
        let len = expr.width().bits() as usize;
        if let Some(input) = tabulated_input(expr) {
            return self.table(expr, input);
        }
        if let Op::Input(input) = expr.op() {
            return self.input(input).to_vec();
        }
        if self.abstracts && congruence::is_hard(expr) {
            return (0..len).map(|_| self.circuit.input()).collect();
        }
        // Bits above `needed` are copies of the sign, and low bits of a sum or product need only low bits.
        let (min, max) = expr.signed_range();
        let needed = (129 - (!min).max(max).leading_zeros() as usize).min(len);
        let is_modular = matches!(expr.op(), Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul));
        let words = operands.iter().map(|operand| &self.terms[&operand.fingerprint()][..]);
        let words: Vec<_> = words.map(|word| if is_modular { &word[..needed] } else { word }).collect();
        let word = operation(&mut self.circuit, expr, &words);
        let mut word = resized(&word[..needed], len, word[needed - 1]);
        for (at, bit) in word.iter_mut().enumerate() {
            if (expr.known_zeros() | expr.known_ones()) >> at & 1 == 1 {
                *bit = Bit::from(expr.known_ones() >> at & 1 == 1);
            }
        }
        word
    }

    fn table(&mut self, expr: &Expr, input: u32) -> Word {
        if expr.width() == Width::BOOL
            && let Some((_, &set)) = expr.byte_set()
        {
            return vec![self.membership(input, set)];
        }
        let (index, values) = (self.input(input), expr.tabulate());
        (0..expr.width().bits())
            .map(|at| self.circuit.look_up(&index, &values.map(|value| value >> at & 1 == 1)))
            .collect()
    }
}

/// The input of a term that is best made as a table of its 256 values.
pub(crate) fn tabulated_input(expr: &Expr) -> Option<u32> {
    let costly = matches!(expr.op(), Op::Compare(_) | Op::Float(_)) || expr.tree_size() > TABLE_WORTHY;
    expr.single_input().filter(|_| costly)
}

fn operation(circuit: &mut Circuit, expr: &Expr, operands: &[&[Bit]]) -> Word {
    let len = expr.width().bits() as usize;
    match (expr.op(), operands) {
        (Op::Binary(BinaryOp::Add), addends) => circuit.sum(addends.iter().map(|addend| addend.to_vec()).collect()),
        (Op::Binary(op), [a, b]) => binary(circuit, op, a, b),
        (Op::Compare(predicate), [a, b]) => vec![compare(circuit, predicate, a, b)],
        (Op::Unary(op), [a]) => unary(circuit, op, a),
        (Op::Float(op), [a, b]) => float::operation(circuit, op, a, b),
        (Op::Not, [a]) => not(a),
        (Op::Ite, [condition, a, b]) => circuit.select(condition[0], a, b),
        (Op::Concat, [high, low]) => [*low, high].concat(),
        (Op::Extract { low }, [a]) => a[low as usize..][..len].to_vec(),
        (Op::ZeroExtend, [a]) => resized(a, len, Bit::FALSE),
        (Op::SignExtend, [a]) => resized(a, len, top(a)),
        (op, _) => {
            debug_assert_eq!(op, Op::Constant);
            constant(expr.known_ones(), len)
        }
    }
}

fn binary(circuit: &mut Circuit, op: BinaryOp, a: &[Bit], b: &[Bit]) -> Word {
    match op {
        BinaryOp::Add => circuit.add(a, b),
        BinaryOp::Sub => circuit.subtract(a, b),
        BinaryOp::Mul => circuit.multiply(a, b),
        BinaryOp::UDiv => circuit.divide(a, b).0,
        BinaryOp::URem => circuit.divide(a, b).1,
        BinaryOp::SDiv => circuit.signed_divide(a, b).0,
        BinaryOp::SRem => circuit.signed_divide(a, b).1,
        BinaryOp::And => circuit.zip(a, b, Circuit::and),
        BinaryOp::Or => circuit.zip(a, b, Circuit::or),
        BinaryOp::Xor => circuit.zip(a, b, Circuit::xor),
        BinaryOp::Shl => circuit.shift_left(a, b),
        BinaryOp::LShr => circuit.shift_right(a, b, Bit::FALSE).0,
        BinaryOp::AShr => circuit.shift_right(a, b, top(a)).0,
    }
}

fn compare(circuit: &mut Circuit, predicate: Predicate, a: &[Bit], b: &[Bit]) -> Bit {
    match predicate {
        Predicate::Eq => circuit.equal(a, b),
        Predicate::Ne => !circuit.equal(a, b),
        Predicate::Ult => circuit.less(a, b),
        Predicate::Ule => !circuit.less(b, a),
        Predicate::Slt => circuit.signed_less(a, b),
        Predicate::Sle => !circuit.signed_less(b, a),
        Predicate::UAddOverflows => circuit.add_with_carry(a, b, Bit::FALSE).1,
        Predicate::SAddOverflows | Predicate::SSubOverflows => {
            let subtracts = predicate == Predicate::SSubOverflows;
            let result = if subtracts { circuit.subtract(a, b) } else { circuit.add(a, b) };
            let signs_agree = !circuit.xor(top(a), top(b).negated_if(subtracts));
            let sign_changes = circuit.xor(top(a), top(&result));
            circuit.and(signs_agree, sign_changes)
        }
        Predicate::UMulOverflows => circuit.multiplication_overflows(false, a, b),
        Predicate::SMulOverflows => circuit.multiplication_overflows(true, a, b),
    }
}

fn unary(circuit: &mut Circuit, op: UnaryOp, a: &[Bit]) -> Word {
    let reversed: Word = a.iter().rev().copied().collect();
    match op {
        UnaryOp::CountOnes => circuit.count_ones(a),
        UnaryOp::LeadingZeros => circuit.trailing_zeros(&reversed),
        UnaryOp::TrailingZeros => circuit.trailing_zeros(a),
        UnaryOp::SwapBytes => a.chunks(8).rev().flatten().copied().collect(),
        UnaryOp::ReverseBits => reversed,
    }
}
