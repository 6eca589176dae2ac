//! What a run and its tests depend on beside their inputs, in the user's words.

use anabranch_machine::{Fixed, FixedSet};
use anabranch_results::Dependence;

/// Each with its place in the verdict.
pub fn bounds(used: FixedSet) -> impl Iterator<Item = (usize, String)> {
    let words = |part| match part {
        Fixed::Allocations => Some("allocations never fail for lack of memory"),
        Fixed::Calls => Some("system calls never fail by chance, and reads and writes are whole"),
        Fixed::Streams => Some("the standard streams are pipes"),
        Fixed::Files => Some("no files exist but the engine's few and those that are mounted"),
        Fixed::Clock => Some("the clock starts at 2024-01-01, and moves only when it is read or in a sleep"),
        Fixed::Randomness => Some("randomness is one fixed sequence"),
        Fixed::Machine => Some("the user, the process ids, the limits and the machine are fixed"),
        Fixed::Order | Fixed::AcceptedBug | Fixed::Unmodelled | Fixed::Buffer => None,
    };
    used.iter().filter_map(move |part| Some((part as usize, words(part)?.to_owned())))
}

pub fn dependences(used: FixedSet) -> Vec<Dependence> {
    let dependence = |part| match part {
        Fixed::Clock => Some(Dependence::Clock),
        Fixed::Randomness => Some(Dependence::Randomness),
        Fixed::Machine => Some(Dependence::Machine),
        Fixed::Order => Some(Dependence::Order),
        Fixed::AcceptedBug => Some(Dependence::Suppression),
        Fixed::Unmodelled => Some(Dependence::Unmodelled),
        Fixed::Buffer => Some(Dependence::Buffering),
        // The sandbox has these as the engine does.
        Fixed::Allocations | Fixed::Calls | Fixed::Streams | Fixed::Files => None,
    };
    used.iter().filter_map(dependence).collect()
}
