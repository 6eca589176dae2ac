//! How a front end makes a program. It writes each function in SSA form, with parameters on blocks in place of phis,
//! and the builder folds, tidies, allocates registers and lays out the code.

mod allocate;
mod draft;
mod emit;
mod fold;
mod moves;
mod ranges;
mod sink;
mod tidy;

pub use draft::{BlockId, Exit, Target};

use crate::*;
use draft::{Action, Block, Draft, DraftCall, Step};
use rustc_hash::FxHashMap;

/// Whether values that are never live together may share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registers {
    Shared,
    /// For a function that `longjmp` can enter again, along an edge that liveness does not see.
    Distinct,
}

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    /// Where the instructions that are added next come from.
    pub location: Option<LocationId>,
    /// What passing the run that is being written covers. The next call or exit takes it.
    pub run: Edge,
    constants: FxHashMap<Constant, ConstId>,
    signatures: FxHashMap<Signature, SignatureId>,
    texts: FxHashMap<String, TextId>,
    locations: FxHashMap<Location, LocationId>,
    externals: FxHashMap<&'static str, FuncId>,
    draft: Draft,
    steps: Vec<Step>,
}

impl Builder {
    /// Goes on with a program that another front end has made.
    pub fn extending(program: Program) -> Self {
        let signatures = program.signatures.iter().map(|(id, it)| (it.clone(), id)).collect();
        Self { program, signatures, ..Self::default() }
    }

    /// Declares a function that the engine is, once.
    pub fn external(&mut self, name: &'static str, signature: Signature) -> FuncId {
        if let Some(&function) = self.externals.get(name) {
            return function;
        }
        let function = self.declare(name, signature);
        self.externals.insert(name, function);
        function
    }

    pub fn declare(&mut self, name: &str, signature: Signature) -> FuncId {
        let function = Function::declared(self.text(name), self.signature(signature));
        self.program.functions.push(function)
    }

    pub fn constant(&mut self, constant: Constant) -> Operand {
        (*self.constants.entry(constant).or_insert_with(|| self.program.constants.push(constant))).into()
    }

    /// Truncates `value` to `bits`.
    pub fn int(&mut self, bits: Bits, value: u128) -> Operand {
        self.constant(Constant::Int { bits, value: value & bits.mask() })
    }

    pub fn as_constant(&self, operand: Operand) -> Option<Constant> {
        match operand.kind() {
            OperandKind::Const(constant) => Some(self.program.constants[constant]),
            OperandKind::Reg(_) => None,
        }
    }

    pub fn as_int(&self, operand: Operand) -> Option<u128> {
        match self.as_constant(operand)? {
            Constant::Int { value, .. } => Some(value),
            Constant::Address { .. } => None,
        }
    }

    pub fn signature(&mut self, signature: Signature) -> SignatureId {
        *self.signatures.entry(signature).or_insert_with_key(|key| self.program.signatures.push(key.clone()))
    }

    pub fn text(&mut self, text: &str) -> TextId {
        *self.texts.entry(text.to_owned()).or_insert_with_key(|key| self.program.texts.push(key.clone()))
    }

    pub fn location_id(&mut self, location: Location) -> LocationId {
        *self.locations.entry(location).or_insert_with(|| self.program.locations.push(location))
    }

    /// A function's first block is its entry: it has the function's parameters, and nothing jumps to it.
    pub fn block(&mut self) -> BlockId {
        self.draft.blocks.push(Block::default())
    }

    /// Says that a block only reports a failed check. It goes out of line, and to enter it is no coverage.
    pub fn mark_report(&mut self, block: BlockId) {
        self.draft.blocks[block].report = true;
    }

    pub fn parameter(&mut self, block: BlockId) -> Operand {
        let reg = self.draft.definitions.push(None);
        self.draft.blocks[block].parameters.push(reg);
        reg.into()
    }

    /// Says that a value is that of a variable of the source, unless it is another's already.
    pub fn name(&mut self, value: Operand, name: &str) {
        if let Some(reg) = value.reg().filter(|&reg| self.draft.names[reg].is_none()) {
            self.draft.names[reg] = Some(self.text(name));
        }
    }

    /// Adds an instruction that has no result and names no [`Pc`] or call site.
    pub fn push(&mut self, inst: Inst) {
        self.steps.push(Step { action: Action::Inst(inst), location: self.location });
    }

    /// Adds an instruction with a result, just as it is.
    pub fn define(&mut self, make: impl FnOnce(Reg) -> Inst) -> Operand {
        let inst = make(self.draft.definitions.next_key());
        self.push(inst);
        self.draft.definitions.push(Some(inst)).into()
    }

    pub fn call(&mut self, callee: Operand, signature: SignatureId, arguments: Vec<Argument>) -> Vec<Operand> {
        self.invoke(callee, signature, arguments, None)
    }

    /// With `catching`, two more values follow the results: the exception and its selector, which only the second
    /// edge of an [`Exit::Landing`] may pass on. All else that this edge passes must be made before the call.
    pub fn invoke(
        &mut self,
        callee: Operand,
        signature: SignatureId,
        arguments: Vec<Argument>,
        catching: Option<Catching>,
    ) -> Vec<Operand> {
        let count = self.program.signatures[signature].results.len() + if catching.is_some() { 2 } else { 0 };
        let results: Vec<Reg> = (0..count).map(|_| self.draft.definitions.push(None)).collect();
        let values = results.iter().map(|&reg| reg.into()).collect();
        let site = CallSite { signature, arguments, results, landing: None };
        let call = DraftCall { callee, site, catching, run: self.take_run() };
        self.steps.push(Step { action: Action::Call(Box::new(call)), location: self.location });
        values
    }

    /// Makes all that was added since the last exit the code of `block`.
    pub fn exit(&mut self, block: BlockId, exit: Exit, targets: Vec<Target>) {
        let run = self.take_run();
        let block = &mut self.draft.blocks[block];
        block.steps = std::mem::take(&mut self.steps);
        (block.exit, block.targets, block.run, block.location) = (exit, targets, run, self.location);
    }

    /// Appends the blocks that were written since the last call to the program's code.
    pub fn finish(&mut self, registers: Registers, native_frame: u32) -> Body {
        let mut draft = std::mem::take(&mut self.draft);
        tidy::tidy(&mut draft, &self.program);
        let start = self.program.code.next_key();
        let count = allocate::allocate(&mut draft, registers);
        let registers = emit::emit(draft, count, &mut self.program);
        Body { start, end: self.program.code.next_key(), registers, native_frame }
    }

    fn take_run(&mut self) -> Edge {
        let next = Edge { user: self.run.user, ..Edge::default() };
        std::mem::replace(&mut self.run, next)
    }

    fn definition(&self, operand: Operand) -> Option<Inst> {
        self.draft.definitions[operand.reg()?]
    }
}
