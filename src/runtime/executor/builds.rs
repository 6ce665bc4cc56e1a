//! Built programs, and the background threads that build them before they are needed.
//!
//! Nothing waits in line for a thread. A program that finds none free is asked for again when it is next wanted, so the
//! builds of a network stop with its last pass.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::codegen::Profile;
use crate::error::Result;
use crate::opencl;
use crate::runtime::state::stats::{Counter, tally};

pub const MOST_PROGRAMS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// Where the driver builds one program at a time, more threads than this only queue ahead of a build that is waited for.
/// The second one overlaps the last stage of a build.
const THREADS_FOR_A_SERIAL_DRIVER: usize = 2;
/// How many fused programs are built in place of one plain program, before that is built too.
const MOST_STAND_INS: usize = 3;

type Compiled = Result<opencl::Program>;
type Build = Arc<OnceLock<Compiled>>;

pub struct Builds {
    programs: Mutex<LruCache<u128, Build, FxBuildHasher>>,
    background: Mutex<usize>,
    most_background: usize,
    one_ended: Condvar,
    is_serial: bool,
    /// For each program that has been spared so far, those that stand in for it.
    stand_ins: Mutex<LruCache<u128, SmallVec<[u128; MOST_STAND_INS]>, FxBuildHasher>>,
}

impl Builds {
    pub fn new(profile: &Profile) -> Self {
        let (cores, is_serial) =
            (std::thread::available_parallelism().map_or(1, usize::from), profile.builds_serially());
        Self {
            programs: Mutex::new(LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher)),
            background: Mutex::new(0),
            most_background: if is_serial { cores.min(THREADS_FOR_A_SERIAL_DRIVER) } else { cores },
            one_ended: Condvar::new(),
            is_serial,
            stand_ins: Mutex::new(LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher)),
        }
    }

    /// Whether to wait for a fused program at once, since its parts would wait for the `plain` one. That may then never
    /// be built, which halves the time that a serial driver takes to get a network up to speed.
    pub fn may_stand_in(&self, plain: u128, fused: impl FnOnce() -> u128) -> bool {
        if !self.is_serial || self.programs.lock().contains(&plain) {
            return false;
        }
        let (fused, mut all) = (fused(), self.stand_ins.lock());
        let known = all.get_or_insert_mut(plain, SmallVec::new);
        if !known.contains(&fused) && known.len() < MOST_STAND_INS {
            known.push(fused);
        }
        known.contains(&fused)
    }

    pub fn has_ended(&self, key: u128) -> bool {
        self.programs.lock().peek(&key).is_some_and(|build| build.get().is_some())
    }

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
                finish(&build, compile);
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
        match finish(&build, compile) {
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

fn finish(build: &Build, compile: impl FnOnce() -> Compiled) -> &Compiled {
    build.get_or_init(|| {
        let compiled = compile();
        tally(Counter::Built);
        compiled
    })
}
