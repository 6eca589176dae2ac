//! Arithmetic on general registers.

use super::flags::{CARRY, OVERFLOW, Operation, ZERO};
use super::*;
use iced_x86::{OpKind, Register};

impl<'b> Lifter<'b> {
    /// The first two operands. One register gives one term, so that `xor eax, eax` is plainly zero.
    fn both(&mut self) -> (Term<'b>, Term<'b>) {
        let (a, it) = (self.read(0), self.instruction);
        let is_same = [it.op0_kind(), it.op1_kind()] == [OpKind::Register; 2] && it.op0_register() == it.op1_register();
        (a, if is_same { a } else { self.read(1) })
    }

    fn add(&mut self, a: Term<'b>, b: Term<'b>, carry: Option<Term<'b>>) -> Term<'b> {
        let sum = self.on_stack(a, b, 1).unwrap_or_else(|| a + b);
        let sum = carry.map_or(sum, |carry| sum + carry.zext(a.bits));
        self.state.flags = Flags::of(Operation::Add(a, b, carry, sum));
        sum
    }

    fn subtract(&mut self, a: Term<'b>, b: Term<'b>, borrow: Option<Term<'b>>) -> Term<'b> {
        let difference = self.on_stack(a, b, -1).unwrap_or_else(|| a - b);
        let difference = borrow.map_or(difference, |borrow| difference - borrow.zext(a.bits));
        self.state.flags = Flags::of(Operation::Subtract(a, b, borrow, difference));
        difference
    }

    /// A step of the stack pointer is pointer arithmetic, which later accesses fold.
    fn on_stack(&self, a: Term<'b>, b: Term<'b>, sign: i64) -> Option<Term<'b>> {
        let step = b.as_int().filter(|_| !self.is_memory(0) && self.instruction.op0_register() == Register::RSP)?;
        Some(a.offset((step as i64).wrapping_mul(sign)))
    }

    pub(super) fn integer(&mut self) -> Option<()> {
        use Mnemonic::*;
        let mnemonic = self.mnemonic();
        let result = match mnemonic {
            Add | Adc | Sub | Sbb | Cmp => {
                let carry = if matches!(mnemonic, Adc | Sbb) { Some(self.state.flags.get(CARRY)?) } else { None };
                let (a, b) = self.both();
                if matches!(mnemonic, Add | Adc) { self.add(a, b, carry) } else { self.subtract(a, b, carry) }
            }
            And | Test | Or | Xor => {
                let (a, b) = self.both();
                let result = match mnemonic {
                    Or => a | b,
                    Xor => a ^ b,
                    _ => a & b,
                };
                self.state.flags = Flags::of(Operation::Logic(result));
                result
            }
            Inc | Dec => {
                let (a, carry) = (self.read(0), self.state.flags.get(CARRY));
                let result =
                    if mnemonic == Inc { self.add(a, a.like(1), None) } else { self.subtract(a, a.like(1), None) };
                self.state.flags = self.state.flags.with(CARRY, carry);
                result
            }
            Neg => {
                let a = self.read(0);
                self.subtract(a.like(0), a, None)
            }
            Not => !self.read(0),
            Xadd => {
                let (a, b) = self.both();
                let sum = self.add(a, b, None);
                // The address may depend on the register, and of two writes to one register the sum is the last.
                let order = if self.is_memory(0) { [(0, sum), (1, a)] } else { [(1, a), (0, sum)] };
                order.into_iter().for_each(|(index, value)| self.write(index, value));
                return Some(());
            }
            Imul if self.instruction.op_count() > 1 => {
                let last = self.instruction.op_count() - 1;
                let (a, b) = (self.read(last - 1), self.read(last));
                self.multiply(a, b, true)
            }
            _ => return self.with_register_pair(),
        };
        if !matches!(mnemonic, Cmp | Test) {
            self.write(0, result);
        }
        Some(())
    }

    /// The instructions whose operands include the accumulator, or that with RDX.
    fn with_register_pair(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.mnemonic() {
            mnemonic @ (Mul | Imul) => self.multiply_in_full(mnemonic == Imul),
            mnemonic @ (Div | Idiv) => self.divide(mnemonic == Idiv),
            Cmpxchg => self.compare_and_exchange(),
            Cmpxchg8b => self.compare_and_exchange_pair(32),
            Cmpxchg16b => self.compare_and_exchange_pair(64),
            _ => return None,
        }
        Some(())
    }

    fn multiply(&mut self, a: Term<'b>, b: Term<'b>, signed: bool) -> Term<'b> {
        let (product, predicate) = (a * b, if signed { Predicate::SMulOverflows } else { Predicate::UMulOverflows });
        let overflows = a.compare(predicate, b);
        self.state.flags = Flags::of(Operation::Logic(product)).with(CARRY, overflows).with(OVERFLOW, overflows);
        product
    }

    fn multiply_in_full(&mut self, signed: bool) {
        let b = self.read(0);
        let a = self.get(RAX, b.bits);
        let high = match b.bits {
            64 => a.binary(if signed { BinaryOp::SMulHigh } else { BinaryOp::UMulHigh }, b),
            bits => (a.resize(signed, 2 * bits) * b.resize(signed, 2 * bits)).slice(bits, bits),
        };
        let low = self.multiply(a, b, signed);
        self.set_pair(high, low);
    }

    fn set_pair(&mut self, high: Term<'b>, low: Term<'b>) {
        if low.bits == 8 {
            return self.set(RAX, high.concat(low));
        }
        self.set(RAX, low);
        self.set(RDX, high);
    }

    fn divide(&mut self, signed: bool) {
        let divisor = self.read(0);
        let (bits, low) = (divisor.bits, self.get(RAX, divisor.bits));
        let high = if bits == 8 { self.register(Register::AH) } else { self.get(RDX, bits) };
        let ops = if signed { [BinaryOp::SDiv, BinaryOp::SRem] } else { [BinaryOp::UDiv, BinaryOp::URem] };
        // Compilers only extend a dividend into the upper half.
        let is_extension = match signed {
            true => self.state.sign_fill == Some((self.state.general[RAX], high)),
            false => high.as_int() == Some(0),
        };
        let [quotient, remainder] = if is_extension {
            ops.map(|op| low.binary(op, divisor))
        } else {
            let wide = ops.map(|op| high.concat(low).binary(op, divisor.resize(signed, 2 * bits)));
            self.code.ask(Service::CheckQuotient, wide[0].zext(bits).resize(signed, 2 * bits).equals(wide[0]));
            wide.map(|it| it.zext(bits))
        };
        self.set_pair(remainder, quotient);
        self.state.flags = Flags::of(Operation::Logic(quotient));
    }

    /// A register that keeps its value keeps its upper half too.
    fn set_if(&mut self, condition: Term<'b>, register: Register, value: Term<'b>) {
        let number = register.full_register().number();
        let before = self.state.general[number];
        self.set_register(register, value);
        self.state.set_general(number, condition.select(self.state.general[number], before));
    }

    fn compare_and_exchange(&mut self) {
        let (old, new) = self.both();
        let expected = self.get(RAX, old.bits);
        self.state.flags = Flags::of(Operation::Subtract(expected, old, None, expected - old));
        let is_equal = expected.equals(old);
        match self.is_memory(0) {
            true => self.write(0, is_equal.select(new, old)),
            false => self.set_if(is_equal, self.instruction.op0_register(), new),
        }
        self.set_if(!is_equal, Register::RAX, old);
    }

    fn compare_and_exchange_pair(&mut self, bits: u8) {
        let (address, step) = (self.address(), i64::from(bits / 8));
        if bits == 64 {
            self.code.push(Inst::CheckAlignment { faults: true, align: 16, address: address.operand });
        }
        let (low, high) = (address.load(0, bits), address.load(step, bits));
        let is_equal = low.equals(self.get(RAX, bits)) & high.equals(self.get(RDX, bits));
        address.store(0, is_equal.select(self.get(RCX, bits), high).concat(is_equal.select(self.get(RBX, bits), low)));
        self.set_if(!is_equal, Register::RAX, low);
        self.set_if(!is_equal, Register::RDX, high);
        self.state.flags = self.state.flags.with(ZERO, is_equal);
    }
}
