//! One job of a cluster, in a process of its own.

use super::{Json, Report, Request, Results, SetUp, open, seal};
use crate::crew::{Crew, End, Ended, Parting, Pool, Seat, Shift};
use crate::jobs::{Job, Parcel, Side};
use crate::ledger::{Ledger, Sink};
use crate::saved::Shelf;
use crate::{Error, Options, programs};
use anabranch_ir::Program;
use anabranch_results::Test;
use std::sync::{Arc, Mutex};

/// Runs a request, and returns its report.
pub fn work(set_up: &[u8], request: &[u8], max_memory: Option<u64>) -> Vec<u8> {
    let report: Report = match run(set_up, request, max_memory) {
        Ok((results, rest)) => (Json(Ok(results)), rest),
        Err(error) => (Json(Err((matches!(error, Error::Fault(_)), error.to_string()))), Vec::new()),
    };
    seal(&report)
}

fn run(set_up: &[u8], request: &[u8], max_memory: Option<u64>) -> Result<(Results, Vec<Parcel>), Error> {
    let SetUp { options: Json(options), programs, base, earlier } = open(set_up)?;
    let (Json(terms), parcel): Request = open(request)?;
    if let Some(absent) = options.script.iter().flat_map(|it| &it.views).find(|folder| !folder.is_dir()) {
        let need = "each machine needs a script's modules at the same paths";
        return Err(Error::Input(format!("a machine of the cluster lacks {}; {need}", absent.display())));
    }
    let programs = programs.iter().map(|bytes| Program::decode(bytes).map(Arc::new));
    let programs: Vec<_> = programs.collect::<Result<_, _>>().map_err(|error| Error::Input(error.to_string()))?;
    let (program, others) = programs.split_first().ok_or_else(|| Error::Fault("a job has no program".into()))?;
    let options = Options {
        programs: others.iter().map(|other| (Default::default(), other.clone())).collect(),
        max_time: terms.max_time,
        max_memory: options.max_memory.into_iter().chain(max_memory).min(),
        ..options
    };

    let (job, mut pool) = (Job::from(parcel), Pool::default());
    (pool.seats, pool.may_scout, pool.keeps_spare) = (vec![Seat::default()], terms.may_scout, true);
    pool.is_open = Side::BOTH.map(|side| side == job.label.side);
    pool.push(job.into());
    let (scratch, suspects) = (tempfile::tempdir()?, Mutex::new(Vec::new()));
    let suspect = |test: &Test| {
        suspects.lock().into_iter().for_each(|mut all| all.push(test.clone()));
        false
    };
    let (images, shelf) = (programs::images(program, &options), Shelf::new(scratch.path().to_owned()));
    let mut crew = Crew::new(&options, &shelf, Ledger::new(terms.known, Sink::Head(Vec::new())), pool);
    (crew.earlier, crew.times_out, crew.parting) = (earlier, &suspect, Parting::Returned(terms.pieces));
    crew.twigs = terms.twigs.into();
    crew.publish_base(base);
    let shift = Shift { images: &images, saver: None, cluster: None, slice: Some(terms.slice), lines_total: 0 };
    let Ended { end, snapshot, account } = crew.work(shift);
    if let End::Failed(error) = end {
        return Err(error);
    }
    let findings =
        if let Sink::Head(findings) = &mut crew.ledger().sink { std::mem::take(findings) } else { Vec::new() };
    let suspects = suspects.lock().map(|all| all.clone()).unwrap_or_default();
    let results = Results { findings, suspects, account, has_sent_scouts: terms.may_scout && snapshot.has_scouts };
    Ok((results, snapshot.jobs.iter().map(|job| job.parcel()).collect::<Result<_, _>>()?))
}
