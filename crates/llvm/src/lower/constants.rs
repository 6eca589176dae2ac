//! Constants as operands. An expression that does not fold becomes instructions where it is used.

use super::*;
use crate::api::Kind;
use crate::shape::pieces;

impl Lowering<'_> {
    pub(super) fn constant(&mut self, value: Value) -> Supported<Parts> {
        let ty = value.ty();
        match (value.kind(), ty.members()) {
            (Kind::Zero, None) if self.user && value.is_undefined() => self.uninit(ty),
            (Kind::Zero, _) => self.zeros(ty),
            (Kind::Number, None) => {
                let width = ty.width()?;
                let words = value.words(width);
                let joined =
                    words.chunks(2).map(|pair| pair.iter().rfold(0, |high, &low| high << 64 | u128::from(low)));
                Ok(pieces(width).zip(joined).map(|(bits, piece)| self.b.int(bits, piece)).collect())
            }
            (Kind::Number | Kind::Data | Kind::Aggregate, Some(count)) => {
                let mut parts = Vec::with_capacity(ty.shape()?.len());
                for index in 0..count {
                    let Some(member) = value.member(index) else { return unsupported(format!("a constant `{ty}`")) };
                    parts.extend(self.constant(member)?);
                }
                Ok(parts)
            }
            (Kind::Function | Kind::Variable, _) => {
                ty.width()?;
                Ok(vec![match self.unit.address(self.b, value) {
                    Constant::Address { symbol: Symbol::Global(global), .. } if value.is_thread_local() => {
                        self.b.define(|dst| Inst::ThreadLocal { dst, global })
                    }
                    address => self.b.constant(address),
                }])
            }
            (Kind::Alias, _) => self.constant(value.operand(0)),
            (Kind::BlockAddress, _) => {
                let number = self.unit.block_address(value.addressed_block());
                Ok(vec![self.b.int(Bits::ADDRESS, number.into())])
            }
            (Kind::Expression, _) => self.operation(value),
            _ => match value.name() {
                name if value.kind() == Kind::Other && !name.is_empty() => unsupported(format!("the ifunc `{name}`")),
                _ => unsupported(format!("a value of type `{ty}`")),
            },
        }
    }
}
