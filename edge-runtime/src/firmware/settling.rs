//! Taking the parts that pass as samples of their class, away from the inspection thread.

use std::{collections::VecDeque, sync::Mutex};

use super::{
    Teaching, library_tasks,
    shared::{Shared, lock},
};
use crate::{
    base::Result,
    store::library::{Library, Sample, View},
};

/// Each holds a picture at the source's resolution. More parts will come, so those beyond it are not missed.
const MAX_WAITING: usize = 4;
const ORIGIN: &str = "settling";

/// A part that its class has passed and wants.
pub(super) struct Offer {
    /// The class's id and its mark.
    pub class: (i64, i64),
    pub part_id: i64,
    pub view: View,
}

#[derive(Default)]
pub(super) struct Settler {
    waiting: Mutex<VecDeque<Offer>>,
    /// Held while they are stored, so that their order is kept.
    turn: Mutex<()>,
}

/// A replay shows the same parts again, and a run's parts are a person's to speak for.
pub(super) fn is_allowed(shared: &Shared) -> bool {
    shared.player.is_none() && shared.teaching_lock().is_none() && shared.state().run().is_none()
}

impl Settler {
    pub fn offer(&self, offer: Offer) {
        let mut waiting = lock(&self.waiting);
        if waiting.len() < MAX_WAITING {
            waiting.push_back(offer);
        }
    }

    pub fn is_idle(&self) -> bool {
        lock(&self.waiting).is_empty()
    }

    /// Stores the parts that wait, and settles their classes where that is due. A disk that fails raises its own warning.
    pub fn work(&self, shared: &Shared) {
        let _turn = lock(&self.turn);
        while let Some(offer) = { lock(&self.waiting).pop_front() } {
            let class_id = offer.class.0;
            store(shared, offer).and_then(|()| settle(shared, class_id)).ok();
        }
    }
}

fn store(shared: &Shared, Offer { class, part_id, view }: Offer) -> Result<()> {
    let sample = Sample::of(view).0;
    library_tasks::change(shared, ORIGIN, |station| {
        library_tasks::require_unlocked(shared)?;
        station.library.take_sample(class, part_id, &sample)?;
        let settling = station.library.settling(class.0)?;
        station.matcher.snapshot_mut().guidance.settlings.insert(class.0, settling);
        Ok(())
    })
}

/// If this is cut short, the class's next part tries again.
fn settle(shared: &Shared, class_id: i64) -> Result<()> {
    if shared.matcher.snapshot().guidance.settling(class_id).and_then(|settling| settling.due()).is_none() {
        return Ok(());
    }
    // The work is long, and a changeover must not wait for it.
    let library = Library::open_existing(&shared.folder)?;
    let as_of = library_tasks::change(shared, ORIGIN, |station| station.library.last_change())?;
    let Some(stage) = shared.matcher.next_stage(&library, class_id)? else { return Ok(()) };
    let why = match stage.is_view_odd {
        true => "it passed, like the parts around it, but they are unlike what the class was taught",
        false => "it passed, but is unlike the other parts that its class has settled on",
    };
    shared.recorder.flush(shared);
    let reconsidered = shared.recorder.with_history(shared, |history| {
        stage.for_review.iter().try_for_each(|(part_id, view)| history.reconsider(*part_id, view, why))
    });
    let class = library_tasks::change(shared, ORIGIN, |station| {
        library_tasks::require_unlocked(shared)?;
        station.library.settle(class_id, stage.parts, stage.is_view_odd, as_of)
    })?;
    if !stage.is_view_odd {
        // A history that takes no pictures must not keep the limits wide.
        let set_aside = reconsidered.map_or(0, |()| stage.for_review.len());
        shared.tell(Teaching::Settled { class: class.name, parts: stage.parts, set_aside });
    }
    Ok(())
}
