//! What the XML exports share.

use quick_xml::Writer;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;

pub type Xml = Writer<Vec<u8>>;

/// A document whose root `write` makes. `doctype` is what follows the word `DOCTYPE`.
pub fn document(doctype: Option<&str>, write: impl FnOnce(&mut Xml) -> io::Result<()>) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    let declaration = Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), doctype.map(|_| "no")));
    let mut prolog = std::iter::once(declaration).chain(doctype.map(|it| Event::DocType(BytesText::from_escaped(it))));
    prolog.try_for_each(|event| xml.write_event(event)).and_then(|()| write(&mut xml)).expect("memory can be written");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

/// XML has no way to write most control characters, so they are spelled out.
fn legal(text: &str) -> String {
    let is_illegal = |it: char| it.is_control() && !matches!(it, '\n' | '\t') || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.chars().map(|it| if is_illegal(it) { it.escape_default().to_string() } else { it.to_string() }).collect()
}

pub fn text(text: &str) -> BytesText<'static> {
    BytesText::new(&legal(text)).into_owned()
}

/// A parser turns a plain line break or tab in an attribute into a space, so they are written as references.
pub fn attribute(name: &'static str, value: &str) -> Attribute<'static> {
    let value = quick_xml::escape::escape(legal(value)).replace('\n', "&#10;").replace('\t', "&#9;");
    Attribute { key: quick_xml::name::QName(name.as_bytes()), value: value.into_bytes().into() }
}
