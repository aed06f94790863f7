//! Reading the TOML files that people edit, whichever editor saved them.

use std::{fs, path::Path};

use serde::de::DeserializeOwned;

use crate::base::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;

/// Reads a TOML file in UTF-8 or UTF-16. `newest_version` is the highest top-level `version` understood.
pub fn read<T: DeserializeOwned>(path: &Path, newest_version: u32) -> Result<T> {
    let refuse = |reason: String| Error::file(path, reason.trim_end());
    let metadata = fs::metadata(path).map_err(|error| refuse(error.to_string()))?;
    if !metadata.is_file() {
        return Err(refuse("not a TOML file".to_owned()));
    } else if metadata.len() > MAX_BYTES {
        return Err(refuse(format!("it is larger than the limit of {} MiB for a TOML file", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(path).map_err(|error| refuse(error.to_string()))?;
    parse(&bytes, newest_version).map_err(refuse)
}

fn parse<T: DeserializeOwned>(bytes: &[u8], newest_version: u32) -> Result<T, String> {
    let text = decode(bytes).ok_or("the text is neither UTF-8 nor UTF-16; save it as UTF-8")?;
    let text = text.trim_start_matches('\u{feff}');
    let table: toml::Table = toml::from_str(text).map_err(|error| error.to_string())?;
    // Checked first: a newer file would otherwise be blamed for its unknown keys.
    if let Some(version) = table.get("version").and_then(toml::Value::as_integer)
        && !(1..=i64::from(newest_version)).contains(&version)
    {
        return Err(format!("version is {version}, and this program reads up to version {newest_version}"));
    }
    toml::from_str(text).map_err(|error| error.to_string())
}

fn decode(bytes: &[u8]) -> Option<String> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes.to_vec()).ok(),
    };
    String::from_utf16(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_encodings_read_like_plain_utf8() {
        let text = "\u{feff}name = \"Mutter Ø8\"\r\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), &little, &big] {
            assert_eq!(parse::<toml::Table>(bytes, 1).unwrap()["name"].as_str(), Some("Mutter Ø8"));
        }
    }

    #[test]
    fn a_newer_version_and_another_encoding_are_named() {
        assert!(parse::<toml::Table>(b"version = 2", 1).unwrap_err().contains("version is 2"));
        assert!(parse::<toml::Table>(b"name = \"\xd8\"", 1).unwrap_err().contains("UTF-8"));
    }
}
