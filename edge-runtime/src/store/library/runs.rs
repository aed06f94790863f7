//! Storing a run, which is one change however many parts it has.

use super::{Addition, Class, Library, Logged, NewView, Sample, Target, Undoing, samples, views};
use crate::{base::Result, store::database::Abort};

/// What becomes of one good part of a run.
pub(crate) enum RunPart<'a> {
    View(NewView<'a>),
    Sample(&'a Sample),
}

impl Library {
    /// Whether a station has finished a run since the change with this id.
    pub(crate) fn has_finished_run_since(&self, change: i64) -> Result<bool> {
        let sql =
            "SELECT 1 FROM changes WHERE id > ? AND action IN ('teach-run', 'trial') AND origin != 'command line'";
        Ok(self.database.row(sql, [change], |_| Ok(()))?.is_some())
    }

    pub(crate) fn log_dropped_run(&mut self, detail: &str) -> Result<()> {
        self.append(|change| Ok(change.log("drop-run", "", detail)?))
    }

    /// Returns the class, with its new count of views, and the new views' ids.
    pub(crate) fn add_run(&mut self, target: &Target, parts: &[RunPart], model: &str) -> Result<(Class, Vec<i64>)> {
        let (mut new_views, mut new_samples) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                RunPart::View(view) => new_views.push((view, self.encode(view.view)?)),
                RunPart::Sample(sample) => new_samples.push(sample),
            }
        }
        self.edit(|change| {
            let class = views::find_or_make(change, target)?.0;
            let views = new_views.into_iter().map(|(view, pictures)| view.insert(change, class.id, pictures, model));
            let views = views.collect::<Result<Vec<_>, _>>()?;
            let samples = new_samples.iter().map(|sample| sample.insert(change, class.id, None));
            let samples = samples.collect::<Result<Vec<_>, _>>()?;
            samples::drop_oldest(change, class.id)?;
            let detail = format!("{} views from {} parts", views.len(), parts.len());
            change.log_undoable("teach-run", &class.name, &detail, &Undoing::Run { views: views.clone(), samples })?;
            Ok((Class { views: class.views + views.len() as u32, ..class }, views))
        })
    }
}

/// Takes back what is left of a run, and gives its first view.
pub(super) fn unteach(change: &Logged, views: &[i64], samples: &[i64]) -> Result<Option<Addition>, Abort> {
    let mut remove = change
        .prepare("DELETE FROM samples WHERE id = ? RETURNING (SELECT name FROM classes WHERE classes.id = class_id)")?;
    let mut names = Vec::<String>::new();
    for id in samples {
        names.extend(remove.query_map([id], |row| row.get(0))?.next().transpose()?);
    }
    if let Some(name) = names.first() {
        change.log("undo-run", name, &format!("samples: {}", names.len()))?;
    }
    let mut first = None;
    for &id in views.iter().rev() {
        if change.prepare_cached("SELECT 1 FROM views WHERE id = ?")?.exists([id])? {
            first = Some(views::unteach(change, id, None)?);
        }
    }
    Ok(first)
}
