//! The long straight edges of a frame, by a Hough transform in which each edge votes near its own direction.

use std::f32::consts::PI;

use glam::Vec2;

use super::view::View;

const ANGLES: i32 = 180;
/// An edge votes this many angles to either side of its own.
const ANGLE_DOUBT: i32 = 5;
const MIN_VOTES: u16 = 10;
const MAX_LINES: usize = 40;
/// Edges this near to a line are on it, in pixels.
const ON_LINE: f32 = 1.5;

#[derive(Debug, Clone, Copy)]
pub(super) struct Line {
    /// The point of the line that is nearest the middle of the view.
    pub origin: Vec2,
    pub normal: Vec2,
}

impl Line {
    pub fn at(self, along: f32, across: f32) -> Vec2 {
        self.origin + along * self.normal.perp() + across * self.normal
    }

    pub fn across(self, point: Vec2) -> f32 {
        (point - self.origin).dot(self.normal)
    }
}

/// An edge pixel, placed from the middle of the view.
struct Voter {
    place: Vec2,
    angle: i32,
}

/// The lines with the most edge on them, longest first.
pub(super) fn straight_edges(view: &View) -> Vec<Line> {
    let middle = view.grid.middle();
    let crests = view.edge_pixels().into_iter().filter(|&pixel| view.is_crest(pixel));
    let voter = |pixel: usize| Voter {
        place: view.grid.place(pixel).as_vec2() - middle,
        angle: (view.edges.slopes[pixel].to_angle() / PI * ANGLES as f32).round() as i32,
    };
    let mut voters: Vec<Voter> = crests.map(voter).collect();
    let normals: Vec<Vec2> = (0..ANGLES).map(|angle| Vec2::from_angle(angle as f32 * PI / ANGLES as f32)).collect();
    let reach = middle.length().ceil() + 1.0;
    let offsets = 2 * reach as usize + 1;
    let ballots = |&Voter { place, angle }: &Voter| {
        let angles = (angle - ANGLE_DOUBT..=angle + ANGLE_DOUBT).map(|angle| angle.rem_euclid(ANGLES) as usize);
        let normals = &normals;
        angles.map(move |angle| angle * offsets + (place.dot(normals[angle]) + reach + 0.5) as usize)
    };
    let mut votes = vec![0_u16; normals.len() * offsets];
    voters.iter().flat_map(ballots).for_each(|cell| votes[cell] += 1);
    let mut cells: Vec<usize> = (0..votes.len()).filter(|&cell| votes[cell] >= MIN_VOTES).collect();

    let mut lines = Vec::new();
    while let Some(&cell) = cells.iter().max_by_key(|&&cell| votes[cell]).filter(|_| lines.len() < MAX_LINES) {
        let (angle, offset) = (cell / offsets, (cell % offsets) as f32 - reach);
        let is_on_line = |voter: &mut Voter| {
            (voter.place.dot(normals[angle]) - offset).abs() <= ON_LINE
                && (voter.angle - angle as i32 + 2 * ANGLE_DOUBT).rem_euclid(ANGLES) <= 4 * ANGLE_DOUBT
        };
        let spent: Vec<Voter> = voters.extract_if(.., is_on_line).collect();
        spent.iter().flat_map(ballots).for_each(|cell| votes[cell] -= 1);
        cells.retain(|&other| other != cell && votes[other] >= MIN_VOTES);
        lines.push(fit(&spent, middle));
    }
    lines
}

/// The line of least squares.
fn fit(voters: &[Voter], middle: Vec2) -> Line {
    let mean = voters.iter().map(|voter| voter.place).sum::<Vec2>() / voters.len().max(1) as f32;
    // Doubling the angles makes opposite offsets add up.
    let doubled: Vec2 = voters.iter().map(|voter| (voter.place - mean).rotate(voter.place - mean)).sum();
    let normal = Vec2::from_angle(doubled.to_angle() / 2.0).perp();
    Line { origin: middle + normal * mean.dot(normal), normal }
}
