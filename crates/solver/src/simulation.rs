//! Runs a query's circuit on hundreds of random inputs at once, one in each bit of a few machine words.
//!
//! Remainders, products and hashes give a SAT solver nothing to learn from, though one input in a thousand may fit.
//! Where the byte sets leave few inputs it tries them all, which can also prove that none fits.

use anabranch_expr::ByteSet;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::blast::{Bit, Blaster, Gate};
use crate::config::Stop;
use crate::query::{Assignment, Query, Verdict};

const WORDS: usize = 8;
pub(crate) const LANES: u64 = 64 * WORDS as u64;
/// What laying out one byte for a round costs, in gates.
const GATES_PER_INPUT: usize = 1000; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.00 (worst 1.2); 8 runs.
/// Each byte set is sampled this many times 64, once. Rounds combine those samples at random rotations.
const SAMPLE_BLOCKS: usize = 16;

pub(crate) const GATES_PER_WORK: u64 = 2; // Time at 1/4: 0.93 (worst 1.1); at 4x: 0.92 (worst 1.1); 8 runs.

type Lanes = [u64; WORDS];
/// 64 bytes, as a word for each of their bits.
type Block = [u64; 8];

pub(crate) struct Simulation {
    /// The gates in order, with operands numbered by their place here.
    gates: Vec<Gate>,
    roots: Vec<Bit>,
    inputs: Vec<Input>,
    samples: Vec<[Block; SAMPLE_BLOCKS]>,
    values: Vec<Lanes>,
    rng: Rng,
    rounds: u64,
}

struct Input {
    /// The place of each bit, if the circuit uses it.
    places: [Option<usize>; 8],
    samples: usize,
    /// Its value in the path's own model.
    start: u8,
}

impl Simulation {
    pub fn new(blaster: &mut Blaster, query: &Query, roots: &[Bit], cone: &[u32], start: &[u8]) -> Simulation {
        let places: FxHashMap<usize, usize> = cone.iter().enumerate().map(|(at, &gate)| (gate as usize, at)).collect();
        let renumber = |bit: Bit| Bit::of_gate(places[&bit.gate()]).negated_if(bit.is_negated());
        let mut rng = Rng::with_seed(cone.len() as u64);
        let (mut samples, mut sampled) = (Vec::new(), FxHashMap::default());
        let inputs = query.inputs.iter().zip(start).map(|(&(input, set), &start)| Input {
            places: blaster.input(input).map(|bit| places.get(&bit.gate()).copied()),
            samples: *sampled.entry(set).or_insert_with(|| {
                samples.push(sample(set, &mut rng));
                samples.len() - 1
            }),
            start,
        });
        Simulation {
            inputs: inputs.collect(),
            gates: cone.iter().map(|&gate| blaster.circuit.gate(gate).map(renumber)).collect(),
            roots: roots.iter().map(|&root| renumber(root)).collect(),
            samples,
            values: vec![[0; WORDS]; cone.len()],
            rng,
            rounds: 0,
        }
    }

    pub fn run(&mut self, rounds: u64, most_work: u64, stop: &Stop) -> Option<Assignment> {
        (0..rounds.min(most_work / self.work_per_round().max(1)))
            .take_while(|_| !stop.is_due())
            .find_map(|_| self.round())
    }

    fn work_per_round(&self) -> u64 {
        self.gates.len() as u64 / GATES_PER_WORK + 32 * self.inputs.len() as u64
    }

    /// The work since it was last taken, as `Statistics::work` counts it.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.rounds) * self.work_per_round()
    }

    fn round(&mut self) -> Option<Assignment> {
        self.draw_inputs();
        self.evaluate()
    }

    /// What trying every input of the query costs, in gates.
    pub fn cost_of_all(query: &Query, gates: usize) -> u64 {
        let count = query.inputs.iter().fold(1u64, |count, (_, set)| count.saturating_mul(set.iter().count() as u64));
        count.div_ceil(LANES).saturating_mul((gates + GATES_PER_INPUT * query.inputs.len()) as u64)
    }

    /// Tries every input, those that share the most with the start first. `None` if it is time to stop.
    pub fn try_all(&mut self, query: &Query, stop: &Stop) -> Option<Verdict> {
        let choices: Vec<Vec<u8>> = (query.inputs.iter().zip(&self.inputs))
            .map(|((_, set), input)| {
                set.iter().filter(|&it| it >= input.start).chain(set.iter().filter(|&it| it < input.start)).collect()
            })
            .collect();
        let (mut digits, mut is_done) = (vec![0; choices.len()], choices.iter().any(Vec::is_empty));
        while !is_done {
            if stop.is_due() {
                return None;
            }
            let mut bytes = vec![[[0; WORDS]; 8]; choices.len()];
            for lane in 0..LANES as usize {
                for ((bits, choices), &digit) in bytes.iter_mut().zip(&choices).zip(&digits) {
                    (0..8).for_each(|at| bits[at][lane / 64] |= u64::from(choices[digit] >> at & 1) << (lane % 64));
                }
                // Counts on. Past the last input it starts again, which only fills up the round.
                is_done |= digits.iter_mut().zip(&choices).all(|(digit, choices)| {
                    *digit = if *digit + 1 == choices.len() { 0 } else { *digit + 1 };
                    *digit == 0
                });
            }
            for (input, bits) in self.inputs.iter().zip(bytes) {
                input
                    .places
                    .iter()
                    .zip(bits)
                    .for_each(|(place, lanes)| place.iter().for_each(|&place| self.values[place] = lanes));
            }
            if let Some(assignment) = self.evaluate() {
                return Some(Verdict::Sat(assignment));
            }
        }
        Some(Verdict::Unsat(query.whole()))
    }

    /// The first lane whose inputs satisfy the query.
    fn evaluate(&mut self) -> Option<Assignment> {
        self.rounds += 1;
        for (at, gate) in self.gates.iter().enumerate() {
            let value = |bit| read(&self.values, bit);
            self.values[at] = match *gate {
                Gate::False | Gate::Input => continue,
                Gate::And([a, b]) => combine(value(a), value(b), [0; WORDS], |a, b, _| a & b),
                Gate::Xor([a, b]) => combine(value(a), value(b), [0; WORDS], |a, b, _| a ^ b),
                Gate::Choice([c, a, b]) => combine(value(c), value(a), value(b), |c, a, b| c & a | !c & b),
                Gate::Majority([a, b, c]) => combine(value(a), value(b), value(c), |a, b, c| a & b | c & (a | b)),
            };
        }
        let all = |all, &root| combine(all, read(&self.values, root), all, |a, b, _| a & b);
        let fitting = self.roots.iter().fold([u64::MAX; WORDS], all);
        let word = fitting.iter().position(|&lanes| lanes != 0)?;
        let lane = fitting[word].trailing_zeros();
        let byte = |input: &Input| {
            let bit = |at: usize| match input.places[at] {
                Some(place) => (self.values[place][word] >> lane & 1) as u8,
                None => input.start >> at & 1,
            };
            (0..8).map(|at| bit(at) << at).sum()
        };
        Some(self.inputs.iter().map(byte).collect())
    }

    /// The first words change an eighth, a quarter and a half of the start's bytes. The rest change them all.
    fn draw_inputs(&mut self) {
        for input in &self.inputs {
            for word in 0..WORDS {
                let choice = self.rng.u32(..);
                let block = &self.samples[input.samples][choice as usize % SAMPLE_BLOCKS];
                let changed = (word..3).fold(u64::MAX, |lanes, _| lanes & self.rng.u64(..));
                for (at, place) in input.places.iter().enumerate() {
                    if let Some(place) = *place {
                        let kept = if input.start >> at & 1 == 1 { !changed } else { 0 };
                        self.values[place][word] = block[at].rotate_left(choice >> 16) & changed | kept;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn read(values: &[Lanes], bit: Bit) -> Lanes {
    let flip = u64::from(bit.is_negated()).wrapping_neg();
    let lanes = &values[bit.gate()];
    std::array::from_fn(|word| lanes[word] ^ flip)
}

#[inline(always)]
fn combine(a: Lanes, b: Lanes, c: Lanes, gate: impl Fn(u64, u64, u64) -> u64) -> Lanes {
    std::array::from_fn(|word| gate(a[word], b[word], c[word]))
}

fn sample(set: ByteSet, rng: &mut Rng) -> [Block; SAMPLE_BLOCKS] {
    let members: Vec<u8> = set.iter().collect();
    std::array::from_fn(|_| {
        let bytes: [u8; 64] = std::array::from_fn(|_| rng.choice(&members).copied().unwrap_or(0));
        std::array::from_fn(|at| bytes.iter().fold(0, |lanes, byte| lanes << 1 | u64::from(byte >> at & 1)))
    })
}
