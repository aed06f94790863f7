//! Edge strength: the steepest change of any colour channel, in quarters of a level per pixel.

use image::GrayImage;

use crate::vision::picture::Picture;

/// After a light blur, which quietens noise and widens each edge.
pub(crate) fn blurred(picture: &Picture) -> GrayImage {
    let mut tall = vec![0_i16; 3 * picture.width() as usize];
    measure(picture, |y, smooth| {
        let [above, at, below] = [y.saturating_sub(1), y, y + 1].map(|y| row(picture, y));
        for (((sum, &above), &at), &below) in tall.iter_mut().zip(above).zip(at).zip(below) {
            *sum = blur(above.into(), at.into(), below.into());
        }
        along(&tall, smooth, blur);
    })
}

/// With no blur, which keeps a narrow gap open.
pub(crate) fn sharp(picture: &Picture) -> GrayImage {
    measure(picture, |y, levels| {
        levels.iter_mut().zip(row(picture, y)).for_each(|(level, &byte)| *level = i16::from(byte) << 4);
    })
}

/// Sums stay below 16 * 255. Unchecked arithmetic lets every build use vector instructions.
fn blur(before: i16, at: i16, after: i16) -> i16 {
    before.wrapping_add(at << 1).wrapping_add(after)
}

fn row(picture: &Picture, y: u32) -> &[u8] {
    let length = 3 * picture.width() as usize;
    &picture.as_raw()[y.min(picture.height() - 1) as usize * length..][..length]
}

/// `read` gives a row in sixteenths of a level. The picture must be at least two pixels wide.
fn measure(picture: &Picture, mut read: impl FnMut(u32, &mut [i16])) -> GrayImage {
    let (width, height) = picture.dimensions();
    let length = 3 * width as usize;
    let [mut above, mut at, mut below, mut across] = [(); 4].map(|()| vec![0_i16; length]);
    let (mut squares, mut steepest) = (vec![0.0_f32; length], vec![0.0_f32; width as usize]);
    read(0, &mut at);
    above.copy_from_slice(&at);
    let mut strength = GrayImage::new(width, height);
    for (y, output) in (0..).zip(strength.chunks_exact_mut(width as usize)) {
        read((y + 1).min(height - 1), &mut below);
        along(&at, &mut across, |before, _, after| after.wrapping_sub(before));
        for (((square, &x), &above), &below) in squares.iter_mut().zip(&across).zip(&above).zip(&below) {
            let (x, y) = (f32::from(x), f32::from(below.wrapping_sub(above)));
            *square = x * x + y * y;
        }
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        for (steepest, &[red, green, blue]) in steepest.iter_mut().zip(squares.as_chunks().0) {
            *steepest = larger(larger(red, green), blue);
        }
        for (output, square) in output.iter_mut().zip(&steepest) {
            // Adding 2^23 leaves the rounded number in the low bits, which unlike a cast is a vector instruction.
            *output = (-larger(-square.sqrt() / 8.0 - 0.001, -255.0) + 8_388_608.0).to_bits() as u8;
        }
        std::mem::swap(&mut above, &mut at);
        std::mem::swap(&mut at, &mut below);
    }
    strength
}

/// Combines each pixel of a row with its two neighbours. The ends are repeated.
fn along(row: &[i16], output: &mut [i16], combine: impl Fn(i16, i16, i16) -> i16) {
    let last = row.len() - 3;
    for (((output, &before), &at), &after) in output[3..].iter_mut().zip(row).zip(&row[3..]).zip(&row[6..]) {
        *output = combine(before, at, after);
    }
    for channel in 0..3 {
        output[channel] = combine(row[channel], row[channel], row[channel + 3]);
        output[last + channel] = combine(row[last + channel - 3], row[last + channel], row[last + channel]);
    }
}
