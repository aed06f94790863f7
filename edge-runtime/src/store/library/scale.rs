//! How many millimetres a pixel is.

use rusqlite::params;

use super::{Geometry, Library, Logged, Undoing, samples, undo::changed_since};
use crate::{
    base::{Error, Result, Scale},
    store::database::Abort,
};

const SCALES: std::ops::RangeInclusive<f64> = 1e-5..=1e3;

impl Library {
    /// The scale in the middle of the picture, if one is set. A rescale since then voids it, for the camera has moved.
    pub fn mm_per_pixel(&self) -> Result<Option<f64>> {
        Ok(self.scale()?.map(|scale| scale.mm_per_pixel))
    }

    /// Whether a chessboard has set it, so that it holds all over the picture.
    pub fn corrects_lens(&self) -> Result<bool> {
        Ok(self.scale()?.is_some_and(|scale| scale.lens.is_some()))
    }

    pub(crate) fn scale(&self) -> Result<Option<Scale>> {
        let sql = "SELECT mm_per_pixel, coalesce(lens, 'null') FROM station
                   WHERE mm_per_pixel NOT NULL AND NOT EXISTS (SELECT 1 FROM rescales WHERE id > scaled_after)";
        let read = |(mm_per_pixel, lens): (f64, String)| match serde_json::from_str(&lens) {
            Ok(lens) if SCALES.contains(&mm_per_pixel) => Ok(Scale { mm_per_pixel, lens }),
            _ => Err(self.database.damage("the scale is out of range")),
        };
        self.database.row(sql, [], |row| row.try_into())?.map(read).transpose()
    }

    /// Sets one scale for the whole picture, or with `None` clears it.
    pub fn set_mm_per_pixel(&mut self, scale: Option<f64>) -> Result<()> {
        self.set_scale(scale.map(|mm_per_pixel| Scale { mm_per_pixel, lens: None }))
    }

    /// The same with one that a chessboard has shown.
    pub fn set_scale(&mut self, scale: Option<Scale>) -> Result<()> {
        let (mm_per_pixel, lens) = (scale.map(|scale| scale.mm_per_pixel), scale.and_then(lens_json));
        if let Some(scale) = mm_per_pixel.filter(|scale| !SCALES.contains(scale)) {
            let (least, most) = SCALES.into_inner();
            return Err(Error::Refused(format!("the scale is {scale} mm a pixel; it must be from {least} to {most}")));
        }
        if let Some(lens) = scale.and_then(|scale| scale.lens) {
            let (shown, captures) = (Geometry::new(lens.picture, None), self.captures()?);
            if let Some((taught, _)) = captures.geometries().find(|(taught, _)| !taught.fits(&shown)) {
                let reason = format!("the chessboard's picture is {shown}, and parts were taught at {taught}");
                return Err(Error::Refused(format!("{reason}; a scale holds for one resolution")));
            }
        }
        self.edit(|change| {
            let sql = "SELECT mm_per_pixel, lens, scaled_after FROM station";
            let old = change.query_row(sql, [], |row| row.try_into())?;
            let new = (mm_per_pixel, lens, samples::last_rescale(change)?);
            let logged = Undoing::Scale { old, new: new.clone() };
            change.log_undoable("set-scale", "", &store(change, new)?, &logged)?;
            Ok(())
        })
    }
}

/// The scale, its lens as JSON, and the last rescale when it was set.
pub(super) type Stored = (Option<f64>, Option<String>, i64);

/// Returns it in words.
fn store(change: &Logged, (mm_per_pixel, lens, scaled_after): Stored) -> rusqlite::Result<String> {
    change.execute(
        "UPDATE station SET mm_per_pixel = ?, lens = ?, scaled_after = ?",
        params![mm_per_pixel, lens, scaled_after],
    )?;
    let how = if lens.is_some() { ", from a chessboard" } else { "" };
    Ok(mm_per_pixel.map_or_else(|| "none".to_owned(), |scale| format!("{scale:.5} mm a pixel{how}")))
}

pub(super) fn revert(change: &Logged, old: Stored, new: &Stored) -> Result<(), Abort> {
    if change.query_row("SELECT mm_per_pixel, lens, scaled_after FROM station", [], |row| Stored::try_from(row))?
        != *new
    {
        return Err(changed_since("the scale").into());
    }
    Ok(change.log("set-scale", "", &store(change, old)?)?)
}

pub(super) fn lens_json(scale: Scale) -> Option<String> {
    scale.lens.map(|lens| serde_json::json!(lens).to_string())
}
