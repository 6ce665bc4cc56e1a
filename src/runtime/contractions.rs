//! Records contractions, with the tiles that they may use and the scratch memory that they will need.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::{Device, scratch};
use crate::codegen::Profile;
use crate::codegen::gemm::{Tile, TileChoice};
use crate::error::Result;
use crate::op::Contraction;
use crate::schedule::{QueuedContraction, ScratchNeeds, Task, describe_operand, scratch_needs};
use crate::tensor::DType;

const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

pub struct Contractions(Mutex<State>);

struct State {
    tiles: Arc<TileChoice>,
    /// By the hash of a contraction's structure, since working them out takes longer than the rest of a call.
    needs: LruCache<u64, ScratchNeeds, FxBuildHasher>,
}

impl Contractions {
    pub fn new(profile: &Profile) -> Self {
        let (tiles, needs) =
            (Arc::new(TileChoice::current(profile)), LruCache::with_hasher(MOST_REMEMBERED, FxBuildHasher));
        Self(Mutex::new(State { tiles, needs }))
    }

    /// Later contractions do without these tiles.
    pub fn refuse(&self, tiles: &[(Tile, DType)]) {
        let current = &mut self.0.lock().tiles;
        *current = Arc::new(current.refusing(tiles));
    }

    pub fn refused(&self) -> Vec<(Tile, DType)> {
        self.0.lock().tiles.refused.clone()
    }
}

impl Device {
    pub(super) fn record_contraction(&'static self, op: Contraction) -> Result<()> {
        let (tiles, needs) = self.tiles_and_needs(&op)?;
        let scratch = needs.iter().map(|(dtype, sizes)| scratch(*dtype, self.place(), sizes)).collect::<Result<_>>()?;
        self.record(Task::Contraction(Box::new(QueuedContraction { op, tiles, scratch })));
        Ok(())
    }

    fn tiles_and_needs(&'static self, op: &Contraction) -> Result<(Arc<TileChoice>, ScratchNeeds)> {
        let mut state = self.contractions.0.lock();
        if !state.tiles.is_current() {
            state.tiles = Arc::new(TileChoice::current(&self.profile).refusing(&state.tiles.refused));
        }
        let tiles = state.tiles.clone();
        let mut structure = SmallVec::<[u32; 64]>::from_slice(&[tiles.version()]);
        op.describe(&mut structure);
        op.each_operand(|view, access| describe_operand(view, access, view.offset() % 4, &mut structure));
        let key = xxh3_64(bytemuck::cast_slice(&structure));
        if let Some(needs) = state.needs.get(&key) {
            return Ok((tiles, needs.clone()));
        }
        let (needs, launches) = scratch_needs(op, &self.profile, &tiles)?;
        // The builds start now, so that those of a whole network run side by side.
        launches.kernels.iter().for_each(|kernel| _ = self.prepare(&kernel.program, kernel.signature()));
        state.needs.put(key, needs.clone());
        Ok((tiles, needs))
    }
}
