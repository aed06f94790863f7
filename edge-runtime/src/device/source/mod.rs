//! Where frames come from: a V4L2 camera, a command or a pipe that gives MJPEG, a folder or an animated GIF.

#[cfg(all(feature = "camera", target_os = "linux"))]
mod camera;
mod files;
mod mjpeg;
#[cfg(unix)]
mod pipe;

#[cfg(unix)]
use std::os::unix::fs::FileTypeExt;
use std::{fs, io, path::Path, time::Duration};

pub use crate::vision::Frame;
use crate::{
    base::{Error, Fault, Result},
    settings::CameraSettings,
};

/// A camera may take this long over its first frame, whatever `stall_ms` says.
const START_TIME: Duration = Duration::from_secs(10);

/// Frames in order. After [`Error::Source`] there are no more; any other error stands for one lost frame.
pub type Frames = Box<dyn Iterator<Item = Result<Frame>>>;
type Connect = Box<dyn FnMut(&CameraSettings) -> Result<Frames> + Send>;

/// Something that gives frames, and can be opened again after a failure.
pub struct Source {
    pub(crate) name: String,
    pub(crate) is_live: bool,
    /// Whether silence, darkness or a repeated picture is a fault. Standard input is played whole, but may be a camera.
    pub(crate) may_be_camera: bool,
    pub(crate) connect: Connect,
}

impl Source {
    /// A camera of any kind. It waits for nobody, so frames are dropped when the station falls behind,
    /// and `connect` is called again whenever the frames end.
    pub fn live(name: impl ToString, connect: impl FnMut(&CameraSettings) -> Result<Frames> + Send + 'static) -> Self {
        Self { name: name.to_string(), is_live: true, may_be_camera: true, connect: Box::new(connect) }
    }

    /// Frames that are played once and whole, as fast as the station takes them.
    pub fn recording(name: impl ToString, mut open: impl FnMut() -> Result<Frames> + Send + 'static) -> Self {
        Self { name: name.to_string(), is_live: false, may_be_camera: false, connect: Box::new(move |_| open()) }
    }

    /// A V4L2 device, a named pipe, a folder of frames, an animated GIF, or `-` for MJPEG on standard input.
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
        let name = path.display().to_string();
        if path.as_os_str() == "-" {
            let stdin = Self::recording("stdin", || Ok(Box::new(mjpeg::Stream::new("stdin", io::stdin()))));
            return Ok(Self { may_be_camera: true, ..stdin });
        }
        let open_files = match fs::metadata(&path).map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_dir() => files::folder,
            Ok(kind) if kind.is_file() => files::gif,
            #[cfg(unix)]
            Ok(kind) if kind.is_fifo() => return Ok(Self::live(name, move |camera| pipe::open(&path, camera))),
            Err(error) if !path.starts_with("/dev") => return Err(fault(name, error)),
            _ => return open_camera(Some(&path)),
        };
        drop(open_files(&path)?);
        Ok(Self::recording(name, move || open_files(&path)))
    }

    /// Whether it is a camera, and not a recording.
    pub fn is_live(&self) -> bool {
        self.is_live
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

fn fault(source: impl ToString, reason: impl ToString) -> Error {
    Error::Source { name: source.to_string(), fault: Fault::CameraFailed, reason: reason.to_string() }
}

fn stalled(source: impl ToString) -> Error {
    Error::Source { name: source.to_string(), fault: Fault::CameraStalled, reason: "no frame came in time".to_owned() }
}
