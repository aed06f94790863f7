//! From a still's blobs to its parts: which blobs are several, which are fragments of one, and which are none.

use glam::Vec2;

use super::{
    Outline,
    blob::Blob,
    closer,
    closer::{ALONE, CROP, CROWD},
    rails, scenery,
    survey::Survey,
};

/// Open fragments up to this many pixels apart are one pale part.
const FRAGMENT_GAP: i32 = 10;
/// A blob with less than this share of the heaviest one's edges makes no crowd.
const COMPANY: f32 = 0.01;
/// The part of a tight crop spans at least this share of it, and lies at most that share off its middle.
const CROPPED: (f32, f32) = (0.6, 0.12);

/// The outlines of separate parts.
pub(super) fn outlines(survey: &Survey) -> Vec<Outline> {
    let mut blobs = rails::wipe(survey).map(|wiped| survey.blobs(&wiped)).unwrap_or_default();
    if blobs.is_empty() {
        // With nothing else in the picture, a rail may be a part after all.
        blobs = survey.blobs(&survey.strength);
    }
    // What a blob encloses may lie between its pieces, so it is placed again after the split.
    let (outer, mut pieces) = nest(survey, blobs, is_fragment);
    let setting = if is_crowd(survey, &outer) { &CROWD } else { &ALONE };
    for blob in outer {
        match split_crop(survey, &blob).or_else(|| closer::split(survey, &blob, setting)) {
            Some(apart) => pieces.extend(apart),
            None => pieces.push(blob),
        }
    }
    nest(survey, pieces, |_, _| false).0.into_iter().map(|blob| blob.outline).collect()
}

/// The outermost blobs that are not scenery, and the holes and markings inside them.
fn nest(survey: &Survey, mut blobs: Vec<Blob>, joins: fn(&Blob, &Blob) -> bool) -> (Vec<Blob>, Vec<Blob>) {
    blobs.sort_by_cached_key(|blob| -(2.0 * blob.outline.area()) as i32);
    let (mut outer, mut inner) = (Vec::<Blob>::new(), Vec::new());
    // Walls at the picture's edge enclose parts without owning them.
    let may_own = |outer: &&mut Blob| outer.outline.sides_touched(survey.size()) < 3;
    for blob in blobs {
        if let Some(owner) = outer.iter_mut().filter(may_own).find(|outer| outer.outline.encloses(&blob.outline)) {
            owner.outline.weight += blob.outline.weight;
            inner.push(blob);
        } else if let Some(owner) = outer.iter_mut().filter(may_own).find(|outer| joins(outer, &blob)) {
            owner.join(&blob);
        } else {
            outer.push(blob);
        }
    }
    (scenery::remove(survey, outer), inner)
}

/// Where a part is as pale as the background, its outline breaks into stretches that enclose nothing.
fn is_fragment(larger: &Blob, blob: &Blob) -> bool {
    let is_within = |margin: i32| larger.outline.is_near(&blob.outline, margin);
    is_within(FRAGMENT_GAP) && (blob.is_speck() || blob.is_open()) && (is_within(0) || larger.is_open())
}

/// Whether a whole, closed shape lies beside the heaviest blob.
fn is_crowd(survey: &Survey, blobs: &[Blob]) -> bool {
    let heaviest = blobs.iter().map(|blob| blob.outline.weight).fold(0.0, f32::max);
    let is_company = |blob: &Blob| {
        let is_whole = blob.outline.sides_touched(survey.size()) == 0;
        is_whole && blob.outline.weight > COMPANY * heaviest && !blob.is_speck() && !blob.is_open()
    };
    blobs.iter().filter(|blob| blob.outline.weight == heaviest || is_company(blob)).nth(1).is_some()
}

/// The pieces of a blob that fills a square picture, if one of them is plainly what was cropped.
fn split_crop(survey: &Survey, blob: &Blob) -> Option<Vec<Blob>> {
    let size = survey.end().as_vec2();
    if size.min_element() < 0.9 * size.max_element() {
        return None;
    }
    let off_centre = |blob: &Blob| {
        let (centre, diameter) = blob.outline.circle();
        let distance = (Vec2::from(centre) + 0.5).distance(size / 2.0);
        (diameter > CROPPED.0 * size.max_element()).then(|| distance / size.max_element())
    };
    let before = off_centre(blob)?;
    let limit = if blob.outline.sides_touched(survey.size()) > 0 { CROPPED.1 } else { before.min(CROPPED.1) };
    closer::split(survey, blob, &CROP).filter(|pieces| pieces.iter().filter_map(off_centre).any(|after| after < limit))
}
