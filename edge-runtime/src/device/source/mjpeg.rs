//! JPEG pictures one after another. Whatever lies between them, such as multipart headers, is passed over.

use std::{
    io::{ErrorKind, Read},
    time::Instant,
};

use super::{Frame, fault, stalled};
use crate::{
    base::{Error, PictureFault, Result},
    vision::picture::{self, jpeg, jpeg::Extent},
};

const READ_BYTES: usize = 256 << 10;
/// With this much read and no frame complete, the stream is not MJPEG.
const MAX_FRAME_BYTES: usize = 32 << 20;

/// A frame that has been read, and is still to be decoded.
pub(super) struct Encoded {
    name: String,
    pub captured: Instant,
    /// `None` if it breaks off.
    bytes: Option<Vec<u8>>,
}

impl Encoded {
    pub fn decode(self) -> Result<Frame> {
        match self.bytes.map_or(Err(PictureFault::CutOff), |bytes| picture::decode_bytes(&bytes)) {
            Ok(picture) => Ok(Frame { captured: self.captured, ..Frame::new(self.name, picture) }),
            Err(reason) => Err(Error::Frame { frame: self.name, reason: reason.to_string() }),
        }
    }
}

pub(super) struct Stream<R> {
    name: String,
    /// `None` once it has ended.
    reader: Option<R>,
    chunk: Vec<u8>,
    pending: Vec<u8>,
    /// How far the pending frame has been searched for its end.
    searched: usize,
    bytes_since_frame: usize,
    frames: u64,
}

impl<R: Read> Stream<R> {
    pub fn new(name: impl ToString, reader: R) -> Self {
        Self {
            name: name.to_string(),
            reader: Some(reader),
            chunk: vec![0; READ_BYTES],
            pending: Vec::new(),
            searched: 0,
            bytes_since_frame: 0,
            frames: 0,
        }
    }

    pub fn decoded(self) -> impl Iterator<Item = Result<Frame>> {
        self.map(|read| read?.decode())
    }

    /// Drops what comes before the next start marker, and says whether there is one.
    fn seek_start(&mut self) -> bool {
        let start = self.pending.windows(3).position(|bytes| bytes[..2] == jpeg::START && bytes[2] == 0xff);
        self.pending.drain(..start.unwrap_or(self.pending.len().saturating_sub(2)));
        start.is_some()
    }

    fn take_frame(&mut self, length: usize, is_whole: bool) -> Result<Encoded> {
        let (name, bytes) = (format!("{}#{}", self.name, self.frames), self.pending.drain(..length));
        (self.frames, self.searched, self.bytes_since_frame) = (self.frames + 1, 0, 0);
        Ok(Encoded { name, captured: Instant::now(), bytes: is_whole.then(|| bytes.as_slice().to_vec()) })
    }

    fn fail(&mut self, reason: impl ToString) -> Option<Result<Encoded>> {
        self.end_with(fault(&self.name, reason))
    }

    fn end_with(&mut self, error: Error) -> Option<Result<Encoded>> {
        (self.reader, self.pending, self.bytes_since_frame) = (None, Vec::new(), 0);
        Some(Err(error))
    }
}

impl<R: Read> Iterator for Stream<R> {
    type Item = Result<Encoded>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let has_start = self.seek_start();
            match has_start.then(|| jpeg::extent_from(&self.pending, &mut self.searched)) {
                Some(Extent::Whole(length)) => return Some(self.take_frame(length, true)),
                Some(Extent::Interrupted(length)) => return Some(self.take_frame(length, false)),
                Some(Extent::Unfinished) if self.reader.is_none() => {
                    return Some(self.take_frame(self.pending.len(), false));
                }
                _ if self.bytes_since_frame > MAX_FRAME_BYTES => {
                    return self.fail(format!("no JPEG frame in {} MiB; is this MJPEG?", MAX_FRAME_BYTES >> 20));
                }
                _ => {}
            }
            match self.reader.as_mut()?.read(&mut self.chunk) {
                Ok(0) if self.frames == 0 && !has_start => return self.fail("it ended without a JPEG frame"),
                Ok(0) => self.reader = None,
                Ok(count) => {
                    self.pending.extend(&self.chunk[..count]);
                    self.bytes_since_frame += count;
                }
                Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                Err(error) if error.kind() == ErrorKind::TimedOut => return self.end_with(stalled(&self.name)),
                Err(error) => return self.fail(error),
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::io::Cursor;

    use super::*;

    pub fn jpeg(width: u32) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        picture::Picture::new(width, 64).write_to(&mut bytes, image::ImageFormat::Jpeg).unwrap();
        bytes.into_inner()
    }

    struct Dribble<'a>(&'a [u8]);

    impl Read for Dribble<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    fn widths(reader: impl Read) -> Vec<Result<u32, String>> {
        Stream::new("pipe", reader)
            .decoded()
            .take(9)
            .map(|frame| Ok(frame.map_err(|error| error.to_string())?.dimensions().0))
            .collect()
    }

    #[test]
    fn a_short_frame_costs_only_itself_however_the_bytes_arrive() {
        let short = &jpeg(64)[..jpeg(64).len() - 9];
        let bytes = [&jpeg(16), &b"\r\n--boundary\r\n"[..], short, &jpeg(32), short].concat();
        let lost = |number| Err(format!("pipe#{number}: the picture is cut off before its end"));
        assert_eq!(widths(&bytes[..]), [Ok(16), lost(1), Ok(32), lost(3)]);
        assert_eq!(widths(Dribble(&bytes)), widths(&bytes[..]));
    }

    /// Searched from its start after each byte, this frame would take hours.
    #[test]
    fn a_frame_that_never_ends_is_searched_only_once() {
        for filling in [0xff, 0] {
            let bytes = [&[0xff, 0xd8, 0xff][..], &vec![filling; 8 << 20], &jpeg(16)].concat();
            assert_eq!(
                widths(Dribble(&bytes)),
                [Err("pipe#0: the picture is cut off before its end".to_owned()), Ok(16)]
            );
        }
    }

    #[test]
    fn fuzzed_mjpeg_is_framed_alike_however_it_arrives() {
        let markers =
            [0xff, 0xd8, 0xff, 0xe1, 0, 4, 0xff, 0xd9, 0xff, 0, 0xff, 0xff, 0xd9, 0xff, 0xd8, 0xff, 0xd8, 0xff];
        crate::fuzz::check(&[markers.repeat(2), [&jpeg(8), &b"\r\n--boundary\r\n"[..], &jpeg(8)].concat()], |bytes| {
            let framed = |reader: &mut dyn Read| {
                Vec::from_iter(Stream::new("", reader).map(|read| read.ok().map(|read| read.bytes)))
            };
            assert_eq!(framed(&mut Dribble(bytes)), framed(&mut &bytes[..]));
        });
    }

    #[test]
    fn a_stream_of_something_else_is_an_error() {
        assert_eq!(widths(&b"hello"[..]), [Err("source pipe: it ended without a JPEG frame".to_owned())]);
        assert!(matches!(&widths(std::io::repeat(7))[..], [Err(reason)] if reason.contains("is this MJPEG")));
    }
}
