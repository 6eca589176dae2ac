//! A weighted random choice among items whose weights change.

use fastrand::Rng;

/// A complete binary tree of sums in an array: node `n` has the children `2n` and `2n + 1`, and the items are the
/// second half.
pub struct Weights {
    sums: Vec<u32>,
}

impl Weights {
    pub fn new() -> Self {
        Self { sums: vec![0; 2] }
    }

    pub fn set(&mut self, item: usize, weight: u32) {
        while item >= self.sums.len() / 2 {
            self.grow();
        }
        let mut node = self.sums.len() / 2 + item;
        let change = weight.wrapping_sub(self.sums[node]);
        while node > 0 {
            self.sums[node] = self.sums[node].wrapping_add(change);
            node /= 2;
        }
    }

    fn grow(&mut self) {
        let items = self.sums.len() / 2;
        self.sums.resize(4 * items, 0);
        self.sums.copy_within(items..2 * items, 2 * items);
        for node in (1..2 * items).rev() {
            self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1];
        }
    }

    /// `None` if all weights are zero.
    pub fn sample(&self, rng: &mut Rng) -> Option<usize> {
        let items = self.sums.len() / 2;
        let mut rest = (self.sums[1] > 0).then(|| rng.u32(..self.sums[1]))?;
        let mut node = 1;
        while node < items {
            node *= 2;
            if rest >= self.sums[node] {
                rest -= self.sums[node];
                node += 1;
            }
        }
        Some(node - items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_follow_the_weights() {
        let (mut weights, mut rng) = (Weights::new(), Rng::with_seed(1));
        assert_eq!(weights.sample(&mut rng), None);
        for (item, weight) in [(0, 1), (2, 9), (1, 3), (8, 6), (2, 0)] {
            weights.set(item, weight);
        }
        let mut counts = [0u32; 9];
        (0..10_000).for_each(|_| counts[weights.sample(&mut rng).unwrap()] += 1);
        assert_eq!(counts.map(|count| (count + 500) / 1000), [1, 3, 0, 0, 0, 0, 0, 0, 6]);
        assert_eq!(counts[2..8], [0; 6]);
    }
}
