//! Circuits against the meanings of their operations, by running the gates.

use crate::tests::terms::floats::{FORMATS, operands, operations};
use crate::tests::terms::{BINARY, Generator, PREDICATES, UNARY, seeds, word};
use anabranch_expr::{Format, Model};

use super::*;

/// The values of the term's circuit under up to 64 models.
fn run(blaster: &mut Blaster, expr: &Expr, models: &[Model]) -> Vec<u128> {
    blaster.condition(expr, usize::MAX, &Stop::default()).unwrap();
    let mut lanes = vec![0u64; blaster.circuit.len()];
    for (&input, bits) in &blaster.inputs {
        for (at, bit) in bits.iter().enumerate() {
            lanes[bit.gate()] =
                models.iter().rev().fold(0, |all, model| all << 1 | u64::from(model.byte(input) >> at & 1));
        }
    }
    let value = |lanes: &[u64], bit: Bit| if bit.is_negated() { !lanes[bit.gate()] } else { lanes[bit.gate()] };
    for gate in 0..lanes.len() {
        let read = |bit| value(&lanes, bit);
        lanes[gate] = match blaster.circuit.gate(gate as u32) {
            Gate::False | Gate::Input => continue,
            Gate::And([a, b]) => read(a) & read(b),
            Gate::Xor([a, b]) => read(a) ^ read(b),
            Gate::Choice([c, a, b]) => read(c) & read(a) | !read(c) & read(b),
            Gate::Majority([a, b, c]) => read(a) & read(b) | read(a) & read(c) | read(b) & read(c),
        };
    }
    let bits = &blaster.terms[&expr.fingerprint()];
    let number = |lane| bits.iter().rev().fold(0, |all, &bit| all << 1 | u128::from(value(&lanes, bit) >> lane & 1));
    (0..models.len()).map(number).collect()
}

/// Checks a term over `word(0, _)` and `word(16, _)` on each pair of values.
fn check(expr: &Expr, pairs: &[(u128, u128)], meaning: impl Fn(u128, u128) -> u128) {
    let mut blaster = Blaster::default();
    for pairs in pairs.chunks(64) {
        let model = |&(a, b): &(u128, u128)| {
            let mut model = Model::default();
            (0..).zip([a, b].into_iter().flat_map(u128::to_le_bytes)).for_each(|(input, byte)| model.set(input, byte));
            model
        };
        let models: Vec<_> = pairs.iter().map(model).collect();
        for (value, &(a, b)) in run(&mut blaster, expr, &models).into_iter().zip(pairs) {
            assert_eq!(value, meaning(a, b), "{:?} of {a:#x} and {b:#x} at {:?}", expr.op(), expr.width());
        }
    }
}

#[test]
fn each_integer_operation_is_right() {
    let mut rng = fastrand::Rng::with_seed(1);
    for width in [1, 2, 3, 4, 5, 6, 13, 32, 64, 128].map(Width::new) {
        let pairs: Vec<_> = match width.bits() {
            ..=6 => (0..=width.mask()).flat_map(|a| (0..=width.mask()).map(move |b| (a, b))).collect(),
            _ => seeds(2048)
                .map(|_| (crate::tests::terms::awkward(&mut rng, width), crate::tests::terms::awkward(&mut rng, width)))
                .collect(),
        };
        let (a, b) = (word(0, width), word(16, width));
        for op in BINARY {
            check(&Expr::binary(op, &a, &b), &pairs, |a, b| op.apply(width, a, b));
        }
        for op in PREDICATES {
            check(&Expr::compare(op, &a, &b), &pairs, |a, b| op.apply(width, a, b).into());
        }
        for op in UNARY {
            check(&Expr::unary(op, &a), &pairs, |a, _| op.apply(width, a));
        }
    }
}

#[test]
fn random_wide_terms_are_right() {
    for seed in seeds(600) {
        let mut generator = Generator::sampled(seed, &[[32, 8, 64], [16, 8, 32], [64, 33, 128]][seed as usize % 3]);
        let terms: Vec<_> = (0..25).map(|_| generator.grow()).collect();
        let mut blaster = Blaster::default();
        // The latest first, so that chains of additions are met whole.
        for term in terms.iter().rev() {
            assert_eq!(run(&mut blaster, &term.expr, &generator.models), term.values, "seed {seed}: {:?}", term.expr);
        }
    }
}

#[test]
fn each_float_operation_is_right() {
    let mut rng = fastrand::Rng::with_seed(1);
    for op in FORMATS.into_iter().flat_map(operations) {
        let pairs: Vec<_> = match op.format() {
            Format::Half if op.is_unary() && op.operand_width() == Width::W16 => (0..1 << 16).map(|a| (a, a)).collect(),
            _ => seeds(4096).map(|_| operands(&mut rng, op)).collect(),
        };
        let (a, b) = (word(0, op.operand_width()), word(16, op.operand_width()));
        check(&Expr::float(op, &a, &b), &pairs, |a, b| op.apply(a, b));
    }
}

#[test]
fn a_chain_of_additions_becomes_a_tree_of_narrow_adders() {
    let count = (0..256).fold(Expr::constant(Width::W32, 0), |count, input| {
        Expr::ite(&Expr::input(input).extract(0, Width::BOOL), &count.add(&count.with_value(1)), &count)
    });
    let mut blaster = Blaster::default();
    blaster.condition(&count, usize::MAX, &Stop::default()).unwrap();
    // A chain would take two gates for each of about seven bits at every step.
    assert!(blaster.circuit.cone(&blaster.terms[&count.fingerprint()]).len() < 256 * 7);
}
