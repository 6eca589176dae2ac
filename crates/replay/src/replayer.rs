//! Chooses the build that a test runs on, and has its verdict made.

use crate::build::{Builder, Sanitizer, Support};
use crate::excuses::Subject;
use crate::sandbox::{self, Run, Sandbox};
use crate::scripts::ScriptRunner;
use crate::{Origin, Verdict, excuses, transcript, verdict};
use anabranch_drivers::Harness;
use anabranch_results::{BugKind, Dependence, Test};
use anabranch_toolchain::{
    checks,
    error::{At, Error, Result},
    input::{Input, Kind},
};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// A test of a hang repeats if it runs for this long. The engine has seen it loop.
const HANG: Duration = Duration::from_secs(2);

/// It can be shared between threads, since each test runs in a sandbox of its own.
pub struct Replayer {
    program: Program,
    harness: Harness,
    sandbox: Sandbox,
    /// The other programs of the run, each with the function of its tests.
    others: Vec<(String, Builder)>,
}

enum Program {
    /// Each kind of test gets a build with the sanitizer that it needs.
    Ours(Box<Builder>),
    Users(PathBuf),
    Script(Box<ScriptRunner>),
}

/// A native run, with the build that it ran on.
type Attempt = (Verdict, Option<(Run, PathBuf)>);

impl Replayer {
    /// Builds the program from its files as they are now; `changed_files` tells whether that is as they
    /// were. With `user_binary`, that is run instead, and the files are not needed.
    pub fn new(Origin { sources, script, programs }: &Origin, user_binary: Option<PathBuf>) -> Result<Self> {
        let support = Support::get()?;
        let launcher = support.launcher();
        let builder = |sources: &anabranch_toolchain::Sources| {
            let mut sources = sources.clone();
            let builder = Builder { inputs: sources.read_inputs()?, sources, support: support.clone(), hooks: None };
            builder.program(builder.sanitizer_for(None)).map(|_| builder)
        };
        let others =
            programs.iter().map(|(name, sources)| Ok((name.clone(), builder(sources)?))).collect::<Result<_>>()?;
        let is_executable =
            || Input::read_all(&sources.folder, &sources.inputs).is_ok_and(|it| it[0].kind == Kind::Executable);
        let user_binary = user_binary
            .or_else(|| (script.is_none() && is_executable()).then(|| sources.folder.join(&sources.inputs[0])));
        let (program, reads_test) = match (script, user_binary) {
            (Some(_), Some(_)) => {
                return Err(Error::Harness("--binary is not for a script; ANABRANCH_PYTHON names a Python".into()));
            }
            (Some(script), None) => (Program::Script(ScriptRunner::new(script)?.into()), false),
            (None, Some(_)) if sources.harness.has_call() => {
                let why = "--binary needs a run of a whole program, and this one calls a function";
                return Err(Error::Harness(why.into()));
            }
            (None, Some(path)) => {
                let binary = fs::canonicalize(&path).map_err(|_| Error::Missing(path))?;
                let bytes = fs::read(&binary).at(&binary)?;
                (Program::Users(binary), memchr::memmem::find(&bytes, sandbox::TEST_VARIABLE.as_bytes()).is_some())
            }
            (None, None) => (Program::Ours(builder(sources)?.into()), true),
        };
        let sandbox = Sandbox {
            launcher,
            name: sources.name(),
            environment: Vec::new(),
            mounts: Vec::new(),
            folder: sources.folder.clone(),
            views: Vec::new(),
            replacements: Vec::new(),
            counts: None,
            script_inputs: String::new(),
            checks_off: checks::mask(&sources.disabled_checks),
            reads_test,
            preloads_hooks: !matches!(program, Program::Ours(_)),
            time_limit: Duration::from_secs(20),
        };
        Ok(Self { program, harness: sources.harness.clone(), sandbox, others })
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
        match &self.program {
            Program::Script(_) => self.replay_with_report(test).map(|(verdict, _)| verdict),
            _ => self.run(test).map(|(verdict, _)| verdict),
        }
    }

    /// The same, with what the native run wrote to stderr, such as a sanitizer's report.
    pub fn replay_with_report(&self, test: &Test) -> Result<(Verdict, String)> {
        if let Program::Script(script) = &self.program
            && sandbox::objection(test).is_none()
        {
            let (verdict, report) = script.replay(&self.sandbox_for(test), test)?;
            return Ok((excuses::apply(verdict, test, Subject::Theirs), report));
        }
        let (verdict, run) = self.run(test)?;
        let report = run.map(|(run, program)| transcript::readable(&run.stderr, &program)).transpose()?;
        Ok((verdict, report.unwrap_or_default()))
    }

    /// A sleep takes no time in the engine, and a test that makes a long one cannot be waited for.
    fn sandbox_for(&self, test: &Test) -> Sandbox {
        // After a race the program goes on, and may well hang.
        let hangs = test.outcome.bug().is_some_and(|bug| matches!(bug.kind, BugKind::Hang | BugKind::DataRace));
        let limit = self.sandbox.time_limit;
        let is_built = matches!(&self.program, Program::Ours(builder) if builder.is_built());
        let may_sleep = test.depends_on.contains(&if is_built { Dependence::Order } else { Dependence::Clock });
        Sandbox { time_limit: if hangs || may_sleep { limit.min(HANG) } else { limit }, ..self.sandbox.clone() }
    }

    fn run(&self, test: &Test) -> Result<Attempt> {
        if let Some(reason) = sandbox::objection(test) {
            return Ok((Verdict::Disagrees(reason), None));
        }
        let other = self.others.iter().find(|(name, _)| test.function.as_ref() == Some(name)).map(|it| &it.1);
        let Some(test) = &other.map_or(&self.harness, |it| &it.sources.harness).encode(test) else {
            return Ok((Verdict::Disagrees("its inputs do not fit the function's parameters".into()), None));
        };
        let ((verdict, run), subject) = match &self.program {
            _ if let Some(builder) = other => (self.run_on_ours(builder, test)?, Subject::Ours(builder)),
            Program::Ours(builder) if test.depends_on.contains(&Dependence::Suppression) => {
                (self.run_on_ours(&builder.without_suppressed(), test)?, Subject::Ours(builder))
            }
            Program::Ours(builder) => (self.run_on_ours(builder, test)?, Subject::Ours(builder)),
            Program::Users(binary) => (self.run_on(binary.clone(), self.sandbox_for(test), test)?, Subject::Theirs),
            Program::Script(_) => return Err(Error::fault("repeating a test", "a script has no build")),
        };
        Ok((excuses::apply(verdict, test, subject), run))
    }

    fn run_on_ours(&self, builder: &Builder, test: &Test) -> Result<Attempt> {
        let sanitizer = builder.sanitizer_for(test.outcome.bug().map(|bug| bug.kind));
        // The hooks also see the misuse of a mutex.
        let needs_hooks = test.world.needs_hooks()
            || test.outcome.bug().is_some_and(|bug| bug.kind == BugKind::InvalidCall && bug.message.contains("mutex"));
        let hooked = needs_hooks.then(|| builder.with_hooks()).transpose()?;
        let builder = hooked.as_ref().unwrap_or(builder);
        if builder.is_built() && matches!(sanitizer, Sanitizer::Leak | Sanitizer::Memory | Sanitizer::Thread) {
            let reason = format!("{sanitizer:?}Sanitizer does not work in a program built by `anabranch cc`");
            return Ok((Verdict::Unchecked(reason + "; run its sources instead"), None));
        }
        let sandbox = Sandbox { checks_off: checks::mask(&builder.sources.disabled_checks), ..self.sandbox_for(test) };
        let attempt = self.run_on(builder.program(sanitizer)?, sandbox.clone(), test)?;
        if sanitizer == Sanitizer::Memory && attempt.0.is_disagreement() {
            // It stops at the call that passes the value, which may be well before the use.
            let eager = self.run_on(builder.program(Sanitizer::EagerMemory)?, sandbox, test)?;
            return Ok(if matches!(eager.0, Verdict::Disagrees(_)) { attempt } else { eager });
        }
        Ok(attempt)
    }

    fn run_on(&self, program: PathBuf, sandbox: Sandbox, test: &Test) -> Result<Attempt> {
        let run = sandbox.run(&program, test)?;
        Ok((verdict::judge(test, &run, &program, &self.harness)?, Some((run, program))))
    }
}
