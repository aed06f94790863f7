use std::io::Cursor;

use edge_runtime::picture::{ClassFolder, Picture};
use serde_json::json;

use super::{Served, belt, jpeg};
use crate::Scratch;

#[test]
fn a_name_stays_text_in_the_csv_the_metrics_and_the_archive() {
    let scratch = Scratch::taught();
    let (station, name) = (Served::run(&scratch, ""), r#"=1+1,"Ø"\../x"#);
    station.send("PATCH", "classes/2", json!({ "name": name })).ok();
    station.show(&belt(&["gear", "stranger", "stranger", "stranger", "stranger"]));

    let metrics = station.get("/metrics").ok().text();
    for line in [
        r#"twinsight_known_total{class_id="2",class="=1+1,\"Ø\"\\../x"} 1"#,
        r#"twinsight_rejected_total{reason="verdict"} 4"#,
        r#"twinsight_fault_present{fault="lens-covered"} 0"#,
        "twinsight_passed_total 1",
        "twinsight_ready 1.0",
    ] {
        assert!(metrics.lines().any(|printed| printed == line), "no {line} in {metrics}");
    }

    assert_eq!(station.get("history").json().as_array().unwrap().len(), 5);
    let review = |id: u32, shows| station.send("POST", &format!("history/{id}/review"), shows);
    assert_eq!(review(2, json!({ "shows": "class", "class_id": 2 })).ok().json()["class"]["views"], 2);
    review(2, json!({ "shows": "class", "class_id": 1 })).refused(409, "taught already");
    review(3, json!({ "shows": "new-class", "name": "../CON" })).ok();
    review(4, json!({ "shows": "confirmed" })).ok();
    assert_eq!(station.get("history?reviewed=false&limit=1").json()[0]["id"], 5);

    let table = station.get("history.csv").ok().body;
    let mut table = csv::Reader::from_reader(&table[..]);
    let rows: Vec<std::collections::BTreeMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(
        [column("id"), column("review")],
        [["5", "4", "3", "2", "1"], ["", "confirmed", "taught", "taught", ""]]
    );
    let ids = station.get("history").json();
    assert_eq!(column("part_id"), Vec::from_iter((0..5).map(|row| ids[row]["part_id"].as_u64().unwrap().to_string())));
    assert_eq!([column("nearest")[4], column("passed")[4]], [&format!("'{name}"), "true"]);

    let mut archive = zip::ZipArchive::new(Cursor::new(station.get("reviewed.zip").ok().body)).unwrap();
    archive.extract(scratch.path("export")).unwrap();
    let export = ClassFolder::scan(&scratch.path("export")).unwrap();
    let mut classes: Vec<_> = export.classes.iter().map(|class| (class.name.as_str(), class.pictures.len())).collect();
    classes.sort();
    assert_eq!(classes, [("=1+1,_Ø__.._x", 1), ("_.._CON", 1)]);
    assert!(archive.len() == 3 && scratch.path("export/.rejected/4.jpg").exists());
    scratch.run("enroll --data copy --from export").ok();
}

#[test]
fn a_backup_restores_and_a_bad_one_changes_nothing() {
    let scratch = Scratch::taught();
    scratch.write("data/.transfer-left/file", "from a power cut");
    let station = Served::run(&scratch, "");
    let backup = station.get("backup").ok();
    assert!(backup.header("content-disposition").unwrap().ends_with("-library.backup\""));
    station.upload("DELETE", "classes/1", &[]).ok();

    for bad in [&b""[..], b"no database", &backup.body[..backup.body.len() / 2]] {
        station.upload("POST", "restore", bad).refused(422, "nothing was changed");
    }
    station.with("Content-Length", (512 << 20) + 1).upload("POST", "restore", &[]).refused(413, "512 MiB");
    assert_eq!(station.class_names(), ["gear"]);

    station.upload("POST", "restore", &backup.body).ok();
    station.show(&belt(&["bolt"]));
    assert_eq!(station.get("status").json()["last"]["class"], "bolt");
    let names = scratch.path("data").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with(".transfer")).count(), 0);
}

#[test]
fn after_another_stations_backup_old_pictures_belong_to_none_of_its_classes() {
    let scratch = Scratch::taught();
    // The same ids, and even the same names, for other parts.
    scratch.run("enroll --data other --name bolt gear.png").ok();
    scratch.run("enroll --data other --name gear bolt.png bolt.png").ok();
    scratch.run("backup --data other theirs").ok();
    let station = Served::run(&scratch, "");
    station.show(&belt(&["stranger"]));
    station.send("POST", "history/1/review", json!({ "shows": "class", "class_id": 2 })).ok();
    let ours = station.get("backup").ok().body;
    let pairing = || {
        let record = station.get("history").json()[0].clone();
        let archive = zip::ZipArchive::new(Cursor::new(station.get("reviewed.zip").ok().body)).unwrap();
        (["nearest_id", "nearest_view", "review_class"].map(|id| record[id].is_number()), archive.len())
    };
    assert_eq!(pairing(), ([true; 3], 1));
    station.upload("POST", "restore", &scratch.read("theirs")).ok();
    assert_eq!(pairing(), ([false; 3], 0));
    station.upload("POST", "restore", &ours).ok();
    assert_eq!(pairing(), ([true; 3], 1));
}

#[test]
fn a_backup_mends_a_library_that_was_damaged_while_the_station_ran() {
    let scratch = Scratch::taught();
    let station = Served::run(&scratch, "");
    let backup = station.get("backup").ok().body;
    scratch.write("data/library.sqlite3", vec![0x55; backup.len()]);
    station.await_status(|status| status["faults"][0]["fault"] == "library-unreadable");
    station.upload("POST", "restore", b"no database").refused(422, "nothing was changed");
    station.upload("POST", "restore", &backup).ok();
    assert_eq!(station.class_names(), ["bolt", "gear"]);
    station.await_status(|status| status["faults"] == json!([]));
}

#[test]
fn the_csv_of_a_history_of_several_pages_has_each_verdict_once() {
    let scratch = Scratch::new();
    let mut station = Served::run(&scratch, "trigger = { mode = 'demand', timeout_ms = 10 }");
    let mut printed = station.process.stdout.take().unwrap();
    std::thread::spawn(move || std::io::copy(&mut printed, &mut std::io::sink()));
    station.show(&[jpeg(Picture::from_pixel(64, 64, image::Rgb([128; 3])))]);
    for number in 1..=1100 {
        assert_eq!(station.upload("POST", "trigger", &[]).ok().json()["trigger"], number);
    }
    let ids = || {
        let table = station.get("history.csv").ok().text();
        table.lines().skip(1).map(|row| row.split(',').next().unwrap().parse().unwrap()).collect::<Vec<u32>>()
    };
    super::wait_for(|| ids().first() == Some(&1100));
    assert_eq!(ids(), Vec::from_iter((1..=1100).rev()));
}
