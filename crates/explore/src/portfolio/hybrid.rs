//! An executor that can finish the proof, beside a fuzzer and a concolic executor that only add to the corpus.

use super::rewards::{Aim, MEMBERS, PROOF, Rewards};
use super::{Member, PortfolioContext};
use anabranch_results::Reason;
use anabranch_runtime::{Choice, Deliver, Error, Executor, ExecutorId, Label, Loads, Statistics, Step};

/// A member runs for so much work before the next is chosen.
const TURN: u64 = 200_000;
/// The work that the proof does alone. The fuzzer takes about a tenth of that to get going.
const HEAD_START: u64 = 30_000_000;
const FUZZER: usize = 1;

pub struct HybridPortfolio<'a, C> {
    /// The proof, the fuzzer, and the concolic executor if there is one.
    members: Vec<Member<'a, C>>,
    rewards: Rewards,
    aim: Aim,
    /// Whether this worker has tried to start the fuzzer.
    has_claimed: bool,
    /// The work of the proof before that.
    head_start: u64,
    turn: Turn,
}

#[derive(Default)]
struct Turn {
    member: usize,
    work: u64,
    gain: usize,
}

impl<'a, C: PortfolioContext> HybridPortfolio<'a, C> {
    pub fn new(members: Vec<Member<'a, C>>, aim: Aim) -> Self {
        let head_start = match aim {
            Aim::Growth(_) => HEAD_START,
            Aim::Open => HEAD_START / 8 * 7,
            _ => 0,
        };
        Self { members, rewards: Rewards::new(aim), aim, has_claimed: false, head_start, turn: Turn::default() }
    }

    fn owner(&mut self, executor: ExecutorId) -> &mut Member<'a, C> {
        &mut self.members[if executor == ExecutorId::FUZZER { FUZZER } else { PROOF }]
    }

    fn has_work(&self, member: usize) -> bool {
        member < self.members.len() && self.members[member.min(FUZZER)].loads().iter().any(|load| load.states > 0)
    }

    fn next_turn(&mut self, context: &mut C) {
        let Turn { member, work, gain } = self.turn;
        self.rewards.note(member, work, gain);
        self.rewards.note_waiting(self.members[PROOF].loads().iter().map(|load| load.states).max().unwrap_or(0));
        self.rewards.pass(member, TURN.saturating_sub(work));
        let has_work: [bool; MEMBERS] = std::array::from_fn(|member| self.has_work(member));
        self.turn = Turn { member: self.rewards.choose(has_work), ..Turn::default() };
        context.bound_lone_queries(self.aim == Aim::Open || self.rewards.favours_coverage());
    }
}

impl<C: PortfolioContext> Executor<C> for HybridPortfolio<'_, C> {
    fn step(&mut self, context: &mut C, instructions: u32) -> Result<Step, Error> {
        if !self.has_claimed && self.head_start >= HEAD_START && context.has_input() {
            self.has_claimed = true;
            context
                .claim(ExecutorId::FUZZER)
                .into_iter()
                .flatten()
                .take(1)
                .for_each(|it| self.members[FUZZER].add_input(context, it));
            self.next_turn(context);
        } else if self.turn.work >= TURN || !self.has_work(self.turn.member) {
            self.next_turn(context);
        }
        let covered = context.covered_edges();
        let mut step = self.members[self.turn.member].step(context, instructions)?;
        self.head_start += step.work;
        (self.turn.work, self.turn.gain) =
            (self.turn.work + step.work, self.turn.gain + context.covered_edges() - covered);
        if step.work == 0 {
            self.next_turn(context);
        }
        step.stop = step.stop.or(self.rewards.is_in_vain().then_some(Reason::MaxTime));
        Ok(step)
    }

    fn add_input(&mut self, context: &mut C, input: C::Input) {
        context.bound_lone_queries(!matches!(self.aim, Aim::Proof | Aim::Bounded | Aim::Script));
        self.members[PROOF].add_input(context, input);
    }

    fn loads(&self) -> Loads {
        let (mut loads, index) = (self.members[PROOF].loads(), ExecutorId::FUZZER.index());
        loads[index] = self.members[FUZZER].loads()[index];
        loads
    }

    fn export(&mut self, context: &mut C, executor: ExecutorId, choice: Choice, deliver: Deliver) -> Result<(), Error> {
        self.owner(executor).export(context, executor, choice, deliver)
    }

    fn import(&mut self, context: &mut C, label: Label, bytes: &[u8]) -> Result<(), Error> {
        self.owner(label.executor).import(context, label, bytes)
    }

    fn report(&self, context: &C, statistics: &mut Statistics) {
        let count = if self.has_work(FUZZER) { MEMBERS } else { 1 };
        self.members.iter().take(count).for_each(|member| member.report(context, statistics));
    }

    fn wind_up(&mut self, context: &mut C) -> Result<(), Error> {
        self.members[PROOF].wind_up(context)
    }

    fn balance(&mut self, shared_work: &mut u64) {
        self.members[PROOF].balance(shared_work);
    }

    fn discard(self: Box<Self>) {
        self.members.into_iter().for_each(Executor::discard);
    }
}
