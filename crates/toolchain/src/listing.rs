//! A module in LLVM's text form, with the few edits that the toolchain makes to whole functions.

use crate::{
    error::Result,
    guest,
    tools::{self, Tool},
};
use std::{ops::Range, path::Path};

/// As LLVM prints it: a definition runs from a line that starts with `define` to one that is `}`.
pub(crate) struct Listing(String);

impl Listing {
    pub fn new(text: &[u8]) -> Self {
        Self(String::from_utf8_lossy(text).into_owned())
    }

    pub fn of_bitcode(path: &Path) -> Result<Self> {
        let mut opt = Tool::Optimizer.command()?;
        Ok(Self::new(&tools::run_on_input(opt.args(["-S", "-disable-verify"]).arg(path))?.stdout))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        guest::write(path, &self.0)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// The name of each function that is defined, and where its definition starts.
    fn starts(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.match_indices("\ndefine ").filter_map(|(at, _)| {
            let (_, rest) = self.0[at..].split_once('@')?;
            Some((rest.split_once('(')?.0, at + 1))
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.starts().map(|(name, _)| name)
    }

    fn span(&self, name: &str) -> Option<Range<usize>> {
        let (_, start) = self.starts().find(|&(defined, _)| defined == name)?;
        Some(start..start + self.0[start..].find("\n}")? + 2)
    }

    pub fn definition(&self, name: &str) -> Option<&str> {
        self.span(name).map(|span| &self.0[span])
    }

    /// Puts `text` in place of the function's definition, if there is one.
    pub fn replace(&mut self, name: &str, text: &str) {
        if let Some(span) = self.span(name) {
            self.0.replace_range(span, text);
        }
    }

    /// Gives the function's body another name, and leaves its callers to a definition in another module.
    pub fn set_aside(&mut self, name: &str, new_name: &str) {
        if let Some(definition) = self.definition(name) {
            let renamed = definition.replacen(&format!("@{name}("), &format!("@{new_name}("), 1);
            self.replace(name, &format!("declare void @{name}()\n{renamed}"));
        }
    }

    /// Makes a function, also a static one, callable from other modules under a second name.
    pub fn export(&mut self, name: &str, alias: &str) {
        self.0.push_str(&format!("\n@{alias} = alias void (), ptr @{name}\n"));
    }
}
