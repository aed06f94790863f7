use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
};

use super::{Client, Served, belt, wait_for};
use crate::Scratch;

const LOAD: [&str; 3] = ["gear", "stranger", "bolt"];
/// Enough to fill the station's store of frames.
const WARM_UP_FRAMES: u64 = 40;
/// Keeping each of these would take 39 MB.
const MEASURED_FRAMES: u64 = 100;
const ALLOWED_GROWTH_KIB: u64 = 8 << 10;

/// Watches frames and events as a browser does. It returns its verdicts' numbers once the lock has changed.
fn viewer(client: &Client, frames: &Arc<AtomicU64>, is_over: &Arc<AtomicBool>) -> JoinHandle<Vec<u64>> {
    let (events, client, frames, is_over) = (client.events(), client.clone(), frames.clone(), is_over.clone());
    let has_ended = is_over.clone();
    let watcher = thread::spawn(move || {
        let mut seen = 0;
        while !is_over.load(SeqCst) {
            let frame = client.get(&format!("live?after={seen}")).ok().json()["frame"].as_u64().unwrap();
            frames.fetch_add(u64::from(frame != seen), SeqCst);
            seen = frame;
        }
    });
    thread::spawn(move || {
        let events = events.take_while(|event| event["event"] != "library" || !has_ended.load(SeqCst));
        let numbers = events.filter_map(|event| event["number"].as_u64()).collect();
        watcher.join().unwrap();
        numbers
    })
}

fn resident_kib(station: &Served) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", station.process.id())).unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok()).unwrap()
}

#[test]
fn with_ten_viewers_and_one_of_them_stalled_every_part_gets_its_verdict_and_memory_stays_flat() {
    let scratch = Scratch::taught();
    let (station, load) = (Served::run(&scratch, ""), belt(&LOAD));
    // Classes that settle would take memory of their own meanwhile.
    station.send("PUT", "lock", serde_json::json!({ "locked": true })).ok();
    station.show(&load[..1]);
    let (frames, is_over) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(false)));
    let viewers: Vec<_> = (0..9).map(|_| viewer(&station, &frames, &is_over)).collect();
    // The tenth asks for everything, and for far more frames than its connection holds, and reads nothing.
    let (_unread_events, mut unread_frames) = (station.events(), TcpStream::connect(&station.address).unwrap());
    unread_frames.write_all("GET /api/v1/live HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000).as_bytes()).unwrap();

    let mut parts = 0;
    let mut run_until = |frames_each: u64| {
        while frames.load(SeqCst) < 9 * frames_each || parts < frames_each / 4 {
            station.show(&load);
            parts += LOAD.len() as u64;
            assert!(viewers.iter().all(|viewer| !viewer.is_finished()));
        }
        // Reading the history empties the station's queue for the disk, whose size comes and goes.
        assert_eq!(station.get("history?limit=1").json()[0]["id"], parts);
        resident_kib(&station)
    };
    let (warm, late) = (run_until(WARM_UP_FRAMES), run_until(WARM_UP_FRAMES + MEASURED_FRAMES));
    eprintln!("{parts} parts; resident memory went from {warm} to {late} KiB");
    assert!(late < warm + ALLOWED_GROWTH_KIB, "from {warm} to {late} KiB");
    let status = station.get("status").json();
    assert_eq!([&status["passed"], &status["rejected"], &status["dropped_frames"]], [parts / 3 * 2, parts / 3, 0]);

    is_over.store(true, SeqCst);
    station.send("PUT", "lock", serde_json::json!({ "locked": false })).ok();
    viewers.into_iter().for_each(|viewer| assert_eq!(viewer.join().unwrap(), Vec::from_iter(1..=parts)));
    station.stop();
}

#[test]
fn a_client_gets_no_more_than_its_share_of_connections_and_gets_them_back() {
    let scratch = Scratch::new();
    let station = Served::run(&scratch, "");
    let is_served = || {
        let mut stream = TcpStream::connect(&station.address).unwrap();
        stream.write_all(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n").ok();
        stream.read_to_end(&mut Vec::new()).is_ok_and(|length| length > 0)
    };
    let mut streams: Vec<_> = (0..64).map(|_| station.events()).collect();
    assert!(!is_served());
    streams.pop();
    wait_for(is_served);
}
