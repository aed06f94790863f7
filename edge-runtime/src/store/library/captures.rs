//! How each view was captured, and the rescales that have corrected its size since.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use rusqlite::{Row, params};

use super::{Library, View, switches::require_unlocked};
use crate::base::{Error, Result};

/// Among this many resolutions or more, a rare one is a crop's and no camera's.
const MANY_RESOLUTIONS: usize = 4;
/// So many views that share an oblong resolution are a camera's, however large their parts.
const MANY_ALIKE: usize = 3;

/// What a picture tells of its camera. Sizes in pixels compare only within one geometry.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Geometry {
    /// The longer side first, since turning a camera changes no size.
    resolution: (u32, u32),
    camera: Option<Arc<str>>,
}

impl Geometry {
    pub fn new((width, height): (u32, u32), camera: Option<Arc<str>>) -> Self {
        Self { resolution: (width.max(height), width.min(height)), camera }
    }

    pub fn camera(&self) -> Option<Arc<str>> {
        self.camera.clone()
    }

    /// A camera without a name may be any.
    pub fn fits(&self, other: &Self) -> bool {
        self.resolution == other.resolution
            && self.camera.as_ref().zip(other.camera.as_ref()).is_none_or(|(a, b)| a == b)
    }

    /// How many times larger `other` shows a part, if it may be the same camera with the same field of view.
    pub fn ratio_to(&self, other: &Self) -> Option<f32> {
        let [long, short] = [(other.resolution.0, self.resolution.0), (other.resolution.1, self.resolution.1)]
            .map(|(new, old)| new as f32 / old as f32);
        let is_same_camera = self.fits(&Self { resolution: self.resolution, ..other.clone() });
        (is_same_camera && (long / short - 1.0).abs() < 0.01).then_some(long)
    }

    /// Reads the width, the height and the camera from the column `first` on.
    fn read(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let resolution = row.get::<_, Option<u32>>(first)?.zip(row.get(first + 1)?);
        let camera = row.get(first + 2)?;
        Ok(resolution.map(|resolution| Self::new(resolution, camera)))
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}×{}", self.resolution.0, self.resolution.1)?;
        self.camera.iter().try_for_each(|camera| write!(f, " from {camera:?}"))
    }
}

/// One view, as its rescales have left it.
#[derive(Debug, Clone)]
pub(crate) struct Capture {
    pub class_id: i64,
    /// The part's diameter in pixels.
    pub size: f32,
    /// The product of its rescales' factors.
    pub scale: f32,
    /// How many times their taught size parts seemed when it was taught, if they seemed to have changed.
    pub shift: Option<f32>,
    geometry: Option<Geometry>,
    /// Whether the picture, taken alone, seemed to be a crop.
    is_crop: bool,
}

impl Capture {
    pub fn of(view: &View, class_id: i64, shift: Option<f32>) -> Self {
        let geometry = Some(Geometry::new(view.source_size, view.camera.clone()));
        Self { class_id, size: view.source_diameter, scale: 1.0, shift, geometry, is_crop: view.is_crop }
    }
}

/// Every view's capture.
#[derive(Default)]
pub(crate) struct Captures {
    views: BTreeMap<i64, Capture>,
    /// With their counts of views.
    geometries: BTreeMap<Geometry, usize>,
    /// Those that some view has which is no crop.
    of_frames: BTreeSet<Geometry>,
    /// The id of the last rescale, or 0.
    pub last_rescale: i64,
    /// The views up to this id agreed in scale once that rescale was done.
    pub settled_view: i64,
}

impl Captures {
    pub fn read(library: &Library) -> Result<Self> {
        let sql =
            "SELECT id, class_id, source_diameter, shift, source_width, source_height, camera, is_crop FROM views";
        let views = library.database.rows(sql, [], |row| {
            let (class_id, size, shift, geometry) = (row.get(1)?, row.get(2)?, row.get(3)?, Geometry::read(row, 4)?);
            Ok((row.get::<_, i64>(0)?, Capture { class_id, size, scale: 1.0, shift, geometry, is_crop: row.get(7)? }))
        })?;
        let mut views = BTreeMap::from_iter(views);
        let sql =
            "SELECT view_id, factor, width, height, camera FROM rescaled JOIN rescales ON id = rescale_id ORDER BY id";
        let read = |row: &Row| Ok((row.get(0)?, row.get::<_, f32>(1)?, Geometry::read(row, 2)?));
        for (id, factor, geometry) in library.database.rows(sql, [], read)? {
            let Some(view) = views.get_mut(&id) else { continue };
            *view = Capture { size: view.size * factor, scale: view.scale * factor, geometry, is_crop: false, ..*view };
            if !(view.scale.is_normal() && view.scale > 0.0) {
                return Err(library.database.damage("a rescale's factor is out of range"));
            }
        }
        let sql = "SELECT id, newest_view FROM rescales ORDER BY id DESC LIMIT 1";
        let (last_rescale, settled_view) = library.database.tuple(sql, [])?.unwrap_or_default();
        let mut captures = Self { last_rescale, settled_view, ..Self::default() };
        views.into_iter().for_each(|(id, capture)| captures.add(id, capture));
        Ok(captures)
    }

    pub fn add(&mut self, view_id: i64, capture: Capture) {
        capture.geometry.iter().for_each(|geometry| *self.geometries.entry(geometry.clone()).or_default() += 1);
        self.of_frames.extend(capture.geometry.clone().filter(|_| !capture.is_crop));
        self.views.insert(view_id, capture);
    }

    pub fn get(&self, view_id: i64) -> Option<&Capture> {
        self.views.get(&view_id)
    }

    /// What a view's size as it was captured is to be multiplied by.
    pub fn scale(&self, view_id: i64) -> f32 {
        self.get(view_id).map_or(1.0, |capture| capture.scale)
    }

    /// With their ids, oldest first.
    pub fn views(&self) -> impl DoubleEndedIterator<Item = (i64, &Capture)> + Clone {
        self.views.iter().map(|(&id, capture)| (id, capture))
    }

    /// The cameras' geometries, each with its count of views.
    pub fn geometries(&self) -> impl Iterator<Item = (&Geometry, usize)> {
        self.geometries
            .iter()
            .map(|(geometry, &views)| (geometry, views))
            .filter(|&(geometry, _)| self.is_cameras(geometry))
    }

    /// `None` for a crop.
    pub fn geometry<'a>(&self, capture: &'a Capture) -> Option<&'a Geometry> {
        capture.geometry.as_ref().filter(|&geometry| self.is_cameras(geometry))
    }

    fn is_cameras(&self, geometry: &Geometry) -> bool {
        let views = self.geometries[geometry];
        let is_common = views * MANY_RESOLUTIONS > self.views.len();
        if self.of_frames.contains(geometry) {
            return is_common || self.of_frames.len() < MANY_RESOLUTIONS;
        }
        is_common && views >= MANY_ALIKE && geometry.resolution.0 != geometry.resolution.1
    }
}

/// A correction of some views' sizes.
pub(crate) struct Correction<'a> {
    /// The class of the part that was measured.
    pub class: &'a str,
    pub factor: f32,
    /// The geometry that the views then fit.
    pub geometry: Option<&'a Geometry>,
    pub views: &'a [i64],
    /// The library's last change before the part was measured.
    pub as_of: i64,
}

/// Whether parts of another size wait for a person to say why. The log keeps that through a restart.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct SizeDoubt {
    /// In words.
    pub open: Option<String>,
    /// The id of the last change that would end one, or 0.
    pub last_answer: i64,
}

/// Says that the camera has not moved, and that the parts of another size were wrong ones. A running station
/// passes parts again.
pub fn dismiss_sizes(library: &mut Library) -> Result<()> {
    library.edit(|change| change.log("dismiss-sizes", "", ""))
}

pub(crate) fn doubt_sizes(library: &mut Library, detail: &str) -> Result<()> {
    library.edit(|change| change.log("doubt-sizes", "", detail))
}

pub(crate) fn size_doubt(library: &Library) -> Result<SizeDoubt> {
    let sql = "SELECT id FROM changes WHERE action IN ('dismiss-sizes', 'rescale', 'restore') ORDER BY id DESC LIMIT 1";
    let last_answer = library.database.value(sql, [])?.unwrap_or(0);
    let sql = "SELECT detail FROM changes WHERE id > ? AND action = 'doubt-sizes' LIMIT 1";
    Ok(SizeDoubt { open: library.database.value(sql, [last_answer])?, last_answer })
}

/// Takes back the last rescale, and returns its factor.
pub fn undo_rescale(library: &mut Library) -> Result<f64> {
    library.edit(|change| {
        require_unlocked(change)?;
        let sql = "DELETE FROM rescales WHERE id = (SELECT max(id) FROM rescales) RETURNING factor";
        let factor: Option<f64> = change.value(sql, [])?;
        let factor = factor.ok_or_else(|| Error::Refused("there is no rescale to undo".to_owned()))?;
        change.log("undo-rescale", "", &format!("factor {factor:.3}"))?;
        Ok(factor)
    })
}

pub(crate) fn rescale(library: &mut Library, correction: &Correction) -> Result<()> {
    let &Correction { class, factor, geometry, views, as_of } = correction;
    let (width, height) = geometry.map(|geometry| geometry.resolution).unzip();
    library.edit(|change| {
        require_unlocked(change)?;
        // Two people who both measured a part must not both correct for it.
        if change.has_changed_since(as_of)? {
            return Err(Error::Refused("the library changed meanwhile; measure the part again".to_owned()));
        }
        let sql = "INSERT INTO rescales (factor, width, height, camera, newest_view)
                   SELECT ?, ?, ?, ?, max(id) FROM views";
        let id = change.insert(sql, params![factor, width, height, geometry.and_then(Geometry::camera)])?;
        views
            .iter()
            .try_for_each(|&view| change.execute("INSERT INTO rescaled VALUES (?, ?)", [id, view]).map(drop))?;
        change.log("rescale", class, &format!("factor {factor:.3}; views: {}", views.len()))
    })
}
