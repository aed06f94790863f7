//! Measures the warning of drift at simulated stations.
//!
//! `drift FIRST LAST PARTS` teaches each seed's station one class by running, and sends it PARTS steady parts. Then each
//! trouble grows slowly, until the station warns. At that level, the share of good parts that it rejects is counted.
//! With fewer than 300 parts there are no troubles, and only the sign-off's interval is set beside the steady rate.

use std::{env, error::Error, path::Path};

use edge_runtime::{
    Fault, Library, Run, SignOff, Station,
    model::Model,
    picture::Picture,
    simulation::{Design, Family, FixedStation, Specimen},
};
use image::imageops::blur;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

const FAMILIES: [Family; 4] = [Family::Plate, Family::Brick, Family::Gear, Family::Housing];
const TAUGHT: u64 = 30;
/// The troubles are laid over so many of the steady parts, again and again.
const REUSED: usize = 300;
/// A trouble begins after the first number of parts, and takes the second to grow to 1.
const RAMP: [usize; 2] = [100, 2000];

/// A part's picture by its number, at some level of a trouble.
type Trouble<'a> = &'a dyn Fn(usize, f32) -> Picture;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// Soft blots, and a veil of stray light.
fn dust(picture: &Picture, level: f32) -> Picture {
    let (random, side) = (&mut ChaCha8Rng::seed_from_u64(1), picture.width() as f32);
    let blots: [[f32; 3]; 12] = [(); 12].map(|()| [random.random(), random.random(), random.random_range(0.03..0.1)]);
    let mut dusty = picture.clone();
    for (x, y, pixel) in dusty.enumerate_pixels_mut() {
        let gap = |&[across, down, reach]: &[f32; 3]| (x as f32 / side - across).hypot(y as f32 / side - down) / reach;
        let shade = blots.iter().map(|blot| (1.0 - gap(blot).powi(2) / 4.0).max(0.0).powi(3)).sum::<f32>();
        let cover = (level * (0.4 + 0.6 * shade)).min(1.0);
        pixel.0 = pixel.0.map(|own| (f32::from(own) + cover * (110.0 - f32::from(own))).round() as u8);
    }
    dusty
}

fn defocus(picture: &Picture, level: f32) -> Picture {
    if level > 0.0 { blur(picture, 5.0 * level) } else { picture.clone() }
}

fn open(folder: &Path) -> Outcome<Station> {
    Ok(Station::new(Library::open(folder)?, Model::built_in()?)?)
}

fn warning(station: &Station) -> Option<String> {
    station.warnings().into_iter().find(|active| active.fault == Fault::Drift).map(|active| active.detail)
}

fn measure(seed: u64, parts: u64, is_well_built: bool) -> Outcome<()> {
    let (scene, design) = (FixedStation::new(seed), Design::new(FAMILIES[seed as usize % FAMILIES.len()], seed << 8));
    let scene = if is_well_built { scene.well_built() } else { scene };
    let specimen = |number: u64| Specimen::good(seed << 20 | number);
    let photograph = |number: u64| scene.photograph(&design, specimen(number));
    let (folder, mut run) = (tempfile::tempdir()?, Run::default());
    let mut station = open(folder.path())?;
    for number in 0..TAUGHT {
        run.add_picture(&station, "", &photograph(number), None)?;
    }
    station.force_teaching();
    run.enroll(&mut station, "part")?;
    let expected =
        SignOff::of(&mut station)?.classes[0].false_rejects.map(|each| each.interval.map(|share| 100.0 * share));

    let (mut kept, mut rejected, mut warned) = (Vec::new(), 0, 0);
    for picture in (TAUGHT..TAUGHT + parts).map(photograph) {
        rejected += u32::from(!station.identify(&picture)?.passed());
        warned += u32::from(warning(&station).is_some());
        kept.extend((kept.len() < REUSED).then_some(picture));
    }
    let rate = 100.0 * f64::from(rejected) / parts as f64;
    println!(
        "station {seed}: {warned} of {parts} steady parts under a warning; {rate:.1}% rejected, {expected:.1?} expected"
    );

    if kept.len() < REUSED {
        return Ok(());
    }
    let troubles: [(&str, Trouble); 3] = [
        ("dust", &|part, level| dust(&kept[part], level)),
        ("defocus", &|part, level| defocus(&kept[part], level)),
        ("batch", &|part, level| scene.photograph(&design.darkened(level), specimen(TAUGHT + part as u64))),
    ];
    for (name, trouble) in troubles {
        let (mut station, mut level) = (open(folder.path())?, 0.0);
        for number in 0..RAMP[0] + RAMP[1] {
            level = number.saturating_sub(RAMP[0]) as f32 / RAMP[1] as f32;
            station.identify(&trouble(number % kept.len(), level))?;
            if warning(&station).is_some() {
                break;
            }
        }
        let (words, mut rejected) = (warning(&station).unwrap_or("no warning".to_owned()), 0);
        for part in 0..kept.len() {
            rejected += u32::from(!station.identify(&trouble(part, level))?.passed());
        }
        println!("  {name} at {level:.2}: {:.1}% rejected; {words}", 100.0 * f64::from(rejected) / kept.len() as f64);
    }
    Ok(())
}

fn main() -> Outcome<()> {
    let mut words = Vec::from_iter(env::args().skip(1));
    let is_well_built = words.pop_if(|last| last == "--well-built").is_some();
    let [first, last, parts] = words.iter().map(|word| word.parse()).collect::<Result<Vec<u64>, _>>()?[..] else {
        return Err("expected FIRST LAST PARTS [--well-built]".into());
    };
    (first..=last).try_for_each(|seed| measure(seed, parts, is_well_built))
}
