//! An input as the fuzzer changes it: a list of fields, each a run of bytes whose length may be free. Encoding puts the
//! lengths where the program expects them, so a mutation never has to know.

use super::Input;
use crate::options::Options;
use anabranch_expr::Model;
use anabranch_linux::Layout;
use anabranch_machine::{Length, Path};

/// Stdin grows to so many bytes at most, unless a seed is longer.
const LONGEST_STDIN: usize = 4096;
/// Beyond so many fields, a harness's objects are joined.
const MOST_FIELDS: usize = 16;

#[derive(Clone, Copy)]
enum Encoding {
    /// It always has its greatest length.
    Exact,
    /// Zeros fill its room.
    Terminated,
    /// It is all of stdin.
    Stdin,
    /// The number of elements comes first, as a generated harness with this bound reads it.
    Counted { most: usize },
    /// Four bytes say how many elements its room has to spare, as an interpreter reads it.
    Padded { is_text: bool },
}

#[derive(Clone)]
pub struct Field {
    pub bytes: Vec<u8>,
    /// In bytes.
    pub longest: usize,
    element: usize,
    encoding: Encoding,
}

#[derive(Clone)]
pub struct Fields {
    pub initial: u32,
    pub all: Vec<Field>,
}

impl Field {
    fn exact(bytes: Vec<u8>) -> Self {
        Self { longest: bytes.len(), bytes, element: 1, encoding: Encoding::Exact }
    }

    fn padded(mut bytes: Vec<u8>, element: usize, is_text: bool) -> Self {
        let Some(&spare) = bytes.first_chunk() else { return Self::exact(bytes) };
        bytes.drain(..4);
        let longest = bytes.len();
        bytes.truncate(longest.saturating_sub(u32::from_le_bytes(spare) as usize * element));
        Self { bytes, longest, element, encoding: Encoding::Padded { is_text } }
    }

    /// The bytes of a letter, if it is a script's text.
    pub fn letter_width(&self) -> Option<usize> {
        matches!(self.encoding, Encoding::Padded { is_text: true }).then_some(self.element)
    }

    /// After a mutation, which may have left any length.
    pub fn fit(&mut self) {
        let length = if let Encoding::Exact = self.encoding { self.longest } else { self.bytes.len() };
        self.bytes.resize(length.next_multiple_of(self.element).min(self.longest), 0);
    }
}

impl Fields {
    /// Those that a run has asked for. `lengths` are the ones that its harness has chosen.
    pub fn of_run(input: &Input, (layout, path, lengths): (&Layout, &Path, &[Length]), options: &Options) -> Self {
        let mut all = Vec::new();
        for room in layout.symbolic_arguments.iter().chain(layout.variables.iter().map(|it| &it.1)) {
            let bytes = path.values(room.clone()).into_iter().take_while(|&byte| byte != 0).collect();
            all.push(Field { bytes, longest: room.len(), element: 1, encoding: Encoding::Terminated });
        }
        let stdin = Field::exact(path.values(layout.stdin.clone()));
        all.push(match input.stdin {
            Some(_) => Field { longest: stdin.longest.max(LONGEST_STDIN), encoding: Encoding::Stdin, ..stdin },
            None => stdin,
        });
        all.extend(layout.files.iter().map(|(_, numbers)| Field::exact(path.values(numbers.clone()))));
        let mut objects = path.inputs.oldest_first();
        while let Some(object) = objects.next() {
            let bytes = path.values(object.bytes.clone());
            let length = lengths.iter().find(|it| it.first == object.bytes.start && !bytes.is_empty());
            let kind = object.name.split(['(', '=', ':']).next();
            let text = options.script.iter().flat_map(|it| &it.texts).find(|(name, _)| Some(&**name) == kind);
            let is_crowded = all.len() >= MOST_FIELDS;
            match (length, text, all.last_mut()) {
                (Some(&Length { most, limit, element, .. }), ..) => {
                    let (most, element) = (most as usize, element.max(1) as usize);
                    let is_long = bytes == [u8::MAX] && most < 255;
                    let bytes = objects.nth(is_long.into()).map(|it| path.values(it.bytes.clone())).unwrap_or_default();
                    all.push(Field {
                        bytes,
                        longest: limit as usize * element,
                        element,
                        encoding: Encoding::Counted { most },
                    });
                }
                (_, Some(&(_, element)), _) => all.push(Field::padded(bytes, element, kind != Some("bytes"))),
                (.., Some(last @ Field { encoding: Encoding::Exact, .. })) if is_crowded => {
                    last.longest += bytes.len();
                    last.bytes.extend(bytes);
                }
                _ => all.push(Field::exact(bytes)),
            }
        }
        all.retain(|field| field.longest > 0 || !matches!(field.encoding, Encoding::Exact));
        Self { initial: input.initial, all }
    }

    pub fn has_text(&self) -> bool {
        self.all.iter().any(|field| field.letter_width().is_some())
    }

    /// The index of one to mutate. A text has more to find than the numbers and choices beside it, so it comes more often.
    pub fn some_field(&self, rng: &mut fastrand::Rng) -> Option<usize> {
        let is_text = |&index: &usize| self.all[index].letter_width().is_some();
        if self.has_text() && rng.u8(..4) > 0 {
            return std::iter::repeat_with(|| rng.usize(..self.all.len())).find(is_text);
        }
        rng.choice(0..self.all.len())
    }

    pub fn len(&self) -> usize {
        self.all.iter().map(|field| field.bytes.len()).sum()
    }

    /// The same input with so many more bytes in its last field, if that has room for any.
    pub fn extended(&self, count: usize) -> Option<Self> {
        let mut longer = self.clone();
        let last = longer.all.last_mut().filter(|last| last.bytes.len() < last.longest)?;
        last.bytes.extend((0..count).map(|index| b'a' + (index % 26) as u8));
        last.fit();
        Some(longer)
    }

    pub fn encode(&self) -> Input {
        let (mut flat, mut stdin) = (Vec::with_capacity(self.len() + 8), None);
        for Field { bytes, longest, element, encoding } in &self.all {
            match *encoding {
                Encoding::Stdin => stdin = Some(bytes.len() as u32),
                Encoding::Counted { most } => {
                    flat.extend(anabranch_drivers::encode_length(most, bytes.len() / element).concat())
                }
                Encoding::Padded { .. } => flat.extend((((longest - bytes.len()) / element) as u32).to_le_bytes()),
                Encoding::Exact | Encoding::Terminated => {}
            }
            flat.extend_from_slice(bytes);
            if let Encoding::Terminated | Encoding::Padded { .. } = encoding {
                flat.resize(flat.len() + longest - bytes.len(), 0);
            }
        }
        Input { initial: self.initial, stdin, model: Model::from_bytes(&flat) }
    }
}
