//! Laying a part on a pose, and taking from it all that the checks compare.

use std::{borrow::Cow, iter};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    base::Result,
    model::{CELL_SIDE, Cells, Model},
    recognise::checks::{Comparison, Numbers},
    store::library::View,
    vision::{
        crop,
        picture::Picture,
        shape::{Alignment, Hand, Isolated, Layout, Thumbnail},
    },
};

/// A part before it is laid.
pub(crate) struct Part<'a> {
    pub isolated: Cow<'a, Isolated<'a>>,
    pub thumbnail: Thumbnail,
    /// The diameter that it was found with, in its camera's pixels.
    size: f32,
    /// At one rotation, or for a view at each.
    embeddings: &'a [f32],
}

impl<'a> Part<'a> {
    pub fn new(isolated: Cow<'a, Isolated<'a>>, size: f32, embeddings: &'a [f32]) -> Self {
        Self { thumbnail: Thumbnail::new(&isolated.small), isolated, size, embeddings }
    }

    pub fn of_view(model: &Model, view: &'a View, size: f32, embeddings: &'a [f32]) -> Self {
        Self::new(Cow::Owned(view.isolated(&model.metadata().input).0), size, embeddings)
    }
}

/// What is kept of a part on a pose.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Laid {
    pub embeddings: Vec<f32>,
    pub cells: Cells,
    /// Its crop at two pixels a cell, less the mean colour.
    pub sketch: Vec<i8>,
    /// The logarithms of its length and its width. NaN for a whole picture, as is the next.
    pub extent: Vec2,
    /// As [`Layout::tint`] has it.
    pub tint: Vec3,
}

/// A part on a pose, as it is and turned over.
pub(super) struct Sighting {
    pub alignment: Alignment,
    pub crop: Picture,
    pub laid: Laid,
    /// Its sketch when it is turned over, if it fits better so.
    turned: Option<Vec<i8>>,
    /// See [`Check::needs_fit`](crate::recognise::checks::Check::needs_fit).
    pub discount: f32,
    /// The cells in which it touches a neighbour, so that its edge cannot be seen.
    touching: Vec<usize>,
}

impl Sighting {
    pub fn new(model: &Model, layout: &Layout, part: &Part, alignment: Alignment) -> Result<Self> {
        let crop = layout.crop(&part.isolated, alignment.to_part);
        let size = layout.bounds(alignment.to_part).map_or(Vec2::NAN, |bounds| {
            part.size * part.isolated.circle.diameter * part.isolated.bounds_along(bounds).size
        });
        let (embeddings, tint) = (part.embeddings.to_vec(), layout.tint(&crop).unwrap_or(Vec3::NAN));
        let laid =
            Laid { embeddings, cells: model.cells(&crop)?, sketch: sketch(&crop), extent: size.map(f32::ln), tint };
        let turned =
            Some(layout.align(&part.thumbnail, Hand::Mirrored)).filter(|turned| turned.misfit < alignment.misfit);
        let turned = turned.map(|turned| sketch(&layout.crop(&part.isolated, turned.to_part)));
        let discount = 1.0 + model.metadata().limits.learning.per_misfit * alignment.misfit;
        let reach = model.metadata().limits.cells.spill * layout.cell_side();
        let touches = |(_, place): &(usize, Vec2)| {
            part.isolated.contacts.iter().any(|at| at.distance(alignment.to_part.transform_point2(*place)) < reach)
        };
        let touching = layout.cell_centres().enumerate().filter(touches).map(|(cell, _)| cell).collect();
        Ok(Self { alignment, crop, laid, turned, discount, touching })
    }

    /// On the pose that it fits best, and then on that of its most alike view. So a part that is like a view is always
    /// compared with it. Each pose is its layout and its views, and each sighting comes with its pose's place.
    pub fn on_poses(
        model: &Model,
        poses: Vec<(&Layout, Vec<&Laid>)>,
        part: &Part,
    ) -> impl Iterator<Item = Result<(usize, Self)>> {
        let best = Layout::best(poses.iter().map(|pose| pose.0), &part.thumbnail, Hand::Same);
        let best = best.map(|(place, alignment)| (place, poses[place].0, alignment));
        let alike = iter::once_with(move || {
            let look = |view: &&Laid| model.metadata().head.least_distance(part.embeddings, &view.embeddings);
            let looks = poses.iter().map(|pose| pose.1.iter().map(look).fold(f32::MAX, f32::min));
            let (place, _) = looks.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
            (place != best?.0).then(|| (place, poses[place].0, poses[place].0.align(&part.thumbnail, Hand::Same)))
        });
        let sight = |(place, layout, alignment)| Ok((place, Self::new(model, layout, part, alignment)?));
        best.into_iter().chain(alike.flatten()).map(sight)
    }

    /// How much it differs from the views in each cell, and the place of the most alike one.
    pub fn heat(&self, model: &Model, views: &[&Laid]) -> (Vec<f32>, usize) {
        let (mut heat, nearest) = super::heat::against(&self.laid.cells, views, &model.metadata().limits.cells);
        self.touching.iter().for_each(|&cell| heat[cell] = 0.0);
        (heat, nearest)
    }

    /// `heat` is against `views`.
    pub fn numbers(&self, model: &Model, views: &[&Laid], heat: &[f32], weights: &[f32]) -> Numbers {
        let (part, turned, discount) = (&self.laid, self.turned.as_deref(), self.discount);
        Comparison { model, part, turned, views, heat, weights, discount }.numbers()
    }
}

fn sketch(crop: &Picture) -> Vec<i8> {
    let small = crop::shrink(crop, 2.0 / CELL_SIDE as f32);
    let pixels = Vec::from_iter(small.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))));
    let mean = pixels.iter().sum::<Vec3>() / pixels.len() as f32;
    pixels.iter().flat_map(|pixel| ((pixel - mean) / 2.0).round().to_array().map(|level| level as i8)).collect()
}
