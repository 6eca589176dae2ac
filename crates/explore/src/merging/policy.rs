//! Which kinds of merging are on, and how far each goes.

use crate::{Merge, Options};

#[derive(Default)]
pub struct Policy {
    /// The bounds on a cohort, if states are to wait for each other.
    pub cohorts: Option<Bounds>,
    pub estimates: bool,
    pub veritests: bool,
    pub summarises: bool,
    /// Whether a state that is behind another runs first.
    pub forwards: bool,
    pub scouts: bool,
    /// Whether a merged state is taken apart where a query is dearer than the paths that it stands for.
    pub backs_off: bool,
    pub unwind: Option<u32>,
    /// Whether a cohort lasts for one instruction of a script.
    pub gathers: bool,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    /// The work for which a state waits, at first.
    pub patience: u64,
    /// The states of a larger cohort go their own ways.
    pub size: usize,
}

impl Policy {
    pub fn new(options: &Options) -> Self {
        let (merging, is_bounded) = (&options.merging, options.merging.unwind.is_some());
        let how = if is_bounded {
            Merge::Static
        } else if options.dart.is_some() {
            Merge::None
        } else {
            merging.how
        };
        if options.script.is_some() {
            let cohorts = (how != Merge::None).then_some(Bounds { patience: 1_000_000, size: 64 });
            return Self { cohorts, gathers: true, ..Self::default() };
        }
        let cohorts = match how {
            Merge::None => None,
            Merge::Static => Some(Bounds { patience: u64::MAX, size: usize::MAX }),
            Merge::Dynamic => Some(Bounds { patience: 2_000_000, size: 256 }),
            Merge::Auto => Some(Bounds { patience: 50_000_000, size: 8192 }),
        };
        let adapts = matches!(how, Merge::Dynamic | Merge::Auto);
        Self {
            cohorts,
            estimates: merging.qce.unwrap_or(!is_bounded && how != Merge::None),
            veritests: !is_bounded && merging.veritesting.unwrap_or(false),
            summarises: merging.summaries.unwrap_or(how == Merge::Auto),
            forwards: adapts,
            // A test for each path would be one for each of either side's.
            scouts: cohorts.is_some() && !options.all_tests && merging.scouts.unwrap_or(adapts),
            backs_off: adapts,
            unwind: merging.unwind,
            gathers: false,
        }
    }

    pub fn is_on(&self) -> bool {
        self.cohorts.is_some() || self.veritests || self.summarises
    }
}
