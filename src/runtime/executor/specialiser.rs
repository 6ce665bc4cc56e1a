//! Decides which element-wise groups earn a program of their own, alone or together with a contraction.
//!
//! A build costs up to a second, so a group runs on the general kernel until it has done enough work in a short enough
//! time. It goes on doing so while its own kernel is built in the background, until waiting for that is the quicker
//! way. A joint program is never waited for. Every way gives the same bits.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::context::Context;
use crate::codegen::Style;
use crate::codegen::map::MapKernel;
use crate::op::{Program, Signature};
use crate::runtime::settings::Specialise;
use crate::schedule::AttachedStep;

/// Work is counted in elements, and a launch as this many more.
const LAUNCH_WORK: usize = 1 << 12;
const HOT_WORK: usize = 1 << 19;
/// Work is forgotten after this many launches of groups, so what is rare never adds up.
const MEMORY_SPAN: u64 = 1 << 12;
/// A group this large that comes a second time waits for its build.
const WORTH_WAITING: usize = 1 << 22;
/// Any other waits once it has kept the general kernel busy for about as long as a build takes.
const BUILD_SECONDS: f64 = 0.5;
/// A joint program saves less and takes longer to build, so it is for groups that come this often, as in a loop.
const LEAST_REPEATS: usize = 5;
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

/// A program that might be built, at one of the launches that it would serve.
struct Candidate<F> {
    id: u128,
    policy: Specialise,
    signature: Signature,
    /// What this launch counts towards [`HOT_WORK`].
    work: usize,
    /// The multiply-adds that doing without it costs now.
    loss: f64,
    must_wait: bool,
    program: F,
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
        let candidate = Candidate {
            id: kernel.id,
            policy: if lacks_general { Specialise::Always } else { device.settings.specialise },
            signature: Signature::FLOATS,
            work: kernel.elements() + LAUNCH_WORK,
            loss: kernel.general.work,
            must_wait: lacks_general || kernel.elements() >= WORTH_WAITING,
            program: || kernel.specialised(),
        };
        self.advance(device, candidate)
    }

    /// Likewise for a program that joins a group to another kernel. It has this `id`, and `program` makes it.
    pub fn choose_joint(
        &mut self,
        device: &'static Context,
        (id, signature): (u128, Signature),
        group: &MapKernel,
        program: impl FnOnce() -> Arc<Program>,
    ) -> Option<Arc<Program>> {
        // On a CPU, the launch that it saves is too cheap to count.
        let pays = device.profile.style == Style::Gpu || group.elements() >= AttachedStep::LEAST_WORTHWHILE_ELEMENTS;
        let work = if pays { (group.elements() + LAUNCH_WORK).min(HOT_WORK.div_ceil(LEAST_REPEATS)) } else { 0 };
        let policy = device.settings.specialise;
        self.advance(device, Candidate { id, policy, signature, work, loss: 0.0, must_wait: false, program })
    }

    fn advance(
        &mut self,
        device: &'static Context,
        candidate: Candidate<impl FnOnce() -> Arc<Program>>,
    ) -> Option<Arc<Program>> {
        let Candidate { id, policy, signature, .. } = candidate;
        let state = self.groups.get_or_insert_mut(id, || State::Cold { work: 0, since: self.clock });
        match state {
            State::Cold { .. } if policy == Specialise::Always => *state = State::Built((candidate.program)()),
            State::Cold { work, since } if policy == Specialise::WhenHot => {
                if self.clock - *since > MEMORY_SPAN {
                    (*work, *since) = (0, self.clock);
                }
                *work += candidate.work;
                if *work >= HOT_WORK {
                    let program = (candidate.program)();
                    device.prepare(&program, signature);
                    *state = State::Building(program, 0.0);
                }
            }
            State::Building(program, lost) => {
                *lost += candidate.loss;
                let is_worth_waiting = candidate.must_wait || *lost > BUILD_SECONDS * device.driver.pace().rate();
                if device.prepare(program, signature) || is_worth_waiting {
                    *state = State::Built(program.clone());
                }
            }
            _ => {}
        }
        if let State::Built(program) = state { Some(program.clone()) } else { None }
    }

    /// Takes the `id` of a group or of a joint program.
    pub fn refuse(&mut self, id: u128) {
        self.groups.put(id, State::Refused);
    }
}
