//! Decoding a live stream with ffmpeg, and carrying each frame's time out of it.

use std::{
    process::Stdio,
    sync::mpsc,
    time::{Duration, Instant},
};

use super::{
    super::{
        Frame, Frames, fault,
        ffmpeg::{AS_PPM, EVERY_FRAME, FIRST_VIDEO, SQUARE_PIXELS, cannot_run, explain, ffmpeg, read_frames},
        patience,
        pipe::Impatient,
        process::Process,
        prompt::Gaps,
    },
    clock::Clock,
};
use crate::{
    base::{Error, Fault, Result},
    settings::CameraSettings,
};

/// Frames that were read while the stream was probed are stale, and each further thread holds a frame back.
const PROMPTLY: [&str; 6] = ["-fflags", "nobuffer", "-analyzeduration", "1000000", "-threads", "2"];
/// An H.265 decoder gives grey frames until it has had a key frame.
const FROM_A_KEY_FRAME: &str = "select=key+selected_n";
/// Prints each frame's time in seconds, at the level of errors, and then numbers it so that none is dropped or doubled.
const WITH_TIMES: &str = "settb=AVTB,setpts='0*print(T,16)+N/25/TB'";
/// A camera may begin with frames that it has kept. For this long, frames only set the clock.
const WARM_UP_TIME: Duration = Duration::from_millis(500);

/// `options` end with the input, which may be `stream` as `pipe:0`.
pub(super) fn frames(name: &str, options: &[&str], stream: Stdio, camera: &CameraSettings) -> Result<Frames> {
    let (mut command, filters) = (ffmpeg(), [FROM_A_KEY_FRAME, WITH_TIMES, SQUARE_PIXELS].join(","));
    command.args(PROMPTLY).args(options).args(FIRST_VIDEO).args(["-vf", &filters]).args(EVERY_FRAME).args(AS_PPM);
    command.stdin(stream);
    let (printed, times) = mpsc::channel();
    let take_time = move |line: &str| {
        let seconds = line.rsplit("] ").next().and_then(|number| number.trim().parse::<f64>().ok());
        seconds.map(|seconds| printed.send(seconds)).is_some()
    };
    let (process, output) = Process::start_with(&mut command, take_time).map_err(|error| cannot_run(name, &error))?;

    let (mut clock, mut gaps, own_name) = (Clock::default(), Gaps::default(), name.to_owned());
    let (wait, max_lag) = (patience(camera, true), Duration::from_millis(camera.max_gap_ms.into()));
    let mut stamp = move |frame: Frame| {
        let seconds = times.recv_timeout(wait).map_err(|_| fault(&own_name, "a frame has come without its time"))?;
        let captured = clock.moment_of(seconds, frame.captured);
        let lag = frame.captured - captured;
        if lag > max_lag {
            let reason = format!("a frame came {} ms late", lag.as_millis());
            return Err(Error::Source { name: own_name.clone(), fault: Fault::CameraLate, reason });
        }
        Ok(Frame { captured, dropped_before: gaps.missing_before(captured), ..frame })
    };
    let (mut first, name) = (None, name.to_owned());
    let frames = read_frames(name.clone(), Impatient::new(output, camera)).map(move |frame| stamp(frame?));
    let frames = frames
        .skip_while(move |frame| frame.is_ok() && first.get_or_insert_with(Instant::now).elapsed() < WARM_UP_TIME);
    Ok(process.attend(frames, move |reason, ending| {
        Some(explain(&name, reason.as_deref().unwrap_or("there is no stream with the camera's times"), ending))
    }))
}
