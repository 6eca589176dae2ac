//! Gathers the results of a suite's functions in one results folder.

use super::{Member, tests_in};
use crate::Error;
use crate::session::Listener;
use anabranch_results::{BugEntry, Details, FunctionVerdict, Incomplete, Reach, Reader, Reason, Summary, Writer};

pub struct Results {
    writer: Writer,
    /// The tests and the bugs so far.
    so_far: Summary,
    pub has_new_bug: bool,
}

impl Results {
    /// Gives each member its folder, and what it has from before a resume.
    pub fn open(writer: Writer, members: &mut [Member]) -> Result<Self, Error> {
        let mut so_far = Summary::default();
        for (index, member) in members.iter_mut().enumerate() {
            member.folder = writer.saved_folder().join(index.to_string());
            member.summary = Reader::open(&member.folder).ok().and_then(|reader| reader.summary().ok()?);
        }
        for test in tests_in(writer.folder())? {
            so_far.tests += 1;
            so_far.add_bug(&test);
            let member = members.iter_mut().find(|it| test.function.as_ref() == Some(&it.function.name));
            member.into_iter().for_each(|it| it.ids.push(test.id));
        }
        writer.withdraw_summary();
        let mut results = Self { writer, so_far, has_new_bug: false };
        members.iter_mut().try_for_each(|member| results.gather(member, &mut ()))?;
        Ok(Self { has_new_bug: false, ..results })
    }

    /// Adds the tests that a member has written since the last time.
    pub fn gather(&mut self, member: &mut Member, listener: &mut dyn Listener) -> Result<(), Error> {
        if !member.folder.exists() {
            return Ok(());
        }
        for mut test in tests_in(&member.folder)?.into_iter().skip(member.ids.len()) {
            let entry = member.summary.iter().flat_map(|it| &it.bugs).find(|it| it.test == test.id);
            self.so_far.tests += 1;
            test.id = self.so_far.tests;
            member.ids.push(test.id);
            self.writer.test(&test).map_err(Error::input)?;
            if let Some(entry) = entry.filter(|_| self.so_far.add_bug(&test).is_some()) {
                listener.bug(&test, &BugEntry { test: test.id, ..entry.clone() });
                self.has_new_bug = true;
            }
        }
        self.writer.flush().map_err(Error::input)
    }

    pub fn finish(self, members: &[Member], saves: bool) -> Result<Summary, Error> {
        let (mut all, mut details) = (Summary { tests: self.so_far.tests, ..Summary::default() }, Details::default());
        for member in members {
            let verdict = add(&mut all, member);
            let about = |it: &Incomplete| {
                let detail = it
                    .detail
                    .as_ref()
                    .map_or(format!("in {}", verdict.name), |detail| format!("in {}, {detail}", verdict.name));
                Incomplete { detail: Some(detail), ..it.clone() }
            };
            all.incomplete_because.extend(verdict.incomplete_because.iter().map(about));
            all.functions.push(verdict);
            if let Some(own) = Reader::open(&member.folder).ok().and_then(|reader| reader.details().ok()?) {
                add_details(&mut details, own, &member.ids);
            }
        }
        let lines = details.files.iter().flat_map(|file| &file.lines);
        (all.coverage.lines, all.coverage.lines_total) =
            (lines.clone().filter(|it| it.reached.is_some()).count() as u64, lines.count() as u64);
        all.bugs.sort_by_key(|bug| bug.test);
        all.bounds.insert(0, "each function by itself, within its own bounds".to_owned());
        (all.complete, all.resumable) =
            (all.incomplete_because.is_empty(), saves && members.iter().any(Member::has_work));
        self.writer.details(&details).and_then(|()| self.writer.finish(&all)).map_err(Error::input)?;
        Ok(all)
    }
}

/// Adds a member's figures and bugs to those of all, and returns its verdict.
fn add(all: &mut Summary, member: &Member) -> FunctionVerdict {
    let (name, refused) = (member.function.name.clone(), member.function.refused.clone());
    let Some(own) = member.summary.as_ref().filter(|_| refused.is_none()) else {
        let (reason, detail) = if refused.is_some() {
            (Reason::Unsupported, "no call could be made")
        } else {
            (Reason::MaxTime, "no turn was left")
        };
        let incomplete_because = vec![Incomplete { reason, states: 0, detail: Some(detail.to_owned()) }];
        return FunctionVerdict { name, refused, incomplete_because, ..FunctionVerdict::default() };
    };
    let id = |test: u64| member.ids.get(test as usize - 1).copied().unwrap_or_default();
    for bug in &own.bugs {
        let bug = BugEntry { test: id(bug.test), ..bug.clone() };
        let is_same = |it: &&mut BugEntry| {
            (it.kind, it.line, &it.file, &it.exception) == (bug.kind, bug.line, &bug.file, &bug.exception)
        };
        match all.bugs.iter_mut().find(is_same) {
            Some(known) if known.test > bug.test => *known = bug,
            Some(_) => {}
            None => all.bugs.push(bug),
        }
    }
    all.refuted.extend(own.refuted.iter().map(|&test| id(test)));
    all.suppressed.extend(own.suppressed.iter().filter(|it| !all.suppressed.contains(it)).cloned().collect::<Vec<_>>());
    all.bounds.extend(own.bounds.iter().skip(1).filter(|it| !all.bounds.contains(it)).cloned().collect::<Vec<_>>());
    own.executors.iter().for_each(|it| it.add_to(&mut all.executors));
    (all.paths, all.paths_estimate, all.merges) =
        (all.paths + own.paths, all.paths_estimate + own.paths_estimate, all.merges + own.merges);
    (all.instructions, all.queries) = (all.instructions + own.instructions, all.queries + own.queries);
    (all.solver_calls, all.confirmed_tests) =
        (all.solver_calls + own.solver_calls, all.confirmed_tests + own.confirmed_tests);
    all.high_level_paths = own.high_level_paths.map(|paths| paths + all.high_level_paths.unwrap_or(0));
    (all.seconds.explore, all.seconds.solver) =
        (all.seconds.explore + own.seconds.explore, all.seconds.solver + own.seconds.solver);
    all.seconds.prepare = own.seconds.prepare;
    FunctionVerdict {
        name,
        refused,
        complete: own.complete,
        incomplete_because: own.incomplete_because.clone(),
        bounds: own.bounds.clone(),
        tests: own.tests,
        bugs: own.bugs.iter().map(|bug| id(bug.test)).collect(),
        seconds: own.seconds.explore,
    }
}

/// A line keeps the first test that covers it.
fn add_details(all: &mut Details, own: Details, ids: &[u64]) {
    for mut file in own.files {
        for line in &mut file.lines {
            line.reached = line
                .reached
                .map(|it| Reach { test: ids.get((it.test as usize).wrapping_sub(1)).copied().unwrap_or(1), ..it });
        }
        let Some(known) = all.files.iter_mut().find(|it| it.name == file.name) else {
            all.files.push(file);
            continue;
        };
        known.lines.append(&mut file.lines);
        known.lines.sort_by_key(|it| (it.line, it.reached.map_or(u64::MAX, |reach| reach.test)));
        known.lines.dedup_by_key(|it| it.line);
    }
    for spot in own.spots {
        match all.spots.iter_mut().find(|it| (&it.file, it.line) == (&spot.file, spot.line)) {
            Some(known) => {
                (known.forks, known.solver_seconds) =
                    (known.forks + spot.forks, known.solver_seconds + spot.solver_seconds)
            }
            None => all.spots.push(spot),
        }
    }
}
