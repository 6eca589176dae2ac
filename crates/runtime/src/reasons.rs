//! The reasons why an executor has left inputs out.

use anabranch_results::{Incomplete, Reason};
use serde::{Deserialize, Serialize};

/// The most entries with a detail of their own. Further ones are counted under their reason alone.
const MAX_DETAILS: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reasons {
    pub entries: Vec<Incomplete>,
}

impl Reasons {
    /// Adds the reasons that another executor has for the same inputs, and this one lacks.
    pub fn include(&mut self, other: Reasons) {
        for Incomplete { reason, states, detail } in other.entries {
            if !self.entries.iter().any(|entry| entry.reason == reason && entry.detail == detail) {
                self.add(reason, detail, states);
            }
        }
    }

    /// Adds the reasons for other inputs.
    pub fn add_all(&mut self, other: &Reasons) {
        other.entries.iter().for_each(|entry| self.add(entry.reason, entry.detail.clone(), entry.states));
    }

    pub fn add(&mut self, reason: Reason, detail: Option<String>, states: u64) {
        match self.entries.iter().position(|entry| entry.reason == reason && entry.detail == detail) {
            Some(index) => self.entries[index].states += states,
            None if detail.is_some() && self.entries.len() >= MAX_DETAILS => self.add(reason, None, states),
            None => self.entries.push(Incomplete { reason, states, detail }),
        }
    }
}
