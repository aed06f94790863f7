//! The routes. `openapi.json` describes each, and a test holds the two together.

mod backup;
mod belt;
mod classes;
mod close_look;
mod demo;
mod drawings;
mod events;
mod export;
mod history;
mod live;
mod metrics;
mod parts;
mod programs;
mod quality;
mod replay;
mod review;
mod runs;
mod station;
mod tuning;

use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, header},
    response::IntoResponse,
    routing,
    routing::MethodRouter,
};
pub use demo::DemoBelt;
pub use live::Button;

use super::{Console, Failure};
use crate::store::library::Library;

pub const SESSION: &str = "/api/v1/session";
/// Their bodies are files.
pub const UPLOADS: [&str; 2] = ["/api/v1/restore", "/api/v1/import"];
const HEAT_MAP_QUALITY: u8 = 90;
const DESCRIPTION: &str = include_str!("openapi.json");

type Reply<T> = Result<T, Failure>;
/// The header that names a change which can be undone.
type Undoable = Option<[(&'static str, i64); 1]>;

macro_rules! routes {
    ($($method:ident $path:expr => $handler:path,)*) => {
        vec![$((stringify!($method), $path, routing::$method($handler))),*]
    };
}

fn routes() -> Vec<(&'static str, &'static str, MethodRouter<Arc<Console>>)> {
    routes! {
        get "/api/v1/openapi.json" => describe,
        get "/api/v1/about" => station::about,
        post SESSION => station::log_in,
        delete SESSION => station::log_out,
        get "/api/v1/status" => station::status,
        get "/api/v1/events" => events::follow,
        get "/api/v1/scores" => station::scores,
        put "/api/v1/lock" => station::set_lock,
        get "/api/v1/changes" => station::changes,
        post "/api/v1/changes/{id}/undo" => station::undo,
        get "/api/v1/backup" => backup::backup,
        post UPLOADS[0] => backup::restore,
        get "/api/v1/export" => backup::export,
        post UPLOADS[1] => backup::import,
        get "/api/v1/live" => live::frame,
        get "/api/v1/live/picture" => live::picture,
        post "/api/v1/live/hold" => live::hold,
        get "/api/v1/parts/{id}/picture" => parts::picture,
        post "/api/v1/parts/{id}/hold" => parts::hold,
        put "/api/v1/demo" => demo::carry,
        post "/api/v1/teach" => live::teach,
        post "/api/v1/teach/forecast" => live::forecast,
        post "/api/v1/run" => runs::begin,
        delete "/api/v1/run" => runs::cancel,
        post "/api/v1/run/finish" => runs::finish,
        get "/api/v1/sign-off" => runs::sign_off,
        get "/api/v1/sign-off.html" => runs::sign_off_page,
        post "/api/v1/trigger" => live::trigger,
        put "/api/v1/button" => live::press,
        post "/api/v1/button/gesture" => live::gesture,
        patch "/api/v1/replay" => replay::change,
        post "/api/v1/replay/step" => replay::step,
        post "/api/v1/replay/rewind" => replay::rewind,
        get "/api/v1/classes" => classes::list,
        get "/api/v1/unsettled-classes" => classes::unsettled,
        get "/api/v1/deleted-classes" => classes::deleted,
        get "/api/v1/classes/{id}" => classes::show,
        patch "/api/v1/classes/{id}" => classes::rename,
        delete "/api/v1/classes/{id}" => classes::remove,
        put "/api/v1/classes/{id}/threshold" => classes::set_threshold,
        get "/api/v1/classes/{id}/views" => classes::views,
        get "/api/v1/views/{id}/picture" => classes::view_picture,
        delete "/api/v1/views/{id}" => classes::remove_view,
        patch "/api/v1/classes/{id}/close-look" => close_look::change,
        get "/api/v1/views/{id}/dabs" => drawings::dabs,
        put "/api/v1/views/{id}/dabs" => drawings::paint,
        get "/api/v1/views/{id}/drawings" => drawings::placed,
        get "/api/v1/classes/{id}/gauges" => drawings::gauges,
        post "/api/v1/classes/{id}/gauges" => drawings::set_gauge,
        delete "/api/v1/classes/{id}/gauges/{number}" => drawings::remove_gauge,
        put "/api/v1/classes/{id}/pick-point" => drawings::set_pick_point,
        get "/api/v1/classes/{id}/bad-parts" => close_look::bad_parts,
        post "/api/v1/classes/{id}/bad-parts" => close_look::add_bad_part,
        get "/api/v1/bad-parts/{id}/picture" => close_look::bad_part_picture,
        delete "/api/v1/bad-parts/{id}" => close_look::remove_bad_part,
        get "/api/v1/live/heat-maps/{id}" => close_look::live_heat_map,
        get "/api/v1/history/{id}/heat-map" => close_look::recorded_heat_map,
        get "/api/v1/programs" => programs::list,
        post "/api/v1/programs" => programs::create,
        patch "/api/v1/programs/{id}" => programs::change,
        delete "/api/v1/programs/{id}" => programs::remove,
        post "/api/v1/programs/{id}/switch" => programs::switch,
        delete "/api/v1/programs/{id}/belt" => belt::forget,
        post "/api/v1/belt/learning" => belt::start_learning,
        delete "/api/v1/belt/learning" => belt::cancel_learning,
        post "/api/v1/belt/learning/finish" => belt::finish_learning,
        get "/api/v1/marks" => belt::marks,
        get "/api/v1/marks/{id}/picture" => belt::mark_picture,
        delete "/api/v1/marks/{id}" => belt::remove_mark,
        post "/api/v1/calibrate" => tuning::calibrate,
        post "/api/v1/calibrate/undo" => tuning::undo_calibration,
        post "/api/v1/rescale" => tuning::rescale,
        post "/api/v1/rescale/undo" => tuning::undo_rescale,
        post "/api/v1/rescale/wrong-parts" => tuning::dismiss_sizes,
        put "/api/v1/scale" => tuning::set_scale,
        post "/api/v1/scale/chessboard" => tuning::read_chessboard,
        get "/api/v1/chessboard.svg" => tuning::chessboard,
        get "/api/v1/robot" => tuning::robot,
        put "/api/v1/robot/points" => tuning::set_robot_points,
        get "/api/v1/history" => history::list,
        get "/api/v1/history/{id}/picture" => history::picture,
        get "/api/v1/history/{id}/frame" => history::frame,
        post "/api/v1/history/{id}/review" => review::answer_one,
        get "/api/v1/history/{id}/forecast" => review::forecast,
        get "/api/v1/review" => review::backlog,
        post "/api/v1/review" => review::answer,
        get "/api/v1/answers" => review::answers,
        post "/api/v1/review/undo" => review::undo,
        put "/api/v1/lot" => quality::set_lot,
        get "/api/v1/lots" => quality::lots,
        post "/api/v1/counts/reset" => quality::reset_counts,
        get "/api/v1/report" => quality::figures,
        get "/api/v1/report.html" => quality::page,
        get "/api/v1/history.csv" => quality::csv,
        get "/api/v1/reviewed.zip" => export::reviewed,
        get "/metrics" => metrics::metrics,
    }
}

pub fn router() -> Router<Arc<Console>> {
    routes().into_iter().fold(Router::new(), |router, (_, path, handler)| router.route(path, handler))
}

async fn describe() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], DESCRIPTION)
}

fn undoable(change: Option<i64>) -> Undoable {
    change.map(|id| [("twinsight-change", id)])
}

/// Changes the library, and names the change beside the answer.
async fn edit<T: Send + 'static>(
    console: &Console,
    edit: impl FnOnce(&mut Library) -> crate::base::Result<T> + Send + 'static,
) -> Reply<(Undoable, T)> {
    let noting = |library: &mut Library| {
        let (before, answer) = (library.last_undoable(), edit(library)?);
        Ok((undoable(library.last_undoable().filter(|&id| Some(id) != before)), answer))
    };
    console.ask(move |station| station.edit(noting)).await
}

/// The same for a change that has nothing to say.
async fn edit_quietly(
    console: &Console,
    change: impl FnOnce(&mut Library) -> crate::base::Result<()> + Send + 'static,
) -> Reply<(Undoable, StatusCode)> {
    edit(console, |library| change(library).map(|()| StatusCode::NO_CONTENT)).await
}

fn jpeg(bytes: impl IntoResponse) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "image/jpeg")], bytes)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::{Value, json};

    use super::*;
    use crate::base::{Cause, Rejection, Verdict, Withheld};

    #[test]
    fn the_description_has_every_verdict_and_every_reason() {
        let schemas = &serde_json::from_str::<Value>(DESCRIPTION).unwrap()["components"]["schemas"];
        let reasons = json!(Vec::from_iter(Rejection::ALL.iter().map(Some).chain([None])));
        assert_eq!(schemas["Verdict"]["enum"], json!(Verdict::ALL));
        assert_eq!(schemas["Withheld"]["enum"], json!(Withheld::ALL));
        assert_eq!(schemas["Cause"]["enum"], json!(Vec::from_iter(Cause::ALL.iter().map(Some).chain([None]))));
        for name in ["Inspection", "Record"] {
            assert_eq!(schemas[name]["properties"]["reason"]["enum"], reasons);
        }
    }

    #[test]
    fn the_description_and_the_manual_have_every_route_and_the_description_no_other() {
        let description: Value = serde_json::from_str(DESCRIPTION).unwrap();
        let paths = description["paths"].as_object().unwrap().iter();
        let described: BTreeSet<_> = paths
            .flat_map(|(path, item)| item.as_object().unwrap().keys().map(|method| (method.as_str(), path.as_str())))
            .filter(|(method, _)| *method != "parameters")
            .collect();
        let served: BTreeSet<_> = routes().into_iter().map(|(method, path, _)| (method, path)).collect();
        assert_eq!(Vec::from_iter(described.symmetric_difference(&served)), [] as [&(&str, &str); 0]);
        let manual = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/api.md"));
        for (method, path) in served {
            let entry = format!("`{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1/"));
            assert!(["`", "?"].iter().any(|end| manual.contains(&format!("{entry}{end}"))), "{entry}");
        }
    }
}
