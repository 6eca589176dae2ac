//! The portfolio on fake executors, whose steps cost what a test says.

use super::*;
use anabranch_results::Reason;

const WORK_PER_STEP: u64 = 100_000;

#[derive(Default)]
struct FakeContext {
    work: [u64; 2],
    /// Whether each step finds a new edge.
    discovers: bool,
    is_claimed: bool,
    /// What the primary executor's steps say beside their work.
    primary_step: Step,
}

impl Context for FakeContext {
    /// So many steps.
    type Input = usize;

    fn work(&self) -> u64 {
        self.work.iter().sum()
    }

    fn progress(&self) -> (u64, u64, u64) {
        Default::default()
    }

    fn synchronize(&mut self) {}

    fn publish_base(&mut self) {}

    fn statistics(&self) -> Statistics {
        Statistics::default()
    }
}

impl PortfolioContext for FakeContext {
    fn work_at_last_discovery(&self) -> u64 {
        if self.discovers { self.work() } else { 0 }
    }

    fn covered_edges(&self) -> usize {
        0
    }

    fn has_input(&self) -> bool {
        true
    }

    fn bound_lone_queries(&mut self, _: bool) {}

    fn claim(&mut self, _: ExecutorId) -> Option<Vec<usize>> {
        (!std::mem::replace(&mut self.is_claimed, true)).then(|| vec![1_000_000])
    }
}

struct Fake {
    id: ExecutorId,
    steps_left: usize,
}

impl Executor<FakeContext> for Fake {
    fn step(&mut self, context: &mut FakeContext, _: u32) -> Result<Step, Error> {
        self.steps_left -= 1;
        context.work[self.id.index()] += WORK_PER_STEP;
        let step = if self.id == ExecutorId::PRIMARY { context.primary_step } else { Step::default() };
        Ok(Step { work: WORK_PER_STEP, ..step })
    }

    fn add_input(&mut self, _: &mut FakeContext, steps: usize) {
        self.steps_left += steps;
    }

    fn loads(&self) -> Loads {
        Load { states: self.steps_left, is_needed: self.steps_left > 0 }.of(self.id)
    }

    fn export(&mut self, _: &mut FakeContext, _: ExecutorId, _: Choice, _: Deliver) -> Result<(), Error> {
        unreachable!("these tests make no jobs")
    }

    fn import(&mut self, _: &mut FakeContext, label: Label, _: &[u8]) -> Result<(), Error> {
        self.steps_left += label.load.states;
        Ok(())
    }

    fn report(&self, context: &FakeContext, statistics: &mut Statistics) {
        if self.id == ExecutorId::PRIMARY {
            statistics.reasons[0].add(Reason::Unsupported, None, context.work[0] / WORK_PER_STEP);
        }
    }
}

fn portfolio(primary_steps: usize) -> Portfolio<'static, FakeContext> {
    let primary = Box::new(Fake { id: ExecutorId::PRIMARY, steps_left: primary_steps });
    Portfolio::new(primary, |_| Box::new(Fake { id: ExecutorId::SECONDARY, steps_left: 0 }), 100)
}

fn merging(widest_state: f64) -> FakeContext {
    FakeContext { primary_step: Step { is_merging: true, widest_state, ..Step::default() }, ..FakeContext::default() }
}

fn run(portfolio: &mut Portfolio<FakeContext>, context: &mut FakeContext, steps: u64) {
    (0..steps).for_each(|_| _ = portfolio.step(context, u32::MAX).unwrap());
}

/// The secondary executor's work for each unit of the primary's, in a long run.
fn share(mut context: FakeContext) -> f64 {
    run(&mut portfolio(1_000_000), &mut context, 100_000);
    context.work[1] as f64 / context.work[0] as f64
}

#[test]
fn a_primary_executor_that_does_not_merge_runs_alone() {
    assert_eq!(share(FakeContext::default()), 0.0);
}

#[test]
fn merging_has_a_head_start() {
    let (mut portfolio, mut context) = (portfolio(1000), merging(1.0));
    run(&mut portfolio, &mut context, HEAD_START / WORK_PER_STEP + 1);
    assert_eq!(context.work[1], 0);
    run(&mut portfolio, &mut context, 1);
    assert_eq!(context.work[1], WORK_PER_STEP);
}

#[test]
fn the_secondary_executor_gets_most_while_it_may_be_of_use_and_never_all() {
    let is_near = |share: f64, expected: f64| (share / expected - 1.0).abs() < 0.02;
    assert!(is_near(share(merging(1.0)), 5.0));
    assert!(share(FakeContext { discovers: true, ..merging(1e9) }) > 4.5);
    let mut searching = merging(1e9);
    searching.primary_step.search_work = WORK_PER_STEP;
    assert!((1.0..1.5).contains(&share(searching)));
    assert!(is_near(share(merging(1e9)), 0.125));
}

#[test]
fn the_secondary_executor_has_its_share_before_a_postponed_query() {
    let (mut portfolio, mut context) = (portfolio(1000), FakeContext::default());
    context.primary_step.postponed_work = Some(10 * WORK_PER_STEP);
    run(&mut portfolio, &mut context, 71);
    assert_eq!(context.work, [WORK_PER_STEP, 70 * WORK_PER_STEP]);
}

#[test]
fn the_secondary_executor_inherits_the_reasons_from_before_its_start() {
    let (mut portfolio, mut context, mut statistics) = (portfolio(1000), merging(1.0), Statistics::default());
    run(&mut portfolio, &mut context, 500);
    portfolio.report(&context, &mut statistics);
    let [primary, secondary] = ExecutorId::EXHAUSTIVE.map(|id| statistics.reasons[id.index()].entries[0].states);
    assert_eq!((primary, secondary), (context.work[0] / WORK_PER_STEP, HEAD_START / WORK_PER_STEP + 1));
}

#[test]
fn a_worker_that_has_lost_the_claim_runs_the_secondary_executor_only_on_jobs() {
    let (mut portfolio, mut context) = (portfolio(100), FakeContext { is_claimed: true, ..merging(1.0) });
    run(&mut portfolio, &mut context, 100);
    assert_eq!((context.work[1], portfolio.loads()), (0, Loads::default()));
    let label = Label { executor: ExecutorId::SECONDARY, load: Load { states: 7, is_needed: true } };
    portfolio.import(&mut context, label, &[]).unwrap();
    run(&mut portfolio, &mut context, 7);
    let mut shared_work = 0;
    portfolio.balance(&mut shared_work);
    assert_eq!((context.work[1], shared_work), (7 * WORK_PER_STEP, 6 * WORK_PER_STEP));
}
