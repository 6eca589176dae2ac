//! Calls, frames and returns, and the instructions that the host executes.

use super::registers::offset;
use super::{Builtin, FLAGS, Translator};
use crate::abi::{self, Callee, Context, MOST_FRAMES, MOST_OPERANDS};
use anabranch_ir::{CallId, CallSite, EdgeId, FuncId, Inst, Pc};
use anabranch_memory::address::{FUNCTION_SPACING, function_address};
use anabranch_memory::{Frame, Usage};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_entity::EntityRef;
use std::mem::offset_of;

const FRAME: i32 = size_of::<Frame>() as i32;
// One store sets each of these pairs of fields.
const _: () = assert!(offset_of!(Frame, registers) == offset_of!(Frame, function) + 4);
const _: () = assert!(offset_of!(Frame, extra_arguments) == offset_of!(Frame, locals) + 4);
const _: () = assert!(offset_of!(Usage, most) == 4);
// A function's address is as far from the first as its entry in the table of callees is.
const _: () = assert!(size_of::<Callee>() as u64 == FUNCTION_SPACING);

impl Translator<'_, '_> {
    /// The caller has set the frame's `call` and `context`, and the parameters.
    pub(super) fn make_frame(&mut self) {
        let (body, frame) = (self.graph.body, self.frame);
        let (own, place) = (Usage::of_frame(&body), offset_of!(Frame, usage) as i32);
        let usage = self.builder.ins().load(I64, FLAGS, frame, place - FRAME);
        let usage = self.builder.ins().iadd_imm_u(usage, i64::from(own.most) << 32 | i64::from(own.least));
        self.builder.ins().store(FLAGS, usage, frame, place);
        let (function, zero) =
            (self.int(u64::from(body.registers) << 32 | u64::from(self.function.as_u32())), self.int(0));
        self.builder.ins().store(FLAGS, function, frame, offset_of!(Frame, function) as i32);
        self.builder.ins().store(FLAGS, zero, frame, offset_of!(Frame, locals) as i32);

        let parameters = self.program.signatures[self.program.functions[self.function].signature].parameters.len();
        for reg in self.analysis.live_before(body.start).iter() {
            let tag = self.analysis.tagged.has(reg).then(|| self.tag_offset(reg));
            for place in tag.into_iter().chain((reg.index() >= parameters).then(|| offset(reg.index()))) {
                self.builder.ins().store(FLAGS, zero, self.words, place);
            }
        }

        let context = self.address_in_context(0);
        let most = self.builder.ins().uload32(FLAGS, context, offset_of!(Context, most_usage) as i32);
        let used = self.builder.ins().ushr_imm_u(usage, 32);
        let is_full = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, used, most);
        self.exit_if(is_full);
        let is_last = self.is_frame(MOST_FRAMES - 1);
        self.exit_if(is_last);
        self.check_fuel();
    }

    fn is_frame(&mut self, index: usize) -> Value {
        let other = self.address_in_context(offset_of!(Context, frames) + index * size_of::<Frame>());
        self.builder.ins().icmp(IntCC::Equal, self.frame, other)
    }

    fn operands(&mut self, pc: Pc) -> Option<Vec<Value>> {
        let mut operands = Vec::new();
        self.program.operands(pc, |operand| operands.push(operand));
        operands.into_iter().map(|operand| self.read(operand)).collect()
    }

    /// Returns the instruction's result. The code exits if the host refuses.
    pub(super) fn execute(&mut self, pc: Pc) -> Option<Value> {
        let operands = self.operands(pc).filter(|operands| operands.len() <= MOST_OPERANDS)?;
        if !self.program.code[pc].is_pure() {
            self.checkpoint(pc);
            self.forget_clean();
        }
        let (has_failed, result) = self.call_host(pc, &operands);
        self.exit_if(has_failed);
        Some(result)
    }

    pub(super) fn set_scope(&mut self, pc: Pc, address: Value, open: bool) {
        self.checkpoint(pc.next());
        self.forget_clean();
        let (function, context, open) =
            (self.int(abi::set_scope as *const () as u64), self.address_in_context(0), self.int(open.into()));
        self.builder.ins().call_indirect(self.function_signature, function, &[context, address, open]);
    }

    fn call_host(&mut self, pc: Pc, operands: &[Value]) -> (Value, Value) {
        let context = self.address_in_context(0);
        for (index, &operand) in operands.iter().enumerate() {
            self.builder.ins().store(FLAGS, operand, context, offset_of!(Context, operands) as i32 + offset(index));
        }
        let is_call = matches!(self.program.code[pc], Inst::Call { .. } | Inst::CallIndirect { .. });
        let function = if is_call { abi::execute_call } else { abi::execute };
        let (function, pc) = (self.int(function as *const () as u64), self.int(pc.as_u32().into()));
        let call = self.builder.ins().call_indirect(self.function_signature, function, &[context, self.frame, pc]);
        (self.builder.inst_results(call)[0], self.builder.inst_results(call)[1])
    }

    /// Whether compiled code can make the call at all.
    fn is_plain(&self, site: &CallSite, edge: EdgeId) -> bool {
        self.profile.edge(edge).is_some() && !self.program.signatures[site.signature].variadic
    }

    pub(super) fn call(&mut self, pc: Pc, callee: FuncId, site: CallId, edge: EdgeId) -> Option<()> {
        let (function, site) = (&self.program.functions[callee], &self.program.calls[site]);
        self.is_plain(site, edge).then_some(())?;
        if function.body.is_none() {
            let is_narrow = self.program.signatures[site.signature].results.iter().all(|bits| bits.0 <= 64);
            let builtin = self.profile.builtin(callee).filter(|_| site.results.len() <= 1 && is_narrow)?;
            let result =
                if builtin == Builtin::Zero { self.operands(pc).map(|_| self.int(0))? } else { self.execute(pc)? };
            site.results.iter().for_each(|&dst| self.write(dst, result));
            self.pass(edge);
            if builtin == Builtin::Executed {
                self.checkpoint(pc.next());
            }
            return Some(());
        }
        let arguments = self.operands(pc).filter(|_| function.signature == site.signature)?;
        let entry = self.int((self.addresses.callees + callee.index() * size_of::<Callee>()) as u64);
        let code = self.builder.ins().load(I64, FLAGS, entry, offset_of!(Callee, code) as i32);
        self.exit_unless(code);
        self.flush(&self.analysis.live_during(self.program, pc));
        self.forget_clean();
        let results = self.call_code((pc, site, edge), code, &arguments);
        self.finish_call(pc, site, &results);
        Some(())
    }

    /// The callee may be one of the engine's own functions, as `malloc` often is.
    pub(super) fn call_indirect(&mut self, pc: Pc, site: CallId, edge: EdgeId) -> Option<()> {
        let site = Some(&self.program.calls[site]).filter(|site| self.is_plain(site, edge))?;
        let operands = self.operands(pc)?;
        self.spend_fuel();
        self.checkpoint(pc);
        self.forget_clean();
        // Rotating puts the bits of an address between two functions at the top.
        let distance =
            self.builder.ins().iadd_imm_s(operands[0], function_address(FuncId::new(0)).wrapping_neg() as i64);
        let index = self.builder.ins().rotr_imm_u(distance, i64::from(FUNCTION_SPACING.ilog2()));
        let is_function =
            self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, self.program.functions.len() as i64);
        self.exit_unless(is_function);
        let entry = self.builder.ins().iadd_imm_u(distance, self.addresses.callees as i64);
        let signature = self.builder.ins().load(I64, FLAGS, entry, offset_of!(Callee, signature) as i32);
        let fits = self.builder.ins().icmp_imm_u(IntCC::Equal, signature, i64::from(site.signature.as_u32()));
        let [compiled, other, returned] = [(); 3].map(|()| self.builder.create_block());
        let results: Vec<_> = site.results.iter().map(|_| self.builder.append_block_param(returned, I64)).collect();
        self.builder.ins().brif(fits, compiled, &[], other, &[]);

        self.builder.switch_to_block(other);
        if operands.len() <= MOST_OPERANDS && results.len() <= 1 {
            let (has_failed, result) = self.call_host(pc, &operands);
            self.exit_if(has_failed);
            self.pass(edge);
            self.spend_fuel();
            self.builder.ins().jump(returned, &vec![result.into(); results.len()]);
        } else {
            self.exit_now();
        }

        self.builder.switch_to_block(compiled);
        let code = self.builder.ins().load(I64, FLAGS, entry, offset_of!(Callee, code) as i32);
        let values: Vec<_> =
            self.call_code((pc, site, edge), code, &operands[1..]).into_iter().map(Into::into).collect();
        self.builder.ins().jump(returned, &values);
        self.builder.switch_to_block(returned);
        self.finish_call(pc, site, &results);
        Some(())
    }

    /// The first result comes back in a register, and the others in the callee's first words.
    fn call_code(&mut self, (pc, site, edge): (Pc, &CallSite, EdgeId), code: Value, arguments: &[Value]) -> Vec<Value> {
        self.translated.most_passed = self.translated.most_passed.max(arguments.len());
        let own = self.analysis.words();
        for (index, &argument) in arguments.iter().enumerate() {
            self.builder.ins().store(FLAGS, argument, self.words, offset(own + index));
        }
        self.pass(edge);
        self.spend_fuel();
        let (place, call) = (offset_of!(Frame, context) as i32, self.int(pc.as_u32().into()));
        let context = self.builder.ins().load(I32, FLAGS, self.frame, place);
        let context = self.builder.ins().ishl_imm_u(context, i64::from(Frame::CONTEXT_SHIFT));
        let context = self.builder.ins().bxor_imm_u(context, i64::from(Frame::context_of(pc)));
        self.builder.ins().store(FLAGS, context, self.frame, FRAME + place);
        self.builder.ins().istore32(FLAGS, call, self.frame, FRAME + offset_of!(Frame, call) as i32);
        let words = self.builder.ins().iadd_imm_u(self.words, i64::from(offset(own)));
        let (frame, entry) = (self.builder.ins().iadd_imm_u(self.frame, i64::from(FRAME)), self.int(0));
        let call = self.builder.ins().call_indirect(self.function_signature, code, &[words, frame, entry]);
        let ([has_exited, first], next) =
            ([0, 1].map(|at| self.builder.inst_results(call)[at]), self.builder.create_block());
        self.builder.ins().brif(has_exited, self.unwind, &[], next, &[]);
        self.builder.switch_to_block(next);
        let result = |index| {
            if index == 0 { first } else { self.builder.ins().load(I64, FLAGS, self.words, offset(own + index)) }
        };
        (0..site.results.len()).map(result).collect()
    }

    fn finish_call(&mut self, pc: Pc, site: &CallSite, results: &[Value]) {
        site.results.iter().zip(results).for_each(|(&dst, &value)| self.write(dst, value));
        self.checkpoint(pc.next());
    }

    pub(super) fn return_values(&mut self, pc: Pc, count: usize, edge: EdgeId) -> Option<()> {
        self.profile.edge(edge)?;
        self.translated.most_passed = self.translated.most_passed.max(count);
        let (values, is_first) = (self.operands(pc)?, self.is_frame(0));
        self.exit_if(is_first);
        self.pass(edge);
        self.spend_fuel();
        if self.graph.body.pcs().any(|pc| matches!(self.program.code[pc], Inst::Allocate { .. })) {
            self.call_host(pc, &[]);
        }
        for (index, &value) in values.iter().enumerate().skip(1) {
            self.builder.ins().store(FLAGS, value, self.words, offset(index));
        }
        let zero = self.int(0);
        self.builder.ins().return_(&[zero, values.first().copied().unwrap_or(zero)]);
        Some(())
    }
}
