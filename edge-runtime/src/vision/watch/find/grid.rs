//! The pixels of the small copy in which parts are looked for, numbered row by row.

use glam::{IVec2, Vec2};

use crate::vision::locate::Outline;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Grid {
    pub width: i32,
    pub height: i32,
}

impl Grid {
    pub fn count(self) -> usize {
        (self.width * self.height) as usize
    }

    pub fn dimensions(self) -> (u32, u32) {
        (self.width as u32, self.height as u32)
    }

    pub fn shorter_side(self) -> f32 {
        self.width.min(self.height) as f32
    }

    pub fn middle(self) -> Vec2 {
        Vec2::new(self.width as f32 - 1.0, self.height as f32 - 1.0) / 2.0
    }

    pub fn place(self, pixel: usize) -> IVec2 {
        IVec2::new(pixel as i32 % self.width, pixel as i32 / self.width)
    }

    pub fn pixel(self, IVec2 { x, y }: IVec2) -> Option<usize> {
        (x >= 0 && x < self.width && y >= 0 && y < self.height).then(|| (y * self.width + x) as usize)
    }

    pub fn nearest(self, point: Vec2) -> Option<usize> {
        // Casting rounds toward zero, so the point is moved to where that is down.
        self.pixel((point + 1.5).as_ivec2() - 1)
    }

    /// The pixels at most `steps` horizontal and vertical steps from `pixel`, itself included.
    pub fn around(self, pixel: usize, steps: i32) -> impl Iterator<Item = usize> {
        let IVec2 { x, y } = self.place(pixel);
        ((y - steps).max(0)..=(y + steps).min(self.height - 1)).flat_map(move |row| {
            let reach = steps - (row - y).abs();
            self.run(row, x - reach, x + reach)
        })
    }

    /// The pixels inside an outline, or at most `margin` outside it.
    pub fn within(self, outline: &Outline, margin: i32) -> impl Iterator<Item = usize> {
        let [_, (top, bottom)] = outline.extent();
        let rows = (top - margin).max(0)..=(bottom + margin).min(self.height - 1);
        rows.filter_map(move |y| outline.row(y, margin).map(|(first, last)| self.run(y, first, last))).flatten()
    }

    /// The pixels that lie `margin` outside an outline, to its left and right.
    pub fn beside(self, outline: &Outline, margin: i32) -> impl Iterator<Item = usize> {
        let [_, (top, bottom)] = outline.extent();
        let ends = move |y: i32| outline.row(y, margin).map(|(first, last)| [first, last].map(|x| IVec2::new(x, y)));
        (top - margin..=bottom + margin).filter_map(ends).flatten().filter_map(move |place| self.pixel(place))
    }

    /// Splits `pixels` into groups that are linked by at most `steps`. Each group comes row by row.
    pub fn groups(self, pixels: &[usize], steps: i32, marks: &mut [bool]) -> Vec<Vec<usize>> {
        pixels.iter().for_each(|&pixel| marks[pixel] = true);
        let mut groups = Vec::new();
        for &seed in pixels {
            if !std::mem::take(&mut marks[seed]) {
                continue;
            }
            let (mut group, mut visited) = (vec![seed], 0);
            while let Some(&pixel) = group.get(visited) {
                self.around(pixel, steps)
                    .filter(|&near| std::mem::take(&mut marks[near]))
                    .for_each(|near| group.push(near));
                visited += 1;
            }
            group.sort_unstable();
            groups.push(group);
        }
        groups
    }

    fn run(self, y: i32, first: i32, last: i32) -> std::ops::Range<usize> {
        let at = |x: i32| (y * self.width + x.clamp(0, self.width)) as usize;
        at(first)..at(last + 1)
    }
}

/// The value that `share` of `values` lie below, or 0 if there are none.
pub(super) fn quantile(values: &mut [f32], share: f32) -> f32 {
    let rank = (share * values.len() as f32) as usize;
    if rank < values.len() { *values.select_nth_unstable_by(rank, f32::total_cmp).1 } else { 0.0 }
}

pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    quantile(&mut values.collect::<Vec<_>>(), 0.5)
}
