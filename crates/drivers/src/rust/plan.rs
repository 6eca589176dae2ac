//! Chooses what a crate's harness calls, and what is added to each of its files for that.

use super::calls;
use super::items::{Function, text};
use super::makers::Code;
use super::scan::Crate;
use crate::{Entry, Harness, Notation, Refusal, Wanted, selection};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The symbol of an entry is this, its kind, `$`, its name or number, `$`, its line or nothing, and `$`. The macros for Kani write them too.
const SYMBOL: &str = "__anabranch_entry$";

/// An entry with its code, or else why there is none.
type Written = Result<(Entry, String), String>;

/// What is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harnesses {
    Functions,
    Tests,
    Proofs,
}

pub struct Plan<'a> {
    source: &'a Crate,
    wanted: Wanted<'a>,
    pub kind: Harnesses,
    /// The keys of the pieces that do not compile, each with the compiler's words.
    broken: Vec<(String, String)>,
}

/// Generated code, in a file of its own so that an error in it can be told from the others.
pub struct Piece {
    pub key: String,
    pub text: String,
}

pub struct Additions {
    pub pieces: Vec<Piece>,
    /// The user's files that include them. No line of theirs moves.
    pub files: BTreeMap<PathBuf, String>,
}

impl<'a> Plan<'a> {
    /// `None` if the crate is to run as it is.
    pub fn new(source: &'a Crate, wanted: Wanted<'a>) -> Result<Option<Self>, String> {
        let has_proofs = source.mentions("kani::proof");
        let named = wanted.function.map(|name| source.functions.iter().find(|it| selection::names(name, &it.name)));
        let kind = match named {
            _ if !wanted.calling.api.is_empty() => {
                return Err(
                    "--api is for C and C++; in Rust, --calls gives each method an object after so many calls".into()
                );
            }
            Some(Some(function)) if function.is_test() => Harnesses::Tests,
            Some(Some(function)) if !function.is_proof() => Harnesses::Functions,
            Some(_) if has_proofs => Harnesses::Proofs,
            Some(_) if source.is_fuzz_target || wanted.function == Some("main") && source.has_main => return Ok(None),
            Some(_) => return Err(no_function(wanted.function)),
            None if wanted.calling.all_functions => Harnesses::Functions,
            None if source.has_main || source.is_fuzz_target => return Ok(None),
            None if has_proofs => Harnesses::Proofs,
            None if source.functions.iter().any(Function::is_test) => Harnesses::Tests,
            None => return Ok(None),
        };
        Ok(Some(Self { source, wanted, kind, broken: Vec::new() }))
    }

    /// Leaves a piece out from now on. Returns whether it was still in.
    pub fn leave_out(&mut self, key: &str, why: &str) -> bool {
        let is_new = self.broken.iter().all(|(known, _)| known != key);
        self.broken.extend(is_new.then(|| (key.to_owned(), why.to_owned())));
        is_new
    }

    fn is_public(&self, function: &Function) -> bool {
        let mut definitions = self
            .source
            .definitions
            .iter()
            .filter(|it| function.owner.as_ref().is_some_and(|owner| owner.name == it.name));
        let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref());
        function.is_public
            && definitions.all(|it| it.is_public)
            && of_trait.is_none_or(|it| !text(it).ends_with("Drop"))
    }

    /// Each function that is called, by its number.
    fn calls(&self) -> Vec<(usize, Written)> {
        let functions = || self.source.functions.iter().enumerate().filter(|(_, it)| !it.is_proof());
        let has_exact = functions().any(|(_, it)| Some(it.name.as_str()) == self.wanted.function);
        let has_public = functions().any(|(_, it)| self.is_public(it));
        let is_wanted = |function: &Function| match self.wanted.function {
            Some(name) => {
                if has_exact {
                    name == function.name
                } else {
                    selection::names(name, &function.name)
                }
            }
            None => self.kind == Harnesses::Tests || !has_public || self.is_public(function),
        };
        let chosen = functions().filter(|(_, it)| {
            self.kind != Harnesses::Proofs && it.is_test() == (self.kind == Harnesses::Tests) && is_wanted(it)
        });
        let write = |(number, function): (usize, &Function)| {
            let symbol = format!("{SYMBOL}call${number}$$");
            let written = match self.broken.iter().find(|(key, _)| *key == format!("call{number}")) {
                Some((_, why)) => {
                    Err(format!("a call of it does not compile ({why}); call it from a function with plain types"))
                }
                None if self.kind == Harnesses::Tests => calls::of_test(function, &symbol),
                None => calls::of_function(function, &symbol, self.wanted.params, self.wanted.calling),
            };
            (number, written)
        };
        chosen.map(write).collect()
    }

    /// The pieces are to be put into `folder`, each as its key with `.rs`.
    pub fn additions(&self, folder: &Path) -> Additions {
        let (source, broken) = (self.source, self.broken.iter().map(|it| it.0.clone()).collect::<Vec<_>>());
        let calls = self.calls().into_iter().map(|(number, written)| {
            // One that is not called still has a symbol, which tells whether it is compiled.
            let function = &source.functions[number];
            let text =
                written.map_or_else(|_| calls::exported(function, &format!("{SYMBOL}call${number}$$"), ""), |it| it.1);
            Code { key: format!("call{number}"), module: function.module, text }
        });
        let types = (0..source.definitions.len()).filter(|_| self.kind == Harnesses::Functions);
        let codes: Vec<_> =
            calls.chain(types.flat_map(|it| source.maker(it, &self.wanted.calling.constructors, &broken))).collect();
        let mut files = BTreeMap::new();
        let mut modules: Vec<_> = source.modules.iter().enumerate().collect();
        modules.sort_by_key(|(_, module)| std::cmp::Reverse(module.end));
        for (index, module) in modules {
            let own = codes.iter().filter(|it| it.module == index);
            let mut added: String =
                own.map(|it| format!("include!({:?}); ", folder.join(&it.key).with_extension("rs"))).collect();
            added += if index == 0 { "extern crate anabranch_support;" } else { "" };
            if !added.is_empty() {
                let text = files.entry(module.file.clone()).or_insert_with(|| source.files[&module.file].clone());
                // The last line may be a comment.
                let start = if module.end == source.files[&module.file].len() { "\n" } else { "" };
                text.insert_str(module.end, &format!("{start}{added}"));
            }
        }
        files.entry(source.modules[0].file.clone()).and_modify(|root| root.insert_str(0, "#![no_main] "));
        Additions { pieces: codes.into_iter().map(|Code { key, text, .. }| Piece { key, text }).collect(), files }
    }

    /// What the compiled crate can call, with the symbol of each entry. A function that `cfg` has left out has none.
    /// `own` is the name of the crate if it can have dependencies, whose proofs are not run.
    pub fn harness(&self, bitcode: &[u8], own: Option<&str>) -> Result<(Harness, Vec<String>), String> {
        let found = memchr::memmem::find_iter(bitcode, SYMBOL).filter_map(|at| {
            let mut parts = bitcode[at + SYMBOL.len()..].split(|&byte| byte == b'$').map(str::from_utf8);
            let (kind, name, line) = (parts.next()?.ok()?, parts.next()?.ok()?, parts.next()?.ok()?);
            line.bytes().all(|it| it.is_ascii_digit()).then_some((name, line, kind))
        });
        let found: BTreeSet<_> = found.collect();
        let (mut harness, mut symbols) = (Harness::default(), Vec::new());
        for (number, written) in self.calls() {
            match written {
                _ if !found.contains(&(&number.to_string(), "", "call")) => {}
                Ok((entry, _)) => {
                    harness.entries.push(entry);
                    symbols.push(format!("{SYMBOL}call${number}$$"));
                }
                Err(why) => harness.refused.push(Refusal { name: self.source.functions[number].name.clone(), why }),
            }
        }
        for &(path, line, kind) in found.iter().filter(|it| it.2 != "call") {
            let Some((_, name)) =
                path.split_once("::").filter(|(home, _)| own.is_none_or(|own| *home == own.replace('-', "_")))
            else {
                continue;
            };
            let is_ambiguous = found.iter().any(|it| it.0 == path && it.1 != line);
            let name = if is_ambiguous { format!("{name}:{line}") } else { name.to_owned() };
            if self.kind != Harnesses::Proofs
                || self.wanted.function.is_some_and(|wanted| !selection::names(wanted, &name))
            {
                continue;
            } else if let Some(attribute) = kind.strip_prefix("lacks_") {
                harness
                    .refused
                    .push(Refusal { name, why: format!("it has `#[kani::{attribute}]`, which Anabranch lacks") });
                continue;
            }
            // In the order of the kinds, the entry that shows the lack of a panic follows its proof.
            let (bounds, next) = (format!("the proof {name}"), harness.entries.len() + 1);
            let name = if kind == "without_panic" { format!("{name}, without a panic") } else { name };
            let must_panic = (kind == "should_panic").then_some(next);
            harness.entries.push(Entry { name, bounds, notation: Notation::Rust, must_panic, ..Entry::default() });
            symbols.push(format!("{SYMBOL}{kind}${path}${line}$"));
        }
        match harness.refused.first() {
            _ if !symbols.is_empty() => Ok((harness, symbols)),
            Some(Refusal { name, why }) => Err(format!("cannot call `{name}`: {why}")),
            None => Err(no_function(self.wanted.function)),
        }
    }
}

fn no_function(name: Option<&str>) -> String {
    let which = name.map(|name| format!(" `{name}`")).unwrap_or_default();
    format!(
        "the crate has no function{which} to call; check the spelling and --features. One that a macro writes needs a caller"
    )
}
