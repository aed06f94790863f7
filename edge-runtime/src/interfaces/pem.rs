//! The certificates, keys and other small files that the settings name.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use rustls::{
    InconsistentKeys,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SigningKey, SingleCertAndKey},
};

use crate::base::tls::provider;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The station's own certificate and key, from `cert_file` and `key_file` in a table of the settings.
pub fn identity(table: &str, cert_file: &Path, key_file: &Path) -> Result<Arc<SingleCertAndKey>> {
    let chain = load(&format!("{table}.cert_file"), cert_file, certificates)?;
    let identity = CertifiedKey::new(chain, load(&format!("{table}.key_file"), key_file, key)?);
    // rustls cannot read a certificate of version 1, which Mosquitto's recipe makes, but the other end may.
    ensure!(
        identity.keys_match() != Err(InconsistentKeys::KeyMismatch.into()),
        "{table}.key_file cannot be used with {table}.cert_file: it is another certificate's key"
    );
    Ok(Arc::new(identity.into()))
}

pub fn key(pem: &[u8]) -> Result<Arc<dyn SigningKey>> {
    let key = PrivateKeyDer::from_pem_slice(pem).ok().context("it holds no unencrypted PEM private key")?;
    Ok(provider().key_provider.load_private_key(key)?)
}

pub fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    certificates.filter(|found| !found.is_empty()).context("it holds no PEM certificate")
}

/// An error names the setting and the file.
pub fn load<T>(setting: &str, path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file() && metadata.len() <= MAX_FILE_BYTES, "it is not a file of at most 1 MiB");
        let bytes = fs::read(path)?;
        parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
    };
    read().with_context(|| format!("{setting} {}", path.display()))
}

pub fn password(bytes: &[u8]) -> Result<String> {
    let password = str::from_utf8(bytes).ok().context("it is not UTF-8")?.trim_end_matches(['\r', '\n']);
    ensure!((1..=u16::MAX.into()).contains(&password.len()) && !password.contains('\n'), "it must hold one line");
    Ok(password.to_owned())
}
