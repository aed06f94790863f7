//! The OPC UA server. `docs/opcua.md` has its variables.

mod variables;

use std::{fs, os::unix::fs::DirBuilderExt, path::Path, time::Duration};

use anyhow::{Context, Error, Result, ensure};
use opcua::{
    crypto::{CertificateStore, X509Data},
    server::{
        ServerBuilder, ServerEndpoint, ServerUserToken,
        diagnostics::NamespaceMetadata,
        node_manager::memory::{SimpleNodeManager, simple_node_manager},
    },
};
use tracing::{error, info};

use super::{
    bind,
    console::{every_name, host_name},
    pem,
    plc::{Handshake, Overflows},
};
use crate::firmware::Handle;

const NAMESPACE: &str = "urn:twinsight:station";
/// Guesses are not slowed down, so the password has to hold by itself.
const MIN_PASSWORD_LENGTH: usize = 12;
/// In the data folder.
const FOLDER: &str = "opcua";
const CERTIFICATE_DAYS: u32 = 36_500;
const KEPT_CLIENT_CERTIFICATES: usize = 100;

/// Starts the server, if the settings have one.
pub fn start(station: Handle, overflows: Overflows) -> Result<()> {
    let Some(settings) = station.settings().opcua.clone() else { return Ok(()) };
    let password = pem::load("opcua.password_file", &settings.password_file, |bytes| {
        let password = pem::password(bytes)?;
        ensure!(password.chars().count() >= MIN_PASSWORD_LENGTH, "it needs at least {MIN_PASSWORD_LENGTH} characters");
        Ok(password)
    })?;
    let listener = bind(settings.listen).with_context(|| format!("cannot serve OPC UA on {}", settings.listen))?;
    let (address, name) = (listener.local_addr()?, host_name().unwrap_or_else(|| "localhost".to_owned()));
    let host = if address.ip().is_unspecified() { name.clone() } else { address.ip().to_string() };
    let folder = station.folder().join(FOLDER);
    let uri = identity(&folder, &name, &station.settings().console.names)
        .with_context(|| format!("the OPC UA certificate in {} cannot be made", folder.display()))?;
    let user = ["user".to_owned()];
    let namespace = NamespaceMetadata { namespace_uri: NAMESPACE.to_owned(), ..Default::default() };
    let (server, handle) = ServerBuilder::new()
        .application_name(format!("Twinsight {name}"))
        .application_uri(uri)
        .product_uri("urn:twinsight")
        .discovery_urls(vec![format!("opc.tcp://{host}:{}/", address.port())])
        .host(host)
        .pki_dir(&folder)
        // The login admits a client. Its certificate only encrypts, and a board's clock may be anywhere.
        .trust_client_certs(true)
        .check_cert_time(false)
        .add_user_token(&user[0], ServerUserToken::user_pass(settings.username.clone(), password))
        .add_endpoint("basic", ServerEndpoint::new_basic256sha256_sign_encrypt("/", &user))
        .add_endpoint("aes128", ServerEndpoint::new_aes128_sha256_rsaoaep_sign_encrypt("/", &user))
        .add_endpoint("aes256", ServerEndpoint::new_aes256_sha256_rsapss_sign_encrypt("/", &user))
        .with_node_manager(simple_node_manager(namespace, "station"))
        .build()
        .map_err(Error::msg)?;
    let manager = handle.node_managers().get_of_type::<SimpleNodeManager>().context("OPC UA has no variables")?;
    let index = handle.get_namespace_index(NAMESPACE).context("OPC UA has no namespace")?;
    variables::add(&manager, index, &Handshake::start(station, settings.queueing(), overflows), settings.read_only);
    info!("OPC UA on opc.tcp://{address}");
    tokio::spawn(async move { server.run_with(listener).await.map_err(|reason| error!("OPC UA has ended: {reason}")) });
    std::thread::Builder::new().name("certificates".to_owned()).spawn(move || drop_client_certificates(&folder))?;
    Ok(())
}

/// Makes the server's certificate unless it has one, and returns the URI that it is for.
fn identity(folder: &Path, host: &str, names: &[String]) -> Result<String> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let (store, uri) = (CertificateStore::new(folder), format!("urn:{host}:twinsight"));
    let is_sound = store.read_own_cert().is_ok_and(|own| own.is_application_uri_valid(&uri).is_ok());
    if !is_sound || store.read_own_pkey().is_err() {
        let alt_host_names = X509Data::alt_host_names(&uri, Some(every_name(names)), false, false, false);
        let wanted = X509Data {
            key_size: 2048,
            common_name: format!("Twinsight {host}"),
            organization: "Twinsight".to_owned(),
            organizational_unit: String::new(),
            country: String::new(),
            state: String::new(),
            alt_host_names,
            certificate_duration_days: CERTIFICATE_DAYS,
        };
        store.create_and_store_application_instance_cert(&wanted, true).map_err(Error::msg)?;
    }
    Ok(uri)
}

/// The server stores the certificate of whoever connects, before any login. That must not fill the disk.
fn drop_client_certificates(folder: &Path) {
    let store = CertificateStore::new(folder);
    loop {
        std::thread::sleep(Duration::from_secs(10));
        for folder in [store.trusted_certs_dir(), store.rejected_certs_dir()] {
            let surplus = fs::read_dir(folder).into_iter().flatten().flatten().skip(KEPT_CLIENT_CERTIFICATES);
            surplus.for_each(|file| drop(fs::remove_file(file.path())));
        }
    }
}
