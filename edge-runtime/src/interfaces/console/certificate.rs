//! The console's certificate: the one that the settings name, or else one that the station signs itself.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::{
    ServerConfig,
    sign::{CertifiedKey, SingleCertAndKey},
};
use tokio_rustls::TlsAcceptor;
use tracing::warn;

use super::access::{every_name, host_name};
use crate::{
    base::{durable, tls::provider},
    interfaces::pem,
    settings::ConsoleSettings,
};

/// In the data folder. A script trusts the station by this file.
pub const CERTIFICATE_FILE: &str = "console.pem";
const KEY_FILE: &str = "console.key";

/// It is valid for all time, since a board's clock may be anywhere.
fn sign(names: &[String]) -> Result<[String; 2]> {
    let (key, mut wanted) = (KeyPair::generate()?, CertificateParams::new(every_name(names))?);
    wanted.distinguished_name.push(DnType::CommonName, format!("Twinsight {}", host_name().unwrap_or_default()));
    wanted.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
    Ok([wanted.self_signed(&key)?.pem(), key.serialize_pem()])
}

/// Makes the station's own, unless it has one.
pub fn ensure_certificate(data: &Path, names: &[String]) -> Result<()> {
    let [cert_file, key_file] = [CERTIFICATE_FILE, KEY_FILE].map(|name| data.join(name));
    if pem::identity("console", &cert_file, &key_file).is_ok() {
        return Ok(());
    }
    let [certificate, key] = sign(names)?;
    let written = durable::write_secret(&key_file, key.as_bytes())
        .and_then(|()| durable::write(&cert_file, certificate.as_bytes()));
    written.with_context(|| format!("{} cannot be written", cert_file.display()))
}

/// The one that the settings name, if they do.
pub fn named_identity(settings: &ConsoleSettings) -> Result<Option<Arc<SingleCertAndKey>>> {
    let files = settings.cert_file.as_ref().zip(settings.key_file.as_ref());
    files.map(|(cert_file, key_file)| pem::identity("console", cert_file, key_file)).transpose()
}

pub(super) fn acceptor(settings: &ConsoleSettings, data: &Path) -> Result<TlsAcceptor> {
    let identity = match named_identity(settings)? {
        Some(named) => named,
        None => match ensure_certificate(data, &settings.names) {
            Ok(()) => pem::identity("console", &data.join(CERTIFICATE_FILE), &data.join(KEY_FILE))?,
            // A full or read-only disk must not stop inspection.
            Err(error) => {
                warn!("{error:#}; the console's certificate will last only until the station ends");
                let [certificate, key] = sign(&settings.names)?;
                Arc::new(
                    CertifiedKey::new(pem::certificates(certificate.as_bytes())?, pem::key(key.as_bytes())?).into(),
                )
            }
        },
    };
    let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_no_client_auth().with_cert_resolver(identity)).into())
}
