//! Expressions and models in a job. An expression comes back node for node, and is not simplified again.

use anabranch_pack::{Damaged, Node, Pack, Packer, Result, Unpacker};
use smallvec::SmallVec;

use crate::encoding::result_width;
use crate::{Expr, Model, Op, Width};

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
            _ if result_width(op, width, &operands) == Some(width.bits()) => Ok(Expr::node(op, width, &operands)),
            _ => Err(Damaged),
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

impl Pack for Model {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&self.iter().collect::<Vec<_>>());
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self> {
        Ok(unpacker.take::<Vec<(u32, u8)>>()?.into_iter().collect())
    }
}
