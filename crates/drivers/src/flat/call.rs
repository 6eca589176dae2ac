//! The one call that a harness's `main` makes.

use super::parameters::{self, Argument, ArgumentKind};
use super::types::{Signature, Type};
use crate::Param;
use serde::{Deserialize, Serialize};

pub const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";
pub const FUZZ_SET_UP: &str = "LLVMFuzzerInitialize";
/// The greatest size of a fuzz target's input, unless `--param` sets it.
pub const FUZZ_BYTES: u32 = 16;
/// The name under which a harness calls the function under test.
pub const CALLEE: &str = "__anabranch_function";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub(crate) function: String,
    pub(crate) arguments: Vec<Argument>,
    /// `None` for a fuzz target, whose tests end with an exit.
    pub(crate) result: Option<Type>,
    /// Whether the program defines [`FUZZ_SET_UP`].
    pub(crate) sets_up: bool,
}

/// An error says what is in the way, and how to get round it.
impl Call {
    pub fn of_function(name: &str, signature: Signature, params: &[Param]) -> Result<Self, String> {
        if let Some(what) = signature.result.obstacle(true) {
            return Err(format!("its result has {what}; write a harness"));
        }
        let arguments = parameters::arguments(&signature.parameters, params)?;
        Ok(Self { function: name.to_owned(), arguments, result: Some(signature.result), sets_up: false })
    }

    pub fn of_fuzz_target(params: &[Param], sets_up: bool) -> Result<Self, String> {
        let bytes = match params {
            [] => Param::Bytes(FUZZ_BYTES),
            [bytes @ (Param::Bytes(_) | Param::Str(_))] | [bytes @ Param::Bytes(_), Param::Int | Param::Length] => {
                *bytes
            }
            _ => return Err("a fuzz target takes one `--param bytes:N`".into()),
        };
        let arguments = parameters::arguments(&Signature::of_fuzz_target().parameters, &[bytes, Param::Length])?;
        Ok(Self { function: FUZZ_TARGET.to_owned(), arguments, result: None, sets_up })
    }
}

impl Call {
    /// The `--param` of each parameter that gives this very call.
    pub fn params(&self) -> Vec<Param> {
        self.arguments.iter().map(Argument::param).collect()
    }

    /// The function and what each parameter gets, in the words of `--param`: `parse(text: bytes:8, flags: int)`.
    /// Each length has been doubled so many times.
    pub fn bounds(&self, doublings: u32) -> String {
        let describe = |(at, argument): (usize, &Argument)| {
            let mut grown = argument.clone();
            if let ArgumentKind::Slice { most, .. } | ArgumentKind::Text { most, .. } = &mut grown.kind {
                *most = (*most << doublings).min(parameters::longest(&self.arguments, at));
            }
            format!("{}: {}", grown.name, grown.param())
        };
        let arguments: Vec<_> = self.arguments.iter().enumerate().map(describe).collect();
        format!("{}({})", self.function, arguments.join(", "))
    }
}
