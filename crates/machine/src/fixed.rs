//! The parts of a program's environment that are not inputs. A verdict says nothing about other values of them, so it names
//! those that the program used.

use anabranch_pack::Pack;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixed {
    Allocations,
    Calls,
    Streams,
    Files,
    Clock,
    Randomness,
    Machine,
    Variables,
    Clients,
    Peers,
    Delays,
    MemoryModel,
    RustAllocations,
    /// The rest are not named in a verdict. They tell whether a native run must do as the path did.
    Order,
    AcceptedBug,
    Unmodelled,
    /// Standard output has got its buffer back.
    Buffer,
    UnforcedFailure,
    Terminals,
    Shell,
    /// The verdict names this one too.
    Processor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Pack)]
pub struct FixedSet(u32);

impl FixedSet {
    #[inline]
    pub fn insert(&mut self, part: Fixed) {
        self.0 |= 1 << part as u8;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Fixed> {
        use Fixed::*;
        let all = [
            Allocations,
            Calls,
            Streams,
            Files,
            Clock,
            Randomness,
            Machine,
            Variables,
            Clients,
            Peers,
            Delays,
            MemoryModel,
            RustAllocations,
            Order,
            AcceptedBug,
            Unmodelled,
            Buffer,
            UnforcedFailure,
            Terminals,
            Shell,
            Processor,
        ];
        all.into_iter().filter(move |&part| self.0 >> part as u8 & 1 != 0)
    }
}
