//! Executors that run side by side. This is the only place that shares out time between them. A [`HybridPortfolio`]
//! adds a fuzzer to an executor that proves, and a [`Portfolio`] is two that prove.
//!
//! A merged state goes deep slowly, since it waits for others and its queries are more expensive. So once merging has
//! had a head start, an unmerged executor starts on the same inputs. They share the corpus. Each accounts for all
//! inputs, so the run ends as soon as one has no state left. That bounds what merging can cost where it does not pay.

mod hybrid;
mod rewards;
mod shares;
#[cfg(test)]
mod tests;

use anabranch_results::Counter;
use anabranch_runtime::{
    Choice, Context, Deliver, Error, Executor, ExecutorId, Label, Load, Loads, Reasons, Statistics, Step,
};
pub use hybrid::HybridPortfolio;
pub use rewards::Aim;
use shares::Shares;

/// The work that the primary executor does alone, which is enough for most small programs.
const HEAD_START: u64 = 4_000_000; // Time at 1/4: 1.22 (worst 2.8); at 4x: 0.65 (worst 1.2); 7 runs.

/// What a portfolio needs of its worker.
pub trait PortfolioContext: Context {
    /// The work when an edge of the user's code was last taken for the first time.
    fn work_at_last_discovery(&self) -> u64;

    /// The inputs for an executor that starts later, unless another worker has started it.
    fn claim(&mut self, executor: ExecutorId) -> Option<Vec<Self::Input>>;

    /// How many edges the tests cover.
    fn covered_edges(&self) -> usize;

    /// Whether the program has asked for any input so far.
    fn has_input(&self) -> bool;

    /// Says whether another executor waits, so that a hard query is postponed even if it is the only one.
    fn bound_lone_queries(&mut self, bounds: bool);
}

pub type Member<'a, C> = Box<dyn Executor<C> + 'a>;

pub struct Portfolio<'a, C> {
    primary: Member<'a, C>,
    /// A small run never needs it, so it is made when it first has work.
    secondary: Option<Member<'a, C>>,
    make_secondary: fn(&mut C) -> Member<'a, C>,
    running: ExecutorId,
    /// What the primary executor had left out when the secondary started. Its inputs lack that too.
    inherited: Reasons,
    shares: Shares,
    /// The longest time slice while the two executors share this worker.
    slice: u32,
}

impl<'a, C: PortfolioContext> Portfolio<'a, C> {
    pub fn new(primary: Member<'a, C>, make_secondary: fn(&mut C) -> Member<'a, C>, slice: u32) -> Self {
        let (inherited, shares) = Default::default();
        Self { primary, secondary: None, make_secondary, running: ExecutorId::PRIMARY, inherited, shares, slice }
    }

    fn member(&mut self, context: &mut C, id: ExecutorId) -> &mut Member<'a, C> {
        match id {
            ExecutorId::PRIMARY => &mut self.primary,
            _ => self.secondary.get_or_insert_with(|| (self.make_secondary)(context)),
        }
    }

    fn waiting(&self) -> ExecutorId {
        if self.running == ExecutorId::PRIMARY { ExecutorId::SECONDARY } else { ExecutorId::PRIMARY }
    }

    fn start_secondary(&mut self, context: &mut C) {
        let inputs = context.claim(ExecutorId::SECONDARY);
        self.member(context, ExecutorId::SECONDARY);
        let Some(inputs) = inputs else { return };
        let mut statistics = context.statistics();
        self.primary.report(context, &mut statistics);
        self.inherited = std::mem::take(&mut statistics.reasons[ExecutorId::PRIMARY.index()]);
        self.running = ExecutorId::SECONDARY;
        inputs.into_iter().for_each(|input| self.member(context, ExecutorId::SECONDARY).add_input(context, input));
    }

    /// Decides which executor has the next step.
    fn schedule(&mut self, context: &mut C, step: &Step, waiting: Load) {
        let switches = match (self.running, &self.secondary) {
            (_, None) => {
                if step.postponed_work.is_some() || step.is_merging && context.work() > HEAD_START {
                    self.shares.start(step);
                    self.start_secondary(context);
                }
                false
            }
            (ExecutorId::PRIMARY, _) => {
                waiting.states > 0 && self.shares.after_primary(step, context.work(), context.work_at_last_discovery())
            }
            _ if waiting.states > 0 => self.shares.after_secondary(step),
            _ => {
                self.shares.note_idle(step);
                false
            }
        };
        if switches {
            self.running = self.waiting();
        }
    }
}

impl<C: PortfolioContext> Executor<C> for Portfolio<'_, C> {
    fn step(&mut self, context: &mut C, instructions: u32) -> Result<Step, Error> {
        let before = self.loads();
        if before[self.running.index()].states == 0 {
            self.running = self.waiting();
        }
        let (running, slice) =
            (self.running, self.secondary.as_ref().map_or(instructions, |_| instructions.min(self.slice)));
        let step = self.member(context, running).step(context, slice)?;
        self.shares.paths += if running == ExecutorId::SECONDARY { step.paths } else { 0 };
        let loads = self.loads();
        // An executor that has just run out of work may have ended the run.
        if loads[running.index()].is_needed || !before[running.index()].is_needed {
            self.schedule(context, &step, loads[self.waiting().index()]);
        }
        Ok(step)
    }

    fn add_input(&mut self, context: &mut C, input: C::Input) {
        self.primary.add_input(context, input);
    }

    fn loads(&self) -> Loads {
        let mut loads = self.primary.loads();
        let more = self.secondary.as_ref().map(|secondary| secondary.loads()).unwrap_or_default();
        loads.iter_mut().zip(more).for_each(|(load, more)| load.add(more));
        loads
    }

    fn export(&mut self, context: &mut C, executor: ExecutorId, choice: Choice, deliver: Deliver) -> Result<(), Error> {
        self.member(context, executor).export(context, executor, choice, deliver)
    }

    fn import(&mut self, context: &mut C, label: Label, bytes: &[u8]) -> Result<(), Error> {
        self.member(context, label.executor).import(context, label, bytes)
    }

    fn report(&self, context: &C, statistics: &mut Statistics) {
        self.primary.report(context, statistics);
        statistics.reasons[ExecutorId::SECONDARY.index()].add_all(&self.inherited);
        self.secondary.iter().for_each(|secondary| secondary.report(context, statistics));
        let paths = Counter { name: "scouted-paths".into(), count: self.shares.paths };
        statistics.figures.merging.extend(Some(paths).filter(|paths| paths.count > 0));
    }

    /// Unmerged states finish sooner, so they go first.
    fn wind_up(&mut self, context: &mut C) -> Result<(), Error> {
        self.secondary.iter_mut().chain([&mut self.primary]).try_for_each(|member| member.wind_up(context))
    }

    fn balance(&mut self, shared_work: &mut u64) {
        let both_have_work = ExecutorId::EXHAUSTIVE.iter().all(|id| self.loads()[id.index()].states > 0);
        self.shares.balance(shared_work, both_have_work);
    }

    fn discard(self: Box<Self>) {
        self.secondary.into_iter().chain([self.primary]).for_each(Executor::discard);
    }
}
