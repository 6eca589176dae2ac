//! The hooks for the harnesses that are generated from a function's types. `drivers/src/c/shapes.h` describes them.

use crate::{Growth, Halt, Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_memory::{Offset, address::Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Entry,
    Select,
    Shrunk,
    Widens,
    Observes,
    Peek,
    RequireLive,
}

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("__anabranch_")? {
            "entry" => Self::Entry,
            "select" => Self::Select,
            "shrunk" => Self::Shrunk,
            "widens" => Self::Widens,
            "observes" => Self::Observes,
            "peek" => Self::Peek,
            "require_live" => Self::RequireLive,
            _ => return None,
        })
    }
}

impl Machine<'_> {
    pub(super) fn call_driver_hook(&mut self, hook: Hook, [a, b, c, d]: [&Value; 4]) -> Result<Value, Stop> {
        Ok(match hook {
            Hook::Entry => u64::from(self.settings.entry.ok_or_else(|| self.solver.halt(Halt::Input))?).into(),
            Hook::Select => Expr::ite(&super::harness::is_true(a), &b.expr(Width::W64), &c.expr(Width::W64)).into(),
            Hook::Shrunk => self.shrunk(a, b)?,
            Hook::Widens if self.solver.mode.stops_at_input => return Err(self.solver.halt(Halt::Input)),
            Hook::Widens => {
                u64::from(self.settings.growth != Growth::Doublings(0) || self.solver.has_one_input()).into()
            }
            Hook::Observes => u64::from(self.solver.mode.observes).into(),
            Hook::Peek => u64::from(self.peek_into(a, b, c, d)?).into(),
            Hook::RequireLive => {
                let window = self.window_of(a)?;
                let is_live = self.space.object(window).is_some_and(|object| object.in_scope);
                self.solver.assume(&Expr::bool(is_live)).map(|()| Value::ZERO)?
            }
        })
    }

    /// Copies bytes that can be read and are initialised. If they are a number, they must also be no address.
    fn peek_into(&mut self, to: &Value, from: &Value, size: &Value, is_number: &Value) -> Result<bool, Stop> {
        let (from, size) = (self.solver.example(from), self.solver.example(size));
        let object_at = |address: u64| {
            let object = self.space.object(self.space.on_stack_at(address).unwrap_or(Window::of(address)))?;
            let offset = address.checked_sub(object.base)?;
            Some((object, offset, self.solver.example(&object.size_value()).checked_sub(offset)?))
        };
        let Some((object, offset, _)) = object_at(from).filter(|&(object, _, room)| object.in_scope && size <= room)
        else {
            return Ok(false);
        };
        let bytes = object.contents.slice(&Offset::Known(offset), size);
        if bytes.doubtful_values().next().is_some() {
            return Ok(false);
        }
        let word = bytes.eval(&self.solver.path.model).try_into().map(u64::from_le_bytes);
        if self.solver.example(is_number) != 0 && word.is_ok_and(|word| object_at(word).is_some()) {
            return Ok(false);
        }
        self.write_bytes(to, &bytes).map(|()| true)
    }
}
