//! Doubles that are whole numbers, as most of JavaScript's are. Their arithmetic is that of integers, which a solver finds far
//! easier. `float(i)` below is the double nearest to the integer `i`.

use crate::{BinaryOp, Expr, FloatOp, Format, Op, Predicate, Width};

/// Up to here each integer is a double.
const EXACT: i128 = 1 << 53;

fn integer(value: i128) -> Expr {
    Expr::constant(Width::W64, value as u128 & Width::W64.mask())
}

fn float(of: &Expr) -> Expr {
    Expr::float(FloatOp::FromInt { signed: true, from: Width::W64, to: Format::Double }, of, of)
}

fn less(a: &Expr, b: &Expr) -> Expr {
    Expr::compare(Predicate::Slt, a, b)
}

fn value(double: &Expr) -> Option<f64> {
    double.as_constant().map(|bits| f64::from_bits(bits as u64))
}

fn magnitude(of: &Expr) -> i128 {
    let (low, high) = of.signed_range();
    high.max(-low)
}

/// The `i` of `float(i)`, in 64 bits.
fn rounded(double: &Expr) -> Option<Expr> {
    match double.view() {
        (Op::Float(FloatOp::FromInt { signed: true, from, .. }), [of, ..]) if from <= Width::W64 => {
            Some(of.sign_extend(Width::W64))
        }
        (Op::Float(FloatOp::FromInt { signed: false, from, .. }), [of, ..])
            if from <= Width::W64 && of.range().1 >> 63 == 0 =>
        {
            Some(of.zero_extend(Width::W64))
        }
        _ => value(double)
            .filter(|&it| (it as i64 as f64).to_bits() == it.to_bits())
            .map(|it| integer((it as i64).into())),
    }
}

/// The same, if nothing was rounded.
fn exact(double: &Expr) -> Option<Expr> {
    rounded(double).filter(|it| magnitude(it) <= EXACT)
}

/// The `i` and `j` of `float(i) / float(j)`, where `j` is positive. Rounding never carries such a quotient over an integer.
fn quotient(double: &Expr) -> Option<(Expr, Expr)> {
    let (Op::Float(FloatOp::Div(_)), [a, b]) = double.view() else { return None };
    Some((exact(a).filter(|it| magnitude(it) < EXACT)?, exact(b).filter(|it| it.signed_range().0 > 0)?))
}

pub(super) fn apply(op: FloatOp, a: &Expr, b: &Expr) -> Option<Expr> {
    use FloatOp::*;
    if op.format() != Format::Double {
        return None;
    }
    match op {
        // float(i) + float(j) = float(i + j)
        Add(_) => Some(float(&exact(a)?.add(&exact(b)?))),
        Sub(_) => Some(float(&exact(a)?.sub(&exact(b)?))),
        // float(i) * float(j) = float(i * j), unless that is a negative zero
        Mul(_) => {
            let (a, b) = (exact(a)?, exact(b)?);
            let (least_a, least_b) = (a.signed_range().0, b.signed_range().0);
            let is_plain = least_a > 0 || least_b > 0 || least_a == 0 && least_b == 0;
            (is_plain && magnitude(&a) * magnitude(&b) < 1 << 63).then(|| float(&Expr::binary(BinaryOp::Mul, &a, &b)))
        }
        // floor(float(i) / float(j)) = float(i / j - (i % j < 0))
        Floor(_) if let Some((a, b)) = quotient(a) => {
            let is_below = less(&Expr::binary(BinaryOp::SRem, &a, &b), &integer(0)).zero_extend(Width::W64);
            Some(float(&Expr::binary(BinaryOp::SDiv, &a, &b).sub(&is_below)))
        }
        // round(float(i)) = float(i)
        Floor(_) | Ceil(_) | Trunc(_) | Round(_) | RoundEven(_) => rounded(a).map(|_| a.clone()),
        // int(float(i)) = i, and the least integer where it does not fit
        ToInt { signed: true, to: to @ (Width::W32 | Width::W64), .. } => {
            let whole = exact(a).or_else(|| quotient(a).map(|(a, b)| Expr::binary(BinaryOp::SDiv, &a, &b)))?;
            let cut = whole.extract(0, to);
            Some(Expr::ite(&cut.sign_extend(Width::W64).equals(&whole), &cut, &Expr::constant(to, to.sign_bit())))
        }
        Compare { orderings, .. } => {
            let swapped = || order(b, a).map(|[equal, greater, less]| [equal, less, greater]);
            let cases = order(a, b).or_else(swapped)?;
            Some(match orderings & 7 {
                7 => Expr::bool(true),
                // The one ordering that is accepted, or the one that is not.
                all if all.is_power_of_two() => cases[all.trailing_zeros() as usize].clone(),
                all => cases[all.trailing_ones() as usize].not(),
            })
        }
        _ => None,
    }
}

/// When `a` is equal to `b`, greater and less. Rounding keeps the order with any constant of less than 53 bits.
fn order(a: &Expr, b: &Expr) -> Option<[Expr; 3]> {
    let constant = value(b).filter(|it| !it.is_nan());
    if let Some(far) = constant.filter(|it| it.abs() > EXACT as f64 && (exact(a).is_some() || quotient(a).is_some())) {
        return Some([false, far < 0.0, far > 0.0].map(Expr::bool));
    }
    if let Some((near, whole)) = constant.filter(|it| it.abs() < EXACT as f64).zip(rounded(a)) {
        let (below, above) = (integer(near.floor() as i128), integer(near.ceil() as i128));
        let equal = if below == above { whole.equals(&below) } else { Expr::bool(false) };
        return Some([equal, less(&below, &whole), less(&whole, &above)]);
    }
    let (a, b) = if a == b { rounded(a).map(|it| (it.clone(), it))? } else { (exact(a)?, exact(b)?) };
    Some([a.equals(&b), less(&b, &a), less(&a, &b)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    /// A random term, and its value as the processor's rules give it.
    fn term(rng: &mut fastrand::Rng, model: &Model, depth: u32) -> (Expr, u128) {
        use {FloatOp::*, Format::Double};
        if depth == 0 && rng.bool() {
            let constants = [
                0.0,
                -0.0,
                1.0,
                -1.0,
                0.5,
                -2.5,
                3.0,
                1e3,
                2f64.powi(31),
                2f64.powi(53),
                1e18,
                f64::NAN,
                f64::INFINITY,
            ];
            let bits = rng.choice(constants).unwrap().to_bits().into();
            return (Expr::constant(Width::W64, bits), bits);
        }
        let (op, a, b) = if depth == 0 {
            let bytes = (0..rng.choice([1, 4, 7, 8]).unwrap()).map(|_| Expr::input(rng.u32(..4)));
            let number = bytes.reduce(|high, low| Expr::concat(&high, &low)).unwrap();
            let leaf = (number.clone(), number.eval(model));
            (FromInt { signed: rng.bool(), from: number.width(), to: Double }, leaf.clone(), leaf)
        } else {
            let op = rng.choice([Add, Sub, Mul, Div, Floor, Ceil, Trunc]).unwrap()(Double);
            (op, term(rng, model, depth - 1), term(rng, model, depth - 1))
        };
        (Expr::float(op, &a.0, &b.0), op.apply(a.1, b.1))
    }

    #[test]
    fn the_rules_keep_each_value() {
        let (mut rng, format) = (fastrand::Rng::with_seed(1), Format::Double);
        for _ in 0..50_000 {
            let mut model = Model::default();
            (0..4).for_each(|at| model.set(at, rng.choice([0, 0, 1, 3, 0x1f, 0x20, 0x7f, 0x80, 0xff]).unwrap()));
            let [a, b] = [rng.u32(..3), rng.u32(..2)].map(|depth| term(&mut rng, &model, depth));
            assert_eq!(a.0.eval(&model), a.1);
            let to = if rng.bool() { Width::W32 } else { Width::W64 };
            for op in [
                FloatOp::Compare { format, orderings: rng.u8(..16) },
                FloatOp::ToInt { signed: true, from: format, to },
            ] {
                assert_eq!(Expr::float(op, &a.0, &b.0).eval(&model), op.apply(a.1, b.1), "{op:?}");
            }
        }
    }

    #[test]
    fn whole_numbers_need_no_float() {
        let (byte, double) =
            (Expr::input(0).zero_extend(Width::W64), |it: f64| Expr::constant(Width::W64, it.to_bits().into()));
        let sum = Expr::float(FloatOp::Add(Format::Double), &float(&byte), &double(2.0));
        let is_equal =
            Expr::float(FloatOp::Compare { format: Format::Double, orderings: FloatOp::EQUAL }, &sum, &double(7.0));
        assert_eq!(is_equal, byte.equals(&integer(5)));
    }
}
