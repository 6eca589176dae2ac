//! What a path has printed. It is a log outside the guest's memory, and becomes bytes only for a test's input.

use anabranch_expr::{Expr, Model};
use anabranch_machine::{Bytes, List, NumberFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone)]
pub(crate) enum Piece {
    Bytes(Bytes),
    Number(NumberFormat, Expr),
}

#[derive(Clone, Default)]
pub struct Output {
    log: List<(Stream, Piece)>,
    /// Each number counts as one byte.
    length: usize,
}

impl Output {
    pub(crate) fn push(&mut self, stream: Stream, piece: Piece) {
        self.length += if let Piece::Bytes(bytes) = &piece { bytes.len() } else { 1 };
        self.log.push((stream, piece));
    }

    pub(crate) fn len(&self) -> usize {
        self.length
    }

    /// Each write in order, as it comes out on the model's input.
    pub fn render<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (Stream, Vec<u8>)> + 'a {
        self.log.oldest_first().map(|(stream, piece)| match piece {
            Piece::Bytes(bytes) => (*stream, bytes.eval(model)),
            Piece::Number(format, number) => (*stream, format.render(number.eval(model) as u64)),
        })
    }
}
