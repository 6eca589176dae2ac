//! One run, from its configuration to its results folder. The command line and the library share it.

mod prepare;
mod recorder;
mod selection;

pub(crate) use recorder::Listener;
pub(crate) use selection::Function;

use crate::config::{Config, group};
use crate::confirm::{self, Queue, Requests, Sample};
use crate::ray::Ray;
use crate::{Error, bounds};
use anabranch_explore::{Options, Resources, Target};
use anabranch_ir::Program;
use anabranch_replay::{Origin, Replayer, Verdict};
use anabranch_results::{Details, Incomplete, Reader, Reason, Run, Summary, Test, Writer};
use anabranch_runtime::{Cluster, Host, Limits};
use recorder::Recorder;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, thread};

/// The most tests that are repeated at once.
const MOST_REPLAYS: usize = 8;

pub(crate) struct Session {
    /// As the user gave it. The fields below follow from it.
    pub config: Config,
    pub limits: Limits,
    pub origin: Origin,
    pub options: Options,
    /// In a run of several functions, the one that is explored.
    function: Option<String>,
    program: Program,
    resources: Resources,
    /// What the compiler warned of.
    pub warnings: String,
    /// What of the corpus is not used, and why.
    pub skipped: Vec<String>,
    seconds_to_prepare: f64,
}

/// A results folder to go on in, with the tests and bugs that it has.
pub(crate) struct Earlier {
    pub writer: Writer,
    pub so_far: Summary,
    /// The first test of each bug.
    pub bug_tests: Vec<Test>,
    pub sample: Sample,
}

impl Earlier {
    pub fn new(writer: Writer) -> Self {
        Self { writer, so_far: Summary::default(), bug_tests: Vec::new(), sample: Sample::default() }
    }

    /// Claims the folder of a run that has stopped.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        Self::of(Writer::reopen(folder).map_err(Error::input)?)
    }

    pub fn of(writer: Writer) -> Result<Self, Error> {
        let tests = Reader::open(writer.folder()).and_then(|reader| reader.all_tests()).map_err(Error::input)?;
        let mut earlier = Self::new(writer);
        for test in tests {
            earlier.add(test.map_err(Error::input)?);
        }
        Ok(earlier)
    }

    fn add(&mut self, test: Test) {
        self.so_far.tests += 1;
        if self.so_far.add_bug(&test).is_some() {
            self.bug_tests.push(test);
        } else if test.outcome.bug().is_none() {
            self.sample.offer(&test);
        }
    }
}

impl Session {
    pub fn target(&self) -> Target<'_> {
        Target { program: &self.program, options: &self.options, resources: &self.resources }
    }

    fn symbolic_arguments(&self) -> Vec<[usize; 3]> {
        self.config.options.arguments.iter().filter_map(group).collect()
    }

    pub fn record(&self) -> Result<Run, Error> {
        if self.options.mounts.iter().any(|path| path.to_str().is_none()) {
            return Err(Error::input("the path of a mount is not UTF-8; rename it"));
        }
        let not_utf8 = |_| Error::input("the path of an input or a header is not UTF-8; rename it");
        Ok(Run {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command: env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            folder: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
            name: self.options.name.clone(),
            environment: self.options.environment.clone(),
            mounts: self.options.mounts.clone(),
            arguments: self.options.arguments.iter().map(group).collect(),
            disabled: self.options.disabled.clone(),
            config: serde_json::to_value(Some(&self.config).filter(|it| it.saves)).map_err(not_utf8)?,
            resume: Vec::new(),
            origin: serde_json::to_value(&self.origin).map_err(not_utf8)?,
        })
    }

    /// A test as the user knows the program, and not as the engine ran it.
    fn present(&self, test: &Test, result: Option<&[u8]>) -> Test {
        let test = match &self.origin.script {
            Some(script) => {
                script.present(test.clone(), self.symbolic_arguments().iter().map(|[least, ..]| least).sum(), result)
            }
            None => self.origin.sources.harness.present(test.clone(), self.options.entry as usize, result),
        };
        Test { function: self.function.clone(), ..test }
    }

    fn replayer(&self) -> Result<Replayer, String> {
        let replayer = Replayer::new(&self.origin, None).map_err(|error| confirm::first_line(&error))?;
        Ok(replayer.with_environment(self.options.environment.clone()).with_mounts(self.options.mounts.clone()))
    }

    fn times_out(&self, test: &Test) -> bool {
        self.replayer().is_ok_and(|it| it.replay(&self.present(test, None)).is_ok_and(|it| it == Verdict::Agrees))
    }

    /// Explores, and confirms on another thread meanwhile.
    fn find(
        &self,
        recorder: &mut Recorder,
        cluster: Option<&mut dyn Cluster>,
        earlier: (Vec<Test>, Sample),
    ) -> Result<(Summary, Details), Error> {
        let build = || self.replayer();
        let (queue, mut requests) = Queue::new(&build, &self.limits.interrupt);
        thread::scope(|scope| {
            if self.config.limits.confirm.unwrap_or(true) {
                scope.spawn(|| queue.serve());
                earlier.0.into_iter().for_each(|test| requests.ask(test));
                requests.sample = earlier.1;
                recorder.requests = Some(requests);
            }
            let (folder, so_far) = (recorder.writer.saved_folder(), recorder.so_far.clone());
            let cluster = cluster.map(|cluster| cluster as &mut dyn Cluster);
            let host = Host {
                observer: recorder,
                times_out: &|test| self.times_out(test),
                folder,
                so_far,
                cluster,
                earlier: None,
            };
            let explore = || anabranch_explore::explore(self.target(), &self.limits, host);
            let result = panic::catch_unwind(AssertUnwindSafe(explore)).map_err(Error::panic);
            if let Some(results) = recorder.requests.take().map(Requests::close) {
                (1..self.limits.jobs.min(MOST_REPLAYS)).for_each(|_| drop(scope.spawn(|| queue.serve())));
                results.into_iter().for_each(|checked| recorder.hear(checked));
            }
            result?.map_err(Error::explore)
        })
    }

    /// Adds what the engine cannot know.
    fn conclude(&self, summary: &mut Summary, recorder: &mut Recorder) {
        summary.seconds.prepare = self.seconds_to_prepare;
        let announced = recorder
            .call
            .iter()
            .flat_map(|it| it.lines())
            .take(summary.doublings as usize + 1)
            .last()
            .map(str::to_owned);
        let call =
            announced.or_else(|| self.origin.sources.harness.bounds(self.options.entry as usize, summary.doublings));
        let has_harness = recorder.has_harness && call.is_none();
        summary.bounds.splice(..0, bounds::of_input(self.target(), &self.symbolic_arguments(), call, has_harness));
        summary.bounds.extend(self.origin.script.as_ref().and_then(|it| it.language.fixed_part()).map(str::to_owned));
        summary.bugs.iter_mut().for_each(|bug| bug.unconfirmed_because = Some("--confirm is off".to_owned()));
        recorder.checked.sort_by_key(|checked| checked.test.id);
        recorder.checked.iter().for_each(|checked| checked.enter(summary));
    }

    pub fn create_folder(&self, run: &Run) -> Result<Writer, Error> {
        let numbered = || Writer::create_numbered(Path::new(Writer::DEFAULT_PARENT), run);
        self.config.output.as_ref().map_or_else(numbered, |folder| Writer::create(folder, run)).map_err(Error::input)
    }

    /// Explores into a new results folder, or on in an earlier one. After a fault too, it has its tests and a summary.
    pub fn explore(&self, listener: &mut dyn Listener, earlier: Option<Earlier>) -> Result<(PathBuf, Summary), Error> {
        let (run, is_new) = (self.record()?, earlier.is_none());
        let mut ray =
            self.config.limits.cluster.as_ref().map(|address| Ray::connect(address, self.limits.jobs)).transpose()?;

        let Earlier { writer, so_far, bug_tests, sample } =
            earlier.map_or_else(|| self.create_folder(&run).map(Earlier::new), Ok)?;
        let folder = writer.folder().to_owned();
        listener.started(&folder, &run);
        let mut recorder = Recorder {
            writer,
            listener,
            present: &|test, result| self.present(test, result),
            earlier_tests: so_far.tests,
            so_far,
            has_begun: is_new,
            requests: None,
            checked: Vec::new(),
            call: None,
            has_harness: false,
        };
        let cluster = ray.as_mut().map(|ray| ray as &mut dyn Cluster);
        let (mut summary, error) = match self.find(&mut recorder, cluster, (bug_tests, sample)) {
            Ok((summary, details)) => (summary, recorder.writer.details(&details).err().map(Error::input)),
            Err(error) if !recorder.has_begun => return Err(error),
            // It shows only at the start that a script cannot be loaded, or that an argument in Rust cannot be made.
            Err(error)
                if is_new
                    && (self.options.script.is_some() || self.origin.sources.harness.has_call())
                    && !error.is_fault()
                    && recorder.so_far.tests == 0 =>
            {
                recorder.writer.discard();
                return Err(error);
            }
            Err(error) => {
                let reason = if error.is_fault() { Reason::EngineFault } else { Reason::Error };
                let incomplete_because = vec![Incomplete { reason, states: 0, detail: Some(error.to_string()) }];
                (Summary { incomplete_because, resumable: self.limits.saves, ..recorder.so_far.clone() }, Some(error))
            }
        };
        self.conclude(&mut summary, &mut recorder);
        let stored = recorder.writer.finish(&summary).map_err(Error::input);
        error.map_or(stored, Err).map(|()| (folder, summary))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_results::{BugEntry, Reader};

    struct PanicsAtABug;

    impl Listener for PanicsAtABug {
        fn bug(&mut self, _: &Test, _: &BugEntry) {
            panic!("on purpose");
        }
    }

    #[test]
    fn a_panic_is_a_fault_that_keeps_the_results() {
        let folder = tempfile::tempdir().unwrap();
        let (source, output) = (folder.path().join("main.c"), folder.path().join("out"));
        std::fs::write(&source, "int main(int argc, char **argv) { return 1 / (argc - 1); }").unwrap();
        let mut config = Config::new(vec![source]);
        (config.output, config.limits.confirm) = (Some(output.clone()), Some(false));
        let session = Session::prepare(config).unwrap();
        let error = session.explore(&mut PanicsAtABug, None).unwrap_err();
        assert!(error.is_fault() && error.to_string().contains("on purpose"));

        let reader = Reader::open(&output).unwrap();
        let summary = reader.summary().unwrap().unwrap();
        assert_eq!((summary.complete, summary.incomplete_because[0].reason), (false, Reason::EngineFault));
        assert!(reader.test(summary.bugs[0].test).unwrap().unwrap().outcome.bug().is_some());
    }
}
