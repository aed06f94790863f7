//! Reading a live MJPEG stream's frames as they come, apart from decoding them.
//!
//! A camera whose output is not taken holds its frames back and then drops some without a word. Read at once, each
//! frame is stamped when it was written, and the gaps between them show what is missing. A burst that follows a gap
//! was held up on its way, so only its last frame shows the present.

use std::{
    io::{self, Read},
    iter,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::{
    Frame,
    mjpeg::{Encoded, Stream},
};
use crate::base::Result;

const QUEUE: usize = 32;
/// A frame that has waited this long is dropped, if a newer one is there.
const MAX_WAIT: Duration = Duration::from_millis(250);
/// Jitter makes no gap this many times as long as the usual one.
const LONG_GAP: f32 = 2.5;
/// How much of each gap goes into the usual one.
const ADAPTATION: f32 = 0.1;

pub(super) fn frames(
    mut stream: Stream<impl Read + Send + 'static>,
) -> io::Result<impl Iterator<Item = Result<Frame>>> {
    let (sender, queue) = mpsc::sync_channel(QUEUE);
    thread::Builder::new()
        .name("camera reader".to_owned())
        .spawn(move || stream.try_for_each(|read| sender.send(read).ok()))?;
    let (mut gaps, mut ahead) = (Gaps::default(), None);
    Ok(iter::from_fn(move || {
        let (mut read, mut dropped) = (ahead.take().or_else(|| queue.recv().ok())?, 0_u32);
        let mut burst_gap = None;
        while let Ok(Encoded { captured, .. }) = read {
            let (usual, missing) = (gaps.usual(), gaps.missing_before(captured));
            dropped = dropped.saturating_add(missing);
            burst_gap = burst_gap.or((missing > 0).then_some(usual / 2));
            let is_stale = captured.elapsed() > MAX_WAIT;
            let wait =
                burst_gap.map(|gap| gap.saturating_sub(captured.elapsed())).or(is_stale.then_some(Duration::ZERO));
            match wait.and_then(|wait| queue.recv_timeout(wait).ok()) {
                Some(Ok(newer)) if is_stale || Some(newer.captured - captured) <= burst_gap => {
                    (read, dropped) = (Ok(newer), dropped.saturating_add(1));
                }
                other => {
                    ahead = other;
                    break;
                }
            }
        }
        Some(read.and_then(Encoded::decode).map(|frame| Frame { dropped_before: dropped, ..frame }))
    }))
}

#[derive(Default)]
pub(super) struct Gaps {
    last: Option<Instant>,
    /// In seconds.
    usual: Option<f32>,
}

impl Gaps {
    fn usual(&self) -> Duration {
        Duration::from_secs_f32(self.usual.unwrap_or_default())
    }

    pub fn missing_before(&mut self, captured: Instant) -> u32 {
        let Some(gap) = self.last.replace(captured).map(|last| (captured - last).as_secs_f32()) else { return 0 };
        let usual = self.usual.get_or_insert(gap);
        let frames = gap / usual.max(1e-3);
        // One long gap is no new pace, but a camera that slows down in dim light soon sets one.
        *usual += ADAPTATION * (gap.min(4.0 * *usual + 0.01) - *usual);
        if frames >= LONG_GAP { frames.round() as u32 - 1 } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::source::mjpeg::tests::jpeg;

    #[test]
    fn a_gap_is_missing_frames_and_neither_jitter_nor_a_lasting_slower_pace_is() {
        let (mut gaps, mut now) = (Gaps::default(), Instant::now());
        let mut missing = |milliseconds: u64| {
            now += Duration::from_millis(milliseconds);
            gaps.missing_before(now)
        };
        assert_eq!([0, 40, 40, 240, 40, 75, 5, 40].map(&mut missing), [0, 0, 0, 5, 0, 0, 0, 0]);
        assert_eq!([200; 12].map(&mut missing)[6..], [0; 6]);
    }

    #[test]
    fn of_a_burst_after_a_stall_only_the_last_frame_is_given() {
        let (output, mut input) = io::pipe().unwrap();
        thread::spawn(move || {
            for (pause, widths) in [(0, &[8][..]), (400, &[16]), (2000, &[24, 32, 40]), (400, &[48])] {
                let burst = Vec::from_iter(widths.iter().flat_map(|&width| jpeg(width)));
                thread::sleep(Duration::from_millis(pause));
                io::Write::write_all(&mut input, &burst).unwrap();
            }
        });
        let widths = frames(Stream::new("camera", output)).unwrap().map(|frame| frame.unwrap().dimensions().0);
        assert_eq!(Vec::from_iter(widths), [8, 16, 40, 48]);
    }

    #[test]
    fn frames_that_wait_for_a_busy_station_keep_their_stamps_and_are_counted_as_dropped() {
        struct Telling(io::Cursor<Vec<u8>>, mpsc::Sender<()>);
        impl Read for Telling {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                let count = self.0.read(buffer)?;
                if count == 0 {
                    self.1.send(()).ok();
                }
                Ok(count)
            }
        }
        let (tell, ended) = mpsc::channel();
        let film = Telling(io::Cursor::new([16, 24, 32].map(jpeg).concat()), tell);
        let frames = frames(Stream::new("camera", film)).unwrap();
        ended.recv().unwrap();
        let read_by = Instant::now();
        thread::sleep(2 * MAX_WAIT);
        let [frame] = &Vec::from_iter(frames.map(Result::unwrap))[..] else { panic!("only the newest is decoded") };
        assert!(frame.dimensions().0 == 32 && frame.dropped_before >= 2 && frame.captured <= read_by, "{frame:?}");
    }
}
