//! The guest API for interpreters, which `interpreter.h` describes.

use crate::{Halt, Machine, Outcome, Reason, Stop, Value};
use anabranch_coverage::script::{Ending, LineId};
use anabranch_expr::Width;
use anabranch_memory::address::scramble;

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
        let text = |it: &Self| it.text_at(it.solver.example(a));
        match hook {
            // A symbolic instruction forks below. If its sides waited here, they would merge and fork again without end.
            Hook::Step if self.solver.mode.stops_at_script_steps && a.as_concrete().is_some() => {
                return Err(self.solver.halt(Halt::ScriptStep));
            }
            Hook::Step => {
                let (pc, opcode, depth) = (self.solver.concretize(a)?, self.solver.example(b), self.solver.example(c));
                return Ok(u64::from(self.hooks.coverage.step_script(
                    &mut self.solver.path.coverage,
                    pc,
                    opcode as u32,
                    depth,
                ))
                .into());
            }
            Hook::Locate => {
                let (file, line) = (text(self), self.solver.example(b) as u32);
                self.hooks.coverage.locate(&mut self.solver.path.coverage, file, line);
            }
            Hook::DeclareLine => drop(self.hooks.coverage.script.declare(text(self), self.solver.example(b) as u32)),
            Hook::Split => return self.solver.concretize(&self.solver.simplify(a)).map(Value::from),
            Hook::UpperBound => {
                let value = self.solver.simplify(a).expr(Width::W64);
                let (low, high) = value.range();
                return Ok(self.solver.narrow(&value, low as u64, high as u64, 0).1.into());
            }
            Hook::Meet => {
                self.solver.mode.halt = self.solver.mode.stops_at_script_steps.then_some(Halt::MergeHint);
                return Ok(a.clone());
            }
            Hook::Inexact => self.solver.path.coverage.hlpc.is_inexact = true,
            Hook::Conclude => self.conclude(a)?,
            Hook::Announce => {
                self.hooks.coverage.script.announcement = Some(self.text_of_up_to(self.solver.example(a), u64::MAX))
            }
            Hook::LeaveOut => self.solver.leave_out(Reason::Unsupported, text(self)),
            Hook::Refuse => return Err(Outcome::Misuse(text(self)).into()),
        }
        Ok(Value::ZERO)
    }

    fn conclude(&mut self, how: &Value) -> Result<(), Stop> {
        let how = self.solver.example(how);
        // A path that has something new in a compiled extension needs a test of its own.
        let mut untested = self.hooks.coverage.untested(&self.solver.path.coverage).map(|(edge, _)| *edge);
        let in_extension = untested.find(|&edge| self.hooks.coverage.script.line_of(edge).is_none());
        drop(untested);
        let hlpc = &mut self.solver.path.coverage.hlpc;
        hlpc.extend(how);
        in_extension.inspect(|edge| hlpc.extend(edge.as_u32().into()));
        if let Some(hits) = self.hooks.coverage.hits_mut() {
            // A fuzzer runs an input again if it wants a test, so this run needs no report.
            hits.note_ending(scramble(how ^ u64::from(hlpc.line.map_or(0, LineId::number)) << 20).into());
            return Err(Outcome::Exit(Value::ZERO).into());
        }
        if self.hooks.coverage.script.finished.contains(&hlpc.node) {
            hlpc.ending = Some(Ending::Repeat);
            return Err(Outcome::Exit(Value::ZERO).into());
        }
        hlpc.ending = Some(Ending::New);
        self.solver.fix_input(&[]);
        Ok(())
    }
}
