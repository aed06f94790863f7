//! The model and what it matches against, shared between threads so that teaching never holds up inspection.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use crate::{
    base::{Fault, Result, threads::lock},
    model::{Model, Size},
    recognise::{
        gallery::{ANY_TURN, Gallery, Rule},
        sizes::SizeDrift,
    },
    settings::{ThresholdSource, Tuning},
    store::library::{Captures, FoundThreshold, KnownBelt, Library, Program},
};

/// The library as it stood at one moment.
pub(crate) struct LibrarySnapshot {
    pub gallery: Gallery,
    pub program: Program,
    /// The active program's.
    pub belt: Arc<KnownBelt>,
    pub is_locked: bool,
    pub lot: Option<String>,
    pub captures: Captures,
    /// Newest first.
    calibrations: Vec<FoundThreshold>,
    /// By class id.
    pub class_marks: BTreeMap<i64, i64>,
}

impl LibrarySnapshot {
    /// All but the gallery, which is left empty.
    pub fn read(library: &Library) -> Result<Self> {
        let program = library.active_program()?;
        Ok(Self {
            gallery: Gallery::default(),
            belt: Arc::new(library.known_belt(program.id)?),
            program,
            is_locked: library.is_locked()?,
            lot: library.lot()?,
            captures: library.captures()?,
            calibrations: library.calibrations()?,
            class_marks: library.class_marks()?,
        })
    }
}

/// Clones share one snapshot and one record of size drift.
#[derive(Clone)]
pub(crate) struct Matcher {
    pub model: Arc<Model>,
    pub size: Size,
    /// The settings file's values.
    pub settings: Tuning,
    /// The caller's values, which come before the program's.
    pub forced: Tuning,
    snapshot: Arc<RwLock<LibrarySnapshot>>,
    /// Never locked before the snapshot.
    size_drift: Arc<Mutex<SizeDrift>>,
}

impl Matcher {
    pub fn new(model: Model, snapshot: LibrarySnapshot) -> Self {
        Self {
            model: Arc::new(model),
            size: Size::Compared,
            settings: Tuning::default(),
            forced: Tuning::default(),
            snapshot: Arc::new(RwLock::new(snapshot)),
            size_drift: Arc::default(),
        }
    }

    pub fn snapshot(&self) -> RwLockReadGuard<'_, LibrarySnapshot> {
        self.snapshot.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot_mut(&self) -> RwLockWriteGuard<'_, LibrarySnapshot> {
        self.snapshot.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size_drift(&self) -> MutexGuard<'_, SizeDrift> {
        lock(&self.size_drift)
    }

    /// The values in force, but for the threshold, which a calibration may replace.
    pub fn tuning(&self, snapshot: &LibrarySnapshot) -> Tuning {
        let tuning = self.forced.or(snapshot.program.tuning).or(self.settings);
        Tuning { size_tolerance: tuning.size_tolerance.filter(|_| self.size == Size::Compared), ..tuning }
    }

    pub fn rule(&self, snapshot: &LibrarySnapshot) -> Rule<'_> {
        let (mut rule, gallery) = (self.models_rule(self.size), &snapshot.gallery);
        let calibration = &self.model.metadata().calibration;
        rule.scale = calibration.scale_among(gallery.class_count(), gallery.view_count(), rule.head, self.size);
        rule.scale.threshold = self.threshold_and_source(snapshot).0;
        let Tuning { max_turn, size_tolerance, .. } = self.tuning(snapshot);
        Rule { max_turn: max_turn.unwrap_or(ANY_TURN), size_tolerance, ..rule }
    }

    /// For whether a part has a view's shape, at any size and turn.
    pub fn rule_for_shape(&self) -> Rule<'_> {
        self.models_rule(Size::Ignored)
    }

    fn models_rule(&self, size: Size) -> Rule<'_> {
        let metadata = self.model.metadata();
        Rule::unlimited(&metadata.head, size, metadata.calibration.scale(size))
    }

    /// Of a calibration and the settings file the stricter applies, since `calibrate` cannot see the file.
    pub fn threshold_and_source(&self, snapshot: &LibrarySnapshot) -> (f64, ThresholdSource) {
        match (snapshot.program.tuning.threshold, self.calibrated(snapshot), self.settings.threshold) {
            (Some(own), ..) => (own, ThresholdSource::Program),
            (_, Some(found), set) if Some(found) >= set => (found, ThresholdSource::Calibration),
            (.., Some(set)) => (set, ThresholdSource::Settings),
            _ => (self.calibrated_or_default(snapshot), ThresholdSource::Model),
        }
    }

    pub fn calibrated_or_default(&self, snapshot: &LibrarySnapshot) -> f64 {
        self.calibrated(snapshot).unwrap_or(self.models_rule(self.size).scale.threshold)
    }

    fn calibrated(&self, snapshot: &LibrarySnapshot) -> Option<f64> {
        let fits = |found: &&FoundThreshold| found.model == self.model.checksum() && found.size == self.size;
        snapshot.calibrations.iter().find(fits).map(|found| found.threshold)
    }

    /// Each warning that the library no longer fits the station, with its detail if it is present.
    pub fn misfits(&self) -> [(Fault, Option<String>); 4] {
        let snapshot = self.snapshot();
        let (threshold, source) = self.threshold_and_source(&snapshot);
        let is_unused = source != ThresholdSource::Program && self.calibrated(&snapshot).is_none();
        let calibration = snapshot.calibrations.first().filter(|_| is_unused).map(|last| {
            let how = match last.size {
                _ if last.model != self.model.checksum() => "another model",
                Size::Compared => "size compared",
                Size::Ignored => "size ignored",
            };
            format!("{:.4} was found with {how}, so {threshold:.4} applies", last.threshold)
        });
        let size_drift = self.size_drift();
        let camera = size_drift.misfits(&snapshot.captures).filter(|_| self.uses_size());
        let shift = size_drift.shift(&snapshot.captures);
        let sizes = shift.map(|shift| format!("recent parts are {shift:.2} times their taught size"));
        [
            (Fault::CameraChanged, camera),
            (Fault::SizesChanged, sizes),
            (Fault::CalibrationUnused, calibration),
            (Fault::BeltUnreadable, snapshot.belt.damage.clone()),
        ]
    }
}
