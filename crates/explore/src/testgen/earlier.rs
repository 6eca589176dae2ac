//! The tests that were written after the last checkpoint. Their paths end again in a resumed run, and must not get a
//! second test. A path has such a test if one of their inputs meets its condition.

use anabranch_expr::{Fingerprint, Model};
use anabranch_runtime::EarlierTest;
use anabranch_solver::PathCondition;
use rustc_hash::FxHashMap;

pub struct EarlierTests {
    /// The shape of each one's initial state, and its input.
    tests: Vec<(u64, Model)>,
    /// For each prefix of a path condition that was asked about, the tests that meet it. So each test is evaluated once
    /// for each constraint on its path, and not for each path.
    by_prefix: FxHashMap<Fingerprint, Box<[u32]>>,
}

impl EarlierTests {
    pub fn new(tests: &[EarlierTest]) -> Self {
        let test = |(shape, input): &EarlierTest| (*shape, (0..).zip(input.iter().copied()).collect());
        Self { tests: tests.iter().map(test).collect(), by_prefix: FxHashMap::default() }
    }

    pub fn find(&mut self, shape: impl FnOnce() -> u64, condition: &PathCondition) -> Option<Model> {
        let shape = (!self.tests.is_empty()).then(shape)?;
        let (mut prefix, model) = (Fingerprint::of(shape.into()), |at: u32| &self.tests[at as usize].1);
        let of_shape = (0..).zip(&self.tests).filter(|(_, test)| test.0 == shape).map(|(at, _)| at);
        self.by_prefix.entry(prefix).or_insert_with(|| of_shape.collect());
        let mut rest = condition.iter();
        while self.by_prefix[&prefix].len() > 1
            && let Some(constraint) = rest.next()
        {
            let longer = Fingerprint::of(prefix.bits()).then(constraint.fingerprint());
            if !self.by_prefix.contains_key(&longer) {
                let left =
                    self.by_prefix[&prefix].iter().copied().filter(|&at| constraint.eval(model(at)) != 0).collect();
                self.by_prefix.insert(longer, left);
            }
            prefix = longer;
        }
        self.by_prefix[&prefix].first().map(|&at| model(at)).filter(|model| rest.all(|it| it.eval(model) != 0)).cloned()
    }
}
