//! Turns moves that happen at once into moves that happen one after another.

use crate::{Operand, Reg};
use rustc_hash::FxHashMap;

/// The destinations are distinct. `spare` is written only to break a cycle.
pub(super) fn sequence(parallel: impl Iterator<Item = (Reg, Operand)>, spare: Reg) -> Vec<(Reg, Operand)> {
    let parallel: Vec<_> = parallel.filter(|&(dst, src)| src != dst.into()).collect();
    let mut sources: FxHashMap<Reg, Operand> = parallel.iter().copied().collect();
    let mut readers = FxHashMap::<Reg, u32>::default();
    for reg in parallel.iter().filter_map(|(_, src)| src.reg()) {
        *readers.entry(reg).or_default() += 1;
    }

    // A register can be written once nothing has still to read it, and that may free its source in turn.
    let mut moves = Vec::new();
    for &(first, _) in &parallel {
        let mut next = Some(first);
        while let Some(dst) = next.filter(|dst| readers.get(dst).is_none_or(|&count| count == 0))
            && let Some(src) = sources.remove(&dst)
        {
            moves.push((dst, src));
            next = src.reg();
            if let Some(count) = next.and_then(|reg| readers.get_mut(&reg)) {
                *count -= 1;
            }
        }
    }

    // Only cycles are left.
    for &(first, _) in &parallel {
        if sources.contains_key(&first) {
            moves.push((spare, first.into()));
        }
        let mut next = Some(first);
        while let Some((dst, src)) = next.and_then(|dst| sources.remove_entry(&dst)) {
            moves.push((dst, if src == first.into() { spare.into() } else { src }));
            next = src.reg();
        }
    }
    moves
}
