//! Machine code, with the processor as its oracle.

mod forms;
mod instructions;
mod programs;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/machine-code").join(name)
}

/// `anabranch` is on the path, and `$SOURCES` is the folder of the test programs.
fn shell(folder: &Path, command: &str) -> Output {
    let engine = Path::new(env!("CARGO_BIN_EXE_anabranch")).parent().unwrap();
    let path = format!("{}:{}", engine.display(), std::env::var("PATH").unwrap());
    Command::new("sh")
        .args(["-c", command])
        .current_dir(folder)
        .env("PATH", path)
        .env("SOURCES", source(""))
        .output()
        .unwrap()
}

/// Returns what the command printed to both streams.
fn exits(folder: &Path, command: &str, status: i32) -> String {
    let output = shell(folder, &format!("exec 2>&1; {command}"));
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command}\n{text}");
    text
}
