//! What several commands say of a library.

use edge_runtime::{Library, interfaces::output::count};
use tracing::info;

pub fn contents(library: &Library) -> edge_runtime::Result<String> {
    let classes = library.classes()?;
    let views = classes.iter().map(|class| class.views as usize).sum();
    Ok(format!("{} of {}", count(views, "view"), count(classes.len(), "class")))
}

pub fn tell_undo(library: &Library, effect: &str) {
    if let Some(change) = library.last_undoable() {
        info!("`edge-runtime undo {change} --data {:?}` {effect}", library.folder());
    }
}
