//! A whole linked program: code, functions, globals, and the tables that instructions refer to.

use crate::*;
use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// The code of all functions, each of them contiguous.
    pub code: PrimaryMap<Pc, Inst>,
    /// Where each instruction of `code` comes from.
    pub code_locations: PrimaryMap<Pc, Option<LocationId>>,
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub constants: PrimaryMap<ConstId, Constant>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub calls: PrimaryMap<CallId, CallSite>,
    /// Holds no duplicates, so equal signatures have equal ids.
    pub signatures: PrimaryMap<SignatureId, Signature>,
    pub switches: PrimaryMap<SwitchId, SwitchTable>,
    /// The operands of all `Return` instructions.
    pub returned: Vec<Operand>,
    pub edges: PrimaryMap<EdgeId, Edge>,
    pub locations: PrimaryMap<LocationId, Location>,
    pub files: PrimaryMap<FileId, SourceFile>,
    /// In the order of the code.
    pub bindings: Vec<Binding>,
    pub texts: PrimaryMap<TextId, String>,
    /// Where a process starts. It takes the address of `argc`, which `argv`, `envp` and `auxv` follow.
    pub entry: Option<FuncId>,
    pub machine_code: Option<MachineCode>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// The name that the linker knows, demangled if it is one of C++ or Rust.
    pub name: TextId,
    pub signature: SignatureId,
    /// `None` for a function that the engine supplies, or that is missing.
    pub body: Option<Body>,
    /// The user's own code, as opposed to a library that Anabranch brings or a template from its headers.
    pub user: bool,
    /// The library of ours that it is a part of. A native run has the system's in its place.
    pub library: Option<Library>,
    /// Whether its result comes back in an SSE register, which only a native call needs to know.
    pub returns_float: bool,
    /// The source's names of the functions in its file that are exempt from AddressSanitizer. Any may be inlined here.
    pub exempt: Vec<TextId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Library {
    C,
    /// That of C++, or a generated harness.
    Other,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Body {
    pub start: Pc,
    /// One past the last instruction.
    pub end: Pc,
    /// The size of a frame. The parameters arrive in its first registers.
    pub registers: u32,
    /// The least that a native frame takes, in bytes, beside the objects of `Allocate`.
    pub native_frame: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Bits>,
    pub results: Vec<Bits>,
    pub variadic: bool,
    /// Where machine code has each parameter, and then each result.
    pub passing: Vec<Passing>,
}

impl Signature {
    pub fn of_words(parameters: usize, results: usize) -> Self {
        let passing = vec![Passing::Integer; parameters + results];
        Self {
            parameters: vec![Bits::ADDRESS; parameters],
            results: vec![Bits::ADDRESS; results],
            variadic: false,
            passing,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    /// What the caller takes the callee's signature to be. The two may differ.
    pub signature: SignatureId,
    pub arguments: Vec<Argument>,
    /// One register for each result of the signature, or none if the caller uses no result.
    pub results: Vec<Reg>,
    /// Without one, an exception ends the caller's frame as well.
    pub landing: Option<Box<Landing>>,
}

/// Where a call goes on if an exception comes out of it and stops at this frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landing {
    pub to: Pc,
    /// Gets the exception's address.
    pub exception: Reg,
    /// Gets the selector (32 bits) of the clause that was chosen, or 0 for a cleanup.
    pub selector: Reg,
    pub catching: Catching,
}

/// Which exceptions stop at a landing.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Catching {
    /// All do that have a handler further out.
    pub cleanup: bool,
    /// A table from which the program's own runtime tells whether this is the handler.
    pub clauses: Option<GlobalId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub value: Operand,
    pub bits: Bits,
    pub passing: Passing,
}

/// How x86-64 passes an argument, which decides where `va_arg` looks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passing {
    /// In general registers, while they last.
    Integer,
    /// The same, extended with its sign. Only a signature tells this from the last.
    Signed,
    /// In an SSE register, while they last. `size` is that of the whole float or vector, in bytes.
    Sse { size: u8 },
    /// A further lane of the vector that the last `Sse` began.
    Lane,
    /// On the stack, aligned to 16 bytes: an 80-bit float.
    Stack,
    /// The address of a structure that is copied to the stack. A callee copies its named parameters itself.
    ByValue { size: u32, align: u32 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SwitchTable {
    /// Sorted by value. Cases that lead to the same block have the same edge.
    pub cases: Vec<(u128, Successor)>,
    pub default: Successor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Successor {
    pub to: Pc,
    pub edge: EdgeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    Function(FuncId),
    Global(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    Int { bits: Bits, value: u128 },
    Address { symbol: Symbol, offset: i64 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    /// The name in the source, or the linker's. `None` for a literal.
    pub name: Option<TextId>,
    pub size: u64,
    pub align: u32,
    pub read_only: bool,
    pub thread_local: bool,
    /// False for a variable that the program declares and nothing defines.
    pub defined: bool,
    /// Whether its declared type has a `bool` or an enumeration in it.
    pub has_restricted_values: bool,
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub declared: Option<LocationId>,
    /// Only the image of machine code has a fixed one.
    pub address: Option<u64>,
}

impl Global {
    /// One that a front end makes for itself. It is writable, and holds zeros.
    pub fn of_size(name: Option<TextId>, size: u64) -> Self {
        let (bytes, relocations, declared, address) = Default::default();
        let (read_only, thread_local, has_restricted_values) = Default::default();
        Self {
            name,
            size,
            align: 8,
            read_only,
            thread_local,
            defined: true,
            has_restricted_values,
            bytes,
            relocations,
            declared,
            address,
        }
    }
}

impl Function {
    /// One without a body, which is not the user's.
    pub fn declared(name: TextId, signature: SignatureId) -> Self {
        Self { name, signature, body: None, user: false, library: None, returns_float: false, exempt: Vec::new() }
    }
}

/// Bytes of a global that depend on addresses: `symbol + addend - relative_to`, truncated to `bits`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub bits: Bits,
    pub symbol: Symbol,
    pub addend: i64,
    pub relative_to: Option<Symbol>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    pub name: Option<TextId>,
    pub size: u64,
    pub align: u32,
    /// Whether a pointer to it might outlive its frame.
    pub escapes: bool,
    pub placement: Placement,
    /// Whether its declared type has a `bool` or an enumeration in it.
    pub has_restricted_values: bool,
    pub declared: Option<LocationId>,
}

impl Local {
    /// One that the translation makes for itself.
    pub fn temporary(size: u64, align: u32) -> Self {
        let (placement, has_restricted_values) = (Placement::Anywhere, false);
        Self { name: None, size, align, escapes: false, declared: None, placement, has_restricted_values }
    }
}

/// What a program expects of a local's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    Anywhere,
    /// It may use the address to learn how deep the stack is.
    OnStack,
    /// The same, and the local stands for the saved registers that `__builtin_frame_address` points to.
    Frame,
}

impl Program {
    /// The function whose body holds `pc`. This is a search: keep it off hot paths.
    pub fn function_at(&self, pc: Pc) -> Option<FuncId> {
        let holds = |function: &Function| function.body.is_some_and(|body| (body.start..body.end).contains(&pc));
        self.functions.iter().find(|(_, function)| holds(function)).map(|(id, _)| id)
    }
}
