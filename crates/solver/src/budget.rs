//! The one scheme by which a budget grows. What runs out of its budget waits behind other work, and then gets four
//! times as much. So all attempts together cost at most a third more than the last.

use anabranch_pack::Pack;

/// How often a budget has run out. Its user knows the first amount, and the unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pack)]
pub struct Budget {
    raises: u32,
}

impl Budget {
    pub fn raise(&mut self) {
        self.raises = self.raises.saturating_add(1);
    }

    pub fn is_first(self) -> bool {
        self.raises == 0
    }

    pub fn amount(self, first: u64) -> u64 {
        first.saturating_mul(4u64.saturating_pow(self.raises))
    }
}
