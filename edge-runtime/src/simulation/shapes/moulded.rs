//! Mouldings, wire and things put together.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat3, Vec3, vec3};
use rand::RngExt;

use super::ShapeBuilder;
use crate::simulation::solid::{
    Axis::{Along, X, Y, Z},
    Section::{Oblong, Round},
    Solid,
};

impl ShapeBuilder {
    pub fn block(&mut self) {
        let (width, half_height) = (self.between(0.3, 0.8), self.between(0.15, 0.4));
        let body = Solid::new(Oblong(width, width * self.between(0.05, 0.9)), Z, Vec3::ZERO, 0.8, half_height);
        self.solids.push(body);
        for _ in 0..self.random.random_range(2..7) {
            let centre = vec3(self.between(-0.8, 0.8), self.between(-width, width), self.between(0.0, half_height));
            let section = if self.chance(0.5) { self.section(0.8) } else { Oblong(self.between(0.08, 0.35), 0.03) };
            let axis = [X, Y, Z, Z][self.random.random_range(0..4)];
            let feature = Solid::new(section, axis, centre, self.between(0.1, 0.3), self.between(0.25, 0.55));
            if self.chance(0.4) { self.holes.push(feature) } else { self.solids.push(feature) }
        }
    }

    pub fn brick(&mut self) {
        let (columns, rows) = (self.count(1, 6), self.count(1, 3));
        let cell = 2.0 / columns.max(rows) as f32;
        let (half, height) = (vec3(columns as f32, rows as f32, 0.0) * cell / 2.0, cell * self.between(0.15, 0.7));
        let corner = cell * if self.chance(0.25) { 0.5 } else { 0.03 };
        self.solids.push(Solid::new(Oblong(half.y, corner), Z, Vec3::ZERO, half.x, height));
        let (section, radius, rise) =
            (self.section(0.8), cell * self.between(0.08, 0.34), cell * self.between(0.1, 0.6));
        let (is_socket, kept) = (self.chance(0.3), if self.chance(0.6) { 1.0 } else { 0.6 });
        for at in 0..columns * rows {
            let place = vec3((at % columns) as f32 + 0.5, (at / columns) as f32 + 0.5, 0.0) * cell - half;
            let pin = Solid::new(section, Z, place.with_z(height), radius, rise);
            if self.chance(kept) {
                if is_socket { &mut self.holes } else { &mut self.solids }.push(pin);
            }
        }
        if self.chance(0.5) {
            let wall = 0.12 * cell;
            self.holes.push(Solid::new(Oblong(half.y - wall, 0.01), Z, Vec3::Z * -2.0 * wall, half.x - wall, height));
        }
        if self.chance(0.3) {
            let slope = Along(Mat3::from_rotation_y(self.between(0.4, 1.1)));
            self.holes.push(Solid::new(Oblong(2.0, 0.0), slope, vec3(half.x, 0.0, 1.6 * height), 2.0, 0.6 * cell));
        }
    }

    pub fn wire(&mut self) {
        let (radius, pieces) = (self.between(0.03, 0.13), self.count(8, 22));
        let (step, rise) = (self.between(0.2, 0.4), if self.chance(0.3) { self.between(0.05, 0.25) } else { 0.0 });
        let (mut place, mut heading, mut curl) = (Vec3::ZERO, 0.0_f32, 0.0);
        for piece in 0..pieces {
            if piece == 0 || self.chance(0.2) {
                curl = if self.chance(0.35) { 0.0 } else { self.between(-0.9, 0.9) };
            }
            heading += curl;
            let axes = Mat3::from_rotation_z(heading) * Mat3::from_rotation_y(FRAC_PI_2 - rise);
            let rod = Solid::new(Round, Along(axes), place + axes.z_axis * step / 2.0, radius, step / 2.0 + radius);
            self.solids.push(Solid { bevel: radius, ..rod });
            place += axes.z_axis * step;
        }
    }

    pub fn chain(&mut self) {
        let links = self.count(2, 10);
        let half = 1.0 / links as f32;
        let (width, twist) = (half * self.between(0.5, 1.3), if self.chance(0.5) { FRAC_PI_2 } else { 0.0 });
        let (is_open, depth, sections) =
            (self.chance(0.5), self.between(0.3, 1.0), [self.section(0.6), self.section(0.6)]);
        for link in 0..links {
            let (centre, is_odd) = (Vec3::X * ((2 * link + 1) as f32 * half - 1.0), link % 2 == 1);
            let axis = Along(Mat3::from_rotation_x(twist * link as f32));
            self.solids.push(if is_open {
                let open = Solid::new(Oblong(width, 0.9 * width), axis, centre, 1.4 * half, 0.3 * width * depth);
                Solid { wall: 0.5 * width, ..open }
            } else {
                let radius = width * if is_odd { 0.8 * depth } else { 1.0 };
                Solid::new(sections[usize::from(is_odd)], X, centre, radius, 1.05 * half)
            });
        }
    }

    pub fn assembly(&mut self) {
        let mut joint = Vec3::ZERO;
        for piece in 0..self.count(2, 5) {
            let axis = match (piece, self.count(0, 3)) {
                (0, _) | (_, 0) => X,
                (_, 1) => Along(Mat3::from_rotation_z(self.between(0.0, TAU)) * Mat3::from_rotation_y(FRAC_PI_2)),
                (_, 2) => Along(self.any_turn()),
                _ => [Y, Z][self.random.random_range(0..2)],
            };
            let (radius, half_length) = (self.between(0.25, 0.7).powi(2), self.between(0.1, 0.8));
            let flat = Oblong(radius * self.between(0.15, 1.0), radius * self.between(0.02, 0.15));
            let section = if self.chance(0.65) { self.section(0.75) } else { flat };
            let along = axis.axes().z_axis * half_length;
            let mut solid = Solid::new(section, axis, joint + along * self.between(0.0, 0.95), radius, half_length);
            match self.count(0, 5) {
                0 => solid.wall = radius * self.between(0.15, 0.4),
                1 => solid.bevel = radius.min(half_length) * self.between(0.5, 1.0),
                2 => solid.radii[1] *= self.between(0.3, 0.8),
                3 => solid.pitch = self.between(0.05, 0.12),
                _ => {}
            }
            joint = solid.centre + along * if self.chance(0.7) { 0.9 } else { self.between(-0.9, 0.9) };
            self.solids.push(solid);
        }
    }
}
