//! Standing between ffmpeg and an RTSP camera. ffmpeg gets one connection on loopback, under a URL that holds no
//! secret, and its requests go on with the camera's own URL and the login.

use std::{
    cell::RefCell,
    io::{self, ErrorKind},
    net::Ipv4Addr,
    process::Stdio,
    thread,
};

use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, split},
    net::{TcpListener, TcpStream},
    select,
    sync::oneshot,
};

use super::{
    super::{Frames, fault},
    address::{Address, Login},
    decode,
    link::{self, Link},
};
use crate::{base::Result, settings::CameraSettings};

/// For a head, and for a body. No camera's description comes near it.
const MAX_BYTES: u64 = 1 << 20;
/// Over UDP, a lost packet smears the picture until the next key frame.
const OPTIONS: [&str; 6] = ["-protocol_whitelist", "tcp", "-rtsp_transport", "tcp", "-allowed_media_types", "video"];

pub(super) fn frames(name: &str, address: &Address, camera: &CameraSettings) -> Result<Frames> {
    let opening = async {
        let (link, door) = (link::connect(address, camera).await?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?);
        Ok((link, format!("rtsp://{}/camera", door.local_addr()?), door))
    };
    let (runtime, (link, stand_in, door)) = link::open(name, camera, opening)?;
    let options = [&OPTIONS[..], &["-i", &stand_in]].concat();
    let (frames, address) = (decode::frames(name, &options, Stdio::null(), camera)?, address.clone());
    let (in_use, dropped) = oneshot::channel::<()>();
    let work = move || {
        let relaying = async {
            let (decoder, _) = door.accept().await?;
            drop(door);
            relay(decoder, link, &address, &stand_in).await
        };
        runtime.block_on(async {
            select! {
                Err(error) = relaying => tracing::debug!("the camera's connection has ended: {error}"),
                _ = dropped => {}
            }
        });
    };
    thread::Builder::new().name("camera relay".to_owned()).spawn(work).map_err(|error| fault(name, error))?;
    Ok(Box::new(frames.inspect(move |_| _ = &in_use)))
}

/// ffmpeg repeats a request that is answered with a challenge, and the repeat gets the login.
async fn relay(decoder: TcpStream, camera: Box<dyn Link>, address: &Address, stand_in: &str) -> io::Result<()> {
    decoder.set_nodelay(true)?;
    let ((requests, to_decoder), (answers, to_camera)) = (split(decoder), split(camera));
    let (challenge, url) = (RefCell::new(None), address.uri.to_string());
    let sign = |head: &mut Vec<String>| {
        head[0] = head[0].replacen(stand_in, &url, 1);
        head.retain(|line| value_of(line, "authorization").is_none());
        let mut words = head[0].split(' ');
        let (method, uri) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let answer = challenge.borrow_mut().as_mut().and_then(|challenge| address.login.answer(challenge, method, uri));
        head.extend(answer.map(|answer| format!("Authorization: {answer}")));
    };
    let note = |head: &mut Vec<String>| {
        let offered = Login::challenged(head.iter().filter_map(|line| value_of(line, "www-authenticate")));
        challenge.replace_with(|last| offered.or(last.take()));
    };
    select! {
        ended = pass_on(BufReader::new(requests), to_camera, sign) => ended,
        ended = pass_on(BufReader::new(answers), to_decoder, note) => ended,
    }
}

/// Copies packets and messages until either end fails. `edit` gets the lines of each message's head, at least one.
async fn pass_on(
    mut from: impl AsyncBufRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    edit: impl Fn(&mut Vec<String>),
) -> io::Result<()> {
    loop {
        let (mut message, length) = if from.fill_buf().await?.first() == Some(&b'$') {
            // A packet of the stream: its channel, and its length.
            let start = from.read_u32().await?;
            (start.to_be_bytes().to_vec(), u64::from(start & 0xffff))
        } else {
            let mut head = read_head(&mut from).await?;
            if head.is_empty() {
                continue;
            }
            edit(&mut head);
            let length = head.iter().find_map(|line| value_of(line, "content-length")?.parse().ok());
            ((head.join("\r\n") + "\r\n\r\n").into_bytes(), length.unwrap_or(0))
        };
        (&mut from).take(length.min(MAX_BYTES)).read_to_end(&mut message).await?;
        to.write_all(&message).await?;
        to.flush().await?;
    }
}

/// The lines up to an empty one.
async fn read_head(from: impl AsyncBufRead + Unpin) -> io::Result<Vec<String>> {
    let (mut from, mut head) = (from.take(MAX_BYTES), Vec::new());
    loop {
        let mut line = Vec::new();
        if from.read_until(b'\n', &mut line).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        match line.trim_ascii_end() {
            [] => return Ok(head),
            line => head.push(String::from_utf8_lossy(line).into_owned()),
        }
    }
}

fn value_of<'a>(line: &'a str, header: &str) -> Option<&'a str> {
    line.split_once(':').filter(|(name, _)| name.eq_ignore_ascii_case(header)).map(|(_, value)| value.trim())
}
