//! Values: constants, globals, functions, blocks and instructions.

use super::*;
use anabranch_ir::MemoryOrder;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};

unsafe extern "C" {
    // llvm-sys declares the second parameter as a number.
    #[link_name = "LLVMGetRawDataValues"]
    fn raw_data_values(value: LLVMValueRef, size: *mut usize) -> *const c_char;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(LLVMBasicBlockRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Argument,
    Instruction,
    Function,
    Variable,
    Alias,
    BlockAddress,
    Expression,
    /// An integer or a float, or a vector with one in every lane.
    Number,
    /// Null, all zeros, undef or poison.
    Zero,
    /// An array or a vector of plain numbers.
    Data,
    Aggregate,
    Assembly,
    Other,
}

#[derive(Clone, Copy)]
pub struct Attribute(LLVMAttributeRef);

impl Attribute {
    pub fn number(self) -> u64 {
        if ffi!(LLVMIsEnumAttribute(self.0)) != 0 { ffi!(LLVMGetEnumAttributeValue(self.0)) } else { 0 }
    }

    pub fn ty(self) -> Option<Type> {
        (ffi!(LLVMIsTypeAttribute(self.0)) != 0).then(|| Type(ffi!(LLVMGetTypeAttributeValue(self.0))))
    }
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        chain(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value)
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|inst| inst.is(LLVMPHI))
    }

    pub fn terminator(self) -> Value {
        Value(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> {
        let exit = self.terminator().0;
        (0..ffi!(LLVMGetNumSuccessors(exit))).map(move |index| Block(ffi!(LLVMGetSuccessor(exit, index))))
    }
}

impl Value {
    pub(super) fn new(value: LLVMValueRef) -> Option<Self> {
        (!value.is_null()).then_some(Self(value))
    }

    pub fn kind(self) -> Kind {
        use llvm_sys::LLVMValueKind::*;
        match ffi!(LLVMGetValueKind(self.0)) {
            LLVMArgumentValueKind => Kind::Argument,
            LLVMInstructionValueKind => Kind::Instruction,
            LLVMFunctionValueKind => Kind::Function,
            LLVMGlobalVariableValueKind => Kind::Variable,
            LLVMGlobalAliasValueKind => Kind::Alias,
            LLVMBlockAddressValueKind => Kind::BlockAddress,
            LLVMConstantExprValueKind => Kind::Expression,
            LLVMConstantIntValueKind | LLVMConstantFPValueKind => Kind::Number,
            LLVMConstantPointerNullValueKind | LLVMConstantAggregateZeroValueKind => Kind::Zero,
            LLVMUndefValueValueKind | LLVMPoisonValueKind => Kind::Zero,
            LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind => Kind::Data,
            LLVMConstantArrayValueKind | LLVMConstantStructValueKind | LLVMConstantVectorValueKind => Kind::Aggregate,
            LLVMInlineAsmValueKind => Kind::Assembly,
            _ => Kind::Other,
        }
    }

    /// Whether it is `undef`, and not poison, which optimisers use for values that nothing reads.
    pub fn is_undefined(self) -> bool {
        ffi!(LLVMGetValueKind(self.0)) == llvm_sys::LLVMValueKind::LLVMUndefValueValueKind
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        counted(|length| ffi!(LLVMGetValueName2(self.0, length)))
    }

    /// An instruction or a constant expression names an operation.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            Kind::Instruction => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            Kind::Expression => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand_count(self) -> u32 {
        if ffi!(LLVMIsAUser(self.0)).is_null() { 0 } else { ffi!(LLVMGetNumOperands(self.0)) as u32 }
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count());
        Value(ffi!(LLVMGetOperand(self.0, index)))
    }

    /// The users of an instruction or an argument, once for each use.
    pub fn users(self) -> impl Iterator<Item = Value> {
        assert!(matches!(self.kind(), Kind::Instruction | Kind::Argument));
        chain(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse).map(|used| Value(ffi!(LLVMGetUser(used))))
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn small_int(self) -> Option<u64> {
        let fits = self.kind() == Kind::Number && matches!(self.ty().form(), Form::Int(..=64));
        fits.then(|| ffi!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// The bit pattern of a scalar constant of `bits`, lowest word first. The bits above those are arbitrary.
    pub fn words(self, bits: u32) -> Vec<u64> {
        assert!(self.kind() == Kind::Number);
        let int = ffi!(LLVMConstBitCast(self.0, LLVMIntTypeInContext(LLVMGetTypeContext(self.ty().0), bits)));
        if let Some(value) = Value(int).small_int() {
            return vec![value];
        }
        // The C API gives a wider constant only as text: its type, and a signed decimal.
        let text = owned(ffi!(LLVMPrintValueToString(int)));
        let number = text.rsplit(' ').next().unwrap_or_default();
        let sign = if number.starts_with('-') { -1 } else { 1 };
        let mut words = vec![0u64; bits.div_ceil(64) as usize];
        for digit in number.chars().filter_map(|digit| digit.to_digit(10)) {
            let mut carry = sign * i128::from(digit);
            for word in &mut words {
                carry += i128::from(*word) * 10;
                *word = carry as u64;
                carry >>= 64;
            }
        }
        words
    }

    pub fn data(self) -> &'static [u8] {
        assert!(self.kind() == Kind::Data);
        let mut size = 0;
        let start = ffi!(raw_data_values(self.0, &mut size));
        borrowed(start, size)
    }

    /// A member of a constant structure, array or vector.
    pub fn member(self, index: u64) -> Option<Value> {
        let composite = matches!(self.ty().form(), Form::Struct(_) | Form::Array(..) | Form::Vector(..));
        let plain = matches!(self.kind(), Kind::Number | Kind::Zero | Kind::Data | Kind::Aggregate);
        let index = u32::try_from(index).ok().filter(|_| composite && plain)?;
        Value::new(ffi!(LLVMGetAggregateElement(self.0, index)))
    }

    pub fn addressed_block(self) -> Block {
        assert!(self.kind() == Kind::BlockAddress);
        Block(ffi!(LLVMGetBlockAddressBasicBlock(self.0)))
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> (String, String) {
        assert!(self.kind() == Kind::Assembly);
        let text = counted(|length| ffi!(LLVMGetInlineAsmAsmString(self.0, length)));
        (text, counted(|length| ffi!(LLVMGetInlineAsmConstraintString(self.0, length))))
    }
}

/// As LLVM's text has it, with its type.
impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&owned(ffi!(LLVMPrintValueToString(self.0))))
    }
}

/// Functions and global variables.
impl Value {
    fn global(self) -> LLVMValueRef {
        assert!(matches!(self.kind(), Kind::Function | Kind::Variable));
        self.0
    }

    fn function(self) -> LLVMValueRef {
        assert!(self.kind() == Kind::Function);
        self.0
    }

    pub fn content_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.global())))
    }

    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.global())) != 0
    }

    pub fn is_absent_weak(self) -> bool {
        ffi!(LLVMGetLinkage(self.global())) == LLVMLinkage::LLVMExternalWeakLinkage
    }

    pub fn is_private(self) -> bool {
        ffi!(LLVMGetLinkage(self.global())) == LLVMLinkage::LLVMPrivateLinkage
    }

    /// Whether only its own module, or its own shared library, can name it.
    pub fn is_local(self) -> bool {
        self.is_private()
            || ffi!(LLVMGetLinkage(self.global())) == LLVMLinkage::LLVMInternalLinkage
            || ffi!(LLVMGetVisibility(self.global())) == llvm_sys::LLVMVisibility::LLVMHiddenVisibility
    }

    pub fn section(self) -> String {
        terminated(ffi!(LLVMGetSection(self.global())))
    }

    pub fn initializer(self) -> Option<Value> {
        (self.kind() == Kind::Variable).then(|| ffi!(LLVMGetInitializer(self.0))).and_then(Value::new)
    }

    pub fn is_read_only(self) -> bool {
        self.kind() == Kind::Variable && ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn is_thread_local(self) -> bool {
        self.kind() == Kind::Variable && ffi!(LLVMIsThreadLocal(self.0)) != 0
    }

    /// That of a global, a stack slot or an access, or 0 if it states none.
    pub fn alignment(self) -> u32 {
        let is_access =
            matches!(self.opcode(), Some(LLVMAlloca | LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg));
        ffi!(LLVMGetAlignment(if is_access { self.0 } else { self.global() }))
    }

    pub fn is_intrinsic(self) -> bool {
        self.kind() == Kind::Function && ffi!(LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        chain(ffi!(LLVMGetFirstParam(self.function())), LLVMGetNextParam).map(Value)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        chain(ffi!(LLVMGetFirstBasicBlock(self.function())), LLVMGetNextBasicBlock).map(Block)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn string_attribute(self, name: &str) -> Option<String> {
        let (start, length) = (name.as_ptr().cast(), name.len() as u32);
        let found = ffi!(LLVMGetStringAttributeAtIndex(self.function(), LLVMAttributeFunctionIndex, start, length));
        (!found.is_null()).then(|| counted(|length| ffi!(LLVMGetStringAttributeValue(found, length))))
    }

    /// An attribute of a function or of one of its parameters. A call also has those of its callee.
    pub fn attribute(self, parameter: Option<u32>, name: &str) -> Option<Attribute> {
        let (index, kind) = (parameter.map_or(LLVMAttributeFunctionIndex, |index| index + 1), attribute_kind(name));
        let found = |attribute: LLVMAttributeRef| (!attribute.is_null()).then_some(Attribute(attribute));
        if self.kind() == Kind::Function {
            return found(ffi!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)));
        }
        found(ffi!(LLVMGetCallSiteEnumAttribute(self.call(), index, kind)))
            .or_else(|| self.direct_callee()?.attribute(parameter, name))
    }
}

/// Instructions.
impl Value {
    fn of(self, opcode: Opcode) -> LLVMValueRef {
        assert!(self.is(opcode));
        self.0
    }

    fn call(self) -> LLVMValueRef {
        assert!(self.is_call() || self.is(LLVMCallBr));
        self.0
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == Kind::Instruction
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(LLVMCall | LLVMInvoke))
    }

    pub fn is_volatile(self) -> bool {
        matches!(self.opcode(), Some(LLVMLoad | LLVMStore)) && ffi!(LLVMGetVolatile(self.0)) != 0
    }

    /// The instruction that follows in its block.
    pub fn next(self) -> Option<Value> {
        assert!(self.is_instruction());
        Value::new(ffi!(LLVMGetNextInstruction(self.0)))
    }

    pub fn callee(self) -> Value {
        Value(ffi!(LLVMGetCalledValue(self.call())))
    }

    /// The function that this calls, if it is a call and names one.
    pub fn direct_callee(self) -> Option<Value> {
        self.is_call().then(|| self.callee()).filter(|callee| callee.kind() == Kind::Function)
    }

    /// Whether this calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.direct_callee().is_some_and(|callee| {
            let mut length = 0;
            let start = ffi!(LLVMGetValueName2(callee.0, &mut length));
            borrowed(start, length).starts_with(prefix.as_bytes())
        })
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.call())))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value> {
        (0..ffi!(LLVMGetNumArgOperands(self.call()))).map(move |index| self.operand(index))
    }

    pub fn block(self) -> Block {
        assert!(self.is_instruction());
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    pub fn unwind_destination(self) -> Block {
        Block(ffi!(LLVMGetUnwindDest(self.of(LLVMInvoke))))
    }

    pub fn is_cleanup(self) -> bool {
        ffi!(LLVMIsCleanup(self.of(LLVMLandingPad))) != 0
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.of(LLVMAlloca))))
    }

    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.of(LLVMGetElementPtr))))
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.of(LLVMICmp)))
    }

    /// LLVM numbers its float predicates as sets of equal, greater, less and unordered, just as the IR does.
    pub fn orderings(self) -> anabranch_ir::Orderings {
        anabranch_ir::Orderings(ffi!(LLVMGetFCmpPredicate(self.of(LLVMFCmp))) as u8)
    }

    /// That of an access or a fence, unless it is a plain access.
    pub fn memory_order(self) -> Option<MemoryOrder> {
        let order = if self.is(LLVMAtomicCmpXchg) {
            ffi!(LLVMGetCmpXchgSuccessOrdering(self.0))
        } else {
            ffi!(LLVMGetOrdering(self.0))
        };
        memory_order(order).or_else(|| (ffi!(LLVMGetVolatile(self.0)) != 0).then_some(MemoryOrder::Volatile))
    }

    pub fn failure_order(self) -> MemoryOrder {
        memory_order(ffi!(LLVMGetCmpXchgFailureOrdering(self.of(LLVMAtomicCmpXchg)))).unwrap_or(MemoryOrder::Relaxed)
    }

    /// Whether a fence orders only towards the thread's own signal handlers.
    pub fn is_single_threaded(self) -> bool {
        ffi!(LLVMIsAtomicSingleThread(self.of(LLVMFence))) != 0
    }

    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.of(LLVMAtomicRMW)))
    }

    /// The path to the member that an `extractvalue` or an `insertvalue` names.
    pub fn member_path(self) -> Vec<u32> {
        assert!(matches!(self.opcode(), Some(LLVMExtractValue | LLVMInsertValue)));
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }

    /// The lane that each lane of a shuffle takes, or `None` for poison.
    pub fn shuffle_mask(self) -> Option<Vec<Option<usize>>> {
        let lane = |lane| usize::try_from(ffi!(LLVMGetMaskValue(self.0, lane))).ok();
        let shuffles = self.is_instruction() && self.is(LLVMShuffleVector);
        shuffles.then(|| (0..ffi!(LLVMGetNumMaskElements(self.0))).map(lane).collect())
    }

    pub fn incoming(self) -> impl Iterator<Item = (Block, Value)> {
        let phi = self.of(LLVMPHI);
        let pair =
            move |index| ffi!((Block(LLVMGetIncomingBlock(phi, index)), Value(LLVMGetIncomingValue(phi, index))));
        (0..ffi!(LLVMCountIncoming(phi))).map(pair)
    }

    /// The condition of a branch that has one.
    pub fn condition(self) -> Option<Value> {
        (self.is(LLVMBr) && ffi!(LLVMIsConditional(self.0)) != 0).then(|| Value(ffi!(LLVMGetCondition(self.0))))
    }

    /// The values of a switch's cases, in the order of its successors after the first.
    pub fn cases(self) -> impl Iterator<Item = Value> {
        let switch = self.of(LLVMSwitch);
        (1..ffi!(LLVMGetNumSuccessors(switch))).map(move |index| Value(ffi!(LLVMGetSwitchCaseValue(switch, index))))
    }
}

fn memory_order(order: llvm_sys::LLVMAtomicOrdering) -> Option<MemoryOrder> {
    use llvm_sys::LLVMAtomicOrdering::*;
    Some(match order {
        LLVMAtomicOrderingNotAtomic => return None,
        LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => MemoryOrder::Relaxed,
        LLVMAtomicOrderingAcquire => MemoryOrder::Acquire,
        LLVMAtomicOrderingRelease => MemoryOrder::Release,
        LLVMAtomicOrderingAcquireRelease => MemoryOrder::AcquireRelease,
        LLVMAtomicOrderingSequentiallyConsistent => MemoryOrder::Sequential,
    })
}
