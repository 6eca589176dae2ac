//! `anabranch export`: a run in the format of another tool.

use super::grammar::Format;
use super::output::{Files, write_file, write_folder};
use super::terminal::say;
use super::{SUCCESS, replay::origin_of, unit_tests};
use crate::Error;
use crate::render::{Inputs, count};
use anabranch_interpreters::LANGUAGES;
use anabranch_replay::Origin;
use anabranch_results::export::Specification;
use anabranch_results::{Reader, Stimulus, Test, export, ktest};
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use zip::{ZipWriter, write::SimpleFileOptions};

/// A message shows this many bytes of an input.
const LONGEST_INPUT: usize = 1000;

/// Reads `--format`. Each language of scripts adds its own.
pub fn formats() -> impl TypedValueParser<Value = Format> {
    let mut all: Vec<_> =
        Format::value_variants().iter().filter_map(|&it| Some((it.to_possible_value()?, it))).collect();
    for language in LANGUAGES {
        let (name, help) =
            (language.export_format(), format!("A file of tests for a .{} script", language.extensions()[0]));
        all.push((PossibleValue::new(name).help(help), Format::Script(name)));
    }
    all.dedup_by_key(|it| it.1);
    let names = PossibleValuesParser::new(all.iter().map(|it| it.0.clone()));
    names.try_map(move |name| all.iter().find(|it| it.0.get_name() == name).map(|it| it.1).ok_or("it is no format"))
}

pub fn export(folder: &Path, format: Format, output: &Path, specification: Option<Specification>) -> Result<u8, Error> {
    if specification.is_some() && format != Format::Testcomp {
        return Err(Error::input("--specification is for --format testcomp"));
    }
    let specification = specification.unwrap_or_default();
    let reader = Reader::open(folder).map_err(Error::input)?;
    let (run, inputs) = (reader.run(), Inputs::new(reader.run()));
    let (summary, details) = (reader.summary().map_err(Error::input)?, reader.details().map_err(Error::input)?);
    let mut tests: Vec<Test> = reader.tests().and_then(Iterator::collect).map_err(Error::input)?;
    let describe = |test: &Test| inputs.with_world(test, LONGEST_INPUT);
    let all = tests.len();
    if matches!(format, Format::C | Format::Rust | Format::Script(_)) {
        // Nothing of ours runs beside an exported test, to give it what it needs.
        tests.retain(|test| {
            !test.world.needs_hooks() && test.world.env.is_empty() && test.outcome != anabranch_results::Outcome::Idle
        });
    }
    if tests.len() < all {
        let left_out = count((all - tests.len()) as u64, "test");
        say(&format!(
            "{left_out} left out, which only `anabranch replay` can give their schedules, failures, peers, clocks or variables"
        ));
    }
    let mut what = count(tests.len() as u64, "test");
    match format {
        Format::C => write_file(output, |home| unit_tests::in_c(&reader, &tests, home, output)),
        Format::Rust => write_file(output, |home| unit_tests::in_rust(&reader, &tests, home)),
        Format::Script(name) => write_file(output, |home| script_tests(&reader, name, &tests, home)),
        Format::Junit => write_file(output, |_| Ok(export::junit(run, summary.as_ref(), &tests, &describe))),
        Format::Sarif => {
            let details = details.unwrap_or_default();
            what = "The bugs".to_owned();
            write_file(output, |_| Ok(export::sarif(run, summary.as_ref(), &tests, &describe, &details)))
        }
        Format::Lcov => {
            let unended = || Error::input("coverage is written when a run ends; let it end, or resume it");
            what = "The coverage".to_owned();
            write_file(output, |_| details.as_ref().map(export::lcov).ok_or_else(unended))
        }
        Format::Ktest => write_folder(output, ktests(&reader, &tests)?),
        Format::Corpus => write_folder(output, tests.iter().map(raw_input).collect::<Result<_, _>>()?),
        Format::Testcomp if output.extension().is_some_and(|it| it == "zip") => {
            write_file(output, |_| zipped(test_suite(&reader, &tests, specification)?).map_err(Error::input))
        }
        Format::Testcomp => write_folder(output, test_suite(&reader, &tests, specification)?),
    }?;
    say(&format!("{what} in {}", output.display()));
    Ok(SUCCESS)
}

fn zipped(files: Files) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(format!("test-suite/{name}"), SimpleFileOptions::default())?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn script_tests(reader: &Reader, format: &str, tests: &[Test], home: &Path) -> Result<String, Error> {
    match origin_of(reader)?.script {
        Some(script) if script.language.export_format() == format => Ok(script.export(tests, home)),
        Some(script) => Err(Error::input(format!("this run needs --format {}", script.language.export_format()))),
        None => Err(Error::input(format!("--format {format} is for a run of a script"))),
    }
}

pub fn compiled(reader: &Reader, format: &str) -> Result<Origin, Error> {
    let origin = origin_of(reader)?;
    match &origin.script {
        Some(script) => {
            Err(Error::input(format!("--format {format} is not for a script; use {}", script.language.export_format())))
        }
        None => Ok(origin),
    }
}

/// A bug's test has an `.err` file beside it, as in KLEE's folders.
fn ktests(reader: &Reader, tests: &[Test]) -> Result<Files, Error> {
    let (origin, run, mut files) = (compiled(reader, "ktest")?, reader.run(), Files::new());
    for test in tests {
        let unfit = || Error::input(format!("test {} does not fit the function's parameters", test.id));
        let stimulus = Stimulus::from(origin.sources_of(test).harness.encode(test).ok_or_else(unfit)?);
        files.push((format!("test{:06}.ktest", test.id), ktest::write(&run.name, &run.arguments, &stimulus)));
        files.extend(test.outcome.bug().map(|bug| {
            let description = format!("Error: {}\nFile: {}\nLine: {}\n", bug.message, bug.file, bug.line);
            (format!("test{:06}.{}.err", test.id, bug.kind), description.into_bytes())
        }));
    }
    Ok(files)
}

fn raw_input(test: &Test) -> Result<(String, Vec<u8>), Error> {
    let bytes = Stimulus::from(test.clone()).raw().ok_or_else(|| {
        let hint = "--format corpus needs a fuzz target, stdin, one file or a harness; use ktest for others";
        Error::input(format!("the input of test {} is more than one run of bytes. {hint}", test.id))
    })?;
    let kind = test.outcome.bug().map(|bug| format!("-{}", bug.kind));
    Ok((format!("{:06}{}", test.id, kind.unwrap_or_default()), bytes))
}

fn test_suite(reader: &Reader, tests: &[Test], specification: Specification) -> Result<Files, Error> {
    let origin = compiled(reader, "testcomp")?;
    let (file, sha256): (PathBuf, _) = origin.sources.first_input().unwrap_or_default();
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let task = export::Task {
        file: &file.to_string_lossy(),
        sha256,
        version: &reader.run().version,
        time: &time,
        specification,
    };
    let case = |test: &Test| {
        let need = "--format testcomp needs a program whose only inputs are from __VERIFIER_nondet_ functions";
        let text = export::test_case(test).ok_or_else(|| Error::input(format!("{need}; use ktest for others")))?;
        Ok((format!("testcase-{}.xml", test.id), text.into_bytes()))
    };
    std::iter::once(Ok(("metadata.xml".to_owned(), task.metadata().into_bytes())))
        .chain(tests.iter().map(case))
        .collect()
}
