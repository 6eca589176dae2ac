//! From a function's instructions to Cranelift's. The files share one type's methods by subject.
//!
//! A block with one predecessor is translated as a continuation of it, and knows the values that it has computed. All
//! other blocks start from the words in memory.

mod access;
mod arithmetic;
mod calls;
mod control;
mod registers;

use crate::abi::Context;
use crate::analysis::Analysis;
use crate::stubs;
use anabranch_ir::graph::Graph;
use anabranch_ir::{ConstId, EdgeId, FuncId, Inst, Pc, Program};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, SigRef, Value};
use cranelift_frontend::FunctionBuilder;
use registers::State;
use std::mem::offset_of;

/// What the host knows of a program, and has seen of its runs.
pub trait Profile {
    /// `None` for one that is no number of at most 64 bits.
    fn constant(&self, constant: ConstId) -> Option<u64>;

    /// `None` for an edge that no path has taken. It becomes an exit.
    fn edge(&self, edge: EdgeId) -> Option<Tracking>;

    /// The first of the counters for the two outcomes of a comparison, or for the cases of a switch.
    fn condition(&self, pc: Pc) -> Option<u32>;

    /// For a function without a body. A call of one that has no such meaning is an exit.
    fn builtin(&self, function: FuncId) -> Option<Builtin>;

    /// Whether the function's registers may be looked at even when they are dead.
    fn keeps_registers(&self, function: FuncId) -> bool;

    fn tracks_uninit(&self) -> bool;
}

/// What the code does as it takes an edge, beside counting instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracking {
    Nothing,
    /// It tells the host, once in each epoch.
    Mark,
    /// It increments the counter with this number.
    Count(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// On concrete arguments it only returns 0.
    Zero,
    /// The host may execute it.
    Executed,
}

/// What the code refers to by its address.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub context: usize,
    pub callees: usize,
    pub cache: usize,
    pub counters: usize,
    /// The stubs of the slow paths.
    pub fill: usize,
    pub record: usize,
}

pub struct Entry {
    pub pc: Pc,
    pub block: usize,
}

#[derive(Default)]
pub struct Translated {
    pub entries: Vec<Entry>,
    pub instructions: usize,
    /// The most arguments of a call, or results of a return.
    pub most_passed: usize,
}

/// Nothing that the code reads or writes can trap.
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

struct Translator<'t, 'b> {
    builder: &'t mut FunctionBuilder<'b>,
    program: &'t Program,
    function: FuncId,
    graph: &'t Graph,
    analysis: &'t Analysis,
    profile: &'t dyn Profile,
    addresses: Addresses,
    /// The function's parameters: where its registers are, and its frame.
    words: Value,
    frame: Value,
    function_signature: SigRef,
    slow_path_signature: SigRef,
    state: State,
    /// For each block of the graph that does not continue another.
    joins: Vec<Option<control::Join>>,
    /// What is still to be translated.
    pending: Vec<(Block, control::Way, State)>,
    /// Each with its checkpoint, and the instructions up to there that the fuel does not show yet.
    exits: Vec<(Block, Pc, u64)>,
    /// Returns at once, after a callee has exited.
    unwind: Block,
    translated: Translated,
}

pub fn translate(
    builder: &mut FunctionBuilder,
    (program, function, graph): (&Program, FuncId, &Graph),
    analysis: &Analysis,
    profile: &dyn Profile,
    addresses: Addresses,
) -> Translated {
    let parameters = stubs::begin(builder, stubs::of_function());
    let mut translator = Translator {
        function_signature: builder.import_signature(stubs::of_function()),
        slow_path_signature: builder.import_signature(stubs::of_slow_path()),
        state: State::at(graph.body.start, analysis.uninit[0].clone()),
        unwind: builder.create_block(),
        builder,
        program,
        function,
        graph,
        analysis,
        profile,
        addresses,
        words: parameters[0],
        frame: parameters[1],
        joins: Vec::new(),
        pending: Vec::new(),
        exits: Vec::new(),
        translated: Translated::default(),
    };
    translator.translate_body(parameters[2]);
    translator.emit_exits();
    translator.translated
}

impl Translator<'_, '_> {
    /// One that goes on with the next. `None` means that it cannot be compiled.
    fn instruction(&mut self, pc: Pc) -> Option<()> {
        self.translated.instructions += 1;
        match self.program.code[pc] {
            Inst::Move { dst, src } => self.copy(dst, src)?,
            Inst::Uninit { bits, dst } if bits.0 <= 64 => self.make_uninit(dst, pc),
            Inst::Freeze { dst, a, .. } => {
                let value = self.read(a)?;
                self.write(dst, value);
            }
            // Compiled code runs only while no other thread can see it.
            Inst::BeginAtomic { .. } | Inst::EndAtomic { .. } | Inst::Fence { .. } => {}
            Inst::CheckAlignment { align, address, .. } => {
                let address = self.read(address)?;
                let excess = self.builder.ins().band_imm_u(address, i64::from(align) - 1);
                self.exit_if(excess);
            }
            Inst::CheckValue { condition, .. } => {
                let condition = self.read(condition)?;
                self.exit_unless(condition);
            }
            Inst::Load { bits, dst, address, offset } => {
                let value = self.load(address, offset, bits)?;
                self.write(dst, value);
            }
            Inst::Store { bits, value, address, offset } => {
                self.store(address, offset, bits, value)?;
                self.checkpoint(pc.next());
            }
            Inst::Scope { open, address } => {
                let address = self.read(address)?;
                self.set_scope(pc, address, open);
            }
            Inst::Call { callee, site, edge } => self.call(pc, callee, site, edge)?,
            Inst::CallIndirect { site, edge, .. } => self.call_indirect(pc, site, edge)?,
            Inst::VaStart { .. } | Inst::CheckMember { .. } | Inst::Uninit { .. } => return None,
            inst => {
                let value = if self.is_inline(inst) { self.compute(pc)? } else { self.execute(pc)? };
                inst.dst().into_iter().for_each(|dst| self.write(dst, value));
                if !self.is_inline(inst) && !inst.is_pure() || self.profile.condition(pc).is_some() {
                    self.checkpoint(pc.next());
                }
            }
        }
        Some(())
    }

    fn int(&mut self, value: u64) -> Value {
        self.builder.ins().iconst(I64, value as i64)
    }

    fn address_in_context(&mut self, offset: usize) -> Value {
        self.int((self.addresses.context + offset) as u64)
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// The block that resumes the interpreter at the last checkpoint.
    fn exit(&mut self) -> Block {
        if let Some(block) = self.state.exit {
            return block;
        }
        let (block, (pc, instructions)) = (self.cold_block(), self.state.checkpoint);
        self.exits.push((block, pc, instructions));
        *self.state.exit.insert(block)
    }

    fn exit_now(&mut self) {
        let exit = self.exit();
        self.builder.ins().jump(exit, &[]);
    }

    fn exit_if(&mut self, condition: Value) {
        let (exit, next) = (self.exit(), self.builder.create_block());
        self.builder.ins().brif(condition, exit, &[], next, &[]);
        self.builder.switch_to_block(next);
    }

    fn exit_unless(&mut self, condition: Value) {
        let (exit, next) = (self.exit(), self.builder.create_block());
        self.builder.ins().brif(condition, next, &[], exit, &[]);
        self.builder.switch_to_block(next);
    }

    /// Emits code that runs only if the condition holds, which it rarely does. The code may exit.
    fn rarely(&mut self, condition: Value, emit: impl FnOnce(&mut Self) -> Option<Value>) {
        let (rare, next) = (self.cold_block(), self.builder.create_block());
        self.builder.ins().brif(condition, rare, &[], next, &[]);
        self.builder.switch_to_block(rare);
        match emit(self).map(|must_exit| (must_exit, self.exit())) {
            Some((must_exit, exit)) => self.builder.ins().brif(must_exit, exit, &[], next, &[]),
            None => self.builder.ins().jump(next, &[]),
        };
        self.builder.switch_to_block(next);
    }

    fn call_slow_path(&mut self, stub: usize, arguments: [Value; 2]) {
        let stub = self.int(stub as u64);
        self.builder.ins().call_indirect(self.slow_path_signature, stub, &arguments);
    }

    fn emit_exits(&mut self) {
        let common = self.cold_block();
        let place = self.builder.append_block_param(common, I64);
        for (block, pc, instructions) in std::mem::take(&mut self.exits) {
            self.builder.switch_to_block(block);
            let place = self.int(instructions << 32 | u64::from(pc.as_u32()));
            self.builder.ins().jump(common, &[place.into()]);
        }
        self.builder.switch_to_block(common);
        let (fuel, used) = (self.builder.ins().get_pinned_reg(I64), self.builder.ins().ushr_imm_u(place, 32));
        let (left, context) = (self.builder.ins().isub(fuel, used), self.address_in_context(0));
        self.builder.ins().set_pinned_reg(left);
        self.builder.ins().istore32(FLAGS, place, context, offset_of!(Context, exit_pc) as i32);
        self.builder.ins().store(FLAGS, self.frame, context, offset_of!(Context, exit_frame) as i32);
        self.builder.ins().jump(self.unwind, &[]);
        self.builder.set_cold_block(self.unwind);
        self.builder.switch_to_block(self.unwind);
        let has_exited = self.int(1);
        self.builder.ins().return_(&[has_exited, has_exited]);
    }
}
