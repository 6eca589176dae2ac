//! Packs jobs against the base snapshot, which holds the initial states. The worker that has started the program packs
//! that when the first job is made, and every other worker unpacks a copy of its own.

use crate::initial::InitialStates;
use anabranch_coverage::CoverageMap;
use anabranch_coverage::script::GraphSnapshot;
use anabranch_pack::{Base, Damaged, Pack, Packer, Unpacker};
use anabranch_runtime::{Error, Job, Label};

/// What the base snapshot holds.
pub type BaseSnapshot = (GraphSnapshot, InitialStates);

pub struct JobCodec(Base);

impl JobCodec {
    /// Also returns the bytes of the base snapshot.
    pub fn new(coverage: &CoverageMap, initial: &InitialStates) -> (Self, Vec<u8>) {
        let (graph, mut packer) = (coverage.snapshot(), Packer::new(None));
        packer.put(&graph);
        packer.put(initial);
        let (bytes, base) = packer.finish();
        (Self(base), bytes)
    }

    /// Comes before the worker has run anything, so that the base's numbers of a script's instructions are its own.
    pub fn from_base(bytes: &[u8], coverage: &mut CoverageMap) -> Result<(Self, InitialStates), Damaged> {
        let mut unpacker = Unpacker::new(bytes, None);
        let (graph, initial): BaseSnapshot = unpacker.take()?;
        coverage.learn(graph)?;
        Ok((Self(unpacker.finish()?), initial))
    }

    pub fn pack(&self, label: Label, fill: impl FnOnce(&mut Packer)) -> Job {
        let mut packer = Packer::new(Some(&self.0));
        fill(&mut packer);
        Job::new(label, packer.finish().0)
    }

    pub fn unpack<T: Pack>(&self, bytes: &[u8]) -> Result<T, Error> {
        let mut unpacker = Unpacker::new(bytes, Some(&self.0));
        unpacker.take().and_then(|value| unpacker.finish().map(|_| value)).map_err(|Damaged| Error::damaged_job())
    }
}
