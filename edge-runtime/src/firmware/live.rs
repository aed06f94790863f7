//! The latest frame, for those who watch.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    base::{Decision, Error, Result},
    recognise::matcher::Matcher,
    store::library::{Geometry, View},
    vision::{Frame, locate::Region, picture::Picture},
};

/// One frame and its parts. It holds the frame's pixels, so keep few.
pub struct Live {
    /// The count of frames, with this one.
    pub number: u64,
    /// All that the camera sees.
    pub frame: Arc<Frame>,
    /// The parts in the region of interest.
    pub parts: Vec<LivePart>,
    pub(super) scene: Scene,
    /// The frame within the region of interest.
    pub(super) inspected: Arc<Frame>,
}

/// A part in view.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct LivePart {
    /// Stays the same from frame to frame.
    pub track: u64,
    /// Its x, y, width and height in the whole frame.
    #[serde(rename = "box")]
    pub bounds: [u32; 4],
    /// How many pixels across it is.
    pub diameter: u32,
    /// Whether it reaches the edge of the region.
    pub cut_off: bool,
    /// Its verdict, once it has one.
    pub decision: Option<Decision>,
    /// Whether it passed, once it has a verdict.
    pub passed: Option<bool>,
    /// Why it is ignored, once it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored: Option<&'static str>,
    #[serde(skip)]
    pub(super) part: Region,
}

impl Live {
    pub(super) fn whole_part(&self, track: u64) -> Result<(Picture, Region)> {
        match self.parts.iter().find(|part| part.track == track) {
            None => Err(Error::Refused("that part is not in the picture".to_owned())),
            Some(found) if found.cut_off => Err(cut_off()),
            Some(found) => Ok((self.inspected.to_picture(), found.part)),
        }
    }

    pub(super) fn view(&self, track: u64, matcher: &Matcher) -> Result<View> {
        self.whole_part(track).map(|(picture, part)| self.scene.cut_view(&picture, &part, matcher))
    }
}

pub(super) fn cut_off() -> Error {
    Error::Refused("the part is cut off by the edge of the picture".to_owned())
}

/// Where in the camera's picture the inspected part of it lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Scene {
    size: (u32, u32),
    region: [u32; 4],
}

impl Scene {
    /// A region that does not fit is an error, since the camera is then not the one that it was drawn for.
    pub fn new(size: (u32, u32), region: Option<[u32; 4]>) -> Result<Self, String> {
        match region.unwrap_or([0, 0, size.0, size.1]) {
            region @ [x, y, width, height] if x + width <= size.0 && y + height <= size.1 => Ok(Self { size, region }),
            region => Err(format!("the region is {region:?}, and the picture {}×{}", size.0, size.1)),
        }
    }

    pub fn crop(&self, frame: &Arc<Frame>) -> Arc<Frame> {
        Arc::new(Frame { pixels: frame.pixels.cut(self.region), ..Frame::clone(frame) })
    }

    /// That of the camera's picture.
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    pub fn origin(&self) -> [u32; 2] {
        [self.region[0], self.region[1]]
    }

    /// For a picture that was cut from the inspected one, and in which a part at `from` lies at `to`.
    pub fn within(mut self, from: &Region, to: &Region) -> Self {
        (0..2).for_each(|axis| self.region[axis] += (from.centre[axis] - to.centre[axis]).round() as u32);
        self
    }

    /// A part's box in the whole frame.
    pub fn bounds(&self, part: &Region) -> [u32; 4] {
        let [x, y, width, height] = part.bounds;
        [x + self.region[0], y + self.region[1], width, height]
    }

    pub fn cut_view(&self, inspected: &Picture, part: &Region, matcher: &Matcher) -> View {
        self.cut_in_full(inspected, part, matcher).with_detail()
    }

    /// With the source's resolution.
    pub fn cut_in_full(&self, inspected: &Picture, part: &Region, matcher: &Matcher) -> View {
        let input = &matcher.model.metadata().input;
        let camera = matcher.size_drift().geometry.as_ref().and_then(Geometry::camera);
        let view = View { is_crop: false, camera, ..View::cut_in_full(inspected, part, input).moved(self.origin()) };
        // A model that does not locate takes the inspected picture's size for the part's.
        if input.locate { View { source_size: self.size, ..view } } else { view }
    }
}
