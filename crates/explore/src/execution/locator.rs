//! Finds places in the user's source. For a compiled program the debug information has them. For a script the
//! interpreter reports them.

use super::diagnostics;
use crate::options::Options;
use anabranch_ir::{Pc, Program};
use anabranch_linux::State;
use anabranch_machine::{Engine, SourceSite};
use anabranch_results::{Line, SourceFile};
use anabranch_runtime::Statistics;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub trait Locator {
    /// Where a state stands, as `file:line`. `site` is where its process stood, if it has gone on since.
    fn whereabouts(&self, engine: &Engine, state: Option<&State>, site: Option<Pc>) -> Option<String>;

    fn line_of(&self, engine: &Engine, site: SourceSite) -> Option<(String, u32)>;

    /// Each file under test with its lines, and the name under which those are hashed.
    fn files(&self, program: &Program, statistics: &Statistics) -> Vec<(String, SourceFile)>;
}

pub fn locator(options: &Options) -> Box<dyn Locator> {
    match &options.script {
        Some(script) => Box::new(ScriptLocator { folder: script.folder.clone() }),
        None => Box::new(CompiledLocator),
    }
}

fn source_file(name: String, path: &Path, lines: &BTreeSet<u32>) -> SourceFile {
    let lines = lines.iter().map(|&line| Line { line, reached: None }).collect();
    SourceFile { name, path: path.components().collect(), lines, functions: Vec::new() }
}

struct CompiledLocator;

impl Locator for CompiledLocator {
    fn whereabouts(&self, engine: &Engine, state: Option<&State>, site: Option<Pc>) -> Option<String> {
        match site {
            Some(site) => diagnostics::line_at(engine.image.program, site),
            None => diagnostics::whereabouts(engine.image_of(&state?.process).program, &state?.process),
        }
    }

    fn line_of(&self, engine: &Engine, site: SourceSite) -> Option<(String, u32)> {
        let SourceSite::Code(pc) = site else { return None };
        diagnostics::place_at(engine.image.program, pc)
    }

    fn files(&self, program: &Program, _: &Statistics) -> Vec<(String, SourceFile)> {
        let mut files: BTreeMap<&String, (&str, BTreeSet<u32>)> = BTreeMap::new();
        for &(file, line) in program.edges.values().filter(|edge| edge.user).flat_map(|edge| &edge.lines) {
            let file = &program.files[file];
            files.entry(&file.name).or_insert((&file.folder, BTreeSet::new())).1.insert(line);
        }
        let mut starts = BTreeMap::new();
        for it in program.locations.values().filter(|it| it.line > 0 && program.files[it.file].user) {
            let first = starts.entry((&program.files[it.file].name, &program.texts[it.function])).or_insert(it.line);
            *first = it.line.min(*first);
        }
        let mut functions: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for ((file, function), line) in starts.into_iter().filter(|it| !it.0.1.is_empty()) {
            functions.entry(file).or_default().insert((line, function.clone()));
        }
        let file = |(name, (folder, lines)): (&String, (&str, _))| {
            let functions = functions.remove(name).into_iter().flatten().collect();
            (name.clone(), SourceFile { functions, ..source_file(name.clone(), &Path::new(folder).join(name), &lines) })
        };
        files.into_iter().map(file).collect()
    }
}

pub struct ScriptLocator {
    /// What file names are shown relative to.
    pub folder: PathBuf,
}

impl ScriptLocator {
    pub fn shown(&self, file: &str) -> String {
        Path::new(file).strip_prefix(&self.folder).map_or(file.to_owned(), |it| it.to_string_lossy().into_owned())
    }
}

impl Locator for ScriptLocator {
    /// The last line under test that the state has passed.
    fn whereabouts(&self, engine: &Engine, state: Option<&State>, _: Option<Pc>) -> Option<String> {
        let (file, line) = self.line_of(engine, SourceSite::Script(state?.path.coverage.hlpc.line?))?;
        Some(format!("{file}:{line}"))
    }

    fn line_of(&self, engine: &Engine, site: SourceSite) -> Option<(String, u32)> {
        let SourceSite::Script(line) = site else { return None };
        let (file, line) = engine.hooks.coverage.script.line(line);
        Some((self.shown(file), line))
    }

    fn files(&self, program: &Program, statistics: &Statistics) -> Vec<(String, SourceFile)> {
        let files = statistics.files.iter();
        let files = files.map(|(name, lines)| (name.clone(), source_file(self.shown(name), Path::new(name), lines)));
        files.chain(CompiledLocator.files(program, statistics)).collect()
    }
}
