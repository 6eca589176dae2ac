//! Which runs are new. A *feature* is a counter together with the bucket that its count falls into.

/// Eight for each counter.
pub type Feature = u32;

/// The buckets are 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more.
#[inline]
fn bucket(count: u8) -> u32 {
    const BUCKETS: [u8; 256] = {
        let (mut buckets, mut count) = ([0; 256], 2);
        while count < 256 {
            buckets[count] = match count {
                ..4 => count as u8 - 1,
                4..64 => count.ilog2() as u8 + 1,
                64..128 => 6,
                _ => 7,
            };
            count += 1;
        }
        buckets
    };
    BUCKETS[count as usize].into()
}

#[derive(Default)]
pub struct Feedback {
    /// How many runs have had each feature.
    frequencies: Vec<[u32; 8]>,
}

#[derive(Default)]
pub struct Novelty {
    pub features: Vec<Feature>,
    /// The counters that no run had incremented before.
    pub counters: Vec<usize>,
}

pub fn counter_of(feature: Feature) -> usize {
    feature as usize / 8
}

pub fn has_all(counts: &[u8], features: &[Feature]) -> bool {
    features
        .iter()
        .all(|&feature| counts.get(counter_of(feature)).is_some_and(|&count| count > 0 && bucket(count) == feature % 8))
}

impl Feedback {
    /// Takes the counts of a run, and leaves zeros.
    pub fn take(&mut self, counts: &mut [u8]) -> Novelty {
        self.frequencies.resize(self.frequencies.len().max(counts.len()), [0; 8]);
        let mut novelty = Novelty::default();
        for (index, word) in counts.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let mut rest = u64::from_le_bytes(*word);
            if rest != 0 {
                *word = [0; 8];
            }
            while rest != 0 {
                let shift = rest.trailing_zeros() / 8 * 8;
                let (counter, bucket) = (8 * index + shift as usize / 8, bucket((rest >> shift) as u8));
                let frequencies = &mut self.frequencies[counter];
                if frequencies[bucket as usize] == 0 {
                    novelty.counters.extend((*frequencies == [0; 8]).then_some(counter));
                    novelty.features.push(8 * counter as u32 + bucket);
                }
                frequencies[bucket as usize] = frequencies[bucket as usize].saturating_add(1);
                rest &= !(0xff << shift);
            }
        }
        novelty
    }

    pub fn frequency(&self, feature: Feature) -> u32 {
        self.frequencies[counter_of(feature)][feature as usize % 8]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_new_once_for_each_bucket() {
        let mut feedback = Feedback::default();
        let mut is_new = |count: u8| {
            let mut counts = [0; 64];
            counts[13] = count;
            let novelty = feedback.take(&mut counts);
            assert_eq!((counts, novelty.counters.len()), ([0; 64], usize::from(count == 1)));
            !novelty.features.is_empty()
        };
        assert_eq!((0..=255).filter(|&count| is_new(count)).collect::<Vec<_>>(), [1, 2, 3, 4, 8, 16, 32, 128]);
    }
}
