//! A compiler's usual flags among the options of `run` and `exec`.

use std::ffi::OsString;

/// Their value may be the next word.
const WITH_VALUE: [&str; 6] = ["-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-U"];
const STARTS: [&str; 5] = ["-f", "-m", "-W", "-g", "-pedantic"];
const WHOLE: [&str; 4] = ["-w", "-pthread", "-ansi", "-pipe"];

/// Makes each the value of a `--cflag`. Our own options and KLEE's have two dashes by now.
pub fn translate(words: Vec<OsString>) -> Vec<OsString> {
    let (mut words, mut ours) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let is_flag = WITH_VALUE.iter().chain(&STARTS).any(|it| text.starts_with(it)) || WHOLE.contains(&text.as_str());
        let rest = match text.as_str() {
            "--" => usize::MAX,
            flag => usize::from(flag == "--cflag" || WITH_VALUE.contains(&flag)),
        };
        for word in [word].into_iter().chain(words.by_ref().take(rest)) {
            ours.extend(is_flag.then(|| "--cflag".into()).into_iter().chain([word]));
        }
    }
    ours
}
