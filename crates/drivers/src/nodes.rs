//! The form in which a generated harness tells the shape of a value, in every language.
//!
//! A value is a sequence of nodes in prefix order. For an argument each node is one symbolic input, and for a report it
//! is a label, a zero, a size of four bytes and so many bytes. A label is [`MARK`], a tag, the name of the part, and
//! after a second mark the name of a type.
//!
//! | Tag | Node |
//! |---|---|
//! | `i`, `u`, `b`, `f`, `c` | A signed or unsigned integer, a truth value, a float, a character |
//! | `e` | An enumerator. The type lists each as `NAME=VALUE` |
//! | `y`, `s`, `z` | Bytes, a text, and a text that ends at its first zero |
//! | `0`, `_`, `=` | A null value, one that is not known, and a constant |
//! | `[`, `m`, `{`, `*`, `(`, `o` | Each opens a composite, in the order of [`FORMS`]. `)` closes it |
//! | `#` | How much of the next parts with these names counts: the bytes, modulo the number in place of the type |
//! | `l`, `+` | The length of the part that the type names, and a pointer to its end |
//! | `?`, `<`, `>` | A choice, and the start and the end of calls that prepare an object. None is a part |
//!
//! A limit lets a harness make all that a value could have without a fork, so a part that is never read costs no path.

use anabranch_results::{Composite, Form, Input, Value};

pub const MARK: char = '\x1f';
const FORMS: [(char, Form); 6] = [
    ('[', Form::List),
    ('m', Form::Map),
    ('{', Form::Record),
    ('*', Form::Pointer),
    ('(', Form::Call),
    ('o', Form::Object),
];
/// JSON's readers refuse what is nested much deeper.
const DEEPEST: usize = 48;

pub enum Node {
    Leaf(Input),
    Open(String, Composite),
    Close,
    Limit(Vec<String>, usize),
    /// The name of the part, and that of the other one.
    Length(String, String),
    End(String, String),
    Choice,
}

fn unsigned(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

fn signed(bytes: &[u8]) -> i128 {
    let spare = 128 - 8 * bytes.len().clamp(1, 16);
    (unsigned(bytes) << spare) as i128 >> spare
}

impl Node {
    /// `None` if the label is not that of a node.
    pub fn read(label: &str, bytes: &[u8]) -> Option<Self> {
        let mut letters = label.strip_prefix(MARK)?.chars();
        let tag = letters.next()?;
        let (name, of) = letters.as_str().split_once(MARK).unwrap_or((letters.as_str(), ""));
        if let Some((_, form)) = FORMS.into_iter().find(|&(opening, _)| opening == tag) {
            return Some(Self::Open(name.to_owned(), Composite { form, of: of.to_owned(), parts: Vec::new() }));
        }
        let value = match tag {
            ')' => return Some(Self::Close),
            '#' => {
                let count = unsigned(bytes).checked_rem(of.parse().ok()?)? as usize;
                return Some(Self::Limit(name.split(',').map(str::to_owned).collect(), count));
            }
            'l' => return Some(Self::Length(name.to_owned(), of.to_owned())),
            '+' => return Some(Self::End(name.to_owned(), of.to_owned())),
            'i' => Value::integer(signed(bytes)),
            'u' => Value::Int { negative: false, magnitude: unsigned(bytes) },
            'b' => Value::Bool(unsigned(bytes) & 1 == 1),
            'f' if bytes.len() == 4 => Value::Single(unsigned(bytes) as u32),
            'f' => Value::Float(unsigned(bytes) as u64),
            'c' => Value::Char(unsigned(bytes) as u32),
            'e' => {
                let is_it = |value: &str| {
                    value.parse::<i128>().is_ok_and(|it| it == signed(bytes) || it as u128 == unsigned(bytes))
                };
                let named = of.split(';').filter_map(|it| it.rsplit_once('=')).find(|(_, value)| is_it(value));
                named.map_or(Value::integer(signed(bytes)), |(name, _)| Value::constant(name))
            }
            'y' => Value::Bytes(bytes.to_vec()),
            's' => Value::Str(bytes.to_vec()),
            'z' => Value::Str(bytes.iter().copied().take_while(|&byte| byte != 0).collect()),
            '0' => Value::Null,
            '_' => Value::Unknown,
            '=' if bytes.is_empty() => Value::constant(of),
            '=' => Value::constant(String::from_utf8_lossy(bytes)),
            _ => return Some(Self::Choice),
        };
        Some(Self::Leaf(Input::of(name, value)))
    }
}

/// The parts of a composite that is still open.
#[derive(Default)]
struct Group {
    head: Option<(String, Composite)>,
    parts: Vec<Input>,
    limits: Vec<(String, usize)>,
    /// The parts that follow from another one, with its name and whether they point to its end.
    dependent: Vec<(usize, String, bool)>,
}

fn length(value: &Value) -> usize {
    match value {
        Value::Bytes(bytes) | Value::Str(bytes) => bytes.len(),
        Value::Composite(composite) => composite.parts.len(),
        _ => 0,
    }
}

impl Group {
    fn push(&mut self, mut part: Input) {
        if let Some(at) = self.limits.iter().position(|(name, _)| *name == part.name) {
            match (self.limits.swap_remove(at).1, &mut part.value) {
                (count, Value::Bytes(bytes) | Value::Str(bytes)) => bytes.truncate(count),
                (0, Value::Composite(Composite { form: Form::Pointer, .. })) => part.value = Value::Null,
                (count, Value::Composite(composite)) => composite.parts.truncate(count),
                _ => {}
            }
        }
        self.parts.push(part);
    }

    fn finish(mut self) -> Vec<Input> {
        for (at, other, is_end) in self.dependent {
            let count = self.parts.iter().find(|it| it.name == other).map_or(0, |it| length(&it.value));
            let count = Value::integer(count as i128);
            // A pointer that has only a number as its part points so far into its neighbour.
            let end = |count| Value::composite(Form::Constant, "+", vec![Input::of(other, count)]);
            self.parts[at].value = if is_end { end(count) } else { count };
        }
        self.parts
    }
}

/// The values of a sequence. What is still open at its end is closed there, since a path can end while a value is made.
pub fn values(nodes: impl IntoIterator<Item = Node>) -> Vec<Input> {
    fn close(outer: &mut Vec<Group>, group: &mut Group) -> Option<()> {
        let mut inner = std::mem::replace(group, outer.pop()?);
        let (name, head) = inner.head.take()?;
        let value = Value::Composite(Composite { parts: inner.finish(), ..head });
        group.push(Input::of(name, if outer.len() < DEEPEST { value } else { Value::Unknown }));
        Some(())
    }
    let (mut outer, mut group) = (Vec::new(), Group::default());
    for node in nodes {
        let is_end = matches!(node, Node::End(..));
        match node {
            Node::Leaf(part) => group.push(part),
            Node::Open(name, head) => {
                outer.push(std::mem::replace(&mut group, Group { head: Some((name, head)), ..Group::default() }));
            }
            Node::Close => drop(close(&mut outer, &mut group)),
            Node::Limit(names, count) => group.limits.extend(names.into_iter().map(|name| (name, count))),
            Node::Length(name, other) | Node::End(name, other) => {
                group.dependent.push((group.parts.len(), other, is_end));
                group.parts.push(Input::of(name, Value::Unknown));
            }
            Node::Choice => {}
        }
    }
    while close(&mut outer, &mut group).is_some() {}
    group.finish()
}

/// The values of a harness's report.
pub fn report(mut bytes: &[u8]) -> Vec<Input> {
    values(std::iter::from_fn(|| {
        let (label, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let (size, rest) = rest[1..].split_first_chunk()?;
        let content;
        (content, bytes) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        Node::read(&String::from_utf8_lossy(label), content)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_cuts_its_part_and_gives_the_length() {
        let nodes: [(&str, &[u8]); 9] = [
            ("{s|slice", b""),
            ("#data|9", &[11]),
            ("llength|data", b""),
            ("ydata", b"abcdefgh"),
            ("#next|2", &[4]),
            ("*next|int", b""),
            ("i", &[0xff]),
            (")", b""),
            ("ekind|A=1;B=-2", &[0xfe]),
        ];
        let nodes = nodes.map(|(label, bytes)| Node::read(&format!("|{label}").replace('|', "\x1f"), bytes).unwrap());
        let parts = vec![
            Input::of("length", Value::integer(2)),
            Input::new("data", "ab"),
            Input::of("next", Value::Null),
            Input::of("kind", Value::constant("B")),
        ];
        assert_eq!(values(nodes), [Input::of("s", Value::composite(Form::Record, "slice", parts))]);
    }
}
