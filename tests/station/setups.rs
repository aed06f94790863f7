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

#[test]
fn a_restore_brings_no_command_unasked_and_lowers_no_lock() {
    let scratch = Scratch::taught();
    scratch.write("theirs.toml", "camera.command = ['rpicam-vid']\nteaching.locked = false\nconsole.tls = false");
    scratch.run("backup --data data --config theirs.toml saved").ok();
    let own = "teaching.locked = true\npins.lock.line = 'GPIO6'\nconsole = { cert_file = 'a.pem', key_file = 'a.key' }";
    scratch.write("own.toml", own);
    scratch.run("remove --data data gear").ok();
    let restore = |flags: &str| scratch.run(&format!("restore --data data --config own.toml {flags} saved"));
    restore("").fails_with(&["rpicam-vid", "--allow-command"]);
    assert_eq!(scratch.read("own.toml"), own.as_bytes());
    assert_eq!(scratch.run("list --data data --json").column("name"), ["bolt"]);

    assert!(!restore("--allow-command").ok().stderr.contains("not brought: the settings"));
    let Settings { camera, teaching, pins, console, .. } = Settings::read(&scratch.path("own.toml")).unwrap();
    assert_eq!(camera.command, ["rpicam-vid"]);
    assert!(teaching.locked && pins.lock.is_some() && console.cert_file.is_some() && console.tls.is_none());
    restore("").ok();
}

/// The classes and the region, as the next command finds them.
fn state(scratch: &Scratch) -> (Vec<String>, Option<[u32; 4]>) {
    let names = scratch.run("list --data own --json").ok().column("name");
    (names, Settings::read(&scratch.path("own.toml")).unwrap().region)
}

fn with_a_station_of_its_own(scratch: &Scratch) {
    std::fs::remove_dir_all(scratch.path("own")).ok();
    scratch.write("own.toml", "region = [1, 1, 99, 99]");
    scratch.run("enroll --data own --name bracket stranger.png").ok();
}

#[test]
fn after_two_restores_and_other_changes_the_first_is_still_undone_with_its_settings() {
    let scratch = backed_up();
    with_a_station_of_its_own(&scratch);
    let original = state(&scratch);
    scratch.run("restore --data own --config own.toml saved").ok();
    let first = scratch.run("changes --data own --json --limit 1").column("id").remove(0);
    scratch.write("own.toml", "region = [2, 2, 99, 99]");
    scratch.run("restore --data own --config own.toml saved").ok();
    scratch.run("lot --data own 4711").ok();
    let restored = state(&scratch);

    scratch.run(&format!("undo --data own {first}")).ok();
    assert_eq!(state(&scratch), original);
    scratch.run(&format!("undo --data own {first}")).fails_with(&["undone already"]);
    let back = scratch.run("changes --data own --json --limit 1").column("id").remove(0);
    scratch.run(&format!("undo --data own {back}")).ok();
    assert!(state(&scratch) == restored && restored != original);
}

#[cfg(target_os = "linux")]
#[test]
fn a_restore_that_is_killed_at_any_rename_or_commit_leaves_the_library_and_the_settings_both_old_or_both_new() {
    let scratch = backed_up();
    with_a_station_of_its_own(&scratch);
    let (old, new) = (state(&scratch), (vec!["bolt".to_owned(), "gear".to_owned()], Some([0, 10, 400, 250])));
    let mut outcomes = Vec::new();
    // A commit is the removal of a journal.
    for call in ["?rename", "?renameat", "?renameat2", "?unlink", "?unlinkat"] {
        for count in 1.. {
            let words = format!("-qq -o /dev/null -e inject={call}:signal=KILL:when={count}");
            let mut killer = scratch.command("strace", &words);
            killer.arg(crate::PROGRAM).args("restore --data own --config own.toml saved".split(' '));
            let status = killer.output().expect("run `scripts/setup.sh trace`").status;
            let found = state(&scratch);
            assert!(found == old || found == new, "killed at {call} {count}: {found:?}");
            with_a_station_of_its_own(&scratch);
            if status.code().is_some() {
                assert!(status.success() && found == new);
                break;
            }
            outcomes.push(found == new);
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}
