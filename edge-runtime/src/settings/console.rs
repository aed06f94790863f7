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
    /// A certificate, as PEM. With it the console speaks HTTPS, and no plain HTTP.
    pub cert_file: Option<PathBuf>,
    /// That certificate's private key, as PEM.
    pub key_file: Option<PathBuf>,
    /// Asks for the password on the board itself too, which is where a proxy's requests come from.
    pub always_log_in: bool,
}

impl ConsoleSettings {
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
