//! Parts that are cut and bent from sheet.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Mat3, Vec2, Vec3, vec2, vec3};
use rand::RngExt;

use super::ShapeBuilder;
use crate::simulation::solid::{
    Axis::{Along, X, Y, Z},
    Section::{Oblong, Polygon, Round},
    Solid,
};

/// One flat face of a bent sheet.
#[derive(Clone, Copy)]
struct Panel {
    centre: Vec3,
    axes: Mat3,
    half: Vec2,
}

impl ShapeBuilder {
    /// Returns its half-width and half-thickness.
    pub fn plate(&mut self) -> (f32, f32) {
        let (width, thickness) = (self.between(0.15, 1.0), self.between(0.025, 0.07));
        let corner = if self.chance(0.3) { width } else { width * self.between(0.0, 0.3) };
        self.solids.push(Solid::new(Oblong(width, corner), Z, Vec3::ZERO, 1.0, thickness));
        let (columns, radius) = (self.random.random_range(0..5), width.min(0.4) * self.between(0.2, 0.5));
        let rows: &[f32] = if width > 0.45 && self.chance(0.6) { &[-0.55, 0.55] } else { &[0.0] };
        for column in 0..columns {
            let x = (column as f32 + 0.5) / columns as f32 * 1.8 - 0.9;
            rows.iter().for_each(|row| self.drill(Round, x, row * width, radius));
        }
        for _ in 0..self.random.random_range(0..3) {
            let (x, y) = (self.between(-1.0, 1.0), width * [-1.0, 0.0, 1.0][self.random.random_range(0..3)]);
            let cut = if self.chance(0.6) { Oblong(width * self.between(0.2, 0.55), 0.04) } else { Round };
            let radius = self.between(0.2, 0.6) * if matches!(cut, Round) { width } else { 1.0 };
            self.drill(cut, x, y, radius);
        }
        (width, thickness)
    }

    pub fn bracket(&mut self) {
        let (width, thickness) = self.plate();
        for wall in 0..self.random.random_range(1..4) {
            let (half_height, side) = (self.between(0.12, 0.55), if wall == 1 { -1.0 } else { 1.0 });
            let (axis, foot, half_length) =
                if self.chance(0.5) { (X, Vec3::X * side, width) } else { (Y, Vec3::Y * side * width, 1.0) };
            let (centre, half_length) = (foot + Vec3::Z * half_height, half_length * self.between(0.5, 1.0));
            self.solids.push(Solid::new(Oblong(half_height + thickness, 0.05), axis, centre, half_length, thickness));
            if self.chance(0.5) {
                self.holes.push(Solid::new(Round, axis, centre, 0.45 * half_height.min(half_length), 0.15));
            }
        }
    }

    pub fn sheet(&mut self) {
        let thickness = self.between(0.01, 0.05);
        let half = vec2(self.between(0.6, 1.0), self.between(0.15, 0.9));
        let mut panels = vec![Panel { centre: Vec3::ZERO, axes: Mat3::IDENTITY, half }];
        for _ in 0..self.count(0, 4) {
            let parent = if self.chance(0.6) { 0 } else { panels.len() - 1 };
            let side = if parent == 0 { self.count(0, 3) } else { 0 };
            panels.push(self.flange(panels[parent], side));
        }
        let (corner, hole) = (self.between(0.0, 0.6).powi(2), self.between(0.025, 0.11));
        for Panel { centre, axes, half } in panels {
            let section = Oblong(half.y, corner.min(half.min_element()));
            self.solids.push(Solid::new(section, Along(axes), centre, half.x, thickness));
            let (columns, rows, stud) = (self.count(0, 4), self.count(1, 3), self.chance(0.15));
            let (spread, stud_height) = (self.between(0.55, 0.85), self.between(0.05, 0.2));
            for at in 0..columns * rows {
                let share =
                    |at: u32, count: u32| if count == 1 { 0.0 } else { 2.0 * at as f32 / (count - 1) as f32 - 1.0 };
                let offset = spread * half * vec2(share(at % columns, columns), share(at / columns, rows));
                let (place, radius) = (centre + axes * offset.extend(0.0), hole.min(0.3 * half.min_element()));
                match (self.chance(0.85), stud) {
                    (true, true) => {
                        let middle = place + axes.z_axis * stud_height;
                        self.solids.push(Solid::new(Round, Along(axes), middle, 0.6 * radius, stud_height));
                    }
                    (true, false) => self.holes.push(Solid::new(Round, Along(axes), place, radius, 3.0 * thickness)),
                    (false, _) => {}
                }
            }
            if self.chance(0.4) {
                let offset = half * vec2(self.between(-1.0, 1.0), self.between(-1.0, 1.0));
                let size = half.min_element() * self.between(0.25, 0.8);
                let cut = [Round, Polygon(4), Oblong(0.3 * size, 0.3 * size)][self.random.random_range(0..3)];
                self.holes.push(Solid::new(
                    cut,
                    Along(axes),
                    centre + axes * offset.extend(0.0),
                    size,
                    3.0 * thickness,
                ));
            }
        }
    }

    /// A panel bent up or down from one of the four sides of another.
    fn flange(&mut self, parent: Panel, side: u32) -> Panel {
        let outward = parent.axes * Mat3::from_rotation_z(FRAC_PI_2 * side as f32);
        let [reach, width] =
            if side.is_multiple_of(2) { parent.half } else { vec2(parent.half.y, parent.half.x) }.into();
        let bend = if self.chance(0.7) { FRAC_PI_2 } else { self.between(0.15, 0.7) * PI };
        let axes = outward * Mat3::from_rotation_y(if self.chance(0.75) { -bend } else { bend });
        let half = vec2(self.between(0.06, 0.6), width * if self.chance(0.6) { 1.0 } else { self.between(0.25, 0.9) });
        let aside = (width - half.y) * self.between(-1.0, 1.0);
        Panel { centre: parent.centre + outward * vec3(reach, aside, 0.0) + axes.x_axis * half.x, axes, half }
    }

    pub fn housing(&mut self) {
        let (width, half_height) = (self.between(0.45, 1.0), self.between(0.25, 0.9));
        let (corner, wall) = (width * self.between(0.03, 0.5), self.between(0.04, 0.14));
        let axis = [X, Y, Z, Z][self.random.random_range(0..4)];
        self.solids.push(Solid { wall, ..Solid::new(Oblong(width, corner), axis, Vec3::ZERO, 1.0, half_height) });
        if self.chance(0.7) {
            let (depth, inset) =
                (half_height * self.between(0.1, 0.6), if self.chance(0.5) { 0.0 } else { 2.0 * wall });
            let centre = axis.axes().z_axis * (depth - half_height);
            self.solids.push(Solid::new(Oblong(width - inset, corner), axis, centre, 1.0 - inset, depth));
        }
        for _ in 0..self.count(0, 3) {
            let (through, radius) = ([X, Y, Z][self.random.random_range(0..3)], self.between(0.15, 0.55) * width);
            let section = if self.chance(0.6) { Round } else { Oblong(self.between(0.1, 0.7), 0.03) };
            let pitch = if self.chance(0.3) { 0.12 } else { 0.0 };
            self.holes.push(Solid { pitch, ..Solid::new(section, through, Vec3::ZERO, radius, 3.0) });
        }
        let (reach, tab) = (self.solids[0].reach(), Oblong(self.between(0.15, 0.6), 0.04));
        for side in [-1.0, 1.0].into_iter().take(self.count(0, 2) as usize) {
            let axes = Mat3::from_rotation_y(side * self.between(-1.3, 0.0));
            self.solids.push(Solid::new(tab, Along(axes), vec3(side * 0.9 * reach.x, 0.0, reach.z), 0.3, wall / 2.0));
        }
    }
}
