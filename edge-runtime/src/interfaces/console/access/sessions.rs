//! Browsers that have logged in. Sessions live in memory, so a restart ends them.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, header};
use base64ct::{Base64UrlUnpadded, Encoding};
use sha2::{Digest, Sha256};

use super::{Ends, Password};

const IDLE_TIME: Duration = Duration::from_secs(12 * 3600);
const MAX_SESSIONS: usize = 256;
const ATTRIBUTES: &str = "Path=/; HttpOnly; SameSite=Strict";

/// By the digest of the token, so that the time of a look-up tells nothing about any token.
#[derive(Default)]
pub struct Sessions(HashMap<[u8; 32], Session>);

struct Session {
    opened_with: Password,
    last_used: Instant,
}

impl Sessions {
    /// Returns the cookie.
    pub fn open(&mut self, ends: Ends, opened_with: Password, now: Instant) -> Result<String, getrandom::Error> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        let token = Base64UrlUnpadded::encode_string(&secret);
        let stalest = self.0.iter().min_by_key(|(_, session)| session.last_used).map(|(key, _)| *key);
        if let Some(key) = stalest.filter(|_| self.0.len() >= MAX_SESSIONS) {
            self.0.remove(&key);
        }
        self.0.insert(digest(&token), Session { opened_with, last_used: now });
        Ok(format!("{}{token}; {ATTRIBUTES}{}", prefix(ends), if ends.is_encrypted { "; Secure" } else { "" }))
    }

    pub fn admits(&mut self, ends: Ends, headers: &HeaderMap, password: &Password, now: Instant) -> bool {
        let session = key(ends, headers).and_then(|key| self.0.get_mut(&key));
        let session = session.filter(|session| session.opened_with == *password && now - session.last_used < IDLE_TIME);
        session.map(|session| session.last_used = now).is_some()
    }

    /// Returns the cookie that makes the browser forget.
    pub fn close(&mut self, ends: Ends, headers: &HeaderMap) -> String {
        key(ends, headers).map(|key| self.0.remove(&key));
        format!("{}; Max-Age=0; {ATTRIBUTES}", prefix(ends))
    }
}

/// Cookies know no ports, and two stations may share a board.
fn prefix(ends: Ends) -> String {
    format!("twinsight-{}=", ends.board.port())
}

fn key(ends: Ends, headers: &HeaderMap) -> Option<[u8; 32]> {
    let (prefix, cookies) = (prefix(ends), String::from_utf8_lossy(headers.get(header::COOKIE)?.as_bytes()));
    cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(&prefix)).map(digest)
}

pub fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_lasts_while_it_is_used_and_ends_when_it_is_not() {
        let ends = Ends { client: [192, 0, 2, 1].into(), board: ([192, 0, 2, 2], 8080).into(), is_encrypted: false };
        let (mut sessions, password, start) =
            (Sessions::default(), Password::new("long enough").unwrap(), Instant::now());
        let cookie = sessions.open(ends, password.clone(), start).unwrap();
        let headers = HeaderMap::from_iter([(header::COOKIE, format!("other=1; {cookie}").parse().unwrap())]);
        let admits = |hours: u64| sessions.admits(ends, &headers, &password, start + Duration::from_secs(3600 * hours));
        assert_eq!([11, 22, 35].map(admits), [true, true, false]);
    }
}
