//! How a lifted function begins, calls and returns.

use anabranch_ir::build::{BlockId, Exit, Target};
use anabranch_ir::{FuncId, MachineCode, Service, Signature};
use anabranch_x86::register_file::SAVED;
use anabranch_x86::{Code, Context, Lifter, State, Term};

pub const RAX: usize = 0;
pub const RDX: usize = 2;
pub const RSP: usize = 4;
/// Those that hold the first six arguments of a function, and of a system call.
pub const ARGUMENTS: [usize; 6] = [7, 6, 2, 1, 8, 9];
const SYSTEM_ARGUMENTS: [usize; 6] = [7, 6, 2, 10, 8, 9];
const CLONE: u128 = 56;

/// The functions that all lifted code may call.
#[derive(Clone, Copy)]
pub struct Runtime<'b> {
    pub code: Code<'b>,
    pub context: Context<'b>,
    pub interpreter: FuncId,
    /// It takes the number and six arguments.
    pub system_call: FuncId,
}

/// What a lifted function knows of the call that it serves.
#[derive(Clone, Copy)]
pub struct Frame<'b> {
    runtime: Runtime<'b>,
    pub entry: Term<'b>,
    pub expected_return: Term<'b>,
    /// Where the return address lies.
    slot: Term<'b>,
}

pub fn to(block: BlockId) -> Target {
    Target { block, arguments: Vec::new() }
}

pub fn operands(terms: &[Term]) -> Vec<anabranch_ir::Operand> {
    terms.iter().map(|it| it.operand).collect()
}

impl<'b> Runtime<'b> {
    /// Begins the body of a lifted function.
    pub fn begin(self) -> (Frame<'b>, Lifter<'b>) {
        let block = self.code.builder().block();
        let state = State::of_parameters(self.code, block, 0);
        let [entry, expected_return] = [(); 2].map(|()| self.code.build(64, |b| b.parameter(block)));
        (
            Frame { runtime: self, entry, expected_return, slot: state.general()[RSP] },
            Lifter::new(self.code, self.context, block, state),
        )
    }

    /// `function` is the lifted one for the target, if that is known.
    pub fn call(self, lifter: &mut Lifter<'b>, function: Option<FuncId>, target: Term<'b>, expected_return: Term<'b>) {
        lifter.write_back();
        let callee = function.map_or_else(|| self.code.ask(Service::Resolve, target), |it| self.code.function(it));
        let arguments = [&lifter.state.general()[..], &[target, expected_return]].concat();
        lifter.after_call(&self.code.call(callee, &arguments, MachineCode::REGISTERS));
    }

    /// A new thread starts with a copy of all registers, so they are saved if this may be the call that makes one.
    pub fn system_call(self, lifter: &mut Lifter<'b>, next: Term<'b>) {
        const RCX: usize = 1;
        const R11: usize = 11;
        lifter.write_back();
        let general = lifter.state.general();
        if general[RAX].as_int().is_none_or(|number| number == CLONE) {
            let file = lifter.register_file();
            general.into_iter().chain([next]).zip(0..).for_each(|(value, index)| file.store(SAVED + 8 * index, value));
        }
        let arguments: Vec<_> = [RAX].into_iter().chain(SYSTEM_ARGUMENTS).map(|it| general[it]).collect();
        lifter.state.set_general(RAX, self.code.call(self.code.function(self.system_call), &arguments, 1)[0]);
        lifter.state.set_general(RCX, next);
        lifter.state.set_general(R11, next.like(0x202));
    }
}

impl<'b> Frame<'b> {
    fn finish(self, lifter: &Lifter<'b>) {
        self.runtime.code.builder().exit(lifter.block, Exit::Return(operands(&lifter.state.general())), Vec::new());
    }

    /// Jumps out of the function. The target returns for it, if the return address is on top of the stack.
    pub fn tail_call(self, lifter: &mut Lifter<'b>, function: Option<FuncId>, target: Term<'b>) {
        let expected =
            lifter.state.general()[RSP].equals(self.slot).select(self.expected_return, MachineCode::NO_RETURN);
        self.runtime.call(lifter, function, target, expected);
        self.finish(lifter);
    }

    /// `slot` is where the target was popped from, unless the function has put it there on purpose.
    pub fn return_to(self, lifter: &mut Lifter<'b>, target: Term<'b>, slot: Option<Term<'b>>) {
        let code = self.runtime.code;
        lifter.write_back();
        let [expected, astray] = [(); 2].map(|()| code.builder().block());
        let is_expected = target.equals(self.expected_return);
        code.builder().mark_report(astray);
        code.builder().exit(lifter.block, Exit::Branch(is_expected.operand), vec![to(expected), to(astray)]);
        lifter.block = expected;
        self.finish(lifter);

        lifter.block = astray;
        let is_user = std::mem::take(&mut code.builder().run.user);
        if let Some(slot) = slot {
            let is_overwritten = slot.equals(self.slot) & self.expected_return.differs(MachineCode::NO_RETURN);
            let check = code.builder().external(Service::CheckReturn.name(), Signature::of_words(2, 1));
            code.call(code.function(check), &[is_overwritten.zext(64), target], 1);
        }
        self.runtime.call(lifter, Some(self.runtime.interpreter), target, code.word(MachineCode::NO_RETURN));
        self.finish(lifter);
        code.builder().run.user = is_user;
    }

    /// Does what `ret` does.
    pub fn pop_and_return(self, lifter: &mut Lifter<'b>) {
        let target = lifter.pop(64);
        self.return_to(lifter, target, None);
    }
}
