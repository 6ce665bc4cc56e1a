//! Memory for the pieces of an operation: each thread's own scratch arrays, and a result that threads share.

use std::cell::RefCell;
use std::marker::PhantomData;

use crate::error::Result;
use crate::tensor::{Block, DType, Element, HostMemory, Layout, Memory, Place, View, zeroed};

const LINE_BYTES: usize = 64;
/// A thread keeps no larger array between operations.
const MOST_KEPT_BYTES: usize = 16 << 20;

thread_local! {
    /// Fresh memory would cost a page fault for every 4 KiB, each time. Loans nest, so this is a stack.
    static KEPT: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
}

/// A dense view of zeros.
pub fn scratch(dtype: DType, sizes: &[usize]) -> Result<View> {
    let layout = Layout::dense(sizes, 0)?;
    let memory = Memory::Host(HostMemory::allocate(layout.len() * dtype.bytes())?);
    View::new(Block::new(dtype, Place::Host, layout.len(), memory), layout)
}

/// Lends arrays of these lengths, which start on cache lines and hold any values.
pub fn with_arrays<T: Element, const N: usize, R>(
    lengths: [usize; N],
    work: impl FnOnce([&mut [T]; N]) -> R,
) -> Result<R> {
    let room = |length: usize| length.next_multiple_of(LINE_BYTES / size_of::<T>());
    let bytes = lengths.into_iter().map(room).sum::<usize>().saturating_mul(size_of::<T>()).saturating_add(LINE_BYTES);
    let mut memory = KEPT.with_borrow_mut(Vec::pop).unwrap_or_default();
    if size_of_val(&memory[..]) < bytes {
        memory = zeroed(bytes / size_of::<u64>())?;
    }
    let all: &mut [T] = bytemuck::cast_slice_mut(&mut memory);
    let skipped = all.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
    let mut rest = &mut all[skipped..];
    let result = work(lengths.map(|length| &mut rest.split_off_mut(..room(length)).expect("there is room")[..length]));
    let is_small = size_of_val(&memory[..]) <= MOST_KEPT_BYTES;
    KEPT.with_borrow_mut(|kept| kept.push(if is_small { memory } else { Vec::new() }));
    Ok(result)
}

/// An array that threads write at once, in parts that are interleaved.
#[derive(Clone, Copy)]
pub struct Shared<'a, T> {
    pub(super) start: *mut T,
    pub len: usize,
    memory: PhantomData<&'a mut [T]>,
}

// SAFETY: the elements are reached only through `part`, whose callers keep threads apart.
unsafe impl<T: Send> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    pub fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), memory: PhantomData }
    }

    /// # Safety
    /// Nothing else may use these elements meanwhile.
    #[inline(always)]
    pub unsafe fn part(self, first: usize, count: usize) -> &'a mut [T] {
        assert!(first + count <= self.len);
        // SAFETY: the part is inside the array, and the caller vouches that it has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(first), count) }
    }
}
