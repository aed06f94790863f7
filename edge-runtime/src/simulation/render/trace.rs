//! Where a ray meets a design.

use glam::Vec3;

use crate::simulation::{
    design::{Design, bounds, distance},
    solid::Solid,
};

const MAX_STEPS: usize = 40;

pub(super) struct Hit {
    pub point: Vec3,
    pub normal: Vec3,
    /// The number of the solid that was hit.
    pub solid: usize,
}

/// Marches each ray among only the solids and holes whose boxes it crosses, which are few.
pub(super) struct Tracer<'a> {
    design: &'a Design,
    /// A burr reaches beyond the design's own.
    bounds: [Vec3; 2],
    /// Each solid's and each hole's own box.
    reaches: [Vec<Vec3>; 2],
    crossed: [Vec<&'a Solid>; 2],
    tolerance: f32,
}

impl<'a> Tracer<'a> {
    pub fn new(design: &'a Design, tolerance: f32) -> Self {
        let reach = |solid: &Solid| solid.own_reach() + solid.pitch + tolerance;
        let reaches = [&design.solids, &design.holes].map(|solids| solids.iter().map(reach).collect());
        Self { design, bounds: bounds(&design.solids), reaches, crossed: Default::default(), tolerance }
    }

    pub fn hit(&mut self, origin: Vec3, ray: Vec3) -> Option<Hit> {
        let [low, high] = self.bounds;
        span((low + high) / 2.0 - origin, ray, (high - low) / 2.0)?;
        let (mut travelled, mut exit) = (f32::MAX, f32::MIN);
        for (kind, solids) in [&self.design.solids, &self.design.holes].into_iter().enumerate() {
            self.crossed[kind].clear();
            for (solid, &reach) in solids.iter().zip(&self.reaches[kind]) {
                if let Some([near, far]) = span(solid.own(solid.centre - origin), solid.own(ray), reach) {
                    self.crossed[kind].push(solid);
                    if kind == 0 {
                        (travelled, exit) = (travelled.min(near), exit.max(far));
                    }
                }
            }
            if travelled > exit {
                return None;
            }
        }
        let [solids, holes] = &self.crossed;
        let distance = |point: Vec3| distance(solids.iter().copied(), holes.iter().copied(), point);
        for _ in 0..MAX_STEPS {
            let gap = distance(origin + travelled * ray);
            if gap < self.tolerance {
                let point = origin + travelled * ray;
                let corners = [[1.0, -1.0, -1.0], [-1.0, -1.0, 1.0], [-1.0, 1.0, -1.0], [1.0; 3]].map(Vec3::from);
                let slope: Vec3 = corners.iter().map(|&way| way * distance(point + self.tolerance * way)).sum();
                let nearest = solids.iter().find(|solid| solids.len() == 1 || solid.distance(point) <= gap);
                let solid =
                    self.design.solids.iter().position(|own| nearest.is_some_and(|&hit| std::ptr::eq(own, hit)));
                return Some(Hit { point, normal: slope.normalize_or(-ray), solid: solid.unwrap_or(0) });
            }
            travelled += gap.max(1.5 * self.tolerance);
            if travelled > exit {
                break;
            }
        }
        None
    }
}

/// Where a ray from the origin enters and leaves a box.
fn span(centre: Vec3, ray: Vec3, reach: Vec3) -> Option<[f32; 2]> {
    let per_unit = ray.recip();
    let [a, b] = [centre - reach, centre + reach].map(|corner| corner * per_unit);
    Some([a.min(b).max_element(), a.max(b).min_element()]).filter(|[near, far]| near <= far)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::Family;

    #[test]
    fn the_tracer_meets_the_surface_that_the_whole_design_has() {
        for (seed, &family) in (0..).zip(Family::ALL) {
            let design = Design::new(family, seed);
            let (mut tracer, [low, high]) = (Tracer::new(&design, 0.005), design.bounds);
            let ray = Vec3::new(0.1, 0.05, -1.0).normalize();
            let through =
                (0..400).map(|at| low + (high - low) * Vec3::new((at % 20) as f32, (at / 20) as f32, 10.0) / 20.0);
            let hits: Vec<_> = through.filter_map(|point| tracer.hit(point - 9.0 * ray, ray)).collect();
            assert!(hits.len() > 20, "{family:?}");
            assert!(hits.iter().all(|hit| design.distance(hit.point).abs() < 0.02), "{family:?}");
        }
    }
}
