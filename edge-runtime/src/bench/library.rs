//! How starting, matching and teaching fare as the library grows.

use std::{iter, slice};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{Figure, Times, main_part, memory, photograph};
use crate::{
    base::{Error, Result},
    model::{Features, Model, Size},
    recognise::{Station, gallery::Rule, matcher::scoring_key, shot::Shot},
    store::library::{Library, NewView, Target, View},
    vision::{locate::Region, picture::Picture},
};

/// Half of them are new pictures of taught parts, and half are strangers.
const QUERIES: usize = 2000;
/// A library is checked against a full scan on as many queries as make this many comparisons with a class.
const SCANNED_CLASSES: usize = 20_000_000;
const TEACHINGS: usize = 30;
/// Made-up classes are blends of two of the first so many real ones.
const PARENTS: usize = 1000;
/// No library has the designs from here on.
const STRANGERS: usize = 1 << 30;

/// Grows a library in a temporary folder to `classes`, of one view each, and measures it at each power of ten.
/// The first `real` classes are embedded from generated parts, and the rest are made up.
pub fn library(
    load_model: &dyn Fn() -> Result<Model>,
    classes: usize,
    real: usize,
    report: &mut dyn FnMut(Figure),
) -> Result<()> {
    let folder = tempfile::tempdir().map_err(|error| Error::file(std::env::temp_dir(), error))?;
    let (model, real) = (load_model()?, real.clamp(1, classes.max(1)));
    let query = |number: usize| {
        let class = if number.is_multiple_of(2) { number / 2 % real } else { STRANGERS + number };
        let picture = photograph(class, 1 + (number / 2 / real) as u64);
        Ok(Shot::new(&model, &picture, &main_part(&model, &picture))?.features)
    };
    let queries = (0..QUERIES.min(2 * classes)).map(query).collect::<Result<Vec<_>>>()?;
    // Pictures would only fill the disk, since a start reads the cached embeddings alone.
    let dot = Picture::new(8, 8);
    let dot = View::cut(&dot, &Region::whole(&dot), &model.metadata().input);
    let (mut parents, mut count, random) = (Vec::new(), 0, &mut ChaCha8Rng::seed_from_u64(0));
    let powers = iter::successors(Some(100_usize), |size| size.checked_mul(10)).take_while(|&size| size < classes);
    for size in powers.chain([classes]) {
        let mut library = Library::open(folder.path())?;
        for class in count..size {
            let features = if class < real { embed_class(&model, class)? } else { blend(&parents, random) };
            let view = NewView { view: &dot, features: &features, shift: None, repeats: None };
            library.add_view(&Target::Named(class.to_string()), &view, &scoring_key(&model))?;
            parents.extend((class < real.min(PARENTS)).then_some(features));
        }
        count = size;
        let mut start = Times::default();
        let mut station = start.time(|| Station::new(Library::open(folder.path())?, load_model()?))?;
        let mut figures = vec![Figure::new("start", start.0[0], "ms")];
        figures.extend(memory("VmRSS").map(|resident| Figure::new("memory of this process", resident, "MiB")));
        figures.extend(search(
            &station,
            &queries[..queries.len().min(2 * size).min(SCANNED_CLASSES.div_ceil(size.max(1)))],
        ));
        figures.extend(teach(&mut station)?);
        let label = if size > real { format!("{size} classes ({real} real)") } else { format!("{size} classes") };
        figures.into_iter().for_each(|figure| report(Figure { name: format!("{label}: {}", figure.name), ..figure }));
    }
    Ok(())
}

fn embed_class(model: &Model, class: usize) -> Result<Features> {
    let picture = photograph(class, 0);
    Shot::at_every_turn(model, &View::cut(&picture, &main_part(model, &picture), &model.metadata().input))
}

fn blend(parents: &[Features], random: &mut ChaCha8Rng) -> Features {
    let [a, b] = [(); 2].map(|()| &parents[random.random_range(0..parents.len())]);
    let share = random.random_range(0.3..0.7);
    let mix = |a: f32, b: f32| a + share * (b - a);
    Features { embeddings: a.embeddings.iter().zip(&b.embeddings).map(|(&a, &b)| mix(a, b)).collect(), ..*a }
}

fn search(station: &Station, queries: &[Features]) -> Vec<Figure> {
    let snapshot = station.matcher.snapshot();
    let (gallery, rule) = (&snapshot.gallery, station.matcher.rule(&snapshot));
    let (mut matching, mut scanning) = (Times::default(), Times::default());
    let agreement = [(Size::Compared, "compared"), (Size::Ignored, "ignored")].map(|(size, word)| {
        let (rule, frames) = (Rule { size, ..rule }, || queries.iter().map(slice::from_ref));
        let found: Vec<_> = frames().map(|frames| matching.time(|| gallery.nearest(frames, rule, 2))).collect();
        let exact: Vec<_> = frames().map(|frames| scanning.time(|| gallery.nearest_of_all(frames, rule, 2))).collect();
        [(1, "nearest"), (2, "two nearest")].map(|(count, what)| {
            let same = found.iter().zip(&exact).filter(|(a, b)| a.iter().take(count).eq(b.iter().take(count))).count();
            let name = format!("same {what}, of {} queries, size {word}", queries.len());
            Figure::new(name, 100.0 * same as f64 / queries.len() as f64, "%")
        })
    });
    [matching.figure("match"), scanning.figure("match by a full scan")].into_iter().chain(agreement.concat()).collect()
}

/// Leaves the library as it was.
fn teach(station: &mut Station) -> Result<[Figure; 2]> {
    let (mut teaching, mut removing) = (Times::default(), Times::default());
    let names: Vec<_> = (0..TEACHINGS).map(|number| format!("new {number}")).collect();
    for (number, name) in names.iter().enumerate() {
        let picture = photograph(2 * STRANGERS + number, 0);
        teaching.time(|| station.enroll(name, &picture))?;
    }
    for name in &names {
        removing.time(|| station.library.remove(name).and_then(|()| station.follow_library()))?;
    }
    Ok([teaching.figure("teach one more"), removing.figure("remove one")])
}
