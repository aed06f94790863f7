//! The points that tie the picture to a robot's frame.

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, Logged, Undoing, samples, scale, undo::changed_since};
use crate::base::{Error, Result, RobotFrame, RobotPoint};

const MAX_POINTS: usize = 50;
/// What the PLC's registers hold in hundredths, with room to spare.
const FARTHEST: f64 = 1e6;
const SELECT: &str = "SELECT robot, robot_after FROM station";

/// The points as JSON, and the last rescale when they were set.
pub(super) type Stored = (Option<String>, i64);

/// A robot's points, and how well one frame fits them.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Robot {
    /// In the order that they were added in.
    pub points: Vec<RobotPoint>,
    /// For each, how far the frame puts it from where the robot touched it. `None` while they give no frame.
    pub residuals: Option<Vec<f64>>,
}

/// A rescale voids the points, for the camera has moved.
pub fn read(library: &Library) -> Result<Robot> {
    let (points, frame) = (points(library)?, frame(library)?);
    Ok(Robot { residuals: frame.map(|frame| points.iter().map(|point| frame.residual(point)).collect()), points })
}

pub(crate) fn frame(library: &Library) -> Result<Option<RobotFrame>> {
    Ok(RobotFrame::fit(&points(library)?, scale::in_force(library)?))
}

pub(super) fn points(library: &Library) -> Result<Vec<RobotPoint>> {
    let sql =
        "SELECT robot FROM station WHERE robot NOT NULL AND NOT EXISTS (SELECT 1 FROM rescales WHERE id > robot_after)";
    let json: Option<String> = library.database.value(sql, [])?;
    let points =
        serde_json::from_str(json.as_deref().unwrap_or("[]")).ok().filter(|points: &Vec<_>| check(points).is_ok());
    points.ok_or_else(|| library.database.damage("the robot's points cannot be read"))
}

/// Replaces them.
pub fn set_points(library: &mut Library, points: &[RobotPoint]) -> Result<()> {
    check(points)?;
    if !RobotFrame::is_plausible(points, scale::in_force(library)?) {
        let reason = "these points cannot all be right, since they lie otherwise for the robot than in the picture; \
                      check the numbers of this one, and then of the earlier ones";
        return Err(Error::Refused(reason.to_owned()));
    }
    library.edit(|change| {
        let old = change.only(SELECT, [])?;
        let new = store(change, points)?;
        change.log_undoable("set-robot", "", &format!("points: {}", points.len()), &Undoing::Robot { old, new })?;
        Ok(())
    })
}

fn check(points: &[RobotPoint]) -> Result<()> {
    let reason = if points.len() > MAX_POINTS {
        format!("there are {} points, and a robot's frame takes {MAX_POINTS}", points.len())
    } else if !points.iter().flat_map(|point| [point.pixel, point.robot]).flatten().all(|value| value.abs() < FARTHEST)
    {
        "a point's coordinates must be within a million of 0".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::Refused(reason))
}

pub(super) fn store(change: &Logged, points: &[RobotPoint]) -> Result<Stored> {
    let new = ((!points.is_empty()).then(|| serde_json::json!(points).to_string()), samples::last_rescale(change)?);
    write(change, &new).map(|()| new)
}

fn write(change: &Logged, (points, after): &Stored) -> Result<()> {
    change.execute("UPDATE station SET robot = ?, robot_after = ?", params![points, after]).map(drop)
}

pub(super) fn revert(change: &Logged, old: &Stored, new: &Stored) -> Result<()> {
    if change.only::<Stored>(SELECT, [])? != *new {
        return Err(changed_since("the robot's frame"));
    }
    write(change, old)?;
    change.log("set-robot", "", "")
}
