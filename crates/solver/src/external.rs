//! Asks an SMT solver that the user named.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::config::Stop;
use crate::query::{Query, Verdict};
use crate::smtlib;

/// `None` if the solver gives up or is stopped. The caller checks the assignment.
pub(crate) fn solve(command: &[String], query: &Query, stop: &Stop) -> Result<Option<Verdict>, String> {
    let (program, arguments) = command.split_first().ok_or("the external solver's command line is empty")?;
    let output = run(program, arguments, &smtlib::script(query, true), stop)
        .map_err(|error| format!("cannot run the external solver `{program}`: {error}"))?;
    let Some(output) = output else { return Ok(None) };
    let mut words = output.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|word| !word.is_empty());
    // Only the first word counts: a verdict that follows an error is about some other query.
    match words.next() {
        Some("unsat") => Ok(Some(Verdict::Unsat(query.whole()))),
        Some("unknown" | "timeout") => Ok(None),
        Some("sat") => {
            let values = values(words);
            let assignment: Option<_> = query.inputs.iter().map(|(input, _)| values.get(input).copied()).collect();
            let missing = || format!("the external solver `{program}` said `sat`, but gave no value for some input");
            assignment.map(Verdict::Sat).map(Some).ok_or_else(missing)
        }
        _ => {
            let line = output.lines().next().unwrap_or_default();
            Err(format!("the external solver `{program}` said `{line}`, not `sat`, `unsat` or `unknown`"))
        }
    }
}

/// Files, not pipes, so that a solver that reads or writes little cannot block us.
fn run(program: &str, arguments: &[String], script: &str, stop: &Stop) -> io::Result<Option<String>> {
    let mut input = tempfile::Builder::new().prefix("anabranch-").suffix(".smt2").tempfile()?;
    input.write_all(script.as_bytes())?;
    let output = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(program);
    command.args(arguments).arg(input.path()).stdin(Stdio::null()).stdout(output.reopen()?).stderr(Stdio::null());
    let mut child = command.spawn()?;
    while child.try_wait()?.is_none() {
        if stop.is_due() {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    // Ctrl-C reaches the solver too, which then ends without a verdict.
    if stop.is_due() {
        return Ok(None);
    }
    Ok(Some(String::from_utf8_lossy(&std::fs::read(output.path())?).into_owned()))
}

/// Reads pairs such as `in3 #x41`, `in3 #b01000001` and `in3 _ bv65 8`.
fn values<'a>(words: impl Iterator<Item = &'a str>) -> FxHashMap<u32, u8> {
    let words: Vec<_> = words.filter(|&word| word != "_").collect();
    let pair = |name: &str, value: &str| {
        let (prefix, digits) = value.split_at_checked(2)?;
        let radix = [("#x", 16), ("#b", 2), ("bv", 10)].into_iter().find(|&(known, _)| known == prefix)?.1;
        Some((name.strip_prefix("in")?.parse().ok()?, u8::from_str_radix(digits, radix).ok()?))
    };
    words.windows(2).filter_map(|words| pair(words[0], words[1])).collect()
}
