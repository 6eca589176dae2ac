//! From the counts after an instruction to those before it.

use super::counts::{Cell, Count, Counts, Root};
use super::{Entries, TRIPS};
use anabranch_ir::{
    BinaryOp, CallSite, Constant, FuncId, Inst, MachineCode, Operand, OperandKind, Pc, Program, Reg, Symbol,
};

/// What is assumed of each argument of a function that is not known.
const UNKNOWN_USE: Count = Count { branches: 1.0, addresses: 1.0, returned: 1.0 };

pub struct Transfer<'a> {
    pub program: &'a Program,
    pub entries: &'a Entries,
    pub function: FuncId,
}

/// What the later code does with an instruction's result: with the value, and with the memory that it points to.
#[derive(Default)]
struct Uses {
    value: Count,
    cells: Vec<(Cell, Count)>,
}

fn take_result(counts: &mut Counts, register: Reg, uses: &mut Uses) {
    for ((_, cell), count) in counts.take(Root::Register(register), |_| true) {
        match cell {
            Some(cell) => uses.cells.push((cell, count)),
            None => uses.value = uses.value.plus(count),
        }
    }
}

/// The same memory, as seen from an address that is `distance` lower, or lower by an unknown amount.
fn shifted(cell: Cell, distance: Option<i64>) -> Option<Cell> {
    let add = |offset: i32| i32::try_from(i64::from(offset).checked_add(distance?)?).ok();
    match (cell.via, cell.offset.and_then(add)) {
        (Some(via), _) => Some(Cell { via: Some(add(via)?), ..cell }),
        // A pointer that walks through an array would make a cell for each step.
        (None, offset @ Some(-256..=4096)) => Some(Cell { offset, ..cell }),
        (None, _) => Some(Cell { via: None, offset: None, size: 0 }),
    }
}

impl Transfer<'_> {
    fn value(&self, counts: &mut Counts, operand: Operand, count: Count) {
        if let Some(register) = operand.reg() {
            counts.add((Root::Register(register), None), count);
        }
    }

    /// A query, unless the operand is a constant.
    fn query(&self, counts: &mut Counts, operand: Operand, kind: Count) {
        counts.add_total(f32::from(operand.reg().is_some()));
        self.value(counts, operand, kind);
    }

    /// What an address is relative to, and how far from it.
    fn root(&self, address: Operand) -> Option<(Root, i64)> {
        match address.kind() {
            OperandKind::Reg(register) => Some((Root::Register(register), 0)),
            OperandKind::Const(constant) => match self.program.constants[constant] {
                Constant::Address { symbol: Symbol::Global(global), offset } => Some((Root::Global(global), offset)),
                _ => None,
            },
        }
    }

    fn cell(&self, counts: &mut Counts, address: Operand, distance: Option<i64>, cell: Cell, count: Count) {
        let Some((root, start)) = self.root(address) else { return };
        let is_constant = cell.via.is_none() && matches!(root, Root::Global(id) if self.program.globals[id].read_only);
        if let Some(cell) = shifted(cell, distance.and_then(|it| it.checked_add(start))).filter(|_| !is_constant) {
            counts.add((root, Some(cell)), count);
        }
    }

    fn cells(&self, counts: &mut Counts, address: Operand, distance: Option<i64>, uses: &Uses) {
        uses.cells.iter().for_each(|&(cell, count)| self.cell(counts, address, distance, cell, count));
    }

    pub fn step_back(&self, pc: Pc, counts: &mut Counts) {
        let (program, inst, mut uses) = (self.program, self.program.code[pc], Uses::default());
        let preserved = self.take_preserved(inst, counts);
        program.definitions(pc, |register| take_result(counts, register, &mut uses));
        for (argument, uses) in preserved {
            self.value(counts, argument, uses.value);
            self.cells(counts, argument, Some(0), &uses);
        }
        if !matches!(inst, Inst::Call { .. } | Inst::CallIndirect { .. }) {
            program.operands(pc, |operand| self.value(counts, operand, uses.value));
        }
        match inst {
            Inst::Move { src, .. } => self.cells(counts, src, Some(0), &uses),
            Inst::Select { a, b, .. } => [a, b].into_iter().for_each(|it| self.cells(counts, it, Some(0), &uses)),
            Inst::Offset { base, offset, .. } => self.cells(counts, base, Some(offset), &uses),
            Inst::Index { base, .. } => self.cells(counts, base, None, &uses),
            Inst::Binary { op: BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem, b, .. } => {
                self.query(counts, b, Count::ADDRESS);
            }
            Inst::Load { bits, address, offset, .. } => {
                self.query(counts, address, Count::ADDRESS);
                let loaded = Cell { via: None, offset: Some(0), size: bits.bytes() as u8 };
                self.cell(counts, address, Some(offset.into()), loaded, uses.value);
                for &(cell, count) in uses.cells.iter().filter(|(cell, _)| cell.via.is_none()) {
                    self.cell(counts, address, Some(offset.into()), Cell { via: Some(0), ..cell }, count);
                }
            }
            Inst::Store { value, address, offset, .. } => {
                self.store(counts, value, address, offset);
                self.query(counts, address, Count::ADDRESS);
            }
            Inst::Copy { to, from, .. } => {
                let copied = self.root(to).map(|(root, _)| counts.rooted_at(root).to_vec()).unwrap_or_default();
                for (cell, count) in copied.into_iter().filter_map(|((_, cell), count)| Some((cell?, count))) {
                    self.cell(counts, from, Some(0), cell, count);
                }
                program.operands(pc, |operand| self.query(counts, operand, Count::ADDRESS));
            }
            Inst::Fill { to, length, .. } => {
                [to, length].into_iter().for_each(|it| self.query(counts, it, Count::ADDRESS))
            }
            Inst::Allocate { count, .. } => self.query(counts, count, Count::ADDRESS),
            // Ranges settle nearly all of these.
            Inst::Branch { edge, .. } | Inst::BranchIf { edge, .. } if program.is_compilers_check(edge) => {}
            Inst::Branch { .. } | Inst::BranchIf { .. } | Inst::Switch { .. } => {
                counts.add_total(1.0);
                program.operands(pc, |operand| self.value(counts, operand, Count::BRANCH));
            }
            Inst::Return { .. } => {
                let mut is_result = (0..).map(|it| {
                    it == MachineCode::RESULT || !program.is_lifted(program.functions[self.function].signature)
                });
                program.operands(pc, |operand| {
                    if is_result.next() == Some(true) {
                        self.value(counts, operand, Count::RETURNED)
                    }
                });
            }
            Inst::Call { callee, site, .. } => self.call(counts, Some(callee), &program.calls[site], uses.value),
            Inst::CallIndirect { callee, site, .. } => {
                self.query(counts, callee, Count::ADDRESS.times(TRIPS));
                self.call(counts, None, &program.calls[site], uses.value);
            }
            _ => {}
        }
    }

    /// A call of lifted code sets all registers, of which one is its result. This removes the others' uses, and returns those of each
    /// register that the callee only hands back, with its argument.
    fn take_preserved(&self, inst: Inst, counts: &mut Counts) -> Vec<(Operand, Uses)> {
        let (Inst::Call { site, .. } | Inst::CallIndirect { site, .. }) = inst else { return Vec::new() };
        let site = &self.program.calls[site];
        if site.results.is_empty() || !self.program.is_lifted(site.signature) {
            return Vec::new();
        }
        let take = |number: usize| {
            let mut uses = Uses::default();
            take_result(counts, site.results[number], &mut uses);
            MachineCode::PRESERVED.contains(&number).then(|| (site.arguments[number].value, uses))
        };
        (0..site.results.len()).filter(|&it| it != MachineCode::RESULT).filter_map(take).collect()
    }

    /// Hands the counts of the cell, and of what lies behind a pointer in it, to the stored value.
    fn store(&self, counts: &mut Counts, value: Operand, address: Operand, offset: i32) {
        let Some((root, start)) = self.root(address) else { return };
        let at = i32::try_from(start.saturating_add(offset.into())).ok();
        let is_overwritten = |cell: Cell| at.is_some() && cell.via.or(cell.offset) == at;
        for ((_, cell), count) in counts.take(root, |cell| cell.is_some_and(is_overwritten)) {
            match cell {
                Some(cell @ Cell { via: Some(_), .. }) => {
                    self.cell(counts, value, Some(0), Cell { via: None, ..cell }, count)
                }
                _ => self.value(counts, value, count),
            }
        }
    }

    /// Whether a system call is `exit` or `exit_group`, which leave their status symbolic.
    fn is_exit(&self, number: Operand) -> bool {
        matches!(number.kind(), OperandKind::Const(id) if matches!(self.program.constants[id], Constant::Int { value: 60 | 231, .. }))
    }

    fn call(&self, counts: &mut Counts, callee: Option<FuncId>, site: &CallSite, result: Count) {
        // Each return and computed jump may lead to the interpreter of machine code, and hardly any does.
        if self.program.machine_code.as_ref().is_some_and(|it| Some(it.interpreter) == callee) {
            return;
        }
        let arguments = || site.arguments.iter().map(|argument| argument.value);
        let Some((callee, entry)) = callee.and_then(|callee| Some((callee, self.entries.of(callee)?))) else {
            let name = callee.map_or("", |callee| &self.program.texts[self.program.functions[callee].name]);
            let exits = name == "__anabranch_syscall" && arguments().next().is_some_and(|number| self.is_exit(number));
            if !exits && !name.starts_with("__ubsan_handle_") {
                counts.add_total(1.0);
                let is_passed = |it: &(usize, _)| {
                    MachineCode::FIRST_ARGUMENTS.contains(&it.0) || !self.program.is_lifted(site.signature)
                };
                arguments()
                    .enumerate()
                    .filter(is_passed)
                    .for_each(|it| self.value(counts, it.1, UNKNOWN_USE.seen_by_caller(result)));
            }
            return;
        };
        let times = if self.entries.is_recursive_call(self.function, callee) { TRIPS } else { 1.0 };
        counts.add_total(times * entry.total);
        for ((root, cell), count) in entry.iter() {
            let count = count.times(times).seen_by_caller(result);
            match root {
                Root::Global(_) => counts.add((root, cell), count),
                Root::Register(parameter) => match (arguments().nth(parameter.as_u32() as usize), cell) {
                    (Some(argument), Some(cell)) => self.cell(counts, argument, Some(0), cell, count),
                    (Some(argument), None) => self.value(counts, argument, count),
                    (None, _) => {}
                },
            }
        }
    }
}
