//! Writes what the virtual board's camera sees into the folder given: for each part, a film of it crossing the belt
//! (raw RGB frames, as `guest/projector.c` reads them) and a photograph. For the power cuts, it adds a class that is
//! about to settle, and the frames that make it do so.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use edge_runtime::{
    Library, Station,
    firmware::Firmware,
    model::Model,
    panel::Pins,
    settings::Settings,
    simulation::{Belt, Design, Family, Studio},
    source::Source,
};

const PARTS: [(&str, Family); 3] = [("bolt", Family::Screw), ("gear", Family::Gear), ("stranger", Family::Bracket)];
const LENGTH: f32 = 120.0;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: films FOLDER")?);
    fs::create_dir_all(&folder)?;
    let studio = Studio::tidy();
    for (name, family) in PARTS {
        let design = Design::new(family, 11);
        let mut film = Vec::new();
        for frame in Belt::new(&studio, &[(&design, LENGTH)], 5) {
            assert_eq!(frame.dimensions(), (480, 270), "the projector's size");
            film.extend(frame.to_picture().into_raw());
        }
        fs::write(folder.join(name), film)?;
        studio.photograph(&design, LENGTH, 0.0, 0).save(folder.join(name).with_extension("png"))?;
    }
    nearly_settled(&folder, &studio)
}

fn nearly_settled(folder: &Path, studio: &Studio) -> Result<(), Box<dyn Error>> {
    let (data, frames, gear) = (folder.join("settling"), folder.join("gears"), Design::new(Family::Gear, 11));
    fs::remove_dir_all(&data).ok();
    fs::create_dir_all(&frames)?;
    for (number, frame) in Belt::new(studio, &[(&gear, LENGTH); 2], 6).enumerate() {
        frame.to_picture().save(frames.join(format!("{number}.jpg")))?;
    }
    let mut station = Station::new(Library::open(&data)?, Model::built_in()?)?;
    station.enroll("gear", &studio.photograph(&gear, LENGTH, 0.0, 0))?;
    let mut belt = Some(Belt::new(studio, &[(&gear, LENGTH); 29], 5));
    let source = Source::recording("gears", move || Ok(Box::new(belt.take().into_iter().flatten().map(Ok))));
    Ok(Firmware::new(station, Settings::default(), source, Pins::default())?.run()?)
}
