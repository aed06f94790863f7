//! What the line did beyond its verdicts, as the history, the report and the broker have it.

use std::{
    io::{BufReader, Read, Write},
    net::TcpListener,
    sync::mpsc,
    thread,
    time::Duration,
};

use edge_runtime::{
    Fault,
    firmware::{Event, Status, Withheld},
    interfaces::mqtt::Client,
};
use serde_json::{Value, json};

use super::rig::{Condition, Rig};
use crate::Scratch;

/// Confirms what one client publishes at QoS 1, and hands on each topic and payload.
fn broker() -> (u16, mpsc::Receiver<(String, Value)>) {
    let (listener, (sender, messages)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || -> Option<()> {
        let mut link = listener.accept().ok()?.0;
        let mut bytes = BufReader::new(link.try_clone().ok()?).bytes().map_while(Result::ok);
        loop {
            let (kind, mut length) = (bytes.next()? >> 4, 0);
            for (place, byte) in bytes.by_ref().enumerate() {
                length |= usize::from(byte & 127) << (7 * place);
                if byte < 128 {
                    break;
                }
            }
            let body = Vec::from_iter(bytes.by_ref().take(length));
            match kind {
                1 => link.write_all(&[0x20, 2, 0, 0]).ok()?,
                3 => {
                    let (topic, rest) = body[2..].split_at(usize::from(body[1]));
                    link.write_all(&[0x40, 2, rest[0], rest[1]]).ok()?;
                    sender
                        .send((String::from_utf8_lossy(topic).into(), serde_json::from_slice(&rest[2..]).ok()?))
                        .ok()?;
                }
                _ => link.write_all(&[0xd0, 0]).ok()?,
            }
        }
    });
    (port, messages)
}

#[test]
fn a_pass_that_is_withheld_is_published_as_overruled_and_counted_recorded_and_reported_as_a_reject() {
    let (scratch, (port, messages)) = (Scratch::taught(), broker());
    let mqtt = format!("host = '127.0.0.1'\nport = {port}\ntls = false\ntopic = 'line'");
    let mut rig = Rig::start(&scratch, |settings| settings.mqtt = Some(toml::from_str(&mqtt).unwrap()));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _client = runtime.block_on(async { Client::start(rig.station.clone()) }).unwrap();
    // On a belt that stands, both parts are due at the diverter together.
    rig.wires.belt_running.set(false);
    rig.pass_by("gear");
    rig.pass_by("stranger");
    let good = rig.verdict();
    assert!(good.passed && !rig.verdict().passed);
    rig.wires.belt_running.set(true);
    let pass = rig.next(|event| if let Event::Overruled(pass) = event { Some(pass) } else { None });
    assert_eq!((pass.number, pass.part_id, pass.cause), (1, good.answer.main.part_id, Withheld::RejectedNeighbour));
    rig.await_pulses([0, 1]);
    let Status { counters, counts, .. } = rig.station.status();
    assert_eq!([(counters.passed, counters.rejected), (counts.passed, counts.rejected)], [(0, 2); 2]);

    let arrivals = std::iter::from_fn(|| messages.recv_timeout(Duration::from_secs(120)).ok());
    let (topics, payloads): (Vec<_>, Vec<_>) = arrivals.filter(|message| message.0 != "line/status").take(3).unzip();
    assert_eq!(topics, ["line/verdict", "line/verdict", "line/overruled"]);
    assert_eq!((&payloads[0]["passed"], &payloads[2]["cause"]), (&json!(true), &json!("rejected-neighbour")));
    assert!(["started", "number", "time", "part_id"].iter().all(|key| payloads[0][key] == payloads[2][key]));

    rig.wires.belt_running.set(false);
    rig.pass_by("bolt");
    assert!(rig.verdict().passed);
    rig.stop();
    let history = scratch.run("history --data data --json").ok();
    assert_eq!(history.column("reason"), ["overruled", "verdict", "overruled"]);
    assert_eq!(history.column("overruled"), ["stopped", "null", "rejected-neighbour"]);
    let report = &scratch.run("report --data data --json").ok().json()[0];
    assert_eq!(["passed", "rejected", "overruled"].map(|key| &report[key]), [0, 3, 2]);
    assert_eq!(report["withheld"], json!({ "rejected-neighbour": 1, "stopped": 1 }));
}

#[test]
fn a_fault_and_a_stop_are_in_the_report_as_downtime() {
    let scratch = Scratch::taught();
    let mut rig = Rig::start(&scratch, |_| {});
    rig.pass_by("gear");
    rig.set_condition(Condition::Unplugged);
    rig.await_faults(&[Fault::CameraMissing]);
    thread::sleep(Duration::from_millis(300));
    rig.set_condition(Condition::Working);
    rig.await_faults(&[]);
    rig.stop();
    thread::sleep(Duration::from_millis(200));

    let report = &scratch.run("report --data data --json").ok().json()[0];
    let (downtime, fault) = (&report["downtime"], &report["downtime"]["faults"][0]);
    assert_eq!((&fault["fault"], &fault["count"]), (&json!("camera-missing"), &json!(1)));
    let [lasted, not_ready, off] =
        [&fault["ms"], &downtime["not_ready_ms"], &downtime["off_ms"]].map(|ms| ms.as_i64().unwrap());
    let whole = report["to"].as_i64().unwrap() - report["from"].as_i64().unwrap();
    assert!(lasted >= 300 && not_ready >= 300 && off >= 200 && not_ready + off < whole, "{downtime}");
    assert!(scratch.run("report --data data").ok().stdout.contains("Fault 1: The camera is unplugged."));
}

#[test]
fn the_counts_since_their_reset_outlast_a_restart_and_reach_the_disk_unasked() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    rig.pass_by("stranger");
    rig.station.reset_counts();
    ["stranger", "gear", "stranger"].iter().for_each(|part| rig.pass_by(part));
    rig.await_pulses([1, 3]);
    // That is four seconds after the last verdict. This is the history as a power cut would leave it.
    assert_eq!(scratch.run("history --data data --json").json().len(), 4);
    let before = rig.station.status().counts;
    drop(rig);
    let Status { counters, counts, .. } = Rig::start(&scratch, |_| {}).station.status();
    assert_eq!((counts, counts.passed, counts.rejected, counters.rejected), (before, 1, 2, 0));
}
