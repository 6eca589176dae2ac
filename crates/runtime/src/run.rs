//! A whole run, from its last checkpoint to its verdict.

use crate::checkpoint::{Checkpointer, ResumePoint};
use crate::cluster::{self, Cluster};
use crate::coordinator::{Coordinator, Ended};
use crate::corpus::{Corpus, CorpusIndex, Observer, Sink};
use crate::error::Error;
use crate::executor::Workload;
use crate::job::{ExecutorId, Load, SpillDirectory};
use crate::journal::Entry;
use crate::limits::Limits;
use crate::pool::{End, JobPool, WorkerStatus};
use crate::reasons::Reasons;
use crate::shared::Shared;
use crate::statistics::Statistics;
use crate::worker;
use anabranch_results::{Reason, Summary, Test};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// What a run needs of its caller.
pub struct Host<'a> {
    pub observer: &'a mut dyn Observer,
    /// Whether a test runs out of time natively.
    pub times_out: &'a (dyn Fn(&Test) -> bool + Sync),
    /// Where jobs are saved, and go when memory is short. It is of no more use once nothing is left to resume.
    pub folder: PathBuf,
    /// The tests and bugs from before the run was resumed.
    pub so_far: Summary,
    /// If there is one, it does the work, and this machine only starts the program.
    pub cluster: Option<&'a mut dyn Cluster>,
    /// If the run explores other inputs than one that has just ended, and adds to its corpus and its figures.
    pub earlier: Option<Finished>,
}

pub struct Finished {
    /// The run is complete if there are none.
    pub reasons: Reasons,
    /// Whether an executor has run out of work.
    pub is_exhausted: bool,
    /// How long it had explored when it began this time.
    pub seconds_before: f64,
    pub statistics: Statistics,
    pub corpus: CorpusIndex,
}

/// Explores until one executor has accounted for all inputs, or a limit is reached.
pub fn run(workload: &impl Workload, limits: &Limits, host: Host) -> Result<Finished, Error> {
    let (directory, identity) = (SpillDirectory::new(host.folder), || workload.identity());
    let mut checkpointer = limits.saves.then(|| Checkpointer::new(&directory, &identity));
    let opened = checkpointer.as_mut().map(|it| it.open(&host.so_far)).transpose()?;
    let (mut resumed, journal) = opened.map_or((ResumePoint::default(), None), |(resumed, it)| (resumed, Some(it)));
    if let Some(Finished { statistics, corpus, .. }) = host.earlier {
        (resumed.snapshot.statistics, resumed.corpus) = (statistics, corpus);
    }
    resumed.notice.inspect(|why| host.observer.starts_again(why));
    let mut corpus = Corpus::new(resumed.corpus, Sink::Folder(host.observer, journal));
    corpus.earlier_inputs = resumed.earlier.iter().map(Entry::input_hash).collect();
    corpus.seconds_before = resumed.snapshot.statistics.figures.seconds.explore;

    let mut pool = JobPool::default();
    pool.workers = vec![WorkerStatus::default(); if host.cluster.is_some() { 1 } else { limits.jobs.max(1) }];
    // The first worker answers for all inputs until it has reported.
    let loads = Load { states: 1, is_needed: resumed.base.is_none() }.of(ExecutorId::PRIMARY);
    pool.workers[0] = WorkerStatus { has_begun: true, loads, ..WorkerStatus::default() };
    pool.started = ExecutorId::ALL.map(|id| id == ExecutorId::PRIMARY || resumed.snapshot.started[id.index()]);
    (pool.may_start, pool.inherited) = (pool.started.map(|started| !started), resumed.snapshot.statistics);
    resumed.snapshot.jobs.into_iter().for_each(|job| pool.push(job));

    let mut shared = Shared::new(limits, &directory, corpus, pool);
    shared.earlier_tests = resumed.earlier.into_iter().map(|entry| (entry.shape, entry.input)).collect();
    (shared.times_out, shared.base) = (host.times_out, resumed.base.map(Into::into).unwrap_or_default());
    let (cluster, lines_total) = (host.cluster.map(Mutex::new), workload.lines_total());
    let coordinator =
        Coordinator { shared: &shared, checkpointer: checkpointer.as_mut(), time_slice: None, lines_total };
    let Ended { end, snapshot, mut statistics } = coordinator.run(|handle| match &cluster {
        Some(cluster) => cluster::lead(workload, handle, *cluster.lock().unwrap_or_else(PoisonError::into_inner)),
        None => worker::work(workload, handle),
    });

    let (exhausted, mut all_reasons) = (shared.pool().exhausted(), std::mem::take(&mut statistics.reasons));
    let mut reasons = std::mem::take(&mut all_reasons[exhausted.unwrap_or(ExecutorId::PRIMARY).index()]);
    match end {
        End::Failed(error) => return Err(error),
        _ if exhausted.is_some() => {}
        End::Exhausted | End::TimeSliceOver => return Err(Error::Fault("the run has ended with states left".into())),
        End::Stopped(reason) => {
            reasons.add(reason, None, shared.pool().load(ExecutorId::PRIMARY).states as u64);
            all_reasons.into_iter().for_each(|others| reasons.include(others));
            checkpointer.as_mut().map_or(Ok(()), |checkpointer| shared.save(checkpointer, snapshot))?;
        }
    }
    if reasons.entries.is_empty() && !statistics.has_real_path {
        reasons.add(Reason::Vacuous, None, 0);
    }
    let mut corpus = shared.corpus();
    let (seconds_before, corpus) = (corpus.seconds_before, std::mem::take(&mut corpus.index));
    Ok(Finished { reasons, is_exhausted: exhausted.is_some(), seconds_before, statistics, corpus })
}
