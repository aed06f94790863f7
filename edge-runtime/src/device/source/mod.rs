//! Where frames come from: a V4L2 camera, a network camera, a command or a pipe that gives MJPEG, or a recording.

#[cfg(all(feature = "camera", target_os = "linux"))]
mod camera;
mod clip;
#[cfg(unix)]
mod ffmpeg;
#[cfg(unix)]
mod hdr;
mod mjpeg;
#[cfg(all(unix, feature = "program"))]
mod network;
#[cfg(unix)]
mod pipe;
#[cfg(unix)]
mod process;
#[cfg(unix)]
mod prompt;

#[cfg(unix)]
use std::os::unix::fs::FileTypeExt;
use std::{fs, io, path::Path, time::Duration};

#[doc(hidden)]
pub use clip::frames_of_file;
pub(crate) use clip::{Clip, USUAL_FRAME_TIME};

pub use crate::vision::Frame;
use crate::{
    base::{Error, Fault, Result},
    settings::{CameraSettings, url},
};

/// A camera may take this long over its first frame, whatever `stall_ms` says.
const START_TIME: Duration = Duration::from_secs(10);
/// How long before its stamp the frame of a USB or CSI camera is taken to be exposed, until that is measured.
const USUAL_LATENCY: Duration = Duration::from_millis(250);

/// Frames in order. After [`Error::Source`] there are no more; any other error stands for one lost frame.
pub type Frames = Box<dyn Iterator<Item = Result<Frame>>>;
type Connect = Box<dyn FnMut(&CameraSettings) -> Result<Frames> + Send>;

/// Something that gives frames, and can be opened again after a failure.
pub struct Source {
    pub(crate) name: String,
    pub(crate) is_live: bool,
    /// Whether silence, darkness or a repeated picture is a fault. Standard input is played whole, but may be a camera.
    pub(crate) may_be_camera: bool,
    /// An estimate for its kind.
    usual_latency: Duration,
    connect: Connect,
    clip: Option<Clip>,
    /// For a replay: how long each frame is shown.
    pub(crate) frame_times: Option<Vec<Duration>>,
}

impl Source {
    /// A camera of any kind. It waits for nobody, so frames are dropped when the station falls behind,
    /// and `connect` is called again whenever the frames end.
    pub fn live(name: impl ToString, connect: impl FnMut(&CameraSettings) -> Result<Frames> + Send + 'static) -> Self {
        let (name, connect) = (name.to_string(), Box::new(connect));
        Self {
            name,
            is_live: true,
            may_be_camera: true,
            usual_latency: USUAL_LATENCY,
            connect,
            clip: None,
            frame_times: None,
        }
    }

    /// Frames that are played once and whole, as fast as the station takes them.
    pub fn recording(name: impl ToString, mut open: impl FnMut() -> Result<Frames> + Send + 'static) -> Self {
        Self { is_live: false, may_be_camera: false, ..Self::live(name, move |_| open()) }
    }

    /// A V4L2 device, a camera's URL, a named pipe, a folder of frames, an animated GIF, a video, or `-` for MJPEG on
    /// standard input. A video, and any network camera that does not send MJPEG over HTTP, need the `ffmpeg` program.
    /// Without a path: the camera's command, or else the first camera found.
    /// A camera that is not there yet is no error, since it may be plugged in later.
    pub fn open(path: Option<&Path>, camera: &CameraSettings) -> Result<Self> {
        let Some(path) = path.map(Path::to_owned) else {
            return match camera.command.first() {
                #[cfg(unix)]
                Some(program) => Ok(Self::live(program, pipe::spawn)),
                _ => open_camera(None),
            };
        };
        if let Some(scheme) = url::scheme(&path) {
            return network::camera(&path, &scheme);
        }
        let name = path.display().to_string();
        if path.as_os_str() == "-" {
            let stdin = Self::recording("stdin", || Ok(Box::new(mjpeg::Stream::new("stdin", io::stdin()).decoded())));
            return Ok(Self { may_be_camera: true, ..stdin });
        }
        let clip = match fs::metadata(&path).map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_dir() => Clip::Folder(path),
            Ok(kind) if kind.is_file() => {
                let still = "a still picture, not an animated GIF or a video; the name of an MJPEG file ends in .mjpeg";
                Clip::of_file(&path).map_err(|reason| fault(&name, reason))?.ok_or_else(|| fault(&name, still))?
            }
            #[cfg(unix)]
            Ok(kind) if kind.is_fifo() => return Ok(Self::live(name, move |camera| pipe::open(&path, camera))),
            Err(error) if !path.starts_with("/dev") => return Err(fault(url::hide_passwords(&name), error)),
            _ => return open_camera(Some(&path)),
        };
        clip.check()?;
        let (played, bit_depth) = (clip.clone(), camera.bit_depth);
        Ok(Self { clip: Some(clip), ..Self::recording(name, move || played.frames(bit_depth)) })
    }

    /// Makes a folder, a GIF or a video play at its own speed, and keeps the station running at its end.
    /// [`Handle::control_replay`](crate::firmware::Handle::control_replay) pauses, steps and loops it.
    pub fn replayed(self) -> Result<Self> {
        let clip = self.clip.as_ref();
        let clip =
            clip.ok_or_else(|| fault(&self.name, "only a video, a GIF or a folder of frames can be replayed"))?;
        Ok(Self { frame_times: Some(clip.frame_times()?), ..self })
    }

    /// Opens it, again if it has been open before.
    #[doc(hidden)]
    pub fn connect(&mut self, camera: &CameraSettings) -> Result<Frames> {
        (self.connect)(camera)
    }

    /// Whether it is a camera, and not a recording.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Whether it is a video, a GIF or a folder of frames, which shows no part that is on a line now.
    pub fn is_recorded(&self) -> bool {
        !self.may_be_camera
    }

    /// How long before its stamp a frame may have been exposed.
    pub(crate) fn latency(&self, camera: &CameraSettings) -> Duration {
        match camera.latency_ms {
            0 if self.may_be_camera => self.usual_latency,
            measured => Duration::from_millis(measured.into()),
        }
    }
}

/// How long a camera may give no frame.
pub(crate) fn patience(camera: &CameraSettings, has_started: bool) -> Duration {
    let stall = Duration::from_millis(camera.stall_ms.into());
    if has_started { stall } else { stall.max(START_TIME) }
}

#[cfg(all(feature = "camera", target_os = "linux"))]
use camera::source as open_camera;

#[cfg(not(all(feature = "camera", target_os = "linux")))]
fn open_camera(device: Option<&Path>) -> Result<Source> {
    let name = device.unwrap_or(Path::new("camera")).display();
    Err(fault(name, "this build has no camera support, which needs Linux and the `camera` feature"))
}

#[cfg(not(all(unix, feature = "program")))]
mod network {
    use super::{Path, Result, Source, fault, url};

    pub fn camera(url: &Path, _scheme: &str) -> Result<Source> {
        let reason = "this build has no network cameras, which need Linux or macOS and the `program` feature";
        Err(fault(url::hide_passwords(&url.to_string_lossy()), reason))
    }
}

#[cfg(not(unix))]
mod ffmpeg {
    use super::{Duration, Frames, Path, Result, fault};

    pub fn file(path: &Path) -> Result<Frames> {
        Err(fault(path.display(), "videos need Linux or macOS"))
    }

    pub fn times(path: &Path) -> Result<Vec<Duration>> {
        file(path).map(|_| Vec::new())
    }
}

fn fault(source: impl ToString, reason: impl ToString) -> Error {
    Error::Source { name: source.to_string(), fault: Fault::CameraFailed, reason: reason.to_string() }
}

fn stalled(source: impl ToString) -> Error {
    Error::Source { name: source.to_string(), fault: Fault::CameraStalled, reason: "no frame came in time".to_owned() }
}
