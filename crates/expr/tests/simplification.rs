//! Simplification, known bits and ranges against plain evaluation, and the rules that callers rely on.

mod terms;

use anabranch_expr::{BinaryOp, Expr, FloatOp, Model, Predicate, Width};
use terms::floats::{FORMATS, operands, operations};
use terms::{Generator, seeds, word};

fn check(seed: u64, mut generator: Generator) {
    for step in 0..40 {
        let term = if step % 3 == 2 { generator.condition() } else { generator.grow() };
        let expr = &term.expr;
        let ((min, max), (signed_min, signed_max)) = (expr.range(), expr.signed_range());
        let table = expr.single_input().map(|input| (input, expr.tabulate()));
        for (model, &value) in generator.models.iter().zip(&term.values) {
            assert_eq!(expr.eval(model), value, "seed {seed}: {expr:?} under {model:?}");
            assert!(
                (min..=max).contains(&value)
                    && (signed_min..=signed_max).contains(&expr.width().signed(value))
                    && value & expr.known_zeros() == 0
                    && !value & expr.known_ones() == 0,
                "seed {seed}: the facts of {expr:?} exclude {value:#x}"
            );
            if let Some((input, table)) = &table {
                assert_eq!(table[usize::from(model.byte(*input))], value, "seed {seed}: {expr:?}");
                if expr.width() == Width::BOOL {
                    assert_eq!(expr.byte_set().unwrap().1.contains(model.byte(*input)), value != 0);
                }
            }
        }
        let at = generator.rng.usize(..generator.models.len());
        let model = &generator.models[at];
        let fixed = expr.substitute(|input| (input % 2 == 0).then(|| model.byte(input)));
        assert!(fixed.inputs().iter().all(|input| input % 2 == 1));
        assert_eq!(fixed.eval(model), term.values[at], "seed {seed}: {expr:?} became {fixed:?}");
    }
}

#[test]
fn narrow_terms_keep_their_meaning_on_every_input() {
    for seed in seeds(2000) {
        check(seed, Generator::exhaustive(seed, &[3, 3], &[1, 2, 3, 4, 5, 8]));
    }
}

#[test]
fn widened_bytes_keep_their_meaning_on_every_input() {
    for seed in seeds(500) {
        check(seed, Generator::exhaustive(seed, &[8], &[8, 16, 32, 64, 128]));
    }
}

#[test]
fn wide_terms_keep_their_meaning() {
    for seed in seeds(2000) {
        let widths = [[32, 8, 64], [64, 32, 128], [128, 127, 65]][seed as usize % 3];
        check(seed, Generator::sampled(seed, &widths));
    }
}

#[test]
fn float_terms_keep_their_meaning() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in FORMATS {
        let comparisons = (0..16).map(|orderings| FloatOp::Compare { format, orderings });
        for op in
            operations(format).into_iter().chain(comparisons).chain([FloatOp::Resize { from: format, to: format }])
        {
            let width = op.operand_width();
            for _ in seeds(10) {
                let (a, b) = operands(&mut rng, op);
                let mut model = Model::default();
                (0..)
                    .zip([a, b].into_iter().flat_map(u128::to_le_bytes))
                    .for_each(|(input, byte)| model.set(input, byte));
                let [x, y] = [a, b].map(|value| Expr::constant(width, value));
                let unset = Expr::input(40).extract(0, Width::BOOL);
                let lefts = [word(0, width), Expr::ite(&unset, &y, &x), x.clone()];
                let rights = [word(16, width), Expr::ite(&unset, &x, &y), y];
                for term in lefts.iter().flat_map(|left| rights.iter().map(|right| Expr::float(op, left, right))) {
                    assert_eq!(term.eval(&model), op.apply(a, b), "{term:?} under {model:?}");
                    assert_eq!(term.substitute(|input| Some(model.byte(input))).as_constant(), Some(op.apply(a, b)));
                }
            }
        }
    }
}

fn long(value: u128) -> Expr {
    Expr::constant(Width::W64, value)
}

#[test]
fn a_value_stored_as_bytes_is_loaded_whole() {
    let byte = Expr::input(0);
    let choice = |a, b| Expr::ite(&byte.ult(&byte.with_value(9)), &long(a), &long(b));
    let scaled = Expr::binary(BinaryOp::Mul, &byte.zero_extend(Width::W64), &long(24));
    for value in [
        word(0, Width::W64),
        word(0, Width::W64).add(&word(8, Width::W64)),
        byte.zero_extend(Width::W64),
        byte.sign_extend(Width::W64),
        word(0, Width::W32).sign_extend(Width::W64),
        scaled.add(&long(0x7_8000_0000)),
        scaled,
        choice(0x1_0000_2000, 0x2_0000_2010),
        choice(1, 0),
    ] {
        let bytes = || (0..8).map(|at| value.extract(at * 8, Width::W8));
        assert_eq!(bytes().reduce(|low, high| Expr::concat(&high, &low)).unwrap(), value);
        assert_eq!(bytes().rev().reduce(|high, low| Expr::concat(&high, &low)).unwrap(), value);
    }
}

#[test]
fn address_arithmetic_folds() {
    let (base, index) = (word(8, Width::W64), Expr::input(0).zero_extend(Width::W64));
    assert_eq!(base.add(&index).add(&long(4)).sub(&base), index.add(&long(4)));
    assert_eq!(long(0x1000).or(&index.and(&long(3))).and(&long(!3)), long(0x1000));
    let address = long(0x5_8000_0000).add(&Expr::binary(BinaryOp::Mul, &index, &long(8)));
    assert_eq!(address.extract(32, Width::W32).as_constant(), Some(5));
    assert_eq!(address.ult(&long(0x5_8000_0800)), Expr::bool(true));
    assert_eq!(address.ult(&long(0x5_8000_0050)), Expr::input(0).ult(&Expr::constant(Width::W8, 10)));
}

#[test]
fn checks_on_widened_bytes_fold_or_narrow() {
    let [a, b] = [0, 1].map(|index| Expr::input(index).sign_extend(Width::W32));
    for predicate in [Predicate::SAddOverflows, Predicate::SSubOverflows, Predicate::SMulOverflows] {
        assert_eq!(Expr::compare(predicate, &a, &b), Expr::bool(false));
    }
    assert_eq!(Expr::compare(Predicate::Slt, &a, &b), Expr::compare(Predicate::Slt, &Expr::input(0), &Expr::input(1)));
    let flag = a.equals(&b);
    assert_eq!(Expr::compare(Predicate::Ne, &flag.zero_extend(Width::W32), &a.with_value(0)), flag);
    assert_eq!(Expr::binary(BinaryOp::LShr, &word(0, Width::W32), &a.with_value(24)).single_input(), Some(3));
}

#[test]
fn deep_expressions_need_no_stack() {
    let run = || {
        let mut model = Model::default();
        model.set(0, 7);
        model.set(100, 9);
        for other in [0, 100] {
            let (byte, mut expr, mut expected) = (Expr::input(other), Expr::input(0), 7u8);
            for round in 0..30_000u32 {
                let step = expr.with_value(round.into());
                expr = expr.add(&step).xor(&step);
                expected = expected.wrapping_add(round as u8) ^ round as u8;
                if round > 15_000 {
                    expr = Expr::ite(&expr.ult(&byte), &byte, &expr);
                    expected = expected.max(model.byte(other));
                }
            }
            assert!(expr.depth() > 50_000 && !format!("{expr:?}").is_empty());
            assert_eq!(expr.eval(&model), expected.into());
            assert_eq!(expr.inputs().last(), Some(&other));
            assert_eq!(expr.substitute(|input| Some(model.byte(input))).as_constant(), Some(expected.into()));
            if let Some((_, set)) = expr.equals(&expr.with_value(expected.into())).byte_set() {
                assert!(set.contains(7));
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_model_is_a_persistent_map() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut versions = vec![(Model::default(), std::collections::BTreeMap::new())];
    for _ in 0..500 {
        let (mut model, mut expected) = versions[rng.usize(versions.len().saturating_sub(3)..versions.len())].clone();
        let (index, value) = (rng.u32(..) >> rng.u32(..32), rng.u8(1..));
        model.set(index, value);
        expected.insert(index, value);
        versions.push((model, expected));
    }
    for (model, expected) in versions {
        assert!(expected.iter().all(|(&index, &value)| model.byte(index) == value));
        assert!(model.iter().eq(expected));
    }
}

#[test]
fn an_expression_is_one_pointer_and_crosses_threads() {
    assert_eq!(size_of::<Option<Expr>>(), size_of::<usize>());
    let build = || word(0, Width::W32).add(&word(4, Width::W32));
    assert_eq!(std::thread::spawn(build).join().unwrap(), build());
}

#[test]
fn a_value_with_a_substitute_is_compared_exactly() {
    let (x, byte) = (Expr::input(0), |value| Expr::constant(Width::W8, value));
    let replaced = |substitute| Expr::ite(&x.equals(&byte(7)), &byte(substitute), &x).equals(&byte(7));
    assert_eq!(replaced(9).as_constant(), Some(0));
    assert_eq!(replaced(7).eval(&Model::default()), 0);
}
