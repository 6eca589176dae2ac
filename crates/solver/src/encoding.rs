//! Hands gates to CaDiCaL: one incremental solver, asked under assumptions.

use crate::blast::{Bit, Circuit, Gate};
use crate::config::Stop;

/// What a conflict in a small circuit counts as, in the unit of all work, which is one interpreted instruction.
pub const WORK_PER_CONFLICT: u64 = 2_000; // Time at 1/4: 0.98 (worst 1.2); at 4x: 0.98 (worst 1.2); 12 runs.
/// What it costs to add a gate's clauses, and what each variable adds to a call that finds a model.
pub(crate) const WORK_PER_DEFINITION: u64 = 60;
const WORK_PER_VARIABLE: u64 = 10;
/// A conflict costs one more unit for so many variables.
const VARIABLES_PER_WORK: u64 = 4;

/// A solver, and which gates it has clauses for. Clauses only define gates, so all that it learns stays true.
#[derive(Default)]
pub(crate) struct Encoding {
    solver: cadical::Solver<Monitor>,
    /// For each gate its variable, or 0.
    variables: Vec<i32>,
    pub count: usize,
}

/// Stops a search in time, and counts its conflicts by the clauses that it learns.
struct Monitor {
    stop: Stop,
    conflicts: u64,
}

impl cadical::Callbacks for Monitor {
    fn terminate(&mut self) -> bool {
        self.stop.is_due()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, _: &[i32]) {
        self.conflicts += 1;
    }
}

impl Encoding {
    /// A variable stands for its gate being false: CaDiCaL tries true first, and zeros read better than ones.
    fn literal(&self, bit: Bit) -> i32 {
        let variable = self.variables.get(bit.gate()).copied().unwrap_or(0);
        if bit.is_negated() { variable } else { -variable }
    }

    /// In the last model. A gate that has no clauses is false.
    pub fn value(&self, bit: Bit) -> bool {
        let variable = self.literal(bit).abs();
        if variable == 0 { bit.is_negated() } else { self.solver.value(variable) == Some(bit.is_negated()) }
    }

    /// Whether the last refutation has needed this assumption.
    pub fn has_used(&self, assumption: Bit) -> bool {
        self.solver.failed(self.literal(assumption))
    }

    pub fn work_per_conflict(&self) -> u64 {
        WORK_PER_CONFLICT + self.count as u64 / VARIABLES_PER_WORK
    }

    /// Whether the bits can all be true, unless that takes more conflicts or it is time to stop.
    pub fn solve(&mut self, assumptions: &[Bit], conflicts: u64, work: &mut u64, stop: &Stop) -> Option<bool> {
        let literals: Vec<_> = assumptions.iter().map(|&bit| self.literal(bit)).collect();
        self.solver.set_callbacks(Some(Monitor { stop: stop.clone(), conflicts: 0 }));
        // A negative limit is none.
        self.solver.set_limit("conflicts", conflicts.try_into().unwrap_or(-1)).ok()?;
        let found = self.solver.solve_with(literals);
        let spent = self.solver.get_callbacks().map_or(0, |monitor| monitor.conflicts);
        *work += (spent + 1) * self.work_per_conflict();
        *work += if found == Some(true) { WORK_PER_VARIABLE * self.count as u64 } else { 0 };
        found
    }

    /// Adds the clauses of the gates that lack them. Each gate comes after its operands.
    pub fn define(&mut self, circuit: &Circuit, gates: &[u32], work: &mut u64, stop: &Stop) -> Option<()> {
        self.variables.resize(circuit.len(), 0);
        for &gate in gates {
            if self.variables[gate as usize] != 0 {
                continue;
            }
            if self.count % 4096 == 4095 && stop.is_due() {
                return None;
            }
            (self.count, *work) = (self.count + 1, *work + WORK_PER_DEFINITION);
            self.variables[gate as usize] = self.count as i32;
            let out = -(self.count as i32);
            match circuit.gate(gate) {
                Gate::False => self.add([[-out]]),
                Gate::Input => self.solver.reserve(self.count as i32),
                Gate::And(operands) => {
                    let [a, b] = operands.map(|bit| self.literal(bit));
                    self.add([[-out, a], [-out, b]]);
                    self.add([[out, -a, -b]]);
                }
                Gate::Xor(operands) => {
                    let [a, b] = operands.map(|bit| self.literal(bit));
                    self.add([[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]]);
                }
                Gate::Choice(operands) => {
                    let [c, a, b] = operands.map(|bit| self.literal(bit));
                    self.add([[-out, -c, a], [-out, c, b], [out, -c, -a], [out, c, -b], [-out, a, b], [out, -a, -b]]);
                }
                Gate::Majority(operands) => {
                    let [a, b, c] = operands.map(|bit| self.literal(bit));
                    self.add([[-out, a, b], [-out, a, c], [-out, b, c], [out, -a, -b], [out, -a, -c], [out, -b, -c]]);
                }
            }
        }
        Some(())
    }

    fn add<const LITERALS: usize, const CLAUSES: usize>(&mut self, clauses: [[i32; LITERALS]; CLAUSES]) {
        clauses.into_iter().for_each(|clause| self.solver.add_clause(clause));
    }
}
