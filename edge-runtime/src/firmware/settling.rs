//! Taking the parts that pass as samples of their class, away from the inspection thread.

use super::{
    Teaching, following, recorder,
    shared::{Shared, lock},
    state::Offer,
};
use crate::{
    base::Result,
    store::library::{Library, Sample, settling},
};

/// Each holds a picture at the source's resolution. More parts will come, so those beyond it are not missed.
const MAX_WAITING: usize = 4;
const ORIGIN: &str = "settling";

/// A replay shows the same parts again, and a run's parts are a person's to speak for.
pub(super) fn is_allowed(shared: &Shared) -> bool {
    shared.player.is_none() && shared.teaching_lock().is_none() && shared.state().run().is_none()
}

pub(super) fn offer(shared: &Shared, offer: Offer) {
    let mut waiting = lock(&shared.offers);
    if waiting.len() < MAX_WAITING {
        waiting.push_back(offer);
    }
}

/// Stores the parts that wait, and settles their classes where that is due. A disk that fails raises its own warning.
pub(super) fn work(shared: &Shared) {
    let _turn = lock(&shared.settling_turn);
    while let Some(offer) = { lock(&shared.offers).pop_front() } {
        let class_id = offer.class.0;
        store(shared, offer).and_then(|()| settle(shared, class_id)).ok();
    }
}

fn store(shared: &Shared, Offer { class, part_id, view }: Offer) -> Result<()> {
    let sample = Sample::of(view).0;
    following::change_unless_locked(shared, ORIGIN, |station| {
        settling::take_sample(&mut station.library, class, part_id, &sample)?;
        let settling = settling::of_class(&station.library, class.0)?;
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
    let as_of = following::change(shared, ORIGIN, |station| station.library.last_change())?;
    let Some(stage) = shared.matcher.next_stage(&library, class_id)? else { return Ok(()) };
    let why = match stage.is_view_odd {
        true => "it passed, like the parts around it, but they are unlike what the class was taught",
        false => "it passed, but is unlike the other parts that its class has settled on",
    };
    recorder::flush(shared);
    let reconsidered = recorder::with_history(shared, |history| {
        stage.for_review.iter().try_for_each(|(part_id, view)| history.reconsider(*part_id, view, why))
    });
    let class = following::change_unless_locked(shared, ORIGIN, |station| {
        settling::settle(&mut station.library, class_id, stage.parts, stage.is_view_odd, as_of)
    })?;
    if !stage.is_view_odd {
        // A history that takes no pictures must not keep the limits wide.
        let set_aside = reconsidered.map_or(0, |()| stage.for_review.len());
        shared.tell(Teaching::Settled { class: class.name, parts: stage.parts, set_aside });
    }
    Ok(())
}
