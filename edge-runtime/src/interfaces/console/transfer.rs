//! Files that are too large for memory, on their way in or out.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use axum::{
    body::Body,
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};

use super::{Failure, server::PATIENCE};
use crate::interfaces::output::timestamp;

pub const MAX_BYTES: u64 = 512 << 20;
/// An upload holds one of few turns, so it may fall only so far behind this pace.
const MIN_BYTES_A_SECOND: f64 = 32_768.0;
const AT_ONCE: usize = 2;
const CHUNK_BYTES: usize = 64 << 10;
const FOLDER_PREFIX: &str = ".transfer-";

pub struct Transfers {
    data: PathBuf,
    turns: Arc<Semaphore>,
    patience: Duration,
}

/// A place for one file, which goes when this does.
pub struct Transfer {
    folder: TempDir,
    _turn: OwnedSemaphorePermit,
}

impl Transfers {
    /// Also removes what a power cut left.
    pub fn new(data: PathBuf) -> Self {
        let entries = fs::read_dir(&data).into_iter().flatten().flatten();
        for left in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)) {
            fs::remove_dir_all(left.path()).ok();
        }
        Self { data, turns: Arc::new(Semaphore::new(AT_ONCE)), patience: PATIENCE }
    }

    /// Has `write` make a file, and sends it.
    pub async fn send(
        &self,
        write: impl Fn(&Path) -> Result<(), Failure> + Send + 'static,
    ) -> Result<(u64, Body), Failure> {
        let (turn, data) = (self.turn()?, self.data.clone());
        let write_in = move |parent: &Path| {
            let folder = folder_in(parent)?;
            write(&file_in(&folder)).map(|()| folder)
        };
        // A disk that is full or has turned read-only is when a backup is wanted most.
        let make = move || {
            let folder = write_in(&data).or_else(|failure| write_in(&std::env::temp_dir()).map_err(|_| failure))?;
            Ok::<_, Failure>(Transfer { folder, _turn: turn })
        };
        let transfer = tokio::task::spawn_blocking(make).await.map_err(Failure::internal)??;
        let file = tokio::fs::File::open(transfer.file()).await?;
        let length = file.metadata().await?.len();
        let chunks = stream::try_unfold((file, transfer), async |(mut file, transfer)| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, (file, transfer))))
        });
        Ok((length, Body::from_stream(chunks)))
    }

    pub async fn receive(&self, body: Body) -> Result<Transfer, Failure> {
        let too_large = || Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {} MiB", MAX_BYTES >> 20));
        if axum::body::HttpBody::size_hint(&body).lower() > MAX_BYTES {
            return Err(too_large());
        }
        let (turn, data) = (self.turn()?, self.data.clone());
        let folder = tokio::task::spawn_blocking(move || folder_in(&data)).await.map_err(Failure::internal)??;
        let transfer = Transfer { folder, _turn: turn };
        let (mut file, mut chunks, mut length) =
            (tokio::fs::File::create(transfer.file()).await?, body.into_data_stream(), 0);
        let broken = || Failure::new(StatusCode::BAD_REQUEST, "the upload broke off; nothing was changed");
        let slow = || Failure::new(StatusCode::REQUEST_TIMEOUT, "the upload is too slow; nothing was changed");
        let mut deadline = Instant::now() + self.patience;
        while let Some(chunk) = timeout_at(deadline, chunks.next()).await.map_err(|_| slow())? {
            let chunk = chunk.map_err(|_| broken())?;
            let earned = Duration::from_secs_f64(chunk.len() as f64 / MIN_BYTES_A_SECOND);
            deadline = (deadline + earned).min(Instant::now() + self.patience);
            length += chunk.len() as u64;
            if length > MAX_BYTES {
                return Err(too_large());
            }
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(transfer)
    }

    fn turn(&self) -> Result<OwnedSemaphorePermit, Failure> {
        let busy = Failure::new(StatusCode::SERVICE_UNAVAILABLE, "other files are on their way; try again shortly");
        self.turns.clone().try_acquire_owned().map_err(|_| busy.with(header::RETRY_AFTER, 5))
    }
}

impl Transfer {
    pub fn file(&self) -> PathBuf {
        file_in(&self.folder)
    }
}

fn folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(parent)
}

fn file_in(folder: &TempDir) -> PathBuf {
    folder.path().join("file")
}

/// Has a browser save the answer as `twinsight-DATE-ending`.
pub fn attachment(ending: &str) -> [(HeaderName, String); 1] {
    let now = timestamp(jiff::Timestamp::now().as_millisecond());
    let date = now.split('T').next().unwrap_or_default();
    let disposition = format!("attachment; filename=\"twinsight-{date}-{ending}\"");
    [(header::CONTENT_DISPOSITION, disposition)]
}

/// With its length, so that a download that breaks off is known to.
pub fn download(ending: &str, (length, body): (u64, Body)) -> Response {
    (attachment(ending), [(header::CONTENT_LENGTH, length)], body).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upload_that_trickles_is_ended_and_gives_up_its_turn() {
        let folder = tempfile::tempdir().unwrap();
        let transfers = Transfers { patience: Duration::from_millis(300), ..Transfers::new(folder.path().to_owned()) };
        let trickle = stream::iter(0..300).then(|_| async {
            tokio::time::sleep(Duration::from_millis(20)).await;
            io::Result::Ok(vec![0_u8])
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let failure = runtime.block_on(transfers.receive(Body::from_stream(trickle))).err().unwrap();
        assert_eq!(failure.into_response().status(), StatusCode::REQUEST_TIMEOUT);
        assert_eq!((transfers.turns.available_permits(), fs::read_dir(&folder).unwrap().count()), (AT_ONCE, 0));
    }
}
