//! When to collect garbage. Lua's collector cannot see the bytes of tensors, so it is run whenever their number has
//! grown by much, and before an allocation is given up.
//!
//! A thread can collect only its own Lua state. It asks the others to follow, which each does when it next allocates.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use super::stats::{Counter, tally};
use crate::error::{Kind, Result};

/// Growth below this never starts a collection.
const SLACK_BYTES: u64 = 128 << 20;
/// A collection walks all of Lua's heap, which takes about as long as first touching this many times as much memory. So
/// each collection lets that much more garbage gather before the next, up to a limit in proportion to the heap.
const GROWTH_FOR_A_HEAP_BYTE: u64 = 2;
const GARBAGE_FOR_A_HEAP_BYTE: u64 = 16;
/// Garbage may exceed twice the heap by no more than this.
const MOST_EXTRA_BYTES: u64 = 2 << 30;
/// How long an allocation that has failed waits for other threads to collect.
const PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: usize = 20;

static COLLECTOR: OnceLock<Collector> = OnceLock::new();
static REQUESTS: AtomicU64 = AtomicU64::new(0);
static ALLOCATING_THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The number of the last request that this thread has answered.
    static ANSWERED: Cell<u64> = {
        ALLOCATING_THREADS.fetch_add(1, Relaxed);
        Cell::new(REQUESTS.load(Relaxed))
    };
}

/// The Lua state of the calling thread.
pub struct Collector {
    /// One full collection. It runs inside an allocation, so hold no lock across one.
    pub collect: fn(),
    pub heap_bytes: fn() -> u64,
}

pub fn set_collector(collector: Collector) {
    COLLECTOR.get_or_init(|| collector);
}

/// What the collections for one place have left and cost, in bytes.
#[derive(Default)]
pub struct History {
    /// What the last one left in use.
    watermark: AtomicU64,
    /// The heaps that they have walked.
    walked: AtomicU64,
}

impl History {
    pub const fn new() -> Self {
        Self { watermark: AtomicU64::new(0), walked: AtomicU64::new(0) }
    }
}

fn heap_bytes() -> u64 {
    COLLECTOR.get().map_or(0, |collector| (collector.heap_bytes)())
}

/// The memory of one place.
pub struct Pressure<'a> {
    pub history: &'a History,
    pub total: u64,
    pub in_use: &'a dyn Fn() -> u64,
    /// Queued work holds on to its operands until this is called.
    pub submit: &'a dyn Fn(),
}

impl Pressure<'_> {
    pub fn allocate<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        let lacks_memory = |outcome: &Result<T>| outcome.as_ref().is_err_and(|error| error.kind == Kind::Memory);
        self.answer_request();
        // A collection is of no use against scratch memory.
        if self.has_grown() {
            (self.submit)();
            if self.has_grown() {
                self.request_collection();
            }
        }
        let mut outcome = attempt();
        // The second collection frees what only finalised objects held. Later ones are for other threads' garbage.
        let retries = if ALLOCATING_THREADS.load(Relaxed) < 2 { 2 } else { 2 + MOST_PAUSES };
        for retry in 0..retries {
            if !lacks_memory(&outcome) {
                break;
            }
            if retry >= 2 {
                std::thread::sleep(PAUSE);
            }
            self.request_collection();
            outcome = attempt();
        }
        outcome
    }

    fn has_grown(&self) -> bool {
        let level = self.history.watermark.load(Relaxed);
        let growth = (self.in_use)().saturating_sub(level);
        growth > SLACK_BYTES.max(level / 2) && growth > self.worth_a_collection()
    }

    fn worth_a_collection(&self) -> u64 {
        let heap = heap_bytes();
        let limit = (GARBAGE_FOR_A_HEAP_BYTE * heap).min(MOST_EXTRA_BYTES + 2 * heap).min(self.total / 4);
        (GROWTH_FOR_A_HEAP_BYTE * (heap + self.history.walked.load(Relaxed))).min(limit)
    }

    fn request_collection(&self) {
        REQUESTS.fetch_add(1, Relaxed);
        self.answer_request();
    }

    fn answer_request(&self) {
        let request = REQUESTS.load(Relaxed);
        if ANSWERED.replace(request) != request {
            tally(Counter::Collections);
            COLLECTOR.get().iter().for_each(|collector| (collector.collect)());
            self.history.walked.fetch_add(heap_bytes(), Relaxed);
            (self.submit)();
            self.history.watermark.store((self.in_use)(), Relaxed);
        }
    }
}
