//! How to reach the broker, and why it could not be reached.

use std::{fs, io, path::Path, time::Duration};

use anyhow::{Result, ensure};
use rumqttc::{ConnectReturnCode, ConnectionError, MqttOptions, StateError, TlsError, Transport, mqttbytes};
use rustls::{AlertDescription, CertificateError, ClientConfig, RootCertStore};
use sha2::{Digest, Sha256};

use crate::{
    base::tls::{provider, system_roots},
    interfaces::pem::{self, certificates, load},
    settings::MqttSettings,
};

/// The station subscribes to nothing, so it is sent only confirmations.
const MAX_INCOMING_BYTES: usize = 1024;
/// The protocol's own limit. A lower one would hold up every verdict behind a large one.
const MAX_OUTGOING_BYTES: usize = (1 << 28) - 1;

pub struct Broker {
    settings: MqttSettings,
    client_id: String,
    port: u16,
    /// What the station's topics begin with.
    pub topic: String,
}

impl Broker {
    pub fn new(settings: &MqttSettings, data_folder: &Path) -> Self {
        let id = station_id(data_folder);
        Self {
            client_id: settings.client_id.clone().unwrap_or_else(|| format!("twinsight{id}")),
            port: settings.port.unwrap_or(if settings.tls { 8883 } else { 1883 }),
            topic: settings.topic.clone().unwrap_or_else(|| format!("twinsight/{id}")),
            settings: settings.clone(),
        }
    }

    /// Reads the files that the settings name, as they are now. *Blocking*.
    pub fn options(&self) -> Result<MqttOptions> {
        let settings = &self.settings;
        let mut options = MqttOptions::new(&self.client_id, &settings.host, self.port);
        options.set_keep_alive(Duration::from_secs(settings.keep_alive_s.into()));
        options.set_max_packet_size(MAX_INCOMING_BYTES, MAX_OUTGOING_BYTES);
        if let Some(username) = &settings.username {
            let password =
                settings.password_file.as_deref().map(|path| load("mqtt.password_file", path, pem::password));
            options.set_credentials(username, password.transpose()?.unwrap_or_default());
        }
        if settings.tls {
            options.set_transport(Transport::tls_with_config(tls(settings)?.into()));
        }
        Ok(options)
    }

    pub fn address(&self) -> String {
        format!("{} port {}", self.settings.host, self.port)
    }

    /// The cause in a technician's words, with the setting to look at.
    pub fn explain(&self, error: &ConnectionError) -> String {
        use ConnectReturnCode::{BadClientId, BadUserNamePassword, NotAuthorized};
        use ConnectionError::{ConnectionRefused, FlushTimeout, Io, MqttState, NetworkTimeout, Tls};
        use StateError::{AwaitPingResp, ConnectionAborted, Deserialization};

        let cause = match error {
            ConnectionRefused(BadUserNamePassword | NotAuthorized) => {
                "it refused the login; check mqtt.username and mqtt.password_file"
            }
            ConnectionRefused(BadClientId) => "it refused mqtt.client_id",
            NetworkTimeout | FlushTimeout | MqttState(AwaitPingResp) => "it does not answer",
            MqttState(ConnectionAborted) => CLOSED,
            Io(error)
            | Tls(TlsError::Io(error))
            | MqttState(StateError::Io(error) | Deserialization(mqttbytes::Error::Io(error))) => &explain_io(error),
            MqttState(Deserialization(_)) => "its answer is not MQTT; check mqtt.port and mqtt.tls",
            error => &error.to_string(),
        };
        format!("{}: {cause}", self.address())
    }
}

const CLOSED: &str = "it closed the connection; if it keeps doing so, check mqtt.tls, mqtt.cert_file \
                      and that no other client has this mqtt.client_id";

fn explain_io(error: &io::Error) -> String {
    use CertificateError::{BadSignature, ExpiredContext, NotValidForNameContext, NotValidYetContext, UnknownIssuer};
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};

    let cause = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(InvalidCertificate(UnknownIssuer | BadSignature)) => {
            "its certificate is not signed by a trusted authority; check mqtt.ca_file"
        }
        Some(InvalidCertificate(NotValidForNameContext { .. })) => return format!("{error}; check mqtt.host"),
        Some(InvalidCertificate(ExpiredContext { .. } | NotValidYetContext { .. })) => {
            "its certificate has expired or is not valid yet; check it, and the board's clock"
        }
        Some(AlertReceived(
            AlertDescription::CertificateRequired
            | AlertDescription::BadCertificate
            | AlertDescription::CertificateExpired
            | AlertDescription::UnknownCA,
        )) => "it wants a certificate that it trusts from the station; check mqtt.cert_file",
        Some(InvalidMessage(_)) => "its answer is not TLS; check mqtt.port and mqtt.tls",
        None if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => CLOSED,
        _ => return error.to_string(),
    };
    cause.to_owned()
}

/// Twelve hex digits that stay the same from start to start. Copied cards share a host name and a machine id but not
/// a board's serial number, and two stations on one board differ in their data folders.
fn station_id(data_folder: &Path) -> String {
    let marks = ["/proc/device-tree/serial-number", "/etc/machine-id", "/proc/sys/kernel/hostname"];
    let mut hash = Sha256::new();
    marks.into_iter().flat_map(fs::read).for_each(|mark| hash.update(mark));
    hash.update(data_folder.canonicalize().as_deref().unwrap_or(data_folder).as_os_str().as_encoded_bytes());
    hash.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn tls(settings: &MqttSettings) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = &settings.ca_file {
        load("mqtt.ca_file", path, |pem| Ok(certificates(pem)?.into_iter().try_for_each(|root| roots.add(root))?))?;
    } else {
        roots = system_roots();
        ensure!(!roots.is_empty(), "this system trusts no certificate authority, so mqtt.ca_file must be set");
    }
    let config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots);
    let (Some(cert_file), Some(key_file)) = (&settings.cert_file, &settings.key_file) else {
        return Ok(config.with_no_client_auth());
    };
    Ok(config.with_client_cert_resolver(pem::identity("mqtt", cert_file, key_file)?))
}
