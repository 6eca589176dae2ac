//! The XML of JUnit: a case for each test, which fails if it has a bug, and one that is skipped if the run is incomplete.

use super::Describe;
use super::xml::{Xml, attribute, document, text};
use crate::{Run, Summary, Test};
use quick_xml::writer::ElementWriter;
use std::io;

pub fn junit(run: &Run, summary: Option<&Summary>, tests: &[Test], describe: Describe) -> String {
    let shortfall = Summary::shortfall(summary);
    let counts = [
        attribute("tests", &(tests.len() + 1).to_string()),
        attribute("failures", &tests.iter().filter(|test| test.outcome.bug().is_some()).count().to_string()),
        attribute("errors", "0"),
        attribute("time", &format!("{:.3}", summary.map_or(0.0, |it| it.seconds.explore))),
    ];
    let cases = |xml: &mut Xml| {
        for test in tests {
            case(xml, run, &format!("test {}", test.id)).write_inner_content(|xml| outcome(xml, test, describe))?;
        }
        let last = case(xml, run, "every input is accounted for");
        let Some(why) = &shortfall else { return last.write_empty().map(drop) };
        let skipped = |xml: &mut Xml| {
            xml.create_element("skipped").with_attribute(attribute("message", why)).write_empty().map(drop)
        };
        last.write_inner_content(skipped).map(drop)
    };
    let suite = |xml: &mut Xml| {
        let suite = xml
            .create_element("testsuite")
            .with_attribute(attribute("name", &run.name))
            .with_attributes(counts.clone());
        suite
            .with_attribute(("skipped", if shortfall.is_some() { "1" } else { "0" }))
            .write_inner_content(cases)
            .map(drop)
    };
    document(None, |xml| {
        xml.create_element("testsuites").with_attributes(counts.clone()).write_inner_content(suite).map(drop)
    })
}

fn case<'x>(xml: &'x mut Xml, run: &Run, name: &str) -> ElementWriter<'x, Vec<u8>> {
    xml.create_element("testcase").with_attributes([attribute("classname", &run.name), attribute("name", name)])
}

fn outcome(xml: &mut Xml, test: &Test, describe: Describe) -> io::Result<()> {
    let input = describe(test).join("\n");
    let Some(bug) = test.outcome.bug() else {
        let description = format!("input: {input}\nThe program {}", test.outcome);
        return xml.create_element("system-out").write_text_content(text(&description)).map(drop);
    };
    let frames: String = bug.stack.iter().map(|frame| format!("\n  in {frame}")).collect();
    let description = format!("{}:{}: {}{frames}\ninput: {input}", bug.file, bug.line, bug.message);
    let attributes = [attribute("type", bug.kind.name()), attribute("message", &bug.message)];
    xml.create_element("failure").with_attributes(attributes).write_text_content(text(&description)).map(drop)
}
