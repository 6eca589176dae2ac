//! A graph of Boolean gates that folds constants and shares equal gates.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bit(u32);

impl Bit {
    pub const FALSE: Bit = Bit(0);
    pub const TRUE: Bit = Bit(1);

    pub fn of_gate(gate: usize) -> Bit {
        Bit(2 * gate as u32)
    }

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }

    pub fn negated_if(self, negate: bool) -> Bit {
        Bit(self.0 ^ u32::from(negate))
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Bit {
        Bit(value.into())
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    Input,
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// The second operand if the first holds, else the third.
    Choice([Bit; 3]),
    Majority([Bit; 3]),
}

impl Gate {
    pub fn map(self, f: impl Fn(Bit) -> Bit) -> Gate {
        match self {
            Gate::False | Gate::Input => self,
            Gate::And(operands) => Gate::And(operands.map(f)),
            Gate::Xor(operands) => Gate::Xor(operands.map(f)),
            Gate::Choice(operands) => Gate::Choice(operands.map(f)),
            Gate::Majority(operands) => Gate::Majority(operands.map(f)),
        }
    }

    /// Its value in each of 64 lanes. An input has none, and gives zeros.
    #[inline(always)]
    pub fn apply(self, value: impl Fn(Bit) -> u64) -> u64 {
        match self {
            Gate::False | Gate::Input => 0,
            Gate::And([a, b]) => value(a) & value(b),
            Gate::Xor([a, b]) => value(a) ^ value(b),
            Gate::Choice([c, a, b]) => value(c) & value(a) | !value(c) & value(b),
            Gate::Majority([a, b, c]) => value(a) & value(b) | value(c) & (value(a) | value(b)),
        }
    }

    pub fn operands(&self) -> &[Bit] {
        match self {
            Gate::False | Gate::Input => &[],
            Gate::And(operands) | Gate::Xor(operands) => operands,
            Gate::Choice(operands) | Gate::Majority(operands) => operands,
        }
    }
}

pub(crate) struct Circuit {
    gates: Vec<Gate>,
    known: FxHashMap<Gate, Bit>,
    /// Scratch for `cone`, all false between calls.
    visited: Vec<bool>,
}

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit { gates: vec![Gate::False], known: FxHashMap::default(), visited: Vec::new() }
    }
}

impl Circuit {
    pub fn len(&self) -> usize {
        self.gates.len()
    }

    pub fn gate(&self, index: u32) -> Gate {
        self.gates[index as usize]
    }

    pub fn input(&mut self) -> Bit {
        self.gates.push(Gate::Input);
        Bit::of_gate(self.gates.len() - 1)
    }

    /// The same gate in this circuit, simplified.
    pub fn add_gate(&mut self, gate: Gate) -> Bit {
        match gate {
            Gate::False => Bit::FALSE,
            Gate::Input => self.input(),
            Gate::And([a, b]) => self.and(a, b),
            Gate::Xor([a, b]) => self.xor(a, b),
            Gate::Choice([c, a, b]) => self.choose(c, a, b),
            Gate::Majority([a, b, c]) => self.majority(a, b, c),
        }
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Bit::of_gate(self.gates.len() - 1)
        })
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        let (a, b) = (a.min(b), a.max(b));
        match a {
            _ if a == Bit::FALSE || a == !b => Bit::FALSE,
            _ if a == Bit::TRUE || a == b => b,
            _ => self.intern(Gate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let negate = a.is_negated() != b.is_negated();
        let [a, b] = [a.min(b), a.max(b)].map(|bit| bit.negated_if(bit.is_negated()));
        let plain = match a {
            Bit::FALSE => b,
            _ if a == b => Bit::FALSE,
            _ => self.intern(Gate::Xor([a, b])),
        };
        plain.negated_if(negate)
    }

    pub fn choose(&mut self, condition: Bit, a: Bit, b: Bit) -> Bit {
        match condition {
            _ if condition.is_negated() => self.choose(!condition, b, a),
            _ if condition == Bit::FALSE || a == b => b,
            _ if a == Bit::TRUE || a == condition => self.or(condition, b),
            _ if a == Bit::FALSE || a == !condition => self.and(!condition, b),
            _ if b == Bit::FALSE || b == condition => self.and(condition, a),
            _ if b == Bit::TRUE || b == !condition => self.or(!condition, a),
            _ if a == !b => self.xor(condition, b),
            _ => {
                let negate = a.is_negated();
                self.intern(Gate::Choice([condition, a.negated_if(negate), b.negated_if(negate)])).negated_if(negate)
            }
        }
    }

    pub fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let mut operands = [a, b, c];
        operands.sort_unstable();
        let [a, b, c] = operands;
        match a {
            _ if a == b || b == c => b,
            _ if a == !b => c,
            _ if b == !c => a,
            Bit::FALSE => self.and(b, c),
            Bit::TRUE => self.or(b, c),
            _ => {
                let negate = a.is_negated();
                self.intern(Gate::Majority(operands.map(|bit| bit.negated_if(negate)))).negated_if(negate)
            }
        }
    }

    /// The gates that `roots` depend on, each after its operands.
    pub fn cone(&mut self, roots: &[Bit]) -> Vec<u32> {
        self.visited.resize(self.gates.len(), false);
        let mut cone = Vec::new();
        let mut pending: Vec<_> = roots.iter().rev().map(|root| root.gate()).collect();
        while let Some(&gate) = pending.last() {
            match self.gates[gate].operands().iter().find(|operand| !self.visited[operand.gate()]) {
                Some(operand) => pending.push(operand.gate()),
                None => {
                    pending.pop();
                    if !std::mem::replace(&mut self.visited[gate], true) {
                        cone.push(gate as u32);
                    }
                }
            }
        }
        cone.iter().for_each(|&gate| self.visited[gate as usize] = false);
        cone
    }
}
