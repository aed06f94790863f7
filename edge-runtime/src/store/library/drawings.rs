//! What people have drawn on a class: its gauges, its painted areas and its pick point.

use std::collections::BTreeMap;

use rusqlite::{Connection, ErrorCode, ToSql, params};

use super::{
    Class, Kept, Library, Logged, Shape, Shelf, Undoing, View, canonical_name, classes, close_looks, discard::Rows,
    samples, undo::changed_since,
};
use crate::{
    base::{Error, MAX_GAUGES, Result, Tolerance},
    store::database::Abort,
};

const ROWS: Rows = &[("drawings", "id = ?1")];
const OWN_COLUMNS: &str = "id, class_id, shape, name, number, tolerance, last_rescale";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Drawing {
    /// The picture that it was drawn on.
    pub kept: Kept,
    pub shape: Shape,
    pub gauge: Option<Gauge>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Gauge {
    pub name: String,
    pub number: u32,
    /// It is learnt, unless this is set.
    pub tolerance: Tolerance,
}

/// A drawing that is to be stored.
pub(crate) struct NewDrawing<'a> {
    pub view: &'a View,
    /// The last rescale before its picture was taken, if that is known.
    pub last_rescale: Option<i64>,
    pub shape: &'a Shape,
    /// A gauge's.
    pub name: Option<&'a str>,
    pub tolerance: Tolerance,
}

/// Version 2 painted on views. What it ignored stays so, and what it watched on a view is one look gauge.
fn painted() -> String {
    let dabs = |paint: &str| format!("FROM json_each(dabs) WHERE value ->> 'paint' = '{paint}'");
    let side = |bound: &str, axis: &str| match bound {
        "min" => format!("max(0, min(value ->> '{axis}') - max(value ->> 'radius'))"),
        _ => format!("min(1, max(value ->> '{axis}') + max(value ->> 'radius'))"),
    };
    let [left, top, right, bottom] = [side("min", "x"), side("min", "y"), side("max", "x"), side("max", "y")];
    let (ignored, watched, columns) = (dabs("ignore"), dabs("watch"), View::COLUMNS);
    let views = "FROM paintings JOIN views ON views.id = view_id";
    format!(
        "SELECT -2 * view_id, class_id, (SELECT json_object('ignore', json_group_array(json(value))) {ignored}),
                NULL, NULL, NULL, NULL, {columns} {views} WHERE EXISTS (SELECT 1 {ignored})
         UNION ALL
         SELECT -2 * view_id - 1, class_id,
                (SELECT json_object('look', json_array({left}, {top}, {right} - {left}, {bottom} - {top})) {watched}),
                'watched-' || view_id,
                (SELECT coalesce(max(number), 0) FROM drawings WHERE drawings.class_id = views.class_id)
                  + (SELECT count(*) FROM paintings AS earlier JOIN views AS own ON own.id = earlier.view_id
                     WHERE own.class_id = views.class_id AND own.id <= views.id AND earlier.dabs LIKE '%watch%'),
                NULL, NULL, {columns} {views} WHERE EXISTS (SELECT 1 {watched})"
    )
}

/// As a table.
pub(super) fn all() -> String {
    format!("(SELECT {OWN_COLUMNS}, {} FROM drawings UNION ALL {})", View::COLUMNS, painted())
}

/// Gives a class's older paint pictures of its own.
pub(super) fn adopt(change: &Logged, class_id: i64) -> rusqlite::Result<()> {
    let columns = format!("{OWN_COLUMNS}, {}", View::COLUMNS);
    let sql = format!("INSERT OR IGNORE INTO drawings ({columns}) SELECT * FROM ({}) WHERE class_id = ?", painted());
    change.prepare_cached(&sql)?.execute([class_id])?;
    change
        .execute("DELETE FROM paintings WHERE view_id IN (SELECT id FROM views WHERE class_id = ?)", [class_id])
        .map(drop)
}

impl Library {
    /// By class id, in the order of the gauges' numbers.
    pub(super) fn drawings(&self) -> Result<BTreeMap<i64, Vec<Drawing>>> {
        let kept = BTreeMap::from_iter(self.kept(Shelf::Drawings)?.into_values().flatten().map(|kept| (kept.id, kept)));
        let sql = format!(
            "SELECT id, class_id, shape, name, number, coalesce(tolerance, '{{}}') FROM {} ORDER BY number, id",
            all()
        );
        let mut drawings = BTreeMap::<i64, Vec<Drawing>>::new();
        for row in self.database.rows(&sql, [], |row| row.try_into())? {
            let (id, class_id, shape, name, number, tolerance): (
                i64,
                i64,
                String,
                Option<String>,
                Option<u32>,
                String,
            ) = row;
            let damage =
                |error: &dyn std::fmt::Display| self.database.damage(format!("drawing {id} cannot be read: {error}"));
            let shape: Shape = serde_json::from_str(&shape).map_err(|error| damage(&error))?;
            let tolerance = serde_json::from_str(&tolerance).map_err(|error| damage(&error))?;
            let gauge = name.zip(number).map(|(name, number)| Gauge { name, number, tolerance });
            shape.check().map_err(|error| damage(&error))?;
            if gauge.is_some() != shape.kind().is_some() {
                return Err(damage(&"only a gauge has a name"));
            }
            drawings.entry(class_id).or_default().extend(kept.get(&id).map(|&kept| Drawing { kept, shape, gauge }));
        }
        Ok(drawings)
    }

    /// The last rescale, for a picture that is taken now; or for a view, the last before the first that has corrected it.
    pub(crate) fn rescale_before(&self, view_id: Option<i64>) -> Result<i64> {
        let sql = "SELECT min(rescale_id) - 1 FROM rescaled WHERE view_id = ?";
        let corrected = self.database.row(sql, [view_id], |row| row.get::<_, Option<i64>>(0))?.flatten();
        let last = samples::last_rescale(&self.database.connection).map_err(|error| self.database.explain(&error))?;
        Ok(corrected.unwrap_or(last))
    }

    pub(crate) fn rescale_of_drawing(&self, id: i64) -> Result<Option<i64>> {
        Ok(self.database.row("SELECT last_rescale FROM drawings WHERE id = ?", [id], |row| row.get(0))?.flatten())
    }

    /// Puts a drawing, if there is one, in the place of those with these ids and of the gauge that has its name.
    pub(crate) fn draw(
        &mut self,
        class_id: i64,
        new: Option<NewDrawing>,
        replaced: &[i64],
        action: &str,
    ) -> Result<()> {
        new.iter().try_for_each(|new| new.shape.check())?;
        let pictures = new.as_ref().map(|new| self.encode(new.view)).transpose()?;
        let name = new.as_ref().and_then(|new| new.name).map(canonical_name).transpose()?;
        self.edit(|change| {
            let class = classes::by_id(change, class_id)?.ok_or(Error::NoSuchId { noun: "class", id: class_id })?;
            adopt(change, class_id)?;
            let gauges = gauges_of(change, class_id)?;
            let is_twin =
                |other: &String| name.iter().any(|name| name != other && name.to_lowercase() == other.to_lowercase());
            if let Some((_, other, _)) = gauges.iter().find(|gauge| is_twin(&gauge.1)) {
                let reason = format!("that differs only in case from the gauge {other:?}; use that, or another name");
                return Err(Error::Refused(reason).into());
            }
            let old = gauges.iter().find(|(id, other, _)| Some(other) == name.as_ref() || replaced.contains(id));
            let detail = name.as_ref().or(old.map(|old| &old.1)).cloned().unwrap_or_default();
            let free = (1..=MAX_GAUGES).find(|number| gauges.iter().all(|gauge| gauge.2 != *number));
            let full =
                || Error::Refused(format!("{:?} has {MAX_GAUGES} gauges, which is the most; remove one", class.name));
            let number = name.as_ref().map(|_| old.map(|old| old.2).or(free).ok_or_else(full)).transpose()?;
            let logged = change.log_undoable(
                action,
                &class.name,
                &detail,
                &Undoing::Drawing { class: class_id, added: None },
            )?;
            for id in replaced.iter().copied().chain(old.map(|old| old.0)) {
                change.discard(logged, ROWS, id)?;
            }
            let Some((new, pictures)) = new.zip(pictures) else { return Ok(()) };
            let shape = serde_json::json!(new.shape).to_string();
            let tolerance = new.tolerance.is_set().then(|| serde_json::json!(new.tolerance).to_string());
            let others: [(_, &dyn ToSql); _] = [
                ("class_id", &class_id),
                ("shape", &shape),
                ("name", &name),
                ("number", &number),
                ("tolerance", &tolerance),
                ("last_rescale", &new.last_rescale),
            ];
            let added = new.view.insert(change, "drawings", pictures, &others)?;
            change.execute(
                "UPDATE undoings SET step = json_set(step, '$.added', ?) WHERE change_id = ?",
                [added, logged],
            )?;
            if name.is_some() { require_close_look(change, &class) } else { Ok(()) }
        })
    }
}

/// Their ids, names and numbers.
pub(super) fn gauges_of(connection: &Connection, class_id: i64) -> rusqlite::Result<Vec<(i64, String, u32)>> {
    let sql = format!("SELECT id, name, number FROM {} WHERE class_id = ? AND name NOT NULL", all());
    connection.prepare(&sql)?.query_map([class_id], |row| row.try_into())?.collect()
}

/// A gauge that was never measured would pass every part.
fn require_close_look(change: &Logged, class: &Class) -> Result<(), Abort> {
    match close_looks::close_look(change, class.id)?.is_some_and(|close_look| close_look.on) {
        true => Ok(()),
        false => Err(Error::Refused(format!("gauges need the close look, which is off for {:?}", class.name)).into()),
    }
}

pub(super) fn revert(change: &Logged, drawn: i64, class_id: i64, added: Option<i64>) -> Result<(), Abort> {
    let gone = || Error::Refused("the class has been deleted; bring that back first".to_owned());
    let class = classes::by_id(change, class_id)?.ok_or_else(gone)?;
    if added.is_some() && change.execute("DELETE FROM drawings WHERE id = ?", [added])? == 0 {
        return Err(changed_since(&class.name).into());
    }
    let before = gauges_of(change, class_id)?.len();
    let sql = "SELECT 1 FROM drawings WHERE class_id = ? AND number NOT NULL GROUP BY number HAVING count(*) > 1";
    match change.put_back(drawn, ROWS) {
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::ConstraintViolation) => return Err(error.into()),
        Ok(()) if !change.prepare(sql)?.exists(params![class_id])? => {}
        _ => return Err(changed_since(&class.name).into()),
    }
    if gauges_of(change, class_id)?.len() > before {
        require_close_look(change, &class)?;
    }
    Ok(change.log("undo-drawing", &class.name, "")?)
}
