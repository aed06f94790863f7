//! Choosing what the demo's belt carries.

use std::sync::Mutex;

use super::prelude::*;
use crate::base::{Error, threads::lock};

/// What the console and the demo's belt share.
#[derive(Serialize, JsonSchema)]
pub struct DemoBelt {
    parts: Vec<&'static str>,
    only: Mutex<Option<String>>,
}

impl DemoBelt {
    /// With the names of the kinds of part that it has.
    pub fn new(parts: Vec<&'static str>) -> Self {
        Self { parts, only: Mutex::default() }
    }

    /// The place among those of the one kind that it is to carry, unless it is to carry them all.
    pub fn only(&self) -> Option<usize> {
        self.place_of(lock(&self.only).as_deref()?)
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.parts.iter().position(|part| *part == name)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    only: Option<String>,
}

pub async fn carry(State(console): Shared, Json(load): Json<Load>) -> Reply<StatusCode> {
    let belt = console.demo.as_ref().ok_or_else(|| Error::Refused("this station is no demo".to_owned()))?;
    if let Some(name) = load.only.as_ref().filter(|name| belt.place_of(name).is_none()) {
        return Err(Error::Refused(format!("the demo has no part {name:?}")).into());
    }
    *lock(&belt.only) = load.only;
    Ok(StatusCode::NO_CONTENT)
}
