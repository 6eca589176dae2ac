//! The linker's flags that change what a program does. The module for the engine must follow each, or it is refused.

use crate::error::{Error, Result};
use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

/// One piece of a linker's command line, whose order matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    File(PathBuf),
    Flag(OsString),
}

impl Item {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl AsRef<OsStr> for Item {
    fn as_ref(&self) -> &OsStr {
        match self {
            Self::File(path) => path.as_os_str(),
            Self::Flag(flag) => flag,
        }
    }
}

/// They change the layout, the entry or the identity of functions. A linker takes each after one dash or two.
const REFUSED: &[&str] = &[
    "T",
    "script",
    "default-script",
    "e",
    "entry",
    "init",
    "fini",
    "Ttext",
    "Tdata",
    "Tbss",
    "Ttext-segment",
    "section-start",
    "image-base",
    "b",
    "format",
    "oformat",
    "just-symbols",
    "N",
    "omagic",
    "r",
    "relocatable",
    "shared",
    "sort-section",
    "shuffle-sections",
    "symbol-ordering-file",
    "remap-inputs",
    "remap-inputs-file",
];

/// The symbol that each use of another one leads to, by `--wrap` and `--defsym`. lld applies these only to machine code.
pub fn redirections(items: &[Item]) -> Result<HashMap<String, String>> {
    let refuse = |flag: &str| {
        let hint = "the program that is explored would not be the one that is linked; leave it out";
        Err(Error::Rejected(format!("anabranch cc: the linker's flag {flag} is not supported, since {hint}")))
    };
    let mut words = items.iter().filter_map(|item| if let Item::Flag(flag) = item { flag.to_str() } else { None });
    let (mut aliases, mut targets) = (HashMap::new(), HashMap::new());
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else { continue };
        let (name, joined) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value = || joined.or_else(|| words.next()).unwrap_or_default();
        match name {
            "wrap" => {
                let symbol = value();
                targets.insert(symbol.to_owned(), format!("__wrap_{symbol}"));
                targets.insert(format!("__real_{symbol}"), symbol.to_owned());
            }
            "defsym" => match value().split_once('=').filter(|(_, target)| is_symbol(target.trim())) {
                Some((symbol, target)) => drop(aliases.insert(symbol.trim().to_owned(), target.trim().to_owned())),
                None => return refuse("--defsym with a number or a sum"),
            },
            "icf" if value() == "all" => return refuse(word),
            _ if REFUSED.contains(&name) || word.starts_with("-T") => return refuse(word),
            _ => {}
        }
    }
    for (symbol, target) in &aliases {
        targets.entry(symbol.clone()).or_insert_with(|| target.clone());
    }
    for target in targets.values_mut() {
        let chain = std::iter::successors(Some(target.clone()), |symbol| aliases.get(symbol).cloned());
        *target = chain.take(aliases.len() + 1).last().unwrap_or_default();
    }
    Ok(targets)
}

fn is_symbol(text: &str) -> bool {
    text.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<Vec<(String, String)>> {
        let items: Vec<_> = line.split(' ').map(|word| Item::Flag(word.into())).collect();
        redirections(&items)
            .map(|found| found.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect())
    }

    #[test]
    fn each_spelling_of_a_redirection_is_read() {
        let expected =
            [("__real_f", "f"), ("a", "c"), ("b", "c"), ("f", "__wrap_f")].map(|(a, b)| (a.into(), b.into()));
        assert_eq!(read("--wrap=f --defsym a=b -z now -defsym=b=c").unwrap(), expected);
        assert_eq!(read("-wrap f --defsym=a=b --defsym=b=c --gc-sections").unwrap(), expected);
    }

    #[test]
    fn what_the_module_cannot_follow_is_refused() {
        for line in ["-T a.ld", "-Ta.ld", "--entry=start", "--defsym=a=0x100", "--defsym=a=b+4", "--icf=all"] {
            assert!(read(line).unwrap_err().to_string().contains("is not supported"), "{line}");
        }
    }
}
