//! One job of a cluster, in a process of its own.

use super::messages::{Json, Reply, Request, Results, SetUp, Terms, open, seal};
use crate::coordinator::{Coordinator, Ended};
use crate::corpus::{Corpus, Sink};
use crate::error::Error;
use crate::executor::Workload;
use crate::job::{ExecutorId, Job, ShippedJob, SpillDirectory};
use crate::journal::EarlierTest;
use crate::limits::Limits;
use crate::pool::{End, JobPool, WorkerStatus};
use crate::shared::{Leftovers, Shared};
use crate::worker;
use anabranch_results::Test;
use std::sync::Mutex;

pub struct RemoteJob {
    limits: Limits,
    base: Vec<u8>,
    earlier_tests: Vec<EarlierTest>,
    terms: Terms,
    job: Job,
}

/// What a job has found, and the work that it leaves.
pub struct Report(Results, Vec<ShippedJob>);

/// Answers one request of the head. `run` gets the bytes of [`Workload::encode`], and calls [`RemoteJob::run`].
pub fn serve(
    set_up: &[u8],
    request: &[u8],
    max_memory: Option<u64>,
    run: impl FnOnce(&[u8], RemoteJob) -> Result<Report, Error>,
) -> Vec<u8> {
    let report = || {
        let SetUp { limits: Json(limits), workload, base, earlier_tests } = open(set_up)?;
        let (Json(terms), job): Request = open(request)?;
        let max_memory = limits.max_memory.into_iter().chain(max_memory).min();
        let limits = Limits { max_time: terms.max_time, max_memory, ..limits };
        run(&workload, RemoteJob { limits, base, earlier_tests, terms, job: job.into() })
    };
    let reply: Reply = match report() {
        Ok(Report(results, rest)) => (Json(Ok(results)), rest),
        Err(error) => (Json(Err((matches!(error, Error::Fault(_)), error.to_string()))), Vec::new()),
    };
    seal(&reply)
}

impl RemoteJob {
    pub fn run(self, workload: &impl Workload) -> Result<Report, Error> {
        let (Self { limits, base, earlier_tests, terms, job }, mut pool) = (self, JobPool::default());
        (pool.workers, pool.may_start, pool.keeps_spare) = (vec![WorkerStatus::default()], terms.may_start, true);
        pool.started = ExecutorId::ALL.map(|id| id == job.label.executor);
        pool.push(job.into());
        let (scratch, suspects) = (tempfile::tempdir()?, Mutex::new(Vec::new()));
        let suspect = |test: &Test| {
            suspects.lock().into_iter().for_each(|mut all| all.push(test.clone()));
            false
        };
        let directory = SpillDirectory::new(scratch.path().to_owned());
        let mut shared = Shared::new(&limits, &directory, Corpus::new(terms.corpus, Sink::Head(Vec::new())), pool);
        (shared.earlier_tests, shared.times_out, shared.base) = (earlier_tests, &suspect, base.into());
        (shared.leftovers, shared.tree_room) = (Leftovers::Returned(terms.pieces), terms.tree_room.into());
        let time_slice = Some(terms.time_slice);
        let coordinator = Coordinator { shared: &shared, checkpointer: None, time_slice, lines_total: 0 };
        let Ended { end, snapshot, statistics } = coordinator.run(|handle| worker::work(workload, handle));
        if let End::Failed(error) = end {
            return Err(error);
        }
        let candidates = if let Sink::Head(all) = &mut shared.corpus().sink { std::mem::take(all) } else { Vec::new() };
        let suspects = suspects.lock().map(|all| all.clone()).unwrap_or_default();
        let started = std::array::from_fn(|index| terms.may_start[index] && snapshot.started[index]);
        let rest = snapshot.jobs.iter().map(|job| job.ship()).collect::<Result<_, _>>()?;
        Ok(Report(Results { candidates, suspects, statistics, started }, rest))
    }
}
