//! Repeats a script's test on the system interpreter, under the driver that the engine ran.

use crate::sandbox::{Run, SCRIPT_INPUTS, Sandbox};
use crate::verdict::difference;
use crate::{Verdict, transcript, verdict};
use anabranch_interpreters::{Script, SystemRun};
use anabranch_results::{BugKind, Outcome, Test};
use anabranch_toolchain::{error::Result, extension};
use std::{
    os::unix::{ffi::OsStringExt, process::ExitStatusExt},
    path::{Path, PathBuf},
};

const OUTCOME: &str = "\nanabranch-outcome: ";

pub(crate) struct ScriptRunner {
    script: Script,
    program: PathBuf,
    words: Vec<Vec<u8>>,
    views: Vec<PathBuf>,
    extensions: Vec<PathBuf>,
}

impl ScriptRunner {
    pub fn new(script: &Script) -> Result<Self> {
        let SystemRun { program, arguments, views, extensions } = script.system_run(SCRIPT_INPUTS)?;
        Ok(Self {
            script: script.clone(),
            program,
            words: arguments.into_iter().map(OsStringExt::into_vec).collect(),
            views,
            extensions,
        })
    }

    /// Puts a build with sanitizers in the place of each extension.
    fn add_sanitizers(&self, sandbox: &mut Sandbox) -> Result<()> {
        const OPTIONS: &str =
            "symbolize=0:color=never:handle_abort=1:detect_leaks=0:halt_on_error=1:print_stacktrace=1";
        for path in &self.extensions {
            sandbox.replacements.push([extension::with_sanitizers(path)?, path.clone()]);
        }
        let library = extension::sanitizer_library()?;
        let variables = [
            format!("LD_PRELOAD={}", library.display()),
            format!("ASAN_OPTIONS={OPTIONS}"),
            format!("UBSAN_OPTIONS={OPTIONS}"),
            "PYTHONMALLOC=malloc".into(),
        ];
        sandbox.environment.extend(variables.map(String::into_bytes));
        sandbox.views.push(library);
        Ok(())
    }

    /// With what the script wrote to stderr.
    pub fn replay(&self, sandbox: &Sandbox, test: &Test) -> Result<(Verdict, String)> {
        let mut sandbox = Sandbox {
            name: self.program.to_string_lossy().into_owned(),
            views: self.views.clone(),
            script_inputs: self.script.recorded_inputs(test),
            ..sandbox.clone()
        };
        sandbox.environment.extend(self.script.language.system_environment().iter().map(|it| it.as_bytes().to_vec()));
        let is_in_extension =
            test.outcome.bug().is_some_and(|bug| !matches!(bug.kind, BugKind::Exception | BugKind::Hang));
        if is_in_extension {
            self.add_sanitizers(&mut sandbox)?;
        }
        let settings: Vec<_> =
            self.script.settings_for_driver(Some(test)).into_iter().map(OsStringExt::into_vec).collect();
        let run = sandbox
            .run(&self.program, &Test { args: [&self.words[..], &settings, &test.args].concat(), ..test.clone() })?;
        if is_in_extension {
            return judge_extension(test, run, &sandbox.replacements);
        }
        let (said, report) = run.stderr.rsplit_once(OUTCOME).unwrap_or((&run.stderr, ""));
        let found = anabranch_interpreters::observed(report.as_bytes());
        let changed = test.observed.iter().zip(&found).find(|(claimed, found)| claimed != found);
        let verdict = match (
            judge(test, &run, serde_json::from_str(report.trim()).ok(), self.script.language.line_tolerance()),
            changed,
        ) {
            (Verdict::Agrees, Some((claimed, found))) => {
                let [name, claimed, found] = [
                    claimed.name.clone(),
                    self.script.language.shown(&claimed.value),
                    self.script.language.shown(&found.value),
                ];
                Verdict::Disagrees(format!(
                    "the test claims that `{name}` is {claimed} after the call, but the system interpreter has {found}"
                ))
            }
            (verdict, _) => verdict,
        };
        Ok((verdict, said.trim_end().to_owned()))
    }
}

/// The report's frames are looked up in the first extension that it names.
fn judge_extension(test: &Test, mut run: Run, builds: &[[PathBuf; 2]]) -> Result<(Verdict, String)> {
    let frame = |path: &Path| format!("({}+0x", path.display());
    let first = builds.iter().min_by_key(|[_, path]| run.stderr.find(&frame(path)).unwrap_or(usize::MAX));
    let Some([build, path]) = first else {
        return Ok((
            Verdict::Disagrees("the extension is no longer one that `anabranch cc` has built".into()),
            run.stderr,
        ));
    };
    run.stderr = run.stderr.replace(&frame(path), &frame(build));
    Ok((verdict::judge(test, &run, build, &Default::default())?, transcript::readable(&run.stderr, build)?))
}

fn phrase(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Exit(code) => format!("an exit with {code}"),
        Outcome::Signal(signal) => format!("death by signal {signal}"),
        Outcome::Idle => "a wait for another client".to_owned(),
        Outcome::Return(repr) => format!("the result {repr}"),
        Outcome::Raise { message, .. } => format!("the allowed `{message}`"),
        Outcome::Bug(bug) if bug.kind == BugKind::Hang => "a hang".to_owned(),
        Outcome::Bug(bug) if bug.file.is_empty() => format!("`{}`", bug.message),
        Outcome::Bug(bug) => format!("`{}` at {}:{}", bug.message, bug.file, bug.line),
    }
}

fn judge(test: &Test, run: &Run, reported: Option<Outcome>, tolerance: u32) -> Verdict {
    let claim = || format!("the test claims {}", phrase(&test.outcome));
    let Some(status) = run.status else {
        return match test.outcome.bug() {
            Some(bug) if bug.kind == BugKind::Hang => Verdict::Agrees,
            None if test.outcome == Outcome::Idle => Verdict::Agrees,
            _ => Verdict::Disagrees(format!("{}, but the system interpreter runs past the time limit", claim())),
        };
    };
    if let Some((_, misfit)) = run.stderr.split_once("\nanabranch: ") {
        return Verdict::Disagrees(misfit.lines().next().unwrap_or_default().to_owned());
    }
    let ending =
        status.code().map_or(Outcome::Signal(status.signal().unwrap_or(0) as u8), |it| Outcome::Exit(it as u8));
    let native = reported.unwrap_or(ending);
    let agrees = match (&test.outcome, &native) {
        (Outcome::Bug(claimed), Outcome::Bug(bug)) => {
            // Lua does not tell the line of a division by zero.
            let is_there = |file: &String, line| {
                Path::new(file).ends_with(&claimed.file) && (line == 0 || claimed.line.abs_diff(line) <= tolerance)
            };
            let mut frames = bug.stack.iter().filter_map(|frame| Some((frame.file.as_ref()?, frame.line)));
            (claimed.kind, &claimed.exception) == (bug.kind, &bug.exception)
                && (claimed.file.is_empty() || bug.stack.is_empty() || frames.any(|(file, line)| is_there(file, line)))
        }
        // The driver does not know that a check is off.
        (Outcome::Raise { exception, .. }, Outcome::Raise { exception: native, .. }) => exception == native,
        (Outcome::Raise { exception, .. }, Outcome::Bug(bug)) => *exception == bug.exception,
        (claimed, native) => claimed == native,
    };
    if !agrees {
        let account = format!("{}, but the system interpreter gives {}", claim(), phrase(&native));
        let both_fail = test.outcome.bug().is_some() && native.bug().is_some();
        return if both_fail { Verdict::FailsOtherwise(account) } else { Verdict::Disagrees(account) };
    }
    let difference = test.outcome.bug().is_none().then(|| difference(&test.stdout, &run.stdout)).flatten();
    difference.map_or(Verdict::Agrees, Verdict::Disagrees)
}
