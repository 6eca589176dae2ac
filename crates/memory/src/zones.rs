//! The parts of an object that allow less than the rest, such as the pages of a mapping that were unmapped.

use anabranch_pack::Pack;
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Restriction {
    ReadOnly,
    NoAccess,
    /// The pages below a stack.
    Guard,
    Unmapped,
    /// The pages of a mapping that lie past the end of its file.
    PastFile,
    /// The room for variable arguments that the caller did not pass.
    NotPassed,
    /// The room in a container that holds no element.
    NoElement,
    /// Bytes that a real process has, and whose values the engine does not know.
    Unmodelled,
}

type Zone = (Range<u64>, Restriction);

/// Ranges of offsets, sorted and disjoint.
#[derive(Clone, Default, PartialEq, Pack)]
pub struct Zones(Option<Arc<Vec<Zone>>>);

impl Zones {
    fn all(&self) -> &[(Range<u64>, Restriction)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Those that forbid an access to any of these bytes.
    pub fn forbidding(&self, bytes: Range<u64>, to_write: bool) -> impl Iterator<Item = (Range<u64>, Restriction)> {
        let later = self.all()[self.all().partition_point(|(zone, _)| zone.end <= bytes.start)..].iter();
        let overlapping = later.take_while(move |(zone, _)| zone.start < bytes.end);
        overlapping.filter(move |(_, restriction)| to_write || *restriction != Restriction::ReadOnly).cloned()
    }

    /// The part of `bytes` around `at` that allows an access. It is empty if `at` does not.
    #[cold]
    pub fn allowed_around(&self, at: u64, bytes: Range<u64>, to_write: bool) -> Range<u64> {
        self.forbidding(bytes.clone(), to_write).fold(bytes, |run, (zone, _)| match zone.end <= at {
            true => run.start.max(zone.end)..run.end,
            false => run.start..run.end.min(zone.start),
        })
    }

    /// Gives these bytes a restriction, or none, in place of those that they have.
    pub fn set(&mut self, bytes: Range<u64>, restriction: Option<Restriction>) {
        if bytes.is_empty() {
            return;
        }
        let before = self.all().iter().map(|(zone, kind)| (zone.start..zone.end.min(bytes.start), *kind));
        let after = self.all().iter().map(|(zone, kind)| (zone.start.max(bytes.end)..zone.end, *kind));
        let mut zones: Vec<_> = before.chain(restriction.map(|it| (bytes.clone(), it))).chain(after).collect();
        zones.retain(|(zone, _)| !zone.is_empty());
        zones.dedup_by(|(next, kind), (last, last_kind)| {
            let joins = last.end == next.start && kind == last_kind;
            last.end = if joins { next.end } else { last.end };
            joins
        });
        self.0 = (!zones.is_empty()).then(|| Arc::new(zones));
    }
}
