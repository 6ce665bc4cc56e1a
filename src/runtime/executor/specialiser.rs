//! Decides which steps earn a program of their own.
//!
//! A build costs up to a second, so a group runs on the general kernel until it has done enough work in a short enough
//! time. It goes on doing so while its own kernel is built in the background, until waiting for that is the quicker
//! way. The program of a fused step is waited for only if the step's parts would wait as long. Every way gives the same
//! bits.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::context::Context;
use crate::codegen::Style;
use crate::op::Program;
use crate::runtime::state::settings::Specialise;
use crate::schedule::{Purpose, Special};

/// Work is counted in elements, and a launch as this many more.
const LAUNCH_WORK: usize = 1 << 12;
const HOT_WORK: usize = 1 << 19;
/// Work is forgotten after this many launches, so what is rare never adds up.
const MEMORY_SPAN: u64 = 1 << 12;
/// A group this large that comes a second time waits for its build.
const WORTH_WAITING: usize = 1 << 22;
/// Any other waits once it has kept the general kernel busy for about as long as a build takes.
const BUILD_SECONDS: f64 = 0.5;
/// A fused step saves less and takes longer to build, so it must come this often, as in a loop.
const LEAST_REPEATS: usize = 5;
/// On a CPU one launch is cheap, and with fewer elements than this, so is the trip through memory that fusing saves.
const LEAST_FUSED_ON_A_CPU: usize = 1 << 15;
const MOST_PROGRAMS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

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
    programs: LruCache<u128, State, FxBuildHasher>,
    clock: u64,
}

impl Default for Specialiser {
    fn default() -> Self {
        Self { programs: LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher), clock: 0 }
    }
}

impl Specialiser {
    /// Notes a launch, and gives its special program if that is the one to use. `loss` is what doing without it costs
    /// this time, in multiply-adds. `is_needed` says that nothing can stand in for it.
    pub fn choose(
        &mut self,
        device: &'static Context,
        special: &Special,
        loss: f64,
        is_needed: bool,
    ) -> Option<Arc<Program>> {
        self.clock += 1;
        let policy = if is_needed { Specialise::Always } else { device.settings.specialise };
        let state = self.programs.get_or_insert_mut(special.id, || State::Cold { work: 0, since: self.clock });
        match state {
            State::Cold { .. } if policy == Specialise::Always => *state = State::Built((special.program)()),
            State::Cold { .. } if policy == Specialise::WhenHot && stands_in(device, special) => {
                *state = State::Built((special.program)());
            }
            State::Cold { work, since } if policy == Specialise::WhenHot => {
                if self.clock - *since > MEMORY_SPAN {
                    (*work, *since) = (0, self.clock);
                }
                *work += counted_work(device, special);
                if *work >= HOT_WORK {
                    let program = (special.program)();
                    device.prepare(&program, special.signature);
                    *state = State::Building(program, 0.0);
                }
            }
            State::Building(program, lost) => {
                *lost += loss;
                let is_large_group = special.purpose == Purpose::Group && special.elements >= WORTH_WAITING;
                let must_wait = is_needed || is_large_group || *lost > BUILD_SECONDS * device.driver.pace().rate();
                if device.prepare(program, special.signature) || must_wait {
                    *state = State::Built(program.clone());
                }
            }
            _ => {}
        }
        if let State::Built(program) = state { Some(program.clone()) } else { None }
    }

    pub fn refuse(&mut self, special: &Special) {
        self.programs.put(special.id, State::Refused);
    }
}

fn stands_in(device: &Context, special: &Special) -> bool {
    let Purpose::Replacement(plain) = special.purpose else { return false };
    device.builds.may_stand_in(plain, || (special.program)().key(special.signature))
}

/// What one launch counts towards [`HOT_WORK`].
fn counted_work(device: &Context, special: &Special) -> usize {
    let (work, is_cpu) = (special.elements + LAUNCH_WORK, device.profile.style == Style::Cpu);
    match special.purpose {
        Purpose::Group | Purpose::Bundle => work,
        Purpose::Fusion | Purpose::Replacement(_) if is_cpu && special.elements < LEAST_FUSED_ON_A_CPU => 0,
        Purpose::Fusion | Purpose::Replacement(_) | Purpose::Rows => work.min(HOT_WORK.div_ceil(LEAST_REPEATS)),
    }
}
