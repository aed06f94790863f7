//! What the threads share. Only `station` and `history` are ever held for long,
//! and neither inspection nor the panel waits for them on a live line.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering},
        mpsc::Sender,
    },
    time::{Duration, Instant},
};

use super::{
    Event, SettlingClass, Status, Teaching,
    latest::Latest,
    replay::Player,
    stand_in::StandIn,
    state::{BeltRequest, Memory, Offer, State, Triggers, Undoable},
    unwritten::Unwritten,
};
pub(super) use crate::base::threads::lock;
use crate::{
    base::{ActiveFault, Fault, Lock, now},
    device::{
        panel::{Pins, Pulses},
        source::Source,
    },
    recognise::{Enrolment, Station, gallery::Rule, groups::Sorter, matcher::Matcher, teaching_run::RunPart},
    settings::{Settings, Tuning},
    store::{
        history::{History, Note, Transition},
        library::{Listing, STAGES, SettlingState, SetupFiles, Target},
    },
};

type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// A frame's number, a track in it, and what that was to be taught as.
type TeachRequest = (u64, u64, Target);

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
    /// Those of a teaching run that have been embedded, by their records' ids.
    pub run_parts: Mutex<BTreeMap<i64, RunPart>>,
    pub sorter: Mutex<Sorter>,
    /// The latest teachings from live frames. It is held for a whole one.
    pub taught: Mutex<VecDeque<(TeachRequest, Enrolment)>>,
    pub latest: Latest,
    pub stand_in: Mutex<StandIn>,
    state: Mutex<State>,
    /// When inspection last went round its loop.
    pub heard: Mutex<Instant>,
    pub pulses: Mutex<Pulses>,
    pub triggers: Mutex<Triggers>,
    pub belt_requests: Sender<BeltRequest>,
    pub verdict_turn: Mutex<()>,
    /// How many have been asked for, and are still to take effect.
    pub changeovers: AtomicUsize,
    pub unwritten: Mutex<Unwritten>,
    /// `None` until it is needed, and after a failure.
    pub history: Mutex<Option<History>>,
    /// As it was last written.
    pub memory: Mutex<Option<Memory>>,
    /// A verdict is announced with its id in the history before it is written.
    pub last_record: AtomicI64,
    pub offers: Mutex<VecDeque<Offer>>,
    /// Held while those are stored, so that their order is kept.
    pub settling_turn: Mutex<()>,
    pub listeners: Mutex<Vec<Listener>>,
    pub is_stand_in_pressed: AtomicBool,
    /// Whether some class may have changed since the patterns were last made.
    pub has_new_classes: AtomicBool,
    pub is_stopping: AtomicBool,
}

impl Shared {
    pub fn new(
        station: Station,
        settings: Settings,
        source: &Source,
        pins: &Pins,
        belt_requests: Sender<BeltRequest>,
    ) -> Self {
        let now = Instant::now();
        let last_record = History::open(station.library.folder()).and_then(|history| history.last_id()).unwrap_or(0);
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
            run_parts: Mutex::default(),
            sorter: Mutex::default(),
            taught: Mutex::default(),
            latest: Latest::default(),
            stand_in: Mutex::default(),
            // It counts as locked until the key has been read.
            state: Mutex::new(State::new(settings.pins.lock.is_some())),
            heard: Mutex::new(now),
            pulses: Mutex::new(Pulses::new(&settings, pins, now)),
            triggers: Mutex::default(),
            belt_requests,
            verdict_turn: Mutex::default(),
            changeovers: AtomicUsize::new(0),
            unwritten: Mutex::default(),
            history: Mutex::default(),
            memory: Mutex::default(),
            last_record: last_record.into(),
            offers: Mutex::default(),
            settling_turn: Mutex::default(),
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

    pub fn note_heard(&self, moment: Instant) {
        *lock(&self.heard) = moment;
    }

    /// Whatever is stamped after this has the clock's present time, even if that has just been stepped.
    pub fn unwritten(&self) -> MutexGuard<'_, Unwritten> {
        let mut unwritten = lock(&self.unwritten);
        unwritten.follow_clock();
        unwritten
    }

    pub fn note_transition(&self, transition: Transition) {
        let note = Note::Transition(now(), transition);
        self.unwritten().note(note);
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
        transitions.for_each(|transition| self.note_transition(transition));
        drop(state);
        let events = event.into_iter().chain((ready != was_ready).then_some(Event::Ready { ready }));
        events.for_each(|event| self.announce(&event));
    }

    pub fn status(&self) -> Status {
        let teaching_lock = self.teaching_lock();
        let latest = self.state().settling.filter(|_| teaching_lock.is_none());
        let snapshot = self.matcher.snapshot();
        let (threshold, threshold_source) = self.matcher.threshold_and_source(&snapshot);
        let (switches, Rule { max_turn, margin, .. }) = (snapshot.switches(), self.matcher.rule(&snapshot));
        let Tuning { region, size_tolerance, smallest_part, largest_part, masks, whole, parts, .. } =
            self.matcher.tuning(&snapshot);
        let mm_per_pixel = snapshot.scale.map(|scale| scale.mm_per_pixel);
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
            lot: switches.lot.clone(),
            program: switches.program.clone(),
            threshold,
            threshold_source,
            max_turn,
            size_tolerance,
            region,
            masks: masks.unwrap_or_default(),
            smallest_part,
            largest_part,
            learnt_belt: switches.belt.info,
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
