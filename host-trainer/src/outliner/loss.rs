//! Cross-entropy in each pixel, and the soft overlap of each whole mask, which keeps a thin part from being cheap to lose.

use edge_runtime::outliner::{MAPS, SIDE};
use rayon::prelude::*;

use super::scene::{PART, Window};
use crate::network::Maps;

/// By map: what its cross-entropy counts for, how many times that where the truth is yes, and what its overlap counts for.
const WEIGHTS: [[f32; 3]; MAPS] = [[3.0, 1.0, 0.25], [3.5, 1.0, 1.0], [8.0, 3.0, 0.5], [3.0, 1.5, 0.1]];
/// Added to both areas, in pixels, so that an empty window has an overlap.
const SLACK: f32 = 12.0;

/// The map and the pixel that a value of the network's output stands for.
pub(super) fn place(value: usize) -> (usize, usize) {
    let (cell, channel) = (value / (4 * MAPS), value % (4 * MAPS));
    let (x, y) = (cell % (SIDE / 2) * 2 + channel % 2, cell / (SIDE / 2) * 2 + channel / 2 % 2);
    (channel / 4, y * SIDE + x)
}

/// The gradient of the mean loss, and the mean overlap of the parts' masks.
pub(super) fn slopes(mut odds: Maps, windows: &[Window]) -> (Maps, f32) {
    let share = (windows.len() as f32).recip();
    let of_window = |(values, window): (&mut [f32], &Window)| {
        values.iter_mut().for_each(|value| *value = (1.0 + (-*value).exp()).recip());
        let truth = |value: usize| {
            let (map, pixel) = place(value);
            (map, window.truth[map][pixel])
        };
        let mut areas = [[SLACK; 2]; MAPS];
        for (at, &chance) in values.iter().enumerate() {
            let (map, truth) = truth(at);
            areas[map] = [areas[map][0] + chance * truth, areas[map][1] + chance + truth - chance * truth];
        }
        for (at, chance) in values.iter_mut().enumerate() {
            let (map, truth) = truth(at);
            let ([both, either], [per_pixel, if_so, per_mask]) = (areas[map], WEIGHTS[map]);
            let per_pixel = per_pixel * (1.0 + (if_so - 1.0) * truth);
            let of_overlap = (both * (1.0 - truth) - truth * either) / (either * either) * *chance * (1.0 - *chance);
            *chance = share * (per_pixel * (*chance - truth) / (SIDE * SIDE) as f32 + per_mask * of_overlap);
        }
        areas[PART][0] / areas[PART][1]
    };
    let overlaps: Vec<f32> = odds.pictures_mut().zip(windows).map(of_window).collect();
    (odds, share * overlaps.iter().sum::<f32>())
}
