//! Jobs on other machines. The head keeps the frontier and the ledger, and hands out one job at a time. A worker runs it
//! for a while, and reports what it has found and what is left. A job changes nothing until its report is taken, so one
//! that is lost can simply be run again.

mod head;
mod worker;

pub(crate) use head::lead;
pub use worker::work;

use crate::account::Account;
use crate::envelope::{Envelope, Refusal};
use crate::jobs::{JOB, Parcel};
use crate::ledger::{Finding, Known};
use crate::saved::EarlierTests;
use crate::{Error, Options};
use anabranch_pack::{Pack, packed};
use anabranch_results::Test;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::time::Duration;

const MESSAGE: Envelope = Envelope { magic: b"anabranch message\n", version: JOB.version };

/// What schedules, ships and retries. Its errors are messages for the user.
pub trait Cluster: Send {
    /// Comes first. Each call of [`work`] gets these bytes.
    fn set_up(&mut self, set_up: &[u8]) -> Result<(), String>;
    /// How many jobs it can run at once, as of now.
    fn slots(&self) -> usize;
    fn submit(&mut self, id: u64, request: &[u8]) -> Result<(), String>;
    /// What [`work`] has returned for some request, if one ends within this time.
    fn wait(&mut self, time: Duration) -> Result<Option<(u64, Vec<u8>)>, String>;
}

/// The part of a message that is plain data.
struct Json<T>(T);

impl<T: Serialize + DeserializeOwned> Pack for Json<T> {
    fn pack(&self, packer: &mut anabranch_pack::Packer) {
        packer.put(&serde_json::to_vec(&self.0).unwrap_or_default());
    }

    fn unpack(unpacker: &mut anabranch_pack::Unpacker) -> anabranch_pack::Result<Self> {
        serde_json::from_slice(&unpacker.take::<Vec<u8>>()?).map(Self).map_err(|_| anabranch_pack::Damaged)
    }
}

struct SetUp {
    options: Json<Options>,
    /// The program under test, and then those that it may execute.
    programs: Vec<Vec<u8>>,
    base: Vec<u8>,
    earlier: EarlierTests,
}

packed!(SetUp { options, programs, base, earlier });

#[derive(Serialize, Deserialize)]
struct Terms {
    known: Known,
    /// The room that it has in the tree of forks.
    twigs: usize,
    slice: Duration,
    max_time: Option<Duration>,
    /// Into how many jobs the rest is divided.
    pieces: usize,
    may_scout: bool,
}

type Request = (Json<Terms>, Parcel);

#[derive(Serialize, Deserialize)]
struct Results {
    findings: Vec<Finding>,
    /// Paths that may hang. Only the head can try them natively.
    suspects: Vec<Test>,
    account: Account,
    has_sent_scouts: bool,
}

/// An error comes with whether it is a fault.
type Report = (Json<Result<Results, (bool, String)>>, Vec<Parcel>);

fn seal(message: &impl Pack) -> Vec<u8> {
    MESSAGE.seal(&anabranch_pack::to_bytes(message))
}

fn open<T: Pack>(bytes: &[u8]) -> Result<T, Error> {
    let message = MESSAGE.open(bytes).and_then(|body| anabranch_pack::from_bytes(body).map_err(|_| Refusal::Damaged));
    message.map_err(|_| Error::Input("a message of the cluster is damaged".into()))
}
