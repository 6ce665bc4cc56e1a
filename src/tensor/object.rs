//! The objects that Lua holds. Their addresses are their identities, and threads may share them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::{Block, DType, Layout, Place, View};
use crate::error::{Result, ensure};

/// A pair of Torch classes, such as `torch.ClTensor` and `torch.ClStorage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Host(DType),
    Cl(DType),
}

impl Class {
    pub const CL_FLOAT: Self = Self::Cl(DType::Float);

    pub fn of(dtype: DType, place: Place) -> Self {
        if place == Place::Host { Self::Host(dtype) } else { Self::Cl(dtype) }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        DType::ALL.into_iter().map(Self::Host).chain(DType::ALL.map(Self::Cl))
    }

    pub fn dtype(self) -> DType {
        let (Self::Host(dtype) | Self::Cl(dtype)) = self;
        dtype
    }

    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Cl(_))
    }

    /// What stands before `Tensor` and `Storage` in the names of the classes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host(dtype) => dtype.name(),
            Self::Cl(dtype) => {
                ["ClByte", "ClChar", "ClShort", "ClInt", "ClLong", "Cl", "ClDouble", "ClHalf"][dtype as usize]
            }
        }
    }
}

pub struct Storage {
    pub class: Class,
    /// For a storage that views another or maps a file: where in its block it starts. It cannot be resized.
    fixed_start: Option<usize>,
    /// It was made to hold the value of a point tensor.
    is_of_point: bool,
    /// References taken with `retain`.
    pub retained: AtomicU32,
    /// The block may be longer than the storage.
    contents: Mutex<(Arc<Block>, usize)>,
}

impl Storage {
    fn holding(block: Arc<Block>, len: usize) -> Self {
        let (class, contents) = (Class::of(block.dtype, block.place), Mutex::new((block, len)));
        Self { class, fixed_start: None, is_of_point: false, retained: AtomicU32::new(0), contents }
    }

    pub fn new(block: Arc<Block>) -> Arc<Self> {
        let len = block.len;
        Arc::new(Self::holding(block, len))
    }

    /// For another library's storage, whose elements may be narrower than its class's are here.
    pub fn of_class(class: Class, block: Arc<Block>) -> Arc<Self> {
        let len = block.len;
        Arc::new(Self { class, ..Self::holding(block, len) })
    }

    /// A storage of fixed size over the elements of a contiguous view.
    pub fn over(view: &View) -> Arc<Self> {
        Arc::new(Self { fixed_start: Some(view.offset()), ..Self::holding(view.block().clone(), view.len()) })
    }

    pub fn of_point(block: Arc<Block>) -> Arc<Self> {
        Arc::new(Self { is_of_point: true, ..Self::holding(block, 1) })
    }

    pub fn is_resizable(&self) -> bool {
        self.fixed_start.is_none()
    }

    /// Whether it neither views other memory nor holds a point tensor's value.
    pub fn is_ordinary(&self) -> bool {
        self.is_resizable() && !self.is_of_point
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

    /// Looks at its block and its length. It is locked meanwhile, so `look` must use no storage.
    pub fn inspect<R>(&self, look: impl FnOnce(&Arc<Block>, usize) -> R) -> R {
        let (block, len) = &*self.contents.lock();
        look(block, *len)
    }

    pub fn replace(&self, block: Arc<Block>, len: usize) {
        *self.contents.lock() = (block, len);
    }

    pub fn view(&self, layout: Layout) -> Result<View> {
        let (block, len) = self.inspect(|block, len| (block.clone(), len));
        ensure!(
            len == block.len || layout.end() <= len,
            "a tensor of size {} reaches past its storage",
            layout.shape()
        );
        match self.fixed_start {
            None => View::new(block, layout),
            Some(start) => View::new(block, layout.starting_at(start + layout.offset())),
        }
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
    /// Set by every look at its layout, and every change of it. A capture clears it, to learn what the layout decides.
    pub is_seen: AtomicBool,
    /// References taken with `retain`.
    pub retained: AtomicU32,
    contents: Mutex<(Option<Arc<Storage>>, Layout)>,
}

impl Tensor {
    pub fn new(class: Class, storage: Option<Arc<Storage>>, layout: Layout) -> Arc<Self> {
        let (is_seen, retained) = Default::default();
        Arc::new(Self { class, is_seen, retained, contents: Mutex::new((storage, layout)) })
    }

    fn contents(&self) -> MutexGuard<'_, (Option<Arc<Storage>>, Layout)> {
        self.is_seen.store(true, Ordering::Relaxed);
        self.contents.lock()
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
        look(&self.contents().1)
    }

    pub fn parts(&self) -> (Option<Arc<Storage>>, Layout) {
        self.contents().clone()
    }

    /// As [`Self::inspect`], with the storage.
    pub fn inspect_parts<R>(&self, look: impl FnOnce(Option<&Arc<Storage>>, &Layout) -> R) -> R {
        let (storage, layout) = &*self.contents();
        look(storage.as_ref(), layout)
    }

    pub fn set(&self, storage: Option<Arc<Storage>>, layout: Layout) {
        *self.contents() = (storage, layout);
    }

    /// A new tensor on the same storage.
    pub fn derive(&self, change: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Arc<Self>> {
        // Not under the lock: `change` may look at this very tensor, if only to describe it in an error.
        let (storage, layout) = self.parts();
        Ok(Self::new(self.class, storage, change(&layout)?))
    }

    /// Whether it has no dimensions and yet stands for a value, as `r` does after `r:sum(x)`.
    pub fn is_point(&self) -> bool {
        let (storage, layout) = &*self.contents();
        layout.is_empty() && storage.as_ref().is_some_and(|storage| storage.is_of_point && storage.len() == 1)
    }

    /// Where the elements are, if there is a storage.
    pub fn place(&self) -> Option<Place> {
        self.storage().map(|storage| storage.block().place)
    }

    /// The elements, if there is a storage.
    pub fn stored_view(&self) -> Option<Result<View>> {
        let contents = self.contents();
        contents.0.as_ref().map(|storage| storage.view(contents.1.clone()))
    }
}
