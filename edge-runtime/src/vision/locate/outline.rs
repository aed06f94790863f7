//! The convex outline of a part.

use imageproc::{geometry::convex_hull, point::Point};

/// An outline needs this many strong edge pixels; fewer are dust or noise.
const MIN_STRONG_PIXELS: usize = 12;
/// The edges of a soft shadow have less than this share of the strength of the part that casts it.
pub(crate) const SHADOW: f32 = 0.12;
const CIRCLE_ITERATIONS: u32 = 200;

/// The convex hull of one connected set of edges.
pub(crate) struct Outline {
    hull: Vec<Point<i32>>,
    /// The sum of its edge strengths.
    pub weight: f32,
}

impl Outline {
    /// The outline of edge pixels, given row by row with their strengths, if enough of them exceed `strong`.
    pub fn of(edges: &[(Point<i32>, f32)], strong: f32) -> Option<Self> {
        if edges.iter().filter(|edge| edge.1 > strong).count() < MIN_STRONG_PIXELS {
            return None;
        }
        let floor = SHADOW * edges.iter().map(|edge| edge.1).fold(0.0, f32::max);
        let points: Vec<Point<i32>> = edges.iter().filter(|edge| edge.1 >= floor).map(|edge| edge.0).collect();
        Some(Self { weight: edges.iter().map(|edge| edge.1).sum(), ..Self::around(&points) })
    }

    /// The outline of points that come row by row.
    pub fn around(points: &[Point<i32>]) -> Self {
        // Only each row's two ends can be on the hull.
        let ends = points.chunk_by(|a, b| a.y == b.y).flat_map(|row| [row[0], row[row.len() - 1]]);
        let mut ends: Vec<Point<i32>> = ends.collect();
        ends.dedup();
        Self { hull: convex_hull(ends), weight: 0.0 }
    }

    /// The first and last column, then the first and last row.
    pub fn extent(&self) -> [(i32, i32); 2] {
        let range = |of: fn(&Point<i32>) -> i32| {
            self.hull.iter().map(of).fold((i32::MAX, i32::MIN), |(low, high), at| (low.min(at), high.max(at)))
        };
        [range(|point| point.x), range(|point| point.y)]
    }

    pub fn sides_touched(&self, (width, height): (u32, u32)) -> usize {
        let [(left, right), (top, bottom)] = self.extent();
        [left, top, width as i32 - 1 - right, height as i32 - 1 - bottom].iter().filter(|&&gap| gap == 0).count()
    }

    /// The centre and diameter of the smallest enclosing circle, by Bădoiu and Clarkson's iteration.
    pub fn circle(&self) -> ([f32; 2], f32) {
        let [(left, right), (top, bottom)] = self.extent();
        let mut centre = [(left + right) as f32 / 2.0, (top + bottom) as f32 / 2.0];
        let corners = Vec::from_iter(self.hull.iter().map(|point| [point.x as f32, point.y as f32]));
        let farthest = |centre: [f32; 2]| {
            let offsets = corners.iter().map(|[x, y]| [x - centre[0], y - centre[1]]);
            let squared = offsets.map(|[x, y]| (x * x + y * y, [x, y]));
            squared.fold((0.0, [0.0; 2]), |best, next| if next.0 >= best.0 { next } else { best }).1
        };
        for step in 2..CIRCLE_ITERATIONS {
            let [x, y] = farthest(centre);
            centre = [centre[0] + x / step as f32, centre[1] + y / step as f32];
        }
        let [x, y] = farthest(centre);
        (centre, 2.0 * x.hypot(y))
    }

    fn sides(&self) -> impl Iterator<Item = (&Point<i32>, &Point<i32>)> {
        self.hull.iter().zip(self.hull.iter().cycle().skip(1))
    }

    /// The first and last column of the hull within `margin` rows of row `y`, widened by `margin`.
    pub fn row(&self, y: i32, margin: i32) -> Option<(i32, i32)> {
        let mut span: Option<(i32, i32)> = None;
        for (a, b) in self.sides().filter(|(a, b)| a.y.min(b.y) <= y + margin && a.y.max(b.y) >= y - margin) {
            for row in [y - margin, y + margin].map(|row| row.clamp(a.y.min(b.y), a.y.max(b.y))) {
                let x = if a.y == b.y { a.x } else { a.x + (b.x - a.x) * (row - a.y) / (b.y - a.y) };
                span = Some(span.map_or((x, x), |(first, last)| (first.min(x), last.max(x))));
            }
        }
        span.map(|(first, last)| (first - margin, last + margin))
    }

    /// Whether the two overlap or come within `margin` of each other.
    pub fn is_near(&self, other: &Self, margin: i32) -> bool {
        let ([columns, own], [other_columns, others]) = (self.extent(), other.extent());
        if columns.0 - margin > other_columns.1 || other_columns.0 > columns.1 + margin {
            return false;
        }
        let meet = |y: i32| self.row(y, margin).zip(other.row(y, 0)).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
        ((own.0 - margin).max(others.0)..=(own.1 + margin).min(others.1)).any(meet)
    }

    pub fn area(&self) -> f32 {
        self.sides().map(|(a, b)| (a.x * b.y - b.x * a.y) as f32).sum::<f32>().abs() / 2.0
    }

    pub fn encloses(&self, inner: &Self) -> bool {
        let is_inside = |point: &&Point<i32>| {
            let turn =
                |(a, b): (&Point<i32>, &Point<i32>)| (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
            self.sides().all(|side| turn(side) >= 0) || self.sides().all(|side| turn(side) <= 0)
        };
        self.hull.len() > 2 && 4 * inner.hull.iter().filter(is_inside).count() >= 3 * inner.hull.len()
    }
}
