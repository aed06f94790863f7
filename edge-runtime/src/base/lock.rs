use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What locks teaching.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lock {
    /// `teaching.locked` in the settings file.
    Setting,
    /// The key input.
    Key,
    /// The stored switch, which [`Handle::set_locked`](crate::firmware::Handle::set_locked) sets.
    Switch,
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Setting => "the settings file",
            Self::Key => "the key",
            Self::Switch => "the station's switch",
        })
    }
}
