//! The way of a query through the stages.

use std::time::Instant;

use anabranch_expr::{ByteSet, Expr, Model};

use crate::cache::Cache;
use crate::diagram::{Diagrams, Finding};
use crate::guess::{RecentModels, nearest, readable};
use crate::path::conjuncts;
use crate::query::{Query, Verdict};
use crate::repair::{LARGEST_CONSTRAINT, repair};
use crate::sat::Sat;
use crate::search::{Limits, search};
use crate::statistics::Stage;
use crate::{Config, Joined, PathCondition, Statistics, external, smtlib};

/// The work of slicing and checking for each constraint or input of a query, and that of a step through a diagram.
const WORK_PER_PART: u64 = 20; // Time at 1/4: 1.03 (worst 1.1); at 4x: 1.13 (worst 1.5); 12 runs.
const WORK_PER_STEP: u64 = 25; // Time at 1/4: 1.00 (worst 1.2); at 4x: 1.09 (worst 2.0); 12 runs.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat(Model),
    Unsat,
    /// A limit was reached: conflicts, work, size, the deadline or an interrupt.
    Unknown,
    /// No answer, and why: the external solver failed, or a dump could not be written.
    Failure(String),
    /// A model of our own failed its check.
    Fault(String),
}

/// One thread's solver. The same queries in the same order get the same answers.
pub struct Solver {
    config: Config,
    work_limit: Option<u64>,
    statistics: Statistics,
    pub memory: Box<Memory>,
}

/// What a solver keeps from earlier queries. Two streams of unrelated queries each do best with their own.
#[derive(Default)]
pub struct Memory {
    diagrams: Diagrams,
    cache: Cache,
    recent: RecentModels,
    sat: Sat,
}

impl Solver {
    pub fn new(config: Config) -> Solver {
        Solver { config, work_limit: None, statistics: Statistics::default(), memory: Box::default() }
    }

    pub fn conflict_limit(&self) -> Option<u64> {
        self.config.conflict_limit
    }

    pub fn set_conflict_limit(&mut self, limit: Option<u64>) {
        self.config.conflict_limit = limit;
    }

    /// Limits each search as `Statistics::work` counts, since a conflict of a large circuit takes long.
    pub fn set_work_limit(&mut self, limit: Option<u64>) {
        self.work_limit = limit;
    }

    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.config.deadline = deadline;
    }

    /// Whether the deadline or an interrupt ends each search at once.
    pub fn is_stopped(&self) -> bool {
        self.config.stop().is_due()
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The condition that either path's holds. No input may satisfy both.
    pub fn join(&mut self, a: &PathCondition, b: &PathCondition) -> Joined {
        let joined = crate::join::join(&mut self.memory.diagrams, a, b);
        self.count_work(0);
        joined
    }

    fn count_work(&mut self, parts: usize) {
        let steps = std::mem::take(&mut self.memory.diagrams.steps);
        self.statistics.work += WORK_PER_PART * parts as u64 + WORK_PER_STEP * steps;
    }

    /// Looks for an input that satisfies `path` and the Boolean `question`.
    ///
    /// `model` must satisfy `path`. The answer differs from it only in bytes that are tied to the question.
    #[inline]
    pub fn solve(&mut self, path: &PathCondition, model: &Model, question: &Expr) -> Answer {
        let (stage, answer) = match free_byte(path, model, question) {
            _ if path.is_contradictory() => (Stage::Simplification, Answer::Unsat),
            Some(answer) => (Stage::ByteSets, answer),
            None => self.split(path, model, &path.simplify(question)),
        };
        self.statistics.count(stage);
        answer
    }

    /// Settles the parts of the question that are about one byte, and slices the path for the rest.
    fn split(&mut self, path: &PathCondition, model: &Model, question: &Expr) -> (Stage, Answer) {
        let (mut parts, mut narrowed) = (Vec::new(), Vec::new());
        for part in conjuncts(question) {
            match (part.as_constant(), part.byte_set()) {
                (Some(0), _) => return (Stage::Simplification, Answer::Unsat),
                (Some(_), _) => {}
                (_, Some((input, &set))) => narrowed.push((input, set & path.allowed(input))),
                _ => parts.push(part),
            }
        }
        if parts.is_empty() && narrowed.is_empty() {
            return (Stage::Simplification, Answer::Sat(model.clone()));
        }
        intersect_repeats(&mut narrowed);
        if narrowed.iter().any(|(_, set)| set.is_empty()) {
            return (Stage::ByteSets, Answer::Unsat);
        }
        let is_free = |&(input, set): &(u32, ByteSet)| path.leader(input).is_none() || set.contains(model.byte(input));
        if parts.is_empty() && narrowed.iter().all(is_free) {
            let mut model = model.clone();
            narrowed.iter().for_each(|&(input, set)| model.set(input, nearest(set, model.byte(input))));
            return (Stage::ByteSets, Answer::Sat(model));
        }
        if parts.iter().any(|part| path.by_facts(part, 256) == Some(false)) {
            return (Stage::Ranges, Answer::Unsat);
        }
        let start = Instant::now();
        let query = Query::slice(path, question, &parts, &narrowed);
        let result = self.answer(&query, model);
        self.count_work(query.constraints.len() + query.inputs.len());
        self.statistics.seconds += start.elapsed().as_secs_f64();
        result.unwrap_or_else(|message| (Stage::Unanswered, Answer::Failure(message)))
    }

    fn answer(&mut self, query: &Query, model: &Model) -> Result<(Stage, Answer), String> {
        // Repair finds smaller numbers, but only in small constraints.
        let is_small = query.constraints.iter().all(|constraint| constraint.tree_size() <= LARGEST_CONSTRAINT);
        if !is_small && let Some(answer) = self.by_diagrams(query, model) {
            return Ok((Stage::Diagrams, answer));
        }
        if self.memory.cache.refutes(query) {
            return Ok((Stage::Cache, Answer::Unsat));
        }
        let key = query.fingerprint();
        if let Some(found) = self.memory.cache.solution(key).and_then(|assignment| query.check(model, assignment)) {
            return Ok((Stage::Cache, Answer::Sat(found)));
        }
        if let Some(found) = repair(query, model).and_then(|assignment| query.check(model, &assignment)) {
            return Ok((Stage::Repair, Answer::Sat(found)));
        }
        if is_small && let Some(answer) = self.by_diagrams(query, model) {
            return Ok((Stage::Diagrams, answer));
        }
        if let Some(found) = self.memory.recent.guesses(query).iter().find_map(|guess| query.check(model, guess)) {
            return Ok((Stage::Models, Answer::Sat(found)));
        }
        Ok(match self.search(query, model)? {
            Some((stage, Verdict::Sat(assignment))) => {
                let Some(found) = query.check(model, &assignment) else {
                    return match stage {
                        Stage::External => {
                            Err("the external solver gave a model that does not satisfy the query".into())
                        }
                        _ => Ok((
                            Stage::Unanswered,
                            Answer::Fault("the solver found a model that does not satisfy the query".into()),
                        )),
                    };
                };
                self.memory.cache.add_solution(key, assignment);
                self.memory.recent.add(found.clone());
                (stage, Answer::Sat(found))
            }
            Some((stage, Verdict::Unsat(core))) => {
                self.memory.cache.add_core(query.question, core);
                (stage, Answer::Unsat)
            }
            None => (Stage::Unanswered, Answer::Unknown),
        })
    }

    fn by_diagrams(&mut self, query: &Query, model: &Model) -> Option<Answer> {
        match self.memory.diagrams.solve(query, model)? {
            Finding::Unsat => Some(Answer::Unsat),
            Finding::Candidate(assignment) => query.check(model, &assignment).map(Answer::Sat),
        }
    }

    fn search(&mut self, query: &Query, model: &Model) -> Result<Option<(Stage, Verdict)>, String> {
        let stop = self.config.stop();
        if stop.is_due() {
            return Ok(None);
        }
        let dump = self.config.dump_queries.as_ref().map(|folder| smtlib::Dump::new(folder, query)).transpose()?;
        self.statistics.solver_calls += 1;
        let [conflicts, work] = [self.config.conflict_limit, self.work_limit].map(|limit| limit.unwrap_or(u64::MAX));
        let (found, work) =
            search(&mut self.memory.sat, query, &query.fit(model), &Limits { conflicts, work, stop: stop.clone() });
        self.statistics.work += work;
        self.statistics.search_work += work;
        dump.map(|dump| dump.finish(found.as_ref(), work)).transpose()?;
        if found.is_some() {
            return Ok(found);
        }
        match &self.config.external {
            Some(command) if !stop.is_due() => {
                Ok(external::solve(command, query, &stop)?.map(|verdict| (Stage::External, verdict)))
            }
            _ => Ok(None),
        }
    }
}

/// Answers a question about one byte, unless that would change a byte that constraints tie to others.
#[inline]
fn free_byte(path: &PathCondition, model: &Model, question: &Expr) -> Option<Answer> {
    let (input, &set) = question.byte_set()?;
    let set = set & path.allowed(input);
    let Some(value) = readable(set) else { return Some(Answer::Unsat) };
    if set.contains(model.byte(input)) {
        return Some(Answer::Sat(model.clone()));
    }
    path.leader(input).is_none().then(|| {
        let mut model = model.clone();
        model.set(input, value);
        Answer::Sat(model)
    })
}

/// Sorts by input, and leaves one set for each.
fn intersect_repeats(sets: &mut Vec<(u32, ByteSet)>) {
    sets.sort_by_key(|&(input, _)| input);
    sets.dedup_by(|later, kept| {
        if later.0 == kept.0 {
            kept.1 = kept.1 & later.1;
        }
        later.0 == kept.0
    });
}
