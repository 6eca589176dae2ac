//! Machine code as a part of a program in bitcode: objects, libraries, and what inline assembly was compiled to.

use crate::adapters::{self, Callee};
use crate::identify::{self, File, loaded};
use crate::layout::{Image, Part, Placement, needs_low_addresses, public};
use crate::module::{Module, Segment};
use crate::translation::{Translation, declare, define};
use crate::{Result, stubs};
use anabranch_ir::build::{Builder, Exit};
use anabranch_ir::names::demangle;
use anabranch_ir::*;
use anabranch_memory::address::{MAX_OBJECT, Window};
use anabranch_x86::Code;
use object::{Object, ObjectSymbol, SymbolKind};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// The variable that has the address of each symbol that the parts need, and the function that runs their constructors.
const IMPORTS: &str = "__anabranch_imports";
const CONSTRUCT: &str = "__anabranch_construct";
/// Where a program that is not position-independent starts.
const LOW_START: u64 = 0x40_0000;

/// The program's symbols by their names. One without a definition comes first, and else a function before a variable.
fn symbols(program: &Program, imports: &[String]) -> BTreeMap<String, Symbol> {
    let globals = program.globals.iter().filter_map(|(id, it)| Some((it.name?, Symbol::Global(id), it.defined)));
    let mut all: Vec<_> = globals
        .chain(program.functions.iter().map(|(id, it)| (it.name, Symbol::Function(id), it.body.is_some())))
        .collect();
    all.sort_by_key(|it| !it.2);
    let mut symbols: BTreeMap<_, _> = all.into_iter().map(|it| (program.texts[it.0].clone(), it.1)).collect();
    if let Some(&Symbol::Global(table)) = symbols.get(IMPORTS) {
        let entries = program.globals[table].relocations.iter();
        symbols.extend(entries.filter_map(|it| Some((imports.get(it.offset as usize / 8)?.clone(), it.symbol))));
    }
    symbols
}

fn module<'d>(part: &Part, file: &File<'d>, placement: &Placement, image: &'d Image) -> Module<'d> {
    let (name, is_user) = (part.path.to_string_lossy().into_owned(), !part.path.as_os_str().is_empty());
    if loaded(file).next().is_some() {
        return Module { is_user, may_read_float_flags: true, ..Module::linked(name, file, placement.start) };
    }
    let segment = |(addresses, is_code): &(std::ops::Range<u64>, bool)| {
        let bytes = &image.bytes[(addresses.start - image.start) as usize..(addresses.end - image.start) as usize];
        Segment { start: addresses.start, bytes, is_code: *is_code }
    };
    let segments = placement.sections.values().map(segment).collect();
    let mut module =
        Module { name, is_user, may_read_float_flags: true, bias: placement.start, segments, ..Module::default() };
    for symbol in file.symbols().filter(|it| it.kind() == SymbolKind::Text || it.is_global()) {
        if let Some(address) = placement.address_of(&symbol).filter(|&it| module.is_code(it)) {
            module.name_function(address, symbol.size(), symbol.name().unwrap_or_default());
        }
    }
    module
}

/// Has each use of a variable that the bitcode only declares go to its place in the image.
fn bind_variable(program: &mut Program, variable: GlobalId, (image, place): (GlobalId, i64)) {
    let bind = |symbol: &mut Symbol, offset: &mut i64| {
        if *symbol == Symbol::Global(variable) {
            (*symbol, *offset) = (Symbol::Global(image), *offset + place);
        }
    };
    for constant in program.constants.values_mut() {
        if let Constant::Address { symbol, offset } = constant {
            bind(symbol, offset);
        }
    }
    program.globals.values_mut().flat_map(|it| &mut it.relocations).for_each(|it| bind(&mut it.symbol, &mut it.addend));
}

/// For each signature, the adapters for calls through pointers in both directions.
fn all_adapters(translation: &Translation, signatures: Vec<(SignatureId, bool)>) -> BTreeMap<SignatureId, Adapter> {
    let (runtime, code) = (translation.runtime, translation.runtime.code);
    let adapter = |(id, is_called): (SignatureId, bool)| {
        let signature = code.builder().program.signatures[id].clone();
        let outward = declare(code, "__anabranch_call_out", MachineCode::signature());
        adapters::outward(runtime, id);
        define(code, outward);
        let inward = (is_called && !signature.variadic).then(|| {
            let mut longer = signature.clone();
            longer.passing.insert(signature.parameters.len(), Passing::Integer);
            longer.parameters.push(Bits::ADDRESS);
            let function = declare(code, "__anabranch_call_in", longer);
            adapters::inward(runtime, &signature, Callee::Given);
            define(code, function);
            function
        });
        (id, Adapter { inward, outward })
    };
    signatures.into_iter().map(adapter).collect()
}

/// Each signature of a function or of a call through a pointer, with whether it is the second.
fn signatures(program: &Program) -> Vec<(SignatureId, bool)> {
    let called = program.code.values().filter_map(|it| {
        if let Inst::CallIndirect { site, .. } = *it { Some(program.calls[site].signature) } else { None }
    });
    let called: BTreeSet<_> = called.collect();
    program.signatures.keys().map(|id| (id, called.contains(&id))).collect()
}

fn construct(translation: &mut Translation, function: FuncId, constructors: &[u64]) {
    let (runtime, code) = (translation.runtime, translation.runtime.code);
    let (block, _) = stubs::begin(runtime, 1);
    let stack = code.ask(Service::NewStack, code.word(0)).offset(-4096);
    let mut lifter = stubs::on_stack(runtime, block, stack);
    stubs::set_thread_pointer(&mut lifter);
    constructors.iter().for_each(|&it| stubs::call_in(runtime, &mut lifter, None, code.word(it)));
    code.ask(Service::FreeStack, stack);
    code.builder().exit(block, Exit::Return(Vec::new()), Vec::new());
    define(code, function);
}

/// Gives a function that could not be compiled a body which says so.
fn refuse(code: Code, function: FuncId, what: &str) {
    let block = code.builder().block();
    code.builder().parameter(block);
    code.unsupported(what);
    code.builder().exit(block, Exit::Unreachable, Vec::new());
    define(code, function);
}

/// Links the parts into a program. One without a path is made of the program's inline assembly. `imports` are the names in the
/// program's table of them, and `refused` has the assembly that did not compile, by its function.
pub fn link_objects(
    mut program: Program,
    parts: &[Part],
    imports: &[String],
    refused: &[(String, String)],
) -> Result<Program> {
    let files = parts.iter().map(|it| identify::parse(&it.path, &it.bytes)).collect::<Result<Vec<_>>>()?;
    let (symbols, signatures) = (symbols(&program, imports), signatures(&program));
    let named = |name: &str| symbols.get(name).or_else(|| symbols.get(&demangle(name)?)).copied();
    let start = if files.iter().any(needs_low_addresses) { LOW_START } else { Window::module_start(0, MAX_OBJECT / 8) };
    let image = Image::link(parts, start, &named)?;
    let modules: Vec<_> =
        (0..parts.len()).map(|it| module(&parts[it], &files[it], &image.placements[it], &image)).collect();

    let name = Some(program.texts.push("the data of machine code".into()));
    let (bytes, relocations) = (image.bytes.clone(), image.relocations.clone());
    let global = program.globals.push(Global {
        address: Some(start),
        bytes,
        relocations,
        ..Global::of_size(name, image.bytes.len() as u64)
    });
    let builder = RefCell::new(Builder::extending(program));
    let system_call = builder.borrow_mut().external("__anabranch_syscall", Signature::of_words(7, 1));
    let mut translation = Translation::new(&builder, &modules, &image.references, system_call);
    let (code, mut bound) = (translation.runtime.code, Vec::new());
    image.add_thread_locals(&mut code.builder().program.globals[translation.runtime.context.register_file]);
    for (name, &address) in &image.definitions {
        match named(name) {
            Some(Symbol::Global(id)) if !code.builder().program.globals[id].defined => {
                bind_variable(&mut code.builder().program, id, (global, address.wrapping_sub(start) as i64));
            }
            Some(Symbol::Function(id))
                if code.builder().program.functions[id].body.is_none()
                    && bound.iter().all(|it: &(_, _, _)| it.0 != id) =>
            {
                bound.extend(
                    translation
                        .function_at(address)
                        .map(|lifted| (id, (address, lifted), name.starts_with(Snippet::PREFIX))),
                );
            }
            _ => {}
        }
    }
    for module in modules.iter().filter(|it| it.is_user) {
        module.names.keys().chain(module.extents.keys()).for_each(|&it| _ = translation.function_at(it));
    }
    translation.lift();

    let is_small = |&(_, (address, _), is_assembly): &(FuncId, (u64, FuncId), bool)| {
        is_assembly && translation.leaves.contains(&address)
    };
    for it @ &(function, (address, lifted), _) in &bound {
        let signature = {
            let program = &code.builder().program;
            program.signatures[program.functions[function].signature].clone()
        };
        adapters::inward(
            translation.runtime,
            &signature,
            if is_small(it) { Callee::Leaf } else { Callee::At }(address, lifted),
        );
        define(code, function);
        code.builder().program.functions[function].library = Some(Library::Other);
    }
    let has_pointers = !bound.iter().all(is_small)
        || files.iter().flat_map(public).any(|it| !it.name().is_ok_and(|it| it.starts_with(Snippet::PREFIX)));
    let adapters = all_adapters(&translation, if has_pointers { signatures } else { Vec::new() });
    if let Some(Symbol::Function(function)) = named(CONSTRUCT) {
        construct(&mut translation, function, &image.constructors);
    }
    for (name, what) in refused {
        if let Some(Symbol::Function(function)) = named(name) {
            refuse(code, function, what);
        }
    }
    let machine_code = translation.finish(adapters, None);
    Ok(Program { machine_code: Some(machine_code), ..builder.take().program })
}
