//! An HTTP camera and an RTSP one on loopback. Each shows gears on a belt, and asks for a password.

use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    Scratch,
    belt::{frames, mjpeg, save_frames},
};

const PASSWORD: &str = "geheim@/+1";
pub const LOGIN: &str = "admin:geheim%40%2F+1";
const BASIC: &str = "Authorization: Basic YWRtaW46Z2VoZWltQC8rMQ==";

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Filming,
    /// Its connections are closed.
    Cut,
    /// Its connections stay open, as when a cable is pulled.
    Silent,
}

pub trait Camera {
    fn url(&self) -> String;
    fn set(&mut self, state: State);
}

pub struct Http {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Http {
    pub fn start() -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(State::Filming)));
        let camera = Self { port: listener.local_addr().unwrap().port(), state: state.clone() };
        let film = Arc::new(Vec::from_iter(frames(&["gear"]).into_iter().map(|frame| mjpeg(vec![frame]))));
        thread::spawn(move || {
            for viewer in listener.incoming().flatten() {
                let (film, state) = (film.clone(), state.clone());
                thread::spawn(move || stream(viewer, &film, &state));
            }
        });
        camera
    }
}

fn stream(mut viewer: TcpStream, film: &[Vec<u8>], state: &Mutex<State>) -> std::io::Result<()> {
    let head =
        Vec::from_iter(BufReader::new(&viewer).lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    if !head.iter().any(|line| line == BASIC) {
        return write!(viewer, "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"belt\"\r\n\r\n");
    }
    write!(viewer, "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")?;
    for jpeg in film.iter().cycle() {
        let state = *state.lock().unwrap();
        match state {
            State::Cut => break,
            State::Silent => {}
            State::Filming => {
                let head = format!("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len());
                viewer.write_all(&[head.as_bytes(), jpeg, b"\r\n"].concat())?;
            }
        }
        thread::sleep(Duration::from_millis(66));
    }
    Ok(())
}

impl Camera for Http {
    fn url(&self) -> String {
        format!("http://{LOGIN}@127.0.0.1:{}/belt?token=geheim&rate=15", self.port)
    }

    fn set(&mut self, state: State) {
        *self.state.lock().unwrap() = state;
    }
}

pub struct Rtsp<'a> {
    scratch: &'a Scratch,
    pub port: u16,
    server: Option<Child>,
}

impl<'a> Rtsp<'a> {
    pub fn start(scratch: &'a Scratch) -> Self {
        save_frames(scratch, &frames(&["gear"]));
        scratch.film("-vf loop=9:1000 -c:v libx264 -preset ultrafast -crf 12 -g 15 -pix_fmt yuv420p belt.mkv");
        scratch.write("rtsp_camera.py", include_str!("rtsp_camera.py"));
        let mut camera = Self { scratch, port: 0, server: None };
        camera.set(State::Filming);
        camera
    }
}

impl Camera for Rtsp<'_> {
    fn url(&self) -> String {
        format!("rtsp://{LOGIN}@127.0.0.1:{}/belt", self.port)
    }

    fn set(&mut self, state: State) {
        match (state, &mut self.server) {
            (State::Filming, Some(server)) => kill_process(Pid::from_child(server), Signal::CONT).unwrap(),
            (State::Silent, Some(server)) => kill_process(Pid::from_child(server), Signal::STOP).unwrap(),
            (State::Cut, Some(server)) => {
                server.kill().ok();
                server.wait().ok();
                self.server = None;
            }
            (State::Filming, None) => {
                // Debian's own Python, which has its GStreamer bindings.
                let words = format!("rtsp_camera.py belt.mkv {} {PASSWORD}", self.port);
                let server = self.scratch.command("/usr/bin/python3", &words).stdout(Stdio::piped()).spawn();
                let output = self.server.insert(server.expect("run `scripts/setup.sh rtsp`")).stdout.take().unwrap();
                let port = BufReader::new(output).lines().next().expect("run `scripts/setup.sh rtsp`");
                self.port = port.unwrap().parse().unwrap();
            }
            (State::Cut | State::Silent, None) => {}
        }
    }
}

impl Drop for Rtsp<'_> {
    fn drop(&mut self) {
        self.set(State::Cut);
    }
}
