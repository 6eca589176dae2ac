//! Repeats tests on a native build, in a sandbox, and says whether the build does what each test claims.

mod build;
mod loader;
mod report;
mod sandbox;
mod verdict;

pub use verdict::Verdict;

use crate::{
    Origin, checks,
    error::{At, Error, Result},
    input::Input,
};
use anabranch_results::{Outcome, Test};
use build::Support;
use sandbox::Sandbox;
use std::{fs, path::PathBuf, time::Duration};

/// It can be shared between threads, since each test runs in a sandbox of its own.
pub struct Replayer {
    /// The build for the tests of bugs, and that for the others. They differ only if a check of memory is off.
    for_bugs: PathBuf,
    for_others: PathBuf,
    sandbox: Sandbox,
}

impl Replayer {
    /// Builds the program from its files as they are now; [`Origin::changed_files`] tells whether that is as they
    /// were. With `user_binary`, that is run instead, and the files are not needed.
    pub fn new(origin: &Origin, user_binary: Option<PathBuf>) -> Result<Self> {
        let support = Support::get()?;
        let mut reads_test = true;
        let (for_bugs, for_others) = if let Some(path) = user_binary {
            let binary = fs::canonicalize(&path).map_err(|_| Error::Missing(path))?;
            let bytes = fs::read(&binary).at(&binary)?;
            reads_test = memchr::memmem::find(&bytes, sandbox::TEST_VARIABLE.as_bytes()).is_some();
            (binary.clone(), binary)
        } else {
            let mut origin = origin.clone();
            let inputs = Input::read_all(&origin.folder, &origin.inputs)?;
            origin.record_files(&inputs)?;
            let off = checks::MEMORY.map(|kind| origin.disabled_checks.contains(&kind));
            let build = |check_memory| build::program(&origin, &inputs, &support, check_memory);
            (build(off.contains(&false))?, build(!off.contains(&true))?)
        };
        let sandbox = Sandbox {
            launcher: support.launcher(),
            name: origin.name(),
            environment: Vec::new(),
            mounts: Vec::new(),
            folder: origin.folder.clone(),
            checks_off: checks::mask(&origin.disabled_checks),
            reads_test,
            time_limit: Duration::from_secs(20),
        };
        Ok(Self { for_bugs, for_others, sandbox })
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

    /// How long a test may run before it is taken to hang: 20 seconds unless this is called.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.sandbox.time_limit = limit;
        self
    }

    /// An error means that the test could not be run at all, and says nothing about the test.
    pub fn replay(&self, test: &Test) -> Result<Verdict> {
        if let Some(reason) = sandbox::objection(test) {
            return Ok(Verdict::Disagrees(reason));
        }
        let program = if matches!(test.outcome, Outcome::Bug(_)) { &self.for_bugs } else { &self.for_others };
        verdict::judge(test, &self.sandbox.run(program, test)?, program)
    }
}
