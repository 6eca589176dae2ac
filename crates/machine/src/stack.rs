//! A thread's call stack. Its deep part is frozen and shared, so that a fork copies only the top.

use crate::Value;
use anabranch_ir::{Body, FuncId, Pc};
use anabranch_memory::address::{STACKS, Window};
use anabranch_memory::{Frame, Usage};
use anabranch_pack::Pack;
use anabranch_persistent::List;

/// How many frames are frozen or thawed at once.
const SEGMENT: usize = 8;
/// The size of the first thread's stack, unless the program changes it.
const DEFAULT_LIMIT: u64 = 8 << 20;
/// The bytes of a stack are counted in 32 bits, so a larger one counts as having this size.
const GREATEST_LIMIT: u64 = 1 << 31;

#[derive(Clone, Default, Pack)]
struct Segment {
    frames: Vec<Frame>,
    registers: Vec<Value>,
    locals: Vec<(Window, Usage)>,
}

#[derive(Clone, Pack)]
pub struct Stack {
    /// The next instruction of the top frame.
    pub pc: Pc,
    pub top: Frame,
    /// The number of frames below the top one.
    pub depth: u32,
    /// The address that the stack grows down from, and its size.
    pub start: u64,
    limit: u64,
    /// The frames below the top one, with the registers and locals of the top one as well.
    active: Segment,
    frozen: List<Segment>,
}

impl Stack {
    pub fn new(function: FuncId, body: &Body) -> Self {
        let top = Frame::first(function, body.start, body.registers);
        let active = Segment { registers: vec![Value::ZERO; body.registers as usize], ..Segment::default() };
        Self { pc: body.start, top, depth: 0, start: STACKS.end, limit: DEFAULT_LIMIT, active, frozen: List::default() }
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn set_limit(&mut self, bytes: u64) {
        self.limit = bytes.min(GREATEST_LIMIT);
    }

    #[inline(always)]
    pub fn registers(&self) -> &[Value] {
        &self.active.registers[self.active.registers.len() - self.top.registers as usize..]
    }

    #[inline(always)]
    pub fn registers_mut(&mut self) -> &mut [Value] {
        let base = self.active.registers.len() - self.top.registers as usize;
        &mut self.active.registers[base..]
    }

    /// Whether so much more surely fits.
    #[inline(always)]
    pub fn has_room(&self, more: Usage) -> bool {
        u64::from(self.top.usage.most) + u64::from(more.most) <= self.limit
    }

    /// Calls a function from `self.pc`. Returns the caller's registers, and the callee's to put the parameters in.
    #[inline(always)]
    pub fn push(&mut self, function: FuncId, body: &Body) -> (&[Value], &mut [Value]) {
        let callee = self.top.callee(function, body, self.pc);
        self.pc = body.start;
        self.push_frame(callee)
    }

    #[inline(always)]
    pub fn push_frame(&mut self, callee: Frame) -> (&[Value], &mut [Value]) {
        let caller = std::mem::replace(&mut self.top, callee);
        self.active.frames.push(caller);
        self.depth += 1;
        let registers = &mut self.active.registers;
        let base = registers.len();
        registers.resize_with(base + callee.registers as usize, || Value::ZERO);
        let (callers, callee) = registers.split_at_mut(base);
        (&callers[base - caller.registers as usize..], callee)
    }

    /// Ends the top frame, whose locals must have ended, and stands at the call that made it.
    #[inline(always)]
    pub fn pop(&mut self) {
        let registers = &mut self.active.registers;
        registers.truncate(registers.len() - self.top.registers as usize);
        self.pc = self.top.call;
        if self.active.frames.is_empty() {
            self.thaw();
        }
        if let Some(caller) = self.active.frames.pop() {
            self.top = caller;
            self.depth -= 1;
        }
    }

    /// The function that the top frame returns to, unless its frame is frozen or was interrupted.
    #[inline(always)]
    pub fn plain_caller(&self) -> Option<FuncId> {
        self.active.frames.last().filter(|_| !self.top.interrupts).map(|frame| frame.function)
    }

    /// The registers of the [plain caller](Self::plain_caller), and those of the top frame.
    pub fn last_two_frames(&mut self) -> (&mut [Value], &[Value]) {
        let Segment { frames, registers, .. } = &mut self.active;
        let base = registers.len() - self.top.registers as usize;
        let (callers, own) = registers.split_at_mut(base);
        (&mut callers[base - frames.last().map_or(0, |it| it.registers as usize)..], own)
    }

    pub fn push_local(&mut self, window: Window, usage: Usage) {
        self.active.locals.push((window, usage));
        self.top.locals += 1;
        self.top.usage = self.top.usage.plus(usage);
    }

    pub fn pop_local(&mut self) -> Option<Window> {
        self.top.locals = self.top.locals.checked_sub(1)?;
        let ((window, freed), Usage { least, most }) = (self.active.locals.pop()?, self.top.usage);
        self.top.usage = Usage { least: least.saturating_sub(freed.least), most: most.saturating_sub(freed.most) };
        Some(window)
    }

    /// The frames from the top down, each with the instruction that it stands at.
    pub fn frames(&self) -> impl Iterator<Item = (&Frame, Pc)> {
        let segments = std::iter::once(&self.active).chain(self.frozen.newest_first());
        let frames = std::iter::once(&self.top).chain(segments.flat_map(|segment| segment.frames.iter().rev()));
        frames.scan(self.pc, |pc, frame| Some((frame, std::mem::replace(pc, frame.call))))
    }

    /// The registers of all frames, from the last of the top frame down.
    pub fn all_registers(&self) -> impl Iterator<Item = &Value> {
        std::iter::once(&self.active)
            .chain(self.frozen.newest_first())
            .flat_map(|segment| segment.registers.iter().rev())
    }

    /// The registers of each frame, from the top down.
    pub fn registers_by_frame(&self) -> impl Iterator<Item = &[Value]> {
        let mut segments = std::iter::once(&self.active).chain(self.frozen.newest_first());
        let mut rest: &[Value] = &[];
        self.frames().map(move |(frame, _)| {
            while rest.len() < frame.registers as usize
                && let Some(segment) = segments.next()
            {
                rest = &segment.registers;
            }
            let own;
            (rest, own) = rest.split_at(rest.len() - frame.registers as usize);
            own
        })
    }

    /// The registers of the frame at a depth.
    pub fn registers_at(&mut self, depth: u32) -> &mut [Value] {
        let above = (self.depth - depth) as usize;
        while above > self.active.frames.len()
            && let Some(mut segment) = self.frozen.pop()
        {
            segment.frames.append(&mut self.active.frames);
            segment.registers.append(&mut self.active.registers);
            segment.locals.append(&mut self.active.locals);
            self.active = segment;
        }
        let (mut start, mut end) = (self.active.registers.len(), 0);
        for (frame, _) in self.frames().take(above + 1) {
            (start, end) = (start - frame.registers as usize, start);
        }
        &mut self.active.registers[start..end]
    }

    /// Whether the two differ in nothing but their registers, and no signal handler runs.
    pub fn has_shape_of(&self, other: &Stack) -> bool {
        (self.pc, self.depth, self.limit) == (other.pc, other.depth, other.limit)
            && self.frames().zip(other.frames()).all(|(ours, theirs)| ours == theirs && !ours.0.interrupts)
            && self.all_locals().eq(other.all_locals())
    }

    pub fn all_locals(&self) -> impl Iterator<Item = &(Window, Usage)> {
        std::iter::once(&self.active).chain(self.frozen.newest_first()).flat_map(|segment| segment.locals.iter().rev())
    }

    /// Moves all but the top few frames to where clones share them.
    pub fn freeze(&mut self) {
        if self.active.frames.len() < 2 * SEGMENT {
            return;
        }
        let Segment { frames, registers, locals } = &mut self.active;
        let deep = (frames.len() / SEGMENT - 1) * SEGMENT;
        let (mut rest_registers, mut rest_locals) =
            (std::mem::take(registers).into_iter(), std::mem::take(locals).into_iter());
        for chunk in frames[..deep].chunks(SEGMENT) {
            self.frozen.push(Segment {
                frames: chunk.to_vec(),
                registers: rest_registers
                    .by_ref()
                    .take(chunk.iter().map(|frame| frame.registers as usize).sum())
                    .collect(),
                locals: rest_locals.by_ref().take(chunk.iter().map(|frame| frame.locals as usize).sum()).collect(),
            });
        }
        *frames = frames[deep..].to_vec();
        registers.extend(rest_registers);
        locals.extend(rest_locals);
    }

    #[cold]
    fn thaw(&mut self) {
        self.active = self.frozen.pop().unwrap_or_default();
    }
}
