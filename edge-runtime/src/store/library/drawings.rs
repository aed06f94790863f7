//! What people have drawn on a class: its gauges, its painted areas and its pick point.

use std::collections::BTreeMap;

use rusqlite::{ErrorCode, ToSql};

use super::{
    Class, Kept, Library, Logged, Shape, Shelf, Undoing, View, canonical_name, classes, close_looks, discard::Rows,
    name, samples, undo::changed_since, views,
};
use crate::base::{Error, MAX_GAUGES, Result, Tolerance};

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
pub(super) fn table() -> String {
    format!("(SELECT {OWN_COLUMNS}, {} FROM drawings UNION ALL {})", View::COLUMNS, painted())
}

/// Gives a class's older paint pictures of its own.
pub(super) fn adopt(change: &Logged, class_id: i64) -> Result<()> {
    let columns = format!("{OWN_COLUMNS}, {}", View::COLUMNS);
    let sql = format!("INSERT OR IGNORE INTO drawings ({columns}) SELECT * FROM ({}) WHERE class_id = ?", painted());
    change.execute(&sql, [class_id])?;
    let sql = "DELETE FROM paintings WHERE view_id IN (SELECT id FROM views WHERE class_id = ?)";
    change.execute(sql, [class_id]).map(drop)
}

/// By class id, in the order of the gauges' numbers.
pub(super) fn by_class(library: &Library) -> Result<BTreeMap<i64, Vec<Drawing>>> {
    let kept = BTreeMap::from_iter(Shelf::Drawings.kept(library)?.into_values().flatten().map(|kept| (kept.id, kept)));
    let sql = format!(
        "SELECT id, class_id, shape, name, number, coalesce(tolerance, '{{}}') FROM {} ORDER BY number, id",
        table()
    );
    let mut drawings = BTreeMap::<i64, Vec<Drawing>>::new();
    let rows: Vec<(i64, _, String, Option<_>, _, String)> = library.database.tuples(&sql, [])?;
    for (id, class_id, shape, name, number, tolerance) in rows {
        let damage =
            |error: &dyn std::fmt::Display| library.database.damage(format!("drawing {id} cannot be read: {error}"));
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
pub(crate) fn rescale_before(library: &Library, view_id: Option<i64>) -> Result<i64> {
    let sql = "SELECT min(rescale_id) - 1 FROM rescaled WHERE view_id = ?";
    library
        .database
        .value::<Option<i64>>(sql, [view_id])?
        .flatten()
        .map_or_else(|| samples::last_rescale(&library.database), Ok)
}

pub(crate) fn rescale_of(library: &Library, id: i64) -> Result<Option<i64>> {
    Ok(library.database.value("SELECT last_rescale FROM drawings WHERE id = ?", [id])?.flatten())
}

/// Puts a drawing, if there is one, in the place of those with these ids and of the gauge that has its name.
pub(crate) fn draw(
    library: &mut Library,
    class_id: i64,
    new: Option<NewDrawing>,
    replaced: &[i64],
    action: &str,
) -> Result<()> {
    new.iter().try_for_each(|new| new.shape.check())?;
    let pictures = new.as_ref().map(|new| views::encode(library, new.view)).transpose()?;
    let name = new.as_ref().and_then(|new| new.name).map(canonical_name).transpose()?;
    library.edit(|change| {
        let class = change.library.class(class_id)?;
        adopt(change, class_id)?;
        let gauges = gauges_of(change, class_id)?;
        let others = gauges.iter().map(|gauge| &gauge.1).filter(|&other| Some(other) != name.as_ref());
        if let Some(other) = name.as_ref().and_then(|name| name::alike(name, others)) {
            let reason = format!("that differs only in case from the gauge {other:?}; use that, or another name");
            return Err(Error::Refused(reason));
        }
        let old = gauges.iter().find(|(id, other, _)| Some(other) == name.as_ref() || replaced.contains(id));
        let detail = name.as_ref().or(old.map(|old| &old.1)).cloned().unwrap_or_default();
        let free = (1..=MAX_GAUGES).find(|number| gauges.iter().all(|gauge| gauge.2 != *number));
        let full =
            || Error::Refused(format!("{:?} has {MAX_GAUGES} gauges, which is the most; remove one", class.name));
        let number = name.as_ref().map(|_| old.map(|old| old.2).or(free).ok_or_else(full)).transpose()?;
        let undoing = Undoing::Drawing { class: class_id, added: None };
        let logged = change.log_undoable(action, &class.name, &detail, &undoing)?;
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
        let added = change.run(|connection| new.view.insert(connection, "drawings", pictures, &others))?;
        change.amend_undoing(logged, &Undoing::Drawing { class: class_id, added: Some(added) })?;
        if name.is_some() { require_close_look(change, &class) } else { Ok(()) }
    })
}

/// Their ids, names and numbers.
pub(super) fn gauges_of(change: &Logged, class_id: i64) -> Result<Vec<(i64, String, u32)>> {
    let sql = format!("SELECT id, name, number FROM {} WHERE class_id = ? AND name NOT NULL", table());
    change.tuples(&sql, [class_id])
}

/// A gauge that was never measured would pass every part.
fn require_close_look(change: &Logged, class: &Class) -> Result<()> {
    match close_looks::of_class(change.library, class.id)?.on {
        true => Ok(()),
        false => Err(Error::Refused(format!("gauges need the close look, which is off for {:?}", class.name))),
    }
}

pub(super) fn revert(change: &Logged, drawn: i64, class_id: i64, added: Option<i64>) -> Result<()> {
    let class = classes::undeleted(change, class_id, "the")?;
    if added.is_some() && change.execute("DELETE FROM drawings WHERE id = ?", [added])? == 0 {
        return Err(changed_since(&class.name));
    }
    let before = gauges_of(change, class_id)?.len();
    let sql = "SELECT 1 FROM drawings WHERE class_id = ? AND number NOT NULL GROUP BY number HAVING count(*) > 1";
    match change.try_put_back(drawn, ROWS) {
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::ConstraintViolation) => {
            return change.run(|_| Err(error));
        }
        Ok(()) if !change.exists(sql, [class_id])? => {}
        _ => return Err(changed_since(&class.name)),
    }
    if gauges_of(change, class_id)?.len() > before {
        require_close_look(change, &class)?;
    }
    change.log("undo-drawing", &class.name, "")
}
