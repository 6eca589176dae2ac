//! Which kinds of merging are on, and how `auto` backs off where merging does not pay.

use crate::{Merge, Merging};
use anabranch_merge::knob;

pub struct Policy {
    /// Whether any kind is.
    pub is_on: bool,
    how: Merge,
    pub estimates: bool,
    pub veritests: bool,
    pub summarises: bool,
    /// Whether a state that is behind another runs first.
    pub forwards: bool,
    pub backs_off: bool,
    pub unwind: Option<u32>,
    /// The work that merging may still waste.
    credit: i64,
    /// How many cohorts were given up.
    pub retreats: u64,
}

impl Policy {
    pub fn new(merging: &Merging) -> Self {
        let is_bounded = merging.unwind.is_some();
        let how = if is_bounded { Merge::Static } else { merging.how };
        let veritests = !is_bounded && merging.veritesting.unwrap_or(false);
        let summarises = merging.summaries.unwrap_or(false);
        Self {
            is_on: how != Merge::None || veritests || summarises,
            how,
            estimates: merging.qce.unwrap_or(!is_bounded),
            veritests,
            summarises,
            forwards: matches!(how, Merge::Dynamic | Merge::Auto) && knob!("FWD", 1) > 0.0,
            backs_off: how == Merge::Auto,
            unwind: merging.unwind,
            credit: knob!("CREDIT", 2e6) as i64,
            retreats: 0,
        }
    }

    /// How long the states of a new cohort wait for each other at first, or `None` if there is to be no cohort.
    pub fn patience(&self) -> Option<u64> {
        match self.how {
            Merge::None => None,
            Merge::Static => Some(u64::MAX),
            Merge::Dynamic => Some(knob!("DPAT", 2e6) as u64),
            Merge::Auto => (self.credit > 0).then_some(knob!("PAT", 2e7) as u64),
        }
    }

    /// Whether the states of a cohort of this size go their own ways.
    pub fn gives_up(&mut self, size: usize) -> bool {
        let gives_up = match self.how {
            Merge::Auto => size > knob!("MAX", 4096) as usize || size > knob!("MIN", 64) as usize && self.credit < 0,
            Merge::Dynamic => size > knob!("DMAX", 256) as usize,
            _ => false,
        };
        self.retreats += u64::from(gives_up);
        gives_up
    }

    /// A turn in a cohort costs more than one outside, and a share of all other work may go to that.
    pub fn account(&mut self, work: u64, in_cohort: bool) {
        self.add_credit(if in_cohort { -(knob!("TURN", 200) as i64) } else { work as i64 / 8 });
    }

    pub fn reward(&mut self) {
        self.add_credit(knob!("REWARD", 2000) as i64);
    }

    pub fn punish(&mut self) {
        self.credit = self.credit.min(0) - knob!("CREDIT", 2e6) as i64;
    }

    fn add_credit(&mut self, amount: i64) {
        self.credit = (self.credit + amount).min(knob!("CREDIT", 2e6) as i64);
    }
}
