//! The lifted functions that no instruction stands behind, and those that the runtime's C needs to run machine code.

use crate::frame::{ARGUMENTS, RAX, RSP, Runtime, operands, to};
use anabranch_ir::build::{BlockId, Exit, Target};
use anabranch_ir::{Bits, FuncId, Inst, MachineCode, Service, Signature};
use anabranch_x86::register_file::{FS_BASE, THREAD_BLOCK};
use anabranch_x86::single::Action;
use anabranch_x86::{FLAGS, Lifter, State, Term};

const REGISTERS: usize = MachineCode::REGISTERS;

/// Begins a function that takes so many words.
pub fn begin(runtime: Runtime, count: usize) -> (BlockId, Vec<Term>) {
    let block = runtime.code.builder().block();
    (block, (0..count).map(|_| runtime.code.build(64, |b| b.parameter(block))).collect())
}

/// A processor whose registers are zero, but for the stack pointer.
pub fn on_stack<'b>(runtime: Runtime<'b>, block: BlockId, top: Term<'b>) -> Lifter<'b> {
    let mut state = State::new(&[top.like(0); REGISTERS]);
    state.set_general(RSP, top);
    Lifter::new(runtime.code, runtime.context, block, state)
}

/// For a program with our own C library. The block that FS points to starts with its own address.
pub fn set_thread_pointer(lifter: &mut Lifter) {
    let file = lifter.register_file();
    [FS_BASE, THREAD_BLOCK].into_iter().for_each(|at| file.store(at, file.offset(THREAD_BLOCK)));
}

/// Calls machine code from bitcode.
pub fn call_in<'b>(runtime: Runtime<'b>, lifter: &mut Lifter<'b>, function: Option<FuncId>, target: Term<'b>) {
    lifter.push(target.like(MachineCode::OUTSIDE));
    runtime.call(lifter, function, target, target.like(MachineCode::OUTSIDE));
}

/// A loop around `Service::Step`. Its state is the registers, the address, the word of the known flags, and the flags.
pub fn interpreter(runtime: Runtime) {
    const STATE: usize = REGISTERS + 2 + FLAGS.len();
    let (code, (frame, mut lifter)) = (runtime.code, runtime.begin());
    let (head, state) = begin(runtime, STATE);
    let go_on = |lifter: &Lifter, address: Term, flags: &[Term]| {
        let unknown = [code.word(0); 1 + FLAGS.len()];
        let flags = if flags.is_empty() { operands(&unknown) } else { operands(flags) };
        let arguments = [operands(&lifter.state.general()), vec![address.operand], flags].concat();
        code.builder().exit(lifter.block, Exit::Jump, vec![Target { block: head, arguments }]);
    };
    go_on(&lifter, frame.entry, &[]);

    let step = code.builder().external(Service::Step.name(), Signature::of_words(STATE + 1, STATE + 2));
    let arguments = [&state[..=REGISTERS], &[frame.expected_return], &state[REGISTERS + 1..]].concat();
    let results = code.call(code.function(step), &arguments, STATE + 2);
    let [action, address, known, next] = [0, 1, 2, 3].map(|it| results[REGISTERS + FLAGS.len() + it]);
    let (flags, blocks) =
        ([&[known], &results[REGISTERS..][..FLAGS.len()]].concat(), Action::ALL.map(|_| code.builder().block()));
    let cases = (1..blocks.len()).map(|it| (it as u128, it)).collect();
    code.builder().exit(
        head,
        Exit::Switch { bits: Bits::ADDRESS, value: action.operand, cases },
        blocks.map(to).into(),
    );
    for (action, block) in Action::ALL.into_iter().zip(blocks) {
        (lifter.block, lifter.state) = (block, State::new(&results));
        match action {
            Action::Jump => go_on(&lifter, address, &flags),
            Action::Call => {
                runtime.call(&mut lifter, None, address, next);
                go_on(&lifter, next, &[]);
            }
            Action::SystemCall => {
                runtime.system_call(&mut lifter, next);
                go_on(&lifter, next, &flags);
            }
            Action::Return => {
                let ([expected, astray], is_expected) =
                    ([(); 2].map(|()| code.builder().block()), address.equals(frame.expected_return));
                code.builder().exit(block, Exit::Branch(is_expected.operand), vec![to(expected), to(astray)]);
                code.builder().exit(expected, Exit::Return(operands(&results[..REGISTERS])), Vec::new());
                lifter.block = astray;
                go_on(&lifter, address, &[]);
            }
        }
    }
}

/// Stands for a function of the C library. The runtime's function gets four arguments, the stack pointer and `extra`.
pub fn replacement(runtime: Runtime, function: FuncId, extra: u64) {
    let (code, (frame, mut lifter)) = (runtime.code, runtime.begin());
    let general = lifter.state.general();
    let arguments: Vec<_> =
        ARGUMENTS[..4].iter().map(|&it| general[it]).chain([general[RSP], code.word(extra)]).collect();
    lifter.state.set_general(RAX, code.call(code.function(function), &arguments, 1)[0]);
    frame.pop_and_return(&mut lifter);
}

/// `long call(address, stack)` calls machine code without arguments.
pub fn call(runtime: Runtime) {
    let (block, parameters) = begin(runtime, 2);
    let mut lifter = on_stack(runtime, block, parameters[1]);
    call_in(runtime, &mut lifter, None, parameters[0]);
    runtime.code.builder().exit(block, Exit::Return(vec![lifter.state.general()[RAX].operand]), Vec::new());
}

/// `void jump(const long saved[17])` goes on with these registers, at the address that follows them.
pub fn jump(runtime: Runtime) {
    let (block, parameters) = begin(runtime, 1);
    let saved: Vec<_> = (0..=REGISTERS as i64).map(|index| parameters[0].load(8 * index, 64)).collect();
    let mut lifter = Lifter::new(runtime.code, runtime.context, block, State::new(&saved));
    runtime.call(&mut lifter, None, saved[REGISTERS], runtime.code.word(MachineCode::NO_RETURN));
    runtime.code.unsupported("a return from the first function of a thread");
    runtime.code.builder().exit(block, Exit::Unreachable, Vec::new());
}

/// `void *register_file(void)`
pub fn register_file(runtime: Runtime) {
    let (block, _) = begin(runtime, 0);
    let file = runtime.code.define(64, |dst| Inst::ThreadLocal { dst, global: runtime.context.register_file });
    runtime.code.builder().exit(block, Exit::Return(vec![file.operand]), Vec::new());
}
