//! A station on a line: it inspects until it is stopped, and survives its camera and its disk.
//! It may use `base`, `settings`, `vision`, `model`, `store`, `recognise` and `device`.
//!
//! | thread | job | may wait for |
//! |---|---|---|
//! | capture | Reads frames, judges their health, reconnects | the camera |
//! | the caller's | Finds and follows parts, and announces their verdicts | the examiner, once that is far behind |
//! | examiner | Recognises parts | reading a class's pattern |
//! | panel | Reads and sets the pins | nothing |
//! | library | Teaches, embeds a run's parts, settles, and follows other programs' changes | the disk |
//! | freshness | Stops inspection while a change takes long to load, and stores what must outlast a restart | the disk |
//! | recorder | Writes the history | the disk |
//!
//! Every front end commands it through a [`Handle`], and hears of it through [`Event`]s.

mod bad_parts;
mod belt;
mod button_teaching;
mod capture;
mod event;
mod examiner;
mod following;
mod freshness;
mod handle;
mod health;
mod inspector;
mod latest;
mod ledger;
mod library_tasks;
mod live;
mod memory;
mod pace;
mod recorder;
mod rejects;
mod replay;
mod review;
mod run_status;
mod runs;
mod settling;
mod shared;
mod signals;
mod sorting;
mod stand_in;
mod state;
mod status;
mod switches;
mod triggers;
mod unwritten;
mod verdicts;

use std::{
    sync::{Arc, atomic::Ordering, mpsc},
    thread,
    thread::Scope,
    time::{Duration, Instant},
};

pub use event::{Event, Refusal, Teaching};
pub use handle::Handle;
pub(crate) use health::FrameStats;
pub use live::{Live, LivePart};
pub use replay::{Replay, ReplayCommand};
pub use review::{Backlog, Review};
pub use run_status::{Purpose, RunStatus};
pub use runs::RunResult;
use shared::Shared;
pub use stand_in::ButtonGesture;
pub use status::{Counters, Counts, SettlingClass, Status};
pub use switches::Changeover;

pub use crate::{
    base::{ActiveFault, Inspection, Lock, Overruling, Rejection, Withheld},
    recognise::{Flaw, Forecast, LookAlike},
    settings::ThresholdSource,
};
use crate::{
    base::{Error, Result},
    device::{panel::Pins, source::Source},
    recognise::Station,
    settings::Settings,
    store::{
        history::Transition,
        library::{BeltInfo, SetupFiles},
    },
};

/// A camera's frames that may wait for inspection. A recording waits by itself.
const FRAME_QUEUE: usize = 4;

/// A station that is ready to run.
pub struct Firmware {
    shared: Arc<Shared>,
    source: Source,
    pins: Pins,
    belt: belt::BeltLearner,
}

impl Firmware {
    /// Nothing happens until [`Self::run`], so that listeners can be attached first.
    pub fn new(mut station: Station, settings: Settings, source: Source, pins: Pins) -> Result<Self> {
        settings.check().map_err(Error::Refused)?;
        station.use_settings(&settings);
        station.before_batch = i64::MAX;
        // The library may have changed while its views were embedded. Trouble with it becomes a fault soon enough.
        station.follow_library().ok();
        station.prepare();
        let (belt_requests, requests) = mpsc::channel();
        let shared = Arc::new(Shared::new(station, settings, &source, &pins, belt_requests));
        shared.note_transition(Transition::Start);
        memory::recall(&shared);
        Ok(Self { shared, source, pins, belt: belt::BeltLearner::new(requests) })
    }

    /// A way to command it from any thread. `origin` names the front end in the library's log.
    pub fn handle(&self, origin: &'static str) -> Handle {
        Handle { shared: self.shared.clone(), origin }
    }

    /// Says where the settings and the model came from, so that [`Handle::backup`] carries them.
    pub fn set_files(&self, files: SetupFiles) {
        *shared::lock(&self.shared.files) = files;
    }

    /// In place of inspecting, learns the empty belt from a whole recording, or from a camera for so long.
    pub fn learn_belt(self, time: Duration) -> Result<BeltInfo> {
        let (shared, (reply, outcome)) = (self.shared.clone(), mpsc::channel());
        belt::start_learning(&shared, Some((time, reply)))?;
        self.run()?;
        belt::save(&shared, "command line", &outcome)
    }

    /// Inspects until a recording ends or [`Handle::stop`] is called. On return the outputs are inactive
    /// and the history is written.
    pub fn run(self) -> Result<()> {
        let (button, mut keeper) = (self.handle(library_tasks::BUTTON), memory::Keeper::new(self.handle("station")));
        let Self { shared, source, pins, belt } = self;
        let ledger = ledger::Ledger::new(&shared.folder);
        // The time since `new` was no stall.
        shared.note_heard(Instant::now());
        let (frames_in, frames) = mpsc::sync_channel(if shared.is_live { FRAME_QUEUE } else { 1 });
        let (gestures_in, gestures) = mpsc::channel();
        let (jobs, jobs_out) = mpsc::channel();
        // Not joined, since nothing can interrupt a read from standard input or a hung driver.
        let capture = thread::Builder::new().name("capture".to_owned()).spawn({
            let shared = shared.clone();
            move || capture::run(&shared, source, &frames_in)
        });
        let capture = capture.map_err(cannot_start)?;
        let outcome = thread::scope(|scope| {
            let shared = &*shared;
            let _stop = StopOnDrop(shared);
            spawn(scope, shared, "panel", move || signals::run(shared, pins, &gestures_in))?;
            spawn(scope, shared, "library", move || library_tasks::run(&button, &jobs_out))?;
            spawn(scope, shared, "freshness", || freshness::watch(shared, &mut keeper))?;
            spawn(scope, shared, "recorder", move || recorder::run(shared))?;
            let (examiner, desk) = examiner::Examiner::new();
            spawn(scope, shared, "examiner", move || desk.run(shared))?;
            inspector::Inspector::new(shared, jobs, examiner, ledger, belt).run(frames, &gestures);
            Ok(())
        });
        shared::lock(&shared.pulses).abandon(Instant::now());
        verdicts::tell_overruled(&shared);
        settling::work(&shared);
        following::warn_of_misfits(&shared);
        keeper.work();
        shared.note_transition(Transition::Stop);
        recorder::flush(&shared);
        outcome.and(capture::await_end(&shared, capture))
    }
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    shared: &'scope Shared,
    name: &str,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    let thread = thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, move || {
        let _stop = StopOnDrop(shared);
        work();
    });
    thread.map(drop).map_err(cannot_start)
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::Refused(format!("a thread cannot be started: {error}"))
}

/// When one thread ends, even by a panic, all do. A station must not limp on in silence.
struct StopOnDrop<'a>(&'a Shared);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.is_stopping.store(true, Ordering::SeqCst);
    }
}
