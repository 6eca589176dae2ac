//! Whole explorations over so few input bits that every answer can be checked against every input.

#[path = "../../expr/tests/terms/mod.rs"]
mod terms;

use anabranch_expr::{Expr, Model, Width};
use anabranch_solver::{Answer, Config, Joined, PathCondition, Solver};
use terms::{Generator, Term, seeds};

#[derive(Clone)]
struct State {
    path: PathCondition,
    model: Model,
    /// For each of the generator's models, whether it takes this path.
    reaches: Vec<bool>,
}

fn explore(seed: u64, mut generator: Generator, solver: &mut Solver) {
    let everything = vec![true; generator.models.len()];
    let mut states = vec![State { path: PathCondition::default(), model: Model::default(), reaches: everything }];
    let mut conditions: Vec<Term> = Vec::new();
    for _ in 0..60 {
        // Old conditions come back on other paths, as in a program, and that is what the caches answer.
        if conditions.len() < 4 || generator.rng.u8(..3) == 0 {
            generator.grow();
            generator.grow();
            let (a, b) = (generator.condition(), generator.condition());
            conditions.push(match generator.rng.u8(..6) {
                0 => a.zip(&b, a.expr.and(&b.expr), |x, y| x & y),
                1 => a.zip(&b, a.expr.or(&b.expr), |x, y| x | y),
                _ => a,
            });
        }
        let condition = &conditions[generator.rng.usize(..conditions.len())];
        let state = states[generator.rng.usize(states.len() / 2..states.len())].clone();
        for (side, question) in [(1, condition.expr.clone()), (0, condition.expr.not())] {
            let reaches: Vec<_> = state.reaches.iter().zip(&condition.values).map(|(&r, &v)| r && v == side).collect();
            let context = || format!("seed {seed}: {question:?} on {:?}", state.path);
            match state.path.implies(&question) {
                Some(true) => assert_eq!(reaches, state.reaches, "{}", context()),
                Some(false) => assert!(!reaches.contains(&true), "{}", context()),
                None => {}
            }
            match solver.solve(&state.path, &state.model, &question) {
                Answer::Sat(model) => {
                    assert!(reaches[generator.position(&model)], "{}", context());
                    let mut path = state.path.clone();
                    path.push(question.clone());
                    assert_eq!((path.implies(&question), path.implies(&question.not())), (Some(true), Some(false)));
                    let holds = |model: &Model| path.iter().all(|constraint: &Expr| constraint.eval(model) == 1);
                    assert!(generator.models.iter().map(holds).eq(reaches.iter().copied()), "{}", context());
                    if reaches != state.reaches {
                        states.push(State { path, model, reaches });
                    }
                }
                Answer::Unsat => assert!(!reaches.contains(&true), "{}", context()),
                other => panic!("{other:?}: {}", context()),
            }
        }
    }
}

#[test]
fn every_stage_agrees_with_brute_force() {
    let mut solver = Solver::new(Config::default());
    for seed in seeds(600) {
        let inputs: &[u32] = [&[4, 4][..], &[2, 2, 2, 2], &[3, 3, 3], &[8, 2]][seed as usize % 4];
        let widths: &[u32] = if seed % 5 == 0 { &[8, 16, 32, 64] } else { &[1, 2, 3, 4, 5, 8] };
        explore(seed, Generator::exhaustive(seed, inputs, widths), &mut solver);
    }
    let statistics = solver.statistics();
    assert_eq!(statistics.stages().iter().map(|stage| stage.1).sum::<u64>(), statistics.queries);
    // Enumeration answers all that reach it, so the later stages have tests of their own.
    let stages = statistics.stages();
    let last = stages.iter().position(|stage| stage.0 == "enumeration").unwrap();
    assert!(stages[..=last].iter().all(|stage| stage.1 > 0), "{stages:?}");
}

/// Forks, merges and counters at random, as a parser makes them: most conditions are on one byte.
fn explore_and_merge(seed: u64, solver: &mut Solver) {
    let mut generator = Generator::exhaustive(seed, &[3, 2, 2, 3], &[1, 2, 3, 8]);
    let (models, mut rng) = (generator.models.clone(), generator.rng.fork());
    let truth = |condition: &Expr| models.iter().map(|model| condition.eval(model) == 1).collect::<Vec<_>>();
    let small = |input: u32| Expr::input(input).and(&Expr::constant(Width::W8, [7, 3, 3, 7][input as usize]));
    let start = State { path: PathCondition::default(), model: Model::default(), reaches: vec![true; models.len()] };
    let mut states = vec![(start, Expr::constant(Width::W8, 0))];
    for _ in 0..80 {
        let (state, counter) = states.swap_remove(rng.usize(..states.len()));
        let context = || format!("seed {seed}: {:?}", state.path);
        if !states.is_empty() && rng.u8(..5) < 2 {
            let (other, count) = states.swap_remove(rng.usize(..states.len()));
            let Joined { condition, selector } = solver.join(&state.path, &other.path);
            let reaches: Vec<_> = state.reaches.iter().zip(&other.reaches).map(|(a, b)| a | b).collect();
            assert_eq!(
                truth(&condition.iter().fold(Expr::bool(true), |all, it| all.and(it))),
                reaches,
                "{}",
                context()
            );
            let chosen = truth(&selector).into_iter().zip(&reaches).map(|(a, b)| a & b);
            assert!(chosen.eq(state.reaches.iter().copied()), "{}", context());
            states.push((State { path: condition, reaches, ..state }, Expr::ite(&selector, &counter, &count)));
            continue;
        }
        let (byte, bound) = (small(rng.u32(..4)), counter.with_value(rng.u128(..6)));
        let condition = match rng.u8(..10) {
            0..3 => byte.equals(&bound),
            3 => {
                let number = Expr::concat(&small(3), &Expr::concat(&small(1), &small(0)));
                let limit = number.with_value(u32::from_le_bytes([8, 4, 8, 1].map(|end| rng.u8(..end))).into());
                if rng.bool() { number.ult(&limit) } else { number.equals(&limit) }
            }
            4 | 5 => byte.ult(&bound),
            6 | 7 => counter.ult(&bound),
            8 => counter.add(&byte).equals(&bound),
            _ => {
                generator.grow();
                generator.condition().expr
            }
        };
        for (step, question) in [(0, condition.not()), (1, condition)] {
            let reaches: Vec<_> = truth(&question).into_iter().zip(&state.reaches).map(|(a, b)| a & b).collect();
            if let Some(implied) = state.path.implies(&question) {
                assert!(if implied { reaches == state.reaches } else { !reaches.contains(&true) }, "{}", context());
            }
            match solver.solve(&state.path, &state.model, &question) {
                Answer::Sat(model) => {
                    assert!(reaches[generator.position(&model)], "{question:?}, {}", context());
                    let mut path = state.path.clone();
                    path.push(question);
                    states.push((State { path, model, reaches }, counter.add(&counter.with_value(step))));
                }
                Answer::Unsat => assert!(!reaches.contains(&true), "{question:?}, {}", context()),
                other => panic!("{other:?}: {}", context()),
            }
        }
    }
}

#[test]
fn joined_paths_agree_with_brute_force() {
    let mut solver = Solver::new(Config::default());
    seeds(150).for_each(|seed| explore_and_merge(seed, &mut solver));
    let stages = solver.statistics().stages();
    assert!(stages.iter().any(|&(stage, answered)| stage == "diagrams" && answered > 1000), "{stages:?}");
}
