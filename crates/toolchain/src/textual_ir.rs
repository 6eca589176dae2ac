//! A module in LLVM's text form, with the few edits that the toolchain makes to whole functions.

use crate::files;
use crate::{
    error::{At, Result},
    tools::{self, Tool},
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    path::Path,
};

/// As LLVM prints it: a definition runs from a line that starts with `define` to one that is `}`.
pub struct TextualIr(String);

impl TextualIr {
    pub fn new(text: &[u8]) -> Self {
        Self(String::from_utf8_lossy(text).into_owned())
    }

    pub fn of_bitcode(path: &Path) -> Result<Self> {
        let mut opt = Tool::Optimizer.command()?;
        Ok(Self::new(&tools::run_on_input(opt.args(["-S", "-disable-verify"]).arg(path))?.stdout))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, &self.0)
    }

    /// Writes it as bitcode. `flags` are for `opt`.
    pub fn assemble(&self, flags: &[&str], output: &Path) -> Result<()> {
        let (text, mut opt) = (output.with_added_extension("ll"), Tool::Optimizer.command()?);
        self.write(&text)?;
        tools::run_step(
            "editing the program",
            opt.args(flags).arg("-disable-verify").arg(&text).arg("-o").arg(output),
        )?;
        std::fs::remove_file(&text).at(&text)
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

    /// The name of each function and variable, with the words that stand before its type.
    fn symbols(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.0.lines().filter_map(|line| {
            let (name, words) = match line.strip_prefix('@') {
                Some(rest) => rest.split_once(" = ")?,
                None if line.starts_with("de") => {
                    line.split_once('@').and_then(|it| Some((it.1.split_once('(')?.0, it.0)))?
                }
                None => return None,
            };
            let words = words.split([' ', '(']).take_while(|it| !["global", "constant", "alias"].contains(it));
            Some((name.trim_matches('"'), words.collect()))
        })
    }

    /// What a shared library of this module would export, each with whether other modules may have the same definition.
    pub fn exports(&self) -> Vec<(String, bool)> {
        let others = "declare external extern_weak internal private hidden appending available_externally thread_local";
        let exported = self.symbols().filter(|(_, words)| others.split(' ').all(|it| !words.contains(&it)));
        exported.map(|(name, words)| (name.to_owned(), words.iter().any(|it| it.ends_with("_odr")))).collect()
    }

    pub fn imports(&self) -> impl Iterator<Item = String> {
        self.symbols().filter(|(_, words)| matches!(words[..], ["declare" | "external", ..])).map(|it| it.0.to_owned())
    }

    /// The functions that are defined without an attribute.
    pub fn functions_without(&self, attribute: &str) -> Vec<&str> {
        let having = self.groups_with(attribute);
        let lacks =
            |start: usize| self.0[start..].lines().take(1).flat_map(|it| it.split(' ')).all(|it| !having.contains(it));
        self.starts().filter(|&(_, start)| lacks(start)).map(|(name, _)| name.trim_matches('"')).collect()
    }

    /// Makes an instruction the first of a function.
    pub fn prepend(&mut self, name: &str, instruction: &str) {
        let Some(span) = self.span(name) else { return };
        // Labels are not indented.
        if let Some(first) = self.0[span.clone()].find("\n  ") {
            self.0.insert_str(span.start + first, &format!("\n  {instruction}"));
        }
    }

    pub fn append(&mut self, text: &str) {
        self.0.extend(["\n", text, "\n"]);
    }

    /// Makes each use of a symbol one of another, all at once. Definitions keep their names.
    pub fn redirect(&mut self, targets: &HashMap<String, String>) {
        self.redirect_where(targets, &HashSet::new());
    }

    /// The same, but not in the functions that have an attribute.
    pub fn redirect_outside(&mut self, attribute: &str, targets: &HashMap<String, String>) {
        self.redirect_where(targets, &self.groups_with(attribute));
    }

    fn groups_with(&self, attribute: &str) -> HashSet<String> {
        let groups = self.0.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = "));
        groups.filter(|(_, all)| all.split(' ').any(|it| it == attribute)).map(|it| it.0.to_owned()).collect()
    }

    /// Each line, with whether it is in the body of a function that has one of these groups of attributes.
    fn lines_within<'a>(&'a self, groups: &'a HashSet<String>) -> impl Iterator<Item = (&'a str, bool)> {
        self.0.split_inclusive('\n').scan(false, |is_within, line| {
            if !line.starts_with(' ') && (line.starts_with("define ") || line.starts_with('}')) {
                *is_within = line.split(' ').any(|word| groups.contains(word));
            }
            Some((line, *is_within))
        })
    }

    /// Whether it defines or declares a symbol.
    pub fn has_symbol(&self, name: &str) -> bool {
        self.0.contains(&format!("\n@{name} = ")) || self.0.contains(&format!(" @{name}("))
    }

    /// Puts a call before each atomic operation, but not in the functions that have an attribute.
    pub fn call_before_atomics(&mut self, function: &str, attribute: &str) {
        let (groups, mut text) = (self.groups_with(attribute), String::with_capacity(self.0.len()));
        for (line, is_exempt) in self.lines_within(&groups) {
            let instruction = line
                .strip_prefix("  ")
                .map_or("", |it| it.split_once(" = ").filter(|it| it.0.starts_with('%')).map_or(it, |it| it.1));
            if !is_exempt
                && ["load atomic ", "store atomic ", "atomicrmw ", "cmpxchg "]
                    .iter()
                    .any(|it| instruction.starts_with(it))
            {
                text.extend(["  call void @", function, "()\n"]);
            }
            text.push_str(line);
        }
        self.0 = text + &format!("\ndeclare void @{function}()\n");
    }

    fn redirect_where(&mut self, targets: &HashMap<String, String>, exempt: &HashSet<String>) {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
        let (mut text, mut known) = (String::with_capacity(self.0.len()), HashSet::new());
        for (line, is_exempt) in self.lines_within(exempt) {
            let has_own_name = ["define ", "declare ", "@"].iter().any(|start| line.starts_with(start));
            let mut is_quoted = false;
            for (index, part) in line.split('@').enumerate() {
                let (name, rest) = part.split_at(part.find(|letter| !is_in_name(letter)).unwrap_or(part.len()));
                let is_own = has_own_name && index == 1;
                known.extend(is_own.then_some(name));
                let target = targets.get(name).filter(|_| {
                    index > 0 && !is_own && !is_quoted && !is_exempt && (exempt.is_empty() || !line.contains(" alias "))
                });
                text.extend([if index > 0 { "@" } else { "" }, target.map_or(name, String::as_str), rest]);
                is_quoted ^= part.matches('"').count() % 2 == 1;
            }
        }
        let missing: HashSet<_> = targets.values().filter(|target| !known.contains(target.as_str())).collect();
        text.extend(missing.into_iter().map(|target| format!("declare void @{target}()\n")));
        self.0 = text;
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
