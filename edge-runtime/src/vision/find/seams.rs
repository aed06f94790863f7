//! Straight lines that run right across the belt. Each is a seam or a rod, and only learning tells which.

use std::f32::consts::PI;

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{
    Search,
    belt::colour,
    grid::{area, corners, keep, places, upper_middle},
    pieces::{LINK, core_level},
};
use crate::vision::{
    locate::doubled,
    runs::{self, Run},
};

/// A line is at most this wide and at least this long, in shares of the view's shorter side.
const MAX_WIDTH: f32 = 0.1;
pub(super) const MIN_LENGTH: f32 = 0.4;
/// A line that is shorter than this share, and leaves the view, only cuts its corner.
const CORNER: f32 = 0.45;
/// A line's end is this near to a wall or to the view's border, in pixels. Beside a part it may fade for that many.
const END_GAP: (usize, usize) = (4, 20);
/// It may also reach this many pixels beyond a wall.
const OVERSHOOT: i32 = 10;
/// Lines are alike within this many radians, and this share of their depth and of their width.
const ALIKE: (f32, f32, f32) = (0.09, 0.4, 0.25);
/// A line that is less deep and wide than this is a joint or a scratch. Even a wire shows more.
const FAINT: (f32, f32) = (0.2, 2.5);
/// A seam shows, or is hidden by a part, along this share of its length. It shows itself along that one.
const COVERED: (f32, f32) = (0.9, 0.15);
/// What is darker than a seam by this share of the belt's level, over the three colours, lies on it.
const DEEPER: f32 = 0.15;
/// In levels: what is added before a ratio is taken, and where the sensor ends.
const DARKEST: f32 = 6.0;
const BURNT_OUT: f32 = 248.0;
/// How far a shadow reaches beyond its part, in pixels.
const SHADOW: f32 = 5.0;
/// Fewer pixels than this, left beside a seam, are a frayed bit of it.
const FRAY: usize = 30;

/// What tells one seam from another, and from a rod.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seam {
    /// Of the line's normal, from 0 to π.
    angle: f32,
    /// In pixels of the small copy.
    width: f32,
    /// How much lighter than the belt it is in each colour, as a share, summed across it.
    depth: [f32; 3],
    /// Whether it was too bright for the camera, so that its depth is unknown.
    is_burnt_out: bool,
}

/// Where a seam lies in one frame.
#[derive(Clone, Copy)]
struct Line {
    normal: Vec2,
    offset: f32,
}

impl Line {
    fn at(self, along: f32, across: f32) -> Vec2 {
        (self.offset + across) * self.normal + along * self.normal.perp()
    }

    fn across(self, place: IVec2) -> f32 {
        place.as_vec2().dot(self.normal) - self.offset
    }

    fn along(self, place: IVec2) -> f32 {
        place.as_vec2().dot(self.normal.perp())
    }

    /// The line of least squares.
    fn through(places: impl Iterator<Item = IVec2> + Clone) -> Self {
        let mean = places.clone().map(|place| place.as_vec2()).sum::<Vec2>() / places.clone().count().max(1) as f32;
        let stretch: Vec2 = places.map(|place| doubled(place.as_vec2() - mean)).sum();
        let normal = Vec2::from_angle(stretch.to_angle() / 2.0).perp();
        Self { normal, offset: mean.dot(normal) }
    }

    /// How far along it some places begin and end.
    fn extent(self, places: impl Iterator<Item = IVec2>) -> [f32; 2] {
        places.map(|place| self.along(place)).fold([f32::MAX, f32::MIN], |[low, high], at| [low.min(at), high.max(at)])
    }

    /// A `known` seam may go on too faintly to be marked, or under a part that does not touch the rest of it.
    fn ends_at_borders(self, [first, last]: [f32; 2], known: Option<&Seam>, search: &Search) -> bool {
        [(first, -1.0), (last, 1.0)].into_iter().all(|(end, way)| {
            let beyond = (0_u16..).map_while(|step| search.grid.nearest(self.at(end + way * f32::from(step), 0.0)));
            let mut open = Vec::from_iter(beyond.take_while(|&at| !search.is_border(at)));
            open.retain(|&at| search.areas[at] != 0 || !known.is_some_and(|seam| seam.shades(at, search)));
            let hidden = open.iter().filter(|&&at| search.areas[at] != 0).count();
            // A part's shadow on the wall carries the line beyond it.
            let mut behind =
                (1..=OVERSHOOT).filter_map(|step| search.grid.nearest(self.at(end - way * step as f32, 0.0)));
            open.len() <= END_GAP.0
                || (known.is_some() && hidden > END_GAP.0 && open.len() - hidden <= END_GAP.1)
                || behind.any(|at| search.is_border(at))
        })
    }

    /// The depth and the width of what lies across it at one place, if bare belt lies on both sides of that.
    fn section(self, along: f32, reach: i32, search: &Search) -> Option<(Vec3, f32)> {
        let pixel = |across: i32| search.grid.nearest(self.at(along, across as f32));
        [-reach, reach].into_iter().try_for_each(|side| pixel(side).filter(|&at| search.marks[at] == 0).map(drop))?;
        let (mut depth, mut peak) = (Vec3::ZERO, 0.01_f32);
        for at in (-reach..=reach).filter_map(pixel) {
            let share = lighter(at, search);
            (depth, peak) = (depth + share, peak.max(share.abs().max_element()));
        }
        Some((depth, depth.abs().max_element() / peak))
    }

    /// The seam that it would be, and the share of its length at which nothing else lies on it.
    fn measure(self, [first, last]: [f32; 2], width: f32, search: &Search) -> Option<(Seam, f32)> {
        let (steps, reach) = ((last - first) as i32 + 1, (width / 2.0) as i32 + 3);
        let sections = Vec::from_iter((0..steps).filter_map(|step| self.section(first + step as f32, reach, search)));
        let usual = |of: &dyn Fn(&(Vec3, f32)) -> f32| upper_middle(&mut Vec::from_iter(sections.iter().map(of)));
        let depth = [usual(&|at| at.0.x)?, usual(&|at| at.0.y)?, usual(&|at| at.0.z)?];
        let middles = (0..steps).filter_map(|step| search.grid.nearest(self.at(first + step as f32, 0.0)));
        let is_burnt_out =
            4 * middles.filter(|&at| colour(search.seen, at).max_element() >= BURNT_OUT).count() > sections.len();
        let seam =
            Seam { angle: self.normal.to_angle().rem_euclid(PI), width: usual(&|at| at.1)?, depth, is_burnt_out };
        Some((seam, sections.len() as f32 / steps as f32))
    }
}

fn lighter(pixel: usize, search: &Search) -> Vec3 {
    (colour(search.seen, pixel) + DARKEST) / (colour(&search.belt.expected, pixel) + DARKEST) - 1.0
}

impl Seam {
    /// What these pixels are as a line, if they are nothing but a line across the belt.
    pub(super) fn of(runs: &[Run], search: &Search) -> Option<Self> {
        let (side, [low, high]) = (search.grid.shorter_side(), corners(runs));
        let diagonal = (high - low).as_vec2().length();
        if diagonal < MIN_LENGTH * side || area(runs) as f32 > MAX_WIDTH * side * diagonal {
            return None;
        }
        let line = Line::through(places(runs));
        let extent = line.extent(places(runs));
        let width = area(runs) as f32 / (extent[1] - extent[0] + 1.0);
        let strays = places(runs).filter(|&place| line.across(place).abs() > width / 2.0 + 1.5).count();
        let is_line = 25 * strays <= area(runs) && line.ends_at_borders(extent, None, search);
        is_line.then(|| line.measure(extent, width, search)).flatten().map(|(seam, _)| seam)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let turn = (self.angle - other.angle).abs();
        let [own, others] = [self, other].map(|seam| Vec3::from(seam.depth));
        let are_too_bright = (self.is_burnt_out || other.is_burnt_out) && own.min(others).min_element() > -0.1;
        turn.min(PI - turn) <= ALIKE.0
            && ((own - others).abs().max_element() <= ALIKE.1 * own.abs().max_element() || are_too_bright)
            && (self.width - other.width).abs() <= 1.0 + ALIKE.2 * self.width
    }

    pub(super) fn is_faint(&self) -> bool {
        self.width <= FAINT.1 && Vec3::from(self.depth).abs().max_element() <= FAINT.0 * self.width.max(1.0)
    }

    /// If this seam runs through `runs`: its own pixels, and those of each thing that lies on it.
    pub(super) fn lift(&self, runs: &[Run], search: &Search) -> Option<(Vec<Run>, Vec<Vec<Run>>)> {
        let half = self.width / 2.0 + 1.5;
        let line = self.likeliest_line(runs, search)?;
        let is_on = |place: &IVec2| line.across(*place).abs() <= half;
        let extent = line.extent(places(runs).filter(|place| line.across(*place).abs() <= (half - 1.5).max(1.0)));
        let steps = (extent[1] - extent[0]) as i32 + 1;
        let is_marked = |point: Vec2| search.grid.nearest(point).is_some_and(|at| search.marks[at] != 0);
        let is_shown = |&step: &i32| {
            [-0.7, 0.0, 0.7].into_iter().any(|across| is_marked(line.at(extent[0] + step as f32, across)))
        };
        if ((0..steps).filter(is_shown).count() as f32) < COVERED.0 * steps as f32
            || !line.ends_at_borders(extent, Some(self).filter(|seam| !seam.is_faint()), search)
        {
            return None;
        }
        // Along the view's border, or across its corner, too little shows to measure. It is looked at again as it moves on.
        let [low, high] = corners(runs);
        let is_hardly_in_view = |step: &i32| {
            [-1.0, 1.0]
                .into_iter()
                .any(|side| search.grid.nearest(line.at(extent[0] + *step as f32, side * (half + 2.0))).is_none())
        };
        let is_in_corner = (steps as f32) < CORNER * search.grid.shorter_side()
            && low.min(search.grid.end() - high).min_element() == 0;
        let is_barely_shown = (is_in_corner || 2 * (0..steps).filter(is_hardly_in_view).count() > steps as usize)
            && 10 * places(runs).filter(|place| !is_on(place)).count() < area(runs);
        let is_itself = |(seam, bare): (Seam, f32)| bare >= COVERED.1 && self.is_like(&seam);
        if !is_barely_shown && !line.measure(extent, self.width + 1.0, search).is_some_and(is_itself) {
            return None;
        }
        let shade = Vec3::from(self.depth) / self.width.max(1.0);
        let core = core_level(&keep(runs, |place| !is_on(&place)), search);
        let is_part = |point: Vec2| {
            search.grid.nearest(point).is_some_and(|at| search.marks[at] != 0 && search.difference.size[at] >= core)
        };
        let sides = |place: IVec2| [-1.0, 1.0].map(|side| line.at(line.along(place), side * (half + 1.0)));
        let [first, last] =
            line.extent(places(runs).filter(|place| is_on(place) && sides(*place).into_iter().any(is_part)));
        // The faint shadow just beyond a part hides no seam.
        let is_in_shadow =
            |place: IVec2| (0.5..=SHADOW).contains(&(first - line.along(place)).max(line.along(place) - last));
        let depth_at = |point: Vec2| {
            search.grid.nearest(point).map_or(0.0, |at| lighter(at, search).dot(shade.normalize_or_zero()))
        };
        let deepest = |step: i32| {
            let across = [-1.0, 0.0, 1.0].map(|across| depth_at(line.at(extent[0] + step as f32, across)));
            across.into_iter().fold(0.0, f32::max)
        };
        let usual = upper_middle(&mut Vec::from_iter((0..steps).map(deepest))).unwrap_or_default().max(shade.length());
        let is_seam = |place: IVec2| {
            // A slender part may lie along a dark seam, with bare belt on both sides.
            if !is_on(&place) || (shade.max_element() < 0.0 && depth_at(place.as_vec2()) > usual + DEEPER) {
                return false;
            }
            let share = lighter(search.grid.clamped(place), search);
            let has_its_shade =
                (share - shade * (share.dot(shade) / shade.length_squared()).clamp(0.0, 1.4)).abs().max_element()
                    < 0.15;
            let [left, right] = sides(place).map(|side| is_marked(side) && !is_in_shadow(place));
            !(left && right) && (has_its_shade || !(left || right))
        };
        let is_fray =
            |group: &Vec<Run>| area(group) < FRAY && places(group).all(|place| line.across(place).abs() <= half + 3.0);
        let rest = runs::groups(&keep(runs, |place| !is_seam(place)), LINK);
        Some((keep(runs, is_seam), rest.into_iter().filter(|group| !is_fray(group)).collect()))
    }

    /// Whether a pixel differs from the belt about as this seam does.
    fn shades(&self, pixel: usize, search: &Search) -> bool {
        let shade = Vec3::from(self.depth) / self.width.max(1.0);
        (0.3..2.0).contains(&(lighter(pixel, search).dot(shade) / shade.length_squared()))
    }

    /// The line at about this seam's angle on which most pixels of its shade lie.
    fn likeliest_line(&self, runs: &[Run], search: &Search) -> Option<Line> {
        let voters = Vec::from_iter(places(runs).filter(|&place| self.shades(search.grid.clamped(place), search)));
        let reach = search.grid.end().as_vec2().length() + 1.0;
        let best_at = |turn: i32| {
            let normal = Vec2::from_angle(self.angle + turn as f32 * ALIKE.0 / 4.0);
            let mut votes = vec![0_u32; 2 * reach as usize + 2];
            voters.iter().for_each(|place| votes[(place.as_vec2().dot(normal) + reach) as usize] += 1);
            let span = (self.width.round() as usize).clamp(1, 32) + 1;
            let (first, count) =
                votes.windows(span).map(|near| near.iter().sum::<u32>()).enumerate().max_by_key(|at| at.1)?;
            Some((count, Line { normal, offset: first as f32 + span as f32 / 2.0 - reach }))
        };
        let (count, line) = (-4..=4).filter_map(best_at).max_by_key(|best| best.0)?;
        let on_line = voters.iter().copied().filter(|&place| line.across(place).abs() <= self.width / 2.0 + 1.0);
        (count >= 8).then(|| Line::through(on_line))
    }
}
