//! The table of a process's memory maps. The machine holds their bytes.

use crate::files::InodeId;
use crate::state::System;
use anabranch_pack::Pack;
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone, PartialEq, Pack)]
pub struct Mapping {
    pub pages: Range<u64>,
    /// An anonymous one has none.
    pub file: Option<InodeId>,
    pub is_shared: bool,
    pub is_stack: bool,
    /// Whether it may be made writable.
    pub may_write: bool,
    /// Whether it is shared, and has ever allowed writes.
    pub was_writable: bool,
    /// The address that the start of its file has, or would have.
    pub origin: u64,
    /// The address from which on the file has no pages.
    pub file_end: u64,
}
/// Sorted and disjoint.
#[derive(Clone, Default, PartialEq, Pack)]
pub struct Mappings(Arc<Vec<Mapping>>);
impl Mappings {
    pub fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.0.iter()
    }

    pub fn has_shared(&self) -> bool {
        self.0.iter().any(|it| it.is_shared && it.file.is_some())
    }

    fn overlapping(&self, pages: &Range<u64>) -> Range<usize> {
        let first = self.0.partition_point(|it| it.pages.end <= pages.start);
        first..first.max(self.0.partition_point(|it| it.pages.start < pages.end))
    }

    /// The parts of the mappings that lie within these pages.
    pub fn within(&self, pages: &Range<u64>) -> Vec<Mapping> {
        let cut = |it: &Mapping| Mapping { pages: it.pages.start.max(pages.start)..it.pages.end.min(pages.end), ..*it };
        self.0[self.overlapping(pages)].iter().map(cut).filter(|it| !it.pages.is_empty()).collect()
    }

    /// Puts a mapping, or nothing, in the place of whatever has these pages.
    pub fn replace(&mut self, pages: &Range<u64>, new: Option<Mapping>) {
        let overlapping = self.overlapping(pages);
        let old = &self.0[overlapping.clone()];
        let before = old.first().map(|it| Mapping { pages: it.pages.start..pages.start, ..*it });
        let after = old.last().map(|it| Mapping { pages: pages.end..it.pages.end, ..*it });
        let parts = [before, new, after].into_iter().flatten().filter(|it| !it.pages.is_empty());
        Arc::make_mut(&mut self.0).splice(overlapping, parts);
    }
}

impl System {
    /// The mappings of a file, in all processes.
    pub fn mappings_of(&self, inode: InodeId) -> impl Iterator<Item = &Mapping> {
        let tables = std::iter::once(&self.attributes).chain(self.tasks.attributes()).map(|it| &it.mappings);
        tables.flat_map(Mappings::iter).filter(move |mapping| mapping.file == Some(inode))
    }
}
