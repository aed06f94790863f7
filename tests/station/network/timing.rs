//! A camera on loopback that stalls, skips and falls behind, and that is joined between two key frames of its H.265.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use edge_runtime::{Error, Fault, settings::CameraSettings, source::Source};

use crate::{
    Scratch,
    belt::{frames, mjpeg, save_frames},
    pipes::Running,
};

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 15);
/// A transport stream's packet that begins a frame of the first video.
const FRAME_START: [u8; 3] = [0x47, 0x41, 0x00];

#[derive(Clone, Copy)]
enum Mishap {
    /// Frames are held back for so many milliseconds, and then come at once.
    Stall(u64),
    /// They are never sent.
    Skip(u64),
    /// From now on each takes half as long again, as if they could not be decoded in time.
    Slow,
}

/// Serves one viewer after another, each from the first of the frames.
fn serve(kind: &'static str, film: Vec<Vec<u8>>) -> (String, mpsc::Sender<Mishap>) {
    let (listener, (orders, mishaps)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut viewer in listener.incoming().flatten() {
            BufReader::new(&viewer).lines().map_while(Result::ok).find(String::is_empty);
            write!(viewer, "HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n").ok();
            let (mut due, mut skip_until, mut frame_time) = (Instant::now(), Instant::now(), FRAME_TIME);
            for frame in &film {
                match mishaps.try_recv() {
                    Ok(Mishap::Stall(ms)) => thread::sleep(Duration::from_millis(ms)),
                    Ok(Mishap::Skip(ms)) => skip_until = due + Duration::from_millis(ms),
                    Ok(Mishap::Slow) => frame_time = FRAME_TIME * 3 / 2,
                    Err(_) => {}
                }
                due += frame_time;
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if due > skip_until && viewer.write_all(frame).is_err() {
                    break;
                }
            }
        }
    });
    (url, orders)
}

/// Half a minute of the empty belt, as its tables and then a piece for each frame.
fn h265(scratch: &Scratch, key_interval: usize) -> Vec<Vec<u8>> {
    save_frames(scratch, &frames(&[])[..4]);
    let options = format!("log-level=none:bframes=0:scenecut=0:keyint={key_interval}:repeat-headers=1");
    let coding = format!("-c:v libx265 -preset ultrafast -x265-params {options} -pix_fmt yuv420p");
    scratch.film(&format!("-vf scale=160:90,loop=120:4 {coding} -mpegts_flags pat_pmt_at_frames belt.ts"));
    let mut film = vec![Vec::new()];
    for packet in fs::read(scratch.path("belt.ts")).unwrap().chunks(188) {
        film.extend(packet.starts_with(&FRAME_START).then(Vec::new));
        film.last_mut().unwrap().extend(packet);
    }
    film
}

fn watching(scratch: &Scratch, url: &str) -> Running {
    // Gaps of a second and more, so that a busy machine makes none of its own.
    let settings = format!("source = '{url}'\ncamera = {{ frozen_ms = 0, stall_ms = 60000, max_gap_ms = 1200 }}");
    let mut station = Running::start_under("env", scratch, &settings, "");
    station.expect("ready");
    station
}

#[test]
fn an_h265_camera_that_stalls_skips_or_falls_behind_is_a_fault_that_clears() {
    let scratch = Scratch::taught();
    let (url, camera) = serve("video/mp2t", h265(&scratch, 5));
    let mut station = watching(&scratch, &url);
    // A frame is whole only when the next begins, so the last one before a skip is late too.
    for mishap in [Mishap::Stall(1700), Mishap::Skip(1800), Mishap::Slow] {
        camera.send(mishap).unwrap();
        station.expect("fault: camera-late");
        station.expect("ready");
    }
}

#[test]
fn an_mjpeg_camera_that_stalls_or_skips_is_a_fault_that_clears() {
    let scratch = Scratch::taught();
    let frame = [&b"--frame\r\n\r\n"[..], &mjpeg(vec![frames(&[]).swap_remove(0)]), b"\r\n"].concat();
    let (url, camera) = serve("multipart/x-mixed-replace; boundary=frame", vec![frame; 2000]);
    let mut station = watching(&scratch, &url);
    for mishap in [Mishap::Stall(1700), Mishap::Skip(1800)] {
        thread::sleep(5 * FRAME_TIME);
        camera.send(mishap).unwrap();
        station.expect("fault: overloaded");
        station.expect("ready");
    }
}

fn connect(url: &str, max_gap_ms: u32) -> edge_runtime::source::Frames {
    let mut camera = CameraSettings::default();
    (camera.stall_ms, camera.max_gap_ms) = (60_000, max_gap_ms);
    Source::open(Some(url.as_ref()), &camera).unwrap().connect(&camera).unwrap()
}

#[test]
fn the_frames_of_a_burst_keep_the_cameras_times_and_one_that_is_too_late_is_not_given() {
    let scratch = Scratch::new();
    let (url, camera) = serve("video/mp2t", h265(&scratch, 5));
    let mut frames = connect(&url, 5000);
    frames.nth(10).unwrap().unwrap();
    camera.send(Mishap::Stall(1700)).unwrap();
    let stamps = Vec::from_iter(frames.by_ref().take(40).map(|frame| (frame.unwrap().captured, Instant::now())));
    assert!(stamps.iter().any(|&(captured, arrived)| arrived - captured > Duration::from_secs(1)));
    assert!(stamps.windows(2).all(|pair| pair[1].0.saturating_duration_since(pair[0].0) < 2 * FRAME_TIME));
    camera.send(Mishap::Stall(6000)).unwrap();
    assert!(matches!(frames.find_map(Result::err), Some(Error::Source { fault: Fault::CameraLate, .. })));
}

#[test]
fn no_grey_frame_comes_before_the_first_key_frame() {
    let scratch = Scratch::new();
    let mut film = h265(&scratch, 90);
    // As over RTSP, the stream's parameters are known from the start, and the first key frame is missed.
    let slice =
        film[1].windows(5).position(|bytes| bytes[..3] == [0, 0, 1] && matches!(bytes[3] >> 1, 19..=21)).unwrap();
    film[1][slice + 3] = 41 << 1;
    let belt = frames(&[]).swap_remove(0).get_pixel(240, 135)[1];
    assert!(belt.abs_diff(128) > 40);
    for frame in connect(&serve("video/mp2t", film).0, 600_000).take(5) {
        assert!(frame.unwrap().to_picture().get_pixel(80, 45)[1].abs_diff(belt) < 20);
    }
}
