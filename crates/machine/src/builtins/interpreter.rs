//! The guest API for interpreters, which `interpreter.h` describes.

use crate::script::Ending;
use crate::{Halt, Machine, Outcome, Reason, Stop, Value};
use anabranch_expr::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Step,
    Locate,
    DeclareLine,
    Split,
    UpperBound,
    Meet,
    Inexact,
    Conclude,
    Announce,
    LeaveOut,
    Refuse,
}

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("__anabranch_")? {
            "step" => Self::Step,
            "locate" => Self::Locate,
            "declare_line" => Self::DeclareLine,
            "split" => Self::Split,
            "upper_bound" => Self::UpperBound,
            "meet" => Self::Meet,
            "inexact" => Self::Inexact,
            "conclude" => Self::Conclude,
            "announce" => Self::Announce,
            "leave_out" => Self::LeaveOut,
            "refuse" => Self::Refuse,
            _ => return None,
        })
    }
}

impl Machine<'_> {
    pub(super) fn call_hook(&mut self, hook: Hook, a: &Value, b: &Value, c: &Value) -> Result<Value, Stop> {
        let text = |it: &Self| it.text_at(it.oracle.example(a));
        match hook {
            Hook::Step if self.oracle.course.gathers => return Err(self.oracle.halt(Halt::Gathered)),
            Hook::Step => {
                let (pc, opcode, depth) = (self.oracle.concretize(a)?, self.oracle.example(b), self.oracle.example(c));
                return Ok(u64::from(self.tally.step_script(self.oracle.path, pc, opcode as u32, depth)).into());
            }
            Hook::Locate => {
                let (file, line) = (text(self), self.oracle.example(b) as u32);
                self.tally.locate(self.oracle.path, file, line);
            }
            Hook::DeclareLine => drop(self.tally.script.declare(text(self), self.oracle.example(b) as u32)),
            Hook::Split => return self.oracle.concretize(&self.oracle.simplify(a)).map(Value::from),
            Hook::UpperBound => {
                let value = self.oracle.simplify(a).expr(Width::W64);
                let (low, high) = value.range();
                return Ok(self.oracle.narrow(&value, low as u64, high as u64, 0).1.into());
            }
            Hook::Meet => {
                self.oracle.course.halt = self.oracle.course.gathers.then_some(Halt::Met);
                return Ok(a.clone());
            }
            Hook::Inexact => self.oracle.path.track.is_inexact = true,
            Hook::Conclude => self.conclude(a)?,
            Hook::Announce => self.tally.script.announcement = Some(text(self)),
            Hook::LeaveOut => self.oracle.leave_out(Reason::Unsupported, text(self)),
            Hook::Refuse => return Err(Outcome::Misuse(text(self)).into()),
        }
        Ok(Value::ZERO)
    }

    fn conclude(&mut self, how: &Value) -> Result<(), Stop> {
        let how = self.oracle.example(how);
        let track = &mut self.oracle.path.track;
        track.extend(how);
        if self.tally.script.finished.contains(&track.node) {
            track.ending = Some(Ending::Repeat);
            return Err(Outcome::Exit(Value::ZERO).into());
        }
        track.ending = Some(Ending::New);
        self.oracle.settle(&[]);
        Ok(())
    }
}
