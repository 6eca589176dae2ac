//! A program as text, for people to read.

use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, global) in &self.globals {
            self.write_global(f, id, global)?;
        }
        for function in self.functions.values() {
            let Signature { parameters, results, variadic, .. } = &self.signatures[function.signature];
            let widths = |widths: &[Bits]| list(widths.iter().map(|bits| bits.0.to_string()));
            let (owner, rest) = (if function.user { "user " } else { "" }, if *variadic { " ..." } else { "" });
            let name = &self.texts[function.name];
            write!(f, "\n{owner}function {name}({}{rest}) -> ({})", widths(parameters), widths(results))?;
            let Some(body) = function.body else {
                writeln!(f, ", declared")?;
                continue;
            };
            writeln!(f, ", {} registers, native frame {}", body.registers, body.native_frame)?;
            for pc in body.pcs() {
                let (label, inst) = (pc.to_string(), self.describe(pc));
                match self.code_locations[pc] {
                    Some(location) => writeln!(f, "{label:>8}  {inst:<60} ; {}", self.place(location))?,
                    None => writeln!(f, "{label:>8}  {inst}")?,
                }
            }
        }
        Ok(())
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn word(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

impl Program {
    /// The instruction at `pc`, on one line.
    pub fn describe(&self, pc: Pc) -> String {
        use Inst::*;
        let inst = self.code[pc];
        let sign = |signed| if signed { "signed" } else { "unsigned" };
        let head = match inst {
            Move { .. } => "move".into(),
            Uninit { bits, .. } => format!("uninit.{}", bits.0),
            Binary { op, bits, .. } => format!("{}.{}", word(op), bits.0),
            Compare { predicate, bits, .. } => format!("{}.{}", word(predicate), bits.0),
            Unary { op, bits, .. } => format!("{}.{}", word(op), bits.0),
            Resize { signed, from, to, .. } => format!("resize.{}.{}.{}", sign(signed), from.0, to.0),
            Select { bits, .. } => format!("select.{}", bits.0),
            FloatBinary { op, ty, .. } => format!("{}.{}", word(op), word(ty)),
            FloatUnary { op, ty, .. } => format!("{}.{}", word(op), word(ty)),
            FloatCompare { orderings, ty, .. } => {
                let signs = "=><?".chars().enumerate().filter(|(bit, _)| orderings.0 >> bit & 1 == 1);
                format!("compare[{}].{}", signs.map(|(_, sign)| sign).collect::<String>(), word(ty))
            }
            FloatResize { from, to, .. } => format!("resize.{}.{}", word(from), word(to)),
            FloatToInt { signed, from, to, .. } => format!("convert.{}.{}.{}", sign(signed), word(from), to.0),
            IntToFloat { signed, from, to, .. } => format!("convert.{}.{}.{}", sign(signed), from.0, word(to)),
            Offset { .. } => "offset".into(),
            Index { bits, .. } => format!("index.{}", bits.0),
            Load { bits, .. } => format!("load.{}", bits.0),
            Store { bits, .. } => format!("store.{}", bits.0),
            Copy { may_overlap, .. } => if may_overlap { "copy.overlapping" } else { "copy" }.into(),
            Fill { .. } => "fill".into(),
            ThreadLocal { global, .. } => format!("threadlocal {}", self.symbol_name(Symbol::Global(global))),
            Allocate { local, .. } => {
                let local = &self.locals[local];
                let name = local.name.map_or("", |name| &self.texts[name]);
                format!("allocate `{name}`{} {} *", if local.escapes { " escaping" } else { "" }, local.size)
            }
            Scope { open, .. } => if open { "scope.open" } else { "scope.close" }.into(),
            StackSave { .. } => "stacksave".into(),
            StackRestore { .. } => "stackrestore".into(),
            VaStart { .. } => "vastart".into(),
            Freeze { bits, .. } => format!("freeze.{}", bits.0),
            ReturnAddress { .. } => "returnaddress".into(),
            CheckAlignment { align, .. } => format!("check.alignment {align}"),
            BeginAtomic { access, order, size, .. } => format!("atomic.begin {access:?} {order:?} {size}"),
            EndAtomic { failure, .. } => format!("atomic.end {failure:?}"),
            Fence { order } => format!("fence {order:?}"),
            CheckValue { .. } => "check.value".into(),
            CheckMember { size, .. } => format!("check.member {size}"),
            Goto { to } => format!("goto {to}"),
            Jump { to, .. } => format!("jump {to}"),
            Branch { .. } => "branch".into(),
            BranchIf { predicate, bits, .. } => format!("branch.{}.{}", word(predicate), bits.0),
            Switch { bits, .. } => format!("switch.{}", bits.0),
            Call { callee, .. } => format!("call {}", self.symbol_name(Symbol::Function(callee))),
            CallIndirect { .. } => "call.indirect".into(),
            Return { .. } => "return".into(),
            Unreachable => "unreachable".into(),
            Trap => "trap".into(),
            Unsupported { what } => format!("unsupported: {}", self.texts[what]),
        };
        let tail = match inst {
            Offset { offset, .. } => format!(" {offset:+}"),
            Index { scale, offset, .. } => format!(" * {scale} {offset:+}"),
            Load { offset, .. } | Store { offset, .. } if offset != 0 => format!(" {offset:+}"),
            Branch { yes, no, .. } | BranchIf { yes, no, .. } => format!(" ? {yes} : {no}"),
            Switch { table, .. } => {
                let SwitchTable { cases, default } = &self.switches[table];
                format!(" [{}] else {}", list(cases.iter().map(|(case, e)| format!("{case}: {}", e.to))), default.to)
            }
            _ => self.landing(pc).map(|landing| format!(" lands at {}", landing.to)).unwrap_or_default(),
        };
        let (mut results, mut operands) = (Vec::new(), Vec::new());
        self.definitions(pc, |reg| results.push(reg.to_string()));
        self.operands(pc, |operand| operands.push(self.operand_text(operand)));
        let (equals, space) = (if results.is_empty() { "" } else { " = " }, if operands.is_empty() { "" } else { " " });
        format!("{}{equals}{head}{space}{}{tail}", results.join(", "), operands.join(", "))
    }

    fn write_global(&self, f: &mut Formatter<'_>, id: GlobalId, global: &Global) -> fmt::Result {
        const SHOWN: usize = 48;
        write!(f, "global {}, {} bytes", self.symbol_name(Symbol::Global(id)), global.size)?;
        let traits =
            [(global.read_only, "read-only"), (global.thread_local, "thread-local"), (!global.defined, "undefined")];
        for (_, name) in traits.iter().filter(|(holds, _)| *holds) {
            write!(f, ", {name}")?;
        }
        if !global.bytes.is_empty() {
            let rest = if global.bytes.len() > SHOWN { "..." } else { "" };
            write!(f, ", \"{}\"{rest}", global.bytes[..global.bytes.len().min(SHOWN)].escape_ascii())?;
        }
        for relocation in &global.relocations {
            write!(f, ", at {}: {}", relocation.offset, self.address_text(relocation.symbol, relocation.addend))?;
            if let Some(origin) = relocation.relative_to {
                write!(f, " - {}", self.address_text(origin, 0))?;
            }
        }
        writeln!(f)
    }

    fn operand_text(&self, operand: Operand) -> String {
        match operand.kind() {
            OperandKind::Reg(reg) => reg.to_string(),
            OperandKind::Const(constant) => match self.constants[constant] {
                Constant::Int { bits, value } if bits.0 < 8 => value.to_string(),
                Constant::Int { bits, value } => bits.signed(value).to_string(),
                Constant::Address { symbol, offset } => self.address_text(symbol, offset),
            },
        }
    }

    fn address_text(&self, symbol: Symbol, offset: i64) -> String {
        let name = self.symbol_name(symbol);
        if offset == 0 { format!("&{name}") } else { format!("&{name}{offset:+}") }
    }

    fn symbol_name(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Function(id) => self.texts[self.functions[id].name].clone(),
            Symbol::Global(id) => self.globals[id].name.map_or_else(|| id.to_string(), |name| self.texts[name].clone()),
        }
    }

    fn place(&self, location: LocationId) -> String {
        let chain = std::iter::successors(Some(self.locations[location]), |l| l.inlined_at.map(|l| self.locations[l]));
        list(chain.map(|l| format!("{}:{}:{}", self.files[l.file].name, l.line, l.column)))
    }
}
