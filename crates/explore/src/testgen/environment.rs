//! What a run and its tests depend on beside their inputs, in the user's words.

use anabranch_machine::{Fixed, FixedSet, World};
use anabranch_results::Dependence;

/// Each with its place in the verdict. One that an option makes an input names that option.
pub fn bounds(used: FixedSet, world: World) -> impl Iterator<Item = (usize, String)> {
    let words = move |part| {
        Some(match part {
            Fixed::Allocations | Fixed::Calls if world.failures > 0 => return None,
            Fixed::Allocations => "allocations never fail for lack of memory (--max-fail)",
            Fixed::Calls => "system calls never fail by chance, and reads and writes are whole (--max-fail)",
            Fixed::Streams => "the standard streams are pipes",
            Fixed::Files => "no files exist but the engine's few and those that are mounted",
            Fixed::Clock if world.has_symbolic_clock => "the clock moves only when it is read or in a sleep",
            Fixed::Clock => {
                "the clock starts at 2024-01-01, and moves only when it is read or in a sleep (--sym-clock)"
            }
            Fixed::Randomness => "randomness is one fixed sequence (--sym-random)",
            Fixed::Machine => "the user, the process ids, the limits and the machine are fixed",
            Fixed::Variables => "no variable of the environment is set but those that are given (--sym-env)",
            Fixed::Clients => "nothing connects from outside (--sym-socket)",
            Fixed::Peers => "a listener has one client, and a peer is never slow and reads all that it is sent",
            Fixed::Delays => {
                "no thread is held up for more than a second, and one wait at most ends early or for no reason"
            }
            Fixed::MemoryModel => "atomics are ordered as on x86-64, and the compiler does not move them",
            Fixed::Processor => "the processor is x86-64-v2, with SSE 4.2 and no AVX",
            Fixed::RustAllocations => "Rust's allocations never fail",
            Fixed::Order
            | Fixed::AcceptedBug
            | Fixed::Unmodelled
            | Fixed::Buffer
            | Fixed::UnforcedFailure
            | Fixed::Terminals
            | Fixed::Shell => return None,
        })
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
        Fixed::UnforcedFailure => Some(Dependence::Failure),
        Fixed::Terminals => Some(Dependence::Terminals),
        Fixed::Shell => Some(Dependence::Shell),
        // The sandbox has these as the engine does.
        Fixed::Allocations | Fixed::Calls | Fixed::Streams | Fixed::Files | Fixed::Variables | Fixed::Clients => None,
        Fixed::Peers | Fixed::Delays | Fixed::MemoryModel | Fixed::RustAllocations | Fixed::Processor => None,
    };
    used.iter().filter_map(dependence).collect()
}
