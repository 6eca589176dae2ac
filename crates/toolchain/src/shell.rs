//! The program that `/bin/sh` is: dash, as `anabranch cc` builds it.

use crate::{
    c_library::CLibrary,
    cache::CacheArea,
    cc,
    error::{At, Error, Result},
    files,
    tools::{self, Tool},
    upstream,
};
use anabranch_ir::Program;
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

pub const PATH: &str = "/bin/sh";

const SOURCES: &str = "alias arith_yacc arith_yylex cd error eval exec expand histedit input jobs mail main memalloc miscbltin \
mystring options parser redir show trap output bltin/printf system bltin/test bltin/times var";
const GENERATED: &str = "builtins init nodes signames syntax";
/// What its `configure` would find. Its `vfork` is a plain fork, which the engine explores whole.
const SETTINGS: &str = "-DBSD=1 -DSHELL -DSMALL=1 -DWITH_LINENO=1 -D_GNU_SOURCE -DSIZEOF_INTMAX_T=8 -DSIZEOF_LONG_LONG_INT=8 \
-DHAVE_DECL_ISBLANK=1 -Dvfork=fork -Dstat64=stat -Dlstat64=lstat -Dfstat64=fstat -Dopen64=open -Dreaddir64=readdir -Ddirent64=dirent";
const FEATURES: &str = "ALIAS_ATTRIBUTE ALLOCA_H PATHS_H BSEARCH FACCESSAT GETPWNAM GETRLIMIT ISALPHA KILLPG MEMPCPY STPCPY STRCHRNUL \
STRSIGNAL STRTOD STRTOIMAX STRTOUMAX SYSCONF ST_MTIM";

/// Whether a program names the shell, as one that calls `system` or `popen` does.
pub fn is_named_by(program: &Program) -> bool {
    program
        .globals
        .values()
        .any(|global| global.read_only && global.bytes.strip_suffix(&[0]).unwrap_or(&global.bytes) == PATH.as_bytes())
}

pub fn get() -> Result<PathBuf> {
    let key = CLibrary::key()?.words([upstream::DASH.sha256, SETTINGS, FEATURES]);
    CacheArea::RUNTIMES.entry(key, build).map(|folder| folder.join("sh"))
}

fn build(folder: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(folder).at(folder)?;
    upstream::DASH.unpack(scratch.path(), &[])?;
    let (home, sources) = (scratch.path().join("src"), SOURCES.split(' ').map(|name| format!("{name}.c")));
    let flags: Vec<String> =
        SETTINGS.split(' ').map(String::from).chain(FEATURES.split(' ').map(|it| format!("-DHAVE_{it}=1"))).collect();
    let run = |command: &mut Command| tools::run_step("building the shell", command.current_dir(&home)).map(drop);
    files::write(&home.join("config.h"), "")?;
    run(Command::new("sh").arg("mktokens"))?;
    run(Tool::Clang.command()?.args(&flags).args(["-E", "-xc", "builtins.def.in", "-o", "builtins.def"]))?;
    run(Command::new("sh").args(["mkbuiltins", "builtins.def"]))?;
    let generators: [(&str, Vec<String>); 4] = [
        ("mkinit", sources.clone().collect()),
        ("mknodes", vec!["nodetypes".into(), "nodes.c.pat".into()]),
        ("mksyntax", Vec::new()),
        ("mksignames", Vec::new()),
    ];
    for (name, arguments) in generators {
        run(Tool::Clang.command()?.args(["-w", "-std=gnu17", &format!("{name}.c"), "-o", name]))?;
        run(Command::new(home.join(name)).args(arguments))?;
    }
    let sources =
        sources.chain(GENERATED.split(' ').map(|name| format!("{name}.c"))).map(|name| home.join(name).into());
    let options = ["-w", "-std=gnu17", "-iquote"].map(OsString::from).into_iter().chain([home.clone().into()]);
    let arguments =
        options.chain(flags.iter().map(Into::into)).chain(sources).chain(["-o".into(), folder.join("sh").into()]);
    match cc::cc(&arguments.collect::<Vec<_>>()) {
        0 => Ok(()),
        _ => Err(Error::fault("building the shell", "it does not compile")),
    }
}
