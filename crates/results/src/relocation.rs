//! A results folder in a checkout that was moved or cloned. Its paths are read as if the run had been made there.

use crate::{Details, Run, Writer};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) struct Relocation {
    from: PathBuf,
    to: PathBuf,
}

impl Relocation {
    /// A folder above the results is the checkout if they lie in it where the run had put them. Otherwise the run's own folder is,
    /// and if that has lost the inputs, the working folder or any above the results that has them.
    pub fn find(run: &Run, results: &Path) -> Option<Self> {
        let (from, results) = (PathBuf::from(&run.folder), results.canonicalize().ok()?);
        let inputs: Vec<_> = run.inputs().map(Path::new).map(|it| it.strip_prefix(&from).unwrap_or(it)).collect();
        let has_inputs = |folder: &&Path| inputs.iter().all(|it| folder.join(it).exists());
        let holds_results = |folder: &&Path| {
            let Ok(within) = results.strip_prefix(folder) else { return false };
            let is_named = |word: &String| Path::new(word.trim_start_matches("./")) == within;
            within.parent() == Some(Path::new(Writer::DEFAULT_PARENT)) || run.command.iter().any(is_named)
        };
        let (here, above) = (std::env::current_dir().ok(), || results.ancestors().skip(1));
        let others = [from.as_path()].into_iter().chain(here.as_deref()).chain(above());
        let to = above().filter(holds_results).chain(others).find(has_inputs)?.to_owned();
        let is_local = inputs.iter().any(|it| it.is_relative()) && from.parent().is_some();
        (is_local && to != from).then_some(Self { from, to })
    }

    /// A path, or a compiler's flag that ends with one.
    fn text(&self, text: &mut String) {
        let start = if text.starts_with('-') { text.find('/').unwrap_or(0) } else { 0 };
        if let Ok(rest) = Path::new(&text[start..]).strip_prefix(&self.from) {
            let moved: PathBuf = self.to.components().chain(rest.components()).collect();
            *text = format!("{}{}", &text[..start], moved.display());
        }
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(all) => all.iter_mut().for_each(|it| self.value(it)),
            Value::Object(members) => {
                for (mut name, mut member) in std::mem::take(members) {
                    self.text(&mut name);
                    self.value(&mut member);
                    members.insert(name, member);
                }
            }
            _ => {}
        }
    }

    fn path(&self, path: &mut PathBuf) {
        if let Ok(rest) = path.strip_prefix(&self.from) {
            *path = self.to.join(rest);
        }
    }

    pub fn run(&self, run: &mut Run) {
        self.text(&mut run.folder);
        [&mut run.origin, &mut run.config].into_iter().for_each(|it| self.value(it));
        run.mounts.iter_mut().for_each(|it| self.path(it));
    }

    pub fn details(&self, details: &mut Details) {
        details.files.iter_mut().for_each(|it| self.path(&mut it.path));
    }
}
