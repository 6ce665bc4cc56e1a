//! An operand: a block and a layout that lies inside it.

use std::ops::Deref;
use std::sync::{Arc, Weak};

use super::{Block, DType, Dims, Layout, Memory, Place};
use crate::error::{Result, ensure};

/// Unlike a [`super::Tensor`], a view never changes, so later resizes do not disturb a queued operation.
#[derive(Clone)]
pub struct View {
    block: Arc<Block>,
    layout: Layout,
}

impl Deref for View {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

/// Gives views the methods of their layouts, all of which stay inside the elements that they start from.
macro_rules! delegate {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {$(
        pub fn $name(&self, $($argument: $type),*) -> Result<Self> {
            Ok(Self { block: self.block.clone(), layout: self.layout.$name($($argument),*)? })
        }
    )+};
}

impl View {
    pub fn new(block: Arc<Block>, layout: Layout) -> Result<Self> {
        ensure!(layout.end() <= block.len, "a tensor of size {} reaches past its storage", layout.shape());
        Ok(Self { block, layout })
    }

    pub fn empty(dtype: DType, place: Place) -> Self {
        Self { block: Block::new(dtype, place, 0, Memory::None), layout: Layout::default() }
    }

    /// Other elements of the same block.
    pub fn with(&self, layout: Layout) -> Result<Self> {
        Self::new(self.block.clone(), layout)
    }

    /// The same sizes and strides at another place, which must have room for them and hold the same type.
    pub fn relocated(&self, block: Arc<Block>, offset: usize) -> Self {
        Self { block, layout: self.layout.starting_at(offset) }
    }

    pub fn block(&self) -> &Arc<Block> {
        &self.block
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn dtype(&self) -> DType {
        self.block.dtype
    }

    pub fn place(&self) -> Place {
        self.block.place
    }

    pub fn is_on_host(&self) -> bool {
        self.place() == Place::Host
    }

    delegate! {
        narrow(dim: usize, start: usize, length: usize);
        select(dim: usize, index: usize);
        transpose(a: usize, b: usize);
        permute(order: &[usize]);
        unfold(dim: usize, size: usize, step: usize);
        expand(sizes: &[usize]);
        unsqueeze(dim: usize);
        reshape(sizes: &[usize]);
    }

    /// A vector laid along dimension `dim` of `sizes`, and repeated along the others.
    pub fn along(&self, dim: usize, sizes: &[usize]) -> Result<Self> {
        let thin: Dims = (0..sizes.len()).map(|d| if d == dim { self.len() } else { 1 }).collect();
        self.reshape(&thin)?.expand(sizes)
    }

    /// Each dimension that repeats its elements with a stride of 0, cut to size 1.
    pub fn without_repeats(&self) -> Result<Self> {
        let mut repeated = (0..self.rank()).filter(|&dim| self.stride(dim) == 0);
        repeated.try_fold(self.clone(), |view, dim| view.narrow(dim, 0, 1))
    }

    pub fn same_block(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.block, &other.block)
    }

    /// Both are the same elements in the same order.
    pub fn is(&self, other: &Self) -> bool {
        self.same_block(other) && self.same_walk(other)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.same_block(other) && self.may_overlap(other)
    }

    pub fn covers_block(&self) -> bool {
        self.len() == self.block.len && self.is_contiguous()
    }
}

/// Tells a view from others without keeping its memory alive.
pub struct WeakView {
    block: Weak<Block>,
    layout: Layout,
}

impl WeakView {
    pub fn of(view: &View) -> Self {
        Self { block: Arc::downgrade(&view.block), layout: view.layout.clone() }
    }

    pub fn is_in(&self, block: &Arc<Block>) -> bool {
        self.block.as_ptr() == Arc::as_ptr(block)
    }

    /// Both have the same block, offset, sizes and strides.
    pub fn equals(&self, view: &View) -> bool {
        self.is_in(&view.block) && self.layout == view.layout
    }

    pub fn overlaps(&self, view: &View) -> bool {
        self.is_in(&view.block) && self.layout.may_overlap(view)
    }
}
