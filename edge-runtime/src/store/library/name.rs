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

/// The first of `others` that is this name in any case of its letters.
pub(super) fn alike<'a>(name: &str, others: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let folded = name.to_lowercase();
    others.into_iter().find(|other| other.to_lowercase() == folded)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_alike_in_any_case_and_in_no_other_spelling() {
        let others = ["bolt", "Écrou", "NUT"].map(str::to_owned);
        let found = ["nut", "éCROU", "bolt", "ecrou"].map(|name| super::alike(name, &others).map(String::as_str));
        assert_eq!(found, [Some("NUT"), Some("Écrou"), Some("bolt"), None]);
    }
}
