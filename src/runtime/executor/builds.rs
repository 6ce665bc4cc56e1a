//! Built programs, and the background threads that build them before they are needed.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxBuildHasher;

use crate::error::Result;
use crate::opencl;
use crate::runtime::state::stats::{Counter, tally};

pub const MOST_PROGRAMS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

type Compiled = Result<opencl::Program>;
type Build = Arc<OnceLock<Compiled>>;

pub struct Builds {
    programs: Mutex<LruCache<u128, Build, FxBuildHasher>>,
    background: Mutex<usize>,
    most_background: usize,
    one_ended: Condvar,
}

impl Default for Builds {
    fn default() -> Self {
        Self {
            programs: Mutex::new(LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher)),
            background: Mutex::new(0),
            most_background: std::thread::available_parallelism().map_or(1, usize::from),
            one_ended: Condvar::new(),
        }
    }
}

impl Builds {
    pub fn wait_for_background(&self) {
        self.one_ended.wait_while(&mut self.background.lock(), |count| *count > 0);
    }

    /// Whether the background has nothing more to do for the program with this key.
    /// A build that has not begun begins now, if a core is free.
    pub fn start(&'static self, key: u128, compile: impl FnOnce() -> Compiled + Send + 'static) -> bool {
        let mut programs = self.programs.lock();
        if let Some(build) = programs.get(&key) {
            return build.get().is_some();
        }
        let mut background = self.background.lock();
        if *background < self.most_background {
            let build = programs.get_or_insert(key, new_build).clone();
            let work = move || {
                build.get_or_init(compile);
                *self.background.lock() -= 1;
                self.one_ended.notify_all();
            };
            if compiling_thread("cltorch build").spawn(work).is_ok() {
                *background += 1;
            }
        }
        false
    }

    /// Waits for the build. One that fails is forgotten, so that a passing fault does not last.
    pub fn kernel(&self, key: u128, entry: &str, compile: impl FnOnce() -> Compiled) -> Result<opencl::Kernel> {
        let build = self.programs.lock().get_or_insert(key, new_build).clone();
        match build.get_or_init(compile) {
            Ok(built) => built.kernel(entry),
            Err(error) => {
                self.programs.lock().pop(&key);
                Err(error.clone())
            }
        }
    }
}

/// A driver's compiler runs on its caller's stack, and may expect one as large as a main thread's.
pub fn compiling_thread(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

fn new_build() -> Build {
    tally(Counter::Compiled);
    Build::default()
}
