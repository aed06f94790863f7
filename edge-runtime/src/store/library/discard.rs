//! Keeping the rows that a change removes, value by value, so that one table serves for rows of every other.

use rusqlite::{ErrorCode, params, params_from_iter, types::Value};

use super::Logged;
use crate::base::Result;

/// Tables in an order that their references allow, each with the condition that picks its rows by an id.
pub(super) type Rows = &'static [(&'static str, &'static str)];

impl Logged<'_> {
    /// Copies the rows for a change that is undoable, and then deletes the first table's, and so the others.
    pub fn discard(&self, change: i64, rows: Rows, id: i64) -> Result<()> {
        for (table, condition) in rows {
            let select = self.run(|_| self.connection.prepare(&format!("SELECT * FROM {table}")))?;
            for field in select.column_names() {
                let value = quoted(field);
                let sql =
                    format!("INSERT INTO discarded SELECT ?2, ?3, rowid, ?4, {value} FROM {table} WHERE {condition}");
                self.execute(&sql, params![id, change, table, field])?;
            }
        }
        let delete = |(table, condition): &(&str, &str)| format!("DELETE FROM {table} WHERE {condition}");
        rows.iter().take(1).try_for_each(|first| self.execute(&delete(first), [id]).map(drop))
    }

    /// Puts a change's rows back, but for those whose owner has gone since.
    pub fn put_back(&self, change: i64, rows: Rows) -> Result<()> {
        self.run(|_| self.try_put_back(change, rows))
    }

    /// The same, for a caller that expects another row in the place of one.
    pub fn try_put_back(&self, change: i64, rows: Rows) -> rusqlite::Result<()> {
        let mut lines = self
            .connection
            .prepare("SELECT DISTINCT line FROM discarded WHERE change_id = ? AND source = ? ORDER BY line")?;
        let mut cells = self
            .connection
            .prepare("SELECT field, value FROM discarded WHERE change_id = ? AND source = ? AND line = ?")?;
        for (place, (table, _)) in rows.iter().enumerate() {
            let found: rusqlite::Result<Vec<i64>> =
                lines.query_map(params![change, table], |row| row.get(0))?.collect();
            for line in found? {
                let read = |row: &rusqlite::Row| Ok((quoted(&row.get::<_, String>(0)?), row.get::<_, Value>(1)?));
                let (fields, values): (Vec<String>, Vec<Value>) =
                    cells.query_map(params![change, table, line], read)?.collect::<rusqlite::Result<_>>()?;
                let (places, fields) = (vec!["?"; fields.len()].join(", "), fields.join(", "));
                let sql = format!("INSERT INTO {table} ({fields}) VALUES ({places})");
                match self.connection.prepare_cached(&sql)?.execute(params_from_iter(values)) {
                    Err(error) if place > 0 && error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => {}
                    inserted => drop(inserted?),
                }
            }
        }
        Ok(())
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
