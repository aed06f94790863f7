use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
};

use crate::base::{Fault, Lock, ModelFault, PictureFault};

/// The result of anything a user, camera or disk can make fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names the thing and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("{}: {fault}", path.display())]
    Picture { path: PathBuf, fault: PictureFault },
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    #[error("model {origin}: {fault}")]
    Model { origin: String, fault: ModelFault },
    #[error("the tower failed: {0}")]
    Tower(String),
    #[error("the picture has no pixels")]
    NoPixels,
    #[error("{noun} {}: {reason}", path.display())]
    Storage { noun: &'static str, path: PathBuf, reason: String },
    #[error("{noun} {}: the file is damaged ({finding}); {remedy}", path.display())]
    Damaged { noun: &'static str, path: PathBuf, finding: String, remedy: &'static str },
    #[error("that is no sound backup ({0}); nothing was changed")]
    BadBackup(String),
    #[error("{name:?} cannot be a name: {reason}")]
    BadName { name: String, reason: &'static str },
    #[error("there is no class named {0:?}")]
    NoSuchClass(String),
    #[error("there is already a class named {0:?}")]
    NameTaken(String),
    #[error("there is no {noun} with the id {id}")]
    NoSuchId { noun: &'static str, id: i64 },
    /// The request makes no sense as things stand.
    #[error("{0}")]
    Refused(String),
    /// The request is probably a mistake, and is carried out only by force.
    #[error("{0}")]
    Doubted(String),
    #[error("teaching is locked by {0}")]
    Locked(Lock),
    #[error("{key}: {reason}")]
    Pin { key: String, reason: String },
    /// One frame is of no use; the source can go on.
    #[error("{frame}: {reason}")]
    Frame { frame: String, reason: String },
    /// The source gives no more frames until it is opened again.
    #[error("source {name}: {reason}")]
    Source { name: String, fault: Fault, reason: String },
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self::File { path: path.into(), reason: reason.to_string() }
    }
}

/// Runs a dependency on outside input, and turns a panic in it into its message.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
        literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_else(|| "no reason given".to_owned())
    })
}
