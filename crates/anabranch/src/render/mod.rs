//! Results as text for people. Nothing here prints.

mod bug;
mod input;
mod summary;

pub use anabranch_results::quote::{c_string, shell_word};
pub use summary::{count, grouped};

use anabranch_results::{Outcome, Run, Test};
use anstyle::Style;
use std::path::PathBuf;

pub struct Renderer {
    /// How the run was started.
    pub run: Run,
    /// The results folder, as the user would name it.
    pub folder: PathBuf,
    pub colour: bool,
}

impl Renderer {
    fn paint(&self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn folder_word(&self) -> String {
        shell_word(self.folder.as_os_str().as_encoded_bytes())
    }

    pub fn resume_command(&self) -> String {
        format!("anabranch resume {}", self.folder_word())
    }

    /// One test in full.
    pub fn test(&self, test: &Test) -> String {
        if let Some(bug) = test.outcome.bug() {
            return self.bug(bug, Some(test), usize::MAX);
        }
        let mut lines = vec![format!("test {}: {}", test.id, outcome(&test.outcome))];
        lines.extend(input::describe(&self.run, test, usize::MAX).iter().map(|input| format!("  input: {input}")));
        if !test.stdout.is_empty() {
            lines.push(format!("  stdout: {}", c_string(&test.stdout)));
        }
        lines.push(format!("  repeat it: anabranch replay {} {}", self.folder_word(), test.id));
        lines.join("\n")
    }
}

/// What a test says that the program does.
pub fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Exit(code) => format!("exits with status {code}"),
        Outcome::Signal(signal) => format!("is killed by signal {signal}"),
        Outcome::Return(repr) if repr == "void" => "returns".to_owned(),
        Outcome::Return(repr) if repr.is_empty() => "returns".to_owned(),
        Outcome::Return(repr) => format!("returns {}", repr.replace(char::is_control, "?")),
        Outcome::Raise { message, .. } => format!("raises the allowed `{}`", message.replace(char::is_control, "?")),
        Outcome::Bug(bug) if bug.file.is_empty() => format!("has a bug[{}]", bug.kind),
        Outcome::Bug(bug) => format!("has a bug[{}] at {}:{}", bug.kind, bug.file, bug.line),
    }
}
