//! `anabranch run`: explores, prints each bug as it is found, and closes with the verdict.

use super::grammar::{LimitArguments, Run};
use super::terminal::{self, StatusLine, complain, say};
use super::{FOUND, INCOMPLETE, SUCCESS, configure};
use crate::render::{Renderer, count, grouped};
use crate::session::{Earlier, Listener};
use crate::suite::Suite;
use crate::{Error, bounds};
use anabranch_results::{BugEntry, BugKind, Contributor, Summary, Suppression, Test};
use anabranch_runtime::Progress;
use clap::ArgMatches;
use std::{io, path::Path};

/// A message shows this many bytes of an input. `anabranch show DIR ID` shows all.
pub const LONGEST_INPUT: usize = 200;
pub fn run(arguments: Run, matches: &ArgMatches) -> Result<u8, Error> {
    let limits = arguments.limits.clone();
    let mut suite = Suite::prepare(configure::run(arguments, matches)?)?;
    let session = &suite.sessions[0];
    session.skipped.iter().for_each(|line| complain(&format!("warning: {line}")));
    if limits.quiet {
        return explore(&mut suite, &limits, None);
    }
    if !session.warnings.is_empty() {
        complain(session.warnings.trim_end());
    }
    let harness = &session.origin.sources.harness;
    if suite.sessions.len() == 1 && !session.has_several_functions() {
        harness.bounds(0, 0).inspect(|bounds| say(&format!("Testing {bounds}\n")));
        harness.refused.iter().for_each(|it| say(&format!("Left out: {}, since {}\n", it.name, it.why)));
    }
    if harness.abort_is_assumption && session.options.disabled.contains(&BugKind::Abort) {
        say("This is a task in the style of SV-COMP, so abort() is no bug. --check abort makes it one.\n");
    }
    explore(&mut suite, &limits, None)
}

pub fn explore(suite: &mut Suite, limits: &LimitArguments, earlier: Option<Earlier>) -> Result<u8, Error> {
    terminal::catch_interrupts(suite.interrupt())
        .map_err(|error| Error::fault(format!("cannot catch Ctrl-C: {error}")))?;

    let colour = terminal::has_colour(&io::stdout());
    let renderer = Renderer { run: Default::default(), folder: Default::default(), colour };
    let mut reporter = Reporter { renderer, status: StatusLine::unless(limits.quiet), is_quiet: limits.quiet };
    let (result, session) = (suite.explore(&mut reporter, earlier), &suite.sessions[0]);
    let Reporter { renderer, status, .. } = reporter;
    drop(status);
    let (_, summary) = result.inspect_err(|error| {
        if error.is_fault() && renderer.folder.is_dir() {
            complain(&format!("The results so far are in {}", renderer.folder.display()));
        } else if error.is_passing() && session.limits.saves && renderer.folder.is_dir() {
            complain(&format!("Once the error below is fixed, go on with: {}", renderer.resume_command()));
        }
    })?;

    say(&if limits.quiet { renderer.verdict(&summary) } else { renderer.summary(&summary) });
    let is_unused = |it: &&Suppression| !limits.quiet && summary.suppressed.iter().all(|used| used.by != **it);
    for unused in session.options.suppressions.iter().filter(is_unused) {
        complain(&format!("warning: --suppress {} has met no bug", unused.to_string().replace(char::is_control, "?")));
    }
    if summary.complete && summary.paths == 1 && summary.tests == 1 && summary.bounds[0] == bounds::NO_INPUT {
        say("Nothing was symbolic. Use a harness, or --function, --sym-args, --sym-stdin or --sym-files.");
    }
    if limits.stats {
        say(&format!("\n{}", renderer.statistics(&summary)));
    }
    Ok(exit_status(&summary, session.config.limits.require_complete))
}

pub fn exit_status(summary: &Summary, require_complete: bool) -> u8 {
    match (summary.bugs.is_empty(), summary.complete) {
        (false, _) => FOUND,
        (true, false) if require_complete => INCOMPLETE,
        (true, _) => SUCCESS,
    }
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
            let others = progress.contributions.iter().filter(|it| it.name > Contributor::Symbolic);
            let others = others.map(|it| format!(", {} by {}", count(it.lines, "line"), it.name));
            figures.join(", ") + &others.collect::<String>()
        });
    }
}
