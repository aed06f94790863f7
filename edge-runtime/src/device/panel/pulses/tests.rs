use proptest::prelude::*;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::{device::panel::pins::tests::Wire, settings::Level};

const END: u64 = 4000;

/// When its frame was captured, how long its verdict took, and whether it passes.
type Part = (u64, u64, bool);

fn timed(now: Instant) -> Pulses {
    let pins = Pins::default().output(Output::Pass, Wire::default(), Level::High);
    Pulses::new(&toml::from_str("outputs = { delay_ms = 300, width_ms = 40 }").unwrap(), &pins, now)
}

fn tick(pulses: &mut Pulses, now: Instant, is_running: bool) -> (bool, bool) {
    let Levels { pass, reject, .. } = pulses.tick(now, is_running);
    (pass, reject)
}

fn pass(number: u64) -> Option<Pass> {
    Some(Pass { number, ..Pass::default() })
}

fn overruled(pulses: &Pulses) -> Vec<(u64, Withheld)> {
    pulses.overruled.iter().map(|each| (each.number, each.cause)).collect()
}

/// The outputs at each millisecond.
fn play(parts: &[Part], is_running: impl Fn(u64) -> bool) -> Vec<(bool, bool)> {
    let start = Instant::now();
    let (mut pulses, at) = (timed(start), |ms| start + Duration::from_millis(ms));
    let levels = (0..END).map(|ms| {
        for &(captured, _, passes) in parts.iter().filter(|part| part.0 + part.1 == ms) {
            pulses.schedule(at(ms), at(captured), pass(captured).filter(|_| passes));
        }
        tick(&mut pulses, at(ms), is_running(ms))
    });
    levels.collect()
}

fn parts(latency: std::ops::Range<u64>) -> impl Strategy<Value = Vec<Part>> {
    prop::collection::vec((0_u64..1500, latency, prop::bool::weighted(0.7)), 0..25)
}

#[test]
fn a_pass_that_a_frozen_program_would_start_late_becomes_a_reject() {
    let start = Instant::now();
    let mut pulses = timed(start);
    assert_eq!(pulses.schedule(start, start, pass(1)), Scheduled::InTime);
    assert_eq!(tick(&mut pulses, start + Duration::from_millis(330), true), (false, true));
    assert_eq!(overruled(&pulses), [(1, Withheld::Late)]);
}

#[test]
fn each_pass_that_the_line_does_not_get_whole_is_named_once_with_its_cause() {
    let start = Instant::now();
    let (mut pulses, at) = (timed(start), |ms| start + Duration::from_millis(ms));
    // Each is numbered by its moment. Only the part at 100 gets its whole pulse.
    for captured in [0, 100, 200, 290, 400] {
        pulses.schedule(at(captured), at(captured), pass(captured));
    }
    pulses.schedule(at(20), at(20), None);
    pulses.set_undecided([at(210)]);
    for ms in 300..650 {
        if ms == 600 {
            pulses.schedule(at(ms), at(250), None);
        }
        tick(&mut pulses, at(ms), true);
    }
    pulses.abandon(at(650));
    use Withheld::*;
    assert_eq!(
        overruled(&pulses),
        [(0, RejectedNeighbour), (200, UndecidedNeighbour), (290, CutShort), (400, Stopped)]
    );
}

#[test]
fn a_stop_between_a_stranger_and_its_close_follower_does_not_open_the_gate() {
    let levels = play(&[(0, 0, false), (20, 0, true)], |ms| !(310..900).contains(&ms));
    assert!(levels.iter().all(|levels| !levels.0) && levels[305].1);
}

#[test]
fn a_pass_is_withheld_while_a_part_beside_it_has_no_verdict() {
    for (behind, passes) in [(0, false), (39, false), (40, true)] {
        let start = Instant::now();
        let mut pulses = timed(start);
        pulses.schedule(start, start, pass(1));
        pulses.set_undecided([start + Duration::from_millis(behind)]);
        assert_eq!(tick(&mut pulses, start + Duration::from_millis(300), true), (passes, false));
    }
}

#[test]
fn an_overruled_pass_becomes_one_reject_that_covers_both_looks() {
    let start = Instant::now();
    let (mut pulses, at) = (timed(start), |ms| start + Duration::from_millis(ms));
    pulses.schedule(at(10), at(0), pass(1));
    pulses.overrule(at(110), pass(1).unwrap(), at(100));
    for ms in 110..600 {
        assert_eq!(tick(&mut pulses, at(ms), true), (false, (300..440).contains(&ms)), "at {ms} ms");
    }
    assert_eq!(overruled(&pulses), [(1, Withheld::Replaced)]);
}

#[test]
fn a_belt_that_never_runs_fills_the_queue_and_says_so() {
    let now = Instant::now();
    let mut pulses = timed(now);
    assert!((0..MAX_IN_FLIGHT).all(|_| pulses.schedule(now, now, pass(1)) == Scheduled::InTime));
    assert_eq!(pulses.schedule(now, now, pass(1)), Scheduled::Overflow);
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn outputs_match_the_plain_definition_whatever_the_order_of_verdicts(parts in parts(0..250)) {
        let covers = |part: &Part, ms: u64| (part.0 + 300..part.0 + 340).contains(&ms);
        let is_clear = |good: &Part| parts.iter().all(|other| other.2 || other.0.abs_diff(good.0) >= 40);
        for (ms, levels) in (0..).zip(play(&parts, |_| true)) {
            let pass = parts.iter().any(|part| part.2 && is_clear(part) && covers(part, ms));
            let reject = parts.iter().any(|part| !part.2 && covers(part, ms));
            prop_assert_eq!(levels, (pass, reject), "at {} ms", ms);
        }
    }

    #[test]
    fn a_late_verdict_rejects_and_pass_never_overlaps_reject(parts in parts(0..600)) {
        let levels = play(&parts, |_| true);
        for &(captured, latency, _) in parts.iter().filter(|part| part.1 > 300) {
            prop_assert!(levels[(captured + latency) as usize..][..40].iter().all(|levels| levels.1));
        }
        for (ms, (pass, reject)) in (0..).zip(levels) {
            let is_earned = parts.iter().any(|part| part.2 && part.1 <= 300 && (part.0 + 300..part.0 + 340).contains(&ms));
            prop_assert!(!pass || (is_earned && !reject), "at {} ms", ms);
        }
    }

    #[test]
    fn stops_lengthen_the_delay_by_just_their_own_time(
        captured in 0_u64..1000, latency in 0_u64..250, stops in prop::collection::vec((0_u64..1500, 1_u64..400), 0..5),
    ) {
        let is_running = |ms: u64| stops.iter().all(|&(from, length)| !(from..from + length).contains(&ms));
        let arrival = (captured..END).filter(|&ms| is_running(ms)).nth(299).unwrap() + 1;
        for (ms, levels) in (0..).zip(play(&[(captured, latency, true)], is_running)) {
            prop_assert_eq!(levels, ((arrival..arrival + 40).contains(&ms), false), "at {} ms", ms);
        }
    }
}

const CHUTES_MM: [f64; 4] = [400.0, 650.0, 900.0, 1150.0];
const MM_PER_COUNT: f64 = 0.25;

fn sorter(now: Instant) -> Pulses {
    let mut settings =
        format!("encoder = {{ a.line = 'a', b.line = 'b', mm_per_count = {MM_PER_COUNT}, runs = 'left' }}\n");
    settings += "outputs.width_ms = 40\n";
    settings.extend(CHUTES_MM.map(|mm| format!("[[chutes]]\npin.line = '{mm}'\ndistance_mm = {mm}\n")));
    let settings: Settings = toml::from_str(&settings).unwrap();
    settings.check().unwrap();
    Pulses::new(&settings, &Pins::default(), now)
}

fn sent(number: u64, chute: u8) -> Option<Pass> {
    Some(Pass { number, chute: Some(chute), ..Pass::default() })
}

/// Gives the counts that bring the belt to `mm`.
fn move_to(pulses: &mut Pulses, now: Instant, mm: f64) {
    let steps = (mm / MM_PER_COUNT).floor() as i64 - pulses.count_at(now).unwrap();
    pulses.count(&vec![Count { at: now, is_forward: steps > 0 }; steps.unsigned_abs() as usize]).unwrap();
}

#[test]
fn a_thousand_parts_reach_their_chutes_on_a_belt_that_speeds_up_stops_and_backs() {
    let (start, mut random) = (Instant::now(), ChaCha8Rng::seed_from_u64(1));
    let mut pulses = sorter(start);
    // The belt's travel as each passes the middle of the picture, and its chute. A stranger has 0.
    let mut place = 100.0;
    let parts = Vec::from_iter((0..1000).map(|_| {
        place += random.random_range(45.0..160.0);
        (place, random.random_range(0..=4_u8))
    }));
    let (mut belt, mut speed, mut wanted, mut next_change, mut reversed) = (0.0, 0.0, 0.0, 0, 0.0);
    let (mut seen, mut beyond, mut judging, mut levels) = (0, 0.0, Vec::new(), 0);
    let (mut arrivals, mut worst) = (vec![0; parts.len()], 0.0_f64);
    for ms in (0..).take_while(|&ms| ms < 2_000_000) {
        let now = start + Duration::from_millis(ms);
        if ms == next_change {
            wanted = [0.0, -0.16, 0.16, 0.16, 0.3, 0.5, 0.8, 0.8][random.random_range(0..8)];
            next_change += random.random_range(200..3000);
        }
        speed += f64::clamp(wanted - speed, -0.004, 0.004);
        (belt, reversed) = (belt + speed, reversed + f64::max(-speed, 0.0));
        move_to(&mut pulses, now, belt);
        if parts.get(seen).is_some_and(|part| belt - part.0 >= beyond) {
            let sighting = Sighting { beyond_mm: belt - parts[seen].0, ..now.into() };
            judging.push((ms + random.random_range(20..300), seen, sighting));
            (seen, beyond) = (seen + 1, random.random_range(-20.0..20.0));
        }
        for (_, part, sighting) in judging.extract_if(.., |case| case.0 == ms) {
            let pass = sent(part as u64, parts[part].1).filter(|_| parts[part].1 > 0);
            assert_eq!(pulses.schedule(now, sighting, pass), Scheduled::InTime);
        }
        let before = std::mem::replace(&mut levels, pulses.tick(now, true).chutes);
        for (bit, distance) in CHUTES_MM.into_iter().enumerate().filter(|(bit, _)| levels >> bit & 1 == 1) {
            // Whatever is within 5 mm of an open chute goes down it.
            let near = parts.iter().position(|part| (belt - part.0 - distance).abs() <= 5.0);
            near.inspect(|&part| assert_eq!(usize::from(parts[part].1), bit + 1, "part {part}"));
            if before >> bit & 1 == 0 {
                let part = near.expect("a pulse meets a part");
                (arrivals[part], worst) = (arrivals[part] + 1, worst.max((belt - parts[part].0 - distance).abs()));
            }
        }
        if belt > place + 1300.0 {
            break;
        }
    }
    println!("worst {worst:.2} mm; backed {reversed:.0} mm");
    assert_eq!(arrivals, Vec::from_iter(parts.iter().map(|part| i32::from(part.1 > 0))));
    assert_eq!((overruled(&pulses), pulses.completed as i32), (Vec::new(), arrivals.iter().sum()));
    assert!(reversed > 2000.0);
}

#[test]
fn a_chute_stays_shut_beside_a_part_that_goes_elsewhere_and_after_lost_counts() {
    let start = Instant::now();
    let (mut pulses, mut opened) = (sorter(start), Vec::new());
    let parts =
        [(10, sent(1, 1)), (25, sent(2, 2)), (100, sent(3, 1)), (115, None), (200, sent(4, 2)), (600, sent(5, 4))];
    for mm in 0..2000 {
        let now = start + Duration::from_millis(10 * mm);
        move_to(&mut pulses, now, mm as f64);
        parts
            .iter()
            .filter(|part| part.0 == mm)
            .for_each(|part| assert_eq!(pulses.schedule(now, now, part.1), Scheduled::InTime));
        if mm == 1000 {
            pulses.lose_track(now);
            assert_eq!(pulses.schedule(now, now - Duration::from_millis(1), sent(6, 4)), Scheduled::Late);
        }
        opened.extend(Some((mm, pulses.tick(now, true).chutes)).filter(|levels| levels.1 != 0));
    }
    assert_eq!(opened, [850, 851, 852, 853].map(|mm| (mm, 0b10)));
    use Withheld::*;
    assert_eq!(
        overruled(&pulses),
        [(1, RejectedNeighbour), (3, RejectedNeighbour), (2, RejectedNeighbour), (5, LostTrack)]
    );
}

#[test]
fn counts_above_the_stated_rate_are_an_error() {
    for (micros, is_counted) in [(200, true), (199, false)] {
        let start = Instant::now();
        let counts = (1..1000).map(|edge| Count { at: start + edge * Duration::from_micros(micros), is_forward: true });
        assert_eq!(sorter(start).count(&Vec::from_iter(counts)).is_ok(), is_counted);
    }
}
