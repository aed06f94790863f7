//! The stages from a 720p frame to a verdict.

use std::sync::Arc;

use super::{Figure, Times, design, photograph};
use crate::{
    base::{Error, Result},
    firmware::FrameStats,
    model::Model,
    recognise::{Station, pattern::Source, shot::Shot},
    settings::PixelFormat,
    simulation::{Belt, Studio},
    store::library::Library,
    vision::{Frame, Layout, crop, outline, picture, picture::Picture, watch::Watcher},
};

const LAYOUT: Layout = Layout { encoding: PixelFormat::Yuyv, width: 1280, height: 720, stride: 2560 };
const CLASSES: usize = 100;
/// In the simulated belt's pixels, of which 480 span the view.
const DIAMETERS: [f32; 4] = [80.0, 110.0, 140.0, 95.0];
const JPEG_QUALITY: u8 = 85;
/// The belt is drawn once and played this often.
const ROUNDS: usize = 4;

/// Times each stage on a simulated belt at 1280×720, with 100 classes, on one core.
pub fn belt(model: Model, report: &mut dyn FnMut(Figure)) -> Result<()> {
    let folder = tempfile::tempdir().map_err(|error| Error::file(std::env::temp_dir(), error))?;
    let mut station = Station::new(Library::open(folder.path())?, model)?;
    for class in 0..CLASSES {
        station.enroll(&class.to_string(), &photograph(class, 0))?;
    }
    station.prepare();
    let designs: Vec<_> = (0..DIAMETERS.len()).map(design).collect();
    let film = |parts: &[_]| Belt::new(&Studio::tidy(), parts, 1).map(|frame| enlarge(&frame));
    let [mut empty, mut whole, mut decoding, mut still]: [Times; 4] = Default::default();
    let mut each_stage: [Times; 5] = Default::default();
    let mut play = |buffers: &[Vec<u8>], station: &Station| -> Result<()> {
        let (mut watcher, matcher) = (Watcher::new(), &station.matcher);
        for buffer in buffers.iter().cycle().take(ROUNDS * buffers.len()) {
            let mut stages = Times::default();
            let frame = stages.time(|| watch(&mut watcher, buffer))?;
            match watcher.in_view().iter().find(|seen| !seen.part.cut_off) {
                None if watcher.in_view().is_empty() => empty.0.push(stages.0[0]),
                None => {}
                Some(seen) => {
                    let (near, part) = stages.time(|| frame.around(&seen.part));
                    let shot = stages.time(|| Shot::new(&matcher.model, &near, &part))?;
                    let frames = [vec![shot.features.clone()]];
                    let nearest = stages.time(|| matcher.decide(&frames)).parts[0].decision.nearest_id;
                    let close_look = nearest.and_then(|id| matcher.close_look_of(&matcher.snapshot(), id));
                    if let Some((recipe, strictness)) = close_look {
                        let pattern = matcher.patterns.get(&recipe, &matcher.model)?;
                        let laid = || shot.part(Source::Camera(&near, part, part.centre.into()));
                        stages.time(|| pattern.examine(&matcher.model, &laid(), &recipe.drawings, strictness))?;
                    }
                    whole.0.push(stages.0.iter().sum());
                    each_stage.iter_mut().zip(stages.0).for_each(|(times, time)| times.0.push(time));
                }
            }
        }
        Ok(())
    };
    play(&Vec::from_iter(film(&[]).map(|picture| to_yuyv(&picture))), &station)?;
    let parts: Vec<_> = designs.iter().zip(DIAMETERS).collect();
    let (buffers, jpegs): (Vec<_>, Vec<_>) = film(&parts).map(|picture| (to_yuyv(&picture), to_jpeg(&picture))).unzip();
    play(&buffers, &station)?;
    for jpeg in jpegs {
        let decoded = decoding.time(|| picture::decode_bytes(&jpeg)).map_err(unreadable)?;
        still.time(|| station.identify(&decoded))?;
        picture::spare::give_back(decoded.into_raw());
    }

    let [search, cropping, tower, matching, close] = each_stage;
    let (empty, whole) = (empty.figure("empty YUYV frame"), whole.figure("  all of these"));
    let decoding = decoding.figure("decode an MJPEG frame");
    let rates = [
        Figure::new("an empty frame's share of one with a part", 100.0 * empty.value / whole.value, "%"),
        Figure::new("parts, at one YUYV frame each", 1000.0 / whole.value, "a second"),
        Figure::new("parts, at one MJPEG frame each", 1000.0 / (decoding.value + whole.value), "a second"),
    ];
    report(empty);
    report(search.figure("YUYV frame with a part: find and follow"));
    report(cropping.figure("  convert"));
    report(tower.figure("  crop, outline and embed"));
    report(matching.figure("  match against 100 classes"));
    if !close.0.is_empty() {
        report(close.figure("  close look"));
    }
    [whole, decoding, still.figure("identify a decoded still")].into_iter().chain(rates).for_each(&mut *report);
    let [embedding, close_look] = station.matcher.model.multiply_adds();
    let outlining = outline::network::multiply_adds();
    for (name, count) in [("an outline", outlining), ("an embedding", embedding), ("a close look", close_look)] {
        report(Figure::new(format!("multiply-adds of {name}"), count / 1e6, "million"));
    }
    Ok(())
}

/// All that a station does with every frame.
fn watch(watcher: &mut Watcher, buffer: &[u8]) -> Result<Arc<Frame>> {
    let frame = Arc::new(Frame::of(String::new(), LAYOUT.read(buffer).map_err(unreadable)?));
    std::hint::black_box(FrameStats::of(&frame.pixels));
    watcher.observe(&frame);
    Ok(frame)
}

fn unreadable(reason: impl ToString) -> Error {
    Error::Frame { frame: "simulated belt".to_owned(), reason: reason.to_string() }
}

fn enlarge(frame: &Frame) -> Picture {
    let (width, height) = frame.dimensions();
    crop::resample(&frame.to_picture(), [0.0, 0.0, width.into(), height.into()], LAYOUT.width, LAYOUT.height)
}

fn to_jpeg(picture: &Picture) -> Vec<u8> {
    picture::jpeg::encode(picture, JPEG_QUALITY).expect("720p is within JPEG's sizes")
}

/// BT.601 in limited range.
fn to_yuyv(picture: &Picture) -> Vec<u8> {
    let mix = |[red, green, blue]: [u8; 3], [of_red, of_green, of_blue, zero]: [i32; 4]| {
        (zero + ((of_red * i32::from(red) + of_green * i32::from(green) + of_blue * i32::from(blue) + 128) >> 8)) as u8
    };
    let (y, u, v) = ([66, 129, 25, 16], [-38, -74, 112, 128], [112, -94, -18, 128]);
    let pairs = picture.as_chunks::<3>().0.as_chunks::<2>().0.iter();
    pairs.flat_map(|&[left, right]| [mix(left, y), mix(left, u), mix(right, y), mix(right, v)]).collect()
}
