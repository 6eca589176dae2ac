//! Sorts LLVM's intrinsics into their families, and lowers those that concern the stack, memory or the optimiser.

use super::*;

const VA_LIST_SIZE: u128 = 24;

/// Splits `llvm.sadd.with.overflow.i32` into `sadd.with.overflow` and the types that it is for.
fn stem(name: &str) -> &str {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let is_type = |word: &str| {
        let rest = word.trim_start_matches(['i', 'f', 'p', 'v', 'b']);
        word.len() - rest.len() <= 2 && rest.len() < word.len() && rest.starts_with(|c: char| c.is_ascii_digit())
    };
    let end = name.match_indices('.').map(|(dot, _)| dot).find(|&dot| is_type(&name[dot + 1..]));
    &name[..end.unwrap_or(name.len())]
}

fn integer(value: Operand, bits: Bits) -> Argument {
    Argument { value, bits, passing: Passing::Integer }
}

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, call: Value, full_name: &str) -> Supported<Parts> {
        let name = stem(full_name);
        match name {
            "memcpy" | "memcpy.inline" => self.copy(call, false)?,
            "memmove" => self.copy(call, true)?,
            "memset" | "memset.inline" => self.fill(call)?,
            "lifetime.start" | "lifetime.end" => self.lifetime(call.operand(0), name == "lifetime.start")?,
            "va_start" => {
                let list = self.scalar(call.operand(0))?;
                self.b.push(Inst::VaStart { list });
            }
            "va_copy" => {
                let (to, from) = (self.scalar(call.operand(0))?, self.scalar(call.operand(1))?);
                let length = self.b.int(Bits::ADDRESS, VA_LIST_SIZE);
                self.b.push(Inst::Copy { may_overlap: true, to, from, length });
            }
            "stacksave" => return Ok(vec![self.b.define(|dst| Inst::StackSave { dst })]),
            "stackrestore" => {
                let mark = self.scalar(call.operand(0))?;
                self.b.push(Inst::StackRestore { mark });
            }
            "eh.typeid.for" => return self.selector_of(call.operand(0)),
            // The engine's jump buffer fits in the five words that these have.
            "eh.sjlj.setjmp" => {
                let buffer = self.scalar(call.operand(0))?;
                return Ok(vec![self.call_library("_setjmp", Bits(32), vec![integer(buffer, Bits::ADDRESS)])]);
            }
            "eh.sjlj.longjmp" => {
                let (buffer, one) = (self.scalar(call.operand(0))?, self.b.int(Bits(32), 1));
                self.call_library("_longjmp", Bits(32), vec![integer(buffer, Bits::ADDRESS), integer(one, Bits(32))]);
            }
            "trap" | "debugtrap" | "ubsantrap" => self.b.push(Inst::Trap),

            "assume" => self.check_assumption(call)?,
            "va_end"
            | "prefetch"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "pseudoprobe"
            | "codeview.annotation"
            | "var.annotation"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "clear_cache"
            | "x86.sse2.pause"
            | "x86.sse2.lfence"
            | "x86.sse2.mfence"
            | "x86.sse.sfence" => {}
            _ if name.starts_with("dbg.") => {}
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address" => {
                return self.parts(call.operand(0));
            }
            "is.constant" | "invariant.start" => return self.zeros(call.ty()),
            "returnaddress" if call.operand(0).small_int() == Some(0) => {
                return Ok(vec![self.b.define(|dst| Inst::ReturnAddress { dst })]);
            }
            "get.rounding" => {
                // The control word counts nearest, down, up and zero. C counts zero, nearest, up and down.
                let zero = self.b.int(Bits::ADDRESS, 0);
                let word = self.call_library(
                    Service::GetFloatEnvironment.name(),
                    Bits::ADDRESS,
                    vec![integer(zero, Bits::ADDRESS)],
                );
                let (shifted, table) = (
                    self.b.binary_int(BinaryOp::LShr, Bits::ADDRESS, word, 25),
                    self.b.int(Bits::ADDRESS, 0b00_10_11_01),
                );
                let place = self.b.binary_int(BinaryOp::And, Bits::ADDRESS, shifted, 6);
                let entry = self.b.binary(BinaryOp::LShr, Bits::ADDRESS, table, place);
                let mode = self.b.binary_int(BinaryOp::And, Bits::ADDRESS, entry, 3);
                return Ok(vec![self.b.resize(false, Bits::ADDRESS, call.ty().bits()?, mode)]);
            }
            _ if let Some(name) = name.strip_prefix("experimental.constrained.") => {
                return self
                    .constrained(call, name)?
                    .map_or_else(|| unsupported(format!("the intrinsic `{full_name}`")), Ok);
            }
            "allow.runtime.check" | "allow.ubsan.check" => {
                return Ok(vec![self.b.int(call.ty().bits()?, 1)]);
            }
            "objectsize" => {
                let unknown = if call.operand(1).small_int() == Some(1) { 0 } else { u128::MAX };
                return Ok(vec![self.b.int(call.ty().bits()?, unknown)]);
            }
            "frameaddress" => {
                return match self.frame_address.filter(|_| call.operand(0).small_int() == Some(0)) {
                    Some(address) => Ok(vec![address]),
                    None => unsupported("the address of a caller's frame"),
                };
            }
            "load.relative" => {
                let (table, offset) =
                    (self.unit.absolute_table(self.b, call.operand(0))?, self.scalar(call.operand(1))?);
                let entry = self.b.index(table, call.operand(1).ty().bits()?, offset, 2, 0);
                return Ok(vec![self.b.load(Bits::ADDRESS, entry, 0)]);
            }
            "ptrmask" => {
                // p & mask = p + ((p & mask) - p), which keeps the object of p
                return self.lanes(call, |this, [pointer, mask]| {
                    let masked = this.b.binary(BinaryOp::And, Bits::ADDRESS, pointer, mask);
                    let distance = this.b.binary(BinaryOp::Sub, Bits::ADDRESS, masked, pointer);
                    this.b.index(pointer, Bits::ADDRESS, distance, 1, 0)
                });
            }
            _ => {
                for family in [Self::integer_intrinsic, Self::float_intrinsic, Self::vector_intrinsic] {
                    if let Some(parts) = family(self, call, name)? {
                        return Ok(parts);
                    }
                }
                let what = format!("the intrinsic `{full_name}`");
                return if compiled::has_machine_code(call, name) {
                    self.compiled(call, what)
                } else {
                    unsupported(what)
                };
            }
        }
        Ok(Vec::new())
    }

    /// An operation on one lane of each of two values, by the name that reductions and atomics know it by.
    pub(super) fn combine(&mut self, name: &str, ty: Type, a: Operand, b: Operand) -> Supported<Operand> {
        let bits = ty.bits()?;
        Ok(match name {
            "add" => self.b.binary(BinaryOp::Add, bits, a, b),
            "sub" => self.b.binary(BinaryOp::Sub, bits, a, b),
            "mul" => self.b.binary(BinaryOp::Mul, bits, a, b),
            "and" => self.b.binary(BinaryOp::And, bits, a, b),
            "or" => self.b.binary(BinaryOp::Or, bits, a, b),
            "xor" => self.b.binary(BinaryOp::Xor, bits, a, b),
            "smin" | "smax" | "umin" | "umax" => self.extreme(name, bits, a, b),
            "usub.sat" => self.saturating(name, bits, a, b),
            "fadd" => self.float_binary(FloatBinaryOp::Add, ty.float()?, a, b),
            "fsub" => self.float_binary(FloatBinaryOp::Sub, ty.float()?, a, b),
            "fmul" => self.float_binary(FloatBinaryOp::Mul, ty.float()?, a, b),
            "fmin" => self.float_extreme("minnum", ty.float()?, a, b),
            "fmax" => self.float_extreme("maxnum", ty.float()?, a, b),
            "fminimum" | "fmaximum" => self.float_extreme(&name[1..], ty.float()?, a, b),
            _ => return unsupported(format!("a reduction by `{name}`")),
        })
    }
}
