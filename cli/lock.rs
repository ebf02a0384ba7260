//! Access to what threads share.

use std::sync::{Mutex, MutexGuard};

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("nothing panics while it is held")
}
