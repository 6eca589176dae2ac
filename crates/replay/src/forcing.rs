//! Builds the hooks of `guest/forcing`, and puts them into a program.

use anabranch_results::hooks::{ALLOCATING_CALLS, FALLIBLE_CALLS, Layer, SYSTEM_CALLS};
use anabranch_toolchain::{
    TextualIr,
    cache::{CacheArea, Key},
    error::{At, Result},
    files, guest,
    tools::{self, Tool},
};
use object::{Object, ObjectSymbol, SymbolKind};
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

/// These have hooks that are written out in C.
const WRITTEN_OUT: [&str; 8] =
    ["sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "syscall", "fork", "pthread_create"];
/// glibc has these under a second name, with 64 at its end.
const WITH_LARGE_FILES: &str = "open openat creat fopen stat lstat fstat fstatat pread pwrite truncate ftruncate statvfs statfs mmap mkstemp mkostemp";
/// The calls whose arguments are those of their system call, and which the hooks look into.
const LOOKED_INTO: &str = "read readv write writev close poll select epoll_wait bind listen accept accept4 connect recv recvfrom recvmsg send sendto sendmsg";

/// The functions whose calls are counted, in the order of their numbers.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    SYSTEM_CALLS
        .iter()
        .map(|it| it.0)
        .chain(ALLOCATING_CALLS.iter().copied())
        .chain(FALLIBLE_CALLS.iter().copied())
        .chain(["pthread_create"])
}

fn definitions() -> String {
    let has = |list: &str, name: &str| list.split(' ').any(|it| it == name);
    let mut text: String = names().map(|name| format!("NAME({name})\n")).collect();
    for name in names().filter(|name| !WRITTEN_OUT.contains(name)) {
        let system_call = SYSTEM_CALLS.iter().find(|it| it.0 == name).map(|it| it.1);
        let flags = match (name, system_call) {
            ("fopen" | "opendir", _) => "IS_POINT | IS_FALLIBLE | RETURNS_POINTER",
            ("getcwd", _) => "IS_FALLIBLE | RETURNS_POINTER",
            (_, Some(_)) => "IS_POINT | IS_FALLIBLE",
            _ if ALLOCATING_CALLS.contains(&name) => "ALLOCATES",
            _ => "IS_FALLIBLE",
        };
        let number = system_call.filter(|_| has(LOOKED_INTO, name)).or((name == "timerfd_create").then_some(name));
        let number = number.map_or("-1".to_owned(), |call| format!("SYS_{call}"));
        for suffix in [""].into_iter().chain(has(WITH_LARGE_FILES, name).then_some("64")) {
            text += &format!("CALL({name}{suffix}, {name}, {flags}, {number})\n");
        }
    }
    text
}

#[derive(Clone)]
pub(crate) struct Hooks {
    folder: PathBuf,
}

impl Hooks {
    pub fn get() -> Result<Self> {
        let key = guest::add_to_key(Key::default().bytes(definitions()), "").tool(Tool::Clang)?;
        let folder = CacheArea::REPLAYS.entry(key, |folder| {
            guest::extract("", folder)?;
            files::write(&folder.join("forcing/calls.def"), definitions())?;
            let forms: [(&str, &[&str]); 3] = [
                ("system.o", &["-r", "-nostdlib", "native/clock.c"]),
                ("built.o", &["-r", "-nostdlib", "-DBUILT"]),
                ("preloaded.so", &["-shared", "-DPRELOADED", "native/clock.c"]),
            ];
            let built = tools::in_parallel(&forms, |(name, flags)| {
                let mut clang = Tool::Clang.command()?;
                clang.current_dir(folder).args([
                    "-O1",
                    "-w",
                    "-fPIC",
                    "-ftls-model=initial-exec",
                    "-fno-builtin",
                    "-iquote.",
                ]);
                clang.args([
                    "-fno-omit-frame-pointer",
                    "-fno-optimize-sibling-calls",
                    "-fno-stack-protector",
                    "-U_FORTIFY_SOURCE",
                ]);
                clang.arg(format!("--ld-path={}", Tool::Linker.path()?.display())).args(*flags);
                tools::run_step("building the hooks", clang.args(guest::sources("forcing")).args(["-o", name]))
            });
            built.map(drop)
        })?;
        Ok(Self { folder })
    }

    /// For a program that is linked with the system's C library.
    pub fn object(&self) -> PathBuf {
        self.folder.join("system.o")
    }

    pub fn object_for_built(&self) -> PathBuf {
        self.folder.join("built.o")
    }

    /// For a program that we do not link.
    pub fn library(&self) -> PathBuf {
        self.folder.join("preloaded.so")
    }

    /// Sends the calls of a module that holds our own C library to the hooks, but for that library's own calls.
    pub fn redirect(&self, ir: &mut TextualIr) -> Result<()> {
        let path = self.object_for_built();
        let bytes = fs::read(&path).at(&path)?;
        let symbols: Vec<_> =
            object::File::parse(&*bytes).iter().flat_map(|it| it.symbols().filter_map(|it| it.name().ok())).collect();
        let named = |prefix: &'static str| {
            symbols.iter().filter_map(move |it| it.strip_prefix(prefix)).filter(|it| ir.has_symbol(it))
        };
        let hooks = |is_wanted: fn(&str) -> bool| -> HashMap<_, _> {
            named("__anabranch_hook_")
                .filter(|it| is_wanted(it))
                .map(|it| (it.to_owned(), format!("__anabranch_hook_{it}")))
                .collect()
        };
        let (outer, inner) = (hooks(|_| true), hooks(|name| name == "__unmapself"));
        let reals: String =
            named("__anabranch_real_").map(|it| format!("@__anabranch_real_{it} = constant ptr @{it}\n")).collect();
        ir.redirect(&inner);
        ir.redirect_outside("\"anabranch-libc\"", &outer);
        ir.append(&reals);
        Ok(())
    }
}

pub(crate) fn hook_atomics(ir: &mut TextualIr) {
    ir.call_before_atomics("__anabranch_atomic_point", "\"anabranch-library\"");
}

/// The functions of a Rust program that say something about the atomic operations under them, as a plan has them.
pub(crate) fn layers(program: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(program).at(program)?;
    let mut layers = Vec::new();
    for symbol in
        object::File::parse(&*bytes).iter().flat_map(|it| it.symbols()).filter(|it| it.kind() == SymbolKind::Text)
    {
        let name = symbol
            .name()
            .ok()
            .filter(|it| it.starts_with("_R") || it.contains("17h"))
            .and_then(|it| rustc_demangle::try_demangle(it).ok());
        let layer = name.map_or(Layer::Program, |name| Layer::of(&format!("{name:#}")));
        layers.extend(
            (layer != Layer::Program)
                .then(|| [symbol.address(), symbol.address() + symbol.size(), (layer == Layer::Runtime).into()]),
        );
    }
    layers.sort_unstable();
    Ok(layers.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect())
}
