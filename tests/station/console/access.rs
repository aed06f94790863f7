use std::fs::{self, File};

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};

use super::{Client, Served, wait_for};
use crate::{PROGRAM, Scratch, common::Outcome};

const PASSWORD: &str = "presse: très sûre";

fn setup(scratch: &Scratch, flags: &str, typed: &str) -> Outcome {
    scratch.write("typed", typed);
    let mut command = scratch.command(PROGRAM, &format!("setup --data data {flags}"));
    Outcome::of(command.stdin(File::open(scratch.path("typed")).unwrap()))
}

/// The station takes a request that a proxy has relayed for one from the network.
fn outsider(station: &Served) -> Client {
    station.with("X-Forwarded-For", "192.0.2.7")
}

fn basic(client: &Client, password: &str) -> Client {
    client.with("Authorization", format!("Basic {}", Base64::encode_string(format!("any:{password}").as_bytes())))
}

fn log_in(client: &Client, password: &str) -> Client {
    let answer = client.send("POST", "session", json!({ "password": password })).ok();
    let (cookie, attributes) = answer.header("set-cookie").unwrap().split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Strict"));
    client.with("Cookie", cookie)
}

/// Each described operation's method and route.
fn operations(station: &Served) -> Vec<(String, String)> {
    let description = basic(station, PASSWORD).get("openapi.json").json();
    let of_path = |(path, item): (&String, &Value)| {
        let methods = item.as_object().unwrap().keys();
        methods.map(|method| (method.to_uppercase(), path.replace("{id}", "1"))).collect::<Vec<_>>()
    };
    description["paths"].as_object().unwrap().iter().flat_map(of_path).collect()
}

#[test]
fn the_network_needs_a_password_and_there_is_no_default() {
    let scratch = Scratch::new();
    scratch
        .run("run --data data --source - --listen 0.0.0.0:0")
        .fails_with(&["needs a password", "edge-runtime setup"]);
    let station = Served::run(&scratch, "");
    outsider(&station).send("POST", "session", json!({ "password": "" })).refused(401, "no password is set");
    scratch.run(&format!("run --data other --source - --listen {}", station.address)).fails_with(&["cannot listen"]);
    drop(station);
    for (stored, reason) in [("version = 2", "version is 2"), ("hash = 'x'", "damaged"), ("", "hash")] {
        scratch.write("data/password.toml", stored);
        scratch.run("run --data data --source - --listen 127.0.0.1:0").fails_with(&["password.toml", reason]);
    }
}

#[test]
fn only_the_boards_own_names_are_answered_and_only_its_own_pages_may_write() {
    let scratch = Scratch::taught();
    let station = Served::run(&scratch, "console.names = ['press-4.plant.example']");
    for host in ["localhost", "LOCALHOST.:9", "[::1]:8080"] {
        station.with("Host", host).get("status").ok();
    }
    for host in ["other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid", "192.0.2.99", "0.0.0.0", ""] {
        station.with("Host", host).get("/").refused(403, "console.names");
    }
    station.with("Host", "Press-4.plant.example").get("/").ok();
    station.with("Host", "press-4.plant.example").get("status").refused(401, "setup");

    for (method, route) in operations(&station).iter().filter(|(method, _)| method != "GET") {
        for origin in ["http://other.invalid", "null", "http://127.0.0.1:1"] {
            station.with("Origin", origin).send(method, route, json!({})).refused(403, "another origin");
        }
        station.with("Sec-Fetch-Site", "same-site").send(method, route, json!({})).refused(403, "another origin");
    }
    station.with("Origin", format!("http://{}", station.address)).upload("DELETE", "classes/1", &[]).ok();
    assert_eq!(station.class_names(), ["gear"]);
}

#[test]
fn every_route_needs_the_password_and_a_new_one_ends_every_login() {
    let scratch = Scratch::new();
    setup(&scratch, "", &format!("{PASSWORD}\r\n")).ok();
    let station = Served::run(&scratch, "");
    let outsider = outsider(&station);
    for (method, route) in operations(&station).iter().filter(|(_, route)| !route.ends_with("/session")) {
        let answer = outsider.send(method, route, json!({})).refused(401, "log in");
        assert!(answer.header("www-authenticate").unwrap().starts_with("Basic"));
    }
    assert!(outsider.get("/").ok().header("content-security-policy").unwrap().contains("default-src 'self'"));
    basic(&outsider, PASSWORD).get("/metrics").ok();
    // "è" and "û" in two characters each.
    let (leaving, staying) = (log_in(&outsider, "presse: tre\u{300}s su\u{302}re"), log_in(&outsider, PASSWORD));
    leaving.get("status").ok();
    leaving.upload("DELETE", "session", &[]).ok();
    leaving.get("status").refused(401, "log in");

    let events = staying.events();
    setup(&scratch, "", "another password").ok();
    assert_eq!(events.count(), 0);
    staying.get("status").refused(401, "log in");
    basic(&outsider, PASSWORD).get("status").refused(401, "wrong");
    let script = basic(&outsider, "another password");
    script.get("status").ok();
    fs::remove_file(scratch.path("data/password.toml")).unwrap();
    wait_for(|| script.get("status").status == 401);
}

#[test]
fn guesses_are_limited_by_either_door() {
    let scratch = Scratch::new();
    setup(&scratch, "", PASSWORD).ok();
    let station = Served::run(&scratch, "");
    let (outsider, logged_in) = (outsider(&station), log_in(&outsider(&station), PASSWORD));
    let guess = |number: usize| match number % 2 {
        0 => basic(&outsider, "a wrong guess").get("status"),
        _ => outsider.send("POST", "session", json!({ "password": "a wrong guess" })),
    };
    // On a slow machine, a guess or two are forgiven meanwhile.
    let allowed = (0..20).take_while(|&number| guess(number).status == 401).count();
    assert!((5..8).contains(&allowed), "{allowed}");
    assert!(basic(&outsider, PASSWORD).get("status").refused(429, "too many").header("retry-after").is_some());
    logged_in.get("status").ok();
}

#[test]
fn setup_stores_a_hash_and_changes_one_line_of_the_settings() {
    let (scratch, profile) = (Scratch::new(), include_str!("../../../boards/station.toml"));
    let settings = || String::from_utf8(scratch.read("station.toml")).unwrap();
    scratch.write("station.toml", profile);
    setup(&scratch, "--config station.toml", "short").fails_with(&["from 8 to 256 characters"]);
    setup(&scratch, "--config station.toml", "").fails_with(&["no password was given"]);
    assert!(settings() == profile && !scratch.path("data/password.toml").exists());

    assert!(setup(&scratch, "--config station.toml", PASSWORD).ok().stdout.contains("https://127.0.0.1:8080/"));
    assert_eq!(settings().replacen("[console]\nlisten = \"0.0.0.0:8080\"\n", "[console]\n", 1), profile);
    assert_ne!(settings(), profile);
    let stored = String::from_utf8(scratch.read("data/password.toml")).unwrap();
    assert!(stored.starts_with("version = 1\nhash = \"$argon2id$v=19$m=19456,"), "{stored}");
    let mode = std::os::unix::fs::MetadataExt::mode(&scratch.path("data/password.toml").metadata().unwrap());
    assert_eq!(mode & 0o777, 0o600);

    scratch.write("station.toml", "\u{feff}console.listen = '127.0.0.1:9000' # mine\r\n");
    setup(&scratch, "--config station.toml", PASSWORD).ok();
    assert_eq!(settings(), "console.listen = \"0.0.0.0:9000\" # mine\n");
    scratch.write("station.toml", "treshold = 1");
    setup(&scratch, "--config station.toml", PASSWORD).fails_with(&["treshold"]);

    setup(&scratch, "--config new/station.toml --listen 127.0.0.1:0", PASSWORD).ok();
    let station = Served::start(scratch.command(PROGRAM, "run --data data --config new/station.toml --source -"));
    basic(&outsider(&station), PASSWORD).get("status").ok();
}

#[test]
fn a_password_file_of_version_1_still_lets_in() {
    let scratch = Scratch::new();
    scratch.write("data/password.toml", include_str!("../../formats/1/password.toml"));
    basic(&outsider(&Served::run(&scratch, "")), "format version 1").get("status").ok();
}

#[test]
fn once_a_password_is_set_the_board_itself_needs_it_too_as_a_silent_proxy_there_would() {
    let scratch = Scratch::new();
    let station = Served::run(&scratch, "");
    station.get("status").ok();
    setup(&scratch, "", PASSWORD).ok();
    wait_for(|| station.get("status").status == 401);
    let script = basic(&station, PASSWORD);
    script.get("status").ok();
    fs::remove_file(scratch.path("data/password.toml")).unwrap();
    wait_for(|| script.get("status").status == 401);
    station.get("status").refused(401, "no password is set");
}

#[test]
fn unlocking_is_refused_while_the_settings_lock() {
    let scratch = Scratch::new();
    let station = Served::run(&scratch, "teaching.locked = true");
    station.send("PUT", "lock", json!({ "locked": true })).ok();
    station.send("PUT", "lock", json!({ "locked": false })).refused(423, "the settings file");
}
