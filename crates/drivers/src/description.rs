//! What `--param` takes: a plain kind of value, or a container of such, as in `list[str:3]:2` and `{x: int, y: int}|none`.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// The greatest size of an object that a harness makes.
pub const MOST_BYTES: usize = 1 << 16;
/// The elements of a container, unless its description says how many, and the most that it can say.
const ELEMENTS: u32 = 3;
const MOST_ELEMENTS: u32 = 255;
const DEEPEST: usize = 16;
/// Each container, with the number of types between its brackets if that is fixed.
const CONTAINERS: [(&str, Option<usize>); 4] =
    [("list", Some(1)), ("set", Some(1)), ("dict", Some(2)), ("tuple", None)];

/// A kind of value that has no parts. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Param {
    Auto,
    Int,
    Bool,
    Float,
    Bytes(u32),
    Str(u32),
    Unicode(u32),
    Buffer(u32),
    Length,
    Object,
    Null,
}

const PLAIN: [Param; 7] =
    [Param::Auto, Param::Int, Param::Bool, Param::Float, Param::Length, Param::Object, Param::Null];
const SIZED: [fn(u32) -> Param; 4] = [Param::Bytes, Param::Str, Param::Unicode, Param::Buffer];

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase().replace('(', ":").replace(')', ""))
    }
}

impl FromStr for Param {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = text.split_once(':').and_then(|(_, size)| size.parse::<u32>().ok());
        if size.is_some_and(|size| size as usize > MOST_BYTES) {
            return Err(format!("the size can be at most {MOST_BYTES}"));
        }
        let mut all = PLAIN.into_iter().chain(size.into_iter().flat_map(|size| SIZED.map(|make| make(size))));
        all.find(|param| param.to_string() == text)
            .ok_or_else(|| "choose from: int, bool, float, bytes:N, str:N, unicode:N, buffer:N, length, object, null, auto, list[T]:N, set[T]:N, dict[K, V]:N, tuple[A, B], {NAME: T}, A|B, none".into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Description {
    Plain(Param),
    /// `kind` is that of a container, or `record`, `union` or `none`. Only the parts of a record have names.
    Nested {
        kind: String,
        most: u32,
        parts: Vec<(String, Description)>,
    },
}

impl Description {
    /// All of them, if none is nested. An error says which is.
    pub fn plain(all: &[Self]) -> Result<Vec<Param>, String> {
        let plain = |it: &Self| match it {
            Self::Plain(param) => Ok(*param),
            nested => {
                Err(format!("`--param {nested}` is not for C or C++, where the type gives the shape; use `auto`"))
            }
        };
        all.iter().map(plain).collect()
    }

    /// The plain kinds in it.
    pub fn leaves(&self) -> Vec<Param> {
        match self {
            Self::Plain(param) => vec![*param],
            Self::Nested { parts, .. } => parts.iter().flat_map(|(_, part)| part.leaves()).collect(),
        }
    }

    /// For a script's driver: its kind, its bound and the number of its parts, and then each part after its name.
    pub fn in_prefix_order(&self) -> String {
        match self {
            Self::Plain(param) => {
                let text = param.to_string();
                let (kind, most) = text.split_once(':').unwrap_or((&text, "0"));
                format!("{kind},{most},0")
            }
            Self::Nested { kind, most, parts } => {
                let each = parts.iter().map(|(name, part)| format!(",{name},{}", part.in_prefix_order()));
                format!("{kind},{most},{}{}", parts.len(), each.collect::<String>())
            }
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Nested { kind, most, parts } = self else { return self.leaves()[0].fmt(f) };
        let spell =
            |(name, part): &(String, Self)| if name.is_empty() { part.to_string() } else { format!("{name}: {part}") };
        let parts: Vec<_> = parts.iter().map(spell).collect();
        match kind.as_str() {
            "none" => f.write_str(kind),
            "union" => f.write_str(&parts.join("|")),
            "record" => write!(f, "{{{}}}", parts.join(", ")),
            "tuple" => write!(f, "tuple[{}]", parts.join(", ")),
            _ => write!(f, "{kind}[{}]:{most}", parts.join(", ")),
        }
    }
}

impl FromStr for Description {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser(text);
        let description = parser.union(0)?;
        if parser.0.trim().is_empty() { Ok(description) } else { Err(format!("`{}` is left over", parser.0.trim())) }
    }
}

/// The text that is still to be read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, sign: char) -> bool {
        self.0.trim_start().strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<(), String> {
        if self.eat(sign) { Ok(()) } else { Err(format!("a `{sign}` is missing before `{}`", self.0.trim())) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let word;
        (word, self.0) =
            text.split_at(text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len()));
        word
    }

    fn union(&mut self, depth: usize) -> Result<Description, String> {
        if depth > DEEPEST {
            return Err(format!("it can be nested at most {DEEPEST} deep"));
        }
        let mut parts = vec![(String::new(), self.atom(depth)?)];
        while self.eat('|') {
            parts.push((String::new(), self.atom(depth)?));
        }
        Ok(if parts.len() == 1 {
            parts.remove(0).1
        } else {
            Description::Nested { kind: "union".into(), most: 0, parts }
        })
    }

    fn parts(&mut self, end: char, depth: usize) -> Result<Vec<(String, Description)>, String> {
        let mut parts = Vec::new();
        while !self.eat(end) {
            if !parts.is_empty() {
                self.expect(',')?;
            }
            let name = if end == '}' { self.word() } else { "" };
            if end == '}' && (name.is_empty() || !self.eat(':')) {
                return Err("a field is written as `NAME: TYPE`".into());
            }
            parts.push((name.to_owned(), self.union(depth + 1)?));
        }
        Ok(parts)
    }

    fn atom(&mut self, depth: usize) -> Result<Description, String> {
        let nested = |kind: &str, most, parts| Description::Nested { kind: kind.to_owned(), most, parts };
        if self.eat('{') {
            return Ok(nested("record", 0, self.parts('}', depth)?));
        }
        let word = self.word();
        let Some((_, count)) = CONTAINERS.into_iter().find(|&(name, _)| name == word) else {
            let text = if self.eat(':') { format!("{word}:{}", self.word()) } else { word.to_owned() };
            return if text == "none" { Ok(nested(word, 0, Vec::new())) } else { text.parse().map(Description::Plain) };
        };
        self.expect('[')?;
        let parts = self.parts(']', depth)?;
        if let Some(count) = count.filter(|&count| count != parts.len()) {
            return Err(format!("`{word}` takes {count} type(s) between its brackets"));
        }
        let most = if count.is_some() && self.eat(':') { self.word().parse().ok() } else { Some(ELEMENTS) };
        let most = most.filter(|&most| most <= MOST_ELEMENTS);
        Ok(nested(word, most.ok_or_else(|| format!("a `{word}` can have at most {MOST_ELEMENTS} elements"))?, parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_as_it_is_written() {
        for text in ["str:3", "list[int|none]:2", "{x: tuple[int, bool], y: dict[str:1, set[float]:0]:4}|none"] {
            assert_eq!(text.parse::<Description>().unwrap().to_string(), text);
        }
        let record = "{ x:list[str:2] }".parse::<Description>().unwrap();
        assert_eq!(record.in_prefix_order(), "record,0,1,x,list,3,1,,str,2,0");
        for text in ["", "list", "list[int", "dict[int]", "{int}", "list[int]:256", "int int", &"list[".repeat(99_999)]
        {
            assert!(text.parse::<Description>().is_err());
        }
    }
}
