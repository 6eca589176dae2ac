//! The stages that search, each asked alone. Through the solver, an earlier stage would answer most small queries.

#[path = "../../expr/tests/terms/mod.rs"]
pub(crate) mod terms;

use std::cell::OnceCell;

use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Model, Width};
use terms::floats::{operands, operations};
use terms::{Generator, seeds, word};

use crate::config::Stop;
use crate::path::conjuncts;
use crate::query::{Query, Verdict};
use crate::sat::{CircuitSearch, Sat};
use crate::statistics::Stage;
use crate::words::WordSearch;
use crate::{Answer, Config, PathCondition, Solver, shape};

const WORK: u64 = 3_000_000;

/// A model is checked before it is returned.
pub(crate) fn answer_by(stage: Stage, question: &Expr) -> Option<Verdict> {
    let (mut path, stop) = (PathCondition::default(), Stop::default());
    let (sets, parts): (Vec<_>, Vec<_>) = conjuncts(question).into_iter().partition(|part| part.byte_set().is_some());
    sets.into_iter().for_each(|part| path.push(part));
    if path.is_contradictory() || parts.is_empty() {
        return None;
    }
    let query = Query::slice(&path, question, &parts, &[]);
    let (start, terms, shape) = (query.fit(&Model::default()), shape::terms(&query), OnceCell::new());
    let mut words = WordSearch::new(&query, &start, &terms, &shape);
    let verdict = match stage {
        Stage::Integers => words.solve_in_integers(WORK, &stop)?.1,
        Stage::Intervals => words.refute_by_intervals(WORK / 16, &stop)?.1,
        Stage::LocalSearch => words.search_locally(WORK / 4, &stop)?.1,
        Stage::Enumeration => (words.work_of_all() < WORK).then(|| words.enumerate(u64::MAX, &stop))??,
        _ => {
            let mut sat = Sat::default();
            let mut circuit = CircuitSearch::new(&mut sat, &query, u64::MAX, &mut 0, &stop)?;
            match stage {
                Stage::Sat => circuit.solve(100, u64::MAX, &stop)?,
                Stage::Simulation if circuit.work_of_all() < WORK => circuit.try_all(&start, &stop)?,
                Stage::Simulation => Verdict::Sat(circuit.simulate(&start, 8, WORK, &stop)?),
                _ => {
                    circuit.sweep(10 * WORK, &stop);
                    circuit.uses_sweep().then(|| circuit.solve(100, u64::MAX, &stop))??
                }
            }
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
fn circuits_agree_with_brute_force() {
    for stage in [Stage::Sat, Stage::Simulation, Stage::Sweeping] {
        let [satisfied, refuted] = agrees_with_brute_force(stage, 40);
        assert!(satisfied > 15 && refuted > 5, "{stage:?}: {satisfied} {refuted}");
    }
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

/// Each question bounds a random term around its value on one input, which the stage must not rule out. Beside that value
/// it should refute many.
#[test]
fn intervals_keep_each_model() {
    let (mut rng, mut refuted) = (fastrand::Rng::with_seed(1), 0);
    for seed in seeds(600) {
        let format = [Format::Single, Format::Double][seed as usize % 2];
        let (width, mut model, mut question) = (format.width(), Model::default(), Expr::bool(true));
        let compare =
            |a: &Expr, orderings, b: u128| Expr::float(FloatOp::Compare { format, orderings }, a, &a.with_value(b));
        let mut pool = vec![word(0, width), word(16, width)];
        for (input, first) in pool.iter().zip([0, 16]) {
            let (value, other) = operands(&mut rng, FloatOp::Add(format));
            model.set_bytes(first, &value.to_le_bytes());
            let bounds = [
                compare(input, 3, other),
                compare(input, 5, value.wrapping_add(rng.u128(..9))),
                compare(input, 3, value.wrapping_sub(1 << 20)),
            ];
            question = Expr::all(bounds.into_iter().filter(|it| it.eval(&model) == 1)).and(&question);
        }
        for _ in 0..rng.usize(1..5) {
            let [a, b] = [(); 2].map(|()| pool[rng.usize(..pool.len())].clone());
            let ops: Vec<_> = operations(format).into_iter().filter(|op| op.operand_width() == width).collect();
            let term = match rng.u8(..8) {
                0 => a.xor(&a.with_value(width.sign_bit())),
                1 => a.and(&a.with_value(width.mask() >> 1)),
                2 => Expr::ite(&compare(&a, rng.u8(1..8), 0), &a, &b),
                _ => Expr::float(ops[rng.usize(..ops.len())], &a, &b),
            };
            let back = FloatOp::FromInt { signed: rng.bool(), from: term.width(), to: format };
            pool.push(if term.width() == width { term } else { Expr::float(back, &term, &term) });
        }
        let (last, value) = (&pool[pool.len() - 1], pool[pool.len() - 1].eval(&model));
        for test in [1, 2, 3, 4, 5, 8].map(|orderings| compare(last, orderings, value)) {
            let asked = question.and(&test);
            let is_refuted = asked.as_constant().is_none() && answer_by(Stage::Intervals, &asked).is_some();
            assert!(!is_refuted || asked.eval(&model) == 0, "seed {seed}: {asked:?}");
            refuted += u32::from(is_refuted);
        }
    }
    assert!(refuted > 300, "{refuted}");
}

#[test]
fn a_count_is_bounded_case_by_case() {
    let (length, int) = (word(0, Width::W32), |value: u32| Expr::constant(Width::W32, value.into()));
    let counted =
        |at| Expr::ite(&int(at).ult(&length).and(&int(9).ult(&word(4 + 4 * at, Width::W32))), &int(1), &int(0));
    let (count, mut path) = ((0..200).map(counted).fold(int(0), |sum, it| sum.add(&it)), PathCondition::default());
    path.push(length.ult(&int(201)));
    let mut solver = Solver::new(Config::default());
    assert_eq!(solver.solve(&path, &Model::default(), &length.ult(&count)), Answer::Unsat);
    assert!(solver.statistics().stages().contains(&("cases", 1)), "{:?}", solver.statistics().stages());
    assert!(matches!(
        solver.solve(&path, &Model::default(), &length.equals(&count).and(&int(150).ult(&count))),
        Answer::Sat(_)
    ));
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
