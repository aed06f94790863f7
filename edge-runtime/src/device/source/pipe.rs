//! MJPEG from another program, which is how CSI cameras are read.

use std::{
    fs::File,
    io,
    io::{BufRead, BufReader, ErrorKind, Read},
    os::{fd::OwnedFd, unix::process::CommandExt},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
    process::{Pid, Signal, kill_process_group},
};

use super::{Frame, Frames, fault, mjpeg, patience};
use crate::{
    base::{Error, Fault, Result, threads::lock},
    settings::CameraSettings,
};

/// How long a command gets to release its camera before it is killed.
const GRACE: Duration = Duration::from_millis(500);
const MAX_LINE_BYTES: u64 = 500;

/// Reads a named pipe.
pub(super) fn open(path: &Path, camera: &CameraSettings) -> Result<Frames> {
    // A blocking open would wait for a writer with no time limit.
    let pipe = rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    let pipe = pipe.map_err(|error| fault(path.display(), error))?;
    Ok(Box::new(mjpeg::Stream::new(path.display(), Impatient::new(pipe, camera))))
}

/// Runs `camera.command`, and reads its standard output.
pub(super) fn spawn(camera: &CameraSettings) -> Result<Frames> {
    let words = fill_in(camera).map_err(|reason| fault("camera.command", reason))?;
    let (program, arguments) = words.split_first().ok_or_else(|| fault("camera.command", "it is empty"))?;
    let cannot_run = |error: io::Error| fault(program, format!("it cannot be run: {error}"));
    let ((output, output_end), (errors, errors_end)) =
        (io::pipe().map_err(cannot_run)?, io::pipe().map_err(cannot_run)?);
    let last_words = Arc::new(Mutex::default());
    let listener = thread::Builder::new().name("camera command".to_owned()).spawn({
        let last_words = last_words.clone();
        move || keep_last_line(errors, &last_words)
    });
    let listener = listener.map_err(cannot_run)?;
    // A group of its own, so that a shell's whole pipeline can be stopped.
    let child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(output_end)
        .stderr(errors_end)
        .process_group(0)
        .spawn();
    let frames = mjpeg::Stream::new(program, Impatient::new(output.into(), camera));
    Ok(Box::new(Running {
        program: program.clone(),
        child: Some(child.map_err(cannot_run)?),
        frames,
        listener,
        last_words,
    }))
}

/// Puts the camera's settings, which a program may have changed, in place of `{width}` and the like.
fn fill_in(camera: &CameraSettings) -> Result<Vec<String>, String> {
    let values = [
        ("width", Some(i64::from(camera.width))),
        ("height", Some(i64::from(camera.height))),
        ("exposure", camera.exposure.map(i64::from)),
        ("gain", camera.gain.map(i64::from)),
        ("white_balance", camera.white_balance.map(i64::from)),
    ];
    let mut words = camera.command.clone();
    for (index, (key, value)) in values.into_iter().enumerate() {
        let mark = format!("{{{key}}}");
        match (words.iter().any(|word| word.contains(&mark)), value) {
            (true, Some(value)) => words.iter_mut().for_each(|word| *word = word.replace(&mark, &value.to_string())),
            (true, None) => return Err(format!("it uses {mark}, but camera.{key} is not set")),
            (false, Some(_)) if index >= 2 => return Err(format!("{key} is set, but the command has no {mark}")),
            (false, _) => {}
        }
    }
    Ok(words)
}

fn keep_last_line(errors: impl Read, last_words: &Mutex<String>) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    while errors.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        if !line.trim_ascii().is_empty() {
            *lock(last_words) = String::from_utf8_lossy(line.trim_ascii()).into();
        }
        line.clear();
    }
}

struct Running {
    program: String,
    /// `None` once it is stopped.
    child: Option<Child>,
    frames: mjpeg::Stream<Impatient>,
    listener: JoinHandle<()>,
    last_words: Arc<Mutex<String>>,
}

impl Running {
    /// Stops the command's whole group, and says how the command ended.
    fn stop(&mut self) -> Option<String> {
        let mut child = self.child.take()?;
        kill_process_group(Pid::from_child(&child), Signal::TERM).ok();
        // Its standard error closes once the whole group has gone.
        let deadline = Instant::now() + GRACE;
        while !self.listener.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        let status = child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let last_words = lock(&self.last_words);
        Some(if last_words.is_empty() { status } else { format!("{status}; it said: {last_words}") })
    }
}

impl Iterator for Running {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        let reason = match self.frames.next() {
            Some(Err(Error::Source { fault: Fault::CameraFailed, reason, .. })) => reason,
            None => "it ended".to_owned(),
            frame => return frame,
        };
        let ending = self.stop()?;
        Some(Err(fault(&self.program, format!("{reason} ({ending})"))))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A pipe whose reads time out.
struct Impatient {
    pipe: File,
    /// For the first read, and for the rest.
    timeouts: [Duration; 2],
    has_started: bool,
}

impl Impatient {
    fn new(pipe: OwnedFd, camera: &CameraSettings) -> Self {
        Self { pipe: pipe.into(), timeouts: [patience(camera, false), patience(camera, true)], has_started: false }
    }
}

impl Read for Impatient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let timeout = Timespec::try_from(self.timeouts[usize::from(self.has_started)]).map_err(io::Error::other)?;
        if poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&timeout))? == 0 {
            return Err(ErrorKind::TimedOut.into());
        }
        self.has_started = true;
        self.pipe.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_reaches_the_command_or_is_refused() {
        let fill = |word: &str, gain| {
            fill_in(&CameraSettings { command: vec![word.to_owned()], gain, ..CameraSettings::default() })
                .map(|words| words.concat())
        };
        assert_eq!(fill("{width}x{height}@{gain}", Some(4)).unwrap(), "1280x720@4");
        assert!(fill("{gain}", None).unwrap_err().contains("camera.gain is not set"));
        assert!(fill("camera", Some(4)).unwrap_err().contains("has no {gain}"));
    }
}
