//! A source that is a URL, and keeping its password out of sight.

use std::path::Path;

const MASK: &str = "***";
/// A value is hidden if its key holds one of these.
const SECRET_KEYS: [&str; 9] = ["pas", "pw", "psw", "token", "secret", "key", "auth", "sig", "cred"];

/// The scheme in lower case, if the source is a URL and not a path.
pub(crate) fn scheme(source: &Path) -> Option<String> {
    let source = source.to_string_lossy();
    let (scheme, _) = source.split_once("://")?;
    (!scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| scheme.to_lowercase())
}

/// A URL, or a line that holds one, without its password and its password-like values.
/// People paste passwords unescaped, so it takes all up to the last `@` for the login, and would rather hide too much.
#[doc(hidden)]
pub fn hide_passwords(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let mut secrets =
        Vec::from_iter(rest.rfind('@').map(|end| rest[..end].find(':').map_or(0, |colon| colon + 1)..end));
    // Some cameras take their values in the path, as in `/user=admin_password=secret`.
    for (equals, _) in rest.match_indices('=') {
        let key = rest[..equals].rsplit(['/', '?', '&', '=']).next().unwrap_or_default().to_lowercase();
        if key == "p" || SECRET_KEYS.iter().any(|secret| key.contains(secret)) {
            secrets.push(equals + 1..rest[equals..].find('&').map_or(rest.len(), |length| equals + length));
        }
    }
    let mut shown = format!("{scheme}://");
    for (at, character) in rest.char_indices() {
        if !secrets.iter().any(|secret| secret.contains(&at)) {
            shown.push(character);
        } else if !shown.ends_with(MASK) {
            shown.push_str(MASK);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_hidden_wherever_cameras_take_it() {
        for (url, shown) in [
            ("rtsp://camera:554/stream?channel=1", "rtsp://camera:554/stream?channel=1"),
            ("rtsp://admin:geheim@camera:554/1", "rtsp://admin:***@camera:554/1"),
            ("rtsp://admin:ge@h/e?i#m: ü@[::1]/1", "rtsp://admin:***@[::1]/1"),
            ("https://geheim@camera/", "https://***@camera/"),
            (
                "http://camera/v?usr=a&PWD=geheim&rate=5&api_key=ge=heim",
                "http://camera/v?usr=a&PWD=***&rate=5&api_key=***",
            ),
            ("http://camera:81/v?loginpas=ge@heim", "http://camera:***"),
            ("rtsp://camera/user=admin_password=geheim_channel=1", "rtsp://camera/user=admin_password=***"),
            ("films/a@b:key=1.mp4", "films/a@b:key=1.mp4"),
        ] {
            assert_eq!(hide_passwords(url), shown);
        }
    }
}
