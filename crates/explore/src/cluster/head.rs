//! The head of a cluster. To the crew it is one worker, whose states are the jobs that are out.

use super::{Cluster, Json, Report, Request, SetUp, Terms, open, seal};
use crate::Error;
use crate::account::Account;
use crate::crew::{Crew, End, Leaving, Parting, Pool, Seat};
use crate::explorer::Explorer;
use crate::jobs::{Job, Load, Side};
use crate::ledger::{Finding, Known};
use crate::saved::Snapshot;
use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, atomic::Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);
/// How long a job runs while slots are free, so that it is soon divided, and while none is.
const SHORT_SLICE: Duration = Duration::from_millis(250);
const LONG_SLICE: Duration = Duration::from_secs(10);
/// The most jobs that the rest of one is divided into.
const MOST_PIECES: usize = 16;
/// How long the head waits for the jobs that the deadline has stopped.
const GRACE: Duration = Duration::from_secs(3);

struct Errand {
    job: Arc<Job>,
    may_scout: bool,
    sent: Instant,
}

struct Head<'c, 'a> {
    crew: &'a Crew<'a>,
    cluster: &'c mut dyn Cluster,
    out: BTreeMap<u64, Errand>,
    sent: u64,
    account: Account,
    has_scouts: bool,
    /// How long the next job may run. It doubles while all slots are busy.
    slice: Duration,
}

/// Lets the cluster explore what `explorer` has started.
pub(crate) fn lead(mut explorer: Explorer, cluster: &mut dyn Cluster) -> Result<Leaving, Error> {
    let crew = explorer.crew;
    explorer.publish_base();
    let Snapshot { jobs, account, .. } = explorer.snapshot(Parting::Returned(cluster.slots().max(1)))?;
    let others = crew.options.programs.iter().map(|(_, program)| &**program);
    let programs = std::iter::once(explorer.engine.image.program).chain(others).map(|program| program.encode());
    let set_up = SetUp {
        options: Json(crew.options.clone()),
        programs: programs.collect::<Result<_, _>>().map_err(|error| Error::Fault(error.to_string()))?,
        base: crew.base().unwrap_or_default().to_vec(),
        earlier: crew.earlier.clone(),
    };
    explorer.discard();
    cluster.set_up(&seal(&set_up)).map_err(io::Error::other)?;
    for job in jobs {
        crew.pool().give(0, job.filed_on(crew.shelf)?);
    }
    let mut head =
        Head { crew, cluster, out: BTreeMap::new(), sent: 0, account, has_scouts: false, slice: SHORT_SLICE };
    while head.hand_out()? {
        head.collect(TICK)?;
    }
    let is_late = matches!(crew.pool().end, Some(End::Stopped("max-time")));
    let end = Instant::now() + GRACE;
    while is_late && !head.out.is_empty() && Instant::now() < end {
        head.collect(TICK)?;
    }
    head.report(&mut crew.pool());
    let tests = crew.ledger().known.tests;
    Ok(Leaving { part: Snapshot { tests, ..head.snapshot() }, account: head.account })
}

impl Head<'_, '_> {
    fn snapshot(&self) -> Snapshot {
        let jobs = self.out.values().map(|errand| errand.job.clone()).collect();
        Snapshot { jobs, has_scouts: self.has_scouts, account: self.account.clone(), tests: 0 }
    }

    fn report(&self, pool: &mut Pool) {
        let (mut loads, figures) = ([Load::default(); 2], &self.account.figures);
        self.out.values().for_each(|Errand { job, .. }| loads[job.label.side as usize].add(job.label.load));
        let (paths, instructions, script_lines) = (figures.paths, figures.instructions, self.account.script_lines());
        pool.seats[0] = Seat { is_taken: true, loads, paths, instructions, script_lines };
        pool.is_open[Side::Scouts as usize] |= self.has_scouts;
    }

    /// Fills the free slots. Returns whether the run goes on.
    fn hand_out(&mut self) -> Result<bool, Error> {
        let crew = self.crew;
        loop {
            let (slots, mut pool) = (self.cluster.slots().max(1), crew.pool());
            self.report(&mut pool);
            if pool.end.is_some() || pool.exhausted_side().is_some() {
                drop(pool);
                crew.end(End::Exhausted);
                return Ok(false);
            }
            if pool.is_owed_by(0) {
                pool.add_to_round(0, self.snapshot());
            }
            // The sides take turns.
            let mut sides = (0..2).map(|turn| Side::BOTH[(self.sent as usize + turn) % 2]);
            let Some(job) = sides.find_map(|side| pool.take_if(0, side, |_| self.out.len() < slots)) else {
                return Ok(true);
            };
            let free = slots.saturating_sub(self.out.len() + pool.jobs().count() + 1);
            let may_scout = job.label.side == Side::Main && std::mem::take(&mut pool.may_scout);
            drop(pool);
            self.slice = if free > 0 { SHORT_SLICE } else { self.slice };
            let terms = Terms {
                known: Known { reaches: Vec::new(), ..crew.ledger().known.clone() },
                twigs: self.account.history.room().min(crew.twigs.load(Ordering::Relaxed)) / slots,
                slice: self.slice,
                max_time: crew.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
                pieces: (2 * (free + 1)).min(MOST_PIECES),
                may_scout,
            };
            self.slice = self.slice.mul_f64(2f64.powf(1.0 / slots as f64)).min(LONG_SLICE);
            let request: Request = (Json(terms), job.parcel()?);
            self.sent += 1;
            self.out.insert(self.sent, Errand { job, may_scout, sent: Instant::now() });
            self.cluster.submit(self.sent, &seal(&request)).map_err(io::Error::other)?;
        }
    }

    fn collect(&mut self, time: Duration) -> Result<(), Error> {
        let crew = self.crew;
        let Some((id, bytes)) = self.cluster.wait(time).map_err(io::Error::other)? else { return Ok(()) };
        let Some(Errand { may_scout, sent, .. }) = self.out.remove(&id) else { return Ok(()) };
        let (Json(results), rest): Report = open(&bytes)?;
        let results =
            results.map_err(|(is_fault, what)| if is_fault { Error::Fault(what) } else { Error::Input(what) })?;
        results.findings.into_iter().try_for_each(|finding| crew.enter(finding))?;
        for test in results.suspects {
            let is_new = test.outcome.bug().is_some_and(|bug| !crew.ledger().known.bugs.iter().any(|it| it.is(bug)));
            if is_new && (crew.times_out)(&test) {
                crew.enter(Finding { test: Some(test), ..Finding::default() })?;
            }
        }
        for parcel in rest {
            let job = Job::from(parcel).filed_on(crew.shelf)?;
            crew.pool().give(0, job);
        }
        let shipping = sent.elapsed().as_secs_f64() - results.account.figures.seconds.explore;
        self.account.figures.jobs.seconds += shipping.max(0.0);
        self.account.add(results.account);
        self.has_scouts |= results.has_sent_scouts;
        crew.pool().may_scout |= may_scout && !results.has_sent_scouts;
        Ok(())
    }
}
