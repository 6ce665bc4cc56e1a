//! Reading and writing host memory of any element type.

use std::marker::PhantomData;

use crate::error::{Result, invalid};
use crate::tensor::{Axes, DType, Dims, Element, Layout, Memory, View, with_element, zeroed};

/// The elements of a view's block, by storage index, with bounds checks.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    start: *mut u8,
    len: usize,
    dtype: DType,
    block: PhantomData<&'a View>,
}

/// `count` elements, `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub first: usize,
    pub stride: usize,
    pub count: usize,
}

impl<'a> Cells<'a> {
    pub fn of(view: &'a View) -> Result<Self> {
        let block = view.block();
        let start = match &block.memory {
            Memory::Host(memory) => memory.start(),
            Memory::None => std::ptr::null_mut(),
            Memory::Device(_) => return Err(invalid!("expected a tensor on the host, not on {}", block.place)),
        };
        Ok(Self { start, len: block.len, dtype: block.dtype, block: PhantomData })
    }

    /// The address of storage index `index`, which may be the block's end.
    pub fn address(self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.dtype.bytes())
    }

    pub fn get(self, index: usize) -> f64 {
        let mut value = [0.0];
        self.gather(Run { first: index, stride: 0, count: 1 }, &mut value);
        value[0]
    }

    pub fn set(self, index: usize, value: f64) {
        self.scatter(Run { first: index, stride: 0, count: 1 }, &[value]);
    }

    fn check(self, run: Run) {
        assert!(run.first + (run.count - 1) * run.stride < self.len, "a host access is out of bounds");
    }

    pub(super) fn gather<V: Element>(self, run: Run, values: &mut [V]) {
        self.check(run);
        with_element!(self.dtype, T => for (i, value) in values[..run.count].iter_mut().enumerate() {
            // SAFETY: `check` found the run inside the block, whose elements are of type `T`.
            *value = convert(unsafe { self.start.cast::<T>().add(run.first + i * run.stride).read() });
        });
    }

    pub(super) fn scatter<V: Element>(self, run: Run, values: &[V]) {
        self.check(run);
        with_element!(self.dtype, T => for (i, &value) in values[..run.count].iter().enumerate() {
            // SAFETY: `check` found the run inside the block, whose elements are of type `T`.
            unsafe { self.start.cast::<T>().add(run.first + i * run.stride).write(convert(value)) };
        });
    }
}

/// Exact within a type, even for longs that a double cannot hold.
#[inline]
fn convert<From: Element, To: Element>(value: From) -> To {
    if From::DTYPE == To::DTYPE { bytemuck::cast(value) } else { To::narrow(value.widen()) }
}

/// A place in the row-major walk of a layout.
struct Walk {
    axes: Axes,
    coordinates: Dims,
    index: usize,
}

impl Walk {
    fn new(layout: &Layout) -> Self {
        let mut axes = layout.axes();
        if axes.is_empty() {
            axes.push((1, 1));
        }
        Self { coordinates: Dims::from_elem(0, axes.len()), axes, index: layout.offset() }
    }

    /// Steps over up to `most` evenly spaced elements.
    fn advance(&mut self, most: usize) -> Run {
        let (size, stride) = self.axes[0];
        let run = Run { first: self.index, stride, count: most.min(size - self.coordinates[0]) };
        let mut steps = run.count;
        for (coordinate, &(size, stride)) in self.coordinates.iter_mut().zip(&self.axes) {
            *coordinate += steps;
            self.index += steps * stride;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
            self.index -= size * stride;
            steps = 1;
        }
        run
    }
}

/// The storage index of each element, in row-major order.
pub fn offsets(layout: &Layout) -> impl Iterator<Item = usize> + use<> {
    let mut walk = Walk::new(layout);
    (0..layout.len()).map(move |_| walk.advance(1).first)
}

/// Reads or writes a view's elements in row-major order, some at a time.
pub(super) struct Cursor<'a>(Cells<'a>, Walk);

impl<'a> Cursor<'a> {
    pub fn new(view: &'a View) -> Result<Self> {
        Ok(Self(Cells::of(view)?, Walk::new(view)))
    }

    pub fn read<V: Element>(&mut self, mut values: &mut [V]) {
        while !values.is_empty() {
            let run = self.1.advance(values.len());
            self.0.gather(run, values);
            values = &mut values[run.count..];
        }
    }

    pub fn write<V: Element>(&mut self, mut values: &[V]) {
        while !values.is_empty() {
            let run = self.1.advance(values.len());
            self.0.scatter(run, values);
            values = &values[run.count..];
        }
    }
}

/// A host view's elements in row-major order.
pub fn read<V: Element>(view: &View) -> Result<Vec<V>> {
    let mut values = zeroed(view.len())?;
    Cursor::new(view)?.read(&mut values);
    Ok(values)
}

/// Sets a host view's elements in row-major order.
pub fn write<V: Element>(view: &View, values: &[V]) -> Result<()> {
    Cursor::new(view)?.write(&values[..view.len()]);
    Ok(())
}
