//! Why a run is not complete.

use anabranch_machine::Reason;
use anabranch_results::Incomplete;
use serde::{Deserialize, Serialize};

/// The most entries with a detail of their own. Further ones are counted under their reason alone.
const MAX_DETAILS: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Gaps {
    pub entries: Vec<Incomplete>,
}

pub fn name(reason: Reason) -> &'static str {
    match reason {
        Reason::Unsupported => "unsupported",
        Reason::SolverTimeout => "solver-timeout",
        Reason::Concretization => "concretization",
        Reason::ObjectSize => "object-size",
        Reason::Schedules => "thread-schedules",
        Reason::Order => "order",
        Reason::PathLength => "max-instructions",
        Reason::Unwind => "unwind",
        Reason::NativeCall => "native-call",
        Reason::UncheckedBug => "unchecked-bug",
    }
}

impl Gaps {
    /// Adds the reasons that another exploration of the same inputs has, and this one lacks.
    pub fn include(&mut self, other: Gaps) {
        for Incomplete { reason, states, detail } in other.entries {
            if !self.entries.iter().any(|entry| entry.reason == reason && entry.detail == detail) {
                self.add(&reason, detail, states);
            }
        }
    }

    pub fn add_all(&mut self, other: Gaps) {
        other.entries.into_iter().for_each(|entry| self.add(&entry.reason, entry.detail, entry.states));
    }

    pub fn add(&mut self, reason: &str, detail: Option<String>, states: u64) {
        match self.entries.iter().position(|entry| entry.reason == reason && entry.detail == detail) {
            Some(index) => self.entries[index].states += states,
            None if detail.is_some() && self.entries.len() >= MAX_DETAILS => self.add(reason, None, states),
            None => self.entries.push(Incomplete { reason: reason.to_owned(), states, detail }),
        }
    }
}
