//! Boxes inside the region in which nothing is looked for.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_MASKS: usize = 8;
const MAX_PIXELS: u32 = 8192;

/// Up to eight boxes, each as x, y, width and height in the camera's pixels. It reads as a slice of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Vec<u32>>", into = "Vec<[u32; 4]>")]
pub struct Masks {
    boxes: [[u32; 4]; MAX_MASKS],
    count: usize,
}

impl Masks {
    /// The error says which box cannot be a mask, or that there are too many.
    pub fn new(boxes: &[impl AsRef<[u32]>]) -> Result<Self, String> {
        if boxes.len() > MAX_MASKS {
            return Err(format!("there are {} masks; at most {MAX_MASKS} are allowed", boxes.len()));
        }
        let mut masks = Self { count: boxes.len(), ..Self::default() };
        for (slot, numbers) in masks.boxes.iter_mut().zip(boxes) {
            *slot = match *numbers.as_ref() {
                [x @ ..=MAX_PIXELS, y @ ..=MAX_PIXELS, width @ 1..=MAX_PIXELS, height @ 1..=MAX_PIXELS] => {
                    [x, y, width, height]
                }
                ref mask => {
                    return Err(format!(
                        "a mask is {mask:?}; it is x, y, width and height, with sides from 1 to {MAX_PIXELS}"
                    ));
                }
            };
        }
        Ok(masks)
    }
}

impl Deref for Masks {
    type Target = [[u32; 4]];

    fn deref(&self) -> &Self::Target {
        &self.boxes[..self.count]
    }
}

impl TryFrom<Vec<Vec<u32>>> for Masks {
    type Error = String;

    fn try_from(boxes: Vec<Vec<u32>>) -> Result<Self, String> {
        Self::new(&boxes)
    }
}

impl From<Masks> for Vec<[u32; 4]> {
    fn from(masks: Masks) -> Self {
        masks.to_vec()
    }
}
