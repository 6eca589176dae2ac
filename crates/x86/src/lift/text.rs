//! The four string comparisons of SSE 4.2.

use super::flags::{CARRY, OVERFLOW, SIGN, ZERO};
use super::packed::mask;
use super::vectors::relane;
use super::*;

/// The characters of a register, each with whether it lies before the end of the text.
type Text<'b> = Vec<(Term<'b>, Term<'b>)>;

/// For each character of `text`, whether it is what the instruction looks for.
fn matches<'b>(pattern: &Text<'b>, text: &Text<'b>, control: usize) -> Vec<Term<'b>> {
    let no = text[0].1.like(0);
    let at_most = |a: Term<'b>, b| a.compare(if control & 2 == 0 { Predicate::Ule } else { Predicate::Sle }, b);
    let one = |(index, &(character, is_valid)): (usize, &(Term<'b>, Term<'b>))| match control >> 2 & 3 {
        0 => is_valid & pattern.iter().fold(no, |any, it| any | it.1 & it.0.equals(character)),
        1 => {
            is_valid
                & pattern
                    .chunks(2)
                    .fold(no, |any, it| any | it[1].1 & at_most(it[0].0, character) & at_most(character, it[1].0))
        }
        2 => pattern[index].1.select(is_valid & character.equals(pattern[index].0), !is_valid),
        _ => pattern.iter().zip(&text[index..]).fold(!no, |all, (a, b)| all & (!a.1 | b.1 & a.0.equals(b.0))),
    };
    text.iter().enumerate().map(one).collect()
}

impl<'b> Lifter<'b> {
    pub(super) fn is_text(&self) -> bool {
        use Mnemonic::*;
        matches!(self.mnemonic(), Pcmpistri | Pcmpistrm | Pcmpestri | Pcmpestrm | Pcmpestri64 | Pcmpestrm64)
    }

    /// `length` is the register that has the length, for the instructions that take one.
    fn characters(&mut self, index: u32, bits: u8, length: usize) -> Text<'b> {
        use Mnemonic::*;
        let (lanes, mut is_valid) = (self.lanes(index, bits), self.code.int(1, true));
        let length = match self.mnemonic() {
            Pcmpistri | Pcmpistrm => None,
            Pcmpestri | Pcmpestrm => Some(self.get(length, 32)),
            _ => Some(self.get(length, 64)),
        };
        let length = length.map(|it| it.is_negative().select(-it, it));
        let mark = |(lane, position): (Term<'b>, u64)| {
            is_valid = length.map_or_else(|| is_valid & lane.differs(0), |length| length.like(position).below(length));
            (lane, is_valid)
        };
        lanes.into_iter().zip(0..).map(mark).collect()
    }

    pub(super) fn text(&mut self) -> Option<()> {
        let control = self.is_text().then(|| self.control_byte())?;
        let bits = 8 << (control & 1);
        let (pattern, text) = (self.characters(0, bits, RAX), self.characters(1, bits, RDX));
        let polarise = |(found, (_, is_valid)): (Term<'b>, &(_, Term<'b>))| match control >> 4 & 3 {
            1 => !found,
            3 => found ^ *is_valid,
            _ => found,
        };
        let found: Vec<_> = matches(&pattern, &text, control).into_iter().zip(&text).map(polarise).collect();
        let (all, count) = (relane(&found, 32)[0], found.len());
        if matches!(self.mnemonic(), Mnemonic::Pcmpistri | Mnemonic::Pcmpestri | Mnemonic::Pcmpestri64) {
            let position = if control & 0x40 == 0 {
                all.unary(UnaryOp::TrailingZeros)
            } else {
                all.unary(UnaryOp::LeadingZeros) ^ 31
            };
            self.set(RCX, all.differs(0).select(position, count as u64));
        } else if control & 0x40 == 0 {
            self.set_half(0, vec![all.zext(64)]);
            self.set_half(1, vec![self.code.word(0)]);
        } else {
            for (half, lanes) in found.chunks(count / 2).enumerate() {
                self.set_half(half, lanes.iter().map(|&it| mask(it, bits)).collect());
            }
        }
        let flags = Flags::of_values([Some(found[0].like(0)); 6]).with(CARRY, all.differs(0)).with(OVERFLOW, found[0]);
        self.state.flags = flags.with(ZERO, !text[count - 1].1).with(SIGN, !pattern[count - 1].1);
        Some(())
    }
}
