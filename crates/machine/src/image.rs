//! A program made ready to run: its constants as values, its globals in memory, and the functions that the engine is.

use crate::Value;
use crate::address::{MAX_OBJECT, Window, function_address};
use crate::builtins::Builtin;
use crate::flow::Flow;
use crate::memory::{Bytes, Memory, Object, Offset, Origin, Protection, width_of};
use anabranch_expr::Width;
use anabranch_ir::{Bits, Constant, FuncId, GlobalId, Program, Symbol};
use cranelift_entity::{EntityRef, PrimaryMap};

pub struct Image<'p> {
    pub program: &'p Program,
    pub(crate) constants: Vec<Value>,
    pub(crate) builtins: PrimaryMap<FuncId, Option<Builtin>>,
    pub(crate) memory: Memory,
    pub(crate) flows: PrimaryMap<FuncId, Flow>,
    /// An interpreter has none.
    pub(crate) has_user_code: bool,
}

#[inline(always)]
pub fn width(bits: Bits) -> Width {
    Width::new(bits.0.into())
}

pub fn global_address(program: &Program, global: GlobalId) -> u64 {
    Window::of_global(global).base(program.globals[global].align.into())
}

fn symbol_address(program: &Program, symbol: Symbol) -> u64 {
    match symbol {
        Symbol::Function(function) => function_address(function),
        Symbol::Global(global) => global_address(program, global),
    }
}

fn load_global(program: &Program, id: GlobalId) -> Object {
    let global = &program.globals[id];
    // An access to a global that is missing or too large is out of these bounds, and is explained then.
    let size = if global.defined && global.size <= MAX_OBJECT { global.size } else { 0 };
    let mut object = Object::new(global_address(program, id), size, Origin::Global(id));
    if global.read_only {
        object.protection = Protection::Read;
    }
    if global.bytes.len() as u64 <= size {
        object.contents.splice(&Offset::Known(0), &Bytes::from(global.bytes.clone()));
    }
    for relocation in global.relocations.iter().filter(|it| it.offset.saturating_add(it.bits.bytes()) <= size) {
        let from = relocation.relative_to.map_or(0, |symbol| symbol_address(program, symbol));
        let bits = symbol_address(program, relocation.symbol).wrapping_add_signed(relocation.addend).wrapping_sub(from);
        let bytes = relocation.bits.bytes() as usize;
        object.contents.write(&Offset::Known(relocation.offset), bytes, Value::constant(width_of(bytes), bits.into()));
    }
    object
}

impl<'p> Image<'p> {
    pub fn new(program: &'p Program) -> Self {
        let constants = program.constants.values().map(|constant| match *constant {
            Constant::Int { bits, value } => Value::constant(width(bits), value),
            Constant::Address { symbol, offset } => {
                Value::from(symbol_address(program, symbol)).offset(&Value::from(offset as u64))
            }
        });
        let builtins = program.functions.values().map(|function| match function.body {
            Some(_) => None,
            None => Builtin::named(&program.texts[function.name]),
        });
        let mut memory = Memory::default();
        for id in (0..program.globals.len()).map(GlobalId::new) {
            memory.insert(load_global(program, id));
        }
        let flows = program.functions.keys().map(|_| Flow::default()).collect();
        let has_user_code = program.functions.values().any(|function| function.user);
        Self { program, constants: constants.collect(), builtins: builtins.collect(), memory, flows, has_user_code }
    }

    pub fn global_address(&self, global: GlobalId) -> u64 {
        global_address(self.program, global)
    }

    pub fn name(&self, function: FuncId) -> &str {
        &self.program.texts[self.program.functions[function].name]
    }
}
