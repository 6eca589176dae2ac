//! Inline assembly, and the intrinsics that stand for instructions. Each becomes the call of a [`Snippet`], which LLVM compiles
//! and the front end for machine code lifts. So an instruction's meaning is written only once.

use super::*;
use crate::api::{Form, Kind};

/// The groups of `llvm.x86` that the lifter's processor has.
const FAMILIES: [&str; 15] = [
    "mmx",
    "sse",
    "sse2",
    "sse3",
    "ssse3",
    "sse41",
    "sse42",
    "addcarry",
    "subborrow",
    "flags",
    "rdtsc",
    "fxsave",
    "fxsave64",
    "fxrstor",
    "fxrstor64",
];
const ATTRIBUTES: &str = r#"nounwind "target-cpu"="x86-64-v2""#;
/// The constraints under which an operand is named in the text, and is in no register.
const SYMBOLIC: [&str; 5] = ["i", "n", "s", "X", "^Ws"];

/// Whether an intrinsic can be compiled by itself. One that is not the processor's must be a function of its numbers alone.
pub(super) fn has_machine_code(call: Value, name: &str) -> bool {
    let is_numeric = |ty: Type| {
        matches!(ty.form(), Form::Int(_) | Form::Float(_))
            || matches!(ty.form(), Form::Vector(it, _) if it.form() != Form::Pointer)
    };
    match name.strip_prefix("x86.") {
        Some(rest) => FAMILIES.contains(&rest.split('.').next().unwrap_or_default()),
        None => is_numeric(call.ty()) && call.arguments().all(|it| is_numeric(it.ty())),
    }
}

fn quoted(text: &str) -> String {
    let escape =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("\\{byte:02X}") };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// For the assembly outside any function, which may define some.
pub fn of_module(module: Module) -> Option<Snippet> {
    let definition = format!("module asm {}", quoted(&Some(module.assembly()).filter(|it| !it.trim().is_empty())?));
    Some(Snippet { function: String::new(), description: String::new(), definition, declarations: Vec::new() })
}

/// Makes the call, stores its result at `offset` in the block, and returns the number of the successor.
fn body(ty: Type, call: &str, offset: u64, successors: usize) -> String {
    let (name, store) = match ty.form() {
        Form::Void => ("", String::new()),
        _ => ("%r = ", format!("store {ty} %r, ptr %result, align 1\n")),
    };
    let labels: Vec<_> = (1..successors).map(|it| format!("label %exit{it}")).collect();
    let call = match successors {
        1 => format!("call {call}\nbr label %exit0"),
        _ => format!("callbr {call} to label %exit0 [{}]", labels.join(", ")),
    };
    let exits: String = (0..successors).map(|it| format!("exit{it}:\n{store}ret i64 {it}\n")).collect();
    format!("%result = getelementptr i8, ptr %block, i64 {offset}\n{name}{call}\n{exits}")
}

/// A snippet while it is written.
#[derive(Default)]
struct Draft {
    loads: String,
    arguments: Vec<String>,
    declarations: Vec<String>,
    /// Each argument that goes through the block, with its offset.
    stored: Vec<(u64, Value)>,
    size: u64,
}

impl Lowering<'_> {
    fn add_argument(&mut self, draft: &mut Draft, (call, index): (Value, u32), constraint: &str) -> Supported<()> {
        let (argument, at) = (call.operand(index), draft.size);
        let (ty, element) = (argument.ty(), call.attribute(Some(index), "elementtype").and_then(|it| it.ty()));
        let attribute = match element.map(|it| (it, it.form())) {
            Some((it, Form::Struct(_) | Form::Array(..))) => {
                format!(" elementtype([{} x i8])", self.module.size_of(it))
            }
            Some((it, _)) => format!(" elementtype({it})"),
            None => String::new(),
        };
        let text = match argument.kind() {
            Kind::Number | Kind::Zero | Kind::Data if element.is_none() => argument.to_string(),
            Kind::Function | Kind::Variable if SYMBOLIC.contains(&constraint) => {
                self.parts(argument)?;
                draft.declarations.push(format!("@{} = external hidden global i8", quoted(&argument.name())));
                format!("ptr @{}", quoted(&argument.name()))
            }
            _ => {
                draft.loads += &format!(
                    "%p{index} = getelementptr i8, ptr %block, i64 {at}\n%a{index} = load {ty}, ptr %p{index}, align 1\n"
                );
                draft.stored.push((at, argument));
                draft.size += self.module.size_of(ty).next_multiple_of(16);
                format!("{ty}{attribute} %a{index}")
            }
        };
        draft.arguments.push(text);
        Ok(())
    }

    pub(super) fn compiled(&mut self, call: Value, description: String) -> Supported<Parts> {
        self.call_snippet(call, description, 1).map(|it| it.0)
    }

    /// For `asm goto`. Returns its results, and the number of the successor that it goes to.
    pub(super) fn jumping_assembly(&mut self, call: Value, successors: usize) -> Supported<(Parts, Operand)> {
        self.call_snippet(call, "inline assembly that jumps".into(), successors)
    }

    fn call_snippet(&mut self, call: Value, description: String, successors: usize) -> Supported<(Parts, Operand)> {
        let (callee, ty, mut draft) = (call.callee(), call.ty(), Draft::default());
        let is_assembly = callee.kind() == Kind::Assembly;
        let is_wide = |ty: Type| matches!(ty.form(), Form::Vector(..)) && self.module.size_of(ty) > 16;
        if is_assembly && (is_wide(ty) || call.arguments().any(|it| is_wide(it.ty()))) {
            return unsupported(description);
        }
        let constraints = if is_assembly { callee.assembly().1 } else { String::new() };
        let mut constraints = constraints.split(',').filter(|it| !it.starts_with('=') || it.contains('*'));
        for index in 0..call.arguments().count() as u32 {
            self.add_argument(&mut draft, (call, index), constraints.next().unwrap_or_default())?;
        }
        let Draft { loads, arguments, mut declarations, stored, size } = draft;
        let name = match is_assembly {
            true => callee.to_string().trim_start_matches("ptr ").to_owned(),
            false => {
                let types: Vec<_> = call.arguments().map(|it| it.ty().to_string()).collect();
                declarations.push(format!("declare {ty} @{}({})", callee.name(), types.join(", ")));
                format!("@{}", callee.name())
            }
        };
        let body = body(ty, &format!("{ty} {name}({})", arguments.join(", ")), size, successors);
        let rest = format!("(ptr %block) {ATTRIBUTES} {{\n{loads}{body}}}");
        let snippets = &mut self.unit.snippets;
        let function =
            snippets.iter().find(|it| it.definition.ends_with(&rest)).map(|it| it.function.clone()).unwrap_or_else(
                || {
                    let function = format!("{}{}", Snippet::PREFIX, snippets.len());
                    snippets.push(Snippet {
                        definition: format!("define i64 @{function}{rest}"),
                        function: function.clone(),
                        description,
                        declarations,
                    });
                    function
                },
            );

        let (mark, count) = (self.b.define(|dst| Inst::StackSave { dst }), self.b.int(Bits::ADDRESS, 1));
        let local = self.b.program.locals.push(Local::temporary(size + self.module.size_of(ty), 16));
        let block = self.b.define(|dst| Inst::Allocate { dst, local, count });
        for (offset, argument) in stored {
            let (parts, address) = (self.parts(argument)?, self.b.offset(block, offset as i64));
            self.store(argument.ty(), &parts, address)?;
        }
        let signature = self.b.signature(Signature::of_words(1, 1));
        let callee = self.unit.library_function(self.b, &function, signature);
        let successor = self.b.call(
            callee,
            signature,
            vec![Argument { value: block, bits: Bits::ADDRESS, passing: Passing::Integer }],
        )[0];
        let address = self.b.offset(block, size as i64);
        let results = if ty.form() == Form::Void { Vec::new() } else { self.load(ty, address)? };
        self.b.push(Inst::StackRestore { mark });
        Ok((results, successor))
    }
}
