//! What passes between the head and a remote worker.

use crate::corpus::{Candidate, CorpusIndex};
use crate::error::Error;
use crate::header::{FileHeader, Refusal};
use crate::job::{EXECUTORS, JOB, ShippedJob};
use crate::journal::EarlierTest;
use crate::limits::Limits;
use crate::statistics::Statistics;
use anabranch_pack::{Damaged, Pack, Packer, Unpacker};
use anabranch_results::Test;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::time::Duration;

const MESSAGE: FileHeader = FileHeader { magic: b"anabranch message\n", version: JOB.version };

/// The part of a message that is plain data.
pub struct Json<T>(pub T);

impl<T: Serialize + DeserializeOwned> Pack for Json<T> {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&serde_json::to_vec(&self.0).unwrap_or_default());
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        serde_json::from_slice(&unpacker.take::<Vec<u8>>()?).map(Self).map_err(|_| Damaged)
    }
}

/// What all jobs of a run have in common.
#[derive(Pack)]
pub struct SetUp {
    pub limits: Json<Limits>,
    pub workload: Vec<u8>,
    pub base: Vec<u8>,
    pub earlier_tests: Vec<EarlierTest>,
}

pub type Request = (Json<Terms>, ShippedJob);

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub corpus: CorpusIndex,
    /// The nodes that it may add to the execution tree.
    pub tree_room: usize,
    pub time_slice: Duration,
    pub max_time: Option<Duration>,
    /// Into how many jobs the rest is divided.
    pub pieces: usize,
    pub may_start: [bool; EXECUTORS],
}

/// An error comes with whether it is a fault. The jobs are the work that is left.
pub type Reply = (Json<Result<Results, (bool, String)>>, Vec<ShippedJob>);

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub candidates: Vec<Candidate>,
    /// Paths that may hang. Only the head can try them natively.
    pub suspects: Vec<Test>,
    pub statistics: Statistics,
    /// Those of `may_start` that the job has started.
    pub started: [bool; EXECUTORS],
}

pub fn seal(message: &impl Pack) -> Vec<u8> {
    MESSAGE.seal(&anabranch_pack::to_bytes(message))
}

pub fn open<T: Pack>(bytes: &[u8]) -> Result<T, Error> {
    let message = MESSAGE.open(bytes).and_then(|body| anabranch_pack::from_bytes(body).map_err(|_| Refusal::Damaged));
    message.map_err(|_| Error::Input("a message of the cluster is damaged".into()))
}
