//! What every TLS connection of the station starts from.

use std::sync::Arc;

use rustls::{RootCertStore, crypto::CryptoProvider};

#[expect(deprecated, reason = "ring only lacks post-quantum algorithms, and cross-compiles with a C compiler alone")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The authorities that the system trusts. There may be none.
pub(crate) fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}
