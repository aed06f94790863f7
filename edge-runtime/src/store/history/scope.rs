//! The verdicts of a range of time, or of a lot.

use std::ops::Range;

use rusqlite::params;

use super::{History, Record};
use crate::base::Result;

/// Short reads let a running station write in between.
const PAGE: u32 = 1000;

/// Which verdicts a report or an export covers. By default, all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Those from this time on, in milliseconds since 1970.
    pub from: Option<i64>,
    /// Those before this time.
    pub to: Option<i64>,
    /// Those of this lot.
    pub lot: Option<String>,
}

/// A place among a scope's verdicts, which are read newest first. Those that come meanwhile are left out.
#[derive(Debug, Clone)]
pub struct Reading {
    scope: Scope,
    /// The ids that are still to be looked through.
    ids: Range<i64>,
    times: Option<Range<i64>>,
}

impl Reading {
    /// From the earliest of the verdicts to just after the latest, if there are any.
    pub fn times(&self) -> Option<Range<i64>> {
        self.times.clone()
    }
}

impl History {
    /// Finds a scope's verdicts, for [`Self::next_page`].
    pub fn begin_reading(&self, scope: &Scope) -> Result<Reading> {
        let mut reading = Reading { scope: scope.clone(), ids: 0..0, times: None };
        let Some(database) = &self.database else { return Ok(reading) };
        let of_lot = if scope.lot.is_some() { "lot = ?3" } else { "?3 IS NULL" };
        let sql = format!(
            "SELECT min(id), max(id) + 1, min(time), max(time) + 1 FROM verdicts
             WHERE time >= ?1 AND time < ?2 AND {of_lot} HAVING count(*) > 0"
        );
        let values = params![scope.from.unwrap_or(i64::MIN), scope.to.unwrap_or(i64::MAX), scope.lot];
        let found = database.row(&sql, values, |row| Ok((row.get(0)?..row.get(1)?, row.get(2)?..row.get(3)?)))?;
        if let Some((ids, times)) = found {
            (reading.ids, reading.times) = (ids, Some(times));
        }
        Ok(reading)
    }

    /// The next records, or none at the end. Their ids are as they were at the time.
    pub fn next_page(&self, Reading { scope, ids, .. }: &mut Reading) -> Result<Vec<Record>> {
        // The plus keeps SQLite to the order of the ids, where the index on time would have it sort every page.
        let rest = "verdicts LEFT JOIN pictures ON verdict_id = id
                    WHERE id >= ?1 AND id < ?2 AND +time >= ?3 AND +time < ?4 AND (?5 IS NULL OR lot = ?5)
                    ORDER BY id DESC LIMIT ?6";
        let (from, to) = (scope.from.unwrap_or(i64::MIN), scope.to.unwrap_or(i64::MAX));
        let page = self.select(rest, params![ids.start, ids.end, from, to, scope.lot, PAGE])?;
        ids.end = page.last().map_or(ids.start, |last| last.id);
        Ok(page)
    }

    /// The time of the oldest verdict, if the cap has taken older ones.
    pub fn pruned_until(&self) -> Result<Option<i64>> {
        let sql = "SELECT time FROM verdicts WHERE id > 1 AND id = (SELECT min(id) FROM verdicts)";
        self.value(sql, [])
    }

    /// The lots that it has verdicts of, the latest first.
    pub fn lots(&self, limit: u32) -> Result<Vec<String>> {
        // From each lot straight to the next, so that the time does not grow with their verdicts.
        let sql = "WITH RECURSIVE lots (name) AS (
                       SELECT min(lot) FROM verdicts WHERE lot NOT NULL
                       UNION ALL
                       SELECT (SELECT min(lot) FROM verdicts WHERE lot > name) FROM lots WHERE name NOT NULL)
                   SELECT name FROM lots WHERE name NOT NULL
                   ORDER BY (SELECT max(id) FROM verdicts WHERE lot = name) DESC LIMIT ?";
        self.values(sql, [limit])
    }
}
