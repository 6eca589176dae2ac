//! Threads, memory, crashes and clusters change nothing in what a run finds.

mod cluster;
mod resuming;
mod threads;

use crate::Project;
use anabranch_results::Summary;

/// A path for each choice of the two high bits of `SIZE` bytes, each with some work, and three bugs.
const QUARTERS: &str = r#"#include <anabranch.h>
#include <assert.h>
int main(void) {
  unsigned char bytes[SIZE];
  anabranch_symbolic(bytes);
  volatile int code = 0, pair[2] = {0};
  for (int i = 0; i < SIZE; i++) {
    if (bytes[i] < 64) code = code * 4;
    else if (bytes[i] < 128) code = code * 4 + 1;
    else if (bytes[i] < 192) code = code * 4 + 2;
    else code = code * 4 + 3;
  }
  for (volatile int i = 0; i < WORK; i++) {}
  assert(code != 5);
  if (code == 37) return pair[code];
  return 100 / (code - 62) > 0;
}
"#;

/// 256 paths that cannot merge, each with 4,096 that do, and two bugs.
const TALLIES: &str = r#"#include <anabranch.h>
#include <assert.h>
int main(void) {
  unsigned char key = anabranch_char("key"), bytes[12];
  anabranch_symbolic(bytes);
  int steps = 0, count = 0;
  while (steps < key) steps++;
  for (int i = 0; i < 12; i++)
    if (bytes[i] == 'x') count++;
  for (int i = 0; i < 200000 + steps; i++) {}
  assert(steps != 200 || count != 11);
  return 100 / (steps + count - 260);
}
"#;

fn quarters(size: u32, work: u32) -> Project {
    Project::new(&QUARTERS.replace("SIZE", &size.to_string()).replace("WORK", &work.to_string()))
}

fn bugs(summary: &Summary) -> Vec<(String, u32)> {
    let mut bugs: Vec<_> = summary.bugs.iter().map(|bug| (bug.kind.to_string(), bug.line)).collect();
    bugs.sort();
    bugs
}

/// The run of `QUARTERS` in `folder` is complete, and has each bug and exactly one test of each path.
#[track_caller]
fn assert_all_quarters(project: &Project, folder: &str, size: u32) {
    let (summary, tests, paths) = (project.summary(folder), project.tests(folder), 4u64.pow(size));
    assert!(summary.complete && !summary.resumable, "{summary:?}");
    assert_eq!((summary.paths, summary.tests), (paths, paths));
    let expected = [("assertion", 14), ("division-by-zero", 16), ("out-of-bounds", 15)];
    assert_eq!(bugs(&summary), expected.map(|(kind, line)| (kind.to_owned(), line)));
    assert!(tests.iter().map(|test| test.id).eq(1..=paths));
    assert!(summary.bugs.iter().all(|bug| tests[bug.test as usize - 1].outcome.bug().is_some_and(|it| bug.is(it))));
    let code = |bytes: &[u8]| bytes.iter().fold(0, |code, byte| code * 4 + u64::from(byte >> 6));
    let mut codes: Vec<_> = tests.iter().map(|test| code(test.inputs[0].bytes())).collect();
    codes.sort_unstable();
    assert!(codes.into_iter().eq(0..paths));
    assert!(!project.path(folder).join("saved").exists());
}

#[track_caller]
fn assert_all_tallies(project: &Project, folder: &str) {
    let summary = project.summary(folder);
    assert!(summary.complete && summary.merges > 0, "{summary:?}");
    assert_eq!(bugs(&summary), [("assertion".to_owned(), 11), ("division-by-zero".to_owned(), 12)]);
}
