//! Counting generated parts through each nuisance.

use glam::Vec2;

use super::*;
use crate::simulation::{Belt, Design, Family, Nuisance, Studio};

/// Frames of 288 by 162 pixels are still larger than the copy that is searched.
const SCALE: f32 = 0.6;
const PARTS: u64 = 4;
/// The first families are each one solid piece. Some of the later ones are drawn in loose pieces.
const FAMILIES: usize = 7;

#[derive(Debug, Default, PartialEq)]
struct Count {
    /// Parts that were never due, or not whole when they were, though some frame showed them whole.
    missed: usize,
    /// Tracks that were due and are no part, or not its first.
    spurious: usize,
    /// Passages after a track's first. They give a second verdict only if a passed part then fails.
    repeated: usize,
}

fn belt(nuisances: &[Nuisance], seed: u64) -> (Belt, Vec<f32>) {
    let longest = if nuisances.contains(&Nuisance::SideBySide) { 72 } else { 140 };
    let numbers = seed * PARTS..(seed + 1) * PARTS;
    let designs: Vec<_> = numbers.clone().map(|at| Design::new(Family::ALL[at as usize % FAMILIES], at)).collect();
    let lengths: Vec<f32> = numbers.map(|at| (40 + at * 37 % (longest - 39)) as f32).collect();
    let parts: Vec<_> = designs.iter().zip(lengths.clone()).collect();
    (Belt::drawn_at(SCALE, &Studio::tidy(), &parts, nuisances, seed), lengths)
}

/// What is due and not ignored. A belt with seams is first learnt empty, as the manual says.
fn run(nuisances: &[Nuisance], seed: u64) -> Vec<Passage> {
    let mut watcher = Watcher::new();
    if nuisances.contains(&Nuisance::Seams) {
        let empty = Belt::drawn_at(SCALE, &Studio::tidy(), &[], nuisances, seed).running_on(900.0);
        watcher.use_belt(Some(learn(empty.map(|frame| frame.to_picture()))));
    }
    let frames = belt(nuisances, seed).0;
    let mut passages = watch_with(&mut watcher, frames.map(|frame| frame.to_picture()));
    passages.retain(|passage| passage.ignored.is_none());
    passages
}

/// Whether the first frame shows a part already crossing the border on its way out.
fn is_never_whole(belt: &Belt, part: usize, length: f32) -> bool {
    let inset = |frame: u32| {
        let place = belt.shown_places(frame).nth(part).unwrap();
        place.min(Vec2::new(480.0, 270.0) - place).min_element()
    };
    inset(0) < length / 2.0 && inset(1) < inset(0)
}

fn count(nuisances: &[Nuisance], seeds: std::ops::Range<u64>) -> Count {
    let mut count = Count::default();
    for seed in seeds {
        let ((belt, lengths), passages) = (belt(nuisances, seed), run(nuisances, seed));
        let shows = |shot: &PartInFrame, part: usize| {
            let (place, length) = (SCALE * belt.shown_places(number(shot)).nth(part).unwrap(), SCALE * lengths[part]);
            let gap = Vec2::from(shot.part.centre).distance(place);
            if is_never_whole(&belt, part, lengths[part]) {
                return gap < length;
            }
            gap < 0.3 * length && !shot.part.cut_off && (0.7..1.6).contains(&(shot.part.diameter / length))
        };
        let found =
            (0..lengths.len()).filter(|&part| passages.iter().any(|passage| shows(&passage.best, part))).count();
        let of_belt = Count {
            missed: lengths.len() - found,
            spurious: tracks(&passages).saturating_sub(found),
            repeated: passages.len() - tracks(&passages),
        };
        if of_belt != Count::default() {
            println!("{nuisances:?}, seed {seed}: {of_belt:?}");
        }
        count.missed += of_belt.missed;
        count.spurious += of_belt.spurious;
        count.repeated += of_belt.repeated;
    }
    count
}

#[test]
fn each_nuisance_alone_counts_right() {
    for (seed, &nuisance) in (0..).step_by(3).zip(Nuisance::ALL) {
        assert_eq!(count(&[nuisance], seed..seed + 3), Count::default(), "{nuisance:?}");
    }
}

fn all_but_camouflage() -> Vec<Nuisance> {
    Nuisance::ALL.iter().copied().filter(|&nuisance| nuisance != Nuisance::Camouflage).collect()
}

#[test]
fn no_part_is_missed_among_many_nuisances_at_once() {
    let count = count(&all_but_camouflage(), 0..4);
    assert!(count.missed == 0 && count.spurious <= 2, "{count:?}");
}

#[test]
fn a_part_that_is_leaving_at_the_start_or_lies_along_a_seam_is_judged() {
    for seed in [100, 112] {
        assert_eq!(count(&all_but_camouflage()[..9], seed..seed + 1).missed, 0, "seed {seed}");
    }
}

#[test]
fn a_link_that_shows_now_and_then_is_no_part() {
    assert_eq!(count(&all_but_camouflage(), 9..10).spurious, 0);
}

#[test]
#[ignore = "prints the figures for belts in the model card, which takes minutes"]
fn wide_sweep() {
    const SEEDS: std::ops::Range<u64> = 100..114;
    for &nuisance in Nuisance::ALL {
        let count = count(&[nuisance], SEEDS);
        println!("= {nuisance:?}: {count:?}");
        assert_eq!(count.missed, 0);
    }
    let all = all_but_camouflage();
    println!("= the first nine: {:?}", count(&all[..9], SEEDS));
    println!("= all but camouflage: {:?}", count(&all, SEEDS));
}

#[test]
fn a_part_measures_as_it_does_in_a_still() {
    for seed in 0..3 {
        let plain: Vec<Picture> = belt(&[], seed).0.map(|frame| frame.to_picture()).collect();
        for nuisances in [&[][..], &[Nuisance::Seams]] {
            let passages = run(nuisances, seed);
            assert_eq!(passages.len(), PARTS as usize);
            for Passage { best, .. } in passages {
                let still = crate::vision::locate::find_parts(&plain[number(&best) as usize])[0];
                let gap = (still.diameter - best.part.diameter).abs().max(still.distance_to(best.part.centre));
                assert!(gap <= if nuisances.is_empty() { 0.5 } else { 2.5 }, "{still:?} {:?}", best.part);
            }
        }
    }
}
