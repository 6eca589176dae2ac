//! The checks that clang puts into the user's code, and the kinds of bug that they find.

use anabranch_results::BugKind;

const CLANG_CHECKS: [(BugKind, &str); 6] = [
    (BugKind::SignedOverflow, "signed-integer-overflow"),
    (BugKind::DivisionByZero, "integer-divide-by-zero"),
    (BugKind::InvalidShift, "shift"),
    (BugKind::OutOfBounds, "array-bounds"),
    (BugKind::Unreachable, "unreachable"),
    (BugKind::InvalidValue, "bool,enum"),
];

/// The flags that turn on the checks that are not `disabled`, and no others.
pub fn flags(disabled: &[BugKind]) -> Vec<String> {
    let enabled = CLANG_CHECKS.iter().filter(|(kind, _)| !disabled.contains(kind));
    let flags = enabled.map(|(_, name)| format!("-fsanitize={name}"));
    // Each failure calls a handler of its own, with its place in the source.
    let form = ["-fno-sanitize-trap=all", "-fno-sanitize-merge"].map(String::from);
    ["-fno-sanitize=all".to_owned()].into_iter().chain(flags).chain(form).collect()
}

/// What AddressSanitizer finds. It cannot look for some of these and not for others.
pub const MEMORY: [BugKind; 5] =
    [BugKind::OutOfBounds, BugKind::UseAfterFree, BugKind::DoubleFree, BugKind::InvalidFree, BugKind::OverlappingCopy];

/// The bits of `guest/harness/inputs.h` for the `disabled` checks, which a built program still contains.
pub fn mask(disabled: &[BugKind]) -> u64 {
    let bits = [
        BugKind::DivisionByZero,
        BugKind::SignedOverflow,
        BugKind::InvalidShift,
        BugKind::OutOfBounds,
        BugKind::InvalidValue,
    ];
    bits.iter().enumerate().filter(|(_, kind)| disabled.contains(kind)).map(|(bit, _)| 1 << bit).sum()
}
