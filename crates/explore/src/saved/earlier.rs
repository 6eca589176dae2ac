//! The tests that were written after the frontier was last saved. Their paths end again in a resumed run, and must not
//! get a second test. A path has such a test if one of their inputs meets its condition.

use anabranch_expr::{Fingerprint, Model};
use anabranch_pack::packed;
use anabranch_solver::PathCondition;
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct EarlierTests {
    /// The shape of each one's launch, and its input.
    pub inputs: Vec<(u64, Model)>,
}

packed!(EarlierTests { inputs });

/// For each prefix of a path condition that was asked about, the tests that meet it. So each test is evaluated once for
/// each constraint on its path, and not for each path.
#[derive(Default)]
pub struct Sieve(FxHashMap<Fingerprint, Box<[u32]>>);

impl Sieve {
    pub fn find<'t>(&mut self, tests: &'t EarlierTests, shape: u64, condition: &PathCondition) -> Option<&'t Model> {
        if tests.inputs.is_empty() {
            return None;
        }
        let (mut prefix, model) = (Fingerprint::of(shape.into()), |at: u32| &tests.inputs[at as usize].1);
        let of_shape = (0..).zip(&tests.inputs).filter(|(_, test)| test.0 == shape).map(|(at, _)| at);
        self.0.entry(prefix).or_insert_with(|| of_shape.collect());
        let mut rest = condition.iter();
        while self.0[&prefix].len() > 1
            && let Some(constraint) = rest.next()
        {
            let longer = Fingerprint::of(prefix.bits()).then(constraint.fingerprint());
            if !self.0.contains_key(&longer) {
                let left = self.0[&prefix].iter().copied().filter(|&at| constraint.eval(model(at)) != 0).collect();
                self.0.insert(longer, left);
            }
            prefix = longer;
        }
        self.0[&prefix].first().map(|&at| model(at)).filter(|model| rest.all(|it| it.eval(model) != 0))
    }
}
