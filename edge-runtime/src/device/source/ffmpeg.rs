//! Running the `ffmpeg` program, and decoding video files with it. Its frames come as PPM, which loses nothing.
//!
//! Every option here means the same from ffmpeg 4 on. That rules out `-vsync`, `-fps_mode` and RTSP's `-timeout`.

use std::{
    ffi::{OsStr, OsString},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    iter,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use image::{ImageDecoder, ImageError, codecs::pnm::PnmDecoder};

use super::{
    Frame, Frames, clip, fault, hdr,
    process::{Ending, Process},
    stalled,
};
use crate::{
    base::{Error, PictureFault, Result},
    vision::picture::{Picture, check_size, spare},
};

/// Left to itself, ffmpeg also plays a text file, and follows a playlist to other files.
const CONTAINERS: &str = "mov,avi,matroska,mpegts,mpeg,asf,flv,ogg,h264,hevc,m4v,mpegvideo,mpjpeg,yuv4mpegpipe";
/// Many cameras' JPEG frames draw this complaint, and decode whole.
const HARMLESS: &str = "unable to decode APP fields";
/// Numbers the frames evenly whatever their time stamps say, so that none is dropped or doubled to fit a rate.
pub(super) const EVERY_FRAME: [&str; 2] = ["-r", "25"];
/// Renumbers the stream's end too, or ffmpeg 4 and 5 repeat the last frame. `N` starts again if the size changes.
const NO_FRAME_TWICE: &str = "settb=1/25,setpts=STARTPTS+N";
/// Stretches the side that is stored squeezed, or a part's length would depend on how it is turned.
pub(super) const SQUARE_PIXELS: &str = "scale='round(iw*max(sar,1))':'round(ih/min(sar,1))'";
/// The first video that is not a cover picture.
pub(super) const FIRST_VIDEO: [&str; 2] = ["-map", "0:V:0"];
pub(super) const AS_PPM: [&str; 7] = ["-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"];

/// A file's frames, each once. Damage that ffmpeg passes over is an error after the last.
pub(super) fn file(path: &Path) -> Result<Frames> {
    let (name, mut command) = (path.display().to_string(), ffmpeg());
    let filters = [NO_FRAME_TWICE.to_owned()].into_iter().chain(hdr::filters(&describe(path)));
    let filters = Vec::from_iter(filters.chain([SQUARE_PIXELS.to_owned()])).join(",");
    add_file(command.args(EVERY_FRAME), path).args(["-vf", &filters]).args(AS_PPM);
    let (process, output) = Process::start(&mut command).map_err(|error| cannot_run(&name, &error))?;
    let mut frames = read_frames(name.clone(), std::fs::File::from(output)).peekable();
    let has_frames = matches!(frames.peek(), Some(Ok(_)));
    Ok(process.attend(frames, move |reason, mut ending| {
        ending.words.retain(|line| !line.contains(HARMLESS));
        let is_clean = ending.status.as_ref().is_ok_and(|status| status.success()) && ending.words.is_empty();
        let reason = match reason {
            Some(reason) => reason,
            None if has_frames && is_clean => return None,
            None if has_frames => "the video is damaged or cut off".to_owned(),
            None => "not a video such as MP4, AVI, MKV or MJPEG, or one that is damaged or cut off".to_owned(),
        };
        Some(explain(&name, &reason, ending))
    }))
}

/// When each of a file's frames is shown. It reads the whole file, but decodes nothing.
pub(super) fn times(path: &Path) -> Result<Vec<Duration>> {
    let mut command = ffmpeg();
    add_file(&mut command, path).args(["-c", "copy", "-f", "mkvtimestamp_v2", "pipe:1"]).stderr(Stdio::null());
    let listing = command.output().map_err(|error| cannot_run(&path.display().to_string(), &error))?.stdout;
    // Milliseconds, one frame a line. The first may lie before zero.
    let times = Vec::from_iter(String::from_utf8_lossy(&listing).lines().filter_map(|line| line.parse::<i64>().ok()));
    let since_first = |time: &i64| Duration::from_millis(time.saturating_sub(times[0]).try_into().unwrap_or(0));
    Ok(times.iter().map(since_first).collect())
}

/// What ffmpeg says of a file's first video. Whatever is wrong with the file shows when it is played.
fn describe(path: &Path) -> String {
    if clip::is_named_mjpeg(path) {
        return String::new();
    }
    let said = add_file(ffmpeg().args(["-loglevel", "info"]), path).output().map(|output| output.stderr);
    let is_video = |line: &&str| line.contains(": Video: ") && !line.contains("(attached pic)");
    String::from_utf8_lossy(&said.unwrap_or_default()).lines().find(is_video).unwrap_or_default().to_owned()
}

pub(super) fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.stdin(Stdio::null());
    // With the first it would write a log that holds the URL, and with the second it would colour its lines.
    command.env_remove("FFREPORT").env_remove("AV_LOG_FORCE_COLOR").args(["-nostdin", "-loglevel", "repeat+error"]);
    command
}

fn add_file<'a>(command: &'a mut Command, path: &Path) -> &'a mut Command {
    let format = if clip::is_named_mjpeg(path) { ["-f", "mjpeg"] } else { ["-format_whitelist", CONTAINERS] };
    // With its protocol spelt out, a name may begin with `-` or hold `:`.
    command.args(format).arg("-i").arg(OsString::from_iter([OsStr::new("file:"), path.as_os_str()])).args(FIRST_VIDEO)
}

pub(super) fn cannot_run(name: &str, error: &io::Error) -> Error {
    let remedy = if error.kind() == ErrorKind::NotFound { "; install it: sudo apt install ffmpeg" } else { "" };
    fault(name, format!("a video or a network camera needs the ffmpeg program, which cannot be run: {error}{remedy}"))
}

pub(super) fn explain(name: &str, reason: &str, mut ending: Ending) -> Error {
    let has_said = |words: &str| ending.words.iter().any(|line| line.contains(words));
    if has_said("matches no streams") {
        return fault(name, "it holds no video");
    } else if has_said("not on whitelist") {
        return fault(name, reason);
    }
    // From version 7 on, two such lines repeat the one before them.
    ending.words.retain(|line| !line.starts_with("Error opening input file"));
    // A line may begin with an address in ffmpeg's memory, as in `[tcp @ 0x55d0] `.
    for line in ending.words.iter_mut().filter(|line| line.starts_with('[')) {
        line.drain(..line.find("] ").map_or(0, |end| end + 2));
    }
    fault(name, format!("{reason} (ffmpeg: {ending})"))
}

pub(super) fn read_frames(name: String, output: impl Read) -> impl Iterator<Item = Result<Frame>> {
    let (mut output, mut numbers) = (BufReader::new(output), 0_u64..);
    iter::from_fn(move || match read_picture(&mut output).transpose()? {
        Ok(picture) => Some(Ok(Frame::new(format!("{name}#{}", numbers.next()?), picture))),
        Err(PictureFault::Unreadable(error)) if error.kind() == ErrorKind::TimedOut => Some(Err(stalled(&name))),
        Err(reason) => Some(Err(fault(&name, reason))),
    })
}

/// `None` at the end.
fn read_picture(output: &mut impl BufRead) -> Result<Option<Picture>, PictureFault> {
    if !has_more(output)? {
        return Ok(None);
    }
    let keep_timeout = |error| match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::TimedOut => PictureFault::Unreadable(error),
        other => other.into(),
    };
    let decoder = PnmDecoder::new(output).map_err(keep_timeout)?;
    let (width, height) = decoder.dimensions();
    check_size((width, height))?;
    let mut bytes = spare::take(decoder.total_bytes() as usize);
    bytes.resize(decoder.total_bytes() as usize, 0);
    decoder.read_image(&mut bytes).map_err(keep_timeout)?;
    Picture::from_raw(width, height, bytes).map(Some).ok_or(PictureFault::CutOff)
}

fn has_more(output: &mut impl BufRead) -> io::Result<bool> {
    loop {
        match output.fill_buf() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome.map(|bytes| !bytes.is_empty()),
        }
    }
}
