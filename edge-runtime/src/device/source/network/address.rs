//! A camera's URL, and the login that it holds.

use http_auth::{PasswordClient, PasswordParams};
use hyper::Uri;
use percent_encoding::percent_decode_str;

const ESCAPES: &str = "write any @, /, ?, # or space in a password or a path as %40, %2F, %3F, %23 or %20";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http,
    Rtsp,
}

#[derive(Clone)]
pub(super) struct Address {
    pub protocol: Protocol,
    pub is_encrypted: bool,
    /// Without the login.
    pub uri: Uri,
    pub host: String,
    pub port: u16,
    pub login: Login,
}

#[derive(Clone, Default)]
pub(super) struct Login {
    user: String,
    password: String,
}

impl Address {
    /// `rest` follows the `://`. No error repeats any of it.
    pub fn parse(scheme: &str, rest: &str) -> Result<Self, &'static str> {
        let (protocol, is_encrypted, usual_port) = match scheme {
            "rtsp" => (Protocol::Rtsp, false, 554),
            "rtsps" => (Protocol::Rtsp, true, 322),
            "http" => (Protocol::Http, false, 80),
            "https" => (Protocol::Http, true, 443),
            _ => return Err("a camera's URL begins with rtsp://, rtsps://, http:// or https://"),
        };
        // A piece of such a password would be taken for the host or the port, and be sent there.
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if (authority.contains(':') && path.contains('@')) || rest.contains(char::is_whitespace) {
            return Err(ESCAPES);
        }
        let (login, place) = authority.rsplit_once('@').unwrap_or(("", authority));
        if place.is_empty() {
            return Err("the URL names no host");
        }
        let uri: Uri = format!("{scheme}://{place}{path}").parse().or(Err("its host or its path is malformed"))?;
        let host = uri.host().unwrap_or_default();
        let port = match place.strip_prefix(host).and_then(|rest| rest.strip_prefix(':')) {
            Some(port) => port.parse().or(Err("its port is no number up to 65535"))?,
            None => usual_port,
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let [user, password] = [user, password].map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let host = host.trim_matches(['[', ']']).to_owned();
        Ok(Self { protocol, is_encrypted, uri, host, port, login: Login { user, password } })
    }

    /// Where a redirection leads. The login goes only to the same host, and never from TLS to plain HTTP.
    pub fn redirected(&self, location: &str) -> Result<Self, &'static str> {
        let own = self.uri.authority().map_or("", |authority| authority.as_str());
        let mut next = match location.split_once("://").filter(|_| !location.starts_with('/')) {
            Some((scheme, rest)) => Self::parse(&scheme.to_lowercase(), rest)?,
            None if location.starts_with('/') => Self::parse(self.scheme(), &format!("{own}{location}"))?,
            None => {
                let folder = self.uri.path().rsplit_once('/').unwrap_or_default().0;
                Self::parse(self.scheme(), &format!("{own}{folder}/{location}"))?
            }
        };
        if next.protocol != self.protocol || (self.is_encrypted && !next.is_encrypted) {
            return Err("it redirects to another protocol; give that URL as the source");
        } else if next.host == self.host {
            next.login = self.login.clone();
        }
        Ok(next)
    }

    fn scheme(&self) -> &str {
        self.uri.scheme_str().unwrap_or_default()
    }
}

impl Login {
    /// Takes the strongest of the schemes that the camera offers in its `WWW-Authenticate` headers.
    pub fn challenged<'a>(headers: impl Iterator<Item = &'a str>) -> Option<PasswordClient> {
        headers.fold(PasswordClient::builder(), |builder, header| builder.challenges(header)).build().ok()
    }

    /// A request's `Authorization` header.
    pub fn answer(&self, challenge: &mut PasswordClient, method: &str, uri: &str) -> Option<String> {
        let (username, password) = (&self.user, &self.password);
        challenge.respond(&PasswordParams { username, password, uri, method, body: Some(&[]) }).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_keeps_its_plus_and_follows_no_redirection_to_another_host_or_out_of_tls() {
        let address = Address::parse("https", "admin:a+b%40c@[::1]:8443/cgi/v?x=1").unwrap();
        assert_eq!((&*address.host, address.port, &*address.login.password), ("::1", 8443, "a+b@c"));
        let next = |location| address.redirected(location).map(|next| (next.uri.to_string(), next.login.password));
        assert_eq!(next("/w"), Ok(("https://[::1]:8443/w".to_owned(), "a+b@c".to_owned())));
        assert_eq!(next("w"), Ok(("https://[::1]:8443/cgi/w".to_owned(), "a+b@c".to_owned())));
        assert_eq!(next("https://other/w"), Ok(("https://other/w".to_owned(), String::new())));
        assert!(next("http://[::1]/w").is_err() && Address::parse("rtsp", "camera:99999/").is_err());
    }
}
