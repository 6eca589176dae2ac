//! Why a run cannot go on. A bug in the program under test is no error.

use std::any::Any;
use std::io;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A disk or a cluster has failed.
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error("{0}")]
    Input(String),
    /// The engine is wrong.
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::Fault(format!("panic: {}", text.unwrap_or("no message")))
    }

    pub fn damaged_job() -> Self {
        Self::Input("a saved state is damaged; `anabranch resume` will explore again, and keep the tests".into())
    }
}

/// Names the file that an I/O error is about.
pub(crate) fn at(doing: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {doing} {}: {error}", path.display()))
}
