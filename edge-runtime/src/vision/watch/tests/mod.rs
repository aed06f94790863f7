//! The watcher on whole frames. No tower runs.

mod hands;
mod ignoring;
mod once;
mod scenes;
mod sweeps;
mod timing;
mod troubles;

use std::collections::BTreeSet;

use image::Rgb;
use imageproc::{
    drawing::{draw_filled_circle_mut, draw_filled_rect_mut},
    rect::Rect,
};

use super::*;
use crate::vision::picture::Picture;

/// Every passage of `pictures`, whose frames are named by their numbers.
fn watch(pictures: impl IntoIterator<Item = Picture>) -> Vec<Passage> {
    watch_with(&mut Watcher::new(), pictures)
}

fn watch_with(watcher: &mut Watcher, pictures: impl IntoIterator<Item = Picture>) -> Vec<Passage> {
    let frames = pictures.into_iter().enumerate().map(|(number, picture)| frame(number, picture));
    let mut passages: Vec<_> = frames.flat_map(|frame| watcher.observe(&frame)).collect();
    passages.extend(watcher.finish());
    passages
}

/// The belt that `pictures` show, as it comes back from the library.
fn learn(pictures: impl IntoIterator<Item = Picture>) -> Arc<LearntBelt> {
    let mut watcher = Watcher::new();
    watcher.start_learning();
    pictures.into_iter().for_each(|picture| drop(watcher.observe(&frame(0, picture))));
    Arc::new(LearntBelt::from_bytes(&watcher.finish_learning().unwrap().to_bytes()).unwrap())
}

fn frame(number: usize, picture: Picture) -> Arc<Frame> {
    Arc::new(Frame::new(number.to_string(), picture))
}

fn number(shot: &PartInFrame) -> u32 {
    shot.frame.name.parse().unwrap()
}

fn tracks(passages: &[Passage]) -> usize {
    passages.iter().map(|passage| passage.track).collect::<BTreeSet<_>>().len()
}

const BELT: u8 = 150;

/// A bare belt of 240 by 144 pixels, which is searched at that size, with blocks of grey: x, y, width, height and level.
fn blocks(blocks: &[[i32; 5]]) -> Picture {
    let mut picture = Picture::from_pixel(240, 144, Rgb([BELT; 3]));
    for &[x, y, width, height, level] in blocks {
        draw_filled_rect_mut(&mut picture, Rect::at(x, y).of_size(width as u32, height as u32), Rgb([level as u8; 3]));
    }
    picture
}

fn walled(parts: &[[i32; 5]]) -> Picture {
    blocks(&[parts, &[[0, 0, 240, 16, 60], [0, 128, 240, 16, 230]]].concat())
}

fn with_disc(mut picture: Picture, centre: (i32, i32), radius: i32, level: u8) -> Picture {
    draw_filled_circle_mut(&mut picture, centre, radius, Rgb([level; 3]));
    picture
}

/// A belt that runs to the right at `speed`. The scene is given how far it has come.
fn running(speed: i32, scene: impl Fn(i32) -> Picture) -> impl Iterator<Item = Picture> {
    (-120..360).step_by(speed as usize).map(scene)
}

/// Each passage's width and height to the nearest ten pixels, in order of size.
fn sizes(passages: &[Passage]) -> Vec<[u32; 2]> {
    let size = |passage: &Passage| [2, 3].map(|axis| (passage.best.part.bounds[axis] + 3) / 10 * 10);
    let mut sizes: Vec<_> = passages.iter().map(size).collect();
    sizes.sort_unstable();
    sizes
}
