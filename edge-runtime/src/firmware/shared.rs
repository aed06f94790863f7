//! What the threads share. Only `station` and the recorder's file are ever held for long,
//! and neither inspection nor the panel waits for them on a live line.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc::Sender,
    },
    time::{Duration, Instant},
};

use super::{
    ActiveFault, Counters, Counts, Event, Inspection, Live, Lock, Rejection, RunStatus, SettlingClass, Status,
    Teaching, belt, handle::TeachRequest, latest::Latest, library_tasks::Undoable, recorder::Recorder,
    rejects::Rejects, replay::Player, settling::Settler, stand_in::StandIn, triggers::Triggers,
};
pub(super) use crate::base::threads::lock;
use crate::{
    base::{Fault, HeatMap},
    device::{
        panel::{Lamps, Pins, Pulses},
        source::Source,
    },
    recognise::{Enrolment, Station, groups::Sorter, matcher::Matcher},
    settings::{Settings, Tuning},
    store::{
        history::Transition,
        library::{Listing, STAGES, SettlingState, SetupFiles},
    },
};

pub(super) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

pub(super) struct Shared {
    pub settings: Settings,
    pub folder: PathBuf,
    pub source_name: String,
    /// A recording can wait for the disk; a line cannot.
    pub is_live: bool,
    pub may_be_camera: bool,
    /// The camera's.
    pub latency: Duration,
    /// Only a replay has one.
    pub player: Option<Player>,
    pub station: Mutex<Station>,
    pub matcher: Matcher,
    /// The library as inspection knows it.
    pub loaded: Mutex<Listing>,
    pub files: Mutex<SetupFiles>,
    pub undoable: Mutex<Option<Undoable>>,
    /// Held for a whole answer, so that two people cannot both teach one picture.
    pub review_turn: Mutex<()>,
    pub sorter: Mutex<Sorter>,
    /// The latest teachings from live frames. It is held for a whole one.
    pub taught: Mutex<VecDeque<(TeachRequest, Enrolment)>>,
    pub latest: Latest,
    pub stand_in: Mutex<StandIn>,
    pub state: Mutex<State>,
    pub pulses: Mutex<Pulses>,
    pub triggers: Mutex<Triggers>,
    pub belt_requests: Sender<belt::Request>,
    pub verdict_turn: Mutex<()>,
    /// How many have been asked for, and are still to take effect.
    pub changeovers: AtomicUsize,
    pub recorder: Recorder,
    pub settler: Settler,
    pub listeners: Mutex<Vec<Listener>>,
    pub is_stand_in_pressed: AtomicBool,
    /// Whether some class may have changed since the patterns were last made.
    pub has_new_classes: AtomicBool,
    pub is_stopping: AtomicBool,
}

pub(super) struct State {
    pub counters: Counters,
    pub counts: Counts,
    /// The number of the last verdict before they were reset.
    counted_after: u64,
    faults: BTreeMap<Fault, String>,
    pub has_frames: bool,
    pub is_key_locked: bool,
    /// Whether parts have moved since the encoder's last count.
    pub is_encoder_still: bool,
    pub fingerprints: Arc<BTreeMap<String, String>>,
    /// When inspection last went round its loop.
    pub heard: Instant,
    pub teaching: Option<(Teaching, Instant)>,
    pub last: Option<Inspection>,
    /// Those of the latest rejects, by their verdicts' numbers.
    pub heat_maps: BTreeMap<u64, Arc<HeatMap>>,
    pub live: Option<Arc<Live>>,
    pub rejects: Rejects,
    /// It may have lapsed.
    pub run: Option<RunStatus>,
    /// The class of the latest known part and when that came, if the class wanted it.
    pub settling: Option<(i64, Instant)>,
}

impl State {
    /// Returns what they were.
    pub fn reset_counts(&mut self) -> Counts {
        self.counted_after = self.counters.passed + self.counters.rejected;
        mem::replace(&mut self.counts, Counts::from_now())
    }

    pub fn count(&mut self, reason: Option<Rejection>) {
        let Self { counters, counts, .. } = self;
        match reason {
            Some(reason) => {
                (counters.rejected, counts.rejected) = (counters.rejected + 1, counts.rejected + 1);
                *counters.rejections.entry(reason).or_default() += 1;
            }
            None => (counters.passed, counts.passed) = (counters.passed + 1, counts.passed + 1),
        }
    }

    /// Moves the pass with this number to the rejects.
    pub fn count_overruled(&mut self, number: u64) {
        let Self { counters: all, counts: recent, .. } = self;
        (all.passed, all.rejected, all.overruled) = (all.passed - 1, all.rejected + 1, all.overruled + 1);
        *all.rejections.entry(Rejection::Overruled).or_default() += 1;
        if number > self.counted_after {
            (recent.passed, recent.rejected, recent.overruled) =
                (recent.passed - 1, recent.rejected + 1, recent.overruled + 1);
        }
    }

    pub fn run(&self) -> Option<&RunStatus> {
        self.run.as_ref().filter(|run| !run.has_lapsed())
    }

    pub fn stopping_fault(&self) -> Option<Fault> {
        self.faults.keys().copied().find(|fault| fault.stops_inspection())
    }

    pub fn has_fault(&self, fault: Fault) -> bool {
        self.faults.contains_key(&fault)
    }

    pub fn is_ready(&self) -> bool {
        self.has_frames && self.stopping_fault().is_none()
    }

    /// What the lamps tell, if anything, and how.
    pub fn lamps(&self, now: Instant) -> (Option<&Teaching>, Lamps) {
        let told = self
            .teaching
            .as_ref()
            .and_then(|(teaching, since)| Some((teaching, teaching.signal().lamps(now - *since)?)));
        let run_time = self.run().filter(|run| run.teaches()).map(|run| run.age(now));
        let settling_time = self.settling.map(|(_, since)| now.saturating_duration_since(since));
        told.map_or((None, Lamps::idle(self.is_ready(), run_time, settling_time)), |(teaching, lamps)| {
            (Some(teaching), lamps)
        })
    }
}

impl Shared {
    pub fn new(
        station: Station,
        settings: Settings,
        source: &Source,
        pins: &Pins,
        belt_requests: Sender<belt::Request>,
    ) -> Self {
        let (now, recorder) = (Instant::now(), Recorder::new(station.library.folder()));
        Self {
            folder: station.library.folder().to_owned(),
            source_name: source.name.clone(),
            is_live: source.is_live,
            may_be_camera: source.may_be_camera,
            latency: source.latency(&settings.camera),
            player: source.frame_times.as_ref().map(|times| Player::new(times.len())),
            matcher: station.matcher.clone(),
            loaded: Mutex::new(station.library.listing()),
            station: Mutex::new(station),
            files: Mutex::default(),
            undoable: Mutex::default(),
            review_turn: Mutex::default(),
            sorter: Mutex::default(),
            taught: Mutex::default(),
            latest: Latest::default(),
            stand_in: Mutex::default(),
            state: Mutex::new(State {
                counters: Counters::default(),
                counts: Counts::from_now(),
                counted_after: 0,
                faults: BTreeMap::new(),
                has_frames: false,
                // Until the key has been read.
                is_key_locked: settings.pins.lock.is_some(),
                is_encoder_still: false,
                fingerprints: Arc::default(),
                heard: now,
                teaching: None,
                last: None,
                heat_maps: BTreeMap::new(),
                live: None,
                rejects: Rejects::default(),
                run: None,
                settling: None,
            }),
            pulses: Mutex::new(Pulses::new(&settings, pins, now)),
            triggers: Mutex::default(),
            belt_requests,
            verdict_turn: Mutex::default(),
            changeovers: AtomicUsize::new(0),
            recorder,
            settler: Settler::default(),
            listeners: Mutex::default(),
            is_stand_in_pressed: AtomicBool::new(false),
            has_new_classes: AtomicBool::new(false),
            is_stopping: AtomicBool::new(false),
            settings,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }

    /// The active program's values, and the settings file's where it has none.
    pub fn tuning(&self) -> Tuning {
        self.matcher.tuning(&self.matcher.snapshot())
    }

    pub fn teaching_lock(&self) -> Option<Lock> {
        let is_key_locked = self.state().is_key_locked;
        let locks = [
            (Lock::Setting, self.settings.teaching.locked),
            (Lock::Key, is_key_locked),
            (Lock::Switch, self.matcher.snapshot().switches().is_locked),
        ];
        locks.into_iter().find_map(|(lock, is_on)| is_on.then_some(lock))
    }

    /// Calls the listeners with no lock of the state held, so that they may ask for the status.
    pub fn announce(&self, event: &Event) {
        let listeners = lock(&self.listeners).clone();
        listeners.iter().for_each(|listener| listener(event));
    }

    pub fn tell(&self, teaching: Teaching) {
        self.state().teaching = Some((teaching.clone(), Instant::now()));
        self.announce(&Event::Teaching(teaching));
    }

    /// Raises a fault with its detail, or clears it with `None`. Only a change is announced.
    pub fn set_fault(&self, fault: Fault, detail: Option<String>) {
        self.change_readiness(|state| match detail {
            Some(detail) => state.faults.insert(fault, detail.clone()).is_none().then(|| {
                *state.counters.fault_counts.entry(fault).or_default() += 1;
                Event::Fault(ActiveFault::new(fault, detail))
            }),
            None => state.faults.remove(&fault).map(|_| Event::Cleared { fault }),
        });
    }

    pub fn set_has_frames(&self, has_frames: bool) {
        self.change_readiness(|state| {
            state.has_frames = has_frames;
            None
        });
    }

    fn change_readiness(&self, change: impl FnOnce(&mut State) -> Option<Event>) {
        let mut state = self.state();
        let (was_ready, event, ready) = (state.is_ready(), change(&mut state), state.is_ready());
        // Under the lock, so that the history has them in their true order.
        let transition = match &event {
            Some(Event::Fault(raised)) => Some(Transition::Fault(raised.fault, raised.detail.clone())),
            Some(Event::Cleared { fault }) => Some(Transition::Cleared(*fault)),
            _ => None,
        };
        let transitions = transition.into_iter().chain((ready != was_ready).then_some(Transition::Ready(ready)));
        transitions.for_each(|transition| self.recorder.note_transition(transition));
        drop(state);
        event
            .into_iter()
            .chain((ready != was_ready).then_some(Event::Ready { ready }))
            .for_each(|event| self.announce(&event));
    }

    pub fn status(&self) -> Status {
        let teaching_lock = self.teaching_lock();
        let latest = self.state().settling.filter(|_| teaching_lock.is_none());
        let snapshot = self.matcher.snapshot();
        let (threshold, threshold_source) = self.matcher.threshold_and_source(&snapshot);
        let (program, max_turn) = (snapshot.switches().program.clone(), self.matcher.rule(&snapshot).max_turn);
        let Tuning { region, size_tolerance, smallest_part, largest_part, masks, whole, parts, .. } =
            self.matcher.tuning(&snapshot);
        let (learnt_belt, lot) = (snapshot.switches().belt.info, snapshot.switches().lot.clone());
        let (mm_per_pixel, margin) =
            (snapshot.scale.map(|scale| scale.mm_per_pixel), self.matcher.rule(&snapshot).margin);
        let settling = latest.and_then(|(id, _)| {
            let settling =
                snapshot.guidance.settling(id).filter(|settling| settling.state == SettlingState::Settling)?;
            Some(SettlingClass { id, name: snapshot.gallery.name(id)?.to_owned(), settling, needed: STAGES[0] })
        });
        drop(snapshot);
        let state = self.state();
        let (teaching, lamps) = state.lamps(Instant::now());
        Status {
            source: self.source_name.clone(),
            ready: state.is_ready(),
            faults: state.faults.iter().map(|(&fault, detail)| ActiveFault::new(fault, detail.clone())).collect(),
            counters: state.counters.clone(),
            counts: state.counts,
            lot,
            program,
            threshold,
            threshold_source,
            max_turn,
            size_tolerance,
            region,
            masks: masks.unwrap_or_default(),
            smallest_part,
            largest_part,
            learnt_belt,
            whole: whole == Some(true),
            parts,
            can_look_closely: self.matcher.model.can_look_closely(),
            margin,
            settling,
            mm_per_pixel,
            run: state.run().cloned(),
            trigger_mode: self.settings.trigger.mode,
            lock: teaching_lock,
            lamps,
            teaching: teaching.cloned(),
            last: state.last.clone(),
            fingerprints: state.fingerprints.clone(),
        }
    }
}
