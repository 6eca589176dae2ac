//! Random expressions, each with the values that it should have, computed without any simplification.

#![allow(dead_code, reason = "several test programs include this, and each uses a part")]

pub mod floats;

use anabranch_expr::{BinaryOp, Expr, Model, Predicate, UnaryOp, Width, sign_extend};
use fastrand::Rng;

pub const BINARY: [BinaryOp; 13] = {
    use BinaryOp::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr]
};
pub const PREDICATES: [Predicate; 11] = {
    use Predicate::*;
    [Eq, Ne, Ult, Ule, Slt, Sle, UAddOverflows, SAddOverflows, SSubOverflows, UMulOverflows, SMulOverflows]
};
pub const UNARY: [UnaryOp; 5] = {
    use UnaryOp::*;
    [CountOnes, LeadingZeros, TrailingZeros, SwapBytes, ReverseBits]
};

/// An expression, and its value under each of the generator's models.
#[derive(Clone)]
pub struct Term {
    pub expr: Expr,
    pub values: Vec<u128>,
}

pub struct Generator {
    pub rng: Rng,
    pub models: Vec<Model>,
    widths: Vec<Width>,
    pool: Vec<Term>,
    /// How many terms at the start of the pool are inputs.
    leaves: usize,
}

impl Generator {
    /// Terms over a few bits from each input, with a model for every assignment to those bits.
    pub fn exhaustive(seed: u64, bits_per_input: &[u32], widths: &[u32]) -> Generator {
        let models = (0..1u32 << bits_per_input.iter().sum::<u32>()).map(|mut assignment| {
            let mut model = Model::default();
            for (input, bits) in (0..).zip(bits_per_input) {
                model.set(input, (assignment % (1 << bits)) as u8);
                assignment >>= bits;
            }
            model
        });
        let mut generator = Generator::new(Rng::with_seed(seed), models.collect(), widths);
        for (input, &bits) in (0..).zip(bits_per_input) {
            let term = generator.input(input).extract(0, Width::new(bits));
            generator.pool.push(term);
            generator.leaves += 1;
        }
        generator
    }

    /// Terms over three whole words, with some random models.
    pub fn sampled(seed: u64, widths: &[u32]) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let mut model = || {
            let mut model = Model::default();
            for word in 0..3 {
                for (input, byte) in (word * 16..).zip(awkward(&mut rng, Width::new(widths[0])).to_le_bytes()) {
                    model.set(input, byte);
                }
            }
            model
        };
        let models = (0..24).map(|_| model()).collect();
        let mut generator = Generator::new(rng, models, widths);
        for word in 0..3 {
            let bytes = (0..widths[0].div_ceil(8)).map(|byte| generator.input(word * 16 + byte));
            let term = bytes.reduce(|low, high| high.concat(&low)).unwrap();
            generator.pool.push(term);
            generator.leaves += 1;
        }
        generator
    }

    fn new(rng: Rng, models: Vec<Model>, widths: &[u32]) -> Generator {
        Generator {
            rng,
            models,
            widths: widths.iter().map(|&bits| Width::new(bits)).collect(),
            pool: Vec::new(),
            leaves: 0,
        }
    }

    /// Which of an exhaustive generator's models agrees with `model` on the bits in use.
    pub fn position(&self, model: &Model) -> usize {
        let inputs = self.pool.iter().take(self.leaves).rev();
        inputs.fold(0, |position, term| position << term.expr.width().bits() | term.expr.eval(model) as usize)
    }

    fn input(&self, index: u32) -> Term {
        Term { expr: Expr::input(index), values: self.models.iter().map(|model| model.byte(index).into()).collect() }
    }

    fn constant(&mut self, width: Width) -> Term {
        // A value that some term really takes makes comparisons go both ways.
        let value = match self.rng.bool() {
            true => self.earlier().values[self.rng.usize(..self.models.len())] & width.mask(),
            false => awkward(&mut self.rng, width),
        };
        Term { expr: Expr::constant(width, value), values: vec![value; self.models.len()] }
    }

    /// Favours the latest terms, so that rules meet the shapes that they look for.
    fn earlier(&mut self) -> Term {
        let from = if self.rng.u8(..3) > 0 { self.pool.len().saturating_sub(3) } else { 0 };
        self.pool[self.rng.usize(from..self.pool.len())].clone()
    }

    fn operand(&mut self, width: Width) -> Term {
        let term = self.earlier();
        match term.expr.width().bits().checked_sub(width.bits()) {
            _ if self.rng.u8(..4) == 0 => self.constant(width),
            Some(spare) => term.extract(if self.rng.bool() { 0 } else { self.rng.u32(..=spare) }, width),
            None => term.extend(self.rng.bool(), width),
        }
    }

    fn width(&mut self) -> Width {
        if self.rng.u8(..4) > 0 {
            self.earlier().expr.width()
        } else {
            self.widths[self.rng.usize(..self.widths.len())]
        }
    }

    pub fn condition(&mut self) -> Term {
        let width = self.width();
        let (a, b) = (self.operand(width), self.operand(width));
        let choices = if self.rng.bool() { 6 } else { PREDICATES.len() };
        let predicate = PREDICATES[self.rng.usize(..choices)];
        a.zip(&b, Expr::compare(predicate, &a.expr, &b.expr), |x, y| predicate.apply(width, x, y).into())
    }

    /// Makes one more term out of earlier ones.
    pub fn grow(&mut self) -> Term {
        let width = self.width();
        let (a, b) = (self.operand(width), self.operand(width));
        let term = match self.rng.u8(..16) {
            kind @ 0..=8 => {
                let op = BINARY[self.rng.usize(..if kind < 3 { 2 } else { BINARY.len() })];
                a.zip(&b, Expr::binary(op, &a.expr, &b.expr), |x, y| op.apply(width, x, y))
            }
            9 => self.condition(),
            10 | 11 => {
                let (a, b) = if self.rng.bool() { (a, b) } else { (self.constant(width), self.constant(width)) };
                let condition = self.condition();
                let side = |at: usize| if condition.values[at] != 0 { a.values[at] } else { b.values[at] };
                Term {
                    expr: Expr::ite(&condition.expr, &a.expr, &b.expr),
                    values: (0..a.values.len()).map(side).collect(),
                }
            }
            12 if self.rng.bool() => a.zip(&a, a.expr.not(), |x, _| !x & width.mask()),
            12 => {
                let op = UNARY[self.rng.usize(..UNARY.len())];
                a.zip(&a, Expr::unary(op, &a.expr), |x, _| op.apply(width, x))
            }
            13 | 14 if width.bits() > 1 => {
                let seam = self.rng.u32(1..width.bits());
                let low = if self.rng.bool() { &a } else { &b }.extract(0, Width::new(seam));
                a.extract(seam, Width::new(width.bits() - seam)).concat(&low)
            }
            _ => a,
        };
        if term.expr.as_constant().is_none() {
            self.pool.push(term.clone());
        }
        term
    }
}

impl Term {
    pub fn zip(&self, other: &Term, expr: Expr, meaning: impl Fn(u128, u128) -> u128) -> Term {
        Term { expr, values: self.values.iter().zip(&other.values).map(|(&x, &y)| meaning(x, y)).collect() }
    }

    fn extract(&self, low: u32, width: Width) -> Term {
        self.zip(self, self.expr.extract(low, width), |x, _| x >> low & width.mask())
    }

    fn extend(&self, signed: bool, width: Width) -> Term {
        match signed {
            true => self.zip(self, self.expr.sign_extend(width), |x, _| sign_extend(x, self.expr.width(), width)),
            false => self.zip(self, self.expr.zero_extend(width), |x, _| x),
        }
    }

    fn concat(&self, low: &Term) -> Term {
        self.zip(low, Expr::concat(&self.expr, &low.expr), |x, y| x << low.expr.width().bits() | y)
    }
}

/// `ANABRANCH_TEST_EFFORT=100` tries a hundred times as many.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("ANABRANCH_TEST_EFFORT").map_or(1, |work| work.parse().unwrap())
}

/// A value that is likely to be at an edge.
pub fn awkward(rng: &mut Rng, width: Width) -> u128 {
    let bit = 1u128 << rng.u32(..width.bits());
    let value = match rng.u8(..6) {
        0 => rng.u128(..10),
        1 => bit,
        2 => bit - 1,
        3 => width.sign_bit() ^ rng.u128(..2),
        4 => rng.u128(..bit),
        _ => rng.u128(..),
    };
    width.mask() & if rng.u8(..4) == 0 { !value } else { value }
}

/// A little-endian value in the inputs from `first` on.
pub fn word(first: u32, width: Width) -> Expr {
    let bytes = (first..first + width.bits().div_ceil(8)).map(Expr::input);
    bytes.reduce(|low, high| Expr::concat(&high, &low)).unwrap().extract(0, width)
}
