//! Carrying chosen classes from one station to others. Their file is a library that holds nothing else.

use std::{collections::BTreeMap, path::Path};

use rusqlite::{params, params_from_iter, types::Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Captures, Class, Kept, Library, Logged, Shelf, Undoing, View, backup, classes, discard::Rows, drawings,
    fingerprints, samples, scale, schema, undo::changed_since,
};
use crate::{
    base::{Error, Result, Tolerance, Unit, durable},
    store::database::Database,
};

/// What a class was taught. Each group's first table takes the others with it.
const TAUGHT: [Rows; 4] = [
    &[
        ("views", "class_id = ?1"),
        ("embeddings", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
        ("rescaled", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
        ("paintings", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
    ],
    &[("samples", "class_id = ?1")],
    &[("bad_parts", "class_id = ?1")],
    &[("drawings", "class_id = ?1")],
];
const OWN_VALUES: &str = "threshold, looks_closely, sensitivity, settled, doubted_view";
/// The row of `setup` that tells a file of classes from a backup.
const CLASSES_ONLY: &str = "classes-only";

/// As [`OWN_VALUES`] lists them.
type OwnValues = (Option<f64>, bool, i64, i64, Option<i64>);

/// What an import has done.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Imported {
    /// The classes that are new here.
    pub added: Vec<Class>,
    /// Those that have taken the place of one with their name. They keep its id, and its place in the programs.
    pub replaced: Vec<Class>,
    /// How many times larger this station shows a part than the other did. `None` unless both have a scale.
    pub factor: Option<f64>,
}

/// How to undo the import of one class.
#[derive(Serialize, Deserialize)]
pub(super) struct Arrival {
    class: i64,
    fingerprint: String,
    /// `None` if it is new.
    before: Option<OwnValues>,
}

/// One class's way from one library to another.
struct Passage<'a> {
    from: &'a Library,
    to: &'a Logged<'a>,
    /// Its id in each.
    ids: [i64; 2],
    /// By how much sizes change, if that is known.
    factor: Option<f64>,
}

/// Writes the classes with these names, or with none given all, to a file for [`import`].
pub fn export(library: &Library, names: &[String], file: &Path) -> Result<Vec<Class>> {
    let workshop = tempfile::tempdir().map_err(|error| Error::file(std::env::temp_dir(), error))?;
    let mut new = Library::open(workshop.path())?;
    let classes = library.at_one_moment(|own| {
        let classes = take_classes(&mut new, own, names, None)?.added;
        scale::set_mm_per_pixel(&mut new, scale::mm_per_pixel(own)?).map(|()| classes)
    })?;
    backup::require_replaceable(file, true)?;
    new.edit(|change| change.execute("INSERT INTO setup VALUES (?, x'')", [CLASSES_ONLY]))?;
    drop(new);
    let refuse = |error| Error::file(file, error);
    let mut temporary = durable::temporary_beside(file).map_err(refuse)?;
    let mut written = std::fs::File::open(workshop.path().join(schema::FILE_NAME)).map_err(refuse)?;
    std::io::copy(&mut written, &mut temporary).map_err(refuse)?;
    durable::commit(temporary, file).map_err(refuse).map(|()| classes)
}

/// Takes the classes with these names, or all, from an export or a backup, as one change that can be undone.
/// Nothing else changes: the scale, the calibration, the robot's frame and the programs stay the station's own.
pub fn import(library: &mut Library, file: &Path, names: &[String]) -> Result<Imported> {
    let (other, own_scale) = (backup::open_backup(file)?, scale::mm_per_pixel(library)?);
    if other.database.file == library.database.file {
        return Err(Error::BadBackup("it is the library itself".to_owned()));
    }
    other.at_one_moment(|other| {
        let drawings = drawings::by_class(other)?;
        for class in chosen(other, names)?.iter().filter(|_| own_scale.is_none()) {
            let mut gauges = drawings.get(&class.id).into_iter().flatten().filter_map(|drawn| drawn.gauge.as_ref());
            if gauges.any(|gauge| gauge.tolerance.unit == Some(Unit::Mm)) {
                let reason = format!("{:?} has a gauge in millimetres, so set this station's scale first", class.name);
                return Err(Error::Refused(reason));
            }
        }
        take_classes(
            library,
            other,
            names,
            scale::mm_per_pixel(other)?.zip(own_scale).map(|(theirs, own)| theirs / own),
        )
    })
}

pub(super) fn holds_classes_only(library: &Library) -> Result<bool> {
    library.database.exists("SELECT 1 FROM setup WHERE name = ?", [CLASSES_ONLY])
}

fn chosen(library: &Library, names: &[String]) -> Result<Vec<Class>> {
    let named: Result<BTreeMap<_, _>> =
        names.iter().map(|name| library.class_named(name).map(|class| (class.id, class))).collect();
    let classes = if names.is_empty() { library.classes()? } else { named?.into_values().collect() };
    if classes.is_empty() { Err(Error::Refused("there is no class to carry".to_owned())) } else { Ok(classes) }
}

fn take_classes(library: &mut Library, from: &Library, names: &[String], factor: Option<f64>) -> Result<Imported> {
    let (chosen, captures) = (chosen(from, names)?, Captures::read(from)?);
    let shelves = [Shelf::Samples.kept(from)?, Shelf::BadParts.kept(from)?, Shelf::Drawings.kept(from)?];
    library.edit(|change| {
        let subject = match &chosen[..] {
            [class] => class.name.clone(),
            several => format!("{} classes", several.len()),
        };
        let detail = factor.map(|factor| format!("sizes times {factor:.3}")).unwrap_or_default();
        let logged = change.log_undoable("import", &subject, &detail, &Undoing::Import { classes: Vec::new() })?;
        let (mut imported, mut arrivals) = (Imported { added: Vec::new(), replaced: Vec::new(), factor }, Vec::new());
        for class in &chosen {
            let present = classes::by_name(change, &class.name)?;
            let before = present.as_ref().map(|present| own_values(change, present.id)).transpose()?;
            let id = present.map_or_else(|| classes::insert(change, Some(&class.name)), Ok)?.id;
            TAUGHT.iter().filter(|_| before.is_some()).try_for_each(|rows| change.discard(logged, rows, id))?;
            let passage = Passage { from, to: change, ids: [class.id, id], factor };
            let views = passage.carry_views(|view| captures.scale(view))?;
            let kept = shelves.each_ref().map(|shelf| shelf.get(&class.id).map_or(&[][..], Vec::as_slice));
            passage.carry_others(&views, kept)?;
            let (threshold, looks_closely, sensitivity, settled, doubted) = own_values(&from.database, class.id)?;
            let doubted = doubted.and_then(|view| views.get(&view).copied());
            set_own_values(change, id, (threshold, looks_closely, sensitivity, settled, doubted))?;
            arrivals.push(Arrival { class: id, fingerprint: fingerprints::of_class(change, id)?, before });
            if before.is_some() { &mut imported.replaced } else { &mut imported.added }
                .push(Class { id, ..class.clone() });
        }
        change.amend_undoing(logged, &Undoing::Import { classes: arrivals })?;
        Ok(imported)
    })
}

impl Passage<'_> {
    /// `scale` gives what a view's rescales come to. Returns each view's new id by its old one.
    fn carry_views(&self, scale: impl Fn(i64) -> f32) -> Result<BTreeMap<i64, i64>> {
        let (mut views, from) = (BTreeMap::new(), &self.from.database);
        let sql = "SELECT id, repeats FROM views WHERE class_id = ? ORDER BY id";
        for (old, repeats) in from.tuples::<(i64, Option<i64>)>(sql, [self.ids[0]])? {
            let repeats = repeats.and_then(|earlier| views.get(&earlier).copied());
            let new = self.carry("views", old, scale(old), "taught_at", &[("repeats", repeats.into())])?;
            let sql = "SELECT width, height, camera FROM rescaled JOIN rescales ON id = rescale_id
                       WHERE view_id = ? ORDER BY id DESC LIMIT 1";
            let geometry: Option<(Option<u32>, Option<u32>, Option<String>)> = from.tuple(sql, [old])?;
            if let Some((Some(width), Some(height), camera)) = geometry.filter(|_| self.factor.is_none()) {
                let sql = "UPDATE views SET source_width = ?, source_height = ?, camera = ?, is_crop = 0 WHERE id = ?";
                self.to.execute(sql, params![width, height, camera, new])?;
            }
            views.insert(old, new);
        }
        Ok(views)
    }

    fn carry_others(&self, views: &BTreeMap<i64, i64>, [samples, bad_parts, drawn]: [&[Kept]; 3]) -> Result<()> {
        let scale = |kept: &Kept| Some(kept.size / kept.captured_size).filter(|scale| scale.is_finite()).unwrap_or(1.0);
        let since = ("last_rescale", Value::from(samples::last_rescale(self.to)?));
        for kept in samples {
            let newest =
                views.range(..=kept.newest_view).next_back().or(views.first_key_value()).map_or(0, |view| *view.1);
            self.carry("samples", kept.id, scale(kept), "part_id", &[since.clone(), ("newest_view", newest.into())])?;
        }
        for kept in bad_parts {
            self.carry("bad_parts", kept.id, scale(kept), "marked_at", std::slice::from_ref(&since))?;
        }
        for kept in drawn {
            let others = "shape, name, number, tolerance";
            let new = self.carry("drawings", kept.id, scale(kept), others, std::slice::from_ref(&since))?;
            let sql = "SELECT coalesce(tolerance, '{}') FROM drawings WHERE id = ?";
            let (text,): (String,) = self.to.only(sql, [new])?;
            let in_pixels = serde_json::from_str::<Tolerance>(&text).ok().filter(|set| set.unit == Some(Unit::Px));
            if let Some((set, factor)) = in_pixels.zip(self.factor) {
                let [min, max] = [set.min, set.max].map(|limit| limit.map(|pixels| pixels * factor));
                let scaled = serde_json::json!(Tolerance { min, max, ..set }).to_string();
                self.to.execute("UPDATE drawings SET tolerance = ? WHERE id = ?", params![scaled, new])?;
            }
        }
        Ok(())
    }

    /// Copies a picture with the columns `others`, sets the columns `given`, and returns its new id.
    fn carry(&self, table: &str, id: i64, scale: f32, others: &str, given: &[(&str, Value)]) -> Result<i64> {
        let source = if table == "drawings" { drawings::table() } else { table.to_owned() };
        let columns = format!("{}, {others}", View::COLUMNS);
        let read = |row: &rusqlite::Row| (0..row.as_ref().column_count()).map(|column| row.get(column)).collect();
        let found = self.from.database.row(&format!("SELECT {columns} FROM {source} WHERE id = ?"), [id], read)?;
        let values: Vec<Value> = found.ok_or(Error::NoSuchId { noun: "picture", id })?;
        let given = Vec::from_iter(given.iter().cloned().chain([("class_id", self.ids[1].into())]));
        let names = Vec::from_iter(given.iter().map(|column| column.0)).join(", ");
        let places = vec!["?"; values.len() + given.len()].join(", ");
        let values = params_from_iter(values.into_iter().chain(given.into_iter().map(|column| column.1)));
        let new = self.to.insert(&format!("INSERT INTO {table} ({columns}, {names}) VALUES ({places})"), values)?;
        // Once its size fits this camera, it counts as a square crop, which tells nothing of another.
        let as_crop =
            ", is_crop = 1, camera = NULL, source_width = cast(max(source_width, source_height) * ?1 AS INTEGER),
                         source_height = cast(max(source_width, source_height) * ?1 AS INTEGER)";
        let more = if self.factor.is_some() { as_crop } else { "" };
        let sql = format!(
            "UPDATE {table} SET source_diameter = source_diameter * ?1, place_x = NULL, place_y = NULL{more} WHERE id = ?2"
        );
        self.to.execute(&sql, params![f64::from(scale) * self.factor.unwrap_or(1.0), new])?;
        Ok(new)
    }
}

fn own_values(database: &Database, class: i64) -> Result<OwnValues> {
    database.only(&format!("SELECT {OWN_VALUES} FROM classes WHERE id = ?"), [class])
}

fn set_own_values(change: &Logged, class: i64, values: OwnValues) -> Result<()> {
    let sql = format!("UPDATE classes SET ({OWN_VALUES}) = (?, ?, ?, ?, ?) WHERE id = {class}");
    change.execute(&sql, values).map(drop)
}

pub(super) fn revert(change: &Logged, import: i64, arrivals: &[Arrival]) -> Result<()> {
    for &Arrival { class: id, ref fingerprint, before } in arrivals {
        let class = classes::by_id(change, id)?.ok_or_else(|| changed_since("an imported class"))?;
        if fingerprints::of_class(change, id)? != *fingerprint {
            return Err(changed_since(&class.name));
        }
        TAUGHT.iter().try_for_each(|rows| {
            change.execute(&format!("DELETE FROM {} WHERE class_id = ?", rows[0].0), [id]).map(drop)
        })?;
        match before {
            Some(values) => set_own_values(change, id, values)?,
            None => drop(change.execute("DELETE FROM classes WHERE id = ?", [id])?),
        }
    }
    TAUGHT.iter().try_for_each(|rows| change.put_back(import, rows))?;
    change.log("undo-import", "", "")
}
