//! What a backup may carry beside the library: the settings file without its secrets, and the model.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use rusqlite::{Connection, params};
use toml::{Table, Value};

use super::{NewSettings, backup};
use crate::{
    base::{Error, Result, durable, toml_file},
    model::Model,
    settings::{Settings, hide_passwords},
};

/// An argument of a command that holds one of these is taken for a secret.
const SECRET_WORDS: [&str; 7] = ["passw", "pwd", "-pw", "token", "secret", "authorization", "apikey"];
/// So is the argument after one of these.
const LOGIN_FLAGS: [&str; 2] = ["-u", "--user"];
const GUARDS: [(&str, &str); 6] = [
    ("teaching", "locked"),
    ("pins", "lock"),
    ("console", "always_log_in"),
    ("console", "tls"),
    ("console", "cert_file"),
    ("console", "key_file"),
];
const MASK: &str = "***";

/// Where a station's set-up is kept, beside its data folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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
        let backup = backup::open_as_backup(file)?;
        let rows = backup.database.tuples("SELECT name, contents FROM setup", []);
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
        let mut brought = self.settings.clone();
        brought.iter_mut().zip(&present.settings).for_each(|(table, own)| keep_guards(table, own));
        match brought.map(|settings| differences(&settings, present.settings.as_ref())) {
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
            "the console's password and certificate, the history, the log, the lot and the locks, which no backup brings".to_owned(),
        );
        missing
    }

    /// What is to take the place of a settings file, unless that says the same. It keeps the station's secrets, locks
    /// and certificate. A camera's command that the station does not have yet must be allowed, since it will be run.
    pub fn prepare(&self, file: &Path, allows_command: bool) -> Result<Option<NewSettings>> {
        let present = Self::read(&SetupFiles { settings: Some(file.to_owned()), model: None });
        let is_same = (&self.settings, &self.model) == (&present.settings, &present.model);
        let Some(mut table) = self.settings.clone().filter(|_| !is_same) else { return Ok(None) };
        let own = match read_table(file) {
            Err(error) if file.exists() => {
                let reason = "so what it locks is unknown; mend it or move it away";
                return Err(Error::Refused(format!(
                    "{error}\nThat file cannot be read, {reason}. Nothing was changed."
                )));
            }
            own => own.unwrap_or_default(),
        };
        keep_secrets(&mut table, &own);
        keep_guards(&mut table, &own);
        let command = |table: &Table| {
            table.get("camera")?.get("command").cloned().filter(|words| *words != Value::Array(Vec::new()))
        };
        if let Some(mut new) = command(&table).filter(|new| !allows_command && command(&own).as_ref() != Some(new)) {
            hide_secrets("command", &mut new, &mut Vec::new());
            let remedy = "If you trust it, add --allow-command. Nothing was changed";
            return Err(Error::Refused(format!("the backup would have the station run {new} as its camera. {remedy}")));
        }
        let mut model = None;
        if let Some(bytes) = &self.model {
            let name = format!("model-{:.12}.onnx", Model::from_bytes(bytes, "in the backup")?.checksum());
            model = Some((file.with_file_name(&name), bytes.clone()));
            table.insert("model".to_owned(), name.into());
        }
        let text = table.to_string();
        check_beside(file, &text)?;
        NewSettings::new(file, text.into_bytes(), model).map(Some)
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

/// No restore takes a lock or the console's protection away.
fn keep_guards(table: &mut Table, own: &Table) {
    for (name, key) in GUARDS {
        let value = |table: &Table| table.get(name)?.get(key).cloned();
        // The console's files do not travel, and it is encrypted unless it is told otherwise.
        let is_only_own = name == "console";
        let kept = match (value(own), value(table)) {
            (Some(Value::Boolean(false)) | None, theirs) if !is_only_own => theirs,
            (ours, _) => ours,
        };
        match (kept, table.get_mut(name)) {
            (Some(kept), Some(Value::Table(inner))) => drop(inner.insert(key.to_owned(), kept)),
            (Some(kept), _) => drop(table.insert(name.to_owned(), Table::from_iter([(key.to_owned(), kept)]).into())),
            (None, Some(Value::Table(inner))) => drop(inner.remove(key)),
            (None, _) => {}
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
