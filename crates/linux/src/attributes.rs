//! What a process has to itself beside its memory and its descriptors, and hands down to its children.

use crate::files::InodeId;
use crate::mappings::Mappings;
use anabranch_machine::Value;
use anabranch_pack::Pack;

pub const RLIMIT_FSIZE: usize = linux_raw_sys::general::RLIMIT_FSIZE as usize;
pub const RLIMIT_STACK: usize = linux_raw_sys::general::RLIMIT_STACK as usize;
pub const RLIMIT_NOFILE: usize = linux_raw_sys::general::RLIMIT_NOFILE as usize;
pub const UNLIMITED: u64 = u64::MAX;

/// The soft and the hard limit on each resource. The replay sandbox's launcher sets the same.
const LIMITS: [[u64; 2]; 16] = [
    [UNLIMITED; 2],       // CPU
    [UNLIMITED; 2],       // FSIZE
    [UNLIMITED; 2],       // DATA
    [8 << 20, UNLIMITED], // STACK
    [0; 2],               // CORE
    [UNLIMITED; 2],       // RSS
    [4096; 2],            // NPROC
    [1024, 4096],         // NOFILE
    [64 << 10; 2],        // MEMLOCK
    [UNLIMITED; 2],       // AS
    [UNLIMITED; 2],       // LOCKS
    [4096; 2],            // SIGPENDING
    [819_200; 2],         // MSGQUEUE
    [0; 2],               // NICE
    [0; 2],               // RTPRIO
    [UNLIMITED; 2],       // RTTIME
];

#[derive(Clone, Pack)]
pub struct Attributes {
    pub working_folder: InodeId,
    pub umask: Value,
    pub limits: triomphe::Arc<[[u64; 2]; 16]>,
    /// From 0 to 19, since only a privileged process may go below.
    pub nice: Value,
    pub mappings: Mappings,
}

impl Attributes {
    pub fn new(working_folder: InodeId) -> Self {
        Self {
            working_folder,
            umask: 0o022.into(),
            limits: LIMITS.into(),
            nice: Value::ZERO,
            mappings: Mappings::default(),
        }
    }

    pub fn limit(&self, resource: usize) -> u64 {
        self.limits[resource][0]
    }
}
