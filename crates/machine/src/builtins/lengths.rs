//! The lengths that a generated harness chooses. A bound that the user did not give is only a start.

use crate::{Machine, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Growth {
    /// Each length keeps to its bound.
    #[default]
    None,
    /// Symbolic execution doubles each bound so many times. A run of one input may go as far as the harness allows.
    Doublings(u32),
}

/// The choice of a length. The elements follow it among the symbolic bytes.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    /// The number of the choice's first byte.
    pub first: u32,
    /// The harness's bound, which decides how the choice is encoded.
    pub most: u32,
    /// The greatest that the path allows.
    pub limit: u32,
    /// The bytes of an element.
    pub element: u32,
}

impl Machine<'_> {
    /// The greatest length on this path, where the harness has the bound `most` and can take `longest`.
    pub(super) fn bound(&mut self, most: &Value, longest: &Value, element: &Value) -> u64 {
        let [most, longest, element] = [most, longest, element].map(|value| self.solver.example(value) as u32);
        let limit = match self.settings.growth {
            Growth::None => most,
            Growth::Doublings(_) if self.solver.has_one_input() => longest,
            Growth::Doublings(count) => (u64::from(most) << count.min(32)).min(longest.into()) as u32,
        };
        if self.hooks.coverage.hits().is_some() {
            self.hooks.lengths.push(Length { first: self.solver.path.input_bytes(), most, limit, element });
        }
        limit.into()
    }
}
