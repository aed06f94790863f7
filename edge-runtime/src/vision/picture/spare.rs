//! The buffers of past frames, so that a running station allocates none.

use std::{collections::VecDeque, sync::Mutex};

use crate::base::threads::lock;

/// A verdict frees up to three frames at once.
const MAX_SPARES: usize = 4;
/// Room for a 4K frame. Anything larger is a still.
const MAX_BYTES: usize = 32 << 20;

static SPARES: Mutex<VecDeque<Vec<u8>>> = Mutex::new(VecDeque::new());

/// An empty buffer, with room for so many bytes.
pub(crate) fn take(length: usize) -> Vec<u8> {
    let mut spares = lock(&SPARES);
    // The latest is the likeliest to be in the cache.
    let spare = spares.iter().position(|spare| spare.len() == length).and_then(|place| spares.remove(place));
    drop(spares);
    let mut buffer = spare.unwrap_or_else(|| Vec::with_capacity(length));
    buffer.clear();
    buffer
}

pub(crate) fn give_back(buffer: Vec<u8>) {
    if buffer.capacity() <= MAX_BYTES {
        let mut spares = lock(&SPARES);
        spares.push_front(buffer);
        spares.truncate(MAX_SPARES);
    }
}
