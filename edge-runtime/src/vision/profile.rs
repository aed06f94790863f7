//! The edges that a line crosses, each to a fraction of a pixel.

use std::iter;

use glam::{I64Vec2, IVec3, UVec2, Vec2, Vec3A};

use super::picture::Picture;

/// What one level of a colour is in [`colours_along`].
pub(crate) const LEVEL: i32 = 1 << 16;
/// Between the places that are read, in pixels.
const STEP: f32 = 0.5;
/// An edge that changes the colour by fewer levels is noise.
const LEAST_CHANGE: f32 = 12.0;
/// Nor does one count that is less steep than this share of the line's steepest.
const LEAST_SHARE: f32 = 0.35;
/// An edge ends where it is so many times less steep than in its middle.
const FLANK: f32 = 8.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    /// In pixels from the line's middle.
    pub at: f32,
    /// In levels for each pixel.
    pub slope: f32,
}

/// The plain edges within `reach` of `middle` along the unit vector `way`. So many lines are averaged, a pixel apart.
pub(crate) fn edges(picture: &Picture, middle: Vec2, way: Vec2, reach: f32, lines: u32) -> Vec<Edge> {
    let half = (reach / STEP).ceil() as i32 + 2;
    let mut colours = vec![Vec3A::ZERO; (2 * half + 1) as usize];
    for line in 0..lines {
        let first = middle - way * (STEP * half as f32) + way.perp() * (line as f32 - (lines - 1) as f32 / 2.0);
        let share = (LEVEL as f32 * lines as f32).recip();
        for (sum, colour) in colours.iter_mut().zip(colours_along(picture, first, way * STEP)) {
            *sum += share * colour.as_vec3a();
        }
    }
    let slope = |near: &[Vec3A]| (near[4] + 2.0 * (near[3] - near[1]) - near[0]).length() / (8.0 * STEP);
    let slopes = Vec::from_iter(colours.windows(5).map(slope));
    let least = LEAST_SHARE * slopes.iter().copied().fold(0.0, f32::max);
    let edge = |peak: usize| {
        let (top, mut first, mut last) = (slopes[peak], peak, peak);
        while first > 0 && slopes[first - 1] > top / 2.0 {
            first -= 1;
        }
        while slopes.get(last + 1).is_some_and(|&next| next > top / 2.0) {
            last += 1;
        }
        // Noise makes several peaks of a soft edge, and only the first of the highest stands for it.
        let is_highest = slopes[first..peak].iter().all(|&other| other < top)
            && slopes[peak..=last].iter().all(|&other| other <= top);
        // Without its flanks, a sharp edge would be drawn toward the pixels' borders.
        while first > 0 && (top / FLANK..slopes[first]).contains(&slopes[first - 1]) {
            first -= 1;
        }
        while slopes.get(last + 1).is_some_and(|next| (top / FLANK..slopes[last]).contains(next)) {
            last += 1;
        }
        let mass = |at: usize| slopes[at] - top / FLANK;
        let centre = (first..=last).map(|at| mass(at) * at as f32).sum::<f32>() / (first..=last).map(mass).sum::<f32>();
        let change = colours[first].distance(colours[last + 4]);
        (is_highest && change >= LEAST_CHANGE).then_some(Edge { at: STEP * (centre + (2 - half) as f32), slope: top })
    };
    let is_peak = |&at: &usize| slopes[at] >= least && slopes[at] > slopes[at - 1] && slopes[at] >= slopes[at + 1];
    (1..slopes.len() - 1).filter(is_peak).filter_map(edge).collect()
}

/// The edge that lies nearest to a place on the line.
pub(crate) fn nearest(edges: impl IntoIterator<Item = Edge>, to: f32) -> Option<Edge> {
    edges.into_iter().min_by(|a, b| (a.at - to).abs().total_cmp(&(b.at - to).abs()))
}

/// Interpolated. Beyond the picture its edge is repeated.
#[inline]
pub(crate) fn colour_at(picture: &Picture, place: Vec2) -> Vec3A {
    colours_along(picture, place, Vec2::ZERO).next().unwrap_or_default().as_vec3a() / LEVEL as f32
}

/// The same at each place of an endless line, in [`LEVEL`]s. Whole numbers are several times as fast as floats here.
#[inline(always)]
pub(crate) fn colours_along(picture: &Picture, first: Vec2, step: Vec2) -> impl Iterator<Item = IVec3> {
    /// For the fraction of a pixel. The highest eight of them are interpolated by.
    const BITS: u32 = 24;
    const EVEN_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    let whole = |place: Vec2| (place.clamp(Vec2::splat(-1e6), Vec2::splat(1e6)) * (1 << BITS) as f32).as_i64vec2();
    let (bytes, size) = (&picture.as_raw()[..], UVec2::from(picture.dimensions()).as_i64vec2());
    let (mut next, step, last) = (whole(first - 0.5) + (1 << (BITS - 9)), whole(step), (size - 1) << BITS);
    iter::repeat_with(
        #[inline(always)]
        move || {
            let place = next.min(last).max(I64Vec2::ZERO);
            let (pixel, past) = (place >> BITS, place >> (BITS - 8) & 0xff);
            next += step;
            // Eight bytes hold a pixel and the next, which counts for nothing where a row ends.
            let pair = |at: i64| {
                let rest = bytes.get(3 * at as usize..).unwrap_or_default();
                u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
            };
            let (upper, lower) = (pair(pixel.y * size.x + pixel.x), pair((pixel.y + 1) * size.x + pixel.x));
            let down = |shift: u32| {
                (upper >> shift & EVEN_BYTES) * (256 - past.y) as u64 + (lower >> shift & EVEN_BYTES) * past.y as u64
            };
            let (even, odd, level) = (down(0), down(8), |levels: u64| i32::from(levels as u16));
            let left = IVec3::new(level(even), level(odd), level(even >> 16));
            let right = IVec3::new(level(odd >> 16), level(even >> 32), level(odd >> 32));
            256 * left + (right - left) * past.x as i32
        },
    )
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// A dark bar between two places, with edges that are `softness` pixels wide.
    fn bar([from, to]: [f32; 2], softness: f32, depth: f32) -> Picture {
        let cover = |x: f32| ((x - from).min(to - x) / softness + 0.5).clamp(0.0, 1.0);
        Picture::from_fn(80, 9, |x, y| Rgb([(200.0 - depth * cover(x as f32 + 0.5)) as u8 + (x * 7 + y) as u8 % 3; 3]))
    }

    #[test]
    fn sharp_and_soft_edges_are_placed_to_a_tenth_of_a_pixel() {
        for (softness, shift) in [1.0, 2.5, 6.0].into_iter().flat_map(|soft| [0.0, 0.3, 0.5, 0.85].map(|by| (soft, by)))
        {
            let found = edges(&bar([25.0 + shift, 55.2], softness, 120.0), Vec2::new(40.0, 4.5), Vec2::X, 25.0, 3);
            assert_eq!(found.len(), 2, "{softness} {shift}");
            assert!((found[0].at + 15.0 - shift).abs() < 0.1 && (found[1].at - 15.2).abs() < 0.1, "{found:?}");
        }
    }

    #[test]
    fn colours_are_interpolated_and_the_edge_is_repeated() {
        let picture = Picture::from_fn(3, 2, |x, y| Rgb([100 * x, 40 + 200 * y, 255 - x * y].map(|level| level as u8)));
        let at = |x, y| colour_at(&picture, Vec2::new(x, y)).to_array();
        assert_eq!([at(0.5, 0.5), at(-9.0, -9.0)], [[0.0, 40.0, 255.0]; 2]);
        assert_eq!([at(2.5, 1.5), at(9.0, f32::INFINITY)], [[200.0, 240.0, 253.0]; 2]);
        assert_eq!(at(1.75, 1.0), [125.0, 140.0, 254.375]);
    }

    #[test]
    fn noise_is_no_edge() {
        assert!(edges(&bar([25.0, 55.0], 1.0, 0.0), Vec2::new(40.0, 4.5), Vec2::X, 25.0, 1).is_empty());
    }
}
