//! Learning the empty belt: its picture, its noise, and the marks that come round on it.

use serde::{Deserialize, Serialize};

use super::Mark;
use crate::vision::find::Backdrop;

const FORMAT_VERSION: u32 = 1;
/// The noise of a place cannot be told from fewer frames.
const MIN_FRAMES: u32 = 15;
/// Each mark could hide a stranger that matches it, and is compared with everything that is found.
const MAX_MARKS: usize = 64;

/// An empty belt, as it is kept in the library. It is stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LearntBelt {
    version: u32,
    /// The region of interest that it was learnt with.
    view: [u32; 4],
    backdrop: Backdrop,
    marks: Vec<Mark>,
}

impl LearntBelt {
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a belt is plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let unreadable = |error: serde_json::Error| format!("the learnt belt is damaged: {error}");
        match serde_json::from_slice(bytes).map_err(unreadable)? {
            Versioned { version: FORMAT_VERSION } => serde_json::from_slice(bytes).map_err(unreadable),
            Versioned { version } => Err(format!("the learnt belt has version {version}; upgrade edge-runtime")),
        }
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub(super) fn backdrop_for(&self, view: [u32; 4]) -> Option<Backdrop> {
        (self.view == view).then(|| self.backdrop.clone())
    }
}

#[derive(Default)]
pub(super) struct Learning {
    frames: u32,
    pub marks: Vec<Mark>,
}

impl Learning {
    pub fn count_frame(&mut self) {
        self.frames = self.frames.saturating_add(1);
    }

    pub fn remember(&mut self, mark: &Mark) {
        if self.marks.len() <= MAX_MARKS && !self.marks.iter().any(|known| known.is_like(mark)) {
            self.marks.push(mark.clone());
        }
    }

    pub fn finish(self, (view, backdrop): ([u32; 4], Backdrop)) -> Result<LearntBelt, String> {
        if self.frames < MIN_FRAMES {
            return Err(format!("only {} frames were seen, and at least {MIN_FRAMES} are needed", self.frames));
        }
        if self.marks.len() > MAX_MARKS {
            return Err(format!("over {MAX_MARKS} different things came by; take the parts off, or clean the belt"));
        }
        Ok(LearntBelt { version: FORMAT_VERSION, view, backdrop, marks: self.marks })
    }
}
