//! From a configuration to a session: compiles the program, and loads what its run needs.

use super::Session;
use crate::Error;
use crate::config::{Config, group};
use crate::corpus::Corpus;
use anabranch_drivers::Description;
use anabranch_explore::{Argument, Fuzzing, Growth, Options, Resources, Source, Strategy};
use anabranch_interpreters::{InterpreterCommand, Script};
use anabranch_replay::Origin;
use anabranch_results::BugKind;
use anabranch_toolchain::{Prepared, Request, shell};
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString, os::unix::ffi::OsStringExt, time::Instant};

/// The arguments of an interpreter, given its command, its script and the groups of symbolic arguments.
type InterpreterArguments = fn(&InterpreterCommand, &Script, &[[usize; 3]]) -> Vec<OsString>;

impl Session {
    /// It makes no results folder yet, so bad input leaves nothing behind.
    pub fn prepare(config: Config) -> Result<Self, Error> {
        Self::prepare_with(config, InterpreterCommand::driven)
    }

    /// A script then runs as its interpreter would run it, and not under the driver.
    pub fn prepare_for_exec(config: Config) -> Result<Self, Error> {
        Self::prepare_with(config, |command, script, _| command.plain(script))
    }

    fn prepare_with(config: Config, interpreter_arguments: InterpreterArguments) -> Result<Self, Error> {
        config.validate()?;
        let (start, mut corpus) = (Instant::now(), Corpus::read(&config.corpus)?);
        let (mut options, mut resources) = (config.options.clone(), Resources::default());
        let request = Request { disabled_checks: options.disabled.clone(), ..config.request.clone() };
        let (prepared, script, command) = match config.script_input() {
            Some(input) => {
                let prepared = anabranch_interpreters::prepare(&request, input, &config.script);
                prepared.map(|(prepared, script, command)| (prepared, Some(script), Some(command)))
            }
            None => compile(request, corpus.longest()).map(|prepared| (prepared, None, None)),
        }
        .map_err(Error::toolchain)?;
        let Prepared { program, name, sources, warnings, folder } = prepared;
        if program.executable().is_some() && options.world.failures > 0 {
            return Err(Error::input(
                "--max-fail needs a program with bitcode; build it with `anabranch cc`, or name its sources",
            ));
        }
        let mut origin = Origin { sources, script, programs: Vec::new() };
        let may_grow = options.fuzzing != Fuzzing::Off && options.kept.is_empty() && origin.script.is_none();
        if may_grow && config.request.params.is_empty() {
            (options.growth, resources.most_doublings) =
                (Growth::Doublings(0), origin.sources.harness.most_doublings(0));
        } else if origin.script.as_ref().is_some_and(|it| it.has_call() && it.language.infers_parameters()) {
            (options.growth, resources.most_doublings, resources.start_up) =
                (Growth::Doublings(0), 1, Some(Default::default()));
        }
        (resources.seeds, resources.source) = corpus.seeds(&program, &origin, &options);
        let has_only_seeds = resources.source == Source::Stdin && options.stdin == 0 && options.files.0 == 0;
        options.frees_stdin = may_grow
            && has_only_seeds
            && resources.seeds.iter().any(|seed| seed.stdin.is_some())
            && resources.seeds.iter().all(|seed| seed.files.is_empty());
        resources.requires_complete = config.limits.require_complete;
        let symbolic_arguments: Vec<_> = options.arguments.iter().filter_map(group).collect();
        if let Some((script, command)) = origin.script.as_ref().zip(command) {
            start_interpreter(
                &mut options,
                interpreter_arguments(&command, script, &symbolic_arguments),
                command.views,
            );
        }
        let sources = &mut origin.sources;
        sources.libraries = config.libraries.iter().map(|path| locate_library(path)).collect::<Result<_, _>>()?;
        sources.suppressed = options.suppressions.iter().map(|it| it.kind).collect();
        (options.name, resources.cache, resources.native) = (name, Some(folder), native_helper(&sources.libraries)?);
        if sources.harness.abort_is_assumption && !config.checks_abort && !options.disabled.contains(&BugKind::Abort) {
            options.disabled.push(BugKind::Abort);
            options.abort_assumes = true;
        }
        for mount in options.mounts.iter().filter(|mount| anabranch_toolchain::is_built_program(mount)) {
            let request = Request { inputs: vec![mount.clone()], ..Request::default() };
            resources
                .programs
                .push((mount.clone(), anabranch_toolchain::prepare(&request).map_err(Error::toolchain)?.program));
        }
        if options.script.is_none() && shell::is_named_by(&program) {
            let request = Request { inputs: vec![shell::get().map_err(Error::toolchain)?], ..Request::default() };
            resources
                .programs
                .push((shell::PATH.into(), anabranch_toolchain::prepare(&request).map_err(Error::toolchain)?.program));
        }
        Ok(Self {
            limits: config.runtime_limits(),
            function: None,
            config,
            program,
            origin,
            options,
            resources,
            warnings,
            skipped: corpus.skipped,
            seconds_to_prepare: start.elapsed().as_secs_f64(),
        })
    }
}

/// A fuzz target's input grows to fit the longest seed, unless `--param` sets its size.
fn compile(request: Request, longest_seed: usize) -> Result<Prepared, anabranch_toolchain::Error> {
    let prepared = anabranch_toolchain::prepare(&request)?;
    match prepared.sources.harness.widened_for(longest_seed).filter(|_| request.params.is_empty()) {
        Some(bytes) => anabranch_toolchain::prepare(&Request { params: vec![Description::Plain(bytes)], ..request }),
        None => Ok(prepared),
    }
}

/// Turns the options of a script into those of its interpreter. The driver makes the symbolic arguments, so that the
/// interpreter starts only once.
fn start_interpreter(options: &mut Options, arguments: Vec<OsString>, views: Vec<PathBuf>) {
    options.arguments.retain(|argument| matches!(argument, Argument::Concrete(_)));
    options.arguments.splice(..0, arguments.into_iter().map(|word| Argument::Concrete(word.into_vec())));
    let folder = env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
    let texts = anabranch_interpreters::TEXTS.map(|(kind, width)| (kind.to_owned(), width)).into();
    options.script = Some(anabranch_explore::Script { folder, views, texts });
    if options.search.is_empty() {
        options.search = vec![Strategy::Cupa, Strategy::CupaCoverage];
    }
}

/// The absolute path of a library. A bare name that is no file here is left for the loader to find.
fn locate_library(path: &Path) -> Result<PathBuf, Error> {
    match path.canonicalize() {
        Err(_) if path.parent() == Some(Path::new("")) => Ok(path.to_owned()),
        found => found.map_err(|_| Error::input(format!("the library {} does not exist", path.display()))),
    }
}

/// The program that calls into the libraries, if there are any. One that does not load is refused here.
fn native_helper(libraries: &[PathBuf]) -> Result<Option<(PathBuf, Vec<PathBuf>)>, Error> {
    if libraries.is_empty() {
        return Ok(None);
    }
    let helper = anabranch_toolchain::own_program("anabranch-native").map_err(Error::toolchain)?;
    let loaded = anabranch_native::Libraries::load(helper.clone(), libraries.to_vec());
    loaded.map(|_| Some((helper, libraries.to_vec()))).map_err(|why| Error::input(format!("--native: {why}")))
}
