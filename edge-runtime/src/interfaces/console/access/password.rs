//! The password's hash, in `password.toml` in the data folder.
//!
//! | key | value |
//! |---|---|
//! | `version` | 1 |
//! | `hash` | A PHC string: Argon2id, over 19 MiB, of the password in Unicode NFC |

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::base::{durable, toml_file};

const FILE_NAME: &str = "password.toml";
const FORMAT_VERSION: u32 = 1;
const CHARACTERS: std::ops::RangeInclusive<usize> = 8..=256;

#[derive(Clone, PartialEq, Eq)]
pub struct Password {
    hash: Arc<str>,
}

#[derive(Deserialize)]
struct Stored {
    hash: String,
}

impl Password {
    pub fn new(text: &str) -> Result<Self> {
        let (text, (least, most)) = (composed(text), CHARACTERS.into_inner());
        ensure!(CHARACTERS.contains(&text.chars().count()), "the password must have from {least} to {most} characters");
        ensure!(!text.contains(char::is_control), "the password holds a control character, which no browser can type");
        let hash = Argon2::default().hash_password(text.as_bytes());
        Ok(Self { hash: hash.map_err(|error| anyhow!("the password cannot be hashed: {error}"))?.to_string().into() })
    }

    /// `None` until one has been set.
    pub fn read(data: &Path) -> Result<Option<Self>> {
        let path = data.join(FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let remedy = "the console's password cannot be read; `edge-runtime setup` sets a new one";
        let Stored { hash } = toml_file::read(&path, FORMAT_VERSION).context(remedy)?;
        let is_whole = PasswordHash::new(&hash).is_ok_and(|parsed| parsed.hash.is_some());
        ensure!(is_whole, "{remedy}: {}: the hash is damaged", path.display());
        Ok(Some(Self { hash: hash.into() }))
    }

    pub fn write(&self, data: &Path) -> Result<()> {
        let text = format!("version = {FORMAT_VERSION}\nhash = \"{}\"\n", self.hash);
        let path = data.join(FILE_NAME);
        durable::write_secret(&path, text.as_bytes()).with_context(|| format!("{} cannot be written", path.display()))
    }

    /// Slow by design.
    pub(super) fn matches(&self, guess: &str) -> bool {
        let verify = |hash| Argon2::default().verify_password(composed(guess).as_bytes(), &hash).is_ok();
        PasswordHash::new(&self.hash).is_ok_and(verify)
    }

    /// A quick stand-in for a guess that is known to match. It is salted with the hash.
    pub(super) fn fingerprint(&self, guess: &str) -> [u8; 32] {
        super::sessions::digest(&format!("{}{guess}", self.hash))
    }
}

/// Keyboards differ in how they spell "é".
fn composed(text: &str) -> String {
    text.nfc().collect()
}
