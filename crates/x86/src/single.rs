//! One instruction as a program of its own, for code that was not lifted beforehand.
//!
//! The program's function takes the general registers and the flags. It returns them, and then an [`Action`] and the address
//! that goes with it. Until its last store it changes nothing, so it can be run again after a fork.

use crate::{Code, Context, Flow, Lifter, State, Term};
use anabranch_ir::build::{Builder, Exit, Registers};
use anabranch_ir::{Body, Program};
use iced_x86::Instruction;
use std::cell::RefCell;

/// What is left to do after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// To go on at the address.
    Jump,
    /// The same, where the return address is pushed already.
    Call,
    /// The same, where the address was popped.
    Return,
    SystemCall,
}

impl Action {
    pub const ALL: [Self; 4] = [Self::Jump, Self::Call, Self::Return, Self::SystemCall];
}

pub fn lift(instruction: &Instruction, context: Context) -> (Program, Body) {
    let builder = RefCell::new(Builder::default());
    let code = Code(&builder);
    let entry = code.builder().block();
    let state = State::of_parameters(code, entry, u32::MAX);
    let mut lifter = Lifter::new(code, context, entry, state);
    let next = code.word(instruction.next_ip());
    let (action, address) = match lifter.instruction(instruction) {
        Flow::Next | Flow::End => (Action::Jump, next),
        Flow::Jump(target) => (Action::Jump, target),
        Flow::Branch { condition, target } => (Action::Jump, condition.select(target, next)),
        Flow::Call(target) => (Action::Call, target),
        Flow::Return { target, .. } => (Action::Return, target),
        Flow::SystemCall => (Action::SystemCall, next),
    };
    lifter.write_back();
    let mut results = lifter.arguments(u32::MAX).unwrap_or_default();
    results.extend([code.word(action as u64), address].map(|it: Term| it.operand));
    code.builder().exit(lifter.block, Exit::Return(results), Vec::new());
    let body = code.builder().finish(Registers::Shared, 0);
    (builder.take().program, body)
}
