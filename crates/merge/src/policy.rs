//! Which kinds of merging are on, and how far each goes.

use serde::{Deserialize, Serialize};

/// The user's choices. Each part that is `None` is left to `how`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Merging {
    pub how: Merge,
    pub qce: Option<bool>,
    pub veritesting: Option<bool>,
    pub summaries: Option<bool>,
    /// Whether an unmerged executor runs beside the merged one. The option is `--scouts`.
    pub portfolio: Option<bool>,
    /// The bound, for bounded model checking.
    pub unwind: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Merge {
    #[default]
    Auto,
    None,
    Static,
    Dynamic,
}

#[derive(Clone, Default)]
pub struct Policy {
    /// The bounds on a merge group, if states are to wait for each other.
    pub(crate) groups: Option<GroupBounds>,
    pub(crate) estimates: bool,
    pub(crate) veritests: bool,
    pub(crate) summarises: bool,
    /// Whether a state that is behind another runs first.
    pub(crate) forwards: bool,
    /// Whether a merged state is unmerged where a query costs more than the paths that it stands for.
    pub(crate) backs_off: bool,
    pub unwind: Option<u32>,
    /// Whether merging is likely to be slow at times, so that an unmerged executor should run beside it.
    pub wants_portfolio: bool,
    /// Whether a merge group lasts for one instruction of a script.
    pub is_for_interpreter: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct GroupBounds {
    /// The work for which a state waits, at first.
    pub patience: u64,
    /// A larger group is dissolved.
    pub size: usize,
}

/// The work for which a state waits at first, and the most states of a group, under `--merge auto`.
const AUTO_PATIENCE: u64 = 50_000_000; // Time at 1/4: 0.98 (worst 1.1); at 4x: 0.99 (worst 1.1); 5 runs.
const AUTO_SIZE: usize = 8192; // Time at 1/4: 0.99 (worst 1.1); at 4x: 1.00 (worst 1.1); 5 runs.
/// The same under `--merge dynamic`.
const DYNAMIC_PATIENCE: u64 = 2_000_000; // Time at 1/4: 1.16 (worst 1.4); at 4x: 0.97 (worst 1.0); 2 runs.
const DYNAMIC_SIZE: usize = 256; // Time at 1/4: 1.88 (worst 3.5); at 4x: 1.15 (worst 1.2); 2 runs.
/// The same within one instruction of a script.
const SCRIPT_PATIENCE: u64 = 1_000_000; // Time at 1/4: 0.98 (worst 1.1); at 4x: 0.89 (worst 1.0); 2 runs.
const SCRIPT_SIZE: usize = 64; // Time at 1/4: 1.02 (worst 1.1); at 4x: 1.01 (worst 1.1); 2 runs.

impl Policy {
    pub fn for_compiled(merging: &Merging) -> Self {
        let is_bounded = merging.unwind.is_some();
        let how = if is_bounded { Merge::Static } else { merging.how };
        let groups = match how {
            Merge::None => None,
            Merge::Static => Some(GroupBounds { patience: u64::MAX, size: usize::MAX }),
            Merge::Dynamic => Some(GroupBounds { patience: DYNAMIC_PATIENCE, size: DYNAMIC_SIZE }),
            Merge::Auto => Some(GroupBounds { patience: AUTO_PATIENCE, size: AUTO_SIZE }),
        };
        let adapts = matches!(how, Merge::Dynamic | Merge::Auto);
        Self {
            groups,
            estimates: merging.qce.unwrap_or(!is_bounded && how != Merge::None),
            veritests: !is_bounded && merging.veritesting.unwrap_or(false),
            summarises: merging.summaries.unwrap_or(how == Merge::Auto),
            forwards: adapts,
            backs_off: adapts,
            unwind: merging.unwind,
            wants_portfolio: groups.is_some() && merging.portfolio.unwrap_or(adapts),
            is_for_interpreter: false,
        }
    }

    pub fn for_interpreter(merging: &Merging) -> Self {
        let groups =
            (merging.how != Merge::None).then_some(GroupBounds { patience: SCRIPT_PATIENCE, size: SCRIPT_SIZE });
        Self { groups, is_for_interpreter: true, ..Self::default() }
    }

    pub fn is_on(&self) -> bool {
        self.groups.is_some() || self.veritests || self.summarises
    }
}
