//! A program made ready to run: its constants as values, its globals in memory, and the functions that the engine is.

use crate::Value;
use crate::builtins::Builtin;
use crate::concurrency::Role;
use crate::flow::Flow;
use anabranch_expr::Width;
use anabranch_ir::{Bits, Constant, FuncId, GlobalId, Program, Symbol};
use anabranch_memory::address::{MAX_OBJECT, Region, SizeClass, Window, function_address};
use anabranch_memory::{Blank, Bytes, Memory, Object, Offset, Origin, Restriction, width_of};
use cranelift_entity::{EntityRef, PrimaryMap};
use std::sync::OnceLock;

pub struct Image<'p> {
    pub program: &'p Program,
    pub(crate) constants: Vec<Value>,
    pub(crate) builtins: PrimaryMap<FuncId, Option<Builtin>>,
    addresses: Addresses,
    pub(crate) memory: Memory,
    pub(crate) flows: PrimaryMap<FuncId, Flow>,
    /// An interpreter has none.
    pub(crate) has_user_code: bool,
    /// Machine code has no such marks, and nor has a program that an earlier release has built.
    pub(crate) has_marked_libc: bool,
    pub(crate) reads_float_flags: bool,
    roles: OnceLock<Vec<Role>>,
    pub(crate) tries_locks: OnceLock<bool>,
    pub(crate) no_stack: triomphe::Arc<Vec<anabranch_ir::Pc>>,
}

#[inline(always)]
pub fn width(bits: Bits) -> Width {
    Width::new(bits.0.into())
}

/// The address of each global, and the size that it has in memory.
struct Addresses(PrimaryMap<GlobalId, (u64, u64)>);

impl Addresses {
    /// An access to a global that is missing or too large is out of its bounds, and is explained then.
    fn new(program: &Program) -> Self {
        // The first window of each class is taken, or near null.
        let mut last = [Window::SCRATCH.0, 0, 0];
        let places = program.globals.values().map(|global| {
            if let Some(address) = global.address {
                return (address, global.size);
            }
            let (mut size, align) = (if global.defined { global.size } else { 0 }, global.align.into());
            let mut class = SizeClass::of(size, align);
            if size > MAX_OBJECT || last[class as usize] + 1 == class.count(Region::Static) {
                (size, class) = (0, SizeClass::Small);
            }
            last[class as usize] += 1;
            (Window::within(Region::Static, class, last[class as usize]).base(align.min(class.largest() / 8)), size)
        });
        Self(places.collect())
    }

    fn of(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Function(function) => function_address(function),
            Symbol::Global(global) => self.0[global].0,
        }
    }
}

fn load_global(program: &Program, addresses: &Addresses, id: GlobalId) -> Object {
    let (global, (base, size)) = (&program.globals[id], addresses.0[id]);
    let mut object =
        Object { read_only: global.read_only, ..Object::new(base, size, Origin::Global(id), Blank::Zeros) };
    if global.bytes.len() as u64 <= size {
        object.contents.splice(&Offset::Known(0), &Bytes::from(global.bytes.clone()));
    }
    if global.address.is_some() {
        object.contents.is_segment = true;
        for code in program.machine_code.iter().flat_map(|it| &it.code) {
            object.zones.set(code.start - base..code.end - base, Some(Restriction::ReadOnly));
        }
    }
    for relocation in global.relocations.iter().filter(|it| it.offset.saturating_add(it.bits.bytes()) <= size) {
        let from = relocation.relative_to.map_or(0, |symbol| addresses.of(symbol));
        let bits = addresses.of(relocation.symbol).wrapping_add_signed(relocation.addend).wrapping_sub(from);
        let bytes = relocation.bits.bytes() as usize;
        object.contents.write(&Offset::Known(relocation.offset), bytes, Value::constant(width_of(bytes), bits.into()));
    }
    object
}

impl<'p> Image<'p> {
    pub fn new(program: &'p Program) -> Self {
        let addresses = Addresses::new(program);
        let constants = program.constants.values().map(|constant| match *constant {
            Constant::Int { bits, value } => Value::constant(width(bits), value),
            Constant::Address { symbol, offset } => {
                Value::from(addresses.of(symbol)).offset(&Value::from(offset as u64))
            }
        });
        let builtins = program.functions.values().map(|function| match function.body {
            Some(_) => None,
            None => Builtin::named(&program.texts[function.name]),
        });
        let mut memory = Memory::default();
        for id in (0..program.globals.len()).map(GlobalId::new) {
            memory.insert(load_global(program, &addresses, id));
        }
        if let Some(machine_code) = program.machine_code.as_ref().filter(|it| it.executable.is_none()) {
            memory.executable = machine_code.code.clone().into();
        }
        let flows = program.functions.keys().map(|_| Flow::default()).collect();
        let has_user_code = program.functions.values().any(|function| function.user);
        let (constants, builtins) = (constants.collect(), builtins.collect());
        let has_marked_libc = program.executable().is_none()
            && program.functions.values().any(|function| function.library == Some(anabranch_ir::Library::C));
        let (roles, tries_locks, no_stack) = Default::default();
        Self {
            program,
            constants,
            builtins,
            addresses,
            memory,
            flows,
            has_user_code,
            has_marked_libc,
            reads_float_flags: crate::float_environment::reads_flags(program),
            roles,
            tries_locks,
            no_stack,
        }
    }

    pub(crate) fn roles(&self) -> &[Role] {
        self.roles.get_or_init(|| Role::of_all(self.program))
    }

    pub(crate) fn address_of(&self, symbol: Symbol) -> u64 {
        self.addresses.of(symbol)
    }

    pub fn global_address(&self, global: GlobalId) -> u64 {
        self.addresses.of(Symbol::Global(global))
    }

    pub fn name(&self, function: FuncId) -> &str {
        &self.program.texts[self.program.functions[function].name]
    }
}
