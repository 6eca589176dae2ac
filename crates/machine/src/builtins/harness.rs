//! What a harness asks of the engine: symbolic inputs and assertions.

use crate::address::Window;
use crate::memory::Origin;
use crate::value::word;
use crate::{Bug, BugKind, Input, Machine, Path, Reason, Stop, Value};
use anabranch_expr::{Expr, Width};
use triomphe::Arc;

pub fn is_true(value: &Value) -> Expr {
    value.expr(Width::W64).equals(&word(0)).not()
}

impl Machine<'_> {
    pub(super) fn make_symbolic(&mut self, address: &Value, size: &Value, name: &Value) -> Result<(), Stop> {
        let size = self.oracle.concretize(size)?;
        self.check_write(address, size)?;
        let name = self.text_at(self.oracle.example(name));
        let Some((bytes, numbers)) = self.oracle.path.fresh_bytes(size) else {
            let detail = format!("a path may have at most {} symbolic bytes", Path::MAX_INPUT);
            return Err(Stop::abandon(Reason::ObjectSize, detail));
        };
        self.oracle.path.inputs.push(Input { name, bytes: numbers });
        self.write_bytes(address, &bytes)
    }

    pub(super) fn fail_with_text(
        &mut self,
        kind: BugKind,
        text: &Value,
        phrase: impl FnOnce(String) -> String,
    ) -> Stop {
        self.fail(&[], |it| Bug::new(kind, phrase(it.text_at(it.oracle.example(text)))))
    }

    pub(super) fn keep_result(&mut self, address: &Value, size: &Value) -> Result<(), Stop> {
        let size = self.oracle.concretize(size)?;
        self.oracle.path.result = Some(Arc::new(self.copy_out(address, size)?));
        Ok(())
    }

    /// Whether a pointer leads into an argument, whose bounds no sanitizer knows.
    pub(super) fn is_start_up_string(&self, pointer: &Value) -> bool {
        let object = pointer.window().as_constant().and_then(|window| self.space.object(Window(window as u32)));
        object.is_some_and(|object| object.origin == Origin::StartUp)
    }
}
