//! A query as a circuit, and the ways to decide that: the SAT solver, simulation and sweeping.

use crate::blast::{Bit, Blaster};
use crate::config::Stop;
use crate::encoding::{Encoding, WORK_PER_DEFINITION};
use crate::query::{Assignment, Core, Query, Verdict};
use crate::simulation::{GATES_PER_WORK, Simulation};
use crate::sweep::Sweep;

/// The solver assigns every variable that it has ever seen, so it is replaced once it holds this many times the query.
const STALENESS: usize = 8; // Time at 1/4: 1.00 (worst 1.2); at 4x: 0.89 (worst 1.0); 8 runs.
/// A solver this small costs less to keep than to replace.
const NEGLIGIBLE_VARIABLES: usize = 256; // Time at 1/4: 0.98 (worst 1.0); at 4x: 0.96 (worst 1.1); 7 runs.
/// Up to this size, the circuits of earlier queries are kept however little they are used.
const CROWDED: usize = 500_000; // Time at 1/4: 1.03 (worst 1.2); at 4x: 1.00 (worst 1.3); 8 runs.
/// The work of making a gate, and of going through it for each query that uses it.
const WORK_PER_NEW_GATE: u64 = 10;
const WORK_PER_GATE: u64 = 20;
/// The work for each gate of a query until the SAT solver can start.
pub(crate) const WORK_TO_START: u64 = WORK_PER_NEW_GATE + WORK_PER_GATE + WORK_PER_DEFINITION;

/// What outlasts a query.
#[derive(Default)]
pub(crate) struct Sat {
    blaster: Blaster,
    encoding: Encoding,
    /// How many gates the last query used.
    last_cone: usize,
}

/// The work on one query's circuit.
pub(crate) struct CircuitSearch<'q> {
    sat: &'q mut Sat,
    query: &'q Query<'q>,
    /// A bit for each of the query's byte sets, and then for each constraint, oldest first.
    roots: Vec<Bit>,
    cone: Vec<u32>,
    simulation: Option<Simulation>,
    sweep: Option<Sweep>,
    /// Whether the sweep is done, and whether the SAT solver now works on its circuit.
    is_swept: bool,
    uses_sweep: bool,
    pub work: u64,
}

impl Sat {
    /// `None` if the circuit is too large, if it needs more than so many new gates, or if it is time to stop.
    fn blast(&mut self, query: &Query, most_gates: usize, work: &mut u64, stop: &Stop) -> Option<Vec<Bit>> {
        if self.blaster.size() > CROWDED + STALENESS * self.last_cone {
            *self = Sat::default();
        }
        let before = self.blaster.size();
        let sets: Vec<_> = query.restricted().map(|(input, set)| Some(self.blaster.membership(input, set))).collect();
        let constraints = query.constraints.iter().rev();
        let limit = before.saturating_add(most_gates);
        let roots: Option<_> =
            sets.into_iter().chain(constraints.map(|it| self.blaster.condition(it, limit, stop))).collect();
        *work += WORK_PER_NEW_GATE * (self.blaster.size() - before) as u64;
        // The query may fit once the circuits of earlier ones are gone.
        if roots.is_none() && before > CROWDED && self.blaster.size() <= limit && !stop.is_due() {
            *self = Sat::default();
            return self.blast(query, most_gates, work, stop);
        }
        roots
    }

    /// Looks for a contradiction that holds whatever functions the hard terms compute.
    pub fn refute_abstractly(query: &Query, conflicts: u64, work: &mut u64, stop: &Stop) -> Option<Core> {
        let mut sat = Sat { blaster: Blaster::abstracting(), ..Sat::default() };
        let roots = sat.blast(query, usize::MAX, work, stop)?;
        let lemmas = Some(sat.blaster.congruences(&query.constraints)).filter(|lemmas| !lemmas.is_empty())?;
        let all = [&lemmas[..], &roots].concat();
        let cone = sat.blaster.circuit.cone(&all);
        sat.encoding.define(&sat.blaster.circuit, &cone, work, stop)?;
        (sat.encoding.solve(&all, conflicts, work, stop) == Some(false)).then(|| core(query, &sat.encoding, &roots))
    }
}

fn core(query: &Query, encoding: &Encoding, roots: &[Bit]) -> Core {
    let mut used = roots.iter().map(|&root| encoding.has_used(root));
    let inputs = query.restricted().filter(|_| used.next() != Some(false)).collect();
    let constraints = query.constraints.iter().rev().filter(|_| used.next() != Some(false));
    Core { inputs, constraints: constraints.map(|part| part.fingerprint()).collect() }
}

impl<'q> CircuitSearch<'q> {
    /// `None` if the circuit is too large for the SAT solver or for this much work. Adds the work either way.
    pub fn new(sat: &'q mut Sat, query: &'q Query<'q>, allowed: u64, work: &mut u64, stop: &Stop) -> Option<Self> {
        let roots = sat.blast(query, (allowed / WORK_TO_START) as usize, work, stop)?;
        let cone = sat.blaster.circuit.cone(&roots);
        sat.last_cone = cone.len();
        *work += WORK_PER_GATE * cone.len() as u64;
        if sat.encoding.count > STALENESS * cone.len() + NEGLIGIBLE_VARIABLES {
            sat.encoding = Encoding::default();
        }
        let (simulation, sweep, is_swept, uses_sweep, work) = Default::default();
        Some(Self { sat, query, roots, cone, simulation, sweep, is_swept, uses_sweep, work })
    }

    pub fn gates(&self) -> u64 {
        self.cone.len() as u64
    }

    /// The work of [`Self::try_all`].
    pub fn work_of_all(&self) -> u64 {
        Simulation::cost_of_all(self.query, self.cone.len()) / GATES_PER_WORK
    }

    pub fn try_all(&mut self, start: &[u8], stop: &Stop) -> Option<Verdict> {
        let mut simulation = Simulation::new(&mut self.sat.blaster, self.query, &self.roots, &self.cone, start);
        let verdict = simulation.try_all(self.query, stop);
        self.work += simulation.take_work();
        verdict
    }

    /// Runs so many rounds of random variations of `start`, or as many as the work allows.
    pub fn simulate(&mut self, start: &[u8], rounds: u64, allowed: u64, stop: &Stop) -> Option<Assignment> {
        let Self { sat, query, roots, cone, simulation, .. } = self;
        let simulation = simulation.get_or_insert_with(|| Simulation::new(&mut sat.blaster, query, roots, cone, start));
        let found = simulation.run(rounds, allowed, stop);
        self.work += simulation.take_work();
        found
    }

    /// Sweeps for so much more work. Once that is done, the SAT solver gets the new circuit if that is simpler.
    pub fn sweep(&mut self, allowed: u64, stop: &Stop) {
        if !self.is_swept {
            let sweep = self.sweep.get_or_insert_with(|| Sweep::new(&self.cone));
            let before = sweep.work;
            self.is_swept = sweep.run(&self.sat.blaster.circuit, before.saturating_add(allowed), stop);
            self.uses_sweep = self.is_swept && sweep.merges() > 0;
            self.work += sweep.work - before;
        }
    }

    pub fn uses_sweep(&self) -> bool {
        self.uses_sweep
    }

    /// Searches for at most so many conflicts, and for about so much work.
    pub fn solve(&mut self, conflicts: u64, allowed: u64, stop: &Stop) -> Option<Verdict> {
        let (Sat { blaster, encoding, .. }, before) = (&mut *self.sat, self.work);
        let mut inputs: Vec<_> = self.query.inputs.iter().map(|&(input, _)| blaster.input(input)).collect();
        let mut roots = self.roots.clone();
        let encoding = match self.sweep.as_mut().filter(|_| self.uses_sweep) {
            Some(sweep) => {
                roots.iter_mut().chain(inputs.iter_mut().flatten()).for_each(|bit| *bit = sweep.output(*bit));
                let cone = sweep.circuit.cone(&roots);
                sweep.encoding.define(&sweep.circuit, &cone, &mut self.work, stop)?;
                &mut sweep.encoding
            }
            None => {
                encoding.define(&blaster.circuit, &self.cone, &mut self.work, stop)?;
                encoding
            }
        };
        let affordable = allowed.checked_sub(self.work - before)? / encoding.work_per_conflict();
        Some(match encoding.solve(&roots, conflicts.min(affordable), &mut self.work, stop)? {
            true => {
                let byte =
                    |bits: &[Bit; 8]| bits.iter().rev().fold(0, |byte, &it| byte << 1 | u8::from(encoding.value(it)));
                Verdict::Sat(inputs.iter().map(byte).collect())
            }
            false => Verdict::Unsat(core(self.query, encoding, &roots)),
        })
    }
}
