//! The console's files, built into the program. They hold no data, so they need no login.

use std::sync::Arc;

use axum::{Router, http::header, routing::get};
use include_dir::{Dir, include_dir};

use super::Console;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/interfaces/console/page");

/// Each file's path in the console, its media type and its contents.
fn files() -> impl Iterator<Item = (String, &'static str, &'static [u8])> {
    FOLDER.files().filter_map(|file| {
        let name = file.path().to_str()?;
        let (path, media_type) = match name.rsplit_once('.')? {
            ("index", "html") => ("", "text/html; charset=utf-8"),
            (_, "js") => (name, "text/javascript; charset=utf-8"),
            (_, "css") => (name, "text/css; charset=utf-8"),
            (_, "svg") => (name, "image/svg+xml"),
            _ => return None,
        };
        Some((format!("/{path}"), media_type, file.contents()))
    })
}

pub fn is_served(path: &str) -> bool {
    files().any(|file| file.0 == path)
}

pub fn router() -> Router<Arc<Console>> {
    files().fold(Router::new(), |router, (path, media_type, contents)| {
        router.route(&path, get(([(header::CONTENT_TYPE, media_type)], contents)))
    })
}
