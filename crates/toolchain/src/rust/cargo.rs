//! One executable of a Cargo package, built in the cache so that the package's own `target` stays as it is.

use super::{Compiled, Level, RustOptions, Rustc, TARGET, not_the_users, on_path, sources};
use crate::{
    cache::{self, CacheArea},
    error::{At, Error, Result},
    tools,
};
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
    manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

pub(super) fn compile(rustc: &Rustc, manifest: &Path, level: Level, options: &RustOptions) -> Result<Compiled> {
    if options.edition.is_some() {
        return Err(Error::Rust("--edition is for a single file; a package has its own in Cargo.toml".into()));
    }
    let manifest = fs::canonicalize(manifest).at(manifest)?;
    let metadata = tools::run_on_input(cargo(rustc, &manifest, "metadata")?.args(["--no-deps", "--format-version=1"]))?;
    let workspace: Workspace =
        serde_json::from_slice(&metadata.stdout).map_err(|error| Error::fault("reading cargo's metadata", error))?;
    let Some(package) = workspace.packages.iter().find(|package| package.manifest_path == manifest) else {
        return Err(Error::Rust(format!("{} is a workspace; name the folder of one package", manifest.display())));
    };
    let mut flags = options.cargo_flags.clone();
    let chosen = |prefix| flags.iter().find_map(|flag| flag.strip_prefix(prefix)).map(str::to_owned);
    let (place, name) = match (chosen("--bin="), chosen("--example=")) {
        (Some(name), _) => ("debug", name),
        (_, Some(name)) => ("debug/examples", name),
        _ => ("debug", package.default_executable().inspect(|name| flags.push(format!("--bin={name}")))?),
    };

    let folder = CacheArea::RUST.entry(rustc.key().words([&manifest]).bytes(level.0), |_| Ok(()))?;
    // Cargo's own lock ends before the module is read.
    let _lock = cache::lock(&folder.join("lock"))?;
    let module = folder.join(cache::sha256(flags.join("\0").as_bytes())).with_extension("bc");
    let mut build = cargo(rustc, &manifest, "rustc")?;
    let (level, passes) = level.for_rustc();
    build.envs(PROFILE.into_iter().chain([("OPT_LEVEL", level)]).map(|(k, v)| (format!("CARGO_PROFILE_DEV_{k}"), v)));
    build.env(
        "CARGO_ENCODED_RUSTFLAGS",
        [workspace.flags(rustc), passes.into_iter().map(String::from).collect()].concat().join("\x1f"),
    );
    build.args(["--target", TARGET, "--target-dir"]).arg(&folder).args(&flags).arg("--");
    // Without an executable, cargo would build again each time. It lacks the hooks, and is never run.
    build.arg(format!("--emit=llvm-bc={}", module.display())).arg("-Clink-arg=-Wl,--unresolved-symbols=ignore-all");
    let spinner = ProgressBar::new_spinner().with_message(format!("Building {name} with cargo"));
    spinner.enable_steady_tick(Duration::from_millis(120));
    let output = tools::run_on_input(&mut build);
    spinner.finish_and_clear();
    let warnings = output?.stderr;

    let rules = fs::read(folder.join(TARGET).join(place).join(format!("{name}.d"))).unwrap_or_default();
    let sources = [sources(&workspace.workspace_root, &rules), vec![manifest]].concat();
    Ok(Compiled { bitcode: fs::read(&module).at(&module)?, sources, name: Some(name), warnings })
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

impl Package {
    fn default_executable(&self) -> Result<String> {
        let named = |kind: &str| -> Vec<_> {
            self.targets.iter().filter(|it| it.kind == [kind]).map(|it| it.name.as_str()).collect()
        };
        let flags = |kind| named(kind).into_iter().map(move |name| format!("--{kind} {name}"));
        let choices: Vec<_> = flags("bin").chain(flags("example")).collect();
        match (&self.default_run, &named("bin")[..]) {
            (Some(name), _) => Ok(name.clone()),
            (None, &[name]) => Ok(name.to_owned()),
            _ if choices.is_empty() => Err(Error::Rust(
                "the package has no executable; put a `main` that calls it in examples/NAME.rs, and pass --example NAME"
                    .into(),
            )),
            _ => Err(Error::Rust(format!("choose one of the package's executables: {}", choices.join(", ")))),
        }
    }
}
