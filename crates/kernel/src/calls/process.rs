//! The process itself: who it is, and its exit. The ids are those of a program in the replay sandbox.

use super::Kernel;
use crate::errno::Result;
use anabranch_expr::Width;
use anabranch_machine::{Outcome, Stop, Value};

pub const PID: u64 = 2;
pub const PARENT: u64 = 1;

impl Kernel<'_, '_> {
    pub(super) fn exit(&mut self, status: &Value) -> Result<u64> {
        Err(Stop::from(Outcome::Exit(status.resize(Width::W64, Width::W8))).into())
    }
}
