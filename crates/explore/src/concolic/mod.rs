//! Concolic execution, as in DART and SAGE. A run follows one input and records its decisions. One query negates a
//! decision, which gives the input of the next run. Between runs there are inputs, and no states.

mod directed;
mod executor;
mod recorder;
mod runs;
mod targets;
pub mod trace;
mod trace_v1;
mod worklist;

pub use directed::DirectedConcolic;
pub use executor::ConcolicExecutor;
pub use trace::{Derived, derive};
