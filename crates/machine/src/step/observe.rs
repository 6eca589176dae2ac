//! What the interpreter tells a fuzzer beyond edges: the outcomes of conditions, and the operands of comparisons.

use crate::{Instrumentation, Machine};
use anabranch_coverage::is_comparison;
use anabranch_ir::{Inst, Operand, Pc, Program};
use anabranch_memory::address::Window;
use anabranch_memory::{Offset, Origin};

/// The most bytes that are logged of each operand of a function that compares memory.
const LONGEST_OPERAND: u64 = 32;

/// Comes before the instruction runs.
#[inline(always)]
pub fn observe(
    hooks: &mut Instrumentation,
    program: &Program,
    pc: Pc,
    get: impl Fn(Operand) -> Option<u64>,
) -> Option<()> {
    match program.code[pc] {
        Inst::BranchIf { predicate, bits, a, b, .. } if is_comparison(predicate) => {
            hooks.comparisons.as_mut()?.note_numbers(bits, get(a)?, get(b)?);
        }
        Inst::Compare { predicate, bits, a, b, .. } if is_comparison(predicate) && bits.0 <= 64 => {
            let (a, b) = (get(a)?, get(b)?);
            hooks.comparisons.iter_mut().for_each(|log| log.note_numbers(bits, a, b));
            let (hits, predicate) = (hooks.coverage.hits_mut()?, super::predicate_of(predicate));
            hits.increment(hits.of_condition(pc)? as usize + usize::from(predicate.apply64(super::width(bits), a, b)));
        }
        Inst::Switch { bits, value, table } => {
            let (value, cases) = (get(value)?, &program.switches[table].cases);
            hooks
                .comparisons
                .iter_mut()
                .for_each(|log| log.note_switch(pc, bits, value, cases.iter().map(|it| it.0 as u64)));
            let hits = hooks.coverage.hits_mut()?;
            let first = hits.of_condition(pc)? as usize;
            hits.increment(first + cases.binary_search_by_key(&value.into(), |it| it.0).ok()?);
        }
        _ => {}
    }
    None
}

impl Machine<'_> {
    /// Logs what two arguments of a call point to, if the callee may compare them: it has a name such as `memcmp`, or
    /// one of them is a constant.
    pub(super) fn observe_call(&mut self) -> Option<()> {
        self.hooks.comparisons.as_ref()?;
        let Inst::Call { callee, site, .. } = self.image.program.code[self.thread.stack.pc] else { return None };
        let arguments = self.image.program.calls[site].arguments.iter();
        let mut pointers = arguments.filter_map(|it| self.value(it.value).as_concrete()).filter_map(|address| {
            let object = self.space.object(Window::of(address))?;
            Some((object, address.checked_sub(object.base).filter(|&offset| offset < object.size)?))
        });
        let (pair, name) = ([pointers.next()?, pointers.next()?], self.image.name(callee));
        let is_constant = pair.iter().any(|(object, _)| object.read_only && matches!(object.origin, Origin::Global(_)));
        if is_constant || name.ends_with("cmp") || ["strstr", "strcasestr", "memmem"].contains(&name) {
            let [a, b] = pair.map(|(object, offset)| {
                let bytes = object.contents.slice(&Offset::Known(offset), LONGEST_OPERAND.min(object.size - offset));
                bytes.eval(&self.solver.path.model)
            });
            self.hooks.comparisons.as_mut()?.note_texts(a, b);
        }
        None
    }
}
