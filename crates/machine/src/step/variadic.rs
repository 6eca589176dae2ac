//! The extra arguments of a variadic call, as the x86-64 `va_list` finds them.
//!
//! One object holds the register save area, then the offsets that a list starts with, then the overflow area. The
//! registers that hold no argument are restricted, and the object ends with the last argument.

use crate::image::width;
use crate::{Machine, Stop, Value};
use anabranch_ir::{Argument, FuncId, Passing};
use anabranch_memory::Usage;
use anabranch_memory::address::{Region, SizeClass, Window};
use anabranch_memory::{Bytes, Object, Origin, Restriction, width_of};
use std::ops::Range;

/// Where the six general registers end, and where the eight SSE registers do.
const GENERAL_END: usize = 48;
const SSE_END: usize = 176;
const OVERFLOW_START: usize = 192;
/// The functions of the C library that read all the arguments that they may get, and leave it to Linux which count.
const READING_ALL: [&str; 8] = ["syscall", "fcntl", "fcntl64", "ioctl", "prctl", "ptrace", "clone", "ulimit"];
/// How far those may read past the last register.
const SLACK: usize = 64;

pub(super) struct ExtraArguments {
    pub window: Window,
    pub bytes: Bytes,
    pub zones: Vec<(Range<u64>, Restriction)>,
}

/// The next free place in each part.
struct Places {
    general: usize,
    sse: usize,
    overflow: usize,
    /// Where the last argument ended, and so a further lane begins.
    last_end: usize,
}

impl Places {
    fn take(&mut self, argument: &Argument) -> usize {
        let size = argument.bits.bytes() as usize;
        let bump = |next: &mut usize, step: usize| std::mem::replace(next, *next + step);
        let mut on_stack = |size: usize, align: usize| {
            self.overflow = self.overflow.next_multiple_of(align.max(8));
            bump(&mut self.overflow, size)
        };
        let start = match argument.passing {
            Passing::Lane => self.last_end,
            Passing::Integer | Passing::Signed if self.general + size <= GENERAL_END => {
                bump(&mut self.general, size.next_multiple_of(8))
            }
            Passing::Integer | Passing::Signed => on_stack(size, size.next_power_of_two()),
            Passing::Sse { size: ..=16 } if self.sse < SSE_END => bump(&mut self.sse, 16),
            Passing::Sse { size } => on_stack(size.into(), size.into()),
            Passing::Stack => on_stack(16, 16),
            Passing::ByValue { size, align } => on_stack(size as usize, align as usize),
        };
        self.last_end = start + size;
        start
    }
}

impl Machine<'_> {
    /// The named arguments only use up registers.
    pub(super) fn lay_out_extra_arguments(
        &mut self,
        callee: FuncId,
        arguments: &[Argument],
    ) -> Result<ExtraArguments, Stop> {
        let function = &self.image.program.functions[callee];
        let named = self.image.program.signatures[function.signature].parameters.len();
        let (named, extra) = arguments.split_at(named.min(arguments.len()));
        let mut places = Places { general: 0, sse: GENERAL_END, overflow: OVERFLOW_START, last_end: 0 };
        for argument in named {
            places.take(argument);
        }
        let first_extra = places.overflow.next_multiple_of(8);
        let mut area = Bytes::zeros(OVERFLOW_START);
        area.write(SSE_END, 8, (places.general as u64 | (places.sse as u64) << 32).into());
        area.write(SSE_END + 8, 8, (first_extra as u64).into());
        for argument in extra {
            let (start, value, size) =
                (places.take(argument), self.value(argument.value), argument.bits.bytes() as usize);
            area.resize(area.len().max(places.overflow).max(start + size));
            match argument.passing {
                Passing::ByValue { size, .. } => area.splice(start, &self.copy_out(&value, size.into())?),
                _ => area.write(start, size, value.resize(width(argument.bits), width_of(size))),
            }
        }
        let reads_all = !function.user && READING_ALL.contains(&self.image.name(callee));
        area.resize(area.len().max(first_extra).next_multiple_of(8) + if reads_all { SLACK } else { 0 });
        let unused = [places.general..GENERAL_END, places.sse..SSE_END].into_iter().filter(|_| !reads_all);
        let zones = unused.map(|it| (it.start as u64..it.end as u64, Restriction::NotPassed)).collect();
        Ok(ExtraArguments { window: self.extra_arguments_window(&area)?, bytes: area, zones })
    }

    pub(crate) fn extra_arguments_window(&self, area: &Bytes) -> Result<Window, Stop> {
        let class = SizeClass::of(area.len() as u64, 64);
        self.space.free_window(Region::Stack, class, self.frame_key()).ok_or_else(crate::builtins::no_window)
    }

    /// Gives the frame that was just pushed its extra arguments, and returns their address.
    pub(crate) fn keep_extra_arguments(
        &mut self,
        window: Window,
        area: &Bytes,
        zones: &[(Range<u64>, Restriction)],
    ) -> u64 {
        let mut object = Object::holding(window.base(64), area, Origin::ExtraArguments);
        zones.iter().for_each(|(zone, restriction)| object.zones.set(zone.clone(), Some(*restriction)));
        self.space.insert(object);
        self.thread.stack.push_local(window, Usage::default());
        self.thread.stack.top.extra_arguments = window;
        window.base(64)
    }

    pub(super) fn start_extra_arguments(&mut self, list: &Value) -> Result<(), Stop> {
        let window = self.thread.stack.top.extra_arguments;
        let area = if window == Window::NULL { 0 } else { window.base(64) };
        let [offsets, first_extra] = [0, 8].map(|at| self.peek(area + SSE_END as u64 + at, 8).unwrap_or(0) as u64);
        let fields = [offsets, area + first_extra, area];
        self.write_bytes(list, &fields.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>().into())
    }
}
