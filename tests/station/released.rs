//! Every documented item of each release, with its types. If this does not compile, neither do users' programs.
//! A release adds lines here, and never changes one.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::{Debug, Display},
    hash::Hash,
    net::{IpAddr, SocketAddr},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use edge_runtime::*;
use embedded_hal::digital::{InputPin, OutputPin};
use serde::{Serialize, de::DeserializeOwned};

types! {
    picture::Picture: Sized;
    source::Frames: Sized;
    Result<()>: Sized;
    firmware::Event: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::Inspection: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::Refusal: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize;
    firmware::Rejection: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Ord, Serialize;
    firmware::Teaching: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::Handle: Send, Sync, Clone;
    firmware::LookAlike: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::Review: Send, Sync, Debug, Clone, PartialEq, Eq;
    firmware::Live: Send, Sync;
    firmware::LivePart: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::Counters: Send, Sync, Debug, Clone, Default, PartialEq, Eq, Serialize;
    firmware::Lock: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize, Display;
    firmware::Raised: Send, Sync, Debug, Clone, PartialEq, Eq, Serialize;
    firmware::Status: Send, Sync, Debug, Clone, PartialEq, Serialize;
    firmware::ThresholdSource: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize;
    firmware::Firmware: Send;
    locate::Region: Send, Sync, Debug, Clone, Copy, PartialEq;
    model::Calibration: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize, DeserializeOwned;
    model::Crowding: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize, DeserializeOwned, Default;
    model::Scale: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize, DeserializeOwned;
    model::ModelFault: Send, Sync, Debug, Display;
    model::Features: Send, Sync, Debug, Clone, PartialEq;
    model::Head: Send, Sync, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    model::Size: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq;
    model::Colour: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    model::Input: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    model::Metadata: Send, Sync, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    model::Normalisation: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, DeserializeOwned;
    model::Arithmetic: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned, Default;
    model::Model: Send, Sync;
    panel::Lamps: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize;
    panel::Input: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Ord;
    panel::Output: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Ord;
    panel::Pins: Send, Default;
    picture::PictureFault: Send, Sync, Debug, Display;
    picture::ClassFolder: Send, Sync, Debug, Default;
    picture::ClassPictures: Send, Sync, Debug;
    settings::CameraSettings: Send, Sync, Debug, Clone, PartialEq, Eq, DeserializeOwned, Default;
    settings::PixelFormat: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned;
    settings::ConsoleSettings: Send, Sync, Debug, Clone, Default, PartialEq, Eq, DeserializeOwned;
    settings::ModbusSettings: Send, Sync, Debug, Clone, PartialEq, Eq, DeserializeOwned, Default;
    settings::WordOrder: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned;
    settings::MqttSettings: Send, Sync, Debug, Clone, PartialEq, Eq, DeserializeOwned, Default;
    settings::Level: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq, DeserializeOwned;
    settings::PinSetting: Send, Sync, Debug, Clone, PartialEq, Eq, DeserializeOwned;
    settings::PinSettings: Send, Sync, Debug, Clone, Default, PartialEq, Eq, DeserializeOwned;
    settings::Pull: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned;
    settings::Settings: Send, Sync, Debug, Clone, Default, PartialEq, DeserializeOwned;
    settings::TriggerMode: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, DeserializeOwned;
    settings::TriggerSettings: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned, Default;
    settings::OutputSettings: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned, Default;
    settings::TeachingSettings: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned, Default;
    settings::HistorySettings: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, DeserializeOwned, Default;
    source::Frame: Send, Sync, Debug, Clone;
    source::Source: Send;
    CalibrateOptions: Send, Sync, Debug, Clone, Copy, PartialEq, DeserializeOwned, Default;
    CalibrationReport: Send, Sync, Debug, Clone, PartialEq, Serialize;
    ClosestStranger: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Figures: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize;
    Objection: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Serialize;
    Share: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize;
    Error: Send, Sync, Debug, Display;
    Fault: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Ord, Hash, Serialize;
    History: Send;
    Record: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Selection: Send, Sync, Debug, Clone, Copy, PartialEq, Eq;
    Change: Send, Sync, Debug, Clone, PartialEq, Eq, Serialize;
    Class: Send, Sync, Debug, Clone, PartialEq, Eq, Serialize;
    Library: Send;
    Program: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Tuning: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Serialize, DeserializeOwned;
    ViewInfo: Send, Sync, Debug, Clone, PartialEq, Eq, Serialize;
    Warning: Send, Sync, Debug, Clone, PartialEq, Display, Serialize;
    RescaleOptions: Send, Sync, Debug, Clone, Default, PartialEq, Eq;
    RescaledClass: Send, Sync, Debug, Clone, PartialEq, Eq, Serialize;
    Rescaling: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Enrolment: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Station: Send;
    Answer: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Decision: Send, Sync, Debug, Clone, PartialEq, Serialize;
    PartAnswer: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Verdict: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Ord, Serialize;
}

fields! {
    firmware::Inspection { source: String, answer: Answer, passed: bool, reason: Option<firmware::Rejection>, class_id:
        Option<i64>, program: i64, number: u64, time: i64, trigger: Option<u64> }
    firmware::LookAlike { id: i64, name: String, score: f64, close: bool }
    firmware::Live { number: u64, frame: Arc<source::Frame>, parts: Vec<firmware::LivePart> }
    firmware::LivePart { track: u64, bounds: [u32; 4], cut_off: bool, decision: Option<Decision>, passed: Option<bool> }
    firmware::Counters { frames: u64, lost_frames: u64, dropped_frames: u64, passed: u64, rejected: u64, overruled: u64,
        unrecorded: u64, verdicts: BTreeMap<Verdict, u64>, rejections: BTreeMap<firmware::Rejection, u64>, fault_counts:
        BTreeMap<Fault, u64> }
    firmware::Raised { fault: Fault, code: u16, stops_inspection: bool, meaning: &'static str, detail: String, remedy:
        &'static str }
    firmware::Status { source: String, ready: bool, faults: Vec<firmware::Raised>, counters: firmware::Counters,
        program: Program, threshold: f64, threshold_source: firmware::ThresholdSource, max_turn: f32, region:
        Option<[u32; 4]>, trigger_mode: settings::TriggerMode, lock: Option<firmware::Lock>, lamps: panel::Lamps,
        teaching: Option<firmware::Teaching>, last: Option<firmware::Inspection> }
    locate::Region { bounds: [u32; 4], centre: [f32; 2], diameter: f32, cut_off: bool }
    model::Calibration { size_compared: model::Scale, size_ignored: model::Scale, crowding: model::Crowding }
    model::Crowding { classes: f64, class_power: f64, view_power: f64 }
    model::Scale { slope: f64, intercept: f64, threshold: f64, margin: f64 }
    model::Features { embeddings: Vec<f32>, size: f32 }
    model::Input { size: u32, colour: model::Colour, normalisation: model::Normalisation, locate: bool, centre_ink:
        bool, rotations: u32 }
    model::Metadata { input: model::Input, head: model::Head, calibration: model::Calibration }
    panel::Lamps { taught: bool, known: bool, refused: bool }
    picture::ClassFolder { classes: Vec<picture::ClassPictures>, skipped: Vec<PathBuf>, errors: Vec<Error> }
    picture::ClassPictures { name: String, pictures: Vec<PathBuf> }
    settings::CameraSettings { command: Vec<String>, width: u32, height: u32, format: Option<settings::PixelFormat>,
        exposure: Option<i32>, gain: Option<i32>, white_balance: Option<i32>, stall_ms: u32, max_gap_ms: u32, frozen_ms:
        u32, dark_level: u8 }
    settings::ConsoleSettings { listen: Option<SocketAddr>, names: Vec<String> }
    settings::ModbusSettings { listen: SocketAddr, word_order: settings::WordOrder, queue: usize, stale_ms: u32,
        hold_ms: Option<u32> }
    settings::MqttSettings { host: String, port: Option<u16>, tls: bool, ca_file: Option<PathBuf>, cert_file:
        Option<PathBuf>, key_file: Option<PathBuf>, username: Option<String>, password_file: Option<PathBuf>, client_id:
        Option<String>, topic: Option<String>, buffer: usize, keep_alive_s: u16 }
    settings::PinSetting { line: String, active: settings::Level, pull: Option<settings::Pull> }
    settings::PinSettings { button: Option<settings::PinSetting>, lock: Option<settings::PinSetting>, trigger:
        Option<settings::PinSetting>, belt_running: Option<settings::PinSetting>, pass: Option<settings::PinSetting>,
        reject: Option<settings::PinSetting>, ready: Option<settings::PinSetting>, heartbeat:
        Option<settings::PinSetting>, lamp_taught: Option<settings::PinSetting>, lamp_known:
        Option<settings::PinSetting>, lamp_refused: Option<settings::PinSetting> }
    settings::Settings { source: Option<PathBuf>, model: Option<PathBuf>, threshold: Option<f64>, ignore_size: bool,
        max_turn: Option<f32>, size_tolerance: Option<f32>, region: Option<[u32; 4]>, camera: settings::CameraSettings,
        trigger: settings::TriggerSettings, outputs: settings::OutputSettings, teaching: settings::TeachingSettings,
        history: settings::HistorySettings, console: settings::ConsoleSettings, pins: settings::PinSettings, modbus:
        Option<settings::ModbusSettings>, mqtt: Option<settings::MqttSettings> }
    settings::TriggerSettings { mode: settings::TriggerMode, delay_ms: u32, debounce_ms: u32, timeout_ms: u32,
        frames_per_part: u32 }
    settings::OutputSettings { delay_ms: u32, width_ms: u32, heartbeat_ms: u32 }
    settings::TeachingSettings { locked: bool, timeout_s: u32 }
    settings::HistorySettings { max_megabytes: u32 }
    source::Frame { name: String, captured: Instant, dropped_before: u32, camera: Option<Arc<str>> }
    CalibrateOptions { strangers_passed: f64, dry_run: bool, force: bool }
    CalibrationReport { target: f64, supported: bool, independent_needed: usize, before: Figures, found: Figures,
        objection: Option<Objection>, applied: bool, closest_strangers: Vec<ClosestStranger>, untaught: Vec<String>,
        already_taught: usize, unread: Vec<String>, warnings: Vec<String> }
    ClosestStranger { stranger: String, nearest: String, score: f64 }
    Figures { threshold: f64, strangers_passed: Share, good_accepted: Option<Share> }
    Share { count: usize, pictures: usize, classes: usize, independent: f64, rate: f64, interval: [f64; 2] }
    Record { id: i64, time: i64, program: i64, verdict: String, passed: bool, reason: Option<String>, nearest:
        Option<String>, nearest_id: Option<i64>, nearest_view: Option<i64>, score: Option<f64>, error: Option<String>,
        has_picture: bool, review: Option<String>, review_class: Option<i64> }
    Change { id: i64, time: i64, origin: String, action: String, subject: String, detail: String }
    Class { id: i64, name: String, views: u32 }
    Program { id: i64, name: String, accepts: Option<BTreeSet<i64>>, tuning: Tuning }
    Tuning { threshold: Option<f64>, max_turn: Option<f32>, size_tolerance: Option<f32>, region: Option<[u32; 4]>,
        exposure: Option<i32>, gain: Option<i32>, white_balance: Option<i32> }
    ViewInfo { id: i64, time: i64 }
    RescaleOptions { dry_run: bool, keep: BTreeSet<i64>, all: bool }
    RescaledClass { class: Class, rescaled: usize }
    Rescaling { factor: f32, rescaled: usize, applied: bool, classes: Vec<RescaledClass>, warnings: Vec<String> }
    Enrolment { class: Class, view_id: i64, warnings: Vec<Warning> }
    Answer { main: Decision, parts: Vec<PartAnswer>, error: Option<String> }
    Decision { verdict: Verdict, class: Option<String>, nearest: Option<String>, score: Option<f64>, rival:
        Option<String>, nearest_id: Option<i64>, nearest_view: Option<i64> }
    PartAnswer { bounds: [u32; 4], decision: Decision }
}

variants! {
    firmware::Event { Verdict { 0: Box<firmware::Inspection> }, Teaching { 0: firmware::Teaching }, Fault { 0:
        firmware::Raised }, Cleared { fault: Fault }, Ready { ready: bool }, Library, FrameLost { reason: String } }
    firmware::Refusal { Nothing, Blurred, CutOff, Unsettled, Crowded, Locked, Fault }
    firmware::Rejection { Verdict, Program, Late, Fault, CutOff }
    firmware::Teaching { Waiting, Taught { class: Class, warnings: Vec<Warning> }, Known { class: String }, Refused {
        cause: firmware::Refusal, detail: String }, Undone { class: String } }
    firmware::Review { Class { 0: i64 }, NewClass { name: Option<String>, accept: bool }, Confirmed }
    firmware::Lock { Setting, Key, Switch }
    firmware::ThresholdSource { Program, Calibration, Settings, Model }
    model::ModelFault { Unreadable { 0: String }, Empty, NotOnnx, Foreign, UnknownVersion { 0: String }, Checksum,
        Metadata { 0: String }, Tower { 0: String } }
    model::Head { WeightedL1 { weights: Vec<f32>, bias: f32, size_weight: f32 }, Cosine { dimensions: usize, weight:
        f32, bias: f32, size_weight: f32 }, Euclidean { dimensions: usize, squared: bool, weight: f32, bias: f32,
        size_weight: f32 }, Relation { hidden: Vec<Vec<f32>>, weights: Vec<f32>, bias: f32, size_weight: f32 } }
    model::Size { Compared, Ignored }
    model::Colour { Grey, Rgb }
    model::Normalisation { Bytes }
    model::Arithmetic { Int8, F32 }
    panel::Input { Button, Lock, Trigger, BeltRunning }
    panel::Output { Pass, Reject, Ready, Heartbeat, LampTaught, LampKnown, LampRefused }
    picture::PictureFault { Missing, NotAFile, Unreadable { 0: std::io::Error }, Empty, NotAPicture, Unsupported { 0:
        String }, CutOff, TooManyPixels { width: u32, height: u32 }, TooManyBytes, Damaged { 0: String } }
    settings::PixelFormat { Mjpeg, Yuyv, Uyvy, Nv12, Rgb, Grey }
    settings::WordOrder { HighFirst, LowFirst }
    settings::Level { High, Low }
    settings::Pull { Up, Down, None }
    settings::TriggerMode { Picture, Gpio, Demand }
    Objection { ThinEvidence, NoGoodParts }
    Error { Picture { path: PathBuf, fault: picture::PictureFault }, File { path: PathBuf, reason: String }, Model {
        origin: String, fault: model::ModelFault }, Tower { 0: String }, NoPixels, Storage { noun: &'static str, path:
        PathBuf, reason: String }, Damaged { noun: &'static str, path: PathBuf, finding: String, remedy: &'static str },
        BadBackup { 0: String }, BadName { name: String, reason: &'static str }, NoSuchClass { 0: String }, NameTaken {
        0: String }, NoSuchId { noun: &'static str, id: i64 }, Refused { 0: String }, Locked { 0: firmware::Lock }, Pin
        { key: &'static str, reason: String }, Frame { frame: String, reason: String }, Source { name: String, fault:
        Fault, reason: String } }
    Fault { CameraMissing, CameraStalled, CameraFailed, CorruptFrames, LensCovered, PictureFrozen, BeltPatterned,
        RegionOutside, Overloaded, InspectionStalled, LibraryUnreadable, PinsFailed, OutputOverflow, ResultOverflow,
        LibraryUnwritable, LibraryDamaged, HistoryUnwritable, HistoryDamaged, ButtonStuck, BrokerAway, CameraChanged,
        SizesChanged, CalibrationUnused }
    Selection { All, Unreviewed, Reviewed }
    Warning { NoPart, SeveralParts { 0: usize }, Small { 0: u32 }, Blurred, OtherSize { 0: f32 }, LooksLike { class:
        String, score: f64 } }
    Verdict { Known, Unfamiliar, Ambiguous, Empty, Error }
}

const _: &[firmware::Rejection] = firmware::Rejection::ALL;
const _: &[Fault] = Fault::ALL;
const _: &[Verdict] = Verdict::ALL;

functions! {
    firmware::Rejection::name(a: firmware::Rejection) -> &'static str;
    firmware::Handle::listen(a: &firmware::Handle, b: impl Fn(&firmware::Event) + Send + Sync + 'static) -> ();
    firmware::Handle::settings(a: &firmware::Handle) -> &settings::Settings;
    firmware::Handle::status(a: &firmware::Handle) -> firmware::Status;
    firmware::Handle::last_heard(a: &firmware::Handle) -> Instant;
    firmware::Handle::live(a: &firmware::Handle) -> Option<Arc<firmware::Live>>;
    firmware::Handle::trigger(a: &firmware::Handle) -> Result<u64>;
    firmware::Handle::set_button(a: &firmware::Handle, b: bool) -> ();
    firmware::Handle::stop(a: &firmware::Handle) -> ();
    firmware::Handle::read(a: &firmware::Handle, b: impl FnOnce(&Library) -> Result<()>) -> Result<()>;
    firmware::Handle::edit(a: &firmware::Handle, b: impl FnOnce(&mut Library) -> Result<()>) -> Result<()>;
    firmware::Handle::switch_program(a: &firmware::Handle, b: i64) -> Result<()>;
    firmware::Handle::set_locked(a: &firmware::Handle, b: bool) -> Result<()>;
    firmware::Handle::teach(a: &firmware::Handle, b: &firmware::Live, c: u64, d: firmware::Review) -> Result<Enrolment>;
    firmware::Handle::look_alike(a: &firmware::Handle, b: i64) -> Option<firmware::LookAlike>;
    firmware::Handle::calibrate(a: &firmware::Handle, b: CalibrateOptions) -> Result<CalibrationReport>;
    firmware::Handle::rescale(a: &firmware::Handle, b: &firmware::Live, c: u64, d: i64, e: &RescaleOptions) ->
        Result<Rescaling>;
    firmware::Handle::history(a: &firmware::Handle, b: impl FnOnce(&History) -> Result<()>) -> Result<()>;
    firmware::Handle::records(a: &firmware::Handle, b: Selection, c: Option<i64>, d: u32) -> Result<Vec<Record>>;
    firmware::Handle::review(a: &firmware::Handle, b: i64, c: firmware::Review) -> Result<Option<Enrolment>>;
    firmware::Firmware::new(a: Station, b: settings::Settings, c: source::Source, d: panel::Pins) ->
        Result<firmware::Firmware>;
    firmware::Firmware::handle(a: &firmware::Firmware, b: &'static str) -> firmware::Handle;
    firmware::Firmware::run(a: firmware::Firmware) -> Result<()>;
    locate::Region::whole(a: &picture::Picture) -> locate::Region;
    model::Calibration::new(a: model::Scale, b: model::Scale) -> model::Calibration;
    model::Calibration::scale(a: &model::Calibration, b: model::Size) -> model::Scale;
    model::Calibration::scale_among(a: &model::Calibration, b: usize, c: usize, d: &model::Head, e: model::Size) ->
        model::Scale;
    model::Crowding::new(a: f64, b: f64, c: f64) -> model::Crowding;
    model::Scale::new(a: f64, b: f64, c: f64) -> model::Scale;
    model::Scale::score(a: &model::Scale, b: f32) -> f64;
    model::Scale::verdict(a: &model::Scale, b: f32, c: Option<f32>) -> Verdict;
    model::seal(a: &[u8], b: &model::Metadata) -> Vec<u8>;
    model::Features::new(a: Vec<f32>, b: f32) -> model::Features;
    model::Features::size_gap(a: &model::Features, b: &model::Features) -> f32;
    model::Features::upright(a: &model::Features, b: &model::Head) -> model::Features;
    model::Head::dimensions(a: &model::Head) -> usize;
    model::Head::logit(a: &model::Head, b: &model::Features, c: &model::Features, d: model::Size) -> f32;
    model::Head::bias(a: &model::Head) -> f32;
    model::Input::check(a: &model::Input) -> std::result::Result<(), String>;
    model::Input::channels(a: &model::Input) -> usize;
    model::Input::parts(a: &model::Input, b: &picture::Picture) -> Vec<locate::Region>;
    model::Input::crop(a: &model::Input, b: &picture::Picture, c: &locate::Region) -> picture::Picture;
    model::Input::planes(a: &model::Input, b: &picture::Picture) -> Vec<u8>;
    model::Input::turns(a: &model::Input, b: &picture::Picture) -> _;
    model::Metadata::new(a: model::Input, b: model::Head, c: model::Calibration) -> model::Metadata;
    model::Model::built_in() -> Result<model::Model>;
    model::Model::load(a: &Path) -> Result<model::Model>;
    model::Model::from_bytes(a: &[u8], b: &str) -> Result<model::Model>;
    model::Model::metadata(a: &model::Model) -> &model::Metadata;
    model::Model::checksum(a: &model::Model) -> &str;
    model::Model::arithmetic(a: &model::Model) -> model::Arithmetic;
    model::Model::set_arithmetic(a: &mut model::Model, b: model::Arithmetic) -> ();
    model::Model::embed(a: &model::Model, b: &picture::Picture) -> Result<Vec<f32>>;
    model::Model::embed_turns(a: &model::Model, b: &picture::Picture) -> Result<Vec<f32>>;
    model::Model::compare(a: &model::Model, b: [&picture::Picture; 2], c: model::Size) -> Result<Option<f64>>;
    panel::Pins::open(a: &settings::PinSettings) -> Result<panel::Pins>;
    panel::Pins::input(a: panel::Pins, b: panel::Input, c: impl InputPin + Send + 'static, d: settings::Level) ->
        panel::Pins;
    panel::Pins::output(a: panel::Pins, b: panel::Output, c: impl OutputPin + Send + 'static, d: settings::Level) ->
        panel::Pins;
    picture::load(a: &Path) -> Result<picture::Picture>;
    picture::ClassFolder::scan(a: &Path) -> Result<picture::ClassFolder>;
    settings::ModbusSettings::allows(a: &settings::ModbusSettings, b: IpAddr) -> bool;
    settings::Settings::read(a: &Path) -> Result<settings::Settings>;
    source::Frame::new(a: String, b: picture::Picture) -> source::Frame;
    source::Frame::dimensions(a: &source::Frame) -> (u32, u32);
    source::Frame::to_picture(a: &source::Frame) -> picture::Picture;
    source::Source::live(a: impl ToString, b: impl FnMut(&settings::CameraSettings) -> Result<source::Frames> + Send +
        'static) -> source::Source;
    source::Source::recording(a: impl ToString, b: impl FnMut() -> Result<source::Frames> + Send + 'static) ->
        source::Source;
    source::Source::open(a: Option<&Path>, b: &settings::CameraSettings) -> Result<source::Source>;
    source::Source::is_live(a: &source::Source) -> bool;
    Fault::name(a: Fault) -> &'static str;
    Fault::meaning(a: Fault) -> &'static str;
    Fault::remedy(a: Fault) -> &'static str;
    Fault::code(a: Fault) -> u16;
    Fault::stops_inspection(a: Fault) -> bool;
    History::open(a: &Path) -> Result<History>;
    History::records(a: &History, b: Selection, c: Option<i64>, d: u32) -> Result<Vec<Record>>;
    History::picture(a: &History, b: i64) -> Result<Vec<u8>>;
    Library::backup(a: &Library, b: &Path) -> Result<()>;
    Library::restore(a: &mut Library, b: &Path) -> Result<()>;
    Library::recover(a: &Path, b: &Path) -> Result<()>;
    Library::undo_calibration(a: &mut Library) -> Result<f64>;
    Library::undo_rescale(a: &mut Library) -> Result<f64>;
    Library::changes(a: &Library, b: u32) -> Result<Vec<Change>>;
    Library::classes(a: &Library) -> Result<Vec<Class>>;
    Library::class(a: &Library, b: i64) -> Result<Class>;
    Library::class_named(a: &Library, b: &str) -> Result<Class>;
    Library::rename(a: &mut Library, b: &str, c: &str) -> Result<()>;
    Library::remove(a: &mut Library, b: &str) -> Result<()>;
    Library::programs(a: &Library) -> Result<Vec<Program>>;
    Library::program_named(a: &Library, b: &str) -> Result<Option<Program>>;
    Library::active_program(a: &Library) -> Result<Program>;
    Library::save_program(a: &mut Library, b: Option<i64>, c: &str, d: &BTreeSet<i64>, e: Tuning) -> Result<i64>;
    Library::remove_program(a: &mut Library, b: i64) -> Result<()>;
    Library::switch_program(a: &mut Library, b: i64) -> Result<()>;
    Library::set_locked(a: &mut Library, b: bool) -> Result<()>;
    Library::views(a: &Library, b: i64) -> Result<Vec<ViewInfo>>;
    Library::view_picture(a: &Library, b: i64) -> Result<picture::Picture>;
    Library::remove_view(a: &mut Library, b: i64) -> Result<()>;
    Library::open(a: &Path) -> Result<Library>;
    Library::open_existing(a: &Path) -> Result<Library>;
    Library::folder(a: &Library) -> &Path;
    Library::check(a: &Library) -> Result<()>;
    Program::passes(a: &Program, b: i64) -> bool;
    Station::calibrate(a: &mut Station, b: Option<&picture::ClassFolder>, c: CalibrateOptions) ->
        Result<CalibrationReport>;
    Station::rescale(a: &mut Station, b: &str, c: &[picture::Picture], d: &RescaleOptions) -> Result<Rescaling>;
    Station::new(a: Library, b: model::Model) -> Result<Station>;
    Station::with_progress(a: Library, b: model::Model, c: impl FnMut(usize, usize)) -> Result<Station>;
    Station::set_size(a: &mut Station, b: model::Size) -> ();
    Station::set_max_turn(a: &mut Station, b: f32) -> Result<()>;
    Station::warnings(a: &Station) -> Vec<firmware::Raised>;
    Station::library(a: &Station) -> &Library;
    Station::enroll(a: &mut Station, b: &str, c: &picture::Picture) -> Result<Enrolment>;
    Station::identify(a: &mut Station, b: &picture::Picture) -> Result<Answer>;
    Answer::failed(a: &Error) -> Answer;
    Verdict::name(a: Verdict) -> &'static str;
}

/// These have no room for another variant.
const _: fn(model::Size, settings::WordOrder, settings::Pull, settings::Level) = |size, order, pull, level| {
    use settings::{Level, Pull, WordOrder};
    let (model::Size::Compared | model::Size::Ignored) = size;
    let (WordOrder::HighFirst | WordOrder::LowFirst) = order;
    let (Pull::Up | Pull::Down | Pull::None) = pull;
    let (Level::High | Level::Low) = level;
};
