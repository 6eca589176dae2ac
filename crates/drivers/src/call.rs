//! The one call that a harness's `main` makes.

use crate::parameters::{self, Argument, Param};
use crate::types::{Signature, Type};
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
