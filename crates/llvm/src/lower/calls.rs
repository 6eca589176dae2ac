//! Calls, and how x86-64 passes their arguments.

use super::*;
use crate::api::Kind;

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: Value) -> Supported<Parts> {
        let callee = inst.callee();
        if callee.kind() == Kind::Assembly {
            return self.assembly(inst);
        }
        if callee.is_intrinsic() {
            return self.intrinsic(inst, &callee.name());
        }
        let signature = self.module.signature(inst, inst.called_type())?;
        let pad = exceptions::pad_of(inst);
        if pad.is_none()
            && let Some(result) = self.memory_function(inst, &signature)?
        {
            return Ok(vec![result]);
        }
        let mut arguments = Vec::new();
        for (index, argument) in (0..).zip(inst.arguments()) {
            let (ty, parts) = (argument.ty(), self.parts(argument)?);
            let passings = match self.module.by_value(inst, index) {
                Some((size, align)) => match u32::try_from(size) {
                    Ok(size) => vec![Passing::ByValue { size, align }],
                    Err(_) => return unsupported("an argument of 4 GiB or more"),
                },
                None => ty.passings(self.module)?,
            };
            let described = parts.into_iter().zip(ty.shape()?).zip(passings);
            arguments.extend(described.map(|((value, bits), passing)| Argument { value, bits, passing }));
        }
        let (callee, signature) = (self.scalar(callee)?, self.b.signature(signature));
        let Some(pad) = pad else {
            let results = self.b.call(callee, signature, arguments);
            self.check_member(inst, &results)?;
            return self.unless_exempt(inst.ty(), results);
        };
        let (catching, mut edge) = self.prepare_landing(inst, pad)?;
        let mut results = self.b.invoke(callee, signature, arguments, Some(catching));
        edge.arguments.extend(results.drain(results.len() - 2..));
        self.landing = Some(edge);
        Ok(results)
    }

    /// Calls a function of the C library that takes scalars, and returns one that is passed as its first argument is.
    pub(super) fn call_library(&mut self, name: &str, result: Bits, arguments: Vec<Argument>) -> Operand {
        let parameters = arguments.iter().map(|argument| argument.bits).collect();
        let passing = arguments.iter().chain(arguments.first()).map(|argument| argument.passing).collect();
        let signature = self.b.signature(Signature { parameters, results: vec![result], variadic: false, passing });
        let callee = self.unit.library_function(self.b, name, signature);
        self.b.call(callee, signature, arguments)[0]
    }

    /// A call of the engine's own `memcpy`, `memmove` or `memset` is one instruction.
    fn memory_function(&mut self, inst: Value, signature: &Signature) -> Supported<Option<Operand>> {
        const WORD: Bits = Bits::ADDRESS;
        const INT: Bits = Bits(32);
        if !inst.calls("mem") || !inst.callee().is_declaration() || signature.results != [WORD] {
            return Ok(None);
        }
        match (inst.callee().name().as_str(), &signature.parameters[..], inst.arguments().count()) {
            ("memcpy", [WORD, WORD, WORD], 3) => self.copy(inst, false)?,
            ("memmove", [WORD, WORD, WORD], 3) => self.copy(inst, true)?,
            ("memset", [WORD, INT, WORD], 3) => self.fill(inst)?,
            _ => return Ok(None),
        }
        self.scalar(inst.operand(0)).map(Some)
    }

    pub(super) fn copy(&mut self, call: Value, may_overlap: bool) -> Supported<()> {
        let (to, from) = (self.scalar(call.operand(0))?, self.scalar(call.operand(1))?);
        let length = self.unsigned(call.operand(2), Bits::ADDRESS)?;
        self.b.push(Inst::Copy { may_overlap, to, from, length });
        Ok(())
    }

    pub(super) fn fill(&mut self, call: Value) -> Supported<()> {
        let (to, byte) = (self.scalar(call.operand(0))?, self.unsigned(call.operand(1), Bits(8))?);
        let length = self.unsigned(call.operand(2), Bits::ADDRESS)?;
        self.b.push(Inst::Fill { to, byte, length });
        Ok(())
    }

    pub(super) fn unsigned(&mut self, value: Value, to: Bits) -> Supported<Operand> {
        let (from, operand) = (value.ty().bits()?, self.scalar(value)?);
        Ok(self.b.resize(false, from, to, operand))
    }
}
