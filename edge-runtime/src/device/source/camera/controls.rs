//! Locking exposure, gain, white balance and focus.

use std::io;

use v4l::{
    Device,
    control::{Control, Value},
};

use crate::settings::CameraSettings;

/// V4L2's control ids and values for one thing that a camera can regulate by itself.
struct Lockable {
    key: &'static str,
    switch: u32,
    manual: i64,
    /// Tried in turn.
    automatic: &'static [i64],
    /// Tried in turn.
    controls: &'static [u32],
}

const EXPOSURE: Lockable = Lockable {
    key: "exposure",
    switch: 0x009a_0901, // EXPOSURE_AUTO
    manual: 1,
    automatic: &[3, 0], // APERTURE_PRIORITY, which is what USB cameras have, and AUTO
    controls: &[0x009a_0902, 0x0098_0911], // EXPOSURE_ABSOLUTE and EXPOSURE
};
const GAIN: Lockable = Lockable {
    key: "gain",
    switch: 0x0098_0912, // AUTOGAIN
    manual: 0,
    automatic: &[1],
    controls: &[0x0098_0913], // GAIN
};
const WHITE_BALANCE: Lockable = Lockable {
    key: "white_balance",
    switch: 0x0098_090c, // AUTO_WHITE_BALANCE
    manual: 0,
    automatic: &[1],
    controls: &[0x0098_091a], // WHITE_BALANCE_TEMPERATURE
};
/// No program sets the focus, so there is none to free, and a lens that was fixed by other means stays so.
const FOCUS: Lockable = Lockable {
    key: "focus",
    switch: 0x009a_090c, // FOCUS_AUTO
    manual: 0,
    automatic: &[],
    controls: &[0x009a_090a], // FOCUS_ABSOLUTE
};

/// Locks what has a value and frees the rest, since a camera remembers the last program's locks.
pub(super) fn apply(device: &Device, settings: &CameraSettings) -> io::Result<()> {
    let CameraSettings { exposure, gain, white_balance, focus, .. } = *settings;
    for (lockable, value) in [(EXPOSURE, exposure), (GAIN, gain), (WHITE_BALANCE, white_balance), (FOCUS, focus)] {
        match value {
            Some(value) => lock(device, &lockable, value.into()).map_err(io::Error::other)?,
            // A camera that cannot regulate this has nothing to free.
            None => _ = lockable.automatic.iter().any(|&mode| set(device, lockable.switch, mode).is_ok()),
        }
    }
    Ok(())
}

fn lock(device: &Device, Lockable { key, switch, manual, controls, .. }: &Lockable, value: i64) -> Result<(), String> {
    let control = controls.iter().copied().find(|&id| get(device, id).is_some());
    let control = control.ok_or_else(|| format!("{key} is set, but this camera has no such control"))?;
    if get(device, *switch).is_some() {
        set(device, *switch, *manual).map_err(|error| format!("the camera keeps {key} automatic: {error}"))?;
    }
    set(device, control, value).map_err(|error| format!("the camera refuses {value} for {key}: {error}"))?;
    // Drivers clamp and round without a word.
    match get(device, control) {
        Some(granted) if granted != value => {
            Err(format!("{key} is {value}, but the nearest that the camera takes is {granted}"))
        }
        _ => Ok(()),
    }
}

fn get(device: &Device, id: u32) -> Option<i64> {
    match device.control(id).ok()?.value {
        Value::Integer(value) => Some(value),
        Value::Boolean(value) => Some(value.into()),
        _ => None,
    }
}

fn set(device: &Device, id: u32, value: i64) -> io::Result<()> {
    device.set_control(Control { id, value: Value::Integer(value) })
}
