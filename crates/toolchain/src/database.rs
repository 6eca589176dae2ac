//! `compile_commands.json`, in which a build system lists its sources with their flags.

use crate::cxx;
use crate::error::{Error, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};

pub const NAME: &str = "compile_commands.json";

/// Their value is a path, which may be relative to the command's folder.
const WITH_PATH: [&str; 6] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
/// The starts of the flags that decide what a source means. All others are about the build's own output.
const KEPT: &[&str] = &[
    "-ffast-math",
    "-ffinite-math-only",
    "-fchar8_t",
    "-fpermissive",
    "-fopenmp",
    "-Wp,-D",
    "-Wp,-U",
    "-maes",
    "-mbmi",
    "-mfma",
    "-mlzcnt",
    "-mpclmul",
    "-msha",
    "-D",
    "-U",
    "-std=",
    "-ansi",
    "-pthread",
    "-msse",
    "-mssse",
    "-mavx",
    "-mno-",
    "-mpopcnt",
    "-march=",
    "-fwrapv",
    "-fno-strict-",
    "-fcommon",
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-",
    "-fpack-struct",
    "-fms-extensions",
    "-fgnu89-inline",
    "-fexceptions",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-builtin",
];

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

pub struct Source {
    /// It is absolute, and has no links.
    pub path: PathBuf,
    pub flags: Vec<String>,
    /// Whether its command compiles it as C++, whatever its name ends in.
    pub is_cxx: bool,
}

/// The last `-x` decides, or else the compiler's name, which may follow that of a launcher such as ccache.
fn compiles_cxx(words: &[String]) -> bool {
    let named = words.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix("-x")? {
        "" => words.get(at + 1).map(String::as_str),
        language => Some(language),
    });
    let has_cxx_driver = || {
        let mut programs = words.iter().take_while(|it| !it.starts_with('-')).take(2);
        programs.any(|it| it.trim_end_matches(|it: char| it.is_ascii_digit() || "-.".contains(it)).ends_with("++"))
    };
    named.map_or_else(has_cxx_driver, |it| it == "c++")
}

fn flags(words: Vec<String>, folder: &Path) -> Vec<String> {
    let (mut words, mut kept) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let mut value =
            |flag: &str| Some(word[flag.len()..].to_owned()).filter(|it| !it.is_empty()).or_else(|| words.next());
        if let Some(flag) = WITH_PATH.into_iter().find(|flag| word.starts_with(flag) && word != "-include-pch") {
            let path = value(flag).unwrap_or_default();
            // A header to include first may also lie in one of the searched folders.
            let found = Some(folder.join(&path)).filter(|it| it.exists());
            kept.extend([flag.to_owned(), found.map_or(path, |it| it.to_string_lossy().into_owned())]);
        } else if word == "-D" || word == "-U" {
            kept.push(format!("{word}{}", value(&word).unwrap_or_default()));
        } else if KEPT.iter().any(|start| word.starts_with(start)) {
            kept.push(word);
        }
    }
    kept
}

/// The sources in C, C++ and assembly. Of one that is compiled twice, the first command counts.
pub fn read(name: &Path, path: &Path, bytes: &[u8]) -> Result<Vec<Source>> {
    let refuse =
        |why: String| Error::Harness(format!("{}: {why}; let the build system write it again", name.display()));
    let commands: Vec<Command> = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        .map_err(|error| refuse(error.to_string()))?;
    let (mut sources, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for Command { directory, file, arguments, command } in commands {
        if !cxx::is_source(&file) && file.extension().is_none_or(|it| it != "c" && it != "s" && it != "S") {
            continue;
        }
        let folder = path.with_file_name("").join(directory);
        let path = folder.join(&file).canonicalize().map_err(|error| refuse(format!("{}: {error}", file.display())))?;
        let words = if arguments.is_empty() { shlex::split(&command) } else { Some(arguments) };
        let words = words.ok_or_else(|| refuse(format!("the command for {} has an open quote", file.display())))?;
        if seen.insert(path.clone()) {
            sources.push(Source { path, is_cxx: compiles_cxx(&words), flags: flags(words, &folder) });
        }
    }
    if sources.is_empty() { Err(refuse("it lists no source in C or C++".into())) } else { Ok(sources) }
}
