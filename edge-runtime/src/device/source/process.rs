//! A program that gives frames on its standard output: starting it, hearing what it says, and ending it.

use std::{
    collections::VecDeque,
    fmt,
    io::{self, BufRead, BufReader, PipeReader, Read},
    iter,
    os::{fd::OwnedFd, unix::process::CommandExt},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Pid, Signal, kill_process_group},
};

use super::{Frame, Frames};
use crate::{
    base::{Error, Fault, Result, threads::lock},
    settings::hide_passwords,
};

/// How long a program gets to release its camera after each signal. `gst-launch-1.0` does so only for the first.
const FAREWELLS: [(Signal, Duration); 2] =
    [(Signal::INT, Duration::from_secs(2)), (Signal::TERM, Duration::from_millis(300))];
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
const MAX_LINE_BYTES: u64 = 500;
/// The very last line often says only that the program gives up.
const KEPT_LINES: usize = 5;

pub(super) struct Process {
    /// `None` once it is stopped.
    child: Option<Child>,
    /// A second end of its standard output, to drain it.
    output: PipeReader,
    listener: JoinHandle<()>,
    last_words: Arc<Mutex<VecDeque<String>>>,
}

/// How a program ended.
pub(super) struct Ending {
    pub status: io::Result<ExitStatus>,
    /// Its last lines on standard error, without passwords.
    pub words: Vec<String>,
}

impl Process {
    /// Returns it with its standard output.
    pub fn start(command: &mut Command) -> io::Result<(Self, OwnedFd)> {
        Self::start_with(command.stdin(Stdio::null()), |_| false)
    }

    /// `takes` is offered each line of standard error, and says whether that was data and no complaint.
    pub fn start_with(
        command: &mut Command,
        takes: impl FnMut(&str) -> bool + Send + 'static,
    ) -> io::Result<(Self, OwnedFd)> {
        let ((output, output_end), (errors, errors_end)) = (io::pipe()?, io::pipe()?);
        let (frames, last_words) = (output.try_clone()?, Arc::new(Mutex::default()));
        let listener = thread::Builder::new().name("camera command".to_owned()).spawn({
            let (program, last_words) = (command.get_program().display().to_string(), last_words.clone());
            move || keep_last_lines(&program, errors, takes, &last_words)
        })?;
        #[cfg(target_os = "linux")]
        end_with_this_thread(command);
        // A group of its own, so that a shell's whole pipeline can be stopped.
        let child = command.stdout(output_end).stderr(errors_end).process_group(0).spawn();
        // The command holds the pipes' other ends, which would keep them from ever closing.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok((Self { child: Some(child?), output, listener, last_words }, frames.into()))
    }

    /// Gives `frames` until they end or fail, and then stops the program.
    /// `explain` makes the last error, if there is one, from the failure's reason and the program's ending.
    pub fn attend(
        mut self,
        mut frames: impl Iterator<Item = Result<Frame>> + 'static,
        explain: impl Fn(Option<String>, Ending) -> Option<Error> + 'static,
    ) -> Frames {
        Box::new(iter::from_fn(move || {
            self.child.as_ref()?;
            let reason = match frames.next() {
                Some(Err(Error::Source { fault: Fault::CameraFailed, reason, .. })) => Some(reason),
                None => None,
                frame => return frame,
            };
            explain(reason, self.stop()?).map(Err)
        }))
    }

    /// Stops the program's whole group.
    fn stop(&mut self) -> Option<Ending> {
        let mut child = self.child.take()?;
        // Another thread may read the same pipe, and take what has just been announced.
        rustix::io::ioctl_fionbio(&self.output, true).ok();
        let (group, mut scrap) = (Pid::from_child(&child), vec![0; 64 << 10]);
        for (signal, grace) in FAREWELLS {
            kill_process_group(group, signal).ok();
            let deadline = Instant::now() + grace;
            // Its standard error closes once the whole group has gone. It cannot go while its output is full.
            while !self.listener.is_finished() && Instant::now() < deadline {
                let is_readable = poll(&mut [PollFd::new(&self.output, PollFlags::IN)], Some(&TICK)) == Ok(1);
                if is_readable && self.output.read(&mut scrap).is_ok_and(|length| length == 0) {
                    thread::sleep(Duration::from_millis(1));
                }
            }
        }
        kill_process_group(group, Signal::KILL).ok();
        Some(Ending { status: child.wait(), words: lock(&self.last_words).drain(..).collect() })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.status {
            Ok(status) => write!(f, "{status}")?,
            Err(error) => write!(f, "{error}")?,
        }
        if self.words.is_empty() { Ok(()) } else { write!(f, "; it said: {}", self.words.join(" / ")) }
    }
}

/// A program that waits for a silent camera never learns from its pipe that the station has gone.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask for this signal")]
fn end_with_this_thread(command: &mut Command) {
    let ask = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: `ask` is one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) };
}

fn keep_last_lines(
    program: &str,
    errors: impl Read,
    mut takes: impl FnMut(&str) -> bool,
    last_words: &Mutex<VecDeque<String>>,
) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    while errors.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let is_cut = line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n");
        let text = String::from_utf8_lossy(&line);
        let mut words = Vec::from_iter(text.split_whitespace().map(hide_passwords));
        // Half a URL may hold a password that cannot be told as one.
        if is_cut {
            words.pop();
            errors.skip_until(b'\n').ok();
        }
        if !words.is_empty() && !takes(&text) {
            let (said, mut last_words) = (words.join(" "), lock(last_words));
            last_words.retain(|earlier| *earlier != said);
            if last_words.len() == KEPT_LINES {
                last_words.pop_front();
            }
            last_words.push_back(said.clone());
            drop(last_words);
            tracing::debug!("{program} says: {said}");
        }
        line.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_lines_are_kept_without_a_password_even_one_that_is_cut_in_two() {
        let long = format!("{}: rtsp://admin:geheim@camera/", "x".repeat(MAX_LINE_BYTES as usize - 18));
        let (said, kept) = (format!("one\n{long}\ntwo\n\nhttp://a:geheim@camera/: refused\ntwo\n"), Mutex::default());
        keep_last_lines("camera", said.as_bytes(), |_| false, &kept);
        assert_eq!(*lock(&kept), ["one", long.split(' ').next().unwrap(), "http://a:***@camera/: refused", "two"]);
    }
}
