//! C++: how its sources are compiled, for the engine and for a replay, and which libraries its programs need.

use crate::{
    c_library::CLibrary,
    cache::CacheArea,
    compile::{self, HEADERS_IN_DEBUG_INFO, flags_for},
    error::{At, Result},
    guest,
    libcxx::Libcxx,
    musl, tools,
};
use anabranch_results::BugKind;
use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

const EXTENSIONS: [&str; 7] = ["cc", "cpp", "cxx", "c++", "cp", "C", "ii"];

/// The starts of names that only the C++ libraries define.
const LIBRARY_NAMES: [&str; 17] = [
    "_ZSt",
    "_ZNSt",
    "_ZNKSt",
    "_ZTISt",
    "_ZTVSt",
    "_ZTVN10__cxxabiv1",
    "_Znwm",
    "_Znam",
    "_ZdlPv",
    "_ZdaPv",
    "__gxx_personality_v0",
    "__gcc_personality_v0",
    "__cxa_throw",
    "__cxa_guard_",
    "__cxa_pure_virtual",
    "__cxa_demangle",
    "__cxa_thread_atexit\0",
];

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|extension| found == *extension))
}

/// Whether an object, an archive or a module may need the C++ libraries. All of them hold their names as plain bytes,
/// and a wrong yes costs only time.
pub fn is_needed_by(bytes: &[u8]) -> bool {
    LIBRARY_NAMES.iter().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some())
}

/// The `flags`, and then those that put libc++'s headers before the C library's.
pub fn with_headers(mut flags: Vec<OsString>) -> Result<Vec<OsString>> {
    let headers = Libcxx::get()?.headers();
    flags.push(format!("-ffile-prefix-map={}={HEADERS_IN_DEBUG_INFO}/c++", headers.display()).into());
    flags.extend(["-nostdinc++".into(), "-isystem".into(), headers.into()]);
    Ok(flags)
}

pub fn clang_for_engine(runtime: &CLibrary, flags: &[impl AsRef<OsStr>], disabled: &[BugKind]) -> Result<Command> {
    compile::clang_with_runtime(runtime, &with_headers(flags_for(true, flags))?, disabled)
}

/// clang with the very headers of libc++ that were explored, over the system's C library.
pub fn clang_for_replay(flags: &[impl AsRef<OsStr>], disabled: &[BugKind]) -> Result<Command> {
    let mut clang = compile::clang_as_told(&with_headers(flags_for(true, flags))?, disabled)?;
    clang.arg("-D__ANABRANCH_SYSTEM_LIBC");
    Ok(clang)
}

/// What a replay of sources is linked with: the system's libc++, whose `operator new` calls `malloc` as ours does.
pub fn system_libraries() -> Result<Vec<PathBuf>> {
    let find = |name| tools::library_file(name)?.ok_or_else(|| tools::llvm_is_missing("libc++", "libc++1-19"));
    ["libc++.so.1", "libc++abi.so.1"].into_iter().map(find).collect()
}

/// The archives that a C++ program is linked with, before the C library.
pub struct Libraries {
    libcxx: Libcxx,
    /// Holds our own parts, from `guest/cxx`.
    folder: PathBuf,
}

impl Libraries {
    pub fn get() -> Result<Self> {
        let libcxx = Libcxx::get()?;
        let key = guest::add_to_key(guest::add_to_key(Libcxx::key()?, "cxx"), "hooks.h");
        let folder = CacheArea::RUNTIMES.entry(key, |folder| {
            let scratch = tempfile::tempdir_in(folder).at(folder)?;
            guest::extract("", scratch.path())?;
            let build = |part: &str, compiler: fn(&Libcxx) -> Result<Command>| {
                let objects = tools::in_parallel(&guest::sources(&format!("cxx/{part}")), |source| {
                    let (mut clang, object) = (compiler(&libcxx)?, scratch.path().join(musl::object_name(source)));
                    clang.current_dir(&scratch).arg("-iquote.").arg(source).arg("-o").arg(&object);
                    tools::run_step("building the C++ runtime", &mut clang).map(|_| object)
                })?;
                tools::archive(&folder.join(part).with_extension("a"), &objects)
            };
            build("library", Libcxx::compiler).and_then(|()| build("native", Libcxx::plain_compiler))
        })?;
        Ok(Self { libcxx, folder })
    }

    pub fn for_engine(&self) -> Vec<PathBuf> {
        vec![self.folder.join("library.a"), self.libcxx.library()]
    }

    pub fn native(&self) -> Vec<PathBuf> {
        [self.for_engine(), vec![self.folder.join("native.a"), self.libcxx.unwinder()]].concat()
    }
}
