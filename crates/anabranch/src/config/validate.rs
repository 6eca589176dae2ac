//! Refuses a configuration that cannot work, before anything is compiled or written.

use super::Config;
use crate::Error;
use anabranch_explore::Argument;
use anabranch_interpreters::ScriptOptions;
use anabranch_results::{BugKind, Writer};
use std::{env, ffi::OsString, path::Path};

/// Symbolic files are named by one capital letter.
const MOST_FILES: usize = 26;
const MOST_ARGUMENTS: usize = 1024;
/// Linux passes no longer argument to a program, so a test with one could not be repeated.
const LONGEST_ARGUMENT: usize = 128 * 1024 - 1;
const MOST_JOBS: usize = 4096;
const MOST_BYTES: usize = 1 << 24;

impl Config {
    pub fn validate(&self) -> Result<(), Error> {
        self.check_bounds()?;
        self.check_solver_options()?;
        self.check_cluster_options()?;
        if self.script_input().is_some() {
            self.check_options_of_script()?;
        } else if self.script != ScriptOptions::default() {
            return Err(Error::input("--allow and --interpreter-opts need a script"));
        }
        self.output.iter().try_for_each(|folder| Writer::check_free(folder)).map_err(Error::input)?;
        match self.options.record_trace.as_ref().filter(|file| file.exists()) {
            Some(file) => Err(Error::input(format!("{} exists; name a new file for the trace", file.display()))),
            None => Ok(()),
        }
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
        for (index, (name, length)) in self.options.variables.iter().enumerate() {
            let is_given = self.options.environment.iter().any(|it| it.starts_with(format!("{name}=").as_bytes()));
            if name.is_empty()
                || name.contains(['=', '\0'])
                || is_given
                || self.options.variables[..index].iter().any(|it| it.0 == *name)
            {
                return Err(Error::input(format!(
                    "--sym-env cannot take `{name}`; give each variable once, by a name without `=`"
                )));
            }
            at_most(*length + name.len(), LONGEST_ARGUMENT, "the length of a symbolic variable")?;
        }
        if self.options.world.failures > 0 && self.script_input().is_some() {
            return Err(Error::input(
                "--max-fail is not for a script, whose system interpreter makes other calls than ours; leave it out",
            ));
        }
        if let Some(absent) = self.options.mounts.iter().find(|path| !path.exists()) {
            return Err(Error::input(format!("{} does not exist, so it cannot be mounted", absent.display())));
        }
        at_most(self.limits.jobs.unwrap_or(1), MOST_JOBS, "--jobs")?;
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
        match self.options.dump_queries.as_ref().map(Path::new) {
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
        match local.into_iter().find(|&(is_given, _)| is_given && self.limits.cluster.is_some()) {
            Some((_, option)) => Err(Error::input(format!("{option} needs this machine; leave it or --cluster out"))),
            None => Ok(()),
        }
    }

    fn check_options_of_script(&self) -> Result<(), Error> {
        let merging = &self.options.merging;
        let unfit = [
            (merging.unwind.is_some(), "--mode bmc"),
            (merging.qce == Some(true), "--qce on"),
            (merging.veritesting == Some(true), "--veritesting on"),
            (merging.summaries == Some(true), "--summaries on"),
            (merging.portfolio == Some(true), "--scouts on"),
            (!self.options.disabled.contains(&BugKind::Leak), "--check leak"),
            (!self.libraries.is_empty(), "--native"),
        ];
        match unfit.into_iter().find(|&(is_given, _)| is_given) {
            Some((_, option)) => {
                Err(Error::input(format!("{option} is for compiled programs; leave it out for a script")))
            }
            None => Ok(()),
        }
    }
}
