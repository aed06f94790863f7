//! A piece's precise outline, from the same edges as a still's, so that a part measures alike in both.

use glam::IVec2;
use imageproc::point::Point;

use super::{
    Search,
    belt::{BLACK, DARKER, WHOLE},
    grid::{Grid, corners},
    pieces::Piece,
};
use crate::vision::{
    locate::{self, Outline, SHADOW},
    picture::Picture,
    runs::Run,
    strength,
};

/// An edge's blur reaches this far beyond the pixels that differ.
const REACH: i32 = 3;
/// The blur of an edge needs this many pixels around it.
const BLUR: i32 = 2;
/// The belt's own lines are this many times as strong as edges as they are deep.
const LINE_EDGE: f32 = 1.5;

pub(super) fn of(piece: &Piece, search: &Search) -> Outline {
    let (grid, [low, high]) = (search.grid, corners(&[&piece.runs[..], &piece.with_shadow].concat()));
    let (corner, end) = ((low - REACH - BLUR).max(IVec2::ZERO), (high + REACH + BLUR).min(grid.end()));
    let window = Grid { width: (end.x - corner.x) as usize, height: (end.y - corner.y) as usize };
    let rows = || (corner.y..end.y).map(|y| Run { y, from: corner.x, to: end.x }.indices(grid.width));
    let mut close = Picture::new(window.dimensions().0, window.dimensions().1);
    let spans = close.chunks_exact_mut(3 * window.width).zip(rows());
    spans.for_each(|(row, span)| row.copy_from_slice(&search.small.as_raw()[3 * span.start..3 * span.end]));
    let edges = strength::blurred(&close).into_raw();
    let cut = |plane: &[u8]| Vec::from_iter(rows().map(|span| &plane[span])).concat();
    let grown = |plane: &[u8]| {
        let mut output = vec![0; plane.len()];
        window.spread(plane, &mut output, u8::max);
        output
    };
    let mut own = vec![0; window.count()];
    let moved = |run: &Run| Run { y: run.y - corner.y, from: run.from - corner.x, to: run.to - corner.x };
    piece.runs.iter().for_each(|run| own[moved(run).indices(window.width)].fill(u8::MAX));
    let beside = grown(&own);
    let near = grown(&grown(&beside));
    let mut shaded = beside.clone();
    piece.with_shadow.iter().for_each(|run| shaded[moved(run).indices(window.width)].fill(u8::MAX));
    // The edges of walls and of neighbours go on where the part ends.
    let (marks, walls) = (cut(search.marks), cut(&search.belt.edges));
    let others = Vec::from_iter((0..window.count()).map(|at| (marks[at] & !beside[at]).max(walls[at])));
    let (others, by_walls) = (grown(&others), grown(&walls));

    let lines = LINE_EDGE * search.noise.usual[DARKER] / WHOLE * (search.belt.level + BLACK);
    let [weak, strong] = locate::edge_levels(0.0).map(|level| level.max(lines));
    let peak = edges.iter().zip(&beside).fold(0, |peak, (&edge, &is_beside)| peak.max(edge & is_beside));
    let floor = weak.max((SHADOW * f32::from(peak)).ceil() - 1.0) as u8;
    // Without edges, the pixels themselves stand in for them, blur included.
    let (sizes, body) = (cut(&search.difference.size), if f32::from(peak) > strong { &own } else { &beside });
    let is_in = |at: usize| {
        let is_edge = edges[at] > floor
            && (beside[at] != 0 || (shaded[at] != 0 && by_walls[at] == 0) || (near[at] != 0 && others[at] == 0));
        is_edge || (body[at] != 0 && (sizes[at] >= piece.core || own[at] == 0))
    };
    let mut ends = Vec::new();
    for y in 0..window.height {
        let mut row = (0..window.width).filter(|x| is_in(y * window.width + x));
        let columns = [row.next(), row.next_back()].into_iter().flatten();
        ends.extend(columns.map(|x| Point::new(corner.x + x as i32, corner.y + y as i32)));
    }
    Outline::around(&ends)
}
