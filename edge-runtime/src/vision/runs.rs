//! Sets of pixels as stretches of rows, which are far fewer than the pixels.

use glam::IVec2;

/// Columns `from..to` of row `y`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    pub y: i32,
    pub from: i32,
    pub to: i32,
}

impl Run {
    pub fn indices(self, width: usize) -> std::ops::Range<usize> {
        let start = self.y as usize * width;
        start + self.from as usize..start + self.to as usize
    }
}

/// The runs of levels that are wanted, in reading order.
pub(crate) fn of<T: Copy>(levels: &[T], width: usize, is_wanted: impl Fn(T) -> bool) -> Vec<Run> {
    let mut runs = Vec::new();
    for (y, row) in (0..).zip(levels.chunks_exact(width)) {
        // Most rows are bare, and this finds that out on vectors.
        let mut to = if row.iter().fold(false, |any, &level| any | is_wanted(level)) { 0 } else { width };
        while let Some(skipped) = row[to..].iter().position(|&level| is_wanted(level)) {
            let from = to + skipped;
            to = row[from..].iter().position(|&level| !is_wanted(level)).map_or(width, |length| from + length);
            runs.push(Run { y, from: from as i32, to: to as i32 });
        }
    }
    runs
}

/// Groups runs, given in reading order, whose pixels are at most `reach` steps along rows and columns apart.
pub(crate) fn groups(runs: &[Run], reach: i32) -> Vec<Vec<Run>> {
    let mut sets = Sets::new(runs.len());
    // Per number of rows up, the first run that may still be in reach.
    let mut starts = vec![0; reach as usize + 1];
    for (index, run) in runs.iter().enumerate() {
        for (up, start) in (0..).zip(&mut starts) {
            let (y, sideways) = (run.y - up, reach - up);
            while (runs[*start].y, runs[*start].to + sideways) <= (y, run.from) {
                *start += 1;
            }
            let near = (*start..index).take_while(|&other| runs[other].y == y && runs[other].from < run.to + sideways);
            near.for_each(|other| sets.join(other, index));
        }
    }
    let mut groups = vec![Vec::new(); runs.len()];
    runs.iter().enumerate().for_each(|(index, &run)| groups[sets.root(index)].push(run));
    groups.retain(|group| !group.is_empty());
    groups
}

/// The first place of the box around some runs, and the place beyond its last.
pub(crate) fn corners(runs: &[Run]) -> [IVec2; 2] {
    let grow = |[low, high]: [IVec2; 2], run: &Run| {
        [low.min(IVec2::new(run.from, run.y)), high.max(IVec2::new(run.to, run.y + 1))]
    };
    runs.iter().fold([IVec2::MAX, IVec2::MIN], grow)
}

pub(crate) fn places(runs: &[Run]) -> impl Iterator<Item = IVec2> + Clone {
    runs.iter().flat_map(|run| (run.from..run.to).map(|x| IVec2::new(x, run.y)))
}

pub(crate) fn area(runs: &[Run]) -> usize {
    runs.iter().map(|run| (run.to - run.from) as usize).sum()
}

/// What is left of some runs when only the wanted places stay.
pub(crate) fn keep(runs: &[Run], is_wanted: impl Fn(IVec2) -> bool) -> Vec<Run> {
    let mut kept: Vec<Run> = Vec::new();
    for IVec2 { x, y } in places(runs).filter(|&place| is_wanted(place)) {
        match kept.last_mut() {
            Some(last) if last.y == y && last.to == x => last.to += 1,
            _ => kept.push(Run { y, from: x, to: x + 1 }),
        }
    }
    kept
}

/// Disjoint sets of indices. The lowest of each is its root.
pub(crate) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn add(&mut self) -> usize {
        self.0.push(self.0.len());
        self.0.len() - 1
    }

    pub fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
