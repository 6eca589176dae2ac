//! What the JIT is told of a program and of its runs so far.

use super::Compilation;
use crate::Machine;
use anabranch_ir::{ConstId, EdgeId, FuncId, Pc};
use anabranch_jit::{Builtin, Tracking};
use cranelift_entity::EntityRef;

pub struct Profile<'m, 'a>(pub &'m Machine<'a>);

impl anabranch_jit::Profile for Profile<'_, '_> {
    fn constant(&self, constant: ConstId) -> Option<u64> {
        self.0.image.constants[constant.index()].as_concrete()
    }

    fn edge(&self, edge: EdgeId) -> Option<Tracking> {
        let coverage = &self.0.hooks.coverage;
        let tracking = match coverage.hits().filter(|_| self.0.image.has_user_code) {
            Some(hits) => hits.of_edge(edge).map_or(Tracking::Nothing, Tracking::Count),
            None if coverage.is_settled(edge) => Tracking::Nothing,
            None => Tracking::Mark,
        };
        (coverage.is_passed(edge) || self.0.settings.compilation == Compilation::Always).then_some(tracking)
    }

    fn condition(&self, pc: Pc) -> Option<u32> {
        self.0.hooks.coverage.hits()?.of_condition(pc)
    }

    fn builtin(&self, function: FuncId) -> Option<Builtin> {
        let builtin = self.0.image.builtins[function]?;
        if builtin.is_idle() { Some(Builtin::Zero) } else { builtin.may_be_plain().then_some(Builtin::Executed) }
    }

    /// The search for leaks takes any register for a root, as a native frame would keep its variable.
    fn keeps_registers(&self, function: FuncId) -> bool {
        self.0.settings.checks_leaks || self.0.image.sets_jump(function)
    }

    fn tracks_uninit(&self) -> bool {
        self.0.settings.tracks_uninit
    }
}
