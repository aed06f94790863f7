//! What goes to standard error, at a terminal and in systemd's journal.

use crate::Scratch;

#[test]
fn only_verbose_adds_debug_lines_before_or_after_the_command() {
    let scratch = Scratch::taught();
    assert_eq!(scratch.run("identify --data data bolt.png nowhere.png").stderr, "error: nowhere.png: no such file\n");
    for words in ["--verbose identify --data data bolt.png", "identify --data data bolt.png --verbose"] {
        let log = scratch.run(words).ok().stderr;
        assert!(log.starts_with("debug: opening ") && log.contains("data with the model"), "{log}");
    }
}

#[cfg(unix)]
#[test]
fn each_line_has_its_priority_in_the_journal_and_nowhere_else() {
    use std::{fs::File, os::unix::fs::MetadataExt};

    let scratch = Scratch::new();
    scratch.write("data/bench.toml", "version = 9");
    let log = |inode_offset: u64| {
        let journal = File::create(scratch.path("journal")).unwrap();
        let stream = journal.metadata().map(|file| format!("{}:{}", file.dev(), file.ino() + inode_offset)).unwrap();
        let mut command = scratch.command(crate::PROGRAM, "identify -v --data data nowhere.png");
        command.env("JOURNAL_STREAM", stream).stderr(journal).output().unwrap();
        let text = String::from_utf8(scratch.read("journal")).unwrap();
        Vec::from_iter(text.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned))
    };
    assert_eq!(log(0), ["<4>warning:", "<4>`edge-runtime", "<7>debug:", "<3>error:"]);
    assert_eq!(log(1), ["warning:", "`edge-runtime", "debug:", "error:"]);
}
