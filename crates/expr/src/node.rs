//! The immutable, shared nodes of an expression, and what can be read from one in constant time.

use serde::{Deserialize, Serialize};

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::facts::Facts;
use crate::inputs::Inputs;
use crate::{BinaryOp, ByteSet, Fingerprint, FloatOp, Predicate, UnaryOp, Width, memo};

/// A bit-vector that depends on input bytes. Equality and hashing are structural.
#[derive(Clone)]
pub struct Expr(pub(crate) Arc<Node>);

/// What a node does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    Constant,
    Input(u32),
    Not,
    Binary(BinaryOp),
    /// Never `Ne`, `Ule` or `Sle`: those are built as negations.
    Compare(Predicate),
    Unary(UnaryOp),
    /// Has two operands, which are the same when the operation is unary.
    Float(FloatOp),
    Ite,
    /// The high part comes first.
    Concat,
    Extract {
        low: u32,
    },
    ZeroExtend,
    SignExtend,
}

pub(crate) struct Node {
    fingerprint: Fingerprint,
    op: Op,
    width: Width,
    /// The number of leaves if this is a constant or a tree of ites over constants, else 0. Saturates.
    constant_leaves: u8,
    is_choice: bool,
    /// The number of nodes if nothing were shared. Saturates.
    tree_size: u16,
    depth: u32,
    operands: Operands,
    pub(crate) inputs: Inputs,
    facts: Facts,
    /// For a condition on one byte, the values that satisfy it.
    pub(crate) byte_set: OnceLock<Box<ByteSet>>,
}

enum Operands {
    Zero,
    One([Expr; 1]),
    Two([Expr; 2]),
    Three([Expr; 3]),
}

impl Op {
    /// Names the operation on these operands, whether or not it is then simplified.
    #[inline(always)]
    pub(crate) fn fingerprint(self, width: Width, operands: &[&Expr]) -> Fingerprint {
        let (variant, detail) = match self {
            Op::Constant => (1, 0),
            Op::Input(index) => (2, index as u64),
            Op::Not => (3, 0),
            Op::Binary(op) => (4, op as u64),
            Op::Compare(predicate) => (5, predicate as u64),
            Op::Unary(op) => (6, op as u64),
            Op::Float(op) => (7, op.code()),
            Op::Ite => (8, 0),
            Op::Concat => (9, 0),
            Op::Extract { low } => (10, low as u64),
            Op::ZeroExtend => (11, 0),
            Op::SignExtend => (12, 0),
        };
        let tag = detail << 16 | variant << 8 | width.bits() as u64;
        match operands {
            [] => Fingerprint::default().tagged(tag).tagged(tag),
            [first, rest @ ..] => {
                rest.iter().fold(first.fingerprint().tagged(tag), |sum, next| sum.then(next.fingerprint()))
            }
        }
    }
}

impl Expr {
    /// Bits of `value` above `width` are dropped.
    pub fn constant(width: Width, value: u128) -> Expr {
        let value = value & width.mask();
        let fingerprint = Fingerprint::of(value).tagged(width.bits().into());
        memo::recall(fingerprint, || {
            Expr::allocate(fingerprint, Op::Constant, width, &[], Facts::exactly(width, value))
        })
    }

    pub fn bool(value: bool) -> Expr {
        Expr::constant(Width::BOOL, value.into())
    }

    /// One symbolic byte.
    pub fn input(index: u32) -> Expr {
        let op = Op::Input(index);
        memo::recall(op.fingerprint(Width::W8, &[]), || Expr::node(op, Width::W8, &[]))
    }

    /// The node as given, or a constant if its facts leave one value.
    pub(crate) fn node(op: Op, width: Width, operands: &[&Expr]) -> Expr {
        let known: SmallVec<[&Facts; 3]> = operands.iter().map(|operand| operand.facts()).collect();
        let facts = Facts::derive(op, width, operands.last().map_or(width, |last| last.width()), &known);
        if facts.min == facts.max {
            return Expr::constant(width, facts.min);
        }
        Expr::allocate(op.fingerprint(width, operands), op, width, operands, facts)
    }

    fn allocate(fingerprint: Fingerprint, op: Op, width: Width, operands: &[&Expr], facts: Facts) -> Expr {
        let constant_leaves = match (op, operands) {
            (Op::Constant, _) => 1,
            (Op::Ite, [_, a, b]) if a.constant_leaves() > 0 && b.constant_leaves() > 0 => {
                a.constant_leaves().saturating_add(b.constant_leaves())
            }
            _ => 0,
        };
        Expr(Arc::new(Node {
            fingerprint,
            op,
            width,
            constant_leaves,
            is_choice: !matches!(op, Op::Input(_))
                && operands[usize::from(op == Op::Ite)..].iter().all(|it| it.is_choice()),
            tree_size: operands.iter().fold(1, |size, operand| size.saturating_add(operand.tree_size())),
            depth: operands.iter().map(|operand| operand.depth().saturating_add(1)).max().unwrap_or(0),
            inputs: Inputs::of(op, operands),
            operands: match *operands {
                [] => Operands::Zero,
                [a] => Operands::One([a.clone()]),
                [a, b] => Operands::Two([a.clone(), b.clone()]),
                [a, b, c, ..] => Operands::Three([a.clone(), b.clone(), c.clone()]),
            },
            facts,
            byte_set: OnceLock::new(),
        }))
    }

    #[inline]
    pub fn op(&self) -> Op {
        self.0.op
    }

    #[inline]
    pub fn operands(&self) -> &[Expr] {
        match &self.0.operands {
            Operands::Zero => &[],
            Operands::One(operands) => operands,
            Operands::Two(operands) => operands,
            Operands::Three(operands) => operands,
        }
    }

    /// The operation and its operands, to match on.
    #[inline]
    pub fn view(&self) -> (Op, &[Expr]) {
        (self.op(), self.operands())
    }

    #[inline]
    pub fn width(&self) -> Width {
        self.0.width
    }

    #[inline]
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint
    }

    /// The length of the longest way down to a leaf.
    #[inline]
    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// The number of nodes if nothing were shared, up to `u16::MAX`.
    #[inline]
    pub fn tree_size(&self) -> u16 {
        self.0.tree_size
    }

    #[inline]
    pub fn as_constant(&self) -> Option<u128> {
        matches!(self.0.op, Op::Constant).then_some(self.0.facts.ones)
    }

    /// The condition, the value if it holds, and the value if not.
    #[inline]
    pub fn as_ite(&self) -> Option<(&Expr, &Expr, &Expr)> {
        match &self.0.operands {
            Operands::Three([condition, a, b]) => Some((condition, a, b)),
            _ => None,
        }
    }

    /// Inclusive unsigned bounds that hold for every input.
    #[inline]
    pub fn range(&self) -> (u128, u128) {
        (self.0.facts.min, self.0.facts.max)
    }

    /// Inclusive signed bounds that hold for every input.
    #[inline]
    pub fn signed_range(&self) -> (i128, i128) {
        (self.0.facts.signed_min, self.0.facts.signed_max)
    }

    #[inline]
    pub fn known_zeros(&self) -> u128 {
        self.0.facts.zeros
    }

    #[inline]
    pub fn known_ones(&self) -> u128 {
        self.0.facts.ones
    }

    #[inline]
    pub fn facts(&self) -> &Facts {
        &self.0.facts
    }

    /// See [`crate::choices`].
    #[inline]
    pub fn is_choice(&self) -> bool {
        self.0.is_choice
    }

    /// The number of leaves, up to 255, if this is a constant or a tree of ites over constants. Otherwise 0.
    #[inline]
    pub fn constant_leaves(&self) -> u8 {
        self.0.constant_leaves
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        const SAFE_RECURSION: u32 = 64;
        fn release(node: &mut Node, pending: &mut Vec<Expr>) {
            match std::mem::replace(&mut node.operands, Operands::Zero) {
                Operands::Zero => {}
                Operands::One(operands) => pending.extend(operands),
                Operands::Two(operands) => pending.extend(operands),
                Operands::Three(operands) => pending.extend(operands),
            }
        }
        if self.depth <= SAFE_RECURSION || matches!(self.operands, Operands::Zero) {
            return;
        }
        let mut pending = Vec::new();
        release(self, &mut pending);
        while let Some(operand) = pending.pop() {
            if let Some(mut node) = Arc::into_inner(operand.0) {
                release(&mut node, &mut pending);
            }
        }
    }
}

impl PartialEq for Expr {
    #[inline]
    fn eq(&self, other: &Expr) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

/// Shows the top levels only: a whole expression can be exponentially long as text.
impl fmt::Debug for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn show(expr: &Expr, levels: u32, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            let bits = expr.width().bits();
            match expr.op() {
                Op::Constant => return write!(out, "{:#x}:{bits}", expr.known_ones()),
                Op::Input(index) => return write!(out, "in{index}"),
                _ if levels == 0 => return write!(out, "..."),
                Op::Binary(op) => write!(out, "({op:?}")?,
                Op::Compare(predicate) => write!(out, "({predicate:?}")?,
                op => write!(out, "({op:?}:{bits}")?,
            }
            for operand in expr.operands() {
                write!(out, " ")?;
                show(operand, levels - 1, out)?;
            }
            write!(out, ")")
        }
        show(self, 8, out)
    }
}
