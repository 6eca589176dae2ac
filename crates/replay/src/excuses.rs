//! Why a native run need not do what a test says, although the engine is right.

use crate::{Verdict, build::Builder};
use anabranch_results::{Bug, BugKind, Dependence, Test};
use anabranch_toolchain::input::Kind;

/// What a replay runs.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Ours(&'a Builder),
    /// The system interpreter, or the user's own build.
    Theirs,
}

pub(crate) fn apply(verdict: Verdict, test: &Test, subject: Subject) -> Verdict {
    let is_built = matches!(subject, Subject::Ours(builder) if builder.is_built());
    let unlike = test.depends_on.iter().find_map(|dependence| match dependence {
        Dependence::Order => Some("it depends on an order that a native run chooses for itself"),
        Dependence::Failure => Some("a call fails on its path that a native run cannot make fail"),
        Dependence::Unmodelled => Some("its path meets something that the engine lacks"),
        Dependence::Suppression => Some("its path goes on past a suppressed bug, after which runs may differ"),
        // A program built by `anabranch cc` gets the engine's answers for the rest.
        Dependence::Clock if !is_built => Some("it depends on the clock"),
        Dependence::Randomness if !is_built => Some("it depends on randomness"),
        Dependence::Machine if !is_built => Some("it depends on the machine"),
        _ => None,
    });
    let is_unforced = matches!(subject, Subject::Theirs) && !test.world.schedule.is_empty();
    let unlike = unlike.or(is_unforced.then_some("only a build of our own can be held to its schedule"));
    let bug = test.outcome.bug();
    let excuse = bug.and_then(|bug| bug.hidden_because.as_deref()).or(unlike);
    let excuse = match &verdict {
        Verdict::Disagrees(_) => excuse.or_else(|| unseen(bug?, subject)),
        Verdict::FailsOtherwise(_) => excuse,
        Verdict::Agrees | Verdict::Unchecked(_) => None,
    };
    excuse.map_or(verdict, |reason| Verdict::Unchecked(reason.to_owned()))
}

/// Why the build that we make has no check for a bug.
fn unseen(bug: &Bug, subject: Subject) -> Option<&'static str> {
    use BugKind::*;
    let Subject::Ours(builder) = subject else { return None };
    let has = |kind| builder.inputs.iter().any(|input| input.kind == kind);
    let is_optimised = builder.sources.compiler_flags.iter().any(|flag| flag.starts_with("-O") && flag != "-O0");
    match bug.kind {
        Assertion | Abort | Panic | Exception => None,
        _ if is_optimised => Some("an optimiser may remove it"),
        InvalidCall => Some("a wrong call need not fault"),
        OverlappingCopy => Some("AddressSanitizer does not see a copy that is compiled inline"),

        MismatchedFree if builder.is_built() || has(Kind::Rust) => Some("no sanitizer knows this program's allocators"),
        MisalignedAccess if builder.is_built() || has(Kind::Rust) => Some("the processor may allow this access"),
        Unreachable | InvalidShift | SignedOverflow | InvalidValue | MisalignedAccess
            if has(Kind::Bitcode) || has(Kind::Assembly) || has(Kind::Rust) =>
        {
            Some("no check for it is compiled into this code")
        }
        _ => None,
    }
}
