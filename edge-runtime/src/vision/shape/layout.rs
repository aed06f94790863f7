//! A grid of cells on one part, the anchor, over which other parts are laid and cut to the same box.

use std::sync::OnceLock;

use glam::{Affine2, UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{Alignment, Hand, Isolated, OrientedBox, Template, Thumbnail, contour::Contour};
use crate::{base::simd::to_byte, vision::picture::Picture};

/// A small part is enlarged by this at most, and no part to more pixels than its view has.
const MAX_ENLARGEMENT: f32 = 1.5;
const MAX_PIXELS_ACROSS: f32 = 320.0;
const MIN_CELLS: u32 = 3;
/// Around a part's box, in diameters.
const MARGIN: f32 = 0.075;
/// The share of a whole picture that is left once it has room to shift.
const WHOLE_SHARE: f32 = 0.92;
/// A change of exposure or of the light's colour is undone up to this ratio.
const MAX_GAIN: f32 = 1.5;
/// Added to levels, so that noise on black is no change of tint.
const DARK: f32 = 20.0;
/// So many of the best turns are refined coarsely, and one more for each further layout, up to the second; then finely.
const COARSE_TRIES: [usize; 2] = [4, 8];
const FINE_TRIES: usize = 2;

#[derive(Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The anchor's thumbnail.
    #[serde(with = "serde_bytes")]
    anchor: Vec<u8>,
    /// In the anchor's frame.
    area: OrientedBox,
    /// From the pixels of a crop to that frame.
    to_anchor: Affine2,
    /// The columns and rows of cells, and their side in pixels.
    pub grid: UVec2,
    cell: u32,
    /// That of the anchor's crop.
    mean_colour: Vec3,
    /// How many cells each cell lies outside the part. A whole picture has none.
    pub outside: Option<Vec<f32>>,
    pub contour: Contour,
    /// The corners of the anchor's.
    pub hull: Vec<Vec2>,
    #[serde(skip)]
    template: OnceLock<Template>,
}

impl Layout {
    /// `side` gives the root of a crop's area in pixels, from the ratio of its length to its width. The length runs
    /// along `heading`, if it can.
    pub fn new(anchor: &Isolated, heading: Option<Vec2>, cell: u32, side: impl Fn(f32) -> f32) -> Self {
        let (silhouette, is_whole) = (&anchor.silhouette, anchor.is_whole());
        let bounds = heading.filter(|_| !is_whole).map_or(silhouette.bounds, |way| silhouette.bounds_along(way));
        let area =
            if is_whole { OrientedBox { size: WHOLE_SHARE * bounds.size, ..bounds } } else { bounds.widened(MARGIN) };
        let finest = (MAX_ENLARGEMENT * anchor.pictured().part.diameter).clamp(1.0, MAX_PIXELS_ACROSS).recip();
        let pixel =
            (area.size.element_product().sqrt() / side(area.size.max_element() / area.size.min_element())).max(finest);
        let step = pixel * cell as f32;
        let grid = (area.size / step).round().as_uvec2().max(UVec2::splat(MIN_CELLS));
        let to_box = Affine2::from_scale_angle_translation(Vec2::splat(pixel), 0.0, -step * grid.as_vec2() / 2.0);
        let to_anchor = area.frame().inverse() * to_box;
        let mean_colour = mean_colour(&anchor.warp(to_anchor, (cell * grid).into()));
        let (thumbnail, template) = (anchor.small.to_vec(), OnceLock::new());
        let contour = Contour::of(anchor);
        let layout = Self {
            anchor: thumbnail,
            area,
            to_anchor,
            grid,
            cell,
            mean_colour,
            outside: None,
            contour,
            hull: silhouette.hull.clone(),
            template,
        };
        let outside = anchor.silhouette.distances(layout.cell_centres()).into_iter().map(|distance| distance / step);
        Self { outside: (!is_whole).then(|| outside.collect()), ..layout }
    }

    /// The place among `layouts` of the one that a part fits best, and how it lies there.
    pub fn best<'a>(
        layouts: impl Iterator<Item = &'a Self>,
        part: &Thumbnail,
        hand: Hand,
    ) -> Option<(usize, Alignment)> {
        let guesses = |(place, layout): (usize, &'a Self)| {
            layout.template().guesses(part, hand).into_iter().map(move |alignment| (place, layout, alignment))
        };
        let mut tries = Vec::from_iter(layouts.enumerate().flat_map(guesses));
        let coarse = (COARSE_TRIES[0] + tries.last()?.0).min(COARSE_TRIES[1]);
        for (count, refine) in
            [(coarse, Template::refine_coarsely as fn(_, _, _) -> _), (FINE_TRIES, Template::refine_finely)]
        {
            tries.sort_by(|a, b| a.2.misfit.total_cmp(&b.2.misfit));
            tries.truncate(count);
            tries
                .iter_mut()
                .for_each(|(_, layout, alignment)| *alignment = refine(layout.template(), part, *alignment));
        }
        tries
            .into_iter()
            .map(|(place, _, alignment)| (place, alignment))
            .min_by(|a, b| a.1.misfit.total_cmp(&b.1.misfit))
    }

    pub fn align(&self, part: &Thumbnail, hand: Hand) -> Alignment {
        Self::best([self].into_iter(), part, hand).expect("some turn fits best").1
    }

    fn template(&self) -> &Template {
        self.template.get_or_init(|| {
            let blank = || Picture::new(Thumbnail::SIDE, Thumbnail::SIDE);
            let anchor = Picture::from_raw(Thumbnail::SIDE, Thumbnail::SIDE, self.anchor.clone()).unwrap_or_else(blank);
            Template::new(Thumbnail::new(&anchor), &self.area)
        })
    }

    /// In the anchor's frame, row by row.
    pub fn cell_centres(&self) -> impl Iterator<Item = Vec2> {
        let cells = (0..self.grid.y).flat_map(|y| (0..self.grid.x).map(move |x| UVec2::new(x, y)));
        cells.map(|cell| self.to_anchor.transform_point2(self.cell as f32 * (cell.as_vec2() + 0.5)))
    }

    /// A place of the anchor's frame, in cells from the grid's corner.
    pub fn in_cells(&self, place: Vec2) -> Vec2 {
        self.to_anchor.inverse().transform_point2(place) / self.cell as f32
    }

    /// In diameters.
    pub fn cell_side(&self) -> f32 {
        self.cell as f32 * self.to_anchor.matrix2.x_axis.length()
    }

    /// The part as it would look in the anchor's place and light.
    pub fn crop(&self, part: &Isolated, to_part: Affine2) -> Picture {
        let mut crop = part.warp(to_part * self.to_anchor, (self.cell * self.grid).into());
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

    /// The anchor's box, in the part's frame. A whole picture has none.
    pub fn bounds(&self, to_part: Affine2) -> Option<OrientedBox> {
        let own = self.outside.as_ref().map(|_| self.area.widened(-MARGIN))?;
        let map = to_part * own.frame().inverse();
        let [along, across] = [map.matrix2.x_axis, map.matrix2.y_axis];
        let size = own.size * Vec2::new(along.length(), across.length());
        Some(OrientedBox { centre: map.translation, size, radians: along.to_angle() })
    }

    /// The logarithms of the ratios of a crop's part to its belt: in lightness, in red over green, and in blue over both.
    /// So the exposure and the light's colour do not count. A whole picture has no belt.
    pub fn tint(&self, crop: &Picture) -> Option<Vec3> {
        let outside = self.outside.as_ref()?;
        let [inmost, outmost] = [f32::min, f32::max].map(|pick| outside.iter().copied().reduce(pick).unwrap_or(0.0));
        let colour = |counts: &dyn Fn(f32) -> bool| {
            let cells = (0..).zip(outside).filter(|(_, cells)| counts(**cells)).map(|(cell, _): (u32, _)| cell);
            let corners = cells.map(|cell| self.cell * UVec2::new(cell % self.grid.x, cell / self.grid.x));
            let places = corners
                .flat_map(|at| [[1, 1], [2, 1], [1, 2], [2, 2]].map(|third| at + UVec2::from(third) * self.cell / 3));
            let levels = Vec::from_iter(places.map(|at| Vec3::from(crop[at.into()].0.map(f32::from))));
            DARK + levels.iter().sum::<Vec3>() / levels.len().max(1) as f32
        };
        let (part, belt) = (colour(&|cells| cells <= inmost.max(-0.3)), colour(&|cells| cells >= outmost.min(0.3)));
        let (luma, [red, green, blue]) = (Vec3::new(0.299, 0.587, 0.114), (part / belt).to_array().map(f32::ln));
        Some(Vec3::new((part.dot(luma) / belt.dot(luma)).ln(), red - green, blue - (red + green) / 2.0))
    }
}

fn mean_colour(crop: &Picture) -> Vec3 {
    let pixels = crop.as_chunks::<3>().0;
    let sums = pixels.iter().fold([0_u32; 3], |sums, pixel| std::array::from_fn(|at| sums[at] + u32::from(pixel[at])));
    Vec3::from(sums.map(|sum| sum as f32)) / pixels.len() as f32
}
