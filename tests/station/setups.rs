//! A backup that carries the settings and the model to the next station.

use edge_runtime::settings::Settings;

use crate::Scratch;

const MODEL: &[u8] = include_bytes!("../formats/1/model.onnx");
const SETTINGS: &str = "
    # The old camera was rtsp://admin:geheim@old/
    source = 'rtsp://admin:geheim@camera/1'
    model = 'models/mine.onnx'
    region = [0, 10, 400, 250]
    camera.exposure = 40
    mqtt = { host = 'broker', username = 'line', password_file = 'secret' }
";

fn backed_up() -> Scratch {
    let scratch = Scratch::taught();
    scratch.write("etc/station.toml", SETTINGS);
    scratch.write("etc/secret", "geheim");
    scratch.write("etc/models/mine.onnx", MODEL);
    scratch.write("data/password.toml", "geheim");
    scratch.run("program set --data data bolts --accept bolt").ok();
    scratch.run("program switch --data data bolts").ok();
    let said = scratch.run("backup --data data --config etc/station.toml saved").ok();
    assert!(said.stdout.contains("the settings and the model") && said.stderr.contains("the password in source"));
    scratch
}

#[test]
fn one_backup_sets_up_the_next_station_and_holds_no_secret() {
    let scratch = backed_up();
    assert!(!scratch.read("saved").windows(6).any(|bytes| bytes == b"geheim"));
    let said = scratch.run("restore --data next --config next/station.toml saved").ok();
    assert!(said.stdout.contains("switched from the program all to bolts"), "{said:?}");
    for missing in ["the password in source", "the file that mqtt.password_file names", "the console's password"] {
        assert!(said.stderr.contains(&format!("not brought: {missing}")), "{said:?}");
    }
    assert!(!said.stderr.contains("region"), "{said:?}");

    let settings = Settings::read(&scratch.path("next/station.toml")).unwrap();
    assert_eq!((settings.region, settings.camera.exposure), (Some([0, 10, 400, 250]), Some(40)));
    assert_eq!(settings.source, Some("rtsp://admin:***@camera/1".into()));
    let model = settings.model.unwrap();
    assert!(model.starts_with(scratch.path("next")) && std::fs::read(model).unwrap() == MODEL);
}

#[test]
fn a_restore_and_a_backup_without_the_settings_say_so() {
    let scratch = backed_up();
    let notes = scratch.run("restore --data next saved").ok().stderr;
    assert!(
        notes.contains("not brought: the settings camera.exposure, mqtt.host,") && notes.contains("region"),
        "{notes}"
    );
    assert!(notes.contains("not brought: the backup's model"), "{notes}");

    assert!(scratch.run("backup --data next bare").ok().stderr.contains("left out: the settings file"));
    let said = scratch.run("restore --data data --config etc/station.toml bare").ok();
    assert!(said.stderr.contains("the backup has none") && !said.stdout.contains("switched"), "{said:?}");
    assert_eq!(scratch.read("etc/station.toml"), SETTINGS.as_bytes());
    scratch.run("backup --data data --config etc/staton.toml saved").fails_with(&["staton.toml"]);
}

#[test]
fn a_station_keeps_its_own_password_and_its_old_settings_and_bad_ones_change_nothing() {
    let scratch = backed_up();
    let restore = || scratch.run("restore --data data --config etc/station.toml saved");
    restore().ok();
    assert_eq!(scratch.read("etc/station.toml"), SETTINGS.as_bytes(), "the same settings keep their comments");

    let edited = SETTINGS.replace("400", "300");
    scratch.write("etc/station.toml", &edited);
    restore().ok();
    let settings = Settings::read(&scratch.path("etc/station.toml")).unwrap();
    assert_eq!(
        (settings.region, settings.source),
        (Some([0, 10, 400, 250]), Some("rtsp://admin:geheim@camera/1".into()))
    );
    assert_eq!(scratch.read("etc/station.toml.before-restore"), edited.as_bytes());

    scratch.run("remove --data data gear").ok();
    let (written, backup) =
        (scratch.read("etc/station.toml"), rusqlite::Connection::open(scratch.path("saved")).unwrap());
    for (name, contents, reason) in
        [("settings", "threshold = 95", "threshold is 95"), ("model", "no model", "in the backup")]
    {
        backup.execute("UPDATE setup SET contents = CAST(? AS BLOB) WHERE name = ?", [contents, name]).unwrap();
        restore().fails_with(&[reason]);
    }
    assert_eq!(scratch.read("etc/station.toml"), written);
    assert_eq!(scratch.run("list --data data --json").column("name"), ["bolt"]);
}
