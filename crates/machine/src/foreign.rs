//! Calls of functions that only a native library has. The arguments, and all memory that they lead to, are made
//! concrete and copied out, and what the function changes is copied back.

use crate::image::width;
use crate::{Machine, Reason, Stop, Value};
use anabranch_expr::Expr;
use anabranch_ir::{Bits, CallSite, FuncId, Passing};
use anabranch_memory::address::{Window, function_at};
use anabranch_memory::uninit;
use anabranch_memory::{Bytes, Offset, Origin};
use serde::{Deserialize, Serialize};

/// The most memory that one call copies.
const MOST_BYTES: u64 = 64 << 20;

/// Makes the calls. An error is a phrase that follows the function's name, such as "crashed with signal 11".
pub trait Foreign {
    /// `None` if no library has the function.
    fn call(&mut self, call: &ForeignCall) -> Option<Result<ForeignReturn, String>>;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ForeignCall {
    pub function: String,
    /// Each with whether it goes in an SSE register.
    pub arguments: Vec<(u64, bool)>,
    pub returns_float: bool,
    /// The address and the bytes of each object. A word that lies within one is a pointer.
    pub objects: Vec<(u64, Vec<u8>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ForeignReturn {
    pub result: u64,
    /// The bytes of the objects, in their order.
    pub objects: Vec<Vec<u8>>,
}

impl Machine<'_> {
    pub(crate) fn call_foreign(&mut self, callee: FuncId, site: &CallSite) -> Result<(), Stop> {
        let (program, name) = (self.image.program, self.image.name(callee));
        let missing = |hint: &str| Stop::unsupported(format!("a call of `{name}`, which nothing defines{hint}"));
        if self.foreign.is_none() {
            return Err(missing(" (--native LIB calls it in a shared library)"));
        }
        self.solver.need_model()?;
        let results = &program.signatures[site.signature].results;
        let is_scalar = |it: &anabranch_ir::Argument| {
            it.bits.0 <= 64 && matches!(it.passing, Passing::Integer | Passing::Sse { size: ..=8 })
        };
        if !site.arguments.iter().all(is_scalar) || !matches!(results[..], [] | [Bits(..=64)]) {
            return Err(Stop::unsupported(format!("a native call of `{name}` with a value of more than 8 bytes")));
        }

        let mut same = Expr::bool(true);
        let arguments = site.arguments.iter().map(|argument| {
            let bits = self.current(&self.in_window(&self.value(argument.value)), &mut same) as u64;
            // Callers extend a small integer to 32 bits, and a `bool` is the only kind whose sign is known.
            let is_small = matches!(argument.bits, Bits(8 | 16));
            (
                if is_small { argument.bits.signed(bits.into()) as u64 } else { bits },
                argument.passing != Passing::Integer,
            )
        });
        let arguments: Vec<(u64, bool)> = arguments.collect();
        if arguments.iter().any(|&(bits, _)| function_at(bits, program.functions.len()).is_some()) {
            return Err(Stop::unsupported(format!("a native call of `{name}` with a pointer to a function")));
        }
        let objects = self.reachable(arguments.iter().map(|&(bits, _)| bits).collect(), &mut same)?;
        self.solver.fix(&same, &format!("the native function `{name}` needs concrete arguments"))?;

        let call = ForeignCall {
            function: name.into(),
            arguments,
            returns_float: program.functions[callee].returns_float,
            objects,
        };
        let returned = self.foreign.as_mut().and_then(|foreign| foreign.call(&call));
        let returned = returned.ok_or_else(|| missing(", not even the libraries of --native"))?;
        let returned = returned
            .map_err(|what| Stop::abandon(Reason::NativeCall, format!("the native function `{name}` {what}")))?;
        self.solver
            .leave_out(Reason::NativeCall, format!("`{name}` ran natively, where its own paths are not explored"));
        (self.solver.path.was_concretized, self.solver.path.is_inexact) = (true, true);
        self.solver.path.has_called_out = true;
        call.objects
            .iter()
            .zip(returned.objects)
            .for_each(|((base, before), after)| self.copy_back(*base, before, &after));
        let bits = results.first().copied().unwrap_or(Bits::ADDRESS);
        self.finish_builtin(Value::constant(width(bits), returned.result.into()), bits);
        Ok(())
    }

    /// The model's value, which `same` is made to demand.
    fn current(&self, value: &Value, same: &mut Expr) -> u128 {
        let value = value.map(uninit::as_zeros);
        let bits = value.eval(&self.solver.path.model);
        *same = value.symbolic().map_or(same.clone(), |expr| same.and(&expr.equals(&expr.with_value(bits))));
        bits
    }

    fn reachable(&mut self, mut words: Vec<u64>, same: &mut Expr) -> Result<Vec<(u64, Vec<u8>)>, Stop> {
        let (mut objects, mut seen, mut total) = (Vec::new(), rustc_hash::FxHashSet::default(), 0);
        while let Some(word) = words.pop() {
            let window = Window::of(word);
            self.decide_existence(window)?;
            let Some(object) = self.space.object(window).filter(|it| it.is_plain(false) && word >= it.base) else {
                continue;
            };
            let is_argument = object.origin == Origin::StartUp;
            let size = if is_argument {
                object.contents.capacity()
            } else {
                object.size_value().eval(&self.solver.path.model) as u64
            };
            if word - object.base > size || !seen.insert(window) {
                continue;
            }
            total += size;
            if total > MOST_BYTES {
                return Err(Stop::abandon(
                    Reason::ObjectSize,
                    format!("a native call with more than {} MiB", MOST_BYTES >> 20),
                ));
            }
            self.current(&object.size_value(), same);
            let contents = object.contents.slice(&Offset::Known(0), size);
            contents.symbolic_values().for_each(|value| _ = self.current(&value, same));
            let bytes = contents.eval(&self.solver.path.model);
            words.extend(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).filter(|&word| word != 0));
            objects.push((object.base, bytes));
        }
        Ok(objects)
    }

    /// Bytes that the call left alone stay symbolic.
    fn copy_back(&mut self, base: u64, before: &[u8], after: &[u8]) {
        let window = Window::of(base);
        if self.space.object(window).is_none_or(|object| object.read_only) {
            return;
        }
        // An uninitialised byte was handed over as a zero, and may have been written with one.
        let is_changed = |at: &usize| self.settings.tracks_uninit || before[*at] != after[*at];
        let changed: Vec<usize> = (0..before.len().min(after.len())).filter(is_changed).collect();
        for run in changed.chunk_by(|a, b| a + 1 == *b) {
            let (offset, bytes) = (Offset::Known(run[0] as u64), Bytes::from(after[run[0]..][..run.len()].to_vec()));
            self.space.change(window, &offset, run.len() as u64, |contents| contents.splice(&offset, &bytes));
        }
    }

    /// Whether an address may be one that a native library gave out. Those lie where the guest has no windows.
    pub(crate) fn may_be_foreign(&self, pointer: &Value) -> bool {
        let is_free = |address: u64| matches!(address >> 40, 0x55..0x60 | 0x70..0x80);
        self.solver.path.has_called_out && is_free(self.solver.example(pointer))
    }
}
