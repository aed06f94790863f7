//! Walking along a straight edge, to see whether it runs right across the belt or the view.

use std::ops::Range;

use glam::Vec2;

use super::{grid::median, lines::Line, scenery::Scenery, view::View};

/// A line must show within this many pixels of a wall or of the view's edge.
pub(super) const END: usize = 5;
/// And it must have this share of its usual strength at the very end.
const MIN_AT_END: f32 = 0.25;
/// The least length from wall to wall, as a share of the view's shorter side, and across a corner, in pixels.
const MIN_BELT_WIDTH: f32 = 0.45;
const MIN_CORNER: usize = 12;
/// How far to either side of a line the outline of a part that hides it is looked for.
const PART_REACH: Range<i32> = 4..60;

/// What a pixel of a line shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Sample {
    Edge,
    /// Learnt scenery crosses the line.
    Wall,
    /// There are strong edges on both sides, so a part may lie on the line.
    Hidden,
    Bare,
}

/// The longest stretch of `line` that runs from end to end, as samples with their places along the line.
pub(super) fn end_to_end(line: Line, view: &View, scenery: &Scenery) -> Option<Vec<(f32, Sample)>> {
    let reach = view.grid.middle().length() as i32 + 1;
    // A line that leaves the view at a shallow angle cannot be measured along its last pixels.
    let is_inside =
        |along: &f32| [-2.0, 2.0].into_iter().all(|across| view.grid.nearest(line.at(*along, across)).is_some());
    let places = (-reach..=reach).map(|along| along as f32).filter(is_inside);
    let pixels = places.filter_map(|along| Some((along, view.grid.nearest(line.at(along, 0.0))?)));
    let mut samples: Vec<_> = pixels.map(|(along, pixel)| (along, sample(line, along, pixel, view, scenery))).collect();
    // Most lines are the sides of parts, and are turned down before the costly look for what may hide them.
    let stretches = stretches(&samples, view);
    let is_likely = |stretch: &Range<usize>| share(&samples[stretch.clone()], Sample::Edge) >= 0.2;
    let stretches: Vec<_> = stretches.into_iter().filter(is_likely).collect();
    stretches.first()?;
    for (along, sample) in samples.iter_mut().filter(|(_, sample)| *sample == Sample::Bare) {
        let meets_edge = |side: f32| {
            let pixels = PART_REACH.map_while(|step| view.grid.nearest(line.at(*along, side * step as f32)));
            pixels.into_iter().any(|at| view.strength(at) > view.strong.max(2.0 * scenery.slope(view, at).length()))
        };
        let leaves_view = |side: f32| view.grid.nearest(line.at(*along, side * PART_REACH.end as f32 / 2.0)).is_none();
        if [-1.0, 1.0].into_iter().any(|side| meets_edge(side) && (leaves_view(-side) || meets_edge(-side))) {
            *sample = Sample::Hidden;
        }
    }
    let stretch = stretches
        .into_iter()
        .filter(|stretch| runs_through(line, &samples[stretch.clone()], view))
        .max_by_key(Range::len)?;
    Some(samples[stretch].to_vec())
}

/// Whether a learnt edge is a wall across the line.
pub(super) fn crosses(line: Line, learnt: Vec2, view: &View) -> bool {
    learnt.length() > view.weak && learnt.dot(line.normal).abs() < 0.85 * learnt.length()
}

fn near(line: Line, along: f32, view: &View) -> impl Iterator<Item = usize> {
    [-1.0, 0.0, 1.0].into_iter().filter_map(move |across| view.grid.nearest(line.at(along, across)))
}

fn sample(line: Line, along: f32, pixel: usize, view: &View, scenery: &Scenery) -> Sample {
    let is_on_line = |near: usize| {
        view.edges.slopes[near].dot(line.normal).abs() > view.faint.max(0.9 * view.edges.slopes[near].length())
    };
    if crosses(line, scenery.slope(view, pixel), view) {
        Sample::Wall
    } else if near(line, along, view).any(is_on_line) {
        Sample::Edge
    } else {
        Sample::Bare
    }
}

/// Every stretch that is long enough, lies between walls or the view's edges, and shows the line at an end.
fn stretches(samples: &[(f32, Sample)], view: &View) -> Vec<Range<usize>> {
    let is_open = |index: usize| samples.get(index).is_some_and(|(_, sample)| *sample != Sample::Wall);
    let starts = (0..samples.len()).filter(|&index| is_open(index) && !is_open(index.wrapping_sub(1)));
    let ends = |start: usize| (start + MIN_CORNER..=samples.len()).filter(|&end| is_open(end - 1) && !is_open(end));
    let is_long = |stretch: &Range<usize>| {
        stretch.start == 0
            || stretch.end == samples.len()
            || stretch.len() as f32 >= MIN_BELT_WIDTH * view.grid.shorter_side()
    };
    let all = starts.flat_map(|start| ends(start).map(move |end| start..end));
    all.filter(is_long).filter(|stretch| tips(&samples[stretch.clone()]).into_iter().any(shows_line)).collect()
}

fn tips(samples: &[(f32, Sample)]) -> [&[(f32, Sample)]; 2] {
    [&samples[..END], &samples[samples.len() - END..]]
}

fn shows_line(tip: &[(f32, Sample)]) -> bool {
    tip.iter().filter(|(_, sample)| *sample == Sample::Edge).count() >= 2
}

/// Whether the line reaches both ends, or one end and a part that hides the other.
fn runs_through(line: Line, samples: &[(f32, Sample)], view: &View) -> bool {
    let strength = |&(along, _): &(f32, Sample)| {
        near(line, along, view).map(|pixel| view.edges.slopes[pixel].dot(line.normal).abs()).fold(0.0, f32::max)
    };
    let usual = median(samples.iter().filter(|(_, sample)| *sample == Sample::Edge).map(strength));
    let ends = tips(samples).into_iter().zip([samples[0], samples[samples.len() - 1]]);
    let unreached: Vec<_> = ends.filter(|(tip, end)| !shows_line(tip) || strength(end) < MIN_AT_END * usual).collect();
    let (shown, bare) = (share(samples, Sample::Edge), share(samples, Sample::Bare));
    match unreached[..] {
        [] => shown >= 0.6 || bare <= 0.2,
        [(tip, _)] => shown >= 0.35 && bare <= 0.1 && share(tip, Sample::Hidden) >= 0.6,
        _ => false,
    }
}

/// The share of a kind of sample among those that are not wall.
fn share(samples: &[(f32, Sample)], kind: Sample) -> f32 {
    let count = |kind: Sample| samples.iter().filter(|(_, sample)| *sample == kind).count();
    count(kind) as f32 / (samples.len() - count(Sample::Wall)).max(1) as f32
}
