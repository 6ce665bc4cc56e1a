//! Running counts over all devices.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy)]
pub enum Counter {
    Launches,
    Uploads,
    Readbacks,
    /// Builds that have begun, and those that have ended.
    Compiled,
    Built,
    Collections,
    Replays,
}

static COUNTS: [AtomicU64; 7] = [const { AtomicU64::new(0) }; 7];

pub fn count(counter: Counter) -> u64 {
    COUNTS[counter as usize].load(Ordering::Relaxed)
}

pub(in crate::runtime) fn tally(counter: Counter) {
    COUNTS[counter as usize].fetch_add(1, Ordering::Relaxed);
}
