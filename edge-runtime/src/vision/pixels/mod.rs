//! A frame's pixels as the camera gave them. Only what is looked at is converted to RGB.

mod shrink;
#[cfg(test)]
mod tests;

use std::{fmt, mem, sync::Arc};

pub(crate) use shrink::{Shrinker, resample};

use crate::{
    base::simd::wide,
    settings::PixelFormat,
    vision::{
        picture,
        picture::{Picture, spare},
    },
};

/// By V4L2 code, in order of preference. MJPEG leads because USB 2 carries raw 720p at only about 10 frames a second.
#[cfg(any(test, all(feature = "camera", target_os = "linux")))]
pub(crate) const ENCODINGS: [(&[u8; 4], PixelFormat); 6] = [
    (b"MJPG", PixelFormat::Mjpeg),
    (b"YUYV", PixelFormat::Yuyv),
    (b"UYVY", PixelFormat::Uyvy),
    (b"NV12", PixelFormat::Nv12),
    (b"RGB3", PixelFormat::Rgb),
    (b"GREY", PixelFormat::Grey),
];

/// The format that the camera granted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Layout {
    pub encoding: PixelFormat,
    pub width: u32,
    pub height: u32,
    /// Bytes from one row to the next. Rows may be padded.
    pub stride: u32,
}

impl Layout {
    fn of(picture: &Picture) -> Self {
        let (width, height) = picture.dimensions();
        Self { encoding: PixelFormat::Rgb, width, height, stride: 3 * width }
    }

    /// A buffer from its row `y` on.
    fn row(self, buffer: &[u8], y: usize) -> &[u8] {
        &buffer[y * self.stride as usize..]
    }

    /// NV12's rows of colour follow those of luma.
    fn colour_row(self, y: usize) -> usize {
        self.height as usize + y / 2
    }

    /// Copies a camera's buffer, which the driver needs back.
    pub fn read(self, buffer: &[u8]) -> Result<Pixels, String> {
        let (width, height) = (self.width as usize, self.height as usize);
        let (row_bytes, rows) = match self.encoding {
            PixelFormat::Mjpeg => {
                return picture::decode_bytes(buffer).map(Pixels::from).map_err(|fault| fault.to_string());
            }
            PixelFormat::Yuyv | PixelFormat::Uyvy => (4 * width.div_ceil(2), height),
            PixelFormat::Nv12 => (2 * width.div_ceil(2), height + height.div_ceil(2)),
            PixelFormat::Rgb => (3 * width, height),
            PixelFormat::Grey => (width, height),
        };
        picture::check_size((self.width, self.height)).map_err(|fault| fault.to_string())?;
        let stride = row_bytes.max(self.stride as usize);
        let needed = stride.saturating_mul(rows - 1).saturating_add(row_bytes);
        let Some(buffer) = buffer.get(..needed) else {
            return Err(format!("the frame is short: {} of {needed} bytes", buffer.len()));
        };
        let mut bytes = spare::take(needed);
        bytes.extend_from_slice(buffer);
        Ok(Pixels::new(Self { stride: stride as u32, ..self }, bytes))
    }
}

/// Goes back to the spares with the last frame that shows it.
struct Buffer(Vec<u8>);

impl Drop for Buffer {
    fn drop(&mut self) {
        spare::give_back(mem::take(&mut self.0));
    }
}

/// A box of a buffer. Its encoding is never MJPEG.
#[derive(Clone)]
pub(crate) struct Pixels {
    layout: Layout,
    buffer: Arc<Buffer>,
    window: [u32; 4],
}

impl From<Picture> for Pixels {
    fn from(picture: Picture) -> Self {
        Self::new(Layout::of(&picture), picture.into_raw())
    }
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} of {:?}", self.window, self.layout)
    }
}

impl Pixels {
    fn new(layout: Layout, bytes: Vec<u8>) -> Self {
        Self { layout, buffer: Arc::new(Buffer(bytes)), window: [0, 0, layout.width, layout.height] }
    }

    pub fn dimensions(&self) -> (u32, u32) {
        (self.window[2], self.window[3])
    }

    /// Where these pixels begin in the camera's picture.
    pub fn origin(&self) -> [u32; 2] {
        [self.window[0], self.window[1]]
    }

    /// A box that lies within these pixels, and shares their memory.
    pub fn cut(&self, [x, y, width, height]: [u32; 4]) -> Self {
        Self { window: [self.window[0] + x, self.window[1] + y, width, height], ..self.clone() }
    }

    /// The camera's whole picture.
    pub fn uncut(&self) -> Self {
        Self { window: [0, 0, self.layout.width, self.layout.height], ..self.clone() }
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> usize {
        self.buffer.0.len()
    }

    #[inline]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let (x, y) = ((self.window[0] + x) as usize, (self.window[1] + y) as usize);
        match self.layout.encoding {
            PixelFormat::Rgb => self.row(y).as_chunks().0[x],
            PixelFormat::Grey | PixelFormat::Mjpeg => [self.row(y)[x]; 3],
            _ => {
                let mut pair = [[0; 2]];
                self.convert_pairs(x / 2, y, &mut pair);
                bytes_of(pair[0][x % 2])
            }
        }
    }

    pub fn to_picture(&self) -> Picture {
        let [x, top, width, _] = self.window.map(|length| length as usize);
        let mut picture = Picture::new(self.window[2], self.window[3]);
        let mut pairs = vec![[0; 2]; (x % 2 + width).div_ceil(2)];
        for (y, row) in (top..).zip(picture.as_chunks_mut::<3>().0.chunks_exact_mut(width.max(1))) {
            match self.layout.encoding {
                PixelFormat::Rgb => row.copy_from_slice(&self.row(y).as_chunks().0[x..x + width]),
                PixelFormat::Grey | PixelFormat::Mjpeg => {
                    row.iter_mut().zip(&self.row(y)[x..]).for_each(|(pixel, &level)| *pixel = [level; 3]);
                }
                _ => {
                    wide(
                        #[inline(always)]
                        || {
                            self.convert_pairs(x / 2, y, &mut pairs);
                            unpack(&pairs.as_flattened()[x % 2..], row);
                        },
                    );
                }
            }
        }
        picture
    }

    fn row(&self, y: usize) -> &[u8] {
        self.layout.row(&self.buffer.0, y)
    }

    /// For the encodings in which two pixels share their colour.
    #[inline(always)]
    fn convert_pairs(&self, first: usize, y: usize, pairs: &mut [[u32; 2]]) {
        let pairs = pairs.iter_mut();
        if self.layout.encoding == PixelFormat::Nv12 {
            let [luma, colour] = [y, self.layout.colour_row(y)].map(|y| &self.row(y).as_chunks::<2>().0[first..]);
            for (pair, (&[left, right], &[u, v])) in pairs.zip(luma.iter().zip(colour)) {
                *pair = [from_yuv(left, u, v), from_yuv(right, u, v)];
            }
            return;
        }
        let is_uyvy = self.layout.encoding == PixelFormat::Uyvy;
        for (pair, &bytes) in pairs.zip(&self.row(y).as_chunks::<4>().0[first..]) {
            let word = u32::from_le_bytes(bytes);
            let (luma, colour) = if is_uyvy { (word >> 8, word) } else { (word, word >> 8) };
            let (u, v) = (colour as u8, (colour >> 16) as u8);
            *pair = [from_yuv(luma as u8, u, v), from_yuv((luma >> 16) as u8, u, v)];
        }
    }
}

/// BT.601 in limited range, as webcams send it: what Y, U and V each add to red, green and blue, in 256ths.
const FROM_YUV: [[i32; 3]; 3] = [[298, 298, 298], [0, -100, 516], [409, -208, 0]];
const YUV_ZERO: [i32; 3] = [16, 128, 128];

/// Colours are worked out as words, red lowest, since vectors have no lanes of three bytes.
#[inline(always)]
fn from_yuv(y: u8, u: u8, v: u8) -> u32 {
    let term = |level: u8, of: usize, to: usize| (i32::from(level) - YUV_ZERO[of]) * FROM_YUV[of][to];
    let level = |to: usize| ((term(y, 0, to) + term(u, 1, to) + term(v, 2, to) + 128) >> 8).clamp(0, 255) as u32;
    level(0) | level(1) << 8 | level(2) << 16
}

#[inline(always)]
fn bytes_of(colour: u32) -> [u8; 3] {
    [colour as u8, (colour >> 8) as u8, (colour >> 16) as u8]
}

#[inline(always)]
fn unpack(colours: &[u32], pixels: &mut [[u8; 3]]) {
    for (pixel, &colour) in pixels.iter_mut().zip(colours) {
        *pixel = bytes_of(colour);
    }
}

pub(crate) fn luma(pixel: [u8; 3]) -> u8 {
    let [red, green, blue] = pixel.map(u32::from);
    ((77 * red + 150 * green + 29 * blue + 128) >> 8) as u8
}
