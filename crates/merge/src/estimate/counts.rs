//! How many later queries depend on each variable, at one place in a function.

use anabranch_ir::{GlobalId, Reg};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Keeps every count far from overflow.
const GREATEST: f32 = 1e12;
/// Fewer queries than this are none.
const NEGLIGIBLE: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub branches: f32,
    /// Accesses, sizes, callees and system calls, where a symbolic value costs more than at a branch.
    pub addresses: f32,
    /// From 0 to 1: whether the function's result depends on it.
    pub returned: f32,
}

impl Count {
    pub const BRANCH: Self = Self { branches: 1.0, addresses: 0.0, returned: 0.0 };
    pub const ADDRESS: Self = Self { branches: 0.0, addresses: 1.0, returned: 0.0 };
    pub const RETURNED: Self = Self { branches: 0.0, addresses: 0.0, returned: 1.0 };

    fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        let (branches, addresses) = (f(self.branches, other.branches), f(self.addresses, other.addresses));
        let returned = self.returned.max(other.returned);
        Self { branches: branches.min(GREATEST), addresses: addresses.min(GREATEST), returned }
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }

    pub fn times(self, factor: f32) -> Self {
        self.zip(self, |a, _| a * factor)
    }

    /// A callee's count as its caller sees it, whose count for the result is `result`.
    pub fn seen_by_caller(self, result: Count) -> Self {
        let own = Self { returned: 0.0, ..self };
        if self.returned > 0.0 { own.plus(result) } else { own }
    }

    fn size(self) -> f32 {
        self.branches + self.addresses + self.returned
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Root {
    Register(Reg),
    Global(GlobalId),
}

/// Memory at an offset from an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    /// If there is one, the address is not the root but the pointer that lies at this offset from it.
    pub via: Option<i32>,
    /// `None` for any part of the object.
    pub offset: Option<i32>,
    pub size: u8,
}

/// A register itself, or memory that it or a global leads to.
pub type Variable = (Root, Option<Cell>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// All later queries of this call of the function.
    pub total: f32,
    /// Sorted.
    variables: Vec<(Variable, Count)>,
}

impl Counts {
    pub fn iter(&self) -> impl Iterator<Item = (Variable, Count)> {
        self.variables.iter().copied()
    }

    fn range(&self, root: Root) -> Range<usize> {
        let start = self.variables.partition_point(|((other, _), _)| *other < root);
        start..start + self.variables[start..].iter().take_while(|((other, _), _)| *other == root).count()
    }

    pub fn rooted_at(&self, root: Root) -> &[(Variable, Count)] {
        &self.variables[self.range(root)]
    }

    pub fn of_register(&self, register: Reg) -> Count {
        let found = self.variables.binary_search_by_key(&(Root::Register(register), None), |&(variable, _)| variable);
        found.map_or(Count::default(), |at| self.variables[at].1)
    }

    pub fn add(&mut self, variable: Variable, count: Count) {
        match self.variables.binary_search_by_key(&variable, |&(variable, _)| variable) {
            Ok(at) => self.variables[at].1 = self.variables[at].1.plus(count),
            Err(at) if count.size() > NEGLIGIBLE => self.variables.insert(at, (variable, count)),
            Err(_) => {}
        }
    }

    pub fn add_total(&mut self, queries: f32) {
        self.total = (self.total + queries).min(GREATEST);
    }

    /// Removes the variables of a root that are `chosen`.
    pub fn take(&mut self, root: Root, chosen: impl Fn(Option<Cell>) -> bool) -> Vec<(Variable, Count)> {
        let range = self.range(root);
        self.variables.extract_if(range, |((_, cell), _)| chosen(*cell)).collect()
    }

    /// Combines the counts of each variable, and the totals. One that a side lacks is 0 there.
    pub fn zip(&self, other: &Counts, f: impl Fn(f32, f32) -> f32) -> Counts {
        let (mut ours, mut theirs) = (self.iter().peekable(), other.iter().peekable());
        let mut variables = Vec::with_capacity(self.variables.len().max(other.variables.len()));
        while let Some(variable) = ours.peek().into_iter().chain(theirs.peek()).map(|&(variable, _)| variable).min() {
            let a = ours.next_if(|it| it.0 == variable).map_or(Count::default(), |it| it.1);
            let b = theirs.next_if(|it| it.0 == variable).map_or(Count::default(), |it| it.1);
            variables.extend(Some((variable, a.zip(b, &f))).filter(|(_, count)| count.size() > NEGLIGIBLE));
        }
        Counts { total: f(self.total, other.total).min(GREATEST), variables }
    }

    /// Keeps the registers and the `most` cells with the greatest counts. A query that depends on a variable in
    /// several ways was counted for each, so this also holds counts to the total.
    pub fn trim(&mut self, most: usize) {
        let total = self.total;
        self.variables.iter_mut().for_each(|(_, count)| *count = count.zip(*count, |a, _| a.min(total)));
        if self.variables.len() > most {
            let cells = self.iter().filter(|((_, cell), _)| cell.is_some());
            let mut sizes: Vec<f32> = cells.map(|(_, count)| count.size()).collect();
            if sizes.len() > most {
                let least = *sizes.select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1;
                self.variables.retain(|((_, cell), count)| cell.is_none() || count.size() > least);
            }
        }
    }
}
