//! The demo's parts, and its belt.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use edge_runtime::{
    interfaces::console::DemoBelt,
    simulation::{Belt, Design, Family, Studio},
    source::{Frame, Frames},
};

/// Each kind's name, family, seed and length in pixels.
pub const KINDS: [(&str, Family, u64, f32); 6] = [
    ("bolt", Family::Screw, 8, 150.0),
    ("nut", Family::Ring, 1, 90.0),
    ("gear", Family::Gear, 1, 130.0),
    ("cover", Family::Plate, 9, 130.0),
    ("plate", Family::Plate, 1, 130.0),
    ("clip", Family::Bracket, 11, 110.0),
];
/// So many of those, from the first, are taught.
pub const TAUGHT: usize = 4;
pub const SOURCE_NAME: &str = "simulated belt";
const CHIP_WIDTH: f32 = 0.4;
/// Slow enough to tap a part.
const FRAME_TIME: Duration = Duration::from_millis(100);
/// Frames are drawn ahead, since a new load takes a moment.
const FRAMES_AHEAD: usize = 30;

/// What gets one verdict, by its place in [`KINDS`].
#[derive(Clone, Copy)]
pub enum Item {
    Good(usize),
    Chipped(usize),
    Mirrored(usize),
    Pair(usize),
}

use Item::{Chipped, Good, Mirrored, Pair};

pub const FIRST_LOAD: [Item; 9] =
    [Good(0), Good(1), Good(2), Good(3), Chipped(3), Mirrored(3), Pair(1), Good(4), Good(0)];
/// It has two strangers, so that one is left to be rejected when the other has been taught.
const LATER_LOAD: [Item; 12] =
    [Good(5), Good(1), Good(0), Chipped(3), Good(2), Good(3), Good(4), Good(1), Mirrored(3), Good(2), Pair(1), Good(0)];

impl Item {
    pub fn name(self) -> String {
        match self {
            Good(TAUGHT..) => "stranger".to_owned(),
            Good(kind) => KINDS[kind].0.to_owned(),
            Chipped(kind) => format!("chipped {}", KINDS[kind].0),
            Mirrored(kind) => format!("mirrored {}", KINDS[kind].0),
            Pair(kind) => format!("two {}s that touch", KINDS[kind].0),
        }
    }
}

/// Each seed has the parts lie differently.
pub fn belt(load: &[Item], seed: u64) -> Belt {
    let (mut parts, mut places) = (Vec::new(), Vec::new());
    for &item in load {
        let (Good(kind) | Chipped(kind) | Mirrored(kind) | Pair(kind)) = item;
        let (design, length) = (Design::new(KINDS[kind].1, KINDS[kind].2), KINDS[kind].3);
        parts.extend(matches!(item, Pair(_)).then(|| (design.clone(), length)));
        places.push(parts.len());
        parts.push((if matches!(item, Chipped(_)) { design.chipped(CHIP_WIDTH, seed) } else { design }, length));
    }
    let belt =
        Belt::new(&Studio::tidy(), &Vec::from_iter(parts.iter().map(|(design, length)| (design, *length))), seed);
    load.iter().zip(places).fold(belt, |belt, (item, place)| match item {
        Mirrored(_) => belt.mirroring(place),
        Pair(_) => belt.touching(place),
        Good(_) | Chipped(_) => belt,
    })
}

/// It is cleared at once when the console chooses another load.
pub fn endless_belt(choice: Arc<DemoBelt>) -> Frames {
    let ((drawn, frames), wanted) = (mpsc::sync_channel(FRAMES_AHEAD), choice.clone());
    thread::spawn(move || {
        (1..).try_for_each(|seed| {
            let only = wanted.only();
            let mixed = if seed == 1 { &FIRST_LOAD[..] } else { &LATER_LOAD[..] };
            let load = only.map_or(mixed.to_vec(), |kind| vec![Good(kind); LATER_LOAD.len()]);
            let mut frames = belt(&load, seed).take_while(|_| wanted.only() == only);
            frames.try_for_each(|frame| drawn.send((only, frame.to_picture())))
        })
    });
    let (frames, mut due) = (frames.into_iter().filter(move |(only, _)| *only == choice.only()), Instant::now());
    Box::new(frames.enumerate().map(move |(number, (_, picture))| {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        due = Instant::now() + FRAME_TIME;
        Ok(Frame::new(format!("{SOURCE_NAME}#{number}"), picture))
    }))
}
