//! Summaries of a few numbers.

pub(crate) fn median(mut values: Vec<f32>) -> Option<f32> {
    let count = values.len();
    let (below, &mut upper, _) = (count > 0).then(|| values.select_nth_unstable_by(count / 2, f32::total_cmp))?;
    let lower = below.iter().copied().max_by(f32::total_cmp).filter(|_| count.is_multiple_of(2));
    Some((lower.unwrap_or(upper) + upper) / 2.0)
}

/// The level that this share of the levels do not exceed.
pub(crate) fn quantile(levels: impl Iterator<Item = u8>, share: f32) -> u8 {
    let mut counts = [0_u32; 256];
    levels.for_each(|level| counts[usize::from(level)] += 1);
    let (wanted, mut below) = ((counts.iter().sum::<u32>() as f32 * share) as u32, 0);
    let is_past = |count: &u32| {
        below += count;
        below > wanted
    };
    counts.iter().position(is_past).unwrap_or(0) as u8
}
