use std::{net::IpAddr, path::PathBuf};

use serde::Deserialize;
use smart_default::SmartDefault;

use super::within;

const MAX_TEXT_BYTES: usize = 255;

/// The `[mqtt]` table. A relative path starts at the settings file's folder.
#[derive(Debug, Clone, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MqttSettings {
    /// The broker's name or address.
    pub host: String,
    /// Without it, 8883 with TLS and 1883 without.
    pub port: Option<u16>,
    /// Whether the connection is encrypted and the broker's certificate checked.
    #[default(true)]
    pub tls: bool,
    /// The certificate authorities to trust, as PEM, in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// The station's own certificate, as PEM.
    pub cert_file: Option<PathBuf>,
    /// That certificate's private key, as PEM.
    pub key_file: Option<PathBuf>,
    /// The name to log in with.
    pub username: Option<String>,
    /// A file that holds the password, so that the settings need not be kept secret.
    pub password_file: Option<PathBuf>,
    /// Without it, one is derived from the board and the data folder.
    pub client_id: Option<String>,
    /// What the station's topics begin with. Without it, one is derived likewise.
    pub topic: Option<String>,
    /// How many verdicts may wait for the broker.
    #[default(10_000)]
    pub buffer: usize,
    /// How often each end makes sure of the other.
    #[default(10)]
    pub keep_alive_s: u16,
}

impl MqttSettings {
    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.ca_file, &mut self.cert_file, &mut self.key_file, &mut self.password_file].into_iter().flatten()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_name = self.host.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
        if self.host.is_empty() || !(is_name || self.host.parse::<IpAddr>().is_ok()) {
            let host = &self.host;
            return Err(format!(
                "mqtt.host is {host:?}; it must be the broker's name or address, with no scheme or port"
            ));
        }
        self.port.map_or(Ok(()), |port| within("mqtt.port", port, 1..=u16::MAX))?;
        within("mqtt.buffer", self.buffer, 1..=1_000_000)?;
        within("mqtt.keep_alive_s", self.keep_alive_s, 1..=600)?;
        for (key, text) in [("username", &self.username), ("client_id", &self.client_id), ("topic", &self.topic)] {
            let is_unfit = |text: &&str| !(1..=MAX_TEXT_BYTES).contains(&text.len()) || text.contains(char::is_control);
            if let Some(text) = text.as_deref().filter(is_unfit) {
                return Err(format!(
                    "mqtt.{key} is {text:?}; it must be 1 to {MAX_TEXT_BYTES} bytes of printable text"
                ));
            }
        }
        let is_unfit = |topic: &&str| topic.contains(['+', '#']) || topic.starts_with('$') || topic.ends_with('/');
        if let Some(topic) = self.topic.as_deref().filter(is_unfit) {
            return Err(format!("mqtt.topic is {topic:?}; it must not hold + or #, begin with $ or end with /"));
        }
        let conflict = if self.cert_file.is_some() != self.key_file.is_some() {
            "mqtt.cert_file and mqtt.key_file must be set together"
        } else if !self.tls && (self.ca_file.is_some() || self.cert_file.is_some()) {
            "mqtt.tls is false, so mqtt.ca_file and mqtt.cert_file would not be used"
        } else if self.password_file.is_some() && self.username.is_none() {
            "mqtt.password_file is set, but mqtt.username is not"
        } else {
            return Ok(());
        };
        Err(conflict.to_owned())
    }
}
