//! A capture, and its replay: all that some calls did to tensors, ready to be done again to any tensors like them.
//!
//! A capture holds no tensor and no memory. It is given a list of tensors each time, and checks that they have the
//! layouts that it needs and share storages in the same way. Where in its storage a tensor lies may differ.

mod build;
mod temporaries;

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::codegen::gemm::TileChoice;
use crate::error::{Result, ensure};
use crate::prefetch::prefetch_shared;
use crate::runtime::calls::contractions::workspace;
use crate::runtime::device::Device;
use crate::runtime::device::list::{current_device, device};
use crate::runtime::device::memory::allocate;
use crate::runtime::state::stats::{Counter, tally};
use crate::schedule::{Bindings, Captured, Replay, Slot, Task};
use crate::tensor::{Class, DType, Layout, Place, Storage, Tensor};

/// Which elements a tensor stands for.
#[derive(Debug, PartialEq)]
struct Header {
    /// The number of its storage.
    storage: Option<usize>,
    /// Its offset counts from the storage's origin.
    layout: Layout,
}

/// What a capture needs of a storage that it is given. The *origin* is the first element that the capture uses.
#[derive(Debug, PartialEq)]
struct GivenStorage {
    /// How many elements it uses from there on.
    extent: usize,
    /// The origin's remainder by four, if a kernel depends on that.
    alignment: Option<usize>,
    /// The origin and the storage's length, if Lua has seen the storage and so may depend on them.
    exact: Option<(usize, usize)>,
}

/// Where a replay finds the block for a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Storage(usize),
    Temporary(usize),
    Scratch(usize),
}

/// All of a capture but its operations. Two captures of the same calls have equal ones.
#[derive(Debug, Default, PartialEq)]
struct Layouts {
    /// The tensors that the calls used, by their places in the list, each with its header if that mattered.
    used: Vec<(usize, Class, Option<Header>)>,
    /// The positions in `used` of those that the calls began by resizing. They may come with other sizes, and their
    /// headers are as they were after that.
    resized: Vec<usize>,
    /// Those that they pointed at other elements.
    written: Vec<(usize, Header)>,
    /// The tensors that they made, and that Lua has kept.
    made: Vec<(Class, Header)>,
    /// Storages are numbered through both of these lists. Those of the second are allocated for each replay.
    given_storages: Vec<GivenStorage>,
    made_storages: Vec<(DType, usize)>,
    temporaries: Vec<(DType, usize)>,
    scratch: Vec<(DType, usize)>,
    /// For each slot, its block and its base. A storage's counts from the origin.
    slots: Vec<(Source, usize)>,
    /// Random keys are zeros here.
    scalars: Vec<u64>,
    /// Each scalar that is a random key, and the number of its draw.
    keys: Vec<(usize, usize)>,
}

pub struct Capture {
    layouts: Layouts,
    captured: Arc<Captured>,
    key_count: usize,
    /// That of all its storages.
    place: Place,
    current_device: usize,
    tiles: Arc<TileChoice>,
    pub call_count: usize,
    /// The names of the native functions that the calls went through.
    pub functions: Vec<&'static str>,
}

/// A storage of one replay.
struct Bound {
    storage: Arc<Storage>,
    origin: usize,
}

/// The given storages, and the tensors that do not have the sizes of their headers yet.
type Fit<'a> = (Vec<Bound>, Vec<(usize, &'a Header)>);

impl Capture {
    /// Does to `tensors` what the calls would, with these random keys, and gives the tensors that they would make.
    /// If they might do anything else, or memory is short, it does nothing and gives `None`.
    pub fn replay(&self, tensors: &[Arc<Tensor>], keys: &[u64]) -> Result<Option<Vec<Arc<Tensor>>>> {
        ensure!(keys.len() == self.key_count, "expected {} random keys, not {}", self.key_count, keys.len());
        let Some((mut storages, to_resize)) = self.bind(tensors)? else { return Ok(None) };
        let device = device(self.place)?;
        let Ok(slots) = self.allocate_slots(device, &mut storages) else { return Ok(None) };
        if slots.iter().any(|slot| slot.block.place != self.place) {
            return Ok(None);
        }
        let mut scalars = self.layouts.scalars.clone();
        self.layouts.keys.iter().for_each(|&(scalar, draw)| scalars[scalar] = keys[draw]);
        if !slots.is_empty() {
            let bindings = Bindings { slots, scalars, uploads: Vec::new() };
            device.enqueue_task(Task::Replay(Replay { captured: self.captured.clone(), bindings }));
        }

        let parts = |header: &Header| match header.storage.map(|number| &storages[number]) {
            Some(bound) => {
                (Some(bound.storage.clone()), header.layout.starting_at(bound.origin + header.layout.offset()))
            }
            None => (None, header.layout.clone()),
        };
        let written = self.layouts.written.iter().map(|(number, header)| (*number, header));
        for (number, header) in to_resize.into_iter().chain(written) {
            let (storage, layout) = parts(header);
            tensors[number].set(storage, layout);
        }
        let make = |(class, header): &(Class, Header)| {
            let (storage, layout) = parts(header);
            Tensor::new(*class, storage, layout)
        };
        tally(Counter::Replays);
        Ok(Some(self.layouts.made.iter().map(make).collect()))
    }

    /// Whether it could be replayed on these tensors. That counts as a replay, for a caller that checks one instead.
    pub fn fits(&self, tensors: &[Arc<Tensor>]) -> Result<bool> {
        Ok(self.bind(tensors)?.inspect(|_| tally(Counter::Replays)).is_some())
    }

    pub fn has_contraction(&self) -> bool {
        self.captured.nodes.iter().any(|node| node.as_contraction().is_some())
    }

    /// Whether the calls used the tensor at this place in the list.
    pub fn uses(&self, number: usize) -> bool {
        self.layouts.used.iter().any(|(used, ..)| *used == number)
    }

    /// What tells it from another capture, if anything does.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        if self.captured.structure != other.captured.structure {
            Some("operations")
        } else if (&self.layouts.scalars, &self.layouts.keys) != (&other.layouts.scalars, &other.layouts.keys) {
            Some("scalars")
        } else {
            (self.layouts != other.layouts).then_some("tensors")
        }
    }

    /// `None` unless all is as the capture needs it.
    fn bind(&self, tensors: &[Arc<Tensor>]) -> Result<Option<Fit<'_>>> {
        let is_same_setting = current_device()? == self.current_device && self.tiles.is_current();
        Ok((is_same_setting && !crate::opencl::is_forked()).then(|| self.bind_storages(tensors)).flatten())
    }

    fn bind_storages(&self, tensors: &[Arc<Tensor>]) -> Option<Fit<'_>> {
        let Layouts { used, resized, given_storages, made_storages, .. } = &self.layouts;
        for tensor in used.iter().filter_map(|(number, ..)| tensors.get(*number)) {
            tensor.inspect_parts(|storage, _| storage.map(|storage| prefetch_shared(Arc::as_ptr(storage))));
        }
        let mut storages = Vec::with_capacity(given_storages.len() + made_storages.len());
        // Tensors and storages that were distinct must still be.
        let mut seen = FxHashSet::with_capacity_and_hasher(used.len() + given_storages.len(), FxBuildHasher);
        let mut to_resize = Vec::new();
        for (position, (number, class, header)) in used.iter().enumerate() {
            let tensor = tensors.get(*number).filter(|tensor| tensor.class == *class)?;
            if !seen.insert(Arc::as_ptr(tensor).addr()) {
                return None;
            }
            let Some(header) = header else { continue };
            tensor.inspect_parts(|storage, layout| {
                if layout.sizes() != header.layout.sizes() || layout.strides() != header.layout.strides() {
                    resized.binary_search(&position).ok().filter(|_| layout.is_resized_to(&header.layout))?;
                    to_resize.push((*number, header));
                }
                self.bind_tensor(header, storage, layout, &mut storages)
            })?;
        }
        storages.iter().all(|bound| seen.insert(Arc::as_ptr(&bound.storage).addr())).then_some((storages, to_resize))
    }

    /// Storages are numbered in the order in which the used tensors have them, so a new one comes at the end of the list.
    fn bind_tensor(
        &self,
        header: &Header,
        storage: Option<&Arc<Storage>>,
        layout: &Layout,
        storages: &mut Vec<Bound>,
    ) -> Option<()> {
        let (Some(number), Some(storage)) = (header.storage, storage) else {
            return (header.storage.is_none() && storage.is_none()).then_some(());
        };
        let origin = layout.offset().checked_sub(header.layout.offset())?;
        if let Some(bound) = storages.get(number) {
            return (Arc::ptr_eq(&bound.storage, storage) && bound.origin == origin).then_some(());
        }
        let needs = &self.layouts.given_storages[number];
        let len = storage.inspect(|block, len| {
            prefetch_shared(Arc::as_ptr(block));
            len
        });
        let fits = storage.is_ordinary()
            && origin + needs.extent <= len
            && needs.alignment.is_none_or(|alignment| origin % 4 == alignment)
            && needs.exact.is_none_or(|exact| exact == (origin, len));
        fits.then(|| storages.push(Bound { storage: storage.clone(), origin }))
    }

    /// Appends the storages that the calls would make, and gives the memory of each slot.
    fn allocate_slots(&self, device: &Device, storages: &mut Vec<Bound>) -> Result<Vec<Slot>> {
        let Layouts { made_storages, temporaries, scratch, slots, .. } = &self.layouts;
        let new_block = |&(dtype, len): &(DType, usize)| allocate(dtype, self.place, len);
        for size in made_storages {
            storages.push(Bound { storage: Storage::new(new_block(size)?), origin: 0 });
        }
        let temporaries = temporaries.iter().map(new_block).collect::<Result<Vec<_>>>()?;
        let mut workspaces = Vec::new();
        for &(dtype, len) in scratch {
            workspaces.push(workspace(device, dtype, &[len], &workspaces)?);
        }
        let slot = |&(source, base): &(Source, usize)| match source {
            Source::Storage(number) => {
                Slot { block: storages[number].storage.block(), base: storages[number].origin + base }
            }
            Source::Temporary(number) => Slot { block: temporaries[number].clone(), base },
            Source::Scratch(number) => Slot { block: workspaces[number].block().clone(), base },
        };
        Ok(slots.iter().map(slot).collect())
    }
}
