//! Repeats tests on a native build, in a sandbox, and says whether the build does what each test claims.

mod build;
mod loader;
mod report;
mod sandbox;
mod scripts;
mod transcript;
mod verdict;

pub use verdict::Verdict;

use crate::{
    Harness, Origin, checks,
    error::{At, Error, Result},
};
use anabranch_results::{BugKind, Test};
use build::{Builder, Sanitizer, Support};
use sandbox::{Run, Sandbox};
use scripts::ScriptRunner;
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// A test of a hang repeats if it runs for this long. The engine has seen it loop.
const HANG: Duration = Duration::from_secs(2);

/// It can be shared between threads, since each test runs in a sandbox of its own.
pub struct Replayer {
    /// The build for the tests of bugs, and that for the others. They differ only if a check of memory is off.
    for_bugs: PathBuf,
    for_others: PathBuf,
    /// Makes the builds that only leaks and unwritten bytes need. `None` with the user's own build.
    builder: Option<Builder>,
    harness: Harness,
    /// In place of any build.
    script: Option<ScriptRunner>,
    sandbox: Sandbox,
}

impl Replayer {
    /// Builds the program from its files as they are now; [`Origin::changed_files`] tells whether that is as they
    /// were. With `user_binary`, that is run instead, and the files are not needed.
    pub fn new(origin: &Origin, user_binary: Option<PathBuf>) -> Result<Self> {
        let support = Support::get()?;
        let (launcher, mut reads_test, mut builder) = (support.launcher(), true, None);
        let script = origin.script.as_ref().map(ScriptRunner::new).transpose()?;
        let (for_bugs, for_others) = if script.is_some() {
            if user_binary.is_some() {
                return Err(Error::Harness("--binary is not for a script; ANABRANCH_PYTHON names a Python".into()));
            }
            reads_test = false;
            Default::default()
        } else if let Some(path) = user_binary {
            if origin.harness.has_call() {
                return Err(Error::Harness(
                    "--binary needs a run of a whole program, and this one calls a function".into(),
                ));
            }
            let binary = fs::canonicalize(&path).map_err(|_| Error::Missing(path))?;
            let bytes = fs::read(&binary).at(&binary)?;
            reads_test = memchr::memmem::find(&bytes, sandbox::TEST_VARIABLE.as_bytes()).is_some();
            (binary.clone(), binary)
        } else {
            let mut origin = origin.clone();
            let inputs = origin.read_inputs()?;
            let off = checks::MEMORY.map(|kind| origin.disabled_checks.contains(&kind));
            let builder = &*builder.insert(Builder { origin, inputs, support });
            let build = |check_memory| builder.program(if check_memory { Sanitizer::Address } else { Sanitizer::None });
            (build(off.contains(&false))?, build(!off.contains(&true))?)
        };
        let sandbox = Sandbox {
            launcher,
            name: origin.name(),
            environment: Vec::new(),
            mounts: Vec::new(),
            folder: origin.folder.clone(),
            views: Vec::new(),
            counts: None,
            script_inputs: String::new(),
            checks_off: checks::mask(&origin.disabled_checks),
            reads_test,
            time_limit: Duration::from_secs(20),
        };
        Ok(Self { for_bugs, for_others, builder, harness: origin.harness.clone(), script, sandbox })
    }

    /// The program's whole environment, each entry as `NAME=VALUE`. It is empty unless this is called.
    pub fn with_environment(mut self, environment: Vec<Vec<u8>>) -> Self {
        self.sandbox.environment = environment;
        self
    }

    /// The host's files and folders that the program sees copies of, as they were given to the run.
    pub fn with_mounts(mut self, mounts: Vec<PathBuf>) -> Self {
        self.sandbox.mounts = mounts;
        self
    }

    /// A folder for the counts of a build that measures its coverage. The program can change all that is in it, so it
    /// must be new or empty.
    pub fn with_counts(mut self, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        if fs::read_dir(folder).at(folder)?.next().is_some() {
            return Err(Error::Harness(format!("{} is not empty; give --counts a new folder", folder.display())));
        }
        self.sandbox.counts = Some(fs::canonicalize(folder).at(folder)?);
        Ok(self)
    }

    /// How long a test may run before it is taken to hang: 20 seconds unless this is called.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.sandbox.time_limit = limit;
        self
    }

    /// An error means that the test could not be run at all, and says nothing about the test.
    pub fn replay(&self, test: &Test) -> Result<Verdict> {
        match &self.script {
            Some(_) => self.replay_with_report(test).map(|(verdict, _)| verdict),
            None => self.run(test).map(|(verdict, _)| verdict),
        }
    }

    /// The same, with what the native run wrote to stderr, such as a sanitizer's report.
    pub fn replay_with_report(&self, test: &Test) -> Result<(Verdict, String)> {
        if let Some(script) = self.script.as_ref().filter(|_| sandbox::objection(test).is_none()) {
            return script.replay(&self.sandbox_for(test), test);
        }
        let (verdict, run) = self.run(test)?;
        let report = run.map(|(run, program)| transcript::readable(&run.stderr, &program)).transpose()?;
        Ok((verdict, report.unwrap_or_default()))
    }

    fn sandbox_for(&self, test: &Test) -> Sandbox {
        let (hangs, limit) = (test.outcome.bug().is_some_and(|bug| bug.kind == BugKind::Hang), self.sandbox.time_limit);
        Sandbox { time_limit: if hangs { limit.min(HANG) } else { limit }, ..self.sandbox.clone() }
    }

    fn run(&self, test: &Test) -> Result<(Verdict, Option<(Run, PathBuf)>)> {
        if let Some(reason) = sandbox::objection(test) {
            return Ok((Verdict::Disagrees(reason), None));
        }
        let Some(test) = &self.harness.encode(test) else {
            return Ok((Verdict::Disagrees("its inputs do not fit the function's parameters".into()), None));
        };
        let kind = test.outcome.bug().map(|bug| bug.kind);
        let special = match kind {
            Some(BugKind::Leak) => Some((Sanitizer::Leak, "LeakSanitizer")),
            Some(BugKind::Uninitialized) => Some((Sanitizer::Memory, "MemorySanitizer")),
            _ => None,
        };
        let program = match special.zip(self.builder.as_ref()) {
            Some(((_, name), builder)) if builder.is_built() => {
                let reason =
                    format!("{name} does not work in a program built by `anabranch cc`; run its sources instead");
                return Ok((Verdict::Unchecked(reason), None));
            }
            Some(((sanitizer, _), builder)) => builder.program(sanitizer)?,
            None if kind.is_some() => self.for_bugs.clone(),
            None => self.for_others.clone(),
        };
        let run = self.sandbox_for(test).run(&program, test)?;
        Ok((verdict::judge(test, &run, &program, &self.harness)?, Some((run, program))))
    }
}
