//! The machine: one process on one path, for one time slice.

use crate::BugKind;
use crate::compiled::Tier;
use crate::image::width;
use crate::machine_code::SingleInstructions;
use crate::process::Thread;
use crate::{
    Bug, Concretization, ExecutionMode, Fixed, Foreign, Image, Incompleteness, Path, PathSolver, Process, SourceSite,
    Stop, Value,
};
use crate::{Compilation, Counters, Growth, Hooks, Instrumentation};
use anabranch_coverage::CoverageMap;
use anabranch_expr::Expr;
use anabranch_ir::{Bits, EdgeId, Inst, Operand, OperandKind, Pc, Reg};
use anabranch_memory::{Space, SpaceStorage};
use anabranch_results::Suppression;
use anabranch_solver::Solver;
use cranelift_entity::EntityRef;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The kinds of bug that the program runs on past, where it can.
    pub disabled: Vec<BugKind>,
    pub suppressions: Vec<Suppression>,
    pub checks_leaks: bool,
    /// Whether new memory is uninitialised, and not zeros.
    pub tracks_uninit: bool,
    /// Whether the guest's standard output has no buffer.
    pub unbuffered: bool,
    pub concretization: Concretization,
    /// A deeper expression is made concrete.
    pub max_depth: u32,
    /// An interpreter is trusted, and only its script is under test.
    pub is_interpreter: bool,
    pub compilation: Compilation,
    /// How far the lengths that a harness chooses may go beyond their bounds.
    pub growth: Growth,
    /// Which of a generated harness's functions it calls. Without one, the machine halts where the harness asks.
    pub entry: Option<u32>,
    /// The kinds of input that start as letters, each with the bytes of a character. Their first four bytes are a length.
    pub lettered: Vec<(String, usize)>,
    pub world: World,
}

/// Which parts of the world around a program are inputs.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct World {
    /// The most calls that fail on a path.
    pub failures: u32,
    /// The most bytes that a socket's peer sends, if there are peers.
    pub peer_bytes: Option<u32>,
    pub has_symbolic_clock: bool,
    pub has_symbolic_randomness: bool,
    /// The most preemptions on a path.
    pub preemptions: Option<u32>,
}

/// What a thread of the host needs to run machines. No state holds any of it.
pub struct Engine<'i> {
    /// The program under test.
    pub image: &'i Image<'i>,
    /// That one first, and then those that it may execute.
    images: &'i [Image<'i>],
    pub settings: Settings,
    pub solver: Solver,
    pub counters: Counters,
    pub hooks: Instrumentation,
    /// The inputs that were left out since the executor last looked.
    pub reasons: Vec<Incompleteness>,
    pub mode: ExecutionMode,
    /// What calls the functions that the program lacks.
    pub foreign: Option<Box<dyn Foreign>>,
    storage: SpaceStorage,
    instructions: SingleInstructions,
    /// The code that records edges, and the code that counts them.
    tiers: [Option<Box<Tier>>; 2],
}

impl<'i> Engine<'i> {
    /// The first of `images` is the program under test, and must be there.
    pub fn new(images: &'i [Image<'i>], settings: Settings, solver: Solver) -> Self {
        let coverage = CoverageMap::new(images[0].program, images[1..].iter().map(|image| image.program));
        let (counters, reasons, mode, foreign) = Default::default();
        let hooks = Instrumentation { coverage, footprint: None, comparisons: None, lengths: Vec::new() };
        Self {
            image: &images[0],
            images,
            settings,
            solver,
            counters,
            hooks,
            reasons,
            mode,
            foreign,
            storage: SpaceStorage::default(),
            instructions: SingleInstructions::default(),
            tiers: Default::default(),
        }
    }

    /// The program that a process runs.
    pub fn image_of(&self, process: &Process) -> &'i Image<'i> {
        &self.images[process.memory.program]
    }

    pub fn solver_for<'a>(&'a mut self, path: &'a mut Path) -> PathSolver<'a> {
        PathSolver::new(path, &mut self.solver, &mut self.reasons, &mut self.mode, self.settings.concretization)
    }

    /// A machine that pauses after about `instructions`.
    pub fn machine<'a>(&'a mut self, process: &'a mut Process, path: &'a mut Path, instructions: u32) -> Machine<'a> {
        self.hooks.coverage.begin_slice(process.memory.program);
        self.mode.halt = None;
        let is_watched = self.hooks.watches_memory() || process.thread.participant.is_some();
        let compiles = self.settings.compilation != Compilation::Never
            && process.is_under_test()
            && instructions >= SHORTEST_COMPILED_SLICE
            && !is_watched
            && process.thread.floats.is_plain(self.image)
            && self.hooks.comparisons.is_none();
        // An interpreter has no edges to count, so one tier serves it throughout.
        let tier = &mut self.tiers[usize::from(self.hooks.coverage.hits().is_some() && self.image.has_user_code)];
        Machine {
            tier: compiles.then(|| &mut **tier.get_or_insert_with(|| Box::new(Tier::new(self.image.program)))),
            compiled_user_pc: None,
            image: &self.images[process.memory.program],
            images: self.images,
            settings: &self.settings,
            thread: &mut process.thread,
            space: Space::new(&mut process.memory, &mut self.storage, is_watched),
            sharing: &mut process.sharing,
            solver: PathSolver::new(
                path,
                &mut self.solver,
                &mut self.reasons,
                &mut self.mode,
                self.settings.concretization,
            ),
            limit: self.counters.instructions + u64::from(instructions),
            counters: &mut self.counters,
            hooks: &mut self.hooks,
            request: None,
            offered: None,
            foreign: &mut self.foreign,
            single_instructions: &mut self.instructions,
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
    /// An atomic operation is about to begin. [`Machine::begin_atomic`] answers it.
    Atomic(crate::Operation),
    /// `__anabranch_await(action, object, blocker, deadline, clock)`.
    Await([Value; 7]),
    /// `__clone(function, stack, flags, argument, parent_id, thread_pointer, child_id)`.
    Clone([Value; 7]),
    /// `__anabranch_print_number(descriptor, conversion, flags, width, precision, number)`.
    Print([Value; 7]),
}

pub struct Machine<'a> {
    pub solver: PathSolver<'a>,
    pub(crate) image: &'a Image<'a>,
    pub(crate) images: &'a [Image<'a>],
    pub(crate) settings: &'a Settings,
    pub(crate) thread: &'a mut Thread,
    pub(crate) space: Space<'a>,
    pub(crate) sharing: &'a mut Option<triomphe::Arc<crate::concurrency::Sharing>>,
    pub(crate) counters: &'a mut Counters,
    pub(crate) hooks: &'a mut Instrumentation,
    /// The count of instructions at which the slice ends.
    pub(crate) limit: u64,
    pub(crate) request: Option<Request>,
    /// The suppression, and its place, under which the running instruction may use uninitialised values.
    pub(crate) offered: Option<(usize, Pc)>,
    pub(crate) foreign: &'a mut Option<Box<dyn Foreign>>,
    pub(crate) single_instructions: &'a mut SingleInstructions,
    /// There is none if only the interpreter may run.
    pub(crate) tier: Option<&'a mut Tier>,
    /// Where the user's code stands while the machine works for compiled code, whose frames are not on the stack.
    pub(crate) compiled_user_pc: Option<Pc>,
}

/// Compiled code may overrun its slice, so a caller that wants single steps gets the interpreter.
const SHORTEST_COMPILED_SLICE: u32 = 1000;
/// What a step on the general path, and a call of the SAT solver, take from the time slice, in concrete instructions.
const GENERAL_STEP: u64 = 32; // Time at 1/4: 0.99 (worst 1.2); at 4x: 0.97 (worst 1.2); 15 runs.
const SOLVER_CALL: u64 = 4096; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.02 (worst 1.4); 15 runs.
/// Work on expressions takes from it too, or a few steps on large terms could outlast any budget.
const WORK_PER_INSTRUCTION: u64 = 16; // Time at 1/4: 0.99 (worst 1.3); at 4x: 1.02 (worst 1.3); 15 runs.

impl Machine<'_> {
    /// A time slice ends only between two straight runs of code, so the steps of an atomic operation stay together.
    pub fn run(&mut self) -> Stop {
        loop {
            let has_stop_conditions = self.has_stop_conditions();
            let observes =
                self.hooks.comparisons.is_some() || self.image.has_user_code && self.hooks.coverage.hits().is_some();
            match (has_stop_conditions, observes && self.space.program == 0) {
                (true, _) => self.run_concrete::<true, false>(),
                (false, true) => self.run_concrete::<false, true>(),
                (false, false) => self.run_concrete::<false, false>(),
            }
            if self.slice_is_over() || self.solver.mode.halt.is_some() {
                return Stop::Pause;
            }
            if let Some(trace) = &mut self.solver.mode.trace {
                trace.site = Some((self.thread.stack.pc, self.thread.user_pc(self.image)));
            }
            let (pc, reasons) = (self.thread.stack.pc, self.solver.reasons.len());
            let (counted, calls) = (self.counters.instructions, self.solver.solver_calls());
            let (work, seconds) = (anabranch_expr::work(), self.solver.backend.statistics().seconds);
            if !self.settings.suppressions.is_empty() {
                self.offer_uninit();
            }
            self.counters.general_steps += 1;
            let stepped = if has_stop_conditions { self.step_and_check_stops() } else { self.step() };
            self.note_accepted_uninit();
            if self.solver.backend.statistics().seconds > seconds {
                self.charge(pc, seconds);
            }
            if let Err(stop) = stepped {
                // A call that waits executes nothing, and must still use up the slice.
                self.limit = self.limit.saturating_sub(GENERAL_STEP);
                return stop;
            }
            if self.solver.reasons.len() > reasons {
                self.locate_reasons(reasons, pc);
            }
            self.solver.path.splits = 0;
            let cost = GENERAL_STEP + SOLVER_CALL * (self.solver.solver_calls() - calls);
            let cost = cost + (anabranch_expr::work() - work) / WORK_PER_INSTRUCTION;
            self.limit = self.limit.saturating_sub(cost).max(counted + 1);
        }
    }

    /// The same, but it also pauses once it has executed so many instructions. That is the same place on every run.
    pub fn run_for(&mut self, instructions: u64) -> (Stop, u64) {
        let before = self.counters.instructions;
        let spare = self.limit.saturating_sub(before.saturating_add(instructions));
        (self.limit, self.tier) = (self.limit - spare, None);
        let stop = self.run();
        self.limit += if self.limit == 0 { 0 } else { spare };
        (stop, self.counters.instructions - before)
    }

    pub fn is_halted(&self) -> bool {
        self.solver.mode.halt.is_some()
    }

    pub fn world(&self) -> World {
        // What an interpreter's own start-up uses does not reach the script.
        let is_starting = self.settings.is_interpreter && self.solver.path.coverage.hlpc.instruction == 0;
        if is_starting { World::default() } else { self.settings.world }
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
            let cost = self.counters.costs.entry(SourceSite::of(self.solver.path, site)).or_default();
            cost.solver_seconds += self.solver.backend.statistics().seconds - seconds;
        }
    }

    /// Places the reasons for incompleteness from `first` on, which the instruction at `pc` has just left.
    #[cold]
    fn locate_reasons(&mut self, first: usize, pc: Pc) {
        let site = self.site_after(pc);
        self.solver.reasons[first..].iter_mut().for_each(|reason| reason.site = site);
    }

    fn has_stop_conditions(&self) -> bool {
        let PathSolver { mode, path, .. } = &self.solver;
        mode.barrier.is_some() || mode.halt.is_some() || mode.demand.is_some() && path.input_bytes() > 0
    }

    fn step_and_check_stops(&mut self) -> Result<(), Stop> {
        let (depth, was_past) = (self.thread.stack.depth, self.is_past_barrier());
        self.step()?;
        if self.solver.mode.halt.is_none() {
            self.check_stops(depth, was_past);
        }
        Ok(())
    }

    /// Whether ended objects are remembered. A fuzzer only needs to see a bug, since it runs that input again.
    #[inline]
    pub(crate) fn explains_bugs(&self) -> bool {
        self.hooks.coverage.hits().is_none() || !self.settings.suppressions.is_empty()
    }

    /// Where the innermost function of the user's own stands.
    #[inline]
    pub fn user_pc(&self) -> Pc {
        self.compiled_user_pc.unwrap_or_else(|| self.thread.user_pc(self.image))
    }

    pub fn slice_is_over(&self) -> bool {
        self.counters.instructions >= self.limit
    }

    /// The request that the machine stopped with. Until it is answered, the call has not happened.
    pub fn request(&mut self) -> Option<Request> {
        self.request.take()
    }

    /// The function that the user's code is calling directly, and whether it uses the result.
    pub fn users_call(&self) -> Option<(&str, bool)> {
        let program = self.image.program;
        let Inst::Call { callee, site, .. } = program.code[self.thread.user_pc(self.image)] else { return None };
        Some((self.image.name(callee), !program.calls[site].results.is_empty()))
    }

    /// Finishes the call that made a request, with a 64-bit result.
    pub fn answer(&mut self, result: Value) {
        self.note_accepted_uninit();
        self.finish_builtin(result, Bits::ADDRESS);
        self.solver.path.splits = 0;
        self.check_stops(self.thread.stack.depth, false);
    }

    pub(crate) fn value(&self, operand: Operand) -> Value {
        match operand.kind() {
            OperandKind::Const(constant) => self.image.constants[constant.index()].clone(),
            OperandKind::Reg(reg) => {
                let value = &self.thread.stack.registers()[reg.index()];
                if self.solver.path.following { self.solver.simplify(value) } else { value.clone() }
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
    pub(crate) fn pass(&mut self, edge: EdgeId) {
        self.counters.instructions += self.hooks.count_edge(edge, self.solver.path);
    }

    /// Notes that the path depends on a part of the environment that is no input.
    #[inline]
    pub fn rely_on(&mut self, part: Fixed) {
        // What an interpreter's own start-up uses does not reach the script.
        if self.settings.is_interpreter && self.solver.path.coverage.hlpc.instruction == 0 {
            return;
        }
        self.counters.fixed.insert(part);
        self.solver.path.fixed.insert(part);
    }

    /// Ends the path at a bug. `describe` sees the input that the test will have, which meets the first of `soft_constraints`
    /// that can be met: they steer it to where a native run fails as well.
    #[cold]
    pub(crate) fn fail(&mut self, soft_constraints: &[Expr], describe: impl FnOnce(&Self) -> Bug) -> Stop {
        if let Err(stop) = self.solver.need_model() {
            return stop;
        }
        self.solver.fix_input(soft_constraints);
        self.hide_in_machine_code(describe(self)).into()
    }
}
