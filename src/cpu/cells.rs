//! Host memory of any element type.

use std::cell::Cell;
use std::marker::PhantomData;

use super::RUN;
use crate::error::{Result, invalid};
use crate::tensor::{DType, Element, Memory, View, with_element};

/// Rows with fewer elements are copied a column at a time.
const SHORT_ROW: usize = 8;

/// A row of elements that other `Cells` may overlap, as the views of one storage do.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    start: *mut u8,
    len: usize,
    dtype: DType,
    memory: PhantomData<&'a Cell<u8>>,
}

impl<'a> Cells<'a> {
    /// All the elements of a view's block, by storage index.
    pub fn of(view: &'a View) -> Result<Self> {
        let block = view.block();
        let start = match &block.memory {
            Memory::Host(memory) => memory.start(),
            Memory::None => std::ptr::dangling_mut::<u64>().cast(),
            Memory::Device(_) => return Err(invalid!("expected a tensor on the host, not on {}", block.place)),
        };
        Ok(Self { start, len: block.len, dtype: block.dtype, memory: PhantomData })
    }

    pub fn over<V: Element>(values: &'a mut [V]) -> Self {
        Self { start: values.as_mut_ptr().cast(), len: values.len(), dtype: V::DTYPE, memory: PhantomData }
    }

    /// The same number of elements of a type that is no wider, in the same memory.
    pub(super) fn reinterpreted(self, dtype: DType) -> Self {
        assert!(dtype.bytes() <= self.dtype.bytes());
        Self { dtype, ..self }
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// The address of element `index`, which may be the end.
    pub fn address(self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.dtype.bytes())
    }

    /// # Safety
    /// Nothing may write to the elements while the bytes are in use.
    pub unsafe fn bytes(self) -> &'a [u8] {
        // SAFETY: the memory holds this many bytes, and the caller vouches that they do not change.
        unsafe { std::slice::from_raw_parts(self.start, self.len * self.dtype.bytes()) }
    }

    /// # Safety
    /// Nothing else may use the elements while the bytes are.
    pub unsafe fn bytes_mut(self) -> &'a mut [u8] {
        // SAFETY: the memory holds this many bytes, and the caller vouches that it is not shared meanwhile.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len * self.dtype.bytes()) }
    }

    #[inline]
    pub fn part(self, first: usize, count: usize) -> Self {
        assert!(first + count <= self.len, "a host access is out of bounds");
        Self { start: self.address(first), len: count, ..self }
    }

    /// The elements from this one to the end.
    #[inline]
    pub(super) fn from(self, first: usize) -> Self {
        self.part(first, self.len - first)
    }

    /// # Panics
    /// If the elements are of another type.
    #[inline(always)]
    pub fn typed<T: Element>(self) -> &'a [Cell<T>] {
        assert!(T::DTYPE == self.dtype);
        // SAFETY: the memory is aligned, holds `len` elements of this type, and lives for `'a`. Cells may alias.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.len) }
    }

    pub fn get(self, index: usize) -> f64 {
        with_element!(self.dtype, T => self.typed::<T>()[index].get().to_real())
    }

    pub fn set(self, index: usize, value: f64) {
        with_element!(self.dtype, T => self.typed::<T>()[index].set(T::from_real(value)));
    }

    /// Converts and copies `count` elements, which lie so many apart on each side.
    #[inline]
    pub(super) fn copy_spaced(self, stride: usize, from: Cells, from_stride: usize, count: usize) {
        self.copy_rows([0, stride], from, [0, from_stride], [1, count]);
    }

    /// Converts and copies a matrix. Each side has a stride from row to row, and one along a row.
    pub(super) fn copy_rows(self, strides: [usize; 2], from: Cells, from_strides: [usize; 2], sizes: [usize; 2]) {
        let [rows, count] = sizes;
        if count == 0 {
            return;
        }
        let last = |strides: [usize; 2]| (rows - 1) * strides[0] + (count - 1) * strides[1];
        assert!(last(strides) < self.len && last(from_strides) < from.len);
        if self.dtype == from.dtype && strides[1] == 1 && from_strides[1] == 1 && (rows == 1 || count >= SHORT_ROW) {
            for row in 0..rows {
                let (to, from) = (self.address(row * strides[0]), from.address(row * from_strides[0]));
                // SAFETY: both matrices were found to be inside their memory.
                unsafe { std::ptr::copy(from, to, count * self.dtype.bytes()) };
            }
            return;
        }
        let convert: fn(Cells, usize, Cells, usize, usize) =
            with_element!(self.dtype, To => with_element!(from.dtype, From => convert::<To, From>));
        if count >= SHORT_ROW || rows <= count {
            for row in 0..rows {
                convert(
                    self.from(row * strides[0]),
                    strides[1],
                    from.from(row * from_strides[0]),
                    from_strides[1],
                    count,
                );
            }
            return;
        }
        for first in (0..rows).step_by(RUN) {
            for column in 0..count {
                let [to_start, from_start] =
                    [strides, from_strides].map(|strides| first * strides[0] + column * strides[1]);
                convert(self.from(to_start), strides[0], from.from(from_start), from_strides[0], RUN.min(rows - first));
            }
        }
    }

    /// Converts and copies all of as many elements.
    pub fn copy_from(self, from: Cells) {
        self.copy_spaced(1, from, 1, self.len);
    }
}

#[inline(never)]
fn convert<To: Element, From: Element>(to: Cells, stride: usize, from: Cells, step: usize, count: usize) {
    let (to, from) = (to.typed::<To>(), from.typed::<From>());
    match (stride, step) {
        (1, 1) => to[..count].iter().zip(from).for_each(|(to, from)| to.set(from.get().convert())),
        (1, 0) => {
            let value = from[0].get().convert();
            to[..count].iter().for_each(|to| to.set(value));
        }
        _ => (0..count).for_each(|at| to[at * stride].set(from[at * step].get().convert())),
    }
}
