//! A compiler's command line, sorted into what is for clang and what is for the linker.

use crate::{
    cxx,
    error::{At, Error, Result},
    installed,
    link::Item,
};
use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// With one of these, clang stops before linking.
const NO_LINK: &[&str] = &["-c", "-E", "-S", "-M", "-MM", "-fsyntax-only", "--version", "--help", "-###"];

/// clang's options whose value may be the next argument.
const WITH_VALUE: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-B",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-iprefix",
    "-iwithprefix",
    "-Xclang",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "-target",
    "--param",
    "--sysroot",
];

const SOURCE_EXTENSIONS: &[&str] = &["c", "i", "s", "S", "ll"];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// A file to compile, with the language that `-x` gave it.
    Source(PathBuf, OsString),
    Library(OsString),
    Ready(Item),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Arguments {
    /// Whether a program is to be made. If not, the whole command line is clang's.
    pub links: bool,
    /// Whether a file's name or `-x` says that there is C++ to compile.
    pub has_cxx: bool,
    /// Whether the output is a shared library.
    pub is_shared: bool,
    pub flags: Vec<OsString>,
    pub parts: Vec<Part>,
    pub library_folders: Vec<PathBuf>,
    pub output: Option<PathBuf>,
}

impl Arguments {
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let words = expand_response_files(words)?;
        let names_cxx = |word: &OsString| match word.as_bytes() {
            b"c++" | b"-xc++" | b"c++-header" | b"-xc++-header" => true,
            bytes => !bytes.starts_with(b"-") && cxx::is_source(Path::new(word)),
        };
        let mut parsed = Self { has_cxx: words.iter().any(names_cxx), ..Self::default() };
        if words.iter().any(|word| NO_LINK.iter().any(|flag| word == flag)) {
            return Ok(parsed);
        }
        let mut language = OsString::from("none");
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let mut value = |flag: &str| match &word.as_bytes()[flag.len()..] {
                [] => words.next().ok_or_else(|| Error::Rejected(format!("anabranch cc: {flag} needs a value"))),
                joined => Ok(OsStr::from_bytes(joined).to_owned()),
            };
            let for_linker = |flag: OsString| Part::Ready(Item::Flag(flag));
            match text.as_str() {
                "-shared" => parsed.is_shared = true,
                "-r" => {
                    return Err(Error::Rejected(
                        "anabranch cc: -r is not supported; make an archive of the objects".into(),
                    ));
                }
                "-Xlinker" => parsed.parts.push(for_linker(value(&text)?)),
                "-u" | "-z" | "-T" => parsed.parts.extend([for_linker(word.clone()), for_linker(value(&text)?)]),
                flag if WITH_VALUE.contains(&flag) => parsed.flags.extend([word.clone(), value(flag)?]),
                flag if flag.starts_with("-Wl,") => {
                    let flags = word.as_bytes().split(|&byte| byte == b',').skip(1);
                    parsed.parts.extend(flags.map(|flag| for_linker(OsStr::from_bytes(flag).to_owned())));
                }
                flag if flag.starts_with("-o") => parsed.output = Some(value("-o")?.into()),
                flag if flag.starts_with("-x") => language = value("-x")?,
                flag if flag.starts_with("-L") => parsed.library_folders.push(value("-L")?.into()),
                flag if flag.starts_with("-l") => parsed.parts.push(Part::Library(value("-l")?)),
                flag if flag.starts_with('-') && flag != "-" => parsed.flags.push(word),
                _ => {
                    let path = PathBuf::from(word);
                    let is_source = path.extension().is_some_and(|found| SOURCE_EXTENSIONS.iter().any(|e| found == *e));
                    parsed.links = true;
                    parsed.parts.push(match is_source || cxx::is_source(&path) || language != "none" {
                        true => Part::Source(path, language.clone()),
                        false => Part::Ready(Item::File(path)),
                    });
                }
            }
        }
        parsed
            .parts
            .retain(|part| !matches!(part, Part::Library(name) if installed::is_built_in(&name.to_string_lossy())));
        Ok(parsed)
    }

    /// Only the folders of `-L` are searched: the system's libraries hold no bitcode, and are built for glibc.
    pub fn find_library(&self, name: &OsStr) -> Result<PathBuf> {
        let name = name.to_string_lossy();
        let files = name
            .strip_prefix(':')
            .map_or_else(|| vec![format!("lib{name}.a"), format!("lib{name}.so")], |it| vec![it.to_owned()]);
        let file = files.join(" or ");
        self.library_folders
            .iter()
            .flat_map(|folder| files.iter().map(|file| folder.join(file)))
            .find(|path| path.is_file())
            .ok_or_else(|| {
                let hint = "build it with `anabranch cc`, and name its folder with -L";
                Error::Rejected(format!("anabranch cc: cannot find {file}; {hint}"))
            })
    }
}

/// A compilation's words without those that make it write files. `None` if its source is stdin, which can be read once.
pub(super) fn without_outputs(words: &[OsString]) -> Result<Option<Vec<OsString>>> {
    let (mut words, mut kept) = (expand_response_files(words)?.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.to_string_lossy().as_ref() {
            "-" => return Ok(None),
            "-o" | "-MF" | "-MT" | "-MQ" | "-MJ" => drop(words.next()),
            flag if flag == "-c" || ["-o", "-M", "-Wp,-M"].iter().any(|start| flag.starts_with(start)) => {}
            _ => kept.push(word),
        }
    }
    Ok(Some(kept))
}

fn expand_response_files(words: &[OsString]) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        match word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path))) {
            Some(path) if path.is_file() => {
                let text = fs::read(path).at(path)?;
                expanded.extend(shlex::bytes::Shlex::new(&text).map(|word| OsStr::from_bytes(&word).to_owned()));
            }
            _ => expanded.push(word.clone()),
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Arguments> {
        Arguments::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_link_keeps_the_order_of_its_parts() {
        let parsed = parse("-I inc -o out a.c -Wl,-z,now b.o -L lib -lz -lm -x c c.txt -O2").unwrap();
        let flag = |text: &str| Part::Ready(Item::Flag(text.into()));
        let parts = vec![
            Part::Source("a.c".into(), "none".into()),
            flag("-z"),
            flag("now"),
            Part::Ready(Item::File("b.o".into())),
            Part::Library("z".into()),
            Part::Source("c.txt".into(), "c".into()),
        ];
        let flags = ["-I", "inc", "-O2"].map(OsString::from).to_vec();
        let (library_folders, output) = (vec!["lib".into()], Some("out".into()));
        assert_eq!(
            parsed,
            Arguments { links: true, has_cxx: false, is_shared: false, flags, parts, library_folders, output }
        );
    }

    #[test]
    fn without_a_link_all_is_left_to_clang() {
        for line in ["-c a.c", "a.c -E", "-MM a.c", "--version", "-v", "-print-search-dirs"] {
            assert!(!parse(line).unwrap().links, "{line}");
        }
        assert!(parse("-MD a.c").unwrap().links);
    }

    #[test]
    fn what_cannot_work_is_refused() {
        assert!(parse("a.c -o").unwrap_err().to_string().contains("-o needs a value"));
        assert!(parse("-r a.o").unwrap_err().to_string().contains("make an archive"));
    }
}
