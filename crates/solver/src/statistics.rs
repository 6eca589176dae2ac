//! Counts of what each stage answered.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Simplification,
    ByteSets,
    Ranges,
    Diagrams,
    Cache,
    Repair,
    Models,
    Enumeration,
    LocalSearch,
    Integers,
    Intervals,
    Cases,
    Simulation,
    Sat,
    Sweeping,
    External,
    Unanswered,
}

const NAMES: [&str; 17] = [
    "simplification",
    "byte-sets",
    "ranges",
    "diagrams",
    "cache",
    "repair",
    "models",
    "enumeration",
    "local-search",
    "integers",
    "intervals",
    "cases",
    "simulation",
    "sat",
    "sweeping",
    "external",
    "time-outs",
];

impl Stage {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub queries: u64,
    /// The queries that needed a search.
    pub solver_calls: u64,
    /// The time spent on queries that needed slicing. Cheaper ones are not timed.
    pub seconds: f64,
    /// The work of the same queries and of joining paths, in units of about ten nanoseconds. Unlike `seconds`, it
    /// is the same on every run.
    pub work: u64,
    /// The part of it that went into searches.
    pub search_work: u64,
    answered: [u64; NAMES.len()],
}

impl Statistics {
    /// How many queries ended at each stage, in order. The counts add up to `queries`.
    pub fn stages(&self) -> Vec<(&'static str, u64)> {
        NAMES.into_iter().zip(self.answered).collect()
    }

    #[inline]
    pub(crate) fn count(&mut self, stage: Stage) {
        self.queries += 1;
        self.answered[stage as usize] += 1;
    }
}
