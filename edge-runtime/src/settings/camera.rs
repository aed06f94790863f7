use serde::Deserialize;
use smart_default::SmartDefault;

use super::{HOUR_MS, within};

/// How a camera encodes its frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are V4L2's names")]
pub enum PixelFormat {
    Mjpeg,
    Yuyv,
    Uyvy,
    Nv12,
    Rgb,
    #[serde(alias = "gray")]
    Grey,
}

/// The `[camera]` table.
#[derive(Debug, Clone, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CameraSettings {
    /// A program and its arguments that write MJPEG to standard output, in place of a device.
    pub command: Vec<String>,
    /// The width to ask for. The camera may grant another.
    #[default(1280)]
    pub width: u32,
    /// The height to ask for.
    #[default(720)]
    pub height: u32,
    /// The frames a second to insist on.
    pub fps: Option<u32>,
    /// The format to insist on.
    pub format: Option<PixelFormat>,
    /// How many bits of a 16-bit file the camera fills, for a folder of frames.
    pub bit_depth: Option<u8>,
    /// Locks the exposure time, in the camera's units.
    pub exposure: Option<i32>,
    /// Locks the gain, in the camera's units.
    pub gain: Option<i32>,
    /// Locks the white balance, in kelvin.
    pub white_balance: Option<i32>,
    /// Locks the focus, in the camera's units.
    pub focus: Option<i32>,
    /// How long before its stamp a frame's exposure may have begun. A trigger waits that much longer for its frame.
    /// No camera has none, so 0 stands for one that has not been measured, and gets an estimate.
    pub latency_ms: u32,
    /// No frame for this long is a fault.
    #[default(2000)]
    pub stall_ms: u32,
    /// Missing frames for this long is a fault, and so is a network camera's falling behind by as much.
    #[default(500)]
    pub max_gap_ms: u32,
    /// Identical frames for this long are a fault. 0 turns the check off.
    #[default(3000)]
    pub frozen_ms: u32,
    /// A picture whose highlights stay below this level is a fault. 0 turns the check off.
    #[default(12)]
    pub dark_level: u8,
    /// The SHA-256 of a network camera's certificate, in hex. With it, that certificate is trusted and no other.
    pub fingerprint: Option<String>,
}

impl CameraSettings {
    pub(super) fn check(&self) -> Result<(), String> {
        within("camera.width", self.width, 16..=8192)?;
        within("camera.height", self.height, 16..=8192)?;
        self.bit_depth.map_or(Ok(()), |bits| within("camera.bit_depth", bits, 8..=16))?;
        self.fps.map_or(Ok(()), |fps| within("camera.fps", fps, 1..=1000))?;
        within("camera.latency_ms", self.latency_ms, 0..=60_000)?;
        within("camera.stall_ms", self.stall_ms, 100..=HOUR_MS)?;
        within("camera.max_gap_ms", self.max_gap_ms, 10..=HOUR_MS)?;
        within("camera.frozen_ms", self.frozen_ms, 0..=HOUR_MS)?;
        match self.bare_fingerprint() {
            Some(digits) if digits.len() != 64 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                Err("camera.fingerprint must be a certificate's SHA-256, which has 64 hex digits".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// Browsers and openssl show one with colons or spaces, and in capitals.
    pub(crate) fn bare_fingerprint(&self) -> Option<String> {
        Some(self.fingerprint.as_ref()?.replace([':', ' '], "").to_lowercase())
    }
}
