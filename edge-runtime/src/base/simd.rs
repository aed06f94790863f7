//! Plain loops, compiled for the widest vectors that the CPU has.

/// Runs `work` with AVX2 where there is any. ARM's NEON needs no asking.
/// Only code that is inlined into `work` gains, so mark the closure and what it calls `#[inline(always)]`.
/// The results are the same either way, since the compiler neither fuses nor reorders arithmetic.
#[inline(always)]
pub(crate) fn wide<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[expect(unsafe_code, reason = "the CPU has just been found to have the feature")]
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Clamps to 0..=255 and rounds to even, with instructions that every CPU has for vectors.
#[inline(always)]
pub(crate) fn to_byte(level: f32) -> u32 {
    // Adding this leaves the rounded value in the lowest bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    let level = if level > 0.0 { level } else { 0.0 };
    let level = if level < 255.0 { level } else { 255.0 };
    (level + ROUNDER).to_bits() & 0xff
}
