//! The model and what it matches against, shared between threads so that teaching never holds up inspection.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
    time::Instant,
};

use crate::{
    base::{Fault, Result, RobotFrame, Scale, threads::lock},
    model::{Model, Size},
    recognise::{
        drift::Drift,
        gallery::{ANY_TURN, Gallery, Rule},
        pattern::{Patterns, Recipe, Strictness},
        sizes::SizeDrift,
    },
    settings::{ThresholdSource, Tuning},
    store::library::{
        Captures, FoundThreshold, Guidance, KnownBelt, Library, Program, SettlingState, SizeDoubt, belts, calibrations,
        captures, programs, robot, scale, switches,
    },
};

/// What cached features and calibrations belong to. The ending tells them from those of earlier ways of scoring.
pub(crate) fn scoring_key(model: &Model) -> String {
    format!("{}+outlined", model.checksum())
}

/// The library as it stood at one moment.
pub(crate) struct LibrarySnapshot {
    pub gallery: Gallery,
    /// See [`scoring_key`].
    pub key: String,
    pub scale: Option<Scale>,
    pub robot: Option<RobotFrame>,
    /// They are replaced under a shared lock of the whole, since a writer would wait behind any long reader.
    switches: Mutex<Arc<Switches>>,
    pub captures: Captures,
    pub guidance: Guidance,
    /// Newest first.
    calibrations: Vec<FoundThreshold>,
    /// By class id.
    pub class_marks: BTreeMap<i64, i64>,
}

/// What a line sets in its stride. It is read in a moment, however large the library.
#[derive(Clone)]
pub(crate) struct Switches {
    pub program: Program,
    /// The active program's.
    pub belt: Arc<KnownBelt>,
    pub is_locked: bool,
    pub lot: Option<String>,
    pub size_doubt: SizeDoubt,
    read_at: Instant,
}

impl Switches {
    /// The caller reads them at one moment.
    pub fn read(library: &Library) -> Result<Self> {
        let program = programs::active(library)?;
        Ok(Self {
            belt: Arc::new(belts::known(library, program.id)?),
            program,
            is_locked: switches::is_locked(library)?,
            lot: switches::lot(library)?,
            size_doubt: captures::size_doubt(library)?,
            read_at: Instant::now(),
        })
    }
}

impl LibrarySnapshot {
    pub fn switches(&self) -> Arc<Switches> {
        lock(&self.switches).clone()
    }

    /// Keeps whichever are newer.
    pub fn adopt(&self, switches: Arc<Switches>) {
        let mut own = lock(&self.switches);
        if switches.read_at >= own.read_at {
            *own = switches;
        }
    }

    /// All but the gallery, which is left empty.
    pub fn read(library: &Library, model: &Model) -> Result<Self> {
        Ok(Self {
            gallery: Gallery::default(),
            key: scoring_key(model),
            scale: scale::in_force(library)?,
            robot: robot::frame(library)?,
            switches: Mutex::new(Arc::new(Switches::read(library)?)),
            captures: Captures::read(library)?,
            guidance: Guidance::read(library)?,
            calibrations: calibrations::all(library)?,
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
    pub drift: Arc<Mutex<Drift>>,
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
            drift: Arc::default(),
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
        let tuning = self.forced.or(snapshot.switches().program.tuning).or(self.settings);
        Tuning { size_tolerance: tuning.size_tolerance.filter(|_| self.size == Size::Compared), ..tuning }
    }

    pub fn rule(&self, snapshot: &LibrarySnapshot) -> Rule<'_> {
        let (rule, Tuning { max_turn, size_tolerance, margin, .. }) =
            (self.models_rule(self.size), self.tuning(snapshot));
        let (threshold, margin) = (self.threshold_and_source(snapshot).0, margin.unwrap_or(rule.margin));
        Rule { threshold, margin, max_turn: max_turn.unwrap_or(ANY_TURN), size_tolerance, ..rule }
    }

    /// `None` for a class that is not looked at closely.
    pub fn close_look_of(&self, snapshot: &LibrarySnapshot, class_id: i64) -> Option<(Recipe, Strictness)> {
        snapshot.guidance.close_looks.get(&class_id).filter(|close_look| close_look.on)?;
        self.recipe_of(snapshot, class_id)
    }

    /// The same, whether it is or not.
    pub(super) fn recipe_of(&self, snapshot: &LibrarySnapshot, class_id: i64) -> Option<(Recipe, Strictness)> {
        let (leniency, size_tolerance) =
            (snapshot.guidance.close_looks.get(&class_id)?.leniency(), self.tuning(snapshot).size_tolerance);
        let size = if size_tolerance.is_some() { Size::Ignored } else { self.size };
        let strictness = Strictness { leniency, size_tolerance, scale: snapshot.scale, ..Strictness::usual(size) };
        Some((Recipe::of(snapshot, &self.model, class_id, self.size, None)?, strictness))
    }

    /// The classes whose pattern would be made for their first part, which may then be late. Those that the program
    /// passes come last.
    pub fn unprepared_classes(&self) -> Vec<Recipe> {
        let snapshot = self.snapshot();
        let classes = snapshot.guidance.close_looks.keys();
        let mut recipes = Vec::from_iter(classes.filter_map(|&id| Some(self.close_look_of(&snapshot, id)?.0)));
        recipes.sort_by_key(|recipe| snapshot.switches().program.passes(recipe.class_id));
        drop(snapshot);
        if self.model.can_look_closely() {
            self.patterns.keep_only(&recipes);
        }
        recipes.retain(|recipe| !self.patterns.is_prepared(recipe));
        recipes
    }

    /// For whether a part has a view's shape, at any size and turn.
    pub fn rule_for_shape(&self) -> Rule<'_> {
        Rule { can_look_closely: false, ..self.models_rule(Size::Ignored) }
    }

    pub(super) fn models_rule(&self, size: Size) -> Rule<'_> {
        let metadata = self.model.metadata();
        let rule = Rule::unlimited(&metadata.head, size, metadata.calibration.scale(size), metadata.limits.reach);
        Rule { can_look_closely: self.model.can_look_closely(), ..rule }
    }

    /// Of a calibration and the settings file the stricter applies, since `calibrate` cannot see the file.
    pub fn threshold_and_source(&self, snapshot: &LibrarySnapshot) -> (f64, ThresholdSource) {
        match (snapshot.switches().program.tuning.threshold, self.calibrated(snapshot), self.settings.threshold) {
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
        let fits = |found: &&FoundThreshold| found.model == snapshot.key && found.size == self.size;
        snapshot.calibrations.iter().find(fits).map(|found| found.threshold)
    }

    /// Each way in which the library may no longer fit the station, with its detail if it is present.
    pub fn misfits(&self) -> [(Fault, Option<String>); 7] {
        let snapshot = self.snapshot();
        let (threshold, source) = self.threshold_and_source(&snapshot);
        let is_unused = source != ThresholdSource::Program && self.calibrated(&snapshot).is_none();
        let calibration = snapshot.calibrations.first().filter(|_| is_unused).map(|last| {
            let how = match last.size {
                _ if !last.model.starts_with(self.model.checksum()) => "another model",
                _ if last.model != snapshot.key => "another way of scoring",
                Size::Compared => "size compared",
                Size::Ignored => "size ignored",
            };
            format!("{:.4} was found with {how}, so {threshold:.4} applies", last.threshold)
        });
        let size_drift = self.size_drift();
        let camera = size_drift.misfits(&snapshot).filter(|_| self.uses_size());
        let sizes =
            size_drift.doubt(&snapshot).or(snapshot.switches().size_doubt.open.clone()).filter(|_| self.uses_size());
        let is_doubted =
            |&&id: &&i64| snapshot.guidance.settling(id).is_some_and(|each| each.state == SettlingState::Doubted);
        let doubted = snapshot.guidance.settlings.keys().find(is_doubted).and_then(|&id| snapshot.gallery.name(id));
        let unoutlined = snapshot.gallery.unoutlined.filter(|_| self.model.metadata().input.locate);
        let unclear = unoutlined.and_then(|(class, id)| {
            let (name, views) = (snapshot.gallery.name(class)?, || snapshot.gallery.views_of(class));
            let (place, count) = (views().position(|view| view.0 == id)? + 1, views().count());
            Some(format!("the class is {name:?}, and it is view {place} of {count}, oldest first, with the id {id}"))
        });
        [
            (Fault::ViewUnclear, unclear),
            (Fault::ViewOdd, doubted.map(|name| format!("the class is {name:?}"))),
            (Fault::Drift, lock(&self.drift).warning()),
            (Fault::CameraChanged, camera),
            (Fault::SizesChanged, sizes),
            (Fault::CalibrationUnused, calibration),
            (Fault::BeltUnreadable, snapshot.switches().belt.damage.clone()),
        ]
    }
}
