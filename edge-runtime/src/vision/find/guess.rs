//! Guessing the empty belt from a single frame, which may show parts.
//!
//! The belt and its walls are smooth and reach right across the view. Whatever does not is painted over with them.

use std::collections::VecDeque;

use glam::{IVec2, Vec3};
use imageproc::filter::median_filter;

use super::{
    belt::{Planes, colour, split},
    grid::{Grid, area, corners, places, upper_middle},
    pieces::rim,
};
use crate::base::quantile;
use crate::vision::{
    locate::edge_levels,
    picture::Picture,
    runs::{self, Run},
    strength,
};

/// The median of this radius takes away links, creases and the gap along a wall.
const LINE_RADIUS: u32 = 2;
/// Ground reaches the border, and spans this share of the view's width or height.
const MIN_SPAN: f32 = 0.6;
/// The blurred step from one ground to another is this many pixels wide, on each side.
const STEP_WIDTH: i32 = 4;
/// A colour this many levels outside those of the ground nearby is still a mixture of them.
const MIXTURE: f32 = 5.0;
/// Strips of one belt differ by less than this share.
const SAME_BELT: f32 = 0.25;
const SHADOW_WIDTH: i32 = 2;
/// The paint is smoothed this often.
const SMOOTHINGS: usize = 30;

pub(super) struct Guess {
    pub colours: Planes,
    /// 255 where the frame shows ground.
    pub ground: Vec<u8>,
    /// 255 on the belt itself, and wherever its colour was painted.
    pub main: Vec<u8>,
}

impl Guess {
    /// Whether something lies on the belt, with a step to it wherever they meet. Where the belt only dips into shade
    /// at its end, there is none. Only what `is_solid` may touch a wall.
    pub fn stands_out(&self, runs: &[Run], is_solid: bool, seen: &Planes, grid: Grid) -> bool {
        let off_belt = |place: IVec2| {
            let at = grid.clamped(place);
            (colour(seen, at) - colour(&self.colours, at)).abs().max_element()
        };
        let usual = upper_middle(&mut Vec::from_iter(places(runs).map(off_belt))).unwrap_or_default();
        let shown = |place: IVec2| colour(seen, grid.clamped(place));
        let (mut belt, mut wall, mut steps) = (Vec::new(), Vec::new(), 0);
        for (place, outward) in rim(runs).filter(|&(place, outward)| grid.pixel(place + 3 * outward).is_some()) {
            let beyond = place + 3 * outward;
            if self.main[grid.clamped(beyond)] == 0
                || (shown(beyond) - colour(&self.colours, grid.clamped(place))).abs().max_element() >= usual
            {
                wall.push(shown(beyond));
                continue;
            }
            belt.push(shown(beyond));
            let is_step =
                |depth: i32| (shown(place - depth * outward) - shown(beyond)).abs().max_element() > 0.7 * usual;
            steps += usize::from((0..4).any(is_step));
        }
        let (all, on_belt) = (belt.len() + wall.len(), belt.len());
        let mean = |colours: Vec<Vec3>| colours.iter().sum::<Vec3>() / colours.len().max(1) as f32;
        let (belt, wall, own) = (mean(belt), mean(wall), mean(places(runs).map(shown).collect()));
        let is_shade = own.cmpge(belt.min(wall)).all() && own.cmple(belt.max(wall)).all();
        let least = if is_solid && !is_shade { 0.6 } else { 0.8 };
        on_belt as f32 > least * all as f32 && 3 * steps >= 2 * on_belt
    }
}

pub(super) fn empty_belt(small: &Picture, grid: Grid) -> Guess {
    let smooth = median_filter(small, LINE_RADIUS, LINE_RADIUS);
    let mut colours = Planes::default();
    split(&smooth, &mut colours);
    let edges = strength::blurred(&smooth);
    let weak = edge_levels(quantile(edges.iter().copied(), 0.5).into())[0] as u8;
    let mut pieces = runs::groups(&runs::of(&edges, grid.width, |edge| edge <= weak), 1);
    pieces.retain(|piece| {
        let [low, high] = corners(piece);
        let reaches_border = low.min(grid.end() - high).min_element() == 0;
        reaches_border && ((high - low).as_vec2() / grid.end().as_vec2()).max_element() >= MIN_SPAN
    });
    let (mut ground, mut main) = (vec![0; grid.count()], vec![0; grid.count()]);
    let middle_half = grid.end().y / 4..grid.end().y * 3 / 4;
    let weight = |piece: &&Vec<runs::Run>| {
        area(piece) + 3 * area(&Vec::from_iter(piece.iter().copied().filter(|run| middle_half.contains(&run.y))))
    };
    let Some(largest) = pieces.iter().max_by_key(weight) else {
        ground.fill(u8::MAX);
        split(small, &mut colours);
        return Guess { colours, main: ground.clone(), ground };
    };
    // Ribs and seams cut the belt into strips. Walls keep to the sides.
    let tone = |piece: &[Run]| {
        grid.around(piece, 0).flatten().map(|at| colour(&colours, at)).sum::<Vec3>() / area(piece) as f32
    };
    let is_central = |place: IVec2| (place.as_vec2() / grid.end().as_vec2() - 0.5).abs().max_element() < 0.3;
    let is_belt = |piece: &&Vec<Run>| {
        let is_alike = (tone(piece) - tone(largest)).abs().max_element() < SAME_BELT * tone(largest).max_element();
        std::ptr::eq(*piece, largest) || (is_alike && places(piece).any(is_central))
    };
    pieces.iter().filter(is_belt).flat_map(|piece| grid.around(piece, 0)).for_each(|span| main[span].fill(u8::MAX));
    pieces.iter().flat_map(|piece| grid.around(piece, 0)).for_each(|span| ground[span].fill(u8::MAX));
    let steps =
        Vec::from_iter((0..grid.count()).filter(|&at| ground[at] == 0 && is_mixture(at, &colours, &ground, grid)));
    let mut is_painted = Vec::from_iter(ground.iter().map(|&ground| ground == 0));
    steps.iter().for_each(|&at| is_painted[at] = false);
    // The belt right beside a part is in its shadow, and would darken the paint.
    let parts = runs::of(&is_painted, grid.width, |is_painted| is_painted);
    let shaded = Vec::from_iter(grid.around(&parts, SHADOW_WIDTH).flatten().filter(|&at| main[at] != 0));
    shaded.iter().for_each(|&at| (is_painted[at], ground[at]) = (true, 0));
    paint_over(&mut colours, &mut main, &ground, &is_painted, grid);
    steps.iter().chain(&shaded).for_each(|&at| ground[at] = u8::MAX);
    Guess { colours, ground, main }
}

fn is_mixture(pixel: usize, colours: &Planes, ground: &[u8], grid: Grid) -> bool {
    let reach = || (-STEP_WIDTH..=STEP_WIDTH).step_by(2);
    let near = reach().flat_map(|y| reach().filter_map(move |x| grid.pixel(grid.place(pixel) + IVec2::new(x, y))));
    let near = near.filter(|&at| ground[at] != 0).map(|at| colour(colours, at));
    let (low, high) = near.fold((Vec3::MAX, Vec3::MIN), |(low, high), near| (low.min(near), high.max(near)));
    let own = colour(colours, pixel);
    (own + MIXTURE).cmpge(low).all() && (own - MIXTURE).cmple(high).all()
}

/// Gives each pixel that is to be painted the colour of the nearest ground. The main ground goes first, since a part
/// beside a wall lies on the belt.
fn paint_over(colours: &mut Planes, main: &mut [u8], ground: &[u8], is_painted: &[bool], grid: Grid) {
    let mut sources = Vec::from_iter((0..grid.count()).map(|at| (ground[at] != 0).then_some(at)));
    for is_main in [true, false] {
        let mut frontier =
            VecDeque::from_iter((0..grid.count()).filter(|&at| ground[at] != 0 && (main[at] != 0) == is_main));
        while let Some(pixel) = frontier.pop_front() {
            for near in grid.beside(pixel) {
                if sources[near].is_none() {
                    (sources[near], main[near]) = (sources[pixel], main[pixel]);
                    frontier.push_back(near);
                }
            }
        }
    }
    let painted = Vec::from_iter((0..grid.count()).filter(|&at| is_painted[at]));
    // Only the same ground is blended in, or a wall would bleed into the belt.
    let blends = |at: usize, near: usize| main[near] == main[at] && (is_painted[near] || ground[near] != 0);
    let neighbours = Vec::from_iter(painted.iter().map(|&at| {
        let mut near = grid.beside(at).filter(|&near| blends(at, near));
        [(); 4].map(|()| near.next().unwrap_or(at))
    }));
    for plane in colours {
        painted.iter().for_each(|&at| plane[at] = plane[sources[at].unwrap_or(at)]);
        for _ in 0..SMOOTHINGS {
            for (&at, near) in painted.iter().zip(&neighbours) {
                plane[at] = near.iter().map(|&near| plane[near]).sum::<f32>() / 4.0;
            }
        }
    }
}
