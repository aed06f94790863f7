//! Capture through V4L2.

mod controls;
mod find;

use std::{
    io, mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    time::{ClockId, clock_gettime},
};
use v4l::{
    Device, Format, FourCC,
    buffer::{Flags, Metadata, Type},
    capability,
    io::traits::{CaptureStream, Stream as _},
    prelude::MmapStream,
    video::{Capture, capture::Parameters},
};

use super::{Frame, Source, fault, patience, stalled};
use crate::{
    base::{Error, Fault, Result, error::contain_panic},
    settings::CameraSettings,
    vision::{Layout, pixels::ENCODINGS},
};

const BUFFERS: u32 = 4;
const CSI_REMEDY: &str = "this is a CSI camera's receiver, which gives no picture by itself; \
                          turn on camera.command, which the board's profile has ready in a comment";

/// The camera at `path`, or the first one found each time that it is opened.
pub(super) fn source(path: Option<&Path>) -> Result<Source> {
    if let Some(path) = path
        && let Err(error) = guarded(|| Device::with_path(path)?.query_caps())
        && Errno::from_io_error(&error) == Some(Errno::NOTTY)
    {
        return Err(explain(&path.display().to_string(), &error));
    }
    let mut path = path.map(Path::to_owned);
    let name = path.as_deref().map_or_else(|| "camera".to_owned(), |path| path.display().to_string());
    Ok(Source::live(name.clone(), move |settings| {
        path = path.take().map(|path| find::stable_name(&path).unwrap_or(path));
        let device = path.clone().or_else(find::first_camera).ok_or_else(|| explain(&name, &Errno::NOENT.into()))?;
        match Camera::open(&device, settings) {
            Ok(camera) => Ok(Box::new(camera)),
            Err(_) if find::is_csi_receiver(&device) => Err(fault(device.display(), CSI_REMEDY)),
            Err(error) => Err(error),
        }
    }))
}

struct Camera {
    name: String,
    make: Option<Arc<str>>,
    device: Device,
    settings: CameraSettings,
    layout: Layout,
    /// `None` once it has failed.
    stream: Option<MmapStream<'static>>,
    /// The driver's number for the last frame.
    sequence: Option<u32>,
}

impl Camera {
    fn open(path: &Path, settings: &CameraSettings) -> Result<Self> {
        let name = path.display().to_string();
        let (stream, device, layout) = guarded(|| {
            let device = Device::with_path(path)?;
            let layout = negotiate(&device, settings)?;
            // The rates on offer depend on the format, and setting that resets the rate.
            settings.fps.map_or(Ok(()), |fps| set_rate(&device, fps))?;
            Ok((MmapStream::with_buffers(&device, Type::VideoCapture, BUFFERS)?, device, layout))
        })
        .map_err(|error| explain(&name, &error))?;
        // A USB camera's name may be followed by a cut-off copy of itself, which differs between kernels.
        let make = guarded(|| device.query_caps()).ok().and_then(|found| found.card.split(':').next().map(Arc::from));
        let mut camera =
            Self { name, make, device, settings: settings.clone(), layout, stream: Some(stream), sequence: None };
        camera.start().map_err(|error| explain(&camera.name, &error))?;
        Ok(camera)
    }

    /// Some cameras accept manual exposure only once they stream, so the first frames are thrown away.
    fn start(&mut self) -> io::Result<()> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        // Without a timeout, a stalled camera would hang in silence.
        stream.set_timeout(patience(&self.settings, false));
        stream.next()?;
        guarded(|| controls::apply(&self.device, &self.settings))?;
        (0..BUFFERS).try_for_each(|_| stream.next().map(drop))?;
        stream.set_timeout(patience(&self.settings, true));
        Ok(())
    }

    /// The outer error is the camera's, and the inner one a single frame's.
    fn capture(&mut self) -> Option<io::Result<Result<Frame>>> {
        Some(self.stream.as_mut()?.next().map(|(buffer, metadata)| {
            let (name, captured) = (format!("{}#{}", self.name, metadata.sequence), capture_time(metadata));
            let last = self.sequence.replace(metadata.sequence);
            let dropped_before = last.map_or(0, |last| metadata.sequence.saturating_sub(last).saturating_sub(1));
            let pixels = match metadata.flags.contains(Flags::ERROR) {
                true => Err("the camera marked the frame as corrupt".to_owned()),
                false => self.layout.read(&buffer[..buffer.len().min(metadata.bytesused as usize)]),
            };
            match pixels {
                Ok(pixels) => Ok(Frame { name, pixels, captured, dropped_before, camera: self.make.clone() }),
                Err(reason) => Err(Error::Frame { frame: name, reason }),
            }
        }))
    }

    fn close_stream(&mut self) {
        let Some(mut stream) = self.stream.take() else { return };
        // v4l panics when a dropped stream cannot be stopped, unless the device is gone.
        match stream.stop() {
            Err(error) if Errno::from_io_error(&error) != Some(Errno::NODEV) => mem::forget(stream),
            _ => drop(contain_panic(|| drop(stream))),
        }
    }
}

impl Iterator for Camera {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        let error = loop {
            match self.capture()? {
                Ok(frame) => return Some(frame),
                // A stream is unusable after any error, even a mere signal.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    self.close_stream();
                    match MmapStream::with_buffers(&self.device, Type::VideoCapture, BUFFERS) {
                        Ok(stream) => self.stream.insert(stream).set_timeout(patience(&self.settings, true)),
                        Err(error) => break error,
                    }
                }
                Err(error) => break error,
            }
        };
        self.close_stream();
        Some(Err(explain(&self.name, &error)))
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        self.close_stream();
    }
}

/// v4l panics on colour spaces and control types that it does not know, and on names that are not UTF-8.
fn guarded<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    contain_panic(work).map_err(io::Error::other)?
}

/// The driver's own stamp, since a frame may have waited in its queue.
fn capture_time(metadata: &Metadata) -> Instant {
    let (now, clock) = (Instant::now(), Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default());
    let stamp = Duration::from(metadata.timestamp);
    let is_stamped = metadata.flags.contains(Flags::TIMESTAMP_MONOTONIC) && !stamp.is_zero();
    now.checked_sub(clock.saturating_sub(stamp)).filter(|_| is_stamped).unwrap_or(now)
}

fn negotiate(device: &Device, settings: &CameraSettings) -> io::Result<Layout> {
    let capabilities = device.query_caps()?;
    if !capabilities.capabilities.contains(capability::Flags::VIDEO_CAPTURE) {
        let is_planar = capabilities.capabilities.contains(capability::Flags::VIDEO_CAPTURE_MPLANE);
        return Err(io::Error::other(if is_planar {
            "multi-planar devices are not supported; read it through camera.command"
        } else {
            "this device does not capture video; a USB camera's second node carries only metadata"
        }));
    }
    let offered: Vec<FourCC> = device.enum_formats()?.iter().map(|format| format.fourcc).collect();
    let wanted = ENCODINGS.into_iter().filter(|&(_, encoding)| settings.format.is_none_or(|format| format == encoding));
    for (code, encoding) in wanted.filter(|(code, _)| offered.contains(&FourCC::new(code))) {
        // The driver may grant something else without a word.
        let granted = device.set_format(&Format::new(settings.width, settings.height, FourCC::new(code)))?;
        if granted.fourcc == FourCC::new(code) {
            return Ok(Layout { encoding, width: granted.width, height: granted.height, stride: granted.stride });
        }
    }
    let offered: Vec<_> = offered.iter().map(|code| String::from_utf8_lossy(&code.repr)).collect();
    let problem = match settings.format {
        Some(_) => "is the one that camera.format asks for",
        None => "is supported; read a CSI camera through camera.command",
    };
    Err(io::Error::other(format!("none of its pixel formats ({}) {problem}", offered.join(", "))))
}

fn set_rate(device: &Device, fps: u32) -> io::Result<()> {
    let refuse = |reason: String| io::Error::other(format!("camera.fps is {fps}, but {reason}"));
    let granted = device.set_params(&Parameters::with_fps(fps));
    let interval = granted.map_err(|error| refuse(format!("the camera's rate cannot be set: {error}")))?.interval;
    let granted = f64::from(interval.denominator) / f64::from(interval.numerator);
    if (granted - f64::from(fps)).abs() <= 0.5 {
        return Ok(());
    }
    Err(refuse(format!("the nearest that the camera takes at this size and format is {granted:.0}")))
}

fn explain(name: &str, error: &io::Error) -> Error {
    let missing =
        |reason: &str| Error::Source { name: name.to_owned(), fault: Fault::CameraMissing, reason: reason.to_owned() };
    match Errno::from_io_error(error) {
        _ if error.kind() == io::ErrorKind::TimedOut => stalled(name),
        Some(Errno::NODEV | Errno::NXIO) => missing("it was unplugged"),
        Some(Errno::NOENT) => missing("it is not plugged in"),
        Some(Errno::NOTTY) => fault(name, "not a V4L2 device"),
        Some(Errno::ACCESS | Errno::PERM) => fault(name, "permission denied; add this user to the video group"),
        Some(Errno::BUSY) => fault(name, "another program is using it"),
        _ => fault(name, error),
    }
}
