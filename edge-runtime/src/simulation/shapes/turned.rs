//! Parts that are made about an axis.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use rand::RngExt;

use super::ShapeBuilder;
use crate::simulation::solid::{
    Axis::Z,
    Section::{Oblong, Round, Toothed},
    Solid,
};

impl ShapeBuilder {
    pub fn screw(&mut self) {
        let radius = self.between(0.07, 0.17) * if self.chance(0.3) { 1.8 } else { 1.0 };
        let neck = -1.0 + radius * self.between(0.6, 1.8);
        let mut head = Self::lying(self.section(0.55), -1.0, neck, radius * self.between(1.4, 2.3));
        match (head.section, self.random.random_range(0..3)) {
            (Round, 0) => head.radii[1] = radius,
            (Round, 1) => (head.radii[0], head.bevel) = (0.75 * head.radii[0], 0.8 * head.half_length),
            _ => {}
        }
        let thread_from = if self.chance(0.55) { neck } else { self.between(neck, 0.7) };
        let tip_from = if self.chance(0.35) { self.between(0.55, 0.8).max(thread_from + 0.1) } else { 1.0 };
        let pitch = if self.chance(0.85) { (radius * self.between(0.3, 0.8)).max(0.05) } else { 0.0 };
        self.solids.push(head);
        self.solids.push(Self::lying(Round, neck - 0.04, thread_from + 0.02, radius));
        self.solids.push(Solid { pitch, ..Self::lying(Round, thread_from - 0.02, tip_from, radius) });
        if tip_from < 1.0 {
            self.solids.push(Solid {
                pitch,
                radii: [radius, 0.03],
                ..Self::lying(Round, tip_from - 0.04, 1.0, radius)
            });
        }
        for _ in 0..[0, 0, 0, 1, 1, 2][self.random.random_range(0..6)] {
            let (from, length) = (self.between(neck, 0.3), self.between(0.04, 0.6));
            let swell = if length < 0.2 { self.between(1.5, 2.4) } else { self.between(1.1, 1.4) };
            let collar = Self::lying(self.section(0.8), from, from + length, radius * swell);
            self.solids.push(collar);
        }
    }

    pub fn ring(&mut self) {
        let section = self.section(0.45);
        let half_height = if self.chance(0.35) { self.between(0.03, 0.1) } else { self.between(0.2, 0.6) };
        let bore = self.between(0.25, 0.72);
        let bevel = half_height * self.between(0.1, 0.5);
        self.solids.push(Solid { bevel, ..Solid::new(section, Z, Vec3::ZERO, 0.9, half_height) });
        self.holes.push(Solid {
            pitch: if half_height > 0.2 { 0.14 } else { 0.0 },
            ..Solid::new(Round, Z, Vec3::ZERO, bore, 3.0)
        });
        if self.chance(0.35) {
            let (radius, level) =
                if self.chance(0.5) { (self.between(1.1, 1.4), -1.0) } else { (self.between(bore + 0.1, 0.85), 1.0) };
            let collar =
                Solid::new(self.section(0.75), Z, Vec3::Z * level * half_height, radius, self.between(0.05, 0.25));
            self.solids.push(collar);
        }
        if self.chance(0.2) {
            let slot = Oblong(self.between(0.04, 0.25), 0.0);
            self.drill(slot, 1.0, 0.0, 1.0);
        } else if self.chance(0.2) {
            let lug = Solid::new(
                Oblong(self.between(0.25, 0.7), 0.05),
                Z,
                Vec3::ZERO,
                self.between(1.05, 1.5),
                half_height * 0.8,
            );
            self.solids.push(lug);
        }
    }

    pub fn shaft(&mut self) {
        let (steps, girth) = (self.random.random_range(2..6), self.between(0.15, 0.6));
        let mut from = -1.0;
        for step in 1..=steps {
            let to = if step == steps { 1.0 } else { from + (1.0 - from) * self.between(0.1, 0.55) };
            let mut piece = Self::lying(self.section(0.8), from - 0.03, to, girth * self.between(0.4, 1.0));
            if self.chance(0.25) {
                piece.pitch = self.between(0.05, 0.12);
            } else if self.chance(0.2) {
                piece.radii[1] *= self.between(0.4, 0.8);
            }
            self.solids.push(piece);
            from = to;
        }
        if self.chance(0.3) {
            self.holes.push(Self::lying(Round, -2.0, 2.0, girth * 0.25));
        }
    }

    pub fn gear(&mut self) {
        let (teeth, half_height) = (self.random.random_range(5..26), self.between(0.05, 0.25));
        let depth = self.between(1.2, 2.6) / teeth as f32;
        self.solids.push(Solid::new(Toothed(teeth, depth.min(0.4)), Z, Vec3::ZERO, 1.0, half_height));
        let (bore, bore_section) = (self.between(0.1, 0.35), self.section(0.7));
        self.drill(bore_section, 0.0, 0.0, bore);
        if self.chance(0.6) {
            let hub =
                Solid::new(Round, Z, Vec3::Z * half_height, bore + self.between(0.08, 0.2), self.between(0.05, 0.3));
            self.solids.push(hub);
        }
        let (holes, radius) = ([0, 0, 3, 4, 5, 6][self.random.random_range(0..6)], self.between(0.07, 0.14));
        for hole in 0..holes {
            let (sin, cos) = (TAU * hole as f32 / holes as f32).sin_cos();
            self.drill(Round, 0.58 * cos, 0.58 * sin, radius);
        }
    }

    pub fn wheel(&mut self) {
        let (steps, height) = (self.count(1, 5), self.between(0.2, 1.8));
        let bore = self.between(0.1, 0.75);
        for step in 0..steps {
            let half_height = height / steps as f32 / 2.0;
            let radius = if step == 0 { 1.0 } else { self.between(bore + 0.08, 1.1) };
            let section = if self.chance(0.2) {
                Toothed(self.count(12, 40), self.between(0.02, 0.07))
            } else {
                self.section(0.8)
            };
            let centre = Vec3::Z * (2 * step + 1) as f32 * half_height;
            let mut piece = Solid::new(section, Z, centre, radius, half_height + 0.02);
            match self.count(0, 5) {
                0 => piece.pitch = self.between(0.07, 0.2),
                1 => piece.radii[1] = (radius * self.between(0.5, 0.9)).max(bore + 0.05),
                2 => piece.bevel = half_height.min(radius) * self.between(0.4, 0.9),
                _ => {}
            }
            self.solids.push(piece);
        }
        // A bore that stops short leaves a cap.
        let lid = if self.chance(0.3) { self.between(0.06, 0.2) } else { -1.0 };
        if self.chance(0.9) {
            let section = self.section(0.85);
            self.holes.push(Solid::new(section, Z, Vec3::Z * (lid + 2.0), bore, 2.0));
        }
        let (holes, radius) =
            (if bore < 0.55 && self.chance(0.4) { self.count(2, 8) } else { 0 }, self.between(0.05, 0.13));
        for hole in 0..holes {
            let (sin, cos) = (TAU * hole as f32 / holes as f32).sin_cos();
            self.drill(Round, 0.76 * cos, 0.76 * sin, radius);
        }
        if self.chance(0.2) {
            let lug = Oblong(self.between(0.1, 0.4), 0.08);
            self.solids.push(Solid::new(lug, Z, vec3(1.1, 0.0, 0.1), 0.35, 0.08));
        }
    }
}
