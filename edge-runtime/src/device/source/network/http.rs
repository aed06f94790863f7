//! A camera that sends its stream as the answer to one GET.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read},
    thread,
    time::Duration,
};

use http_body_util::{BodyExt, Empty};
use hyper::{
    Request, Response, StatusCode,
    body::{Bytes, Incoming},
    client::conn::http1,
    header,
};
use hyper_util::rt::TokioIo;
use tokio::{runtime::Runtime, time::timeout};

use super::{
    super::{Frames, fault, mjpeg, patience, prompt, stalled},
    address::{Address, Login},
    decode, link,
};
use crate::{
    base::{Error, Result},
    settings::CameraSettings,
};

/// With those that log in and those that are redirected.
const MAX_REQUESTS: usize = 6;
/// The containers that carry the camera's times.
const CONTAINERS: &str = "mov,matroska,mpegts,mpeg,asf,flv,ogg";

pub(super) fn frames(name: &str, address: &Address, camera: &CameraSettings) -> Result<Frames> {
    let (runtime, response) = link::open(name, camera, get(address.clone(), camera))?;
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let is_multipart = kind.is_some_and(|kind| kind.to_lowercase().starts_with("multipart/"));
    let (incoming, unread) = (response.into_body(), Bytes::new());
    let mut body = BufReader::new(Body { incoming, runtime, unread, patience: patience(camera, false) });
    let explain =
        |error: io::Error| if error.kind() == ErrorKind::TimedOut { stalled(name) } else { fault(name, error) };
    let start = body.fill_buf().map_err(explain)?.trim_ascii_start();
    if is_multipart || start.starts_with(b"--") || start.starts_with(&[0xff, 0xd8]) {
        body.get_mut().patience = patience(camera, true);
        let frames = prompt::frames(mjpeg::Stream::new(name, body)).map_err(explain)?;
        let end: Error = fault(name, "the camera has ended its stream");
        return Ok(Box::new(frames.chain([Err(end)])));
    }
    let (stream, mut input) = io::pipe().map_err(explain)?;
    thread::Builder::new()
        .name("camera reader".to_owned())
        .spawn(move || io::copy(&mut body, &mut input))
        .map_err(explain)?;
    let options = ["-protocol_whitelist", "pipe", "-format_whitelist", CONTAINERS, "-i", "pipe:0"];
    decode::frames(name, &options, stream.into(), camera)
}

async fn get(mut address: Address, camera: &CameraSettings) -> io::Result<Response<Incoming>> {
    let mut challenge = None;
    for _ in 0..MAX_REQUESTS {
        let target = address.uri.path_and_query().map_or("/", |target| target.as_str());
        let host = address.uri.authority().map_or("", |host| host.as_str());
        let mut request = Request::get(target).header(header::HOST, host).header(header::ACCEPT, "*/*");
        if let Some(answer) = challenge.as_mut().and_then(|challenge| address.login.answer(challenge, "GET", target)) {
            request = request.header(header::AUTHORIZATION, answer);
        }
        let link = TokioIo::new(link::connect(&address, camera).await?);
        // Cameras' own servers are strict about the case of a header.
        let opening =
            http1::Builder::new().title_case_headers(true).ignore_invalid_headers_in_responses(true).handshake(link);
        let (mut sender, connection) = opening.await.map_err(io::Error::other)?;
        tokio::spawn(connection);
        let request = request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?;
        let response = sender.send_request(request).await.map_err(io::Error::other)?;
        let texts = |name| response.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
        match (response.status(), texts(header::LOCATION).next()) {
            (status, _) if status.is_success() => return Ok(response),
            (status, Some(location)) if status.is_redirection() => {
                (address, challenge) = (address.redirected(location).map_err(io::Error::other)?, None);
            }
            (StatusCode::UNAUTHORIZED, _) if challenge.is_none() => {
                let unknown = || io::Error::other("it answers 401 Unauthorized, and offers neither Basic nor Digest");
                challenge = Some(Login::challenged(texts(header::WWW_AUTHENTICATE)).ok_or_else(unknown)?);
            }
            (status, _) => return Err(io::Error::other(format!("it answers {status}"))),
        }
    }
    Err(io::Error::other("it redirects again and again"))
}

/// An answer's body, whose reads time out.
struct Body {
    incoming: Incoming,
    runtime: Runtime,
    unread: Bytes,
    patience: Duration,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            match self.runtime.block_on(async { timeout(self.patience, self.incoming.frame()).await })? {
                Some(piece) => self.unread = piece.map_err(io::Error::other)?.into_data().unwrap_or_default(),
                None => break,
            }
        }
        (&self.unread.split_to(buffer.len().min(self.unread.len()))[..]).read(buffer)
    }
}
