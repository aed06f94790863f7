use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What locks teaching.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lock {
    /// `teaching.locked` in the settings file.
    #[strum(to_string = "the settings file")]
    Setting,
    /// The key input.
    #[strum(to_string = "the key")]
    Key,
    /// The stored switch, which [`Handle::set_locked`](crate::firmware::Handle::set_locked) sets.
    #[strum(to_string = "the station's switch, which `edge-runtime unlock` turns off")]
    Switch,
}
