use glam::Vec2;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Circle {
    pub centre: Vec2,
    pub diameter: f32,
}

impl Circle {
    /// The smallest around some points, by Welzl's method.
    pub fn around(points: &[Vec2]) -> Self {
        // In their order along a rim, each point would lie outside the circle so far. The stride is a prime.
        let points = Vec::from_iter((0..points.len()).map(|at| points[at * 104_729 % points.len()]));
        let mut circle = Self { centre: points.first().copied().unwrap_or_default(), diameter: 0.0 };
        for (i, &a) in points.iter().enumerate() {
            if circle.holds(a) {
                continue;
            }
            circle = Self::across(a, a);
            for (j, &b) in points[..i].iter().enumerate() {
                if !circle.holds(b) {
                    let widen = |circle: Self, &c| {
                        if circle.holds(c) { circle } else { Self::through(a, b, c).unwrap_or(circle) }
                    };
                    circle = points[..j].iter().fold(Self::across(a, b), widen);
                }
            }
        }
        circle
    }

    pub fn holds(self, point: Vec2) -> bool {
        2.0 * point.distance(self.centre) <= 1.0002 * self.diameter
    }

    pub fn is_like(self, other: Self, share: f32) -> bool {
        self.centre.distance(other.centre).max((self.diameter - other.diameter).abs()) < share * self.diameter
    }

    fn across(a: Vec2, b: Vec2) -> Self {
        Self { centre: a.midpoint(b), diameter: a.distance(b) }
    }

    fn through(a: Vec2, b: Vec2, c: Vec2) -> Option<Self> {
        let (b, c) = (b - a, c - a);
        let offset = (c * b.length_squared() - b * c.length_squared()).perp() / (2.0 * c.perp_dot(b));
        offset.is_finite().then(|| Self { centre: a + offset, diameter: 2.0 * offset.length() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]
        #[test]
        fn it_holds_every_point_and_no_other_centre_does_better(points in prop::collection::vec([0_u8..40, 0_u8..40], 1..60)) {
            let points = Vec::from_iter(points.iter().map(|&[x, y]| Vec2::new(x.into(), y.into())));
            let Circle { centre, diameter } = Circle::around(&points);
            let needed = |centre: Vec2| 2.0 * points.iter().map(|point| point.distance(centre)).fold(0.0, f32::max);
            prop_assert!(needed(centre) < diameter + 0.02);
            prop_assert!((0..16).all(|turn| needed(centre + 0.3 * Vec2::from_angle(0.4 * turn as f32)) > diameter - 0.02));
        }
    }
}
