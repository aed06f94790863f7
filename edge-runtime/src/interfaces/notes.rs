//! Telling of trouble that the network may repeat without end.

use std::{collections::BTreeSet, thread};

use crate::interfaces::output::note;

const MAX_LINES: usize = 32;

/// Prints each line once, and only so many, so that no peer can flood the log.
#[derive(Default)]
pub struct Notes {
    told: BTreeSet<String>,
}

impl Notes {
    pub fn tell_once(&mut self, line: String) {
        if self.told.len() < MAX_LINES && self.told.insert(line.clone()) {
            // Standard error may be stalled, and the interfaces share one thread.
            thread::Builder::new().spawn(move || note(line)).ok();
        }
    }
}
