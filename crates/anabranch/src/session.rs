//! The way from source files to a results folder, which the command line and the library share.

use crate::Error;
use crate::confirm::{self, Queue, Requests, Sample};
use crate::corpus::Corpus;
use crate::ray::Ray;
use crate::recorder::{Listener, Recorder};
use crate::{bounds, scripts};
use anabranch_explore::{Argument, Cluster, Host, Options};
use anabranch_results::{BugKind, Details, Incomplete, Run, Summary, Test, Writer};
use anabranch_toolchain::{Language, Prepared, Replayer, Request, Script, Verdict};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString, os::unix::ffi::OsStringExt, thread, time::Instant};

/// Symbolic files are named by one capital letter.
const MOST_FILES: usize = 26;
const MOST_ARGUMENTS: usize = 1024;
/// Linux passes no longer argument to a program, so a test with one could not be repeated.
const LONGEST_ARGUMENT: usize = 128 * 1024 - 1;
const MOST_JOBS: usize = 4096;
/// The most tests that are repeated at once.
const MOST_REPLAYS: usize = 8;
const MOST_BYTES: usize = 1 << 24;

/// Everything that decides a run.
pub(crate) struct Plan {
    /// Its checks are set from `options`.
    pub request: Request,
    pub options: Options,
    /// Whether `abort` is a bug also in a program that uses it to assume.
    pub checks_abort: bool,
    /// Whether the run repeats its bugs and some of its tests natively.
    pub confirms: bool,
    pub output: Option<PathBuf>,
    pub corpus: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
    /// Whether a script runs as its interpreter would run it, and not under the driver.
    pub is_plain: bool,
    /// The address of a Ray cluster.
    pub cluster: Option<String>,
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

    pub fn add(&mut self, test: Test) {
        self.so_far.tests += 1;
        if self.so_far.add_bug(&test).is_some() {
            self.bug_tests.push(test);
        } else if test.outcome.bug().is_none() {
            self.sample.offer(&test);
        }
    }
}

pub(crate) fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn default_memory() -> Option<u64> {
    anabranch_explore::available_memory().map(|bytes| bytes / 2)
}

pub(crate) struct Session {
    pub prepared: Prepared,
    pub options: Options,
    /// What of the corpus is not used, and why.
    pub skipped: Vec<String>,
    /// The least and the greatest number in each group, and their length.
    pub symbolic_arguments: Vec<[usize; 3]>,
    confirms: bool,
    output: Option<PathBuf>,
    cluster: Option<String>,
    seconds_to_prepare: f64,
}

impl Plan {
    pub fn new(inputs: Vec<PathBuf>) -> Self {
        let disabled = BugKind::ALL.iter().copied().filter(|kind| !kind.on_by_default()).collect();
        let all_tests = inputs.iter().any(|input| Language::of(input).is_some());
        let (request, jobs, max_memory) = (Request { inputs, ..Request::default() }, default_jobs(), default_memory());
        let options = Options { disabled, all_tests, jobs, max_memory, ..Options::default() };
        let (checks_abort, output, corpus, libraries, is_plain, cluster) = Default::default();
        Self { request, options, checks_abort, confirms: true, output, corpus, libraries, is_plain, cluster }
    }

    fn check_bounds(&self) -> Result<(), Error> {
        let at_most = |value, most, what: &str| match value <= most {
            true => Ok(()),
            false => Err(Error::input(format!("{what} is {value}, and can be at most {most}"))),
        };
        for argument in &self.options.arguments {
            match *argument {
                Argument::Symbolic { min, max, length } => {
                    at_most(min, max, "the least number of symbolic arguments")?;
                    at_most(max, MOST_ARGUMENTS, "the greatest number of symbolic arguments")?;
                    at_most(length, LONGEST_ARGUMENT, "the length of a symbolic argument")?;
                }
                Argument::Concrete(ref bytes) if bytes.contains(&0) => {
                    return Err(Error::input("an argument cannot hold a NUL byte"));
                }
                Argument::Concrete(_) => {}
            }
        }
        let is_setting = |bytes: &[u8]| bytes.iter().position(|&byte| byte == b'=') > Some(0) && !bytes.contains(&0);
        if let Some(bad) = self.options.environment.iter().find(|bytes| !is_setting(bytes)) {
            return Err(Error::input(format!("`{}` is no setting of the form NAME=VALUE", bad.escape_ascii())));
        }
        if let Some(absent) = self.options.mounts.iter().find(|path| !path.exists()) {
            return Err(Error::input(format!("{} does not exist, so it cannot be mounted", absent.display())));
        }
        at_most(self.options.jobs, MOST_JOBS, "--jobs")?;
        at_most(self.options.stdin, MOST_BYTES, "the size of symbolic stdin")?;
        at_most(self.options.files.0, MOST_FILES, "the number of symbolic files")?;
        at_most(self.options.files.1, MOST_BYTES, "the size of a symbolic file")
    }

    /// The solver meets these only in the middle of a run, if at all.
    fn check_solver_options(&self) -> Result<(), Error> {
        if let Some(program) = self.options.external_solver.iter().flatten().next() {
            let on_path = |paths: OsString| env::split_paths(&paths).any(|folder| folder.join(program).is_file());
            let found = if program.contains('/') {
                Path::new(program).is_file()
            } else {
                env::var_os("PATH").is_some_and(on_path)
            };
            if !found {
                return Err(Error::input(format!("the external solver `{program}` is not installed, or not on PATH")));
            }
        }
        match &self.options.dump_queries {
            Some(folder) if folder.ancestors().any(Path::is_file) => {
                Err(Error::input(format!("--dump-queries needs a folder, and {} cannot be one", folder.display())))
            }
            _ => Ok(()),
        }
    }

    fn check_cluster_options(&self) -> Result<(), Error> {
        let local = [
            (!self.libraries.is_empty(), "--native"),
            (self.options.external_solver.is_some(), "--external-solver"),
            (self.options.dump_queries.is_some(), "--dump-queries"),
            (self.options.record_trace.is_some(), "--record-trace"),
        ];
        match local.into_iter().find(|&(is_given, _)| is_given && self.cluster.is_some()) {
            Some((_, option)) => Err(Error::input(format!("{option} needs this machine; leave it or --cluster out"))),
            None => Ok(()),
        }
    }

    /// Compiles the program. It makes no results folder yet, so bad input leaves nothing behind.
    pub fn prepare(self) -> Result<Session, Error> {
        self.check_bounds()?;
        self.check_solver_options()?;
        self.check_cluster_options()?;
        let Self { request, mut options, checks_abort, confirms, output, corpus, libraries, is_plain, cluster } = self;
        if request.inputs.iter().any(|input| Language::of(input).is_some()) {
            scripts::check_options(&options, &libraries)?;
        }
        if let Some(folder) = &output {
            Writer::check_free(folder).map_err(Error::input)?;
        }
        if let Some(file) = options.record_trace.as_ref().filter(|file| file.exists()) {
            return Err(Error::input(format!("{} exists; name a new file for the trace", file.display())));
        }
        let (start, mut corpus) = (Instant::now(), Corpus::read(&corpus)?);
        let mut request = Request { disabled_checks: options.disabled.clone(), ..request };
        let mut prepared = anabranch_toolchain::prepare(&request).map_err(Error::toolchain)?;
        if let Some(bytes) = prepared.origin.harness.widened_for(corpus.longest()).filter(|_| request.params.is_empty())
        {
            request.params = vec![bytes];
            prepared = anabranch_toolchain::prepare(&request).map_err(Error::toolchain)?;
        }
        corpus.sow(&prepared, &mut options);
        let symbolic_arguments: Vec<_> = options.arguments.iter().filter_map(group).collect();
        scripts::adapt(&mut options, &prepared, &symbolic_arguments, is_plain);
        prepared.origin.libraries = libraries.into_iter().map(locate_library).collect::<Result<_, _>>()?;
        if !prepared.origin.libraries.is_empty() {
            let helper = anabranch_toolchain::own_program("anabranch-native").map_err(Error::toolchain)?;
            // A library that does not load is bad input, which must leave no results folder.
            let loaded = anabranch_native::Libraries::load(helper.clone(), prepared.origin.libraries.clone());
            loaded.map_err(|why| Error::input(format!("--native: {why}")))?;
            options.native = Some((helper, prepared.origin.libraries.clone()));
        }
        prepared.origin.suppressed = options.suppressions.iter().map(|it| it.kind).collect();
        options.name.clone_from(&prepared.name);
        options.cache = Some(prepared.folder.clone());
        if prepared.origin.harness.abort_is_assumption() && !checks_abort && !options.disabled.contains(&BugKind::Abort)
        {
            options.disabled.push(BugKind::Abort);
            options.abort_assumes = true;
        }
        for mount in options.mounts.iter().filter(|mount| anabranch_toolchain::is_built_program(mount)) {
            let request = Request { inputs: vec![mount.clone()], ..Request::default() };
            let program = anabranch_toolchain::prepare(&request).map_err(Error::toolchain)?.program;
            options.programs.push((mount.clone(), program.into()));
        }
        Ok(Session {
            prepared,
            options,
            skipped: corpus.skipped,
            symbolic_arguments,
            confirms,
            output,
            cluster,
            seconds_to_prepare: start.elapsed().as_secs_f64(),
        })
    }
}

fn group(argument: &Argument) -> Option<[usize; 3]> {
    match *argument {
        Argument::Symbolic { min, max, length } => Some([min, max, length]),
        Argument::Concrete(_) => None,
    }
}

/// The absolute path of a library. A bare name that is no file here is left for the loader to find.
fn locate_library(path: PathBuf) -> Result<PathBuf, Error> {
    match path.canonicalize() {
        Err(_) if path.parent() == Some(Path::new("")) => Ok(path),
        found => found.map_err(|_| Error::input(format!("the library {} does not exist", path.display()))),
    }
}

impl Session {
    fn record(&self) -> Result<Run, Error> {
        if self.options.mounts.iter().any(|path| path.to_str().is_none()) {
            return Err(Error::input("the path of a mount is not UTF-8; rename it"));
        }
        Ok(Run {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command: env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            folder: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
            name: self.options.name.clone(),
            environment: self.options.environment.clone(),
            mounts: self.options.mounts.clone(),
            arguments: self.options.arguments.iter().map(group).collect(),
            disabled: self.options.disabled.clone(),
            resume: env::args_os().map(OsString::into_vec).filter(|_| self.options.saves).collect(),
            origin: serde_json::to_value(&self.prepared.origin)
                .map_err(|_| Error::input("the path of an input or a header is not UTF-8; rename it"))?,
        })
    }

    /// A test as the user knows the program, and not as the engine ran it.
    pub fn present(&self, test: &Test, result: Option<&[u8]>) -> Test {
        match &self.prepared.origin.script {
            Some(script) => script.present(test.clone(), self.symbolic_arguments.iter().map(|[least, ..]| least).sum()),
            None => self.prepared.origin.harness.present(test.clone(), result),
        }
    }

    fn replayer(&self) -> Result<Replayer, String> {
        let replayer = Replayer::new(&self.prepared.origin, None).map_err(|error| confirm::first_line(&error))?;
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
        let (queue, mut requests) = Queue::new(&build, &self.options.interrupt);
        thread::scope(|scope| {
            if self.confirms {
                scope.spawn(|| queue.serve());
                earlier.0.into_iter().for_each(|test| requests.ask(test));
                requests.sample = earlier.1;
                recorder.requests = Some(requests);
            }
            let (folder, so_far) = (recorder.writer.saved_folder(), recorder.so_far.clone());
            let cluster = cluster.map(|cluster| cluster as &mut dyn Cluster);
            let host = Host { observer: recorder, times_out: &|test| self.times_out(test), folder, so_far, cluster };
            let explore = || anabranch_explore::explore(&self.prepared.program, &self.options, host);
            let result = panic::catch_unwind(AssertUnwindSafe(explore)).map_err(Error::panic);
            if let Some(results) = recorder.requests.take().map(Requests::close) {
                (1..self.options.jobs.min(MOST_REPLAYS)).for_each(|_| drop(scope.spawn(|| queue.serve())));
                results.into_iter().for_each(|checked| recorder.hear(checked));
            }
            result?.map_err(Error::explore)
        })
    }

    /// Adds what the engine cannot know.
    fn conclude(&self, summary: &mut Summary, recorder: &mut Recorder) {
        summary.seconds.prepare = self.seconds_to_prepare;
        let call = recorder.call.take().or_else(|| self.prepared.origin.harness.bounds());
        let has_harness = recorder.has_harness && call.is_none();
        summary.bounds.splice(..0, bounds::of_input(&self.options, &self.symbolic_arguments, call, has_harness));
        summary.bounds.extend(self.prepared.origin.script.as_ref().and_then(Script::hash_bound));
        summary.bugs.iter_mut().for_each(|bug| bug.unconfirmed_because = Some("--confirm is off".to_owned()));
        recorder.checked.sort_by_key(|checked| checked.test.id);
        recorder.checked.iter().for_each(|checked| checked.enter(summary));
    }

    /// Explores into a new results folder, or on in an earlier one. After a fault too, it has its tests and a summary.
    pub fn explore(&self, listener: &mut dyn Listener, earlier: Option<Earlier>) -> Result<(PathBuf, Summary), Error> {
        let (run, is_new) = (self.record()?, earlier.is_none());
        let mut ray = self.cluster.as_ref().map(|address| Ray::connect(address, self.options.jobs)).transpose()?;

        let opened = match (earlier, &self.output) {
            (Some(earlier), _) => Ok(earlier),
            (None, Some(folder)) => Writer::create(folder, &run).map(Earlier::new),
            (None, None) => Writer::create_numbered(Path::new(Writer::DEFAULT_PARENT), &run).map(Earlier::new),
        };
        let Earlier { writer, so_far, bug_tests, sample } = opened.map_err(Error::input)?;
        let folder = writer.folder().to_owned();
        listener.started(&folder, &run);
        let mut recorder = Recorder {
            writer,
            listener,
            session: self,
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
            // A script shows only when it starts that it cannot be loaded.
            Err(error)
                if is_new && self.options.script.is_some() && !error.is_fault() && recorder.so_far.tests == 0 =>
            {
                recorder.writer.discard();
                return Err(error);
            }
            Err(error) => {
                let reason = if error.is_fault() { "engine-fault" } else { "error" }.to_owned();
                let incomplete_because = vec![Incomplete { reason, states: 0, detail: Some(error.to_string()) }];
                (Summary { incomplete_because, resumable: self.options.saves, ..recorder.so_far.clone() }, Some(error))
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
        let session =
            Plan { output: Some(output.clone()), confirms: false, ..Plan::new(vec![source]) }.prepare().unwrap();
        let error = session.explore(&mut PanicsAtABug, None).unwrap_err();
        assert!(error.is_fault() && error.to_string().contains("on purpose"));

        let reader = Reader::open(&output).unwrap();
        let summary = reader.summary().unwrap().unwrap();
        assert_eq!((summary.complete, summary.incomplete_because[0].reason.as_str()), (false, "engine-fault"));
        assert!(reader.test(summary.bugs[0].test).unwrap().unwrap().outcome.bug().is_some());
    }
}
