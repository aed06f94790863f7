use unicode_normalization::UnicodeNormalization;

use crate::base::{Error, Result};

const MAX_CHARACTERS: usize = 255;

/// A class name as it is stored: trimmed, and composed (NFC), since macOS spells "é" as two characters.
pub(crate) fn canonical(name: &str) -> Result<String> {
    let canonical: String = name.trim().nfc().collect();
    let reason = if canonical.is_empty() {
        "it is empty"
    } else if canonical.chars().any(char::is_control) {
        "it holds a control character"
    } else if canonical.chars().count() > MAX_CHARACTERS {
        "it is longer than 255 characters"
    } else {
        return Ok(canonical);
    };
    Err(Error::BadName { name: name.to_owned(), reason })
}
