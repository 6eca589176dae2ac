//! What a program has beside its IR if some of that was lifted from machine code.
//!
//! A lifted function takes the sixteen general registers, the address at which it is entered, and the address that it is
//! expected to return to. It returns the registers. Its frame holds no other state of the processor, so frames only
//! predict where returns go: the real stack is in memory, and any frame can be dropped.

use crate::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::ops::Range;

/// For a field of an instruction, by its address, the symbol of the bitcode and the addend that it stands for. A field that
/// has none is one that no address can be given to.
pub type References = BTreeMap<u64, Option<(Symbol, i64)>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineCode {
    pub register_file: GlobalId,
    /// The lifted function for any address. It executes one instruction at a time, until it comes to an entry.
    pub interpreter: FuncId,
    /// Takes the three arguments of a signal's handler, and then its address.
    pub signal_adapter: FuncId,
    pub entries: BTreeMap<u64, Entry>,
    /// The addresses that were lifted from. They must not change.
    pub code: Vec<Range<u64>>,
    pub references: References,
    /// The functions of the C library that read whole vectors past the end of a string.
    pub wide_readers: Vec<FuncId>,
    pub adapters: BTreeMap<SignatureId, Adapter>,
    /// The user's code that has no line of source. A location in one of these files has an address for its line.
    pub listings: BTreeMap<FileId, Listing>,
    pub reads_float_flags: bool,
    /// There is none if the machine code is only a part of a program that has bitcode.
    pub executable: Option<Executable>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub function: FuncId,
    /// Whether it lies inside the function, as a landing pad does.
    pub is_inner: bool,
}

/// The functions that stand between bitcode with one signature and machine code.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Adapter {
    /// Takes the parameters, and then the address of the machine code.
    pub inward: Option<FuncId>,
    /// A lifted function, which is entered with the address of the bitcode's function.
    pub outward: FuncId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub start: u32,
    pub bytes: Vec<u8>,
}

/// A whole program, which is loaded by its own loader.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Executable {
    pub path: String,
    pub bytes: Vec<u8>,
    /// The host's files and folders that the loader looks at.
    pub views: Vec<String>,
    pub modules: Vec<Module>,
    /// Whether `malloc` was found, and is the engine's.
    pub checks_heap: bool,
}

/// A file whose code was lifted for one address, and so is mapped there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Module {
    pub start: u64,
    pub size: u64,
    pub file_size: u64,
    pub digest: u64,
}

impl Module {
    pub fn digest(file: &[u8]) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(file);
        hasher.finish()
    }
}

impl MachineCode {
    /// The number of the general registers. The parameters after them are the two addresses.
    pub const REGISTERS: usize = 16;
    pub const EXPECTED_RETURN: usize = Self::REGISTERS + 1;
    /// The return address of a call from bitcode.
    pub const OUTSIDE: u64 = 16;
    /// What a function is expected to return to if no frame can take its return. It is no address.
    pub const NO_RETURN: u64 = 0xa5a5_5a5a_a5a5_5a5a;
    /// The registers that a function keeps for its caller: RBX, RSP, RBP, and R12 to R15.
    pub const PRESERVED: [usize; 7] = [3, 4, 5, 12, 13, 14, 15];
    /// The register of a function's result, and those of the arguments that most functions have.
    pub const RESULT: usize = 0;
    pub const FIRST_ARGUMENTS: [usize; 3] = [7, 6, 2];

    pub fn signature() -> Signature {
        Signature::of_words(Self::REGISTERS + 2, Self::REGISTERS)
    }

    pub(crate) fn is_valid(&self, program: &Program) -> bool {
        let has_body = |function: FuncId| program.functions.get(function).is_some_and(|it| it.body.is_some());
        let is_lifted =
            |it: FuncId| has_body(it) && program.signatures[program.functions[it].signature] == Self::signature();
        let mut symbols = self.references.values().flatten().map(|it| it.0).chain([Symbol::Global(self.register_file)]);
        let outward = self.adapters.values().map(|it| it.outward);
        self.entries.values().map(|it| it.function).chain(outward).chain([self.interpreter]).all(is_lifted)
            && self.adapters.values().filter_map(|it| it.inward).chain([self.signal_adapter]).all(has_body)
            && symbols.all(|it| program.valid_symbol(it).is_ok())
    }
}

impl Program {
    pub fn executable(&self) -> Option<&Executable> {
        self.machine_code.as_ref()?.executable.as_ref()
    }

    /// Whether a call with this signature is one of a lifted function.
    pub fn is_lifted(&self, signature: SignatureId) -> bool {
        self.machine_code.as_ref().is_some_and(|it| self.functions[it.interpreter].signature == signature)
    }
}

macro_rules! services {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A function of the engine's that stands for a part of the processor. Each takes a word and returns one, unless it says otherwise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Service { $($(#[$doc])* $variant,)* }

        impl Service {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => concat!("__anabranch_", $name),)* }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name.strip_prefix("__anabranch_")? { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

services! {
    /// From the lowest bit up, it has MXCSR and the control word of the x87 in 16 bits each, and then the flags of the x87.
    GetFloatEnvironment "float_environment",
    SetFloatEnvironment "set_float_environment",
    /// These two are told whether it is the user's code that asks.
    Identify "identify",
    ReadTimestamp "read_timestamp",
    /// It is told whether the quotient fits its register.
    CheckQuotient "check_quotient",
    /// For a return that does not go where it was expected to. It takes whether that is a bug, and the target.
    CheckReturn "check_return",
    /// From an address of machine code to that of the lifted function which executes it.
    Resolve "resolve",
    /// Returns the top of a new stack, which the second takes back.
    NewStack "new_stack",
    FreeStack "free_stack",
    /// Executes one instruction. It takes the parameters of a lifted function, a word that says which flags are known, and the six
    /// flags. It returns the registers, the flags, what is left to do and its address, that word, and the next instruction's address.
    Step "interpret_instruction",
}

/// A function in LLVM's text around one piece of inline assembly or one intrinsic. It takes the address of a block of memory
/// that has the arguments and gets the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snippet {
    pub function: String,
    /// What to call it if it does not compile.
    pub description: String,
    pub definition: String,
    /// Each line may be another snippet's too.
    pub declarations: Vec<String>,
}

impl Snippet {
    /// The start of each one's name.
    pub const PREFIX: &str = "__anabranch_assembly_";
}
