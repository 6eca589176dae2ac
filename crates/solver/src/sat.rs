//! Hands circuits to CaDiCaL: one incremental solver, asked under assumptions.

use crate::blast::{Bit, Blaster, Circuit, Gate};
use crate::config::Stop;
use crate::query::{Core, Query, Verdict};

/// The solver assigns every variable that it has ever seen, so it is replaced once it holds this many times the query.
const STALENESS: usize = 8;
/// A solver this small costs less to keep than to replace.
const NEGLIGIBLE_VARIABLES: usize = 256;

impl cadical::Callbacks for Stop {
    fn terminate(&mut self) -> bool {
        self.is_due()
    }
}

#[derive(Default)]
pub(crate) struct Sat {
    blaster: Blaster,
    encoding: Option<Encoding>,
}

/// A solver, and which gates it has clauses for. Clauses only define gates, so all that it learns stays true.
#[derive(Default)]
struct Encoding {
    solver: cadical::Solver<Stop>,
    /// For each gate its variable, or 0.
    variables: Vec<i32>,
    count: usize,
}

impl Sat {
    pub fn solve(&mut self, query: &Query, conflict_limit: Option<u64>, stop: &Stop) -> Option<Verdict> {
        if self.blaster.is_crowded() {
            *self = Sat::default();
        }
        let sets = query.restricted().map(|(input, set)| self.blaster.membership(input, set));
        let mut roots: Vec<Bit> = sets.collect();
        for constraint in query.constraints.iter().rev() {
            roots.push(self.blaster.condition(constraint, stop)?);
        }
        let cone = self.blaster.circuit.cone(&roots);
        self.encoding.take_if(|old| old.count > STALENESS * cone.len() + NEGLIGIBLE_VARIABLES);
        let encoding = self.encoding.get_or_insert_default();
        encoding.define(&self.blaster.circuit, &cone, stop)?;

        let assumptions: Vec<_> = roots.iter().map(|&root| encoding.literal(root)).collect();
        if let Some(limit) = conflict_limit {
            encoding.solver.set_limit("conflicts", limit.try_into().unwrap_or(i32::MAX)).ok()?;
        }
        encoding.solver.set_callbacks(Some(stop.clone()));
        if encoding.solver.solve_with(assumptions.iter().copied())? {
            let byte =
                |bits: [Bit; 8]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(encoding.value(bit)));
            return Some(Verdict::Sat(
                query.inputs.iter().map(|&(input, _)| byte(self.blaster.input(input))).collect(),
            ));
        }
        let mut failed = assumptions.iter().map(|&literal| encoding.solver.failed(literal));
        let inputs = query.restricted().filter(|_| failed.next() != Some(false)).collect();
        let constraints = query.constraints.iter().rev().filter(|_| failed.next() != Some(false));
        Some(Verdict::Unsat(Core { inputs, constraints: constraints.map(|part| part.fingerprint()).collect() }))
    }
}

impl Encoding {
    /// A variable stands for its gate being false: CaDiCaL tries true first, and zeros read better than ones.
    fn literal(&self, bit: Bit) -> i32 {
        let variable = self.variables.get(bit.gate()).copied().unwrap_or(0);
        if bit.is_negated() { variable } else { -variable }
    }

    /// False for an input bit that no constraint needed.
    fn value(&self, bit: Bit) -> bool {
        let variable = self.literal(bit).abs();
        variable != 0 && self.solver.value(variable) == Some(bit.is_negated())
    }

    /// Adds the clauses of the gates that lack them. Each gate comes after its operands.
    fn define(&mut self, circuit: &Circuit, gates: &[u32], stop: &Stop) -> Option<()> {
        self.variables.resize(circuit.len(), 0);
        for &gate in gates {
            if self.variables[gate as usize] != 0 {
                continue;
            }
            if self.count % 4096 == 4095 && stop.is_due() {
                return None;
            }
            self.count += 1;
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
