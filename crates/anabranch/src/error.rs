//! The one error type, which tells the user's mistakes from our own faults.

use anabranch_interpreters::LANGUAGES;
use std::any::Any;
use std::collections::BTreeSet;

/// Why a run could not be made. A bug in the program under test is no error.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    cause: Cause,
    /// The fuzz targets of a package, if the error is that it has several.
    pub(crate) targets: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Input,
    /// The message is the compiler's or the linker's own.
    Compiler,
    /// A disk or a cluster has failed.
    Outage,
    Fault,
}

impl Error {
    /// Whether Anabranch is to blame, and not the input or the machine's set-up.
    pub fn is_fault(&self) -> bool {
        self.cause == Cause::Fault
    }

    /// Whether the same run may go on later.
    pub(crate) fn is_passing(&self) -> bool {
        self.cause == Cause::Outage
    }

    pub(crate) fn cause(&self) -> Cause {
        self.cause
    }

    pub(crate) fn input(message: impl ToString) -> Self {
        Self { message: message.to_string(), cause: Cause::Input, targets: Vec::new() }
    }

    pub(crate) fn fault(message: impl ToString) -> Self {
        Self { message: message.to_string(), cause: Cause::Fault, targets: Vec::new() }
    }

    pub(crate) fn panic(payload: Box<dyn Any + Send>) -> Self {
        Self::explore(anabranch_runtime::Error::panic(&*payload))
    }

    // These are not `From`, whose impls would put the internal crates into the public API.

    pub(crate) fn toolchain(error: anabranch_toolchain::Error) -> Self {
        let cause = match error {
            anabranch_toolchain::Error::Rejected(_) => Cause::Compiler,
            _ if error.is_fault() => Cause::Fault,
            _ => Cause::Input,
        };
        let targets =
            if let anabranch_toolchain::Error::SeveralTargets(all) = &error { all.clone() } else { Vec::new() };
        let mut message = error.to_string();
        if let anabranch_toolchain::Error::UnknownInput(_) | anabranch_toolchain::Error::OtherScript { .. } = error {
            let endings: BTreeSet<_> = LANGUAGES.iter().flat_map(|it| it.extensions()).copied().collect();
            message += &format!("; Anabranch runs scripts whose names end in .{}", Vec::from_iter(endings).join(", ."));
        }
        Self { message, cause, targets }
    }

    pub(crate) fn explore(error: anabranch_runtime::Error) -> Self {
        match error {
            anabranch_runtime::Error::Output(error) => {
                Self { message: error.to_string(), cause: Cause::Outage, targets: Vec::new() }
            }
            anabranch_runtime::Error::Input(message) => Self::input(message),
            anabranch_runtime::Error::Fault(message) => Self::fault(message),
        }
    }
}
