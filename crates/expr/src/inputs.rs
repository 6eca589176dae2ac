//! Which input bytes an expression mentions.

use rustc_hash::FxHashSet;

use crate::{Expr, Op};

/// The span of the inputs, and the exact set when the span is short.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    first: u32,
    last: u32,
    /// Bit `i` stands for input `first + i`. Zero if there are no inputs, or if they span more than 64.
    members: u64,
}

impl Inputs {
    const NONE: Inputs = Inputs { first: u32::MAX, last: 0, members: 0 };

    pub(crate) fn of(op: Op, operands: &[&Expr]) -> Inputs {
        match op {
            Op::Input(index) => Inputs { first: index, last: index, members: 1 },
            _ => operands.iter().fold(Inputs::NONE, |all, operand| all.union(operand.0.inputs)),
        }
    }

    fn is_empty(self) -> bool {
        self.first > self.last
    }

    fn union(self, other: Inputs) -> Inputs {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let (first, last) = (self.first.min(other.first), self.last.max(other.last));
        let members = match last - first < u64::BITS {
            true => self.members << (self.first - first) | other.members << (other.first - first),
            false => 0,
        };
        Inputs { first, last, members }
    }

    fn listed(self) -> impl Iterator<Item = u32> {
        let mut rest = self.members;
        std::iter::from_fn(move || {
            let offset = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(self.first + offset)
        })
    }
}

impl Expr {
    /// The input byte, if there is exactly one.
    #[inline]
    pub fn single_input(&self) -> Option<u32> {
        (self.0.inputs.members == 1).then_some(self.0.inputs.first)
    }

    /// The lowest and the highest input, unless this is a constant.
    #[inline]
    pub fn input_span(&self) -> Option<(u32, u32)> {
        (!self.0.inputs.is_empty()).then_some((self.0.inputs.first, self.0.inputs.last))
    }

    /// The inputs in increasing order, if they lie so close together that no traversal is needed.
    #[inline]
    pub fn nearby_inputs(&self) -> Option<impl Iterator<Item = u32> + use<>> {
        let inputs = self.0.inputs;
        (inputs.members != 0 || inputs.is_empty()).then(|| inputs.listed())
    }

    /// The inputs in increasing order.
    pub fn inputs(&self) -> Vec<u32> {
        if let Some(inputs) = self.nearby_inputs() {
            return inputs.collect();
        }
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            match expr.nearby_inputs() {
                Some(inputs) => found.extend(inputs),
                None if seen.insert(expr.fingerprint()) => pending.extend(expr.operands()),
                None => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
