//! What the outliner makes of the things that differ from the belt. One may be two parts, and two may be one.

use glam::{IVec2, Vec2};

use super::{
    Evidence, Find, Finder, Ground, Thumbnail,
    grid::{area, keep, places},
    pieces::LINK,
    search::BLUR,
};
use crate::vision::{
    Frame,
    locate::Region,
    outline::{Canvas, LONGER, Outline, Search},
    runs::{self, Run},
};

/// A thing is the same as in the last frame within this ratio of its size, and so many of its diameters.
const SAME: (f32, f32) = (1.08, 1.5);
/// So many faint pixels of the small copy may be the rim of a clear part.
const FAINT_RIM: usize = 40;
/// What differs beside a thing is scenery from this many of its diameters.
const FARTHEST: f32 = 4.0;

/// A thing in the last frame, all that differed beside it at its last look, and the parts that took its place.
pub(super) struct Outlined {
    thing: Find,
    place: Region,
    parts: Vec<Outline>,
    /// Where it was at that look, if more was then still coming in over the picture's edge.
    entering_at: Option<[f32; 2]>,
}

impl Outlined {
    /// Whether it is this thing, and had less beside it.
    fn has_grown_to(&self, thing: &Find, place: &Region) -> bool {
        let is_near = self.thing.part.distance_to(thing.part.centre) <= SAME.1 * thing.part.diameter;
        is_near
            && place.diameter > LONGER * thing.part.diameter
            && self.place.cut_off
            && place.cut_off
            && self.place.diameter < place.diameter
    }

    /// How far it has moved, if it is this thing. One that was left as it is gets another look when more shows beside it.
    fn way_to(&self, thing: &Find, place: &Region) -> Option<Vec2> {
        let is_alike = |before: &Region, now: &Region| {
            let is_near = |a: u32, b: u32| a.max(b) as f32 <= SAME.0 * a.min(b) as f32 + 0.02 * now.diameter;
            (2..4).all(|side| is_near(before.bounds[side], now.bounds[side]))
        };
        let way = Vec2::from(thing.part.centre) - Vec2::from(self.thing.part.centre);
        let is_same = !self.thing.part.cut_off
            && is_alike(&self.thing.part, &thing.part)
            && !self.thing.thumbnail.differs_from(&thing.thumbnail);
        let is_fresh = is_alike(&self.place, place) && self.place.cut_off == place.cut_off;
        let is_settled = !self.parts.is_empty() || is_fresh;
        (is_same && is_settled && way.length() <= SAME.1 * thing.part.diameter).then_some(way)
    }
}

impl Finder {
    /// Replaces the things that the outliner amends, and their pixels, with parts and theirs.
    pub(super) fn parts_among(&mut self, things: Vec<Find>, frame: &Frame) -> Vec<Find> {
        let (size, pieces) = (frame.size(), Vec::from_iter(self.pieces.drain(..things.len())));
        let mut things = Vec::from_iter(things.into_iter().zip(pieces));
        let parts = match self.holes {
            Some(holes) => {
                things.retain(|(thing, _)| holes.are_thinner_than(thing.thickness));
                let mut search = Search::rough(frame);
                holes.sweep(&mut search, &mut self.swept, size, self.frames);
                Vec::from_iter(search.found.into_iter().map(|part| (part, None)))
            }
            None => self.amendments(&mut things, frame),
        };
        let scale = size / self.grid.end().as_vec2();
        // The outliner may see a dark end as a hole in the pale part, which then covers none of it.
        let is_amended = |thing: &Find| {
            self.outlined.iter().any(|seen| !seen.parts.is_empty() && seen.thing.part.bounds == thing.part.bounds)
        };
        things.retain(|(thing, _)| !is_amended(thing));
        things.retain(|(_, runs)| {
            let is_covered = |&place: &IVec2| parts.iter().any(|part| part.0.is_near(scale * (place.as_vec2() + 0.5)));
            let least = if self.holes.is_some() { 1 } else { area(runs) / 2 };
            parts.is_empty() || places(runs).filter(is_covered).count() < least
        });
        things.extend(parts.iter().map(|(part, thing)| self.describe_part(part, thing.as_ref(), size)));
        let (finds, pieces): (_, Vec<_>) = things.into_iter().unzip();
        self.pieces.splice(..0, pieces);
        finds
    }

    /// Each with the thing that it comes from, if any.
    fn amendments(&mut self, things: &mut [(Find, Vec<Run>)], frame: &Frame) -> Vec<(Outline, Option<Find>)> {
        let (size, before) = (frame.size(), std::mem::take(&mut self.outlined));
        // The pieces that are left are seams, which would be taken for pale stretches.
        let is_plain = self.noise.is_plain() && self.pieces.is_empty();
        let scale = size / self.grid.end().as_vec2();
        let marks = (is_plain && !things.is_empty()).then(|| runs::of(&self.marks, self.grid.width, |mark| mark != 0));
        let groups = runs::groups(&marks.unwrap_or_default(), 2 * LINK);
        // A line that is faint, or lies on a marked belt, is more likely a seam or a crease.
        let is_broad = |part: &Outline| 4.0 * part.thickness() > part.circle.diameter && !part.region(size).cut_off;
        let least = if is_plain { Evidence::Slight } else { Evidence::Solid };
        let mut parts = Vec::<(Outline, Option<Find>)>::new();
        for (thing, runs) in things.iter_mut().filter(|(thing, _)| thing.evidence >= least && thing.line.is_none()) {
            // All that differs beside it, however faintly, may be a pale stretch of it.
            let own = runs[runs.len() / 2];
            let holds = |run: &Run| run.y == own.y && (run.from..run.to).contains(&own.from);
            let group = groups
                .iter()
                .find(|group| group.iter().any(holds))
                .map(|group| (group, Region::around(group, scale, size)));
            let group = group.filter(|(_, place)| (SAME.0..FARTHEST).contains(&(place.diameter / thing.part.diameter)));
            let place = group.map_or(thing.part, |(_, place)| place);
            self.faint_ends
                .extend(group.filter(|_| thing.evidence == Evidence::Solid).into_iter().flat_map(|(group, _)| group));
            if thing.part.cut_off {
                self.outlined.push(Outlined { thing: *thing, place, parts: Vec::new(), entering_at: None });
                continue;
            }
            let kept = before
                .iter()
                .filter_map(|old| Some((old, old.way_to(thing, &place)?)))
                .min_by_key(|(_, way)| way.length() as u32);
            let found = match kept {
                Some((old, way)) => old.parts.iter().map(|part| part.clone().moved(way)).collect(),
                None => {
                    let (mut search, own) = (Search::rough(frame), thing.part.circle());
                    let is_faint = is_plain && thing.evidence == Evidence::Slight;
                    let explore = if is_faint { Search::explore_around } else { Search::explore };
                    let is_wanted = |part: &Outline| part.meets(own) && ((is_plain && !is_faint) || is_broad(part));
                    explore(&mut search, place.circle(), &is_wanted);
                    search.amendment(own, group.is_some() || is_faint)
                }
            };
            for part in &found {
                if !parts.iter().any(|(known, _)| known.overlaps(part)) {
                    parts.push((part.clone(), Some(*thing)));
                }
            }
            // A dark end comes into view before its pale middle. A shadow that lies over the edge stops growing.
            let is_growing = found.is_empty() && before.iter().any(|old| old.has_grown_to(thing, &place));
            let entering_at = kept.map_or(is_growing.then_some(thing.part.centre), |(old, _)| old.entering_at);
            let (thumbnail, looked_at) =
                kept.map_or((thing.thumbnail, place), |(old, _)| (old.thing.thumbnail, old.place));
            self.outlined.push(Outlined {
                thing: Find { thumbnail, ..*thing },
                place: looked_at,
                parts: found,
                entering_at,
            });
            if entering_at.is_some_and(|at| 2.0 * thing.part.distance_to(at) < thing.part.diameter) {
                thing.part = place;
            }
        }

        // A clear part shows only as a broken, faint rim.
        let middle = |place: IVec2| scale * (place.as_vec2() + 0.5);
        let faint = if is_plain { runs::groups(&self.mottles, 2 * LINK) } else { Vec::new() };
        // What is longer than the view is wide is a wall in another light.
        let may_be_rim = |thing: &Find| thing.evidence == Evidence::Slight && thing.part.diameter < size.min_element();
        let slight = things.iter().filter(|(thing, _)| is_plain && may_be_rim(thing));
        self.faint_rims.extend(faint.iter().chain(slight.map(|(_, runs)| runs)).flatten());
        for group in faint.iter().filter(|group| area(group) >= FAINT_RIM) {
            let is_on =
                |part: &Outline| 2 * places(group).filter(|&place| part.is_near(middle(place))).count() > area(group);
            let (place, mut search) = (Region::around(group, scale, size).circle(), Search::rough(frame));
            let is_known = |(thing, _): &(Find, _)| {
                thing.evidence == Evidence::Solid && thing.part.distance_to(place.centre.into()) < thing.part.diameter
            };
            if !things.iter().any(is_known) && !parts.iter().any(|(known, _)| is_on(known)) {
                search.explore_around(place, &is_on);
                parts.extend(search.found.into_iter().filter(is_broad).map(|part| (part, None)));
            }
        }
        parts
    }

    fn describe_part(&self, outline: &Outline, thing: Option<&Find>, size: Vec2) -> (Find, Vec<Run>) {
        let (mut part, scale) = (outline.region(size), size / self.grid.end().as_vec2());
        let [x, y, width, height] = part.bounds.map(|length| length as f32);
        let [low, high] = [Vec2::new(x, y) / scale, (Vec2::new(x + width, y + height) / scale).ceil()]
            .map(|corner| corner.as_ivec2().min(self.grid.end()));
        let around = Vec::from_iter((low.y..high.y).map(|y| Run { y, from: low.x, to: high.x }));
        let runs = Some(keep(&around, |place| outline.is_near(scale * (place.as_vec2() + 0.5))))
            .filter(|runs| !runs.is_empty());
        let runs = runs.unwrap_or(around);
        part.cut_off |= self.grid.around(&runs, 1).any(|span| self.open[span].contains(&0));
        let (centre, diameter) = (Vec2::from(part.centre) / scale - 0.5, part.diameter / scale.x + BLUR);
        let expected = self.belt.as_ref().map_or(&self.seen, |belt| &belt.expected);
        let find = Find {
            part,
            thickness: outline.thickness(),
            evidence: thing.map_or(if self.holes.is_some() { Evidence::Solid } else { Evidence::Slight }, |thing| {
                thing.evidence.max(Evidence::Slight)
            }),
            ground: thing.map_or(Ground::Belt, |thing| thing.ground),
            is_outlined: true,
            line: thing.and_then(|thing| thing.line),
            thumbnail: Thumbnail::of(centre, diameter, (self.grid, &self.seen, expected)),
            sharpness: thing.map(|thing| thing.sharpness).unwrap_or_default(),
        };
        (find, runs)
    }
}
