//! Libraries of `anabranch cc` that a program opens while it runs. Each is linked into the program with its symbols private and
//! its constructors held back, and `loader.c` finds both in a table.

use crate::error::Result;
use crate::link::Item;
use crate::shared::{self, Part};
use crate::symbols::{self, Symbols};
use crate::tools::{self, Tool};
use crate::{TextualIr, c_library::CLibrary, files, flags};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fmt::Write};

const WRAPPED: [&str; 4] = ["dlopen", "dlsym", "dlclose", "dlerror"];

/// A quick look at a source, an object or a program.
pub fn may_open(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"dlopen").is_some()
}

/// The libraries whose names stand in a file, in `folders` or where `LD_LIBRARY_PATH` says.
pub fn named_in(bytes: &[u8], folders: &[&Path]) -> BTreeSet<PathBuf> {
    let listed: Vec<_> = env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect();
    let words = bytes.split(|it| !it.is_ascii_alphanumeric() && !b"_./+-".contains(it)).flat_map(str::from_utf8);
    let find = |name: &str| {
        let places = folders.iter().copied().chain(listed.iter().map(PathBuf::as_path));
        places.map(|folder| folder.join(name).components().collect::<PathBuf>()).find(|it| shared::is_library(it))
    };
    words.filter(|word| word.ends_with(".so") || word.contains(".so.")).filter_map(find).collect()
}

/// An array of `{ i32, ptr, ptr }` that the linker would have run, under another name. Returns its length and its address.
fn hold_back(text: &mut String, array: &str) -> String {
    let start = format!("\n@llvm.global_{array} = appending global [");
    let Some(length) = text.split_once(&start).and_then(|it| it.1.split(' ').next()).map(str::to_owned) else {
        return "i64 0, ptr null".into();
    };
    *text = text.replace(&start, &format!("\n@anabranch.{array} = internal constant ["));
    format!("i64 {length}, ptr @anabranch.{array}")
}

/// The text of the `struct library` of `loader.c`. `arrays` are its constructors and destructors.
fn table(index: usize, name: &Path, exports: &[String], arrays: &str) -> String {
    let constant = |label: &str, bytes: &[u8]| {
        let spelled: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
        format!("@anabranch.{label} = private constant [{} x i8] c\"{spelled}\\00\"\n", bytes.len() + 1)
    };
    let (mut text, mut entries) = (constant("name", name.as_os_str().as_encoded_bytes()), String::new());
    for (at, name) in exports.iter().enumerate() {
        text += &constant(&at.to_string(), name.as_bytes());
        write!(entries, "ptr @anabranch.{at}, ptr @\"{name}\", ").ok();
    }
    let length = 2 * exports.len() + 1;
    format!(
        "{text}@anabranch.symbols = private constant [{length} x ptr] [{entries}ptr null]\n\
         @__anabranch_library_{index} = constant {{ptr, ptr, i64, ptr, i64, ptr}} {{ptr @anabranch.name, ptr @anabranch.symbols, {arrays}}}\n"
    )
}

/// The libraries of one program, as they are added.
pub struct Loadable<'a> {
    scratch: &'a Path,
    /// The flags of `opt` for the program's bitcode.
    passes: Vec<String>,
    items: Vec<Item>,
    count: usize,
}

impl<'a> Loadable<'a> {
    pub fn new(scratch: &'a Path, passes: Vec<String>) -> Self {
        Self { scratch, passes, items: Vec::new(), count: 0 }
    }

    /// A library that is loaded when it is opened. Those that it needs are shared with the rest of the program.
    pub fn add(&mut self, name: &Path, parts: &[Part]) -> Result<()> {
        let (module, public) = (self.file("bc"), self.file("names"));
        shared::merge(parts.iter().filter(|it| it.is_own), &module)?;
        let ir = TextualIr::of_bitcode(&module)?;
        let (mut text, own) = (ir.text().to_owned(), ir.exports());
        let arrays = ["ctors", "dtors"].map(|array| hold_back(&mut text, array)).join(", ");
        // C++ has one definition of an inline function or of a type in the whole process.
        let kept = own.iter().filter(|it| it.1).map(|it| format!("{}\n", it.0)).collect::<String>();
        files::write(&public, format!("{kept}__anabranch_library_{}\n", self.count))?;
        text += &table(self.count, name, &own.into_iter().map(|it| it.0).collect::<Vec<_>>(), &arrays);
        let names = format!("-internalize-public-api-file={}", public.display());
        TextualIr::new(text.as_bytes()).assemble(&["-passes=internalize", &names], &module)?;
        if !self.passes.is_empty() {
            let mut opt = Tool::Optimizer.command()?;
            tools::run_step("marking functions", opt.args(&self.passes).arg(&module).arg("-o").arg(&module))?;
        }
        self.items.extend([Item::File(module), Item::Flag("--start-lib".into())]);
        self.items.extend(parts.iter().filter(|it| !it.is_own).map(|it| Item::File(it.path.clone())));
        self.items.push(Item::Flag("--end-lib".into()));
        self.count += 1;
        Ok(())
    }

    /// A library that the program is linked with, so that opening it only gives its symbols.
    fn add_linked(&mut self, name: &Path, exports: &[String]) -> Result<()> {
        let declarations: String = exports.iter().map(|it| format!("@\"{it}\" = external global i8\n")).collect();
        let text = declarations + &table(self.count, name, exports, "i64 0, ptr null, i64 0, ptr null");
        let (module, target) = (self.file("bc"), format!("-mtriple={}", tools::target()?));
        TextualIr::new(text.as_bytes()).assemble(&[&target], &module)?;
        self.items.push(Item::File(module));
        self.count += 1;
        Ok(())
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.scratch.join(format!("library-{}.{extension}", self.count))
    }

    /// What to link for the libraries, with `__anabranch_open_library` and `__anabranch_find_symbol`.
    pub fn finish(mut self, source: &str) -> Result<Vec<Item>> {
        let (file, object) = (self.scratch.join("loader.c"), self.scratch.join("loader.o"));
        let names: Vec<_> = (0..self.count).map(|index| format!("__anabranch_library_{index}")).collect();
        let list = format!("#define NAMES {}\n#define ADDRESSES &{}\n", names.join(", "), names.join(", &"));
        files::write(&file, list + include_str!("loader.c") + source)?;
        let mut clang = Tool::Clang.command()?;
        clang.args(flags::TARGET_FLAGS).args(flags::LIBRARY_MARK).args(["-w", "-c", "-flto=full", "-ffat-lto-objects"]);
        tools::run_step("compiling the loader", clang.arg(file).arg("-o").arg(&object))?;
        self.items.push(Item::File(object));
        Ok(self.items)
    }
}

/// What to link for a program of these files, of which some may be libraries that it opens. As with `--as-needed`, a library
/// is loaded from the start only if the rest of the program uses one of its symbols.
pub fn items(files: &[PathBuf], passes: Vec<String>, scratch: &Path) -> Result<Vec<Item>> {
    let (libraries, rest): (Vec<_>, Vec<_>) = files.iter().partition(|it| shared::is_library(it));
    let as_items = |files: &[&PathBuf]| files.iter().map(|&it| Item::File(it.clone())).collect::<Vec<_>>();
    let mut program = Symbols::default();
    rest.iter().filter(|_| !libraries.is_empty()).for_each(|it| program.add(symbols::of(it)));
    let all: Vec<_> = libraries.iter().map(|it| shared::parts(it, scratch)).collect::<Result<_>>()?;
    let mut used = all.iter().flatten().flat_map(|it| symbols::of(&it.path).undefined).chain(program.undefined.clone());
    if !used.any(|it| it == WRAPPED[0]) && !program.defined.contains(WRAPPED[0]) {
        return shared::expand(&as_items(&files.iter().collect::<Vec<_>>()), scratch);
    }
    let (mut linked, mut loadable, mut others) = (rest, Loadable::new(scratch, passes), String::new());
    for (library, parts) in libraries.into_iter().zip(&all) {
        let defined =
            |is_own| parts.iter().filter(move |it| it.is_own == is_own).flat_map(|it| symbols::of(&it.path).defined);
        let own: Vec<_> = defined(true).collect();
        others.extend(defined(false).map(|name| format!("{name} ")));
        let is_used = own.iter().any(|it| program.undefined.contains(it) && !program.defined.contains(it));
        if is_used || own.iter().all(|it| program.defined.contains(it)) {
            linked.extend(is_used.then_some(library));
            loadable.add_linked(library, &own)?;
        } else {
            loadable.add(library, parts)?;
        }
    }
    others.extend(symbols::of(&CLibrary::get()?.native_library()).defined.iter().map(|name| format!("{name} ")));
    let source = format!("static const char others[] = \" {others}\";\n{}", include_str!("dlfcn.c"));
    let wraps = WRAPPED.map(|name| Item::Flag(format!("--wrap={name}").into()));
    Ok([shared::expand(&as_items(&linked), scratch)?, loadable.finish(&source)?, wraps.into()].concat())
}
