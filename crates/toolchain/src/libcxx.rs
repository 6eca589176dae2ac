//! The headers and archives of LLVM's C++ libraries, built against our musl. This build is slow, so it depends on
//! little: what we add to them is `cxx`'s job.

use crate::files;
use crate::{
    cache::{CacheArea, Key},
    error::{At, Result},
    flags::{LIBRARY_MARK, NO_SYSTEM_HEADERS, TARGET_FLAGS},
    guest,
    musl::{self, Musl},
    tools::{self, Tool},
    upstream,
};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever this file builds something else from the same inputs.
const RECIPE: &str = "3";

const UNPACKED: &[&str] =
    &["libcxx/include", "libcxx/src", "libcxxabi/include", "libcxxabi/src", "libunwind/include", "libunwind/src"];

const COMMON_FLAGS: &[&str] =
    &["-c", "-O1", "-w", "-DNDEBUG", "-D_GNU_SOURCE", "-fno-omit-frame-pointer", "-fno-ident"];

/// Each object holds both machine code and bitcode.
const LIBRARY_FLAGS: &[&str] = &[
    "-std=c++23",
    "-flto",
    "-ffat-lto-objects",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-fno-optimize-sibling-calls",
    "-D_LIBCPP_BUILDING_LIBRARY",
    "-D_LIBCXXABI_BUILDING_LIBRARY",
    "-DLIBCXX_BUILDING_LIBCXXABI",
    // Our C library has glibc's function under the plain name, and these are musl's headers.
    "-Dstrerror_r=__xpg_strerror_r",
    "-D_Unwind_RaiseException=__anabranch_raise",
];

/// The unwinder runs only natively. It takes no locks, which guard a cache that a program with an index never fills.
const UNWINDER_FLAGS: &[&str] = &[
    "-fno-exceptions",
    "-fno-rtti",
    "-funwind-tables",
    "-D_LIBUNWIND_IS_NATIVE_ONLY",
    "-D_LIBUNWIND_HAS_NO_THREADS",
    "-D_LIBUNWIND_USE_DLADDR=0",
    "-includecxx/unwinder/standalone.h",
    "-Itree/libunwind/include",
];

/// Clang calls these by itself, and has declared them by the time that it meets their definitions. They then get none
/// of the attributes that its flags ask for.
const DECLARED_BY_CLANG: [&str; 3] = ["__cxa_begin_catch", "__dynamic_cast", "_ZSt9terminatev"];
const FORCED_ATTRIBUTES: &str = "attributes.csv";

const LIBRARY_FOLDERS: [&str; 4] = ["libcxx/src", "libcxx/src/filesystem", "libcxx/src/ryu", "libcxxabi/src"];

/// What libc++abi has as well, what the compiler's library has, what is for builds without exceptions, and what
/// `guest/cxx/library` replaces.
const LEFT_OUT: [&str; 6] = [
    "new.cpp",
    "stdlib_new_delete.cpp",
    "int128_builtins.cpp",
    "cxa_noexception.cpp",
    "abort_message.cpp",
    "cxa_thread_atexit.cpp",
];

const UNWINDER_SOURCES: [&str; 5] =
    ["libunwind.cpp", "UnwindLevel1.c", "UnwindLevel1-gcc-ext.c", "UnwindRegistersRestore.S", "UnwindRegistersSave.S"];

pub struct Libcxx {
    folder: PathBuf,
    musl: Musl,
}

impl Libcxx {
    pub fn key() -> Result<Key> {
        let key = Musl::key()?.bytes(RECIPE).bytes(upstream::LLVM.sha256);
        let key = key.words(COMMON_FLAGS).words(LIBRARY_FLAGS).words(UNWINDER_FLAGS).words(LEFT_OUT);
        Ok(guest::add_to_key(guest::add_to_key(key, "cxx/config"), "cxx/unwinder"))
    }

    pub fn get() -> Result<Self> {
        let build = |folder: &Path| Self { folder: folder.to_owned(), musl: Musl::get()? }.build();
        Ok(Self { folder: CacheArea::LIBCXX.entry(Self::key()?, build)?, musl: Musl::get()? })
    }

    pub fn headers(&self) -> PathBuf {
        self.folder.join("include")
    }

    /// libc++ and libc++abi.
    pub fn library(&self) -> PathBuf {
        self.folder.join("libc++.a")
    }

    pub fn unwinder(&self) -> PathBuf {
        self.folder.join("libunwind.a")
    }

    /// clang, set up to compile one file as a part of libc++ or libc++abi.
    pub fn compiler(&self) -> Result<Command> {
        let mut clang = self.plain_compiler()?;
        clang.args(LIBRARY_FLAGS).args(LIBRARY_MARK).arg("-mllvm");
        clang.arg(format!("-forceattrs-csv-path={}", self.folder.join(FORCED_ATTRIBUTES).display()));
        for folder in ["libcxx/src", "libcxxabi/src", "libunwind/include"] {
            clang.arg("-I").arg(self.source(folder));
        }
        Ok(clang)
    }

    /// clang for code that runs only natively.
    pub fn plain_compiler(&self) -> Result<Command> {
        let mut clang = Tool::Clang.command()?;
        clang.args(TARGET_FLAGS).args(NO_SYSTEM_HEADERS).args(COMMON_FLAGS);
        clang.env_remove("CPATH").env_remove("C_INCLUDE_PATH").env_remove("CPLUS_INCLUDE_PATH");
        for folder in [self.headers(), self.musl.headers(), self.folder.join("kernel")] {
            clang.arg("-isystem").arg(folder);
        }
        Ok(clang)
    }

    fn source(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join("tree").join(path)
    }

    fn build(&self) -> Result<()> {
        upstream::LLVM.unpack(&self.source(""), UNPACKED)?;
        self.install_headers()?;
        guest::extract("cxx/unwinder", &self.folder)?;
        let forced = DECLARED_BY_CLANG.map(|name| format!("{name},anabranch-library=1\n{name},frame-pointer=all\n"));
        files::write(&self.folder.join(FORCED_ATTRIBUTES), forced.concat())?;

        let mut sources = Vec::new();
        for folder in LIBRARY_FOLDERS.map(|folder| self.source(folder)) {
            let files = files::files_under(&folder)?.into_iter().filter(|path| path.parent() == Some(&folder));
            let wanted = |path: &PathBuf| !LEFT_OUT.iter().any(|name| path.ends_with(name));
            sources.extend(files.filter(|path| path.extension().is_some_and(|it| it == "cpp")).filter(wanted));
        }
        let library_size = sources.len();
        sources.extend(UNWINDER_SOURCES.map(|name| self.source("libunwind/src").join(name)));

        let scratch = tempfile::tempdir_in(&self.folder).at(&self.folder)?;
        let progress = tools::progress_bar("Building the C++ library (only this once)", sources.len());
        let objects = tools::in_parallel(&sources.iter().enumerate().collect::<Vec<_>>(), |&(index, source)| {
            let source = source.strip_prefix(&self.folder).unwrap_or(source);
            let object = scratch.path().join(musl::object_name(source));
            let mut clang = if index < library_size { self.compiler()? } else { self.unwinder_compiler()? };
            clang.current_dir(&self.folder).arg(source).arg("-o").arg(&object);
            tools::run_step("building libc++", &mut clang).map(|_| progress.inc(1)).map(|()| object)
        });
        progress.finish_and_clear();
        let objects = objects?;
        tools::archive(&self.library(), &objects[..library_size])?;
        tools::archive(&self.unwinder(), &objects[library_size..])
    }

    fn unwinder_compiler(&self) -> Result<Command> {
        let mut clang = self.plain_compiler()?;
        clang.args(UNWINDER_FLAGS);
        Ok(clang)
    }

    fn install_headers(&self) -> Result<()> {
        let headers = self.headers();
        fs::rename(self.source("libcxx/include"), &headers).at(&headers)?;
        files::copy_tree(&self.source("libcxxabi/include"), &headers)?;
        // Without this line, `vector` and `deque` say where their elements end, as they do for AddressSanitizer.
        let configuration = files::read_text(&headers.join("__config"))?;
        files::write(
            &headers.join("__config"),
            configuration.replace("define _LIBCPP_HAS_NO_ASAN", "define _LIBCPP_ANNOTATES"),
        )?;
        for file in guest::files("cxx/config") {
            files::write(&headers.join(file.path().file_name().unwrap_or_default()), file.contents())?;
        }
        musl::link_kernel_headers(&self.folder.join("kernel"))
    }
}
