//! Shared mappings. Each process has a copy of the file's pages. It is written back before any call or change of process
//! that could tell, and is read in again afterwards.

use super::Kernel;
use super::arguments::{excess, least};
use crate::errno::{Result, unsupported};
use crate::files::{InodeId, Kind, Volume};
use crate::mappings::Mapping;
use anabranch_machine::Reason;
use std::ops::Range;

/// Each call copies the mapping.
const LARGEST_SHARED: u64 = 16 << 20;

impl Kernel<'_, '_> {
    /// Each shared mapping that has a file, with its file and the part of that which it shows.
    fn shared_parts(&self) -> Vec<(Mapping, InodeId, Range<u64>)> {
        let part = |mapping: &Mapping| {
            let Kind::File(contents) = &self.system.files.get(mapping.file?).kind else { return None };
            let start = mapping.pages.start.wrapping_sub(mapping.origin);
            let length =
                least(&excess(&contents.size, &start.into()), &(mapping.pages.end - mapping.pages.start).into());
            Some((mapping.clone(), mapping.file?, start..start + length.as_concrete()?))
        };
        self.system.attributes.mappings.iter().filter(|it| it.is_shared).filter_map(part).collect()
    }

    pub(super) fn write_back(&mut self) {
        for (mapping, inode, part) in self.shared_parts().into_iter().filter(|it| it.0.was_writable) {
            let bytes = self.machine.pages(mapping.pages.start..mapping.pages.start + (part.end - part.start));
            if matches!(&self.system.files.get(inode).kind, Kind::File(it) if !it.read(part.clone()).is_plainly(&bytes))
                && let Kind::File(contents) = &mut self.system_mut().files.get_mut(inode).kind
            {
                contents.write(part.start, &bytes);
            }
        }
    }

    pub(super) fn read_in(&mut self) {
        for (mapping, inode, part) in self.shared_parts() {
            if let Kind::File(contents) = &self.system.files.get(inode).kind {
                self.machine.fill_pages(
                    mapping.pages.start..mapping.pages.start + (part.end - part.start),
                    &contents.read(part),
                );
                self.machine.share_mapping(mapping.pages.start);
            }
        }
    }

    /// For a mapping of a file that is about to be shared and writable, or to be made beside one that is.
    pub(super) fn check_sharing(&mut self, new: &Mapping, size: &anabranch_machine::Value) -> Result<()> {
        let length = new.pages.end - new.pages.start;
        let is_beside =
            |other: &&Mapping| other.file == new.file && other.is_shared && (other.was_writable || new.was_writable);
        let meets = |other: &Mapping| {
            let [ours, theirs] = [new, other].map(|it| it.pages.start.wrapping_sub(it.origin));
            other.origin != new.origin
                && ours < theirs + (other.pages.end - other.pages.start)
                && theirs < ours + length
        };
        if self.system.attributes.mappings.iter().filter(is_beside).any(meets) {
            return unsupported("two shared mappings of the same bytes in one process");
        }
        if new.was_writable && length > LARGEST_SHARED {
            return unsupported(format!("a shared, writable mapping of more than {} MiB", LARGEST_SHARED >> 20));
        }
        self.long(size)?;
        if self.system.tasks.attributes().flat_map(|it| it.mappings.iter()).filter(is_beside).any(meets) {
            self.machine.solver.leave_out(
                Reason::ThreadSchedules,
                "processes share a mapping at different addresses, where no order of their accesses is explored",
            );
        }
        Ok(())
    }

    /// Before a fork, each shared mapping that is anonymous gets a file.
    pub(super) fn back_shared_mappings(&mut self) -> Result<()> {
        let anonymous: Vec<_> =
            self.system.attributes.mappings.iter().filter(|it| it.is_shared && it.file.is_none()).cloned().collect();
        if anonymous.iter().any(|it| it.pages.end - it.pages.start > LARGEST_SHARED) {
            return unsupported(format!("fork after a shared mapping of more than {} MiB", LARGEST_SHARED >> 20));
        }
        for mapping in anonymous {
            let (pages, contents) = (mapping.pages.clone(), self.machine.pages(mapping.pages.clone()).into());
            let inode = self.files_mut().add_hidden(Kind::File(contents), 0o600);
            self.files_mut().get_mut(inode).volume = Volume::Nameless;
            let backed = Mapping { file: Some(inode), origin: pages.start, was_writable: true, ..mapping };
            self.system_mut().attributes.mappings.replace(&pages, Some(backed));
        }
        self.read_in();
        Ok(())
    }
}
