//! Typed indices into the tables of a [`Program`](crate::Program).

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// The position of an instruction in the whole program's code.
    Pc "@";
    /// A register of the current frame.
    Reg "r";
    ConstId "const";
    FuncId "func";
    GlobalId "global";
    /// A stack variable that lives in memory.
    LocalId "local";
    CallId "call";
    SignatureId "signature";
    SwitchId "switch";
    /// One way out of a straight run of code: the unit of coverage.
    EdgeId "edge";
    LocationId "location";
    FileId "file";
    /// A name or a message.
    TextId "text";
}

impl Pc {
    /// The instruction that follows.
    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl EdgeId {
    /// The edge of a branch's false side, given that of its true side.
    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A register or a constant, packed into 32 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand(u32);

/// An unpacked [`Operand`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Reg(Reg),
    Const(ConstId),
}

impl Operand {
    const CONSTANT: u32 = 1 << 31;

    #[inline]
    pub fn kind(self) -> OperandKind {
        if self.0 & Self::CONSTANT == 0 {
            OperandKind::Reg(Reg(self.0))
        } else {
            OperandKind::Const(ConstId(self.0 & !Self::CONSTANT))
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self(reg.0)
    }
}

impl From<ConstId> for Operand {
    fn from(constant: ConstId) -> Self {
        Self(constant.0 | Self::CONSTANT)
    }
}

impl std::fmt::Debug for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            OperandKind::Reg(reg) => reg.fmt(f),
            OperandKind::Const(constant) => constant.fmt(f),
        }
    }
}

/// The size of a scalar in bits, from 1 to 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bits(pub u8);

impl Bits {
    pub const FLAG: Self = Self(1);
    pub const ADDRESS: Self = Self(64);

    /// The bytes that a load or a store of this size touches.
    #[inline]
    pub fn bytes(self) -> u64 {
        u64::from(self.0).div_ceil(8)
    }

    /// The greatest unsigned value of this size.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.0)
    }

    /// Reads a value of this size as two's complement.
    #[inline]
    pub fn signed(self, value: u128) -> i128 {
        ((value << (128 - self.0)) as i128) >> (128 - self.0)
    }
}

anabranch_pack::plain!(Pc, FuncId, GlobalId, LocalId, EdgeId, LocationId);
