//! Where a thread keeps the registers that are no values of the IR, as offsets in a thread-local variable. The runtime's C
//! has the same layout.

/// Sixteen registers of 16 bytes, and then eight of MMX.
pub const VECTORS: i64 = 0;
/// Eight registers of 16 bytes, the number of the top one, and the condition codes as the status word has them.
pub const X87: i64 = 320;
pub const X87_TOP: i64 = 448;
pub const X87_CODES: i64 = 456;
pub const FS_BASE: i64 = 464;
/// The direction flag, as 0 or 1.
pub const DIRECTION: i64 = 472;
/// The general registers and then the next instruction's address, as of a system call that may start a thread.
pub const SAVED: i64 = 480;
/// What FS points to in a program that has our own C library. Machine code looks there for its canary.
pub const THREAD_BLOCK: i64 = 624;
pub const SIZE: u64 = 688;
