//! `cargo anabranch`: `anabranch run` on the package that the working folder is in.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, ffi::OsString};

fn main() -> ExitCode {
    let mut words: Vec<OsString> = env::args_os().skip(1).skip_while(|word| word == "anabranch").collect();
    let here = env::current_dir().unwrap_or_default();
    // Any other command, such as `replay`, is passed on as it is.
    if words.first().is_none_or(|first| first == "run" || first.as_encoded_bytes().starts_with(b"-")) {
        let Some(levels) = here.ancestors().position(|folder| folder.join("Cargo.toml").is_file()) else {
            eprintln!("error: neither this folder nor one above it has a Cargo.toml; go into a package");
            return ExitCode::from(2);
        };
        let named = usize::from(words.first().is_some_and(|first| first == "run"));
        words.splice(..named, ["run".into(), format!("{}Cargo.toml", "../".repeat(levels)).into()]);
    }
    let program = env::current_exe().unwrap_or_default().with_file_name("anabranch");
    eprintln!(
        "error: cannot start {}: {}; install it beside this program",
        program.display(),
        Command::new(&program).args(words).exec()
    );
    ExitCode::from(2)
}
