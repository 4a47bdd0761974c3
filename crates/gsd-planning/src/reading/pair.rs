//! Work for two threads. Parsing is most of what a short command does, and more threads would cost
//! more to start than they save.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

/// What `work` makes of each item, in their order.
pub(super) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_some = || {
        let take_one = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, work(items.get(index)?)))
        };
        Vec::from_iter(iter::from_fn(take_one))
    };
    let mut done = thread::scope(|scope| {
        let helper =
            (items.len() > 1).then(|| thread::Builder::new().spawn_scoped(scope, take_some));
        let mut done = take_some();
        if let Some(Ok(helper)) = helper {
            done.extend(helper.join().expect("readers do not panic"));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
