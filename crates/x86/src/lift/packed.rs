//! Arithmetic on vectors of integers.

use super::flags::{CARRY, ZERO};
use super::*;

/// The nearest number of so many bits to a wider, signed one.
pub fn saturate(value: Term, bits: u8, signed: bool) -> Term {
    let (low, high) = if signed { (u64::MAX << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
    let narrow = value.zext(bits);
    value.less(low).select(narrow.like(low), value.like(high).less(value).select(narrow.like(high), narrow))
}

fn saturating<'b>(op: BinaryOp, signed: bool) -> impl Fn(Term<'b>, Term<'b>) -> Term<'b> {
    move |a, b| saturate(a.resize(signed, 2 * a.bits).binary(op, b.resize(signed, 2 * a.bits)), a.bits, signed)
}

/// All ones where a condition holds.
pub fn mask(condition: Term, bits: u8) -> Term {
    condition.select(condition.code.int(bits, u64::MAX), 0)
}

fn distance<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    a.below(b).select(b - a, a - b).zext(16)
}

fn sum<'b>(first: Term<'b>, rest: impl Iterator<Item = Term<'b>>) -> Term<'b> {
    rest.fold(first, |sum, it| sum + it)
}

/// The width of the lanes, for the instructions that come in several.
fn lane_width(mnemonic: Mnemonic) -> u8 {
    use Mnemonic::*;
    match mnemonic {
        Paddb | Psubb | Paddsb | Psubsb | Paddusb | Psubusb | Pcmpeqb | Pcmpgtb | Pminub | Pminsb | Pmaxub | Pmaxsb
        | Pavgb | Pabsb | Psignb | Pmovmskb => 8,
        Paddd | Psubd | Pcmpeqd | Pcmpgtd | Pminud | Pminsd | Pmaxud | Pmaxsd | Pabsd | Psignd | Pmulld | Phaddd
        | Phsubd | Pslld | Psrld | Psrad | Movmskps => 32,
        Paddq | Psubq | Pcmpeqq | Pcmpgtq | Psllq | Psrlq | Movmskpd => 64,
        _ => 16,
    }
}

impl<'b> Lifter<'b> {
    pub(super) fn packed(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, bits) = (self.mnemonic(), lane_width(self.mnemonic()));
        match mnemonic {
            Paddb | Paddw | Paddd | Paddq => self.each(bits, |a, b| a + b),
            Psubb | Psubw | Psubd | Psubq => self.each(bits, |a, b| a - b),
            Paddsb | Paddsw => self.each(bits, saturating(BinaryOp::Add, true)),
            Psubsb | Psubsw => self.each(bits, saturating(BinaryOp::Sub, true)),
            Paddusb | Paddusw => self.each(bits, |a, b| (a + b).below(a).select(a.like(u64::MAX), a + b)),
            Psubusb | Psubusw => self.each(bits, |a, b| b.below(a).select(a - b, 0)),
            Pcmpeqb | Pcmpeqw | Pcmpeqd | Pcmpeqq => self.each(bits, |a, b| mask(a.equals(b), bits)),
            Pcmpgtb | Pcmpgtw | Pcmpgtd | Pcmpgtq => self.each(bits, |a, b| mask(b.less(a), bits)),
            Pminub | Pminuw | Pminud => self.each(bits, |a, b| a.below(b).select(a, b)),
            Pmaxub | Pmaxuw | Pmaxud => self.each(bits, |a, b| a.below(b).select(b, a)),
            Pminsb | Pminsw | Pminsd => self.each(bits, |a, b| a.less(b).select(a, b)),
            Pmaxsb | Pmaxsw | Pmaxsd => self.each(bits, |a, b| a.less(b).select(b, a)),
            Pavgb | Pavgw => self.each(bits, |a, b| (a.zext(32) + b.zext(32) + 1).slice(1, bits)),
            Pabsb | Pabsw | Pabsd => self.each(bits, |_, b| b.is_negative().select(-b, b)),
            Psignb | Psignw | Psignd => self.each(bits, |a, b| b.is_negative().select(-a, b.differs(0).select(a, 0))),
            Pmullw | Pmulld => self.each(bits, |a, b| a * b),
            Pmulhw => self.each(16, |a, b| (a.sext(32) * b.sext(32)).slice(16, 16)),
            Pmulhuw => self.each(16, |a, b| (a.zext(32) * b.zext(32)).slice(16, 16)),
            Pmulhrsw => self.each(16, |a, b| (a.sext(32) * b.sext(32) + 0x4000).slice(15, 16)),
            Pmuludq => self.each(64, |a, b| a.zext(32).zext(64) * b.zext(32).zext(64)),
            Pmuldq => self.each(64, |a, b| a.zext(32).sext(64) * b.zext(32).sext(64)),
            Phaddw | Phaddd => self.horizontally(bits, |a, b| a + b),
            Phsubw | Phsubd => self.horizontally(bits, |a, b| a - b),
            Phaddsw => self.horizontally(16, saturating(BinaryOp::Add, true)),
            Phsubsw => self.horizontally(16, saturating(BinaryOp::Sub, true)),
            Pmaddwd => {
                self.in_groups(16, 2, |a, b| vec![a[0].sext(32) * b[0].sext(32) + a[1].sext(32) * b[1].sext(32)])
            }
            Pmaddubsw => self.in_groups(8, 2, |a, b| {
                vec![saturate(a[0].zext(32) * b[0].sext(32) + a[1].zext(32) * b[1].sext(32), 16, true)]
            }),
            Psadbw => self.in_groups(8, 8, |a, b| {
                vec![sum(distance(a[0], b[0]), (1..8).map(|it| distance(a[it], b[it]))).zext(64)]
            }),
            Mpsadbw => {
                let (first, second) = (self.control_byte() & 4, 4 * (self.control_byte() & 3));
                self.in_groups(8, 16, |a, b| {
                    let at = |start: usize, index: usize| distance(a[first + start + index], b[second + index]);
                    (0..8).map(|start| sum(at(start, 0), (1..4).map(|index| at(start, index)))).collect()
                });
            }
            Phminposuw => {
                let lanes = self.lanes(1, 16);
                let lesser = |[least, position]: [Term<'b>; 2], (&lane, index): (&Term<'b>, u64)| {
                    [lane.below(least).select(lane, least), lane.below(least).select(lane.like(index), position)]
                };
                self.set_low_lanes(&lanes.iter().zip(0..).fold([lanes[0], lanes[0].like(0)], lesser));
            }
            Psllw | Pslld | Psllq | Psrlw | Psrld | Psrlq | Psraw | Psrad => {
                let is_immediate = self.instruction.op1_kind() == iced_x86::OpKind::Immediate8;
                let count =
                    if is_immediate { self.code.word(self.control_byte() as u64) } else { self.lanes(1, 64)[0] };
                let (fits, count) = (count.below(u64::from(bits)), count.zext(bits));
                let shift = |a: Term<'b>| match mnemonic {
                    Psllw | Pslld | Psllq => fits.select(a << count, 0),
                    Psrlw | Psrld | Psrlq => fits.select(a >> count, 0),
                    _ => a.sar(fits.select(count, u64::from(bits) - 1)),
                };
                let lanes: Vec<_> = self.lanes(0, bits).into_iter().map(shift).collect();
                self.set_lanes(0, &lanes);
            }
            Pmovmskb | Movmskps | Movmskpd => {
                let signs = self
                    .lanes(1, bits)
                    .into_iter()
                    .zip(0..)
                    .map(|(lane, index): (_, u64)| lane.is_negative().zext(32) << index);
                self.write(0, signs.fold(self.code.int(32, 0u8), |all, sign| all | sign));
            }
            Ptest => {
                let (a, b) = self.both_lanes(64);
                let [zero, carry] = [a[0] & b[0] | a[1] & b[1], !a[0] & b[0] | !a[1] & b[1]].map(|it| it.equals(0));
                self.state.flags = Flags::of_values([Some(zero.like(0)); 6]).with(ZERO, zero).with(CARRY, carry);
            }
            _ => return None,
        }
        Some(())
    }

    /// Makes the result's lanes from each group of so many lanes of both operands.
    pub(super) fn in_groups(&mut self, bits: u8, size: usize, op: impl Fn(&[Term<'b>], &[Term<'b>]) -> Vec<Term<'b>>) {
        let (a, b) = self.both_lanes(bits);
        self.set_lanes(0, &a.chunks(size).zip(b.chunks(size)).flat_map(|(a, b)| op(a, b)).collect::<Vec<_>>());
    }
}
