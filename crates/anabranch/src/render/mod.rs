//! Results as text for people. Nothing here prints.

mod bug;
mod functions;
mod input;
mod summary;
pub mod world;

pub use anabranch_results::quote::{c_string, own_word};
pub use input::Inputs;
pub use summary::{count, grouped};

use anabranch_results::{Run, Test};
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
        own_word(self.folder.as_os_str().as_encoded_bytes())
    }

    pub fn resume_command(&self) -> String {
        format!("anabranch resume {}", self.folder_word())
    }

    /// One test in full.
    pub fn test(&self, test: &Test) -> String {
        if let Some(bug) = test.outcome.bug() {
            return self.bug(bug, Some(test), usize::MAX);
        }
        let mut lines = vec![format!("test {}: {}", test.id, test.outcome)];
        lines.extend(
            Inputs::new(&self.run)
                .describe(test, usize::MAX)
                .iter()
                .map(|input| format!("  input: {}", input.replace(char::is_control, "?"))),
        );
        let (facts, steps) = (world::describe(&test.world, usize::MAX), world::schedule(&test.world.schedule));
        let steps = (!steps.is_empty())
            .then(|| "schedule:".to_owned())
            .into_iter()
            .chain(steps.iter().map(|row| format!("  {row}")));
        lines.extend(facts.into_iter().chain(steps).map(|it| format!("  {}", it.replace(char::is_control, "?"))));
        lines.extend(
            Inputs::new(&self.run)
                .written(test)
                .iter()
                .map(|it| format!("  afterwards: {}", it.replace(char::is_control, "?"))),
        );
        if !test.stdout.is_empty() {
            lines.push(format!("  stdout: {}", c_string(&test.stdout)));
        }
        lines.push(format!("  repeat it: anabranch replay {} {}", self.folder_word(), test.id));
        lines.join("\n")
    }
}
