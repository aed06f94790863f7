use std::{borrow::Cow, sync::Arc};

use glam::Vec2;
use rusqlite::{Connection, Row, ToSql, params};

use crate::{
    model::Input,
    vision::{crop, locate::Region, outline::Canvas, picture, picture::Picture, shape::Isolated},
};

const MAX_CLOSE_UP_SIDE: f32 = 384.0;
/// A sample is reduced only if its part is over 1,024 pixels across.
const MAX_SAMPLE_SIDE: f32 = 1540.0;
const JPEG_QUALITY: u8 = 95;
const SCENE_SIDE: u32 = 128;
/// A still whose part spans this share of its longer side was probably cut from a larger picture.
const CROP_SHARE: f32 = 0.5;

/// One reference picture: enough of it for any model to embed, whether that model locates parts or not.
#[derive(Clone)]
pub(crate) struct View {
    /// The part and its surroundings.
    pub close_up: Picture,
    /// The part's centre in the close-up.
    pub centre: [f32; 2],
    /// The part's diameter in the close-up.
    pub diameter: f32,
    /// The whole picture, reduced.
    pub scene: Picture,
    /// The part's diameter in the source picture.
    pub source_diameter: f32,
    /// The source picture's width and height.
    pub source_size: (u32, u32),
    /// Whether those seem to be a crop's, and not a camera's.
    pub is_crop: bool,
    pub is_cut_off: bool,
    pub camera: Option<Arc<str>>,
    /// The part's centre in the camera's picture, if that is known.
    pub place: Option<[f32; 2]>,
    /// The close-up at the source's resolution, as JPEG, if that is finer. Gauges are measured on it.
    pub detail: Option<Arc<[u8]>>,
}

impl View {
    /// Its columns, in the library and in the history.
    pub const COLUMNS: &str =
        "close_up, scene, centre_x, centre_y, diameter, source_diameter, source_width, source_height,
         is_crop, is_cut_off, camera, place_x, place_y, detail";

    /// Reads a row that starts with [`Self::COLUMNS`]. The inner error says how the view is damaged.
    pub fn read(row: &Row) -> rusqlite::Result<Result<Self, String>> {
        let decode = |column: usize| row.get(column).map(|bytes: Vec<u8>| picture::decode_bytes(&bytes));
        let (close_up, scene) = match (decode(0)?, decode(1)?) {
            (Ok(close_up), Ok(scene)) => (close_up, scene),
            (Err(fault), _) | (_, Err(fault)) => return Ok(Err(fault.to_string())),
        };
        let view = Self {
            place: row.get::<_, Option<f32>>(11)?.zip(row.get(12)?).map(Into::into),
            detail: row.get::<_, Option<Vec<u8>>>(if is_in_full(&close_up) { 0 } else { 13 })?.map(Arc::from),
            close_up,
            scene,
            centre: [row.get(2)?, row.get(3)?],
            diameter: row.get(4)?,
            source_diameter: row.get(5)?,
            source_size: (row.get(6)?, row.get(7)?),
            is_crop: row.get(8)?,
            is_cut_off: row.get(9)?,
            camera: row.get(10)?,
        };
        Ok(if view.is_consistent() { Ok(view) } else { Err("the part lies outside it".to_owned()) })
    }

    /// Adds a row of [`Self::COLUMNS`] and `others` to `table`, with its pictures as encoded, and returns its id.
    pub fn insert(
        &self,
        connection: &Connection,
        table: &str,
        [close_up, scene]: [impl ToSql; 2],
        others: &[(&str, &dyn ToSql)],
    ) -> rusqlite::Result<i64> {
        let Self { centre: [x, y], diameter, source_diameter, source_size: (width, height), .. } = self;
        let own = params![
            close_up,
            scene,
            x,
            y,
            diameter,
            source_diameter,
            width,
            height,
            self.is_crop,
            self.is_cut_off,
            self.camera,
            self.place.map(|place| place[0]),
            self.place.map(|place| place[1]),
            self.detail.as_deref()
        ];
        let (names, values): (Vec<&str>, Vec<&dyn ToSql>) = others.iter().copied().unzip();
        let places = vec!["?"; own.len() + values.len()].join(", ");
        let sql = format!("INSERT INTO {table} ({}, {}) VALUES ({places})", Self::COLUMNS, names.join(", "));
        connection.prepare_cached(&sql)?.insert(&[own, &values].concat()[..])
    }

    pub fn cut(picture: &Picture, part: &Region, input: &Input) -> Self {
        Self::cut_in_full(picture, part, input).reduced()
    }

    /// With the source's resolution, as a sample is kept.
    pub fn cut_in_full(picture: &Picture, part: &Region, input: &Input) -> Self {
        let scene_side = if input.locate { SCENE_SIDE } else { SCENE_SIDE.max(input.size) };
        let bounds @ [x, y, ..] = crop::surroundings(part, picture.dimensions());
        let full = Self {
            centre: [part.centre[0] - x as f32, part.centre[1] - y as f32],
            diameter: part.diameter,
            close_up: crop::cut(picture, bounds),
            scene: reduce(picture, scene_side as f32),
            source_diameter: part.diameter,
            source_size: picture.dimensions(),
            is_crop: is_crop(picture, part),
            is_cut_off: part.cut_off,
            camera: None,
            place: Some(part.centre),
            detail: None,
        };
        full.within(MAX_SAMPLE_SIDE)
    }

    /// For one that was cut from a picture which lies at `origin` in the camera's.
    pub fn moved(self, origin: [u32; 2]) -> Self {
        Self { place: self.place.map(|[x, y]| [x + origin[0] as f32, y + origin[1] as f32]), ..self }
    }

    /// Reduced, with its detail, as one that is taught.
    pub fn with_detail(self) -> Self {
        let detail = self.detail.clone().or_else(|| is_in_full(&self.close_up).then(|| jpeg(&self.close_up).into()));
        Self { detail, ..self.reduced() }
    }

    /// The finest picture that it has, and its part there. A damaged detail only costs resolution.
    pub fn in_full(&self) -> (Cow<'_, Picture>, Region) {
        let Some(full) = self.detail.as_deref().and_then(|jpeg| picture::decode_bytes(jpeg).ok()) else {
            return (Cow::Borrowed(&self.close_up), self.part());
        };
        let scale = full.size() / self.close_up.size();
        let (centre, diameter) = (
            scale * Vec2::from(self.centre),
            full.size().max_element() / self.close_up.size().max_element() * self.diameter,
        );
        let part = Region { centre: centre.into(), diameter, ..Region::whole(&full) };
        (Cow::Owned(full), part)
    }

    /// As a view is measured.
    pub fn reduced(self) -> Self {
        self.within(MAX_CLOSE_UP_SIDE)
    }

    fn within(self, max_side: f32) -> Self {
        match shrunk(&self.close_up, &self.part(), max_side) {
            Some((close_up, Region { centre, diameter, .. })) => Self { close_up, centre, diameter, ..self },
            None => self,
        }
    }

    /// A part as coarse as its view would be. A large one that was compared at its full resolution would differ from
    /// its own view by more than very even parts differ from each other.
    pub fn as_kept<'a>(picture: &'a Picture, part: &Region) -> (Cow<'a, Picture>, Region) {
        match shrunk(picture, part, MAX_CLOSE_UP_SIDE) {
            Some((close_up, part)) => (Cow::Owned(close_up), part),
            None => (Cow::Borrowed(picture), *part),
        }
    }

    /// Whether its numbers fit its pictures, as they do unless the disk has changed them.
    fn is_consistent(&self) -> bool {
        let side = self.close_up.width().max(self.close_up.height()) as f32;
        let circle = [self.centre[0], self.centre[1], self.diameter / 2.0];
        circle.iter().all(|length| (0.0..=side).contains(length))
            && self.source_diameter.is_normal()
            && self.source_diameter > 0.0
    }

    /// The part in the close-up.
    pub fn part(&self) -> Region {
        Region { centre: self.centre, diameter: self.diameter, ..Region::whole(&self.close_up) }
    }

    /// What a model looks at, and the size that it was found with.
    pub fn isolated(&self, input: &Input) -> (Isolated<'_>, f32) {
        if input.locate {
            return (Isolated::of(Cow::Borrowed(&self.close_up), self.part()), self.source_diameter);
        }
        let size = self.source_size.0.max(self.source_size.1) as f32 / crop::WINDOW;
        (Isolated::of(Cow::Borrowed(&self.scene), Region::whole(&self.scene)), size)
    }
}

/// Whether a close-up is finer than a view is measured.
pub(super) fn is_in_full(close_up: &Picture) -> bool {
    close_up.width().max(close_up.height()) as f32 > MAX_CLOSE_UP_SIDE
}

pub(super) fn jpeg(picture: &Picture) -> Vec<u8> {
    picture::jpeg::encode(picture, JPEG_QUALITY).expect("a view is far within JPEG's sizes")
}

/// Whether a still's resolution says nothing of its camera.
pub(crate) fn is_crop(picture: &Picture, part: &Region) -> bool {
    part.diameter >= CROP_SHARE * picture.width().max(picture.height()) as f32
}

/// A part's surroundings and its place there, if they are larger than `max_side`.
fn shrunk(picture: &Picture, part: &Region, max_side: f32) -> Option<(Picture, Region)> {
    let bounds @ [x, y, width, height] = crop::surroundings(part, picture.dimensions());
    let scale = Some(max_side / width.max(height) as f32).filter(|&scale| scale < 1.0)?;
    let [across, down] = [width, height].map(|length| ((length as f32 * scale).round() as u32).max(1));
    let close_up = crop::resample(picture, bounds.map(f64::from), across, down);
    let centre = [
        (part.centre[0] - x as f32) * across as f32 / width as f32,
        (part.centre[1] - y as f32) * down as f32 / height as f32,
    ];
    let part = Region { centre, diameter: part.diameter * scale, ..Region::whole(&close_up) };
    Some((close_up, part))
}

fn reduce(picture: &Picture, max_side: f32) -> Picture {
    crop::shrink(picture, max_side / picture.width().max(picture.height()) as f32)
}
