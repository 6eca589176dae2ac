//! The instruction set. An instruction reads all its operands before it writes, so `dst` may be one of them.

use crate::{Bits, CallId, EdgeId, FuncId, GlobalId, LocalId, Operand, Pc, Reg, SwitchId, TextId};
use serde::{Deserialize, Serialize};

/// Integer arithmetic, which wraps. A shift's count is masked as x86-64 does it, and a division traps as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    /// The upper half of the product of two words.
    UMulHigh,
    SMulHigh,
}

/// A question about two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    UAddOverflows,
    SAddOverflows,
    SSubOverflows,
    UMulOverflows,
    SMulOverflows,
}

/// Counting the zeros of 0 gives its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatType {
    Half,
    Single,
    Double,
    /// The 80 bits of the x87.
    Extended,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatBinaryOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatUnaryOp {
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest integer, with ties away from zero.
    Round,
    /// To the nearest integer, with ties to even.
    RoundEven,
    /// To an integer in the thread's rounding mode. The second raises no flag for an inexact result.
    Rint,
    NearbyInt,
}

/// The orderings of two floats for which a comparison is true: a union of the four constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Orderings(pub u8);

impl Orderings {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;
}

/// How an access that other threads or signal handlers may see uses its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AtomicAccess {
    Load,
    Store,
    /// A read-modify-write, or a compare-and-exchange.
    Update,
}

/// The memory orders of C11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemoryOrder {
    /// A volatile access, which is atomic only towards the thread's own signal handlers.
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl MemoryOrder {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::Sequential)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::Sequential)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inst {
    Move {
        dst: Reg,
        src: Operand,
    },
    /// The value of a variable that nothing was written to yet.
    Uninit {
        bits: Bits,
        dst: Reg,
    },

    /// The operand, with zeros where it is uninitialised. An optimiser puts this where it does not care for the value.
    Freeze {
        bits: Bits,
        dst: Reg,
        a: Operand,
    },
    Binary {
        op: BinaryOp,
        bits: Bits,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    Compare {
        predicate: Predicate,
        bits: Bits,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    Unary {
        op: UnaryOp,
        bits: Bits,
        dst: Reg,
        a: Operand,
    },
    /// Truncates or extends.
    Resize {
        signed: bool,
        from: Bits,
        to: Bits,
        dst: Reg,
        a: Operand,
    },
    Select {
        bits: Bits,
        dst: Reg,
        condition: Operand,
        a: Operand,
        b: Operand,
    },

    FloatBinary {
        op: FloatBinaryOp,
        ty: FloatType,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    FloatUnary {
        op: FloatUnaryOp,
        ty: FloatType,
        dst: Reg,
        a: Operand,
    },
    FloatCompare {
        orderings: Orderings,
        ty: FloatType,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    FloatResize {
        from: FloatType,
        to: FloatType,
        dst: Reg,
        a: Operand,
    },
    FloatToInt {
        signed: bool,
        from: FloatType,
        to: Bits,
        dst: Reg,
        a: Operand,
    },
    IntToFloat {
        signed: bool,
        from: Bits,
        to: FloatType,
        dst: Reg,
        a: Operand,
    },

    /// Pointer arithmetic, `base + offset`, which keeps the object of `base`.
    Offset {
        dst: Reg,
        base: Operand,
        offset: i64,
    },
    /// Pointer arithmetic, `base + index * scale + offset`, with an index of `bits` that is sign-extended.
    Index {
        bits: Bits,
        dst: Reg,
        base: Operand,
        index: Operand,
        scale: u32,
        offset: i32,
    },
    /// Reads `bits.bytes()` bytes at `address + offset`, and truncates them.
    Load {
        bits: Bits,
        dst: Reg,
        address: Operand,
        offset: i32,
    },
    /// Writes `value`, extended with zeros, to `bits.bytes()` bytes at `address + offset`.
    Store {
        bits: Bits,
        value: Operand,
        address: Operand,
        offset: i32,
    },
    /// Copies `length` (64 bits) bytes.
    Copy {
        may_overlap: bool,
        to: Operand,
        from: Operand,
        length: Operand,
    },
    /// Sets `length` (64 bits) bytes to `byte` (8 bits).
    Fill {
        to: Operand,
        byte: Operand,
        length: Operand,
    },
    /// The address of the running thread's copy of a global.
    ThreadLocal {
        dst: Reg,
        global: GlobalId,
    },

    /// Makes an object of `count` (64 bits) times the local's size, which lasts until the frame ends.
    Allocate {
        dst: Reg,
        local: LocalId,
        count: Operand,
    },
    /// A stack object's variable comes into scope, or leaves it.
    Scope {
        open: bool,
        address: Operand,
    },
    /// A mark (64 bits) for `StackRestore`.
    StackSave {
        dst: Reg,
    },
    /// Ends the frame's objects that were made since the mark.
    StackRestore {
        mark: Operand,
    },
    /// Sets up an x86-64 `va_list` over the frame's extra arguments.
    VaStart {
        list: Operand,
    },

    /// The loads and stores up to the next `EndAtomic` are one atomic operation on `size` bytes.
    BeginAtomic {
        access: AtomicAccess,
        order: MemoryOrder,
        size: u8,
        address: Operand,
    },
    /// Unless it has `succeeded` (1 bit), the operation was only a load, with this order.
    EndAtomic {
        failure: MemoryOrder,
        succeeded: Operand,
    },
    Fence {
        order: MemoryOrder,
    },

    /// Where the running function returns to.
    ReturnAddress {
        dst: Reg,
    },
    /// Checks that an address is a multiple of `align`. If it `faults`, the processor makes the same check.
    CheckAlignment {
        faults: bool,
        align: u32,
        address: Operand,
    },
    /// Checks that a value is one of its type, as `condition` (1 bit) says.
    CheckValue {
        condition: Operand,
        what: TextId,
    },
    /// Checks that a library function has kept within the array of `size` bytes at `member`. It has written `length`
    /// (64 bits) bytes at `to`, or if they are `terminated`, only those up to their first NUL.
    CheckMember {
        terminated: bool,
        size: u32,
        member: Operand,
        to: Operand,
        length: Operand,
    },
    /// A jump that the source does not have, as at the end of an edge's moves. It covers nothing.
    Goto {
        to: Pc,
    },
    Jump {
        to: Pc,
        edge: EdgeId,
    },
    /// The true side covers `edge`, and the false side `edge.next()`.
    Branch {
        condition: Operand,
        yes: Pc,
        no: Pc,
        edge: EdgeId,
    },
    /// A `Compare` and a `Branch` in one.
    BranchIf {
        predicate: Predicate,
        bits: Bits,
        a: Operand,
        b: Operand,
        yes: Pc,
        no: Pc,
        edge: EdgeId,
    },
    Switch {
        bits: Bits,
        value: Operand,
        table: SwitchId,
    },
    /// Covers `edge` as the call begins, and goes on with the next instruction when it returns.
    Call {
        callee: FuncId,
        site: CallId,
        edge: EdgeId,
    },
    CallIndirect {
        callee: Operand,
        site: CallId,
        edge: EdgeId,
    },
    /// Returns `count` values, which start at `first` in [`Program::returned`](crate::Program::returned).
    Return {
        first: u32,
        count: u32,
        edge: EdgeId,
    },

    /// The compiler was promised that control never gets here.
    Unreachable,
    /// A deliberate crash, such as `__builtin_trap()`.
    Trap,
    /// Something that the front end cannot translate. It ends only a path that reaches it.
    Unsupported {
        what: TextId,
    },
}

const _: () = assert!(size_of::<Inst>() == 24);
