//! Inline assembly. That which does nothing, as programs write it to keep the optimiser away, needs no machine code.

use super::*;

const IDLE: [&str; 7] = ["", "nop", "pause", "rep; nop", "lfence", "sfence", "mfence"];

enum Output {
    /// An index among the call's results.
    Result(usize),
    /// An address, and the type that is there.
    Memory(Value, Option<Type>),
}

impl Lowering<'_> {
    pub(super) fn assembly(&mut self, call: Value) -> Supported<Parts> {
        let (text, constraints) = call.callee().assembly();
        let is_comment =
            |line: &str| line.starts_with('#') || line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
        if let Some(line) = text.lines().map(str::trim).find(|line| !IDLE.contains(line) && !is_comment(line)) {
            return self.compiled(call, format!("inline assembly (`{}`)", line.replace('\t', " ")));
        }

        if text.contains("mfence") {
            self.b.push(Inst::Fence { order: MemoryOrder::Sequential });
        }

        let constraints =
            || constraints.split(',').filter(|constraint| !constraint.is_empty() && !constraint.starts_with('~'));
        let count = constraints().filter(|constraint| constraint.starts_with('=') && !constraint.contains('*')).count();
        let result_type = |index: usize| if count > 1 { call.ty().member(index as u64) } else { call.ty() };
        let (mut arguments, mut outputs, mut results) = ((0..).zip(call.arguments()), Vec::new(), Vec::new());
        for constraint in constraints() {
            if constraint.starts_with('=') && !constraint.contains('*') {
                outputs.push(Output::Result(results.len()));
                results.push(self.zeros(result_type(results.len()))?);
                continue;
            }
            let Some((position, argument)) = arguments.next() else { break };
            if constraint.starts_with('=') {
                let ty = call.attribute(Some(position), "elementtype").and_then(|attribute| attribute.ty());
                outputs.push(Output::Memory(argument, ty));
                continue;
            }
            // An input whose constraint is a number shares its place with that output, and so becomes it.
            let tied = constraint.split('|').find_map(|choice| outputs.get(choice.parse::<usize>().ok()?));
            let parts = self.parts(argument)?;
            match tied {
                Some(&Output::Result(index)) => {
                    results[index] = self.repack(&parts, &argument.ty().shape()?, &result_type(index).shape()?);
                }
                Some(&Output::Memory(address, ty)) => {
                    let (address, ty) = (self.scalar(address)?, ty.unwrap_or(argument.ty()));
                    let parts = self.repack(&parts, &argument.ty().shape()?, &ty.shape()?);
                    self.store(ty, &parts, address)?;
                }
                None => {}
            }
        }
        Ok(results.concat())
    }
}
