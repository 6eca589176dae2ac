//! Finds a rational point that meets linear inequalities, or some of them that no point meets.
//!
//! The point is a vertex, at which as many inequalities are tight as there are unknowns. Each step exchanges one of those
//! for one that fails. Bland's rule chooses both, so the steps never go round in a circle.

use dashu_int::IBig;
use dashu_int::ops::Gcd;

use super::polynomial::common_divisor;

const WORK_PER_CELL: u64 = 6;

/// The sum of its terms is not negative. Unknown 0 stands for the number 1.
pub(super) type Inequality = Vec<(usize, IBig)>;

/// A sum of the tight inequalities' slacks and, in cell 0, a constant.
#[derive(Clone)]
struct Row {
    cells: Vec<IBig>,
    denominator: IBig,
}

pub(super) enum Outcome {
    /// Each unknown as a multiple of one over the first number.
    Point(Vec<IBig>),
    /// The places of inequalities that cannot all hold.
    Conflict(Vec<usize>),
    OutOfWork,
}

fn common_multiple(a: IBig, b: &IBig) -> IBig {
    if b.is_one() { a } else { &a / IBig::from((&a).gcd(b)) * b }
}

impl Row {
    fn reduce(&mut self) {
        let divisor = common_divisor([&self.denominator].into_iter().chain(&self.cells));
        if !divisor.is_one() {
            self.cells.iter_mut().chain([&mut self.denominator]).for_each(|cell| *cell /= &divisor);
        }
    }
}

/// Inequality `n` must be a bound on unknown `n` alone, with a factor of 1 or -1, for each unknown. The search starts there.
pub(super) fn solve(unknowns: usize, inequalities: &[Inequality], work: &mut u64, work_limit: u64) -> Outcome {
    let mut tight: Vec<usize> = (0..unknowns).collect();
    let mut rows = vec![Row { cells: vec![IBig::ZERO; unknowns], denominator: IBig::ONE }; unknowns];
    rows[0].cells[0] = IBig::ONE;
    for (unknown, row) in rows.iter_mut().enumerate().skip(1) {
        inequalities[unknown].iter().for_each(|(at, factor)| row.cells[*at] = factor.clone());
        row.cells[0] = -(&row.cells[0] * &row.cells[unknown]);
    }
    *work += (unknowns * unknowns) as u64 / 4;
    while *work < work_limit {
        let scale = rows.iter().fold(IBig::ONE, |scale, row| common_multiple(scale, &row.denominator));
        let point: Vec<_> = rows.iter().map(|row| &scale / &row.denominator * &row.cells[0]).collect();
        let fails = |terms: &Inequality| {
            *work += WORK_PER_CELL * terms.len() as u64;
            terms.iter().map(|(unknown, factor)| factor * &point[*unknown]).sum::<IBig>() < IBig::ZERO
        };
        let Some(failing) = inequalities.iter().position(fails) else { return Outcome::Point(point) };

        let mut slack = Row { cells: vec![IBig::ZERO; unknowns], denominator: scale };
        for (unknown, factor) in &inequalities[failing] {
            let (row, cells) = (&rows[*unknown], slack.cells.iter_mut());
            let factor = &slack.denominator / &row.denominator * factor;
            cells.zip(&row.cells).filter(|(_, cell)| !cell.is_zero()).for_each(|(sum, cell)| *sum += &factor * cell);
        }
        slack.reduce();
        let columns = (1..unknowns).filter(|&column| slack.cells[column] > IBig::ZERO);
        let Some(column) = columns.min_by_key(|&column| tight[column]) else {
            let involved = (1..unknowns).filter(|&column| !slack.cells[column].is_zero());
            return Outcome::Conflict(involved.map(|column| tight[column]).chain([failing]).collect());
        };
        // The old slack of the column is the new one less the other cells, over the pivot.
        let pivot = std::mem::replace(&mut slack.cells[column], -slack.denominator);
        for row in rows.iter_mut().filter(|row| !row.cells[column].is_zero()) {
            let factor = std::mem::take(&mut row.cells[column]);
            for (cell, other) in row.cells.iter_mut().zip(&slack.cells).filter(|it| !(it.0.is_zero() && it.1.is_zero()))
            {
                *cell = &*cell * &pivot - &factor * other;
                *work += 4 * WORK_PER_CELL;
            }
            row.denominator *= &pivot;
            row.reduce();
            *work += unknowns as u64 / 2;
        }
        *work += 3 * WORK_PER_CELL * unknowns as u64;
        tight[column] = failing;
    }
    Outcome::OutOfWork
}
