//! The stage alone, with no other to answer before it.

use anabranch_expr::{BinaryOp::*, Expr, Predicate::*, Width};

use crate::query::Verdict;
use crate::statistics::Stage;
use crate::tests::{agrees_with_brute_force, answer_by, terms::word};

#[test]
fn its_answers_agree_with_brute_force() {
    let [satisfied, refuted] = agrees_with_brute_force(Stage::Integers, 400);
    assert!(satisfied > 500 && refuted > 100, "{satisfied} {refuted}");
}

/// Each law holds under its guards, and fails without the first.
#[test]
fn it_proves_the_laws_of_guards_at_each_width() {
    for width in [Width::W16, Width::W32, Width::W64] {
        let [a, b, c, d] = [0, 16, 32, 48].map(|first| word(first, width));
        let (number, op, is) = (|value: u128| a.with_value(value), Expr::binary, Expr::compare);
        let (zero, max, signed_max) = (number(0), number(width.mask()), number(width.mask() >> 1));
        let (ab, fits) = (op(Mul, &a, &b), |a: &Expr, b: &Expr| is(UMulOverflows, a, b).not());
        let rounded = op(Mul, &op(UDiv, &a.add(&b).sub(&number(1)), &b), &b);
        let (quarter, rest) = (number(1 << (width.bits() - 2)), |it: &Expr| op(URem, it, &c));
        let laws = [
            (vec![a.ule(&op(UDiv, &max, &b)), zero.ult(&b)], fits(&a, &b)),
            (vec![fits(&a, &b), zero.ult(&b)], a.ule(&op(UDiv, &max, &b))),
            (vec![op(UDiv, &ab, &b).equals(&a), zero.ult(&b)], fits(&a, &b)),
            (vec![fits(&a, &b), zero.ult(&b)], op(UDiv, &ab, &b).equals(&a)),
            (vec![fits(&a, &b)], op(URem, &ab, &b).equals(&zero)),
            (
                vec![is(Sle, &a, &op(SDiv, &signed_max, &b)), is(Slt, &zero, &a), is(Slt, &zero, &b)],
                is(SMulOverflows, &a, &b).not(),
            ),
            (vec![c.ule(&op(UDiv, &max, &ab)), fits(&a, &b), zero.ult(&ab)], fits(&ab, &c)),
            (vec![a.ule(&op(UDiv, &op(UDiv, &max, &b), &c)), zero.ult(&b), zero.ult(&c)], fits(&ab, &c)),
            (vec![a.ule(&quarter), b.ule(&quarter), zero.ult(&b)], a.ule(&rounded).and(&rounded.sub(&a).ult(&b))),
            (vec![d.ult(&b), c.ult(&a), fits(&a, &b)], op(Mul, &d, &a).add(&c).ult(&ab)),
            (vec![a.ule(&b), zero.ult(&c)], op(UDiv, &a, &c).ule(&op(UDiv, &b, &c))),
            (
                vec![is(UAddOverflows, &a, &b).not(), zero.ult(&c)],
                rest(&a.add(&b)).equals(&rest(&rest(&a).add(&rest(&b)))),
            ),
            (vec![is(Slt, &zero, &b)], is(Slt, &op(SRem, &a, &b), &b)),
            (vec![c.equals(&op(SRem, &a, &b))], op(Mul, &op(SDiv, &a, &b), &b).add(&c).equals(&a)),
        ];
        for (number, (guards, law)) in laws.into_iter().enumerate() {
            let answer =
                |guards: &[Expr]| answer_by(Stage::Integers, &Expr::all(guards.iter().cloned().chain([law.not()])));
            assert!(matches!(answer(&guards), Some(Verdict::Unsat(_))), "law {number} at {width:?}");
            assert!(!matches!(answer(&guards[1..]), Some(Verdict::Unsat(_))), "law {number} at {width:?}");
        }
    }
}
