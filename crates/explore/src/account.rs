//! What one worker has done, or several together.

use crate::explorer::Explorer;
use crate::gaps::Gaps;
use crate::history::History;
use crate::jobs::Side;
use crate::stories;
use anabranch_machine::FixedSet;
use anabranch_results::{Counter, Seconds, Summary, Suppressed};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Account {
    /// Its counts alone. Tests, bugs and coverage are the ledger's.
    pub figures: Summary,
    /// What each side has left out.
    pub gaps: [Gaps; 2],
    /// A script's files under test, each with its lines.
    pub files: BTreeMap<String, BTreeSet<u32>>,
    pub history: History,
    pub has_real_path: bool,
    pub fixed: FixedSet,
    pub suppressed: BTreeSet<Suppressed>,
}

/// Adds each of `more` to the entry that is the same as it, or else as a new one.
fn add_each<T>(all: &mut Vec<T>, more: Vec<T>, same: impl Fn(&T, &T) -> bool, add: impl Fn(&mut T, T)) {
    for item in more {
        match all.iter_mut().find(|known| same(known, &item)) {
            Some(known) => add(known, item),
            None => all.push(item),
        }
    }
}

impl Account {
    pub fn add(&mut self, other: Account) {
        let (sum, more) = (&mut self.figures, other.figures);
        sum.paths += more.paths;
        sum.paths_estimate += more.paths_estimate;
        sum.merges += more.merges;
        sum.instructions += more.instructions;
        sum.queries += more.queries;
        sum.solver_calls += more.solver_calls;
        sum.jobs.add(more.jobs);
        sum.seconds.solver += more.seconds.solver;
        sum.divergences = sum.divergences.into_iter().chain(more.divergences).reduce(|a, b| a + b);
        for (all, more) in [(&mut sum.merging, more.merging), (&mut sum.solver_stages, more.solver_stages)] {
            add_each(all, more, |a, b| a.name == b.name, |a, b| a.count += b.count);
        }
        let hot = &mut sum.hot_variables;
        add_each(
            hot,
            more.hot_variables,
            |a, b| (&a.name, &a.function) == (&b.name, &b.function),
            |a, b| a.states += b.states,
        );
        hot.sort_by_key(|it| std::cmp::Reverse(it.states));
        self.gaps.iter_mut().zip(other.gaps).for_each(|(gaps, more)| gaps.add_all(more));
        for (file, lines) in other.files {
            self.files.entry(file).or_default().extend(lines);
        }
        self.history.add(other.history);
        self.has_real_path |= other.has_real_path;
        self.fixed = self.fixed.union(other.fixed);
        self.suppressed.extend(other.suppressed);
    }

    pub fn script_lines(&self) -> u64 {
        self.files.values().map(|lines| lines.len() as u64).sum()
    }
}

impl Explorer<'_> {
    pub(crate) fn account(&self) -> Account {
        let (merger, statistics) = (self.merging_side(), self.engine.solver.statistics());
        let stages = statistics.stages().into_iter().map(|(name, count)| Counter { name: name.to_owned(), count });
        let figures = Summary {
            paths: self.endings.paths,
            paths_estimate: self.endings.paths_estimate,
            merges: merger.merges(),
            merging: merger.counters(self.scouts.paths),
            hot_variables: merger.hot_variables(&self.engine),
            divergences: Some(self.divergences).filter(|&count| count > 0),
            instructions: self.engine.tally.instructions,
            queries: statistics.queries,
            solver_calls: statistics.solver_calls,
            solver_stages: stages.collect(),
            seconds: Seconds { solver: statistics.seconds, ..Seconds::default() },
            jobs: self.duties.jobs,
            ..Summary::default()
        };
        let mut gaps =
            [self.endings.gaps.clone(), self.scouts.resting.as_ref().map(|it| it.gaps.clone()).unwrap_or_default()];
        if self.side() == Side::Scouts {
            gaps.reverse();
        }
        let files = self.engine.tally.script.files().map(|(file, lines)| (file.to_owned(), lines.collect()));
        let suppressed = self.engine.tally.suppressed.iter().map(|&(index, pc)| {
            let (file, line) = stories::place_at(self.engine.image.program, pc).unwrap_or_default();
            Suppressed { by: self.options.suppressions[index].clone(), file, line }
        });
        Account {
            figures,
            gaps,
            files: files.collect(),
            history: self.history(),
            has_real_path: self.endings.has_real_path,
            fixed: self.engine.tally.fixed,
            suppressed: suppressed.chain(self.endings.suppressed.iter().cloned()).collect(),
        }
    }
}
