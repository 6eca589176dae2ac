//! Calls between bitcode and machine code, by the System V convention.

use crate::frame::{ARGUMENTS, RAX, RDX, RSP, Runtime, operands};
use crate::stubs::{begin, call_in, on_stack, set_thread_pointer};
use anabranch_ir::build::Exit;
use anabranch_ir::*;
use anabranch_x86::register_file::{DIRECTION, SIZE};
use anabranch_x86::{Lifter, Term, relane};
use std::ops::Range;

const VECTOR_ARGUMENTS: usize = 8;
/// So many words of the stack are passed on to a function with variable arguments. A new stack has them above its arguments.
const EXTRA_WORDS: i64 = 64;
/// The stack of code that calls nothing, as most inline assembly does. It is a local, which is quick to make.
const SMALL_STACK: u64 = 4096;
const DEFAULT_FLOAT_ENVIRONMENT: u64 = 0x037f_1f80;

#[derive(Clone, Copy)]
enum Place {
    /// The first of the registers, among those for arguments or for results.
    General(usize),
    Vector(usize),
    Stack(i64),
}

/// One value of the source: the registers of the IR that it is spread over, and where machine code has it.
struct Slot {
    parts: Range<usize>,
    passing: Passing,
    place: Place,
}

#[derive(Default)]
struct Convention {
    slots: Vec<Slot>,
    general: usize,
    vectors: usize,
    stack: i64,
}

impl Convention {
    /// `None` for a vector that no register of SSE holds.
    fn new(widths: &[Bits], passing: &[Passing]) -> Option<Self> {
        let mut all = Self::default();
        for (index, (bits, &passing)) in widths.iter().zip(passing).enumerate() {
            let words = usize::from(bits.0.div_ceil(64));
            let bump = |next: &mut usize, step| std::mem::replace(next, *next + step);
            let mut on_stack = |size: u32, align: u32| {
                let start = (all.stack as u64).next_multiple_of(align.max(8).into()) as i64;
                all.stack = start + i64::from(size.next_multiple_of(8));
                Place::Stack(start)
            };
            let place = match passing {
                Passing::Lane => {
                    all.slots.last_mut()?.parts.end += 1;
                    continue;
                }
                Passing::Integer | Passing::Signed if all.general + words <= ARGUMENTS.len() => {
                    Place::General(bump(&mut all.general, words))
                }
                Passing::Integer | Passing::Signed => on_stack(8 * words as u32, 8 * words as u32),
                Passing::Sse { size: 17.. } => return None,
                Passing::Sse { .. } if all.vectors < VECTOR_ARGUMENTS => Place::Vector(bump(&mut all.vectors, 1)),
                Passing::Sse { size } => on_stack(size.into(), size.into()),
                Passing::Stack => on_stack(16, 16),
                Passing::ByValue { size, align } => on_stack(size, align),
            };
            all.slots.push(Slot { parts: index..index + 1, passing, place });
        }
        Some(all)
    }

    /// That of the parameters, and that of the results.
    fn of(signature: &Signature) -> Option<[Self; 2]> {
        let (parameters, results) = signature.passing.split_at(signature.parameters.len());
        let results = Self::new(&signature.results, results).filter(|it| it.general <= 2 && it.vectors <= 2)?;
        let is_whole =
            signature.parameters.iter().chain(&signature.results).all(|it| it.0.is_power_of_two() || it.0 <= 80);
        Some([Self::new(&signature.parameters, parameters)?, results]).filter(|_| is_whole)
    }

    /// Arguments have a `stack`. Without one, a value that is in no other register is on the x87.
    fn put<'b>(&self, lifter: &mut Lifter<'b>, values: &[Term<'b>], registers: &[usize], stack: Option<Term<'b>>) {
        for Slot { parts, passing, place } in self.slots.iter().rev() {
            let (parts, first) = (&values[parts.clone()], values[parts.start]);
            let words = || match (parts.len(), first.bits) {
                (1, ..=64) => vec![first.resize(*passing == Passing::Signed, 64)],
                (1, _) => relane(&[first.zext(128)], 64),
                _ => relane(parts, 64),
            };
            match (*place, stack, passing) {
                (Place::General(at), ..) => {
                    words().into_iter().zip(&registers[at..]).for_each(|(word, &it)| lifter.state.set_general(it, word))
                }
                (Place::Vector(at), ..) => {
                    words().into_iter().zip(2 * at..).for_each(|(word, half)| lifter.set_half(half, vec![word]))
                }
                (Place::Stack(_), None, _) => lifter.push_st(first),
                (Place::Stack(at), Some(stack), Passing::ByValue { size, .. }) => {
                    let (to, length) = (stack.offset(at).operand, stack.like((*size).into()).operand);
                    stack.code.push(Inst::Copy { may_overlap: true, to, from: first.operand, length });
                }
                (Place::Stack(at), Some(stack), _) => {
                    words().into_iter().zip(0..).for_each(|(word, index)| stack.store(at + 8 * index, word))
                }
            }
        }
    }

    fn take<'b>(
        &self,
        lifter: &mut Lifter<'b>,
        widths: &[Bits],
        registers: &[usize],
        stack: Option<Term<'b>>,
    ) -> Vec<Term<'b>> {
        let mut values = Vec::new();
        for Slot { parts, passing, place } in &self.slots {
            let bits = widths[parts.start].0;
            let words = 0..(parts.len() * usize::from(bits)).div_ceil(64);
            let words: Vec<_> = match (*place, stack, passing) {
                (Place::General(at), ..) => words.map(|it| lifter.state.general()[registers[at + it]]).collect(),
                (Place::Vector(at), ..) => words.map(|it| relane(&lifter.half(2 * at + it), 64)[0]).collect(),
                (Place::Stack(_), None, _) => {
                    values.push(lifter.st(0));
                    lifter.pop_st(1);
                    continue;
                }
                (Place::Stack(at), Some(stack), Passing::ByValue { .. }) => vec![stack.offset(at)],
                (Place::Stack(at), Some(stack), _) => words.map(|it| stack.load(at + 8 * it as i64, 64)).collect(),
            };
            values
                .extend(relane(&words, bits.next_power_of_two()).into_iter().take(parts.len()).map(|it| it.zext(bits)));
        }
        values
    }
}

/// What an adapter from bitcode calls.
#[derive(Clone, Copy)]
pub enum Callee {
    /// The address that follows its parameters.
    Given,
    At(u64, FuncId),
    /// The same, for code that needs little stack.
    Leaf(u64, FuncId),
}

fn give_up(runtime: Runtime, block: build::BlockId) {
    runtime
        .code
        .unsupported("a call between bitcode and machine code with variable arguments, or with a type that SSE lacks");
    runtime.code.builder().exit(block, Exit::Unreachable, Vec::new());
}

/// The body of a function with this signature, which calls machine code.
pub fn inward(runtime: Runtime, signature: &Signature, callee: Callee) {
    let (code, block) = (runtime.code, runtime.code.builder().block());
    let parameter = |bits: &Bits| code.build(bits.0, |b| b.parameter(block));
    let values: Vec<_> = signature.parameters.iter().map(parameter).collect();
    let (function, target) = match callee {
        Callee::Given => (None, parameter(&Bits::ADDRESS)),
        Callee::At(address, function) | Callee::Leaf(address, function) => (Some(function), code.word(address)),
    };
    let Some([parameters, results]) = Convention::of(signature).filter(|_| !signature.variadic) else {
        return give_up(runtime, block);
    };
    let top = match callee {
        Callee::Leaf(..) => {
            let local = code.builder().program.locals.push(Local::temporary(SMALL_STACK, 16));
            let count = target.like(1).operand;
            code.define(64, |dst| Inst::Allocate { dst, local, count }).offset(SMALL_STACK as i64)
        }
        _ => code.ask(Service::NewStack, target.like(0)),
    };
    let stack = top.offset(-((parameters.stack + 8 * EXTRA_WORDS + 63) & !63));
    let mut lifter = on_stack(runtime, block, stack);
    set_thread_pointer(&mut lifter);
    parameters.put(&mut lifter, &values, &ARGUMENTS, Some(stack));
    call_in(runtime, &mut lifter, function, target);
    let returned = results.take(&mut lifter, &signature.results, &[RAX, RDX], None);
    if !matches!(callee, Callee::Leaf(..)) {
        code.ask(Service::FreeStack, stack);
    }
    code.builder().exit(block, Exit::Return(operands(&returned)), Vec::new());
}

/// The body of a lifted function, which is entered with the address of a function that has this signature.
pub fn outward(runtime: Runtime, id: SignatureId) {
    let (code, (frame, mut lifter)) = (runtime.code, runtime.begin());
    let signature = code.builder().program.signatures[id].clone();
    let Some([parameters, results]) = Convention::of(&signature) else { return give_up(runtime, lifter.block) };
    let (general, stack) = (lifter.state.general(), lifter.state.general()[RSP].offset(8));
    let named = parameters.take(&mut lifter, &signature.parameters, &ARGUMENTS, Some(stack));
    let mut values: Vec<_> = named.into_iter().zip(signature.passing.iter().copied()).collect();
    if signature.variadic {
        values.extend(ARGUMENTS[parameters.general..].iter().map(|&it| (general[it], Passing::Integer)));
        values.extend(
            (parameters.vectors..VECTOR_ARGUMENTS)
                .map(|it| (relane(&lifter.half(2 * it), 64)[0], Passing::Sse { size: 8 })),
        );
        values.extend((0..EXTRA_WORDS).map(|it| (stack.load(parameters.stack + 8 * it, 64), Passing::Integer)));
    }
    let arguments =
        values.into_iter().map(|(it, passing)| Argument { value: it.operand, bits: Bits(it.bits), passing }).collect();
    let returned = code.builder().call(frame.entry.operand, id, arguments);
    let returned: Vec<_> =
        returned.into_iter().zip(&signature.results).map(|(it, bits)| code.term(bits.0, it)).collect();
    lifter.after_call(&general);
    results.put(&mut lifter, &returned, &[RAX, RDX], None);
    frame.pop_and_return(&mut lifter);
}

/// Calls a signal's handler on a stack of its own, since the registers of the code that it interrupts are values of the IR. All
/// other registers are saved there.
pub fn signal(runtime: Runtime) {
    let (code, (block, parameters)) = (runtime.code, begin(runtime, 4));
    let saved = code.ask(Service::NewStack, code.word(0)).offset(-(SIZE as i64) - 8 * EXTRA_WORDS);
    let mut lifter = on_stack(runtime, block, saved);
    let (file, floats) = (lifter.register_file(), code.ask(Service::GetFloatEnvironment, code.word(0)));
    let copy = |to: Term, from: Term| {
        code.push(Inst::Copy { may_overlap: true, to: to.operand, from: from.operand, length: to.like(SIZE).operand })
    };
    copy(saved, file);
    file.store(DIRECTION, code.word(0));
    code.ask(Service::SetFloatEnvironment, code.word(DEFAULT_FLOAT_ENVIRONMENT));
    (0..3).for_each(|index| lifter.state.set_general(ARGUMENTS[index], parameters[index]));
    call_in(runtime, &mut lifter, None, parameters[3]);
    copy(file, saved);
    code.ask(Service::SetFloatEnvironment, floats);
    code.ask(Service::FreeStack, saved);
    code.builder().exit(block, Exit::Return(Vec::new()), Vec::new());
}
