//! How clang is asked to compile the user's C.

use crate::{
    c_library::CLibrary,
    checks,
    error::Result,
    flags::{NO_SYSTEM_HEADERS, TARGET_FLAGS},
    tools::Tool,
};
use anabranch_results::BugKind;
use std::{
    ffi::{OsStr, OsString},
    process::Command,
};

/// What clang accepted with a warning until version 15, and much existing code still does.
const OLD_C: &[&str] = &[
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-mismatch",
];

/// Debug information shows our headers under this folder, which marks them as not the user's.
pub const HEADERS_IN_DEBUG_INFO: &str = "/anabranch/include";

/// The `flags` without a standard for the other language, so that one run can have sources in both.
pub fn flags_for(is_cxx: bool, flags: &[impl AsRef<OsStr>]) -> Vec<OsString> {
    let suits = |flag: &str| flag.strip_prefix("-std=").is_none_or(|standard| standard.contains("++") == is_cxx);
    flags.iter().map(AsRef::as_ref).filter(|flag| suits(&flag.to_string_lossy())).map(OsStr::to_owned).collect()
}

/// clang with the user's `flags`, and what the engine's build and a replay's have in common.
pub fn clang(flags: &[impl AsRef<OsStr>], disabled: &[BugKind]) -> Result<Command> {
    clang_as_told(&flags_for(false, flags), disabled)
}

/// The same for any language, with all of the `flags`.
pub fn clang_as_told(flags: &[OsString], disabled: &[BugKind]) -> Result<Command> {
    let mut clang = Tool::Clang.command()?;
    clang.args(OLD_C).args(flags).args(TARGET_FLAGS).args(checks::flags(disabled));
    // With these the language defines what an overflow gives.
    let wraps = flags.iter().any(|it| it == "-fwrapv" || it == "-fno-strict-overflow");
    clang.args(wraps.then_some("-fno-sanitize=signed-integer-overflow"));
    clang.args(["-g", "-fno-omit-frame-pointer", "-fno-vectorize", "-fno-slp-vectorize", "-Qunused-arguments"]);
    Ok(clang)
}

/// clang for the engine. Its objects hold machine code beside the bitcode, so that every tool can read their symbols.
/// `optnone` stays on until the translator removes it, or clang would optimise that machine code even at `-O0`.
pub fn clang_for_engine(runtime: &CLibrary, flags: &[impl AsRef<OsStr>], disabled: &[BugKind]) -> Result<Command> {
    clang_with_runtime(runtime, &flags_for(false, flags), disabled)
}

/// The same for any language, with all of the `flags`.
pub fn clang_with_runtime(runtime: &CLibrary, flags: &[OsString], disabled: &[BugKind]) -> Result<Command> {
    let mut clang = clang_as_told(flags, disabled)?;
    clang.args(["-flto=full", "-ffat-lto-objects", "-fsanitize-recover=all"]).args(NO_SYSTEM_HEADERS);
    // This marks where each variable's scope ends, also without optimisation.
    clang.args(["-Xclang", "-fsanitize-address-use-after-scope"]);
    for folder in runtime.header_folders() {
        clang.arg(format!("-ffile-prefix-map={}={HEADERS_IN_DEBUG_INFO}", folder.display()));
        clang.arg("-isystem").arg(folder);
    }
    Ok(clang)
}
