//! The files that a user hands in: of what kind each is, and whether it is sound.

use crate::{
    c_library::CLibrary,
    compile, cxx, database, embedded,
    error::{At, Error, Result},
    installed, loadable, shared,
    tools::{self, LLVM_VERSION, Tool},
};
use anabranch_elf::Form;
use anabranch_results::BugKind;
use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];
const MANIFEST: &str = "Cargo.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    C,
    Cxx,
    /// A file or a Cargo package.
    Rust,
    Bitcode,
    /// LLVM's text form.
    Assembly,
    /// A program built by `anabranch cc`.
    Program,
    /// A program that has no bitcode.
    Executable,
    /// An object, an archive of them or a shared library.
    Object,
    /// The source of machine code.
    MachineAssembly,
}

impl Kind {
    /// Whether it is a part of a program that may have no bitcode.
    pub fn is_machine_code(self) -> bool {
        matches!(self, Self::Object | Self::MachineAssembly)
    }

    /// Whether clang compiles it to bitcode.
    pub fn is_source(self) -> bool {
        matches!(self, Self::C | Self::Cxx)
    }
}

#[derive(Clone)]
pub struct Input {
    /// As the user wrote it, which is how messages and debug information show it.
    pub name: PathBuf,
    /// Where it is, from any working folder.
    pub path: PathBuf,
    pub kind: Kind,
    /// Those of the file, but for Rust the bitcode that rustc has made.
    pub bytes: Vec<u8>,
    pub warnings: Vec<u8>,
    /// For Rust, the calls that were added to it, and the C of a `main` that makes one of them.
    pub calls: Option<(anabranch_drivers::Harness, String)>,
    /// Those that a compilation database gives it.
    pub own_flags: Vec<String>,
    /// Whether only such a database names it.
    pub is_listed: bool,
}

impl Input {
    pub fn read_all(folder: &Path, names: &[PathBuf]) -> Result<Vec<Self>> {
        let (databases, others): (Vec<_>, Vec<_>) = names.iter().partition(|name| name.ends_with(database::NAME));
        let mut inputs: Vec<_> = others.into_iter().map(|name| Self::read(folder, name)).collect::<Result<_>>()?;
        databases.into_iter().try_for_each(|name| Self::add_listed(folder, name, &mut inputs))?;
        Self::add_opened(folder, &mut inputs)?;
        let of_kind = |kind| inputs.iter().filter(move |input| input.kind == kind);
        if let Some(second) = of_kind(Kind::Rust).nth(1) {
            let name = second.name.display();
            return Err(Error::Rust(format!(
                "{name} is a second Rust input; name only the root, and rustc finds its modules"
            )));
        }
        match of_kind(Kind::Program).chain(of_kind(Kind::Executable)).next() {
            Some(program)
                if inputs[1..].iter().any(|it| inputs[0].kind != Kind::Program || !shared::is_library(&it.path)) =>
            {
                Err(Error::NotAlone(program.name.clone()))
            }
            _ if inputs.is_empty() => Err(Error::NoInput),
            _ => Ok(inputs),
        }
    }

    /// The libraries of `anabranch cc` whose names stand in a program that calls `dlopen`.
    fn add_opened(folder: &Path, inputs: &mut Vec<Self>) -> Result<()> {
        let openers = inputs.iter().filter(|it| it.kind != Kind::Executable && loadable::may_open(&it.bytes));
        let named = openers.flat_map(|it| loadable::named_in(&it.bytes, &[folder, &it.path.with_file_name("")]));
        for path in named.collect::<Vec<_>>() {
            let library = Self::read(folder, path.strip_prefix(folder).unwrap_or(&path))?;
            let is_known = inputs.iter().any(|it| it.bytes == library.bytes);
            inputs.extend((!is_known).then_some(library));
        }
        Ok(())
    }

    fn add_listed(folder: &Path, name: &Path, inputs: &mut Vec<Self>) -> Result<()> {
        let (file, here) = (folder.join(name), folder.canonicalize().at(folder)?);
        let named: Vec<_> = inputs.iter().map(|it| it.path.canonicalize().unwrap_or_default()).collect();
        for database::Source { path, flags, is_cxx } in database::read(name, &file, &fs::read(&file).at(name)?)? {
            let input = match named.iter().position(|it| *it == path) {
                Some(index) => &mut inputs[index],
                None => match Self::read(folder, path.strip_prefix(&here).unwrap_or(&path)) {
                    Err(Error::Empty(_)) => continue,
                    input => inputs.push_mut(Self { is_listed: true, ..input? }),
                },
            };
            input.own_flags = flags;
            if is_cxx && input.kind == Kind::C {
                input.kind = Kind::Cxx;
                input.own_flags.push("-xc++".into());
            }
        }
        Ok(())
    }

    /// Its own flags, and then those of the run, which win.
    pub fn flags(&self, of_run: &[String]) -> Vec<String> {
        [&self.own_flags, of_run].concat()
    }

    /// clang for this source in the engine's build, with all flags but those for its files.
    pub fn clang_for_engine(&self, library: &CLibrary, flags: &[String], disabled: &[BugKind]) -> Result<Command> {
        let clang = if self.kind == Kind::Cxx { cxx::clang_for_engine } else { compile::clang_for_engine };
        let (mut clang, headers) = (clang(library, &self.flags(flags), disabled)?, installed::library_headers()?);
        clang.arg(format!("-ffile-prefix-map={}={}", headers.display(), compile::HEADERS_IN_DEBUG_INFO));
        clang.arg("-idirafter").arg(headers);
        Ok(clang)
    }

    pub(crate) fn read(folder: &Path, name: &Path) -> Result<Self> {
        let name = if folder.join(name).join(MANIFEST).is_file() { name.join(MANIFEST) } else { name.to_owned() };
        let path = folder.join(&name);
        let bytes = match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Missing(name)),
            Ok(file) if !file.is_file() => return Err(Error::UnknownInput(name)),
            _ => fs::read(&path).at(&name)?,
        };
        let kind = match name.extension().and_then(|extension| extension.to_str()) {
            _ if bytes.trim_ascii().is_empty() => return Err(Error::Empty(name)),
            _ if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) => Kind::Bitcode,
            _ if bytes.starts_with(b"\x7fELF") => {
                match (anabranch_elf::form(&name, &bytes)?, embedded::module(&name, &bytes)) {
                    (Form::Executable, Err(Error::NoModule(_))) => Kind::Executable,
                    (Form::Executable, module) => module.map(|_| Kind::Program)?,
                    _ => Kind::Object,
                }
            }
            _ if bytes.starts_with(b"!<arch>\n") => Kind::Object,
            Some("s" | "S") => Kind::MachineAssembly,
            Some("c" | "i") => Kind::C,
            _ if cxx::is_source(&name) => Kind::Cxx,
            Some("rs") => Kind::Rust,
            _ if name.ends_with(MANIFEST) => Kind::Rust,
            Some("ll") => Kind::Assembly,
            Some("bc" | "o" | "a" | "so") if anabranch_elf::foreign_format(&bytes).is_none() => {
                return Err(Error::Damaged(name));
            }
            _ if let Some(what) = anabranch_elf::foreign_format(&bytes) => {
                return Err(anabranch_elf::Error::Foreign { path: name, what: what.into() }.into());
            }
            _ if let Some(line) = bytes.strip_prefix(b"#!").and_then(|it| it.split(|&it| it == b'\n').next()) => {
                return Err(Error::OtherScript {
                    path: name,
                    interpreter: String::from_utf8_lossy(line).trim().to_owned(),
                });
            }
            _ => return Err(Error::UnknownInput(name)),
        };
        Ok(Self { name, path, kind, bytes, warnings: Vec::new(), calls: None, own_flags: Vec::new(), is_listed: false })
    }

    /// Verifies a `.bc` or `.ll` file, and writes it as bitcode of our LLVM. `passes` are further flags for `opt`.
    pub fn upgrade(&self, passes: &[String], output: &Path) -> Result<()> {
        let optimizer = |flags: &[&str]| {
            let mut opt = Tool::Optimizer.command()?;
            opt.args(passes).args(flags).arg(&self.path).arg("-o").arg(output);
            let run = tools::output(&mut opt)?;
            if run.status.success() { fs::read(output).at(output) } else { Err(self.refusal(tools::messages(&run))) }
        };
        // The triple stands in plain bytes in the bitcode's symbol table.
        let bitcode = optimizer(&[])?;
        if memchr::memmem::find(&bitcode, tools::target()?.as_bytes()).is_some() {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&optimizer(&["-S"])?).into_owned();
        match text.lines().find_map(|line| line.strip_prefix("target triple = ")).map(|line| line.trim_matches('"')) {
            Some(target) if !(target.starts_with("x86_64") && target.contains("linux")) => {
                Err(Error::OtherTarget { path: self.name.clone(), target: target.to_owned() })
            }
            _ => optimizer(&[&format!("-mtriple={}", tools::target()?)]).map(drop),
        }
    }

    fn refusal(&self, message: String) -> Error {
        match self.kind {
            Kind::Assembly => Error::Rejected(message.split_once(": ").map_or(&*message, |(_, rest)| rest).to_owned()),
            _ if producer(&self.bytes).is_some_and(|major| major > LLVM_VERSION) => Error::TooNew(self.name.clone()),
            _ if message.contains("Incompatible epoch") => Error::TooNew(self.name.clone()),
            _ => Error::Damaged(self.name.clone()),
        }
    }
}

/// The major version of the LLVM that wrote `bitcode`. Its first block holds `LLVM` and the version, in characters of
/// 6, 7 or 8 bits, at an offset that depends on the block's abbreviations.
fn producer(bitcode: &[u8]) -> Option<u32> {
    const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    let bit = |at: usize| bitcode.get(at / 8).map_or(0, |byte| byte >> (at % 8) & 1);
    let text_at = |start: usize, width: usize| -> Vec<u8> {
        let field = |index: usize| (0..width).map(|i| bit(start + index * width + i) << i).sum::<u8>();
        (0..8).map(field).map(|code| if width == 6 { CHAR6[usize::from(code)] } else { code }).collect()
    };
    (0..512)
        .flat_map(|start| [6, 7, 8].map(|width| text_at(start, width)))
        .find_map(|text| str::from_utf8(text.strip_prefix(b"LLVM")?).ok()?.split('.').next()?.parse().ok())
}
