//! Runs one test under bubblewrap: a throwaway root with the files that the engine's kernel has, no network, its own
//! process ids, no capabilities, and a time limit.
//!
//! A static program sees nothing of the host. A dynamic one also sees its libraries, read-only, and `/proc`.

use crate::{forcing::Hooks, loader, plan};
use anabranch_results::{BugKind, Dependence, Outcome, Test, World};
use anabranch_toolchain::files;
use anabranch_toolchain::{
    error::{At, Error, Result},
    tools::{self, Tool},
};
use std::{
    env,
    ffi::OsStr,
    fs,
    io::{Read, Write},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt, process::ExitStatusExt},
    path::{Component, Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Names the file of the test's inputs. The harness takes it out of the environment before the program starts.
pub(crate) const TEST_VARIABLE: &str = "ANABRANCH_TEST";

/// Where the sandbox keeps its own things. The program cannot list them.
const OWN_FOLDER: &str = "/run/anabranch";
const TEST_FOLDER: &str = "/run/anabranch/test";
pub(crate) const SCRIPT_INPUTS: &str = "/run/anabranch/test/script-inputs";
const COUNTS: &str = "/run/anabranch/counts";
const HOOKS: &str = "/run/anabranch/hooks.so";

const LAUNCHER: &str = "/run/anabranch/launch";
const STATIC_PROGRAM: &str = "/run/anabranch/program";
const WORKING_FOLDER: &str = "/tmp/work";
/// The folders that the sandbox makes for itself.
const MADE_FOLDERS: [&str; 5] = ["/dev", "/etc", "/proc", "/run", WORKING_FOLDER];

/// As in `guest/harness/inputs.h`.
const NO_ARGUMENTS: u64 = 1 << 30;
const NO_UNBUFFERING: u64 = 1 << 29;

const USER: &str = "1000";
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// How much of the end of the program's stderr is kept.
const STDERR_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Sandbox {
    pub launcher: PathBuf,
    pub name: String,
    pub environment: Vec<Vec<u8>>,
    /// A relative one lies in `folder` on the host, and in the working folder here.
    pub mounts: Vec<PathBuf>,
    pub folder: PathBuf,
    /// The host's folders that an interpreter sees, read-only.
    pub views: Vec<PathBuf>,
    /// Each is a file of the host, and the file of a view that it stands in for.
    pub replacements: Vec<[PathBuf; 2]>,
    /// The one folder of the host that the program can write to.
    pub counts: Option<PathBuf>,
    pub script_inputs: String,
    pub checks_off: u64,
    /// Whether the program has our harness in it.
    pub reads_test: bool,
    /// Whether it lacks the hooks that hold it to a test's world, and gets them as a library.
    pub preloads_hooks: bool,
    pub time_limit: Duration,
}

pub(crate) struct Run {
    /// `None` if the time ran out, or if a server has gone idle.
    pub status: Option<ExitStatus>,
    /// Cut off at about twice the length that the test claims.
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Why no program can be given this test, which may come from a file that was edited.
pub(crate) fn objection(test: &Test) -> Option<String> {
    let is_plain = |name: &&String| !name.contains(['/', '\0']) && !matches!(name.as_str(), "" | "." | "..");
    if let Some(name) = test.files.keys().find(|name| !is_plain(name)) {
        return Some(format!("the test has a file {name:?}, which is no name in the working folder"));
    }
    let variables = test.world.env.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
    test.args
        .iter()
        .map(Vec::as_slice)
        .chain(variables)
        .any(|text| text.contains(&0))
        .then(|| "the test has an argument or a variable with a NUL in it".into())
}

impl Sandbox {
    pub fn run(&self, program: &Path, test: &Test) -> Result<Run> {
        let folder = tempfile::tempdir().at(env::temp_dir())?;
        self.write_test(test, folder.path())?;
        self.write_plan(program, test, folder.path())?;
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
            let stdout = scope.spawn(|| head(stdout, 2 * test.stdout.len() + 256));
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
        if timed_out || stderr.ends_with("\nanabranch-status: idle\n") {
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

    /// No hook stands before the atomic operations of a program that we have not built, so that is held to no schedule.
    fn write_plan(&self, program: &Path, test: &Test, folder: &Path) -> Result<()> {
        // The launcher looks for these.
        for (name, is_wanted) in
            [("idle", test.outcome == Outcome::Idle), ("terminals", test.depends_on.contains(&Dependence::Terminals))]
        {
            if is_wanted {
                files::write(&folder.join(name), "")?;
            }
        }
        let (mut test, path) = (test.clone(), program.with_extension("layers"));
        test.world.schedule.retain(|_| !self.preloads_hooks);
        let layers = if test.world.schedule.is_empty() { Vec::new() } else { fs::read(&path).at(&path)? };
        files::write(&folder.join("plan"), plan::encode(&test, &layers))
    }

    /// `guest/harness/inputs.c` reads `inputs`, and the launcher copies `files`.
    fn write_test(&self, test: &Test, folder: &Path) -> Result<()> {
        let guards_arguments = test.outcome.bug().is_some_and(|bug| bug.kind == BugKind::OutOfBounds);
        let buffering = if test.depends_on.contains(&Dependence::Buffering) { NO_UNBUFFERING } else { 0 };
        let mut inputs =
            (self.checks_off | buffering | if guards_arguments { 0 } else { NO_ARGUMENTS }).to_le_bytes().to_vec();
        for input in &test.inputs {
            inputs.extend((input.bytes().len() as u64).to_le_bytes());
            inputs.extend(input.bytes());
        }
        files::write(&folder.join("inputs"), inputs)?;
        files::write(&folder.join("script-inputs"), &self.script_inputs)?;
        let files = folder.join("files");
        fs::create_dir(&files).at(&files)?;
        test.files.iter().try_for_each(|(name, bytes)| {
            let path = files.join(name);
            files::write(&path, bytes)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).at(&path)
        })
    }

    fn command(&self, program: &Path, test: &Test, folder: &Path) -> Result<Command> {
        let mut bwrap = Tool::Sandbox.command()?;
        bwrap.env_clear().args(["--unshare-all", "--unshare-user", "--new-session", "--die-with-parent", "--as-pid-1"]);
        bwrap.args(["--uid", USER, "--gid", USER, "--hostname", "anabranch"]);
        // The launcher needs this one over the sandbox's own mounts, and drops it.
        bwrap.args(["--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN"]);
        // Files are made in the order that gives them the engine's inode numbers.
        bwrap.args(tools::throwaway_root()).args(["--dir", "/dev"]);
        bwrap.args(DEVICES.into_iter().flat_map(|device| ["--dev-bind", device, device]));
        bwrap.args(["--perms", "0111", "--tmpfs", "/run", "--perms", "0111", "--dir", OWN_FOLDER]);
        bwrap.arg("--ro-bind").arg(folder).arg(TEST_FOLDER).arg("--ro-bind").arg(&self.launcher).arg(LAUNCHER);

        let libraries = loader::libraries(program, &fs::read(program).at(program)?, &MADE_FOLDERS);
        let place = if libraries.is_some() { program } else { Path::new(STATIC_PROGRAM) };
        let processes = [format!("{OWN_FOLDER}/proc")].into_iter().chain(libraries.is_some().then(|| "/proc".into()));
        for path in processes {
            bwrap.args(["--proc", &path, "--remount-ro", &path]);
        }
        for path in libraries.iter().flatten().cloned().chain(self.views.iter().flat_map(|view| parts_of_view(view))) {
            bwrap.arg("--ro-bind-try").args([&path, &path]);
        }
        bwrap.arg("--ro-bind").args([program, place]);
        for files in &self.replacements {
            bwrap.arg("--ro-bind").args(files);
        }

        let mut variables = Vec::from_iter(self.reads_test.then(|| format!("{TEST_VARIABLE}={TEST_FOLDER}/inputs")));
        if let Some(counts) = &self.counts {
            bwrap.arg("--bind").arg(counts).arg(COUNTS);
            variables.extend([format!("GCOV_PREFIX={COUNTS}"), format!("LLVM_PROFILE_FILE={COUNTS}/%m.profraw")]);
        }

        let mut copies: Vec<[PathBuf; 2]> = Vec::new();
        for (index, mount) in self.mounts.iter().enumerate() {
            let source =
                fs::canonicalize(self.folder.join(mount)).map_err(|_| Error::Missing(self.folder.join(mount)))?;
            let shown = PathBuf::from(format!("{OWN_FOLDER}/mounts/{index}"));
            bwrap.arg("--ro-bind").args([&source, &shown]);
            copies.push([shown, mount_point(mount)]);
        }
        copies.push([format!("{TEST_FOLDER}/files").into(), WORKING_FOLDER.into()]);
        let mut last =
            Vec::from_iter(test.world.env.iter().map(|(name, value)| [name.as_bytes(), b"=", value].concat()));
        let world = &test.world;
        if self.preloads_hooks && libraries.is_some() && (World { schedule: Vec::new(), ..world.clone() }).needs_hooks()
        {
            bwrap.arg("--ro-bind").arg(Hooks::get()?.library()).arg(HOOKS);
            last.extend(
                [format!("LD_PRELOAD={HOOKS}"), "ASAN_OPTIONS=verify_asan_link_order=0".into()].map(String::into_bytes),
            );
        }
        if test.depends_on.contains(&Dependence::Shell) {
            bwrap.arg("--ro-bind").arg(anabranch_toolchain::shell::get()?).arg(anabranch_toolchain::shell::PATH);
        }

        bwrap.args(["--remount-ro", "/run", "--chdir", "/", "--", LAUNCHER]).arg(place);
        bwrap.arg(copies.len().to_string()).args(copies.iter().flatten());

        bwrap.arg((variables.len() + self.environment.len() + last.len()).to_string()).args(variables);
        bwrap.args(self.environment.iter().chain(&last).map(|variable| OsStr::from_bytes(variable)));
        bwrap.arg(&self.name).args(test.args.iter().map(|argument| OsStr::from_bytes(argument)));
        Ok(bwrap)
    }
}

/// A folder, or if the sandbox has its own things in it, what else it holds.
fn parts_of_view(folder: &Path) -> Vec<PathBuf> {
    if MADE_FOLDERS.iter().any(|own| folder == Path::new(own)) {
        return Vec::new();
    }
    if !Path::new(WORKING_FOLDER).starts_with(folder) {
        return vec![folder.to_owned()];
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| path.is_dir() || path.is_file()).flat_map(|path| parts_of_view(&path)).collect()
}

/// Where the program sees a path of the host.
fn mount_point(mount: &Path) -> PathBuf {
    let mut place = PathBuf::from(WORKING_FOLDER);
    for component in mount.components() {
        match component {
            Component::ParentDir => drop(place.pop()),
            Component::CurDir => {}
            _ => place.push(component),
        }
    }
    place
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
