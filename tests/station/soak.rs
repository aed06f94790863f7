//! The long run of `make test-soak`.
#![cfg(target_os = "linux")]

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use edge_runtime::{
    History, Library, Selection, Station, Verdict,
    firmware::{Event, Firmware},
    model::Model,
    panel::Pins,
    picture::Picture,
    settings::Settings,
    source::{Frame, Source},
};
use image::Rgb;
use imageproc::{
    drawing::{draw_filled_circle_mut, draw_filled_rect_mut},
    rect::Rect,
};

use crate::Scratch;

/// Each row of the belt carries one part in each lane, and the last lane's is a stranger.
const LANES: u32 = 4;
const FRAMES_PER_ROW: u32 = 5;
const SPEED: u32 = 8;
const WIDTH: u32 = 72;
const LANE: u32 = 32;

fn belt(rows: u32, frame: u32) -> Picture {
    let mut picture = Picture::from_pixel(WIDTH, LANE * LANES, Rgb([190, 200, 190]));
    let newest = frame / FRAMES_PER_ROW;
    for row in (newest.saturating_sub(3)..=newest).filter(|&row| row < rows) {
        let x = ((frame - row * FRAMES_PER_ROW) * SPEED) as i32 - 16;
        for y in (0..LANES - 1).map(|lane| (LANE * lane + LANE / 2) as i32) {
            draw_filled_circle_mut(&mut picture, (x, y), 10, Rgb([50; 3]));
            draw_filled_circle_mut(&mut picture, (x, y), 5, Rgb([190, 200, 190]));
        }
        draw_filled_rect_mut(
            &mut picture,
            Rect::at(x - 9, (LANE * LANES) as i32 - 21).of_size(18, 9),
            Rgb([170, 40, 40]),
        );
    }
    picture
}

fn resident_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
#[ignore = "takes minutes; `make test-soak` runs it"]
fn every_part_of_a_long_run_gets_one_verdict_in_flat_memory() {
    let parts: u32 = 100_000;
    let (scratch, rows) = (Scratch::new(), parts / LANES);
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    station.enroll("washer", &image::imageops::crop_imm(&belt(1, 6), 16, 0, LANE, LANE).to_image()).unwrap();
    let frames =
        move || (0..(rows + 4) * FRAMES_PER_ROW).map(move |frame| Ok(Frame::new(frame.to_string(), belt(rows, frame))));
    let mut settings = Settings::default();
    (settings.trigger.frames_per_part, settings.history.max_megabytes) = (1, 16);
    let firmware =
        Firmware::new(station, settings, Source::recording("belt", move || Ok(Box::new(frames()))), Pins::default())
            .unwrap();
    let (station, memory) = (firmware.handle("soak"), Arc::new(Mutex::new(Vec::new())));
    let looked_at = Arc::new(AtomicU32::new(0));
    station.listen({
        let (memory, looked_at) = (memory.clone(), looked_at.clone());
        move |event| {
            let Event::Verdict(inspection) = event else { return };
            looked_at.fetch_add((inspection.passed && inspection.answer.main.difference.is_some()).into(), Relaxed);
            if inspection.number % u64::from(parts / 10) == 0 {
                memory.lock().unwrap().push(resident_kibibytes());
            }
        }
    });
    firmware.run().unwrap();

    let (counters, memory) = (station.status().counters, memory.lock().unwrap().clone());
    let history_bytes = scratch.path("data/history.sqlite3").metadata().unwrap().len();
    println!(
        "{parts} simulated parts: {:?}\nresident KiB after each tenth: {memory:?}\nhistory: {history_bytes} bytes",
        counters.verdicts
    );
    assert_eq!(
        counters.verdicts,
        [(Verdict::Known, u64::from(parts - rows)), (Verdict::Unfamiliar, rows.into())].into()
    );
    assert_eq!(looked_at.load(Relaxed), parts - rows, "every part that passed had the close look");
    let latest = History::open(&scratch.path("data")).unwrap().records(Selection::All, None, 1).unwrap();
    assert_eq!((latest[0].id, counters.unrecorded), (parts.into(), 0));
    assert!(history_bytes <= 16 << 20);
    // The history's queue and SQLite's cache have filled by half-way.
    let peak = |samples: &[u64]| samples.iter().copied().max().unwrap();
    assert!(peak(&memory[5..]) <= peak(&memory[..5]) + 1024);
}
