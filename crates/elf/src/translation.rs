//! All machine code of a program: gives ids to its functions as they are first named, and lifts each in its turn.

use crate::frame::Runtime;
use crate::function::FunctionLifter;
use crate::graph::{Graph, Search};
use crate::module::Module;
use crate::places::Places;
use crate::{adapters, stubs, tables};
use anabranch_ir::build::{Builder, Registers};
use anabranch_ir::*;
use anabranch_x86::iced::{Instruction, Mnemonic};
use anabranch_x86::{Code, Context, register_file};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The ids of the functions, by their addresses.
struct Functions<'b> {
    code: Code<'b>,
    modules: &'b [Module<'b>],
    entries: BTreeMap<u64, Entry>,
    pending: VecDeque<(u64, FuncId)>,
}

pub struct Translation<'b> {
    pub runtime: Runtime<'b>,
    functions: Functions<'b>,
    /// One for each module, if it is the user's.
    places: Vec<Option<Places<'b>>>,
    /// The functions whose code is never run.
    replaced: BTreeSet<u64>,
    /// A function of the program's that is called as the one at an address begins.
    pub prologue: Option<(u64, FuncId)>,
    wide_readers: Vec<FuncId>,
    pub reads_float_flags: bool,
    /// The functions that call none, and jump to none.
    pub leaves: BTreeSet<u64>,
}

/// Gives a function the blocks that were written since the last one.
pub fn define(code: Code, function: FuncId) {
    let mut b = code.builder();
    b.program.functions[function].body = Some(b.finish(Registers::Shared, 0));
    (b.location, b.run) = Default::default();
}

/// A function that is neither the user's nor shown to them.
pub fn declare(code: Code, name: &str, signature: Signature) -> FuncId {
    let mut b = code.builder();
    let function = b.declare(name, signature);
    b.program.functions[function].library = Some(Library::Other);
    function
}

impl Functions<'_> {
    fn at(&mut self, address: u64) -> Option<FuncId> {
        if let Some(entry) = self.entries.get(&address).filter(|it| !it.is_inner) {
            return Some(entry.function);
        }
        let module = self.modules.iter().find(|it| it.instruction_at(address).is_some())?;
        let name = module
            .name_at(address)
            .map_or_else(|| format!("{}+{:#x}", module.name, address - module.bias), str::to_owned);
        let function = declare(self.code, &name, MachineCode::signature());
        self.entries.insert(address, Entry { function, is_inner: false });
        self.pending.push_back((address, function));
        Some(function)
    }
}

impl<'b> Translation<'b> {
    pub fn new(
        builder: &'b RefCell<Builder>,
        modules: &'b [Module<'b>],
        references: &'b References,
        system_call: FuncId,
    ) -> Self {
        let code = Code(builder);
        let name = Some(code.builder().text("the registers"));
        let global = Global { thread_local: true, align: 16, ..Global::of_size(name, register_file::SIZE) };
        let context =
            Context { register_file: code.builder().program.globals.push(global), references, is_users: false };
        let interpreter = declare(code, "__anabranch_interpret", MachineCode::signature());
        let runtime = Runtime { code, context, interpreter, system_call };
        stubs::interpreter(runtime);
        define(code, interpreter);
        let places = modules.iter().map(|it| it.is_user.then(|| Places::new(&mut code.builder(), it))).collect();
        let functions = Functions { code, modules, entries: BTreeMap::new(), pending: VecDeque::new() };
        let (replaced, prologue, wide_readers, reads_float_flags, leaves) = Default::default();
        Self { runtime, functions, places, replaced, prologue, wide_readers, reads_float_flags, leaves }
    }

    /// The function that starts at an address. It is lifted by [`Self::lift`].
    pub fn function_at(&mut self, address: u64) -> Option<FuncId> {
        self.functions.at(address)
    }

    /// Has a lifted function stand for the code at an address.
    pub fn replace(&mut self, address: u64, function: FuncId) {
        if self.replaced.insert(address) {
            self.functions.entries.insert(address, Entry { function, is_inner: false });
        }
    }

    /// Lifts all functions that were named, and all that those call or take the address of.
    pub fn lift(&mut self) {
        while let Some((entry, function)) = self.functions.pending.pop_front() {
            let (modules, code) = (self.functions.modules, self.runtime.code);
            let Some(index) = modules.iter().position(|it| it.is_code(entry)) else { continue };
            let (module, references) = (&modules[index], self.runtime.context.references);
            let graph = Search { module, entry, references, is_replaced: &|it| self.replaced.contains(&it) }.graph();
            self.examine(module, (entry, function), &graph);
            let context = Context { is_users: !module.has_libc, ..self.runtime.context };
            let (places, first_edge) = (self.places[index].as_mut(), code.builder().program.edges.len());
            let lifter = FunctionLifter {
                runtime: Runtime { context, ..self.runtime },
                module,
                graph: &graph,
                places,
                function_at: &mut |it| self.functions.at(it),
            };
            lifter.lift(entry, self.prologue.filter(|it| it.0 == entry).map(|it| it.1));
            define(code, function);
            let program = &mut code.builder().program;
            if program.edges.values().skip(first_edge).any(|edge| edge.user) {
                (program.functions[function].user, program.functions[function].library) = (true, None);
            }
        }
    }

    fn examine(&mut self, module: &Module, (entry, function): (u64, FuncId), graph: &Graph) {
        let instructions = || graph.blocks.values().flat_map(|it| &it.instructions);
        let has = |mnemonics: &[Mnemonic]| instructions().any(|it| mnemonics.contains(&it.mnemonic()));
        if module.has_libc && has(&[Mnemonic::Pcmpeqb, Mnemonic::Pcmpeqd, Mnemonic::Pminub, Mnemonic::Pcmpistri]) {
            self.wide_readers.push(function);
        }
        self.reads_float_flags |= module.may_read_float_flags && has(&[Mnemonic::Stmxcsr]);
        let stays = |last: &Instruction, successors: &[u64]| last.mnemonic() == Mnemonic::Ret || !successors.is_empty();
        if !has(&[Mnemonic::Call])
            && graph.blocks.values().all(|it| it.instructions.last().is_some_and(|last| stays(last, &it.successors)))
        {
            self.leaves.insert(entry);
        }
        for address in instructions().filter_map(tables::address_taken).filter(|&it| module.may_be_start(it)) {
            self.functions.at(address);
        }
        for &address in &graph.inner_entries {
            self.functions.entries.entry(address).or_insert(Entry { function, is_inner: true });
        }
    }

    pub fn finish(self, adapters: BTreeMap<SignatureId, Adapter>, executable: Option<Executable>) -> MachineCode {
        let Self {
            runtime,
            functions: Functions { code, modules, entries, .. },
            places,
            wide_readers,
            reads_float_flags,
            ..
        } = self;
        let signal_adapter = declare(code, "__anabranch_signal", Signature::of_words(4, 0));
        adapters::signal(runtime);
        define(code, signal_adapter);
        MachineCode {
            register_file: runtime.context.register_file,
            interpreter: runtime.interpreter,
            signal_adapter,
            entries,
            code: modules.iter().flat_map(|it| &it.segments).filter(|it| it.is_code).map(|it| it.addresses()).collect(),
            references: runtime.context.references.clone(),
            wide_readers,
            adapters,
            listings: places
                .iter()
                .zip(modules)
                .filter_map(|(places, module)| places.as_ref()?.listing(module))
                .collect(),
            reads_float_flags,
            executable,
        }
    }
}
