//! A whole run on this machine, from what was saved to the verdict.

use crate::account::Account;
use crate::cluster::Cluster;
use crate::crew::{Crew, End, Ended, Parting, Pool, Seat, Shift};
use crate::gaps::Gaps;
use crate::jobs::{Load, Side};
use crate::ledger::{Ledger, Sink};
use crate::merging::MOST_HOT;
use crate::saved::{EarlierTests, Entry, Outset, Saver, Shelf};
use crate::{Error, Observer, Options, coverage, fixed, programs};
use anabranch_ir::Program;
use anabranch_results::{Coverage, Details, Summary, Test};
use std::path::PathBuf;

/// What a run needs of its caller.
pub struct Host<'a> {
    pub observer: &'a mut dyn Observer,
    /// Whether a test runs out of time natively.
    pub times_out: &'a (dyn Fn(&Test) -> bool + Sync),
    /// Where states are saved, and go when memory is short. It is of no more use once nothing is left to resume.
    pub folder: PathBuf,
    /// The tests and bugs from before the run was resumed.
    pub so_far: Summary,
    pub cluster: Option<&'a mut dyn Cluster>,
}

/// Explores a program until every path has ended or a budget is used up.
pub fn explore(program: &Program, options: &Options, host: Host) -> Result<(Summary, Details), Error> {
    let (images, shelf) = (programs::images(program, options), Shelf::new(host.folder));
    let mut saver = options.saves.then(|| Saver::new(&shelf, program, options));
    let opened = saver.as_mut().map(|saver| saver.open(&host.so_far)).transpose()?;
    let (outset, journal) = opened.map_or((Outset::default(), None), |(outset, journal)| (outset, Some(journal)));
    outset.notice.inspect(|why| host.observer.starts_again(why));

    let mut ledger = Ledger::new(outset.known, Sink::Folder(host.observer, journal));
    ledger.earlier_inputs = outset.earlier.iter().map(Entry::input_name).collect();
    ledger.seconds_before = outset.snapshot.account.figures.seconds.explore;
    let mut pool = Pool::default();
    pool.seats = vec![Seat::default(); if host.cluster.is_some() { 1 } else { options.jobs.max(1) }];
    // The first worker answers for all inputs until it has reported.
    let is_new = outset.base.is_none();
    pool.seats[0] =
        Seat { is_taken: true, loads: [Load { states: 1, is_needed: is_new }, Load::default()], ..Seat::default() };
    (pool.is_open, pool.may_scout) = ([true, outset.snapshot.has_scouts], !outset.snapshot.has_scouts);
    pool.inherited = outset.snapshot.account;
    outset.snapshot.jobs.into_iter().for_each(|job| pool.push(job));

    let mut crew = Crew::new(options, &shelf, ledger, pool);
    let input = |entry: Entry| (entry.shape, (0..).zip(entry.input).collect());
    crew.earlier = EarlierTests { inputs: outset.earlier.into_iter().map(input).collect() };
    (crew.times_out, crew.parting) = (host.times_out, if options.saves { Parting::Saved } else { Parting::Dropped });
    outset.base.into_iter().for_each(|base| crew.publish_base(base));

    let lines_total = coverage::lines_total(program);
    let cluster = host.cluster.map(|cluster| cluster as &mut dyn Cluster);
    let Ended { end, snapshot, mut account } =
        crew.work(Shift { images: &images, saver: saver.as_mut(), cluster, slice: None, lines_total });
    let (exhausted, left) = {
        let pool = crew.pool();
        (pool.exhausted_side(), pool.load(Side::Main).states)
    };
    let [mut gaps, scouts_gaps] = std::mem::take(&mut account.gaps);
    match (end, exhausted) {
        (End::Failed(error), _) => return Err(error),
        (_, Some(Side::Main)) => {}
        (_, Some(Side::Scouts)) => gaps = scouts_gaps,
        (End::Exhausted, None) => return Err(Error::Fault("the run has ended with states left".into())),
        (End::Stopped(reason), None) => {
            gaps.add(reason, None, left as u64);
            gaps.include(scouts_gaps);
            saver.as_mut().map_or(Ok(()), |saver| crew.save(saver, snapshot))?;
        }
    }
    if gaps.entries.is_empty() && !account.has_real_path {
        gaps.add("vacuous", None, 0);
    }
    let files = coverage::files(program, options, &account, &crew.ledger().known);
    let details = Details { files, spots: account.history.spots(), tree: account.history.tree() };
    let resumable = options.saves && exhausted.is_none();
    Ok((Summary { resumable, ..summary(&crew, account, gaps, lines_total) }, details))
}

fn summary(crew: &Crew, account: Account, gaps: Gaps, lines_total: u64) -> Summary {
    let (known, is_script) = (&crew.ledger().known, crew.options.script.is_some());
    let lines_total = if is_script { account.script_lines() } else { lines_total };
    let mut figures = account.figures;
    figures.hot_variables.truncate(MOST_HOT);
    Summary {
        complete: gaps.entries.is_empty(),
        incomplete_because: gaps.entries,
        bounds: fixed::bounds(account.fixed),
        suppressed: account.suppressed.into_iter().collect(),
        high_level_paths: is_script.then_some(known.high_level_paths),
        unwind: crew.options.merging.unwind,
        coverage: Coverage { lines: known.lines.names.len() as u64, lines_total },
        hot_spots: account.history.hot_spots(),
        tests: known.tests,
        bugs: known.bugs.clone(),
        ..figures
    }
}
