//! JavaScript: QuickJS in the engine, with the part of Node under `guest/javascript/driver/node`, and Node itself for a replay.

mod notation;
mod recipe;

use crate::{Language, Script};
use anabranch_toolchain::error::{At, Result};
use anabranch_toolchain::tools;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

const PACKAGES: &str = "node_modules";

pub struct JavaScript;

/// The folders of packages that a script can reach, and the packages that are links, as those of pnpm and of workspaces are.
#[derive(Default)]
struct Packages {
    folders: BTreeSet<PathBuf>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Packages {
    fn of(root: &Path) -> Self {
        let (mut all, mut homes) = (Self::default(), vec![root.to_owned()]);
        while let Some(home) = homes.pop() {
            let mut near = Vec::new();
            for folder in home.ancestors().map(|it| it.join(PACKAGES)) {
                let Ok(real) = folder.canonicalize() else { continue };
                all.links.extend((real != folder).then(|| (folder, real.clone())));
                near.push(real);
            }
            for folder in near.into_iter().filter(|it| all.folders.insert(it.clone())).collect::<Vec<_>>() {
                let entries = crate::walk::entries([folder], |name| name.starts_with('@'));
                for link in
                    entries.iter().filter(|it| it.file_type().is_ok_and(|it| it.is_symlink())).map(|it| it.path())
                {
                    if let Ok(target) = link.canonicalize() {
                        homes.push(target.clone());
                        all.links.insert(link, target);
                    }
                }
            }
        }
        all
    }
}

/// The arguments that start our part of Node, before those that Node would get.
fn start(script: &Script, driver: &Path) -> Vec<OsString> {
    let links = Packages::of(&script.root).links.into_iter().flat_map(|(link, target)| ["--link".into(), link, target]);
    [driver.join("node/start.cjs")].into_iter().chain(links).map(OsString::from).collect()
}

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["js", "mjs", "cjs"]
    }

    fn trial(&self) -> &'static str {
        "exports.half = (x) => (x ? {} : null).half;"
    }

    /// The one on `PATH` may be a script that chooses the real one.
    fn system_program(&self) -> Result<PathBuf> {
        let missing = || tools::not_installed("Node", "nodejs");
        let named =
            env::var_os("ANABRANCH_NODE").map(PathBuf::from).or_else(|| tools::on_path("node")).ok_or_else(missing)?;
        let answer = tools::output(Command::new(&named).args(["-p", "process.execPath"])).map_err(|_| missing())?;
        fs::canonicalize(String::from_utf8_lossy(&answer.stdout).trim_end()).at(&named)
    }

    /// A script belongs to its package.
    fn home(&self, file: &Path) -> (PathBuf, String) {
        let mut folders = file.ancestors().skip(1).take_while(|it| !it.ends_with(PACKAGES));
        let root = folders.find(|it| it.join("package.json").is_file()).or(file.parent()).unwrap_or(file);
        (root.to_owned(), file.strip_prefix(root).unwrap_or(file).to_string_lossy().into_owned())
    }

    fn libraries(&self, root: &Path) -> Vec<PathBuf> {
        let Packages { folders, links } = Packages::of(root);
        let is_shown = |path: &PathBuf| path.starts_with(root) || folders.iter().any(|it| path.starts_with(it));
        let outermost =
            |path: &&PathBuf| path.starts_with(root) || !path.ancestors().skip(1).any(|it| folders.contains(it));
        let in_store = |path: &&PathBuf| !path.components().any(|it| it.as_os_str() == ".pnpm");
        let targets: BTreeSet<_> = links.values().filter(|it| !is_shown(it)).collect();
        folders.iter().filter(outermost).filter(in_store).chain(targets).cloned().collect()
    }

    fn places(&self, folder: &Path, module: &str) -> Vec<PathBuf> {
        folder.join(module).canonicalize().into_iter().collect()
    }

    fn infers_parameters(&self) -> bool {
        true
    }

    fn repeats_choices(&self) -> bool {
        false
    }

    fn line_tolerance(&self) -> u32 {
        5
    }

    fn plain_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString> {
        [start(script, driver), vec![script.file.clone().into()]].concat()
    }

    fn driver_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString> {
        [start(script, driver), vec![driver.join("anabranch_driver.cjs").into()]].concat()
    }

    fn system_arguments(&self, _: &Script, [driver, stand_in]: [&Path; 2], inputs: &str) -> Vec<OsString> {
        let files = [stand_in.join("_anabranch.cjs"), driver.join("anabranch_driver.cjs"), inputs.into()];
        ["--no-warnings", "--require"].map(OsString::from).into_iter().chain(files.map(OsString::from)).collect()
    }
}
