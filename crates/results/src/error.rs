//! What can go wrong with a results folder.

use std::{io, path::Path, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the results folder {0} is in use; name a new or empty one with -o, or remove it")]
    InUse(PathBuf),
    #[error("another run is working in {0}; let it end, or stop it")]
    Held(PathBuf),
    #[error("{0} is not a results folder; name one that `anabranch run` wrote, such as anabranch-out/1")]
    NotResults(PathBuf),
    #[error("{path} has format {format}, and this Anabranch reads up to {}; use a newer Anabranch", crate::FORMAT)]
    TooNew { path: PathBuf, format: u32 },
    #[error("{path} is damaged ({cause}); run the program again")]
    Damaged { path: PathBuf, cause: String },
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn io<'a>(action: &'static str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
