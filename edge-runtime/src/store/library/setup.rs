//! What a backup may carry beside the library: the settings file without its secrets, and the model.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use rusqlite::{Connection, params};
use toml::{Table, Value};

use super::Library;
use crate::{
    base::{Error, Result, durable, toml_file},
    model::Model,
    settings::{Settings, hide_passwords},
};

/// An argument of a command that holds one of these is taken for a secret.
const SECRET_WORDS: [&str; 7] = ["passw", "pwd", "-pw", "token", "secret", "authorization", "apikey"];
/// So is the argument after one of these.
const LOGIN_FLAGS: [&str; 2] = ["-u", "--user"];
const MASK: &str = "***";

/// Where a station's set-up is kept, beside its data folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetupFiles {
    /// The settings file.
    pub settings: Option<PathBuf>,
    /// A model that takes the place of the one that the settings file names.
    pub model: Option<PathBuf>,
}

/// The contents of [`SetupFiles`], fit to be handed on.
#[derive(Default)]
pub struct Setup {
    /// Without its secrets, its comments and the path of a model that is carried.
    settings: Option<Table>,
    model: Option<Vec<u8>>,
    left_out: Vec<String>,
}

impl Setup {
    /// A file that cannot be read is named among what is [left out](Self::left_out), and stops no backup.
    pub fn read(files: &SetupFiles) -> Self {
        let (mut setup, mut model) = (Self::default(), files.model.clone());
        match files.settings.as_deref().map(|path| Ok::<_, Error>((Settings::read(path)?, read_table(path)?))) {
            Some(Ok((settings, mut table))) => {
                model = model.or(settings.model);
                table.iter_mut().for_each(|(key, value)| hide_secrets(key, value, &mut setup.left_out));
                setup.settings = Some(table);
            }
            // The reason may quote a line of the file.
            Some(Err(_)) => setup.left_out.push("the settings file, which could not be read".to_owned()),
            None => {}
        }
        match model.map(fs::read) {
            Some(Ok(bytes)) => {
                setup.model = Some(bytes);
                setup.settings.iter_mut().for_each(|table| drop(table.remove("model")));
            }
            Some(Err(error)) => setup.left_out.push(format!("the model, which could not be read: {error}")),
            None => {}
        }
        setup
    }

    /// What a backup carries. One of version 1 carries nothing.
    pub fn in_backup(file: &Path) -> Result<Self> {
        let backup = Library::open_as_backup(file)?;
        let rows = backup.database.rows("SELECT name, contents FROM setup", [], |row| row.try_into());
        let unsound = |reason: String| Error::BadBackup(format!("its set-up cannot be read: {reason}"));
        let mut rows: BTreeMap<String, Vec<u8>> =
            rows.map_err(|error| unsound(error.to_string()))?.into_iter().collect();
        let mut text = |name: &str| rows.remove(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let settings = text("settings").map(|text| toml::from_str(&text)).transpose();
        Ok(Self {
            settings: settings.map_err(|error| unsound(error.to_string()))?,
            left_out: text("left-out").unwrap_or_default().lines().map(str::to_owned).collect(),
            model: rows.remove("model"),
        })
    }

    /// The secrets and the files that it lacks, each as a phrase.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// What a station whose set-up is `present` has not got from a backup with this one, each as a phrase.
    pub fn not_brought(&self, present: &Self) -> Vec<String> {
        let (mut missing, how) = (Vec::new(), "`edge-runtime restore --config FILE` brings");
        match self.settings.as_ref().map(|settings| differences(settings, present.settings.as_ref())) {
            None => {
                missing.push("a settings file, since the backup has none; check the region and the camera".to_owned())
            }
            Some(keys) if keys.is_empty() => {}
            Some(keys) => missing.push(format!("the settings {}; {how} them", keys.join(", "))),
        }
        match (&self.model, &self.settings) {
            _ if self.model == present.model => {}
            (Some(_), Some(_)) => missing.push(format!("the backup's model; {how} it")),
            (Some(_), None) => missing.push("the backup's model, which only comes with a settings file".to_owned()),
            (None, _) => missing.push("a model, so this station keeps its own".to_owned()),
        }
        missing.extend(self.left_out.iter().cloned());
        missing.push(
            "the console's password, the history, the log, the lot and the lock, which no backup brings".to_owned(),
        );
        missing
    }

    /// Checks that it can be put in the place of a settings file, and gives the function that does so.
    /// That keeps the old file as `FILE.before-restore`, and says whether anything had to be written.
    pub fn prepare<'a>(&'a self, file: &'a Path) -> Result<impl FnOnce() -> Result<bool> + 'a> {
        let present = Self::read(&SetupFiles { settings: Some(file.to_owned()), model: None });
        let is_same = (&self.settings, &self.model) == (&present.settings, &present.model);
        let mut writes = Vec::new();
        if let Some(mut table) = self.settings.clone().filter(|_| !is_same) {
            if let Ok(own) = read_table(file) {
                keep_secrets(&mut table, &own);
            }
            if let Some(bytes) = &self.model {
                let name = format!("model-{:.12}.onnx", Model::from_bytes(bytes, "in the backup")?.checksum());
                writes.push((file.with_file_name(&name), bytes.clone()));
                table.insert("model".to_owned(), name.into());
            }
            let text = table.to_string();
            check_beside(file, &text)?;
            writes.push((file.to_owned(), text.into_bytes()));
        }
        Ok(move || {
            let old = PathBuf::from([file.as_os_str(), ".before-restore".as_ref()].join("".as_ref()));
            if !writes.is_empty() && file.exists() {
                let kept = fs::copy(file, &old).and_then(|_| fs::File::options().write(true).open(&old)?.sync_all());
                kept.map_err(|error| Error::file(&old, error))?;
            }
            for (path, contents) in &writes {
                durable::write(path, contents).map_err(|error| Error::file(path, error))?;
            }
            Ok(!writes.is_empty())
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.settings.is_none() && self.model.is_none() && self.left_out.is_empty()
    }

    pub(super) fn store(&self, backup: &Connection) -> rusqlite::Result<()> {
        let (settings, left_out) = (self.settings.as_ref().map(Table::to_string), self.left_out.join("\n"));
        let rows = [
            ("settings", settings.as_deref().map(str::as_bytes)),
            ("model", self.model.as_deref()),
            ("left-out", Some(left_out.as_bytes()).filter(|text| !text.is_empty())),
        ];
        for (name, contents) in rows.into_iter().filter(|row| row.1.is_some()) {
            backup.execute("INSERT INTO setup VALUES (?, ?)", params![name, contents])?;
        }
        Ok(())
    }
}

fn read_table(path: &Path) -> Result<Table> {
    toml_file::read(path, u32::MAX)
}

/// Shows that the folder can be written, and that the station would take the text.
fn check_beside(file: &Path, text: &str) -> Result<()> {
    let draft = fs::create_dir_all(durable::folder_of(file)).and_then(|()| durable::temporary_beside(file));
    let draft = draft.and_then(|mut draft| draft.write_all(text.as_bytes()).map(|()| draft));
    Settings::read(draft.map_err(|error| Error::file(file, error))?.path()).map(drop).map_err(|error| match error {
        Error::File { reason, .. } => Error::BadBackup(format!("its settings cannot be used: {reason}")),
        other => other,
    })
}

fn hide_secrets(key: &str, value: &mut Value, left_out: &mut Vec<String>) {
    let before = value.clone();
    match value {
        Value::Table(table) => {
            return table
                .iter_mut()
                .for_each(|(inner, value)| hide_secrets(&format!("{key}.{inner}"), value, left_out));
        }
        Value::String(_) if key.ends_with("_file") => left_out.push(format!("the file that {key} names")),
        Value::String(text) => *text = hide_passwords(text),
        Value::Array(words) if key.ends_with("command") => hide_arguments(words),
        _ => {}
    }
    if *value != before {
        left_out.push(format!("the password in {key}, which is {MASK} in the backup"));
    }
}

fn hide_arguments(words: &mut [Value]) {
    let mut follows_flag = false;
    for word in words {
        let Value::String(word) = word else { continue };
        let is_telling = SECRET_WORDS.iter().any(|secret| word.to_lowercase().contains(secret));
        let is_flag = word.starts_with('-') && !word.contains(['=', ' ']);
        let is_secret = follows_flag || (is_telling && !is_flag) || word.contains(" -u ");
        follows_flag = is_flag && (is_telling || LOGIN_FLAGS.contains(&word.as_str()));
        *word = if is_secret { MASK.to_owned() } else { hide_passwords(word) };
    }
}

/// Takes the station's own value wherever the backup has the same but for its secret.
fn keep_secrets(table: &mut Table, own: &Table) {
    for (key, value) in table.iter_mut() {
        match (value, own.get(key)) {
            (Value::Table(inner), Some(Value::Table(own))) => keep_secrets(inner, own),
            (value, Some(own)) => {
                let mut hidden = own.clone();
                hide_secrets(key, &mut hidden, &mut Vec::new());
                if hidden == *value {
                    *value = own.clone();
                }
            }
            (_, None) => {}
        }
    }
}

/// The keys whose values differ, with their tables' names in front.
fn differences(table: &Table, other: Option<&Table>) -> Vec<String> {
    let (empty, mut found) = (Table::new(), Vec::new());
    let other = other.unwrap_or(&empty);
    for key in BTreeSet::from_iter(table.keys().chain(other.keys()).filter(|key| *key != "version")) {
        let [ours, theirs] = [table, other].map(|table| table.get(key));
        match [ours, theirs].map(|value| value.and_then(Value::as_table)) {
            [None, None] => found.extend((ours != theirs).then(|| key.clone())),
            [ours, theirs] => {
                found.extend(differences(ours.unwrap_or(&empty), theirs).iter().map(|inner| format!("{key}.{inner}")))
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cameras_command_keeps_its_flags_and_loses_its_secrets() {
        for (words, shown) in [
            ("curl -s -u admin:geheim http://camera/v", "curl -s -u *** http://camera/v"),
            ("wget --password geheim --http-password=geheim -O -", "wget --password *** *** -O -"),
            ("gst rtspsrc user-pw=geheim location=rtsp://a:geheim@c/1", "gst rtspsrc *** location=rtsp://a:***@c/1"),
            ("rpicam-vid -t 0 --codec mjpeg -o -", "rpicam-vid -t 0 --codec mjpeg -o -"),
        ] {
            let list = |words: &str| Vec::from_iter(words.split(' ').map(Value::from));
            let mut words = list(words);
            hide_arguments(&mut words);
            assert_eq!(words, list(shown));
        }
    }
}
