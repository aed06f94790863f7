//! The model and what it matches against, shared between threads so that teaching never holds up inspection.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use crate::{
    base::{Decision, Fault, Result},
    model::{Features, Model, Size},
    recognise::{
        gallery::{ANY_TURN, Gallery, Rule},
        sizes::Sightings,
    },
    settings::ThresholdSource,
    store::library::{Captures, FoundThreshold, Library, Program},
    vision::{locate::Region, picture::Picture},
};

/// The library as it stood at one moment.
pub(crate) struct Knowledge {
    pub gallery: Gallery,
    pub program: Program,
    pub is_locked: bool,
    pub captures: Captures,
    /// Newest first.
    calibrations: Vec<FoundThreshold>,
    /// By class id.
    pub class_marks: BTreeMap<i64, i64>,
}

impl Knowledge {
    /// All but the gallery, which is left empty.
    pub fn read(library: &Library) -> Result<Self> {
        Ok(Self {
            gallery: Gallery::default(),
            program: library.active_program()?,
            is_locked: library.is_locked()?,
            captures: library.captures()?,
            calibrations: library.calibrations()?,
            class_marks: library.class_marks()?,
        })
    }
}

/// Clones share their knowledge and their sightings.
#[derive(Clone)]
pub(crate) struct Matcher {
    pub model: Arc<Model>,
    pub size: Size,
    /// The settings file's.
    pub threshold: Option<f64>,
    /// The settings file's, for a program that has none.
    pub max_turn: Option<f32>,
    /// In place of the program's.
    pub forced_max_turn: Option<f32>,
    /// The settings file's, for a program that has none.
    pub size_tolerance: Option<f32>,
    knowledge: Arc<RwLock<Knowledge>>,
    /// Never locked before the knowledge.
    sightings: Arc<Mutex<Sightings>>,
}

impl Matcher {
    pub fn new(model: Model, knowledge: Knowledge) -> Self {
        Self {
            model: Arc::new(model),
            size: Size::Compared,
            threshold: None,
            max_turn: None,
            forced_max_turn: None,
            size_tolerance: None,
            knowledge: Arc::new(RwLock::new(knowledge)),
            sightings: Arc::default(),
        }
    }

    pub fn knowledge(&self) -> RwLockReadGuard<'_, Knowledge> {
        self.knowledge.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn knowledge_mut(&self) -> RwLockWriteGuard<'_, Knowledge> {
        self.knowledge.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn sightings(&self) -> MutexGuard<'_, Sightings> {
        self.sightings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn rule(&self, knowledge: &Knowledge) -> Rule<'_> {
        let (mut rule, gallery) = (self.models_rule(self.size), &knowledge.gallery);
        let calibration = &self.model.metadata().calibration;
        rule.scale = calibration.scale_among(gallery.class_count(), gallery.view_count(), rule.head, self.size);
        rule.scale.threshold = self.threshold_and_source(knowledge).0;
        rule.max_turn =
            self.forced_max_turn.or(knowledge.program.tuning.max_turn).or(self.max_turn).unwrap_or(ANY_TURN);
        rule.size_tolerance = knowledge.program.tuning.size_tolerance.or(self.size_tolerance);
        rule
    }

    /// For whether a part has a view's shape, at any size and turn.
    pub fn rule_for_shape(&self) -> Rule<'_> {
        self.models_rule(Size::Ignored)
    }

    fn models_rule(&self, size: Size) -> Rule<'_> {
        let metadata = self.model.metadata();
        Rule {
            head: &metadata.head,
            size,
            scale: metadata.calibration.scale(size),
            max_turn: ANY_TURN,
            size_tolerance: None,
        }
    }

    pub fn threshold(&self) -> f64 {
        self.threshold_and_source(&self.knowledge()).0
    }

    /// Of a calibration and the settings file the stricter applies, since `calibrate` cannot see the file.
    pub fn threshold_and_source(&self, knowledge: &Knowledge) -> (f64, ThresholdSource) {
        match (knowledge.program.tuning.threshold, self.calibrated(knowledge), self.threshold) {
            (Some(own), ..) => (own, ThresholdSource::Program),
            (_, Some(found), set) if Some(found) >= set => (found, ThresholdSource::Calibration),
            (.., Some(set)) => (set, ThresholdSource::Settings),
            _ => (self.calibrated_or_default(knowledge), ThresholdSource::Model),
        }
    }

    pub fn calibrated_or_default(&self, knowledge: &Knowledge) -> f64 {
        self.calibrated(knowledge).unwrap_or(self.models_rule(self.size).scale.threshold)
    }

    fn calibrated(&self, knowledge: &Knowledge) -> Option<f64> {
        let fits = |found: &&FoundThreshold| found.model == self.model.checksum() && found.size == self.size;
        knowledge.calibrations.iter().find(fits).map(|found| found.threshold)
    }

    /// Each warning that the library no longer fits the station, with its detail if it is present.
    pub fn misfits(&self) -> [(Fault, Option<String>); 3] {
        let knowledge = self.knowledge();
        let (threshold, source) = self.threshold_and_source(&knowledge);
        let is_unused = source != ThresholdSource::Program && self.calibrated(&knowledge).is_none();
        let calibration = knowledge.calibrations.first().filter(|_| is_unused).map(|last| {
            let how = match last.size {
                _ if last.model != self.model.checksum() => "another model",
                Size::Compared => "size compared",
                Size::Ignored => "size ignored",
            };
            format!("{:.4} was found with {how}, so {threshold:.4} applies", last.threshold)
        });
        let sightings = self.sightings();
        let camera = sightings.misfits(&knowledge.captures).filter(|_| self.uses_size());
        let shift = sightings.shift(&knowledge.captures);
        let sizes = shift.map(|shift| format!("recent parts are {shift:.2} times their taught size"));
        [(Fault::CameraChanged, camera), (Fault::SizesChanged, sizes), (Fault::CalibrationUnused, calibration)]
    }

    pub fn features(&self, picture: &Picture, part: &Region) -> Result<Features> {
        Ok(Features::new(self.model.embed(&self.model.metadata().input.crop(picture, part))?, part.diameter))
    }

    /// The decision on one part, and whether the program passes it.
    pub fn decide(&self, frames: &[Features]) -> (Decision, bool) {
        let knowledge = self.knowledge();
        let decision = knowledge.gallery.decide(frames, self.rule(&knowledge));
        let passes = decision.class.is_some() && decision.nearest_id.is_some_and(|id| knowledge.program.passes(id));
        (decision, passes)
    }
}
