//! Sharing work and data between threads.

use std::{
    num::NonZero,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

use super::Result;

/// Every board has this many, and more would each cost memory for little.
const MAX_CORES: usize = 4;
/// For work that is shared out in batches. It does not follow the cores, so that every machine gets the same result.
pub(crate) const BATCH: usize = 2 * MAX_CORES;

/// Apart from teaching's, so that a part's frames never queue behind a view's rotations.
pub(crate) static INSPECTION: Pool = Pool(LazyLock::new(start_pool));
pub(crate) static TEACHING: Pool = Pool(LazyLock::new(start_pool));
/// For many parts or classes at once. Each may wait for a pattern, and so must not occupy the pool that is making it.
pub(crate) static TRYING: Pool = Pool(LazyLock::new(start_pool));

/// Threads that start when they are first needed. If they cannot, the caller does the work.
pub(crate) struct Pool(LazyLock<Option<ThreadPool>>);

impl Pool {
    /// Maps `items` in order. A caller that is in some pool already, as the trainer is, keeps its cores busy itself.
    pub fn each<'a, T: Sync, R: Send>(&self, items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
        match (items.len() > 1 && rayon::current_thread_index().is_none()).then(|| self.0.as_ref()).flatten() {
            Some(pool) => pool.install(|| items.par_iter().map(&work).collect()),
            None => items.iter().map(work).collect(),
        }
    }

    /// The same for work that can fail.
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.each(items, work).into_iter().collect()
    }
}

fn start_pool() -> Option<ThreadPool> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_CORES);
    ThreadPoolBuilder::new().num_threads(cores).thread_name(|_| "tower".to_owned()).build().ok()
}

/// A thread that panics stops the station, and the others must still be able to wind down.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
