//! Builds an interpreter for the engine, in two steps. The slow one depends on our headers alone, so that a change to
//! a patched source costs only that source.

use crate::LanguageId;
use anabranch_toolchain::files;
use anabranch_toolchain::{
    c_library::CLibrary,
    cache::{CacheArea, Key},
    error::{At, Error, Result},
    flags::{LIBRARY_MARK, TARGET_FLAGS},
    guest,
    link::{self, Item},
    musl::{self, Musl},
    tools::{self, Tool},
};
use include_dir::{Dir, File, include_dir};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

/// Changes whenever this module builds something else from the same inputs.
const RECIPE: &str = "2";

/// A local that has no marks of its scope costs the engine less.
const FLAGS: &[&str] = &[
    "-O2",
    "-flto",
    "-c",
    "-w",
    "-DNDEBUG",
    "-Dsetlocale=anabranch_setlocale",
    "-nostdlibinc",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-Xclang",
    "-disable-lifetime-markers",
];

pub(crate) struct Interpreter {
    folder: PathBuf,
}

pub(crate) fn file(path: &str) -> &'static str {
    FILES.get_file(path).and_then(File::contents_utf8).unwrap_or_default()
}

fn files(language: LanguageId) -> Vec<&'static File<'static>> {
    [guest::files_in(&FILES, "shared"), guest::files_in(&FILES, language.name())].concat()
}

fn has_ending(file: &File, ending: &str) -> bool {
    file.path().to_string_lossy().ends_with(ending)
}

/// Whether the slow step does not read the file.
fn comes_late(file: &File) -> bool {
    let is_in = |folder| file.path().ancestors().any(|it| it.ends_with(folder));
    has_ending(file, ".c") || has_ending(file, ".c.patch") || is_in("driver") || is_in("system")
}

/// The path that a patch is for, and the text that it makes.
fn patched(file: &File, tree: &Path) -> Result<(PathBuf, String)> {
    let fault = |error: &dyn ToString| Error::fault(format!("applying {}", file.path().display()), error.to_string());
    let patch = diffy::Patch::from_str(file.contents_utf8().unwrap_or_default()).map_err(|error| fault(&error))?;
    let path = PathBuf::from(patch.original().unwrap_or_default());
    let text = diffy::apply(&files::read_text(&tree.join(&path))?, &patch).map_err(|error| fault(&error))?;
    Ok((path, text))
}

struct Build {
    language: LanguageId,
    files: Vec<&'static File<'static>>,
    runtime: CLibrary,
}

impl Build {
    /// Compiles `file`, which stands for `source` of the tree.
    fn compile(&self, tree: &Path, source: &Path, file: &Path, objects: &Path) -> Result<PathBuf> {
        let (mut clang, object): (Command, _) = (Tool::Clang.command()?, objects.join(musl::object_name(source)));
        clang.current_dir(tree).env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        clang.args(TARGET_FLAGS).args(LIBRARY_MARK).args(FLAGS).arg("-Iours").args(self.language.flags(source));
        clang.arg("-iquote").arg(tree.join(source).parent().unwrap_or(tree));
        clang.args(self.runtime.header_folders().into_iter().flat_map(|folder| ["-isystem".into(), folder]));
        // It defines what the compiler would turn its loops into.
        clang.args(source.ends_with("support.c").then_some("-fno-builtin"));
        let step = format!("building {}", self.language.title());
        tools::run_step(&step, clang.arg(file).arg("-o").arg(&object)).map(|_| object)
    }

    fn upstream(&self, folder: &Path) -> Result<()> {
        let (tree, objects) = (folder.join("tree"), folder.join("objects"));
        self.language.lay_out(&tree)?;
        let mut late = Vec::new();
        for file in &self.files {
            if has_ending(file, ".h") {
                files::write(&tree.join("ours").join(file.path().file_name().unwrap_or_default()), file.contents())?;
            } else if has_ending(file, ".patch") {
                let (path, text) = patched(file, &tree)?;
                if comes_late(file) { late.push(path) } else { files::write(&tree.join(path), text)? }
            }
        }
        let mut sources = self.language.sources(&tree)?;
        sources.retain(|source| !late.contains(source));
        // The largest go first, so that no core waits at the end.
        sources.sort_by_key(|source| std::cmp::Reverse(fs::metadata(tree.join(source)).map_or(0, |it| it.len())));
        fs::create_dir(&objects).at(&objects)?;
        let progress =
            tools::progress_bar(format!("Building {} (only this once)", self.language.title()), sources.len());
        let built = tools::in_parallel(&sources, |it| self.compile(&tree, it, it, &objects).map(|_| progress.inc(1)));
        progress.finish_and_clear();
        built.map(drop)
    }

    fn ours(&self, upstream: &Path, folder: &Path) -> Result<()> {
        let (tree, scratch) = (upstream.join("tree"), tempfile::tempdir_in(folder).at(folder)?);
        let mut sources = Vec::new();
        for file in self.files.iter().filter(|file| comes_late(file)) {
            let inside: PathBuf = file.path().components().skip(1).collect();
            if has_ending(file, ".c.patch") {
                sources.push(patched(file, &tree)?);
            } else if has_ending(file, ".c") {
                sources.push((Path::new("ours").join(inside), file.contents_utf8().unwrap_or_default().to_owned()));
            } else {
                files::write(&folder.join(inside), file.contents())?;
            }
        }
        sources.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let progress = tools::progress_bar(format!("Building our changes to {}", self.language.title()), sources.len());
        let objects = tools::in_parallel(&sources, |(source, text)| {
            let file = scratch.path().join(source);
            files::write(&file, text)?;
            self.compile(&tree, source, &file, scratch.path()).inspect(|_| progress.inc(1))
        });
        progress.finish_and_clear();
        let objects = [objects?, files::files_under(&upstream.join("objects"))?].concat();
        link::module(
            &self.runtime,
            &objects.into_iter().map(Item::File).collect::<Vec<_>>(),
            &folder.join("module.bc"),
        )?;
        self.language.finish(&folder.join("driver"))
    }
}

impl Interpreter {
    pub fn get(language: LanguageId) -> Result<Self> {
        let files = files(language);
        let with = |key, wanted: &dyn Fn(&File) -> bool| {
            files.iter().filter(|it| wanted(it)).fold(key, |key: Key, it| key.words([it.path()]).bytes(it.contents()))
        };
        let early = with(Musl::key()?.bytes(RECIPE).words(language.pins()).words(FLAGS), &|file| !comes_late(file));
        let early = early.words(files.iter().filter(|it| has_ending(it, ".patch")).map(|it| it.path()));
        let early = guest::add_to_key(early, "libc/include");
        let folder = CacheArea::INTERPRETERS.entry(with(CLibrary::key()?.bytes(RECIPE), &|_| true), |folder| {
            let build = Build { language, files: files.clone(), runtime: CLibrary::get()? };
            build.ours(&CacheArea::INTERPRETER_OBJECTS.entry(early, |folder| build.upstream(folder))?, folder)
        })?;
        Ok(Self { folder })
    }

    /// The folder in which its translation is cached, as the file `ir`.
    pub fn translated(&self) -> Result<PathBuf> {
        let key =
            Key::default().words([&self.folder]).bytes(anabranch_ir::FORMAT.to_le_bytes()).tool(Tool::Translator)?;
        CacheArea::PROGRAMS.entry(key, |entry| {
            let mut translator = Tool::Translator.command()?;
            translator.arg(self.folder.join("module.bc")).arg(entry.join("ir"));
            tools::run_step("translating the interpreter", &mut translator).map(drop)
        })
    }

    /// The folder of the driver, and of the module `anabranch`.
    pub fn driver(&self) -> PathBuf {
        self.folder.join("driver")
    }

    /// The folder of what takes the engine's place on the system interpreter.
    pub fn stand_in(&self) -> PathBuf {
        self.folder.join("system")
    }
}
