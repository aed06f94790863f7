//! The pictures of the latest parts, so that one can be taught or called bad after it has gone.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use super::{Live, LivePart, live::Scene};
use crate::{
    base::{Inspection, threads::lock},
    vision::{Frame, locate::Region, picture::Picture},
};

/// More than the console lists, since it asks for their pictures a moment later.
const MOST: usize = 24;
/// Beyond this many bytes, only those that it lists are kept.
const MAX_BYTES: usize = 16 << 20;
const LISTED: usize = 6;
/// No frame's number reaches this, and a browser can still count beyond it.
const FIRST_NUMBER: u64 = 1 << 52;

#[derive(Default)]
pub(super) struct Latest {
    pub is_wanted: AtomicBool,
    /// Each is a frame of one part and its surroundings, whose track is the part's id. Oldest first.
    parts: Mutex<VecDeque<Arc<Live>>>,
}

/// A part's surroundings, where it lies in those, and what they were cut from.
pub(super) type Surroundings = (Picture, Region, Scene);

impl Latest {
    pub fn find(&self, part_id: u64) -> Option<Arc<Live>> {
        lock(&self.parts).iter().rfind(|live| live.parts[0].track == part_id).cloned()
    }

    pub fn keep(&self, inspection: &Inspection, (picture, part, scene): Surroundings) {
        let Some(track) = inspection.answer.main.part_id else { return };
        let (Region { bounds, cut_off, .. }, diameter) = (part, part.diameter as u32);
        let seen = LivePart { track, bounds, diameter, cut_off, decision: None, passed: None, ignored: None, part };
        let frame = Arc::new(Frame::new(String::new(), picture));
        let (number, mut parts) = (FIRST_NUMBER + inspection.number, lock(&self.parts));
        parts.push_back(Arc::new(Live { number, frame: frame.clone(), parts: vec![seen], scene, inspected: frame }));
        let bytes = |live: &Arc<Live>| 3 * live.frame.dimensions().0 as usize * live.frame.dimensions().1 as usize;
        while parts.len() > MOST || (parts.len() > LISTED && parts.iter().map(bytes).sum::<usize>() > MAX_BYTES) {
            parts.pop_front();
        }
    }
}
