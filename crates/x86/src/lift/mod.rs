//! From one instruction to IR. The files share one type's methods by subject.

mod bits;
mod conversions;
mod flags;
mod floats;
mod integers;
mod moves;
mod operands;
mod packed;
mod processor;
mod shuffles;
mod strings;
mod text;
mod vectors;
mod x87;

pub use flags::FLAGS;
pub use vectors::relane;

use crate::{Code, Term};
use anabranch_ir::build::{BlockId, Exit, Target};
use anabranch_ir::*;
use flags::Flags;
use iced_x86::{ConditionCode, EncodingKind, FlowControl, Instruction, Mnemonic};
use vectors::Half;

const RAX: usize = 0;
const RCX: usize = 1;
const RDX: usize = 2;
const RBX: usize = 3;
const RSP: usize = 4;
const RBP: usize = 5;
const RSI: usize = 6;
const RDI: usize = 7;

/// What is known of the code around an instruction.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub register_file: GlobalId,
    pub references: &'c References,
    /// Whether what `cpuid` and `rdtsc` tell may show in the program's results. A C library only chooses among its variants.
    pub is_users: bool,
}

/// The registers, as far as they are values of the IR.
#[derive(Clone)]
pub struct State<'b> {
    general: [Term<'b>; 16],
    /// The low 8 or 16 bits of a register, if those were the last to be written.
    low_parts: [Option<Term<'b>>; 16],
    flags: Flags<'b>,
    /// The halves of the vector registers that were read or written, each with whether the register file lacks it.
    halves: Vec<(usize, Half<'b>, bool)>,
    register_file: Option<Term<'b>>,
    /// A value, and its sign in every bit.
    sign_fill: Option<(Term<'b>, Term<'b>)>,
    /// The stack pointer as it was when the program last wrote to the top of its stack.
    written_top: Option<Term<'b>>,
}

/// Where control goes after an instruction.
pub enum Flow<'b> {
    Next,
    Jump(Term<'b>),
    Branch {
        condition: Term<'b>,
        target: Term<'b>,
    },
    /// The return address is pushed already.
    Call(Term<'b>),
    /// The target was popped from `slot`. It is `deliberate` if the code has just put it there.
    Return {
        target: Term<'b>,
        slot: Term<'b>,
        is_deliberate: bool,
    },
    SystemCall,
    /// The path ends here.
    End,
}

pub struct Lifter<'b> {
    code: Code<'b>,
    context: Context<'b>,
    /// The block that is being written.
    pub block: BlockId,
    pub state: State<'b>,
    instruction: Instruction,
}

impl<'b> State<'b> {
    /// No flag is known.
    pub fn new(general: &[Term<'b>]) -> Self {
        Self {
            general: std::array::from_fn(|number| general[number]),
            low_parts: [None; 16],
            flags: Flags::default(),
            halves: Vec::new(),
            register_file: None,
            sign_fill: None,
            written_top: None,
        }
    }

    /// Gives a block a parameter for each general register, and one for each of these flags.
    pub fn of_parameters(code: Code<'b>, block: BlockId, flags: u32) -> Self {
        let parameter = |bits| code.build(bits, |b| b.parameter(block));
        let state = Self::new(&[64; 16].map(parameter));
        Self { flags: Flags::of_values(FLAGS.map(|flag| (flags & flag != 0).then(|| parameter(1)))), ..state }
    }

    pub fn general(&self) -> [Term<'b>; 16] {
        self.general
    }

    pub fn set_general(&mut self, number: usize, value: Term<'b>) {
        (self.general[number], self.low_parts[number]) = (value, None);
    }
}

impl<'b> Lifter<'b> {
    pub fn new(code: Code<'b>, context: Context<'b>, block: BlockId, state: State<'b>) -> Self {
        Self { code, context, block, state, instruction: Instruction::default() }
    }

    /// The registers after a call. Nothing else is known then.
    pub fn after_call(&mut self, general: &[Term<'b>]) {
        self.state = State { register_file: self.state.register_file, ..State::new(general) };
    }

    /// The values for the parameters that [`State::of_parameters`] makes, or `None` if one of the flags is not known.
    pub fn arguments(&mut self, flags: u32) -> Option<Vec<Operand>> {
        let wanted = (0..FLAGS.len()).filter(|&index| flags & FLAGS[index] != 0);
        let flags: Vec<_> = wanted.map(|index| self.state.flags.get(index)).collect::<Option<_>>()?;
        Some(self.state.general.iter().chain(&flags).map(|it| it.operand).collect())
    }

    pub fn register_file(&mut self) -> Term<'b> {
        let (code, global) = (self.code, self.context.register_file);
        *self.state.register_file.get_or_insert_with(|| code.define(64, |dst| Inst::ThreadLocal { dst, global }))
    }

    pub fn instruction(&mut self, instruction: &Instruction) -> Flow<'b> {
        self.instruction = *instruction;
        let lacking = |what: &str| {
            self.code.unsupported(&format!("{what} `{}`", crate::disassemble(instruction)));
            Flow::End
        };
        if self.references().any(|(_, target)| target.is_none()) {
            return lacking("a thread-local or missing symbol in");
        }
        if !self.state.flags.are_known(instruction.rflags_read()) && !self.ignores_unknown_flags() {
            return lacking("a flag that has passed a call, a return or a computed jump, in");
        }
        let is_legacy = instruction.encoding() == EncodingKind::Legacy && self.has_plain_operands();
        is_legacy.then(|| self.control().or_else(|| self.atomically().map(|()| Flow::Next))).flatten().unwrap_or_else(
            || {
                self.code.unsupported(&format!("the instruction `{}`", crate::disassemble(instruction)));
                Flow::End
            },
        )
    }

    /// These only save the flags, whatever they are.
    fn ignores_unknown_flags(&self) -> bool {
        matches!(self.mnemonic(), Mnemonic::Pushfq | Mnemonic::Lahf | Mnemonic::Syscall)
    }

    fn mnemonic(&self) -> Mnemonic {
        self.instruction.mnemonic()
    }

    fn control(&mut self) -> Option<Flow<'b>> {
        use Mnemonic::*;
        let instruction = self.instruction;
        let branch = |this: &mut Self, condition| Flow::Branch { condition, target: this.branch_target() };
        Some(match self.mnemonic() {
            Jmp if instruction.is_jmp_short_or_near() || instruction.is_jmp_near_indirect() => {
                Flow::Jump(self.branch_target())
            }
            Call if instruction.is_call_near() || instruction.is_call_near_indirect() => {
                let target = self.branch_target();
                self.push(self.code.word(instruction.next_ip()));
                Flow::Call(target)
            }
            Ret => {
                let (slot, extra) = (self.state.general[RSP], i64::from(instruction.stack_pointer_increment()));
                self.state.set_general(RSP, slot.offset(extra));
                Flow::Return { target: slot.load(0, 64), slot, is_deliberate: self.state.written_top == Some(slot) }
            }
            Jrcxz => branch(self, self.state.general[RCX].equals(0)),
            Jecxz => branch(self, self.state.general[RCX].zext(32).equals(0)),
            Loop | Loope | Loopne => {
                let count = self.state.general[RCX] - 1;
                self.state.set_general(RCX, count);
                let goes_on = match instruction.condition_code() {
                    ConditionCode::None => count.differs(0),
                    code => count.differs(0) & self.state.flags.condition(code)?,
                };
                branch(self, goes_on)
            }
            _ if instruction.flow_control() == FlowControl::ConditionalBranch => {
                let condition = self.state.flags.condition(instruction.condition_code())?;
                branch(self, condition)
            }
            Syscall => Flow::SystemCall,
            Ud0 | Ud1 | Ud2 | Int3 | Int1 | Hlt => {
                self.code.push(Inst::Trap);
                Flow::End
            }
            _ if instruction.is_string_instruction() => self.string()?,
            _ => return None,
        })
    }

    fn atomically(&mut self) -> Option<()> {
        if !(self.instruction.has_lock_prefix() || self.mnemonic() == Mnemonic::Xchg && self.has_memory()) {
            return self.compute();
        }
        let (address, size) = (self.address().operand, self.instruction.memory_size().size() as u8);
        let (access, order) = (AtomicAccess::Update, MemoryOrder::Sequential);
        self.code.push(Inst::BeginAtomic { access, order, size, address });
        self.compute()?;
        let succeeded = self.code.int(1, true).operand;
        self.code.push(Inst::EndAtomic { failure: order, succeeded });
        Some(())
    }

    /// Each family returns `None`, and has done nothing, for an instruction that is not its own.
    fn compute(&mut self) -> Option<()> {
        let families: &[fn(&mut Self) -> Option<()>] = match self.has_vector() {
            true => &[Self::vector_move, Self::packed, Self::shuffle, Self::float, Self::conversion, Self::text],
            false => &[Self::movement, Self::integer, Self::bits, Self::processor, Self::x87, Self::conversion],
        };
        families.iter().find_map(|family| family(self))
    }

    /// Does one thing or another. Both give as many values, of the same widths, and change no register.
    fn either(
        &mut self,
        condition: Term<'b>,
        yes: impl FnOnce(&mut Self) -> Vec<Term<'b>>,
        no: impl FnOnce(&mut Self) -> Vec<Term<'b>>,
    ) -> Vec<Term<'b>> {
        let (code, before) = (self.code, self.state.clone());
        let [first, second, join] = [(); 3].map(|()| code.builder().block());
        let targets = [first, second].map(|block| Target { block, arguments: Vec::new() });
        code.builder().exit(self.block, Exit::Branch(condition.operand), targets.into());
        let finish = |this: &mut Self, values: Vec<Term<'b>>| {
            let arguments = values.iter().map(|it| it.operand).collect();
            code.builder().exit(this.block, Exit::Jump, vec![Target { block: join, arguments }]);
            this.state = before.clone();
            values
        };
        self.block = first;
        let values = yes(self);
        finish(self, values);
        self.block = second;
        let values = no(self);
        let values = finish(self, values);
        self.block = join;
        values.iter().map(|it| code.build(it.bits, |b| b.parameter(join))).collect()
    }
}
