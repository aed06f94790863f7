use std::{collections::BTreeMap, time::Instant};

use serde_json::{Value, json};

use super::{Served, belt};
use crate::Scratch;

/// 2 March 2026, 05:00 UTC, which is 06:00 in Berlin.
const MORNING: i64 = 1_772_427_600_000;
const HOUR: i64 = 3_600_000;

type Row = BTreeMap<String, String>;

fn rows(csv: &[u8]) -> Vec<Row> {
    csv::Reader::from_reader(csv).deserialize().map(Result::unwrap).collect()
}

/// Adds the rows up as a person with a spreadsheet would.
#[track_caller]
fn assert_agrees(report: &Value, rows: &[Row]) {
    let tallies = |name: &dyn Fn(&Row) -> Option<String>| {
        let mut sums = BTreeMap::<String, [u64; 3]>::new();
        for (name, row) in rows.iter().filter_map(|row| Some((name(row)?, row))) {
            let sum = sums.entry(name).or_default();
            sum[usize::from(row["passed"] == "false")] += 1;
            sum[2] += u64::from(!row["overruled"].is_empty());
        }
        let named = |sum: [u64; 3]| json!({ "passed": sum[0], "rejected": sum[1], "overruled": sum[2] });
        Value::from_iter(sums.into_iter().map(|(name, sum)| (name, named(sum))))
    };
    let total = &tallies(&|_| Some(String::new()))[""];
    assert!(["passed", "rejected", "overruled"].iter().all(|key| report[key] == total[key]), "{total}");
    assert_eq!(report["yield"], total["passed"].as_f64().unwrap() / rows.len() as f64);
    assert_eq!(report["classes"], tallies(&|row| (row["verdict"] == "known").then(|| row["nearest"].clone())));
    assert_eq!(report["programs"], tallies(&|row| Some(row["program_name"].clone())));
    assert_eq!(report["lots"], tallies(&|row| Some(row["lot"].clone()).filter(|lot| !lot.is_empty())));
    let cause = |row: &Row| row[if row["reason"] == "verdict" { "verdict" } else { "reason" }].clone();
    let causes = tallies(&|row| (row["passed"] == "false").then(|| cause(row)));
    let rejected = |(cause, sum): (&String, &Value)| (cause.clone(), sum["rejected"].clone());
    assert_eq!(report["causes"], Value::from_iter(causes.as_object().unwrap().iter().map(rejected)));

    let (first, length) = (report["steps"][0]["time"].as_i64().unwrap(), report["step_ms"].as_i64().unwrap());
    let time = |row: &Row| row["time"].parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let steps = tallies(&|row| Some(((time(row) - first) / length).to_string()));
    for (place, sum) in steps.as_object().unwrap() {
        let step = &report["steps"][place.parse::<usize>().unwrap()];
        assert_eq!((&step["passed"], &step["rejected"]), (&sum["passed"], &sum["rejected"]), "step {place}");
    }
}

#[test]
fn a_report_over_100_000_verdicts_agrees_with_the_csv_for_any_range_or_lot() {
    let scratch = Scratch::taught();
    scratch.write("data/history.sqlite3", include_bytes!("../../formats/1/history.sqlite3"));
    scratch.run("history --data data").ok();
    // Three a second, with a clock that is set back by an hour on the way.
    let fill = format!(
        "DELETE FROM pictures; DELETE FROM verdicts; DELETE FROM sqlite_sequence;
         WITH RECURSIVE parts (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM parts WHERE n < 99999)
         INSERT INTO verdicts (time, program, program_name, lot, nearest, score, verdict, reason, overruled)
         SELECT {MORNING} + 333 * n - iif(n >= 70000, {HOUR}, 0), n / 40000, 'product ' || (n / 40000),
                iif(n >= 9000, 'lot ' || (n / 15000 % 4), NULL), 'class ' || (n % 7), 0.5,
                CASE WHEN n % 11 = 0 THEN 'unfamiliar' WHEN n % 97 = 0 THEN 'ambiguous' ELSE 'known' END,
                CASE WHEN n % 11 = 0 OR n % 97 = 0 THEN 'verdict' WHEN n % 53 = 0 THEN 'program'
                     WHEN n % 1009 = 0 THEN 'late' END,
                iif(n % 11 AND n % 97 AND n % 53 AND n % 1009 AND n % 301 = 0, 'rejected-neighbour', NULL)
         FROM parts"
    );
    rusqlite::Connection::open(scratch.path("data/history.sqlite3")).unwrap().execute_batch(&fill).unwrap();
    let station = Served::run(&scratch, "");
    let shift = format!("from={}&to={}", MORNING + 5 * HOUR, MORNING + 6 * HOUR);
    for (query, count) in [("", 100_000), ("lot=lot%201", 30_000), (&shift, 16_486)] {
        let began = Instant::now();
        let report = station.get(&format!("report?{query}")).ok().json();
        eprintln!("the report on {count} verdicts took {:.1?}", began.elapsed());
        let rows = rows(&station.get(&format!("history.csv?{query}")).ok().body);
        assert_eq!(rows.len(), count);
        assert_agrees(&report, &rows);
    }

    let span = "--data data --zone Europe/Berlin --from 2026-03-02T11:00 --to 2026-03-02T11:00Z";
    let csv = scratch.run(&format!("history --csv {span}")).ok().stdout;
    assert!(csv == station.get(&format!("history.csv?{shift}")).text());
    assert!(csv.starts_with("\u{feff}id,time,program,verdict,passed,reason,nearest,nearest_id,score,error,review,"));
    assert_agrees(&scratch.run(&format!("report --json {span}")).ok().json()[0], &rows(csv.as_bytes()));
    let words = scratch.run(&format!("report {span}")).ok().stdout;
    assert!(words.contains("From 2026-03-02 11:00:00 to 2026-03-02 12:00:00, time zone Europe/Berlin."), "{words}");
    assert!(words.contains("Downtime not recorded for") && words.contains("1 h 0 min"), "{words}");

    station.get("report?from=5&to=5").refused(409, "end after it begins");
    station.get("report?from=9000000000000000000").refused(409, "no time");
    station.get("report?zone=Mars/Olympus").refused(409, "no time zone");
    assert_eq!(station.get("report?lot=none").ok().json()["yield"], Value::Null);
}

#[test]
fn a_lot_outlasts_a_restart_a_reset_spares_the_released_counters_and_names_stay_text() {
    let scratch = Scratch::taught();
    let (name, station) = ("=1+<img src=x>", Served::run(&scratch, ""));
    station.send("PATCH", "classes/2", json!({ "name": name })).ok();
    station.send("POST", "programs", json!({ "name": name, "accepts": [2] })).ok();
    station.upload("POST", "programs/1/switch", &[]).ok();
    station.show(&belt(&["gear"]));
    station.send("PUT", "lock", json!({ "locked": true })).ok();
    station.send("PUT", "lot", json!({ "lot": "x".repeat(65) })).refused(422, "64 characters");
    station.send("PUT", "lot", json!({})).refused(422, "lot");
    station.send("PUT", "lot", json!({ "lot": name })).ok();
    station.upload("POST", "counts/reset", &[]).ok();
    station.show(&belt(&["gear", "stranger"]));
    let status = station.get("status").json();
    let seen =
        json!([status["passed"], status["counts"]["passed"], status["counts"]["rejected"], status["last"]["number"]]);
    assert_eq!((seen, &status["last"]["lot"]), (json!([2, 1, 1, 3]), &json!(name)));

    let rows = rows(&station.get("history.csv").ok().body);
    assert!(["nearest", "program_name", "lot"].iter().all(|column| rows[1][*column] == format!("'{name}")), "{rows:?}");
    let served = station.get("report.html").ok().text();
    station.stop();
    assert_eq!(scratch.run("lot --data data").ok().stdout, format!("the lot is {name}\n"));
    scratch.run("report --data data --html report.html").ok();
    for page in [served, String::from_utf8(scratch.read("report.html")).unwrap()] {
        assert!(page.matches("=1+&lt;img src=x&gt;").count() >= 4 && !page.contains("<img src=x"), "{page}");
        assert!(page.contains("Reset the counters (1 had passed") && page.matches("data:image/jpeg").count() == 1);
    }
    assert_eq!(scratch.run("lot --data data --end").ok().stdout, "no lot is set\n");
}

#[test]
fn an_older_name_of_a_time_zone_is_known_on_a_board_that_has_no_file_for_it() {
    let scratch = Scratch::taught();
    scratch.write("zones/UTC", std::fs::read("/usr/share/zoneinfo/UTC").unwrap());
    let mut command = scratch.command(crate::PROGRAM, "run --data data --source - --listen 127.0.0.1:0");
    command.env("TZDIR", scratch.path("zones"));
    assert_eq!(Served::start(command).get("report?zone=Asia/Calcutta").ok().json()["zone"], "Asia/Calcutta");
}

#[test]
fn a_version_3_history_keeps_its_counts_and_its_answers_and_a_stored_lock_holds() {
    let scratch = Scratch::taught();
    scratch.write("data/history.sqlite3", include_bytes!("../../formats/3/history.sqlite3"));
    scratch.write("data/lock.toml", include_str!("../../formats/3/lock.toml"));
    scratch.run("unlock --data data").fails_with(&["locked by the key"]);
    let station = Served::run(&scratch, "");
    let counts = station.get("status").json()["counts"].take();
    assert_eq!([&counts["passed"], &counts["rejected"]], [1, 2]);
    let answers = station.get("answers").json();
    assert_eq!([&answers[0][0]["id"], &answers[0][1]["id"]], [2, 3]);
}
