//! From the pixels of all parts in a window to those of each.

use super::{Mask, network::Odds};

/// Fewer of a window's pixels than this are no part.
const MIN_PIXELS: u32 = 6;
/// These are logarithms of odds. A line of contact goes on down to the first, once it has reached the second.
const CONTACT: [f32; 2] = [-1.0, 0.0];
/// A part reaches this in at least this share of its pixels.
const SURE: (f32, f32) = (1.5, 0.4);
/// Pieces of a part hang together down to this, where they come within a pixel or two.
const LINKED: f32 = -1.0;
/// Two parts meet along at most this share of the root of the smaller's area, unless it has that share of the other's.
const NECK: f32 = 0.5;
const TWINS: f32 = 0.8;
/// What a cut takes off is a part of its own from this share of the largest piece.
const SCRAP: f32 = 0.06;
/// The outliner rounds a corner that touches a neighbour into a waist of up to twice this many pixels.
const WAIST: usize = 3;

pub(super) fn are_twins([a, b]: [f32; 2]) -> bool {
    a.min(b) > TWINS * a.max(b)
}

pub(super) fn possible_contact(odds: &Odds) -> Mask {
    Mask::above(&odds.contact, CONTACT[0])
}

/// Cuts them where two meet. `border` is the window's, where the picture goes on beyond it.
pub(super) fn parted(all: Mask, odds: &Odds, possible_contact: &Mask, border: &Mask, mends: bool) -> Vec<Mask> {
    let lines = possible_contact.reached_from(Mask::above(&odds.contact, CONTACT[1]));
    let (rim, sure, mut parts) = (Mask::above(&odds.rim, 0.0), Mask::above(&odds.part, SURE.0), Vec::new());
    // The odds dip where a pale stretch meets a dark one.
    for clump in Mask::above(&odds.part, LINKED).and(&all.grown()).pieces().iter().map(|linked| linked.and(&all)) {
        let cut = lines.and(&clump.grown()).or(&waist(clump, border)).grown_by(2);
        // The outliner's lines stop short of the clump's edge.
        let mut cores = bodies(clump.without(&cut).without(&cut.grown_by(2).and(&rim)));
        if cores.len() < 2 {
            cores = vec![clump];
        }
        // Each takes back its side of the cut, and the scraps beyond it.
        let mut left = cores.iter().fold(clump, Mask::without);
        while cores.iter().any(|core| core.grown().meets(&left)) {
            for core in &mut cores {
                *core = core.or(&core.grown().and(&left));
                left = left.without(core);
            }
        }
        parts.extend(if mends { mended(cores, border) } else { cores });
    }
    parts.retain(|part| part.count() >= MIN_PIXELS && part.and(&sure).count() as f32 >= SURE.1 * part.count() as f32);
    parts
}

/// Its pieces that are no scraps, the largest first.
fn bodies(mask: Mask) -> Vec<Mask> {
    let mut pieces = mask.pieces();
    let least = MIN_PIXELS.max((SCRAP * pieces.first().map_or(0, Mask::count) as f32) as u32);
    pieces.retain(|piece| piece.count() >= least);
    pieces
}

/// What goes on beyond the window may be a twin of what lies within it.
fn may_be_twins(pair: [&Mask; 2], border: &Mask) -> bool {
    are_twins(pair.map(|piece| piece.count() as f32)) || pair[0].meets(border) != pair[1].meets(border)
}

/// Where a clump is two thick twins that meet in a point, which the outliner often takes for no contact.
fn waist(clump: Mask, border: &Mask) -> Mask {
    // What lies between a part's holes is no waist.
    let [a, b] = bodies(clump.filled().shrunk_by(WAIST))[..] else { return Mask::EMPTY };
    let [a, b] = [a, b].map(|body| body.grown_by(2 * WAIST).and(&clump));
    let is_all = (clump.without(&a).without(&b).count() as f32) < SCRAP * clump.count() as f32;
    if is_all && may_be_twins([&a, &b], border) { a.and(&b) } else { Mask::EMPTY }
}

/// Joins the pieces that meet along too much of their width, as a bolt's head and its shank do. Only twins lie so.
fn mended(mut pieces: Vec<Mask>, border: &Mask) -> Vec<Mask> {
    while !matches!(&pieces[..], [a, b] if may_be_twins([a, b], border)) {
        let pairs = (0..pieces.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let width = |&(first, second): &(usize, usize)| {
            let (a, b) = (&pieces[first], &pieces[second]);
            a.grown().and(b).count() as f32 / (a.count().min(b.count()) as f32).sqrt()
        };
        let widest = pairs.max_by(|a, b| width(a).total_cmp(&width(b)));
        let Some((first, second)) = widest.filter(|pair| width(pair) > NECK) else { break };
        pieces[first] = pieces.swap_remove(second).or(&pieces[first]);
    }
    pieces
}
