//! The extra arguments of a variadic call, as the x86-64 `va_list` finds them.
//!
//! The list says that its registers are used up, so every argument is taken from the overflow area. There, a
//! structure that was passed in two registers has the layout that it has in memory.

use crate::address::{Region, Window};
use crate::image::width;
use crate::memory::{Bytes, Object, Offset, Origin, width_of};
use crate::{Machine, Stop, Value};
use anabranch_ir::{Argument, Passing};

/// The size of the register save area. A callee may read as much beyond its arguments, as `fcntl` and `syscall` do.
const SAVED_REGISTERS: usize = 176;
const SAVED_GENERAL_REGISTERS: u64 = 48;

impl Machine<'_> {
    pub(super) fn lay_out_extra_arguments(&mut self, arguments: &[Argument]) -> Result<Bytes, Stop> {
        let mut area = Bytes::default();
        for argument in arguments {
            let (value, size) = (self.value(argument.value), argument.bits.bytes() as usize);
            let align = match argument.passing {
                Passing::Lane => 1,
                Passing::Integer => size.next_power_of_two().max(8),
                Passing::Sse { size } => usize::from(size).max(8),
                Passing::Stack => 16,
                Passing::ByValue { align, .. } => (align as usize).max(8),
            };
            let start = area.len().next_multiple_of(align);
            if let Passing::ByValue { size, .. } = argument.passing {
                area.resize(start);
                area.append(&self.copy_out(&value, size.into())?);
            } else {
                area.resize(start + size);
                area.write(start, size, value.resize(width(argument.bits), width_of(size)));
            }
        }
        area.resize(area.len() + SAVED_REGISTERS);
        Ok(area)
    }

    /// Gives the frame that was just pushed its extra arguments, and returns their address.
    pub(crate) fn keep_extra_arguments(&mut self, area: &Bytes) -> u64 {
        let window = self.space.free_window(Region::Stack, self.frame_key());
        let mut object = Object::new(window.base(64), area.len() as u64, Origin::ExtraArguments);
        object.contents.splice(&Offset::Known(0), area);
        self.space.insert(object);
        self.thread.stack.push_local(window, 0);
        self.thread.stack.top.extra_arguments = window;
        window.base(64)
    }

    pub(super) fn start_extra_arguments(&mut self, list: &Value) -> Result<(), Stop> {
        let window = self.thread.stack.top.extra_arguments;
        let area = if window == Window::NULL { 0 } else { window.base(64) };
        let fields = [SAVED_GENERAL_REGISTERS | (SAVED_REGISTERS as u64) << 32, area, area];
        self.write_bytes(list, &fields.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>().into())
    }
}
