//! The machine: one process on one path, for one time slice.

use crate::BugKind;
use crate::image::width;
use crate::memory::{Cache, Space};
use crate::process::Thread;
use crate::{
    Bug, Concretization, Course, Fixed, Foreign, Gap, Image, Locus, NumberFormat, Oracle, Path, Process, Stop,
    Suppression, Tally, Value,
};
use anabranch_expr::Expr;
use anabranch_ir::{Bits, Operand, OperandKind, Pc, PointId, Reg};
use anabranch_solver::Solver;
use cranelift_entity::EntityRef;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The kinds of bug that the program runs on past, where it can.
    pub disabled: Vec<BugKind>,
    pub suppressions: Vec<Suppression>,
    pub checks_leaks: bool,
    /// Whether new memory is uninitialised, and not zeros.
    pub tracks_unwritten: bool,
    /// Whether the guest's standard output has no buffer.
    pub unbuffered: bool,
    pub concretization: Concretization,
    /// A deeper expression is made concrete.
    pub max_depth: u32,
    /// An interpreter is trusted, and only its script is under test.
    pub is_interpreter: bool,
}

/// What a thread of the host needs to run machines. No state holds any of it.
pub struct Engine<'i> {
    /// The program under test.
    pub image: &'i Image<'i>,
    /// That one first, and then those that it may execute.
    images: &'i [Image<'i>],
    pub settings: Settings,
    pub solver: Solver,
    pub tally: Tally,
    /// The inputs that were left out since the explorer last looked.
    pub gaps: Vec<Gap>,
    pub course: Course,
    /// What calls the functions that the program lacks.
    pub foreign: Option<Box<dyn Foreign>>,
    cache: Cache,
}

impl<'i> Engine<'i> {
    /// The first of `images` is the program under test, and must be there.
    pub fn new(images: &'i [Image<'i>], settings: Settings, solver: Solver) -> Self {
        let tally = Tally::new(images[0].program, images[1..].iter().map(|image| image.program));
        let (gaps, course, foreign) = Default::default();
        Self { image: &images[0], images, settings, solver, tally, gaps, course, foreign, cache: Cache::new() }
    }

    /// The program that a process runs.
    pub fn image_of(&self, process: &Process) -> &'i Image<'i> {
        &self.images[process.memory.program]
    }

    pub fn oracle<'a>(&'a mut self, path: &'a mut Path) -> Oracle<'a> {
        Oracle::new(path, &mut self.solver, &mut self.gaps, &mut self.course, self.settings.concretization)
    }

    /// A machine that pauses after about `instructions`.
    pub fn machine<'a>(&'a mut self, process: &'a mut Process, path: &'a mut Path, instructions: u32) -> Machine<'a> {
        self.tally.begin_slice(process.memory.program);
        self.course.halt = None;
        Machine {
            image: &self.images[process.memory.program],
            images: self.images,
            settings: &self.settings,
            thread: &mut process.thread,
            space: Space::new(&mut process.memory, &mut self.cache, self.course.accesses.is_some()),
            oracle: Oracle::new(path, &mut self.solver, &mut self.gaps, &mut self.course, self.settings.concretization),
            limit: self.tally.instructions + u64::from(instructions),
            tally: &mut self.tally,
            request: None,
            offered: None,
            foreign: &mut self.foreign,
        }
    }
}

/// What a program asks of the kernel.
#[derive(Clone, Debug)]
pub enum Request {
    SystemCall {
        number: Value,
        arguments: [Value; 6],
    },
    /// The mask of signals has changed, by a jump or the return of a handler. This needs no answer.
    Resume,
    /// The instruction faults, and the program has a handler for that. It runs again if the handler returns.
    Fault {
        signal: u8,
        code: u32,
        address: u64,
        bug: Box<Bug>,
    },
    /// `__clone(function, stack, flags, argument, parent_id, thread_pointer, child_id)`.
    Clone([Value; 7]),
    /// Write a symbolic number to a descriptor, as `printf` would, and answer with `length`.
    Print {
        descriptor: Value,
        format: NumberFormat,
        number: Expr,
        length: Value,
    },
}

pub struct Machine<'a> {
    pub oracle: Oracle<'a>,
    pub(crate) image: &'a Image<'a>,
    pub(crate) images: &'a [Image<'a>],
    pub(crate) settings: &'a Settings,
    pub(crate) thread: &'a mut Thread,
    pub(crate) space: Space<'a>,
    pub(crate) tally: &'a mut Tally,
    /// The count of instructions at which the slice ends.
    pub(crate) limit: u64,
    pub(crate) request: Option<Request>,
    /// The suppression, and its place, under which the running instruction may use uninitialised values.
    pub(crate) offered: Option<(usize, Pc)>,
    pub(crate) foreign: &'a mut Option<Box<dyn Foreign>>,
}

/// What a step on the general path, and a call of the SAT solver, take from the time slice, in concrete instructions.
const GENERAL_STEP: u64 = 32;
const SOLVER_CALL: u64 = 4096;
/// Work on expressions takes from it too, or a few steps on large terms could outlast any budget.
const EFFORT_PER_INSTRUCTION: u64 = 16;

impl Machine<'_> {
    /// A time slice ends only between two straight runs of code, so the steps of an atomic operation stay together.
    pub fn run(&mut self) -> Stop {
        loop {
            let is_steered = self.is_steered();
            if is_steered {
                self.run_concrete::<true>()
            } else {
                self.run_concrete::<false>()
            }
            if self.slice_is_over() || self.oracle.course.halt.is_some() {
                return Stop::Pause;
            }
            if let Some(trace) = &mut self.oracle.course.trace {
                trace.site = Some((self.thread.stack.pc, self.thread.user_pc(self.image)));
            }
            let (pc, gaps) = (self.thread.stack.pc, self.oracle.gaps.len());
            let (counted, calls) = (self.tally.instructions, self.oracle.solver_calls());
            let (effort, seconds) = (anabranch_expr::effort(), self.oracle.solver.statistics().seconds);
            if !self.settings.suppressions.is_empty() {
                self.offer_unwritten();
            }
            let stepped = if is_steered { self.steered_step() } else { self.step() };
            self.note_accepted_unwritten();
            if self.oracle.solver.statistics().seconds > seconds {
                self.charge(pc, seconds);
            }
            if let Err(stop) = stepped {
                // A call that waits executes nothing, and must still use up the slice.
                self.limit = self.limit.saturating_sub(GENERAL_STEP);
                return stop;
            }
            if self.oracle.gaps.len() > gaps {
                self.locate_gaps(gaps, pc);
            }
            self.oracle.path.splits = 0;
            let cost = GENERAL_STEP + SOLVER_CALL * (self.oracle.solver_calls() - calls);
            let cost = cost + (anabranch_expr::effort() - effort) / EFFORT_PER_INSTRUCTION;
            self.limit = self.limit.saturating_sub(cost).max(counted + 1);
        }
    }

    /// Where the user's code is, after the instruction at `pc` has run. Only the program under test has any.
    fn site_after(&self, pc: Pc) -> Option<Pc> {
        let is_users = self.image.program.functions[self.thread.stack.top.function].user;
        (self.space.program == 0).then(|| if is_users { pc } else { self.thread.user_pc(self.image) })
    }

    /// Notes the solver's time since it had taken so many seconds.
    #[cold]
    fn charge(&mut self, pc: Pc, seconds: f64) {
        if let Some(site) = self.site_after(pc) {
            let cost = self.tally.costs.entry(Locus::of(self.oracle.path, site)).or_default();
            cost.solver_seconds += self.oracle.solver.statistics().seconds - seconds;
        }
    }

    /// Places the gaps from `first` on, which the instruction at `pc` has just left.
    #[cold]
    fn locate_gaps(&mut self, first: usize, pc: Pc) {
        let site = self.site_after(pc);
        self.oracle.gaps[first..].iter_mut().for_each(|gap| gap.site = site);
    }

    fn is_steered(&self) -> bool {
        let Oracle { course, path, .. } = &self.oracle;
        course.barrier.is_some() || course.halt.is_some() || course.demand.is_some() && path.input_bytes() > 0
    }

    fn steered_step(&mut self) -> Result<(), Stop> {
        let (depth, was_past) = (self.thread.stack.depth, self.is_past_barrier());
        self.step()?;
        if self.oracle.course.halt.is_none() {
            self.heed_course(depth, was_past);
        }
        Ok(())
    }

    pub fn slice_is_over(&self) -> bool {
        self.tally.instructions >= self.limit
    }

    /// The request that the machine stopped with. Until it is answered, the call has not happened.
    pub fn request(&mut self) -> Option<Request> {
        self.request.take()
    }

    /// Finishes the call that made a request, with a 64-bit result.
    pub fn answer(&mut self, result: Value) {
        self.note_accepted_unwritten();
        self.finish_builtin(result, Bits::ADDRESS);
        self.oracle.path.splits = 0;
        self.heed_course(self.thread.stack.depth, false);
    }

    pub(crate) fn value(&self, operand: Operand) -> Value {
        match operand.kind() {
            OperandKind::Const(constant) => self.image.constants[constant.index()].clone(),
            OperandKind::Reg(reg) => {
                let value = &self.thread.stack.registers()[reg.index()];
                if self.oracle.path.following { self.oracle.simplify(value) } else { value.clone() }
            }
        }
    }

    pub(crate) fn expr(&self, operand: Operand, bits: Bits) -> Expr {
        match self.value(operand) {
            Value::Symbolic(expr) => expr,
            value => value.expr(width(bits)),
        }
    }

    pub(crate) fn set(&mut self, reg: Reg, value: Value) {
        self.thread.stack.registers_mut()[reg.index()] = value;
    }

    #[inline(always)]
    pub(crate) fn pass(&mut self, point: PointId) {
        self.tally.instructions += u64::from(self.tally.pass(point, self.oracle.path));
    }

    /// Notes that the path depends on a part of the environment that is no input.
    #[inline]
    pub fn rely_on(&mut self, part: Fixed) {
        // What an interpreter's own start-up uses does not reach the script.
        if self.settings.is_interpreter && self.oracle.path.track.instruction == 0 {
            return;
        }
        self.tally.fixed.insert(part);
        self.oracle.path.fixed.insert(part);
    }

    /// Ends the path at a bug. `describe` sees the input that the test will have, which meets the first of `wishes`
    /// that can be met: they steer it to where a native run fails as well.
    #[cold]
    pub(crate) fn fail(&mut self, wishes: &[Expr], describe: impl FnOnce(&Self) -> Bug) -> Stop {
        if let Err(stop) = self.oracle.need_model() {
            return stop;
        }
        self.oracle.settle(wishes);
        describe(self).into()
    }
}
