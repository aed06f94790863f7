use std::io::Cursor;

use serde_json::{Value, json};

use super::{Served, belt};
use crate::Scratch;

impl Served {
    /// The records' ids, group by group.
    fn groups(&self) -> Vec<Vec<i64>> {
        let mut backlog = Value::Null;
        super::wait_for(|| {
            backlog = self.get("review").ok().json();
            backlog["unsorted"] == 0
        });
        let ids =
            |group: &Value| group.as_array().unwrap().iter().map(|record| record["id"].as_i64().unwrap()).collect();
        backlog["groups"].as_array().unwrap().iter().map(ids).collect()
    }

    fn archived(&self) -> usize {
        zip::ZipArchive::new(Cursor::new(self.get("reviewed.zip").ok().body)).unwrap().len()
    }

    fn undo(&self, change: &super::client::Answer) {
        self.upload("POST", &format!("changes/{}/undo", change.header("twinsight-change").unwrap()), &[]).ok();
    }
}

#[test]
fn a_group_is_taught_at_once_and_its_pictures_follow_its_view_out_of_the_archive() {
    let scratch = Scratch::taught();
    scratch.run("remove --data data gear").ok();
    let station = Served::run(&scratch, "");
    station.show(&belt(&["gear", "stranger", "gear", "gear", "stranger"]));
    assert_eq!(station.groups(), [vec![2, 5], vec![1, 4, 3]]);

    let answer = |records: Value| station.send("POST", "review", json!({ "records": records, "shows": "new-class" }));
    answer(json!([1, 1])).refused(409, "each of them once");
    answer(json!([1, 99])).refused(404, "id 99");
    let taught = answer(json!([1, 4, 3])).ok().json();
    assert!(taught.as_array().unwrap().len() < 3, "{taught}");
    answer(json!([2, 3])).refused(409, "answered meanwhile");
    assert_eq!((station.groups(), station.archived()), (vec![vec![2, 5]], 3));

    let class = format!("classes/{}", taught[0]["class"]["id"]);
    station.send("POST", "history/2/review", json!({ "shows": "class", "class_id": taught[0]["class"]["id"] })).ok();
    let removal = station.upload("DELETE", &format!("views/{}", taught[0]["view_id"]), &[]).ok();
    assert_eq!(station.archived(), taught.as_array().unwrap().len());
    station.undo(&removal);
    assert_eq!(station.archived(), 4);
    let removal = station.upload("DELETE", &class, &[]).ok();
    assert_eq!(station.archived(), 0);
    station.undo(&removal);

    station.send("POST", "review/undo", json!({ "records": [1, 2, 3, 4] })).ok();
    assert_eq!((station.groups().concat().len(), station.archived()), (5, 0));
    assert_eq!(station.class_names(), ["bolt"]);
}

#[test]
fn a_teaching_sets_whether_an_existing_class_passes_and_its_undo_sets_that_back() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt").ok();
    scratch.run("program switch --data data bolts").ok();
    let station = Served::run(&scratch, "");
    station.show(&belt(&["gear"]));
    let [as_new, as_bolt] =
        ["", "?class_id=1"].map(|class| station.get(&format!("history/1/forecast{class}")).ok().json());
    assert!(as_new["other"]["name"] == "gear" && as_new["other"]["score"].as_f64() >= as_new["threshold"].as_f64());
    assert!(as_new["score"].is_null() && as_bolt["score"].as_f64().unwrap() < 0.5, "{as_bolt}");
    station.get("history/1/forecast?class_id=9").refused(404, "id 9");

    let accepts = || station.get("status").json()["program"]["accepts"].clone();
    let taught =
        station.send("POST", "history/1/review", json!({ "shows": "class", "class_id": 2, "accept": true })).ok();
    assert_eq!((accepts(), station.archived()), (json!([1, 2]), 1));
    station.undo(&taught);
    assert_eq!((accepts(), station.archived(), station.groups()), (json!([1]), 0, vec![vec![1]]));
    assert_eq!(station.get("classes").json()[1]["views"], 1);
}

#[test]
fn a_mark_and_a_learnt_belt_are_undone_and_brought_back() {
    let scratch = Scratch::taught();
    let (station, frames) = (Served::run(&scratch, ""), belt(&["stranger"]));
    station.show(&frames);
    let marks = || station.get("marks").json().as_array().unwrap().len();
    station.send("POST", "review", json!({ "records": [1], "shows": "not-a-part" })).ok();
    station.undo(&station.upload("DELETE", "marks/1", &[]).ok());
    assert_eq!(marks(), 1);
    station.send("POST", "review/undo", json!({ "records": [1] })).ok();
    assert_eq!((marks(), station.groups()), (0, vec![vec![1]]));

    station.upload("POST", "belt/learning", &[]).ok();
    station.show(&vec![frames[0].clone(); 100]);
    let learning = station.upload("POST", "belt/learning/finish", &[]).ok();
    let learnt = || station.get("status").json()["learnt_belt"].clone();
    station.undo(&station.upload("DELETE", "programs/0/belt", &[]).ok());
    assert_eq!(learnt(), learning.json());
    station.undo(&learning);
    assert_eq!(learnt(), Value::Null);
    scratch.run("check --data data").ok();
}

#[test]
fn a_frame_that_a_viewer_is_naming_outlasts_every_other_viewers_taps() {
    let scratch = Scratch::new();
    let (station, frames) = (Served::run(&scratch, ""), belt(&["gear"]));
    station.show(&frames[..=16]);
    let live = station.get("live").json();
    station.send("POST", "live/hold", json!({ "frame": live["frame"], "viewer": 1 })).ok();
    for _ in 0..26 {
        station.show(&frames[..1]);
        for viewer in [json!(2), Value::Null] {
            station
                .send("POST", "live/hold", json!({ "frame": station.get("live").json()["frame"], "viewer": viewer }))
                .ok();
        }
    }
    let part = json!({ "frame": live["frame"], "track": live["parts"][0]["track"], "shows": "new-class" });
    station.send("POST", "teach", part).ok();
}
