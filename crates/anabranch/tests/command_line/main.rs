//! The command line, used as a user would use it, each test in a folder of its own.

mod bad_input;
mod budgets;
mod concolic;
mod confirming;
mod corpus;
mod docs;
mod exports;
mod functions;
mod fuzzing;
mod inputs;
mod javascript;
mod jit;
mod large_inputs;
mod limits;
mod long_runs;
mod machines;
mod merging;
mod native;
mod options;
mod projects;
mod python;
mod replays;
mod report;
mod results;
mod rust;
mod scripts;
mod suites;
mod terminal;
mod travelling;
mod unit_tests;

use anabranch_results::{Reader, Summary, Test};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

/// Three paths, of which one divides by zero on line 6.
const DIVIDE: &str = r#"#include <anabranch.h>
#include <stdio.h>
int main(void) {
  int x = anabranch_range(0, 99, "x");
  if (x < 10) return puts("small") < 0;
  return 100 / (x - 42) > 200;
}
"#;

/// Paths without end, which no merging can finish, and no bug.
const ENDLESS: &str = r#"#include <anabranch.h>
int main(void) {
  volatile unsigned count = 0;
  for (char next; (next = anabranch_char("next"));)
    if (next == 'x') count++;
  return count;
}
"#;

/// 2^64 paths, and no bug.
const COUNT: &str = r#"#include <anabranch.h>
int main(void) {
  char bytes[64];
  volatile int count = 0;
  anabranch_symbolic(bytes);
  for (int i = 0; i < 64; i++)
    if (bytes[i] == 'x') count++;
  return count;
}
"#;

/// Markup and control characters in its source, its output and its bug's input and message.
const UNRULY: &str = "#include <assert.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  char text[13] = {0};
  fread(text, 1, 12, stdin);
  puts(\"<img src=x onerror=alert(1)> <!-- \\x1b[2J \\xff \\1 &amp;\");
  fputs(\"\\x1b[2J\", stderr);
  if (text[0] == 1) return 1;
  assert(strcmp(text, \"</script>]]>\") /* \x1b[2J <img src=x> */ || !\"\x1b\x07\");
}
";

struct Project(TempDir);

/// A command that has ended.
struct Ended {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ended {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in: {}", self.stdout);
        self
    }

    #[track_caller]
    fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in: {}", self.stderr);
        self
    }
}

impl Project {
    /// A project whose `main.c` is `source`.
    fn new(source: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("main.c", source);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_anabranch"));
        command.current_dir(&self.0).args(shlex::split(line).unwrap());
        command
    }

    fn anabranch(&self, line: &str) -> Ended {
        self.command(line).output().unwrap().into()
    }

    /// Runs a shell command, in which `$ANABRANCH` is the program under test.
    fn shell(&self, line: &str) -> Ended {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).env("ANABRANCH", env!("CARGO_BIN_EXE_anabranch")).current_dir(&self.0);
        shell.output().unwrap().into()
    }

    /// The same, with the Python tools that read our exports. `./x test` installs them.
    fn consumer(&self, line: &str) -> Ended {
        let folder = std::env::var("ANABRANCH_CONSUMERS").expect("set ANABRANCH_CONSUMERS, or run `./x test`");
        self.shell(&format!("PATH='{folder}/bin':$PATH; {line}"))
    }

    fn summary(&self, folder: &str) -> Summary {
        Reader::open(&self.path(folder)).unwrap().summary().unwrap().unwrap()
    }

    fn tests(&self, folder: &str) -> Vec<Test> {
        Reader::open(&self.path(folder)).unwrap().tests().unwrap().map(Result::unwrap).collect()
    }
}
