//! The value of an expression under a model.

use rustc_hash::FxHashMap;

use crate::{BinaryOp, Expr, Fingerprint, Model, Op, Width, sign_extend, work};

/// Up to this many nodes, plain recursion is safe, and faster than remembering what is shared.
const SMALL_TREE: u16 = 48; // Time at 1/4: 0.99 (worst 1.1); at 4x: 1.00 (worst 1.2); 15 runs.

impl Expr {
    #[inline]
    pub fn eval(&self, model: &Model) -> u128 {
        if self.tree_size() <= SMALL_TREE {
            return self.eval_tree(&|index| model.byte(index));
        }
        Evaluator::new(model).eval(self)
    }

    /// The value from the cached set, if this is a condition on one byte that has it.
    #[inline]
    fn eval_by_set(&self, byte: &impl Fn(u32) -> u8) -> Option<u128> {
        let set = self.0.byte_set.get()?;
        Some(set.contains(byte(self.single_input()?)).into())
    }

    pub(crate) fn eval_tree(&self, byte: &impl Fn(u32) -> u8) -> u128 {
        match self.view() {
            (Op::Constant, _) => self.known_ones(),
            (Op::Input(index), _) => byte(index).into(),
            _ if let Some(value) = self.eval_by_set(byte) => value,
            (Op::Ite, [condition, a, b]) => if condition.eval_tree(byte) != 0 { a } else { b }.eval_tree(byte),
            (_, [a, b]) => self.apply(a.eval_tree(byte), b.eval_tree(byte)),
            (_, operands) => self.apply(operands[0].eval_tree(byte), 0),
        }
    }

    /// The value of a node with one or two operands, given theirs.
    #[inline]
    pub fn apply(&self, a: u128, b: u128) -> u128 {
        let width = self.width();
        match self.op() {
            Op::Not => !a & width.mask(),
            Op::Binary(op) if width.bits() <= 64 => op.apply64(width, a as u64, b as u64).into(),
            Op::Binary(op) => op.apply(width, a, b),
            Op::Compare(predicate) => predicate.apply(self.operands()[0].width(), a, b).into(),
            Op::Unary(op) => op.apply(width, a),
            Op::Float(op) => op.apply(a, b),
            Op::Concat => a << self.operands()[1].width().bits() | b,
            Op::Extract { low } => a >> low & width.mask(),
            Op::SignExtend => sign_extend(a, self.operands()[0].width(), width),
            Op::ZeroExtend | Op::Constant | Op::Input(_) | Op::Ite => a,
        }
    }
}

/// The values of large expressions under one model, which outlast an [`Evaluator`]. A new term on top of known ones then
/// costs one step.
#[derive(Default)]
pub struct KnownValues(FxHashMap<Fingerprint, u128>);

impl KnownValues {
    /// The model must be the same in each call.
    #[inline]
    pub fn eval(&mut self, expr: &Expr, model: &Model) -> u128 {
        let mut evaluator = Evaluator { model, values: std::mem::take(&mut self.0) };
        let value = evaluator.eval(expr);
        self.0 = evaluator.values;
        value
    }
}

/// Evaluates many expressions under one model, and what they share only once.
pub struct Evaluator<'m> {
    model: &'m Model,
    values: FxHashMap<Fingerprint, u128>,
}

impl<'m> Evaluator<'m> {
    pub fn new(model: &'m Model) -> Self {
        Evaluator { model, values: FxHashMap::default() }
    }

    pub fn holds(&mut self, condition: &Expr) -> bool {
        self.eval(condition) != 0
    }

    pub fn eval(&mut self, root: &Expr) -> u128 {
        let mut waiting = Vec::new();
        let mut expr = root;
        if let Ok(value) = self.known(root) {
            return value;
        }
        loop {
            match self.step(expr) {
                Ok(value) => {
                    work::spend(8);
                    self.values.insert(expr.fingerprint(), value);
                    match waiting.pop() {
                        Some(parent) => expr = parent,
                        None => return value,
                    }
                }
                Err(operand) => waiting.push(std::mem::replace(&mut expr, operand)),
            }
        }
    }

    /// The value, or an operand that must be evaluated first. What cannot matter never is.
    fn step<'e>(&self, expr: &'e Expr) -> Result<u128, &'e Expr> {
        match expr.operands() {
            [condition, a, b] => self.known(if self.known(condition)? != 0 { a } else { b }),
            [a, b] if expr.width() == Width::BOOL && matches!(expr.op(), Op::Binary(BinaryOp::And | BinaryOp::Or)) => {
                let (short, long) = if a.depth() <= b.depth() { (a, b) } else { (b, a) };
                let (first, deciding) = (self.known(short)?, u128::from(expr.op() == Op::Binary(BinaryOp::Or)));
                if first == deciding { Ok(first) } else { self.known(long) }
            }
            [a, b] => Ok(expr.apply(self.known(a)?, self.known(b)?)),
            operands => Ok(expr.apply(self.known(&operands[0])?, 0)),
        }
    }

    fn known<'e>(&self, expr: &'e Expr) -> Result<u128, &'e Expr> {
        let byte = |index| self.model.byte(index);
        if expr.tree_size() <= 16 {
            return Ok(expr.eval_tree(&byte));
        }
        expr.eval_by_set(&byte).or_else(|| self.values.get(&expr.fingerprint()).copied()).ok_or(expr)
    }
}
