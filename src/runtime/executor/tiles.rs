//! The tiles that a device's contractions may use, and the scratch memory that each contraction needs with them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use crate::codegen::Profile;
use crate::codegen::gemm::{Tile, TileChoice};
use crate::error::Result;
use crate::op::{Contraction, Program, Signature};
use crate::schedule::{ScratchNeeds, describe_operand, scratch_needs};
use crate::tensor::DType;

const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

pub struct Tiles(Mutex<State>);

struct State {
    choice: Arc<TileChoice>,
    /// By the hash of a contraction's structure, since working them out takes longer than the rest of a call.
    needs: LruCache<u64, ScratchNeeds, FxBuildHasher>,
}

impl Tiles {
    pub fn new(profile: &Profile) -> Self {
        let needs = LruCache::with_hasher(MOST_REMEMBERED, FxBuildHasher);
        Self(Mutex::new(State { choice: Arc::new(TileChoice::current(profile)), needs }))
    }

    /// Later contractions do without these tiles.
    pub fn refuse(&self, tiles: &[(Tile, DType)]) {
        let current = &mut self.0.lock().choice;
        *current = Arc::new(current.refusing(tiles));
    }

    pub fn refused(&self) -> Vec<(Tile, DType)> {
        self.0.lock().choice.refused.clone()
    }

    /// `will_launch` is given the programs of a contraction that has not been seen before.
    pub fn choice_and_needs(
        &self,
        op: &Contraction,
        profile: &Profile,
        will_launch: impl Fn(&Arc<Program>, Signature),
    ) -> Result<(Arc<TileChoice>, ScratchNeeds)> {
        let mut state = self.0.lock();
        if !state.choice.is_current() {
            state.choice = Arc::new(TileChoice::current(profile).refusing(&state.choice.refused));
        }
        let choice = state.choice.clone();
        let mut structure = SmallVec::<[u32; 64]>::from_slice(&[choice.version()]);
        op.describe(&mut structure);
        op.each_operand(|view, access| describe_operand(view, access, view.offset() % 4, &mut structure));
        let key = xxh3_64(bytemuck::cast_slice(&structure));
        if let Some(needs) = state.needs.get(&key) {
            return Ok((choice, needs.clone()));
        }
        let (needs, launches) = scratch_needs(op, profile, &choice)?;
        // A fused program may stand in for a convolution's own: see `Builds::may_stand_in`.
        let may_be_spared = profile.builds_serially() && matches!(op, Contraction::Convolution(_));
        let needed = launches.kernels.iter().filter(|kernel| !(may_be_spared && kernel.takes_map));
        needed.for_each(|kernel| will_launch(&kernel.program, kernel.signature()));
        state.needs.put(key, needs.clone());
        Ok((choice, needs))
    }
}
