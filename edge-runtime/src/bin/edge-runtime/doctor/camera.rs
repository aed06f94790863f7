//! The camera, as a real station sees it for a few seconds. That station has no pins, and a library of its own.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use edge_runtime::{
    Fault, Library, Station, Tuning,
    firmware::{ActiveFault, Firmware, Handle, Live, Status},
    model::Model,
    panel::Pins,
    picture::Picture,
    settings::{PinSettings, Settings, TriggerMode},
    source::Source,
};

use super::{Report, STOP_THE_STATION};
use crate::args::Installation;

/// Long enough for the exposure to settle, and for a frozen picture to show.
const WATCH_TIME: Duration = Duration::from_secs(4);
const MAX_START_TIME: Duration = Duration::from_secs(30);
const POLL_TIME: Duration = Duration::from_millis(20);
const DIM_LEVEL: u8 = 40;
const WHITE_LEVEL: u8 = 250;
const MAX_WHITE_PERCENT: usize = 10;
const MIN_FRAME_RATE: f64 = 8.0;
const NEEDS_FFMPEG: &str = "needs the ffmpeg program";
const INSTALL_FFMPEG: &str = "Install ffmpeg, which decodes videos and network cameras.";

pub fn check(
    report: &mut Report,
    installation: &Installation,
    settings: &Settings,
    tuning: Tuning,
    model: Option<Model>,
) {
    let source = match installation.source(settings) {
        Ok(source) if source.is_live() => source,
        Ok(_) => return report.ok("camera", "the source is a recording, so there is no camera to try"),
        Err(error) => {
            let remedy = if error.to_string().contains(NEEDS_FFMPEG) {
                INSTALL_FFMPEG
            } else {
                "Name a camera in the source, or leave it out for the first."
            };
            return report.fail("camera", error, remedy);
        }
    };
    if let Err(error) = try_out(report, trial_settings(settings, tuning), source, model) {
        report.fail("camera", format_args!("it could not be tried: {error:#}"), "Set TMPDIR to a writable folder.");
    }
}

fn trial_settings(settings: &Settings, tuning: Tuning) -> Settings {
    let mut settings = settings.clone();
    (settings.pins, settings.trigger.mode) = (PinSettings::default(), TriggerMode::Demand);
    settings.region = tuning.region.or(settings.region);
    let camera = &mut settings.camera;
    camera.exposure = tuning.exposure.or(camera.exposure);
    camera.gain = tuning.gain.or(camera.gain);
    camera.white_balance = tuning.white_balance.or(camera.white_balance);
    settings
}

fn try_out(report: &mut Report, settings: Settings, source: Source, model: Option<Model>) -> Result<()> {
    let data = tempfile::tempdir().context("cannot make a temporary data folder")?;
    let station = Station::new(Library::open(data.path())?, model.map_or_else(Model::built_in, Ok)?)?;
    let firmware = Firmware::new(station, settings, source, Pins::default())?;
    let handle = firmware.handle("doctor");
    let running = thread::Builder::new().spawn(move || firmware.run())?;
    let frame_rate = watch(&handle);
    let (status, live) = (handle.status(), handle.live());
    report_faults(report, &status, live.is_some());
    if let Some(live) = live {
        report_frames(report, &status, &live, frame_rate);
        report_exposure(report, &live.frame.to_picture());
        report_exposure_lock(report, &status, handle.settings());
    }
    handle.stop();
    Ok(running.join().map_err(|_| anyhow!("the station failed unexpectedly"))??)
}

/// Waits for the first frame or fault, watches on, and returns the frames a second.
fn watch(station: &Handle) -> f64 {
    let start = Instant::now();
    while station.live().is_none()
        && stopping_faults(&station.status()).next().is_none()
        && start.elapsed() < MAX_START_TIME
    {
        thread::sleep(POLL_TIME);
    }
    let (first, start) = (station.status().counters.frames, Instant::now());
    while station.live().is_some() && start.elapsed() < WATCH_TIME {
        thread::sleep(POLL_TIME);
    }
    (station.status().counters.frames - first) as f64 / WATCH_TIME.as_secs_f64()
}

fn stopping_faults(status: &Status) -> impl Iterator<Item = &ActiveFault> {
    status.faults.iter().filter(|raised| raised.stops_inspection)
}

fn report_faults(report: &mut Report, status: &Status, has_frame: bool) {
    for ActiveFault { fault, meaning, detail, remedy, .. } in stopping_faults(status) {
        let remedy = match detail {
            _ if detail.contains("another program") => STOP_THE_STATION,
            _ if detail.contains("video group") => "sudo usermod -aG video USER, and log in again.",
            _ if detail.contains(NEEDS_FFMPEG) => INSTALL_FFMPEG,
            _ if is_on_network(status) => network_remedy(*fault, detail).unwrap_or(remedy),
            _ if detail.contains("cannot be run") => "Install that program, or correct camera.command.",
            _ => remedy,
        };
        report.fail("camera", format!("{}: {meaning} {detail}", fault.name()).trim_end(), remedy);
    }
    if !has_frame && stopping_faults(status).next().is_none() {
        report.fail("camera", "no frame came", "Check the camera's cable and power.");
    }
}

fn is_on_network(status: &Status) -> bool {
    status.source.contains("://")
}

/// The usual remedies speak of USB cables.
fn network_remedy(fault: Fault, detail: &str) -> Option<&'static str> {
    Some(match fault {
        _ if detail.contains("Unauthorized") || detail.contains("Forbidden") => {
            "Check the user name and the password in the URL."
        }
        _ if detail.contains("Not Found") => "Check the URL's path against the camera's manual.",
        _ if detail.contains("camera.fingerprint") => "Compare that with the certificate on the camera's own page.",
        Fault::CameraFailed | Fault::CameraStalled => "Check the URL, the network and the camera's power.",
        Fault::PictureFrozen => "Have the camera send a key frame every second, or set camera.frozen_ms to 0.",
        _ => return None,
    })
}

fn report_frames(report: &mut Report, status: &Status, live: &Live, frame_rate: f64) {
    let name = live.frame.name.rsplit_once('#').map_or(&*live.frame.name, |(name, _number)| name);
    let (width, height) = live.frame.dimensions();
    let finding = format!("{name} gives {width}x{height}, and {frame_rate:.0} frames a second are inspected");
    if frame_rate < MIN_FRAME_RATE {
        report.warn("camera", finding, "For a moving belt, use more light, MJPEG or a smaller picture.");
    } else {
        report.ok("camera", finding);
    }
    if let lost @ 1.. = status.counters.lost_frames {
        report.warn("camera", format_args!("corrupt frames: {lost}"), "Use a shorter cable or a smaller picture.");
    }
    #[cfg(all(feature = "camera", target_os = "linux"))]
    if let Ok(formats) = describe_formats(name) {
        report.ok("formats", formats);
    }
}

/// The format in use, and each that the device offers, with its sizes if it lists them.
#[cfg(all(feature = "camera", target_os = "linux"))]
fn describe_formats(path: &str) -> std::io::Result<String> {
    use std::{fs, io, os::unix::fs::FileTypeExt};

    use v4l::{Device, FourCC, framesize::FrameSizeEnum, video::Capture};

    if !fs::metadata(path)?.file_type().is_char_device() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let device = Device::with_path(path)?;
    let name = |code: FourCC| String::from_utf8_lossy(&code.repr).trim().to_owned();
    let offer = |code: FourCC| {
        let sizes = device.enum_framesizes(code).unwrap_or_default().into_iter().map(|size| match size.size {
            FrameSizeEnum::Discrete(size) => format!(" {}x{}", size.width, size.height),
            FrameSizeEnum::Stepwise(range) => format!(" up to {}x{}", range.max_width, range.max_height),
        });
        format!("\n{}{}", name(code), sizes.collect::<String>())
    };
    let offers: String = device.enum_formats()?.iter().map(|format| offer(format.fourcc)).collect();
    Ok(format!("{} is in use, of{offers}", name(device.format()?.fourcc)))
}

fn report_exposure(report: &mut Report, picture: &Picture) {
    // Green carries most of the brightness.
    let mut levels: Vec<u8> = picture.pixels().map(|pixel| pixel[1]).collect();
    levels.sort_unstable();
    let Some(&median) = levels.get(levels.len() / 2) else { return };
    let white_percent = 100 * levels.iter().filter(|&&level| level >= WHITE_LEVEL).count() / levels.len();
    let finding = format!("the median level is {median} of 255, and {white_percent}% of the picture is white");
    match (white_percent > MAX_WHITE_PERCENT, median < DIM_LEVEL) {
        (true, _) => {
            report.warn("exposure", finding, "Lower camera.exposure or the light, unless the belt is backlit.")
        }
        (_, true) => report.warn("exposure", finding, "Add light or raise camera.exposure, unless the belt is black."),
        _ => report.ok("exposure", finding),
    }
}

fn report_exposure_lock(report: &mut Report, status: &Status, settings: &Settings) {
    let command = settings.camera.command.join(" ");
    let is_pi_camera = ["rpicam-vid", "libcamera-vid"].iter().any(|program| command.contains(program));
    let lacks = |flags: &&[&str]| is_pi_camera && !flags.iter().any(|flag| command.contains(flag));
    let free = [&["--shutter"][..], &["--gain", "--analoggain"], &["--awbgains"]].into_iter().filter(lacks);
    let free = Vec::from_iter(free.map(|flags| flags[0])).join(" and ");
    match settings.camera.exposure {
        _ if !free.is_empty() => report.warn(
            "exposure",
            "the camera still adjusts itself, so a part's brightness or colour may vary",
            format_args!("Add {free} to camera.command, as the manual's boards.md says."),
        ),
        _ if is_pi_camera => report.ok("exposure", "the shutter, the gain and the white balance are locked"),
        _ if is_on_network(status) => report
            .ask("exposure", "lock it in the camera's own settings; camera.exposure does not reach a network camera"),
        Some(exposure) => report.ok("exposure", format_args!("locked at {exposure}")),
        None => report.warn(
            "exposure",
            "it is not locked, so a part's brightness and blur may vary",
            "Set camera.exposure once the light is final.",
        ),
    }
}
