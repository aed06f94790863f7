use std::{borrow::Cow, mem, sync::Arc};

use glam::{UVec2, Vec2};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    base::{ActiveFault, Answer, Error, PartAnswer, Result, threads},
    model::{Features, Model, Size, require_pixels},
    recognise::{
        bad_parts,
        gallery::{Gallery, load, refresh},
        matcher::{LibrarySnapshot, Matcher},
        pattern::{Lesson, Role},
        shot::Shot,
    },
    settings::{Settings, Tuning},
    store::library::{
        Capture, Class, CloseLook, Library, NewView, Revision, Target, View, canonical_name, close_looks, is_crop,
        references, settling,
    },
    vision::{locate, locate::Region, picture::Picture, quality, quality::Warning},
};

/// A view that is safely in the library.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Enrolment {
    /// Its class, with the new count of views.
    pub class: Class,
    /// The view's id.
    pub view_id: i64,
    /// Doubts about the picture.
    pub warnings: Vec<Warning>,
    /// The id of its entry in the log, for [`Library::undo`].
    #[serde(skip)]
    pub change: i64,
}

/// A library and the model that reads it. It teaches from still pictures and judges them;
/// [`Firmware`](crate::firmware::Firmware) puts it on a line.
pub struct Station {
    pub(crate) library: Library,
    pub(crate) matcher: Matcher,
    /// The library's revision when the matcher's snapshot was loaded.
    revision: Revision,
    /// The newest view that the camera may have moved since. Stills that are enrolled together share one set-up.
    pub(crate) before_batch: i64,
    /// Whether a teaching that is doubted is carried out all the same.
    pub(crate) is_forced: bool,
}

impl Station {
    /// Loads the library's views, embedding again any that another model embedded.
    pub fn new(library: Library, model: Model) -> Result<Self> {
        Self::with_progress(library, model, |_, _| {})
    }

    /// Like [`Self::new`]. Before each view that is embedded again, `progress` hears how many of how many are done.
    pub fn with_progress(mut library: Library, model: Model, mut progress: impl FnMut(usize, usize)) -> Result<Self> {
        let (revision, snapshot) = read(&mut library, &model, &Gallery::default(), &mut progress)?;
        let before_batch = snapshot.captures.views().next_back().map_or(0, |view| view.0);
        let matcher = Matcher::new(model, snapshot, library.folder());
        Ok(Self { matcher, library, revision, before_batch, is_forced: false })
    }

    /// Judges as a line with these settings does.
    pub fn use_settings(&mut self, settings: &Settings) {
        self.set_size(if settings.ignore_size { Size::Ignored } else { Size::Compared });
        self.matcher.settings = settings.tuning();
    }

    /// Chooses whether the parts' sizes count.
    pub fn set_size(&mut self, size: Size) {
        self.matcher.size = size;
    }

    /// Matches a part only where it is turned from a view by at most so many degrees, whatever the program says.
    pub fn set_max_turn(&mut self, degrees: f32) -> Result<()> {
        let forced = Tuning { max_turn: Some(degrees), ..self.matcher.forced };
        forced.check().map_err(Error::Refused)?;
        self.matcher.forced = forced;
        Ok(())
    }

    /// Takes all of each picture for the part, as for an assembly in a fixture, whatever the program says.
    pub fn set_whole(&mut self) {
        self.matcher.forced.whole = Some(true);
    }

    /// From now on, teaches also what would let a bad part pass again, and a run's odd parts.
    pub fn force_teaching(&mut self) {
        self.is_forced = true;
    }

    /// Makes what the close look needs of every class now, and not when the class's first part comes.
    pub fn prepare(&self) {
        let Matcher { patterns, model, .. } = &self.matcher;
        threads::TRYING.each(&self.matcher.unprepared_classes(), |recipe| patterns.prepare(recipe, model));
    }

    /// Whether some class is to be looked at closely, and the model has no feature maps for that.
    pub fn skips_close_look(&self) -> bool {
        !self.matcher.model.can_look_closely()
            && self.matcher.snapshot().guidance.close_looks.values().any(|each| each.on)
    }

    /// The ways in which the library does not fit the model, or the pictures that were last taught or judged.
    pub fn warnings(&self) -> Vec<ActiveFault> {
        let misfits = self.matcher.misfits().into_iter();
        misfits.filter_map(|(fault, detail)| Some(ActiveFault::new(fault, detail?))).collect()
    }

    /// The library.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Adds the picture's main part as a view of the class `name`, which is made if it is new.
    pub fn enroll(&mut self, name: &str, picture: &Picture) -> Result<Enrolment> {
        self.enroll_view(name, self.view_of(picture)?)
    }

    pub(super) fn enroll_view(&mut self, name: &str, (view, warnings): (View, Vec<Warning>)) -> Result<Enrolment> {
        let (target, view) = (Target::Named(canonical_name(name)?), view.with_detail());
        self.add_view(&target, &view, self.embed_view(&view)?, None, warnings)
    }

    /// The picture's main part at the source's resolution, and the doubts about it.
    pub(super) fn view_of(&self, picture: &Picture) -> Result<(View, Vec<Warning>)> {
        require_pixels(picture)?;
        // Located even for a model that does not locate, since a later model may.
        let parts = self.locate(picture);
        let whole = Region::whole(picture);
        let part = parts.first().unwrap_or(&whole);
        let input = &self.matcher.model.metadata().input;
        let mut warnings = Vec::from_iter(match parts.len() {
            0 if input.locate => Some(Warning::NoPart),
            count @ 2.. if input.locate => Some(Warning::SeveralParts(count)),
            _ => None,
        });
        warnings.extend(quality::check(picture, if input.locate { part } else { &whole }));
        self.note_geometry(picture, part);
        Ok((View::cut_in_full(picture, part, input), warnings))
    }

    /// Judges every part in a still picture.
    pub fn identify(&mut self, picture: &Picture) -> Result<Answer> {
        self.identify_at(picture, [0, 0])
    }

    /// For a picture that was cut from a camera's at `origin`.
    pub(super) fn identify_at(&mut self, picture: &Picture, origin: [u32; 2]) -> Result<Answer> {
        require_pixels(picture)?;
        self.follow_library()?;
        let parts = self.parts(picture);
        parts.iter().take(1).for_each(|main| self.note_geometry(picture, main));
        // The edge of a crop may touch a whole part.
        let parts = Vec::from_iter(
            parts.iter().map(|part| Region { cut_off: part.cut_off && !is_crop(picture, part), ..*part }),
        );
        let pixels = |&part: &Region| {
            vec![(Cow::Borrowed(picture), part, Vec2::from(part.centre) + UVec2::from(origin).as_vec2())]
        };
        let found = self.matcher.recognise(&Vec::from_iter(parts.iter().map(pixels)))?.parts;
        let smallest = self.matcher.tuning(&self.matcher.snapshot()).smallest_part.unwrap_or(0) as f32;
        let answers = parts
            .iter()
            .zip(found)
            .filter(|(part, found)| part.diameter >= smallest || part.cut_off || found.is_of_a_class())
            .map(|(part, found)| PartAnswer::new(part.bounds, part.cut_off, origin, found.decision));
        Ok(Answer::of(answers.collect()))
    }

    /// The parts that the model looks at, the main one first.
    pub(crate) fn parts(&self, picture: &Picture) -> Vec<Region> {
        if self.matcher.model.metadata().input.locate { self.locate(picture) } else { vec![Region::whole(picture)] }
    }

    pub(super) fn locate(&self, picture: &Picture) -> Vec<Region> {
        let is_whole = self.matcher.tuning(&self.matcher.snapshot()).whole == Some(true);
        if is_whole { vec![Region::whole(picture)] } else { locate::find_parts(picture) }
    }

    fn note_geometry(&self, picture: &Picture, main: &Region) {
        if !is_crop(picture, main) {
            self.note_camera(picture.dimensions());
        }
    }

    pub(crate) fn embed_view(&self, view: &View) -> Result<Features> {
        Shot::at_every_turn(&self.matcher.model, view)
    }

    /// Stores a view, and adds to `warnings` what the library has against it. It `repeats` a view of the very same part.
    pub(crate) fn add_view(
        &mut self,
        target: &Target,
        view: &View,
        features: Features,
        repeats: Option<i64>,
        mut warnings: Vec<Warning>,
    ) -> Result<Enrolment> {
        self.follow_library()?;
        let class_id = self.library.existing_class(target)?;
        if !self.is_forced {
            let role = Role::View { id: i64::MAX, part: repeats.unwrap_or(i64::MAX) };
            let lesson = Lesson { view: Arc::new(view.clone()), features: Arc::new(features.clone()), role };
            bad_parts::keep_refused(self, class_id, &[lesson])?;
        }
        let (shift, doubts) = self.doubts_about(&features, class_id);
        let key = self.matcher.snapshot().key.clone();
        let (class, view_id) =
            self.library.add_view(target, &NewView { view, features: &features, shift, repeats }, &key)?;
        warnings.extend(doubts);

        // The view is taught, whatever becomes of these reads.
        let mark = self.library.class_mark(class.id).ok().flatten();
        let close_look = close_looks::of_class(&self.library, class.id).unwrap_or(CloseLook::NEW);
        let settling = settling::of_class(&self.library, class.id).ok();
        let mut snapshot = self.matcher.snapshot_mut();
        snapshot.guidance.settlings.extend(settling.map(|settling| (class.id, settling)));
        snapshot.guidance.repeats.extend(repeats.map(|earlier| (view_id, earlier)));
        snapshot.guidance.close_looks.insert(class.id, close_look);
        snapshot.class_marks.extend(mark.map(|mark| (class.id, mark)));
        snapshot.captures.add(view_id, Capture::of(view, class.id, shift));
        snapshot.gallery.add(class.id, &class.name, view_id, features);
        let mut switches = Arc::unwrap_or_clone(snapshot.switches());
        if let (Target::New { accept: true, .. }, Some(accepted)) = (target, &mut switches.program.accepts) {
            accepted.insert(class.id);
            snapshot.adopt(Arc::new(switches));
        }
        Ok(Enrolment { class, view_id, warnings, change: self.library.last_undoable().unwrap_or_default() })
    }

    /// How many times their taught size parts seem, and what the library has against a new view of this class.
    pub(super) fn doubts_about(&self, features: &Features, class_id: Option<i64>) -> (Option<f32>, Vec<Warning>) {
        let part = features.upright(&self.matcher.model.metadata().head);
        let (shift, other_size) = self.matcher.shift_of(&part, class_id, self.before_batch);
        let snapshot = self.matcher.snapshot();
        let rule = self.matcher.rule(&snapshot);
        let look_alike = snapshot.gallery.nearest_other(&part, class_id, rule).filter(|other| other.close);
        let look_alike = look_alike.map(|other| Warning::LooksLike { class: other.name, score: other.score });
        (shift, other_size.into_iter().chain(look_alike).collect())
    }

    /// Loads the library again if it has changed, and says whether it had.
    pub(crate) fn follow_library(&mut self) -> Result<bool> {
        self.follow_library_with(&mut |_, _| {})
    }

    /// `progress` is as in [`Self::with_progress`].
    pub(crate) fn follow_library_with(&mut self, progress: &mut dyn FnMut(usize, usize)) -> Result<bool> {
        if self.library.revision()? == self.revision {
            refresh(&self.matcher);
            return Ok(false);
        }
        let (revision, snapshot) =
            read(&mut self.library, &self.matcher.model, &self.matcher.snapshot().gallery, progress)?;
        let mut present = self.matcher.snapshot_mut();
        snapshot.adopt(present.switches());
        let old = mem::replace(&mut *present, snapshot);
        // The old gallery is freed after the lock is released.
        drop((present, old));
        self.revision = revision;
        Ok(true)
    }
}

/// Begins again if a restore comes while views are embedded, since that gives one library's classes another's views.
fn read(
    library: &mut Library,
    model: &Model,
    known: &Gallery,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<(Revision, LibrarySnapshot)> {
    loop {
        let revision = library.revision()?;
        let snapshot = load(library, model, known, progress)?;
        if !references::has_reused_ids(library)? {
            return Ok((revision, snapshot));
        }
    }
}
