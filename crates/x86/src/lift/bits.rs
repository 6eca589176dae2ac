//! Shifts, rotations, and the instructions that test and count bits.

use super::flags::{CARRY, OVERFLOW, Operation, ZERO};
use super::*;

/// That of CRC-32C, with its bits reversed.
const POLYNOMIAL: u64 = 0x82f6_3b78;

impl<'b> Lifter<'b> {
    pub(super) fn bits(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.mnemonic() {
            Shl | Sal | Shr | Sar | Shld | Shrd => self.shift(),
            Rol | Ror => self.rotate(),
            Rcl | Rcr => self.rotate_through_carry()?,
            Bt | Bts | Btr | Btc => self.test_bit(),
            Bsf | Bsr => {
                let (source, register) = (self.read(1), self.instruction.op0_register());
                let position = match self.mnemonic() {
                    Bsf => source.unary(UnaryOp::TrailingZeros),
                    _ => source.like(u64::from(source.bits) - 1) - source.unary(UnaryOp::LeadingZeros),
                };
                let (number, is_zero) = (register.full_register().number(), source.equals(0));
                let before = self.state.general[number];
                self.write(0, position);
                self.state.set_general(number, is_zero.select(before, self.state.general[number]));
                self.state.flags = Flags::of(Operation::Logic(source));
            }
            Tzcnt | Lzcnt => {
                let source = self.read(1);
                let count =
                    source.unary(if self.mnemonic() == Tzcnt { UnaryOp::TrailingZeros } else { UnaryOp::LeadingZeros });
                self.write(0, count);
                self.state.flags = Flags::of(Operation::Logic(count)).with(CARRY, source.equals(0));
            }
            Popcnt => {
                let source = self.read(1);
                self.write(0, source.unary(UnaryOp::CountOnes));
                self.state.flags = Flags::of_values([Some(self.code.int(1, false)); 6]).with(ZERO, source.equals(0));
            }
            Crc32 => {
                let (start, data) = (self.read(0).zext(32), self.read(1));
                let step = |sum: Term<'b>, _| sum >> 1 ^ sum.bit(0).select(sum.like(POLYNOMIAL), 0);
                let sum = (0..data.bits / 8)
                    .fold(start, |sum, byte| (0..8).fold(sum ^ data.slice(8 * byte, 8).zext(32), step));
                self.write(0, sum);
            }
            _ => return None,
        }
        Some(())
    }

    /// The last operand, masked as the processor does it, in the width of the first.
    fn count(&mut self) -> Term<'b> {
        let bits = self.width(0);
        self.read(self.instruction.op_count() - 1).zext(bits) & if bits == 64 { 63 } else { 31 }
    }

    fn shift(&mut self) {
        use Mnemonic::*;
        let (a, count) = (self.read(0), self.count());
        let (is_zero, rest) = (count.equals(0), count.like(a.bits.into()) - count);
        let (result, carry) = match self.mnemonic() {
            Shr => (a >> count, (a >> (count - 1)).bit(0)),
            Sar => (a.sar(count), a.sar(count - 1).bit(0)),
            Shld => (is_zero.select(a, a << count | self.read(1) >> rest), (a << (count - 1)).is_negative()),
            Shrd => (is_zero.select(a, a >> count | self.read(1) << rest), (a >> (count - 1)).bit(0)),
            _ => (a << count, (a << (count - 1)).is_negative()),
        };
        self.write(0, result);
        let flags = Flags::of(Operation::Logic(result)).with(CARRY, carry).with(OVERFLOW, (a ^ result).is_negative());
        self.state.flags = flags.unless(is_zero, self.state.flags);
    }

    fn rotate(&mut self) {
        let (a, count) = (self.read(0), self.count());
        let mask = u64::from(a.bits) - 1;
        let (by, rest) = (count & mask, -count & mask);
        let is_left = self.mnemonic() == Mnemonic::Rol;
        let result = if is_left { a << by | a >> rest } else { a >> by | a << rest };
        self.finish_rotation(a, count, result, if is_left { result.bit(0) } else { result.is_negative() });
    }

    fn rotate_through_carry(&mut self) -> Option<()> {
        let (a, count, carry) = (self.read(0), self.count(), self.state.flags.get(CARRY)?);
        let (whole, bits) = (carry.concat(a).zext(2 * a.bits), u64::from(a.bits) + 1);
        let by = if a.bits < 32 { count.binary(BinaryOp::URem, bits) } else { count }.zext(whole.bits);
        let rest = by.like(bits) - by;
        let rotated =
            if self.mnemonic() == Mnemonic::Rcl { whole << by | whole >> rest } else { whole >> by | whole << rest };
        self.finish_rotation(a, count, rotated.zext(a.bits), rotated.bit(a.bits));
        Some(())
    }

    fn finish_rotation(&mut self, before: Term<'b>, count: Term<'b>, result: Term<'b>, carry: Term<'b>) {
        self.write(0, result);
        let flags = self.state.flags.with(CARRY, carry).with(OVERFLOW, (before ^ result).is_negative());
        self.state.flags = flags.unless(count.equals(0), self.state.flags);
    }

    /// A register may name a bit anywhere around the memory operand.
    fn test_bit(&mut self) {
        let (number, bits) = (self.read(1), self.width(0));
        let is_far = self.is_memory(0) && self.instruction.op1_kind() == iced_x86::OpKind::Register;
        let far = is_far.then(|| self.address() + number.sext(64).sar(u64::from(bits.ilog2())) * u64::from(bits / 8));
        let (a, position) = (far.map_or_else(|| self.read(0), |it| it.load(0, bits)), number & (u64::from(bits) - 1));
        self.state.flags = self.state.flags.with(CARRY, (a >> position).bit(0));
        let mask = a.like(1) << position;
        let result = match self.mnemonic() {
            Mnemonic::Bts => a | mask,
            Mnemonic::Btr => a & !mask,
            Mnemonic::Btc => a ^ mask,
            _ => return,
        };
        match far {
            Some(address) => address.store(0, result),
            None => self.write(0, result),
        }
    }
}
