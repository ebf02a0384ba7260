//! Shares out memory and threads, so that a review waits only for others of its own size.
//!
//! The bodies, the reviews in each lane and 1,000 connections together stay under the 1 GiB that
//! `policies/server` gives the server.

use std::sync::Arc;

use anyhow::Result;
use iamgate_core::Admission;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

/// Each connection may hold this much of a body without asking for room.
pub const SMALL_BODY: usize = 64 << 10;
const MEDIUM_BODY: usize = 1 << 20;
/// The bytes that all medium bodies may hold together, and all larger ones.
const MEDIUM_ROOM: usize = 32 << 20;
const LARGE_ROOM: usize = 96 << 20;

/// The greatest [`Admission::cost`] of a review in the small lane, and in the medium one.
const SMALL_COST: usize = 1 << 20;
const MEDIUM_COST: usize = 32 << 20;
/// Some text is slow to search for placeholders, though it takes little memory.
const SMALL_REVIEW: usize = 16 << 10;
const SMALL_THREADS: usize = 4;

pub struct Lanes {
    medium_room: Arc<Semaphore>,
    large_room: Arc<Semaphore>,
    small: Lane,
    medium: Lane,
    large: Lane,
}

/// Threads of its own, which also take the parts of a review that run in parallel.
pub struct Lane {
    threads: ThreadPool,
    turns: Arc<Semaphore>,
}

/// The right to run one review in a lane.
pub struct Turn<'a> {
    lane: &'a Lane,
    permit: OwnedSemaphorePermit,
}

impl Lanes {
    pub fn new() -> Result<Self> {
        Ok(Self {
            medium_room: Arc::new(Semaphore::new(MEDIUM_ROOM)),
            large_room: Arc::new(Semaphore::new(LARGE_ROOM)),
            small: Lane::new(SMALL_THREADS)?,
            medium: Lane::new(1)?,
            large: Lane::new(1)?,
        })
    }

    /// Waits until a body of `length` bytes may be held.
    pub async fn room(&self, length: usize) -> OwnedSemaphorePermit {
        let room = if length <= MEDIUM_BODY { &self.medium_room } else { &self.large_room };
        room.clone().acquire_many_owned(length as u32).await.expect("never closed")
    }

    /// The lane for the review in `body`.
    pub fn choose(&self, body: &[u8]) -> &Lane {
        // Reading through a large body here would hold up other connections.
        if body.len() > MEDIUM_BODY {
            return &self.large;
        }
        match Admission::cost(body) {
            cost if cost <= SMALL_COST && body.len() <= SMALL_REVIEW => &self.small,
            cost if cost <= MEDIUM_COST => &self.medium,
            _ => &self.large,
        }
    }
}

impl Lane {
    fn new(threads: usize) -> Result<Self> {
        // Without a handler, a panic in one review would end the process.
        let pool = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build()?;
        Ok(Self { threads: pool, turns: Arc::new(Semaphore::new(threads)) })
    }

    pub async fn turn(&self) -> Turn<'_> {
        Turn { lane: self, permit: self.turns.clone().acquire_owned().await.expect("never closed") }
    }
}

impl Turn<'_> {
    /// Gives `None` if `review` panics. The turn lasts until it ends, even if nobody waits for it any more.
    pub async fn run<T: Send + 'static>(self, review: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let Self { lane, permit } = self;
        let (sender, receiver) = oneshot::channel();
        lane.threads.spawn(move || {
            _ = sender.send(review());
            drop(permit);
        });
        receiver.await.ok()
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use super::*;

    fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
        match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            std::task::Poll::Ready(value) => Some(value),
            std::task::Poll::Pending => None,
        }
    }

    #[test]
    fn a_review_waits_only_for_others_of_its_size() {
        let lanes = Lanes::new().unwrap();
        let turn = |values: usize| at_once(lanes.choose("0,".repeat(values).as_bytes()).turn());
        let held = [turn(100_000), turn(5_000)];
        assert!(held.iter().all(Option::is_some));
        assert!(turn(1_000_000).is_none() && turn(4_000).is_none() && turn(300).is_some());
    }

    #[test]
    fn large_bodies_leave_room_for_medium_ones() {
        let lanes = Lanes::new().unwrap();
        let held: Vec<_> = (0..100).map_while(|_| at_once(lanes.room(8 << 20))).collect();
        assert_eq!(held.len(), 12);
        assert!(at_once(lanes.room(200 << 10)).is_some());
    }

    #[tokio::test]
    async fn a_lane_outlives_a_panic() {
        let lane = Lane::new(1).unwrap();
        assert_eq!(lane.turn().await.run(|| panic!("in a review")).await, None::<()>);
        assert_eq!(lane.turn().await.run(|| 1).await, Some(1));
    }
}
