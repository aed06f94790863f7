//! How many millimetres a pixel is.

use rusqlite::params;

use super::{Captures, Geometry, Library, Logged, Undoing, samples, undo::changed_since};
use crate::base::{Error, Result, Scale};

const SCALES: std::ops::RangeInclusive<f64> = 1e-5..=1e3;
const SELECT: &str = "SELECT mm_per_pixel, lens, scaled_after FROM station";

/// The scale in the middle of the picture, if one is set. A rescale since then voids it, for the camera has moved.
pub fn mm_per_pixel(library: &Library) -> Result<Option<f64>> {
    Ok(in_force(library)?.map(|scale| scale.mm_per_pixel))
}

/// Whether a chessboard has set it, so that it holds all over the picture.
pub fn corrects_lens(library: &Library) -> Result<bool> {
    Ok(in_force(library)?.is_some_and(|scale| scale.lens.is_some()))
}

pub(crate) fn in_force(library: &Library) -> Result<Option<Scale>> {
    let sql = "SELECT mm_per_pixel, coalesce(lens, 'null') FROM station
               WHERE mm_per_pixel NOT NULL AND NOT EXISTS (SELECT 1 FROM rescales WHERE id > scaled_after)";
    let read = |(mm_per_pixel, lens): (f64, String)| match serde_json::from_str(&lens) {
        Ok(lens) if SCALES.contains(&mm_per_pixel) => Ok(Scale { mm_per_pixel, lens }),
        _ => Err(library.database.damage("the scale is out of range")),
    };
    library.database.tuple(sql, [])?.map(read).transpose()
}

/// Sets one scale for the whole picture, or with `None` clears it.
pub fn set_mm_per_pixel(library: &mut Library, scale: Option<f64>) -> Result<()> {
    set(library, scale.map(|mm_per_pixel| Scale { mm_per_pixel, lens: None }))
}

/// The same with one that a chessboard has shown.
pub fn set(library: &mut Library, scale: Option<Scale>) -> Result<()> {
    let (mm_per_pixel, lens) = (scale.map(|scale| scale.mm_per_pixel), scale.and_then(lens_json));
    if let Some(scale) = mm_per_pixel.filter(|scale| !SCALES.contains(scale)) {
        let (least, most) = SCALES.into_inner();
        return Err(Error::Refused(format!("the scale is {scale} mm a pixel; it must be from {least} to {most}")));
    }
    if let Some(lens) = scale.and_then(|scale| scale.lens) {
        let (shown, captures) = (Geometry::new(lens.picture, None), Captures::read(library)?);
        if let Some((taught, _)) = captures.geometries().find(|(taught, _)| !taught.fits(&shown)) {
            let reason = format!("the chessboard's picture is {shown}, and parts were taught at {taught}");
            return Err(Error::Refused(format!("{reason}; a scale holds for one resolution")));
        }
    }
    library.edit(|change| {
        let old = change.only(SELECT, [])?;
        let new = (mm_per_pixel, lens, samples::last_rescale(change)?);
        let logged = Undoing::Scale { old, new: new.clone() };
        change.log_undoable("set-scale", "", &store(change, new)?, &logged)?;
        Ok(())
    })
}

/// The scale, its lens as JSON, and the last rescale when it was set.
pub(super) type Stored = (Option<f64>, Option<String>, i64);

/// Returns it in words.
fn store(change: &Logged, (mm_per_pixel, lens, scaled_after): Stored) -> Result<String> {
    let sql = "UPDATE station SET mm_per_pixel = ?, lens = ?, scaled_after = ?";
    change.execute(sql, params![mm_per_pixel, lens, scaled_after])?;
    let how = if lens.is_some() { ", from a chessboard" } else { "" };
    Ok(mm_per_pixel.map_or_else(|| "none".to_owned(), |scale| format!("{scale:.5} mm a pixel{how}")))
}

pub(super) fn revert(change: &Logged, old: Stored, new: &Stored) -> Result<()> {
    if change.only::<Stored>(SELECT, [])? != *new {
        return Err(changed_since("the scale"));
    }
    change.log("set-scale", "", &store(change, old)?)
}

pub(super) fn lens_json(scale: Scale) -> Option<String> {
    scale.lens.map(|lens| serde_json::json!(lens).to_string())
}
