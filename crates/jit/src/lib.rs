//! Compiles a function to machine code with Cranelift, with every check in place.
//!
//! Compiled code does only what is concrete and plainly legal. At anything else it *exits*: it returns to the
//! interpreter, which runs the instruction itself. So the code reports no bug, and builds no expression.
//!
//! A frame's registers are words in memory. At a *checkpoint* those words are up to date, and an exit resumes at the
//! last one. No instruction between the two has had an effect, so the interpreter can run them again. Between
//! checkpoints values stay in the processor's registers. Blocks that no path has reached are exits too, which keeps
//! the time to compile a large function in line with its hot part.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod abi;
mod activation;
mod analysis;
mod code;
mod compiler;
mod stubs;
mod translate;

pub use abi::{Host, MOST_OPERANDS, STACK_MARGIN};
pub use activation::{Activation, Exit, Word};
pub use compiler::Jit;
pub use translate::{Builtin, Profile, Tracking};
