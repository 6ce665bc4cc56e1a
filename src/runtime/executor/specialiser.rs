//! Decides which element-wise groups earn a kernel of their own.
//!
//! A build costs up to a second, so a group runs on the general kernel until it has done enough work in a short enough
//! time. It goes on doing so while its own kernel is built in the background, until waiting for that is the quicker
//! way. Both give the same bits.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::context::Context;
use crate::codegen::map::MapKernel;
use crate::op::{Program, Signature};
use crate::runtime::settings::Specialise;

/// Work is counted in elements, and a launch as this many more.
const LAUNCH_WORK: usize = 1 << 12;
const HOT_WORK: usize = 1 << 19;
/// Work is forgotten after this many launches of groups, so what is rare never adds up.
const MEMORY_SPAN: u64 = 1 << 12;
/// A group this large that comes a second time waits for its build.
const WORTH_WAITING: usize = 1 << 22;
/// Any other waits once it has kept the general kernel busy for about as long as a build takes.
const BUILD_SECONDS: f64 = 0.5;
const MOST_GROUPS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

enum State {
    Cold {
        work: usize,
        since: u64,
    },
    /// With the multiply-adds that the general kernel has been given meanwhile.
    Building(Arc<Program>, f64),
    Built(Arc<Program>),
    /// The device could not build or launch it.
    Refused,
}

pub struct Specialiser {
    groups: LruCache<u128, State, FxBuildHasher>,
    clock: u64,
}

impl Default for Specialiser {
    fn default() -> Self {
        Self { groups: LruCache::with_hasher(MOST_GROUPS, FxBuildHasher), clock: 0 }
    }
}

impl Specialiser {
    /// Notes a launch, and gives the specialised program if that is the one to use.
    pub fn choose(
        &mut self,
        device: &'static Context,
        kernel: &MapKernel,
        lacks_general: bool,
    ) -> Option<Arc<Program>> {
        self.clock += 1;
        let policy = if lacks_general { Specialise::Always } else { device.settings.specialise };
        let state = self.groups.get_or_insert_mut(kernel.id, || State::Cold { work: 0, since: self.clock });
        match state {
            State::Cold { .. } if policy == Specialise::Always => *state = State::Built(kernel.specialised()),
            State::Cold { work, since } if policy == Specialise::WhenHot => {
                if self.clock - *since > MEMORY_SPAN {
                    (*work, *since) = (0, self.clock);
                }
                *work += kernel.elements() + LAUNCH_WORK;
                if *work >= HOT_WORK {
                    let program = kernel.specialised();
                    device.prepare(&program, Signature::FLOATS);
                    *state = State::Building(program, 0.0);
                }
            }
            State::Building(program, interpreted) => {
                *interpreted += kernel.general.work;
                let is_worth_waiting =
                    kernel.elements() >= WORTH_WAITING || *interpreted > BUILD_SECONDS * device.driver.pace().rate();
                if lacks_general || device.prepare(program, Signature::FLOATS) || is_worth_waiting {
                    *state = State::Built(program.clone());
                }
            }
            _ => {}
        }
        if let State::Built(program) = state { Some(program.clone()) } else { None }
    }

    pub fn refuse(&mut self, kernel: &MapKernel) {
        self.groups.put(kernel.id, State::Refused);
    }
}
