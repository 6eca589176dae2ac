//! Builds a crate with the calls of its functions, tests or proofs added to it.

use super::overlay::{Overlay, write_if_changed};
use super::{Compiled, Rustc, not_the_users};
use crate::cache::{self, CacheArea};
use crate::error::{Error, Result};
use anabranch_drivers::rust::{Harnesses, Plan};
use std::path::Path;

/// What a build takes that has calls added.
pub(super) struct Added {
    pub kind: Harnesses,
    pub overlay: Overlay,
    /// For every crate of the program, and for the one under test alone.
    pub flags: Vec<String>,
    pub own_flags: Vec<String>,
}

/// `folder` is where the compiler runs. A piece that does not compile is left out, and the build is tried again.
pub(super) fn build(
    rustc: &Rustc,
    mut plan: Plan,
    [folder, root]: [&Path; 2],
    compile: impl Fn(&Added) -> Result<Compiled>,
) -> Result<Compiled> {
    let (home, support) =
        (CacheArea::RUST.entry(rustc.key().bytes("overlay").words([folder, root]), |_| Ok(()))?, rustc.support()?);
    let _lock = cache::lock(&home.join("lock"))?;
    let (overlay, pieces) = (Overlay(home.join("view")), home.join("pieces"));
    let library = |name: &str| format!("--extern={name}={}", support.join(format!("lib{name}.rlib")).display());
    let mut flags = vec![overlay.flag(), not_the_users(&pieces), format!("-Ldependency={}", support.display())];
    if plan.kind == Harnesses::Proofs {
        flags.extend(["--cfg=kani".to_owned(), library("kani")]);
    }
    let added = Added {
        kind: plan.kind,
        overlay,
        flags,
        own_flags: vec![library("anabranch_support"), "--cap-lints=allow".into()],
    };
    loop {
        let additions = plan.additions(&pieces);
        additions
            .pieces
            .iter()
            .try_for_each(|it| write_if_changed(&pieces.join(&it.key).with_extension("rs"), &it.text))?;
        added.overlay.lay_out(folder, &additions.files)?;
        match compile(&added) {
            Ok(mut compiled) => {
                let sources = compiled.sources.iter().filter(|it| !it.starts_with(&pieces));
                compiled.sources = sources.map(|it| added.overlay.outside(it)).collect();
                let (harness, symbols) =
                    plan.harness(&compiled.bitcode, compiled.name.as_deref()).map_err(Error::Harness)?;
                return Ok(Compiled { calls: Some((harness, anabranch_drivers::c::dispatcher(&symbols))), ..compiled });
            }
            Err(Error::Rejected(messages)) => {
                let mut has_changed = false;
                for message in format!("\n{messages}").split("\nerror").skip(1) {
                    let title = message.lines().next().unwrap_or_default().split_once(": ").map_or("", |it| it.1);
                    let place = |key: &str| message.find(&format!("{}/{key}.rs:", super::LIBRARIES));
                    let first = additions.pieces.iter().filter_map(|it| Some((place(&it.key)?, &it.key))).min();
                    has_changed |= first.is_some_and(|(_, key)| plan.leave_out(key, title));
                }
                if !has_changed {
                    return Err(Error::Rejected(messages));
                }
            }
            Err(error) => return Err(error),
        }
    }
}
