//! Drawn plates, whose shape, size and angle are known exactly.

use edge_runtime::picture::Picture;
use image::Rgb;

use crate::Scratch;

const SIDE: u32 = 300;
const BELT: f32 = 200.0;

/// An L of 120 by 70 pixels, about the middle of its box.
#[derive(Debug, Clone, Copy)]
pub struct Plate {
    /// 0 makes it a rectangle.
    pub notch: f32,
    pub scale: f32,
    pub is_mirrored: bool,
    pub level: f32,
    /// The radius and the level of a spot on its long arm.
    pub spot: Option<(f32, f32)>,
}

pub const GOOD: Plate = Plate { notch: 80.0, scale: 1.0, is_mirrored: false, level: 110.0, spot: None };
pub const SPOT: [f32; 2] = [25.0, -18.0];

impl Plate {
    pub fn spotted(radius: f32) -> Self {
        Self { spot: Some((radius, 30.0)), ..GOOD }
    }

    /// Turned clockwise by so many degrees, with its centre at (150, 150).
    pub fn draw(&self, degrees: f32) -> Picture {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let level_at = |x: f32, y: f32| {
            let (u, v) = ((x * cos + y * sin) / self.scale, (y * cos - x * sin) / self.scale);
            let v = if self.is_mirrored { -v } else { v };
            let is_inside = u.abs() < 60.0 && v.abs() < 35.0 && !(u > 60.0 - self.notch && v > 0.0);
            let spot = self.spot.filter(|spot| (u - SPOT[0]).hypot(v - SPOT[1]) < spot.0);
            if is_inside { spot.map_or(self.level, |spot| spot.1) } else { BELT }
        };
        Picture::from_fn(SIDE, SIDE, |x, y| {
            let places = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
            let sum: f32 = places.iter().map(|[a, b]| level_at(x as f32 + a - 150.0, y as f32 + b - 150.0)).sum();
            let noise = (x * 7919 + y * 104_729 + degrees as u32).wrapping_mul(2_654_435_761) >> 30;
            Rgb([(sum / 4.0) as u8 + noise as u8; 3])
        })
    }
}

impl Scratch {
    /// Saves the plate at so many angles, from the `first` of a fixed series on, and gives the files' names.
    pub fn plates(&self, name: &str, plate: Plate, first: u32, count: u32) -> String {
        let save = |number: u32| {
            let file = format!("{name}/{number}.png");
            self.save(&file, &plate.draw((number * 47 % 360) as f32));
            file
        };
        Vec::from_iter((first..first + count).map(save)).join(" ")
    }

    /// Makes an animated GIF of a folder of frames.
    pub fn film_of(&self, folder: &str, name: &str) {
        let frames = (0..).map_while(|number| image::open(self.path(format!("{folder}/{number}.bmp"))).ok());
        crate::clips::save_gif(self, name, &Vec::from_iter(frames.map(|frame| frame.into_rgb8())));
    }

    /// Saves a folder of frames, in which the plates cross a belt one after another, from the angle `first` on.
    pub fn belt_of(&self, folder: &str, plates: &[Plate], first: u32) {
        let empty = Plate { scale: 1e-3, ..GOOD }.draw(0.0);
        let mut frames = vec![empty.clone(); 3];
        for (number, plate) in (first..).zip(plates) {
            let middle = plate.draw((number * 47 % 360) as f32);
            for shift in (-4..=4).map(|step| 50 * step + i64::from(number % 7)) {
                let mut frame = empty.clone();
                image::imageops::replace(&mut frame, &middle, shift, i64::from(number % 5));
                frames.push(frame);
            }
            frames.push(empty.clone());
        }
        for (number, frame) in frames.into_iter().enumerate() {
            self.write(format!("{folder}/{number}.bmp"), crate::common::encode(frame, image::ImageFormat::Bmp));
        }
    }

    /// A library in `data` whose one class has so many views of the good plate.
    pub fn with_plate(views: u32) -> Self {
        let scratch = Self::new();
        scratch.run(&format!("enroll --data data --name plate {}", scratch.plates("views", GOOD, 0, views))).ok();
        scratch
    }

    /// One field of the answers on three fresh pictures of a plate, if they agree on it.
    #[track_caller]
    pub fn judge(&self, plate: Plate, field: &str) -> String {
        let answers = self.run(&format!("identify --data data --json {}", self.plates("asked", plate, 100, 3))).ok();
        let mut values = answers.column(field);
        values.dedup();
        assert_eq!(values.len(), 1, "{answers:#?}");
        values.remove(0)
    }
}
