//! musl's headers and objects. This build is slow, so it depends on little: what we change in musl is `runtime`'s job.

use crate::files;
use crate::{
    cache::{CacheArea, Key},
    error::{At, Result},
    flags::{LIBC_MARK, LIBRARY_MARK, TARGET_FLAGS},
    guest,
    tools::{self, Tool},
    upstream,
};

use crate::installed;
use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever this file builds something else from the same inputs.
const RECIPE: &str = "2";

/// Each object holds both machine code and bitcode.
const LIBRARY_FLAGS: &[&str] = &[
    "-O1",
    "-flto",
    "-ffat-lto-objects",
    "-std=c99",
    "-ffreestanding",
    "-nostdinc",
    "-w",
    "-fno-strict-aliasing",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-fno-ident",
    "-D_XOPEN_SOURCE=700",
    // libm asks for the floating-point flags through `libc/fenv.c`, and so not of the stub that musl has.
    "-Dfetestexcept=__fetestexcept",
    // An exception may pass through a function that calls back, such as `qsort`.
    "-funwind-tables",
];

const INCLUDES: &[&str] = &["musl/arch", "tree/arch/x86_64", "tree/src/include", "tree/src/internal", "include"];

pub struct Musl {
    folder: PathBuf,
}

impl Musl {
    pub fn key() -> Result<Key> {
        let key = Key::default().bytes(RECIPE).bytes(upstream::MUSL.sha256).words(TARGET_FLAGS).words(LIBRARY_FLAGS);
        guest::add_to_key(key, "musl/arch").tool(Tool::Clang)
    }

    pub fn get() -> Result<Self> {
        let folder = CacheArea::MUSL.entry(Self::key()?, |folder| Self { folder: folder.to_owned() }.build())?;
        Ok(Self { folder })
    }

    /// A file of musl's source, such as `src/stdio/vfprintf.c`.
    pub fn source(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join("tree").join(path)
    }

    pub fn headers(&self) -> PathBuf {
        self.folder.join("include")
    }

    /// All objects. That of `src/stdio/vfprintf.c` is named `stdio.vfprintf.o`.
    pub fn objects(&self) -> Result<Vec<PathBuf>> {
        files::files_under(&self.folder.join("objects"))
    }

    /// clang, set up to compile one file as a part of musl.
    pub fn compiler(&self) -> Result<Command> {
        let mut clang = Tool::Clang.command()?;
        clang
            .args(TARGET_FLAGS)
            .args(LIBRARY_FLAGS)
            .args(LIBRARY_MARK)
            .args(LIBC_MARK)
            .args(["--no-default-config", "-c"]);
        clang.env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        for include in INCLUDES {
            clang.arg("-I").arg(self.folder.join(include));
        }
        clang.arg("-idirafter").arg(self.source("arch/generic"));
        Ok(clang)
    }

    fn build(&self) -> Result<()> {
        upstream::MUSL.unpack(&self.source(""), &[])?;
        guest::extract("musl/arch", &self.folder)?;
        self.install_headers()?;

        let root = self.source("src");
        let all = files::files_under(&root)?;
        // Deeper folders hold the code of single processors, and the allocators, of which we take one.
        let portable = |path: &&Path| {
            path.extension().is_some_and(|extension| extension == "c")
                && (path.components().count() == 2 || path.starts_with("malloc/mallocng"))
        };
        let sources: Vec<_> = all.iter().filter_map(|path| path.strip_prefix(&root).ok()).filter(portable).collect();
        let objects = self.folder.join("objects");
        fs::create_dir(&objects).at(&objects)?;

        let progress = tools::progress_bar("Building the C library (only this once)", sources.len());
        let built = tools::in_parallel(&sources, |source| {
            remove_fenv_pragma(&root.join(source))?;
            let mut clang = self.compiler()?;
            clang.current_dir(&root).arg(source).arg("-o").arg(objects.join(object_name(source)));
            tools::run_step("building musl", &mut clang).map(|_| progress.inc(1))
        });
        progress.finish_and_clear();
        built.map(drop)
    }

    fn install_headers(&self) -> Result<()> {
        let headers = self.headers();
        files::copy_tree(&self.source("include"), &headers)?;
        files::copy_tree(&self.source("arch/generic/bits"), &headers.join("bits"))?;
        files::copy_tree(&self.source("arch/x86_64/bits"), &headers.join("bits"))?;

        let mut sed = Command::new("sed");
        sed.current_dir(self.source(""));
        sed.args(["-f", "tools/mkalltypes.sed", "arch/x86_64/bits/alltypes.h.in", "include/alltypes.h.in"]);
        files::write(&headers.join("bits/alltypes.h"), tools::run_step("building musl", &mut sed)?.stdout)?;

        let numbers = files::read_text(&headers.join("bits/syscall.h.in"))?;
        files::write(&headers.join("bits/syscall.h"), format!("{numbers}{}", numbers.replace("__NR_", "SYS_")))?;
        let version = files::read_text(&self.source("VERSION"))?;
        files::write(&self.source("src/internal/version.h"), format!("#define VERSION \"{}\"\n", version.trim()))
    }
}

/// The name of the object of `source`, which is relative to musl's `src`.
pub fn object_name(source: &Path) -> String {
    source.with_extension("o").to_string_lossy().replace('/', ".")
}

/// With the pragma, clang writes all arithmetic as constrained intrinsics. Plain arithmetic follows the engine's rounding mode too.
fn remove_fenv_pragma(path: &Path) -> Result<()> {
    const PRAGMA: &str = "#pragma STDC FENV_ACCESS ON";
    match fs::read_to_string(path) {
        Ok(text) if text.contains(PRAGMA) => fs::write(path, text.replace(PRAGMA, "")).at(path),
        _ => Ok(()),
    }
}

/// The kernel's headers, which belong to no C library.
const KERNEL_HEADERS: [&str; 3] = ["linux/types.h", "asm-generic/types.h", "asm/types.h"];

pub fn link_kernel_headers(headers: &Path) -> Result<()> {
    fs::create_dir_all(headers).at(headers)?;
    KERNEL_HEADERS.into_iter().try_for_each(|header| {
        let folder = installed::header(header, "linux-libc-dev")?.with_file_name("");
        symlink(&folder, headers.join(folder.file_name().unwrap_or_default())).at(headers)
    })
}
