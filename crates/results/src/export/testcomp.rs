//! The test suites of Test-Comp, in version 1.1 of its format.

use super::xml::{self, Xml};
use crate::{Input, Test};

/// The program that a suite is for.
pub struct Task<'a> {
    pub file: &'a str,
    pub sha256: &'a str,
    pub version: &'a str,
    /// As in RFC 3339.
    pub time: &'a str,
    pub specification: Specification,
}

/// What a suite is to cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Specification {
    #[default]
    Branches,
    /// A call of `reach_error`.
    Error,
}

/// The second is the name that older tasks use.
const ERROR_FUNCTIONS: [&str; 2] = ["reach_error", "__VERIFIER_error"];

/// A root with one element of text for each of `children`.
fn document(root: &str, attribute: Option<(&str, &str)>, children: &[(&str, &str)]) -> String {
    let doctype = format!(
        "{root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{root}-1.1.dtd\""
    );
    let content = |xml: &mut Xml| {
        children
            .iter()
            .try_for_each(|&(name, text)| xml.create_element(name).write_text_content(xml::text(text)).map(drop))
    };
    xml::document(Some(&doctype), |xml| {
        xml.create_element(root).with_attributes(attribute).write_inner_content(content).map(drop)
    })
}

impl Task<'_> {
    pub fn metadata(&self) -> String {
        let edges = match self.specification {
            Specification::Branches => "@DECISIONEDGE",
            Specification::Error => "@CALL(reach_error)",
        };
        let fields = [
            ("sourcecodelang", "C"),
            ("producer", &format!("Anabranch {}", self.version)),
            ("specification", &format!("COVER( init(main()), FQL(COVER EDGES({edges})) )")),
            ("programfile", self.file),
            ("programhash", self.sha256),
            ("entryfunction", "main"),
            ("architecture", "64bit"),
            ("creationtime", self.time),
        ];
        document("test-metadata", None, &fields)
    }
}

/// `None` if the test has an input that does not come from a `__VERIFIER_nondet_` function.
pub fn test_case(test: &Test) -> Option<String> {
    let has_others = !(test.args.is_empty() && test.stdin.is_empty() && test.files.is_empty());
    let values: Vec<_> = test.inputs.iter().map(values).collect::<Option<_>>().filter(|_| !has_others)?;
    let inputs: Vec<_> = values.iter().flatten().map(|value| ("input", value.as_str())).collect();
    let mut frames = test.outcome.bug().into_iter().flat_map(|bug| &bug.stack);
    let is_error = frames.any(|frame| ERROR_FUNCTIONS.contains(&frame.function.as_str()));
    Some(document("testcase", is_error.then_some(("coversError", "true")), &inputs))
}

fn is_nan(kind: &str, bits: u128) -> bool {
    if kind == "float" { f32::from_bits(bits as u32).is_nan() } else { f64::from_bits(bits as u64).is_nan() }
}

fn values(input: &Input) -> Option<Vec<String>> {
    let (kind, bytes) = (input.name.strip_prefix("nondet_")?, input.bytes());
    if kind == "memory" {
        return Some(bytes.iter().map(u8::to_string).collect());
    }
    let spare = 128u32.checked_sub(8 * u32::try_from(bytes.len()).ok().filter(|size| (1..=16).contains(size))?)?;
    let bits = bytes.iter().rev().fold(0u128, |high, &byte| high << 8 | u128::from(byte));
    Some(vec![match kind {
        "float" | "double" if bits << spare >> 127 == 1 && is_nan(kind, bits) => "-nan".to_owned(),
        "float" => format!("{:?}", f32::from_bits(bits as u32)).to_lowercase(),
        "double" => format!("{:?}", f64::from_bits(bits as u64)).to_lowercase(),
        "char" | "schar" | "short" | "int" | "long" | "longlong" | "int128" | "loff_t" => {
            ((bits << spare) as i128 >> spare).to_string()
        }
        _ => bits.to_string(),
    }])
}
