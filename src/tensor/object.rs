//! The objects that Lua holds. Their addresses are their identities, and threads may share them.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::Mutex;

use super::{Block, DType, Layout, Place, View};
use crate::error::{Result, ensure};

/// A pair of Torch classes, such as `torch.ClTensor` and `torch.ClStorage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Host(DType),
    Cl,
}

impl Class {
    pub fn of(dtype: DType, place: Place) -> Self {
        if place == Place::Host { Self::Host(dtype) } else { Self::Cl }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        DType::ALL.into_iter().map(Self::Host).chain([Self::Cl])
    }

    pub fn dtype(self) -> DType {
        if let Self::Host(dtype) = self { dtype } else { DType::Float }
    }

    pub fn name(self) -> &'static str {
        if let Self::Host(dtype) = self { dtype.name() } else { "Cl" }
    }
}

pub struct Storage {
    pub class: Class,
    /// References taken with `retain`.
    pub retained: AtomicU32,
    /// The block may be longer than the storage.
    contents: Mutex<(Arc<Block>, usize)>,
}

impl Storage {
    pub fn new(block: Arc<Block>) -> Arc<Self> {
        let (class, len) = (Class::of(block.dtype, block.place), block.len);
        Arc::new(Self { class, retained: AtomicU32::new(0), contents: Mutex::new((block, len)) })
    }

    pub fn len(&self) -> usize {
        self.contents.lock().1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn block(&self) -> Arc<Block> {
        self.contents.lock().0.clone()
    }

    pub fn replace(&self, block: Arc<Block>, len: usize) {
        *self.contents.lock() = (block, len);
    }

    pub fn view(&self, layout: Layout) -> Result<View> {
        let (block, len) = self.contents.lock().clone();
        ensure!(
            len == block.len || layout.end() <= len,
            "a tensor of size {} reaches past its storage",
            layout.shape()
        );
        View::new(block, layout)
    }

    /// Every element, as a vector.
    pub fn whole(&self) -> Result<View> {
        self.view(Layout::dense(&[self.len()], 0)?)
    }
}

/// With its reference counts it fills two cache lines, and what a call looks at first is in the first.
#[repr(C)]
pub struct Tensor {
    pub class: Class,
    /// References taken with `retain`.
    pub retained: AtomicU32,
    contents: Mutex<(Option<Arc<Storage>>, Layout)>,
}

impl Tensor {
    pub fn new(class: Class, storage: Option<Arc<Storage>>, layout: Layout) -> Arc<Self> {
        Arc::new(Self { class, retained: AtomicU32::new(0), contents: Mutex::new((storage, layout)) })
    }

    pub fn empty(class: Class) -> Arc<Self> {
        Self::new(class, None, Layout::default())
    }

    /// A tensor over a block that no storage holds yet.
    pub fn adopt(view: &View) -> Arc<Self> {
        let storage = Storage::new(view.block().clone());
        Self::new(storage.class, Some(storage), view.layout().clone())
    }

    pub fn storage(&self) -> Option<Arc<Storage>> {
        self.contents.lock().0.clone()
    }

    pub fn layout(&self) -> Layout {
        self.inspect(Layout::clone)
    }

    /// Looks at the layout without copying it. The tensor is locked meanwhile, so `look` must use no tensor.
    pub fn inspect<R>(&self, look: impl FnOnce(&Layout) -> R) -> R {
        look(&self.contents.lock().1)
    }

    pub fn parts(&self) -> (Option<Arc<Storage>>, Layout) {
        self.contents.lock().clone()
    }

    pub fn set(&self, storage: Option<Arc<Storage>>, layout: Layout) {
        *self.contents.lock() = (storage, layout);
    }

    /// A new tensor on the same storage.
    pub fn derive(&self, change: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Arc<Self>> {
        // Not under the lock: `change` may look at this very tensor, if only to describe it in an error.
        let (storage, layout) = self.parts();
        Ok(Self::new(self.class, storage, change(&layout)?))
    }

    /// Where the elements are, if there is a storage.
    pub fn place(&self) -> Option<Place> {
        self.storage().map(|storage| storage.block().place)
    }

    /// The elements, if there is a storage.
    pub fn stored_view(&self) -> Option<Result<View>> {
        let contents = self.contents.lock();
        contents.0.as_ref().map(|storage| storage.view(contents.1.clone()))
    }
}
