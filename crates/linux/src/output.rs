//! What a path has printed. It is a log outside the guest's memory, and becomes bytes only for a test's input.

use crate::printf::NumberFormat;
use anabranch_expr::{Evaluator, Expr, Model};
use anabranch_machine::Bytes;
use anabranch_pack::Pack;
use anabranch_persistent::List;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Pack)]
pub(crate) enum Piece {
    Bytes(Bytes),
    Number(NumberFormat, Expr),
}

#[derive(Clone, Pack)]
enum Entry {
    Write(Stream, Piece),
    /// Joins the logs of two merged states. The first was written if the condition holds.
    Choice(Expr),
}

#[derive(Clone, Default, Pack)]
pub struct Output {
    log: List<Entry>,
    /// The most on any input. Each number counts as one byte.
    length: usize,
}

impl Output {
    /// A test makes no claim about standard error, so that is only counted unless it is `shown`.
    pub(crate) fn push(&mut self, stream: Stream, piece: Piece, shown: bool) {
        self.length += if let Piece::Bytes(bytes) = &piece { bytes.len() } else { 1 };
        if shown || stream == Stream::Stdout {
            self.log.push(Entry::Write(stream, piece));
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn merge_from(&mut self, other: &Output, selector: &Expr) {
        self.length = self.length.max(other.length);
        if !self.log.is(&other.log) {
            self.log.join(Entry::Choice(selector.clone()), other.log.clone());
        }
    }

    /// Each write in order, as it comes out on the model's input.
    pub fn render<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (Stream, Vec<u8>)> + 'a {
        let mut evaluator = Evaluator::new(model);
        let entries = self.log.route(|entry| matches!(entry, Entry::Choice(first) if !evaluator.holds(first)));
        entries.collect::<Vec<_>>().into_iter().rev().filter_map(|entry| match entry {
            Entry::Write(stream, Piece::Bytes(bytes)) => Some((*stream, bytes.eval(model))),
            Entry::Write(stream, Piece::Number(format, number)) => {
                Some((*stream, format.render(number.eval(model) as u64)))
            }
            Entry::Choice(_) => None,
        })
    }
}
