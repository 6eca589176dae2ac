//! All policy of state merging: which states wait for each other and where, whether two become one, and the regions and
//! function summaries that run without the solver. [`Merger`] is the way in. It owns no state, and runs none.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod cost;
mod estimate;
mod groups;
mod history;
mod hot;
mod merge_points;
mod merger;
mod policy;
mod position;
mod profitability;
mod record;
mod region;
mod similarity;
mod summary;
mod unwinding;

pub use cost::{Loss, SliceCost};
pub use groups::{GroupId, MergeGroups};
pub use history::MergeHistory;
pub use hot::HotVariable;
pub use merger::Merger;
pub use policy::{Merge, Merging, Policy};
pub use position::Position;
pub use record::MergeRecord;
pub use unwinding::Unwinding;
