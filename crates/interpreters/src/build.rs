//! Builds an interpreter for the engine, in two steps. The slow one depends on our headers alone, so that a change to
//! a patched source costs only that source.

use crate::LanguageId;
use anabranch_toolchain::files;
use anabranch_toolchain::{
    c_library::CLibrary,
    cache::{self, CacheArea, Key},
    error::{At, Error, Result},
    flags::{LIBRARY_MARK, NO_SYSTEM_HEADERS, TARGET_FLAGS},
    guest,
    link::{self, Item},
    loadable::Loadable,
    musl::{self, Musl},
    shared,
    tools::{self, Tool},
};
use include_dir::{Dir, File, include_dir};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

/// Changes whenever this module builds something else from the same inputs.
const RECIPE: &str = "3";

/// A local that has no marks of its scope costs the engine less.
const FLAGS: &[&str] = &[
    "-O2",
    "-flto",
    "-c",
    "-w",
    "-DNDEBUG",
    "-Dsetlocale=anabranch_setlocale",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-Xclang",
    "-disable-lifetime-markers",
];

pub(crate) struct Interpreter {
    language: LanguageId,
    folder: PathBuf,
}

pub(crate) fn file(path: &str) -> &'static str {
    FILES.get_file(path).and_then(File::contents_utf8).unwrap_or_default()
}

/// The text of the first of a language's files whose path is wanted.
pub(crate) fn find(language: LanguageId, is_wanted: impl Fn(&Path) -> bool) -> &'static str {
    files(language).into_iter().find(|it| is_wanted(it.path())).and_then(File::contents_utf8).unwrap_or_default()
}

/// Those of its version come first, since the patches that all versions share are applied on top of them.
fn files(language: LanguageId) -> Vec<&'static File<'static>> {
    let versions = format!("{}/versions", language.folder());
    let mut common = guest::files_in(&FILES, language.folder());
    common.retain(|file| !file.path().starts_with(&versions));
    [guest::files_in(&FILES, &format!("{versions}/{}", language.version())), guest::files_in(&FILES, "shared"), common]
        .concat()
}

fn has_ending(file: &File, ending: &str) -> bool {
    file.path().to_string_lossy().ends_with(ending)
}

/// Whether the file is in the script's language, and no part of the interpreter.
fn is_script(file: &File) -> bool {
    file.path().ancestors().any(|it| it.ends_with("driver") || it.ends_with("system"))
}

/// Whether the slow step does not read the file.
fn comes_late(file: &File) -> bool {
    has_ending(file, ".c") || has_ending(file, ".c.patch") || is_script(file)
}

/// The text that the patches make of each file that they are for.
fn patched<'a>(patches: impl Iterator<Item = &'a File<'a>>, tree: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let mut texts = BTreeMap::new();
    for file in patches {
        let fault =
            |error: &dyn ToString| Error::fault(format!("applying {}", file.path().display()), error.to_string());
        let patch = diffy::Patch::from_str(file.contents_utf8().unwrap_or_default()).map_err(|error| fault(&error))?;
        let path = PathBuf::from(patch.original().unwrap_or_default());
        let before = texts.remove(&path).map_or_else(|| files::read_text(&tree.join(&path)), Ok)?;
        texts.insert(path, diffy::apply(&before, &patch).map_err(|error| fault(&error))?);
    }
    Ok(texts)
}

struct Build {
    language: LanguageId,
    files: Vec<&'static File<'static>>,
    runtime: CLibrary,
}

impl Build {
    fn new(language: LanguageId) -> Result<Self> {
        Ok(Self { language, files: files(language), runtime: CLibrary::get()? })
    }

    fn ending_in(&self, ending: &str) -> impl Iterator<Item = &'static File<'static>> {
        self.files.iter().copied().filter(move |file| has_ending(file, ending))
    }

    /// Compiles `file`, which stands for `source` of the tree.
    fn compile(&self, tree: &Path, source: &Path, file: &Path, objects: &Path) -> Result<PathBuf> {
        let (mut clang, object): (Command, _) = (Tool::Clang.command()?, objects.join(musl::object_name(source)));
        clang.current_dir(tree).env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        clang
            .args(TARGET_FLAGS)
            .args(NO_SYSTEM_HEADERS)
            .args(LIBRARY_MARK)
            .args(FLAGS)
            .arg("-Iours")
            .args(self.language.flags(source));
        clang.arg("-iquote").arg(tree.join(source).parent().unwrap_or(tree));
        clang.args(self.runtime.header_folders().into_iter().flat_map(|folder| ["-isystem".into(), folder]));
        // It defines what the compiler would turn its loops into.
        clang.args(source.ends_with("support.c").then_some("-fno-builtin"));
        let step = format!("building {}", self.language.title());
        tools::run_step(&step, clang.arg(file).arg("-o").arg(&object)).map(|_| object)
    }

    /// Compiles sources of the tree into the folder `objects`.
    fn compile_all(&self, tree: &Path, mut sources: Vec<PathBuf>, folder: &Path, what: &str) -> Result<()> {
        let objects = folder.join("objects");
        // The largest go first, so that no core waits at the end.
        sources.sort_by_key(|source| std::cmp::Reverse(fs::metadata(tree.join(source)).map_or(0, |it| it.len())));
        fs::create_dir(&objects).at(&objects)?;
        let progress =
            tools::progress_bar(format!("Building {what}{} (only this once)", self.language.title()), sources.len());
        let built = tools::in_parallel(&sources, |it| self.compile(tree, it, it, &objects).map(|_| progress.inc(1)));
        progress.finish_and_clear();
        built.map(drop)
    }

    fn early_key(&self) -> Result<Key> {
        let key = Musl::key()?.bytes(RECIPE).words(self.language.upstream().iter().map(|it| it.sha256)).words(FLAGS);
        let key = add_files(
            key.words(self.language.flags(Path::new(""))),
            self.files.iter().copied().filter(|file| !comes_late(file)),
        );
        Ok(guest::add_to_key(key.words(self.ending_in(".patch").map(File::path)), "libc/include"))
    }

    /// The folder of the slow step, with the source `tree` and its `objects`.
    fn upstream(&self) -> Result<PathBuf> {
        CacheArea::INTERPRETER_OBJECTS.entry(self.early_key()?, |folder| {
            let tree = folder.join("tree");
            self.language.lay_out(&tree)?;
            for file in self.ending_in(".h") {
                files::write(&tree.join("ours").join(file.path().file_name().unwrap_or_default()), file.contents())?;
            }
            let late = patched(self.ending_in(".c.patch"), &tree)?;
            for (path, text) in patched(self.ending_in(".h.patch"), &tree)? {
                files::write(&tree.join(path), text)?;
            }
            let mut sources = self.language.sources(&tree)?;
            sources.retain(|source| !late.contains_key(source));
            self.compile_all(&tree, sources, folder, "")
        })
    }

    /// The folder with the `objects` of the part that few scripts need.
    fn optional(&self) -> Result<PathBuf> {
        let upstream = self.upstream()?;
        CacheArea::INTERPRETERS.entry(self.early_key()?.bytes("optional"), |folder| {
            let tree = tempfile::tempdir_in(folder).at(folder)?;
            files::copy_tree(&upstream.join("tree"), tree.path())?;
            self.compile_all(tree.path(), self.language.lay_out_optional(tree.path())?, folder, "more modules of ")
        })
    }

    fn ours(&self, folder: &Path) -> Result<()> {
        let (tree, scratch) = (self.upstream()?.join("tree"), tempfile::tempdir_in(folder).at(folder)?);
        let (mut sources, objects) =
            (Vec::from_iter(patched(self.ending_in(".c.patch"), &tree)?), folder.join("objects"));
        for file in self.files.iter().filter(|file| comes_late(file) && !has_ending(file, ".patch")) {
            let inside: PathBuf = file.path().components().skip(1).collect();
            if has_ending(file, ".c") {
                sources.push((Path::new("ours").join(inside), file.contents_utf8().unwrap_or_default().to_owned()));
            } else {
                files::write(&folder.join(inside), file.contents())?;
            }
        }
        sources.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let progress = tools::progress_bar(format!("Building our changes to {}", self.language.title()), sources.len());
        fs::create_dir(&objects).at(&objects)?;
        let built = tools::in_parallel(&sources, |(source, text)| {
            // The compiler's output is kept by its input, so that a change to the driver costs nothing here.
            let entry = CacheArea::RUNTIMES.entry(self.early_key()?.words([source]).bytes(text), |entry| {
                let file = scratch.path().join(source);
                files::write(&file, text)?;
                self.compile(&tree, source, &file, entry).map(drop)
            })?;
            let name = musl::object_name(source);
            fs::copy(entry.join(&name), objects.join(&name)).at(&entry).map(|_| progress.inc(1))
        });
        progress.finish_and_clear();
        built.and_then(|_| self.language.finish(&folder.join("driver")))
    }
}

fn add_files<'a>(key: Key, files: impl Iterator<Item = &'a File<'a>>) -> Key {
    files.fold(key, |key, file| key.words([file.path()]).bytes(file.contents()))
}

impl Interpreter {
    pub fn get(language: LanguageId) -> Result<Self> {
        let key = add_files(CLibrary::key()?.bytes(RECIPE), files(language).into_iter());
        Ok(Self { language, folder: CacheArea::INTERPRETERS.entry(key, |folder| Build::new(language)?.ours(folder))? })
    }

    /// The folder in which its translation is cached, as the file `ir`. It is linked with these extensions.
    pub fn translated(&self, extensions: &[PathBuf], has_optional: bool) -> Result<PathBuf> {
        let code = files(self.language).into_iter().filter(|it| !is_script(it));
        let mut key = add_files(CLibrary::key()?.bytes(RECIPE), code).bytes([u8::from(has_optional)]).words(extensions);
        for path in extensions {
            key = key.bytes(cache::sha256(&fs::read(path).at(path)?));
        }
        CacheArea::PROGRAMS.entry(key.bytes(anabranch_ir::FORMAT.to_le_bytes()).tool(Tool::Translator)?, |entry| {
            let (build, scratch) = (Build::new(self.language)?, tempfile::tempdir_in(entry).at(entry)?);
            let (module, mut items) = (scratch.path().join("module.bc"), Vec::new());
            let optional = has_optional.then(|| build.optional()).transpose()?;
            for folder in [self.folder.clone(), build.upstream()?].into_iter().chain(optional) {
                items.extend(files::files_under(&folder.join("objects"))?.into_iter().map(Item::File));
            }
            if !extensions.is_empty() {
                let mut loadable = Loadable::new(scratch.path(), Vec::new());
                extensions.iter().try_for_each(|path| loadable.add(path, &shared::parts(path, scratch.path())?))?;
                items.extend(loadable.finish("")?);
            }
            link::module(&build.runtime, &items, &module)?;
            tools::run_step(
                "translating the interpreter",
                Tool::Translator.command()?.arg(module).arg(entry.join("ir")),
            )
            .map(drop)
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
