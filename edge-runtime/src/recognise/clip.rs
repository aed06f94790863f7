//! The parts that a clip shows.

use std::{collections::BTreeSet, sync::Arc};

use super::{Run, Station, region::check_fit, teaching_run::RunPart};
use crate::{
    base::{Error, Fault, Result},
    vision::{
        Frame,
        watch::{Passage, Watcher},
    },
};

/// What a clip has beside its whole parts.
#[derive(Debug, Default)]
pub struct Clip {
    /// For each part that no frame shows whole, the frame that shows it best.
    pub cut_off: Vec<String>,
    /// Why a frame, or the rest of the clip, cannot be read.
    pub unread: Vec<Error>,
}

impl Run {
    /// Follows the parts in `frames` as a line does, and adds the best frame of each.
    pub fn add_clip(
        &mut self,
        station: &Station,
        frames: impl Iterator<Item = Result<Frame>>,
        region: Option<[u32; 4]>,
    ) -> Result<Clip> {
        let snapshot = station.matcher.snapshot();
        let (tuning, belt) = (station.matcher.tuning(&snapshot), snapshot.switches().belt.clone());
        drop(snapshot);
        if tuning.whole == Some(true) {
            return Err(Error::Refused("with whole, a clip has no parts to follow; teach from stills".to_owned()));
        }
        let (mut watcher, mut taken, mut size, mut clip) = (Watcher::new(), BTreeSet::new(), (0, 0), Clip::default());
        if self.is_of_the_line {
            watcher.set_rules(belt.rules(&tuning));
            watcher.use_belt(belt.learnt.as_ref().map(|learnt| learnt.1.clone()));
        }
        for frame in frames.map(Some).chain([None]) {
            let due = match frame {
                Some(Ok(mut frame)) => {
                    size = frame.dimensions();
                    if let Some(region) = region {
                        check_fit(region, size)?;
                        frame.pixels = frame.pixels.cut(region);
                    }
                    watcher.observe(&Arc::new(frame))
                }
                Some(Err(error)) => {
                    clip.unread.push(error);
                    watcher.miss_frame()
                }
                None => watcher.finish(),
            };
            // On such a belt, what is found may be its pattern.
            if watcher.troubles(true).iter().any(|(fault, detail)| *fault == Fault::BeltPatterned && detail.is_some()) {
                return Err(Error::Refused("the belt is too strongly patterned to teach from".to_owned()));
            }
            for Passage { track, best, .. } in due.into_iter().filter(|passage| passage.ignored.is_none()) {
                if best.part.cut_off {
                    clip.cut_off.push(best.frame.name.clone());
                } else if taken.insert(track) {
                    let (view, warnings) =
                        station.view_of_part(size, region, &best.frame.to_picture(), &best.part, None);
                    self.push(best.frame.name.clone(), || RunPart::new(view, warnings));
                }
            }
        }
        Ok(clip)
    }
}
