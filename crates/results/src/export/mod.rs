//! A run in the formats of other tools.

mod junit;
mod lcov;
mod sarif;
mod testcomp;
mod xml;

pub use junit::junit;
pub use lcov::lcov;
pub use sarif::sarif;
pub use testcomp::{Specification, Task, test_case};

use crate::Test;

/// The lines that tell a test's input.
pub type Describe<'a> = &'a dyn Fn(&Test) -> Vec<String>;
