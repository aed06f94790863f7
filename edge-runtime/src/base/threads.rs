//! Sharing work and data between threads.

use std::{
    num::NonZero,
    panic::resume_unwind,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    thread,
};

/// Every board has this many, and more would each cost memory for little.
const MAX_CORES: usize = 4;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MAX_CORES));

/// A thread that panics stops the station, and the others must still be able to wind down.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps `items` in order, on as many cores as there are. The caller does whatever no thread can be started for.
pub(crate) fn map_across_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut shares = items.chunks(items.len().div_ceil(*CORES).max(1));
    let work = |share: &[T]| share.iter().map(&work).collect::<Vec<R>>();
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let start =
            |share| (share, thread::Builder::new().name("tower".to_owned()).spawn_scoped(scope, move || work(share)));
        let others: Vec<_> = shares.map(start).collect();
        let mut results = work(own);
        for (share, thread) in others {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => work(share),
            });
        }
        results
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_their_order() {
        for count in 0..10 {
            let items = Vec::from_iter(0..count);
            assert_eq!(super::map_across_cores(&items, |item| item + 1), Vec::from_iter(1..=count));
        }
    }
}
