//! Threads, where the host has them. Results keep their order either way.

#[cfg(feature = "parallel")]
pub fn map<T: Send, U: Send>(items: impl IntoIterator<Item = T>, f: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    use rayon::prelude::*;
    match items.into_iter().collect::<Vec<T>>() {
        // Not worth handing to another thread, or starting one for.
        items if items.len() < 2 => items.into_iter().map(f).collect(),
        items => {
            // A few items, such as rules or releases, differ too much in cost to be dealt out in runs.
            let run = if items.len() < 1000 { 1 } else { usize::MAX };
            items.into_par_iter().with_max_len(run).map(f).collect()
        }
    }
}

#[cfg(not(feature = "parallel"))]
pub fn map<T: Send, U: Send>(items: impl IntoIterator<Item = T>, f: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    items.into_iter().map(f).collect()
}

pub fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "parallel")]
    if rayon::current_thread_index().is_some() {
        return rayon::join(a, b);
    }
    (a(), b())
}

/// Collects what `f` pushes for each item.
pub fn gather<'a, T: Sync, U: Send>(items: &'a [T], f: impl Fn(&'a T, &mut Vec<U>) + Send + Sync) -> Vec<U> {
    let parts = map(items.chunks((items.len() / 64).clamp(1, 256)), |chunk| {
        let mut part = Vec::new();
        chunk.iter().for_each(|item| f(item, &mut part));
        part
    });
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| all.extend(part));
    all
}
