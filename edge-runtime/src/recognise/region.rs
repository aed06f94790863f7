//! Still pictures, of which only a region of interest is looked at, as on the line.

use super::{Enrolment, Station};
use crate::{
    base::{Answer, Error, Result},
    store::library::{Geometry, View},
    vision::{crop, locate::Region, picture::Picture, quality, quality::Warning},
};

impl Station {
    /// Like [`Self::enroll`], for the main part within any `region`: x, y, width and height.
    pub fn enroll_in(&mut self, name: &str, picture: &Picture, region: Option<[u32; 4]>) -> Result<Enrolment> {
        self.enroll_view(name, self.view_in(picture, region)?)
    }

    pub(super) fn view_in(&self, picture: &Picture, region: Option<[u32; 4]>) -> Result<(View, Vec<Warning>)> {
        let Some(region) = region else { return self.view_of(picture) };
        let inside = cut(picture, region)?;
        let parts = self.locate(&inside);
        let warning = match parts.len() {
            0 => Some(Warning::NoPart),
            1 => None,
            count => Some(Warning::SeveralParts(count)),
        };
        let part = parts.first().copied().unwrap_or(Region::whole(&inside));
        Ok(self.view_of_part(picture.dimensions(), Some(region), &inside, &part, warning))
    }

    /// Like [`Self::identify`], for the parts within any `region`. Their boxes are in the whole picture's pixels.
    pub fn identify_in(&mut self, picture: &Picture, region: Option<[u32; 4]>) -> Result<Answer> {
        let Some(region) = region else { return self.identify(picture) };
        let answer = self.identify_at(&cut(picture, region)?, [region[0], region[1]])?;
        self.note_camera(picture.dimensions());
        Ok(answer)
    }

    /// The active program's region of interest, or else that of the [settings](Self::use_settings).
    pub fn region(&self) -> Option<[u32; 4]> {
        self.matcher.tuning(&self.matcher.snapshot()).region
    }

    /// For a part that was found in `inside`, which is all or some of a camera's picture of `size`.
    pub(super) fn view_of_part(
        &self,
        size: (u32, u32),
        region: Option<[u32; 4]>,
        inside: &Picture,
        part: &Region,
        warning: Option<Warning>,
    ) -> (View, Vec<Warning>) {
        let input = &self.matcher.model.metadata().input;
        let warnings = warning.filter(|_| input.locate).into_iter().chain(quality::check(inside, part)).collect();
        // A model that does not locate takes the inspected picture's size for the part's.
        let source_size = if input.locate { size } else { inside.dimensions() };
        let view = View { is_crop: false, source_size, ..View::cut_in_full(inside, part, input) };
        self.note_camera(size);
        (view.moved(region.map_or([0; 2], |[x, y, ..]| [x, y])), warnings)
    }

    pub(super) fn note_camera(&self, size: (u32, u32)) {
        self.matcher.size_drift().geometry = Some(Geometry::new(size, None));
    }
}

/// A region that does not fit was drawn for another camera.
pub(super) fn check_fit(region: [u32; 4], (width, height): (u32, u32)) -> Result<()> {
    let fits = |from: u32, length: u32, limit: u32| length > 0 && from.saturating_add(length) <= limit;
    if fits(region[0], region[2], width) && fits(region[1], region[3], height) {
        return Ok(());
    }
    Err(Error::Refused(format!("the region is {region:?}, and the picture only {width}×{height}")))
}

fn cut(picture: &Picture, region: [u32; 4]) -> Result<Picture> {
    check_fit(region, picture.dimensions())?;
    Ok(crop::cut(picture, region))
}
