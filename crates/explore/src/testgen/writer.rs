//! Makes a test of a path's model, and offers it to the corpus.

use super::environment;
use crate::execution::lines;
use crate::initial::InitialStates;
use anabranch_coverage::CoverageMap;
use anabranch_expr::Evaluator;
use anabranch_ir::EdgeId;
use anabranch_linux::{Layout, Output, Stream};
use anabranch_machine::{Engine, Path};
use anabranch_results::{Bug, BugEntry, Contributor, Input, Outcome, Test};
use anabranch_runtime::{Candidate, Entry, Error, Runtime, Start};

pub struct TestWriter<'a> {
    pub runtime: &'a dyn Runtime,
    /// What the corpus had when this worker last looked.
    pub has_tests: bool,
    /// Who gets the credit for tests.
    pub contributor: Contributor,
    /// The outcomes of conditions that the next test is the first to cover.
    pub conditions: Vec<u64>,
    /// Whether the corpus keeps a queue for fuzzers.
    has_queue: bool,
    bugs: Vec<BugEntry>,
    pub edges_seen: usize,
    nodes_seen: usize,
}

/// Which tests of a path are asked for.
#[derive(Clone, Copy)]
pub struct Request {
    /// The initial state that the path comes from.
    pub initial: u32,
    /// The length of its stdin, if that differs from the initial state's.
    pub stdin: Option<u32>,
    /// Whether it needs a test even if it shows nothing new.
    pub always: bool,
    /// Whether it has a test from before a resume.
    pub has_earlier_test: bool,
}

impl Request {
    /// For tests of what is new, and no others.
    pub fn new(initial: u32) -> Self {
        Self { initial, stdin: None, always: false, has_earlier_test: false }
    }
}

/// The edges that no test has, and that the path takes on its model.
pub fn reached(coverage: &CoverageMap, path: &Path) -> Vec<EdgeId> {
    let mut evaluator = Evaluator::new(&path.model);
    let taken =
        coverage.untested(&path.coverage).filter(|(_, guard)| guard.as_ref().is_none_or(|it| evaluator.holds(it)));
    taken.map(|&(edge, _)| edge).collect()
}

/// A test on the path's model. The corpus gives it its id.
pub fn test(program: &anabranch_ir::Program, layout: &Layout, path: &Path, output: &Output, outcome: Outcome) -> Test {
    let inputs = path.harness_inputs().map(|input| Input::new(&input.name, path.value_of(input)));
    let until_nul = |bytes: Vec<u8>| bytes.into_iter().take_while(|&byte| byte != 0).collect();
    let printed = output.render(&path.model).filter(|(stream, _)| *stream == Stream::Stdout);
    Test {
        id: 0,
        inputs: inputs.collect(),
        args: layout.arguments.iter().skip(1).map(|argument| until_nul(argument.eval(&path.model))).collect(),
        stdin: path.values(layout.stdin.clone()),
        files: layout.files.iter().map(|(name, bytes)| (name.clone(), path.values(bytes.clone()))).collect(),
        stdout: if outcome.bug().is_some() { Vec::new() } else { printed.flat_map(|(_, bytes)| bytes).collect() },
        world: super::world::of(program, layout, path),
        outcome,
        depends_on: environment::dependences(path.fixed),
        ..Test::default()
    }
}

impl<'a> TestWriter<'a> {
    pub fn new(runtime: &'a dyn Runtime, has_queue: bool) -> Self {
        let (has_tests, contributor, conditions, bugs, edges_seen, nodes_seen) = Default::default();
        Self { runtime, has_tests, contributor, conditions, has_queue, bugs, edges_seen, nodes_seen }
    }

    /// One that has only the path's input.
    pub fn bare_candidate(&self, initial: &InitialStates, path: &Path, request: Request) -> Candidate {
        let (shape, input) = (initial.shape(request.initial, request.stdin), path.values(0..path.input_bytes()));
        let start = self.has_queue.then_some(Start { initial: request.initial, stdin: request.stdin });
        Candidate {
            entry: Entry { shape, input, ..Entry::default() },
            by: self.contributor,
            start,
            ..Candidate::default()
        }
    }

    /// Learns what the tests of all workers have covered and found.
    pub fn synchronize(&mut self, coverage: &mut CoverageMap) {
        self.runtime.read_corpus(&mut |corpus| {
            corpus.edges.names[self.edges_seen..].iter().for_each(|&edge| coverage.mark_named(edge));
            coverage.script.finished.extend(&corpus.nodes.names[self.nodes_seen..]);
            (self.edges_seen, self.nodes_seen) = (corpus.edges.names.len(), corpus.nodes.names.len());
            self.bugs.extend_from_slice(&corpus.bugs[self.bugs.len()..]);
            self.has_tests = corpus.tests > 0;
        });
    }

    pub fn is_known(&self, bug: &Bug) -> bool {
        self.bugs.iter().any(|known| known.is(bug))
    }

    pub fn candidate(
        &mut self,
        engine: &Engine,
        initial: &InitialStates,
        (path, output): (&Path, &Output),
        outcome: Outcome,
        request: Request,
    ) -> Candidate {
        let (program, coverage) = (engine.image.program, &engine.hooks.coverage);
        let mut bare = self.bare_candidate(initial, path, request);
        let entry = &mut bare.entry;
        entry.edges = std::mem::take(&mut self.conditions);
        for edge in reached(coverage, path) {
            entry.edges.push(coverage.name_of(edge));
            match coverage.script.line_of(edge).map(|line| coverage.script.line(line)) {
                Some((file, line)) => entry.lines.push(lines::line_name(file, line)),
                None => entry.lines.extend(lines::names(program, &program.edges[edge].lines)),
            }
        }
        let needs_test = !request.has_earlier_test || outcome.bug().is_some_and(|bug| !self.is_known(bug));
        let test =
            needs_test.then(|| test(program, &initial.layout(request.initial, request.stdin), path, output, outcome));
        Candidate {
            test,
            result: path.result.as_ref().map(|bytes| bytes.eval(&path.model)),
            is_due: request.always,
            ..bare
        }
    }

    pub fn offer(&mut self, engine: &mut Engine, candidate: Candidate) -> Result<(), Error> {
        self.runtime.offer(candidate)?;
        self.synchronize(&mut engine.hooks.coverage);
        Ok(())
    }
}
