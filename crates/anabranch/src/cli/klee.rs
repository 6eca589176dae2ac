//! KLEE's spelling of the options of `run`. `docs/guides/klee.md` has the same tables for people.

use crate::Error;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// These take a value, and have another name here. An empty one stands for an input.
const RENAMED: [(&str, &str); 6] = [
    ("output-dir", "-o"),
    ("seed-file", "--corpus"),
    ("seed-dir", "--corpus"),
    ("entry-point", "--function"),
    ("rng-initial-seed", "--seed"),
    ("link-llvm-lib", ""),
];

/// Each with what it means when it is on, and when it is off.
const SWITCHES: [(&str, &str, &str); 5] = [
    ("only-output-states-covering-new", "--tests=new", "--tests=all"),
    ("emit-all-errors", "--tests=all", ""),
    ("exit-on-error", "--stop-on-bug", ""),
    ("check-div-zero", "", "--no-check=division-by-zero"),
    ("check-overshift", "", "--no-check=invalid-shift"),
];

/// These choose what is always there, or tune what is made otherwise here. Those with a `=` take a value.
const NEEDLESS: &str = "libc= posix-runtime libcxx optimize disable-inlining simplify-sym-indices solver-backend= \
    use-cex-cache use-branch-cache use-independent-solver use-forked-solver max-solver-time= switch-type= \
    use-batching-search batch-instructions= batch-time= use-merge max-sym-array-size= max-memory-inhibit \
    max-static-fork-pct= max-static-solve-pct= max-static-cpfork-pct= max-static-cpsolve-pct= watchdog kdalloc \
    external-calls= output-module output-source output-stats output-istats write-cov write-cvcs write-kqueries \
    write-smt2s write-paths write-test-info write-no-tests warnings-only-to-file dump-states-on-halt run-in-dir= \
        sym-stdout use-query-log= write-sym-paths write-xml-tests write-exec-tree debug-print-instructions= all-external-warnings \
    allow-external-sym-calls max-instruction-time= optimize-array= solver-optimize-divides silent-klee-assume \
    allow-seed-extension allow-seed-truncation named-seed-matching seed-time= max-stack-frames= save-all-writes";

/// Leaving one of these out would explore something else than was asked for.
const REFUSED: [(&str, &str); 10] = [
    ("exit-on-error-type", "use --stop-on-bug, and --no-check for the other kinds"),
    ("fd-fail", "use --max-fail 1"),
    ("only-seed", "use --corpus PATH --keep-concrete 0-"),
    ("only-replay-seeds", "use --corpus PATH --keep-concrete 0-"),
    ("max-depth", "bound the run with --max-time, or loops with --mode bmc --unwind N"),
    ("max-forks", "bound the run with --max-time"),
    ("max-tests", "bound the run with --max-time"),
    ("env-file", "give each variable with --env NAME=VALUE"),
    ("replay-ktest-file", "use --corpus FILE --keep-concrete 0-"),
    ("replay-ktest-dir", "use --corpus DIR --keep-concrete 0-"),
];

/// The words in our spelling, and the options that were left out as needless. `own` says whether a long option is ours.
pub fn translate(words: Vec<OsString>, own: impl Fn(&str) -> bool) -> Result<(Vec<OsString>, Vec<String>), Error> {
    let (mut words, mut ours, mut needless) = (words.into_iter(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        if word == "--" {
            ours.extend([word].into_iter().chain(words));
            break;
        }
        let option = word.as_bytes().strip_prefix(b"--").or(word.as_bytes().strip_prefix(b"-")).unwrap_or_default();
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
        let value = parts.next().map(|bytes| OsString::from_vec(bytes.to_vec()));
        if own(&name) {
            ours.push(OsString::from_vec([b"--", option].concat()));
        } else if let Some((_, renamed)) = RENAMED.iter().find(|it| it.0 == name) {
            let value =
                value.or_else(|| words.next()).ok_or_else(|| Error::input(format!("--{name} needs a value")))?;
            ours.extend([renamed.into()].into_iter().filter(|it: &OsString| !it.is_empty()).chain([value]));
        } else if let Some(&(_, on, off)) = SWITCHES.iter().find(|it| it.0 == name) {
            let meaning = match value.unwrap_or_else(|| "1".into()).to_ascii_lowercase().as_bytes() {
                b"1" | b"true" => on,
                b"0" | b"false" => off,
                _ => return Err(Error::input(format!("--{name} is true or false"))),
            };
            ours.extend(meaning.split_whitespace().map(OsString::from));
        } else if let Some(entry) = NEEDLESS.split(' ').find(|it| it.trim_end_matches('=') == name) {
            if entry.ends_with('=') && value.is_none() {
                words.next();
            }
            needless.push(format!("--{name}"));
        } else if let Some((_, hint)) = REFUSED.iter().find(|it| it.0 == name) {
            return Err(Error::input(format!("KLEE's --{name} has no counterpart; {hint}")));
        } else {
            ours.push(word);
        }
    }
    Ok((ours, needless))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_names_every_option() {
        let manual = include_str!("../../../../docs/guides/klee.md");
        let names = RENAMED.map(|it| it.0).into_iter().chain(SWITCHES.map(|it| it.0)).chain(REFUSED.map(|it| it.0));
        for name in names.chain(NEEDLESS.split(' ').map(|it| it.trim_end_matches('='))) {
            assert!(manual.contains(&format!("`--{name}")), "{name}");
        }
    }
}
