//! The library's thread: it teaches for the button, embeds a run's parts, settles classes, and looks for other programs'
//! changes and for damage.

use std::{
    sync::{
        atomic::Ordering,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use super::{
    Handle, Purpose, Teaching, following, settling,
    shared::{Shared, lock},
};
use crate::{
    base::{Error, Fault, Result, Verdict},
    recognise::{Enrolment, recogniser::Recognised},
    store::library::{Library, Target, View, fingerprints},
};

/// How often it looks for other programs' changes. Looking writes nothing.
const POLL_TIME: Duration = Duration::from_millis(200);
const RECHECK_TIME: Duration = Duration::from_secs(30);
/// After this, a teaching is part of the line, and three presses must not make the station forget it.
const UNDO_TIME: Duration = Duration::from_secs(600);
const MAX_VIEWS_OF_A_HOLD: usize = 16;
pub(super) const BUTTON: &str = "button";

pub(super) enum Job {
    Teach { view: View, is_held: bool },
    AddView(View),
    Undo,
    BeginRun,
    FinishRun,
    DismissSizes,
}

/// The class that a hold adds views to, how many it has added, and the id of the first. All show one part.
struct Hold {
    class_id: i64,
    views: usize,
    first: Option<i64>,
}

pub(super) fn run(button: &Handle, jobs: &Receiver<Job>) {
    let shared = &*button.shared;
    let (mut hold, mut unprepared, mut has_embedded) = (None, Vec::new(), false);
    note_fingerprints(shared);
    // A recording is in no danger of running for months on a decaying card.
    let mut next_check = shared.is_live.then(Instant::now);
    while !shared.is_stopping() {
        let is_idle = !has_embedded && unprepared.is_empty() && lock(&shared.offers).is_empty();
        match jobs.recv_timeout(if is_idle { POLL_TIME } else { Duration::ZERO }) {
            Ok(job) => match work(button, job, &mut hold) {
                Ok(Some(teaching)) => shared.tell(teaching),
                Ok(None) => {}
                Err(error) => {
                    hold = None;
                    shared.tell(following::refusal(&error));
                }
            },
            Err(RecvTimeoutError::Timeout) => {
                following::follow(shared, &mut lock(&shared.station));
                settling::work(shared);
                let has_lost_one = shared.matcher.patterns.has_lost_one.swap(false, Ordering::SeqCst);
                if shared.has_new_classes.swap(false, Ordering::SeqCst) || has_lost_one {
                    note_fingerprints(shared);
                    unprepared = shared.matcher.unprepared_classes();
                }
                unprepared.pop().inspect(|recipe| shared.matcher.patterns.prepare(recipe, &shared.matcher.model));
                has_embedded = button.embed_next_of_run().is_some();
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if next_check.is_some_and(|due| Instant::now() >= due) {
            let finding = Library::open_existing(&shared.folder).and_then(|library| library.check()).err();
            next_check = finding.as_ref().map(|_| Instant::now() + RECHECK_TIME);
            // A library that is gone has a fault of its own.
            let damage = finding.filter(|error| !matches!(error, Error::File { .. }));
            shared.set_fault(Fault::LibraryDamaged, damage.map(|error| error.to_string()));
        }
    }
}

/// A library that cannot be read has a fault of its own.
fn note_fingerprints(shared: &Shared) {
    let fingerprints = Library::open_existing(&shared.folder).and_then(|library| fingerprints::by_name(&library));
    shared.state().fingerprints = fingerprints.unwrap_or_default().into();
}

/// Returns what the lamps should tell, beyond a taught view, which tells itself.
fn work(button: &Handle, job: Job, hold: &mut Option<Hold>) -> Result<Option<Teaching>> {
    let shared = &*button.shared;
    let (view, is_first, is_held) = match job {
        Job::DismissSizes => return button.dismiss_sizes().map(|()| None),
        Job::Undo => return undo(shared).map(Some),
        Job::BeginRun => return button.begin_run(Purpose::TeachNew { name: None }).map(|()| None),
        // With no screen to say what is missing, a run that is refused ends too.
        Job::FinishRun => {
            let outcome = button.finish_run_by_button();
            button.cancel_run();
            return outcome;
        }
        Job::Teach { view, is_held } => (view, true, is_held),
        Job::AddView(view) => (view, false, true),
    };
    hold.take_if(|hold| is_first || hold.views >= MAX_VIEWS_OF_A_HOLD);
    if !is_first && hold.is_none() {
        return Ok(None);
    }
    following::change_unless_locked(shared, BUTTON, |station| {
        let features = station.embed_view(&view)?;
        let Recognised { decision, is_plainly_known: is_plain, .. } =
            station.matcher.recognise_measured(&view, &features)?;
        let known_as = decision.nearest_id.filter(|_| decision.verdict != Verdict::Unfamiliar);
        let is_redundant = is_plain && decision.difference < Some(0.5);
        let target = match (hold.as_ref(), known_as) {
            (None, None) => Target::New { name: None, accept: true },
            (None, Some(class_id)) => {
                // What only just passes may be a look-alike, whose views would teach the class to pass its like.
                *hold = (is_held && is_plain).then_some(Hold { class_id, views: 0, first: None });
                return Ok(Some(Teaching::Known { class: decision.nearest.unwrap_or_default() }));
            }
            (Some(hold), Some(class_id))
                if class_id != hold.class_id || decision.verdict == Verdict::Ambiguous || is_redundant =>
            {
                return Ok(None);
            }
            (Some(hold), _) => Target::Existing(hold.class_id),
        };
        let enrolment =
            station.add_view(&target, &view, features, hold.as_ref().and_then(|hold| hold.first), Vec::new())?;
        let hold = hold.get_or_insert(Hold { class_id: enrolment.class.id, views: 0, first: None });
        let Enrolment { class, view_id, warnings, .. } = &enrolment;
        following::acknowledge(shared, class, &[*view_id], warnings, hold.views > 0);
        hold.views += 1;
        hold.first.get_or_insert(enrolment.view_id);
        Ok(None)
    })
}

fn undo(shared: &Shared) -> Result<Teaching> {
    following::change_unless_locked(shared, BUTTON, |station| {
        let mut undoable = lock(&shared.undoable);
        let last = undoable.as_ref().filter(|last| last.at.elapsed() < UNDO_TIME);
        let last = last.ok_or_else(|| Error::Refused("there is no recent teaching to undo".to_owned()))?;
        let class = match last.run {
            Some(run) => {
                station.library.class(last.class_id).and_then(|class| station.library.undo(run).map(|()| class))?
            }
            None => station.library.undo_views(last.class_id, &last.views)?,
        };
        *undoable = None;
        Ok(Teaching::Undone { class: class.name })
    })
}
