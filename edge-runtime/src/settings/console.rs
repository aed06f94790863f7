use std::{net::SocketAddr, path::PathBuf};

use serde::Deserialize;

/// The `[console]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConsoleSettings {
    /// Where the console and the API are served. Without it, they are not.
    pub listen: Option<SocketAddr>,
    /// What the board is called on the network, beside its host name and its addresses.
    pub names: Vec<String>,
    /// `false` speaks plain HTTP beyond loopback too, which shows the password to the network.
    pub tls: Option<bool>,
    /// A certificate, as PEM, in place of the station's own.
    pub cert_file: Option<PathBuf>,
    /// That certificate's private key, as PEM.
    pub key_file: Option<PathBuf>,
    /// Refuses to serve without a password, even on loopback.
    pub always_log_in: bool,
}

impl ConsoleSettings {
    /// Whether a console on this address speaks HTTPS.
    pub fn is_encrypted_on(&self, address: SocketAddr) -> bool {
        self.tls.unwrap_or(self.cert_file.is_some() || !address.ip().is_loopback())
    }

    /// Whether it may not start there without a password.
    pub fn needs_password_on(&self, address: SocketAddr) -> bool {
        self.always_log_in || !address.ip().is_loopback()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.cert_file.is_some() != self.key_file.is_some() {
            return Err("console.cert_file and console.key_file must be set together".to_owned());
        }
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        match self.names.iter().find(|name| name.is_empty() || !is_plain(name)) {
            Some(name) => Err(format!("console.names holds {name:?}; give a bare name, with no scheme or port")),
            None => Ok(()),
        }
    }
}
