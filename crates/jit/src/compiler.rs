//! The compiled functions of one program, for one thread.
#![allow(unsafe_code)]

use crate::abi::{self, Callee, Context, MOST_FRAMES, STACK_MARGIN};
use crate::analysis::Analysis;
use crate::code::CodeMemory;
use crate::stubs;
use crate::translate::{Addresses, Entry, Profile, translate};
use anabranch_ir::graph::Graph;
use anabranch_ir::{FuncId, Pc, Program};
use anabranch_memory::{Frame, Usage};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_entity::EntityRef;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

/// A function with more registers stays with the interpreter.
const MOST_REGISTERS: usize = 2048;
/// Nothing more is compiled once the code takes so many bytes.
const MOST_CODE: usize = 256 << 20;

pub(crate) struct Compiled {
    pub analysis: Analysis,
    /// In the order of their numbers, which start at 1, and of the code.
    pub entries: Vec<Entry>,
}

pub struct Jit {
    isa: OwnedTargetIsa,
    function: cranelift_codegen::Context,
    builder: FunctionBuilderContext,
    code: CodeMemory,
    pub(crate) addresses: Addresses,
    /// The entry stub. It is null once the memory for code has failed.
    pub(crate) enter: *const u8,
    /// Compiled code knows where these two are, so neither ever moves.
    pub(crate) callees: Box<[Callee]>,
    pub(crate) context: Box<Context>,
    /// The registers of all frames.
    pub(crate) words: Vec<u64>,
    pub(crate) compiled: Vec<Option<Box<Compiled>>>,
}

fn host_isa() -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [("enable_pinned_reg", "true"), ("enable_verifier", "false"), ("unwind_info", "false")] {
        flags.set(name, value).ok()?;
    }
    cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
}

impl Jit {
    /// `None` if this machine does not let a program make code.
    ///
    /// # Safety
    ///
    /// Whenever the code runs, `cache` must be the table of its host's translation cache, and `counters` must have
    /// each counter that a [`Profile`] has named.
    pub unsafe fn new(program: &Program, cache: *const u8, counters: *mut u8) -> Option<Self> {
        let mut context = Box::new(Context {
            host: None,
            marks: std::ptr::null(),
            epoch: 0,
            most_usage: 0,
            fuel: 0,
            operands: Default::default(),
            exit_frame: std::ptr::null(),
            exit_pc: 0,
            frames: [Frame::first(FuncId::new(0), Pc::new(0), 0); MOST_FRAMES],
        });
        let (callees, shared): (Box<[_]>, _) =
            (vec![Callee::ABSENT; program.functions.len()].into(), &raw mut *context);
        let [cache, counters] = [cache as usize, counters as usize];
        let mut jit = Self {
            isa: host_isa()?,
            function: cranelift_codegen::Context::new(),
            builder: FunctionBuilderContext::new(),
            code: CodeMemory::default(),
            addresses: Addresses {
                context: shared as usize,
                callees: callees.as_ptr() as usize,
                cache,
                counters,
                fill: 0,
                record: 0,
            },
            enter: std::ptr::null(),
            callees,
            context,
            words: Vec::new(),
            compiled: program.functions.keys().map(|_| None).collect(),
        };
        jit.enter = jit.emit(|builder| stubs::entry(builder, shared))?.0;
        jit.addresses.fill = jit.emit(|builder| stubs::slow_path(builder, shared, abi::fill))?.0 as usize;
        jit.addresses.record = jit.emit(|builder| stubs::slow_path(builder, shared, abi::record))?.0 as usize;
        Some(jit)
    }

    fn emit<T>(&mut self, build: impl FnOnce(&mut FunctionBuilder) -> T) -> Option<(*const u8, T)> {
        self.function.clear();
        let mut builder = FunctionBuilder::new(&mut self.function.func, &mut self.builder);
        let built = build(&mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        let compiled = self.function.compile(&*self.isa, &mut Default::default()).ok()?;
        let code = Some(compiled.code_buffer()).filter(|_| compiled.buffer.relocs().is_empty())?;
        let Ok(address) = self.code.add(code) else {
            self.enter = std::ptr::null();
            return None;
        };
        Some((address, built))
    }

    /// Compiles the blocks of a function that its profile has seen, in place of any earlier code for it. Returns how
    /// many instructions those have, or `None` if the function cannot be compiled.
    pub fn compile(
        &mut self,
        program: &Program,
        function: FuncId,
        graph: &Graph,
        profile: &dyn Profile,
    ) -> Option<usize> {
        let fits = graph.body.registers as usize <= MOST_REGISTERS && Usage::of_frame(&graph.body).most <= STACK_MARGIN;
        if !fits || self.code.size() > MOST_CODE || self.enter.is_null() {
            return None;
        }
        let (analysis, addresses) =
            (Analysis::new(program, function, graph, profile.keeps_registers(function)), self.addresses);
        let (code, translated) =
            self.emit(|builder| translate(builder, (program, function, graph), &analysis, profile, addresses))?;
        // A call writes its arguments, and a return its results, beyond the frames that are there.
        self.words.resize(self.words.len().max((MOST_FRAMES + 1) * analysis.words().max(translated.most_passed)), 0);
        let signature = program.functions[function].signature.as_u32().into();
        self.callees[function.index()] = Callee { code, signature };
        self.compiled[function.index()] = Some(Box::new(Compiled { analysis, entries: translated.entries }));
        Some(translated.instructions)
    }
}
