//! Calls whose arguments hold no pointers of their own. A test has one typed input for each number and array, from which
//! its raw inputs follow, so seeds can be fed to such a call and its bounds can grow.

mod call;
pub mod notation;
pub mod parameters;
pub mod source;
pub mod types;
pub mod values;

pub use call::{CALLEE, Call, FUZZ_BYTES, FUZZ_SET_UP, FUZZ_TARGET};
pub use source::{FUZZ_RULES, PRELUDE};
pub use values::encode_length;
