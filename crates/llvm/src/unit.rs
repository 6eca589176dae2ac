//! The module as a whole: gives ids to its symbols as they are first named, and translates each in its turn.

use crate::api::{Block, Form, Kind, Module, Value};
use crate::initializer::Image;
use crate::lower::lower;
use crate::source::Sources;
use crate::{Options, Supported, unsupported};
use anabranch_ir::build::Builder;
use anabranch_ir::names::demangle;
use anabranch_ir::*;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const ENTRY: &str = "_start_c";
pub(crate) const LIBRARY: &str = "anabranch-library";
/// What clang adds to a file with `noexcept`, without debug information.
const CLANGS_TERMINATE: &str = "__clang_call_terminate";

/// The arrays that a linker would gather, each with LLVM's own list of such functions.
const ARRAYS: [(&str, Option<&str>); 3] =
    [("preinit_array", None), ("init_array", Some("llvm.global_ctors")), ("fini_array", Some("llvm.global_dtors"))];
const DEFAULT_PRIORITY: u64 = 65535;

pub struct Unit {
    pub module: Module,
    pub options: Options,
    pub sources: Sources,
    /// What LLVM must compile, since its meaning is that of its machine code.
    pub snippets: Vec<Snippet>,
    symbols: FxHashMap<Value, Symbol>,
    /// Names that the module does not define, but that have a meaning all the same.
    supplied: FxHashMap<String, Constant>,
    block_addresses: FxHashMap<Block, u64>,
    twins: FxHashMap<Value, Operand>,
    /// For each type that some handler catches, a positive number.
    selectors: FxHashMap<Constant, u32>,
    tables: FxHashMap<Vec<Constant>, GlobalId>,
    /// Functions leave this queue in the order of their ids, which is the order that their code must have.
    pending: VecDeque<(Symbol, Value)>,
}

pub fn translate(module: Module, options: Options) -> (Program, Vec<Snippet>) {
    let (symbols, supplied, block_addresses, twins, selectors, tables, pending) = Default::default();
    let sources = Sources::new(module);
    let mut unit = Unit {
        module,
        options,
        sources,
        snippets: Vec::new(),
        symbols,
        supplied,
        block_addresses,
        twins,
        selectors,
        tables,
        pending,
    };
    let mut builder = Builder::default();
    let b = &mut builder;
    let entry = module.function(ENTRY).and_then(|entry| unit.evaluate(b, entry).ok()?.constant());
    if let Some(Constant::Address { symbol: Symbol::Function(entry), .. }) = entry {
        b.program.entry = Some(entry);
    }
    for (section, list) in ARRAYS {
        unit.gather(b, section, list);
    }
    for function in module.functions() {
        if unit.is_users(b, function) {
            unit.symbol(b, function);
        }
    }
    while let Some((symbol, value)) = unit.pending.pop_front() {
        match symbol {
            Symbol::Function(id) => b.program.functions[id].body = Some(lower(&mut unit, b, value, library_of(value))),
            Symbol::Global(id) => unit.initialize(b, id, value.initializer().map(|content| (0, content))),
        }
    }
    unit.snippets.extend(crate::lower::of_module(module));
    (builder.program, unit.snippets)
}

fn read_only(name: Option<TextId>, size: u64) -> Global {
    Global { read_only: true, ..Global::of_size(name, size) }
}

fn library_of(function: Value) -> Option<Library> {
    let is_c = function.string_attribute("anabranch-libc").is_some();
    is_library(function).then_some(if is_c { Library::C } else { Library::Other })
}

fn is_library(function: Value) -> bool {
    function.string_attribute(LIBRARY).is_some()
}

/// The linker's names of the functions, in the source file of this one, that are exempt from a sanitizer.
pub fn exemptions(function: Value, sanitizer: &str) -> Vec<String> {
    let names = function.string_attribute(&format!("anabranch-no-{sanitizer}")).unwrap_or_default();
    names.split_terminator(',').map(str::to_owned).collect()
}

fn plain_name(global: Value) -> String {
    let name = global.name();
    demangle(&name).unwrap_or(name)
}

impl Unit {
    /// A function from a system header is not the user's, unless some of the user's code was inlined into it.
    fn is_users(&mut self, b: &mut Builder, function: Value) -> bool {
        if function.is_declaration() || is_library(function) || function.name() == CLANGS_TERMINATE {
            return false;
        }
        !self.sources.is_in_system_file(b, function)
            || function.instructions().any(|inst| {
                let mut lines = Vec::new();
                self.sources.add_lines(b, inst, &mut lines);
                !lines.is_empty()
            })
    }

    pub fn selector(&mut self, ty: Constant) -> u32 {
        let next = self.selectors.len() as u32 + 1;
        *self.selectors.entry(ty).or_insert(next)
    }

    /// A read-only global that holds these words of 64 bits.
    pub fn table(&mut self, b: &mut Builder, words: Vec<Constant>) -> GlobalId {
        *self.tables.entry(words).or_insert_with_key(|words| {
            let mut table = read_only(None, 8 * words.len() as u64);
            for &word in words {
                let (offset, bits) = (table.bytes.len() as u64, Bits::ADDRESS);
                let number = match word {
                    Constant::Int { value, .. } => value as u64,
                    Constant::Address { symbol, offset: addend } => {
                        table.relocations.push(Relocation { offset, bits, symbol, addend, relative_to: None });
                        0
                    }
                };
                table.bytes.extend(number.to_le_bytes());
            }
            b.program.globals.push(table)
        })
    }

    /// The address of a function or a variable.
    pub fn address(&mut self, b: &mut Builder, global: Value) -> Constant {
        if global.is_declaration() && !self.symbols.contains_key(&global) {
            if let Some(&address) = self.supplied.get(&global.name()) {
                return address;
            }
            if global.is_absent_weak() {
                return Constant::Int { bits: Bits::ADDRESS, value: 0 };
            }
        }
        Constant::Address { symbol: self.symbol(b, global), offset: 0 }
    }

    /// A function of the C library, which is declared if the module lacks it.
    pub fn library_function(&mut self, b: &mut Builder, name: &str, signature: SignatureId) -> Operand {
        let own = self.module.function(name).and_then(|function| self.evaluate(b, function).ok()?.constant());
        let address = own.unwrap_or_else(|| {
            *self.supplied.entry(name.into()).or_insert_with(|| {
                let function = Function::declared(b.text(name), signature);
                Constant::Address { symbol: Symbol::Function(b.program.functions.push(function)), offset: 0 }
            })
        });
        b.constant(address)
    }

    /// Objects lie too far apart for a distance of 32 bits, so a table of distances gets a twin that holds addresses.
    pub fn absolute_table(&mut self, b: &mut Builder, table: Value) -> Supported<Operand> {
        if let Some(&twin) = self.twins.get(&table) {
            return Ok(twin);
        }
        let unknown = || unsupported("a relative address from outside a constant table");
        let Some(content) = table.initializer().filter(|_| table.is_read_only()) else { return unknown() };
        let (origin, mut image, original) = (self.symbol(b, table), Image::default(), self.variable(b, table));
        self.write(b, &mut image, 0, content)?;
        let is_distance = |entry: &Relocation| entry.relative_to == Some(origin) && entry.bits == Bits(32);
        if !image.relocations.iter().all(is_distance) || image.relocations.len() as u64 * 4 != original.size {
            return unknown();
        }
        let widen = |entry: &Relocation| Relocation {
            offset: entry.offset * 2,
            bits: Bits::ADDRESS,
            relative_to: None,
            ..*entry
        };
        let relocations = image.relocations.iter().map(widen).collect();
        let id = b.program.globals.push(Global { size: original.size * 2, align: 8, relocations, ..original });
        let twin = b.constant(Constant::Address { symbol: Symbol::Global(id), offset: 0 });
        self.twins.insert(table, twin);
        Ok(twin)
    }

    /// A small number that is not 0.
    pub fn block_address(&mut self, block: Block) -> u64 {
        let next = self.block_addresses.len() as u64 + 1;
        *self.block_addresses.entry(block).or_insert(next)
    }

    fn symbol(&mut self, b: &mut Builder, global: Value) -> Symbol {
        if let Some(&symbol) = self.symbols.get(&global) {
            return symbol;
        }
        let symbol = if global.kind() == Kind::Function {
            let opaque = Signature { variadic: true, ..Signature::of_words(0, 0) };
            let signature = b.signature(self.module.signature(global, global.content_type()).unwrap_or(opaque));
            let user = self.is_users(b, global);
            let returns_float = matches!(global.content_type().prototype().0.form(), Form::Float(_) | Form::Vector(..));
            let exempt = exemptions(global, "address")
                .into_iter()
                .map(|name| b.text(&demangle(&name).unwrap_or(name)))
                .collect();
            let function = Function {
                name: b.text(&plain_name(global)),
                signature,
                body: None,
                user,
                library: library_of(global),
                returns_float,
                exempt,
            };
            Symbol::Function(b.program.functions.push(function))
        } else {
            let variable = self.variable(b, global);
            Symbol::Global(b.program.globals.push(variable))
        };
        self.symbols.insert(global, symbol);
        if !global.is_declaration() {
            self.pending.push_back((symbol, global));
        }
        symbol
    }

    fn variable(&mut self, b: &mut Builder, global: Value) -> Global {
        let (ty, variable) = (global.content_type(), self.module.global_variable(global));
        let name = variable.and_then(|variable| self.module.variable_name(variable));
        let name = name.or_else(|| Some(plain_name(global)).filter(|name| !global.is_private() && !name.is_empty()));
        Global {
            name: name.map(|name| b.text(&name)),
            size: self.module.size_of(ty),
            align: if global.alignment() == 0 { self.module.align_of(ty) } else { global.alignment() },
            read_only: global.is_read_only(),
            thread_local: global.is_thread_local(),
            defined: !global.is_declaration(),
            has_restricted_values: variable.is_some_and(|variable| self.module.has_restricted_values(variable)),
            bytes: Vec::new(),
            relocations: Vec::new(),
            address: None,
            declared: variable.and_then(|variable| self.sources.variable_location(b, variable)),
        }
    }

    /// A global whose contents no linker could work out is left undefined, which stops the paths that touch it.
    fn initialize(&mut self, b: &mut Builder, id: GlobalId, contents: impl IntoIterator<Item = (u64, Value)>) {
        let mut image = Image::default();
        let written = contents.into_iter().try_for_each(|(offset, content)| self.write(b, &mut image, offset, content));
        let global = &mut b.program.globals[id];
        match written {
            Ok(()) => (global.bytes, global.relocations) = (image.bytes, image.relocations),
            Err(_) => global.defined = false,
        }
    }

    /// Makes one of the arrays of functions that run before and after `main`, and the symbols for its two ends.
    fn gather(&mut self, b: &mut Builder, section: &str, list: Option<&str>) {
        let mut entries = Vec::new();
        for variable in self.module.variables() {
            let Some(content) = variable.initializer() else { continue };
            if list.is_some_and(|list| variable.name() == list) {
                let records = (0..content.ty().members().unwrap_or(0)).filter_map(|index| content.member(index));
                entries.extend(records.filter_map(|record| record.member(0)?.small_int().zip(record.member(1))));
            } else if let Some(suffix) = variable.section().strip_prefix('.').and_then(|s| s.strip_prefix(section)) {
                entries.push((suffix.trim_start_matches('.').parse().unwrap_or(DEFAULT_PRIORITY), content));
            }
        }
        entries.retain(|(_, content)| content.kind() != Kind::Zero);
        entries.sort_by_key(|&(priority, _)| priority);

        let (mut size, mut contents) = (0u64, Vec::new());
        for (_, content) in entries {
            contents.push((size, content));
            size = size.saturating_add(self.module.size_of(content.ty()));
        }
        let name = Some(b.text(&format!(".{section}")));
        let id = b.program.globals.push(read_only(name, size));
        for (end, offset) in [("start", 0), ("end", size as i64)] {
            self.supplied
                .insert(format!("__{section}_{end}"), Constant::Address { symbol: Symbol::Global(id), offset });
        }
        self.initialize(b, id, contents);
    }
}
