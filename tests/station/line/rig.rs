//! The firmware in this process, with a scripted camera and pins made of memory.

use std::{
    collections::VecDeque,
    convert::Infallible,
    sync::{Arc, Mutex, OnceLock, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use edge_runtime::{
    Error, Fault, Library, Station,
    firmware::{Event, Firmware, Handle, Inspection, Teaching},
    model::Model,
    panel::{Count, Input, Output, Pins},
    picture::Picture,
    settings::{CameraSettings, Level, Settings},
    source::{Frame, Source},
};
use embedded_hal::digital::{ErrorType, InputPin, OutputPin};

use crate::{Scratch, belt::frames};

/// Only a hang takes this long.
const DEADLINE: Duration = Duration::from_secs(120);
/// The frame of a passage that shows its part in the middle.
pub const MIDDLE: usize = 16;

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < DEADLINE, "never: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

#[derive(Default)]
struct WireState {
    level: bool,
    rises: usize,
    /// Levels to play, each for so long from when it is first read, so that a busy machine misses none.
    script: VecDeque<(bool, u64, Option<Instant>)>,
}

#[derive(Clone, Default)]
pub struct Wire(Arc<Mutex<WireState>>);

impl Wire {
    pub fn is_high(&self) -> bool {
        self.0.lock().unwrap().level
    }

    pub fn rises(&self) -> usize {
        self.0.lock().unwrap().rises
    }

    pub fn set(&self, level: bool) {
        let mut state = self.0.lock().unwrap();
        state.rises += usize::from(level && !state.level);
        state.level = level;
    }

    /// A rest, two short presses and a long one.
    pub fn press_for_run(&self) {
        let spans = [600, 80, 80, 80, 80, 1300, 80].into_iter().enumerate();
        self.0.lock().unwrap().script.extend(spans.map(|(place, ms)| (place % 2 == 1, ms, None)));
        wait_until("the presses are read", || self.0.lock().unwrap().script.is_empty());
    }

    /// A rest, and then so many short presses.
    pub fn press(&self, times: usize) {
        let presses = [(true, 80, None), (false, 80, None)].repeat(times);
        self.0.lock().unwrap().script.extend([(false, 600, None)].into_iter().chain(presses));
        wait_until("the presses are read", || self.0.lock().unwrap().script.is_empty());
    }
}

impl ErrorType for Wire {
    type Error = Infallible;
}

impl InputPin for Wire {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        let mut state = self.0.lock().unwrap();
        let Some((level, ms, since)) = state.script.front_mut() else { return Ok(state.level) };
        let (level, is_over) =
            (*level, since.get_or_insert_with(Instant::now).elapsed().as_millis() >= u128::from(*ms));
        state.script.pop_front_if(|_| is_over);
        Ok(level)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!InputPin::is_high(self)?)
    }
}

impl OutputPin for Wire {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(true);
        Ok(())
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Condition {
    #[default]
    Working,
    Unplugged,
    Silent,
    Corrupt,
}

#[derive(Default)]
pub struct Camera {
    /// The last picture stays.
    pub pictures: VecDeque<Picture>,
    pub condition: Condition,
    pub make: Option<Arc<str>>,
    /// How long before its arrival a frame was captured.
    pub latency: Duration,
    pub opened_with: Vec<CameraSettings>,
}

#[derive(Default)]
pub struct Wires {
    pub button: Wire,
    pub key: Wire,
    pub trigger: Wire,
    pub belt_running: Wire,
    pub pass: Wire,
    pub reject: Wire,
    pub ready: Wire,
    pub heartbeat: Wire,
    pub green: Wire,
    pub chutes: [Wire; 2],
    /// What the encoder has to tell.
    pub counts: Arc<Mutex<Vec<Count>>>,
}

pub struct Rig {
    pub station: Handle,
    pub wires: Wires,
    pub camera: Arc<Mutex<Camera>>,
    events: mpsc::Receiver<Event>,
    thread: Option<JoinHandle<()>>,
}

impl Rig {
    pub fn start(scratch: &Scratch, tune: impl FnOnce(&mut Settings)) -> Self {
        let rig = Self::launch(scratch, tune);
        wait_until("ready", || rig.wires.ready.is_high());
        rig
    }

    pub fn launch(scratch: &Scratch, tune: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        // A busy machine must raise no fault that a test has not asked for.
        (settings.camera.stall_ms, settings.camera.max_gap_ms, settings.camera.frozen_ms) = (600_000, 600_000, 0);
        (settings.trigger.timeout_ms, settings.teaching.timeout_s) = (600_000, 600);
        (settings.outputs.delay_ms, settings.outputs.width_ms, settings.outputs.heartbeat_ms) = (4000, 600, 20);
        // Its frames are stamped as they are made.
        settings.camera.latency_ms = 1;
        tune(&mut settings);
        let wires = Wires::default();
        wires.belt_running.set(true);
        let inputs = [
            (Input::Button, &wires.button),
            (Input::Lock, &wires.key),
            (Input::Trigger, &wires.trigger),
            (Input::BeltRunning, &wires.belt_running),
        ];
        let outputs = [
            (Output::Pass, &wires.pass),
            (Output::Reject, &wires.reject),
            (Output::Ready, &wires.ready),
            (Output::Heartbeat, &wires.heartbeat),
            (Output::LampTaught, &wires.green),
            (Output::Chute(1), &wires.chutes[0]),
            (Output::Chute(2), &wires.chutes[1]),
        ];
        let pins =
            inputs.into_iter().fold(Pins::default(), |pins, (role, wire)| pins.input(role, wire.clone(), Level::High));
        let pins = outputs.into_iter().fold(pins, |pins, (role, wire)| pins.output(role, wire.clone(), Level::High));
        let counts = wires.counts.clone();
        let pins = pins.encoder(move || Ok(std::mem::take(&mut counts.lock().unwrap())));

        let camera =
            Arc::new(Mutex::new(Camera { pictures: frames(&[]).into_iter().take(8).collect(), ..Camera::default() }));
        let handle = Arc::new(OnceLock::new());
        let station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
        let firmware = Firmware::new(station, settings, source(camera.clone(), handle.clone()), pins).unwrap();
        let (station, (sender, events)) = (handle.get_or_init(|| firmware.handle("test")).clone(), mpsc::channel());
        station.listen(move |event| drop(sender.send(event.clone())));
        let rig = Self { station, wires, camera, events, thread: Some(thread::spawn(|| firmware.run().unwrap())) };
        rig.play(Vec::new());
        rig
    }

    /// Returns once the last picture has been in view for a while.
    pub fn play(&self, pictures: Vec<Picture>) {
        self.camera.lock().unwrap().pictures.extend(pictures);
        wait_until("the pictures are shown", || self.camera.lock().unwrap().pictures.len() == 1);
        let frames = self.station.status().counters.frames;
        wait_until("more frames", || self.station.status().counters.frames >= frames + 8);
    }

    pub fn pass_by(&self, part: &str) {
        self.play(frames(&[part]));
    }

    pub fn stop_in_view(&self, part: &str) {
        self.play(frames(&[part])[..=MIDDLE].to_vec());
    }

    pub fn move_on(&self, part: &str) {
        self.play(frames(&[part])[MIDDLE..].to_vec());
    }

    pub fn set_condition(&self, condition: Condition) {
        self.camera.lock().unwrap().condition = condition;
    }

    /// Passes over the events that `pick` does not want.
    #[track_caller]
    pub fn next<T>(&self, pick: impl Fn(Event) -> Option<T>) -> T {
        loop {
            if let Some(picked) = pick(self.events.recv_timeout(DEADLINE).expect("an event")) {
                return picked;
            }
        }
    }

    #[track_caller]
    pub fn verdict(&self) -> Inspection {
        self.next(|event| if let Event::Verdict(inspection) = event { Some(*inspection) } else { None })
    }

    /// The next outcome of teaching, in a word or two.
    #[track_caller]
    pub fn teaching(&self) -> String {
        self.next(|event| match event {
            Event::Teaching(Teaching::Taught { class, .. }) => Some(format!("taught {} {}", class.name, class.views)),
            Event::Teaching(Teaching::Known { class, .. }) => Some(format!("known {class}")),
            Event::Teaching(Teaching::Undone { class, .. }) => Some(format!("undone {class}")),
            Event::Teaching(Teaching::Refused { cause, .. }) => Some(format!("{cause:?}")),
            _ => None,
        })
    }

    #[track_caller]
    pub fn await_faults(&self, faults: &[Fault]) {
        let has_them = || self.station.status().faults.iter().map(|raised| &raised.fault).eq(faults);
        wait_until(&format!("the faults {faults:?}"), || has_them() && self.wires.ready.is_high() == faults.is_empty());
    }

    pub fn stop(&mut self) {
        self.station.stop();
        self.thread.take().into_iter().for_each(|thread| thread.join().unwrap());
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.stop();
    }
}

fn source(camera: Arc<Mutex<Camera>>, station: Arc<OnceLock<Handle>>) -> Source {
    Source::live("rig", move |settings| {
        let (camera, station) = (camera.clone(), station.get().unwrap().clone());
        camera.lock().unwrap().opened_with.push(settings.clone());
        let (mut sent, mut is_over) = (station.status().counters.frames, false);
        Ok(Box::new(std::iter::from_fn(move || {
            // In step with the station, so that a busy machine drops no frame.
            let (start, is_silent) = (Instant::now(), || camera.lock().unwrap().condition == Condition::Silent);
            while (is_silent() || station.status().counters.frames < sent) && start.elapsed() < Duration::from_secs(20)
            {
                thread::sleep(Duration::from_millis(2));
            }
            thread::sleep(Duration::from_millis(15));
            let mut camera = camera.lock().unwrap();
            match camera.condition {
                _ if is_over => None,
                Condition::Unplugged => {
                    is_over = true;
                    Some(Err(Error::Source {
                        name: "rig".to_owned(),
                        fault: Fault::CameraMissing,
                        reason: "unplugged".to_owned(),
                    }))
                }
                Condition::Corrupt => Some(Err(Error::Frame { frame: "rig".to_owned(), reason: "short".to_owned() })),
                _ => {
                    let is_last = camera.pictures.len() == 1;
                    let picture =
                        camera.pictures.pop_front_if(|_| !is_last).unwrap_or_else(|| camera.pictures[0].clone());
                    let mut frame = Frame::new(format!("rig#{sent}"), picture);
                    frame.camera.clone_from(&camera.make);
                    (frame.captured, sent) = (frame.captured - camera.latency, sent + 1);
                    Some(Ok(frame))
                }
            }
        })))
    })
}
