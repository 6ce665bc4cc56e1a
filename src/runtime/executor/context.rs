//! The part of a device that any thread may use at any time: its driver, its programs and its tiles.

use std::sync::Arc;

use super::builds::Builds;
use super::filters::Filters;
use super::tiles::Tiles;
use crate::codegen::Profile;
use crate::error::Result;
use crate::op::{Program, Signature};
use crate::opencl;
use crate::runtime::state::allocation::device_memory;
use crate::runtime::state::settings::Settings;
use crate::runtime::state::tuning_file;
use crate::tensor::{Block, DType, Layout, Place, View};

pub struct Context {
    pub index: usize,
    pub driver: opencl::Device,
    pub profile: Profile,
    pub(in crate::runtime) settings: Settings,
    /// Whether builds and submissions may run in the background. Oclgrind's compiler is not safe for that.
    pub(in crate::runtime) has_threads: bool,
    pub(in crate::runtime) builds: Builds,
    pub(in crate::runtime) tiles: Tiles,
    pub(in crate::runtime) filters: Filters,
    /// How many fused steps have run with their special program.
    #[cfg(test)]
    pub(in crate::runtime) fused_launches: std::sync::atomic::AtomicUsize,
}

impl Context {
    pub(in crate::runtime) fn new(index: usize, driver: opencl::Device, settings: Settings) -> Self {
        let profile = settings.profile(driver.info());
        tuning_file::load(&profile);
        let has_threads = !driver.info().name.contains("Oclgrind");
        Self {
            index,
            driver,
            settings,
            has_threads,
            builds: Builds::new(&profile),
            tiles: Tiles::new(&profile),
            filters: Filters::default(),
            profile,
            #[cfg(test)]
            fused_launches: 0.into(),
        }
    }

    pub fn place(&self) -> Place {
        Place::Device(self.index)
    }

    /// Starts to build a program in the background, and tells whether there is no more to wait for.
    pub(in crate::runtime) fn prepare(&'static self, program: &Arc<Program>, signature: Signature) -> bool {
        let own = program.clone();
        !self.has_threads || self.builds.start(program.key(signature), move || self.compile(&own, signature))
    }

    /// Waits for the program's build.
    pub fn kernel(&self, program: &Program, signature: Signature, entry: &str) -> Result<opencl::Kernel> {
        self.builds.kernel(program.key(signature), entry, || self.compile(program, signature))
    }

    fn compile(&self, program: &Program, signature: Signature) -> Result<opencl::Program> {
        self.driver.build(&program.name, &(self.profile.prelude(signature) + &program.text))
    }

    pub(in crate::runtime) fn buffer_for_block(&self, bytes: usize) -> Result<opencl::Buffer> {
        // Only NVIDIA's driver is known to gain from slabs.
        let uses_slabs = self.settings.slabs.unwrap_or(self.profile.nvidia.is_some());
        if uses_slabs { self.driver.allocate_in_slab(bytes) } else { self.driver.allocate(bytes) }
    }

    /// Temporary memory for a thread that holds one of the device's locks, and so can neither submit nor collect garbage.
    pub(in crate::runtime) fn scratch_without_collecting(&self, dtype: DType, sizes: &[usize]) -> Result<View> {
        let layout = Layout::dense(sizes, 0)?;
        let memory = device_memory(self.buffer_for_block(layout.len() * dtype.bytes())?);
        View::new(Block::new(dtype, self.place(), layout.len(), memory), layout)
    }
}
