//! Framing a character by its ink, wherever on the page and however large it was drawn.

use image::Rgb;

use crate::vision::{crop, locate::Region, luma, picture::Picture};

/// The frame reaches this many standard deviations of the ink from its centre, along the wider axis.
const DEVIATIONS: f64 = 2.25;
/// It also reaches this far past the farthest ink, so that a dot is never cut off.
const MARGIN: f64 = 1.12;
/// A page with less contrast is blank.
const MIN_CONTRAST: u8 = 16;
/// A larger page is reduced first: at most to this many times the square's side.
const MAX_OVERSAMPLING: f32 = 16.0;

/// A square around the ink, `side` pixels wide, or `None` for a blank page.
/// It is black on white whatever the pen and the paper, whose colour the page's rim gives.
pub(super) fn square(page: &Picture, side: u32) -> Option<Picture> {
    let page = crop::shrink(page, MAX_OVERSAMPLING * side as f32 / page.width().max(page.height()).max(1) as f32);
    let paper = paper(&page)?;
    let darkness = |pixel: &Rgb<u8>| luma(pixel.0).abs_diff(luma(paper.0));
    let contrast = page.pixels().map(darkness).max().filter(|&contrast| contrast >= MIN_CONTRAST)?;
    let inked = page.enumerate_pixels().filter(|(_, _, pixel)| darkness(pixel) > contrast / 2);
    let ink: Vec<[f64; 2]> = inked.map(|(x, y, _)| [f64::from(x) + 0.5, f64::from(y) + 0.5]).collect();

    let mean = |of: &dyn Fn(&[f64; 2]) -> f64| ink.iter().map(of).sum::<f64>() / ink.len() as f64;
    let centre = [0, 1].map(|axis| mean(&|at| at[axis]));
    let [across, down] = [0, 1].map(|axis| {
        let deviation = mean(&|at| (at[axis] - centre[axis]).powi(2)).sqrt();
        let farthest = ink.iter().map(|at| (at[axis] - centre[axis]).abs() + 0.5).fold(0.0, f64::max);
        (DEVIATIONS * deviation).max(MARGIN * farthest)
    });
    let reach = across.max(down);

    // On a sheet of its own, so that a stroke at the page's edge is not drawn out beyond it.
    let corner = centre.map(|centre| (centre - reach).floor() as i32 - 1);
    let sheet_side = (2.0 * reach) as u32 + 4;
    let on_page =
        |x: u32, y: u32| page.get_pixel_checked(x.wrapping_add_signed(corner[0]), y.wrapping_add_signed(corner[1]));
    let level = |pixel: &Rgb<u8>| 255 - (255 * u16::from(darkness(pixel)) / u16::from(contrast)) as u8;
    let sheet = Picture::from_fn(sheet_side, sheet_side, |x, y| Rgb([on_page(x, y).map_or(255, level); 3]));
    let mut frame = Region::whole(&sheet);
    frame.centre = [0, 1].map(|axis| (centre[axis] - f64::from(corner[axis])) as f32);
    frame.diameter *= 2.0 * reach as f32 / sheet_side as f32;
    Some(crop::square(&sheet, &frame, side))
}

fn paper(page: &Picture) -> Option<Rgb<u8>> {
    let (right, bottom) = (page.width().checked_sub(1)?, page.height().checked_sub(1)?);
    let rim = (0..=right).flat_map(|x| [(x, 0), (x, bottom)]).chain((0..=bottom).flat_map(|y| [(0, y), (right, y)]));
    let mut rim: Vec<Rgb<u8>> = rim.map(|at| page[at]).collect();
    let middle = rim.len() / 2;
    Some(*rim.select_nth_unstable_by_key(middle, |pixel| luma(pixel.0)).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An L whose strokes are `unit` wide.
    fn letter([left, top]: [u32; 2], unit: u32) -> Picture {
        Picture::from_fn(200, 150, |x, y| {
            let (x, y) = (x.wrapping_sub(left) / unit, y.wrapping_sub(top) / unit);
            Rgb([if (x == 0 && y < 8) || (y == 7 && x < 5) { 0 } else { 255 }; 3])
        })
    }

    #[test]
    fn a_letter_looks_the_same_at_any_place_and_size_even_at_the_edge() {
        let large = square(&letter([70, 20], 12), 32).unwrap();
        assert!(large.pixels().filter(|pixel| pixel[0] < 125).count() > 60);
        for small in [letter([150, 90], 5), letter([0, 0], 6)] {
            let small = square(&small, 32).unwrap();
            assert!(small.iter().zip(large.iter()).all(|(a, b)| a.abs_diff(*b) < 30));
        }
    }

    #[test]
    fn grey_paper_and_chalk_on_a_board_both_become_black_on_white() {
        let plain = letter([70, 20], 12);
        for [ink, paper] in [[60, 170], [240, 30]] {
            let page = Picture::from_fn(200, 150, |x, y| Rgb([if plain[(x, y)][0] == 0 { ink } else { paper }; 3]));
            assert_eq!(square(&page, 32), square(&plain, 32));
        }
    }

    #[test]
    fn a_blank_page_has_no_frame_and_one_dot_has() {
        let mut page = Picture::from_pixel(9, 1, Rgb([200; 3]));
        assert!(square(&page, 16).is_none() && square(&Picture::new(0, 0), 16).is_none());
        page[(8, 0)] = Rgb([0; 3]);
        assert!(square(&page, 16).unwrap()[(8, 8)][0] < 50);
    }
}
