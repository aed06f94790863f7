//! Calling a pictured part bad.

use super::{Handle, Live, live, recorder, shared::lock};
use crate::{
    base::{Error, Result},
    recognise::{BadPart, bad_parts},
    store::{
        history::{BAD, Reviewed},
        library::Addition,
    },
};

impl Handle {
    /// Keeps the part that has this track number in a frame as a bad one of the class with this id. *Blocking*.
    pub fn call_bad(&self, live: &Live, track: u64, class_id: i64) -> Result<BadPart> {
        let view = live.view(track, &self.shared.matcher)?;
        self.amend(|station| bad_parts::keep(station, class_id, &view))
    }

    /// The same for a record's picture, which that answers. *Blocking*.
    pub fn call_record_bad(&self, id: i64, class_id: i64) -> Result<BadPart> {
        let _turn = lock(&self.shared.review_turn);
        recorder::flush(&self.shared);
        let (record, view) = (self.record(id)?, self.untaught_view(id)?);
        if record.addition().is_some() {
            return Err(Error::Refused(format!("verdict {id} has been answered already; undo that first")));
        } else if record.cut_off {
            return Err(live::cut_off());
        }
        let kept = self.amend(|station| bad_parts::keep(station, class_id, &view))?;
        // The part is kept, and saying otherwise would be worse than a record that stays unmarked.
        let addition = Some(Addition::BadPart(kept.id));
        self.mark(&[id], Some(Reviewed { review: BAD, addition, ..Reviewed::default() })).ok();
        Ok(kept)
    }
}
