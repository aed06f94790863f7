//! A station's commands.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use serde::Serialize;

use super::{
    Event, Live, Replay, ReplayCommand, Status, belt, library_tasks, live,
    shared::{Shared, lock},
    triggers,
};
use crate::{
    base::{Error, Fault, Result},
    recognise::{CalibrateOptions, CalibrationReport, Enrolment, RescaleOptions, Rescaling, Station},
    settings::{Settings, TriggerMode},
    store::{
        history::{History, NOT_A_PART, Record, Selection},
        library::{BeltInfo, Geometry, Library, Target, View},
    },
    vision::{quality, quality::Warning},
};

/// What a picture shows, in a technician's judgement.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Review {
    /// The class with this id, which gains a view.
    Class(i64),
    /// A class that is not in the library yet.
    NewClass {
        /// Without one, it is named `part-` and a number.
        name: Option<String>,
        /// Whether the active program is to pass it. Program 0 passes every class, and so refuses `false`.
        accept: bool,
    },
    /// What the station said that it shows. Nothing is taught.
    Confirmed,
    /// A mark on the belt. The program that is active ignores such things from now on.
    NotAPart,
}

/// The other class that is most like a class.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LookAlike {
    /// Its id.
    pub id: i64,
    /// Its name.
    pub name: String,
    /// The best score of any view against it.
    pub score: f64,
    /// Whether that reaches the threshold, or nearly.
    pub close: bool,
}

/// Commands a station from any thread. None holds up inspection, but those marked *blocking* wait for the disk.
#[derive(Clone)]
pub struct Handle {
    shared: Arc<Shared>,
    origin: &'static str,
}

impl Handle {
    pub(super) fn new(shared: Arc<Shared>, origin: &'static str) -> Self {
        Self { shared, origin }
    }

    /// Adds a listener for as long as the station lives. The station's own threads call it, so it must never wait:
    /// it should hand the event to a bounded queue, and count what does not fit. Calling [`Self::trigger`] or anything
    /// *blocking* from it can deadlock. Verdicts arrive in order. Faults come from several threads and may not,
    /// so mirror [`Self::status`] and not the events.
    pub fn listen(&self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        lock(&self.shared.listeners).push(Arc::new(listener));
    }

    /// The settings that it was started with.
    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The present state.
    pub fn status(&self) -> Status {
        self.shared.status()
    }

    /// When inspection last went round its loop, which it does during a fault too. It is for a watchdog.
    pub fn last_heard(&self) -> Instant {
        self.shared.state().heard
    }

    /// The latest frame and its parts. There is none while the camera gives none.
    pub fn live(&self) -> Option<Arc<Live>> {
        self.shared.state().live.clone()
    }

    /// Asks for a verdict once `trigger.delay_ms` is over, and returns the trigger's number. Exactly one verdict will carry it,
    /// and may be announced before this returns. It is refused in picture mode, where each part has its verdict.
    pub fn trigger(&self) -> Result<u64> {
        if self.shared.settings.trigger.mode == TriggerMode::Picture {
            return Err(Error::Refused("trigger.mode is \"picture\", so the station takes no triggers".to_owned()));
        }
        triggers::request(&self.shared, Instant::now())
    }

    /// Where the replay stands, if the source is [replayed](crate::source::Source::replayed).
    pub fn replay(&self) -> Option<Replay> {
        self.shared.player.as_ref().map(|player| player.state())
    }

    /// Pauses, steps, loops or rewinds the replay. Any other source refuses.
    pub fn control_replay(&self, command: ReplayCommand) -> Result<()> {
        let refusal = || Error::Refused("the station is not replaying a recording".to_owned());
        self.shared.player.as_ref().map(|player| player.obey(command)).ok_or_else(refusal)
    }

    /// Presses or releases a stand-in for the button. The gestures are the real button's.
    pub fn set_button(&self, is_pressed: bool) {
        self.shared.is_stand_in_pressed.store(is_pressed, Ordering::SeqCst);
    }

    /// Raises a front end's own fault with its detail, or clears it with `None`.
    #[doc(hidden)]
    pub fn set_fault(&self, fault: Fault, detail: Option<String>) {
        self.shared.set_fault(fault, detail);
    }

    /// Makes [`Firmware::run`](super::Firmware::run) return.
    pub fn stop(&self) {
        self.shared.is_stopping.store(true, Ordering::SeqCst);
    }

    /// Reads the library. *Blocking*; teaching waits meanwhile.
    pub fn read<T>(&self, read: impl FnOnce(&Library) -> Result<T>) -> Result<T> {
        let mut station = lock(&self.shared.station);
        library_tasks::follow(&self.shared, &mut station);
        read(&station.library)
    }

    /// Changes the library, unless teaching is locked. The next verdict follows the change. *Blocking*.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Library) -> Result<T>) -> Result<T> {
        self.tune(false, |station| edit(&mut station.library))
    }

    /// Makes a program the active one, even while teaching is locked. *Blocking*.
    pub fn switch_program(&self, id: i64) -> Result<()> {
        library_tasks::change(&self.shared, self.origin, |station| station.library.switch_program(id))
    }

    /// Sets the stored switch that locks teaching. The key and the settings file lock whatever it says. *Blocking*.
    pub fn set_locked(&self, is_locked: bool) -> Result<()> {
        library_tasks::change(&self.shared, self.origin, |station| station.library.set_locked(is_locked))
    }

    /// Teaches the part that has this track number in a frame, which need not be the latest. *Blocking*.
    pub fn teach(&self, live: &Live, track: u64, shows: Review) -> Result<Enrolment> {
        let target = shows.target().ok_or_else(|| Error::Refused("name the class to teach".to_owned()))?;
        let (picture, part) = live.whole_part(track)?;
        let view = live.scene.cut_view(&picture, &part, &self.shared.matcher);
        let warnings: Vec<Warning> = quality::check(&picture, &part).into_iter().collect();
        library_tasks::teach(&self.shared, self.origin, &target, &view, warnings)
    }

    /// The other class that is most like this one. *Blocking*.
    pub fn look_alike(&self, class_id: i64) -> Option<LookAlike> {
        // With the station held, no writer can queue behind this long read and hold up inspection.
        let station = lock(&self.shared.station);
        let snapshot = station.matcher.snapshot();
        let rule = station.matcher.rule(&snapshot);
        let (id, name, score) = snapshot.gallery.look_alike(class_id, rule)?;
        Some(LookAlike { id, name, score, close: quality::is_look_alike(score, rule.scale.threshold) })
    }

    /// [`Station::calibrate`] on the views. *Blocking*; teaching waits meanwhile.
    pub fn calibrate(&self, options: CalibrateOptions) -> Result<CalibrationReport> {
        self.tune(options.dry_run, |station| station.calibrate(None, options))
    }

    /// [`Station::rescale`] from a part in a frame, which is of the class with this id. *Blocking*.
    pub fn rescale(&self, live: &Live, track: u64, class_id: i64, options: &RescaleOptions) -> Result<Rescaling> {
        let (picture, part) = live.whole_part(track)?;
        let geometry = Geometry::new(live.frame.dimensions(), live.frame.camera.clone());
        let parts = [self.shared.matcher.measure(&picture, &part)?];
        self.tune(options.dry_run, |station| station.rescale_from(class_id, &parts, Some(&geometry), options))
    }

    fn tune<T>(&self, is_dry_run: bool, tune: impl FnOnce(&mut Station) -> Result<T>) -> Result<T> {
        library_tasks::change(&self.shared, self.origin, |station| {
            if !is_dry_run {
                library_tasks::require_unlocked(&self.shared)?;
            }
            tune(station)
        })
    }

    /// Reads the history, up to the latest verdict. *Blocking*; recording waits meanwhile, so read a page at a time.
    pub fn history<T>(&self, read: impl FnOnce(&History) -> Result<T>) -> Result<T> {
        self.shared.recorder.flush(&self.shared);
        self.shared.recorder.with_history(&self.shared, |history| read(history))
    }

    /// [`History::records`], without the ids that a restore has since given to other classes and views. *Blocking*.
    pub fn records(&self, selection: Selection, before: Option<i64>, limit: u32) -> Result<Vec<Record>> {
        let mut records = self.history(|history| history.records(selection, before, limit))?;
        library_tasks::follow(&self.shared, &mut lock(&self.shared.station));
        let snapshot = self.shared.matcher.snapshot();
        records.iter_mut().for_each(|record| record.drop_reused_ids(&snapshot.class_marks, &snapshot.captures));
        Ok(records)
    }

    /// Says what a record's picture shows, and returns the view if that taught one. *Blocking*.
    pub fn review(&self, record: i64, shows: Review) -> Result<Option<Enrolment>> {
        self.shared.recorder.flush(&self.shared);
        self.shared.recorder.with_history(&self.shared, |history| {
            let view = history.untaught_view(record)?;
            if shows == Review::NotAPart {
                return self.add_mark(history, record, &view).map(|()| None);
            }
            // A long bolt that is cut off would teach a short one.
            if view.is_cut_off && shows != Review::Confirmed {
                return Err(live::cut_off());
            }
            let warnings = Vec::from_iter(quality::check(&view.close_up, &view.part()));
            let teach = |target| library_tasks::teach(&self.shared, self.origin, &target, &view, warnings);
            let enrolment = shows.target().map(teach).transpose()?;
            let marked = |id| (id, self.shared.matcher.snapshot().class_marks.get(&id).copied().unwrap_or_default());
            let review = if enrolment.is_some() { "taught" } else { "confirmed" };
            match (
                history.mark_reviewed(record, review, enrolment.as_ref().map(|taught| marked(taught.class.id))),
                enrolment,
            ) {
                (Err(error), None) => Err(error),
                // The view is taught, and saying otherwise would be worse than a record that stays unmarked.
                (_, enrolment) => Ok(enrolment),
            }
        })
    }

    fn add_mark(&self, history: &mut History, record: i64, view: &View) -> Result<()> {
        let (mark, close_up) = (history.belt_mark(record)?, history.picture(record)?);
        self.tune(false, |station| {
            let features = station.embed_view(view)?.upright(&station.matcher.model.metadata().head);
            let found = station.matcher.decide(&[vec![features]]);
            if let Some(part) = found.parts.into_iter().find(|part| part.is_like_a_class) {
                let class = part.decision.nearest.unwrap_or_default();
                return Err(Error::Refused(format!("that is like {class:?}, so it cannot be ignored")));
            }
            station.library.add_mark(found.program, &mark, &close_up)
        })?;
        // The mark is stored, and saying otherwise would be worse than a record that stays unmarked.
        history.mark_reviewed(record, NOT_A_PART, None).ok();
        Ok(())
    }

    /// Begins to learn the empty belt for the active program. Until that ends, the station has the fault
    /// [`Fault::LearningBelt`], and nothing passes.
    pub fn start_learning_belt(&self) -> Result<()> {
        belt::start_learning(&self.shared, None)
    }

    /// Ends learning, and stores the belt unless something like a class was on it. *Blocking*.
    pub fn finish_learning_belt(&self) -> Result<BeltInfo> {
        belt::save(&self.shared, self.origin, &belt::stop_learning(&self.shared)?)
    }

    /// Ends learning, and keeps the belt that was known before. *Blocking*.
    pub fn cancel_learning_belt(&self) -> Result<()> {
        belt::stop_learning(&self.shared).map(|outcome| drop(outcome.recv()))
    }
}

impl Review {
    fn target(self) -> Option<Target> {
        match self {
            Self::Class(id) => Some(Target::Existing(id)),
            Self::NewClass { name, accept } => Some(Target::New { name, accept }),
            Self::Confirmed | Self::NotAPart => None,
        }
    }
}
