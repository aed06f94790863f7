//! Galleries of only some views, so that calibrating and measuring decide as verdicts do.

use super::Gallery;

impl Gallery {
    /// The views that `keep` wants, by their class's id and their own. They are shared, and have no index.
    pub fn subset(&self, keep: impl Fn(i64, i64) -> bool) -> Self {
        let mut subset = Self::default();
        for view in &self.views {
            let class = &self.classes[view.class];
            if keep(class.id, view.id) {
                subset.insert(class.id, &class.name, view.clone(), None);
            }
        }
        subset
    }
}
