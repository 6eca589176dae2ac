//! Circuits on words: lists of bits, the least significant first.

use super::{Bit, Circuit};

pub(super) type Word = Vec<Bit>;

pub(super) fn constant(value: u128, len: usize) -> Word {
    (0..len).map(|at| Bit::from(at < 128 && value >> at & 1 == 1)).collect()
}

pub(super) fn not(a: &[Bit]) -> Word {
    a.iter().map(|&bit| !bit).collect()
}

/// Cuts `a` to `len`, or extends it with `fill`.
pub(super) fn resized(a: &[Bit], len: usize, fill: Bit) -> Word {
    a.iter().copied().chain(std::iter::repeat(fill)).take(len).collect()
}

pub(super) fn top(a: &[Bit]) -> Bit {
    a[a.len() - 1]
}

/// `a` with zeros put below it to make `len` bits, or its `len` highest bits.
pub(super) fn top_aligned(a: &[Bit], len: usize) -> Word {
    [&constant(0, len.saturating_sub(a.len())), &a[a.len().saturating_sub(len)..]].concat()
}

/// `a` without the zeros above its highest bit that can be one.
fn trimmed(a: &[Bit]) -> &[Bit] {
    &a[..a.iter().rposition(|&bit| bit != Bit::FALSE).map_or(1, |at| at + 1)]
}

impl Circuit {
    pub(super) fn any(&mut self, bits: &[Bit]) -> Bit {
        match bits {
            [] => Bit::FALSE,
            [bit] => *bit,
            _ => {
                let (low, high) = bits.split_at(bits.len() / 2);
                let (low, high) = (self.any(low), self.any(high));
                self.or(low, high)
            }
        }
    }

    pub(super) fn all(&mut self, bits: &[Bit]) -> Bit {
        !self.any(&not(bits))
    }

    pub(super) fn zip(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Circuit, Bit, Bit) -> Bit) -> Word {
        debug_assert_eq!(a.len(), b.len());
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub(super) fn select(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Word {
        self.zip(a, b, |circuit, a, b| circuit.choose(condition, a, b))
    }

    pub(super) fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let differences = self.zip(a, b, Circuit::xor);
        !self.any(&differences)
    }

    pub(super) fn less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        a.iter().zip(b).fold(Bit::FALSE, |below, (&a, &b)| self.majority(!a, b, below))
    }

    pub(super) fn signed_less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let below = self.less(&a[..a.len() - 1], &b[..b.len() - 1]);
        self.majority(top(a), !top(b), below)
    }

    /// The sum, and the carry out.
    pub(super) fn add_with_carry(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Word, Bit) {
        debug_assert_eq!(a.len(), b.len());
        let mut sum = Vec::with_capacity(a.len() + 1);
        for (&a, &b) in a.iter().zip(b) {
            let half = self.xor(a, b);
            sum.push(self.xor(half, carry));
            carry = self.majority(a, b, carry);
        }
        (sum, carry)
    }

    pub(super) fn add(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        self.add_with_carry(a, b, Bit::FALSE).0
    }

    pub(super) fn subtract(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        self.add_with_carry(a, &not(b), Bit::TRUE).0
    }

    pub(super) fn increment_if(&mut self, condition: Bit, a: &[Bit]) -> Word {
        self.add_with_carry(a, &constant(0, a.len()), condition).0
    }

    pub(super) fn negate_if(&mut self, condition: Bit, a: &[Bit]) -> Word {
        let flipped: Word = a.iter().map(|&bit| self.xor(bit, condition)).collect();
        self.increment_if(condition, &flipped)
    }

    /// Adds neighbours in rounds. Small terms then meet in narrow adders, and two sums share their common start.
    pub(super) fn sum(&mut self, mut terms: Vec<Word>) -> Word {
        while terms.len() > 1 {
            let add = |pair: &[Word]| if let [a, b] = pair { self.add(a, b) } else { pair[0].clone() };
            terms = terms.chunks(2).map(add).collect();
        }
        terms.pop().unwrap_or_default()
    }

    pub(super) fn count_ones(&mut self, bits: &[Bit]) -> Word {
        let len = bits.len().ilog2() as usize + 1;
        let count = self.sum(bits.iter().map(|&bit| resized(&[bit], len, Bit::FALSE)).collect());
        resized(&count, bits.len(), Bit::FALSE)
    }

    pub(super) fn trailing_zeros(&mut self, a: &[Bit]) -> Word {
        let none = constant(a.len() as u128, a.len());
        (0..a.len()).rev().fold(none, |count, at| self.select(a[at], &constant(at as u128, a.len()), &count))
    }

    pub(super) fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let unknown = |word: &[Bit]| word.iter().filter(|bit| !bit.is_constant()).count();
        let (a, b) = if unknown(a) < unknown(b) { (b, a) } else { (a, b) };
        let len = a.len();
        let mut product = constant(0, len);
        let mut at = 0;
        while at < len {
            // A long run of ones is 2^end - 2^at.
            let run = b[at..].iter().take_while(|&&bit| bit == Bit::TRUE).count();
            if run > 2 {
                let high = self.subtract(&product[at..], &a[..len - at]);
                product[at..].copy_from_slice(&high);
                at += run;
                let high = self.add(&product[at..], &a[..len - at]);
                product[at..].copy_from_slice(&high);
            } else {
                let row: Word = a[..len - at].iter().map(|&bit| self.and(bit, b[at])).collect();
                let high = self.add(&product[at..], &row);
                product[at..].copy_from_slice(&high);
                at += 1;
            }
        }
        product
    }

    /// Whether some `a[i]` and `b[j]` with `i + j >= len` are both one, which takes the product to 2^len or more.
    fn product_is_long(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let (mut high, mut long) = (Bit::FALSE, Bit::FALSE);
        for (&a, &b) in a.iter().skip(1).zip(b.iter().rev()) {
            high = self.or(high, b);
            let both = self.and(a, high);
            long = self.or(long, both);
        }
        long
    }

    /// Unless the product is plainly long, one more bit holds it.
    pub(super) fn multiplication_overflows(&mut self, signed: bool, a: &[Bit], b: &[Bit]) -> Bit {
        let len = a.len();
        let sign = |word: &[Bit]| if signed { top(word) } else { Bit::FALSE };
        let product = self.multiply(&resized(a, len + 1, sign(a)), &resized(b, len + 1, sign(b)));
        let spills = self.xor(product[len], sign(&product[..len]));
        let [a, b] = [a, b].map(|word| {
            word[..len - usize::from(signed)].iter().map(|&bit| self.xor(bit, sign(word))).collect::<Word>()
        });
        let long = self.product_is_long(&a, &b);
        self.or(long, spills)
    }

    /// Long division of `rest : digits`, where `rest` is less than the divisor and as long.
    /// Gives the quotient and the remainder.
    pub(super) fn long_division(&mut self, mut rest: Word, digits: &[Bit], divisor: &[Bit]) -> (Word, Word) {
        let negated = not(&resized(divisor, divisor.len() + 1, Bit::FALSE));
        let mut quotient = digits.to_vec();
        for digit in quotient.iter_mut().rev() {
            rest.insert(0, *digit);
            let (difference, fits) = self.add_with_carry(&rest, &negated, Bit::TRUE);
            rest = self.select(fits, &difference[..divisor.len()], &rest[..divisor.len()]);
            *digit = fits;
        }
        (quotient, rest)
    }

    /// The quotient and the remainder, from a circuit no larger than the operands' unknown bits need.
    pub(super) fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        let divisor = trimmed(b);
        let (quotient, rest) = self.long_division(constant(0, divisor.len()), trimmed(a), divisor);
        let by_zero = !self.any(divisor);
        let quotient = resized(&quotient, a.len(), Bit::FALSE).iter().map(|&bit| self.or(bit, by_zero)).collect();
        (quotient, self.select(by_zero, a, &resized(&rest, a.len(), Bit::FALSE)))
    }

    /// The absolute value, whose bits above the copies of the sign are plainly zero.
    pub(super) fn magnitude(&mut self, a: &[Bit]) -> Word {
        let len = a.iter().rposition(|&bit| bit != top(a)).map_or(1, |at| at + 2);
        resized(&self.negate_if(top(a), &a[..len]), a.len(), Bit::FALSE)
    }

    pub(super) fn signed_divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        let (dividend, divisor) = (self.magnitude(a), self.magnitude(b));
        let (quotient, rest) = self.divide(&dividend, &divisor);
        let negative = self.xor(top(a), top(b));
        (self.negate_if(negative, &quotient), self.negate_if(top(a), &rest))
    }

    /// The shifted word, and whether a one was shifted out.
    pub(super) fn shift_right(&mut self, a: &[Bit], count: &[Bit], fill: Bit) -> (Word, Bit) {
        let stages = count.len().min(a.len().next_power_of_two().ilog2() as usize);
        let too_far = self.any(&count[stages..]);
        let steps = count[..stages].iter().enumerate().map(|(stage, &bit)| (1 << stage, bit));
        let (mut word, mut lost) = (a.to_vec(), Bit::FALSE);
        for (distance, enabled) in steps.chain([(a.len(), too_far)]) {
            let falling = self.any(&word[..distance]);
            let fallen = self.and(enabled, falling);
            lost = self.or(lost, fallen);
            word = self.select(enabled, &resized(&word[distance..], a.len(), fill), &word);
        }
        (word, lost)
    }

    pub(super) fn shift_left(&mut self, a: &[Bit], count: &[Bit]) -> Word {
        let reversed: Word = a.iter().rev().copied().collect();
        self.shift_right(&reversed, count, Bit::FALSE).0.into_iter().rev().collect()
    }

    /// The entry of `table` at `index`, as a decision diagram. The table has an entry for every index.
    pub(super) fn look_up(&mut self, index: &[Bit], table: &[bool]) -> Bit {
        let Some((&highest, rest)) = index.split_last().filter(|_| table.contains(&!table[0])) else {
            return table[0].into();
        };
        let (low, high) = table.split_at(table.len() / 2);
        let (low, high) = (self.look_up(rest, low), self.look_up(rest, high));
        self.choose(highest, high, low)
    }
}
