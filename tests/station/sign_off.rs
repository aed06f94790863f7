//! The sign-off on the command line.

use serde_json::{Value, json};

use crate::{
    Scratch,
    plates::{GOOD, Plate},
};

const BAR: Plate = Plate { notch: 0.0, ..GOOD };

impl Scratch {
    fn sign_off(&self, flags: &str) -> Value {
        self.run(&format!("sign-off --data data --json {flags}")).ok().json().remove(0)
    }
}

#[test]
fn the_sign_off_gives_false_rejects_the_rival_and_a_challenge_that_a_change_outdates() {
    let scratch = Scratch::with_plate(6);
    scratch
        .run(&format!("enroll --data data --name <b>bar {}", scratch.plates("bar", Plate { notch: 0.0, ..GOOD }, 0, 1)))
        .ok();
    let classes =
        |flags: &str| scratch.run(&format!("sign-off --data data --json {flags}")).ok().json()[0]["classes"].take();
    let first = classes("");
    assert_eq!((&first[0]["false_rejects"]["parts"], &first[0]["rival"]["name"]), (&json!(6), &json!("<b>bar")));
    assert!(first[0]["challenge"].is_null() && first[1]["false_rejects"].is_null(), "{first}");

    let good = [scratch.plates("fresh", GOOD, 20, 9), scratch.plates("fresh", Plate::spotted(8.0), 40, 1)].join(" ");
    let bad = scratch.plates("bad", Plate::spotted(8.0), 0, 3);
    let tried = &classes(&format!("--name plate --good {good} --bad {bad} views/0.png"))[0];
    let rejects = &tried["false_rejects"];
    assert_eq!(
        [&rejects["rejected"], &rejects["parts"], &rejects["from_trial"]],
        [&json!(1), &json!(10), &json!(true)]
    );
    assert!((rejects["interval"][1].as_f64().unwrap() - 0.404).abs() < 0.001, "Wilson's bound for 1 of 10: {rejects}");
    assert_eq!([&tried["challenge"]["passed"], &tried["challenge"]["parts"]], [1, 4]);

    scratch.run("limits --data data --sensitivity 60").ok();
    let rejects = &classes("")[0]["false_rejects"];
    assert_eq!([&rejects["rejected"], &rejects["is_current"]], [&json!(1), &json!(false)]);
    scratch.run("sign-off --data data --bad typo.mp4 --html sheet.html").fails_with(&["typo.mp4", "no sign-off"]);
    assert!(!scratch.path("sheet.html").exists());
    scratch.run("sign-off --data data --html sheet.html").ok();
    let page = String::from_utf8(scratch.read("sheet.html")).unwrap();
    for words in [
        "&lt;b&gt;bar",
        "1 of 4 bad parts passed",
        "challenge before the library",
        "more than 1 good part in 20",
        "Signed off by",
    ] {
        assert!(page.contains(words) && !page.contains("<b>"), "{words} in {page}");
    }
}

#[test]
fn a_challenge_stays_with_its_class_whatever_is_tried_deleted_or_restored_later() {
    let scratch = Scratch::with_plate(3);
    scratch.run(&format!("enroll --data data --name bar {}", scratch.plates("bar", BAR, 0, 3))).ok();
    let result = |sheet: &Value| ["passed", "parts"].map(|field| sheet["classes"][0]["challenge"][field].as_u64());
    let first = format!("--name plate --bad {} views/0.png", scratch.plates("bad", Plate::spotted(9.0), 0, 3));
    assert_eq!(result(&scratch.sign_off(&first)), [Some(1), Some(4)]);
    assert_eq!(result(&scratch.sign_off(&first)), [Some(1), Some(4)], "the same files again are no further evidence");
    let stranger = scratch.plates("stranger", Plate { scale: 0.5, ..GOOD }, 0, 1);
    assert_eq!(result(&scratch.sign_off(&format!("--name bar --bad {stranger}"))), [Some(1), Some(4)]);
    let sheet = scratch.sign_off(&format!("--bad {stranger} bad/1.png"));
    assert_eq!((result(&sheet), &sheet["trials"][1]["class"]), ([Some(1), Some(5)], &Value::Null));

    scratch.run("backup --data data saved").ok();
    scratch.run("remove --data data plate").ok();
    assert!(scratch.run("sign-off --data data").stdout.contains("plate (deleted)"));
    let removal = scratch.run("changes --data data --json --limit 1").column("id").remove(0);
    for command in [format!("undo {removal}"), "restore saved".to_owned()] {
        scratch.run(&format!("{command} --data data")).ok();
        let sheet = scratch.sign_off("");
        assert_eq!(
            (result(&sheet), &sheet["classes"][0]["challenge"]["is_current"]),
            ([Some(1), Some(5)], &json!(false))
        );
    }
}

#[test]
fn a_trial_is_judged_by_the_lines_program_region_and_settings_and_needs_fresh_parts() {
    let scratch = Scratch::with_plate(3);
    scratch.run("sign-off --data data --name plate --good views/1.png").fails_with(&["views/1.png", "fresh parts"]);
    scratch.belt_of("film", &[GOOD; 6], 50);
    scratch.film_of("film", "film.gif");
    scratch.run("enroll --data data --name plate film.gif").ok();
    scratch.run("sign-off --data data --name plate --good film.gif").fails_with(&["film.gif", "fresh parts"]);

    let good = format!("--name plate --good {}", scratch.plates("fresh", GOOD, 20, 4));
    let rejected =
        |flags: &str| scratch.sign_off(&format!("{flags} {good}"))["classes"][0]["false_rejects"]["rejected"].take();
    scratch.write("strict.toml", "threshold = 0.999999999");
    scratch.write("narrow.toml", "region = [120, 0, 180, 300]");
    assert_eq!(["", "--config strict.toml", "--config narrow.toml"].map(rejected), [0, 4, 4]);
    assert_eq!(scratch.sign_off("")["classes"][0]["false_rejects"]["rejected"], 0, "each holds for its own settings");

    scratch.run(&format!("enroll --data data --name bar {}", scratch.plates("bar", BAR, 0, 1))).ok();
    scratch.run("program set --data data bars --accept bar").ok();
    scratch.run("program switch --data data bars").ok();
    assert_eq!(rejected(""), 4);
    assert!(scratch.run("sign-off --data data").stdout.contains("This program rejects them all"));
}

#[test]
fn each_part_of_a_video_is_kept_as_a_bad_one() {
    let scratch = Scratch::with_plate(3);
    scratch.belt_of("film", &[Plate::spotted(9.0); 2], 50);
    scratch.film_of("film", "film.gif");
    assert_eq!(scratch.run("bad --data data --name plate film.gif").ok().stdout.lines().count(), 2);
    assert!(scratch.run("limits --data data").stdout.contains("2 bad parts"));
}
