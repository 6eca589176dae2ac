//! How a hybrid portfolio divides its work between the proof, the fuzzer and the concolic executor.
//!
//! At first the proof has nearly all, so that a short one is hardly slower than it would be alone. While the other two
//! gain coverage they have most of it, and whichever member has lately gained most for its work gets more.

/// Work of about a second. Only gains after that show that the proof is not keeping up.
const TRIAL: u64 = 100_000_000;
/// The weights while the proof comes first.
const FOR_PROOF: [f64; MEMBERS] = [0.92, 0.06, 0.02];
/// The least weights while coverage comes first. The rest goes by recent gains.
const FOR_COVERAGE: [f64; MEMBERS] = [0.08, 0.55, 0.07];
/// What each member is credited with anyway. Where all have long found nothing, the cheapest runs have the best chance.
const PRIOR_GAINS: [f64; MEMBERS] = [0.0, 2.0, 0.0];
/// Coverage has stalled once the work has grown by this factor since the last gain: if the user has given the bounds,
/// and if not.
const STALLED: [u64; 2] = [3, 16];
/// A script's proof is out of reach if, after this work, so many states wait and their number has not begun to fall.
const LONG_TRIAL: u64 = 5 * TRIAL;
const MANY_STATES: usize = 200;
/// A gain fades by a factor of e while the work grows by this share of itself.
const MEMORY: f64 = 0.4;

pub const MEMBERS: usize = 3;
pub const PROOF: usize = 0;

/// What the user is after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Nothing but the verdict counts.
    Proof,
    /// The inputs within the user's own bounds.
    Bounded,
    /// The same for a script with a time limit, whose paths are too slow to get through many.
    Script,
    /// As much coverage as the time allows.
    Open,
    /// The same, after a smaller bound was proved. Without gains it ends after at least this much work.
    Growth(u64),
}

pub struct Rewards {
    aim: Aim,
    /// Of all members.
    work: u64,
    /// The work at the last gain of the fuzzer or the concolic executor, and at that of anyone.
    last_gain: u64,
    last_of_any: u64,
    /// Each member's work over its weight. The one that is furthest behind runs next.
    clocks: [f64; MEMBERS],
    recent_gains: [f64; MEMBERS],
    recent_work: [f64; MEMBERS],
    /// The states that wait for the proof, and the most that ever did.
    waiting: usize,
    most_waiting: usize,
}

impl Rewards {
    pub fn new(aim: Aim) -> Self {
        let (work, last_gain, last_of_any, clocks, recent_gains, recent_work) = Default::default();
        Self { aim, work, last_gain, last_of_any, clocks, recent_gains, recent_work, waiting: 0, most_waiting: 0 }
    }

    pub fn note_waiting(&mut self, states: usize) {
        (self.waiting, self.most_waiting) = (states, self.most_waiting.max(states));
    }

    fn is_proof_out_of_reach(&self) -> bool {
        self.work > LONG_TRIAL && self.waiting >= MANY_STATES.max(self.most_waiting / 4 * 3)
    }

    pub fn favours_coverage(&self) -> bool {
        match self.aim {
            Aim::Proof => false,
            Aim::Growth(_) => true,
            Aim::Script if self.is_proof_out_of_reach() => self.work < STALLED[1] * self.last_of_any.max(LONG_TRIAL),
            Aim::Bounded | Aim::Script => self.last_gain > TRIAL && self.work < STALLED[0] * self.last_gain,
            Aim::Open => self.work > TRIAL / 2 && self.work < STALLED[1] * self.last_gain,
        }
    }

    /// Whether a larger bound has stopped covering new code.
    pub fn is_in_vain(&self) -> bool {
        matches!(self.aim, Aim::Growth(least) if self.work > least.max(TRIAL).max(STALLED[1] * self.last_of_any))
    }

    fn weight(&self, member: usize) -> f64 {
        if !self.favours_coverage() {
            return FOR_PROOF[member];
        }
        let rate = |member: usize| (self.recent_gains[member] + PRIOR_GAINS[member]) / (self.recent_work[member] + 1.0);
        let (all, rest) = ((0..MEMBERS).map(rate).sum::<f64>(), 1.0 - FOR_COVERAGE.iter().sum::<f64>());
        FOR_COVERAGE[member] + if all > 0.0 { rest * rate(member) / all } else { 0.0 }
    }

    /// A member has done some work, and has covered so many new edges with it.
    pub fn note(&mut self, member: usize, work: u64, gain: usize) {
        self.work += work;
        let fading = (-(work as f64) / (MEMORY * self.work as f64 + 1.0)).exp();
        self.recent_gains.iter_mut().chain(&mut self.recent_work).for_each(|it| *it *= fading);
        (self.recent_gains[member], self.recent_work[member]) =
            (self.recent_gains[member] + gain as f64, self.recent_work[member] + work as f64);
        if gain > 0 {
            (self.last_of_any, self.last_gain) = (self.work, if member == PROOF { self.last_gain } else { self.work });
        }
        self.pass(member, work);
    }

    /// Moves a member's clock on as if it had done this work.
    pub fn pass(&mut self, member: usize, work: u64) {
        self.clocks[member] += work as f64 / self.weight(member);
    }

    /// A member without work saves up no time.
    pub fn choose(&mut self, has_work: [bool; MEMBERS]) -> usize {
        // A larger bound may be proved at once, and only the others can tell whether there is more beyond it.
        let must_wait = matches!(self.aim, Aim::Growth(_)) && self.work < TRIAL / 2 && has_work[1..].contains(&true);
        let is_ready = |&member: &usize| has_work[member] && !(member == PROOF && must_wait);
        let next =
            (0..MEMBERS).filter(is_ready).min_by(|&a, &b| self.clocks[a].total_cmp(&self.clocks[b])).unwrap_or(PROOF);
        let now = self.clocks[next];
        self.clocks.iter_mut().for_each(|clock| *clock = clock.max(now));
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The proof's share of ten seconds of work, in which `gains` says who covers an edge with a step.
    fn share_of_proof(aim: Aim, gains: impl Fn(usize, u64) -> bool) -> f64 {
        let (mut rewards, mut own) = (Rewards::new(aim), 0);
        while rewards.work < 10 * TRIAL {
            let member = rewards.choose([true; MEMBERS]);
            own += if member == PROOF { 100_000 } else { 0 };
            rewards.note(member, 100_000, gains(member, rewards.work).into());
        }
        own as f64 / rewards.work as f64
    }

    #[test]
    fn a_proof_keeps_nine_tenths_unless_the_others_go_on_gaining() {
        assert!(share_of_proof(Aim::Bounded, |_, work| work < TRIAL / 2) > 0.9);
        assert!(share_of_proof(Aim::Proof, |member, _| member != PROOF) > 0.9);
        assert!((0.08..0.25).contains(&share_of_proof(Aim::Bounded, |member, _| member != PROOF)));
    }

    #[test]
    fn a_script_turns_to_coverage_while_its_states_pile_up() {
        let favours_coverage = |aim, waiting: &[usize]| {
            let mut rewards = Rewards::new(aim);
            rewards.note(PROOF, 2 * LONG_TRIAL, 0);
            waiting.iter().for_each(|&states| rewards.note_waiting(states));
            rewards.favours_coverage()
        };
        assert!(favours_coverage(Aim::Script, &[500, 1000]));
        assert!(!favours_coverage(Aim::Script, &[1000, 500]) && !favours_coverage(Aim::Script, &[50, 100]));
        assert!(!favours_coverage(Aim::Bounded, &[500, 1000]));
    }

    #[test]
    fn the_member_that_gains_gets_more() {
        let [proof_gains, others_gain] =
            [true, false].map(|it| share_of_proof(Aim::Growth(0), |member, _| (member == PROOF) == it));
        assert!(proof_gains > 3.0 * others_gain && others_gain > 0.05, "{proof_gains} {others_gain}");
    }
}
