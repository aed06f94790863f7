//! Calling a pictured part bad.

use super::{Handle, Live, library_tasks, live, shared::lock};
use crate::{
    base::{Error, Result},
    recognise::BadPart,
    store::{
        history::{BAD, Reviewed},
        library::{Addition, View},
    },
};

impl Handle {
    /// Keeps the part that has this track number in a frame as a bad one of the class with this id. *Blocking*.
    pub fn call_bad(&self, live: &Live, track: u64, class_id: i64) -> Result<BadPart> {
        let (picture, part) = live.whole_part(track)?;
        self.keep_bad_part(class_id, &live.scene.cut_view(&picture, &part, &self.shared.matcher))
    }

    /// The same for a record's picture, which that answers. *Blocking*.
    pub fn call_record_bad(&self, id: i64, class_id: i64) -> Result<BadPart> {
        let _turn = lock(&self.shared.review_turn);
        self.shared.recorder.flush(&self.shared);
        let (record, view) = (self.record(id)?, self.untaught_view(id)?);
        if record.addition().is_some() {
            return Err(Error::Refused(format!("verdict {id} has been answered already; undo that first")));
        } else if record.cut_off {
            return Err(live::cut_off());
        }
        let kept = self.keep_bad_part(class_id, &view)?;
        // The part is kept, and saying otherwise would be worse than a record that stays unmarked.
        self.mark(
            &[id],
            Some(Reviewed { review: BAD, addition: Some(Addition::BadPart(kept.id)), ..Reviewed::default() }),
        )
        .ok();
        Ok(kept)
    }

    fn keep_bad_part(&self, class_id: i64, view: &View) -> Result<BadPart> {
        let kept = self.tune(false, |station| station.keep_bad_part(class_id, view))?;
        library_tasks::note_change(&self.shared);
        Ok(kept)
    }
}
