//! The native builds that tests are repeated on.

use crate::forcing::{self, Hooks};
use anabranch_drivers::Harness;
use anabranch_results::BugKind;
use anabranch_toolchain::{
    Sources, TextualIr,
    c_library::CLibrary,
    cache::{CacheArea, Key},
    checks, compile, cxx,
    error::{At, Result},
    guest,
    input::{Input, Kind},
    link::{self, Item},
    prepare,
    tools::{self, Tool},
    units::{self, Target},
};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever something else is built from the same inputs.
const RECIPE: &str = "5";

const MARK_FOR_ASAN: &str = "-force-attribute=sanitize_address";

/// Passing an uninitialised value to a function is copying it, which is no bug.
const MSAN_FLAGS: [&str; 3] =
    ["-fsanitize=memory", "-fno-sanitize-memory-param-retval", "-fsanitize-memory-track-origins"];

/// What a build checks beside the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sanitizer {
    None,
    Address,
    /// The same, and leaks at the exit.
    Leak,
    /// The same as `Address`, with the sanitizer's own `operator new`, which never throws.
    Allocators,
    Memory,
    Thread,
    /// It also reports an uninitialised argument, and so sees what is passed to the system's C library.
    EagerMemory,
}

impl Sanitizer {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::None => &[],
            Self::Address | Self::Leak => &["-fsanitize=address"],
            Self::Allocators => &["-fsanitize=address", "-fsanitize-link-c++-runtime"],
            Self::Memory => &MSAN_FLAGS,
            Self::Thread => &["-fsanitize=thread"],
            Self::EagerMemory => &["-fsanitize=memory"],
        }
    }
}

/// What all replays need, built against the system's libc: the launcher, and the harness with its headers.
#[derive(Clone)]
pub(crate) struct Support {
    folder: PathBuf,
}

impl Support {
    pub fn get() -> Result<Self> {
        let key = guest::add_to_key(Key::default().bytes(RECIPE), "").tool(Tool::Clang)?;
        let folder = CacheArea::REPLAYS.entry(key, |folder| {
            guest::extract("", folder)?;
            let mut launcher = Tool::Clang.command()?;
            tools::run_step(
                "building the launcher",
                launcher.current_dir(folder).args(["harness/launch.c", "-static", "-olaunch"]),
            )?;
            let compile = |sources: &[PathBuf], flags: &[&str], into: &str| {
                let mut clang = Tool::Clang.command()?;
                clang.current_dir(folder.join(into)).args(flags).arg("-c").arg("-iquote").arg(folder);
                clang.arg("-I").arg(folder.join("include")).args(sources.iter().map(|source| folder.join(source)));
                tools::run_step("building the harness", &mut clang).map(drop)
            };
            let hooks = ["harness/inputs.c", "harness/system.c", "harness/leaks.c"].map(PathBuf::from);
            compile(&[&guest::sources("api")[..], &hooks].concat(), &[], "")?;
            // MemorySanitizer must see each write to the program's memory.
            compile(&guest::sources("api"), &MSAN_FLAGS, "api")
        })?;
        Ok(Self { folder })
    }

    pub fn launcher(&self) -> PathBuf {
        self.folder.join("launch")
    }

    fn harness_objects(&self, sanitizer: Sanitizer) -> Vec<PathBuf> {
        let object = |source: PathBuf| match sanitizer {
            Sanitizer::Memory | Sanitizer::EagerMemory => source.with_extension("o"),
            _ => Path::new(source.file_name().unwrap_or_default()).with_extension("o"),
        };
        let hooks = ["inputs.o", "system.o"].into_iter().chain((sanitizer == Sanitizer::Leak).then_some("leaks.o"));
        let all = guest::sources("api").into_iter().map(object).chain(hooks.map(PathBuf::from));
        all.map(|object| self.folder.join(object)).collect()
    }
}

/// A program, and all that its builds are made from.
#[derive(Clone)]
pub(crate) struct Builder {
    pub sources: Sources,
    pub inputs: Vec<Input>,
    pub support: Support,
    /// If a build is to be held to a test's world.
    pub hooks: Option<Hooks>,
}

/// One build of sources or bitcode, on the system's C library.
struct Native<'a> {
    builder: &'a Builder,
    sanitizer: Sanitizer,
}

impl Builder {
    /// Whether it is a program built by `anabranch cc`. That is static, and has only our own AddressSanitizer.
    pub fn is_built(&self) -> bool {
        self.inputs.iter().any(|input| input.kind == Kind::Program)
    }

    /// The same program without the checks for the kinds of bug that are suppressed anywhere in it.
    pub fn without_suppressed(&self) -> Self {
        let mut sources = self.sources.clone();
        sources.disabled_checks.extend(&self.sources.suppressed);
        // The pass over a whole module knows nothing of `no_sanitize`.
        sources.disabled_checks.extend(checks::MEMORY.into_iter().filter(|_| self.is_built()));
        Self { sources, ..self.clone() }
    }

    pub fn with_hooks(&self) -> Result<Self> {
        Ok(Self { hooks: Some(Hooks::get()?), ..self.clone() })
    }

    /// The sanitizer for a test. AddressSanitizer cannot look for some of its kinds and not for others, so if any is off,
    /// it is kept for the tests of bugs.
    pub fn sanitizer_for(&self, bug: Option<BugKind>) -> Sanitizer {
        let off = checks::MEMORY.map(|kind| self.sources.disabled_checks.contains(&kind));
        match bug {
            Some(BugKind::Leak) => Sanitizer::Leak,
            Some(BugKind::DataRace) => Sanitizer::Thread,
            Some(BugKind::Uninitialized) => Sanitizer::Memory,
            Some(BugKind::MismatchedFree) if !self.is_built() => Sanitizer::Allocators,
            Some(_) if off.contains(&false) => Sanitizer::Address,
            _ if off.contains(&true) => Sanitizer::None,
            _ => Sanitizer::Address,
        }
    }

    /// The program, with the checks that the run had on.
    pub fn program(&self, sanitizer: Sanitizer) -> Result<PathBuf> {
        let key =
            self.sources.key(&self.inputs)?.bytes(RECIPE).bytes(format!("{sanitizer:?} {:?}", self.sources.harness));
        let key = key.words(&self.sources.libraries).words(self.hooks.iter().map(Hooks::object));
        let entry = CacheArea::REPLAYS.entry(key, |entry| {
            let (scratch, output) = (tempfile::tempdir_in(entry).at(entry)?, entry.join("program"));
            let harness = match self.is_built() {
                true => self.rebuild(sanitizer != Sanitizer::None, scratch.path(), &output)?,
                false => Native { builder: self, sanitizer }.build(scratch.path(), &output)?,
            };
            if self.hooks.is_some() {
                anabranch_toolchain::files::write(&output.with_extension("layers"), forcing::layers(&output)?)?;
            }
            anabranch_toolchain::check_fit(&harness, &self.sources)
        })?;
        Ok(entry.join("program"))
    }

    /// The very module that was explored, musl and all, through LLVM's AddressSanitizer pass.
    fn rebuild(&self, check_memory: bool, scratch: &Path, output: &Path) -> Result<Harness> {
        let (built, runtime, module) = (&self.inputs[0], CLibrary::get()?, scratch.join("module.bc"));
        let prepare::Built { harness, parts, .. } =
            prepare::build_module(&self.sources, &self.inputs, scratch, &module)?;
        if !check_memory && harness.is_empty() && self.hooks.is_none() {
            return fs::copy(&built.path, output).map(|_| harness).at(&built.name);
        }
        let mut items = vec![Item::File(module.clone())];
        for (index, part) in parts.iter().enumerate() {
            let object = scratch.join(format!("part-{index}.o"));
            anabranch_toolchain::files::write(&object, &part.bytes)?;
            items.push(Item::File(object));
        }
        // The module's constructor for them, whose work a native linker does.
        items.extend((!parts.is_empty()).then(|| Item::Flag("--defsym=__anabranch_construct=getpid".into())));
        if let Some(hooks) = &self.hooks {
            let mut ir = TextualIr::of_bitcode(&module)?;
            forcing::hook_atomics(&mut ir);
            hooks.redirect(&mut ir)?;
            ir.assemble(&[], &module)?;
            items.push(Item::File(hooks.object_for_built()));
        }
        if check_memory {
            let mut opt = Tool::Optimizer.command()?;
            opt.args(["-passes=forceattrs,asan<use-after-scope>", MARK_FOR_ASAN, "-asan-globals-live-support=0"]);
            // Checks as calls are far less code to generate, and a replay is short.
            opt.arg("-asan-instrumentation-with-call-threshold=0");
            tools::run_step("adding AddressSanitizer", opt.arg(&module).arg("-o").arg(&module))?;
            let flag = |flag: &str| Item::Flag(flag.into());
            items.extend([
                flag("--whole-archive"),
                Item::File(runtime.sanitizer_library()),
                flag("--no-whole-archive"),
            ]);
        }
        link::executable(&runtime, &items, output).map(|_| harness)
    }
}

impl Native<'_> {
    fn checked(&self, mut clang: Command) -> Command {
        clang.args(self.builder.sources.checks_alignment.then_some("-fsanitize=alignment"));
        clang.args(["-w", "-fno-sanitize-recover=all"]).args(self.sanitizer.flags());
        clang.arg("-isystem").arg(self.builder.support.folder.join("include"));
        clang
    }

    fn build(&self, scratch: &Path, output: &Path) -> Result<Harness> {
        let Builder { sources, inputs, support, hooks } = self.builder;
        let units = units::compile(sources, inputs, self, scratch)?;
        let mut clang = self.checked(compile::clang(&sources.compiler_flags, &sources.disabled_checks)?);
        // As in the engine, a missing function matters only to the run that calls it.
        clang.current_dir(&sources.folder).args(["-no-pie", "-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all"]);
        clang.arg("-Wl,--threads=1").arg(format!("--ld-path={}", Tool::Linker.path()?.display()));
        if self.sanitizer == Sanitizer::Leak {
            clang.arg("-Wl,--wrap=main");
        }
        let needs_cxx = |input: &Input| match input.kind {
            Kind::Bitcode | Kind::Assembly | Kind::Object => cxx::is_needed_by(&input.bytes),
            kind => kind == Kind::Cxx,
        };
        if inputs.iter().any(needs_cxx) {
            clang.args(cxx::system_libraries()?);
        }
        if inputs.iter().any(|input| input.kind == Kind::Rust) {
            clang.args(["-mllvm", "-asan-instrumentation-with-call-threshold=0"]);
        }
        clang.args(["-lm", "-o"]).arg(output).args(support.harness_objects(self.sanitizer));
        for item in units.items(self, scratch)? {
            clang.args(matches!(item, Item::Flag(_)).then_some("-Xlinker")).arg(item);
        }
        // The program may have a function of its own under one of the hooks' names.
        clang.args(hooks.iter().flat_map(|it| [it.object(), "-Wl,--allow-multiple-definition".into()]));
        for folder in inputs.iter().filter(|it| it.kind == Kind::Object).filter_map(|it| it.path.parent()) {
            clang.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
        }
        for library in &sources.libraries {
            match library.parent().filter(|_| library.is_absolute()) {
                Some(folder) => clang.arg(library).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder),
                None => clang.arg(format!("-l:{}", library.display())),
            };
        }
        tools::run_on_input(&mut clang).map(|_| units.harness)
    }
}

impl Target for Native<'_> {
    fn clang(&self, source: &Input) -> Result<Command> {
        let Sources { compiler_flags, disabled_checks, .. } = &self.builder.sources;
        let clang = if source.kind == Kind::Cxx { cxx::clang_for_replay } else { compile::clang };
        Ok(self.checked(clang(&source.flags(compiler_flags), disabled_checks)?))
    }

    /// clang's passes check only the functions that are marked.
    fn passes(&self) -> Vec<String> {
        let mark = match self.sanitizer {
            Sanitizer::Memory | Sanitizer::EagerMemory => "-force-attribute=sanitize_memory",
            Sanitizer::Thread => "-force-attribute=sanitize_thread",
            _ => MARK_FOR_ASAN,
        };
        // Most of a Rust module is std's unused code and the description of its types.
        let has_rust = self.builder.inputs.iter().any(|input| input.kind == Kind::Rust);
        let trimming = if has_rust { ",always-inline,globaldce,strip-nonlinetable-debuginfo" } else { "" };
        let frame_pointers = self.builder.hooks.as_ref().map(|_| "-frame-pointer=all".into());
        [format!("-passes=forceattrs{trimming}"), mark.into()].into_iter().chain(frame_pointers).collect()
    }

    fn edit(&self) -> Option<fn(&mut TextualIr)> {
        self.builder.hooks.as_ref().map(|_| forcing::hook_atomics as _)
    }

    fn harness_flags(&self) -> Vec<String> {
        self.sanitizer.flags().iter().map(|&flag| flag.to_owned()).collect()
    }
}
