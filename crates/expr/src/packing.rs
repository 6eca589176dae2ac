//! Expressions as bytes. Stored traces hold these too, so a change here needs a new version of that format.
//! An expression comes back node for node, and is not simplified again.

use anabranch_pack::{Damaged, Node, Pack, Packer, Result, Unpacker};
use smallvec::SmallVec;

use crate::{Expr, Op, Width};

impl Expr {
    /// An operation that was read from a file, as it stands. `None` if its operands do not fit it.
    pub fn from_parts(op: Op, width: Width, operands: &[&Expr]) -> Option<Expr> {
        (result_width(op, width, operands) == Some(width.bits())).then(|| Expr::node(op, width, operands))
    }
}

/// The bits of an operation's result, or `None` if its operands do not fit it. `width` is what a cast is asked for.
fn result_width(op: Op, width: Width, operands: &[&Expr]) -> Option<u32> {
    let bits = |expr: &Expr| expr.width().bits();
    Some(match (op, operands) {
        (Op::Input(_), []) => 8,
        (Op::Not | Op::Unary(_), [a]) => bits(a),
        (Op::Binary(_), [a, b]) if bits(a) == bits(b) => bits(a),
        (Op::Compare(_), [a, b]) if bits(a) == bits(b) => 1,
        (Op::Float(op), [a, b]) if [a.width(), b.width()] == [op.operand_width(); 2] => op.result_width().bits(),
        (Op::Ite, [condition, a, b]) if bits(condition) == 1 && bits(a) == bits(b) => bits(a),
        (Op::Concat, [high, low]) => bits(high) + bits(low),
        (Op::Extract { low }, [a]) if low.checked_add(width.bits())? <= bits(a) => width.bits(),
        (Op::ZeroExtend | Op::SignExtend, [a]) if a.width() <= width => width.bits(),
        _ => return None,
    })
}

impl Node for Expr {
    fn key(&self) -> u128 {
        self.fingerprint().bits()
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.operands().iter()
    }

    fn pack_own(&self, packer: &mut Packer) {
        packer.plain(&(self.op(), self.width()));
        self.as_constant().inspect(|value| packer.put(value));
    }

    fn unpack_own(operands: &[Self], unpacker: &mut Unpacker) -> Result<Self> {
        let (op, width): (Op, Width) = unpacker.plain()?;
        let operands: SmallVec<[&Expr; 3]> = operands.iter().collect();
        match op {
            Op::Constant => Ok(Expr::constant(width, unpacker.take()?)),
            _ => Expr::from_parts(op, width, &operands).ok_or(Damaged),
        }
    }
}

impl Pack for Expr {
    fn pack(&self, packer: &mut Packer) {
        packer.graph(self);
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self> {
        unpacker.graph()
    }
}
