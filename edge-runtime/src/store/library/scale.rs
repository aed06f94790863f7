//! How many millimetres a pixel is.

use super::Library;
use crate::base::{Error, Result};

const SCALES: std::ops::RangeInclusive<f64> = 1e-5..=1e3;

impl Library {
    /// The scale, if one is set. A rescale since then voids it, for the camera has moved.
    pub fn mm_per_pixel(&self) -> Result<Option<f64>> {
        let sql = "SELECT mm_per_pixel FROM station WHERE NOT EXISTS (SELECT 1 FROM rescales WHERE id > scaled_after)";
        let scale: Option<f64> = self.database.row(sql, [], |row| row.get(0))?.flatten();
        match scale {
            Some(scale) if !SCALES.contains(&scale) => Err(self.database.damage("the scale is out of range")),
            scale => Ok(scale),
        }
    }

    /// Sets the scale, or with `None` clears it.
    pub fn set_mm_per_pixel(&mut self, scale: Option<f64>) -> Result<()> {
        if let Some(scale) = scale.filter(|scale| !SCALES.contains(scale)) {
            let (least, most) = SCALES.into_inner();
            return Err(Error::Refused(format!("the scale is {scale} mm a pixel; it must be from {least} to {most}")));
        }
        self.edit(|change| {
            let sql = "UPDATE station SET mm_per_pixel = ?, scaled_after = (SELECT coalesce(max(id), 0) FROM rescales)";
            change.execute(sql, [scale])?;
            let detail = scale.map_or_else(|| "none".to_owned(), |scale| format!("{scale:.5} mm a pixel"));
            Ok(change.log("set-scale", "", &detail)?)
        })
    }
}
