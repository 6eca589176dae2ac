//! Where the memories of two processes differ.

use super::{Difference, Obstacle, StateDiff, ValueLocation};
use anabranch_memory::{Memory, Origin, width_of};

pub(super) fn diff_memory(
    memory: &Memory,
    other: &Memory,
    diff: &mut StateDiff,
    allows: &mut dyn FnMut(&Difference) -> bool,
) -> Result<(), Obstacle> {
    memory.for_unshared_objects(other, |window, ours, theirs| {
        let (ours, theirs) = match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours.can_merge(theirs) => (ours, theirs),
            (Some(only), None) | (None, Some(only)) if matches!(only.origin, Origin::Heap(_)) => {
                diff.objects.push(window);
                return Ok(());
            }
            _ => return Err(Obstacle::Shape),
        };
        if !ours.has_form_of(theirs) {
            diff.objects.push(window);
        }
        ours.contents.for_differences(&theirs.contents, &mut |offset, size, a, b| {
            let location = ValueLocation::Memory { address: ours.base + offset, size: size as u8 };
            diff.add(Difference { location, ours: a, theirs: b, width: width_of(size) }, allows)
        })
    })
}
