//! Long paths, deep and huge terms, budgets, and the external solver.

#[path = "../../expr/tests/terms/mod.rs"]
mod terms;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anabranch_expr::{BinaryOp, Expr, Model, Predicate, Width};
use anabranch_solver::{Answer, Config, PathCondition, Solver};
use terms::word;

fn ask(config: Config, question: &Expr) -> Answer {
    Solver::new(config).solve(&PathCondition::default(), &Model::default(), question)
}

fn answered(solver: &Solver, stage: &str) -> u64 {
    solver.statistics().stages().into_iter().find(|found| found.0 == stage).unwrap().1
}

/// Takes the side of `question`, which must be feasible.
fn follow(solver: &mut Solver, path: &mut PathCondition, model: &mut Model, question: Expr) {
    let Answer::Sat(found) = solver.solve(path, model, &question) else { panic!("{question:?}") };
    path.push(question);
    *model = found;
}

/// Whether `product` has two factors above 1 of this width.
fn factoring(width: Width, product: u128) -> Expr {
    let [a, b] = [0, 16].map(|first| word(first, width).zero_extend(Width::new(2 * width.bits())));
    let one = a.with_value(1);
    Expr::binary(BinaryOp::Mul, &a, &b).equals(&a.with_value(product)).and(&one.ult(&a)).and(&one.ult(&b))
}

/// No search ends on this, so a test that asks it passes only by being stopped.
fn hopeless() -> Expr {
    factoring(Width::W64, (1 << 127) - 1)
}

fn external(command: &[&str]) -> Config {
    let external = Some(command.iter().map(|&word| word.to_owned()).collect());
    Config { conflict_limit: Some(0), external, ..Config::default() }
}

#[test]
fn an_answer_changes_only_its_slice_and_is_readable() {
    let (mut solver, mut path, mut model) =
        (Solver::new(Config::default()), PathCondition::default(), Model::default());
    model.set(9, 200);
    let byte = |index| Expr::input(index);
    follow(&mut solver, &mut path, &mut model, byte(1).ult(&byte(2)));
    follow(&mut solver, &mut path, &mut model, byte(3).ult(&byte(4)));
    let before = model.clone();
    follow(&mut solver, &mut path, &mut model, byte(0).with_value(5).ult(&byte(0)));
    follow(&mut solver, &mut path, &mut model, byte(3).equals(&byte(3).with_value(100)));
    assert_eq!((model.byte(0), model.byte(3)), (b'a', 100));
    assert!(model.byte(4) > 100 && [1, 2, 9].iter().all(|&index| model.byte(index) == before.byte(index)));
    assert_eq!(path.simplify(&byte(3).add(&byte(5))), byte(5).add(&byte(5).with_value(100)));
}

#[test]
fn forked_paths_know_what_they_share() {
    let test = |index| Expr::input(index).ult(&Expr::input(index + 1));
    let mut left = PathCondition::default();
    left.push(test(0).and(&test(1)));
    let mut right = left.clone();
    left.push(test(2));
    right.push(test(2).not());
    right.push(test(3));
    assert_eq!((left.len(), right.len(), left.common_prefix(&right)), (3, 4, 2));
    assert!(right.since(2).eq(&[test(2).not(), test(3)]));
}

#[test]
fn a_loop_up_to_a_symbolic_bound_keeps_only_its_last_bound() {
    let n = word(0, Width::W32);
    let turns: [&dyn Fn(Expr) -> Expr; 3] =
        [&|i| Expr::compare(Predicate::Slt, &i, &n), &|i| Expr::compare(Predicate::Ne, &i, &n), &|i| {
            Expr::compare(Predicate::Slt, &n.with_value(0), &n.sub(&i))
        }];
    for turn in turns {
        let folder = tempfile::tempdir().unwrap();
        let mut solver = Solver::new(Config { dump_queries: Some(folder.path().into()), ..Config::default() });
        let (mut path, mut model) = (PathCondition::default(), Model::default());
        for i in 0..300 {
            follow(&mut solver, &mut path, &mut model, turn(n.with_value(i)));
        }
        let doubled = Expr::binary(BinaryOp::Mul, &n, &n.add(&n.with_value(1)));
        assert_eq!(solver.solve(&path, &model, &doubled.extract(0, Width::BOOL)), Answer::Unsat);
        let dumps: Vec<_> = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(dumps.len(), 1);
        assert!(std::fs::read_to_string(&dumps[0]).unwrap().matches("\n(assert").count() <= 3);
    }
}

#[test]
fn byte_sets_bound_a_parsed_number_without_a_search() {
    let (mut solver, mut path, mut model) =
        (Solver::new(Config::default()), PathCondition::default(), Model::default());
    let int = |value| Expr::constant(Width::W32, value);
    let mut value = int(0);
    for input in 0..9 {
        let digit = Expr::input(input).sign_extend(Width::W32).sub(&int(48));
        follow(&mut solver, &mut path, &mut model, digit.ule(&int(9)));
        assert_eq!(
            solver.solve(&path, &model, &Expr::compare(Predicate::SMulOverflows, &value, &int(10))),
            Answer::Unsat
        );
        value = Expr::binary(BinaryOp::Mul, &value, &int(10)).add(&digit);
    }
    assert_eq!(solver.statistics().solver_calls, 0);
}

#[test]
fn long_paths_and_deep_terms_need_no_stack() {
    let run = || {
        let folder = tempfile::tempdir().unwrap();
        let mut solver = Solver::new(Config { dump_queries: Some(folder.path().into()), ..Config::default() });
        let (mut path, model) = (PathCondition::default(), Model::default());
        for input in 100..30_000 {
            path.push(Expr::input(input).ule(&Expr::input(input + 1)));
        }
        // Four bytes have too many values to try them all.
        let [a, b] = [0, 2].map(|input| Expr::input(input).xor(&Expr::input(input + 1)).extract(0, Width::new(2)));
        let deep = (0..10_000).fold(a.clone(), |term, _| term.add(&b).xor(&a));
        // Adding and flipping the same low bits an even number of times leaves the low bit as it was.
        let question = deep.xor(&a).extract(0, Width::BOOL);
        assert_eq!(solver.solve(&path, &model, &question), Answer::Unsat);
        assert_eq!(answered(&solver, "sat"), 1);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn joining_paths_stops_converting_their_conditions_in_time() {
    let work = |conditions: u128| {
        let (mut ours, mut theirs) = (PathCondition::default(), PathCondition::default());
        let int = |value| Expr::constant(Width::W32, value);
        let side = Expr::input(0).ult(&Expr::input(0).with_value(7));
        ours.push(side.clone());
        theirs.push(side.not());
        for condition in 0..conditions {
            // Each choice doubles the leaves of the sum's diagram.
            let choices = (1..14).map(|at| {
                let test = Expr::input(at).ult(&Expr::input(at).with_value(100));
                Expr::ite(&test, &int((2 * condition + 1) << at), &int(0))
            });
            ours.push(choices.reduce(|sum, it| sum.add(&it)).unwrap().ult(&int((2 * condition + 1) * 9_000)));
        }
        let mut solver = Solver::new(Config::default());
        solver.join(&ours, &theirs);
        solver.statistics().work
    };
    assert!(work(800) < 2 * work(200));
}

#[test]
fn a_conflict_limit_gives_unknown_and_can_be_lifted() {
    let mut solver = Solver::new(Config { conflict_limit: Some(3), ..Config::default() });
    let (path, model, prime) = (PathCondition::default(), Model::default(), factoring(Width::new(12), 8_388_593));
    assert_eq!(solver.solve(&path, &model, &prime), Answer::Unknown);
    assert_eq!(answered(&solver, "time-outs"), 1);
    solver.set_conflict_limit(None);
    assert_eq!(solver.solve(&path, &model, &prime), Answer::Unsat);
}

#[test]
fn a_work_limit_gives_unknown_and_can_be_lifted() {
    let (path, model) = (PathCondition::default(), Model::default());
    for limit in [1_000_000, 5_000_000, 20_000_000] {
        let mut solver = Solver::new(Config::default());
        solver.set_work_limit(Some(limit));
        assert_eq!(solver.solve(&path, &model, &hopeless()), Answer::Unknown);
        assert!(solver.statistics().work < 2 * limit);
    }
    let (mut solver, prime) = (Solver::new(Config::default()), factoring(Width::new(12), 8_388_593));
    solver.set_work_limit(Some(1_000));
    assert_eq!(solver.solve(&path, &model, &prime), Answer::Unknown);
    solver.set_work_limit(None);
    assert_eq!(solver.solve(&path, &model, &prime), Answer::Unsat);
}

#[test]
fn a_deadline_stops_a_search_and_leaves_the_solver_usable() {
    let (mut solver, path, model) = (Solver::new(Config::default()), PathCondition::default(), Model::default());
    solver.set_deadline(Some(Instant::now() + Duration::from_millis(200)));
    assert_eq!(solver.solve(&path, &model, &hopeless()), Answer::Unknown);
    solver.set_deadline(None);
    assert!(matches!(solver.solve(&path, &model, &factoring(Width::W8, 251 * 241)), Answer::Sat(_)));
}

#[test]
fn an_interrupt_stops_a_search() {
    let flag = Arc::new(AtomicBool::new(false));
    let config = Config { interrupt: Some(flag.clone()), ..Config::default() };
    let search = std::thread::spawn(|| ask(config, &hopeless()));
    std::thread::sleep(Duration::from_millis(200));
    flag.store(true, Ordering::Relaxed);
    assert_eq!(search.join().unwrap(), Answer::Unknown);
}

#[test]
fn an_absurd_circuit_is_given_up() {
    let x = word(0, Width::W128);
    let power = (0..10_000).fold(x.clone(), |term, _| Expr::binary(BinaryOp::Mul, &term, &term).add(&x));
    assert_eq!(ask(Config::default(), &power.equals(&x.with_value(12_345))), Answer::Unknown);
}

#[test]
fn an_external_solver_answers_what_ours_gives_up() {
    let mut solver = Solver::new(external(&["z3"]));
    let (path, model) = (PathCondition::default(), Model::default());
    let Answer::Sat(found) = solver.solve(&path, &model, &factoring(Width::W8, 251 * 241)) else { panic!() };
    assert_eq!(u32::from(found.byte(0)) * u32::from(found.byte(16)), 251 * 241);
    assert_eq!(solver.solve(&path, &model, &factoring(Width::W8, 32_749)), Answer::Unsat);
    assert_eq!(answered(&solver, "external"), 2);
}

#[test]
fn an_external_solver_is_killed_at_the_deadline() {
    let deadline = Some(Instant::now() + Duration::from_millis(500));
    assert_eq!(ask(Config { deadline, ..external(&["z3"]) }, &hopeless()), Answer::Unknown);
}

#[test]
fn an_external_solver_is_not_taken_at_its_word() {
    for (command, complaint) in [
        (&["sh", "-c", "echo 'sat ((in0 #x03) (in16 (_ bv5 8)))'"][..], "does not satisfy"),
        (&["sh", "-c", "echo sat"], "no value"),
        (&["sh", "-c", "echo '(error \"no such logic\")'; echo unsat"], "no such logic"),
        (&["anabranch-no-such-solver"], "cannot run the external solver `anabranch-no-such-solver`"),
        (&[], "empty"),
    ] {
        let answer = ask(external(command), &factoring(Width::W8, 251 * 241));
        assert!(matches!(&answer, Answer::Failure(message) if message.contains(complaint)), "{answer:?}");
    }
}

#[test]
fn a_dump_that_cannot_be_written_is_reported() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let answer =
        ask(Config { dump_queries: Some(file.path().into()), ..Config::default() }, &factoring(Width::W8, 32_749));
    assert!(matches!(&answer, Answer::Failure(message) if message.contains("cannot write")), "{answer:?}");
}
