//! The flags for all code that the engine runs.

/// For all code, the library's too. The target is the compiler's own, with which it finds the system's files for a replay.
pub const TARGET_FLAGS: &[&str] = &["-fno-pic", "-fno-stack-protector", "-ffp-contract=off"];

/// Keeps the system's headers out, and those that a file of settings adds, as conda's does.
pub const NO_SYSTEM_HEADERS: &[&str] = &["-nostdlibinc", "--no-default-config"];

/// Tells the translator that the code is not the user's.
pub const LIBRARY_MARK: &[&str] = &["-Xclang", "-default-function-attr", "-Xclang", "anabranch-library"];

/// Tells it further that the code is the C library's.
pub const LIBC_MARK: &[&str] = &["-Xclang", "-default-function-attr", "-Xclang", "anabranch-libc"];
