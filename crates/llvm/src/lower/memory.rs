//! Stack objects, addresses, loads and stores.

use super::*;
use crate::api::Form;
use crate::escape::{escapes, scope_matters};
use crate::shape::pieces;
use crate::stack_marks::marks_stack;

/// One access to memory, and the registers that its bits are spread over.
struct Span {
    offset: u64,
    stored: Vec<Bits>,
    held: Vec<Bits>,
}

impl Lowering<'_> {
    pub(super) fn alloca(&mut self, slot: Value) -> Supported<Parts> {
        let (ty, count) = (slot.allocated_type(), slot.operand(0));
        if ty.form() == Form::Other || slot.ty().form() != Form::Pointer {
            return unsupported(format!("a variable of type `{ty}`"));
        }
        let (bits, count) = (count.ty().bits()?, self.scalar(count)?);
        let count = self.b.resize(false, bits, Bits::ADDRESS, count);
        Ok(vec![self.allocate(Some(slot), self.module.size_of(ty), slot.alignment(), count)])
    }

    /// `object` is a slot, or a parameter that is passed by value. Without one, the local is what the frame's address points to.
    pub(super) fn allocate(&mut self, object: Option<Value>, size: u64, align: u32, count: Operand) -> Operand {
        let variable = object.and_then(|object| match self.variables.get(&object) {
            None if object.is_instruction() => self.module.assigned_variable(object),
            declared => declared.copied(),
        });
        let name = variable.and_then(|(variable, _)| self.module.variable_name(variable));
        let declared = variable.and_then(|(variable, position)| {
            let sources = &mut self.unit.sources;
            let exact = sources.location(self.b, position).filter(|_| position.line() == variable.line());
            exact.or_else(|| sources.variable_location(self.b, variable))
        });
        let local = Local {
            name: name.map(|name| self.b.text(&name)),
            size,
            align: align.max(1),
            escapes: self.user && object.is_none_or(escapes),
            placement: match object {
                None => Placement::Frame,
                Some(slot) if self.user && slot.is(Opcode::LLVMAlloca) && marks_stack(slot, size) => Placement::OnStack,
                Some(_) => Placement::Anywhere,
            },
            has_restricted_values: variable.is_some_and(|(variable, _)| self.module.has_restricted_values(variable)),
            declared: declared.or(self.b.location),
        };
        let local = self.b.program.locals.push(local);
        self.b.define(|dst| Inst::Allocate { dst, local, count })
    }

    pub(super) fn lifetime(&mut self, slot: Value, open: bool) -> Supported<()> {
        if self.user && slot.is(Opcode::LLVMAlloca) && *self.scoped.entry(slot).or_insert_with(|| scope_matters(slot)) {
            let address = self.scalar(slot)?;
            self.b.push(Inst::Scope { open, address });
        }
        Ok(())
    }

    pub(super) fn element_address(&mut self, gep: Value) -> Supported<Parts> {
        let steps = self.module.steps(gep)?;
        let lanes = gep.ty().shape()?.len();
        let mut addresses: Parts = self.parts(gep.operand(0))?.into_iter().cycle().take(lanes).collect();
        let mut offset = steps.offset;
        for (index, scale) in steps.scaled {
            let (bits, indices) = (index.ty().bits()?, self.parts(index)?);
            for (address, &index) in addresses.iter_mut().zip(indices.iter().cycle()) {
                *address = self.b.index(*address, bits, index, scale, offset);
            }
            offset = 0;
        }
        Ok(addresses.into_iter().map(|address| self.b.offset(address, offset)).collect())
    }

    pub(super) fn load(&mut self, ty: Type, address: Operand) -> Supported<Parts> {
        let mut parts = Vec::new();
        for Span { offset, stored, held } in self.spans(ty)? {
            let loaded: Parts =
                (offset as i64..).step_by(16).zip(&stored).map(|(at, &bits)| self.b.load(bits, address, at)).collect();
            parts.extend(self.repack(&loaded, &stored, &held));
        }
        Ok(parts)
    }

    pub(super) fn store(&mut self, ty: Type, mut parts: &[Operand], address: Operand) -> Supported<()> {
        for Span { offset, stored, held } in self.spans(ty)? {
            let values = self.repack(&parts[..held.len()], &held, &stored);
            parts = &parts[held.len()..];
            for ((at, bits), value) in (offset as i64..).step_by(16).zip(stored).zip(values) {
                self.b.store(bits, value, address, at);
            }
        }
        Ok(())
    }

    fn spans(&self, ty: Type) -> Supported<Vec<Span>> {
        let held = ty.shape()?;
        match (ty.form(), ty.members()) {
            (_, None) => Ok(vec![Span { offset: 0, stored: held.clone(), held }]),
            // Lanes have no padding between them, so those that are not whole bytes lie in memory as one integer.
            (Form::Vector(_, count), _) if !ty.width()?.is_multiple_of(8) => {
                Ok(vec![Span { offset: 0, stored: pieces(ty.width()? * count as u32).collect(), held }])
            }
            (form, Some(count)) => {
                let mut spans = Vec::new();
                for index in 0..count {
                    let start = match form {
                        Form::Vector(..) => index * u64::from(ty.width()? / 8),
                        _ => self.module.offset_of(ty, index),
                    };
                    let member = self.spans(ty.member(index))?;
                    spans.extend(member.into_iter().map(|span| Span { offset: start + span.offset, ..span }));
                }
                Ok(spans)
            }
        }
    }
}
