//! The registers of SSE and MMX, and the moves of whole ones. A value stays in the lanes that it was made of until
//! an instruction needs others.

use super::*;
use crate::register_file::VECTORS;
use iced_x86::Register;

/// 64 bits, as lanes of one width, from the lowest up.
pub type Half<'b> = Vec<Term<'b>>;

/// The same bits in lanes of another width.
pub fn relane<'b>(lanes: &[Term<'b>], bits: u8) -> Vec<Term<'b>> {
    match lanes[0].bits {
        narrow if narrow < bits => {
            let join = |parts: &[Term<'b>]| {
                let placed = parts.iter().zip(0..).map(|(part, index)| part.zext(bits) << (index * u64::from(narrow)));
                placed.fold(parts[0].code.int(bits, 0u8), |whole, part| whole | part)
            };
            lanes.chunks((bits / narrow).into()).map(join).collect()
        }
        wide => {
            lanes.iter().flat_map(|lane| (0..wide / bits).map(move |index| lane.slice(index * bits, bits))).collect()
        }
    }
}

/// The numbers of a register's halves in the register file.
fn halves_of(register: Register) -> std::ops::Range<usize> {
    let number = register.number();
    if register.is_mm() { 32 + number..33 + number } else { 2 * number..2 * number + 2 }
}

impl<'b> Lifter<'b> {
    pub fn half(&mut self, number: usize) -> Half<'b> {
        if let Some((_, half, _)) = self.state.halves.iter().find(|it| it.0 == number) {
            return half.clone();
        }
        let half = vec![self.register_file().load(VECTORS + 8 * number as i64, 64)];
        self.state.halves.push((number, half.clone(), false));
        half
    }

    pub fn set_half(&mut self, number: usize, half: Half<'b>) {
        self.state.halves.retain(|it| it.0 != number);
        self.state.halves.push((number, half, true));
    }

    /// Brings the register file up to date, as it must be at the end of a block.
    pub fn write_back(&mut self) {
        for index in 0..self.state.halves.len() {
            if std::mem::take(&mut self.state.halves[index].2) {
                let (number, half, _) = self.state.halves[index].clone();
                self.register_file().store(VECTORS + 8 * number as i64, relane(&half, 64)[0]);
            }
        }
    }

    fn is_vector(&self, index: u32) -> bool {
        let register = self.instruction.op_register(index);
        self.instruction.op_kind(index) == iced_x86::OpKind::Register && (register.is_xmm() || register.is_mm())
    }

    fn vector_address(&mut self) -> Term<'b> {
        use Mnemonic::*;
        let address = self.address();
        let is_unaligned = matches!(self.mnemonic(), Movups | Movupd | Movdqu | Lddqu) || self.is_text();
        if self.instruction.memory_size().size() == 16 && !is_unaligned {
            self.code.push(Inst::CheckAlignment { faults: true, align: 16, address: address.operand });
        }
        address
    }

    /// An operand's halves. Memory of less than 64 bits is one short half.
    fn halves(&mut self, index: u32) -> Vec<Half<'b>> {
        if !self.is_memory(index) {
            return halves_of(self.instruction.op_register(index)).map(|number| self.half(number)).collect();
        }
        let (address, bits) = (self.vector_address(), self.width(index));
        (0..bits.div_ceil(64)).map(|half| vec![address.load(8 * i64::from(half), bits.min(64))]).collect()
    }

    pub(super) fn lanes(&mut self, index: u32, bits: u8) -> Vec<Term<'b>> {
        self.halves(index).iter().flat_map(|half| relane(half, bits)).collect()
    }

    /// The first two operands. One register gives the same terms, so that `pxor xmm0, xmm0` is plainly zero.
    pub(super) fn both_lanes(&mut self, bits: u8) -> (Vec<Term<'b>>, Vec<Term<'b>>) {
        let a = self.lanes(0, bits);
        let is_same = self.is_vector(1) && self.instruction.op0_register() == self.instruction.op1_register();
        (a.clone(), if is_same { a } else { self.lanes(1, bits) })
    }

    /// The lanes may be fewer than a register has, and the rest of it then stays.
    pub(super) fn set_lanes(&mut self, index: u32, lanes: &[Term<'b>]) {
        let bits = lanes[0].bits;
        self.set_halves(index, lanes.chunks((64 / bits).into()).map(<[_]>::to_vec).collect());
    }

    fn set_halves(&mut self, index: u32, halves: Vec<Half<'b>>) {
        if self.is_memory(index) {
            let (address, bits) = (self.vector_address(), self.width(index));
            let count = usize::from(bits.div_ceil(64));
            let words: Vec<_> = halves.iter().take(count).map(|half| relane(half, bits.min(64))[0]).collect();
            return words.into_iter().zip(0..).for_each(|(word, half)| address.store(8 * half, word));
        }
        for (number, mut half) in halves_of(self.instruction.op_register(index)).zip(halves) {
            let bits = half[0].bits;
            if half.len() < (64 / bits).into() {
                half.extend(&relane(&self.half(number), bits)[half.len()..]);
            }
            self.set_half(number, half);
        }
    }

    /// The lowest lane of any operand.
    pub(super) fn scalar(&mut self, index: u32, bits: u8) -> Term<'b> {
        match self.is_vector(index) {
            true => relane(&self.half(halves_of(self.instruction.op_register(index)).start), bits)[0],
            false => self.read(index).zext(bits),
        }
    }

    /// Clears the rest of the first operand.
    pub(super) fn set_low_lanes(&mut self, lanes: &[Term<'b>]) {
        let (mut lanes, zero) = (lanes.to_vec(), lanes[0].like(0));
        lanes.resize((self.width(0) / zero.bits).into(), zero);
        self.set_lanes(0, &lanes);
    }

    pub(super) fn vector_move(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.mnemonic() {
            Movaps | Movapd | Movups | Movupd | Movdqa | Movdqu | Lddqu | Movntps | Movntpd | Movntdq | Movntdqa
            | Movntq => {
                let halves = self.halves(1);
                self.set_halves(0, halves);
            }
            mnemonic @ (Movd | Movq | Movq2dq | Movdq2q | Movss | Movsd) => {
                let value = self.scalar(1, if matches!(mnemonic, Movd | Movss) { 32 } else { 64 });
                match self.is_vector(0) {
                    true if matches!(mnemonic, Movss | Movsd) && self.is_vector(1) => self.set_lanes(0, &[value]),
                    true => self.set_low_lanes(&[value]),
                    false => self.write(0, value),
                }
            }
            mnemonic @ (Movlps | Movlpd | Movhps | Movhpd | Movlhps | Movhlps) => {
                let [to_high, from_high] =
                    [Movlhps, Movhlps].map(|it| usize::from(matches!(mnemonic, Movhps | Movhpd) || mnemonic == it));
                let half = match self.is_memory(1) {
                    true => vec![self.read(1)],
                    false => self.half(halves_of(self.instruction.op1_register()).start + from_high),
                };
                match self.is_memory(0) {
                    true => self.write(0, relane(&half, 64)[0]),
                    false => self.set_half(halves_of(self.instruction.op0_register()).start + to_high, half),
                }
            }
            Maskmovq | Maskmovdqu if self.instruction.op0_kind() == iced_x86::OpKind::MemorySegRDI => {
                let (address, bytes, mask) = (self.state.general[RDI], self.lanes(1, 8), self.lanes(2, 8));
                for ((byte, wanted), offset) in bytes.into_iter().zip(mask).zip(0..) {
                    let store = |_: &mut Self| {
                        address.store(offset, byte);
                        Vec::new()
                    };
                    self.either(wanted.is_negative(), store, |_| Vec::new());
                }
            }
            Pand | Andps | Andpd => self.bitwise(|a, b| a & b),
            Pandn | Andnps | Andnpd => self.bitwise(|a, b| !a & b),
            Por | Orps | Orpd => self.bitwise(|a, b| a | b),
            Pxor | Xorps | Xorpd
                if self.is_vector(1) && self.instruction.op0_register() == self.instruction.op1_register() =>
            {
                self.set_low_lanes(&[self.code.word(0)]);
            }
            Pxor | Xorps | Xorpd => self.bitwise(|a, b| a ^ b),
            _ => return None,
        }
        Some(())
    }

    /// In the narrower lanes of the two, which keeps a mask from a comparison a choice between constants.
    fn bitwise(&mut self, op: fn(Term<'b>, Term<'b>) -> Term<'b>) {
        let combine = |(a, b): (Half<'b>, Half<'b>)| {
            let bits = a[0].bits.min(b[0].bits);
            relane(&a, bits).into_iter().zip(relane(&b, bits)).map(|(a, b)| op(a, b)).collect()
        };
        let halves = self.halves(0).into_iter().zip(self.halves(1)).map(combine).collect();
        self.set_halves(0, halves);
    }

    /// Applies an operation to each pair of lanes of the first two operands.
    pub(super) fn each(&mut self, bits: u8, op: impl Fn(Term<'b>, Term<'b>) -> Term<'b>) {
        let (a, b) = self.both_lanes(bits);
        self.set_lanes(0, &a.into_iter().zip(b).map(|(a, b)| op(a, b)).collect::<Vec<_>>());
    }

    /// Applies an operation to the neighbouring lanes of the first operand, and then to those of the second.
    pub(super) fn horizontally(&mut self, bits: u8, op: impl Fn(Term<'b>, Term<'b>) -> Term<'b>) {
        let (a, b) = self.both_lanes(bits);
        self.set_lanes(0, &[a, b].concat().chunks(2).map(|pair| op(pair[0], pair[1])).collect::<Vec<_>>());
    }

    /// The lanes of XMM0, which some instructions use without naming it.
    pub(super) fn first_register(&mut self, bits: u8) -> Vec<Term<'b>> {
        (0..2).flat_map(|half| relane(&self.half(half), bits)).collect()
    }
}
