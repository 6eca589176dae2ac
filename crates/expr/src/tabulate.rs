//! All 256 values of an expression over one input byte.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{ByteSet, Expr, Fingerprint, Op, Width, post_order, work};

type Table = Rc<[u128; 256]>;

/// A table takes 4 KiB.
const SLOTS: usize = 512;
/// A longer term is evaluated byte by byte, which skips the sides of its ites that are not taken.
const FEW_STEPS: usize = 48; // Time at 1/4: 1.04 (worst 1.3); at 4x: 1.04 (worst 1.4); 14 runs.
const LAST_STEPS: usize = 12;

thread_local! {
    /// One term is usually compared with many constants, and a loop's next term is built on its last.
    static RECENT: RefCell<Vec<Option<(Fingerprint, Table)>>> = RefCell::new(vec![None; SLOTS]);
}

fn recent(expr: &Expr) -> Option<Table> {
    RECENT.with_borrow(|tables| match &tables[expr.fingerprint().slot(SLOTS)] {
        Some((key, table)) if *key == expr.fingerprint() => Some(table.clone()),
        _ => None,
    })
}

fn remember(expr: &Expr, table: &Table) {
    RECENT.with_borrow_mut(|all| all[expr.fingerprint().slot(SLOTS)] = Some((expr.fingerprint(), table.clone())));
}

/// How one node gets its value. Numbers are positions of earlier steps.
enum Step<'a> {
    Constant(u128),
    Input,
    Table(Table),
    Set(&'a ByteSet),
    Choose(usize, usize, usize),
    Apply(&'a Expr, usize, usize),
}

impl Expr {
    /// The condition that an input byte is in a set.
    pub fn member(input: u32, set: ByteSet) -> Expr {
        if set.contains(0) {
            return Expr::member(input, !set).not();
        }
        let (byte, values) = (Expr::input(input), set.iter().collect::<Vec<_>>());
        let any = values.chunk_by(|a, b| a + 1 == *b).fold(Expr::bool(false), |any, run| {
            let offset = byte.sub(&byte.with_value(run[0].into()));
            any.or(&offset.ult(&byte.with_value(run.len() as u128)))
        });
        if any.single_input().is_some() {
            any.0.byte_set.get_or_init(|| Box::new(set));
        }
        any
    }

    /// For a condition on exactly one input: that input, and the values of it that satisfy the condition.
    #[inline]
    pub fn byte_set(&self) -> Option<(u32, &ByteSet)> {
        let input = self.single_input()?;
        Some((input, self.0.byte_set.get_or_init(|| Box::new(self.compute_byte_set()))))
    }

    fn compute_byte_set(&self) -> ByteSet {
        match self.view() {
            (Op::Not, [inner]) if let Some((_, set)) = inner.byte_set() => !*set,
            (Op::Compare(predicate), [a, b]) if let Some(constant) = b.as_constant() => {
                let (width, values) = (a.width(), a.tabulate());
                ByteSet::from_fn(|byte| predicate.apply(width, values[usize::from(byte)], constant))
            }
            _ => {
                let values = self.tabulate();
                ByteSet::from_fn(|byte| values[usize::from(byte)] != 0)
            }
        }
    }

    /// The value for each value of the only input.
    pub fn tabulate(&self) -> Rc<[u128; 256]> {
        if let Some(table) = recent(self) {
            return table;
        }
        let mut positions = FxHashMap::default();
        let mut steps = Vec::new();
        // Another thread may fill in a set at any time, so each node is looked up just once.
        let ready = RefCell::new(FxHashMap::default());
        // Many terms are built on one read from a table, or on one test of it, so each is tabulated by itself. The
        // bound on the depth is one on this recursion.
        let is_read = |expr: &Expr| expr.constant_leaves() > 16;
        let own = |expr: &Expr| {
            let is_shared =
                if expr.width() == Width::BOOL { expr.tree_size() > 64 } else { is_read(expr) && !is_read(self) };
            (is_shared && expr != self && expr.depth() < 32).then(|| Step::Table(expr.tabulate()))
        };
        let descend = |expr| match Step::ready(expr).or_else(|| own(expr)) {
            Some(step) => ready.borrow_mut().insert(expr, step).is_some(),
            None => true,
        };
        for expr in post_order([self], descend) {
            let step = ready.borrow_mut().remove(expr).unwrap_or_else(|| match expr.operands() {
                [condition, a, b] => Step::Choose(positions[condition], positions[a], positions[b]),
                [a, b] => Step::Apply(expr, positions[a], positions[b]),
                operands => Step::Apply(expr, positions[&operands[0]], positions[&operands[0]]),
            });
            positions.insert(expr, steps.len());
            steps.push(step);
        }
        work::spend(128 * steps.len().min(FEW_STEPS) as u64);
        let table = if steps.len() <= FEW_STEPS { step_by_step(&steps) } else { byte_by_byte(steps) };
        remember(self, &table);
        table
    }
}

impl<'a> Step<'a> {
    /// The step for a node whose operands are not needed.
    fn ready(expr: &'a Expr) -> Option<Step<'a>> {
        match expr.op() {
            Op::Constant => Some(Step::Constant(expr.known_ones())),
            Op::Input(_) => Some(Step::Input),
            _ => expr.0.byte_set.get().map(|set| Step::Set(set)).or_else(|| recent(expr).map(Step::Table)),
        }
    }
}

/// Makes the whole table of each step in turn.
fn step_by_step(steps: &[Step]) -> Table {
    let mut tables: Vec<Table> = Vec::with_capacity(steps.len());
    for step in steps {
        tables.push(match *step {
            Step::Table(ref table) => table.clone(),
            Step::Constant(value) => Rc::new([value; 256]),
            Step::Input => Rc::new(std::array::from_fn(|byte| byte as u128)),
            Step::Set(set) => Rc::new(std::array::from_fn(|byte| set.contains(byte as u8).into())),
            Step::Choose(condition, a, b) => {
                Rc::new(std::array::from_fn(|byte| tables[if tables[condition][byte] != 0 { a } else { b }][byte]))
            }
            Step::Apply(expr, a, b) => {
                let (a, b) = (&*tables[a], &*tables[b]);
                Rc::new(std::array::from_fn(|byte| expr.apply(a[byte], b[byte])))
            }
        });
    }
    tables.swap_remove(steps.len() - 1)
}

/// Also remembers the tables of the last steps. A loop may test one term and build its next on another, and would
/// otherwise evaluate all its rounds so far in each round.
fn byte_by_byte(steps: Vec<Step>) -> Table {
    let applied =
        |(position, step): (usize, &Step<'_>)| matches!(step, Step::Apply(..)).then_some((position, Vec::new()));
    let mut last: Vec<(usize, Vec<u128>)> =
        steps.iter().enumerate().rev().skip(1).filter_map(applied).take(LAST_STEPS).collect();
    let mut run = Run { values: vec![(None, 0); steps.len()], waiting: Vec::new(), steps, evaluated: 0 };
    let table = Rc::new(std::array::from_fn(|byte| {
        let value = run.value_for(byte as u8);
        last.retain(|&(position, _)| run.values[position].0 == Some(byte as u8));
        last.iter_mut().for_each(|(position, values)| values.push(run.values[*position].1));
        value
    }));
    work::spend((run.evaluated / 2).saturating_sub(128 * FEW_STEPS as u64));
    for (position, values) in last {
        if let (Step::Apply(expr, ..), Ok(values)) = (&run.steps[position], values.try_into()) {
            remember(expr, &Rc::new(values));
        }
    }
    table
}

/// Evaluates on demand, so that a read from a table costs its depth and not its size.
struct Run<'a> {
    steps: Vec<Step<'a>>,
    /// Each step's latest value, and the byte that it was for.
    values: Vec<(Option<u8>, u128)>,
    waiting: Vec<usize>,
    evaluated: u64,
}

impl Run<'_> {
    fn value_for(&mut self, byte: u8) -> u128 {
        let mut position = self.steps.len() - 1;
        loop {
            match self.step(position, byte) {
                Ok(value) => {
                    self.values[position] = (Some(byte), value);
                    self.evaluated += 1;
                    match self.waiting.pop() {
                        Some(parent) => position = parent,
                        None => return value,
                    }
                }
                Err(operand) => self.waiting.push(std::mem::replace(&mut position, operand)),
            }
        }
    }

    /// The value, or the position of an operand that is needed first.
    fn step(&self, position: usize, byte: u8) -> Result<u128, usize> {
        let known = |position: usize| match self.values[position] {
            (stamp, value) if stamp == Some(byte) => Ok(value),
            _ => Err(position),
        };
        match self.steps[position] {
            Step::Constant(value) => Ok(value),
            Step::Input => Ok(byte.into()),
            Step::Table(ref table) => Ok(table[usize::from(byte)]),
            Step::Set(set) => Ok(set.contains(byte).into()),
            Step::Choose(condition, a, b) => known(if known(condition)? != 0 { a } else { b }),
            Step::Apply(expr, a, b) => Ok(expr.apply(known(a)?, known(b)?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_tests_a_part_of_its_term_costs_the_same_in_each_round() {
        let (mut term, mut values) =
            (Expr::input(0).zero_extend(Width::W32), std::array::from_fn::<u32, 256, _>(|it| it as u32));
        let mut efforts = Vec::new();
        for round in 0..1000 {
            term = Expr::binary(crate::BinaryOp::Mul, &term, &term)
                .add(&term.with_value(round.into()))
                .xor(&Expr::input(0).zero_extend(Width::W32));
            (0..).zip(&mut values).for_each(|(byte, it)| *it = it.wrapping_mul(*it).wrapping_add(round) ^ byte);
            let (part, before) = (Expr::binary(crate::BinaryOp::LShr, &term, &term.with_value(9)), work::work());
            assert_eq!(*part.tabulate(), values.map(|it| u128::from(it >> 9)));
            efforts.push(work::work() - before);
        }
        assert!(efforts[900..].iter().sum::<u64>() < 2 * efforts[100..200].iter().sum::<u64>());
    }
}
