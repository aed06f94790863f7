//! Warning of trouble that the network may repeat without end.

use std::{
    collections::BTreeSet,
    mem,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{sync::Semaphore, task, time};

use crate::{base::threads::lock, interfaces::output::count};

const MAX_LINES: usize = 32;
const PERIOD: Duration = Duration::from_secs(300);

/// In each period it logs a line once, and only so many lines, so that no peer can flood the log.
/// When the period ends, it says what was left out.
pub struct Notes(Arc<Mutex<Period>>);

#[derive(Default)]
struct Period {
    told: BTreeSet<String>,
    /// How many lines found no room, and the last of them.
    left_out: Option<(usize, String)>,
}

impl Notes {
    pub fn start() -> Self {
        let period = Arc::<Mutex<Period>>::default();
        let notes = Self(period.clone());
        tokio::spawn(async move {
            while Arc::strong_count(&period) > 1 {
                time::sleep(PERIOD).await;
                lock(&period).end().into_iter().for_each(log);
            }
        });
        notes
    }

    pub fn warn(&self, line: String) {
        lock(&self.0).admit(line).into_iter().for_each(log);
    }
}

/// Standard error may be stalled, and the interfaces share one thread.
fn log(line: String) {
    // Lines that wait for it must not use up the threads that serve requests.
    static WAITING: Semaphore = Semaphore::const_new(4 * MAX_LINES);
    if let Ok(turn) = WAITING.try_acquire() {
        task::spawn_blocking(move || (tracing::warn!("{line}"), drop(turn)));
    }
}

impl Period {
    /// Gives the line back if it is to be logged.
    fn admit(&mut self, line: String) -> Option<String> {
        if self.told.contains(&line) {
            return None;
        }
        if self.told.len() < MAX_LINES {
            self.told.insert(line.clone());
            return Some(line);
        }
        self.left_out = Some((self.left_out.as_ref().map_or(1, |(lines, _)| lines + 1), line));
        None
    }

    /// Begins the next period, and gives a line on what this one left out.
    fn end(&mut self) -> Option<String> {
        let (lines, last) = mem::take(self).left_out?;
        let minutes = PERIOD.as_secs() / 60;
        Some(format!("{} left out of the log in {minutes} minutes; the last was: {last}", count(lines, "warning")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_summed_up_and_the_next_period_is_heard_again() {
        let mut period = Period::default();
        let told = (0..40).chain(0..5).filter_map(|client| period.admit(format!("client {client}")));
        assert_eq!(told.count(), MAX_LINES);
        assert_eq!(period.end().unwrap(), "8 warnings left out of the log in 5 minutes; the last was: client 39");
        assert_eq!(period.admit("client 39".to_owned()).unwrap(), "client 39");
        assert_eq!(period.end(), None);
    }
}
