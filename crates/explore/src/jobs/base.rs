//! The base of all jobs: each launch after its start-up. The worker that ran the start-up packs it when the first job is
//! made, and every other worker unpacks a copy of its own.

use super::{Job, Label, damaged};
use crate::Error;
use crate::explorer::Explorer;
use anabranch_pack::{Base, Damaged, Packer, Unpacker};
use anabranch_results::Jobs;

/// A worker's own view of the base, once there is one.
#[derive(Default)]
pub struct Foundation(Option<Base>);

impl Explorer<'_> {
    pub(crate) fn publish_base(&mut self) {
        if self.foundation.0.is_none() {
            let (chart, mut packer) = (self.engine.tally.chart(), Packer::new(None));
            packer.put(&chart);
            packer.put(&self.starts);
            packer.put(&self.endings.layouts);
            let (bytes, base) = packer.finish();
            self.foundation.0 = Some(base);
            self.crew.publish_base(bytes);
        }
    }

    /// Comes before this worker has run anything, so that the base's numbers of a script's instructions are its own.
    pub(crate) fn adopt_base(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut unpacker = Unpacker::new(bytes, None);
        let mut read = || {
            self.engine.tally.learn(unpacker.take()?)?;
            (self.starts, self.endings.layouts) = unpacker.take()?;
            Ok(())
        };
        self.foundation.0 = Some(read().and_then(|()| unpacker.finish()).map_err(|Damaged| damaged())?);
        self.note_edges();
        Ok(())
    }

    /// The base must be published.
    pub(crate) fn pack_job(&self, label: Label, fill: impl FnOnce(&mut Packer)) -> Job {
        let mut packer = Packer::new(self.foundation.0.as_ref());
        fill(&mut packer);
        Job::new(label, packer.finish().0)
    }

    pub(crate) fn unpack_job<T: anabranch_pack::Pack>(&mut self, job: &Job) -> Result<T, Error> {
        let bytes = job.bytes()?;
        let (states, size) = (job.label.load.states as u64, bytes.len() as u64);
        self.duties.jobs.add(Jobs { count: 1, states, bytes: size, seconds: 0.0 });
        let mut unpacker = Unpacker::new(&bytes, self.foundation.0.as_ref());
        let value = unpacker.take().map_err(|Damaged| damaged())?;
        unpacker.finish().map(|_| value).map_err(|Damaged| damaged())
    }
}
