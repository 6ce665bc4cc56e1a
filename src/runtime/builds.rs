//! Built programs, and the background threads that build them before they are needed.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxBuildHasher;

use super::Device;
use super::stats::{Counter, tally};
use crate::error::Result;
use crate::op::{Program, Signature};
use crate::opencl;

pub const MOST_PROGRAMS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

type Build = Arc<OnceLock<Result<opencl::Program>>>;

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

    fn end_background(&self) {
        *self.background.lock() -= 1;
        self.one_ended.notify_all();
    }
}

impl Device {
    fn finish_build<'a>(
        &self,
        program: &Program,
        signature: Signature,
        build: &'a Build,
    ) -> &'a Result<opencl::Program> {
        build.get_or_init(|| self.driver.build(&program.name, &(self.profile.prelude(signature) + &program.text)))
    }

    /// Whether the background has nothing more to do for the program.
    /// A build that has not begun begins now, if a core is free.
    pub(super) fn prepare(&'static self, program: &Arc<Program>, signature: Signature) -> bool {
        if !self.has_threads {
            return true;
        }
        let mut programs = self.builds.programs.lock();
        if let Some(build) = programs.get(&program.key(signature)) {
            return build.get().is_some();
        }
        let mut background = self.builds.background.lock();
        if *background < self.builds.most_background {
            let (program, build) = (program.clone(), programs.get_or_insert(program.key(signature), new_build).clone());
            let work = move || {
                self.finish_build(&program, signature, &build);
                self.builds.end_background();
            };
            *background += usize::from(compiling_thread("cltorch build").spawn(work).is_ok());
        }
        false
    }

    /// Waits for the build. One that fails is forgotten, so that a passing fault does not last.
    pub fn kernel(&self, program: &Program, signature: Signature, entry: &str) -> Result<opencl::Kernel> {
        let build = self.builds.programs.lock().get_or_insert(program.key(signature), new_build).clone();
        match self.finish_build(program, signature, &build) {
            Ok(built) => built.kernel(entry),
            Err(error) => {
                self.builds.programs.lock().pop(&program.key(signature));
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
