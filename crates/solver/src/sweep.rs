//! Finds gates that compute the same function, and makes a circuit in which they are one. Two implementations of one
//! thing then become the same gates step by step, where a SAT solver would have to compare them as wholes.
//!
//! Random inputs suggest which gates are equal. A pair is proved by all values of a few gates that both depend on, or
//! else by the SAT solver.

use std::collections::BTreeSet;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::blast::{Bit, Circuit, Gate};
use crate::config::Stop;
use crate::encoding::Encoding;

const WORDS: usize = 16;
/// A pair's window has at most so many gates, and so many gates that it takes as free.
const LARGEST_WINDOW: usize = 4096;
const MOST_LEAVES: usize = 14;
/// A window that has more leaves than this for the moment is given up.
const WIDEST_WINDOW: usize = 192;
/// The earlier gates with its signature that a gate is compared with.
const MOST_CANDIDATES: usize = 2;
const CONFLICTS_PER_PAIR: u64 = 200;
/// The SAT solver is no longer asked once it has failed so many times more than pairs were proved.
const PATIENCE: usize = 32;
const WORK_PER_GATE: u64 = 30;

/// A gate's values on the random inputs.
type Signature = [u64; WORDS];

pub(crate) struct Sweep {
    pub circuit: Circuit,
    pub encoding: Encoding,
    /// For each gate of the old circuit that has been swept, its output in the new one.
    outputs: FxHashMap<usize, Bit>,
    /// The gates of the old circuit that are left, the next last.
    pending: Vec<u32>,
    signatures: Vec<Signature>,
    /// Each gate's values on the last 64 inputs that have told a pair apart, and how many there were in all.
    witnesses: Vec<u64>,
    refutations: u32,
    /// The outputs that were kept, by their signature. Each is false on the first input.
    classes: FxHashMap<Signature, Vec<Bit>>,
    /// The gates that have turned out to be another.
    replaced: FxHashMap<usize, Bit>,
    /// The pairs that the SAT solver has not proved.
    failures: usize,
    rng: Rng,
    pub work: u64,
}

fn flip(bit: Bit) -> u64 {
    u64::from(bit.is_negated()).wrapping_neg()
}

impl Sweep {
    pub fn new(cone: &[u32]) -> Self {
        // In the order of their making, the gates of one term come before all those of the terms that use it.
        let mut pending = cone.to_vec();
        pending.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            circuit: Circuit::default(),
            encoding: Encoding::default(),
            outputs: FxHashMap::default(),
            pending,
            signatures: vec![[0; WORDS]],
            witnesses: vec![0],
            refutations: 0,
            classes: FxHashMap::from_iter([([0; WORDS], vec![Bit::FALSE])]),
            replaced: FxHashMap::default(),
            failures: 0,
            rng: Rng::with_seed(cone.len() as u64),
            work: 0,
        }
    }

    /// What a bit of the old circuit has become. One that the cone lacks is false.
    pub fn output(&self, old: Bit) -> Bit {
        self.outputs.get(&old.gate()).copied().unwrap_or(Bit::FALSE).negated_if(old.is_negated())
    }

    pub fn merges(&self) -> usize {
        self.replaced.len()
    }

    /// Goes on until its work has reached the limit. Returns whether all gates are swept.
    pub fn run(&mut self, old: &Circuit, work_limit: u64, stop: &Stop) -> bool {
        while let Some(gate) = self.pending.pop_if(|_| self.work < work_limit) {
            let (known, work) = (self.circuit.len(), self.work);
            let bit = self.circuit.add_gate(old.gate(gate).map(|bit| self.output(bit)));
            self.work += WORK_PER_GATE;
            (known..self.circuit.len()).for_each(|gate| self.simulate(gate));
            if bit.gate() >= known {
                self.classify(Bit::of_gate(bit.gate()), stop);
            }
            let output = self.replaced.get(&bit.gate()).map_or(bit, |other| other.negated_if(bit.is_negated()));
            self.outputs.insert(gate as usize, output);
            if work >> 18 != self.work >> 18 && stop.is_due() {
                break;
            }
        }
        self.pending.is_empty()
    }

    fn simulate(&mut self, index: usize) {
        let (gate, signatures, witnesses) = (self.circuit.gate(index as u32), &self.signatures, &self.witnesses);
        let mut value = |read: &dyn Fn(usize) -> u64| match gate {
            Gate::Input => self.rng.u64(..),
            _ => gate.apply(|bit| read(bit.gate()) ^ flip(bit)),
        };
        let (signature, witness) =
            (std::array::from_fn(|word| value(&|gate| signatures[gate][word])), value(&|gate| witnesses[gate]));
        self.signatures.push(signature);
        self.witnesses.push(witness);
    }

    fn classify(&mut self, gate: Bit, stop: &Stop) {
        let bit = gate.negated_if(self.signatures[gate.gate()][0] & 1 == 1);
        let signature = self.signatures[gate.gate()].map(|word| word ^ flip(bit));
        let (mut tried, mut next) = (0, 0);
        while tried < MOST_CANDIDATES
            && let Some(&other) = self.classes.get(&signature).and_then(|class| class.get(next))
        {
            (next, self.work) = (next + 1, self.work + 1);
            if self.witnesses[bit.gate()] ^ flip(bit) != self.witnesses[other.gate()] ^ flip(other) {
                continue;
            }
            tried += 1;
            // A gate that is nearly constant is like many others, and hardly ever equal to one.
            let is_promising = signature != [0; WORDS] && self.failures < PATIENCE + self.replaced.len();
            if self.agree_in_window(bit, other) || is_promising && self.agree(bit, other, stop) {
                self.replaced.insert(gate.gate(), other.negated_if(bit.is_negated()));
                return;
            }
        }
        self.classes.entry(signature).or_default().push(bit);
    }

    /// Goes back from the two through ever earlier gates, and compares them wherever they depend on few.
    fn agree_in_window(&mut self, a: Bit, b: Bit) -> bool {
        let (mut leaves, mut inner, mut fewest) = (BTreeSet::from([a.gate(), b.gate()]), Vec::new(), MOST_LEAVES + 1);
        let (mut inputs, mut compared_at) = (Vec::new(), 0);
        leaves.remove(&0);
        while inner.len() < LARGEST_WINDOW
            && leaves.len() < WIDEST_WINDOW
            && inputs.len() <= MOST_LEAVES
            && let Some(last) = leaves.pop_last()
        {
            let gate = self.circuit.gate(last as u32);
            if gate == Gate::Input { &mut inputs } else { &mut inner }.push(last);
            leaves.extend(gate.operands().iter().map(|operand| operand.gate()));
            self.work += 6;
            let (count, has_both) = (leaves.len() + inputs.len(), last <= a.gate().min(b.gate()) || b.is_constant());
            let next_adds = leaves.last().is_none_or(|&next| {
                self.circuit.gate(next as u32).operands().iter().filter(|it| !leaves.contains(&it.gate())).count() > 1
            });
            if has_both && next_adds && count <= MOST_LEAVES && (count <= fewest || 4 * inner.len() > 5 * compared_at) {
                (fewest, compared_at) = (count, inner.len());
                if self.agree_on_all(a, b, &Vec::from_iter(leaves.iter().chain(&inputs).copied()), &inner) {
                    return true;
                }
            }
        }
        false
    }

    /// `inner` has the gates between the leaves and the pair, the latest first.
    fn agree_on_all(&mut self, a: Bit, b: Bit, leaves: &[usize], inner: &[usize]) -> bool {
        let places: FxHashMap<_, _> = [0].iter().chain(leaves).chain(inner.iter().rev()).zip(0..).collect();
        let renumber = |bit: Bit| Bit::of_gate(places[&bit.gate()]).negated_if(bit.is_negated());
        let gates: Vec<_> = inner.iter().rev().map(|&gate| self.circuit.gate(gate as u32).map(renumber)).collect();
        let ([a, b], mut values) = ([a, b].map(renumber), vec![0; places.len()]);
        self.work += 4 * places.len() as u64;
        (0..1u64 << leaves.len().saturating_sub(6)).all(|high| {
            for (leaf, value) in values[1..=leaves.len()].iter_mut().enumerate() {
                // The first six leaves take all their values within a word.
                *value = if leaf < 6 {
                    u64::MAX / ((1 << (1 << leaf)) + 1)
                } else {
                    (high >> (leaf - 6) & 1).wrapping_neg()
                };
            }
            for (gate, place) in gates.iter().zip(leaves.len() + 1..) {
                values[place] = gate.apply(|bit| values[bit.gate()] ^ flip(bit));
            }
            self.work += 1 + gates.len() as u64 / 3;
            values[a.gate()] ^ flip(a) == values[b.gate()] ^ flip(b)
        })
    }

    fn agree(&mut self, a: Bit, b: Bit, stop: &Stop) -> bool {
        let cone = self.circuit.cone(&[a, b]);
        self.work += 2 * cone.len() as u64;
        if self.encoding.define(&self.circuit, &cone, &mut self.work, stop).is_none() {
            return false;
        }
        [[a, !b], [!a, b]].iter().all(|differing| {
            let found = self.encoding.solve(differing, CONFLICTS_PER_PAIR, &mut self.work, stop);
            if found == Some(true) {
                self.add_witness();
            }
            self.failures += usize::from(found != Some(false));
            found == Some(false)
        })
    }

    /// Takes the SAT solver's model.
    fn add_witness(&mut self) {
        let lane = 1 << (self.refutations % 64);
        (self.refutations, self.work) = (self.refutations + 1, self.work + self.witnesses.len() as u64);
        for index in 1..self.witnesses.len() {
            self.witnesses[index] = match self.circuit.gate(index as u32) {
                Gate::Input if self.encoding.value(Bit::of_gate(index)) => self.witnesses[index] | lane,
                Gate::Input => self.witnesses[index] & !lane,
                gate => gate.apply(|bit| self.witnesses[bit.gate()] ^ flip(bit)),
            };
        }
    }
}
