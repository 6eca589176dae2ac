//! One crate of a Cargo package, built in the cache so that the package's own `target` stays as it is.

use super::harnesses::{self, Added};
use super::overlay::write_if_changed;
use super::{Compiled, Level, RustOptions, Rustc, TARGET, not_the_users, on_path, sources};
use crate::{
    cache::{self, CacheArea},
    error::{At, Error, Result},
    tools,
};
use anabranch_drivers::Wanted;
use anabranch_drivers::rust::{Crate, Harnesses, Plan};
use indicatif::ProgressBar;
use serde::Deserialize;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

/// The settings of the profile, which win over the manifest's.
const PROFILE: [(&str, &str); 7] = [
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("DEBUG", "1"),
    ("STRIP", "none"),
    ("OVERFLOW_CHECKS", "true"),
    ("DEBUG_ASSERTIONS", "true"),
    ("INCREMENTAL", "false"),
];

/// What `cargo metadata` prints.
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    metadata: serde_json::Value,
    manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

/// What cargo says of a crate that it has built.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

/// An empty archive, which keeps libfuzzer-sys from building libFuzzer.
pub(super) const NO_FUZZER: &str = "libnofuzzer.a";

/// One crate of a package, and how it is built.
struct Build<'a> {
    rustc: &'a Rustc,
    workspace: &'a Workspace,
    manifest: &'a Path,
    target: &'a Target,
    level: Level<'a>,
    options: &'a RustOptions,
    is_fuzz_target: bool,
}

fn metadata(rustc: &Rustc, manifest: &Path, flags: &[&str]) -> Result<Workspace> {
    let metadata = tools::run_on_input(cargo(rustc, manifest, "metadata")?.arg("--format-version=1").args(flags))?;
    serde_json::from_slice(&metadata.stdout).map_err(|error| Error::fault("reading cargo's metadata", error))
}

/// The root of the crate that a run of functions has called, and its name if it is a library.
pub fn library(folder: &Path, manifest: &Path, options: &RustOptions) -> Result<(PathBuf, Option<String>)> {
    let manifest = fs::canonicalize(folder.join(manifest)).at(manifest)?;
    let workspace = metadata(&Rustc::find(folder)?, &manifest, &["--no-deps"])?;
    let target = workspace.package(&manifest)?.target(options, None, true)?;
    Ok((target.src_path.clone(), target.is_library().then(|| target.name.replace('-', "_"))))
}

pub(super) fn compile(
    rustc: &Rustc,
    manifest: &Path,
    level: Level,
    options: &RustOptions,
    wanted: Wanted,
) -> Result<Compiled> {
    if options.edition.is_some() {
        return Err(Error::Rust("--edition is for a single file; a package has its own in Cargo.toml".into()));
    }
    let manifest = &fs::canonicalize(manifest).at(manifest)?;
    let workspace = &metadata(rustc, manifest, &["--no-deps"])?;
    let package = workspace.package(manifest)?;
    let target = package.target(options, wanted.function, wanted.has_calls())?;
    let source = Crate::scan(&target.src_path).unwrap_or_default();
    let build = Build {
        rustc,
        workspace,
        manifest,
        target,
        level,
        options,
        is_fuzz_target: package.is_for_fuzzing() || source.is_fuzz_target,
    };
    let plan = Some(&source).filter(|it| it.is_read() && !package.is_for_fuzzing()).map(|it| Plan::new(it, wanted));
    let home = manifest.parent().unwrap_or(manifest);
    match plan.transpose().map_err(Error::Harness)?.flatten() {
        Some(plan) => harnesses::build(rustc, plan, [home, &target.src_path], |added| build.run(Some(added))),
        None if target.is_library() && !wanted.has_calls() => Err(package.without_executable()),
        None => build.run(None),
    }
}

/// A fuzz target in a single file gets a package around it, with the crates that cargo-fuzz would give it.
pub(super) fn compile_fuzz_target(
    rustc: &Rustc,
    file: &Path,
    level: Level,
    edition: &str,
    options: &RustOptions,
) -> Result<Compiled> {
    let home = CacheArea::RUST.entry(rustc.key().bytes("fuzz"), |_| Ok(()))?;
    let (manifest, _lock) = (home.join("Cargo.toml"), cache::lock(&home.join("lock"))?);
    let path = serde_json::to_string(file)
        .map_err(|_| Error::Rust("the path of the fuzz target is not UTF-8; rename it".into()))?;
    let dependencies = "libfuzzer-sys = { version = \"0.4\", features = [\"arbitrary-derive\"] }\narbitrary = \"1\"";
    let package =
        format!("[package]\nname = \"target\"\nedition = {edition:?}\n[workspace]\n[dependencies]\n{dependencies}\n");
    write_if_changed(&manifest, &format!("{package}[[bin]]\nname = \"target\"\npath = {path}\n"))?;
    let (options, calling) = (RustOptions { edition: None, ..options.clone() }, Default::default());
    let mut compiled =
        compile(rustc, &manifest, level, &options, Wanted { function: None, params: &[], calling: &calling })?;
    compiled.sources.retain(|it| !it.starts_with(&home));
    Ok(Compiled { name: None, ..compiled })
}

impl Build<'_> {
    fn run(&self, added: Option<&Added>) -> Result<Compiled> {
        let &Self { rustc, workspace, target: Target { name, kind, .. }, .. } = self;
        let inside = |path: &Path| added.map_or(path.to_owned(), |it| it.overlay.inside(path));
        let is_test = added.is_some_and(|it| it.kind == Harnesses::Tests);
        let mut flags: Vec<_> =
            self.options.cargo_flags.iter().filter(|it| it.starts_with("--features")).cloned().collect();
        flags.push(if self.target.is_library() { "--lib".into() } else { format!("--{}={name}", kind[0]) });
        flags.extend(is_test.then(|| "--profile=test".to_owned()));
        flags.extend((self.target.is_library() && !is_test).then(|| "--crate-type=staticlib".to_owned()));

        let mut all = workspace.flags(rustc);
        all.extend(self.covered()?.iter().map(|it| format!("--remap-path-prefix={0}={0}", it.display())));
        all.extend(
            added.iter().flat_map(|it| it.flags.clone()).chain(self.is_fuzz_target.then(|| "--cfg=fuzzing".into())),
        );
        let (level, passes) = self.level.for_rustc();
        all.extend(passes.map(String::from));
        let folder =
            CacheArea::RUST.entry(rustc.key().words([self.manifest]).bytes(self.level.0).words(&all), |_| Ok(()))?;
        // Cargo's own lock ends before the module is read.
        let _lock = cache::lock(&folder.join("lock"))?;
        let module = folder.join(cache::sha256(flags.join("\0").as_bytes())).with_extension("bc");
        let mut build = cargo(rustc, &inside(self.manifest), "rustc")?;
        let settings = PROFILE.into_iter().chain([("OPT_LEVEL", level)]);
        build.envs(
            settings.flat_map(|(k, v)| ["DEV", "TEST"].map(|profile| (format!("CARGO_PROFILE_{profile}_{k}"), v))),
        );
        build
            .env("CARGO_ENCODED_RUSTFLAGS", all.join("\x1f"))
            .env("CUSTOM_LIBFUZZER_PATH", rustc.support()?.join(NO_FUZZER));
        build
            .args(["--message-format=json-render-diagnostics", "--target", TARGET, "--target-dir"])
            .arg(&folder)
            .args(&flags);
        build.arg("--").args(added.iter().flat_map(|it| &it.own_flags));
        // Without an executable, cargo would build again each time. It lacks the hooks, and is never run.
        build.arg(format!("--emit=llvm-bc={}", module.display())).arg("-Clink-arg=-Wl,--unresolved-symbols=ignore-all");
        let spinner = ProgressBar::new_spinner().with_message(format!("Building {name} with cargo"));
        spinner.enable_steady_tick(Duration::from_millis(120));
        let output = tools::output(&mut build);
        spinner.finish_and_clear();
        let output = output?;
        if !output.status.success() {
            return Err(Error::Rejected(String::from_utf8_lossy(&output.stderr).into_owned()));
        }

        let mut artifacts =
            output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
        let rules = artifacts.next_back().and_then(|it| fs::read(it.filenames.first()?.with_extension("d")).ok());
        let sources =
            [sources(&inside(&workspace.workspace_root), &rules.unwrap_or_default()), vec![self.manifest.to_owned()]]
                .concat();
        Ok(Compiled {
            bitcode: fs::read(&module).at(&module)?,
            sources,
            name: Some(name.clone()),
            warnings: output.stderr,
            calls: None,
        })
    }

    /// The folders of the dependencies that count as code under test.
    fn covered(&self) -> Result<Vec<PathBuf>> {
        if self.options.cover.is_empty() {
            return Ok(Vec::new());
        }
        let all = metadata(self.rustc, self.manifest, &["--all-features", "--filter-platform", TARGET])?;
        let folder = |name: &String| {
            let package = all.packages.iter().find(|it| it.name.replace('-', "_") == name.replace('-', "_"));
            let folder = package.and_then(|it| it.manifest_path.parent()).map(Path::to_owned);
            folder.ok_or_else(|| Error::Rust(format!("--cover names `{name}`, which is no dependency of the package")))
        };
        self.options.cover.iter().map(folder).collect()
    }
}

/// It runs in the package's folder, where its `.cargo/config.toml` counts.
fn cargo(rustc: &Rustc, manifest: &Path, verb: &str) -> Result<Command> {
    let beside = Some(rustc.program.with_file_name("cargo")).filter(|path| path.is_file());
    let mut cargo = Command::new(beside.map_or_else(|| on_path("cargo"), Ok)?);
    cargo.current_dir(manifest.parent().unwrap_or(manifest)).env("RUSTC", &rustc.program);
    cargo.args([verb, "--quiet", "--manifest-path"]).arg(manifest);
    Ok(cargo)
}

impl Workspace {
    fn package(&self, manifest: &Path) -> Result<&Package> {
        let package = self.packages.iter().find(|package| package.manifest_path == manifest);
        package.ok_or_else(|| {
            Error::Rust(format!("{} is a workspace; name the folder of one package", manifest.display()))
        })
    }

    /// The crates that cargo has fetched are libraries, as is ours.
    fn flags(&self, rustc: &Rustc) -> Vec<String> {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let fetched = home.iter().flat_map(|home| [home.join("registry"), home.join("git")]);
        let dependencies = self.packages.iter().flat_map(|package| &package.dependencies);
        let ours = dependencies.filter(|it| it.name == "anabranch-harness").find_map(|it| it.path.as_deref());
        let spellings = ours.into_iter().chain(ours.and_then(|path| path.strip_prefix(&self.workspace_root).ok()));
        let remaps = fetched.chain(spellings.map(Path::to_owned)).map(|folder| not_the_users(&folder));
        let own = env::var("RUSTFLAGS").unwrap_or_default();
        own.split_whitespace().map(str::to_owned).chain(rustc.flags()).chain(remaps).collect()
    }
}

impl Target {
    fn is_library(&self) -> bool {
        self.kind.iter().any(|kind| kind.ends_with("lib"))
    }
}

impl Package {
    fn is_for_fuzzing(&self) -> bool {
        self.dependencies.iter().any(|it| it.name == "libfuzzer-sys") && !self.targets.iter().any(Target::is_library)
            || self.metadata.get("cargo-fuzz").is_some()
    }

    fn of_kind(&self, kind: &str) -> Vec<&Target> {
        self.targets.iter().filter(|it| it.kind == [kind]).collect()
    }

    fn target(&self, options: &RustOptions, function: Option<&str>, has_calls: bool) -> Result<&Target> {
        let named = |kind: &str, name: &str| {
            let found = self.of_kind(kind).into_iter().find(|it| it.name == name);
            found.ok_or_else(|| {
                Error::Rust(format!("the package has no --{kind} {name}; it has {}", self.choices().join(", ")))
            })
        };
        let chosen = options
            .cargo_flags
            .iter()
            .filter_map(|flag| flag.strip_prefix("--")?.split_once('='))
            .find(|it| it.0 != "features");
        let library = self.targets.iter().find(|it| it.is_library());
        match (chosen, function.filter(|_| self.is_for_fuzzing()), &self.default_run, &self.of_kind("bin")[..]) {
            (Some((kind, name)), ..) => named(kind, name),
            (_, Some(name), ..) => named("bin", name),
            (.., all @ [_, _, ..]) if self.is_for_fuzzing() => {
                Err(Error::SeveralTargets(all.iter().map(|it| it.name.clone()).collect()))
            }
            (.., binaries) if let Some(library) = library.filter(|_| has_calls || binaries.is_empty()) => Ok(library),
            (_, _, Some(name), _) => named("bin", name),
            (.., &[only]) => Ok(only),
            _ => Err(self.without_executable()),
        }
    }

    fn choices(&self) -> Vec<String> {
        let flags = |kind| self.of_kind(kind).into_iter().map(move |it| format!("--{kind} {}", it.name));
        flags("bin").chain(flags("example")).collect()
    }

    fn without_executable(&self) -> Error {
        Error::Rust(match &self.choices()[..] {
            [] => "the package has no executable, no proof and no test; give --function NAME or --all-functions".into(),
            choices => format!("choose one of the package's executables: {}", choices.join(", ")),
        })
    }
}
