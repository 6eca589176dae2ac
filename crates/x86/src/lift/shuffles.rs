//! The instructions that move lanes about, or change their width.

use super::packed::saturate;
use super::*;

/// The lane that an index names, among a power of two of them.
fn pick<'b>(lanes: &[Term<'b>], index: Term<'b>) -> Term<'b> {
    match lanes.split_at(lanes.len() / 2) {
        ([], only) => only[0],
        (low, high) => index.bit(low.len().ilog2() as u8).select(pick(high, index), pick(low, index)),
    }
}

/// The widths from which and to which an instruction extends lanes, and whether it does so with their sign.
fn extension(mnemonic: Mnemonic) -> Option<(u8, u8, bool)> {
    use Mnemonic::*;
    const WIDTHS: [(u8, u8); 6] = [(8, 16), (8, 32), (8, 64), (16, 32), (16, 64), (32, 64)];
    let all = [
        Pmovzxbw, Pmovzxbd, Pmovzxbq, Pmovzxwd, Pmovzxwq, Pmovzxdq, Pmovsxbw, Pmovsxbd, Pmovsxbq, Pmovsxwd, Pmovsxwq,
        Pmovsxdq,
    ];
    all.iter().position(|&it| it == mnemonic).map(|index| (WIDTHS[index % 6].0, WIDTHS[index % 6].1, index >= 6))
}

fn lane_width(mnemonic: Mnemonic) -> u8 {
    use Mnemonic::*;
    match mnemonic {
        Punpcklwd | Punpckhwd | Packsswb | Packuswb | Pshufw | Pshuflw | Pshufhw | Pblendw | Pinsrw | Pextrw => 16,
        Punpckldq | Punpckhdq | Unpcklps | Unpckhps | Packssdw | Packusdw | Pshufd | Shufps | Blendps | Blendvps
        | Pinsrd | Pextrd | Extractps | Insertps | Movshdup | Movsldup => 32,
        Punpcklqdq | Punpckhqdq | Unpcklpd | Unpckhpd | Shufpd | Blendpd | Blendvpd | Pinsrq | Pextrq | Movddup => 64,
        _ => 8,
    }
}

impl<'b> Lifter<'b> {
    pub(super) fn shuffle(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, bits, control) = (self.mnemonic(), lane_width(self.mnemonic()), self.control_byte());
        let (zero, field) = (self.code.int(bits, 0u8), |index: usize| control >> (2 * index) & 3);
        let lanes: Vec<_> = match mnemonic {
            _ if let Some((from, to, signed)) = extension(mnemonic) => {
                self.lanes(1, from).into_iter().take((128 / to).into()).map(|lane| lane.resize(signed, to)).collect()
            }
            Punpcklbw | Punpcklwd | Punpckldq | Punpcklqdq | Unpcklps | Unpcklpd => {
                let (a, b) = self.both_lanes(bits);
                (0..a.len() / 2).flat_map(|index| [a[index], b[index]]).collect()
            }
            Punpckhbw | Punpckhwd | Punpckhdq | Punpckhqdq | Unpckhps | Unpckhpd => {
                let (a, b) = self.both_lanes(bits);
                (a.len() / 2..a.len()).flat_map(|index| [a[index], b[index]]).collect()
            }
            Packsswb | Packssdw | Packuswb | Packusdw => {
                let (a, b) = self.both_lanes(bits);
                a.into_iter()
                    .chain(b)
                    .map(|lane| saturate(lane, bits / 2, matches!(mnemonic, Packsswb | Packssdw)))
                    .collect()
            }
            Pshufd | Pshufw | Pshuflw | Pshufhw => {
                let (source, start) = (self.lanes(1, bits), if mnemonic == Pshufhw { 4 } else { 0 });
                let from = |index: usize| {
                    if (start..start + 4).contains(&index) { start + field(index - start) } else { index }
                };
                (0..source.len()).map(|index| source[from(index)]).collect()
            }
            Shufps => {
                let (a, b) = self.both_lanes(32);
                vec![a[field(0)], a[field(1)], b[field(2)], b[field(3)]]
            }
            Shufpd => {
                let (a, b) = self.both_lanes(64);
                vec![a[control & 1], b[control >> 1 & 1]]
            }
            Pshufb => {
                let (a, b) = self.both_lanes(8);
                b.into_iter().map(|index| index.is_negative().select(zero, pick(&a, index))).collect()
            }
            Palignr => {
                let (a, b) = self.both_lanes(8);
                b.iter().chain(&a).copied().chain(std::iter::repeat(zero)).skip(control).take(a.len()).collect()
            }
            Pslldq | Psrldq => {
                // Whole halves move without being taken apart.
                let size = if control.is_multiple_of(8) { 8 } else { 1 };
                let (a, steps) = (self.lanes(0, 8 * size as u8), control / size);
                let from = |index: usize| if mnemonic == Psrldq { index + steps } else { index.wrapping_sub(steps) };
                (0..a.len()).map(|index| a.get(from(index)).copied().unwrap_or(a[0].like(0))).collect()
            }
            Movddup => vec![self.scalar(1, 64); 2],
            Movsldup | Movshdup => {
                self.lanes(1, 32).chunks(2).flat_map(|pair| [pair[usize::from(mnemonic == Movshdup)]; 2]).collect()
            }
            Pblendw | Blendps | Blendpd => {
                let (a, b) = self.both_lanes(bits);
                (0..a.len()).map(|index| if control >> index & 1 == 1 { b[index] } else { a[index] }).collect()
            }
            Pblendvb | Blendvps | Blendvpd => {
                let ((a, b), choices) = (self.both_lanes(bits), self.first_register(bits));
                (0..a.len()).map(|index| choices[index].is_negative().select(b[index], a[index])).collect()
            }
            Pinsrb | Pinsrw | Pinsrd | Pinsrq => {
                let mut lanes = self.lanes(0, bits);
                let index = control % lanes.len();
                lanes[index] = self.scalar(1, bits);
                lanes
            }
            Insertps => {
                let mut lanes = self.lanes(0, 32);
                lanes[field(2)] = self.lanes(1, 32)[if self.is_memory(1) { 0 } else { field(3) }];
                (0..4).map(|index| if control >> index & 1 == 1 { zero } else { lanes[index] }).collect()
            }
            Pextrb | Pextrw | Pextrd | Pextrq | Extractps => {
                let lanes = self.lanes(1, bits);
                self.write(0, lanes[control % lanes.len()].zext(self.width(0)));
                return Some(());
            }
            _ => return None,
        };
        self.set_lanes(0, &lanes);
        Some(())
    }
}
