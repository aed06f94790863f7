//! The network that says where parts are, and where one ends and the next begins. `models/outliner.md` is its card.

use std::{array, ops::Range, sync::LazyLock};

use prost::Message;
use tract_onnx::pb::ModelProto;

use crate::{
    inference::{Network, Shape},
    vision::picture::Picture,
};

/// Of the square window that it looks through, in pixels.
pub const SIDE: usize = 96;
/// The window's side is best at this many diameters of the part.
pub const SPAN: f32 = 1.3;
/// Three colours, and whether a pixel lies on the picture.
pub const PLANES: usize = 4;
/// The network gives each map as four planes of half the side.
pub const MAPS: usize = 4;
/// Added to levels, so that noise on black is no contrast.
const DARK: f32 = 20.0;
/// Logarithms of contrast: the least that fills the range, and that from which more counts for less.
const CONTRAST: (f32, f32) = (0.15, 0.6);

pub(super) static BUILT_IN: LazyLock<Outliner> = LazyLock::new(|| {
    Outliner::from_bytes(include_bytes!("../../../../models/outliner.onnx")).expect("the built-in outliner is sound")
});

/// For each pixel of a window, row by row, the logarithm of the odds that it shows this.
pub struct Odds {
    /// The rim of a part.
    pub rim: Vec<f32>,
    /// A part.
    pub part: Vec<f32>,
    /// The line along which two parts meet.
    pub contact: Vec<f32>,
    /// A part that lies on another.
    pub overlap: Vec<f32>,
}

/// Those of one window.
pub(crate) fn multiply_adds() -> f64 {
    BUILT_IN.network.multiply_adds(usize::MAX) * (SIDE * SIDE) as f64
}

/// A checked outliner.
pub struct Outliner {
    network: Network,
    /// For each of its last map's channels.
    levels: Vec<[f32; 256]>,
}

impl Outliner {
    /// Opens the bytes of an ONNX file that `host-trainer outliner` wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let network = Network::compile(ModelProto::decode(bytes).map_err(|error| error.to_string())?, PLANES, SIDE)?;
        let levels = network.levels().filter(|(shape, _)| *shape == Shape::square(4 * MAPS, SIDE / 2));
        Ok(Self { levels: levels.ok_or("it does not end in an outliner's maps")?.1, network })
    }

    /// Takes what [`planes`] gives.
    pub fn run(&self, planes: &[u8]) -> Result<Odds, String> {
        let output = self.network.run_trunk(planes).ok_or("that is not one window")?;
        let [rim, part, contact, overlap] = array::from_fn(|map| {
            let (mut odds, levels) = (vec![0.0; SIDE * SIDE], &self.levels[4 * map..][..4]);
            for (rows, quads) in odds.chunks_mut(2 * SIDE).zip(output[map * SIDE * SIDE / 4..].chunks(SIDE / 2)) {
                for (x, quad) in quads.iter().enumerate() {
                    for (phase, &byte) in quad.iter().enumerate() {
                        rows[phase / 2 * SIDE + 2 * x + phase % 2] = levels[phase][usize::from(byte)];
                    }
                }
            }
            odds
        });
        Ok(Odds { part, rim, contact, overlap })
    }
}

/// The network's input. Each colour is a ratio to that of the window's rim, so that a shadow is grey on any belt, and
/// is stretched, so that a pale part is as plain as a dark one. `shown` has the columns and rows that lie on the picture.
pub fn planes(window: &Picture, [columns, rows]: &[Range<usize>; 2]) -> Vec<u8> {
    let pixels = window.as_chunks::<3>().0;
    let contrasts: [[f32; 256]; 3] = array::from_fn(|channel| {
        let rim = (0..SIDE).flat_map(|at| [at, at * SIDE, at * SIDE + SIDE - 1, SIDE * (SIDE - 1) + at]);
        let mut rim = Vec::from_iter(rim.map(|at| pixels[at][channel]));
        let belt = DARK + f32::from(*rim.select_nth_unstable(2 * SIDE).1);
        array::from_fn(|level| ((DARK + level as f32) / belt).ln())
    });
    let colours = [0, 1, 2].map(|channel| Vec::from_iter(pixels.iter().map(|pixel| pixel[channel])));
    let ends = |(colour, contrasts): (&Vec<u8>, &[f32; 256])| {
        let (low, high) = colour.iter().fold((u8::MAX, 0), |(low, high), &level| (low.min(level), high.max(level)));
        contrasts[usize::from(high)].max(-contrasts[usize::from(low)])
    };
    let squeezed = |contrast: f32| contrast / (contrast.abs() + CONTRAST.1);
    let gain = 127.0 / squeezed(CONTRAST.0 + colours.iter().zip(&contrasts).map(ends).fold(0.0, f32::max));
    // Beyond the picture, it sees what it sees beyond the window.
    let mut planes = vec![128; PLANES * SIDE * SIDE];
    for (channel, plane) in planes.chunks_mut(SIDE * SIDE).enumerate() {
        let curve =
            contrasts.get(channel).map_or([192; 256], |all| all.map(|each| (128.5 + gain * squeezed(each)) as u8));
        for span in rows.clone().map(|y| y * SIDE + columns.start..y * SIDE + columns.end) {
            let levels = &colours[channel % 3][span.clone()];
            plane[span].iter_mut().zip(levels).for_each(|(value, &level)| *value = curve[usize::from(level)]);
        }
    }
    planes
}
