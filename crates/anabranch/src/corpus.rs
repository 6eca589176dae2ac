//! Reads the inputs of `--corpus`: raw files, `.ktest` files and the tests of earlier runs.

use crate::Error;
use anabranch_explore::{Argument, Growth, Options, Seed, Source};
use anabranch_interpreters::Script;
use anabranch_ir::Program;
use anabranch_replay::Origin;
use anabranch_results::{Input, Reader, Stimulus, Test, ktest};
use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// A larger file is no input that can be explored.
const LARGEST: u64 = 1 << 20;

enum Content {
    Raw(Vec<u8>),
    /// Its arguments are only the symbolic ones, and its inputs are as the harness reads them.
    Ktest(Stimulus),
    Test(Box<Test>),
}

#[derive(Default)]
pub(crate) struct Corpus {
    /// Each with its name.
    items: Vec<(String, Content)>,
    /// A line for each thing that was skipped.
    pub skipped: Vec<String>,
}

impl Corpus {
    pub fn read(paths: &[OsString]) -> Result<Self, Error> {
        let mut corpus = Self::default();
        for path in paths.iter().map(Path::new) {
            if !path.exists() {
                return Err(Error::input(format!("the corpus {} does not exist", path.display())));
            }
            corpus.add(path);
        }
        Ok(corpus)
    }

    fn skip(&mut self, name: impl std::fmt::Display, why: impl std::fmt::Display) {
        self.skipped.push(format!("{name} is skipped: {why}"));
    }

    fn add(&mut self, path: &Path) {
        if path.join("tests.jsonl").is_file() {
            return self.add_results(path);
        }
        // The folder of one of AFL++'s fuzzers. All else in it is statistics and bookkeeping.
        if path.join("queue").is_dir()
            && ["fuzzer_stats", "fuzzer_setup", "plot_data"].iter().any(|it| path.join(it).is_file())
        {
            return ["queue", "crashes"]
                .into_iter()
                .map(|it| path.join(it))
                .filter(|it| it.is_dir())
                .for_each(|it| self.add(&it));
        }
        let result = match fs::read_dir(path) {
            Ok(entries) => {
                // Links to folders are not followed, since they can lead in a circle.
                let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
                paths.retain(|it| !(name_of(it).starts_with('.') || it.is_symlink() && it.is_dir()));
                if paths.iter().any(|it| name_of(it).starts_with("test0") && name_of(it).ends_with(".ktest")) {
                    paths.retain(|it| !is_log_of_klee(&name_of(it)));
                }
                if name_of(path) == "crashes" {
                    paths.retain(|it| name_of(it) != "README.txt");
                }
                paths.sort();
                return paths.iter().for_each(|path| self.add(path));
            }
            Err(_) => content(path),
        };
        match result {
            Ok(content) => self.items.push((path.display().to_string(), content)),
            Err(why) => self.skip(path.display(), why),
        }
    }

    fn add_results(&mut self, folder: &Path) {
        match Reader::open(folder).and_then(|reader| reader.tests()) {
            Ok(tests) => tests.for_each(|test| match test {
                Ok(test) => {
                    self.items.push((format!("test {} of {}", test.id, folder.display()), Content::Test(test.into())))
                }
                Err(error) => self.skip(format!("a test of {}", folder.display()), error),
            }),
            Err(error) => self.skip(folder.display(), error),
        }
    }

    /// The length of the longest input that a fuzz target would get.
    pub fn longest(&self) -> usize {
        let longest = |inputs: &[Input]| inputs.iter().map(|input| input.bytes().len()).max().unwrap_or(0);
        let lengths = self.items.iter().map(|(_, content)| match content {
            Content::Raw(bytes) => bytes.len(),
            Content::Ktest(stimulus) => longest(&stimulus.inputs),
            Content::Test(test) => longest(&test.inputs),
        });
        lengths.max().unwrap_or(0)
    }

    /// The seeds that fit the program, and the part of its input that raw bytes go to.
    pub fn seeds(&mut self, program: &Program, origin: &Origin, options: &Options) -> (Vec<Seed>, Source) {
        let (harness, mut seeds) = (&origin.sources.harness, Vec::new());
        let has_harness = program.functions.values().any(|it| program.texts[it.name] == "__anabranch_make_symbolic");
        let script = origin.script.as_ref();
        let has_call = script.map_or(harness.has_call(), Script::has_params);
        let has_harness = has_harness && script.is_none();
        let grows = options.growth != Growth::None;
        let raw = |inputs: &[Input]| harness.raw(inputs).filter(|_| grows || harness.is_within_bounds(inputs));
        let feed = |bytes| match script {
            Some(script) => script.encode(&[Input::new("", bytes)]),
            None => raw(&[harness.feed(bytes)]),
        };
        let source = match (options.stdin, options.files.0) {
            _ if has_call => Source::Harness,
            (0, 1..) => Source::File,
            (0, 0) if has_harness => Source::Harness,
            _ => Source::Stdin,
        };
        let concrete = options
            .arguments
            .iter()
            .filter_map(|it| if let Argument::Concrete(text) = it { Some(text.clone()) } else { None });
        let concrete: Vec<Vec<u8>> = concrete.collect();
        for (name, content) in std::mem::take(&mut self.items) {
            let (args, stimulus) = match content {
                Content::Raw(bytes) => (
                    None,
                    match source {
                        Source::Stdin => Some(Stimulus { stdin: bytes, ..Stimulus::default() }),
                        Source::File => {
                            Some(Stimulus { files: [("A".to_owned(), bytes)].into(), ..Stimulus::default() })
                        }
                        Source::Harness => feed(bytes).map(|inputs| Stimulus { inputs, ..Stimulus::default() }),
                    },
                ),
                Content::Ktest(_) if script.is_some() => (None, None),
                Content::Test(test) if let Some(script) = script => {
                    (None, script.encode(&test.inputs).map(|inputs| Stimulus { inputs, ..(*test).into() }))
                }
                Content::Ktest(stimulus) => (Some([&concrete[..], &stimulus.args].concat()), Some(stimulus)),
                Content::Test(test) => {
                    (Some(test.args.clone()), raw(&test.inputs).map(|inputs| Stimulus { inputs, ..(*test).into() }))
                }
            };
            let is_file_name = |name: &String| matches!(name.as_bytes(), [b'A'..=b'Z']);
            match stimulus.filter(|it| it.files.keys().all(is_file_name)) {
                Some(Stimulus { stdin, files, inputs, .. }) => seeds.push(Seed {
                    args,
                    stdin: Some(stdin).filter(|it| !it.is_empty()),
                    files,
                    preamble: if has_call && inputs.len() > 1 { inputs[0].bytes().len() } else { 0 },
                    inputs: inputs.iter().flat_map(Input::bytes).copied().collect(),
                }),
                None => self.skip(name, "it does not fit the program's parameters"),
            }
        }
        (seeds, source)
    }
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Whether KLEE writes a file of this name beside its tests.
fn is_log_of_klee(name: &str) -> bool {
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let is_numbered = stem.strip_prefix("test").is_some_and(|number| number.parse::<u32>().is_ok());
    match stem {
        "info" => extension.is_empty(),
        "messages" | "warnings" | "instructions" => extension.starts_with("txt"),
        "assembly" | "final" | "run" | "exec_tree" | "all-queries" | "solver-queries" | "paths" | "symPaths" => {
            ["ll", "bc", "stats", "istats", "db", "kquery", "smt2", "ts"].iter().any(|it| extension.starts_with(it))
        }
        _ => is_numbered && !matches!(extension, "" | "ktest"),
    }
}

fn content(path: &Path) -> Result<Content, String> {
    let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
    match metadata.len() {
        _ if !metadata.is_file() => return Err("it is no plain file".into()),
        0 => return Err("it is empty".into()),
        size if size > LARGEST => return Err(format!("it has {size} bytes, and the most is {LARGEST}")),
        _ => {}
    }
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    if path.extension().is_some_and(|it| it == "ktest") || ktest::is_ktest(&bytes) {
        return ktest::read(&bytes).map(Content::Ktest).ok_or_else(|| "it is no whole .ktest file".into());
    }
    Ok(Content::Raw(bytes))
}
