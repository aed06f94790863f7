//! The edges that a line crosses, each to a fraction of a pixel.

use glam::{Vec2, Vec3A};

use super::picture::Picture;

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
    let colour = |step: i32| {
        let first = middle + way * (STEP * step as f32) - way.perp() * (lines - 1) as f32 / 2.0;
        (0..lines).map(|line| colour_at(picture, first + way.perp() * line as f32)).sum::<Vec3A>() / lines as f32
    };
    let colours = Vec::from_iter((-half..=half).map(colour));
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
        // Noise makes several peaks of a soft edge, and only the highest stands for it.
        let is_highest = slopes[first..=last].iter().all(|&other| other <= top);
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
#[inline(always)]
pub(crate) fn colour_at(picture: &Picture, place: Vec2) -> Vec3A {
    let (pixels, width, height) = (picture.as_chunks::<3>().0, picture.width() as usize, picture.height() as usize);
    let place = (place - 0.5).max(Vec2::ZERO).min(Vec2::new((width - 1) as f32, (height - 1) as f32));
    let (x, y) = (place.x as usize, place.y as usize);
    let at = |x: usize, y: usize| Vec3A::from(pixels[y.min(height - 1) * width + x.min(width - 1)].map(f32::from));
    let row = |y: usize| at(x, y).lerp(at(x + 1, y), place.x - x as f32);
    row(y).lerp(row(y + 1), place.y - y as f32)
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
    fn noise_is_no_edge() {
        assert!(edges(&bar([25.0, 55.0], 1.0, 0.0), Vec2::new(40.0, 4.5), Vec2::X, 25.0, 1).is_empty());
    }
}
