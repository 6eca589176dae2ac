//! What is worked out for each function when it is first needed: its form for the fast path, and its control flow.

use crate::Image;
use crate::builtins::Builtin;
use crate::step::DecodedFunction;
use anabranch_ir::graph::{Graph, Liveness};
use anabranch_ir::{Bits, Body, FuncId, Inst, Pc};
use std::sync::OnceLock;

type Sizes = OnceLock<Box<[Option<Bits>]>>;

#[derive(Default)]
pub(crate) struct Flow {
    decoded: OnceLock<DecodedFunction>,
    graph: OnceLock<Box<Graph>>,
    /// With the answers for each instruction: before it, and while it is a call under way.
    liveness: OnceLock<Box<(Liveness, Vec<[Sizes; 2]>)>>,
}

impl Image<'_> {
    fn body(&self, function: FuncId) -> Body {
        self.program.functions[function].body.expect("only a function with a body has a frame")
    }

    #[inline(always)]
    pub(crate) fn decoded(&self, function: FuncId) -> &DecodedFunction {
        self.flows[function]
            .decoded
            .get_or_init(|| DecodedFunction::new(self, self.body(function), self.program.functions[function].signature))
    }

    /// `None` unless the function has run.
    #[inline(always)]
    pub(crate) fn known_decoded(&self, function: FuncId) -> Option<&DecodedFunction> {
        self.flows[function].decoded.get()
    }

    /// Of a function that has a body.
    #[inline]
    pub fn graph(&self, function: FuncId) -> &Graph {
        self.flows[function].graph.get_or_init(|| Box::new(Graph::new(self.program, self.body(function))))
    }

    /// Whether `longjmp` can enter the function again.
    pub(crate) fn sets_jump(&self, function: FuncId) -> bool {
        let is_set_jump = |callee| {
            matches!(self.builtins[callee], Some(Builtin::SetJump | Builtin::SetJumpWithMask | Builtin::GetContext))
        };
        self.body(function)
            .pcs()
            .any(|pc| matches!(self.program.code[pc], Inst::Call { callee, .. } if is_set_jump(callee)))
    }

    /// The size of each register that the function may still read, at `pc` or after the call that is under way there.
    pub fn live_registers(&self, function: FuncId, pc: Pc, calling: bool) -> &[Option<Bits>] {
        let graph = self.graph(function);
        let (liveness, answers) = &**self.flows[function].liveness.get_or_init(|| {
            let liveness = Liveness::new(self.program, function, graph, self.sets_jump(function));
            Box::new((liveness, graph.body.pcs().map(|_| Default::default()).collect()))
        });
        answers[(pc.as_u32() - graph.body.start.as_u32()) as usize][usize::from(calling)]
            .get_or_init(|| liveness.at(self.program, graph, pc, calling).into())
    }
}
