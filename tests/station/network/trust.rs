//! Cameras behind TLS, with a certificate that they have signed themselves.

use std::{
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use rustls::{ServerConfig, pki_types::PrivateKeyDer};
use sha2::{Digest, Sha256};
use tokio::{io::copy_bidirectional, net::TcpStream, runtime::Builder};
use tokio_rustls::TlsAcceptor;

use super::{
    LENIENT,
    cameras::{Camera, Http, Rtsp},
};
use crate::{Scratch, pipes::Running};

/// Puts TLS in front of a port. Gives its own port, its fingerprint, and a count of those who got through.
#[expect(deprecated, reason = "it is the provider that the station uses")]
fn shield(port: u16) -> (u16, String, Arc<AtomicUsize>) {
    let signed = rcgen::generate_simple_self_signed(["camera".to_owned()]).unwrap();
    let fingerprint = Sha256::digest(signed.cert.der()).iter().map(|byte| format!("{byte:02x}")).collect();
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivateKeyDer::try_from(signed.signing_key.serialize_der()).unwrap();
    let tls = TlsAcceptor::from(Arc::new(config.with_single_cert(vec![signed.cert.der().clone()], key).unwrap()));
    let (listener, viewers) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let shielded = (listener.local_addr().unwrap().port(), fingerprint, viewers.clone());
    thread::spawn(move || {
        let runtime = Builder::new_current_thread().enable_io().build().unwrap();
        for viewer in listener.incoming().flatten() {
            let relay = async {
                viewer.set_nonblocking(true)?;
                let mut viewer = tls.accept(TcpStream::from_std(viewer)?).await?;
                viewers.fetch_add(1, Ordering::SeqCst);
                copy_bidirectional(&mut viewer, &mut TcpStream::connect(("127.0.0.1", port)).await?).await
            };
            runtime.block_on(relay).ok();
        }
    });
    shielded
}

#[test]
fn a_camera_is_told_nothing_until_its_certificate_is_trusted() {
    let scratch = Scratch::taught();
    let (http, rtsp) = (Http::start(), Rtsp::start(&scratch));
    for (url, port) in [(http.url(), http.port), (rtsp.url(), rtsp.port)] {
        let (shielded, fingerprint, viewers) = shield(port);
        let url = url.replacen("://", "s://", 1).replace(&format!(":{port}/"), &format!(":{shielded}/"));
        let start = |trusted: &str| {
            let camera = LENIENT.replacen("{ ", &format!("{{ {trusted}"), 1);
            Running::start_under("env", &scratch, &format!("source = '{url}'\n{camera}"), "")
        };
        for trusted in [String::new(), format!("fingerprint = '{}', ", "0".repeat(64))] {
            let refusal = start(&trusted).expect("fault: camera-failed");
            assert!(refusal.contains(&format!("camera.fingerprint = \"{fingerprint}\"")), "{refusal}");
        }
        assert_eq!(viewers.load(Ordering::SeqCst), 0);
        assert!(start(&format!("fingerprint = '{}', ", fingerprint.to_uppercase())).expect("PASS").contains("gear"));
    }
}
