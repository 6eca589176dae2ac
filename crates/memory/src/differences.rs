//! Where two versions of an object's contents differ, in pieces that are most likely whole variables.

use crate::Value;
use crate::address::PAGE;
use crate::bytes::{Bytes, Cell};
use crate::contents::Contents;
use crate::pages::{Blank, Pages};
use anabranch_expr::Expr;
use std::convert::Infallible;
use std::ops::Range;
use triomphe::Arc;

/// Each merge can double a log, and each read goes through all of it.
const LONGEST_LOG: usize = 256;

/// Gets an offset, a size of at most 16 bytes, and the two values there.
pub type Visitor<'v, E> = dyn FnMut(u64, usize, Value, Value) -> Result<(), E> + 'v;

impl Contents {
    /// How many of the oldest writes can be one in a merged state.
    fn common_log(&self, other: &Contents) -> usize {
        self.log.iter().zip(&other.log).take_while(|(ours, theirs)| ours == theirs || ours.has_place_of(theirs)).count()
    }

    pub fn has_log_of(&self, other: &Contents) -> bool {
        self.log == other.log
    }

    pub fn can_merge(&self, other: &Contents) -> bool {
        let logged = self.log.len() + other.log.len() - self.common_log(other);
        (self.capacity > PAGE) == (other.capacity > PAGE)
            && self.pages.blank() == other.pages.blank()
            && (logged <= LONGEST_LOG || self.has_log_of(other))
    }

    /// Takes the other's logged writes, each under its side of `selector`, and the bytes that only it has room for.
    pub fn merge_from(&mut self, other: &Contents, selector: &Expr) {
        let common = self.common_log(other);
        self.log[..common].iter_mut().zip(&other.log).for_each(|(ours, theirs)| ours.merge_from(theirs, selector));
        self.log[common..].iter_mut().for_each(|update| *update = update.only_if(selector));
        self.log.extend(other.log[common..].iter().map(|update| update.only_if(&selector.not())));
        if let (Pages::Small(ours), Pages::Small(theirs)) = (&mut self.pages, &other.pages)
            && ours.len() < theirs.len()
        {
            ours.append(&theirs.slice(ours.len()..theirs.len()));
        }
        self.capacity = self.capacity.max(other.capacity);
    }

    /// Compares what lies under the logs.
    pub fn for_differences<E>(&self, other: &Contents, visit: &mut Visitor<E>) -> Result<(), E> {
        match (&self.pages, &other.pages) {
            (Pages::Large(ours, blank), Pages::Large(theirs, _)) => {
                ours.for_unshared(theirs, &mut |number, ours, theirs| {
                    let blank = || Arc::new(Blank::bytes(*blank, u64::from(number) * PAGE, PAGE as usize));
                    let [ours, theirs] = [ours, theirs].map(|page| page.cloned().unwrap_or_else(blank));
                    if Arc::ptr_eq(&ours, &theirs) {
                        Ok(())
                    } else {
                        compare(&ours, &theirs, u64::from(number) * PAGE, visit)
                    }
                })
            }
            (Pages::Small(ours), Pages::Small(theirs)) => compare(ours, theirs, 0, visit),
            _ => Ok(()),
        }
    }

    pub fn read_unlogged(&self, offset: u64, size: usize) -> Value {
        self.pages.read(offset, size)
    }

    pub fn write_unlogged(&mut self, offset: u64, size: usize, value: Value) {
        self.pages.write(offset, size, value);
    }
}

impl Bytes {
    /// These bytes, with what `choose` makes of each difference from the other's. `None` if the lengths differ.
    pub fn merged_with(&self, other: &Bytes, mut choose: impl FnMut(usize, &Value, &Value) -> Value) -> Option<Bytes> {
        let mut merged = Some(self).filter(|_| self.len() == other.len())?.clone();
        let Ok(()) = compare::<Infallible>(self, other, 0, &mut |at, size, ours, theirs| {
            merged.write(at as usize, size, choose(size, &ours, &theirs));
            Ok(())
        });
        Some(merged)
    }
}

fn compare<E>(ours: &Bytes, theirs: &Bytes, start: u64, visit: &mut Visitor<E>) -> Result<(), E> {
    let mut report = |range: Range<usize>| {
        let (a, b) = (ours.read(range.start, range.len()), theirs.read(range.start, range.len()));
        if a == b { Ok(()) } else { visit(start + range.start as u64, range.len(), a, b) }
    };
    let (length, mut at) = (ours.len().min(theirs.len()), 0);
    let mut cells = [&ours.cells[..], &theirs.cells[..]];
    while at < length {
        for rest in &mut cells {
            *rest = &rest[rest.iter().take_while(|cell| cell.end() <= at).count()..];
        }
        let next = cells.iter().filter_map(|rest| rest.first()).fold(length, |next, cell| next.min(cell.start));
        if at < next {
            plain_differences(ours, theirs, at..next).try_for_each(&mut report)?;
            at = next;
        } else {
            at = match cells {
                [[a, ..], [b, ..]] if a == b => a.end(),
                _ => {
                    let end = end_of_piece(cells, at).min(length);
                    report(at..end)?;
                    end
                }
            };
        }
    }
    Ok(())
}

/// The end of the longer cell at `at`. One that covers several of the other side's is cut, unless it is a pointer.
fn end_of_piece(cells: [&[Cell]; 2], at: usize) -> usize {
    let covering = cells.iter().filter_map(|rest| rest.first()).filter(|cell| cell.start <= at);
    let Some(longer) = covering.clone().filter(|cell| cell.run().is_none()).max_by_key(|cell| cell.end()) else {
        return at + 1;
    };
    let later = cells.iter().filter_map(|rest| rest.iter().find(|cell| cell.start > at));
    match longer.value {
        Value::Derived(_) => longer.end(),
        _ if covering.clone().any(|cell| cell.run().is_some()) => at + 1,
        _ => later.fold(longer.end(), |end, cell| end.min(cell.start)),
    }
}

/// In each word, the least aligned part that holds all its differences.
fn plain_differences<'b>(a: &'b Bytes, b: &'b Bytes, run: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'b {
    let agree =
        |run: Range<usize>| a.plain[run.clone()] == b.plain[run.clone()] && a.shadow.agrees_with(&b.shadow, run);
    let words = if agree(run.clone()) { 0..0 } else { run.start / 8..run.end.div_ceil(8) };
    words.filter_map(move |word| {
        let within = run.start.max(8 * word)..run.end.min(8 * word + 8);
        let differs = |&at: &usize| a.plain[at] != b.plain[at] || a.shadow.has(at) != b.shadow.has(at);
        let (first, last) = (within.clone().find(differs)?, within.clone().rfind(differs)?);
        let size = ((first ^ last) + 1).next_power_of_two();
        Some(within.start.max(first / size * size)..within.end.min(first / size * size + size))
    })
}
