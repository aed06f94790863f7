//! Noticing a run of rejects, and a low yield.

use std::collections::VecDeque;

use crate::settings::WarningSettings;

/// The yield is that of so many of the latest parts.
const WINDOW: usize = 100;

/// Whether each of the latest parts passed, oldest first.
#[derive(Default)]
pub(super) struct Rejects {
    passes: VecDeque<bool>,
    in_a_row: u32,
}

impl Rejects {
    /// Says what is amiss, if anything.
    pub fn note(&mut self, has_passed: bool, settings: WarningSettings) -> Option<String> {
        if self.passes.len() == WINDOW {
            self.passes.pop_front();
        }
        self.passes.push_back(has_passed);
        self.in_a_row = if has_passed { 0 } else { self.in_a_row.saturating_add(1) };
        let rejected = self.passes.iter().filter(|passed| !**passed).count();
        if (1..=self.in_a_row).contains(&settings.rejects_in_a_row) {
            Some(format!("the last {} parts were all rejected", self.in_a_row))
        } else {
            let is_low = 100 * (WINDOW - rejected) < settings.min_yield_percent as usize * WINDOW;
            is_low.then(|| format!("{rejected} of the last {} parts were rejected", self.passes.len()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_and_a_low_yield_are_noticed_until_they_are_over() {
        let (mut rejects, usual) = (Rejects::default(), WarningSettings::default());
        let mut warnings = |count: usize, one_in: usize, settings| {
            Vec::from_iter((1..=count).map(|part| rejects.note(part % one_in != 0, settings)))
        };
        assert_eq!(warnings(1000, 5, usual), vec![None; 1000]);
        assert_eq!(warnings(100, 4, usual)[99].as_deref(), Some("25 of the last 100 parts were rejected"));
        assert_eq!(warnings(100, 999, usual)[99], None);
        assert_eq!(warnings(10, 1, usual)[8..], [None, Some("the last 10 parts were all rejected".to_owned())]);
        assert_eq!(warnings(1, 999, usual), [None]);
        assert_eq!(warnings(200, 1, WarningSettings { rejects_in_a_row: 0, min_yield_percent: 0 }), vec![None; 200]);
    }
}
