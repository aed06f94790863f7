//! Which track each of a frame's finds continues, and what becomes of tracks whose outlines have run together.

use super::{area::Area, motion::Flow, shots::OTHER_AREA, thing::Track};
use crate::vision::find::Find;

/// A box that grows by less than this ratio has taken in nothing that shows.
const SAME_AREA: f32 = 1.15;

/// The tracks that a find holds, as indices.
#[derive(Debug, Default)]
pub(super) struct Members {
    /// The track that the find continues. With none, it starts one.
    pub owner: Option<usize>,
    /// Parts in their own right, which keep their tracks until they come apart again.
    pub guests: Vec<usize>,
    /// Tracks that end here, such as the prongs of a fork that entered first.
    pub absorbed: Vec<usize>,
    /// Whether the owner stands for the joint outline, and is no part itself.
    pub is_joint: bool,
}

/// The members of each find.
pub(super) fn assign<F: Clone>(tracks: &[Track<F>], finds: &[Find], belt: &Flow) -> Vec<Members> {
    let mut pairs: Vec<(f32, usize, usize)> = Vec::new();
    for (index, track) in tracks.iter().enumerate() {
        pairs.extend(finds.iter().enumerate().filter_map(|(at, find)| Some((track.mismatch(find, belt)?, index, at))));
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut paired, mut is_taken) = (vec![None; finds.len()], vec![false; tracks.len()]);
    for (_, track, find) in pairs {
        if paired[find].is_none() && !is_taken[track] {
            (paired[find], is_taken[track]) = (Some(track), true);
        }
    }
    let members = |(find, paired): (&Find, Option<usize>)| {
        let inside = (0..tracks.len())
            .filter(|&at| lies_in(&tracks[at], find, belt) && !std::mem::replace(&mut is_taken[at], true));
        sort_out(tracks, find, paired, inside.collect(), belt)
    };
    finds.iter().zip(paired).map(members).collect()
}

pub(super) fn lies_in<F: Clone>(track: &Track<F>, find: &Find, belt: &Flow) -> bool {
    let [moved_on, stopped] = track.motion.expected(&track.last.part, belt);
    let is_inside = |area: Area| area.is_mostly_in(Area::of(&find.part), belt.view);
    let has_started_off = track.is_guest && is_inside(stopped.moved(belt.velocity.unwrap_or_default()));
    // Where a part has just left the view, the next one may be.
    is_inside(moved_on)
        || has_started_off
        || (!track.last.part.cut_off && track.motion.missed == 0 && is_inside(stopped))
}

fn sort_out<F: Clone>(
    tracks: &[Track<F>],
    find: &Find,
    paired: Option<usize>,
    inside: Vec<usize>,
    belt: &Flow,
) -> Members {
    let all = paired.into_iter().chain(inside);
    let (mut guests, mut absorbed): (Vec<usize>, Vec<usize>) = all.partition(|&at| tracks[at].is_established(belt));
    let pixels = Area::of(&find.part).pixels();
    let is_joint = match guests[..] {
        [] => false,
        [only] => {
            find.part.cut_off
                && pixels > OTHER_AREA * tracks[only].whole_pixels.max(Area::of(&tracks[only].last.part).pixels())
        }
        [first, ..] => paired != Some(first) || pixels > SAME_AREA * Area::of(&tracks[first].last.part).pixels(),
    };
    let owner = if is_joint {
        let may_host = |&at: &usize| tracks[at].is_host || tracks[at].may_be_stranger(belt);
        absorbed.iter().position(may_host).map(|place| absorbed.remove(place))
    } else if guests.is_empty() {
        let oldest = (0..absorbed.len())
            .rev()
            .filter(|&place| paired == Some(absorbed[place]) || !tracks[absorbed[place]].is_suspect(belt))
            .max_by_key(|&place| tracks[absorbed[place]].sightings);
        oldest.map(|place| absorbed.remove(place))
    } else {
        Some(guests.remove(0))
    };
    Members { owner, guests, absorbed, is_joint }
}
