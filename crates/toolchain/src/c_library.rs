//! The C library that programs are linked with: musl's objects, with our files from `guest/` in place of some.

use crate::files;
use crate::{
    cache::{CacheArea, Key},
    error::{At, Error, Result},
    guest::{self, sources},
    libcxx::Libcxx,
    libm,
    musl::{self, Musl},
    symbols,
    tools::{self, archive},
};
use std::{
    collections::HashSet,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

/// Changes whenever this file builds something else from the same inputs.
const RECIPE: &str = "3";

/// What the engine supplies, or will not do. An object that defines one of these is left out of its library, so that
/// they stay undefined. Natively they come from musl, or from its assembly.
const LEFT_TO_THE_ENGINE: &[&str] = &[
    "malloc",
    "calloc",
    "realloc",
    "free",
    "aligned_alloc",
    "malloc_usable_size",
    "memcpy",
    "memmove",
    "memset",
    "abort",
    "__assert_fail",
    "__clone",
    "__unmapself",
    "__restore_rt",
    "__stack_chk_fail",
];

/// The assembly of musl that a native program needs.
const NATIVE_ASSEMBLY: &[&str] = &[
    "fenv/x86_64/fenv.s",
    "setjmp/x86_64/setjmp.s",
    "setjmp/x86_64/longjmp.s",
    "signal/x86_64/restore.s",
    "signal/x86_64/sigsetjmp.s",
    "string/x86_64/memcpy.s",
    "string/x86_64/memmove.s",
    "string/x86_64/memset.s",
    "thread/x86_64/__unmapself.s",
    "thread/x86_64/clone.s",
];

pub struct CLibrary {
    folder: PathBuf,
}

impl CLibrary {
    pub fn key() -> Result<Key> {
        Ok(guest::add_to_key(Libcxx::key()?.bytes(RECIPE), ""))
    }

    pub fn get() -> Result<Self> {
        let build = |folder: &Path| Self { folder: folder.to_owned() }.build(&Musl::get()?);
        Ok(Self { folder: CacheArea::RUNTIMES.entry(Self::key()?, build)? })
    }

    /// Whether it is one of our headers, for C or for C++.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.folder) || CacheArea::LIBCXX.folder().is_ok_and(|area| path.starts_with(area))
    }

    /// In the order in which they are searched.
    pub fn header_folders(&self) -> [PathBuf; 3] {
        ["include", "libc/include", "musl-include"].map(|name| self.folder.join(name))
    }

    pub fn engine_library(&self) -> PathBuf {
        self.folder.join("libc-engine.a")
    }

    pub fn native_library(&self) -> PathBuf {
        self.folder.join("libc-native.a")
    }

    /// Our own AddressSanitizer runtime. Clang's does not work in a static program.
    pub fn sanitizer_library(&self) -> PathBuf {
        self.folder.join("libsanitizer.a")
    }

    /// The compiler's own functions, such as 128-bit division.
    pub fn compiler_library(&self) -> PathBuf {
        self.folder.join("libcompiler.a")
    }

    fn build(&self, musl: &Musl) -> Result<()> {
        self.install_headers(musl)?;
        let scratch = tempfile::tempdir_in(&self.folder).at(&self.folder)?;
        let work = scratch.path();
        guest::extract("", work)?;
        let compile = |sources: Vec<PathBuf>| {
            tools::in_parallel(&sources, |source| {
                let object = work.join(musl::object_name(source.strip_prefix(musl.source("src")).unwrap_or(source)));
                let mut clang = musl.compiler()?;
                clang.current_dir(work).args(["-iquote", ".", "-idirafter", "include"]).arg(source);
                // A patched copy needs the headers beside its original.
                clang.arg("-iquote").arg(musl.source(source).with_file_name(""));
                tools::run_step("building the runtime", clang.arg("-o").arg(&object)).map(|_| object)
            })
        };
        let shared = compile([sources("api"), sources("libc"), sources("glibc"), patch(musl, work)?].concat())?;
        let shared = [shared, libm::with_errno(musl, work)?].concat();
        let engine = compile(sources("engine"))?;
        let assembly = NATIVE_ASSEMBLY.iter().map(|path| musl.source("src").join(path)).collect();
        let native = compile([sources("native"), sources("harness/inputs.c"), assembly].concat())?;

        let objects = musl.objects()?;
        let mut library = replace(&objects, [shared.clone(), engine].concat(), LEFT_TO_THE_ENGINE)?;
        library.retain(|object| !is_allocator(object));
        archive(&self.engine_library(), &library)?;
        archive(&self.native_library(), &replace(&objects, [shared, native].concat(), &[])?)?;
        archive(&self.sanitizer_library(), &compile(sources("sanitizer"))?)?;
        self.find_compiler_library()
    }

    fn install_headers(&self, musl: &Musl) -> Result<()> {
        let [.., headers] = self.header_folders();
        guest::extract("include", &self.folder)?;
        guest::extract("libc/include", &self.folder)?;
        files::copy_tree(&musl.headers(), &headers)?;
        musl::link_kernel_headers(&headers)
    }

    fn find_compiler_library(&self) -> Result<()> {
        let path = compiler_library()?;
        symlink(&path, self.compiler_library()).at(&path)
    }
}

pub fn compiler_library() -> Result<PathBuf> {
    let path = PathBuf::from(tools::ask_clang(&["--rtlib=compiler-rt", "-print-libgcc-file-name"])?);
    if path.is_file() { Ok(path) } else { Err(tools::llvm_is_missing("clang's runtime", "libclang-rt-22-dev")) }
}

/// Writes the patched copies of musl's files into `work`, and returns their paths there.
fn patch(musl: &Musl, work: &Path) -> Result<Vec<PathBuf>> {
    let apply = |file: &include_dir::File| {
        let fault =
            |error: &dyn ToString| Error::fault(format!("applying {}", file.path().display()), error.to_string());
        let patch = diffy::Patch::from_str(file.contents_utf8().unwrap_or_default()).map_err(|error| fault(&error))?;
        let path = PathBuf::from(patch.original().unwrap_or_default());
        let patched = diffy::apply(&files::read_text(&musl.source(&path))?, &patch).map_err(|error| fault(&error))?;
        files::write(&work.join(&path), patched).map(|()| path)
    };
    guest::files("musl/patches").into_iter().map(apply).collect()
}

/// `ours`, and those of musl's objects that define nothing which one of ours defines or which is `unwanted`.
fn replace(musl: &[PathBuf], mut ours: Vec<PathBuf>, unwanted: &[&str]) -> Result<Vec<PathBuf>> {
    let mut taken: HashSet<String> = unwanted.iter().map(|&name| name.to_owned()).collect();
    for object in &ours {
        taken.extend(symbols::defined_functions(object)?);
    }
    for object in musl {
        if !symbols::defined_functions(object)?.iter().any(|name| taken.contains(name)) {
            ours.push(object.clone());
        }
    }
    Ok(ours)
}

fn is_allocator(object: &Path) -> bool {
    object.file_name().is_some_and(|name| name.to_string_lossy().starts_with("malloc.mallocng."))
}
