//! Draws stations of flat-lying parts of one material, for `tests/benchmarks/stations.py`.
//!
//! `stations FOLDER FIRST LAST` gives each seed from FIRST to LAST a folder, with `run`, `good`, `bad` and `pairs` in it.
//! With `--for-fitting`, every third station is well built, and `aged` has good parts after the lamp and the focus have drifted.

use std::{env, error::Error, fs, path::Path};

use edge_runtime::{
    picture::Picture,
    simulation::{Defect, Design, Family, FixedStation, Specimen},
};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

const FAMILIES: [Family; 8] = [
    Family::Plate,
    Family::Brick,
    Family::Gear,
    Family::Bracket,
    Family::Block,
    Family::Housing,
    Family::Wheel,
    Family::Wire,
];
const CLASSES: u64 = 4;
/// For each class.
const RUN_PARTS: usize = 30;
const GOOD_PARTS: usize = 25;
const AGED_PARTS: usize = 8;
const OF_EACH_STRANGER: usize = 4;
/// Of two good parts: how many, and how close they lie.
const PAIRS: [(&str, u64, f32); 2] = [("touching", 4, 0.0), ("overlapping", 2, 0.5)];
/// From an M5 to an M6.
const NEXT_SIZE: f32 = 1.2;
/// In lengths of the part.
const DEFECT_WIDTHS: [f32; 3] = [0.04, 0.08, 0.16];

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = Vec::from_iter(env::args());
    let is_for_fitting = words.pop_if(|last| last == "--for-fitting").is_some();
    let [_, folder, first, last] = &words[..] else {
        return Err("expected FOLDER FIRST LAST [--for-fitting]".into());
    };
    (first.parse()?..=last.parse()?)
        .try_for_each(|seed: u64| draw(&Path::new(folder).join(seed.to_string()), seed, is_for_fitting))
}

/// Up to a quarter dimmer, of a colour that is up to a seventh off, and a little softer.
fn aged(picture: &Picture, seed: u64) -> Picture {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let (level, warmth) = (random.random_range(0.75..1.0), random.random_range(-0.14..0.14_f32));
    let mut aged = image::imageops::blur(picture, random.random_range(0.1..0.6));
    for pixel in aged.pixels_mut() {
        let gains = [1.0 + warmth / 2.0, 1.0, 1.0 - warmth];
        pixel.0 = [0, 1, 2].map(|channel| (f32::from(pixel[channel]) * level * gains[channel]).round() as u8);
    }
    aged
}

fn draw(folder: &Path, seed: u64, is_for_fitting: bool) -> Result<(), Box<dyn Error>> {
    let (station, family) = (FixedStation::new(seed), FAMILIES[seed as usize % FAMILIES.len()]);
    let station = if is_for_fitting && seed.is_multiple_of(3) { station.well_built() } else { station };
    let material = Design::new(family, seed << 8);
    let design = |number: u64| Design::new(family, seed << 8 | number).made_like(&material);
    let mut serial = seed << 16;
    let mut save =
        |kind: &str, design: &Design, count: usize, vary: &dyn Fn(&mut Specimen)| -> Result<(), Box<dyn Error>> {
            fs::create_dir_all(folder.join(kind))?;
            for _ in 0..count {
                serial += 1;
                let mut specimen = Specimen::good(serial);
                vary(&mut specimen);
                let file = folder.join(kind).join(format!("{serial}_{:.2}.png", specimen.radians.to_degrees()));
                let picture = station.photograph(design, specimen);
                if kind.starts_with("aged") { aged(&picture, serial) } else { picture }.save(file)?;
            }
            Ok(())
        };
    for class in 0..CLASSES {
        let own = design(class);
        // Only a part without symmetry has one true angle.
        let name = format!("{class}{}", if own.is_handed() { "-handed" } else { "" });
        save(&format!("run/{name}"), &own, RUN_PARTS, &|_| {})?;
        save(&format!("good/{name}"), &own, GOOD_PARTS, &|_| {})?;
        if is_for_fitting {
            save(&format!("aged/{name}"), &own, AGED_PARTS, &|_| {})?;
        }
        save(&format!("bad/other/{class}"), &design(CLASSES + class), OF_EACH_STRANGER, &|_| {})?;
        save(&format!("bad/twin/{class}"), &own.twin_from_above(seed << 8 | class), OF_EACH_STRANGER, &|_| {})?;
        for scale in [NEXT_SIZE, NEXT_SIZE.recip()] {
            save(&format!("bad/size/{class}"), &own, OF_EACH_STRANGER / 2, &|specimen| specimen.scale = scale)?;
        }
        if own.is_handed() {
            save(&format!("bad/mirror/{class}"), &own, OF_EACH_STRANGER, &|specimen| specimen.is_mirrored = true)?;
        }
        for (width, &defect) in
            DEFECT_WIDTHS.into_iter().flat_map(|width| Defect::ALL.iter().map(move |defect| (width, defect)))
        {
            save(&format!("bad/defect-{width}/{class}-{defect:?}"), &own, 1, &|specimen| {
                specimen.defect = Some((defect, width))
            })?;
        }
        for (kind, count, closeness) in PAIRS.into_iter().filter(|_| !is_for_fitting) {
            let folder = folder.join(format!("pairs/{kind}/{class}"));
            fs::create_dir_all(&folder)?;
            for number in 0..count {
                let specimens = [0, 1].map(|which| Specimen::good(!(seed << 16 | class << 8 | number << 1 | which)));
                station.photograph_pair(&own, specimens, closeness).save(folder.join(format!("{number}.png")))?;
            }
        }
    }
    Ok(())
}
