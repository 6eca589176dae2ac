//! A run in the formats of other tools.

mod junit;
mod lcov;
mod sarif;
mod testcomp;

pub use junit::junit;
pub use lcov::lcov;
pub use sarif::sarif;
pub use testcomp::{Task, test_case};

use crate::Test;

/// The lines that tell a test's input.
pub type Describe<'a> = &'a dyn Fn(&Test) -> Vec<String>;

/// For an element or an attribute. XML has no way to write most control characters, so they are spelled out.
fn xml(text: &str) -> String {
    let spell = |character: char| match character {
        '&' | '<' | '>' | '"' | '\'' | '\n' | '\t' => format!("&#{};", u32::from(character)),
        _ if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') => {
            character.escape_default().collect()
        }
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}
