//! A station's commands.

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use super::{
    ButtonGesture, Event, Live, Replay, ReplayCommand, Status, belt, following, recorder,
    shared::{Shared, lock},
    triggers,
};
use crate::{
    base::{Error, Fault, HeatMap, Result},
    recognise::{CalibrateOptions, CalibrationReport, Forecast, LookAlike, RescaleOptions, Rescaling, Station},
    settings::{Settings, TriggerMode},
    store::{
        history::{History, Record, Selection},
        library::{BeltInfo, Geometry, Library, Setup, View, backup},
    },
};

/// Commands a station from any thread. None holds up inspection, but those marked *blocking* wait for the disk.
#[derive(Clone)]
pub struct Handle {
    pub(super) shared: Arc<Shared>,
    pub(super) origin: &'static str,
}

impl Handle {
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

    /// The data folder.
    pub fn folder(&self) -> &Path {
        &self.shared.folder
    }

    /// The present state.
    pub fn status(&self) -> Status {
        self.shared.status()
    }

    /// When inspection last went round its loop, which it does during a fault too. It is for a watchdog.
    pub fn last_heard(&self) -> Instant {
        *lock(&self.shared.heard)
    }

    /// The latest frame and its parts. There is none while the camera gives none.
    pub fn live(&self) -> Option<Arc<Live>> {
        self.shared.state().live.clone()
    }

    /// From now on, [`Self::part`] has the latest parts.
    pub fn keep_latest_parts(&self) {
        self.shared.latest.is_wanted.store(true, Ordering::Relaxed);
    }

    /// A frame that shows only the part with this id, which is its track there.
    pub fn part(&self, part_id: u64) -> Result<Arc<Live>> {
        self.shared.latest.find(part_id).ok_or(Error::NoSuchId { noun: "recent part", id: part_id as i64 })
    }

    /// The heat map of one of the latest rejects, by its verdict's number.
    pub fn heat_map(&self, number: u64) -> Result<Arc<HeatMap>> {
        let found = self.shared.state().heat_maps.get(&number).cloned();
        found.ok_or(Error::NoSuchId { noun: "heat map", id: number as i64 })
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

    /// One step of a gesture on a stand-in that tells its gestures apart itself, as one on a slow link must.
    pub fn gesture(&self, step: ButtonGesture) -> Result<()> {
        lock(&self.shared.stand_in).obey(step, Instant::now())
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
        following::follow(&self.shared, &mut station);
        read(&station.library)
    }

    /// Changes the library, unless teaching is locked. The next verdict follows the change. *Blocking*.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Library) -> Result<T>) -> Result<T> {
        self.tune(|station| edit(&mut station.library))
    }

    /// Asks what only the model can tell, even while teaching is locked. *Blocking*; teaching waits meanwhile.
    pub fn survey<T>(&self, survey: impl FnOnce(&mut Station) -> Result<T>) -> Result<T> {
        following::change(&self.shared, self.origin, survey)
    }

    /// Draws on a class or keeps a bad part, unless teaching is locked. The next verdict follows that. *Blocking*.
    pub fn amend<T>(&self, amend: impl FnOnce(&mut Station) -> Result<T>) -> Result<T> {
        self.tune(amend).inspect(|_| following::note_change(&self.shared))
    }

    /// The files that [`Firmware::set_files`](super::Firmware::set_files) has named, as they are now. *Blocking*.
    pub fn setup(&self) -> Setup {
        let files = lock(&self.shared.files).clone();
        Setup::read(&files)
    }

    /// Writes the library and [`Self::setup`] to one file. *Blocking*; teaching waits meanwhile.
    pub fn backup(&self, file: &Path) -> Result<()> {
        let setup = self.setup();
        self.read(|library| backup::write(library, file, &setup))
    }

    /// What would follow if a part in a frame were taught as the class with this id, or as a new one. *Blocking*.
    pub fn forecast(&self, live: &Live, track: u64, class_id: Option<i64>) -> Result<Forecast> {
        self.forecast_view(&live.view(track, &self.shared.matcher)?, class_id)
    }

    pub(super) fn forecast_view(&self, view: &View, class_id: Option<i64>) -> Result<Forecast> {
        // With the station held, as for a look-alike.
        self.read(|library| {
            class_id.map(|id| library.class(id)).transpose()?;
            self.shared.matcher.forecast(view, class_id)
        })
    }

    /// The other class that is most like this one. *Blocking*.
    pub fn look_alike(&self, class_id: i64) -> Option<LookAlike> {
        // With the station held, no writer can queue behind this long read and hold up inspection.
        let station = lock(&self.shared.station);
        let snapshot = station.matcher.snapshot();
        snapshot.gallery.look_alike(class_id, station.matcher.rule(&snapshot))
    }

    /// [`CalibrateOptions::calibrate`] on the views. *Blocking*; teaching waits meanwhile.
    pub fn calibrate(&self, options: CalibrateOptions) -> Result<CalibrationReport> {
        let calibrate = |station: &mut Station| options.calibrate(station, None);
        if options.dry_run { self.survey(calibrate) } else { self.tune(calibrate) }
    }

    /// [`RescaleOptions::rescale`] from a part in a frame, which is of the class with this id. *Blocking*.
    pub fn rescale(&self, live: &Live, track: u64, class_id: i64, options: &RescaleOptions) -> Result<Rescaling> {
        let (picture, part) = live.whole_part(track)?;
        let geometry = Geometry::new(live.frame.dimensions(), live.frame.camera.clone());
        let parts = [self.shared.matcher.measure(&picture, &part)?];
        let rescale = |station: &mut Station| options.rescale_from(station, class_id, &parts, Some(&geometry));
        if options.dry_run { self.survey(rescale) } else { self.tune(rescale) }
    }

    pub(super) fn tune<T>(&self, tune: impl FnOnce(&mut Station) -> Result<T>) -> Result<T> {
        following::change_unless_locked(&self.shared, self.origin, tune)
    }

    /// Reads the history, up to the latest verdict. *Blocking*; recording waits meanwhile, so read a page at a time.
    pub fn history<T>(&self, read: impl FnOnce(&History) -> Result<T>) -> Result<T> {
        recorder::flush(&self.shared);
        recorder::with_history(&self.shared, |history| read(history))
    }

    /// [`History::records`], without the ids that a restore has since given to other classes and views. *Blocking*.
    pub fn records(&self, selection: Selection, before: Option<i64>, limit: u32) -> Result<Vec<Record>> {
        let mut records = self.history(|history| history.records(selection, before, limit))?;
        self.drop_reused_ids(&mut records);
        Ok(records)
    }

    pub(super) fn drop_reused_ids<'a>(&self, records: impl IntoIterator<Item = &'a mut Record>) {
        following::follow(&self.shared, &mut lock(&self.shared.station));
        let snapshot = self.shared.matcher.snapshot();
        records.into_iter().for_each(|record| record.drop_reused_ids(&snapshot.class_marks, &snapshot.captures));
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
