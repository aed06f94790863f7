//! The points that tie the picture to a robot's frame.

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, Logged, Undoing, samples, undo::changed_since};
use crate::{
    base::{Error, Result, RobotFrame, RobotPoint},
    store::database::Abort,
};

const MAX_POINTS: usize = 50;
/// What the PLC's registers hold in hundredths, with room to spare.
const FARTHEST: f64 = 1e6;
const SELECT: &str = "SELECT robot, robot_after FROM station";

/// The points as JSON, and the last rescale when they were set.
pub(super) type Stored = (Option<String>, i64);

/// A robot's points, and how well one frame fits them.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Robot {
    /// In the order that they were added in.
    pub points: Vec<RobotPoint>,
    /// For each, how far the frame puts it from where the robot touched it. `None` while they give no frame.
    pub residuals: Option<Vec<f64>>,
}

impl Library {
    /// A rescale voids the points, for the camera has moved.
    pub fn robot(&self) -> Result<Robot> {
        let (points, frame) = (self.robot_points()?, self.robot_frame()?);
        Ok(Robot { residuals: frame.map(|frame| points.iter().map(|point| frame.residual(point)).collect()), points })
    }

    pub(crate) fn robot_frame(&self) -> Result<Option<RobotFrame>> {
        Ok(RobotFrame::fit(&self.robot_points()?, self.scale()?))
    }

    pub(super) fn robot_points(&self) -> Result<Vec<RobotPoint>> {
        let sql = "SELECT robot FROM station WHERE robot NOT NULL AND NOT EXISTS (SELECT 1 FROM rescales WHERE id > robot_after)";
        let json: Option<String> = self.database.row(sql, [], |row| row.get(0))?;
        let points =
            serde_json::from_str(json.as_deref().unwrap_or("[]")).ok().filter(|points: &Vec<_>| check(points).is_ok());
        points.ok_or_else(|| self.database.damage("the robot's points cannot be read"))
    }

    /// Replaces them.
    pub fn set_robot_points(&mut self, points: &[RobotPoint]) -> Result<()> {
        check(points)?;
        if !RobotFrame::is_plausible(points, self.scale()?) {
            let reason = "these points cannot all be right, since they lie otherwise for the robot than in the picture; \
                          check the numbers of this one, and then of the earlier ones";
            return Err(Error::Refused(reason.to_owned()));
        }
        self.edit(|change| {
            let old = change.query_row(SELECT, [], |row| row.try_into())?;
            let new = store(change, points)?;
            change.log_undoable("set-robot", "", &format!("points: {}", points.len()), &Undoing::Robot { old, new })?;
            Ok(())
        })
    }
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

pub(super) fn store(change: &Logged, points: &[RobotPoint]) -> rusqlite::Result<Stored> {
    let new = ((!points.is_empty()).then(|| serde_json::json!(points).to_string()), samples::last_rescale(change)?);
    write(change, &new).map(|()| new)
}

fn write(change: &Logged, (points, after): &Stored) -> rusqlite::Result<()> {
    change.execute("UPDATE station SET robot = ?, robot_after = ?", params![points, after]).map(drop)
}

pub(super) fn revert(change: &Logged, old: &Stored, new: &Stored) -> Result<(), Abort> {
    if change.query_row(SELECT, [], |row| Stored::try_from(row))? != *new {
        return Err(changed_since("the robot's frame").into());
    }
    write(change, old)?;
    Ok(change.log("set-robot", "", "")?)
}
