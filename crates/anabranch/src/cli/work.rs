//! `anabranch work`: one job of a cluster. Stdin has the run's set-up and then the request, and stdout gets the report.

use super::SUCCESS;
use crate::Error;
use crate::config::{default_jobs, default_memory};
use std::io::{self, Read, Write};

pub fn work(set_up_length: usize) -> Result<u8, Error> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(Error::input)?;
    let (set_up, request) =
        bytes.split_at_checked(set_up_length).ok_or_else(|| Error::input("the job is cut short"))?;
    // Each core of this machine may have a job.
    let memory = default_memory().map(|bytes| bytes / default_jobs() as u64);
    let report = anabranch_explore::work(set_up, request, memory);
    io::stdout().write_all(&report).and_then(|()| io::stdout().flush()).map_err(Error::input)?;
    Ok(SUCCESS)
}
