//! A bug, in the form of a compiler's message.

use super::{Inputs, Renderer};
use anabranch_results::{Bug, BugEntry, Frame, Note, Test};
use annotate_snippets::{AnnotationKind, Level, Renderer as Painter, Snippet, renderer::DEFAULT_LINE_NUM_STYLE};
use std::{fs, path::Path};

/// A message lists at most this many callers. The test has them all.
const MOST_CALLERS: usize = 12;

impl Renderer {
    /// Inputs of more than `longest` bytes are cut short.
    pub fn bug(&self, bug: &Bug, test: Option<&Test>, longest: usize) -> String {
        let own = bug.stack.iter().position(|frame| frame.file.is_some());
        let (library, callers) = match own {
            Some(own) => (&bug.stack[..own], &bug.stack[own + 1..]),
            None => (&[][..], &bug.stack[..]),
        };

        let (mut facts, mut schedule) = (Vec::new(), Vec::new());
        // Of the library's frames, the user knows the one that was called, unless a macro or a check called it.
        let is_inserted =
            |name: &str| ["_", "core::panicking::", "std::panicking::"].iter().any(|it| name.starts_with(it));
        if bug.exception.is_some() || anabranch_interpreters::LanguageId::is_script(bug.file.as_ref()) {
            // A script's library can be read, so its traceback is whole.
            facts.extend(library.iter().take(MOST_CALLERS).map(|frame| format!("inside {}", frame.function)));
        } else {
            facts.extend(
                library.last().filter(|it| !is_inserted(&it.function)).map(|it| format!("inside {}", it.function)),
            );
        }
        facts.extend(calls(callers, own.is_some()));
        facts.extend(bug.notes.iter().map(note));
        if let Some(test) = test {
            facts.extend(Inputs::new(&self.run).describe(test, longest).iter().map(|input| format!("input: {input}")));
            facts.extend(super::world::describe(&test.world, longest));
            schedule = super::world::schedule(&test.world.schedule);
            facts.push(format!("repeat it: anabranch replay {} {}", self.folder_word(), test.id));
        }

        let mut lines = self.heading(bug, own.map_or("", |own| &bug.stack[own].function));
        let bullet = format!("{} {}", gutter(bug), self.paint(DEFAULT_LINE_NUM_STYLE, "="));
        lines.extend(facts.iter().map(|fact| format!("{bullet} {}", fact.replace(char::is_control, "?"))));
        if let Some(at) = lines.len().checked_sub(1).filter(|_| !schedule.is_empty()) {
            let rows = schedule.iter().map(|row| format!("{}     {}", gutter(bug), row.replace(char::is_control, "?")));
            lines.splice(at..at, [format!("{bullet} schedule:")].into_iter().chain(rows));
        }
        lines.join("\n")
    }

    /// The bug of a test, with what came of the attempt to confirm it.
    pub fn finding(&self, test: &Test, entry: &BugEntry, longest: usize) -> String {
        let Some(bug) = test.outcome.bug() else { return String::new() };
        let confirmation = match &entry.unconfirmed_because {
            Some(why) => Some(format!("not confirmed: {}", why.replace(char::is_control, "?"))),
            None => entry.confirmed.then(|| "confirmed by a native run".to_owned()),
        };
        let line =
            confirmation.map(|text| format!("\n{} {} {text}", gutter(bug), self.paint(DEFAULT_LINE_NUM_STYLE, "=")));
        self.bug(bug, Some(test), longest) + &line.unwrap_or_default()
    }

    /// The title, the place, and the faulty line if the source is at hand.
    fn heading(&self, bug: &Bug, function: &str) -> Vec<String> {
        let path = Path::new(&self.run.folder).join(&bug.file);
        let has_changed = super::Inputs::new(&self.run).origin.is_some_and(|it| it.sources.has_changed(&path));
        let text =
            (bug.instruction().is_none() && !has_changed).then(|| source_line(&path, bug.line as usize)).flatten();
        let excerpt = text.as_deref().map(|text| {
            let start = match bug.column {
                0 => text.len() - text.trim_start().len(),
                column => text.floor_char_boundary(column as usize - 1),
            };
            let caret = AnnotationKind::Primary.span(start..text.ceil_char_boundary(start + 1));
            Snippet::source(text).line_start(bug.line as usize).annotation(caret)
        });
        let message = bug.message.replace(char::is_control, " ");
        let title = Level::ERROR.with_name("bug").primary_title(message).id(bug.kind.name());
        let painter = if self.colour { Painter::styled() } else { Painter::plain() };
        let mut lines: Vec<_> = painter.render(&[title.elements(excerpt)]).lines().map(str::to_owned).collect();

        // annotate-snippets has no way to put the function after the place.
        if !bug.file.is_empty() {
            let arrow = self.paint(DEFAULT_LINE_NUM_STYLE, "-->");
            let column = if bug.column > 0 { format!(":{}", bug.column) } else { String::new() };
            let function = if function.is_empty() { String::new() } else { format!(" in {function}") };
            let line = if bug.instruction().is_some() { format!("+{:#x}", bug.line) } else { format!(":{}", bug.line) };
            let place = format!("{}{line}{column}{function}", bug.file).replace(char::is_control, "?");
            lines.insert(1, format!("{}{arrow} {place}", gutter(bug)));
            let bar = self.paint(DEFAULT_LINE_NUM_STYLE, "|");
            lines.extend(
                bug.instruction().map(|it| format!("{} {bar} {}", gutter(bug), it.replace(char::is_control, "?"))),
            );
        }
        lines
    }
}

/// Blanks as wide as the line's number.
fn gutter(bug: &Bug) -> String {
    " ".repeat(if bug.instruction().is_some() { 2 } else { bug.line.to_string().len() })
}

fn source_line(path: &Path, line: usize) -> Option<String> {
    let source = fs::read(Some(path).filter(|path| path.is_file())?).ok()?;
    let source = String::from_utf8_lossy(&source).replace("\r\n", "\n");
    let text = source.split(['\n', '\r']).nth(line.checked_sub(1)?)?;
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}

fn note(note: &Note) -> String {
    let event = note.message.trim_end_matches(" here");
    match &note.frame {
        Some(frame) if frame.function.is_empty() => format!("{event} at {frame}"),
        Some(frame) => format!("{event} in {frame}"),
        None => note.message.clone(),
    }
}

/// One line for each caller, with recursion folded. Where the stack has frames of the user's, each run of library
/// frames shrinks to the one that the user called, and the start-up code is left out.
fn calls(callers: &[Frame], has_own_frames: bool) -> Vec<String> {
    let is_own = |at: usize| callers.get(at).is_some_and(|frame| frame.file.is_some());
    let shown: Vec<_> = (0..callers.len())
        .filter(|&at| !has_own_frames || is_own(at) || is_own(at + 1))
        .map(|at| &callers[at])
        .collect();
    let mut lines: Vec<_> = shown
        .chunk_by(|a, b| a == b)
        .map(|run| match run.len() {
            1 => format!("called from {}", run[0]),
            _ => format!("called from {} (recursively)", run[0]),
        })
        .collect();
    if let (false, Some(first)) = (has_own_frames, lines.first_mut()) {
        *first = first.replacen("called from", "inside", 1);
    }
    if lines.len() > MOST_CALLERS {
        let hidden = MOST_CALLERS - 3..lines.len() - 2;
        lines.splice(hidden.clone(), [format!("... and {} more callers", hidden.len())]);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_results::{BugKind, Input, Outcome, Run};

    fn frame(function: &str, line: u32) -> Frame {
        Frame { function: function.into(), file: (line > 0).then(|| "first_word.c".into()), line, ..Frame::default() }
    }

    fn render(source: &[u8], column: u32, stack: Vec<Frame>) -> String {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("first_word.c"), [&[b'\n'; 10], source].concat()).unwrap();
        let message = "write of 1 byte at offset 6 of `word`, which has 6 bytes".into();
        let (kind, file) = (BugKind::OutOfBounds, "first_word.c".into());
        let test = Test {
            id: 4,
            inputs: vec![Input::new("text", b"aaaaaa\0\0")],
            args: Vec::new(),
            stdin: Vec::new(),
            files: [].into(),
            stdout: Vec::new(),
            outcome: Outcome::Bug(Bug { column, stack, ..Bug::new(kind, file, 11, message) }),
            ..Test::default()
        };
        let run = Run { folder: folder.path().to_str().unwrap().into(), ..Run::default() };
        Renderer { run, folder: "anabranch-out/1".into(), colour: false }.test(&test)
    }

    #[test]
    fn a_bug_reads_like_a_compilers_message() {
        let stack = vec![frame("first_word", 11), frame("main", 18), frame("__libc_start_main", 0)];
        let expected = r#"bug[out-of-bounds]: write of 1 byte at offset 6 of `word`, which has 6 bytes
  --> first_word.c:11:16 in first_word
   |
11 |   word[length] = 0;
   |                ^
   = called from main at first_word.c:18
   = input: text = "aaaaaa\0\0"
   = repeat it: anabranch replay anabranch-out/1 4"#;
        assert_eq!(render(b"  word[length] = 0;\n", 16, stack), expected);
    }

    #[test]
    fn a_source_that_has_changed_still_gives_the_place() {
        for (source, column) in [(&b""[..], 3), (b"x", 99), ("\tété".as_bytes(), 3), (b"\xff\xfe", 2), (b" y", 0)] {
            assert!(render(source, column, vec![frame("main", 11)]).contains("--> first_word.c:11"));
        }
    }

    #[test]
    fn long_stacks_are_folded() {
        let stack = [frame("merge", 0), frame("qsort", 0), frame("sort", 5), frame("sort", 5), frame("_start", 0)];
        assert_eq!(calls(&stack, true), ["called from qsort", "called from sort at first_word.c:5 (recursively)"]);
        let mutual: Vec<_> = (0..100).map(|depth| frame("parse", 1 + depth % 2)).collect();
        assert_eq!(calls(&mutual, true).len(), MOST_CALLERS);
    }
}
