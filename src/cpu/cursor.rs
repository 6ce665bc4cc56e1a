//! Walking a host view's elements in row-major order.

use super::{Cells, RUN};
use crate::error::Result;
use crate::tensor::{Axes, DType, Dims, Element, Layout, View, zeroed};

/// `count` evenly spaced elements.
struct Run {
    first: usize,
    count: usize,
}

/// A place in the row-major walk of a layout.
struct Walk {
    axes: Axes,
    coordinates: Dims,
    index: usize,
}

impl Walk {
    #[inline]
    fn new(layout: &Layout) -> Self {
        if layout.is_contiguous() {
            return Self::over(layout.offset(), layout.len().max(1));
        }
        let axes = layout.axes();
        Self { coordinates: Dims::from_elem(0, axes.len()), axes, index: layout.offset() }
    }

    /// Of adjacent elements.
    #[inline]
    fn over(first: usize, count: usize) -> Self {
        let (axes, coordinates) = (Axes::from_buf_and_len([(count, 1); 4], 1), Dims::from_buf_and_len([0; 4], 1));
        Self { axes, coordinates, index: first }
    }

    /// Goes from the start to a row-major position.
    fn seek(&mut self, mut position: usize) {
        for (coordinate, &(size, stride)) in self.coordinates.iter_mut().zip(&self.axes) {
            (position, *coordinate) = (position / size, position % size);
            self.index += *coordinate * stride;
        }
    }

    /// Steps over up to `most` evenly spaced elements.
    #[inline]
    fn advance(&mut self, most: usize) -> Run {
        let run = Run { first: self.index, count: most.min(self.axes[0].0 - self.coordinates[0]) };
        self.step(0, run.count);
        run
    }

    /// Steps over up to `most` elements that form a matrix. Gives its first element, its strides and its sizes.
    #[inline]
    fn advance_by_rows(&mut self, most: usize) -> (usize, [usize; 2], [usize; 2]) {
        let (first, (length, stride)) = (self.index, self.axes[0]);
        if self.coordinates[0] > 0 || most < 2 * length || self.axes.len() == 1 {
            return (first, [0, stride], [1, self.advance(most).count]);
        }
        let rows = (most / length).min(self.axes[1].0 - self.coordinates[1]);
        self.step(1, rows);
        (first, [self.axes[1].1, stride], [rows, length])
    }

    /// Moves along one axis, at most to its end.
    #[inline]
    fn step(&mut self, axis: usize, mut steps: usize) {
        for (coordinate, &(size, stride)) in self.coordinates.iter_mut().zip(&self.axes).skip(axis) {
            *coordinate += steps;
            self.index += steps * stride;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
            self.index -= size * stride;
            steps = 1;
        }
    }
}

/// The storage index of each element, in row-major order.
pub fn offsets(layout: &Layout) -> impl Iterator<Item = usize> + use<> {
    let mut walk = Walk::new(layout);
    (0..layout.len()).map(move |_| walk.advance(1).first)
}

/// Reads or writes a view's elements some at a time, converting their type.
pub struct Cursor<'a> {
    cells: Cells<'a>,
    walk: Walk,
}

impl<'a> Cursor<'a> {
    pub fn new(view: &'a View) -> Result<Self> {
        Ok(Self { cells: Cells::of(view)?, walk: Walk::new(view) })
    }

    /// Starts at a row-major position.
    #[inline]
    pub fn at(view: &'a View, position: usize) -> Result<Self> {
        let mut cursor = Self::new(view)?;
        if position > 0 {
            cursor.walk.seek(position);
        }
        Ok(cursor)
    }

    pub fn over(cells: Cells<'a>) -> Self {
        Self { cells, walk: Walk::over(0, cells.len()) }
    }

    /// Where the next element is.
    pub(super) fn address(&self) -> *mut u8 {
        self.cells.address(self.walk.index)
    }

    /// Steps over the next elements and gives them as they lie, if they are adjacent and of this type.
    #[inline]
    pub fn in_place(&mut self, count: usize, dtype: DType) -> Option<Cells<'a>> {
        let (size, stride) = self.walk.axes[0];
        let is_adjacent = stride == 1 && self.walk.coordinates[0] + count <= size;
        (is_adjacent && self.cells.dtype() == dtype).then(|| self.cells.part(self.walk.advance(count).first, count))
    }

    /// As many elements as `buffer` holds, in its type: as they lie if possible, and otherwise copied there.
    #[inline]
    pub(super) fn next<'b>(&mut self, buffer: Cells<'b>) -> Cells<'b>
    where
        'a: 'b,
    {
        self.in_place(buffer.len(), buffer.dtype()).unwrap_or_else(|| {
            self.read(buffer);
            buffer
        })
    }

    pub fn read(&mut self, values: Cells) {
        self.each_matrix(values, |own, strides, values, sizes| values.copy_rows([sizes[1], 1], own, strides, sizes));
    }

    pub fn write(&mut self, values: Cells) {
        self.each_matrix(values, |own, strides, values, sizes| own.copy_rows(strides, values, [sizes[1], 1], sizes));
    }

    /// Sets the next elements to those of another walk.
    pub fn copy_from(&mut self, source: &mut Cursor, count: usize) {
        if let Some(whole) = self.in_place(count, self.cells.dtype()) {
            return source.read(whole);
        }
        if let Some(whole) = source.in_place(count, source.cells.dtype()) {
            return self.write(whole);
        }
        let mut buffer = [0i64; RUN];
        let buffer = Cells::over(&mut buffer).reinterpreted(source.cells.dtype());
        for start in (0..count).step_by(RUN) {
            self.write(source.next(buffer.part(0, RUN.min(count - start))));
        }
    }

    /// Sets the next elements to the first of `value`.
    pub(super) fn fill(&mut self, mut count: usize, value: Cells) {
        while count > 0 {
            let (first, strides, sizes) = self.walk.advance_by_rows(count);
            self.cells.from(first).copy_rows(strides, value, [0, 0], sizes);
            count -= sizes[0] * sizes[1];
        }
    }

    fn each_matrix(&mut self, values: Cells, copy: impl Fn(Cells, [usize; 2], Cells, [usize; 2])) {
        let mut done = 0;
        while done < values.len() {
            let (first, strides, sizes) = self.walk.advance_by_rows(values.len() - done);
            copy(self.cells.from(first), strides, values.from(done), sizes);
            done += sizes[0] * sizes[1];
        }
    }
}

/// A host view's elements in row-major order.
pub fn read<V: Element>(view: &View) -> Result<Vec<V>> {
    let mut values = zeroed(view.len())?;
    Cursor::new(view)?.read(Cells::over(&mut values));
    Ok(values)
}

/// Sets a host view's elements in row-major order.
pub fn write<V: Element>(view: &View, mut values: Vec<V>) -> Result<()> {
    Cursor::new(view)?.write(Cells::over(&mut values[..view.len()]));
    Ok(())
}
