//! A count of the operations that merging has made symbolic.
//!
//! A *choice* is a term that is made of constants and of ites between choices. On each single path it would be a constant,
//! and an operation on it would be one concrete instruction.

use std::cell::{Cell, RefCell};

use crate::{Expr, Op, post_order};

/// One in so many choices is kept as a sample.
const SAMPLING: u64 = 32;

/// How many symbolic results this thread's operations have had.
#[derive(Clone, Copy, Default)]
pub struct Results {
    pub choices: u64,
    pub others: u64,
}

thread_local! {
    static RESULTS: Cell<Results> = const { Cell::new(Results { choices: 0, others: 0 }) };
    static SAMPLE: RefCell<Option<Expr>> = const { RefCell::new(None) };
}

pub fn results() -> Results {
    RESULTS.get()
}

/// A choice that was made lately.
pub fn take_sample() -> Option<Expr> {
    SAMPLE.take()
}

#[inline]
pub(crate) fn note(result: &Expr) {
    let mut results = RESULTS.get();
    if !result.is_choice() {
        results.others += 1;
    } else if result.op() != Op::Constant {
        results.choices += 1;
        if results.choices.is_multiple_of(SAMPLING) {
            // While the thread is ending there is no place for it.
            _ = SAMPLE.try_with(|sample| sample.replace(Some(result.clone())));
        }
    }
    RESULTS.set(results);
}

impl Expr {
    /// The conditions that decide the value of a choice, unless there are more than so many.
    pub fn selectors(&self, most: usize) -> Option<Vec<Expr>> {
        let mut selectors = Vec::new();
        for term in post_order([self], Expr::is_choice).filter(|term| !term.is_choice()) {
            selectors.push(term.clone());
            if selectors.len() > most {
                return None;
            }
        }
        Some(selectors)
    }
}
