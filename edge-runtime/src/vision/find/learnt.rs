//! The empty belt as it is kept across restarts.

use serde::{Deserialize, Serialize};

use super::{
    Finder,
    belt::{self, Surface},
    perforation::Holes,
    upset::{self, Change},
};

/// The learnt belt is used if at most this share of the first frame is edges that the frame has lost.
const MAX_LOST_EDGES: f32 = 0.5;

/// The small copy of an empty belt, and its noise.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Backdrop {
    /// Red, green and blue, each row by row.
    colours: [Vec<u8>; 3],
    /// For each plane of a difference, block by block.
    noise: [Vec<u8>; 6],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    holes: Option<Holes>,
}

impl Finder {
    /// The belt as it has been learnt so far.
    pub fn backdrop(&self) -> Option<Backdrop> {
        let bytes = |plane: &Vec<f32>| plane.iter().map(|level| level.round() as u8).collect();
        let colours = self.belt.as_ref()?.colours.each_ref().map(bytes);
        Some(Backdrop { colours, noise: self.noise.places.each_ref().map(bytes), holes: self.holes })
    }

    /// Begins with the learnt belt, if there is one and the frame still shows it.
    pub(super) fn start_from_backdrop(&mut self) -> bool {
        let Some(Backdrop { colours, noise, holes }) = self.backdrop.take() else { return false };
        let fits = |planes: &[Vec<u8>], count: usize| planes.iter().all(|plane| plane.len() == count);
        if !fits(&colours, self.grid.count()) || !fits(&noise, self.grid.blocks().count()) {
            return false;
        }
        let levels = |plane: Vec<u8>| Vec::from_iter(plane.into_iter().map(f32::from));
        let mut belt = Surface::new(self.grid, colours.map(levels));
        self.light.measure(&self.seen, &belt, &self.open);
        belt.compare(&self.seen, &self.light, &mut self.difference);
        // A camera that has been moved shows its walls elsewhere.
        let shown = Surface::new(self.grid, self.seen.clone());
        let strong =
            Vec::from_iter(belt.edges.iter().zip(&shown.edges).filter(|edges| f32::from(*edges.0) > 0.2 * belt::WHOLE));
        let lost = strong.iter().filter(|(learnt, shown)| **shown < **learnt / 4).count();
        let is_same_view = lost as f32 <= MAX_LOST_EDGES * strong.len() as f32
            && upset::change(self.grid, &self.difference, &vec![0; self.grid.count()]) != Change::Whole;
        if is_same_view {
            self.noise.places = noise.map(levels);
            self.noise.least = Some(self.noise.places.clone());
            (self.belt, self.holes) = (Some(belt), holes);
            self.measure_belt();
            // Parts may lie anywhere, and are no damage.
            self.damaged = super::MAX_DAMAGED;
        }
        is_same_view
    }
}
