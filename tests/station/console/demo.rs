use super::Served;
use crate::{PROGRAM, Scratch};

#[test]
fn the_demo_names_what_it_was_taught_and_rejects_the_stranger_the_damage_the_mirror_image_and_the_pair() {
    let printed = Scratch::new().run("demo").ok().stdout;
    assert!(printed.starts_with("The belt is simulated"));
    let load = printed.lines().find_map(|line| line.strip_prefix("On the belt: ")).unwrap().split(", ");
    let verdicts: Vec<_> = printed.lines().filter(|line| line.starts_with("part ")).collect();
    assert_eq!((verdicts.len(), printed.matches("taught ").count()), (load.clone().count(), 4), "{printed}");
    for (part, verdict) in load.zip(verdicts) {
        let expected = match part {
            "stranger" | "two nuts that touch" | "chipped cover" => "REJECT  unfamiliar".to_owned(),
            "mirrored cover" => "mirror image".to_owned(),
            _ => format!("PASS    known: {part} "),
        };
        assert!(verdict.contains(&expected), "{printed}");
    }
}

#[test]
fn with_an_address_the_demo_serves_its_belt_until_it_is_stopped() {
    let scratch = Scratch::new();
    let station = Served::start(scratch.command(PROGRAM, "demo --listen localhost:0"));
    assert_eq!(station.class_names(), ["bolt", "nut", "gear", "cover"]);
    // The first load has nine parts.
    station.await_status(|status| status["last"]["number"].as_u64() > Some(9));
    assert!(station.stop().contains("simulated"));
}
