//! Finding a camera again after it has been plugged in under another number.

use std::{
    fs,
    path::{Path, PathBuf},
};

use v4l::{Device, capability::Flags, v4l_sys::v4l2_capability, v4l2};

/// udev's names: by the camera's make and serial number, then by its socket.
const STABLE_FOLDERS: [&str; 2] = ["/dev/v4l/by-id", "/dev/v4l/by-path"];
/// `V4L2_CAP_IO_MC`
const MEDIA_CONTROLLED: u32 = 0x2000_0000;

/// The first device that captures video. A USB camera's second node and a Pi's codecs do not. A CSI receiver comes last.
pub(super) fn first_camera() -> Option<PathBuf> {
    let is_numbered =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"video"));
    let captures = |path: &PathBuf| {
        let capabilities = super::guarded(|| Device::with_path(path)?.query_caps());
        capabilities
            .is_ok_and(|found| found.capabilities.contains(Flags::VIDEO_CAPTURE) && !found.driver.contains("isp"))
    };
    let mut devices = entries(STABLE_FOLDERS[0]);
    devices.extend(entries("/dev").into_iter().filter(is_numbered));
    devices.sort_by_cached_key(|path| is_csi_receiver(path));
    // One that may not be opened is still worth naming in the error.
    let is_forbidden = |path: &PathBuf| {
        Device::with_path(path).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
    };
    devices.iter().find(|path| captures(path)).or_else(|| devices.iter().find(|path| is_forbidden(path))).cloned()
}

/// Whether the device is one end of a pipeline that another program must set up, as `unicam` and `rp1-cfe` are.
#[expect(unsafe_code, reason = "v4l drops the capabilities that it does not know")]
pub(super) fn is_csi_receiver(path: &Path) -> bool {
    let Ok(device) = Device::with_path(path) else { return false };
    // SAFETY: zeros are a valid `v4l2_capability`, and that is what this request fills.
    unsafe {
        let mut found: v4l2_capability = std::mem::zeroed();
        v4l2::ioctl(device.handle().fd(), v4l2::vidioc::VIDIOC_QUERYCAP, (&raw mut found).cast()).is_ok()
            && found.device_caps & MEDIA_CONTROLLED != 0
    }
}

/// A name for the same camera that survives replugging, if it has one and `path` is not one already.
pub(super) fn stable_name(path: &Path) -> Option<PathBuf> {
    let device = path.canonicalize().ok().filter(|device| device == path)?;
    STABLE_FOLDERS.into_iter().flat_map(entries).find(|link| link.canonicalize().is_ok_and(|target| target == device))
}

fn entries(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    paths
}
