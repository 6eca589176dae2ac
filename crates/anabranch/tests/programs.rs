//! Explores each program under `tests/programs` and `examples`, and holds the results against its comments:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `BUG: KIND` | A bug must be reported on this line. Any other report fails |
//! | `// flags: ...` | Options for `anabranch run` |
//! | `// paths: N` | The exact number of paths, for a script of high-level ones |
//! | `// complete: no` | The exploration need not finish |
//! | `// incomplete: A, B` | The run must be incomplete, for just these reasons |
//! | `// refused: WORDS` | The run must be refused, with these words |
//! | `// cc: FLAGS` | The program is built by `anabranch cc`, with these flags |
//! | `// replay: no` | A native build cannot repeat the tests |
//! | `// numbers: any` | The numbers in the messages are the solver's choice |
//! | `// not with: A, B` | The kinds of merging that have one of these words are left out |
//! | `// lines: all` | The tests cover every line |
//!
//! The programs in `merging` run under each kind of merging. `ANABRANCH_OPTIONS` gives options for all the others.
//! The messages for the bugs of `NAME.c` are in `NAME.stdout`. Set `ANABRANCH_BLESS=1` to rewrite them.

use anabranch_results::{Reader, Summary, Test};
use libtest_mimic::{Arguments, Failed, Trial};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

/// Ends a run that has gone wrong. No program comes near it.
const MAX_TIME: &str = "300s";

const EXTENSIONS: [&str; 7] = ["c", "cpp", "rs", "py", "lua", "js", "mjs"];

const KINDS_OF_MERGING: [&str; 7] = [
    "--merge auto",
    "--merge static",
    "--merge dynamic --scouts off --search dfs",
    "--merge static --qce off",
    "--merge none --veritesting on",
    "--merge none --summaries on",
    "--mode bmc --unwind 200",
];

/// Only `./x bench tests` runs these, and the scripts under `--merge auto`.
const LONG_KINDS: [&str; 2] = [KINDS_OF_MERGING[2], KINDS_OF_MERGING[3]];

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut trials = Vec::new();
    for (folder, has_snapshots) in [("tests/programs", true), ("examples", false)] {
        for path in programs(&root.join(folder)) {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            if name.starts_with("tests/programs/scripts") {
                let (path, name) = (path.clone(), format!("{name} --merge auto"));
                trials.push(Trial::test(name, move || judge(&path, "--merge auto", false)).with_ignored_flag(true));
            }
            if !name.starts_with("tests/programs/merging") {
                let options = env::var("ANABRANCH_OPTIONS").unwrap_or_default();
                trials.push(Trial::test(name, move || judge(&path, &options, has_snapshots && options.is_empty())));
                continue;
            }
            let source = fs::read_to_string(&path).unwrap();
            let left_out: Vec<&str> = directive(&source, "not with").map_or(Vec::new(), |it| it.split(", ").collect());
            for options in KINDS_OF_MERGING.into_iter().filter(|it| !left_out.iter().any(|word| it.contains(word))) {
                let (path, is_long) = (path.clone(), LONG_KINDS.contains(&options));
                trials.push(
                    Trial::test(format!("{name} {options}"), move || judge(&path, options, false))
                        .with_ignored_flag(is_long),
                );
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn programs(path: &Path) -> BTreeSet<PathBuf> {
    match fs::read_dir(path) {
        // These harnesses need libraries that are not in the repository.
        Ok(_) if path.ends_with("examples/libraries") => BTreeSet::new(),
        // A package's files are no programs by themselves.
        Ok(_) if path.join("Cargo.toml").exists() => BTreeSet::new(),
        Ok(entries) => entries.flat_map(|entry| programs(&entry.unwrap().path())).collect(),
        Err(_) if EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref())) => {
            BTreeSet::from([path.to_owned()])
        }
        Err(_) => BTreeSet::new(),
    }
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["py", "lua", "js", "mjs"].iter().any(|own| it == *own))
}

fn directive<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let comments = source.lines().filter_map(|line| ["// ", "# ", "-- "].iter().find_map(|it| line.strip_prefix(it)));
    comments.into_iter().find_map(|comment| comment.strip_prefix(name)?.strip_prefix(": "))
}

fn marked_bugs(source: &str) -> BTreeSet<(u32, &str)> {
    let kinds = |(number, line)| {
        str::split(line, "BUG: ").skip(1).filter_map(move |rest| Some((number, rest.split(' ').next()?)))
    };
    (1..).zip(source.lines()).flat_map(kinds).collect()
}

fn require(holds: bool, claim: &str, output: &Output) -> Result<(), Failed> {
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if holds { Ok(()) } else { Err(format!("expected {claim}; got {}\n{stdout}{stderr}", output.status).into()) }
}

fn judge(program: &Path, options: &str, has_snapshot: bool) -> Result<(), Failed> {
    let source = fs::read_to_string(program)?;
    let (name, scratch) = (program.file_name().unwrap(), tempfile::tempdir()?);
    fs::write(scratch.path().join(name), &source)?;
    let anabranch = |verb| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_anabranch"));
        command.current_dir(&scratch).arg(verb);
        command
    };

    let paths = directive(&source, "paths").map(str::parse::<u64>).transpose()?;
    // Merging leaves the high-level paths of a script as they are.
    let paths = paths.filter(|_| options.is_empty() || is_script(program));
    let mut flags = shlex::split(directive(&source, "flags").unwrap_or("")).ok_or("the flags are badly quoted")?;
    let arguments = flags.split_off(flags.iter().position(|word| word == "--").unwrap_or(flags.len()));
    let mut input = name;
    if let Some(flags) = directive(&source, "cc") {
        let build = anabranch("cc").arg(name).args(flags.split(' ')).output()?;
        require(build.status.success(), "the program to be built", &build)?;
        input = "a.out".as_ref();
    }
    let run = anabranch("run")
        .arg(input)
        .args(["-o", "results", "--max-time", MAX_TIME])
        .args(paths.iter().flat_map(|_| ["--tests", "all", "--merge", "none"]))
        .args(flags)
        .args(options.split_whitespace())
        .args(arguments)
        .output()?;
    if let Some(words) = directive(&source, "refused") {
        let is_refused = run.status.code() == Some(2) && String::from_utf8_lossy(&run.stderr).contains(words);
        return require(is_refused, &format!("a refusal with `{words}`"), &run);
    }
    let marked = marked_bugs(&source);
    require(run.status.code() == Some(i32::from(!marked.is_empty())), &format!("the bugs {marked:?}"), &run)?;

    let reader = Reader::open(&scratch.path().join("results"))?;
    let summary: Summary = reader.summary()?.ok_or("there is no summary")?;
    let tests: Vec<Test> = reader.tests()?.collect::<Result<_, _>>()?;
    let found: BTreeSet<_> = summary.bugs.iter().map(|bug| (bug.line, bug.kind.name())).collect();
    require(found == marked, &format!("the bugs {marked:?}"), &run)?;
    let reasons: BTreeSet<_> = summary.incomplete_because.iter().map(|it| it.reason.name()).collect();
    let reasons: BTreeSet<_> = reasons.iter().map(String::as_str).collect();
    require(!reasons.contains("model-mismatch"), "native runs to agree", &run)?;
    let expected = BTreeSet::from_iter(directive(&source, "incomplete").into_iter().flat_map(|it| it.split(", ")));
    let is_as_expected = reasons == expected && summary.complete == expected.is_empty();
    require(
        is_as_expected || directive(&source, "complete") == Some("no"),
        &format!("the reasons {expected:?}"),
        &run,
    )?;
    let has_test = |id| tests.iter().any(|test| test.id == id && test.outcome.bug().is_some());
    require(summary.bugs.iter().all(|bug| has_test(bug.test)), "a test for each bug", &run)?;
    require(
        (!tests.is_empty() || !expected.is_empty()) && tests.len() as u64 == summary.tests,
        "the tests that the summary counts",
        &run,
    )?;
    let is_covered = summary.coverage.lines == summary.coverage.lines_total;
    require(is_covered || directive(&source, "lines") != Some("all"), "every line to be covered", &run)?;
    if let Some(paths) = paths {
        let inputs = |test: &Test| format!("{:?}", (&test.inputs, &test.args, &test.stdin, &test.files, &test.world));
        let distinct = tests.iter().map(inputs).collect::<BTreeSet<_>>().len() as u64;
        let counted = summary.high_level_paths.unwrap_or(summary.paths);
        require([counted, distinct] == [paths; 2], &format!("{paths} paths, each with its own test"), &run)?;
    }

    if directive(&source, "replay") != Some("no") {
        let replay = anabranch("replay").arg("results").output()?;
        require(replay.status.success(), "every test to repeat natively", &replay)?;
        // The snapshot shows each bug that is not confirmed.
        let is_excused =
            !summary.complete || !summary.suppressed.is_empty() || summary.bugs.iter().any(|it| !it.confirmed);
        let are_checked = !String::from_utf8_lossy(&replay.stdout).contains("cannot be checked");
        require(are_checked || is_excused, "every test to be checked", &replay)?;
    }
    if has_snapshot {
        compare(
            &messages(&String::from_utf8(run.stdout)?, directive(&source, "numbers") == Some("any")),
            &program.with_extension("stdout"),
        )?;
    }
    Ok(())
}

/// The bugs' messages in the order of their lines, without what depends on the solver's choice among the inputs that
/// reach a bug, or on the order of the search. Replay has checked those.
fn messages(stdout: &str, any_numbers: bool) -> String {
    let mask = |line: &str| match line.rsplit_once(".py:") {
        _ if any_numbers && line.starts_with("bug[") => without_numbers(line),
        // The lines of Python's library change with its version.
        Some((call, _)) if line.contains("= called from") && line.ends_with(')') => format!("{call}.py)"),
        _ => line.to_owned(),
    };
    let inputs = [
        "= input: ",
        "= repeat it: ",
        "= schedule:",
        "thread ",
        "= clock: ",
        "= peer sends: ",
        "= random bytes: ",
        "= variable: ",
    ];
    let stable = |line: &&str| !inputs.iter().any(|start| line.trim_start().starts_with(start));
    let blocks = stdout.split("\n\n").filter(|block| block.starts_with("bug["));
    let mut blocks: Vec<String> =
        blocks.map(|block| block.lines().filter(stable).map(|line| mask(line) + "\n").collect()).collect();
    blocks.sort_by_key(|block| {
        let line = block.lines().nth(1).and_then(|place| place.split(':').nth(1)?.parse::<u32>().ok());
        (line, block.clone())
    });
    blocks.join("\n")
}

fn without_numbers(title: &str) -> String {
    let is_number = |word: &str| word.trim_end_matches(',').parse::<i128>().is_ok();
    title.split(' ').map(|word| if is_number(word) { "N" } else { word }).collect::<Vec<_>>().join(" ")
}

fn compare(actual: &str, snapshot: &Path) -> Result<(), Failed> {
    let expected = fs::read_to_string(snapshot).unwrap_or_default();
    if actual == expected {
        Ok(())
    } else if env::var_os("ANABRANCH_BLESS").is_none() {
        Err(format!("the messages were\n{expected}\nand are now\n{actual}\nIf that is right, set ANABRANCH_BLESS=1")
            .into())
    } else if actual.is_empty() {
        Ok(fs::remove_file(snapshot)?)
    } else {
        Ok(fs::write(snapshot, actual)?)
    }
}
