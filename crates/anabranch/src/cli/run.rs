//! `anabranch run`: explores, prints each bug as it is found, and closes with the verdict.

use super::grammar::{Mode, Run, Search, Sitting, Tests};
use super::terminal::{self, StatusLine, complain, say};
use super::{FOUND, INCOMPLETE, SUCCESS};
use crate::recorder::Listener;
use crate::render::{Renderer, count, grouped};
use crate::session::{Earlier, Plan, Session};
use crate::{Error, bounds};
use anabranch_explore::{Argument, Merge, Merging, Order, Progress, Strategy};
use anabranch_results::{BugEntry, BugKind, Summary, Suppression, Test};

use clap::ArgMatches;
use std::{io, path::Path};

/// A message shows this many bytes of an input. `anabranch show DIR ID` shows all.
pub const LONGEST_INPUT: usize = 200;
/// The bound of `--mode bmc`, unless one is given.
const UNWIND: u32 = 32;

pub fn run(arguments: Run, matches: &ArgMatches) -> Result<u8, Error> {
    let sitting = arguments.sitting.clone();
    let session = plan(arguments, matches)?.prepare()?;
    session.skipped.iter().for_each(|line| complain(&format!("warning: {line}")));
    if sitting.quiet {
        return explore(&session, &sitting, None);
    }
    if !session.prepared.warnings.is_empty() {
        complain(session.prepared.warnings.trim_end());
    }
    let harness = &session.prepared.origin.harness;
    if let Some(bounds) = harness.bounds() {
        say(&format!("Testing {bounds}\n"));
    }
    if harness.abort_is_assumption() && session.options.disabled.contains(&BugKind::Abort) {
        say("This is a task in the style of SV-COMP, so abort() is no bug. --check abort makes it one.\n");
    }
    explore(&session, &sitting, None)
}

pub fn explore(session: &Session, sitting: &Sitting, earlier: Option<Earlier>) -> Result<u8, Error> {
    terminal::catch_interrupts(session.options.interrupt.clone())
        .map_err(|error| Error::fault(format!("cannot catch Ctrl-C: {error}")))?;

    let colour = terminal::has_colour(&io::stdout());
    let renderer = Renderer { run: Default::default(), folder: Default::default(), colour };
    let mut reporter = Reporter { renderer, status: StatusLine::unless(sitting.quiet), is_quiet: sitting.quiet };
    let result = session.explore(&mut reporter, earlier);
    let Reporter { renderer, status, .. } = reporter;
    drop(status);
    let (_, summary) = result.inspect_err(|error| {
        if error.is_fault() && renderer.folder.is_dir() {
            complain(&format!("The results so far are in {}", renderer.folder.display()));
        } else if error.is_passing() && session.options.saves && renderer.folder.is_dir() {
            complain(&format!("Once the error below is mended, go on with: {}", renderer.resume_command()));
        }
    })?;

    say(&if sitting.quiet { renderer.verdict(&summary) } else { renderer.summary(&summary) });
    let is_unused = |it: &&Suppression| !sitting.quiet && summary.suppressed.iter().all(|used| used.by != **it);
    for unused in session.options.suppressions.iter().filter(is_unused) {
        complain(&format!("warning: --suppress {} has met no bug", unused.to_string().replace(char::is_control, "?")));
    }
    if summary.complete && summary.paths == 1 && summary.tests == 1 && summary.bounds[0] == bounds::NO_INPUT {
        say("Nothing was symbolic. Use a harness, or --function, --sym-args, --sym-stdin or --sym-files.");
    }
    if sitting.stats {
        say(&format!("\n{}", renderer.statistics(&summary)));
    }
    Ok(exit_status(&summary, sitting.require_complete))
}

pub fn exit_status(summary: &Summary, require_complete: bool) -> u8 {
    match (summary.bugs.is_empty(), summary.complete) {
        (false, _) => FOUND,
        (true, false) if require_complete => INCOMPLETE,
        (true, _) => SUCCESS,
    }
}

pub fn plan(arguments: Run, matches: &ArgMatches) -> Result<Plan, Error> {
    let symbolic = symbolic_arguments(&arguments, matches);
    let (merging, (search, dart)) = (merging(&arguments)?, search(&arguments)?);
    let mut plan = arguments.program.plan();
    (plan.output, plan.corpus) = (arguments.output, arguments.corpus);
    (plan.request.function, plan.request.params) = (arguments.function, arguments.param);
    (plan.request.script.allow, plan.request.script.cover) = (arguments.allow, arguments.cover);
    let (options, sitting) = (&mut plan.options, arguments.sitting);
    plan.cluster = sitting.cluster;
    plan.confirms = sitting.confirm.unwrap_or(true);
    (options.max_time, options.stop_on_bug, options.save_every) =
        (sitting.max_time, sitting.stop_on_bug, sitting.save_every);
    options.jobs = sitting.jobs.map_or(options.jobs, usize::from);
    options.max_memory = sitting.max_memory.or(options.max_memory);
    options.saves = !arguments.no_save && arguments.record_trace.is_none();
    options.arguments.extend(symbolic);
    options.stdin = arguments.sym_stdin.unwrap_or(0);
    if let [count, size] = arguments.sym_files[..] {
        options.files = (count, size);
    }
    options.merging = merging;
    (options.search, options.dart) = (search, dart);
    options.record_trace = arguments.record_trace;
    options.corpus.kept = arguments.keep_concrete;
    options.concretization = arguments.concretize;
    options.max_depth = arguments.max_expression_depth.map(u32::from);
    options.all_tests = arguments.tests.map_or(options.all_tests, |tests| tests == Tests::All);
    options.max_instructions = arguments.max_instructions.map(u64::from);
    options.seed = arguments.seed;
    options.max_conflicts = arguments.max_conflicts;
    options.dump_queries = arguments.dump_queries;
    if let Some(command) = arguments.external_solver {
        let words = shlex::split(&command).filter(|words| !words.is_empty());
        let refusal = || Error::input("--external-solver needs a command with balanced quotes, such as \"z3 -T:60\"");
        options.external_solver = Some(words.ok_or_else(refusal)?);
    }
    Ok(plan)
}

/// The strategies for states, or else the order of concolic runs.
fn search(arguments: &Run) -> Result<(Vec<Strategy>, Option<Order>), Error> {
    if arguments.mode == Mode::Dart {
        let order = match arguments.search[..] {
            [] => Order::BySite,
            [Search::States(Strategy::Dfs)] => Order::Deepest,
            [Search::Generational] => Order::Generational,
            _ => return Err(Error::input("--mode dart takes one --search at most: dfs or generational")),
        };
        return Ok((Vec::new(), Some(order)));
    }
    if arguments.record_trace.is_some() {
        return Err(Error::input("--record-trace records a concolic run; add --mode dart"));
    }
    let strategies = arguments.search.iter().map(|search| match search {
        Search::States(strategy) => Ok(*strategy),
        Search::Generational => Err(Error::input("--search generational orders concolic runs; add --mode dart")),
    });
    Ok((strategies.collect::<Result<_, _>>()?, None))
}

fn merging(arguments: &Run) -> Result<Merging, Error> {
    let &Run { merge, qce, veritesting, summaries, scouts, mode, unwind, .. } = arguments;
    let unwind = match (mode, merge) {
        (Mode::Exe | Mode::Dart, _) if unwind.is_some() => {
            return Err(Error::input("--unwind is the bound of --mode bmc; add that"));
        }
        (Mode::Dart, _)
            if matches!(merge, Some(Merge::Static | Merge::Dynamic))
                || [veritesting, summaries].contains(&Some(true)) =>
        {
            return Err(Error::input(
                "--mode dart runs one path at a time, and never merges; leave the options of merging out",
            ));
        }
        (Mode::Exe | Mode::Dart, _) => None,
        (Mode::Bmc, Some(Merge::None | Merge::Dynamic)) => {
            return Err(Error::input("--mode bmc merges everything, in topological order; leave --merge out"));
        }
        (Mode::Bmc, _) => Some(unwind.map_or(UNWIND, u32::from)),
    };
    Ok(Merging { how: merge.unwrap_or_default(), qce, veritesting, summaries, scouts, unwind })
}

/// Those of `--sym-arg` and `--sym-args`, in the order of the command line.
fn symbolic_arguments(arguments: &Run, matches: &ArgMatches) -> Vec<Argument> {
    let positions = |id| matches.indices_of(id).into_iter().flatten();
    let singles = positions("sym_arg").zip(arguments.sym_arg.iter().map(|&length| [1, 1, length]));
    let groups = positions("sym_args").step_by(3).zip(arguments.sym_args.as_chunks().0.iter().copied());
    let mut all: Vec<_> = singles.chain(groups).collect();
    all.sort_unstable();
    all.into_iter().map(|(_, [min, max, length])| Argument::Symbolic { min, max, length }).collect()
}

struct Reporter {
    renderer: Renderer,
    status: StatusLine,
    is_quiet: bool,
}

impl Listener for Reporter {
    fn started(&mut self, folder: &Path, run: &anabranch_results::Run) {
        (self.renderer.folder, self.renderer.run) = (folder.to_owned(), run.clone());
    }

    fn bug(&mut self, test: &Test, entry: &BugEntry) {
        self.status.say(&(self.renderer.finding(test, entry, LONGEST_INPUT) + "\n"));
    }

    fn cannot_confirm(&mut self, why: &str) {
        self.status.say(&format!("Nothing can be checked natively: {}\n", why.replace(char::is_control, "?")));
    }

    fn announce(&mut self, text: &str) {
        if !self.is_quiet {
            self.status.say(&format!("Testing {}\n", text.replace(char::is_control, "?")));
        }
    }

    fn starts_again(&mut self, why: &str) {
        self.status.say(&format!("The exploration starts again, since {why}. All tests are kept.\n"));
    }

    fn progress(&mut self, progress: &Progress) {
        self.status.set(|| {
            let figures = [
                count(progress.paths, "path"),
                format!("{} waiting", grouped(progress.states as u64)),
                count(progress.bugs as u64, "bug"),
                count(progress.tests, "test"),
                format!("{} of {}", grouped(progress.lines), count(progress.lines_total, "line")),
                count(progress.instructions, "instruction"),
            ];
            figures.join(", ")
        });
    }
}
