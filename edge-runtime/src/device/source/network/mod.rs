//! Network cameras. The station itself connects and logs in, and ffmpeg only decodes: whatever that is given shows in
//! `ps`, and most of its versions check no certificate.

mod address;
mod clock;
mod decode;
mod http;
mod link;
mod rtsp;

use std::{path::Path, time::Duration};

use address::{Address, Protocol};

use super::{Source, fault};
use crate::{base::Result, settings::hide_passwords};

/// Encoding, sending and decoding take longer than a local camera's frames do.
const USUAL_LATENCY: Duration = Duration::from_millis(500);

/// One that cannot be reached yet is no error.
pub(super) fn camera(url: &Path, scheme: &str) -> Result<Source> {
    let url = url.to_string_lossy();
    let name = hide_passwords(&url);
    let address = Address::parse(scheme, &url[scheme.len() + "://".len()..]).map_err(|reason| fault(&name, reason))?;
    let source = Source::live(name.clone(), move |camera| match address.protocol {
        Protocol::Http => http::frames(&name, &address, camera),
        Protocol::Rtsp => rtsp::frames(&name, &address, camera),
    });
    Ok(Source { usual_latency: USUAL_LATENCY, ..source })
}
