//! What people have said of the history's pictures.

use rusqlite::params;

use super::{BAD, History, NOT_A_PART, Record, no_picture};
use crate::{
    base::{Error, Result},
    store::library::{Addition, View},
    vision::watch::Mark,
};

/// What became of one picture.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reviewed {
    pub review: &'static str,
    pub class_id: Option<i64>,
    /// What it taught, or what another picture of its group taught for it.
    pub addition: Option<Addition>,
    /// The id of the change, if a run has taught it.
    pub run: Option<i64>,
    /// The id of a record whose answer this belongs to. Without one, it is a new answer.
    pub joins: Option<i64>,
}

impl History {
    /// How many pictures nobody has reviewed.
    pub fn unreviewed(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM pictures CROSS JOIN verdicts ON verdict_id = id WHERE review IS NULL";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    /// A record, whose picture may have gone.
    pub(crate) fn record(&self, id: i64) -> Result<Record> {
        let found = self.select("verdicts LEFT JOIN pictures ON verdict_id = id WHERE id = ?", [id])?.pop();
        found.ok_or(Error::NoSuchId { noun: "verdict", id })
    }

    /// A record's picture as a view, unless it has been taught already.
    pub(crate) fn untaught_view(&self, id: i64) -> Result<View> {
        self.untaught_picture(id).map(View::reduced)
    }

    /// The same as it was kept. That of a run's part has the source's resolution.
    pub(crate) fn untaught_picture(&self, id: i64) -> Result<View> {
        let database = self.database(id)?;
        let sql = format!(
            "SELECT {}, review_class FROM pictures JOIN verdicts ON id = verdict_id WHERE id = ?",
            View::COLUMNS
        );
        match database.row(&sql, [id], |row| Ok((View::read(row)?, row.get::<_, Option<i64>>("review_class")?)))? {
            None => Err(no_picture(id)),
            Some((_, Some(_))) => Err(Error::Refused(format!("the picture of verdict {id} has been taught already"))),
            Some((view, None)) => view.map_err(|fault| database.fault(format!("picture {id} is damaged: {fault}"))),
        }
    }

    /// How the finder would know a record's part again, unless it has been marked as no part already.
    pub(crate) fn belt_mark(&self, id: i64) -> Result<Mark> {
        let database = self.database(id)?;
        let sql = "SELECT belt_mark, review FROM pictures JOIN verdicts ON id = verdict_id WHERE id = ?";
        let refuse = |reason: &str| Err(Error::Refused(format!("verdict {id} {reason}")));
        match database.tuple::<(Option<String>, Option<String>)>(sql, [id])?.ok_or(no_picture(id))? {
            (_, Some(review)) if review == NOT_A_PART => refuse("has been marked as no part already"),
            (None, _) => refuse("keeps nothing to know its part again by; mark a newer one"),
            (Some(json), _) => serde_json::from_str(&json).map_err(|error| database.damage(error)),
        }
    }

    /// Stores the same of all these records, or with `None` has them wait for review again.
    pub(crate) fn mark_reviewed(&mut self, ids: &[i64], reviewed: Option<Reviewed>) -> Result<()> {
        let Some(&first) = ids.first() else { return Ok(()) };
        let database = self.database.as_mut().ok_or(no_picture(first))?;
        let sql = "UPDATE verdicts SET review = ?, review_class = ?, review_addition = ?, review_mark = ?,
                   review_run = ?, answer = ? WHERE id = ?";
        let (review, class) = (reviewed.map(|each| each.review), reviewed.and_then(|each| each.class_id));
        let (addition, mark) = reviewed.and_then(|each| each.addition).map(columns).unzip();
        database.regain_writing()?;
        database.write(|| {
            let next = "SELECT coalesce((SELECT answer FROM verdicts WHERE id = ?),
                                        (SELECT max(answer) + 1 FROM verdicts WHERE answer NOT NULL), 1)";
            let answer: Option<i64> = reviewed.map(|each| database.value(next, [each.joins])).transpose()?.flatten();
            let run = reviewed.and_then(|each| each.run);
            for id in ids {
                database.execute(sql, params![review, class, addition, mark.flatten(), run, answer, id])?;
            }
            Ok(())
        })
    }

    /// The records of one answer, oldest first.
    pub(crate) fn answered_by(&self, answer: i64) -> Result<Vec<Record>> {
        self.select("verdicts LEFT JOIN pictures ON verdict_id = id WHERE answer = ? ORDER BY id", [answer])
    }

    /// The latest answers that still have a picture, newest first.
    pub(crate) fn answers(&self, limit: u32) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT answer FROM pictures CROSS JOIN verdicts ON verdict_id = id WHERE answer NOT NULL
                   ORDER BY answer DESC LIMIT ?";
        self.values(sql, [limit])
    }

    /// The ids of the pictures whose review rests on an addition.
    pub(crate) fn resting_on(&self, addition: Addition) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM pictures CROSS JOIN verdicts ON verdict_id = id
                   WHERE review_addition = ? AND review_mark IS ? AND (review = ?) = ?";
        let (id, mark) = columns(addition);
        self.values(sql, params![id, mark, BAD, matches!(addition, Addition::BadPart(_))])
    }
}

/// `review_addition` and `review_mark`.
fn columns(addition: Addition) -> (i64, Option<i64>) {
    match addition {
        Addition::View { id, class_mark } => (id, Some(class_mark)),
        Addition::Mark(id) | Addition::BadPart(id) => (id, None),
    }
}
