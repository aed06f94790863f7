//! A model: one ONNX file with a tower, the head it was trained with, and their calibration.
//! It may use `base`, `settings`, `inference` and `vision`.

mod calibration;
mod cells;
mod file;
mod head;
mod ink;
mod limits;
mod metadata;

use std::{fs, path::Path};

pub use calibration::{Calibration, Scale};
pub(crate) use cells::{CELL_SIDE, Cells};
pub use file::seal;
pub use head::{Features, Head, Size};
pub use limits::Limits;
pub(crate) use limits::{CellMatching, Learning, Prior, Reach};
pub use metadata::{Colour, Input, Metadata, Normalisation};

pub use crate::{base::ModelFault, inference::Arithmetic};
use crate::{
    base::{Error, Result, threads},
    inference::Network,
    vision::{locate::Region, picture::Picture},
};

static BUILT_IN: &[u8] = include_bytes!("../../../models/parts.onnx");
/// Far above Koch's network, and small enough to read on a board.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A checked model, ready to embed and compare.
pub struct Model {
    tower: Network,
    metadata: Metadata,
    checksum: String,
}

impl Model {
    /// The parts tower that is built into this program.
    pub fn built_in() -> Result<Self> {
        Self::from_bytes(BUILT_IN, "(built in)")
    }

    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let refuse = |reason: String| Error::Model { origin: origin.clone(), fault: ModelFault::Unreadable(reason) };
        let metadata = fs::metadata(path).map_err(|error| refuse(error.to_string()))?;
        if !metadata.is_file() {
            return Err(refuse("not a regular file".to_owned()));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(refuse(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        Self::from_bytes(&fs::read(path).map_err(|error| refuse(error.to_string()))?, &origin)
    }

    /// Opens the bytes of a model file. `origin` names them in errors.
    pub fn from_bytes(bytes: &[u8], origin: &str) -> Result<Self> {
        Self::open(bytes).map_err(|fault| Error::Model { origin: origin.to_owned(), fault })
    }

    fn open(bytes: &[u8]) -> Result<Self, ModelFault> {
        let file::Contents { onnx, metadata, checksum } = file::open(bytes)?;
        let Metadata { input, head, .. } = &metadata;
        let tower = Network::compile(onnx, input.channels(), input.size as usize).map_err(ModelFault::Tower)?;
        let trial = tower.run(&input.planes(&Picture::new(input.size, input.size))).map_err(ModelFault::Tower)?;
        if trial.len() != head.dimensions() {
            let reason = format!("it gives {} values, and the head takes {}", trial.len(), head.dimensions());
            return Err(ModelFault::Tower(reason));
        }
        Ok(Self { tower, metadata, checksum })
    }

    /// The input settings, the head and the calibration.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The checksum in the file, which identifies the model.
    pub fn checksum(&self) -> &str {
        &self.checksum
    }

    /// Of an embedding, and of a close look at a square part. tract's own runner does not tell.
    pub(crate) fn multiply_adds(&self) -> [f64; 2] {
        let close = self.tower.early_stages().map_or(0, |[first, second]| first.max(second));
        [(usize::MAX, self.metadata.input.size as f32), (close, self.metadata.limits.cells.sides[0])]
            .map(|(map, side)| self.tower.multiply_adds(map) * f64::from(side * side))
    }

    /// What the tower multiplies in.
    pub fn arithmetic(&self) -> Arithmetic {
        self.tower.arithmetic()
    }

    /// Changes the tower's speed, and none of its embeddings. A graph that host-trainer did not write may not heed it.
    pub fn set_arithmetic(&mut self, arithmetic: Arithmetic) {
        self.tower.set_arithmetic(arithmetic);
    }

    pub(crate) fn kernels(&self) -> Vec<&str> {
        self.tower.kernels()
    }

    /// The embedding of a crop made by [`Input::crop`].
    pub fn embed(&self, crop: &Picture) -> Result<Vec<f32>> {
        self.tower.run(&self.metadata.input.planes(crop)).map_err(Error::Tower)
    }

    /// The embeddings of a crop at each of the model's rotations, end to end.
    pub fn embed_turns(&self, crop: &Picture) -> Result<Vec<f32>> {
        let input = &self.metadata.input;
        let embed = |&turn: &u32| self.embed(&input.turn(crop, turn));
        Ok(threads::TEACHING.map(&Vec::from_iter(0..input.rotations), embed)?.concat())
    }

    /// The probability that the main parts of two pictures are the same thing, or `None` for a picture without a part.
    pub fn compare(&self, pictures: [&Picture; 2], size: Size) -> Result<Option<f64>> {
        let [Some(a), Some(b)] = [self.main_part(pictures[0])?, self.main_part(pictures[1])?] else {
            return Ok(None);
        };
        // Each takes a turn as the view, so that the order of the pictures does not matter.
        let Metadata { head, calibration, .. } = &self.metadata;
        let logit = (head.logit(&a.upright(head), &b, size) + head.logit(&b.upright(head), &a, size)) / 2.0;
        Ok(Some(calibration.scale(size).score(logit)))
    }

    fn main_part(&self, picture: &Picture) -> Result<Option<Features>> {
        require_pixels(picture)?;
        let input = &self.metadata.input;
        let features = |part: &Region| Ok(Features::new(self.embed_turns(&input.crop(picture, part))?, part.diameter));
        input.parts(picture).first().map(features).transpose()
    }
}

pub(crate) fn require_pixels(picture: &Picture) -> Result<()> {
    if picture.is_empty() { Err(Error::NoPixels) } else { Ok(()) }
}
