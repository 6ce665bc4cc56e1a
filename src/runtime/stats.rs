//! Running counts over all devices.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy)]
pub enum Counter {
    Launches,
    Uploads,
    Readbacks,
    Compiled,
    Collections,
}

static COUNTS: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

pub fn count(counter: Counter) -> u64 {
    COUNTS[counter as usize].load(Ordering::Relaxed)
}

pub(super) fn tally(counter: Counter) {
    COUNTS[counter as usize].fetch_add(1, Ordering::Relaxed);
}
