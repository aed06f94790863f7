//! Laying a part on a pose, and taking from it all that the checks compare.

use std::{borrow::Cow, iter};

use glam::{Affine2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::heat;
use crate::{
    base::{Result, Unit},
    model::{CELL_SIDE, Cells, Model},
    recognise::checks::Comparison,
    store::library::View,
    vision::{
        crop,
        locate::Region,
        outline::{Canvas, Circle},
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
    source: Source<'a>,
}

/// Where a part's finest picture is.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// With the part in it, and its centre in the camera's picture.
    Camera(&'a Picture, Region, Vec2),
    View(&'a View),
}

/// A part at the finest resolution that there is of it.
pub(crate) struct InFull<'a> {
    pub picture: Cow<'a, Picture>,
    /// From the part's frame.
    pub to_pixels: Affine2,
    /// From that frame to the camera's pixels. Where in those it lies is known only if it `is_placed`.
    pub to_camera: Affine2,
    pub is_placed: bool,
}

impl<'a> Part<'a> {
    pub fn new(isolated: Cow<'a, Isolated<'a>>, size: f32, embeddings: &'a [f32], source: Source<'a>) -> Self {
        Self { thumbnail: Thumbnail::new(&isolated.small), isolated, size, embeddings, source }
    }

    pub fn of_view(model: &Model, view: &'a View, size: f32, embeddings: &'a [f32]) -> Self {
        Self::new(Cow::Owned(view.isolated(&model.metadata().input).0), size, embeddings, Source::View(view))
    }

    pub fn in_full(&self) -> InFull<'a> {
        match self.source {
            Source::Camera(picture, part, place) => {
                self.whereabouts().within(Cow::Borrowed(picture), part, Some(place.into()))
            }
            Source::View(view) => self.whereabouts().in_full(view),
        }
    }

    fn whereabouts(&self) -> Whereabouts {
        Whereabouts { circle: self.isolated.circle, size: self.size }
    }

    /// From shares of the close-up's width and height to its frame, for a view's part.
    pub fn to_frame(&self, view: &View) -> Affine2 {
        self.whereabouts().to_pixels(&view.part()).inverse() * Affine2::from_scale(view.close_up.size())
    }
}

/// A part's frame within the circle that it was found in, and that circle's diameter in the camera's pixels.
#[derive(Clone, Copy)]
pub(super) struct Whereabouts {
    circle: Circle,
    size: f32,
}

impl Whereabouts {
    pub fn in_full(self, view: &View) -> InFull<'_> {
        let (picture, part) = view.in_full();
        // After a rescale, the camera is elsewhere.
        self.within(picture, part, view.place.filter(|_| view.source_diameter == self.size))
    }

    fn within(self, picture: Cow<Picture>, part: Region, place: Option<[f32; 2]>) -> InFull {
        let to_camera = self.to_pixels(&Region { centre: place.unwrap_or_default(), diameter: self.size, ..part });
        InFull { picture, to_pixels: self.to_pixels(&part), to_camera, is_placed: place.is_some() }
    }

    fn to_pixels(self, found: &Region) -> Affine2 {
        let centre = Vec2::from(found.centre) + found.diameter * self.circle.centre;
        Affine2::from_scale_angle_translation(Vec2::splat(found.diameter * self.circle.diameter), 0.0, centre)
    }
}

/// What is kept of a part on a pose.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Laid {
    pub embeddings: Vec<f32>,
    pub cells: [Cells; 2],
    /// As [`Contour::offsets`](crate::vision::shape::contour::Contour::offsets) has them, and NaN where it touches another part.
    pub offsets: Vec<f32>,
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
    pub whereabouts: Whereabouts,
    /// 0 for the coarse cells in which it touches a neighbour, so that its edge cannot be seen, and 1 for the others.
    seen: Vec<f32>,
}

impl Sighting {
    /// It has no cells until it is [looked at closely](Self::with_cells), which is most of the work.
    pub fn new(model: &Model, layout: &Layout, part: &Part, alignment: Alignment) -> Self {
        let crop = layout.crop(&part.isolated, alignment.to_part);
        let size = layout.bounds(alignment.to_part).map_or(Vec2::NAN, |bounds| {
            part.size * part.isolated.circle.diameter * part.isolated.bounds_along(bounds).size
        });
        let (embeddings, tint) = (part.embeddings.to_vec(), layout.tint(&crop).unwrap_or(Vec3::NAN));
        let reach = model.metadata().limits.cells.spill * layout.cell_side();
        let touches = |place: Vec2| {
            part.isolated.contacts.iter().any(|at| at.distance(alignment.to_part.transform_point2(place)) < reach)
        };
        let mut offsets = layout.contour.offsets(&part.isolated, alignment.to_part);
        offsets
            .iter_mut()
            .zip(&layout.contour.places)
            .filter(|(_, place)| touches(place.at))
            .for_each(|(offset, _)| *offset = f32::NAN);
        let laid = Laid {
            embeddings,
            cells: Default::default(),
            offsets,
            sketch: sketch(&crop),
            extent: size.map(f32::ln),
            tint,
        };
        let turned =
            Some(layout.align(&part.thumbnail, Hand::Mirrored)).filter(|turned| turned.misfit < alignment.misfit);
        let turned = turned.map(|turned| sketch(&layout.crop(&part.isolated, turned.to_part)));
        let discount = 1.0 + model.metadata().limits.learning.per_misfit * alignment.misfit;
        let seen = Vec::from_iter(layout.cell_centres().map(|place| f32::from(!touches(place))));
        Self { alignment, crop, laid, turned, discount, whereabouts: part.whereabouts(), seen }
    }

    pub fn with_cells(mut self, model: &Model) -> Result<Self> {
        self.laid.cells = model.cells(&self.crop)?;
        Ok(self)
    }

    /// On the pose that it fits best, and then on that of its most alike view. So a part that is like a view is always
    /// compared with it. Each pose is its layout and its views, and each sighting comes with its pose's place.
    pub fn on_poses(
        model: &Model,
        poses: Vec<(&Layout, Vec<&Laid>)>,
        part: &Part,
    ) -> impl Iterator<Item = (usize, Self)> {
        let best = Layout::best(poses.iter().map(|pose| pose.0), &part.thumbnail, Hand::Same);
        let best = best.map(|(place, alignment)| (place, poses[place].0, alignment));
        let alike = iter::once_with(move || {
            let look = |view: &&Laid| model.metadata().head.least_distance(part.embeddings, &view.embeddings);
            let looks = poses.iter().map(|pose| pose.1.iter().map(look).fold(f32::MAX, f32::min));
            let (place, _) = looks.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
            (place != best?.0).then(|| (place, poses[place].0, poses[place].0.align(&part.thumbnail, Hand::Same)))
        });
        let sight = |(place, layout, alignment)| (place, Self::new(model, layout, part, alignment));
        best.into_iter().chain(alike.flatten()).map(sight)
    }

    /// How much it differs from the views in each cell, and the place of the most alike one.
    pub fn heat(&self, model: &Model, views: &[&Laid]) -> (Vec<f32>, usize) {
        let (cells, views) = (&self.laid.cells, Vec::from_iter(views.iter().map(|view| &view.cells)));
        let (mut heat, nearest) = heat::against(cells, &views, &model.metadata().limits.cells);
        let seen = heat::in_fine_cells(&self.seen, cells[0].columns);
        heat.iter_mut().zip(seen).for_each(|(heat, seen)| *heat *= seen);
        (heat, nearest)
    }

    /// `heat` is against `views`.
    pub fn compare<'a>(
        &'a self,
        model: &'a Model,
        layout: &'a Layout,
        views: &'a [&'a Laid],
        heat: &'a [f32],
        weights: &'a [f32],
    ) -> Comparison<'a> {
        let (part, turned, discount) = (&self.laid, self.turned.as_deref(), self.discount);
        let Whereabouts { circle, size } = self.whereabouts;
        let diameter = size * circle.diameter * self.alignment.to_part.matrix2.determinant().abs().sqrt();
        Comparison {
            model,
            contour: &layout.contour,
            part,
            turned,
            views,
            heat,
            weights,
            discount,
            diameter: (diameter, Unit::Px),
        }
    }
}

fn sketch(crop: &Picture) -> Vec<i8> {
    let small = crop::shrink(crop, 2.0 / CELL_SIDE as f32);
    let pixels = Vec::from_iter(small.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))));
    let mean = pixels.iter().sum::<Vec3>() / pixels.len() as f32;
    pixels.iter().flat_map(|pixel| ((pixel - mean) / 2.0).round().to_array().map(|level| level as i8)).collect()
}
