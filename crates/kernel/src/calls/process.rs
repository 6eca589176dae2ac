//! The process itself: who it is, and its exit. The ids are those of a program in the replay sandbox.

use super::Kernel;
use crate::errno::Result;
use anabranch_expr::Width;
use anabranch_machine::{Outcome, Stop, Value};

pub const PID: u64 = 2;
pub const PARENT: u64 = 1;
/// The id of the user and of the group.
pub const USER: u64 = 0;

impl Kernel<'_, '_> {
    pub(super) fn exit(&mut self, status: &Value) -> Result<u64> {
        Err(Stop::from(Outcome::Exit(status.resize(Width::W64, Width::W8))).into())
    }

    pub(super) fn uname(&mut self, names: &Value) -> Result<u64> {
        const FIELD: usize = 65;
        let fields = ["Linux", "anabranch", "6.1.0", "#1", "x86_64", "(none)"];
        let padded = fields.into_iter().flat_map(|field| field.bytes().chain(std::iter::repeat(0)).take(FIELD));
        self.put(names, &padded.collect::<Vec<u8>>().into())
    }
}
