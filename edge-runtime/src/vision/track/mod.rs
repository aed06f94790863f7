//! Following parts from frame to frame, so that each is decided once, on its best frames.

mod area;
mod credibility;
mod motion;
mod pairing;
mod resume;
mod shots;
#[cfg(test)]
mod tests;
mod thing;

use area::Area;
use glam::Vec2;
use motion::{Flow, Step};
use pairing::Members;
pub(super) use resume::Gap;
use resume::{Claim, Remembered};
use shots::Shots;
use thing::{Origin, Track};

use super::{
    find::{Evidence, Find, Role},
    locate::Region,
};

/// Parts whose joint outline's box is at most this many times their own leave no room for another.
const JOINT_SLACK: f32 = 1.3;

/// A part that is due, with the frames that show it best, the best first.
pub(super) struct Due<F> {
    pub track: u64,
    pub shots: Vec<(F, Find)>,
    /// The latest sighting of a part that never came nearer the middle than it was at first.
    pub leaving: Option<(F, Region)>,
    /// In pixels a frame.
    pub velocity: Vec2,
}

/// What one frame brings.
pub(super) struct News<F> {
    pub due: Vec<Due<F>>,
    /// One for each find.
    pub roles: Vec<Role>,
}

pub(super) struct Tracker<F> {
    tracks: Vec<Track<F>>,
    belt: Flow,
    in_view: Vec<(u64, Find)>,
    remembered: Vec<Remembered>,
    /// What lay between the remembered parts and the next frame.
    pub gap: Gap,
    next_id: u64,
}

impl<F: Clone> Tracker<F> {
    /// Its tracks are numbered from `first_id`.
    pub fn new(first_id: u64) -> Self {
        let (belt, gap) = Default::default();
        Self { tracks: Vec::new(), belt, in_view: Vec::new(), remembered: Vec::new(), gap, next_id: first_id }
    }

    /// Whether the parts have leapt to where no belt takes them, as they do in a frame that is shifted.
    pub fn is_leap(&self, finds: &[Find]) -> bool {
        let (mut followed, mut lost) = (0, 0);
        let is_plain = |track: &&Track<F>| {
            // A jump from one scrap to another tells no course.
            let is_steady =
                track.motion.missed == 0 && (track.step != Step::Jump || track.first.evidence == Evidence::Solid);
            is_steady && !track.is_guest && !track.is_host && track.last.evidence == Evidence::Solid
        };
        let mut is_explained = Vec::from_iter(finds.iter().map(|find| find.evidence < Evidence::Slight));
        for track in self.tracks.iter().filter(is_plain) {
            let mut is_lost = true;
            for (find, is_explained) in finds.iter().zip(&mut is_explained) {
                let is_held =
                    pairing::lies_in(track, find, &self.belt) && find.part.diameter > 1.3 * track.last.part.diameter;
                let is_held = is_held && !track.last.part.cut_off;
                if is_held || track.motion.could_reach(&track.last.part, &find.part, &self.belt) != Some(false) {
                    (is_lost, *is_explained) = (false, true);
                }
            }
            (followed, lost) = (followed + 1, lost + usize::from(is_lost));
        }
        2 * lost > followed && is_explained.contains(&false)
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

        let (mut news, mut ended) = (News { due: Vec::new(), roles: Vec::new() }, Vec::new());
        self.in_view.clear();
        for ((&find, members), source) in finds.iter().zip(&assigned).zip(sources) {
            let owner = match members.owner {
                Some(owner) => {
                    news.due.extend(self.carry_on(owner, frame, find, members));
                    owner
                }
                None => {
                    let is_offshoot = source.is_some() && !find.is_outlined;
                    self.begin(frame, find, members, Origin { is_start, is_offshoot, was_brought: false })
                }
            };
            if let Some(source) = source.filter(|&at| self.tracks[at].whole_pixels == 0.0 && !find.part.cut_off) {
                self.tracks[source].let_go = Some(self.tracks[owner].id);
                self.tracks[owner].origin.was_brought |= self.tracks[source].motion.has_moved(&self.belt);
            }
            self.tracks[owner].is_host = members.is_joint;
            for &guest in &members.guests {
                let [guest, host] = self.tracks.get_disjoint_mut([guest, owner]).expect("a guest is not its own host");
                guest.ride(host, &self.belt);
            }
            ended.extend(members.absorbed.iter().map(|&at| self.tracks[at].id));
            let track = &mut self.tracks[owner];
            let role = track.role(&self.belt);
            news.roles.push(role);
            if role >= Role::Scenery {
                news.due.extend(track.is_credible(&self.belt).then(|| track.decide()).flatten());
                ended.push(track.id);
            } else if track.is_worth_showing(&self.belt) {
                // A part in a hand is still that part.
                let shown = members.guests.first().filter(|_| members.is_joint).unwrap_or(&owner);
                self.in_view.push((self.tracks[*shown].id, find));
            }
        }
        self.remembered.clear();
        self.tracks.retain(|track| !ended.contains(&track.id));
        if self.tracks.iter().filter(|track| track.evidence() == Evidence::Solid).count() > 1 {
            self.tracks.iter_mut().for_each(|track| track.is_alone = false);
        }
        news.due.extend(self.take_due());
        news
    }

    /// Takes note of a frame that could not be read. The belt moved on all the same.
    pub fn miss_frame(&mut self) -> Vec<Due<F>> {
        self.tracks.iter_mut().for_each(|track| track.miss(false));
        let due = self.take_due();
        self.in_view.retain(|seen| self.tracks.iter().any(|track| track.id == seen.0));
        due
    }

    /// Ends every track, and returns the parts that were still undecided. The next frame is a first one again, in which
    /// the decided parts keep their tracks' numbers.
    pub fn interrupt(&mut self) -> Vec<Due<F>> {
        let (hands, belt) = (self.hands(), std::mem::take(&mut self.belt));
        self.in_view.clear();
        let mut due = Vec::new();
        for mut track in self.tracks.drain(..).filter(|track| !hands.contains(&track.id)) {
            due.extend(track.is_credible_at_end(&belt).then(|| track.decide()).flatten());
            if track.shots.is_judged() {
                self.remembered.push(Remembered { id: track.id, find: track.last, velocity: track.motion.velocity() });
            }
        }
        due
    }

    pub fn set_belt_empty(&mut self, is_empty: bool) {
        self.belt.is_empty = is_empty;
    }

    pub fn forget(&mut self) {
        self.remembered.clear();
    }

    /// Each part in the latest readable frame, with its track.
    pub fn in_view(&self) -> &[(u64, Find)] {
        &self.in_view
    }

    /// The best frame so far of each part that has had no verdict.
    pub fn undecided(&self) -> impl Iterator<Item = (&F, &Find)> {
        let waiting = self.tracks.iter().filter(|track| !track.shots.is_judged() && track.is_worth_showing(&self.belt));
        waiting.filter_map(|track| track.shots.best_frame().zip(track.shots.best()))
    }

    pub fn is_following(&self, id: u64) -> bool {
        self.tracks.iter().any(|track| track.id == id) || self.remembered.iter().any(|part| part.id == id)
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
        let track = &mut self.tracks[owner];
        let displaced = track.follow(frame, find, &mut self.belt);
        if track.has_become_another() {
            (track.id, track.shots) = (self.next_id, Shots::default());
            track.shots.take(frame, find, track.step, self.belt.view / 2.0);
            self.next_id += 1;
        }
        displaced
    }

    /// Starts a track, and returns its index.
    fn begin(&mut self, frame: &F, find: Find, members: &Members, origin: Origin) -> usize {
        let guests = members.guests.iter().map(|&at| &self.tracks[at]);
        let joint = guests.flat_map(|guest| guest.motion.expected(&guest.last.part, &self.belt)).reduce(Area::union);
        let is_only_guests = joint.is_some_and(|joint| Area::of(&find.part).pixels() <= JOINT_SLACK * joint.pixels());
        let is_accounted_for = is_only_guests || (origin.is_offshoot && find.part.cut_off);
        let mut shots = if is_accounted_for { Shots::accounted_for(find) } else { Shots::default() };
        let claims =
            self.remembered.iter().enumerate().filter_map(|(at, part)| Some((part.claim(&find, self.gap)?, at)));
        let claim =
            claims.filter(|_| find.evidence >= Evidence::Slight).min_by_key(|&((claim, off), _)| (claim, off as u32));
        let mut id = self.next_id;
        if let Some((_, at)) = claim {
            // It may have been exchanged unseen, so it is looked at again.
            (id, shots) = (self.remembered.swap_remove(at).id, Shots::accounted_for(find));
            shots.doubt();
        }
        let mut track = Track::new(id, frame, find, origin, shots, &self.belt);
        track.must_rest = matches!(claim, Some(((Claim::OnTheWay, _), _)));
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
        let is_ripe = |track: &&mut Track<F>| {
            let is_new_chain = track.chain.is_some() && !track.shots.is_judged();
            (track.has_left() && !hands.contains(&track.id)) || track.shots.is_past_its_best() || is_new_chain
        };
        let due = self.tracks.iter_mut().filter(is_ripe).filter(|track| track.is_credible(&self.belt));
        let due = due.filter_map(Track::decide).collect();
        self.tracks.retain(|track| !track.has_left());
        due
    }
}
