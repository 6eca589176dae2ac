//! The x87, without its transcendental functions. Its stack has no tags, so code that overflows it is not noticed.

use super::flags::Operation;
use super::processor::{CONTROL_WORD, X87_FLAGS};
use super::*;
use crate::register_file::{X87, X87_CODES, X87_TOP};
use iced_x86::MemorySize;

const SIGN: u128 = 1 << 79;
const DEFAULT_CONTROL_WORD: u64 = 0x37f;
/// Where the status word has the condition codes.
const C0: u64 = 8;
const C1: u64 = 9;
const C2: u64 = 10;
const C3: u64 = 14;

/// Each to the nearest.
fn constant(mnemonic: Mnemonic) -> Option<u128> {
    Some(match mnemonic {
        Mnemonic::Fldz => 0,
        Mnemonic::Fld1 => 0x3fff_8000_0000_0000_0000,
        Mnemonic::Fldpi => 0x4000_c90f_daa2_2168_c235,
        Mnemonic::Fldl2e => 0x3fff_b8aa_3b29_5c17_f0bc,
        Mnemonic::Fldl2t => 0x4000_d49a_784b_cd1b_8afe,
        Mnemonic::Fldlg2 => 0x3ffd_9a20_9a84_fbcf_f799,
        Mnemonic::Fldln2 => 0x3ffe_b172_17f7_d1cf_79ac,
        _ => return None,
    })
}

/// An arithmetic instruction's operation, and whether it takes its operands the other way round.
fn arithmetic(mnemonic: Mnemonic) -> Option<(FloatBinaryOp, bool)> {
    use Mnemonic::*;
    Some(match mnemonic {
        Fadd | Faddp | Fiadd => (FloatBinaryOp::Add, false),
        Fmul | Fmulp | Fimul => (FloatBinaryOp::Mul, false),
        Fsub | Fsubp | Fisub => (FloatBinaryOp::Sub, false),
        Fsubr | Fsubrp | Fisubr => (FloatBinaryOp::Sub, true),
        Fdiv | Fdivp | Fidiv => (FloatBinaryOp::Div, false),
        Fdivr | Fdivrp | Fidivr => (FloatBinaryOp::Div, true),
        _ => return None,
    })
}

impl<'b> Lifter<'b> {
    fn st_address(&mut self, index: usize) -> Term<'b> {
        let file = self.register_file();
        file + (((file.load(X87_TOP, 64) + index as u64) & 7) << 4)
    }

    pub fn st(&mut self, index: usize) -> Term<'b> {
        self.st_address(index).load(X87, 80)
    }

    pub(super) fn set_st(&mut self, index: usize, value: Term<'b>) {
        self.st_address(index).store(X87, value);
    }

    pub fn pop_st(&mut self, count: u64) {
        let file = self.register_file();
        file.store(X87_TOP, (file.load(X87_TOP, 64) + count) & 7);
    }

    pub fn push_st(&mut self, value: Term<'b>) {
        self.set_st(7, value);
        self.pop_st(7);
    }

    pub(super) fn status_word(&mut self) -> Term<'b> {
        let file = self.register_file();
        file.load(X87_CODES, 16) | file.load(X87_TOP, 16) << 11 | self.environment(X87_FLAGS).zext(16)
    }

    fn has_integer(&self) -> bool {
        matches!(self.instruction.memory_size(), MemorySize::Int16 | MemorySize::Int32 | MemorySize::Int64)
    }

    fn st_number(&self, operand: u32) -> usize {
        self.instruction.op_register(operand).number()
    }

    /// The last operand, or without any the second register.
    fn x87_source(&mut self) -> Term<'b> {
        match self.instruction.op_count().checked_sub(1) {
            None => self.st(1),
            Some(last) if !self.is_memory(last) => self.st(self.st_number(last)),
            Some(last) if self.has_integer() => self.read(last).int_to_float(80),
            Some(last) => self.read(last).float_resize(80),
        }
    }

    fn set_codes(&mut self, codes: [(u64, Term<'b>); 4]) {
        let word =
            codes.into_iter().fold(self.code.int(16, 0u8), |word, (position, it)| word | it.zext(16) << position);
        self.register_file().store(X87_CODES, word);
    }

    pub(super) fn x87(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, code) = (self.mnemonic(), self.code);
        match mnemonic {
            _ if let Some(value) = constant(mnemonic) => self.push_st(code.int(80, value)),
            _ if let Some((op, is_reversed)) = arithmetic(mnemonic) => {
                let target = if self.has_memory() { 0 } else { self.st_number(0) };
                let (a, b) = (self.st(target), self.x87_source());
                self.set_st(target, if is_reversed { b.float(op, a) } else { a.float(op, b) });
            }
            Fld | Fild => {
                let value = self.x87_source();
                self.push_st(value);
            }
            Fst | Fstp | Fstpnce | Fist | Fistp | Fisttp => {
                let (value, bits) = (self.st(0), self.width(0));
                match mnemonic {
                    _ if !self.is_memory(0) => self.set_st(self.st_number(0), value),
                    Fisttp => self.write(0, value.float_to_int(bits)),
                    Fist | Fistp => self.write(0, value.round_to_int(bits)),
                    _ => self.write(0, value.float_resize(bits)),
                }
            }
            Fxch => {
                let (a, b) = (self.st(0), self.x87_source());
                self.set_st(0, b);
                self.set_st(self.st_number(1), a);
            }
            Fchs | Fabs | Fsqrt | Frndint => {
                let a = self.st(0);
                let result = match mnemonic {
                    Fchs => a ^ code.int(80, SIGN),
                    Fabs => a & code.int(80, SIGN - 1),
                    _ => a.float_unary(if mnemonic == Fsqrt { FloatUnaryOp::Sqrt } else { FloatUnaryOp::Rint }),
                };
                self.set_st(0, result);
            }
            Fcmovb | Fcmove | Fcmovbe | Fcmovu | Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu => {
                let condition = match mnemonic {
                    Fcmovb | Fcmovnb => ConditionCode::b,
                    Fcmove | Fcmovne => ConditionCode::e,
                    Fcmovbe | Fcmovnbe => ConditionCode::be,
                    _ => ConditionCode::p,
                };
                let is_positive = matches!(mnemonic, Fcmovb | Fcmove | Fcmovbe | Fcmovu);
                let value = self
                    .state
                    .flags
                    .condition(condition)?
                    .equals(u64::from(is_positive))
                    .select(self.x87_source(), self.st(0));
                self.set_st(0, value);
            }
            Fcomi | Fcomip | Fucomi | Fucomip => {
                self.state.flags = Flags::of(Operation::FloatCompare(self.st(0), self.x87_source()))
            }
            Fcom | Fcomp | Fcompp | Fucom | Fucomp | Fucompp | Ficom | Ficomp | Ftst => {
                let (a, b) = (self.st(0), if mnemonic == Ftst { code.int(80, 0u8) } else { self.x87_source() });
                let [less, unordered, equal] =
                    [Orderings::LESS, 0, Orderings::EQUAL].map(|it| a.float_compare(it | Orderings::UNORDERED, b));
                self.set_codes([(C0, less), (C1, less.like(0)), (C2, unordered), (C3, equal)]);
            }
            Fxam => self.examine(),
            Ffree | Ffreep | Fincstp => {}
            Fdecstp => self.pop_st(7),
            _ => return self.x87_control(),
        }
        match mnemonic {
            Fcompp | Fucompp => self.pop_st(2),
            Faddp | Fmulp | Fsubp | Fsubrp | Fdivp | Fdivrp | Fstp | Fstpnce | Fistp | Fisttp => self.pop_st(1),
            Fcomip | Fucomip | Fcomp | Fucomp | Ficomp | Ffreep | Fincstp => self.pop_st(1),
            _ => {}
        }
        Some(())
    }

    fn examine(&mut self) {
        let value = self.st(0);
        let (exponent, significand) = (value.slice(64, 15), value.zext(64));
        let (is_small, has_one) = (exponent.equals(0), significand.is_negative());
        let is_special = exponent.equals(0x7fff) & has_one;
        let is_nan = is_special & (significand << 1).differs(0);
        let c2 = is_small.select(significand.differs(0), has_one & !is_nan);
        self.set_codes([(C0, is_special), (C1, value.bit(79)), (C2, c2), (C3, is_small)]);
    }

    fn x87_control(&mut self) -> Option<()> {
        use Mnemonic::*;
        let zero = self.code.word(0);
        match self.mnemonic() {
            Fnstcw => self.write(0, self.environment(CONTROL_WORD)),
            Fldcw => {
                let word = self.read(0);
                self.set_environment(&[(CONTROL_WORD, word)]);
            }
            Fnstsw => {
                let word = self.status_word();
                self.write(0, word);
            }
            Fnclex => self.set_environment(&[(X87_FLAGS, zero)]),
            Fninit => {
                self.set_environment(&[(X87_FLAGS, zero), (CONTROL_WORD, zero.like(DEFAULT_CONTROL_WORD))]);
                [X87_TOP, X87_CODES].into_iter().for_each(|it| self.register_file().store(it, zero));
            }
            Fnstenv if self.instruction.memory_size() == MemorySize::FpuEnv28 => {
                let (area, control) = (self.address(), self.environment(CONTROL_WORD));
                let words = [control, self.status_word(), control.like(0xffff)].map(|it| it.zext(32) | 0xffff_0000);
                (0..7)
                    .for_each(|index| area.store(4 * index as i64, words.get(index).copied().unwrap_or(zero.zext(32))));
                self.set_environment(&[(CONTROL_WORD, control | 0x3f)]);
            }
            Fldenv if self.instruction.memory_size() == MemorySize::FpuEnv28 => {
                let (area, file) = (self.address(), self.register_file());
                let status = area.load(4, 16);
                self.set_environment(&[(CONTROL_WORD, area.load(0, 16)), (X87_FLAGS, status)]);
                file.store(X87_TOP, status.slice(11, 3).zext(64));
                file.store(X87_CODES, status & 0x4700);
            }
            _ => return None,
        }
        Some(())
    }
}
