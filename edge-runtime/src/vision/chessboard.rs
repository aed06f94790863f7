//! The scale, the lens and the slant, from one picture of a printed chessboard.

use std::{
    collections::{BTreeMap, VecDeque},
    f32::consts::TAU,
};

use glam::{DMat3, DVec2, IVec2, Mat2, Vec2};

use super::{crop, outline::Canvas, picture::Picture, profile::colour_at};
use crate::base::{Error, Freedom, Lens, Mapping, Result, Scale};

/// Corners are looked for in a copy of at most this many pixels a side, on a ring of this radius there.
const SIDE: f32 = 800.0;
const RING: f32 = 4.0;
/// A corner answers at least this share as strongly as the strongest.
const WEAKEST: f32 = 0.2;
/// That of squares which differ by ten levels. Noise answers less, and could line up by chance.
const LEAST_RESPONSE: f32 = 240.0;
const CORNERS: [usize; 2] = [30, 4000];
/// A corner lies within this share of a square of where its neighbours put it, and of where the fit does.
const NEAR: [f32; 2] = [0.25, 0.05];
/// The corners must span this share of the picture each way, or the fit would only guess at its borders.
const LEAST_SPAN: f32 = 0.6;

/// A chessboard, as a picture has shown it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Chessboard {
    /// What [`scale::set`](crate::library::scale::set) takes.
    pub scale: Scale,
    /// How many of its corners were found.
    pub corners: usize,
    /// The furthest that one of them lies from where the scale puts it, in millimetres.
    pub worst_mm: f64,
}

impl Chessboard {
    /// One that fills a sheet of A4 or Letter, to be printed at its true size.
    pub fn svg(square_mm: f64) -> Result<String> {
        if !(1.0..=30.0).contains(&square_mm) {
            return Err(Error::Refused(format!("a square is {square_mm} mm; for a sheet, it must be from 1 to 30")));
        }
        let [columns, rows] = [250.0, 180.0].map(|mm| (mm / square_mm) as u32);
        let dark = (0..rows).flat_map(|y| (y % 2..columns).step_by(2).map(move |x| format!("M{x} {y}h1v1h-1z")));
        Ok(format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{}mm' height='{}mm' viewBox='0 0 {columns} {rows}'>\
             <path fill='white' d='M0 0H{columns}V{rows}H0z'/><path d='{}'/></svg>\n",
            f64::from(columns) * square_mm,
            f64::from(rows) * square_mm,
            String::from_iter(dark),
        ))
    }

    /// It lies flat at the height of the parts' faces. It may reach beyond the picture.
    pub fn find(picture: &Picture, square_mm: f64) -> Result<Self> {
        let refuse = |reason: &str| Error::Refused(reason.to_owned());
        if !(square_mm.is_finite() && square_mm > 0.0) {
            return Err(refuse("a square's side must be above 0"));
        }
        let (grid, side) = grid(&corners(picture)).filter(|(grid, _)| grid.len() >= CORNERS[0]).ok_or_else(|| {
            refuse(
                "no chessboard was found; it needs 30 sharp corners, and squares of at least a fiftieth of the picture",
            )
        })?;
        let [low, high] = grid.values().fold([Vec2::MAX, Vec2::MIN], |[low, high], &at| [low.min(at), high.max(at)]);
        if ((high - low) / picture.size()).min_element() < LEAST_SPAN {
            return Err(refuse("the chessboard covers too little of the picture; it must reach near every side"));
        }
        let pair = |(&square, &at): (&[i32; 2], &Vec2)| {
            [refined(picture, at, side / 4.0).into(), square_mm * IVec2::from(square).as_dvec2()]
        };
        let pairs = Vec::from_iter(grid.iter().map(pair));
        let bent = || refuse("the chessboard does not lie flat, or the lens bends it too much");
        let mut lens = Mapping::fit(&pairs, Freedom::Lens).ok_or_else(bent)?;
        let worst_mm = lens.misses(&pairs).into_iter().fold(0.0, f64::max);
        if worst_mm > f64::from(NEAR[1]) * square_mm {
            return Err(bent());
        }
        // Millimetres run as pixels do, however the board was turned, and none in the picture is negative.
        let size = DVec2::from(picture.size());
        let [right, down] = DVec2::AXES.map(|step| lens.apply((size + step) / 2.0) - lens.apply((size - step) / 2.0));
        lens.to_plane = DMat3::from_angle(-right.to_angle()) * lens.to_plane;
        let border = (0..9).map(|at| lens.apply(size * DVec2::new((at % 3).into(), (at / 3).into()) / 2.0));
        lens.to_plane = DMat3::from_translation(-border.fold(DVec2::MAX, DVec2::min)) * lens.to_plane;
        Ok(Self {
            scale: Scale {
                mm_per_pixel: right.perp_dot(down).sqrt(),
                lens: Some(Lens { mapping: lens, picture: picture.dimensions() }),
            },
            corners: pairs.len(),
            worst_mm,
        })
    }
}

/// Where two dark and two light squares meet, by Bennett and Lasenby's response on a ring.
fn corners(picture: &Picture) -> Vec<Vec2> {
    let small = crop::shrink(picture, SIDE / picture.size().max_element());
    let (width, height, margin) = (small.width() as usize, small.height() as usize, RING as usize + 1);
    let ring: [Vec2; 16] = std::array::from_fn(|step| RING * Vec2::from_angle(TAU * step as f32 / 16.0));
    let place = |at: usize| Vec2::new((at % width) as f32, (at / width) as f32) + 0.5;
    let is_inner = |at: usize| {
        (margin..width.saturating_sub(margin)).contains(&(at % width))
            && (margin..height.saturating_sub(margin)).contains(&(at / width))
    };
    let response = |at: usize| {
        let levels = ring.map(|step| colour_at(&small, place(at) + step).element_sum());
        let crossed = (0..4).map(|n| (levels[n] + levels[n + 8] - levels[n + 4] - levels[n + 12]).abs());
        let uneven = (0..8).map(|n| (levels[n] - levels[n + 8]).abs());
        crossed.sum::<f32>() - uneven.sum::<f32>()
    };
    let responses = Vec::from_iter((0..width * height).map(|at| if is_inner(at) { response(at) } else { 0.0 }));
    let least = LEAST_RESPONSE.max(WEAKEST * responses.iter().copied().fold(0.0, f32::max));
    let is_peak = |&at: &usize| {
        let mut around = (0..7).flat_map(|y| (0..7).map(move |x| at + y * width + x - 3 * width - 3));
        responses[at] > least && around.all(|other| (responses[other], other) <= (responses[at], at))
    };
    (0..width * height).filter(is_peak).take(CORNERS[1]).map(|at| place(at) * picture.size() / small.size()).collect()
}

/// The corners that hang together with the middle one, by their column and row; and a square's side there.
fn grid(corners: &[Vec2]) -> Option<(BTreeMap<[i32; 2], Vec2>, f32)> {
    let nearest = |to: Vec2, counts: &dyn Fn(Vec2) -> bool| {
        corners
            .iter()
            .copied()
            .filter(|&corner| counts(corner))
            .min_by(|a, b| a.distance_squared(to).total_cmp(&b.distance_squared(to)))
    };
    let first = nearest(corners.iter().sum::<Vec2>() / corners.len() as f32, &|_| true)?;
    let along = nearest(first, &|corner| corner != first)? - first;
    let across = nearest(first, &|corner| along.perp_dot(corner - first) > along.length_squared() / 2.0)? - first;
    let (mut grid, mut open) =
        (BTreeMap::from([([0, 0], first)]), VecDeque::from([(IVec2::ZERO, first, [along, across])]));
    while let Some((square, at, steps)) = open.pop_front().filter(|_| grid.len() <= corners.len()) {
        for (axis, sign) in [(0, 1), (1, 1), (0, -1), (1, -1)] {
            let (next, expected) = (square + sign * IVec2::AXES[axis], at + sign as f32 * steps[axis]);
            if !grid.contains_key(&next.to_array())
                && let Some(found) =
                    nearest(expected, &|corner| corner.distance(expected) < NEAR[0] * steps[axis].length())
            {
                let mut steps = steps;
                steps[axis] = sign as f32 * (found - at);
                grid.insert(next.into(), found);
                open.push_back((next, found, steps));
            }
        }
    }
    Some((grid, along.length()))
}

/// The place that the edges around a corner point to, by Förstner's method.
fn refined(picture: &Picture, mut corner: Vec2, reach: f32) -> Vec2 {
    for _ in 0..5 {
        // An uneven window would pull the corner inward.
        let reach = reach.min(corner.min(picture.size() - corner).min_element() - 1.0).max(2.0) as i32;
        let (mut weights, mut pull) = (Mat2::ZERO, Vec2::ZERO);
        for step in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y).as_vec2())) {
            let change = |way: Vec2| {
                (colour_at(picture, corner + step + way) - colour_at(picture, corner + step - way)).element_sum()
            };
            let slope = Vec2::from(Vec2::AXES.map(change));
            let weight = Mat2::from_cols(slope * slope.x, slope * slope.y);
            (weights, pull) = (weights + weight, pull + weight * step);
        }
        corner += Some(weights.inverse() * pull).filter(|step| step.length() < reach as f32).unwrap_or_default();
    }
    corner
}
