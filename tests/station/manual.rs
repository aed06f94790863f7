//! The manual's links, and the tutorial's commands.

use std::{
    fs,
    path::{Path, PathBuf},
};

fn pages() -> Vec<PathBuf> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = ["", "docs", "models"].into_iter().flat_map(|folder| fs::read_dir(top.join(folder)).unwrap());
    files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|kind| kind == "md")).collect()
}

/// As a Markdown viewer makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    headings
        .map(|words| words.replace(' ', "-").replace(|each: char| !each.is_alphanumeric() && each != '-', ""))
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in targets.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            links += 1;
            if !(target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|each| each == anchor))) {
                broken.push(format!("{link} in {}", page.file_name().unwrap().display()));
            }
        }
    }
    assert!(links > 50 && broken.is_empty(), "{broken:#?} of {links}");
}

#[cfg(unix)]
#[test]
fn the_tutorial_leads_from_three_videos_to_a_sign_off() {
    use crate::{
        PROGRAM, Scratch,
        belt::{frames, save_frames},
        common::Outcome,
    };

    let scratch = Scratch::new();
    for (name, load) in [("teach", &["stranger"; 12][..]), ("good", &["stranger"; 3]), ("bad", &["gear", "bolt"])] {
        fs::remove_dir_all(scratch.path("belt")).ok();
        // Turned round, the parts of the trial are not those that were taught.
        let turn = |frame| if name == "good" { image::imageops::rotate180(&frame) } else { frame };
        save_frames(&scratch, &Vec::from_iter(frames(load).into_iter().map(turn)));
        scratch.film(&format!("-c:v libx264 -preset ultrafast -crf 12 -pix_fmt yuv420p {name}.mp4"));
    }
    let tutorial =
        include_str!("../../docs/tutorial.md").split("## With videos").nth(1).unwrap().split("\n## ").next().unwrap();
    let blocks = tutorial.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let said = Outcome::of(scratch.command("sh", "-ec").arg(String::from_iter(blocks)).env("PATH", path)).ok();
    assert_eq!([said.stdout.matches("PASS").count(), said.stdout.matches("REJECT").count()], [3, 2], "{said:#?}");
    let sheet = String::from_utf8(scratch.read("sign-off.html")).unwrap();
    assert!(sheet.contains("0 of 3 good parts rejected") && sheet.contains("0 of 2 bad parts passed"), "{sheet}");
}
