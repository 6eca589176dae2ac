//! What a harness asks of the engine: symbolic inputs and assertions.

use crate::{Bug, BugKind, Input, Machine, Path, Reason, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_memory::address::{Region, SizeClass};
use anabranch_memory::word;
use anabranch_memory::{Object, Offset, Origin};
use triomphe::Arc;

/// The size of an input stays symbolic if it has more than a few values, and is at most this.
const FEW_SIZES: u64 = 16;
const LARGEST_OPEN_SIZE: u64 = 1 << 16;

pub fn is_true(value: &Value) -> Expr {
    value.expr(Width::W64).equals(&word(0)).not()
}

impl Machine<'_> {
    pub(super) fn make_symbolic(&mut self, address: &Value, size: &Value, name: &Value) -> Result<(), Stop> {
        self.close_last_input()?;
        self.note_effect();
        let (most, size) = self.size_of_input(size)?;
        let length = size.clone().map_or(most.into(), Value::from);
        self.check_write_of(address, &length)?;
        let name = self.text_at(self.solver.example(name));
        let Some((bytes, numbers)) = self.solver.path.fresh_bytes(most) else {
            let detail = format!("a path may have at most {} symbolic bytes", Path::MAX_INPUT);
            return Err(Stop::abandon(Reason::ObjectSize, detail));
        };
        self.start_as_letters(&name, numbers.clone());
        let (program, window) = (self.image.program, self.window_of(address)?);
        let has_restricted_values = match self.space.object(window).map(|object| object.origin) {
            Some(Origin::Local(local)) => program.locals[local].has_restricted_values,
            Some(Origin::Global(global)) => program.globals[global].has_restricted_values,
            _ => false,
        };
        self.solver.path.inputs.push(Input { name, bytes: numbers, has_restricted_values, size });
        self.write_prefix(address, bytes, &length)
    }

    /// Gives a script's text letters as its first value. The paths that follow from it differ in few of them, and from zeros
    /// they would all be paths of control characters.
    fn start_as_letters(&mut self, label: &str, bytes: std::ops::Range<u32>) {
        let is_free = !self.solver.has_one_input() && self.solver.mode.trace.is_none();
        let kind = label.split(['(', '=', ':']).next();
        if let Some(&(_, width)) = self.settings.lettered.iter().find(|(name, _)| is_free && Some(&**name) == kind) {
            bytes.skip(4).step_by(width).for_each(|byte| self.solver.path.model.set(byte, b'a'));
        }
    }

    /// The most bytes of an input, and their number if it stays symbolic. States with inputs of different sizes cannot merge,
    /// so a fork over the sizes would repeat all later work for each.
    fn size_of_input(&mut self, size: &Value) -> Result<(u64, Option<Expr>), Stop> {
        let expr = self.solver.initialized(&size.expr(Width::W64), "an argument")?;
        if self.solver.mode.may_merge && expr.as_constant().is_none() {
            self.solver.need_model()?;
            if self.solver.surely(&expr.ule(&word(LARGEST_OPEN_SIZE))) {
                let (least, most) = self.solver.narrow(&expr, 0, LARGEST_OPEN_SIZE, 0);
                if most - least > FEW_SIZES {
                    return Ok((most, Some(expr)));
                }
            }
        }
        Ok((self.solver.concretize(size)?, None))
    }

    pub(super) fn fail_with_text(
        &mut self,
        kind: BugKind,
        text: &Value,
        phrase: impl FnOnce(String) -> String,
    ) -> Stop {
        self.fail(&[], |it| Bug::new(kind, phrase(it.text_at(it.solver.example(text)))))
    }

    pub(super) fn keep_result(&mut self, address: &Value, size: &Value) -> Result<(), Stop> {
        let size = self.solver.concretize(size)?;
        self.solver.path.result = Some(Arc::new(self.copy_out(address, size)?));
        Ok(())
    }

    /// Whether two whole objects of this size plainly have the same bytes.
    pub(super) fn is_same(&self, a: &Value, b: &Value, size: &Value) -> Option<()> {
        let size = size.as_concrete()?;
        let bytes = |pointer: &Value| {
            let object = self
                .plain_block(pointer.as_concrete()?)
                .filter(|it| it.allows(0..size, false) && !it.contents.has_log())?;
            Some(object.contents.slice(&Offset::Known(0), size))
        };
        bytes(a)?.is_plainly(&bytes(b)?).then_some(())
    }

    /// Whether a value comes from a variable that the harness has given any value of its type.
    pub(super) fn is_restricted_input(&self, value: &Value) -> bool {
        value.symbolic().and_then(Expr::input_span).is_some_and(|(first, last)| {
            let mut inputs = self.solver.path.inputs.newest_first();
            inputs.any(|it| it.has_restricted_values && it.bytes.contains(&first) && it.bytes.contains(&last))
        })
    }

    /// One value that an input can give, as KLEE's `klee_get_value` does. The path keeps all its inputs.
    pub(super) fn example_of(&mut self, value: &Value) -> Result<Value, Stop> {
        let value = self.solver.initialized(&value.expr(Width::W64), "an argument")?;
        self.solver.take_example(&value).map(Value::from)
    }

    /// A copy of `argv` that is an object of its own, so that an access past its end is seen.
    pub(super) fn argument_vector(&mut self, vector: &Value, size: &Value) -> Result<Value, Stop> {
        let size = self.solver.concretize(size)?;
        let bytes = self.copy_out(vector, size)?;
        let base = self.new_window(Region::Stack, SizeClass::of(size, 16), 0)?.base(16);
        self.space.insert(Object::holding(base, &bytes, Origin::ArgumentVector));
        Ok(base.into())
    }

    /// A precondition of a library function, or a rule for fuzz targets, is broken. It is charged to `function` unless
    /// that is null. This returns only if the bug is accepted.
    pub(super) fn violation(&mut self, kind: &Value, text: &Value, function: &Value) -> Result<(), Stop> {
        let kinds = [BugKind::OutOfBounds, BugKind::Abort, BugKind::ReadOnlyWrite, BugKind::InvalidCall];
        let kind = kinds[self.solver.concretize(kind)? as u32 as usize % kinds.len()];
        let site = if *function == Value::ZERO { None } else { Some(self.defined(function)?.1.start) };
        if self.accepts_at(kind, site) {
            return Ok(());
        }
        let hidden_because = (kind == BugKind::OutOfBounds).then(|| "no sanitizer checks this precondition".to_owned());
        Err(self.fail(&[], |it| Bug { site, hidden_because, ..Bug::new(kind, it.text_at(it.solver.example(text))) }))
    }
}
