//! From the parsed command line to a configuration.

use super::grammar::{Check, LimitArguments, Mode, Program, Run, Search, Tests};
use crate::config::{Config, RunLimits};
use crate::{Error, dictionary};
use anabranch_drivers::Calling;
use anabranch_explore::{Argument, Fuzzing, Merge, Merging, Order, Strategy, World};
use anabranch_results::BugKind;
use anabranch_toolchain::installed;
use clap::ArgMatches;
use std::{ffi::OsString, os::unix::ffi::OsStringExt};

/// The bound of `--mode bmc`, unless one is given.
const UNWIND: u32 = 32;

pub fn limits(arguments: LimitArguments) -> RunLimits {
    let LimitArguments {
        require_complete, confirm, max_time, stop_on_bug, max_memory, jobs, cluster, save_every, ..
    } = arguments;
    RunLimits {
        require_complete,
        confirm,
        max_time: max_time.filter(|it| !it.is_zero()),
        stop_on_bug,
        max_memory,
        jobs: jobs.map(usize::from),
        cluster,
        save_every,
    }
}

/// What `run` and `exec` share.
pub fn program(arguments: Program) -> Result<Config, Error> {
    let mut config = Config::new(arguments.inputs);
    for name in arguments.link.iter().filter(|it| !installed::is_built_in(it)) {
        config.request.inputs.push(installed::library(name, &arguments.library_folders).map_err(Error::toolchain)?);
    }
    let flags = &mut config.request.compiler_flags;
    flags.extend(arguments.include.iter().map(|folder| format!("-I{folder}")));
    flags.extend(arguments.define.iter().map(|definition| format!("-D{definition}")));
    flags.extend(arguments.optimise.map(|level| format!("-O{level}")));
    flags.extend(arguments.std.map(|standard| format!("-std={standard}")));
    flags.extend(arguments.cflag);
    let rust = &mut config.request.rust;
    rust.edition = arguments.edition;
    rust.cargo_flags.extend(arguments.bin.map(|name| format!("--bin={name}")));
    rust.cargo_flags.extend(arguments.example.map(|name| format!("--example={name}")));
    rust.cargo_flags.extend(arguments.features.iter().map(|list| format!("--features={list}")));
    (config.libraries, config.script.interpreter_opts) = (arguments.native, arguments.interpreter_opts);
    config.checks_abort = arguments.check.contains(&Check::Kind(BugKind::Abort));
    config.request.checks_alignment = arguments.check.contains(&Check::Alignment);
    let options = &mut config.options;
    options.arguments = arguments.arguments.into_iter().map(|word| Argument::Concrete(word.into_vec())).collect();
    options.environment = arguments.env.into_iter().map(OsString::into_vec).collect();
    options.compilation = arguments.jit;
    (options.mounts, options.suppressions) = (arguments.mount, arguments.suppress);
    options.disabled.extend(arguments.no_check);
    options.disabled.retain(|kind| !arguments.check.contains(&Check::Kind(*kind)));
    options.disabled.sort_unstable();
    options.disabled.dedup();
    Ok(config)
}

pub fn run(arguments: Run, matches: &ArgMatches) -> Result<Config, Error> {
    let symbolic = symbolic_arguments(&arguments, matches);
    let (merging, (search, concolic)) = (merging(&arguments)?, search(&arguments)?);
    let fuzzing = fuzzing(&arguments)?;
    let mut config = program(arguments.program)?;
    (config.output, config.limits) = (arguments.output, limits(arguments.limits));
    config.corpus = arguments.corpus.into_iter().map(Into::into).collect();
    config.saves = !arguments.no_save && arguments.record_trace.is_none();
    (config.request.function, config.request.params) = (arguments.function, arguments.param);
    let (calls, depth) = (arguments.calls.map(usize::from), arguments.depth.map(usize::from));
    config.request.calling = Calling {
        all_functions: arguments.all_functions,
        api: arguments.api,
        constructors: arguments.constructor,
        calls,
        depth,
    };
    config.script.allow = arguments.allow;
    *if config.script_input().is_some() { &mut config.script.cover } else { &mut config.request.rust.cover } =
        arguments.cover;
    let options = &mut config.options;
    options.arguments.extend(symbolic);
    options.fuzzing = fuzzing;
    options.dictionary =
        arguments.dict.iter().map(|path| dictionary::read(path)).collect::<Result<Vec<_>, _>>()?.concat();
    options.stdin = arguments.sym_stdin.unwrap_or(0);
    options.world = World {
        failures: arguments.max_fail,
        peer_bytes: arguments.sym_socket,
        has_symbolic_clock: arguments.sym_clock,
        has_symbolic_randomness: arguments.sym_random,
        preemptions: arguments.preemptions,
    };
    for [name, length] in arguments.sym_env.as_chunks().0 {
        let length = length
            .parse()
            .map_err(|_| Error::input(format!("--sym-env takes a name and a length, and `{length}` is no length")))?;
        options.variables.push((name.clone(), length));
    }
    if let [count, size] = arguments.sym_files[..] {
        options.files = (count, size);
    }
    (options.merging, options.search, options.concolic) = (merging, search, concolic);
    (options.record_trace, options.kept) = (arguments.record_trace, arguments.keep_concrete);
    (options.concretization, options.max_depth) = (arguments.concretize, arguments.max_expression_depth.map(u32::from));
    options.all_tests = arguments.tests.map_or(options.all_tests, |tests| tests == Tests::All);
    (options.max_instructions, options.seed) =
        (arguments.max_instructions.map(|most| if most == 0 { u64::MAX } else { most }), arguments.seed);
    (options.max_conflicts, options.dump_queries) = (arguments.max_conflicts, arguments.dump_queries.map(Into::into));
    if let Some(command) = arguments.external_solver {
        let words = shlex::split(&command).filter(|words| !words.is_empty());
        let refusal = || Error::input("--external-solver needs a command with balanced quotes, such as \"z3 -T:60\"");
        options.external_solver = Some(words.ok_or_else(refusal)?);
    }
    Ok(config)
}

/// The options that promise certain paths, tests or orders leave the fuzzer out. So does `--native`, whose libraries
/// share their state among all paths.
fn fuzzing(arguments: &Run) -> Result<Fuzzing, Error> {
    let is_script = Config::new(arguments.program.inputs.clone()).script_input().is_some();
    let in_the_way = [
        (!arguments.search.is_empty(), "--search"),
        (arguments.merge.is_some_and(|how| how != Merge::Auto), "--merge"),
        (arguments.tests == Some(Tests::All) && !is_script, "--tests all"),
        (!arguments.program.native.is_empty(), "--native"),
    ];
    match (arguments.mode, in_the_way.into_iter().find_map(|(is_given, option)| is_given.then_some(option))) {
        (None, None) => Ok(Fuzzing::Beside),
        (Some(Mode::Fuzz), None) => Ok(Fuzzing::Alone),
        (Some(Mode::Fuzz), Some(option)) => {
            Err(Error::input(format!("--mode fuzz cannot take {option}; leave one of them out")))
        }
        (_, option) if !arguments.dict.is_empty() => Err(Error::input(format!(
            "--dict is for the fuzzer, which does not run with this {}",
            option.unwrap_or("--mode")
        ))),
        _ => Ok(Fuzzing::Off),
    }
}

/// The strategies for states, or else the order of concolic runs.
fn search(arguments: &Run) -> Result<(Vec<Strategy>, Option<Order>), Error> {
    if arguments.mode == Some(Mode::Dart) {
        let order = match arguments.search[..] {
            [] => Order::BySite,
            [Search::States(Strategy::Dfs)] => Order::Deepest,
            [Search::Generational] => Order::Generational,
            _ => return Err(Error::input("--mode dart takes one --search at most: dfs or generational")),
        };
        return Ok((Vec::new(), Some(order)));
    }
    if arguments.record_trace.is_some() {
        return Err(Error::input("--record-trace records a concolic run; add --mode dart"));
    }
    let strategies = arguments.search.iter().map(|search| match search {
        Search::States(strategy) => Ok(*strategy),
        Search::Generational => Err(Error::input("--search generational orders concolic runs; add --mode dart")),
    });
    Ok((strategies.collect::<Result<_, _>>()?, None))
}

fn merging(arguments: &Run) -> Result<Merging, Error> {
    let &Run { merge, qce, veritesting, summaries, scouts, mode, unwind, .. } = arguments;
    let unwind = match (mode.unwrap_or(Mode::Exe), merge) {
        (Mode::Exe | Mode::Dart | Mode::Fuzz, _) if unwind.is_some() => {
            return Err(Error::input("--unwind is the bound of --mode bmc; add that"));
        }
        (Mode::Dart, _)
            if matches!(merge, Some(Merge::Static | Merge::Dynamic))
                || [veritesting, summaries].contains(&Some(true)) =>
        {
            return Err(Error::input(
                "--mode dart runs one path at a time, and never merges; leave the options of merging out",
            ));
        }
        (Mode::Exe | Mode::Dart | Mode::Fuzz, _) => None,
        (Mode::Bmc, Some(Merge::None | Merge::Dynamic)) => {
            return Err(Error::input("--mode bmc merges everything, in topological order; leave --merge out"));
        }
        (Mode::Bmc, _) => Some(unwind.map_or(UNWIND, u32::from)),
    };
    Ok(Merging { how: merge.unwrap_or_default(), qce, veritesting, summaries, portfolio: scouts, unwind })
}

/// Those of `--sym-arg` and `--sym-args`, in the order of the command line.
fn symbolic_arguments(arguments: &Run, matches: &ArgMatches) -> Vec<Argument> {
    let positions = |id| matches.indices_of(id).into_iter().flatten();
    let singles = positions("sym_arg").zip(arguments.sym_arg.iter().map(|&length| [1, 1, length]));
    let groups = positions("sym_args").step_by(3).zip(arguments.sym_args.as_chunks().0.iter().copied());
    let mut all: Vec<_> = singles.chain(groups).collect();
    all.sort_unstable();
    all.into_iter().map(|(_, [min, max, length])| Argument::Symbolic { min, max, length }).collect()
}
