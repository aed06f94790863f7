//! Shares a blob's edges out among the bodies that a closer look found in it.

use glam::IVec2;

use super::{
    blob,
    blob::{Blob, Edge, crispness, place},
    closer::Setting,
    scenery,
    scenery::{FAINT, Line},
    survey::Survey,
};
use crate::vision::runs::{self, Run, Sets};

const UNOWNED: u16 = u16::MAX;
/// A body owns the edges up to this many steps from it.
const REACH: usize = 4;
/// Fewer edges than this, left over, are dropped.
const CRUMB: usize = 12;
/// A line is a seam from this length if it leaves the picture, and from that if it is faint.
const SEAM: (f32, f32) = (10.0, 25.0);

/// The pieces, unless all edges go to one. `body_at` numbers the body under a pixel of the window, from 1.
pub(super) fn share_out(
    survey: &Survey,
    blob: &Blob,
    [low, high]: [IVec2; 2],
    (count, body_at): (usize, impl Fn(IVec2) -> u16),
    setting: &Setting,
) -> Option<Vec<Blob>> {
    let (corner, size) = (low - 1, high - low + 2);
    let mut owners = Owners { stride: size.x as usize, cells: vec![0; size.element_product() as usize] };
    let index = |edge: &Edge| (place(edge) - corner).dot(IVec2::new(1, size.x)) as usize;
    for edge in &blob.edges {
        owners.cells[index(edge)] = Some(body_at(place(edge) - low)).filter(|&body| body != 0).unwrap_or(UNOWNED);
    }
    owners.spread(blob.edges.iter().map(index).collect());

    // What is left is a shadow or a seam, or else a pale or slender stretch of a part.
    let (mut sets, mut count) = (Sets::new(count + 1), count);
    let (faint, mut has_seam) = (FAINT * crispness(&blob.edges), false);
    for group in runs::groups(&runs::of(&owners.cells, owners.stride, |owner| owner == UNOWNED), 2) {
        let moved = |run: &Run| Run { y: run.y + corner.y, from: run.from + corner.x, to: run.to + corner.x };
        let edges = blob::edges_in(&group.iter().map(moved).collect::<Vec<_>>(), &survey.strength);
        let neighbours: Vec<u16> = edges.iter().flat_map(|edge| owners.beside(index(edge))).collect();
        let owner = match (Leftover::of(survey, &edges, faint, setting), neighbours.first()) {
            (Leftover::Seam, _) => {
                has_seam = true;
                0
            }
            (Leftover::Nothing, _) => 0,
            (Leftover::Part, Some(&owner)) => {
                neighbours.iter().for_each(|&other| sets.join(owner.into(), other.into()));
                owner
            }
            (Leftover::Part, None) if setting.is_alone => return None,
            (Leftover::Part, None) => {
                count = sets.add();
                count as u16
            }
        };
        edges.iter().for_each(|edge| owners.cells[index(edge)] = owner);
    }
    let mut pieces = vec![Vec::new(); count + 1];
    blob.edges.iter().for_each(|edge| pieces[sets.root(owners.cells[index(edge)].into())].push(*edge));
    let pieces: Vec<Blob> = pieces.into_iter().skip(1).filter_map(|edges| Blob::of(edges, survey.strong)).collect();
    (pieces.len() > usize::from(!has_seam)).then_some(pieces)
}

/// The body that owns each edge. Other pixels are 0.
struct Owners {
    stride: usize,
    cells: Vec<u16>,
}

impl Owners {
    fn beside(&self, at: usize) -> impl Iterator<Item = u16> + use<> {
        let beside = [at - 1, at + 1, at - self.stride, at + self.stride].map(|near| self.cells[near]);
        beside.into_iter().filter(|&owner| owner != 0 && owner != UNOWNED)
    }

    fn spread(&mut self, mut edges: Vec<usize>) {
        for _ in 0..REACH {
            edges.retain(|&at| self.cells[at] == UNOWNED);
            let reached: Vec<_> = edges.iter().filter_map(|&at| Some((at, self.beside(at).next()?))).collect();
            reached.into_iter().for_each(|(at, owner)| self.cells[at] = owner);
        }
    }
}

enum Leftover {
    Nothing,
    Seam,
    Part,
}

impl Leftover {
    fn of(survey: &Survey, edges: &[Edge], faint: f32, setting: &Setting) -> Self {
        if edges.len() < CRUMB {
            return Self::Nothing;
        }
        let (is_faint, line) = (crispness(edges) < faint, Line::of(survey, edges));
        let is_faint_line = is_faint && line.is_straight() && !setting.is_alone;
        let leaves = line.is_straight() && line.open_ends > 0 && (is_faint || line.is_thin());
        if (leaves && line.length > SEAM.0) || (is_faint_line && line.length > SEAM.1) {
            Self::Seam
        } else if is_faint_line || (is_faint && scenery::is_soft(survey, edges)) {
            Self::Nothing
        } else {
            Self::Part
        }
    }
}
