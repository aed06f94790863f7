//! What a class's views teach about how far, and where, its good parts may differ.

/// One view cannot show how much good parts vary, so its limit is only for plain differences.
pub(super) const ONE_VIEW_LIMIT: f32 = 0.19;
pub(super) const ONE_VIEW_SLACK: f32 = 0.05;
/// For a part of a class that tumbles, which lies in a pose that no view has.
pub(super) const NEW_POSE_LIMIT: f32 = 0.25;
/// A view that is nearer than this to another is the same picture, and teaches no limit.
pub(super) const COPY: f32 = 0.012;
/// The limit starts this share of the way down the views' distances from the largest, and no more than so many views.
const TOP_SHARE: f32 = 0.08;
const MAX_TOP_VIEWS: f32 = 1.5;
/// To that it adds a margin, and one that is divided by the number of views.
const MARGINS: [f32; 2] = [0.005, 0.06];
/// Below this, a limit would reject parts for the camera's noise.
const LEAST_LIMIT: f32 = 0.05;
/// A limit that is tightened for a bad part lies at least at this share of its distance.
const UNDER_BAD: f32 = 0.9;

/// From each view's distance to the others.
pub(super) fn limit(distances: &[f32]) -> f32 {
    let mut sorted = distances.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let Some(last) = sorted.len().checked_sub(1) else { return ONE_VIEW_LIMIT };
    let rank = (TOP_SHARE * last as f32).min(MAX_TOP_VIEWS);
    let [above, below] = [rank.floor(), rank.ceil()].map(|rank| sorted[rank as usize]);
    LEAST_LIMIT.max(above + rank.fract() * (below - above) + MARGINS[0] + MARGINS[1] / sorted.len().max(2) as f32)
}

/// The highest limit that refuses every bad part which can be refused without refusing a view.
pub(super) fn bad_limit(views: &[f32], bad_parts: &[f32]) -> f32 {
    let worst_view = views.iter().copied().fold(ONE_VIEW_LIMIT / 3.0 * f32::from(views.is_empty()), f32::max);
    let apart = bad_parts.iter().filter(|&&bad| bad > worst_view);
    apart.map(|bad| (UNDER_BAD * bad).max((bad + worst_view) / 2.0)).fold(f32::MAX, f32::min)
}

/// Weights that forgive a cell by how much the views usually differ in it or beside it. `mask` has 0 for the cells
/// that do not count, and 1 for the others.
pub(super) fn weights<'a>(heats: impl Iterator<Item = &'a [f32]>, mask: &[f32], columns: usize) -> Vec<f32> {
    let mut sums = vec![0.0; mask.len()];
    heats.for_each(|heat| sums.iter_mut().zip(heat).zip(mask).for_each(|((sum, heat), mask)| *sum += heat * mask));
    let near = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
    let around = |cell: usize| {
        let cells = near(cell / columns, mask.len() / columns)
            .flat_map(|y| near(cell % columns, columns).map(move |x| y * columns + x));
        cells.map(|cell| sums[cell]).fold(0.0, f32::max)
    };
    let usual = Vec::from_iter((0..mask.len()).map(around));
    let mean =
        usual.iter().zip(mask).map(|(usual, mask)| usual * mask).sum::<f32>() / mask.iter().sum::<f32>().max(1.0);
    usual.iter().zip(mask).map(|(usual, mask)| mask * 2.0 * (mean + 1e-6) / (usual + mean + 2e-6)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_shrinks_with_the_views_and_one_odd_view_of_many_does_not_set_the_limit() {
        let near = |a: f32, b: f32| (a - b).abs() < 1e-6;
        assert_eq!(limit(&[]), ONE_VIEW_LIMIT);
        assert!(near(limit(&[0.1; 3]), 0.125) && near(limit(&[0.1; 20]), 0.108));
        assert!(near(limit(&[&[0.1; 19][..], &[0.5]].concat()), 0.108));
        assert!(limit(&[&[0.1; 97][..], &[0.2; 3]].concat()) > 0.2, "three in a hundred are no oddity");
    }

    #[test]
    fn a_bad_part_tightens_the_limit_only_as_far_as_the_worst_view() {
        assert_eq!(bad_limit(&[0.05, 0.1], &[0.5, 0.25, 0.08]), 0.9 * 0.25);
        assert!((0.1..0.104).contains(&bad_limit(&[0.05, 0.1], &[0.104])));
        assert_eq!([bad_limit(&[0.05, 0.1], &[0.08]), bad_limit(&[], &[0.01])], [f32::MAX; 2]);
    }
}
