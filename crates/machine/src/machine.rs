//! The machine: one process on one path, for one time slice.

use crate::image::width;
use crate::memory::{Cache, Space};
use crate::process::Thread;
use crate::{Bug, BugKind, Gap, Image, NumberFormat, Oracle, Path, Process, Stop, Tally, Value};
use anabranch_expr::Expr;
use anabranch_ir::{Bits, Operand, OperandKind, PointId, Reg};
use anabranch_solver::Solver;
use cranelift_entity::EntityRef;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The kinds of bug that the program runs on past, where it can.
    pub disabled: Vec<BugKind>,
    /// Whether the guest's standard output has no buffer.
    pub unbuffered: bool,
}

/// What a thread of the host needs to run machines. No state holds any of it.
pub struct Engine<'i> {
    pub image: &'i Image<'i>,
    pub settings: Settings,
    pub solver: Solver,
    pub tally: Tally,
    /// The inputs that were left out since the explorer last looked.
    pub gaps: Vec<Gap>,
    cache: Box<Cache>,
}

impl<'i> Engine<'i> {
    pub fn new(image: &'i Image<'i>, settings: Settings, solver: Solver) -> Self {
        Self { image, settings, solver, tally: Tally::new(image.program), gaps: Vec::new(), cache: Cache::new() }
    }

    pub fn oracle<'a>(&'a mut self, path: &'a mut Path) -> Oracle<'a> {
        Oracle::new(path, &mut self.solver, &mut self.gaps)
    }

    /// A machine that pauses after about `instructions`.
    pub fn machine<'a>(&'a mut self, process: &'a mut Process, path: &'a mut Path, instructions: u32) -> Machine<'a> {
        self.tally.begin_slice();
        Machine {
            image: self.image,
            settings: &self.settings,
            thread: &mut process.thread,
            space: Space::new(&mut process.memory, &mut self.cache),
            oracle: Oracle::new(path, &mut self.solver, &mut self.gaps),
            limit: self.tally.instructions + u64::from(instructions),
            tally: &mut self.tally,
            request: None,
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
    pub(crate) settings: &'a Settings,
    pub(crate) thread: &'a mut Thread,
    pub(crate) space: Space<'a>,
    pub(crate) tally: &'a mut Tally,
    /// The count of instructions at which the slice ends.
    pub(crate) limit: u64,
    pub(crate) request: Option<Request>,
}

/// How many concrete instructions a step on the general path takes from the time slice, since it costs as much.
const GENERAL_STEP: u64 = 32;

impl Machine<'_> {
    pub fn run(&mut self) -> Stop {
        loop {
            self.run_concrete();
            if self.tally.instructions >= self.limit {
                return Stop::Pause;
            }
            if let Err(stop) = self.step() {
                return stop;
            }
            self.oracle.path.splits = 0;
            self.limit = self.limit.saturating_sub(GENERAL_STEP);
        }
    }

    /// The request that the machine stopped with. Until it is answered, the call has not happened.
    pub fn request(&mut self) -> Option<Request> {
        self.request.take()
    }

    /// Finishes the call that made a request, with a 64-bit result.
    pub fn answer(&mut self, result: Value) {
        self.finish_builtin(result, Bits::ADDRESS);
        self.oracle.path.splits = 0;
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

    pub(crate) fn pass(&mut self, point: PointId) {
        self.tally.instructions += u64::from(self.tally.pass(point, self.oracle.path));
    }

    pub(crate) fn checks(&self, kind: BugKind) -> bool {
        !self.settings.disabled.contains(&kind)
    }

    /// Ends the path at a bug. `describe` sees the input that the test will have, which meets the first of `wishes`
    /// that can be met: they steer it to where a native run fails as well.
    #[cold]
    pub(crate) fn fail(&mut self, wishes: &[Expr], describe: impl FnOnce(&Self) -> Bug) -> Stop {
        self.oracle.settle(wishes);
        describe(self).into()
    }
}
