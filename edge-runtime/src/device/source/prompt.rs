//! Reading a command's frames as they come, apart from decoding them.
//!
//! A command whose output is not taken holds its frames back and then drops some without a word. Read at once, each
//! frame is stamped when it was written, and the gaps between them show what is missing.

use std::{
    io,
    io::Read,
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
        while let Ok(Encoded { captured, .. }) = read {
            dropped = dropped.saturating_add(gaps.missing_before(captured));
            match (captured.elapsed() > MAX_WAIT).then(|| queue.try_recv().ok()).flatten() {
                Some(newer @ Ok(_)) => (read, dropped) = (newer, dropped.saturating_add(1)),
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
struct Gaps {
    last: Option<Instant>,
    /// In seconds.
    usual: Option<f32>,
}

impl Gaps {
    fn missing_before(&mut self, captured: Instant) -> u32 {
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
