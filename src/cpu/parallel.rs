//! Shares the pieces of an operation between the calling thread and a pool of helpers.
//!
//! How an operation is cut must not depend on the number of threads. Then its results do not either.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::environment::setting;
use crate::error::Result;

/// In multiply-adds of floats: about 40 microseconds, which is what waking a helper may take.
const LEAST_WORK_OF_A_THREAD: f64 = 1.5e6;
/// Items are handed out in batches of about this much work.
const WORK_OF_A_BATCH: f64 = 3e5;
/// A helper waits this long for the next operation before it sleeps.
const PATIENCE: Duration = Duration::from_micros(200);
const MOST_THREADS: usize = 1024;

thread_local! {
    /// As in OpenMP, each thread has its own setting. It is 0 until it is first needed.
    static THREAD_COUNT: Cell<usize> = const { Cell::new(0) };
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
}

/// The most threads that the calling thread's operations use.
pub fn thread_count() -> usize {
    if THREAD_COUNT.get() == 0 {
        THREAD_COUNT.set(default_thread_count());
    }
    THREAD_COUNT.get()
}

pub fn set_thread_count(count: usize) {
    THREAD_COUNT.set(count.clamp(1, MOST_THREADS));
}

fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// `OMP_NUM_THREADS` is a list, with one number for each level of nesting.
fn default_thread_count() -> usize {
    let asked = setting("OMP_NUM_THREADS").and_then(|list| list.to_str()?.split(',').next()?.trim().parse().ok());
    asked.filter(|&count| count > 0).unwrap_or_else(core_count).min(MOST_THREADS)
}

/// Visits each item, in no fixed order. `work` is that of all items together, in multiply-adds: see
/// [`crate::op::WORK_OF_AN_ELEMENT`]. A small amount stays on the calling thread.
#[inline]
pub fn for_each<I>(items: I, work: f64, visit: impl Fn(I::Item) + Sync)
where
    I: ExactSizeIterator + Send,
{
    let count = items.len();
    let useful = count.min((work / LEAST_WORK_OF_A_THREAD) as usize);
    if useful < 2 || thread_count() == 1 {
        return items.for_each(visit);
    }
    let batch_len = ((count as f64 * WORK_OF_A_BATCH / work) as usize).max(1);
    let items = Mutex::new(items);
    share(useful.min(thread_count()) - 1, &|| {
        let mut batch = Vec::with_capacity(batch_len);
        loop {
            batch.extend(items.lock().unwrap_or_else(PoisonError::into_inner).by_ref().take(batch_len));
            if batch.is_empty() {
                return;
            }
            batch.drain(..).for_each(&visit);
        }
    });
}

/// As [`for_each`]. If some visits fail, it gives one of their errors.
#[inline]
pub fn try_for_each<I>(mut items: I, work: f64, visit: impl Fn(I::Item) -> Result<()> + Sync) -> Result<()>
where
    I: ExactSizeIterator + Send,
{
    if items.len() == 1 {
        return items.try_for_each(visit);
    }
    let failure = Mutex::new(None);
    for_each(items, work, |item| {
        if let Err(error) = visit(item) {
            *failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        }
    });
    failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

/// The ranges of `length` that cover `0..total`. The last may be shorter.
pub fn ranges(total: usize, length: usize) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + Clone {
    (0..total).step_by(length).map(move |start| start..total.min(start + length))
}

type Task<'a> = &'a (dyn Fn() + Sync);

struct Job {
    /// Helpers hold this for reading while they run the task. The caller takes the task away when it is done.
    task: RwLock<Option<Task<'static>>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job {
    fn run(&self, task: Task) {
        // Operations inside a piece stay on its thread.
        let threads = THREAD_COUNT.replace(1);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(task)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
        THREAD_COUNT.set(threads);
    }

    fn help(&self) {
        if let Ok(Some(task)) = self.task.try_read().as_deref() {
            self.run(*task);
        }
    }
}

/// Runs the task here and on up to so many helpers. Unlike a scope of rayon's, it never waits for a helper that has not
/// begun, so a busy machine or a pool that other threads are using costs no time.
fn share(helpers: usize, task: Task) {
    let Some(pool) = pool() else { return task() };
    // SAFETY: helpers use the task only under the lock, and it is taken from there before this function ends.
    let lent = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
    let job = Arc::new(Job { task: RwLock::new(Some(lent)), panic: Mutex::new(None) });
    for _ in 0..helpers.min(pool.current_num_threads()) {
        let job = job.clone();
        pool.spawn(move || {
            job.help();
            wait_for_jobs();
        });
    }
    job.run(task);

    // The helpers are at their last pieces, which seldom outlast the time that a sleep would lose.
    let started = Instant::now();
    while job.task.try_write().is_err() && started.elapsed() < PATIENCE {
        std::hint::spin_loop();
    }
    *job.task.write().unwrap_or_else(PoisonError::into_inner) = None;
    if let Some(panic) = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
        resume_unwind(panic);
    }
}

/// Keeps a helper awake while jobs follow one another closely.
fn wait_for_jobs() {
    if IS_WAITING.replace(true) {
        return;
    }
    let mut idle_since = Instant::now();
    while idle_since.elapsed() < PATIENCE {
        if rayon_core::yield_now() == Some(Yield::Executed) {
            idle_since = Instant::now();
        } else {
            std::thread::yield_now();
        }
    }
    IS_WAITING.set(false);
}

struct Pool {
    process: u32,
    /// `None` if the system allows no more threads.
    helpers: Option<ThreadPool>,
}

/// Starts the helpers at first use. A child of `fork` has none of its parent's threads, and starts its own. No lock
/// guards the pool, since another thread might hold it at the fork.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
    let (known, process) = (POOL.load(Ordering::Acquire), std::process::id());
    // SAFETY: a pool that has been stored there is never freed.
    if let Some(pool) = unsafe { known.as_ref() }.filter(|pool| pool.process == process) {
        return pool.helpers.as_ref();
    }
    let size = default_thread_count().max(core_count()).max(2) - 1;
    let helpers = ThreadPoolBuilder::new().num_threads(size).thread_name(|_| "cltorch-host".into()).build().ok();
    let made = Box::into_raw(Box::new(Pool { process, helpers }));
    if POOL.compare_exchange(known, made, Ordering::AcqRel, Ordering::Acquire).is_err() {
        // SAFETY: another thread's pool was stored first, so this one was never shared.
        drop(unsafe { Box::from_raw(made) });
    }
    pool()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::error::invalid;

    #[test]
    fn visits_each_item_once_from_many_callers() {
        std::thread::scope(|scope| {
            for threads in 1..5 {
                scope.spawn(move || {
                    set_thread_count(threads);
                    let mut counts = vec![0; 1000];
                    for _ in 0..20 {
                        for_each(counts.iter_mut(), 1e8, |count| *count += 1);
                    }
                    assert_eq!((counts, thread_count()), (vec![20; 1000], threads));
                });
            }
        });
    }

    #[test]
    fn a_failure_reaches_the_caller_and_the_pool_lives_on() {
        set_thread_count(2);
        assert!(catch_unwind(|| for_each(0..100, 1e9, |item| assert!(item % 10 != 9))).is_err());
        assert!(try_for_each(0..100, 1e9, |item| if item == 70 { Err(invalid!("no")) } else { Ok(()) }).is_err());
        let sum = AtomicUsize::new(0);
        for_each(0..100, 1e9, |item| _ = sum.fetch_add(item, Ordering::Relaxed));
        assert_eq!((sum.into_inner(), thread_count()), (4950, 2));
    }
}
