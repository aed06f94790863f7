//! Belts with the troubles of real ones, from frames to verdicts, with default settings.

use edge_runtime::simulation::{Belt, Nuisance, Studio};

use crate::{LENGTH, Scratch, design};

/// The class of each verdict on a belt that carries `load`, each part `length` pixels long.
fn classes(scratch: &Scratch, load: &[&str], length: f32, nuisances: &[Nuisance]) -> Vec<String> {
    let designs: Vec<_> = load.iter().map(|name| design(name)).collect();
    let parts: Vec<_> = designs.iter().map(|design| (design, length)).collect();
    let folder = film(scratch, "loaded", Belt::with_nuisances(&Studio::tidy(), &parts, nuisances, 5));
    scratch.run(&format!("run --data data --source {folder} --json")).ok().column("class")
}

fn learn_empty(scratch: &Scratch, nuisances: &[Nuisance]) {
    let folder = film(scratch, "empty", Belt::with_nuisances(&Studio::tidy(), &[], nuisances, 5).running_on(900.0));
    scratch.run(&format!("belt learn --data data --source {folder}")).ok();
}

fn film<'a>(scratch: &Scratch, folder: &'a str, belt: Belt) -> &'a str {
    std::fs::remove_dir_all(scratch.path(folder)).ok();
    for (number, frame) in belt.enumerate() {
        let bitmap = crate::common::encode(frame.to_picture(), image::ImageFormat::Bmp);
        scratch.write(format!("{folder}/{number}.bmp"), bitmap);
    }
    folder
}

#[test]
fn each_part_gets_one_verdict_and_the_stranger_never_passes() {
    let (scratch, mut rejected) = (Scratch::taught(), Vec::new());
    for &nuisance in Nuisance::ALL {
        let length = if nuisance == Nuisance::SideBySide { 70.0 } else { LENGTH };
        let seamed = (nuisance == Nuisance::Seams).then(Scratch::taught).inspect(|own| learn_empty(own, &[nuisance]));
        let classes = classes(seamed.as_ref().unwrap_or(&scratch), &["stranger", "gear"], length, &[nuisance]);
        // A part may be rejected for what a nuisance does to its picture, but never passed for it.
        let passed: Vec<_> = classes.iter().filter(|class| *class != "null").collect();
        assert!(classes.len() == 2 && (passed.is_empty() || passed == ["gear"]), "{nuisance:?}: {classes:?}");
        assert!(nuisance == Nuisance::SideBySide || classes[0] == "null", "{nuisance:?}: {classes:?}");
        rejected.extend(passed.is_empty().then_some(nuisance));
    }
    // The first gives the part another size, and the second another colour.
    rejected.retain(|nuisance| ![Nuisance::SideBySide, Nuisance::Camouflage].contains(nuisance));
    assert!(rejected.len() <= 2, "the good part is rejected under {rejected:?}");
}

#[test]
fn parts_taught_from_stills_are_known_on_a_belt_that_starts_loaded_and_stops() {
    let nuisances = [Nuisance::PartAtStart, Nuisance::Stops, Nuisance::AnyDirection];
    assert_eq!(
        classes(&Scratch::taught(), &["gear", "stranger", "bolt"], LENGTH, &nuisances),
        ["gear", "null", "bolt"]
    );
}

#[test]
fn an_empty_belt_gets_no_verdict_but_for_a_seam_that_has_not_been_learnt() {
    let nuisances = [Nuisance::Walls, Nuisance::Glints, Nuisance::Vignetting, Nuisance::Drift, Nuisance::Seams];
    let scratch = Scratch::taught();
    assert_eq!(classes(&scratch, &[], LENGTH, &nuisances[..4]), [""; 0]);
    assert!(classes(&scratch, &[], LENGTH, &nuisances).contains(&"null".to_owned()));
    learn_empty(&scratch, &nuisances);
    assert_eq!(classes(&scratch, &[], LENGTH, &nuisances), [""; 0]);
}
