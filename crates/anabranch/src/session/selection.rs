//! The functions of a program that has several, and the choice of the one that a session explores.

use super::Session;
use crate::Error;
use anabranch_explore::{Fuzzing, Options, Target};
use anabranch_results::{Summary, Test};
use anabranch_runtime::{Host, Limits, Observer, Progress};
use std::io;

/// The entry with which a script's driver is asked for its list.
const LISTING: u32 = u32::MAX;

/// A function that the program has, or that it could not be given.
#[derive(Clone, Default)]
pub(crate) struct Function {
    pub name: String,
    pub entry: u32,
    pub refused: Option<String>,
    /// Some input must make it panic. This other entry shows that none does.
    pub must_panic: Option<u32>,
}

/// Hears only what a driver announces.
struct Announcement(String);

impl Observer for Announcement {
    fn test(&mut self, _: &Test, _: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn progress(&mut self, _: &Progress) {}

    fn announce(&mut self, text: &str) {
        text.clone_into(&mut self.0);
    }

    fn starts_again(&mut self, _: &str) {}

    fn has_larger_bound(&self) -> bool {
        false
    }
}

impl Session {
    pub fn has_several_functions(&self) -> bool {
        let harness = &self.origin.sources.harness;
        let is_of_all = self.config.request.calling.all_functions;
        self.origin.script.as_ref().map_or(harness.entries.len() > 1 || is_of_all, |it| it.has_several())
    }

    pub fn functions(&self) -> Result<Vec<Function>, Error> {
        let harness = &self.origin.sources.harness;
        if self.origin.script.is_some() {
            return self.functions_of_script();
        }
        let is_twin = |entry| harness.entries.iter().any(|it| it.must_panic == Some(entry));
        let names = harness.names().into_iter().enumerate().filter(|&(entry, _)| !is_twin(entry));
        let called = names.map(|(entry, name)| {
            let must_panic = harness.entries.get(entry).and_then(|it| it.must_panic).map(|it| it as u32);
            Function { name, entry: entry as u32, refused: None, must_panic }
        });
        let refused = harness.refused.iter().map(|it| Function {
            name: it.name.clone(),
            refused: Some(it.why.clone()),
            ..Function::default()
        });
        Ok(called.chain(refused).collect())
    }

    fn functions_of_script(&self) -> Result<Vec<Function>, Error> {
        let options = Options { entry: LISTING, fuzzing: Fuzzing::Off, ..self.options.clone() };
        let limits = Limits { jobs: 1, interrupt: self.limits.interrupt.clone(), ..Limits::default() };
        let (mut list, so_far) = (Announcement(String::new()), Summary::default());
        let host = Host {
            observer: &mut list,
            times_out: &|_| false,
            folder: Default::default(),
            so_far,
            cluster: None,
            earlier: None,
        };
        let (summary, _) = anabranch_explore::explore(Target { options: &options, ..self.target() }, &limits, host)
            .map_err(Error::explore)?;
        let list: Vec<(String, String)> = serde_json::from_str(&list.0).map_err(|_| {
            let why = summary.incomplete_because.into_iter().find_map(|it| it.detail);
            let why = why.unwrap_or_else(|| "try it with `anabranch exec`".into());
            Error::input(format!("the script has not come to the end of its imports; {why}"))
        })?;
        let function = |(entry, (name, why)): (u32, (String, String))| Function {
            name,
            entry,
            refused: Some(why).filter(|it| !it.is_empty()),
            must_panic: None,
        };
        Ok((0..).zip(list).map(function).collect())
    }

    /// `name` is what its tests are marked with, unless the harness has one for this entry.
    pub fn select(&mut self, entry: u32, name: &str) {
        let harness = &self.origin.sources.harness;
        self.function = Some(harness.entries.get(entry as usize).map_or(name, |it| &it.name).to_owned());
        self.options.entry = entry;
        if self.origin.script.is_none() && self.options.growth != anabranch_explore::Growth::None {
            self.resources.most_doublings = harness.most_doublings(entry as usize);
        }
    }
}
