//! Full-width answers against the `z3` program, which reads the dumped queries.

#[path = "../../expr/tests/terms/mod.rs"]
mod terms;

use std::process::Command;

use anabranch_expr::{Expr, FloatOp, Format, Model, Width};
use anabranch_solver::{Answer, Config, PathCondition, Solver};
use tempfile::TempDir;
use terms::floats::{FORMATS, operands, operations};
use terms::{BINARY, Generator, PREDICATES, UNARY, awkward, seeds, word};

/// Collects the queries that reach a circuit, with our verdicts.
struct Trial {
    solver: Solver,
    folder: TempDir,
    cases: Vec<(String, &'static str)>,
}

impl Trial {
    fn new() -> Trial {
        let folder = tempfile::tempdir().unwrap();
        let config =
            Config { dump_queries: Some(folder.path().into()), conflict_limit: Some(150), ..Config::default() };
        Trial { solver: Solver::new(config), folder, cases: Vec::new() }
    }

    fn ask(&mut self, path: &PathCondition, model: &Model, question: &Expr) -> Answer {
        let answer = self.solver.solve(path, model, question);
        for file in std::fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path()) {
            let script = std::fs::read_to_string(&file).unwrap();
            std::fs::remove_file(file).unwrap();
            match &answer {
                Answer::Sat(_) => self.cases.push((script, "sat")),
                Answer::Unsat => self.cases.push((script, "unsat")),
                other => assert_eq!(*other, Answer::Unknown),
            }
        }
        answer
    }

    /// Asks whether a term over two words can differ from its value when the words are pinned.
    fn pin(&mut self, term: &Expr, width: Width, (a, b): (u128, u128), value: u128) {
        let pinned =
            word(0, width).equals(&Expr::constant(width, a)).and(&word(16, width).equals(&Expr::constant(width, b)));
        let question = pinned.and(&term.equals(&term.with_value(value)).not());
        assert_eq!(self.ask(&PathCondition::default(), &Model::default(), &question), Answer::Unsat, "{term:?}");
    }

    /// How many of our `sat` and of our `unsat` z3 confirms. It may give up, at a limit on work and not on time.
    fn confirm(self, work: u32) -> [usize; 2] {
        let file = self.folder.path().join("all.smt2");
        let scripts: Vec<_> = self.cases.iter().map(|case| case.0.as_str()).collect();
        std::fs::write(&file, scripts.join("(reset)\n")).unwrap();
        let output =
            Command::new("z3").arg(format!("rlimit={work}")).arg(file).output().expect("this test needs z3").stdout;
        let verdicts: Vec<_> = str::from_utf8(&output).unwrap().lines().collect();
        for (&theirs, (script, ours)) in verdicts.iter().zip(&self.cases) {
            assert!(theirs == *ours || theirs == "unknown", "z3 says {theirs}, not {ours}, to\n{script}");
        }
        assert_eq!(verdicts.len(), self.cases.len());
        ["sat", "unsat"].map(|kind| verdicts.iter().filter(|&&verdict| verdict == kind).count())
    }
}

#[test]
fn random_paths_get_the_same_verdicts() {
    let mut trial = Trial::new();
    for seed in seeds(40) {
        let mut generator = Generator::sampled(seed, &[[32, 8, 16], [64, 8, 32]][seed as usize % 2]);
        let (mut path, mut model) = (PathCondition::default(), Model::default());
        for _ in 0..12 {
            generator.grow();
            let condition = generator.condition().expr;
            let question = if condition.eval(&model) == 1 { condition.not() } else { condition };
            if let Answer::Sat(found) = trial.ask(&path, &model, &question) {
                path.push(question);
                model = found;
            }
        }
    }
    let confirmed = trial.confirm(200_000);
    assert!(confirmed.iter().all(|&count| count >= 25), "{confirmed:?}");
}

/// Guards around products and quotients, of which some are enough and some are off by one.
#[test]
fn guards_get_the_same_verdicts() {
    let (mut trial, mut rng, width) = (Trial::new(), fastrand::Rng::with_seed(1), Width::W16);
    let [a, b, c] = [0, 16, 32].map(|first| word(first, width).extract(0, Width::new(11)).sign_extend(width));
    for _ in seeds(150) {
        let mut pool = vec![a.clone(), b.clone(), c.clone(), a.with_value(awkward(&mut rng, width)), a.with_value(1)];
        for _ in 0..3 {
            pool.push(Expr::binary(
                BINARY[rng.usize(..7)],
                &pool[rng.usize(..pool.len())],
                &pool[rng.usize(..pool.len())],
            ));
        }
        let mut compare =
            |_| Expr::compare(PREDICATES[rng.usize(..PREDICATES.len())], &pool[rng.usize(5..8)], &pool[rng.usize(..8)]);
        trial.ask(&PathCondition::default(), &Model::default(), &Expr::all((0..3).map(&mut compare)));
    }
    let stages = trial.solver.statistics().stages();
    assert!(stages.iter().any(|&(stage, answered)| stage == "integers" && answered >= 5), "{stages:?}");
    assert!(trial.confirm(2_000_000).iter().all(|&count| count >= 5));
}

#[test]
fn integer_operations_mean_the_same() {
    let (mut trial, mut rng) = (Trial::new(), fastrand::Rng::with_seed(1));
    for seed in seeds(6) {
        let width = [Width::W32, Width::W64][seed as usize % 2];
        let (x, y) = (word(0, width), word(16, width));
        let (a, b) = (awkward(&mut rng, width), if seed < 2 { 0 } else { awkward(&mut rng, width) });
        for op in BINARY {
            trial.pin(&Expr::binary(op, &x, &y), width, (a, b), op.apply(width, a, b));
        }
        for op in PREDICATES {
            trial.pin(&Expr::compare(op, &x, &y), width, (a, b), op.apply(width, a, b).into());
        }
        for op in UNARY {
            trial.pin(&Expr::unary(op, &x), width, (a, b), op.apply(width, a));
        }
    }
    assert!(trial.confirm(200_000)[1] >= 140);
}

#[test]
fn float_operations_mean_the_same() {
    let (mut trial, mut rng) = (Trial::new(), fastrand::Rng::with_seed(1));
    trial.solver.set_conflict_limit(None);
    for op in seeds(1).flat_map(|_| FORMATS).flat_map(operations) {
        let (width, (a, b)) = (op.operand_width(), operands(&mut rng, op));
        trial.pin(&Expr::float(op, &word(0, width), &word(16, width)), width, (a, b), op.apply(a, b));
    }
    let confirmed = trial.confirm(200_000)[1];
    assert!(confirmed >= 150, "{confirmed}");
}

#[test]
fn laws_of_floats_get_the_same_verdicts() {
    let mut trial = Trial::new();
    trial.solver.set_conflict_limit(None);
    let format = Format::Single;
    let (x, n) = (word(0, Width::W32), word(4, Width::W16).sign_extend(Width::W32));
    let number = |value: f32| x.with_value(value.to_bits().into());
    let is = |a: &Expr, orderings, b: &Expr| Expr::float(FloatOp::Compare { format, orderings }, a, b);
    let unary = |op, a: &Expr| Expr::float(op, a, a);
    let sum = Expr::float(FloatOp::Add(format), &number(1024.0), &x);
    let widened = unary(FloatOp::Resize { from: format, to: Format::Double }, &x);
    let as_float = |n| unary(FloatOp::FromInt { signed: true, from: Width::W32, to: format }, n);
    let through_float = |n| unary(FloatOp::ToInt { signed: true, from: format, to: Width::W32 }, &as_float(n));
    let questions = [
        (is(&x, FloatOp::GREATER, &number(0.0)).and(&is(&sum, FloatOp::EQUAL, &number(1024.0))), true),
        (is(&x, FloatOp::GREATER, &number(0.001)).and(&is(&sum, FloatOp::EQUAL, &number(1024.0))), false),
        (is(&x, FloatOp::UNORDERED, &x), true),
        (is(&unary(FloatOp::Floor(format), &x), FloatOp::GREATER, &x), false),
        (is(&unary(FloatOp::Resize { from: Format::Double, to: format }, &widened), 6, &x), false),
        (through_float(&x).equals(&x).not(), true),
        (through_float(&n).equals(&n).not(), false),
    ];
    for (question, feasible) in &questions {
        let answer = trial.ask(&PathCondition::default(), &Model::default(), question);
        assert!(if *feasible { matches!(answer, Answer::Sat(_)) } else { answer == Answer::Unsat }, "{question:?}");
    }
    let confirmed = trial.confirm(50_000_000);
    assert!(confirmed[0] >= 2 && confirmed[1] == 4, "{confirmed:?}");
}
