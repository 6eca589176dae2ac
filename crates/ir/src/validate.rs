//! The check that lets an interpreter trust a program: every index is in range, and control stays inside its body.

use crate::*;
use cranelift_entity::EntityRef;

#[derive(Debug, thiserror::Error)]
#[error("{place} has a wrong {what}")]
pub struct InvalidProgram {
    pub place: String,
    pub what: &'static str,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, what: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(what) }
}

fn width(bits: Bits) -> Verdict {
    require((1..=128).contains(&bits.0), "width")
}

fn each<K: std::fmt::Debug, V>(
    mut items: impl Iterator<Item = (K, V)>,
    mut check: impl FnMut(&K, V) -> Verdict,
) -> Result<(), InvalidProgram> {
    items.try_for_each(|(id, item)| check(&id, item).map_err(|what| InvalidProgram { place: format!("{id:?}"), what }))
}

impl Program {
    pub fn validate(&self) -> Result<(), InvalidProgram> {
        self.validate_tables()?;
        let mut bodies = Vec::new();
        each(self.functions.iter(), |_, function| {
            self.valid_text(Some(function.name))?;
            let signature = self.signatures.get(function.signature).ok_or("signature")?;
            let Some(body) = function.body else { return Ok(()) };
            require(body.start < body.end, "start")?;
            bodies.push(body);
            require(
                body.end.index() <= self.code.len() && self.code[Pc::new(body.end.index() - 1)].is_terminator(),
                "end",
            )?;
            require(signature.parameters.len() <= body.registers as usize && body.registers < 1 << 31, "frame size")
        })?;
        bodies.sort_by_key(|body| body.start);
        each([("program", ())].into_iter(), |_, ()| {
            let end = bodies.iter().try_fold(0, |next, body| (body.start.index() == next).then(|| body.end.index()));
            require(end == Some(self.code.len()) && end == Some(self.code_locations.len()), "length of code")?;
            require(self.machine_code.as_ref().is_none_or(|code| code.is_valid(self)), "description of machine code")?;
            require(self.entry.is_none_or(|entry| self.functions.is_valid(entry)), "entry")
        })?;
        for function in self.functions.values() {
            let Some(body) = function.body else { continue };
            each(body.pcs().map(|pc| (pc, self.code[pc])), |&pc, inst| {
                self.valid_location(self.code_locations[pc])?;
                self.valid_fields(inst, &self.signatures[function.signature])?;
                self.valid_flow(pc, body)
            })?;
        }
        Ok(())
    }

    fn validate_tables(&self) -> Result<(), InvalidProgram> {
        each(self.bindings.iter().map(|binding| (binding.pc, binding.name)), |_, name| self.valid_text(Some(name)))?;
        each(self.signatures.iter(), |_, signature| {
            require(signature.passing.len() == signature.parameters.len() + signature.results.len(), "passing")?;
            signature.parameters.iter().chain(&signature.results).copied().try_for_each(width)
        })?;
        each(self.constants.iter(), |_, constant| match *constant {
            Constant::Int { bits, value } => width(bits).and_then(|()| require(value <= bits.mask(), "value")),
            Constant::Address { symbol, .. } => self.valid_symbol(symbol),
        })?;
        each(self.globals.iter(), |_, global| {
            self.valid_text(global.name)?;
            self.valid_location(global.declared)?;
            require(global.align.is_power_of_two(), "alignment")?;
            require(global.bytes.len() as u64 <= global.size, "size")?;
            global.relocations.iter().try_for_each(|relocation| {
                width(relocation.bits)?;
                let end = relocation.offset.checked_add(relocation.bits.bytes());
                require(end.is_some_and(|end| end <= global.size), "relocation")?;
                relocation.relative_to.into_iter().chain([relocation.symbol]).try_for_each(|s| self.valid_symbol(s))
            })
        })?;
        each(self.locals.iter(), |_, local| {
            self.valid_text(local.name)?;
            self.valid_location(local.declared)?;
            require(local.align.is_power_of_two(), "alignment")
        })?;
        each(self.calls.iter(), |_, call| {
            let signature = self.signatures.get(call.signature).ok_or("signature")?;
            call.arguments.iter().try_for_each(|argument| width(argument.bits))?;
            let clauses = call.landing.as_ref().and_then(|landing| landing.catching.clauses);
            clauses.into_iter().try_for_each(|table| self.valid_symbol(Symbol::Global(table)))?;
            let (given, named) = (call.arguments.len(), signature.parameters.len());
            require(given == named || signature.variadic && given > named, "number of arguments")?;
            require(call.results.is_empty() || call.results.len() == signature.results.len(), "number of results")
        })?;
        each(self.switches.iter(), |_, table| {
            require(table.cases.is_sorted_by(|a, b| a.0 < b.0), "order of cases")?;
            table.cases.iter().map(|case| case.1).chain([table.default]).try_for_each(|e| self.valid_edge(e.edge))
        })?;
        each(self.edges.iter(), |_, edge| {
            require(edge.lines.iter().all(|&(file, _)| self.files.is_valid(file)), "file")
        })?;
        each(self.locations.iter(), |&id, location| {
            require(self.files.is_valid(location.file), "file")?;
            self.valid_text(Some(location.function))?;
            // A call stands before the code that was inlined at it, so every chain ends.
            require(location.inlined_at.is_none_or(|call| call < id), "inlined call")
        })
    }

    fn valid_fields(&self, inst: Inst, signature: &Signature) -> Verdict {
        use Inst::*;
        let both_sides = |edge: EdgeId| self.valid_edge(edge).and_then(|()| self.valid_edge(edge.next()));
        match inst {
            Uninit { bits, .. }
            | Freeze { bits, .. }
            | Binary { bits, .. }
            | Compare { bits, .. }
            | Unary { bits, .. }
            | Select { bits, .. }
            | FloatToInt { to: bits, .. }
            | IntToFloat { from: bits, .. }
            | Load { bits, .. }
            | Store { bits, .. } => width(bits),
            Index { bits, .. } => require((1..=64).contains(&bits.0), "width"),
            Resize { from, to, .. } => width(from).and(width(to)),
            FloatCompare { orderings, .. } => require(orderings.0 < 16, "set of orderings"),
            ThreadLocal { global, .. } => self.valid_symbol(Symbol::Global(global)),
            Allocate { local, .. } => require(self.locals.is_valid(local), "local"),
            Jump { edge, .. } => self.valid_edge(edge),
            Branch { edge, .. } => both_sides(edge),
            BranchIf { bits, edge, .. } => width(bits).and(both_sides(edge)),
            Switch { bits, table, .. } => width(bits).and(require(self.switches.is_valid(table), "table")),
            Call { callee, site, edge } => {
                self.valid_symbol(Symbol::Function(callee))?;
                require(self.calls.is_valid(site), "call site").and(self.valid_edge(edge))
            }
            CallIndirect { site, edge, .. } => {
                require(self.calls.is_valid(site), "call site").and(self.valid_edge(edge))
            }
            Return { first, count, edge } => {
                require(first as usize + count as usize <= self.returned.len(), "range of results")?;
                require(count as usize == signature.results.len(), "number of results").and(self.valid_edge(edge))
            }
            CheckAlignment { align, .. } => require(align.is_power_of_two(), "alignment"),
            Unsupported { what } | CheckValue { what, .. } => self.valid_text(Some(what)),
            Move { .. }
            | FloatBinary { .. }
            | BeginAtomic { .. }
            | EndAtomic { .. }
            | Fence { .. }
            | FloatUnary { .. }
            | FloatResize { .. }
            | Offset { .. }
            | Copy { .. }
            | Fill { .. }
            | Scope { .. }
            | StackSave { .. }
            | StackRestore { .. }
            | VaStart { .. }
            | ReturnAddress { .. }
            | CheckMember { .. }
            | Goto { .. }
            | Unreachable
            | Trap => Ok(()),
        }
    }

    fn valid_flow(&self, pc: Pc, body: Body) -> Verdict {
        let (mut reads, mut writes, mut stays) = (true, true, true);
        self.operands(pc, |operand| {
            reads &= match operand.kind() {
                OperandKind::Reg(reg) => reg.as_u32() < body.registers,
                OperandKind::Const(constant) => self.constants.is_valid(constant),
            }
        });
        self.definitions(pc, |reg| writes &= reg.as_u32() < body.registers);
        self.successors(pc, |next| stays &= (body.start..body.end).contains(&next));
        require(reads, "operand").and(require(writes, "result register")).and(require(stays, "jump target"))
    }

    pub(crate) fn valid_symbol(&self, symbol: Symbol) -> Verdict {
        match symbol {
            Symbol::Function(function) => require(self.functions.is_valid(function), "function"),
            Symbol::Global(global) => require(self.globals.is_valid(global), "global"),
        }
    }

    fn valid_edge(&self, edge: EdgeId) -> Verdict {
        require(self.edges.is_valid(edge), "edge")
    }

    fn valid_text(&self, text: Option<TextId>) -> Verdict {
        require(text.is_none_or(|text| self.texts.is_valid(text)), "text")
    }

    fn valid_location(&self, location: Option<LocationId>) -> Verdict {
        require(location.is_none_or(|location| self.locations.is_valid(location)), "location")
    }
}
