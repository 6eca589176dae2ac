//! Our readers, behind the checksums that would keep a fuzzer from them.

use crate::dart::{TRACE, derive_from};
use crate::states::Live;
use anabranch_kernel::Layout;
use anabranch_machine::script::Chart;

/// Whether the bytes are the base of a run's jobs, which has everything that a job can have.
pub fn read_job(body: &[u8]) -> bool {
    anabranch_pack::from_bytes::<(Chart, (Vec<Live>, Vec<Layout>))>(body).is_ok()
}

pub fn read_trace(body: &[u8]) -> bool {
    derive_from(&TRACE.seal(body), 100).is_ok()
}
