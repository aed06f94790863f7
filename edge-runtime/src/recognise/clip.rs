//! Teaching the parts that a clip shows.

use std::{collections::BTreeSet, sync::Arc};

use super::{Enrolment, Run, Station, region::check_fit};
use crate::{
    base::{Error, Fault, Result},
    store::library::{Target, canonical_name},
    vision::{
        Frame,
        watch::{Passage, Watcher},
    },
};

/// What became of something in a clip. `frame` names the frame that shows the part best.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum ClipOutcome {
    /// The part is a view now.
    Taught { frame: String, enrolment: Enrolment },
    /// No frame shows the part whole, so it is not taught.
    CutOff { frame: String },
    /// A frame, or the rest of the clip, cannot be read.
    Unread(Error),
}

impl Station {
    /// Follows the parts in `frames` as a line does, and adds the best frame of each as a view of the class `name`,
    /// or else to `run`.
    #[doc(hidden)]
    pub fn enroll_clip(
        &mut self,
        name: &str,
        frames: impl Iterator<Item = Result<Frame>>,
        region: Option<[u32; 4]>,
        mut run: Option<&mut Run>,
        mut report: impl FnMut(ClipOutcome),
    ) -> Result<()> {
        if self.matcher.tuning(&self.matcher.snapshot()).whole == Some(true) {
            return Err(Error::Refused("with whole, a clip has no parts to follow; teach from stills".to_owned()));
        }
        let (mut watcher, mut taught, mut size) = (Watcher::new(), BTreeSet::new(), (0, 0));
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
                    report(ClipOutcome::Unread(error));
                    watcher.miss_frame()
                }
                None => watcher.finish(),
            };
            // On such a belt, what is found may be its pattern.
            if watcher.troubles().iter().any(|(fault, detail)| *fault == Fault::BeltPatterned && detail.is_some()) {
                return Err(Error::Refused("the belt is too strongly patterned to teach from".to_owned()));
            }
            for Passage { track, best, .. } in due.into_iter().filter(|passage| passage.ignored.is_none()) {
                let frame = best.frame.name.clone();
                if best.part.cut_off {
                    report(ClipOutcome::CutOff { frame });
                } else if taught.insert(track) {
                    let (view, warnings) = self.view_of_part(size, &best.frame.to_picture(), &best.part, None);
                    if let Some(run) = &mut run {
                        run.push(frame, view)?;
                        continue;
                    }
                    let (target, features) = (Target::Named(canonical_name(name)?), self.embed_view(&view)?);
                    report(ClipOutcome::Taught {
                        frame,
                        enrolment: self.add_view(&target, &view, features, warnings)?,
                    });
                }
            }
        }
        Ok(())
    }
}
