//! Operations that can be queued again for as long as their tensors stay as they were. A recording keeps no tensor and
//! no device memory alive.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::codegen::gemm::MathMode;
use crate::op::{Argument, Contraction, Kernel, Map, Operation, Term};
use crate::tensor::{Block, DType, Layout, Place, Storage, Tensor, View};

/// Which elements a tensor stood for.
pub(super) struct TensorState {
    tensor: Weak<Tensor>,
    /// With its block and its length.
    storage: Option<(Weak<Storage>, Weak<Block>, usize)>,
    layout: Layout,
}

impl TensorState {
    pub fn of(tensor: &Arc<Tensor>) -> Self {
        let (storage, layout) = tensor.parts();
        let storage =
            storage.map(|storage| (Arc::downgrade(&storage), Arc::downgrade(&storage.block()), storage.len()));
        Self { tensor: Arc::downgrade(tensor), storage, layout }
    }

    pub fn block(&self) -> Option<*const Block> {
        self.storage.as_ref().map(|(_, block, _)| block.as_ptr())
    }

    pub fn has_storage(&self, storage: &Arc<Storage>) -> bool {
        self.storage.as_ref().is_some_and(|(own, ..)| own.as_ptr() == Arc::as_ptr(storage))
    }

    pub fn holds(&self) -> bool {
        let then = self.storage.as_ref().map(|(storage, block, len)| (storage.as_ptr(), block.as_ptr(), *len));
        self.tensor.upgrade().is_some_and(|tensor| tensor.is_laid_out(then, &self.layout))
    }
}

/// Where a replay finds a block.
#[derive(Clone)]
pub(super) enum Slot {
    Existing(Weak<Block>),
    /// It is allocated for each replay, with this many elements.
    Temporary(DType, usize),
}

impl Slot {
    pub fn temporary_bytes(&self) -> usize {
        if let Self::Temporary(dtype, len) = self { len * dtype.bytes() } else { 0 }
    }
}

#[derive(Clone)]
pub(super) enum Call {
    Map(Map),
    Contraction(Box<Contraction>),
    Kernel(Kernel),
}

impl Call {
    fn each_view(&mut self, mut visit: impl FnMut(&mut View)) {
        let operands = match self {
            Self::Map(map) => return map.expr.loads_mut().chain([&mut map.out]).for_each(visit),
            Self::Kernel(kernel) => {
                for argument in &mut kernel.arguments {
                    if let Argument::Tensor(view, ..) = argument {
                        visit(view);
                    }
                }
                return;
            }
            Self::Contraction(op) => match op.as_mut() {
                Contraction::Reduce(op) => op.operands(),
                Contraction::Gemm(op) => op.operands(),
                Contraction::Convolution(op) => op.operands(),
            },
        };
        operands.into_iter().for_each(|(_, view)| visit(view));
    }
}

/// A call whose views have no memory, and the slot of each one's block.
pub(super) struct Template {
    call: Call,
    slots: SmallVec<[u32; 6]>,
}

impl Template {
    pub fn new(mut call: Call, mut slot_of: impl FnMut(&View) -> usize) -> Self {
        thread_local!(static NOTHING: View = View::empty(DType::Float, Place::Host));
        let mut slots = SmallVec::new();
        call.each_view(|view| {
            slots.push(slot_of(view) as u32);
            view.rebind(NOTHING.with(|nothing| nothing.block().clone()));
        });
        Self { call, slots }
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        let terms = if let Call::Map(map) = &self.call { map.expr.terms() } else { &[] };
        terms.iter().filter_map(|term| if let Term::Random(key) = term { Some(*key) } else { None })
    }

    pub fn bound_to(&self, blocks: &[Arc<Block>]) -> Call {
        let (mut call, mut next) = (self.call.clone(), 0);
        call.each_view(|view| {
            view.rebind(blocks[self.slots[next] as usize].clone());
            next += 1;
        });
        call
    }
}

pub struct Recording {
    /// `None` if nothing was queued.
    pub(super) place: Option<Place>,
    pub(super) current_device: usize,
    pub(super) math_mode: MathMode,
    pub(super) tensors: Vec<TensorState>,
    /// The count of watched changes when those last held.
    pub(super) checked_at: AtomicU64,
    pub(super) slots: Vec<Slot>,
    pub(super) keys: Vec<u64>,
    pub(super) calls: Vec<Template>,
}
