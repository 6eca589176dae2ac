//! The meaning of each x86-64 instruction, as IR. The processor is x86-64-v2: the integer instructions, the x87, MMX, and
//! SSE up to 4.2.
//!
//! The general registers are values of the IR. A flag is computed only where it is read. All other registers lie in the
//! thread's [register file](register_file), and are cached within a run of code.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod lift;
pub mod register_file;
pub mod single;
mod term;

pub use iced_x86 as iced;
pub use lift::{Context, FLAGS, Flow, Lifter, State, relane};
pub use term::{Code, Term};

use iced_x86::{Decoder, DecoderError, DecoderOptions, FastFormatter, Instruction};

pub const LONGEST_INSTRUCTION: usize = 15;

/// `None` if the bytes end before the instruction does.
pub fn decode(bytes: &[u8], address: u64) -> Option<Instruction> {
    let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    let instruction = decoder.decode();
    (decoder.last_error() != DecoderError::NoMoreBytes).then_some(instruction)
}

/// In Intel's syntax.
pub fn disassemble(instruction: &Instruction) -> String {
    let (mut formatter, mut text) = (FastFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);
    formatter.format(instruction, &mut text);
    text
}
