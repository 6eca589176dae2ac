//! Executes the machine code that was not lifted beforehand: code that a program generates or loads, and what no static
//! search has found. Each instruction is lifted by itself, and its IR runs on the general path.

use crate::image::width;
use crate::step::predicate_of;
use crate::{Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::*;
use anabranch_memory::Frame;
use anabranch_x86::iced::Instruction;
use anabranch_x86::{Context, FLAGS, LONGEST_INSTRUCTION, single};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// It is set in the word of the known flags once the interpreter has executed an instruction since its last call or return.
const HAS_STARTED: u64 = 1 << 32;
const MOST_CACHED: usize = 1 << 16;

struct Lifted {
    instruction: Instruction,
    program: Program,
    body: Body,
    constants: Vec<Value>,
}

/// By their program, their address and their bytes.
#[derive(Default)]
pub(crate) struct SingleInstructions(FxHashMap<(usize, u64, Vec<u8>), Rc<Lifted>>);

impl Lifted {
    /// The constants lie in the frame, after the registers.
    fn register(&self, operand: Operand) -> Operand {
        match operand.kind() {
            OperandKind::Const(constant) => Reg::new(self.body.registers as usize + constant.index()).into(),
            OperandKind::Reg(_) => operand,
        }
    }
}

impl Machine<'_> {
    /// For `Service::Step`.
    pub(crate) fn interpret(&mut self, site: &CallSite) -> Result<(), Stop> {
        const ADDRESS: usize = MachineCode::REGISTERS;
        const KNOWN: usize = MachineCode::EXPECTED_RETURN + 1;
        let mut arguments: Vec<_> =
            (0..=KNOWN + FLAGS.len()).map(|it| self.argument(site, it, Bits::ADDRESS)).collect();
        let ((address, function), known) =
            (self.target(&arguments[ADDRESS])?, self.solver.concretize(&arguments[KNOWN])?);
        let code = self.machine_code()?;
        let (flags, (_, edge)) = (arguments.split_off(KNOWN + 1), self.current_call().ok_or(Stop::Pause)?);
        arguments.truncate(KNOWN);
        arguments[ADDRESS] = address.into();
        let entry = Some(Entry { function, is_inner: false }).filter(|_| function != code.interpreter);
        if known & HAS_STARTED == 0 && entry.is_none() && self.return_to(address, &arguments[..ADDRESS]) {
            self.pass(edge);
            return Ok(());
        }
        if let Some(entry) = entry.or(code.entries.get(&address).copied()) {
            self.pass(edge);
            self.enter_lifted(entry, arguments);
            return Ok(());
        }
        if address == MachineCode::OUTSIDE {
            return Err(Stop::unsupported("a return from machine code to a call that has ended"));
        }

        let lifted = self.fetch(address)?;
        if u64::from(lifted.instruction.rflags_read() & FLAGS.iter().sum::<u32>()) & !known != 0 {
            let text = anabranch_x86::disassemble(&lifted.instruction);
            return Err(Stop::unsupported(format!(
                "a flag that has passed a call, a return or a computed jump, in `{text}`"
            )));
        }
        arguments.truncate(ADDRESS);
        arguments.extend(flags.iter().map(|flag| flag.resize(Width::W64, Width::BOOL)));
        let mut results = self.run_in_own_frame(&lifted, arguments)?;
        results[ADDRESS..][..FLAGS.len()].iter_mut().for_each(|flag| *flag = flag.resize(Width::BOOL, Width::W64));
        let known = known | u64::from(lifted.instruction.rflags_modified()) | HAS_STARTED;
        results.extend([known.into(), lifted.instruction.next_ip().into()]);
        self.pass(edge);
        self.deliver(&results.into_iter().map(|it| (it, Bits::ADDRESS)).collect::<Vec<_>>());
        Ok(())
    }

    /// The path forks over the bytes of an instruction that are symbolic.
    fn fetch(&mut self, address: u64) -> Result<Rc<Lifted>, Stop> {
        let mut key = (self.space.program, address, Vec::new());
        let instruction = loop {
            let byte = self.load(&(address + key.2.len() as u64).into(), Bits(8))?;
            key.2.push(self.solver.split(&byte.expr(Width::W8))? as u8);
            if let Some(lifted) = self.single_instructions.0.get(&key) {
                return Ok(lifted.clone());
            }
            match anabranch_x86::decode(&key.2, address) {
                Some(instruction) => break instruction,
                None if key.2.len() == LONGEST_INSTRUCTION => break Instruction::default(),
                None => {}
            }
        };
        let code = self.machine_code()?;
        let context = Context { register_file: code.register_file, references: &code.references, is_users: true };
        let (program, body) = single::lift(&instruction, context);
        let constant = |constant: &Constant| match *constant {
            Constant::Int { bits, value } => Value::constant(width(bits), value),

            Constant::Address { symbol, offset } => self.image.address_of(symbol).wrapping_add_signed(offset).into(),
        };
        let lifted = Rc::new(Lifted {
            instruction,
            constants: program.constants.values().map(constant).collect(),
            program,
            body,
        });
        if self.single_instructions.0.len() == MOST_CACHED {
            self.single_instructions.0.clear();
        }
        self.single_instructions.0.insert(key, lifted.clone());
        Ok(lifted)
    }

    fn run_in_own_frame(&mut self, lifted: &Lifted, parameters: Vec<Value>) -> Result<Vec<Value>, Stop> {
        let (stack, count) = (&mut self.thread.stack, lifted.body.registers as usize);
        let (pc, registers) = (stack.pc, (count + lifted.constants.len()) as u32);
        let frame = stack.push_frame(Frame { registers, locals: 0, call: pc, ..stack.top }).1;
        frame.iter_mut().zip(parameters).for_each(|(register, value)| *register = value);
        frame[count..].clone_from_slice(&lifted.constants);
        let results = self.run_lifted(lifted, pc);
        self.thread.stack.pop();
        results
    }

    /// The machine stands at `own_pc` throughout.
    fn run_lifted(&mut self, lifted: &Lifted, own_pc: Pc) -> Result<Vec<Value>, Stop> {
        let (program, mut pc) = (&lifted.program, lifted.body.start);
        loop {
            let mut inst = program.code[pc];
            inst.operands_mut(|operand| *operand = lifted.register(*operand));
            let choose = |holds, yes, no| if holds { yes } else { no };
            pc = match inst {
                Inst::Goto { to } | Inst::Jump { to, .. } => to,
                Inst::Branch { condition, yes, no, .. } => {
                    choose(self.solver.decide(&self.expr(condition, Bits::FLAG))?, yes, no)
                }
                Inst::BranchIf { predicate, bits, a, b, yes, no, .. } => {
                    let condition = Expr::compare(predicate_of(predicate), &self.expr(a, bits), &self.expr(b, bits));
                    choose(self.solver.decide(&condition)?, yes, no)
                }
                Inst::Return { first, count, .. } => {
                    let operands = &program.returned[first as usize..][..count as usize];
                    return Ok(operands.iter().map(|&it| self.value(lifted.register(it))).collect());
                }
                Inst::Unsupported { what } => return Err(Stop::unsupported(&program.texts[what])),
                Inst::Call { callee, site, .. } => {
                    let (site, name) = (&program.calls[site], &program.texts[program.functions[callee].name]);
                    let service = Service::named(name).ok_or_else(|| Stop::unsupported(name))?;
                    let result =
                        self.serve(service, &self.value(lifted.register(site.arguments[0].value)), &Value::ZERO)?;
                    site.results.iter().for_each(|&dst| self.set(dst, result.clone()));
                    pc.next()
                }
                _ => {
                    self.execute(inst)?;
                    self.thread.stack.pc = own_pc;
                    pc.next()
                }
            };
        }
    }
}
