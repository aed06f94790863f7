use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};

use super::{Calibration, Head, Limits, ink};
use crate::vision::{crop, locate, locate::Region, luma, picture::Picture};

/// All that a model file holds beside its tower.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Metadata {
    /// How pictures become the tower's input.
    pub input: Input,
    /// How two embeddings are compared.
    pub head: Head,
    /// How the head's output becomes a score and a verdict.
    pub calibration: Calibration,
    /// How a class's samples become its limits.
    #[serde(default)]
    pub limits: Limits,
}

impl Metadata {
    /// Puts the pieces together.
    pub fn new(input: Input, head: Head, calibration: Calibration) -> Self {
        Self { input, head, calibration, limits: Limits::default() }
    }

    /// The head's distance that scores the model's own threshold. [`Limits`] count distances in it, and so suit any head.
    pub(crate) fn unit_distance(&self) -> f32 {
        self.calibration.size_compared.reach(&self.head)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.input.check()?;
        self.head.check()?;
        self.limits.check()?;
        self.calibration.check()
    }
}

/// How pictures become the tower's input. A recipe's `[input]` table has the same keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// The side of the square input, in pixels.
    pub size: u32,
    /// Its channels.
    pub colour: Colour,
    /// The range of its values.
    #[serde(default)]
    pub normalisation: Normalisation,
    /// Whether to crop to the part. Otherwise the whole picture is used.
    pub locate: bool,
    /// Whether to centre the whole picture on its ink and scale that to fill the input, in black on white.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub centre_ink: bool,
    /// At how many evenly spaced rotations each view is embedded.
    pub rotations: u32,
}

/// The channels of a tower's input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Colour {
    /// One plane of BT.601 luma.
    Grey,
    /// Red, green and blue planes.
    Rgb,
}

/// The range of a tower's input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Normalisation {
    /// Plain bytes, 0 to 255. The mean and the spread are folded into the tower's first layer.
    #[default]
    Bytes,
}

impl Input {
    /// Says which value is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        if !(16..=512).contains(&self.size) {
            return Err(format!("input.size is {}; it must be from 16 to 512", self.size));
        }
        if !(1..=72).contains(&self.rotations) {
            return Err(format!("input.rotations is {}; it must be from 1 to 72", self.rotations));
        }
        if self.locate && self.centre_ink {
            return Err("input.centre_ink is for whole pictures; it needs input.locate = false".to_owned());
        }
        Ok(())
    }

    /// The number of planes.
    pub fn channels(&self) -> usize {
        match self.colour {
            Colour::Grey => 1,
            Colour::Rgb => 3,
        }
    }

    /// The parts that this tower looks at, the main one first.
    pub fn parts(&self, picture: &Picture) -> Vec<Region> {
        if self.locate || picture.is_empty() { locate::find_parts(picture) } else { vec![Region::whole(picture)] }
    }

    /// The square that the tower sees of a part.
    pub fn crop(&self, picture: &Picture, part: &Region) -> Picture {
        if self.centre_ink
            && let Some(square) = ink::square(picture, self.size)
        {
            return square;
        }
        let mut square = crop::square(picture, part, self.size);
        if self.locate {
            crop::round_off(&mut square);
        }
        square
    }

    /// A crop as the tower's input: one plane after another.
    pub fn planes(&self, crop: &Picture) -> Vec<u8> {
        match self.colour {
            Colour::Grey => crop.pixels().map(|pixel| luma(pixel.0)).collect(),
            Colour::Rgb => [0, 1, 2]
                .map(|channel| Vec::from_iter(crop.as_chunks::<3>().0.iter().map(|pixel| pixel[channel])))
                .concat(),
        }
    }

    /// A crop at each of the rotations, itself first.
    pub fn turns(&self, crop: &Picture) -> impl Iterator<Item = Picture> {
        (0..self.rotations).map(move |turn| self.turn(crop, turn))
    }

    pub(super) fn turn(&self, crop: &Picture, turn: u32) -> Picture {
        match turn {
            0 => crop.clone(),
            _ => crop::rotate(crop, TAU * turn as f32 / self.rotations as f32),
        }
    }
}
