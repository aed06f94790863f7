//! Storing a run, which is one change however many parts it has.

use super::{Addition, Class, Library, Logged, NewView, Sample, Target, Undoing, samples, views};
use crate::base::Result;

/// Whether a station has finished a run since the change with this id.
pub(crate) fn has_finished_since(library: &Library, change: i64) -> Result<bool> {
    let sql = "SELECT 1 FROM changes WHERE id > ? AND action IN ('teach-run', 'trial') AND origin != 'command line'";
    library.database.exists(sql, [change])
}

pub(crate) fn log_dropped(library: &mut Library, detail: &str) -> Result<()> {
    library.append(|change| change.log("drop-run", "", detail))
}

/// Returns the class, with its new count of views, and the new views' ids.
pub(crate) fn add(
    library: &mut Library,
    target: &Target,
    views: &[NewView],
    samples: &[&Sample],
    model: &str,
) -> Result<(Class, Vec<i64>)> {
    let pictures = views.iter().map(|new| views::encode(library, new.view)).collect::<Result<Vec<_>>>()?;
    let detail = format!("{} views from {} parts", views.len(), views.len() + samples.len());
    library.edit(|change| {
        let class = views::find_or_make(change, target)?.0;
        let views = views.iter().zip(pictures).map(|(view, pictures)| view.insert(change, class.id, pictures, model));
        let views = views.collect::<Result<Vec<_>>>()?;
        let samples = samples.iter().map(|sample| sample.insert(change, class.id, None)).collect::<Result<_>>()?;
        samples::drop_oldest(change, class.id)?;
        change.log_undoable("teach-run", &class.name, &detail, &Undoing::Run { views: views.clone(), samples })?;
        Ok((Class { views: class.views + views.len() as u32, ..class }, views))
    })
}

/// Takes back what is left of a run, and gives its first view.
pub(super) fn unteach(change: &Logged, views: &[i64], samples: &[i64]) -> Result<Option<Addition>> {
    let sql = "DELETE FROM samples WHERE id = ? RETURNING (SELECT name FROM classes WHERE classes.id = class_id)";
    let mut names = Vec::<String>::new();
    for id in samples {
        names.extend(change.value::<String>(sql, [id])?);
    }
    if let Some(name) = names.first() {
        change.log("undo-run", name, &format!("samples: {}", names.len()))?;
    }
    let mut first = None;
    for &id in views.iter().rev() {
        if change.exists("SELECT 1 FROM views WHERE id = ?", [id])? {
            first = Some(views::unteach(change, id, None)?);
        }
    }
    Ok(first)
}
