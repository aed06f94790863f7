//! The model and what it matches against, shared between threads so that teaching never holds up inspection.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use crate::{
    base::{Fault, Result, threads::lock},
    model::{Model, Size},
    recognise::{
        close_look::Patterns,
        gallery::{ANY_TURN, Gallery, Rule},
        sizes::SizeDrift,
    },
    settings::{ThresholdSource, Tuning},
    store::library::{Captures, FoundThreshold, Guidance, KnownBelt, Library, Program},
};

/// How a library's parts are scored with a model.
pub(crate) struct Scoring {
    /// Whether the score covers the outline, and has the station's own scale. That was fitted for the built-in tower,
    /// so a model file scores as its calibration says.
    pub uses_outline: bool,
    /// What cached features and calibrations belong to.
    pub key: String,
}

impl Scoring {
    pub fn new(model: &Model, is_upgraded: bool) -> Self {
        let uses_outline = is_upgraded && model.is_built_in;
        Self { uses_outline, key: format!("{}{}", model.checksum(), if uses_outline { "+outline" } else { "" }) }
    }
}

/// The library as it stood at one moment.
pub(crate) struct LibrarySnapshot {
    pub gallery: Gallery,
    pub scoring: Scoring,
    pub is_upgraded: bool,
    pub mm_per_pixel: Option<f64>,
    pub program: Program,
    /// The active program's.
    pub belt: Arc<KnownBelt>,
    pub is_locked: bool,
    pub lot: Option<String>,
    pub captures: Captures,
    pub guidance: Guidance,
    /// Newest first.
    calibrations: Vec<FoundThreshold>,
    /// By class id.
    pub class_marks: BTreeMap<i64, i64>,
}

impl LibrarySnapshot {
    /// All but the gallery, which is left empty.
    pub fn read(library: &Library, model: &Model) -> Result<Self> {
        let (program, is_upgraded) = (library.active_program()?, library.is_upgraded()?);
        Ok(Self {
            gallery: Gallery::default(),
            scoring: Scoring::new(model, is_upgraded),
            is_upgraded,
            mm_per_pixel: library.mm_per_pixel()?,
            belt: Arc::new(library.known_belt(program.id)?),
            program,
            is_locked: library.is_locked()?,
            lot: library.lot()?,
            captures: library.captures()?,
            guidance: library.guidance()?,
            calibrations: library.calibrations()?,
            class_marks: library.class_marks()?,
        })
    }
}

/// Clones share one snapshot, one set of patterns and one record of size drift.
#[derive(Clone)]
pub(crate) struct Matcher {
    pub model: Arc<Model>,
    pub size: Size,
    /// The settings file's values.
    pub settings: Tuning,
    /// The caller's values, which come before the program's.
    pub forced: Tuning,
    pub patterns: Arc<Patterns>,
    snapshot: Arc<RwLock<LibrarySnapshot>>,
    /// Never locked before the snapshot.
    size_drift: Arc<Mutex<SizeDrift>>,
}

impl Matcher {
    pub fn new(model: Model, snapshot: LibrarySnapshot, data: &Path) -> Self {
        Self {
            model: Arc::new(model),
            size: Size::Compared,
            settings: Tuning::default(),
            forced: Tuning::default(),
            patterns: Arc::new(Patterns::new(data)),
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
        rule.uses_outline = snapshot.scoring.uses_outline;
        rule.scale = match rule.uses_outline {
            true => rule.scale.reaching(rule.head, gallery.reach(self.size)),
            false => calibration.scale_among(gallery.class_count(), gallery.view_count(), rule.head, self.size),
        };
        rule.scale.threshold = self.threshold_and_source(snapshot).0;
        let Tuning { max_turn, size_tolerance, margin, .. } = self.tuning(snapshot);
        rule.scale.margin = margin.map_or(rule.scale.margin, f64::ln);
        Rule { max_turn: max_turn.unwrap_or(ANY_TURN), size_tolerance, ..rule }
    }

    /// For whether a part has a view's shape, at any size and turn.
    pub fn rule_for_shape(&self) -> Rule<'_> {
        self.models_rule(Size::Ignored)
    }

    pub(super) fn models_rule(&self, size: Size) -> Rule<'_> {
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
        let fits = |found: &&FoundThreshold| found.model == snapshot.scoring.key && found.size == self.size;
        snapshot.calibrations.iter().find(fits).map(|found| found.threshold)
    }

    /// Each warning that the library no longer fits the station, with its detail if it is present.
    pub fn misfits(&self) -> [(Fault, Option<String>); 4] {
        let snapshot = self.snapshot();
        let (threshold, source) = self.threshold_and_source(&snapshot);
        let is_unused = source != ThresholdSource::Program && self.calibrated(&snapshot).is_none();
        let calibration = snapshot.calibrations.first().filter(|_| is_unused).map(|last| {
            let how = match last.size {
                _ if !last.model.starts_with(self.model.checksum()) => "another model",
                _ if last.model != snapshot.scoring.key => "another way of scoring",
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
