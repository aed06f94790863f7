//! The views of a class that lie the same way up. All are laid over one of them, the anchor, and cut to its box.

use std::sync::OnceLock;

use glam::{Affine2, UVec2, Vec2, Vec3};
use image::ImageBuffer;
use serde::{Deserialize, Serialize};

use super::{heat, outline::Measures};
use crate::{
    base::{HeatMap, Result, simd::to_byte},
    model::{CELL_SIDE, Cells, Model},
    vision::{
        picture::Picture,
        shape::{Alignment, Hand, Isolated, OrientedBox, Template, Thumbnail},
    },
};

/// A square part is cut to about this many pixels a side. A slender one gains from more, up to the second.
const SIDES: [f32; 2] = [120.0, 152.0];
const SLENDER_POWER: f32 = 0.3;
/// A small part is enlarged by this at most, and no part to more pixels than its view has.
const MAX_ENLARGEMENT: f32 = 1.5;
const MAX_PIXELS_ACROSS: f32 = 320.0;
const MIN_CELLS: u32 = 3;
/// Around a part's box, in diameters.
const MARGIN: f32 = 0.075;
/// Cells count up to so many of them beyond the part.
const COUNTED_CELLS: f32 = 1.2;
/// The share of a whole picture that is left once it has room to shift.
const WHOLE_SHARE: f32 = 0.92;
/// A change of exposure or of the light's colour is undone up to this ratio.
const MAX_GAIN: f32 = 1.5;
/// So many of the best turns are refined coarsely, and one more for each further pose, up to the second; then finely.
const COARSE_TRIES: [usize; 2] = [4, 8];
const FINE_TRIES: usize = 2;
/// A distance is the mean of so many of the worst cells, less this share of the median cell. What differs all over is
/// more likely the light than a fault.
const WORST_CELLS: usize = 4;
const BULK_SHARE: f32 = 0.3;

#[derive(Serialize, Deserialize)]
pub(super) struct Pose {
    /// The anchor's thumbnail.
    #[serde(with = "serde_bytes")]
    anchor: Vec<u8>,
    /// In the anchor's frame.
    pub area: OrientedBox,
    /// From the pixels of a crop to that frame.
    to_anchor: Affine2,
    /// The columns and rows of cells.
    grid: UVec2,
    /// That of the anchor's crop.
    mean_colour: Vec3,
    /// How many cells each cell lies outside the part. A whole picture has none.
    pub outside: Option<Vec<f32>>,
    /// What each cell's heat is multiplied by. 0 leaves it out.
    pub weights: Vec<f32>,
    pub views: Vec<PoseView>,
    #[serde(skip)]
    template: OnceLock<Template>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PoseView {
    pub cells: Cells,
    pub measures: Measures,
    /// Its crop, for showing.
    #[serde(with = "serde_bytes")]
    pub jpeg: Vec<u8>,
}

/// A part that has been laid over a pose.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub pose: &'a Pose,
    /// The pose's place among those that were tried.
    pub index: usize,
    pub alignment: Alignment,
}

pub(super) struct Comparison<'a> {
    pose: &'a Pose,
    pub crop: Picture,
    /// Before the cells' weights.
    heat: Vec<f32>,
    nearest: usize,
    pub distance: f32,
}

impl Pose {
    /// It has no views yet, not even the anchor.
    pub fn new(anchor: &Isolated) -> Self {
        let (silhouette, is_whole) = (&anchor.silhouette, anchor.is_whole());
        let bounds = silhouette.bounds;
        let area =
            if is_whole { OrientedBox { size: WHOLE_SHARE * bounds.size, ..bounds } } else { bounds.widened(MARGIN) };
        let side = (SIDES[0] * (area.size.x / area.size.y).powf(SLENDER_POWER)).min(SIDES[1]);
        let finest = (MAX_ENLARGEMENT * anchor.pictured.part.diameter).clamp(1.0, MAX_PIXELS_ACROSS).recip();
        let pixel = (area.size.element_product().sqrt() / side).max(finest);
        let cell = pixel * CELL_SIDE as f32;
        let grid = (area.size / cell).round().as_uvec2().max(UVec2::splat(MIN_CELLS));
        let to_box = Affine2::from_scale_angle_translation(Vec2::splat(pixel), 0.0, -cell * grid.as_vec2() / 2.0);
        let to_anchor = area.frame().inverse() * to_box;
        let mut pose = Self {
            anchor: anchor.small.to_vec(),
            area,
            to_anchor,
            grid,
            mean_colour: mean_colour(&anchor.warp(to_anchor, (CELL_SIDE * grid).into())),
            outside: None,
            weights: Vec::new(),
            views: Vec::new(),
            template: OnceLock::new(),
        };
        let outside =
            Vec::from_iter(silhouette.distances(pose.cell_centres()).into_iter().map(|distance| distance / cell));
        // Dust and scratches on the belt would be a good part's worst cells.
        pose.weights = outside.iter().map(|&cells| f32::from(cells < COUNTED_CELLS)).collect();
        pose.outside = (!is_whole).then_some(outside);
        pose
    }

    /// In the anchor's frame, row by row.
    pub fn cell_centres(&self) -> impl Iterator<Item = Vec2> {
        let cells = (0..self.grid.y).flat_map(|y| (0..self.grid.x).map(move |x| UVec2::new(x, y)));
        cells.map(|cell| self.to_anchor.transform_point2(CELL_SIDE as f32 * (cell.as_vec2() + 0.5)))
    }

    /// In diameters.
    pub fn cell_side(&self) -> f32 {
        CELL_SIDE as f32 * self.to_anchor.matrix2.x_axis.length()
    }

    pub fn columns(&self) -> usize {
        self.grid.x as usize
    }

    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| {
            let blank = || Picture::new(Thumbnail::SIDE, Thumbnail::SIDE);
            let anchor = Picture::from_raw(Thumbnail::SIDE, Thumbnail::SIDE, self.anchor.clone()).unwrap_or_else(blank);
            Template::new(Thumbnail::new(&anchor), &self.area)
        })
    }

    /// The part as it would look in the anchor's place and light.
    pub fn crop(&self, part: &Isolated, to_part: Affine2) -> Picture {
        let mut crop = part.warp(to_part * self.to_anchor, (CELL_SIDE * self.grid).into());
        let gains = ((self.mean_colour + 4.0) / (mean_colour(&crop) + 4.0)).to_array();
        let curves = gains.map(|gain| {
            let gain = gain.clamp(MAX_GAIN.recip(), MAX_GAIN);
            std::array::from_fn::<u8, 256, _>(|level| to_byte(level as f32 * gain) as u8)
        });
        for pixel in crop.as_chunks_mut::<3>().0 {
            *pixel = std::array::from_fn(|channel| curves[channel][usize::from(pixel[channel])]);
        }
        crop
    }

    /// Against its views, but for the one at the place `except`.
    pub fn heat(&self, cells: &Cells, except: Option<usize>) -> (Vec<f32>, usize) {
        let others = self.views.iter().enumerate().filter(|&(place, _)| Some(place) != except);
        heat::against(cells, &Vec::from_iter(others.map(|(_, view)| &view.cells)))
    }

    pub fn bytes(&self) -> usize {
        Template::BYTES + self.views.iter().map(|view| view.cells.bytes() + view.jpeg.len()).sum::<usize>()
    }
}

/// The pose that a part fits best, of one or more.
pub(super) fn place<'a>(poses: impl Iterator<Item = &'a Pose>, part: &Thumbnail, hand: Hand) -> Placed<'a> {
    let guesses = |(index, pose): (usize, &'a Pose)| {
        pose.template().guesses(part, hand).into_iter().map(move |alignment| Placed { pose, index, alignment })
    };
    let mut tries: Vec<Placed> = poses.enumerate().flat_map(guesses).collect();
    let coarse = (COARSE_TRIES[0] + tries.last().map_or(0, |last| last.index)).min(COARSE_TRIES[1]);
    let by_misfit = |a: &Placed, b: &Placed| a.alignment.misfit.total_cmp(&b.alignment.misfit);
    for (count, refine) in
        [(coarse, Template::refine_coarsely as fn(_, _, _) -> _), (FINE_TRIES, Template::refine_finely)]
    {
        tries.sort_by(by_misfit);
        tries.truncate(count);
        tries.iter_mut().for_each(|each| each.alignment = refine(each.pose.template(), part, each.alignment));
    }
    tries.into_iter().min_by(by_misfit).expect("a pattern has a pose, and every pose has a best turn")
}

impl<'a> Placed<'a> {
    /// The anchor's box, in the part's frame. A whole picture has none.
    pub fn bounds(&self) -> Option<OrientedBox> {
        let own = self.pose.outside.as_ref().map(|_| self.pose.area.widened(-MARGIN))?;
        let map = self.alignment.to_part * own.frame().inverse();
        let [along, across] = [map.matrix2.x_axis, map.matrix2.y_axis];
        let size = own.size * Vec2::new(along.length(), across.length());
        Some(OrientedBox { centre: map.translation, size, radians: along.to_angle() })
    }

    pub fn compare(&self, model: &Model, part: &Isolated) -> Result<Comparison<'a>> {
        let crop = self.pose.crop(part, self.alignment.to_part);
        let (heat, nearest) = self.pose.heat(&model.cells(&crop)?, None);
        Ok(Comparison { pose: self.pose, crop, distance: distance(&heat, &self.pose.weights), heat, nearest })
    }
}

impl Comparison<'_> {
    pub fn into_heat_map(self, limit: f32) -> HeatMap {
        let Self { pose, crop, heat, nearest, .. } = self;
        let bulk = BULK_SHARE * median(&weighted(&heat, &pose.weights));
        let shares = heat.iter().zip(&pose.weights).map(|(heat, weight)| (heat * weight - bulk) / limit);
        let heat = ImageBuffer::from_raw(pose.grid.x, pose.grid.y, shares.collect()).unwrap_or_default();
        HeatMap { part: crop, view: pose.views[nearest].jpeg.clone(), heat }
    }
}

/// One number for a heat map.
pub(super) fn distance(heat: &[f32], weights: &[f32]) -> f32 {
    let cells = weighted(heat, weights);
    let worst = &cells[cells.len().saturating_sub(WORST_CELLS)..];
    worst.iter().sum::<f32>() / worst.len().max(1) as f32 - BULK_SHARE * median(&cells)
}

/// The cells that count, in order.
fn weighted(heat: &[f32], weights: &[f32]) -> Vec<f32> {
    let counted = heat.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    let mut cells = Vec::from_iter(counted.map(|(heat, weight)| heat * weight));
    cells.sort_unstable_by(f32::total_cmp);
    cells
}

fn median(sorted: &[f32]) -> f32 {
    sorted.get(sorted.len() / 2).copied().unwrap_or(0.0)
}

fn mean_colour(crop: &Picture) -> Vec3 {
    let pixels = crop.as_chunks::<3>().0;
    let sums = pixels.iter().fold([0_u32; 3], |sums, pixel| std::array::from_fn(|at| sums[at] + u32::from(pixel[at])));
    Vec3::from(sums.map(|sum| sum as f32)) / pixels.len() as f32
}
