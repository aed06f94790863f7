//! What is kept on flash, in SQLite: the library and the history. It may use `base`, `settings`, `vision` and `model`.

pub(crate) mod database;
pub mod folder;
pub(crate) mod history;
pub mod library;
