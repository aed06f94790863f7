//! Every route, with the name and the summary that it has in the description.

use super::{
    SESSION, UPLOADS, backup, belt, classes, close_look, demo, description, description::Route, drawings, events,
    export, history, live, metrics, parts, programs, quality, replay, review, runs, station, tuning,
};

macro_rules! routes {
    ($(#[doc = $summary:literal] $name:ident: $method:ident $path:expr => $handler:path,)*) => {
        vec![$(Route::new([stringify!($name), stringify!($method), $path, $summary], axum::routing::$method, $handler)),*]
    };
}

pub(super) fn all() -> Vec<Route> {
    routes! {
        /// This description
        describe: get "/api/v1/openapi.json" => description::describe,
        /// What does not change while the station runs
        getAbout: get "/api/v1/about" => station::about,
        /// Sets a cookie that stands in for the password
        logIn: post SESSION => station::log_in,
        /// Ends the cookie's session
        logOut: delete SESSION => station::log_out,
        /// The present state
        getStatus: get "/api/v1/status" => station::status,
        /// Server-sent events; the data of each is an Event
        followEvents: get "/api/v1/events" => events::follow,
        /// The last 1,000 scores since the start, oldest first
        listScores: get "/api/v1/scores" => station::scores,
        /// Sets the stored switch that locks teaching. Unlocking is refused while the key or the settings file locks
        setLock: put "/api/v1/lock" => station::set_lock,
        /// The library's log, newest first
        listChanges: get "/api/v1/changes" => station::changes,
        /// Takes a change back. The header Twinsight-Change of a change's answer gives its id
        undoChange: post "/api/v1/changes/{id}/undo" => station::undo,
        /// The library, the settings without their secrets, and the model, as one file
        backUp: get "/api/v1/backup" => backup::backup,
        /// Replaces the library with a backup of up to 512 MiB; a bad one changes nothing
        restore: post UPLOADS[0] => backup::restore,
        /// Classes with their samples and gauges, as one file for other stations
        exportClasses: get "/api/v1/export" => backup::export,
        /// Takes classes from an export or a backup, in place of those with their names
        importClasses: post UPLOADS[1] => backup::import,
        /// The latest frame and its parts
        getFrame: get "/api/v1/live" => live::frame,
        /// The latest frame alone
        getPicture: get "/api/v1/live/picture" => live::picture,
        /// Keeps a frame that was just served for ten minutes, or until four others are held
        holdFrame: post "/api/v1/live/hold" => live::hold,
        /// A small picture of one of the latest parts, by its part_id. From 6 to 24 are kept
        getPartPicture: get "/api/v1/parts/{id}/picture" => parts::picture,
        /// Holds one of the latest parts as a frame is held, so that it can be taught or called bad
        holdPart: post "/api/v1/parts/{id}/hold" => parts::hold,
        /// Has the demo's belt carry one kind of part, or with null a mixed load
        loadDemoBelt: put "/api/v1/demo" => demo::carry,
        /// Teaches a part of a frame that was just served, or is held
        teach: post "/api/v1/teach" => live::teach,
        /// How a part of a frame stands to a class, or to the library if it is to be a new one
        forecastTeaching: post "/api/v1/teach/forecast" => live::forecast,
        /// Begins a run of parts, which lapses after half an hour
        beginRun: post "/api/v1/run" => runs::begin,
        /// Ends any run, and keeps nothing of it
        cancelRun: delete "/api/v1/run" => runs::cancel,
        /// Teaches or counts the run's parts. After a refusal the run goes on
        finishRun: post "/api/v1/run/finish" => runs::finish,
        /// Each class's expected false rejects, nearest rival and challenge
        getSignOff: get "/api/v1/sign-off" => runs::sign_off,
        /// The sign-off as a page that prints
        getSignOffPage: get "/api/v1/sign-off.html" => runs::sign_off_page,
        /// Asks for a verdict, whose event will carry this number; refused in picture mode
        trigger: post "/api/v1/trigger" => live::trigger,
        /// Stands in for the button; a press ends after 2 s unless it is sent again
        setButton: put "/api/v1/button" => live::press,
        /// Stands in for the button, with gestures that the client has told apart
        sendGesture: post "/api/v1/button/gesture" => live::gesture,
        /// Pauses or plays a recording that is replayed, and chooses whether it loops
        changeReplay: patch "/api/v1/replay" => replay::change,
        /// Pauses the replay, and shows its next frame
        stepReplay: post "/api/v1/replay/step" => replay::step,
        /// Goes back to the replay's first frame
        rewindReplay: post "/api/v1/replay/rewind" => replay::rewind,
        /// Every class, oldest first
        listClasses: get "/api/v1/classes" => classes::list,
        /// The classes that have not settled, and so let most damage pass
        listUnsettledClasses: get "/api/v1/unsettled-classes" => classes::unsettled,
        /// The deletions of classes that can still be undone, newest first
        listDeletedClasses: get "/api/v1/deleted-classes" => classes::deleted,
        /// A class, and the other class that is most like it
        getClass: get "/api/v1/classes/{id}" => classes::show,
        /// Renames a class
        renameClass: patch "/api/v1/classes/{id}" => classes::rename,
        /// Removes a class and its views
        removeClass: delete "/api/v1/classes/{id}" => classes::remove,
        /// Gives a class its own threshold, or with null takes it away
        setClassThreshold: put "/api/v1/classes/{id}/threshold" => classes::set_threshold,
        /// A class's views, oldest first
        listViews: get "/api/v1/classes/{id}/views" => classes::views,
        /// A view's close-up
        getViewPicture: get "/api/v1/views/{id}/picture" => classes::view_picture,
        /// Removes a view, unless it is its class's last
        removeView: delete "/api/v1/views/{id}" => classes::remove_view,
        /// Changes how closely a class's parts are looked at
        changeCloseLook: patch "/api/v1/classes/{id}/close-look" => close_look::change,
        /// The painted areas of a view's pose, as they lie on that view
        getDabs: get "/api/v1/views/{id}/dabs" => drawings::dabs,
        /// Replaces the painted areas of a view's pose
        paint: put "/api/v1/views/{id}/dabs" => drawings::paint,
        /// The gauges and the pick point, as they lie on a view
        getDrawings: get "/api/v1/views/{id}/drawings" => drawings::placed,
        /// A class's gauges, and what its stored parts measure
        getGauges: get "/api/v1/classes/{id}/gauges" => drawings::gauges,
        /// Draws a gauge in the place of any of its name. Without a view and a shape, only its limits change
        setGauge: post "/api/v1/classes/{id}/gauges" => drawings::set_gauge,
        /// Removes a gauge
        removeGauge: delete "/api/v1/classes/{id}/gauges/{number}" => drawings::remove_gauge,
        /// Says where a robot takes the parts that lie as this view does
        setPickPoint: put "/api/v1/classes/{id}/pick-point" => drawings::set_pick_point,
        /// A class's bad parts, oldest first
        listBadParts: get "/api/v1/classes/{id}/bad-parts" => close_look::bad_parts,
        /// Keeps a pictured part as a bad one, and tightens the limit if that costs no view
        addBadPart: post "/api/v1/classes/{id}/bad-parts" => close_look::add_bad_part,
        /// A bad part's close-up
        getBadPartPicture: get "/api/v1/bad-parts/{id}/picture" => close_look::bad_part_picture,
        /// Forgets a bad part
        removeBadPart: delete "/api/v1/bad-parts/{id}" => close_look::remove_bad_part,
        /// The heat map of one of the last eight rejects, by its verdict's number
        getLiveHeatMap: get "/api/v1/live/heat-maps/{id}" => close_look::live_heat_map,
        /// A record's heat map, beside its nearest view
        getHeatMap: get "/api/v1/history/{id}/heat-map" => close_look::recorded_heat_map,
        /// Every program
        listPrograms: get "/api/v1/programs" => programs::list,
        /// Makes a program
        createProgram: post "/api/v1/programs" => programs::create,
        /// Changes what is given and keeps the rest, within tuning too
        changeProgram: patch "/api/v1/programs/{id}" => programs::change,
        /// Removes a program that is neither active nor program 0
        removeProgram: delete "/api/v1/programs/{id}" => programs::remove,
        /// Makes a program the active one, even while teaching is locked
        switchProgram: post "/api/v1/programs/{id}/switch" => programs::switch,
        /// Forgets the belt that was learnt in a program
        forgetBelt: delete "/api/v1/programs/{id}/belt" => belt::forget,
        /// Begins to learn the empty belt for the active program. Nothing passes meanwhile
        startLearningBelt: post "/api/v1/belt/learning" => belt::start_learning,
        /// Ends learning, and stores nothing
        cancelLearningBelt: delete "/api/v1/belt/learning" => belt::cancel_learning,
        /// Ends learning, and stores the belt unless something like a class was on it
        finishLearningBelt: post "/api/v1/belt/learning/finish" => belt::finish_learning,
        /// The marks that reviews have called no parts, oldest first
        listMarks: get "/api/v1/marks" => belt::marks,
        /// A mark's close-up
        getMarkPicture: get "/api/v1/marks/{id}/picture" => belt::mark_picture,
        /// Has things like a mark judged again
        removeMark: delete "/api/v1/marks/{id}" => belt::remove_mark,
        /// Sets the threshold from the views, for a share of strangers passed
        calibrate: post "/api/v1/calibrate" => tuning::calibrate,
        /// Takes back the last calibration
        undoCalibration: post "/api/v1/calibrate/undo" => tuning::undo_calibration,
        /// Corrects the older views' sizes from a known part in a frame that was just served, or is held
        rescale: post "/api/v1/rescale" => tuning::rescale,
        /// Takes back the last rescale
        undoRescale: post "/api/v1/rescale/undo" => tuning::undo_rescale,
        /// Ends the fault sizes-changed: the camera has not moved, and those parts were wrong
        sayWrongParts: post "/api/v1/rescale/wrong-parts" => tuning::dismiss_sizes,
        /// Sets the scale for measures in millimetres, or with null clears it
        setScale: put "/api/v1/scale" => tuning::set_scale,
        /// Sets the scale, the lens and the slant from a chessboard in the latest frame
        readChessboard: post "/api/v1/scale/chessboard" => tuning::read_chessboard,
        /// A chessboard to print
        getChessboard: get "/api/v1/chessboard.svg" => tuning::chessboard,
        /// The points of the robot's frame, and how far it misses each
        getRobot: get "/api/v1/robot" => tuning::robot,
        /// Replaces the points of the robot's frame
        setRobotPoints: put "/api/v1/robot/points" => tuning::set_robot_points,
        /// Verdicts, newest first
        listRecords: get "/api/v1/history" => history::list,
        /// A verdict's close-up of its part
        getRecordPicture: get "/api/v1/history/{id}/picture" => history::picture,
        /// A reject's whole frame, if history.keep_frames is set
        getRecordFrame: get "/api/v1/history/{id}/frame" => history::frame,
        /// Teaches a verdict's picture, or answers null after confirming the verdict or marking it as no part
        review: post "/api/v1/history/{id}/review" => review::answer_one,
        /// How a verdict's picture stands to a class, or to the library
        forecastReview: get "/api/v1/history/{id}/forecast" => review::forecast,
        /// The newest 200 pictures that wait for review, in groups that look alike
        getBacklog: get "/api/v1/review" => review::backlog,
        /// Says the same of several pictures that wait, and gives the views that were taught
        reviewAll: post "/api/v1/review" => review::answer,
        /// The latest answers of Review, newest first, each as the list of its records
        getAnswers: get "/api/v1/answers" => review::answers,
        /// Takes back the whole answers that these records belong to, and what those taught
        undoReviews: post "/api/v1/review/undo" => review::undo,
        /// Begins a lot, or with null ends it
        setLot: put "/api/v1/lot" => quality::set_lot,
        /// The latest 100 lots in the history
        listLots: get "/api/v1/lots" => quality::lots,
        /// Begins the status's counts again from 0
        resetCounts: post "/api/v1/counts/reset" => quality::reset_counts,
        /// The figures of a range of time or a lot
        getReport: get "/api/v1/report" => quality::figures,
        /// The report as a page that prints
        getReportPage: get "/api/v1/report.html" => quality::page,
        /// The verdicts, newest first
        exportHistory: get "/api/v1/history.csv" => quality::csv,
        /// The newest 512 MiB of reviewed pictures, in class folders
        exportReviewed: get "/api/v1/reviewed.zip" => export::reviewed,
        /// The counters, for Prometheus
        getMetrics: get "/metrics" => metrics::metrics,
    }
}
