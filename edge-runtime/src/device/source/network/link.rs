//! A connection to a camera, with TLS if its URL asks for that.

use std::{io, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    runtime::{Builder, Runtime},
    time::timeout,
};
use tokio_rustls::TlsConnector;

use super::{
    super::{fault, patience, stalled},
    Address,
};
use crate::{
    base::{Result, tls},
    settings::CameraSettings,
};

pub(super) trait Link: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Link for T {}

/// Does what must be done before a camera's first frame, and gives the runtime that its connection lives on.
pub(super) fn open<T>(
    name: &str,
    camera: &CameraSettings,
    opening: impl Future<Output = io::Result<T>>,
) -> Result<(Runtime, T)> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| fault(name, error))?;
    match runtime.block_on(async { timeout(patience(camera, false), opening).await }) {
        Ok(Ok(opened)) => Ok((runtime, opened)),
        failure => {
            // Or a name that is still being looked up would be waited for.
            runtime.shutdown_background();
            Err(failure.ok().and_then(Result::err).map_or_else(|| stalled(name), |error| fault(name, error)))
        }
    }
}

pub(super) async fn connect(address: &Address, camera: &CameraSettings) -> io::Result<Box<dyn Link>> {
    let stream = TcpStream::connect((address.host.as_str(), address.port)).await?;
    stream.set_nodelay(true)?;
    if !address.is_encrypted {
        return Ok(Box::new(stream));
    }
    let provider = tls::provider();
    let trust =
        Trust { fingerprint: camera.bare_fingerprint(), algorithms: provider.signature_verification_algorithms };
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.map_err(io::Error::other)?.dangerous().with_custom_certificate_verifier(Arc::new(trust));
    let host = ServerName::try_from(address.host.clone()).map_err(io::Error::other)?;
    let connecting = TlsConnector::from(Arc::new(config.with_no_client_auth())).connect(host, stream);
    match connecting.await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::General(reason)) => Err(io::Error::other(reason.clone())),
            _ => Err(io::Error::other(format!("TLS fails: {error}"))),
        },
    }
}

/// Most cameras sign their own certificate, for a name that they do not have. Only a fingerprint can vouch for that.
#[derive(Debug)]
struct Trust {
    fingerprint: Option<String>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        host: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found: String = Sha256::digest(certificate).iter().map(|byte| format!("{byte:02x}")).collect();
        let doubt = match &self.fingerprint {
            Some(known) if *known == found => return Ok(ServerCertVerified::assertion()),
            Some(_) => "is not the one that camera.fingerprint names",
            None => {
                let system = WebPkiServerVerifier::builder_with_provider(tls::system_roots().into(), tls::provider());
                match system.build().map(|system| system.verify_server_cert(certificate, chain, host, ocsp, now)) {
                    Ok(Ok(verified)) => return Ok(verified),
                    _ => "is not one that this system trusts for that host",
                }
            }
        };
        let remedy = format!("if the camera's own page shows this SHA-256, set camera.fingerprint = \"{found}\"");
        Err(rustls::Error::General(format!("its certificate {doubt}; {remedy}")))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
