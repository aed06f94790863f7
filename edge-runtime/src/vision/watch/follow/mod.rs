//! Following parts from frame to frame, so that each is decided once, on its best frames.

mod area;
mod motion;
mod pairing;
mod shots;
#[cfg(test)]
mod tests;
mod track;

use area::Area;
use glam::Vec2;
use motion::Belt;
use pairing::Members;
use shots::Shots;
use track::Track;

use super::{InView, find::Find};
use crate::vision::locate::Region;

/// Parts whose joint outline's box is at most this many times their own leave no room for another.
const JOINT_SLACK: f32 = 1.3;

/// A part that is due, with the frames that show it best, the best first.
pub(super) struct Due<F> {
    pub track: u64,
    pub shots: Vec<(F, Region)>,
    /// The latest sighting of a part that never came nearer the middle than it was at first.
    pub leaving: Option<(F, Region)>,
}

/// What one frame brings.
pub(super) struct News<F> {
    pub due: Vec<Due<F>>,
    /// The finds, by index, that stay behind while the belt moves on.
    pub scenery: Vec<usize>,
}

pub(super) struct Tracker<F> {
    tracks: Vec<Track<F>>,
    belt: Belt,
    in_view: Vec<InView>,
    next_id: u64,
}

impl<F: Clone> Tracker<F> {
    pub fn new() -> Self {
        Self { tracks: Vec::new(), belt: Belt::default(), in_view: Vec::new(), next_id: 0 }
    }

    /// Takes the finds in a frame of size `view`.
    pub fn observe(&mut self, frame: &F, view: Vec2, finds: &[Find]) -> News<F> {
        let is_start = std::mem::replace(&mut self.belt.view, view) != view;
        let assigned = pairing::assign(&self.tracks, finds, &self.belt);
        let sources: Vec<_> =
            finds.iter().zip(&assigned).map(|(find, members)| self.source_of(find, members)).collect();
        let is_member =
            |at: &usize| assigned.iter().any(|members| members.owner == Some(*at) || members.guests.contains(at));
        (0..self.tracks.len()).filter(|at| !is_member(at)).for_each(|at| self.tracks[at].miss(true));

        let (mut news, mut ended) = (News { due: Vec::new(), scenery: Vec::new() }, Vec::new());
        self.in_view.clear();
        for (index, ((&find, members), source)) in finds.iter().zip(&assigned).zip(sources).enumerate() {
            let owner = match members.owner {
                Some(owner) => {
                    news.due.extend(self.carry_on(owner, frame, find, members));
                    owner
                }
                None => self.begin(frame, find, members, source.is_some(), is_start),
            };
            if let Some(source) = source.filter(|&at| self.tracks[at].whole_pixels == 0.0 && !find.part.cut_off) {
                self.tracks[source].let_go = Some(self.tracks[owner].id);
                self.tracks[owner].was_brought |= self.tracks[source].motion.has_moved(&self.belt);
            }
            self.tracks[owner].is_host = members.is_joint;
            for &guest in &members.guests {
                let [guest, host] = self.tracks.get_disjoint_mut([guest, owner]).expect("a guest is not its own host");
                guest.ride(host, &self.belt);
            }
            ended.extend(members.absorbed.iter().map(|&at| self.tracks[at].id));
            let track = &mut self.tracks[owner];
            if track.is_scenery(&self.belt) {
                news.scenery.push(index);
                news.due.extend(track.is_credible(&self.belt).then(|| decide(track)).flatten());
                ended.push(track.id);
            } else if !track.is_glare(&self.belt) {
                // A part in a hand is still that part.
                let shown = members.guests.first().filter(|_| members.is_joint).unwrap_or(&owner);
                self.in_view.push(InView { track: self.tracks[*shown].id, part: find.part });
            }
        }
        self.tracks.retain(|track| !ended.contains(&track.id));
        news.due.extend(self.take_due());
        news
    }

    /// Takes note of a frame that could not be read. The belt moved on all the same.
    pub fn miss_frame(&mut self) -> Vec<Due<F>> {
        self.tracks.iter_mut().for_each(|track| track.miss(false));
        self.in_view.clear();
        self.take_due()
    }

    /// Ends every track, and returns the parts that were still undecided. The next frame is a first one again.
    pub fn finish(&mut self) -> Vec<Due<F>> {
        let (hands, belt) = (self.hands(), std::mem::take(&mut self.belt));
        self.in_view.clear();
        let owed = self.tracks.drain(..).filter(|track| track.is_credible_at_end(&belt) && !hands.contains(&track.id));
        owed.filter_map(|mut track| decide(&mut track)).collect()
    }

    pub fn in_view(&self) -> &[InView] {
        &self.in_view
    }

    /// The best frame so far of each part that has had no verdict.
    pub fn undecided(&self) -> impl Iterator<Item = &F> {
        let waiting = self.tracks.iter().filter(|track| !track.shots.is_judged() && !track.is_glare(&self.belt));
        waiting.filter_map(|track| track.shots.best_frame())
    }

    pub fn is_following(&self, id: u64) -> bool {
        self.tracks.iter().any(|track| track.id == id)
    }

    /// The outline that a find has just come out of: a hand, or a part that falls into pieces as it leaves the view.
    fn source_of(&self, find: &Find, members: &Members) -> Option<usize> {
        if members.is_joint || members.owner.is_some_and(|owner| !self.tracks[owner].is_guest) {
            return None;
        }
        let held = |track: &Track<F>| {
            let holds = |outer: Area| Area::of(&find.part).is_mostly_in(outer, self.belt.view);
            !track.is_guest
                && track.sightings > 1
                && track.motion.expected(&track.last.part, &self.belt).into_iter().any(holds)
        };
        self.tracks.iter().position(held)
    }

    fn carry_on(&mut self, owner: usize, frame: &F, find: Find, members: &Members) -> Option<Due<F>> {
        if members.absorbed.iter().any(|&at| self.tracks[at].may_be_stranger(&self.belt)) {
            self.tracks[owner].shots.doubt();
        }
        self.tracks[owner].follow(frame, find, &mut self.belt)
    }

    /// Starts a track, and returns its index.
    fn begin(&mut self, frame: &F, find: Find, members: &Members, is_piece: bool, is_start: bool) -> usize {
        let guests = members.guests.iter().map(|&at| &self.tracks[at]);
        let joint = guests.flat_map(|guest| guest.motion.expected(&guest.last.part, &self.belt)).reduce(Area::union);
        let is_only_guests = joint.is_some_and(|joint| Area::of(&find.part).pixels() <= JOINT_SLACK * joint.pixels());
        let is_accounted_for = is_only_guests || (is_piece && find.part.cut_off);
        let shots = if is_accounted_for { Shots::accounted_for(find) } else { Shots::new() };
        let mut track = Track::new(self.next_id, frame, find, shots, &self.belt);
        (track.is_from_start, track.is_offshoot) = (is_start, is_piece);
        self.next_id += 1;
        self.tracks.push(track);
        self.tracks.len() - 1
    }

    /// The tracks that have never been whole, and have left a part lying still.
    fn hands(&self) -> Vec<u64> {
        let lies_still =
            |id: u64| self.tracks.iter().any(|part| part.id == id && part.motion.is_at_rest() && !part.has_left());
        let is_hand = |track: &&Track<F>| track.whole_pixels == 0.0 && track.let_go.is_some_and(lies_still);
        self.tracks.iter().filter(is_hand).map(|track| track.id).collect()
    }

    fn take_due(&mut self) -> Vec<Due<F>> {
        let hands = self.hands();
        let is_ripe =
            |track: &&mut Track<F>| (track.has_left() && !hands.contains(&track.id)) || track.shots.is_past_its_best();
        let due = self.tracks.iter_mut().filter(is_ripe).filter(|track| track.is_credible(&self.belt));
        let due = due.filter_map(decide).collect();
        self.tracks.retain(|track| !track.has_left());
        due
    }
}

fn decide<F: Clone>(track: &mut Track<F>) -> Option<Due<F>> {
    track.shots.decide(track.id)
}
