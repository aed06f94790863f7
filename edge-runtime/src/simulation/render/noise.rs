//! Smooth, repeatable noise.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// From -1 to 1, with features about one unit wide.
pub fn flat(point: Vec2, seed: u32) -> f32 {
    // Truncating a positive number is far quicker than `floor`.
    let shifted = point + 1024.0;
    let cell = shifted.as_uvec2();
    let share = shifted - cell.as_vec2();
    let eased = share * share * (3.0 - 2.0 * share);
    let corner = |x: u32, y: u32| {
        let mixed = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca6b) ^ seed;
        ((mixed ^ (mixed >> 15)).wrapping_mul(0x2c1b_3c6d) >> 24) as f32 / 127.5 - 1.0
    };
    let row = |y: u32| corner(cell.x, y) * (1.0 - eased.x) + corner(cell.x.wrapping_add(1), y) * eased.x;
    row(cell.y) * (1.0 - eased.y) + row(cell.y.wrapping_add(1)) * eased.y
}

/// The same in space, seen along a slant that no face of a part is likely to have.
pub(super) fn solid(point: Vec3, seed: u32) -> f32 {
    flat(point.xy() + point.z * Vec2::new(0.71, -0.59), seed)
}
