//! Keeps one kind of choice to a share of the work. A share of the time slices is not enough: one hard query costs as much as
//! thousands of forks.

pub struct WorkShare {
    /// The work of other choices for each unit of this kind's.
    others: u64,
    debt: u64,
    is_chosen: bool,
}

impl WorkShare {
    pub fn one_in(parts: u64) -> Self {
        Self { others: parts - 1, debt: 0, is_chosen: false }
    }

    /// Whether the next time slice is of this kind, which it is only if `is_wanted`.
    pub fn grants(&mut self, is_wanted: bool) -> bool {
        self.is_chosen = is_wanted && self.debt == 0;
        self.is_chosen
    }

    /// Follows every time slice.
    pub fn charge(&mut self, work: u64) {
        self.debt = match std::mem::take(&mut self.is_chosen) {
            true => work.saturating_mul(self.others),
            false => self.debt.saturating_sub(work),
        };
    }
}
