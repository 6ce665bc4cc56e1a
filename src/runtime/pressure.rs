//! When to collect garbage. Lua's collector cannot see the bytes of tensors, so it is run whenever their number has
//! grown by much, and before an allocation is given up.
//!
//! A thread can collect only its own Lua state. It asks the others to follow, which each does when it next allocates.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::error::{Kind, Result};

/// Growth below this never starts a collection.
const SLACK_BYTES: u64 = 128 << 20;
/// How long an allocation that has failed waits for other threads to collect.
const PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: usize = 20;

static COLLECTOR: OnceLock<fn()> = OnceLock::new();
static REQUESTS: AtomicU64 = AtomicU64::new(0);
static ALLOCATING_THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The number of the last request that this thread has answered.
    static ANSWERED: Cell<u64> = {
        ALLOCATING_THREADS.fetch_add(1, Relaxed);
        Cell::new(REQUESTS.load(Relaxed))
    };
}

/// `collect` frees the calling thread's unreachable tensors. It runs inside an allocation, so hold no lock across one.
pub fn set_collector(collect: fn()) {
    COLLECTOR.get_or_init(|| collect);
}

/// `watermark` is what the last collection left in use. Recorded work holds on to its operands until `submit`.
pub fn under_pressure<T>(
    watermark: &AtomicU64,
    in_use: impl Fn() -> u64,
    submit: impl Fn(),
    attempt: impl Fn() -> Result<T>,
) -> Result<T> {
    let answer = || {
        let request = REQUESTS.load(Relaxed);
        if ANSWERED.replace(request) != request {
            COLLECTOR.get().iter().for_each(|collect| collect());
            submit();
            watermark.store(in_use(), Relaxed);
        }
    };
    let request = || {
        REQUESTS.fetch_add(1, Relaxed);
        answer();
    };
    let has_grown = || {
        let level = watermark.load(Relaxed);
        in_use() > level + SLACK_BYTES.max(level / 2)
    };
    let lacks_memory = |outcome: &Result<T>| outcome.as_ref().is_err_and(|error| error.kind == Kind::Memory);

    answer();
    // A collection walks all of Lua's heap, and is of no use against scratch memory.
    if has_grown() {
        submit();
        if has_grown() {
            request();
        }
    }
    let mut outcome = attempt();
    if lacks_memory(&outcome) {
        request();
        outcome = attempt();
    }
    for _ in 0..MOST_PAUSES {
        if !lacks_memory(&outcome) || ALLOCATING_THREADS.load(Relaxed) < 2 {
            break;
        }
        std::thread::sleep(PAUSE);
        // What the others freed may have become their garbage again.
        request();
        outcome = attempt();
    }
    outcome
}
