//! Whether and how two states become one: query count estimation, the places where states meet, regions that run
//! without the solver, and summaries of functions. Which state runs next is not decided here.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod estimate;
mod hot;
mod meetings;
mod position;
mod region;
mod similarity;
mod summary;

pub use hot::HotVariable;
pub use meetings::Meetings;
pub use position::Position;
pub use region::veritest;
pub use similarity::Judge;
pub use summary::Summaries;
