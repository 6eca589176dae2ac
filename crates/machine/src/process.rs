//! A process: its memory and its running thread, and how both look when a program starts.

use crate::concurrency::{Participant, Sharing};
use crate::float_environment::FloatEnvironment;
use crate::signals::Handling;
use crate::stack::Stack;
use crate::{Image, Value};
use anabranch_ir::{FuncId, GlobalId, Pc};
use anabranch_memory::address::{PAGE, Region, SizeClass, Window};
use anabranch_memory::{Bytes, Limit, Memory, Object, Origin};
use anabranch_pack::Pack;
use triomphe::Arc;

#[derive(Clone, Pack)]
pub struct Process {
    pub(crate) memory: Memory,
    pub(crate) thread: Thread,
    /// It is about all processes, and exists only while their memory is watched.
    pub(crate) sharing: Option<Arc<Sharing>>,
}

#[derive(Clone, Pack)]
pub struct Thread {
    pub(crate) stack: Stack,
    /// What the C library keeps in the register FS.
    pub(crate) pointer: u64,
    /// The addresses of its copies of thread-local variables. The first thread has none, and uses the globals.
    pub(crate) copies: Option<Vec<(GlobalId, u64)>>,
    /// The signals that it blocks. Jumps and the returns of handlers change them, without the kernel.
    pub(crate) signal_mask: u64,
    /// One for each signal handler that is running, outermost first.
    pub(crate) handlers: Vec<Handling>,
    /// The stacks of its other contexts.
    pub(crate) suspended: Vec<Stack>,
    pub(crate) participant: Option<Box<Participant>>,
    /// Whether it is settled that the call which it stands at does not fail on request.
    pub(crate) is_spared: bool,
    pub(crate) floats: FloatEnvironment,
    /// What `rdtsc` has last read.
    pub(crate) timestamp: u64,
}

impl Process {
    /// A process about to start, or `None` if the program has no entry. The strings have no terminator, and end early
    /// at a NUL. `auxiliary` holds the pairs of Linux's auxiliary vector.
    pub fn new(image: &Image, arguments: &[Bytes], environment: &[Bytes], auxiliary: &[(u64, u64)]) -> Option<Self> {
        let entry = image.program.entry?;
        let mut stack = Stack::new(entry, image.program.functions[entry].body.as_ref()?);
        let mut memory = image.memory.clone();
        let strings = Arc::new([arguments, environment].concat());
        // Machine code reads whole vectors around a string, as far as its page goes.
        let is_paged = image.program.executable().is_some();
        let align = if is_paged { PAGE } else { 16 };
        let place =
            |index: usize, size: usize| Window::within(Region::Stack, SizeClass::of(size as u64, 16), index as u32);
        let size = |string: &Bytes| (string.len() + 1).next_multiple_of(if is_paged { PAGE as usize } else { 1 });
        let base = |index: usize| place(index, size(&strings[index - 1])).base(align);
        for (index, string) in strings.iter().enumerate() {
            let mut terminated = string.clone();
            terminated.resize(size(string));
            let mut object = Object::holding(base(1 + index), &terminated, Origin::StartUp);
            if !is_paged {
                let surely_not_nul = |&at: &usize| string.read(at, 1).as_concrete().is_some_and(|byte| byte != 0);
                object.size = 1 + (0..string.len()).take_while(surely_not_nul).count() as u64;
                object.limit = Some(Limit::Argument { strings: strings.clone(), index });
            }
            memory.insert(object);
        }

        let mut words = vec![arguments.len() as u64];
        words.extend((1..=arguments.len()).map(base).chain([0]));
        words.extend((1 + arguments.len()..=strings.len()).map(base).chain([0]));
        words.extend(auxiliary.iter().flat_map(|&(key, value)| [key, value]).chain([0, 0]));
        let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        let vectors = place(0, bytes.len()).base(16);
        memory.insert(Object::holding(vectors, &bytes.into(), Origin::StartUp));
        *stack.registers_mut().first_mut()? = Value::from(vectors);
        let (pointer, copies, signal_mask, handlers, suspended, participant, is_spared, floats, timestamp) =
            Default::default();
        Some(Self {
            memory,
            thread: Thread {
                stack,
                pointer,
                copies,
                signal_mask,
                handlers,
                suspended,
                participant,
                is_spared,
                floats,
                timestamp,
            },
            sharing: None,
        })
    }

    /// A copy, at a cost that depends neither on the size of the heap nor on the depth of the stack.
    pub fn fork(&mut self) -> Self {
        self.thread.stack.freeze();
        self.clone()
    }

    /// The next instruction.
    pub fn pc(&self) -> Pc {
        self.thread.stack.pc
    }

    /// Whether it runs the program under test, and not one that was executed from there.
    pub fn is_under_test(&self) -> bool {
        self.memory.program == 0
    }

    /// The number of calls that have not returned.
    pub fn depth(&self) -> u32 {
        self.thread.stack.depth
    }

    /// The function that is running.
    pub fn function(&self) -> FuncId {
        self.thread.stack.top.function
    }

    /// A hash of the last few calls that have not returned.
    pub fn context(&self) -> u32 {
        self.thread.stack.top.context
    }

    /// The most that the native stack takes, in bytes, and how many more it surely has room for.
    pub fn native_stack(&self) -> (u64, u64) {
        let used = self.thread.stack.top.usage.most.into();
        (used, self.thread.stack.limit().saturating_sub(used))
    }

    /// Where the innermost function of the user's own stands.
    pub fn user_pc(&self, image: &Image) -> Pc {
        self.thread.user_pc(image)
    }

    /// Each function on the stack with the instruction that it stands at, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = (FuncId, Pc)> {
        self.thread.stack.frames().map(|(frame, pc)| (frame.function, pc))
    }
}

impl Thread {
    pub fn signal_mask(&self) -> u64 {
        self.signal_mask
    }

    pub fn user_pc(&self, image: &Image) -> Pc {
        if !image.has_user_code {
            return self.stack.pc;
        }
        let user = self.stack.frames().find(|(frame, _)| image.program.functions[frame.function].user);
        user.map_or(self.stack.pc, |(_, pc)| pc)
    }
}
