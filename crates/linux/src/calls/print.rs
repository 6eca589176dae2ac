//! The C library's request to print a symbolic number without formatting it.

use super::Kernel;
use crate::errno::{Errno, Result, require};
use crate::files::Kind;
use crate::output::Piece;
use crate::printf::NumberFormat;
use anabranch_expr::Width;
use anabranch_machine::Value;
use syscalls::x86_64::Sysno;

impl Kernel<'_, '_> {
    /// Logs the number and returns the length of its text. Returns -1 if the C library must format it.
    pub(super) fn print_number(&mut self, arguments: &[Value; 7]) -> Result<Value> {
        let mut fields = [0; 4];
        for (field, argument) in fields.iter_mut().zip(&arguments[1..]) {
            *field = self.machine.solver.concretize(argument)? as i32;
        }
        let [conversion, flags, width, precision] = fields;
        let number = self.machine.solver.initialized(&arguments[5].expr(Width::W64), "a printed number")?;
        // No number is logged for a format with a `%n`, so only the result of the user's call can show the length.
        let is_printf = |name| ["printf", "fprintf", "vprintf", "vfprintf"].contains(&name);
        let is_length_used = self.counts_transfers()
            || self.machine.users_call().is_none_or(|(name, has_result)| has_result || !is_printf(name));
        let format = NumberFormat::new(conversion as u8, flags as u8, width, precision);
        let Some((format, length)) = format.and_then(|it| Some((it, it.length(&number, is_length_used)?))) else {
            return Ok(u64::MAX.into());
        };
        self.machine.note_effect();
        let open = self.opened(&arguments[0])?;
        let Kind::Output(stream) = self.system.files.get(open.inode).kind else { return Err(Errno::EINVAL.into()) };
        require(open.writes(), Errno::EBADF)?;
        if self.counts_transfers() {
            self.fail_transfer(Sysno::write, (&arguments[0], true), None)?;
            // Where a later write fails is told by the number of bytes before it.
            let count = self.long(&length.clone().into())?;
            self.count_transfer(Sysno::write, &arguments[0], &count.into());
        }
        self.output.push(stream, Piece::Number(format, number), self.system.interactive);
        Ok(length.into())
    }
}
