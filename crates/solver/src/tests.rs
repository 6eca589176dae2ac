//! The stages that search, each asked alone. Through the solver, an earlier stage would answer most small queries.

#[path = "../../expr/tests/terms/mod.rs"]
pub(crate) mod terms;

use std::cell::OnceCell;

use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Model, Width};
use terms::{Generator, seeds, word};

use crate::config::Stop;
use crate::path::conjuncts;
use crate::query::{Query, Verdict};
use crate::sat::{CircuitSearch, Sat};
use crate::statistics::Stage;
use crate::words::WordSearch;
use crate::{PathCondition, shape};

const WORK: u64 = 3_000_000;

/// A model is checked before it is returned.
pub(crate) fn answer_by(stage: Stage, question: &Expr) -> Option<Verdict> {
    let (mut path, stop) = (PathCondition::default(), Stop::default());
    let (sets, parts): (Vec<_>, Vec<_>) = conjuncts(question).partition(|part| part.byte_set().is_some());
    sets.into_iter().for_each(|part| path.push(part));
    if path.is_contradictory() || parts.is_empty() {
        return None;
    }
    let query = Query::slice(&path, question, &parts, &[]);
    let (start, terms, shape) = (query.fit(&Model::default()), shape::terms(&query), OnceCell::new());
    let mut words = WordSearch::new(&query, &start, &terms, &shape);
    let verdict = match stage {
        Stage::Integers => words.solve_in_integers(WORK, &stop)?.1,
        Stage::LocalSearch => words.search_locally(WORK / 4, &stop)?.1,
        Stage::Enumeration => (words.work_of_all() < WORK).then(|| words.try_all(&stop))??,
        _ => {
            let mut sat = Sat::default();
            let mut circuit = CircuitSearch::new(&mut sat, &query, u64::MAX, &mut 0, &stop)?;
            circuit.sweep(10 * WORK, &stop);
            circuit.uses_sweep().then(|| circuit.solve(100, u64::MAX, &stop))??
        }
    };
    if let Verdict::Sat(assignment) = &verdict {
        assert!(query.is_met_by(assignment), "{stage:?} on {question:?}");
    }
    Some(verdict)
}

/// Asks about random conjunctions. Half the seeds have few input bits, which are all tried. The others have whole words,
/// and one of their random models meets each question. Returns how many were satisfied, and how many refuted.
pub(crate) fn agrees_with_brute_force(stage: Stage, count: u64) -> [u32; 2] {
    let mut answers = [0; 2];
    for seed in seeds(count) {
        let mut generator = match seed % 4 {
            0 => Generator::exhaustive(seed, &[4, 4, 3], &[1, 3, 4, 8]),
            1 => Generator::exhaustive(seed, &[8, 3], &[8, 16, 32, 64, 128]),
            _ => Generator::sampled(seed, &[[32, 8, 16], [64, 128, 32], [16, 32, 8]][seed as usize % 3]),
        };
        let (mut question, mut fits) = (Expr::bool(true), vec![true; generator.models.len()]);
        for _ in 0..6 {
            (0..3).for_each(|_| drop(generator.grow()));
            let condition = generator.condition();
            let kept = fits.iter().position(|&it| it).map_or(0, |model| condition.values[model]);
            for side in [1 - kept, kept] {
                let next = question.and(&if side == 1 { condition.expr.clone() } else { condition.expr.not() });
                let fitting: Vec<_> =
                    fits.iter().zip(&condition.values).map(|(&it, &value)| it && value == side).collect();
                match next.as_constant().is_none().then(|| answer_by(stage, &next)).flatten() {
                    Some(Verdict::Sat(_)) => answers[0] += 1,
                    Some(Verdict::Unsat(_)) => {
                        assert!(!fitting.contains(&true), "seed {seed}: {stage:?} refutes {next:?}");
                        answers[1] += 1;
                    }
                    None => {}
                }
                if side == kept {
                    (question, fits) = (next, fitting);
                }
            }
        }
    }
    answers
}

#[test]
fn enumeration_agrees_with_brute_force() {
    let [satisfied, refuted] = agrees_with_brute_force(Stage::Enumeration, 200);
    assert!(satisfied > 200 && refuted > 50, "{satisfied} {refuted}");
}

#[test]
fn sweeping_agrees_with_brute_force() {
    let [satisfied, refuted] = agrees_with_brute_force(Stage::Sweeping, 80);
    assert!(satisfied > 30 && refuted > 10, "{satisfied} {refuted}");
}

#[test]
fn local_search_finds_only_models() {
    let [satisfied, refuted] = agrees_with_brute_force(Stage::LocalSearch, 60);
    assert!(satisfied > 100 && refuted == 0, "{satisfied} {refuted}");
}

#[test]
fn local_search_finds_a_narrow_window_after_many_products() {
    let (format, x) = (Format::Double, word(0, Width::W64));
    let number = |value: f64| x.with_value(value.to_bits().into());
    let step =
        |sum: Expr, _| Expr::float(FloatOp::Add(format), &Expr::float(FloatOp::Mul(format), &sum, &x), &number(1.0));
    let (sum, less) = ((0..20).fold(x.clone(), step), FloatOp::Compare { format, orderings: FloatOp::LESS });
    let question = Expr::float(less, &number(1234.5), &sum).and(&Expr::float(less, &sum, &number(1234.5001)));
    assert!(matches!(answer_by(Stage::LocalSearch, &question), Some(Verdict::Sat(_))));
}

#[test]
fn sweeping_proves_that_two_checksums_agree() {
    let int = |value: u128| Expr::constant(Width::W32, value);
    let shift = |it: &Expr, count| Expr::binary(BinaryOp::LShr, it, &int(count));
    let by_bit =
        |sum: Expr| (0..8).fold(sum, |it, _| shift(&it, 1).xor(&int(0x82f6_3b78).and(&int(0).sub(&it.and(&int(1))))));
    let by_byte = |sum: Expr| shift(&sum, 8).xor(&by_bit(sum.and(&int(255))));
    let over_text = |step: &dyn Fn(Expr) -> Expr| {
        (0..12).fold(int(0), |sum, at| step(sum.xor(&Expr::input(at).zero_extend(Width::W32))))
    };
    let differ = over_text(&by_bit).equals(&over_text(&by_byte)).not();
    assert!(matches!(answer_by(Stage::Sweeping, &differ), Some(Verdict::Unsat(_))));
}
