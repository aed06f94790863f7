//! The console's files, built into the program. They hold no data, so they need no login.

use std::sync::Arc;

use axum::{Router, http::header, routing::get};

use super::Console;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[("/", include_str!("index.html")), $((concat!("/", $name), include_str!($name))),*] };
}

const FILES: &[(&str, &str)] = files![
    "icon.svg",
    "base.css",
    "pages.css",
    "report.css",
    "aid.js",
    "answered.js",
    "api.js",
    "bad.js",
    "banner.js",
    "belt.js",
    "calibrate.js",
    "class-limits.js",
    "classes.js",
    "demo.js",
    "dialog.js",
    "dom.js",
    "easel.js",
    "feed.js",
    "gauges.js",
    "latest.js",
    "limits.js",
    "live.js",
    "lot.js",
    "main.js",
    "masks.js",
    "paint.js",
    "panel.js",
    "picture.js",
    "programs.js",
    "record.js",
    "region.js",
    "replay.js",
    "report.js",
    "review.js",
    "robot.js",
    "run.js",
    "scale.js",
    "sign-off.js",
    "sizes.js",
    "station.js",
    "teach.js",
    "threshold.js",
    "tune.js",
    "undo.js",
    "words.js",
];

pub fn is_served(path: &str) -> bool {
    FILES.iter().any(|file| file.0 == path)
}

pub fn router() -> Router<Arc<Console>> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, media_type)], text)))
    })
}
