//! Upstream sources, pinned by SHA-256: from the cache, else Debian's source package, else upstream's address.

use crate::{
    cache::{self, CacheArea},
    error::{At, Error, Result},
    tools,
};
use std::{
    fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::NamedTempFile;

pub struct Source {
    /// Also the name of Debian's source package.
    pub name: &'static str,
    /// The release of Debian that has this version.
    pub release: &'static str,
    pub url: &'static str,
    pub sha256: &'static str,
    /// That of Debian's tarball, if Debian packs the same files anew.
    pub repacked: Option<&'static str>,
}

pub const MUSL: Source = Source {
    name: "musl",
    release: "bookworm",
    url: "https://musl.libc.org/releases/musl-1.2.3.tar.gz",
    sha256: "7d5b0b6062521e4627e099e4c9dc8248d32a30285e959b7eecaa780cf8cfd4a4",
    repacked: None,
};

/// For libc++, libc++abi and libunwind. It is the version of the libc++ that replays find in Debian.
pub const LLVM: Source = Source {
    name: "llvm-toolchain-19",
    release: "bookworm",
    url: "https://github.com/llvm/llvm-project/releases/download/llvmorg-19.1.7/llvm-project-19.1.7.src.tar.xz",
    sha256: "82401fea7b79d0078043f7598b835284d6650a75b93e64b6f761ea7b63097501",
    repacked: Some("ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce"),
};

const COREUTILS: Source = Source {
    name: "coreutils",
    release: "bookworm",
    url: "https://ftp.gnu.org/gnu/coreutils/coreutils-9.1.tar.xz",
    sha256: "61a1f410d78ba7e7f37a5a4f50e6d1320aca33375484a3255eddf17a38580423",
    repacked: None,
};

/// The shell behind `system` and `popen`.
pub const DASH: Source = Source {
    name: "dash",
    release: "bookworm",
    url: "http://gondor.apana.org.au/~herbert/dash/files/dash-0.5.12.tar.gz",
    sha256: "6a474ac46e8b0b32916c4c60df694c82058d3297d8b385b74508030ca4a8f28a",
    repacked: None,
};

/// The path of the verified tarball of one of them, or of one of `others`.
pub fn fetch_source(name: &str, others: &[&Source]) -> Result<PathBuf> {
    let all = [&[&MUSL, &COREUTILS, &DASH], others].concat();
    let known = || all.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
    let unknown = || Error::UnknownSource { name: name.to_owned(), known: known() };
    all.iter().find(|source| source.name == name).ok_or_else(unknown)?.fetch()
}

/// The reason why one way of fetching did not work.
type Attempt<T> = std::result::Result<T, String>;

impl Source {
    /// Unpacks the tree into `folder`, without the tarball's top folder: these `parts` of it, or all if none.
    pub fn unpack(&self, folder: &Path, parts: &[&str]) -> Result<()> {
        fs::create_dir_all(folder).at(folder)?;
        let (mut tar, tarball) = (Command::new("tar"), self.fetch()?);
        let plain = without_bzip2(&tarball).at(&tarball)?;
        tar.args(["--no-same-owner", "--strip-components=1", "-xf"]);
        tar.arg(plain.as_ref().map_or(&*tarball, NamedTempFile::path)).arg("-C").arg(folder);
        tar.args(["--wildcards", "--no-wildcards-match-slash"]).args(parts.iter().map(|part| format!("*/{part}")));
        tar.env("XZ_OPT", "-T0");
        if let Some(xz) = tools::beside_llvm("xz").filter(|_| tools::on_path("xz").is_none()) {
            let path = std::env::var_os("PATH").unwrap_or_default();
            tar.env(
                "PATH",
                std::env::join_paths(std::env::split_paths(&path).chain([xz.with_file_name("")])).unwrap_or(path),
            );
        }
        tools::run_step(&format!("unpacking {}", self.name), &mut tar).map(drop)
    }

    fn fetch(&self) -> Result<PathBuf> {
        let area = CacheArea::SOURCES.folder()?;
        let path = area.join(self.url.rsplit('/').next().unwrap_or(self.name));
        let _lock = cache::lock(&area.join(format!("{}.lock", self.name)))?;
        if self.is_at(&path) {
            return Ok(path);
        }
        eprintln!("Fetching the source of {}", self.name);
        let mut reasons = Vec::new();
        for download in [Self::ask_debian, Self::ask_upstream] {
            let scratch = tempfile::Builder::new().prefix("draft-").tempdir_in(&area).at(&area)?;
            match download(self, scratch.path()).and_then(|()| self.find_in(scratch.path())) {
                Ok(tarball) => return fs::rename(tarball, &path).at(&path).map(|()| path),
                Err(reason) => reasons.push(reason),
            }
        }
        Err(Error::Fetch { url: self.url.to_owned(), reasons: reasons.join("; "), path })
    }

    fn is_at(&self, path: &Path) -> bool {
        let digest = fs::read(path).map(|bytes| cache::sha256(&bytes));
        digest.is_ok_and(|digest| digest == self.sha256 || self.repacked == Some(&digest))
    }

    fn find_in(&self, folder: &Path) -> Attempt<PathBuf> {
        let mut files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.find(|path| self.is_at(path)).ok_or_else(|| format!("the download's SHA-256 is not {}", self.sha256))
    }

    /// Asks the mirrors that apt already uses, through lists of our own, so that the system's stay as they are.
    fn ask_debian(&self, folder: &Path) -> Attempt<()> {
        let mut query = Command::new("apt-get");
        let listed = attempt(query.args(["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]))?;
        // A mirror of Debian has all its releases, whichever one this system is.
        let is_debians = |&(release, address): &(&str, &str)| release == self.release || address.ends_with("/debian/");
        let mirrors = listed.lines().filter_map(|line| line.split_once(' ')).filter(is_debians);
        let mut mirrors: Vec<_> =
            mirrors.map(|(_, address)| format!("deb-src [trusted=yes] {address} {} main", self.release)).collect();
        mirrors.sort_unstable();
        mirrors.dedup();
        if mirrors.is_empty() {
            return Err("apt has no mirror of Debian".into());
        }
        let prepare = || {
            for part in ["lists/partial", "parts", "cache/archives/partial"] {
                fs::create_dir_all(folder.join(part))?;
            }
            fs::write(folder.join("sources.list"), mirrors.join("\n"))
        };
        prepare().map_err(|error| error.to_string())?;
        let apt = || {
            let mut apt = Command::new("apt-get");
            for (setting, part) in [
                ("Etc::SourceList", "sources.list"),
                ("Etc::SourceParts", "parts"),
                ("State::Lists", "lists"),
                ("Cache", "cache"),
            ] {
                apt.arg("-o").arg(format!("Dir::{setting}={}", folder.join(part).display()));
            }
            apt.current_dir(folder);
            apt
        };
        // One mirror that has no sources fails the update, while another may serve.
        let updated = attempt(apt().arg("update"));
        // Without `--only-source`, apt looks for the version of an installed program of that name.
        let fetched = attempt(apt().args(["source", "--only-source", "--download-only", "--tar-only", self.name]));
        fetched.map(drop).map_err(|reason| updated.err().unwrap_or(reason))
    }

    fn ask_upstream(&self, folder: &Path) -> Attempt<()> {
        let file = folder.join("download");
        attempt(Command::new("curl").args(["-fsSL", "--connect-timeout", "30", "-o"]).arg(&file).arg(self.url))
            .or_else(|curl| {
                attempt(Command::new("wget").args(["-nv", "-t2", "-T30", "-O"]).arg(&file).arg(self.url))
                    .map_err(|wget| format!("{curl}; {wget}"))
            })
            .map(drop)
    }
}

/// Debian packs some sources with bzip2, for which `tar` needs a program that many systems lack.
fn without_bzip2(tarball: &Path) -> io::Result<Option<NamedTempFile>> {
    let mut packed = BufReader::new(fs::File::open(tarball)?);
    if !packed.fill_buf()?.starts_with(b"BZh") {
        return Ok(None);
    }
    let mut plain = NamedTempFile::new()?;
    io::copy(&mut bzip2::bufread::MultiBzDecoder::new(packed), &mut plain).map(|_| Some(plain))
}

/// What the command printed, or the last line of its complaint.
fn attempt(command: &mut Command) -> Attempt<String> {
    let output = tools::output(command).map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(tools::messages(&output).lines().last().unwrap_or_default().to_owned())
}
