//! The first look at a still: a small copy, its edges, and the blobs that they form.

use glam::{IVec2, Vec2};
use image::GrayImage;
use imageproc::filter::median_filter;

use super::{blob, blob::Blob, edge_levels, search_size};
use crate::base::quantile;
use crate::vision::{crop, picture::Picture, runs, strength};

/// Edges this many steps apart belong together.
const REACH: i32 = 3;
/// A background with edges of this strength is grainy. It drowns a part if the strongest few edges in a thousand are
/// less than that many times what starts an outline.
const GRAIN: f32 = 5.0;
const DROWNED: (f32, f32) = (0.996, 1.2);
/// The median of this radius takes the grain away, and leaves a part's rim.
const GRAIN_RADIUS: u32 = 2;

pub(super) struct Survey<'a> {
    pub picture: &'a Picture,
    pub small: Picture,
    pub strength: GrayImage,
    /// The background's own edge strength: texture and sensor noise.
    pub background: f32,
    pub weak: f32,
    pub strong: f32,
}

impl<'a> Survey<'a> {
    /// Nothing if the picture is too small to search.
    pub fn of(picture: &'a Picture) -> Option<Self> {
        let (width, height) = search_size(picture.dimensions())?;
        let whole = [0.0, 0.0, picture.width().into(), picture.height().into()];
        Some(Self::in_copy(picture, crop::resample(picture, whole, width, height)))
    }

    /// The same without the background's grain, if no outline stands well clear of that.
    pub fn without_grain(&self) -> Option<Self> {
        let is_drowned = self.background >= GRAIN
            && f32::from(quantile(self.strength.iter().copied(), DROWNED.0)) < DROWNED.1 * self.strong;
        let smooth =
            is_drowned.then(|| Self::in_copy(self.picture, median_filter(&self.small, GRAIN_RADIUS, GRAIN_RADIUS)))?;
        // The median leaves faint blotches, which must not join an outline.
        Some(Self { weak: smooth.weak.midpoint(smooth.strong), ..smooth })
    }

    fn in_copy(picture: &'a Picture, small: Picture) -> Self {
        let (width, height) = small.dimensions();
        let strength = strength::blurred(&small);
        // The rim tells the background where a part fills the middle.
        let on_rim = quantile(rim(&strength, width, height).copied(), 0.5);
        let background = f32::from(on_rim.min(quantile(strength.iter().step_by(3).copied(), 0.5)));
        let [weak, strong] = edge_levels(background);
        Self { picture, small, strength, background, weak, strong }
    }

    pub fn size(&self) -> (u32, u32) {
        self.small.dimensions()
    }

    /// The pixel beyond the last.
    pub fn end(&self) -> IVec2 {
        IVec2::new(self.small.width() as i32, self.small.height() as i32)
    }

    pub fn shorter_side(&self) -> f32 {
        self.end().min_element() as f32
    }

    /// How many pixels lie between this one and the picture's border.
    pub fn inset(&self, place: IVec2) -> i32 {
        place.min(self.end() - 1 - place).min_element()
    }

    pub fn index(&self, place: IVec2) -> usize {
        (place.y * self.end().x + place.x) as usize
    }

    /// Zero beyond the picture.
    pub fn strength_at(&self, place: IVec2) -> u8 {
        self.strength.get_pixel_checked(place.x as u32, place.y as u32).map_or(0, |level| level[0])
    }

    /// The colour of the nearest pixel.
    pub fn colour(&self, place: IVec2) -> [u8; 3] {
        let place = place.clamp(IVec2::ZERO, self.end() - 1);
        self.small[(place.x as u32, place.y as u32)].0
    }

    /// The steepest change of any colour channel, from one side of a pixel to the other.
    pub fn slope(&self, place: IVec2) -> Vec2 {
        let (left, right) = (self.colour(place - IVec2::X), self.colour(place + IVec2::X));
        let (above, below) = (self.colour(place - IVec2::Y), self.colour(place + IVec2::Y));
        let slope =
            |at: usize| IVec2::new(right[at].into(), below[at].into()) - IVec2::new(left[at].into(), above[at].into());
        (0..3).map(slope).max_by_key(|slope| slope.length_squared()).unwrap_or_default().as_vec2()
    }

    /// How far the rim's pixels typically are from its usual colour.
    pub fn rim_spread(&self) -> u8 {
        let rim = || rim(self.small.as_chunks::<3>().0, self.small.width(), self.small.height());
        let usual = crop::usual_colour(rim());
        quantile(rim().map(|&pixel| difference(pixel, usual)), 0.5)
    }

    /// The blobs among these edge strengths.
    pub fn blobs(&self, strength: &[u8]) -> Vec<Blob> {
        let weak = self.weak as u8;
        let groups = runs::groups(&runs::of(strength, self.small.width() as usize, |level| level > weak), REACH);
        groups.iter().filter_map(|group| Blob::of(blob::edges_in(group, &self.strength), self.strong)).collect()
    }
}

/// The largest difference in any channel.
pub(super) fn difference(a: [u8; 3], b: [u8; 3]) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

fn rim<T>(pixels: &[T], width: u32, height: u32) -> impl Iterator<Item = &T> + Clone {
    let (margin, width) = ((width.min(height) as usize / 10).max(1), width as usize);
    pixels.chunks_exact(width).enumerate().flat_map(move |(y, row)| {
        let left = if y.min(height as usize - 1 - y) < margin { width - margin } else { margin };
        row[..left].iter().chain(&row[width - margin..])
    })
}
