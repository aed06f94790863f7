//! From places to parts. Each part that a window shows too small, or not whole, gets a window of its own.

use std::iter;

use super::{Canvas, Circle, Outline, look::Look, parting::are_twins};

/// For one picture. Far more parts than any belt shows fit in this, and clutter cannot hold a station up.
const MAX_LOOKS: usize = 240;
const MAX_REFITS: usize = 3;
/// A part that goes on beyond its window is looked for in one that is this many times as wide as what shows of it.
const WIDENING: f32 = 1.7;
/// The first window on a place is for this many of its diameters.
const AROUND: f32 = 2.2;
/// A part goes on beyond its edges from this many times their diameter.
pub(crate) const LONGER: f32 = 1.15;
/// Two outlines are of one part if this share of either lies in the other.
const SAME_PART: f32 = 0.5;

/// The outliner sees a contact best through a window that fits one part. So a pair gets windows for these shares of it.
const CLOSER: [f32; 3] = [0.85, 0.7, 0.6];

/// Two windows agree on a part within this share of its diameter.
pub(crate) const AGREEING: f32 = 0.15;

pub(crate) struct Search<'a> {
    canvas: &'a dyn Canvas,
    /// A window fits a part that has at least this share of the diameter that it was made for.
    fit: f32,
    pub found: Vec<Outline>,
    looks: usize,
}

impl<'a> Search<'a> {
    /// For where parts are.
    pub fn rough(canvas: &'a dyn Canvas) -> Self {
        Self { canvas, fit: 0.6, found: Vec::new(), looks: 0 }
    }

    /// For their sizes.
    pub fn close(canvas: &'a dyn Canvas) -> Self {
        Self { fit: 0.8, ..Self::rough(canvas) }
    }

    /// Outlines the parts that a window on this circle shows, if they are wanted.
    pub fn explore(&mut self, circle: Circle, is_wanted: &dyn Fn(&Outline) -> bool) {
        self.look(circle, is_wanted, MAX_REFITS);
    }

    /// The same for a place that stands out. A pale stretch of its part may not, so the first window is wide.
    pub fn explore_around(&mut self, place: Circle, is_wanted: &dyn Fn(&Outline) -> bool) {
        let (known, diameter) = (self.found.len(), AROUND * place.diameter);
        if diameter < self.canvas.size().max_element() {
            let wide = Circle { diameter, ..place };
            match self.outlines(wide, is_wanted) {
                // A closer look would have nothing to amend.
                parts if matches!(&parts[..], [only] if only.is_plainly(place)) => {
                    parts.into_iter().for_each(|part| self.add(part))
                }
                parts => self.refit(wide, parts, is_wanted, MAX_REFITS),
            }
        }
        if self.found.len() == known {
            self.explore(place, is_wanted);
        }
    }

    /// What was found, if it plainly is not the one part that edges show at a place: two alike ones that touch there,
    /// or one that `may_be_longer` by a pale stretch. Edges are the surer guide to all else.
    pub fn amendment(self, place: Circle, may_be_longer: bool) -> Vec<Outline> {
        let parts = match &self.found[..] {
            [only] if may_be_longer && only.circle.diameter > LONGER * place.diameter => {
                only.circle.holds(place.centre).then(|| self.found.clone())
            }
            [only] if !only.has_contact => None,
            [_] | [_, _] => self.twins_at(place),
            _ => None,
        };
        let is_whole = |part: &Outline| !part.is_clipped && !part.region(self.canvas.size()).cut_off;
        parts.filter(|parts| parts.iter().all(is_whole)).unwrap_or_default()
    }

    /// Those that all windows on a place show, or all but one. A part with a waist is cut in two through one in many.
    fn twins_at(&self, place: Circle) -> Option<Vec<Outline>> {
        let through = |share: f32| {
            let mut search = Search::rough(self.canvas);
            search.explore(Circle { diameter: share * place.diameter, ..place }, &|part| part.meets(place));
            search.found
        };
        let fill_it = |a: &Outline, b: &Outline| {
            let both = Circle::around(&Vec::from_iter(a.places().chain(b.places()).step_by(5)));
            are_twins([a.area, b.area]) && place.is_like(both, AGREEING)
        };
        let (mut twins, mut has_missed) = (None::<Vec<Outline>>, false);
        for parts in iter::once(self.found.clone()).chain(CLOSER.into_iter().map(through)) {
            let is_shown = |twin: &Outline| parts.iter().any(|part| twin.circle.is_like(part.circle, AGREEING));
            match (&twins, &parts[..]) {
                (None, [a, b]) if fill_it(a, b) => twins = Some(parts),
                (Some(twins), _) if twins.iter().all(is_shown) => {}
                _ if has_missed => return None,
                _ => has_missed = true,
            }
        }
        twins
    }

    /// Takes the parts that some overlapping windows show whole, each as most of them show it.
    pub fn poll(
        &mut self,
        circles: impl Iterator<Item = Circle>,
        earlier: &[Circle],
        is_wanted: &dyn Fn(&Outline) -> bool,
    ) {
        let mut seen = Vec::new();
        for look in circles.take(MAX_LOOKS).map(|circle| Look::at(self.canvas, circle, true)) {
            seen.extend(Outline::all(&look).filter(|part| !part.is_clipped && is_wanted(part)));
        }
        let votes = |part: &Outline| {
            let circles = seen.iter().map(|other| other.circle).chain(earlier.iter().copied());
            circles.filter(|other| other.is_like(part.circle, AGREEING)).count()
        };
        let mut voted = Vec::from_iter(seen.iter().map(|part| (votes(part), part)).filter(|voted| voted.0 >= 2));
        voted.sort_by_key(|&(votes, part)| (usize::MAX - votes, part.area as usize));
        for (_, part) in voted {
            if self.found.iter().all(|known| !part.overlaps(known)) {
                self.found.push(part.clone());
            }
        }
    }

    fn look(&mut self, asked: Circle, is_wanted: &dyn Fn(&Outline) -> bool, refits: usize) {
        let parts = self.outlines(asked, is_wanted);
        self.refit(asked, parts, is_wanted, refits);
    }

    /// Those that one window shows, the whole ones first.
    fn outlines(&mut self, asked: Circle, is_wanted: &dyn Fn(&Outline) -> bool) -> Vec<Outline> {
        if self.looks >= MAX_LOOKS {
            return Vec::new();
        }
        self.looks += 1;
        let mut parts = Vec::from_iter(Outline::all(&Look::at(self.canvas, asked, false)).filter(is_wanted));
        parts.sort_by_key(|part| part.is_clipped);
        parts
    }

    fn refit(&mut self, asked: Circle, parts: Vec<Outline>, is_wanted: &dyn Fn(&Outline) -> bool, refits: usize) {
        for part in parts {
            let Circle { centre, diameter } = part.circle;
            if self.is_known(&part) {
                continue;
            } else if refits == 0 || (!part.is_clipped && diameter >= self.fit * asked.diameter) {
                self.add(part);
                continue;
            }
            let diameter = if part.is_clipped { (WIDENING * diameter).max(asked.diameter / 2.0) } else { diameter };
            let is_of_it = |closer: &Outline| closer.overlaps(&part) && is_wanted(closer);
            self.look(Circle { centre, diameter: diameter.min(self.canvas.size().length()) }, &is_of_it, refits - 1);
        }
    }

    /// Or it is made of parts that are known.
    fn is_known(&self, part: &Outline) -> bool {
        let is_made_of = |known: &Outline| known.share_in(part) > SAME_PART && part.shares_rim_with(known);
        self.found.iter().any(|known| part.share_in(known) > SAME_PART || is_made_of(known))
    }

    /// What it encloses was a marking on it.
    fn add(&mut self, outline: Outline) {
        if !self.is_known(&outline) {
            self.found.retain(|known| known.share_in(&outline) <= SAME_PART);
            self.found.push(outline);
        }
    }
}
