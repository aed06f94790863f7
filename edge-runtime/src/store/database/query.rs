//! Running SQL, with errors that name the file and the cause.

use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior, types::FromSql};

use super::Database;
use crate::base::Result;

/// A row's columns, in their order.
pub(crate) trait Tuple: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error> {}

impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> Tuple for T {}

impl Database {
    pub fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| self.format.explain(&self.path, &error))
    }

    /// Makes all of `change` or, if it fails in any way, none of it.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.run(|_| Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate))?;
        let value = change()?;
        self.run(|_| transaction.commit()).map(|()| value)
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.run(|connection| connection.prepare_cached(sql)?.query_map(values, read)?.collect())
    }

    /// The first, if there is one.
    pub fn row<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.run(|connection| connection.prepare_cached(sql)?.query_row(values, read).optional())
    }

    pub fn tuples<T: Tuple>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.rows(sql, values, |row| T::try_from(row))
    }

    pub fn tuple<T: Tuple>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.row(sql, values, |row| T::try_from(row))
    }

    /// The row of a query that always has one.
    pub fn only<T: Tuple>(&self, sql: &str, values: impl Params) -> Result<T> {
        self.run(|connection| connection.prepare_cached(sql)?.query_row(values, |row| T::try_from(row)))
    }

    /// For a query of one column.
    pub fn values<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.rows(sql, values, |row| row.get(0))
    }

    pub fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.row(sql, values, |row| row.get(0))
    }

    pub fn exists(&self, sql: &str, values: impl Params) -> Result<bool> {
        self.run(|connection| connection.prepare_cached(sql)?.exists(values))
    }

    /// Returns how many rows it has changed.
    pub fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.run(|connection| connection.prepare_cached(sql)?.execute(values))
    }

    /// Returns the new row's id.
    pub fn insert(&self, sql: &str, values: impl Params) -> Result<i64> {
        self.run(|connection| connection.prepare_cached(sql)?.insert(values))
    }

    pub fn execute_batch(&self, sql: &str) -> Result<()> {
        self.run(|connection| connection.execute_batch(sql))
    }
}
