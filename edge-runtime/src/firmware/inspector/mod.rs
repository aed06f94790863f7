//! The inspection loop.

mod cases;

use std::{
    mem,
    sync::{
        Arc,
        atomic::Ordering,
        mpsc::{Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use cases::Case;

use super::{
    Event, Live, LivePart, Refusal, RunStatus, Teaching,
    belt::BeltLearner,
    button_teaching::{ButtonTeaching, Step},
    capture::Captured,
    examiner::Examiner,
    following,
    ledger::Ledger,
    library_tasks::Job,
    live::Scene,
    pace::{Gap, Pace},
    shared::{Shared, lock},
    sorting::EncoderWatch,
    triggers, verdicts,
    verdicts::PendingVerdict,
};
use crate::{
    base::Fault,
    device::{panel::Gesture, source},
    settings::{TriggerMode, Tuning},
    store::library::Geometry,
    vision::{
        Frame,
        watch::{Ignored, InView, PartInFrame, Watcher},
    },
};

const TICK: Duration = Duration::from_millis(20);
/// While a verdict is awaited.
const BUSY_TICK: Duration = Duration::from_millis(2);
/// The track of a region that is the part, which no part on a belt reaches.
const FIXTURE_TRACK: u64 = 1 << 47;
/// An overload ends once no long gap has come for this long.
const OVERLOAD_TIME: Duration = Duration::from_secs(2);
/// Each says already why no frame comes.
const CAMERA_FAULTS: [Fault; 5] =
    [Fault::CameraMissing, Fault::CameraStalled, Fault::CameraFailed, Fault::CameraLate, Fault::CorruptFrames];

pub(super) struct Inspector<'a> {
    shared: &'a Shared,
    jobs: Sender<Job>,
    watcher: Watcher,
    teacher: ButtonTeaching,
    /// What the watcher has been looking at.
    scene: Option<Scene>,
    /// What the latest frame shows. The watcher forgets that when a replay ends, and a trigger may still ask.
    in_view: Vec<(InView, Option<Ignored>)>,
    examiner: Examiner<Case>,
    ledger: Ledger,
    belt: BeltLearner,
    /// At most one thing is wrong with the picture at a time.
    blindness: Option<Fault>,
    /// When the last good frame arrived, or the camera was opened, and whether it was a frame.
    waiting_since: (Instant, bool),
    has_lost_frame: bool,
    is_fixture: bool,
    pace: Pace,
    encoder: EncoderWatch,
    overloaded_until: Instant,
}

impl<'a> Inspector<'a> {
    pub fn new(
        shared: &'a Shared,
        jobs: Sender<Job>,
        examiner: Examiner<Case>,
        ledger: Ledger,
        belt: BeltLearner,
    ) -> Self {
        Self {
            shared,
            jobs,
            watcher: Watcher::new(),
            teacher: ButtonTeaching::new(Duration::from_secs(shared.settings.teaching.timeout_s.into())),
            scene: None,
            in_view: Vec::new(),
            examiner,
            ledger,
            belt,
            blindness: None,
            waiting_since: (Instant::now(), false),
            has_lost_frame: false,
            is_fixture: false,
            pace: Pace::default(),
            encoder: EncoderWatch::default(),
            overloaded_until: Instant::now(),
        }
    }

    pub fn run(mut self, frames: Receiver<Captured>, gestures: &Receiver<Gesture>) {
        while !self.shared.is_stopping() {
            // An examiner that hangs is a stall too.
            self.shared.note_heard(self.examiner.busy_since().unwrap_or_else(Instant::now));
            let captured = frames.recv_timeout(if self.examiner.busy_since().is_some() { BUSY_TICK } else { TICK });
            self.settle(0);
            gestures.try_iter().for_each(|gesture| self.obey(gesture));
            if let Some(reply) = self.belt.poll(self.shared, &mut self.watcher) {
                self.settle_all();
                self.look_for_real_parts();
                self.belt.finish(self.shared, &mut self.watcher, &reply);
            }
            match captured {
                Ok(captured) => self.take(captured),
                Err(RecvTimeoutError::Timeout) => self.wait(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let step = self.teacher.tick(Instant::now());
            self.take_step(step);
            verdicts::tell_overruled(self.shared);
        }
        drop(frames);
        self.finish();
    }

    fn take(&mut self, captured: Captured) {
        match captured {
            Captured::Frame { frame, brightness, is_repeat, fault } => {
                self.inspect(Arc::new(frame), brightness, is_repeat, fault)
            }
            Captured::Lost(reason) => {
                self.shared.state().counters.lost_frames += 1;
                self.has_lost_frame = true;
                self.shared.announce(&Event::FrameLost { reason });
                let due = self.watcher.miss_frame();
                self.answer(due);
                self.wait();
            }
            Captured::Failed(fault, detail) => {
                // A recording that breaks off has still shown its last parts well.
                if !self.shared.is_live {
                    self.look_away();
                }
                self.go_blind(fault, detail);
                self.shared.state().live = None;
            }
            Captured::Ended => {
                self.look_away();
                // Or a part in the first frame could be taken for one that was in the last.
                let due = self.watcher.finish();
                self.answer(due);
                self.settle_all();
            }
            Captured::Retuned => {
                self.shared.set_has_frames(false);
                self.look_away();
                (self.scene, self.waiting_since, self.pace) = (None, (Instant::now(), false), Pace::default());
            }
        }
    }

    /// No good frame has come, which must not go on in silence.
    fn wait(&mut self) {
        let (since, has_started) = self.waiting_since;
        let is_overdue = since.elapsed() >= source::patience(&self.shared.settings.camera, has_started);
        let is_named = self.blindness.is_some_and(|fault| CAMERA_FAULTS.contains(&fault));
        if self.shared.may_be_camera && is_overdue && !is_named {
            let fault = if self.has_lost_frame { Fault::CorruptFrames } else { Fault::CameraStalled };
            self.go_blind(fault, format!("source {}: no good frame came in time", self.shared.source_name));
            self.shared.state().live = None;
        }
        self.trigger_on_paused_frame();
        self.expire_triggers();
    }

    /// A paused replay gives no new frame, so a trigger is answered from the one that it shows.
    fn trigger_on_paused_frame(&mut self) {
        let is_still = self.shared.player.as_ref().is_some_and(|player| player.is_still());
        let is_sound = self.blindness.is_none() && !self.watcher.is_frame_damaged();
        let Some(live) = self.shared.state().live.clone().filter(|_| is_still && is_sound) else {
            return;
        };
        let frame = Arc::new(Frame { captured: Instant::now(), ..Frame::clone(&live.inspected) });
        self.serve_trigger(live.scene, &frame);
    }

    fn inspect(&mut self, frame: Arc<Frame>, brightness: u8, is_repeat: bool, fault: Option<Fault>) {
        (self.waiting_since, self.has_lost_frame) = ((Instant::now(), true), false);
        self.count(&frame);
        let geometry = Geometry::new(frame.dimensions(), frame.camera.clone());
        if self.shared.matcher.size_drift().geometry.replace(geometry.clone()) != Some(geometry) {
            following::warn_of_misfits(self.shared);
        }
        let Tuning { region, whole, .. } = self.belt.apply(self.shared, &mut self.watcher);
        let scene = match (fault, Scene::new(frame.dimensions(), region)) {
            (None, Ok(scene)) => scene,
            (Some(fault), _) => return self.show_only(frame, fault, String::new()),
            (None, Err(detail)) => return self.show_only(frame, Fault::RegionOutside, detail),
        };
        // A fixture has no belt, and what fills its picture is no pattern on one.
        let is_fixture = whole == Some(true) && self.shared.settings.trigger.mode != TriggerMode::Picture;
        if self.scene != Some(scene) || self.is_fixture != is_fixture {
            self.look_away();
            self.scene = Some(scene);
        }
        if mem::replace(&mut self.is_fixture, is_fixture) != is_fixture {
            self.watcher = Watcher::new();
            self.ledger.retain(|_| false);
            self.belt.begin_again(self.shared, &mut self.watcher);
        }
        let inspected = scene.crop(&frame);
        let due = if is_fixture { Vec::new() } else { self.watcher.observe(&inspected) };
        let troubles = self.watcher.troubles(self.shared.settings.trigger.mode == TriggerMode::Picture);
        let cover = troubles.iter().find(|trouble| trouble.0 == Fault::LensCovered).and_then(|cover| cover.1.clone());
        let is_still_there = |fault: &Fault| troubles.iter().any(|trouble| trouble.0 == *fault && trouble.1.is_some());
        let cleared = self.blindness.take().filter(|fault| !is_still_there(fault));
        let news = troubles.into_iter().chain(cleared.map(|fault| (fault, None)));
        news.for_each(|(fault, detail)| self.shared.set_fault(fault, detail));
        self.shared.set_has_frames(true);

        self.answer(due);
        let mut parts = self.watcher.in_view();
        self.encoder.note(self.shared, &inspected, &parts);
        if whole == Some(true) {
            parts =
                vec![InView { track: parts.first().map_or(FIXTURE_TRACK, |main| main.track), part: inspected.whole() }];
        }
        let ignored = self.watcher.ignored_in_view().into_iter().map(|(seen, cause)| (seen, Some(cause)));
        self.in_view = parts.iter().map(|&seen| (seen, None)).chain(ignored).collect();
        if !self.watcher.is_frame_damaged() {
            if !is_repeat {
                self.serve_trigger(scene, &inspected);
            }
            let step = self.teacher.frame(&inspected, brightness, &parts);
            self.take_step(step);
        } else if let Some(detail) = cover {
            self.go_blind(Fault::LensCovered, detail);
        }
        self.expire_triggers();
        self.publish(frame, scene, inspected, &self.in_view);
        if self.belt.note_frame() {
            self.look_for_real_parts();
        }
    }

    /// While the belt is learnt, a part may be in view that is not due: it has had its verdict, or is still to come.
    fn look_for_real_parts(&mut self) {
        let Some(live) = self.shared.state().live.clone() else { return };
        for part in &live.parts {
            let seen = InView { track: part.track, part: part.part };
            self.belt
                .note_verdict(self.shared, &PendingVerdict::glance(self.shared, &live.scene, &live.inspected, seen));
        }
    }

    fn count(&mut self, frame: &Frame) {
        let mut state = self.shared.state();
        state.counters.frames += 1;
        state.counters.dropped_frames += u64::from(frame.dropped_before);
        drop(state);
        let Gap { length: gap, missed } = self.pace.gap_before(frame.captured, frame.dropped_before);
        if self.shared.is_live && gap > Duration::from_millis(self.shared.settings.camera.max_gap_ms.into()) {
            self.overloaded_until = Instant::now() + OVERLOAD_TIME;
            self.shared
                .set_fault(Fault::Overloaded, Some(format!("no frame was inspected for {} ms", gap.as_millis())));
        } else if Instant::now() >= self.overloaded_until {
            self.shared.set_fault(Fault::Overloaded, None);
        }
        let due = (0..missed).flat_map(|_| self.watcher.miss_frame()).collect();
        self.answer(due);
    }

    /// A frame that cannot be inspected may still show a technician why.
    fn show_only(&mut self, frame: Arc<Frame>, fault: Fault, detail: String) {
        self.go_blind(fault, detail);
        if let Ok(scene) = Scene::new(frame.dimensions(), None) {
            self.publish(frame.clone(), scene, frame, &[]);
        }
    }

    fn go_blind(&mut self, fault: Fault, detail: String) {
        // Raised before the last is cleared, so that ready does not flicker between them.
        self.shared.set_fault(fault, Some(detail));
        if let Some(last) = self.blindness.replace(fault).filter(|&last| last != fault) {
            self.shared.set_fault(last, None);
        }
        self.pace = Pace::default();
        self.belt.spoil(self.shared, format!("there was the fault {}", fault.name()));
        self.look_away();
        self.expire_triggers();
    }

    /// Decides the parts in view, since they can be followed no further.
    fn look_away(&mut self) {
        let due = self.watcher.interrupt();
        self.answer(due);
        self.settle_all();
        let step = self.teacher.lose_sight();
        self.take_step(step);
    }

    fn obey(&mut self, gesture: Gesture) {
        let fault = self.shared.state().stopping_fault().map(|fault| Teaching::refused(Refusal::Fault, fault.name()));
        let locked = following::require_unlocked(self.shared).err().map(|error| following::refusal(&error));
        let (obstacle, is_running) = (locked.or(fault), self.shared.state().run().is_some_and(RunStatus::teaches));
        let is_for_run = match gesture {
            Gesture::Run if !is_running => {
                match obstacle.clone() {
                    Some(obstacle) => self.shared.tell(obstacle),
                    None => drop(self.jobs.send(Job::BeginRun)),
                }
                true
            }
            Gesture::Press | Gesture::Hold | Gesture::Run if is_running => self.jobs.send(Job::FinishRun).is_ok(),
            Gesture::Undo if is_running => self.shared.state().run.take().is_some(),
            Gesture::Undo if self.shared.state().has_fault(Fault::SizesChanged) => {
                self.jobs.send(Job::DismissSizes).is_ok()
            }
            _ => false,
        };
        let step = self.teacher.gesture(if is_for_run { Gesture::Cancel } else { gesture }, obstacle);
        self.take_step(step);
    }

    fn take_step(&self, step: Option<Step>) {
        let view =
            |shot: PartInFrame| Some(self.scene?.cut_view(&shot.frame.to_picture(), &shot.part, &self.shared.matcher));
        let job = match step {
            Some(Step::Tell(teaching)) => return self.shared.tell(teaching),
            Some(Step::Abandon) => {
                return drop(self.shared.state().teaching.take_if(|told| told.0 == Teaching::Waiting));
            }
            Some(Step::Teach { shot, is_held }) => view(shot).map(|view| Job::Teach { view, is_held }),
            Some(Step::AddView(shot)) => view(shot).map(Job::AddView),
            Some(Step::Undo) => Some(Job::Undo),
            None => None,
        };
        job.map(|job| self.jobs.send(job).ok());
    }

    fn publish(&self, frame: Arc<Frame>, scene: Scene, inspected: Arc<Frame>, in_view: &[(InView, Option<Ignored>)]) {
        let live_part = |&(InView { track, part }, _): &(InView, _)| {
            let (decision, passed) =
                self.ledger.get(track).map(|result| (result.decision.clone(), result.pass.is_some())).unzip();
            let (bounds, diameter, ignored) =
                (scene.bounds(&part), part.diameter.round() as u32, self.ledger.ignored(track));
            LivePart { track, bounds, diameter, cut_off: part.cut_off, decision, passed, ignored, part }
        };
        let parts = in_view.iter().map(live_part).collect();
        let mut state = self.shared.state();
        state.live = Some(Arc::new(Live { number: state.counters.frames, frame, parts, scene, inspected }));
    }

    /// A recording's last pulses are played out. A station that is told to stop drops its outputs at once.
    fn finish(mut self) {
        if self.shared.is_stopping() {
            self.shared.set_has_frames(false);
        }
        self.look_away();
        if let Some(reply) = self.belt.awaited() {
            self.belt.finish(self.shared, &mut self.watcher, &reply);
        }
        while !self.shared.is_stopping() && !lock(&self.shared.pulses).is_idle(Instant::now()) {
            self.shared.note_heard(Instant::now());
            thread::sleep(TICK);
        }
        self.shared.set_has_frames(false);
        self.shared.is_stopping.store(true, Ordering::SeqCst);
        while let Some(trigger) = { lock(&self.shared.triggers).waiting.pop_front() } {
            triggers::refuse(self.shared, trigger, "the station is stopping");
        }
    }
}
