//! Hands circuits to CaDiCaL: one incremental solver, asked under assumptions.

use crate::blast::{Bit, Blaster, Circuit, Gate};
use crate::config::Stop;
use crate::query::{Assignment, Core, Query, Verdict};
use crate::simulation::{GATES_PER_WORK, Simulation};
use crate::statistics::Stage;

/// The solver assigns every variable that it has ever seen, so it is replaced once it holds this many times the query.
const STALENESS: usize = 8; // Time at 1/4: 1.00 (worst 1.2); at 4x: 0.89 (worst 1.0); 8 runs.
/// A solver this small costs less to keep than to replace.
const NEGLIGIBLE_VARIABLES: usize = 256; // Time at 1/4: 0.98 (worst 1.0); at 4x: 0.96 (worst 1.1); 7 runs.
/// Up to this size, the circuits of earlier queries are kept however little they are used.
const CROWDED: usize = 500_000; // Time at 1/4: 1.03 (worst 1.2); at 4x: 1.00 (worst 1.3); 8 runs.
/// Conflicts of search, then rounds of simulation.
const PHASES: [(u64, u64); 5] = [(20, 128), (150, 1_024), (1_500, 8_192), (15_000, 16_384), (u64::MAX, 0)];
/// What the clauses of a gate, and a conflict, cost in simulated gates. Trying all inputs is chosen where it is cheaper.
const GATES_PER_CLAUSE: u64 = 250; // Time at 1/4: 0.96 (worst 1.0); at 4x: 1.06 (worst 1.3); 8 runs.
const GATES_PER_CONFLICT: u64 = 5_000; // Time at 1/4: 0.94 (worst 1.0); at 4x: 0.92 (worst 1.0); 4 runs.
const MOST_CONFLICTS_SAVED: u64 = 200_000; // Time at 1/4: 0.92 (worst 1.1); at 4x: 0.95 (worst 1.0); 4 runs.
const WORK_PER_GATE: u64 = 40; // Time at 1/4: 1.07 (worst 1.3); at 4x: 1.04 (worst 1.3); 8 runs.
/// What a conflict in a small circuit counts as, in the unit of all work, which is one interpreted instruction.
pub const WORK_PER_CONFLICT: u64 = 2_000; // Time at 1/4: 0.98 (worst 1.2); at 4x: 0.98 (worst 1.2); 12 runs.
/// The phase before which a query is tried without its hard terms, and the conflicts that this may take.
const HARD: usize = 3;
const ABSTRACT_CONFLICTS: u64 = 5_000; // Time at other values: unknown, since no measured run reads it.

impl cadical::Callbacks for Stop {
    fn terminate(&mut self) -> bool {
        self.is_due()
    }
}

#[derive(Default)]
pub(crate) struct Sat {
    blaster: Blaster,
    encoding: Option<Encoding>,
    /// How many gates the last query used.
    last_cone: usize,
    /// The work since it was last taken, as `Statistics::work` counts it.
    pub work: u64,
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
    /// A bit for each of the query's byte sets, and then for each constraint, oldest first.
    fn blast(&mut self, query: &Query, stop: &Stop) -> Option<Vec<Bit>> {
        if self.blaster.size() > CROWDED + STALENESS * self.last_cone {
            *self = Sat::default();
        }
        let was_crowded = self.blaster.size() > CROWDED;
        let mut roots: Vec<_> = query.restricted().map(|(input, set)| self.blaster.membership(input, set)).collect();
        for constraint in query.constraints.iter().rev() {
            match self.blaster.condition(constraint, stop) {
                Some(root) => roots.push(root),
                // The query may fit once the circuits of earlier ones are gone.
                None if was_crowded && !stop.is_due() => {
                    *self = Sat::default();
                    return self.blast(query, stop);
                }
                None => return None,
            }
        }
        Some(roots)
    }

    /// Looks for a contradiction that holds whatever functions the hard terms compute.
    fn refute_abstractly(query: &Query, conflicts: u64, stop: &Stop) -> Option<Core> {
        let mut sat = Sat { blaster: Blaster::abstracting(), ..Sat::default() };
        let roots = sat.blast(query, stop)?;
        let lemmas = Some(sat.blaster.congruences(&query.constraints)).filter(|lemmas| !lemmas.is_empty())?;
        let (cone, mut encoding) = (sat.blaster.circuit.cone(&[&roots[..], &lemmas].concat()), Encoding::default());
        encoding.define(&sat.blaster.circuit, &cone, stop)?;
        lemmas.into_iter().for_each(|lemma| encoding.add([[encoding.literal(lemma)]]));
        let assumptions: Vec<_> = roots.iter().map(|&root| encoding.literal(root)).collect();
        encoding.solver.set_callbacks(Some(stop.clone()));
        encoding.solver.set_limit("conflicts", conflicts.min(ABSTRACT_CONFLICTS) as i32).ok()?;
        (encoding.solver.solve_with(assumptions.iter().copied()) == Some(false))
            .then(|| encoding.core(query, &assumptions))
    }

    /// Search and simulation alternate in phases that get longer. Simulation varies `start`. It begins no
    /// step that would take it past `work_limit`.
    pub fn solve(
        &mut self,
        query: &Query,
        start: &[u8],
        conflict_limit: Option<u64>,
        work_limit: u64,
        stop: &Stop,
    ) -> Option<(Stage, Verdict)> {
        let roots = self.blast(query, stop)?;
        let cone = self.blaster.circuit.cone(&roots);
        self.last_cone = cone.len();
        self.work += WORK_PER_GATE * cone.len() as u64;
        work_limit.checked_sub(self.work)?;
        let cost_of_all = Simulation::cost_of_all(query, cone.len());
        let try_all = |sat: &mut Sat| {
            work_limit.checked_sub(sat.work + cost_of_all / GATES_PER_WORK)?;
            let mut simulation = Simulation::new(&mut sat.blaster, query, &roots, &cone, start);
            let verdict = simulation.try_all(query, stop);
            sat.work += simulation.take_work();
            verdict.map(|verdict| (Stage::Simulation, verdict))
        };
        if cost_of_all <= GATES_PER_CLAUSE * cone.len() as u64 {
            return try_all(self);
        }
        self.encoding.take_if(|old| old.count > STALENESS * cone.len() + NEGLIGIBLE_VARIABLES);
        let encoding = self.encoding.get_or_insert_default();
        encoding.define(&self.blaster.circuit, &cone, stop)?;

        let assumptions: Vec<_> = roots.iter().map(|&root| encoding.literal(root)).collect();
        encoding.solver.set_callbacks(Some(stop.clone()));
        let (mut conflicts_left, per_conflict) =
            (conflict_limit.unwrap_or(u64::MAX), WORK_PER_CONFLICT + cone.len() as u64 / 4);
        let mut simulation = None;
        for (phase, (conflicts, rounds)) in PHASES.into_iter().enumerate() {
            if phase > 0 && cost_of_all <= conflicts.min(MOST_CONFLICTS_SAVED) * GATES_PER_CONFLICT {
                return try_all(self);
            }
            conflicts_left = conflicts_left.min(work_limit.saturating_sub(self.work) / per_conflict);
            if phase == HARD
                && let Some(core) = Self::refute_abstractly(query, conflicts_left, stop)
            {
                return Some((Stage::Sat, Verdict::Unsat(core)));
            }
            let conflicts = conflicts.min(conflicts_left);
            conflicts_left -= conflicts;
            // A negative limit is none.
            encoding.solver.set_limit("conflicts", conflicts.try_into().unwrap_or(-1)).ok()?;
            let found = encoding.solver.solve_with(assumptions.iter().copied());
            // CaDiCaL does not tell its conflicts. A phase that answers is taken to have needed twice those of the last.
            let spent = if found.is_some() { PHASES[..phase].last().map_or(5, |last| 2 * last.0) } else { conflicts };
            self.work += spent.min(conflicts).saturating_mul(per_conflict).min(1 << 40);
            match found {
                Some(true) => return Some((Stage::Sat, Verdict::Sat(encoding.assignment(query, &mut self.blaster)))),
                Some(false) => return Some((Stage::Sat, Verdict::Unsat(encoding.core(query, &assumptions)))),
                None if conflicts_left == 0 || stop.is_due() => break,
                None => {}
            }
            let simulation =
                simulation.get_or_insert_with(|| Simulation::new(&mut self.blaster, query, &roots, &cone, start));
            work_limit.checked_sub(self.work + simulation.work_of(rounds))?;
            let found = simulation.run(rounds, stop);
            self.work += simulation.take_work();
            if let Some(assignment) = found {
                return Some((Stage::Simulation, Verdict::Sat(assignment)));
            }
        }
        None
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

    fn assignment(&self, query: &Query, blaster: &mut Blaster) -> Assignment {
        let byte = |bits: [Bit; 8]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(self.value(bit)));
        query.inputs.iter().map(|&(input, _)| byte(blaster.input(input))).collect()
    }

    /// The assumptions are the byte sets and then the constraints, oldest first.
    fn core(&self, query: &Query, assumptions: &[i32]) -> Core {
        let mut failed = assumptions.iter().map(|&literal| self.solver.failed(literal));
        let inputs = query.restricted().filter(|_| failed.next() != Some(false)).collect();
        let constraints = query.constraints.iter().rev().filter(|_| failed.next() != Some(false));
        Core { inputs, constraints: constraints.map(|part| part.fingerprint()).collect() }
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
