//! Records contractions, with the tiles that they may use and the scratch memory that they will need.

use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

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
use crate::tensor::{Block, DType, Layout, View};

const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

pub struct Contractions(Mutex<State>);

struct State {
    tiles: Arc<TileChoice>,
    /// By the hash of a contraction's structure, since working them out takes longer than the rest of a call.
    needs: LruCache<u64, ScratchNeeds, FxBuildHasher>,
    /// The scratch memory that queued contractions hold.
    workspace: Vec<Weak<Block>>,
}

impl Contractions {
    pub fn new(profile: &Profile) -> Self {
        let (tiles, needs) =
            (Arc::new(TileChoice::current(profile)), LruCache::with_hasher(MOST_REMEMBERED, FxBuildHasher));
        Self(Mutex::new(State { tiles, needs, workspace: Vec::new() }))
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
        let mut scratch = SmallVec::new();
        for (dtype, sizes) in &needs {
            scratch.push(self.workspace(*dtype, sizes, &scratch)?);
        }
        self.record(Task::Contraction(Box::new(QueuedContraction { op, tiles, scratch })));
        Ok(())
    }

    /// Scratch memory that is none of `taken`: that of a queued contraction if it will do, so that a long queue takes no
    /// more memory than a short one.
    fn workspace(&self, dtype: DType, sizes: &[usize], taken: &[View]) -> Result<View> {
        let layout = Layout::dense(sizes, 0)?;
        let is_free = |block: &Arc<Block>| !taken.iter().any(|view| Arc::ptr_eq(view.block(), block));
        let fits = |block: &Arc<Block>| block.dtype == dtype && block.len >= layout.len() && is_free(block);
        let mut state = self.contractions.0.lock();
        state.workspace.retain(|block| block.strong_count() > 0);
        let held = state.workspace.iter().filter_map(Weak::upgrade).filter(fits).min_by_key(|block| block.len);
        // Allocating may collect garbage, which must not be done under a lock.
        drop(state);
        if let Some(block) = held {
            return View::new(block, layout);
        }
        let made = scratch(dtype, self.place(), sizes)?;
        self.contractions.0.lock().workspace.push(Arc::downgrade(made.block()));
        Ok(made)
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
