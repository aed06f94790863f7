//! What a class was taught, in a few letters that are the same at every station that has imported it.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{Library, drawings, samples::MAX_USED};
use crate::{base::Result, store::database::Database};

/// By name, each class's fingerprint. It covers the views, the samples of runs, the bad parts, the drawings and
/// the limits that were set. It leaves out what a station learns by itself as the class settles.
pub fn by_name(library: &Library) -> Result<BTreeMap<String, String>> {
    library.at_one_moment(|library| {
        let (found, classes) = (of_classes(&library.database, "1")?, library.classes()?);
        Ok(classes.into_iter().filter_map(|class| Some((class.name, found.get(&class.id)?.clone()))).collect())
    })
}

pub(super) fn of_class(database: &Database, id: i64) -> Result<String> {
    Ok(of_classes(database, &format!("class_id = {id}"))?.remove(&id).unwrap_or_default())
}

fn of_classes(database: &Database, condition: &str) -> Result<BTreeMap<i64, String>> {
    // A picture is known by its length and its part's circle, which spares reading it. An import changes neither.
    let picture = "format('%d %f %f %f', length(close_up), centre_x, centre_y, diameter)";
    // An import does scale a limit in pixels, so that is taken as a share of the part.
    let limit = |side: &str| format!("tolerance ->> '{side}' / iif(tolerance ->> 'unit' = 'px', source_diameter, 1)");
    let (min, max, drawings) = (limit("min"), limit("max"), drawings::table());
    let sql = format!(
        "SELECT class_id, line FROM (
             SELECT id AS class_id, format('class %Q %d %d', threshold, looks_closely, sensitivity) AS line FROM classes
             UNION ALL SELECT class_id, 'view ' || {picture} FROM views
             UNION ALL SELECT class_id, 'bad ' || {picture} FROM bad_parts
             UNION ALL SELECT class_id, format('drawn %s %Q %Q %.6g %.6g', shape, name, number, {min}, {max}) FROM {drawings}
             UNION ALL SELECT class_id, line FROM (
                 SELECT class_id, 'sample ' || {picture} AS line,
                        row_number() OVER (PARTITION BY class_id ORDER BY id DESC) AS place
                 FROM samples WHERE part_id IS NULL AND {condition}) WHERE place <= {MAX_USED})
         WHERE {condition} ORDER BY 1, 2"
    );
    let mut digests = BTreeMap::<i64, Sha256>::new();
    for (class, line) in database.tuples::<(i64, String)>(&sql, [])? {
        digests.entry(class).or_default().update(line + "\n");
    }
    let letters = |digest: Sha256| digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(digests.into_iter().map(|(class, digest)| (class, letters(digest))).collect())
}
