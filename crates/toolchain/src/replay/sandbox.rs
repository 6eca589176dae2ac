//! Runs one test under bubblewrap: a read-only root, a throwaway working folder, no network, its own process ids,
//! no capabilities, and a time limit.

use crate::{
    error::{At, Error, Result},
    guest,
    tools::Tool,
};
use anabranch_results::Test;
use std::{
    env,
    ffi::OsStr,
    fs,
    io::{Read, Write},
    os::unix::{ffi::OsStrExt, process::ExitStatusExt},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Names the file of the test's inputs. The harness takes it out of the environment before the program starts.
pub(super) const TEST_VARIABLE: &str = "ANABRANCH_TEST";

/// Where the test and the launcher are, inside the sandbox.
const TEST_FOLDER: &str = "/run/anabranch/test";
const LAUNCHER: &str = "/run/anabranch/launch";
const WORKING_FOLDER: &str = "/tmp/work";

/// How much the program may write to files, and how much of the end of its stderr is kept.
const DISK_BYTES: usize = 256 << 20;
const STDERR_BYTES: usize = 1 << 20;

pub(super) struct Sandbox {
    pub launcher: PathBuf,
    pub name: String,
    pub environment: Vec<Vec<u8>>,
    pub checks_off: u64,
    /// Whether the program has our harness in it.
    pub reads_test: bool,
    pub time_limit: Duration,
}

pub(super) struct Run {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    /// Cut off a little after the length that the test claims.
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Why no program can be given this test, which may come from a file that was edited.
pub(super) fn objection(test: &Test) -> Option<String> {
    let is_plain = |name: &&String| !name.contains(['/', '\0']) && !matches!(name.as_str(), "" | "." | "..");
    if let Some(name) = test.files.keys().find(|name| !is_plain(name)) {
        return Some(format!("the test has a file {name:?}, which is no name in the working folder"));
    }
    test.args.iter().any(|argument| argument.contains(&0)).then(|| "the test has an argument with a NUL in it".into())
}

impl Sandbox {
    pub fn run(&self, program: &Path, test: &Test) -> Result<Run> {
        let folder = tempfile::tempdir().at(env::temp_dir())?;
        self.write_test(test, folder.path())?;
        let mut command = self.command(program, test, folder.path())?;
        let pipes = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = pipes.spawn().at(command.get_program())?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::fault("starting the sandbox", "it has no pipes"));
        };

        let (ended, wait) = mpsc::channel::<()>();
        let (stdout, stderr, timed_out) = thread::scope(|scope| {
            // A program need not read its input.
            scope.spawn(move || stdin.write_all(&test.stdin).ok());
            let stdout = scope.spawn(|| head(stdout, test.stdout.len() + 256));
            // The launcher holds stderr open until the program has ended.
            let stderr = scope.spawn(move || (tail(stderr), drop(ended)).0);
            let timed_out = wait.recv_timeout(self.time_limit) == Err(mpsc::RecvTimeoutError::Timeout);
            if timed_out {
                // All that is in the sandbox dies with bubblewrap.
                child.kill().ok();
            }
            (stdout.join().unwrap_or_default(), stderr.join().unwrap_or_default(), timed_out)
        });
        child.wait().at(command.get_program())?;

        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        if timed_out {
            return Ok(Run { status: None, stdout, stderr });
        }
        if let Some(problem) = stderr.lines().find_map(|line| line.strip_prefix("anabranch-launch: ")) {
            return Err(Error::Rejected(problem.to_owned()));
        }
        let ending = stderr.rsplit_once("\nanabranch-status: ");
        match ending.and_then(|(before, status)| Some((before, status.lines().next()?.parse().ok()?))) {
            Some((before, status)) => {
                Ok(Run { status: Some(ExitStatus::from_raw(status)), stdout, stderr: before.into() })
            }
            None => Err(Error::Sandbox(stderr.trim().lines().last().unwrap_or("it ended without a word").to_owned())),
        }
    }

    /// `guest/harness/inputs.c` reads `inputs`, and the launcher copies `files`.
    fn write_test(&self, test: &Test, folder: &Path) -> Result<()> {
        let mut inputs = self.checks_off.to_le_bytes().to_vec();
        for input in &test.inputs {
            inputs.extend((input.bytes().len() as u64).to_le_bytes());
            inputs.extend(input.bytes());
        }
        guest::write(&folder.join("inputs"), inputs)?;
        let files = folder.join("files");
        fs::create_dir(&files).at(&files)?;
        test.files.iter().try_for_each(|(name, bytes)| guest::write(&files.join(name), bytes))
    }

    fn command(&self, program: &Path, test: &Test, folder: &Path) -> Result<Command> {
        let mut bwrap = Tool::Sandbox.command()?;
        bwrap.env_clear().args([
            "--unshare-all",
            "--cap-drop",
            "ALL",
            "--new-session",
            "--die-with-parent",
            "--as-pid-1",
        ]);
        bwrap.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc"]);
        // A socket can be written to through a read-only mount, so the folders that hold the machine's are hidden.
        bwrap.args(["--tmpfs", "/run", "--size", &DISK_BYTES.to_string(), "--tmpfs", "/tmp"]);
        bwrap.arg("--ro-bind").arg(folder).arg(TEST_FOLDER).arg("--ro-bind").arg(&self.launcher).arg(LAUNCHER);
        bwrap.arg("--ro-bind").args([program, program]).args(["--remount-ro", "/run"]);
        bwrap.args(["--dir", WORKING_FOLDER, "--chdir", WORKING_FOLDER, "--", LAUNCHER]);

        let test_variable = self.reads_test.then(|| format!("{TEST_VARIABLE}={TEST_FOLDER}/inputs").into_bytes());
        let variables: Vec<_> = test_variable.iter().chain(&self.environment).map(|v| OsStr::from_bytes(v)).collect();
        bwrap.arg(format!("{TEST_FOLDER}/files")).arg(program).arg(variables.len().to_string()).args(variables);
        bwrap.arg(&self.name).args(test.args.iter().map(|argument| OsStr::from_bytes(argument)));
        Ok(bwrap)
    }
}

/// Reads all, so that the writer never blocks, and keeps the first `limit` bytes.
fn head(mut pipe: impl Read, limit: usize) -> Vec<u8> {
    let mut kept = Vec::new();
    pipe.by_ref().take(limit as u64).read_to_end(&mut kept).ok();
    std::io::copy(&mut pipe, &mut std::io::sink()).ok();
    kept
}

/// Reads all, and keeps at least the last `STDERR_BYTES`.
fn tail(mut pipe: impl Read) -> Vec<u8> {
    let mut kept = Vec::new();
    while pipe.by_ref().take(STDERR_BYTES as u64).read_to_end(&mut kept).is_ok_and(|count| count == STDERR_BYTES) {
        kept.drain(..kept.len() - STDERR_BYTES);
    }
    kept
}
