//! The arithmetic of SSE on floats. The estimates of reciprocals are left out, since processors differ in them.

use super::flags::Operation;
use super::packed::mask;
use super::*;

/// The orderings for which each of the eight predicates of `cmpps` holds.
const PREDICATES: [u8; 8] = {
    const EQUAL: u8 = Orderings::EQUAL;
    const LESS: u8 = Orderings::LESS;
    const UNORDERED: u8 = Orderings::UNORDERED;
    [EQUAL, LESS, LESS | EQUAL, UNORDERED, 15 ^ EQUAL, 15 ^ LESS, 15 ^ (LESS | EQUAL), 15 ^ UNORDERED]
};

/// Each row has one operation: on a single and on a double, and then on vectors of them.
const FORMS: [[Mnemonic; 4]; 9] = {
    use Mnemonic::*;
    [
        [Addss, Addsd, Addps, Addpd],
        [Subss, Subsd, Subps, Subpd],
        [Mulss, Mulsd, Mulps, Mulpd],
        [Divss, Divsd, Divps, Divpd],
        [Minss, Minsd, Minps, Minpd],
        [Maxss, Maxsd, Maxps, Maxpd],
        [Cmpss, Cmpsd, Cmpps, Cmppd],
        [Sqrtss, Sqrtsd, Sqrtps, Sqrtpd],
        [Roundss, Roundsd, Roundps, Roundpd],
    ]
};

/// `name` is that of the operation on a single.
fn apply<'b>(name: Mnemonic, control: usize, a: Term<'b>, b: Term<'b>) -> Term<'b> {
    use FloatUnaryOp::*;
    match name {
        Mnemonic::Addss => a.float(FloatBinaryOp::Add, b),
        Mnemonic::Subss => a.float(FloatBinaryOp::Sub, b),
        Mnemonic::Mulss => a.float(FloatBinaryOp::Mul, b),
        Mnemonic::Divss => a.float(FloatBinaryOp::Div, b),
        Mnemonic::Minss => a.float_compare(Orderings::LESS, b).select(a, b),
        Mnemonic::Maxss => a.float_compare(Orderings::GREATER, b).select(a, b),
        Mnemonic::Cmpss => mask(a.float_compare(PREDICATES[control & 7], b), a.bits),
        Mnemonic::Sqrtss => b.float_unary(Sqrt),
        _ if control & 4 != 0 => b.float_unary(if control & 8 == 0 { Rint } else { NearbyInt }),
        _ => b.float_unary([RoundEven, Floor, Ceil, Trunc][control & 3]),
    }
}

impl<'b> Lifter<'b> {
    pub(super) fn float(&mut self) -> Option<()> {
        use FloatBinaryOp::{Add, Mul, Sub};
        use Mnemonic as M;
        let (mnemonic, control) = (self.mnemonic(), self.control_byte());
        if let Some((name, form)) =
            FORMS.iter().find_map(|row| Some((row[0], row.iter().position(|&it| it == mnemonic)?)))
        {
            let bits = 32 << (form % 2);
            if form >= 2 {
                self.each(bits, |a, b| apply(name, control, a, b));
            } else {
                let result = apply(name, control, self.scalar(0, bits), self.scalar(1, bits));
                self.set_lanes(0, &[result]);
            }
            return Some(());
        }
        let is_single = matches!(mnemonic, M::Comiss | M::Ucomiss | M::Haddps | M::Hsubps | M::Addsubps | M::Dpps);
        let bits = if is_single { 32 } else { 64 };
        match mnemonic {
            M::Comiss | M::Ucomiss | M::Comisd | M::Ucomisd => {
                self.state.flags = Flags::of(Operation::FloatCompare(self.scalar(0, bits), self.scalar(1, bits)));
            }
            M::Haddps | M::Haddpd => self.horizontally(bits, |a, b| a.float(Add, b)),
            M::Hsubps | M::Hsubpd => self.horizontally(bits, |a, b| a.float(Sub, b)),
            M::Addsubps | M::Addsubpd => {
                self.in_groups(bits, 2, |a, b| vec![a[0].float(Sub, b[0]), a[1].float(Add, b[1])])
            }
            M::Dpps | M::Dppd => self.in_groups(bits, (128 / bits).into(), |a, b| {
                let (zero, has) = (a[0].like(0), |bit: usize| control >> bit & 1 == 1);
                let mut sums: Vec<_> =
                    (0..a.len()).map(|it| if has(4 + it) { a[it].float(Mul, b[it]) } else { zero }).collect();
                while sums.len() > 1 {
                    sums = sums.chunks(2).map(|pair| pair[0].float(Add, pair[1])).collect();
                }
                (0..a.len()).map(|it| if has(it) { sums[0] } else { zero }).collect()
            }),
            _ => return None,
        }
        Some(())
    }
}
