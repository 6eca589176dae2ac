//! Each thread's table of recently built expressions.
//!
//! Paths repeat each other's operations, so most requests end here: no rule runs and nothing is allocated.
//! Rules depend on structure alone, so a hit and a miss give equal results.

use std::cell::RefCell;

use crate::{Expr, Fingerprint, work};

const SLOTS: usize = 1 << 16;

thread_local! {
    static RECENT: RefCell<Vec<Option<(Fingerprint, Expr)>>> = const { RefCell::new(Vec::new()) };
}

/// The result of the operation that `request` names.
#[inline]
pub(crate) fn recall(request: Fingerprint, build: impl FnOnce() -> Expr) -> Expr {
    let found = RECENT.try_with(|recent| match recent.borrow().get(request.slot(SLOTS)) {
        Some(Some((key, result))) if *key == request => Some(result.clone()),
        _ => None,
    });
    found.ok().flatten().unwrap_or_else(|| remember(request, build()))
}

#[inline(never)]
fn remember(request: Fingerprint, result: Expr) -> Expr {
    work::spend(30);
    // While the thread is ending there is no table, and no need for one.
    let _ = RECENT.try_with(|recent| {
        let mut recent = recent.borrow_mut();
        recent.resize(SLOTS, None);
        recent[request.slot(SLOTS)] = Some((request, result.clone()));
    });
    result
}
