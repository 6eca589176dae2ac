//! The flags for all code that the engine runs.

/// For all code, the library's too. The triple is that of a replay, so that clang folds the same builtins in both.
pub const TARGET_FLAGS: &[&str] =
    &["--target=x86_64-pc-linux-gnu", "-fno-pic", "-fno-stack-protector", "-ffp-contract=off"];

/// Tells the translator that the code is not the user's.
pub const LIBRARY_MARK: &[&str] = &["-Xclang", "-default-function-attr", "-Xclang", "anabranch-library"];

/// Tells it further that the code is the C library's.
pub const LIBC_MARK: &[&str] = &["-Xclang", "-default-function-attr", "-Xclang", "anabranch-libc"];
