//! The XML of JUnit: a case for each test, which fails if it has a bug, and one that is skipped if the run is incomplete.

use super::{Describe, xml};
use crate::{Run, Summary, Test};

pub fn junit(run: &Run, summary: Option<&Summary>, tests: &[Test], describe: Describe) -> String {
    let name = xml(&run.name);
    let case =
        |title: &str, body: String| format!("    <testcase classname=\"{name}\" name=\"{title}\">{body}</testcase>\n");
    let mut cases = String::new();
    for test in tests {
        let input = describe(test).join("\n");
        let body = match test.outcome.bug() {
            Some(bug) => {
                let frames = bug.stack.iter().map(|frame| format!("\n  in {frame}")).collect::<String>();
                let story = xml(&format!("{}:{}: {}{frames}\ninput: {input}", bug.file, bug.line, bug.message));
                format!("<failure type=\"{}\" message=\"{}\">{story}</failure>", bug.kind, xml(&bug.message))
            }
            None => {
                format!("<system-out>{}</system-out>", xml(&format!("input: {input}\nThe program {}", test.outcome)))
            }
        };
        cases += &case(&format!("test {}", test.id), body);
    }
    let shortfall = Summary::shortfall(summary);
    let skipped = shortfall.as_ref().map(|why| format!("<skipped message=\"{}\"/>", xml(why)));
    cases += &case("every input is accounted for", skipped.unwrap_or_default());
    let failures = tests.iter().filter(|test| test.outcome.bug().is_some()).count();
    let (seconds, skipped) = (summary.map_or(0.0, |it| it.seconds.explore), u8::from(shortfall.is_some()));
    let counts = format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\"", tests.len() + 1);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  \
         <testsuite name=\"{name}\" {counts} skipped=\"{skipped}\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
