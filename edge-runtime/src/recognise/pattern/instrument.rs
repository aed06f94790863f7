//! How each kind of gauge takes its value from a part that has been laid on a pose.

use glam::{Affine2, UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{
    InFull,
    heat::{self, Variation},
    standard::Ground,
};
use crate::{
    base::{GaugeKind, Result, median},
    model::{CELL_SIDE, CellMatching, Cells, Model},
    vision::{measure, picture::Picture},
};

/// An area is measured at the source's resolution, up to the root of this many pixels for a look and for the others.
const MAX_SIDES: [f32; 2] = [128.0, 256.0];
const MIN_CELLS: u32 = 3;
/// A look passes over pictures with less than this share of its resolution.
const COARSEST: f32 = 0.75;

#[derive(Serialize, Deserialize)]
pub(super) enum Instrument {
    /// In the anchor's frame.
    Width([Vec2; 2]),
    /// With the part's hull in the area's pixels.
    Holes(Area, Vec<Vec2>),
    /// With the views' usual colour.
    Colour(Area, Vec3),
    /// With the views' cells, and what each cell counts for.
    Look(Area, Vec<[Cells; 2]>, Vec<f32>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Area {
    /// From its pixels.
    to_anchor: Affine2,
    size: UVec2,
}

/// What a gauge has taken from one part.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Taken {
    Nothing,
    Value(f32),
    /// From one edge to the other in the camera's pixels, and the middle of that if it is known.
    Line(Vec2, Option<Vec2>),
}

/// A good part on a pose. Its picture is decoded only when it is asked for.
pub(super) struct Specimen<'a> {
    pub in_full: Box<dyn Fn() -> (InFull<'a>, Affine2) + 'a>,
    /// The same for all pictures of one part.
    pub part: usize,
    pub is_view: bool,
    pub is_taught: bool,
}

impl Area {
    /// `pixel` is the source's, in the anchor's frame.
    fn new(corners: &[Vec2], pixel: f32, kind: GaugeKind) -> Self {
        let (along, across) = (corners[1] - corners[0], corners[3] - corners[0]);
        let (extent, is_look) = (Vec2::new(along.length(), across.length()), kind == GaugeKind::Look);
        let pixel = pixel.max(extent.element_product().sqrt() / MAX_SIDES[usize::from(!is_look)]);
        let cells = (extent / pixel / CELL_SIDE as f32).round().as_uvec2().max(UVec2::splat(MIN_CELLS));
        let size = CELL_SIDE * cells;
        Self { to_anchor: Affine2::from_cols(along / size.x as f32, across / size.y as f32, corners[0]), size }
    }

    fn patch(&self, (part, to_part): (&InFull, Affine2)) -> Picture {
        measure::patch(&part.picture, part.to_pixels * to_part * self.to_anchor, self.size)
    }
}

fn pixel_of((part, to_part): &(InFull, Affine2)) -> f32 {
    (part.to_pixels * *to_part).matrix2.determinant().abs().sqrt().recip()
}

impl Instrument {
    /// Also gives what it takes from each specimen, unless that cannot say. `points` are in the anchor's frame.
    pub fn learn(
        ground: Ground,
        kind: GaugeKind,
        points: &[Vec2],
        specimens: &[Specimen],
    ) -> Result<(Self, Vec<Option<Taken>>)> {
        let views = || specimens.iter().filter(|specimen| specimen.is_view);
        let area = || {
            let pixels = Vec::from_iter(views().map(|view| pixel_of(&(view.in_full)())));
            Area::new(points, median(pixels).unwrap_or(1.0), kind)
        };
        let instrument = match kind {
            GaugeKind::Width => Self::Width([points[0], points[1]]),
            GaugeKind::Holes => {
                let (area, hull) = (area(), &ground.layout.hull);
                Self::Holes(
                    area,
                    hull.iter().map(|&corner| area.to_anchor.inverse().transform_point2(corner)).collect(),
                )
            }
            GaugeKind::Colour => {
                let area = area();
                let colour = |view: &Specimen| {
                    let (part, to_part) = (view.in_full)();
                    measure::colour(&area.patch((&part, to_part)))
                };
                let colours = Vec::from_iter(views().map(colour));
                let usual = |axis: usize| median(colours.iter().map(|colour| colour[axis]).collect()).unwrap_or(0.0);
                Self::Colour(area, [0, 1, 2].map(usual).into())
            }
            GaugeKind::Look => return Self::learn_look(ground, area(), specimens),
        };
        let take = |specimen: &Specimen| {
            let (part, to_part) = (specimen.in_full)();
            instrument.take(ground.model, &part, to_part).map(Some)
        };
        let taken = specimens.iter().map(take).collect::<Result<_>>()?;
        Ok((instrument, taken))
    }

    /// As the close look learns, on one area.
    fn learn_look(
        Ground { model, layout, mask }: Ground,
        area: Area,
        specimens: &[Specimen],
    ) -> Result<(Self, Vec<Option<Taken>>)> {
        let (how, grid) = (&model.metadata().limits.cells, area.size / CELL_SIDE);
        let mut seen = Vec::new();
        for specimen in specimens {
            let found = (specimen.in_full)();
            seen.push((pixel_of(&found), model.cells(&area.patch((&found.0, found.1)))?));
        }
        let views = specimens.iter().zip(&seen).filter(|(specimen, _)| specimen.is_view);
        let usual = median(views.clone().map(|(_, seen)| seen.0).collect()).unwrap_or(0.0);
        let coarsest = usual.max(area.to_anchor.matrix2.determinant().abs().sqrt()) / COARSEST;
        let views =
            Vec::from_iter(views.filter(|(_, seen)| seen.0 <= coarsest).map(|(view, seen)| (view.part, &seen.1)));
        let heat = |(specimen, (pixel, cells)): (&Specimen, &(f32, _))| {
            let others = Vec::from_iter(views.iter().filter(|view| view.0 != specimen.part).map(|view| view.1));
            (*pixel <= coarsest && !others.is_empty()).then(|| heat::against(cells, &others, how).0)
        };
        let heats = Vec::from_iter(specimens.iter().zip(&seen).map(heat));
        let counts = |cell: u32| {
            let middle = CELL_SIDE as f32 * (UVec2::new(cell % grid.x, cell / grid.x).as_vec2() + 0.5);
            let cell = layout.in_cells(area.to_anchor.transform_point2(middle)).as_uvec2().min(layout.grid - 1);
            mask[(cell.y * layout.grid.x + cell.x) as usize]
        };
        let mut mask = Vec::from_iter((0..grid.element_product()).map(counts));
        // A gauge is drawn to be measured, even where all is painted over.
        if mask.iter().all(|&counts| counts == 0.0) {
            mask.fill(1.0);
        }
        let mut taught = Vec::from_iter(
            specimens.iter().zip(&heats).filter(|each| each.0.is_taught).flat_map(|each| each.1.as_deref()),
        );
        taught.truncate(if taught.len() > 2 { usize::MAX } else { 0 });
        let variation = Variation::of(taught, &mask, grid.x as usize);
        let taken =
            heats.iter().map(|heat| heat.as_ref().map(|heat| look(model, heat, &variation.weights(Some(heat)))));
        let views = views.into_iter().map(|view| view.1.clone()).collect();
        Ok((Self::Look(area, views, variation.weights(None)), taken.collect()))
    }

    /// `to_part` leads from the anchor's frame to the part's.
    pub fn take(&self, model: &Model, part: &InFull, to_part: Affine2) -> Result<Taken> {
        Ok(match self {
            Self::Width(ends) => {
                let to_camera = part.to_camera * part.to_pixels.inverse();
                let edges =
                    measure::edges_at(&part.picture, ends.map(|end| (part.to_pixels * to_part).transform_point2(end)));
                edges.map_or(Taken::Nothing, |edges| {
                    let [from, to] = edges.map(|edge| to_camera.transform_point2(edge));
                    Taken::Line(to - from, part.is_placed.then(|| from.midpoint(to)))
                })
            }
            Self::Holes(area, hull) => {
                // The hull's own edge may still show the belt.
                let sides = Vec::from_iter(
                    hull.iter().zip(hull.iter().cycle().skip(1)).map(|(&a, &b)| (a, (b - a).normalize_or_zero())),
                );
                let is_on_part = |place: Vec2| sides.iter().all(|&(corner, way)| (place - corner).perp_dot(way) < -2.0);
                Taken::Value(measure::holes(&area.patch((part, to_part)), is_on_part) as f32)
            }
            Self::Colour(area, usual) => Taken::Value(measure::colour(&area.patch((part, to_part))).distance(*usual)),
            Self::Look(area, views, weights) => {
                let cells = model.cells(&area.patch((part, to_part)))?;
                look(model, &heat::against(&cells, &Vec::from_iter(views), &model.metadata().limits.cells).0, weights)
            }
        })
    }

    pub fn bytes(&self) -> usize {
        if let Self::Look(_, views, _) = self { views.iter().flatten().map(Cells::bytes).sum() } else { 0 }
    }
}

/// An area that a fault fills is still at fault, so nothing is forgiven of all its cells.
fn look(model: &Model, heat: &[f32], weights: &[f32]) -> Taken {
    let how = CellMatching { bulk_share: 0.0, ..model.metadata().limits.cells };
    Taken::Value(heat::distance(heat, weights, &how))
}
