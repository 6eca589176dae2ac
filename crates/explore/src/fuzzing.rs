//! Our readers, behind the checksums that would keep a fuzzer from them.

use crate::concolic::trace::{TRACE, TRACE_1, derive_from};
use crate::context::BaseSnapshot;

/// Whether the bytes are the base snapshot of a run, which has everything that a job can have.
pub fn read_job(body: &[u8]) -> bool {
    anabranch_pack::from_bytes::<BaseSnapshot>(body).is_ok()
}

/// Whether the bytes are a trace of any version.
pub fn read_trace(body: &[u8]) -> bool {
    [TRACE, TRACE_1].iter().any(|header| derive_from(&header.seal(body), 100).is_ok())
}
