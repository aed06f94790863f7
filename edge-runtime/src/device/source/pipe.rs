//! MJPEG from another program, which is how CSI cameras are read.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    os::fd::OwnedFd,
    path::Path,
    process::Command,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
};

use super::{Frames, fault, mjpeg, patience, process::Process, prompt};
use crate::{base::Result, settings::CameraSettings};

/// Reads a named pipe.
pub(super) fn open(path: &Path, camera: &CameraSettings) -> Result<Frames> {
    // A blocking open would wait for a writer with no time limit.
    let pipe = rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    let pipe = pipe.map_err(|error| fault(path.display(), error))?;
    let frames = prompt::frames(mjpeg::Stream::new(path.display(), Impatient::new(pipe, camera)));
    Ok(Box::new(frames.map_err(|error| fault(path.display(), error))?))
}

/// Runs `camera.command`, and reads its standard output.
pub(super) fn spawn(camera: &CameraSettings) -> Result<Frames> {
    let words = fill_in(camera).map_err(|reason| fault("camera.command", reason))?;
    let (program, arguments) = words.split_first().ok_or_else(|| fault("camera.command", "it is empty"))?;
    let started = Process::start(Command::new(program).args(arguments));
    let (process, output) = started.map_err(|error| fault(program, format!("it cannot be run: {error}")))?;
    let name = program.clone();
    let frames = prompt::frames(mjpeg::Stream::new(program, Impatient::new(output, camera)));
    Ok(process.attend(frames.map_err(|error| fault(program, error))?, move |reason, ending| {
        Some(fault(&name, format!("{} ({ending})", reason.as_deref().unwrap_or("it ended"))))
    }))
}

/// Puts the camera's settings, which a program may have changed, in place of `{width}` and the like.
fn fill_in(camera: &CameraSettings) -> Result<Vec<String>, String> {
    let values = [
        ("width", Some(i64::from(camera.width))),
        ("height", Some(i64::from(camera.height))),
        ("fps", camera.fps.map(i64::from)),
        ("focus", camera.focus.map(i64::from)),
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

/// A pipe whose reads time out.
pub(super) struct Impatient {
    pipe: File,
    /// For the first read, and for the rest.
    timeouts: [Duration; 2],
    has_started: bool,
}

impl Impatient {
    pub fn new(pipe: OwnedFd, camera: &CameraSettings) -> Self {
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
