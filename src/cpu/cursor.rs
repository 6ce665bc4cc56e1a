//! Walking a host view's elements in row-major order.

use smallvec::smallvec;

use super::{Cells, RUN};
use crate::error::Result;
use crate::tensor::{Axes, DType, Dims, Element, Layout, View, zeroed};

/// `count` elements, `stride` apart.
struct Run {
    first: usize,
    stride: usize,
    count: usize,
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
        let walk = Walk { axes: smallvec![(cells.len(), 1)], coordinates: smallvec![0], index: 0 };
        Self { cells, walk }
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
        self.each_run(values, |own, stride, values| values.copy_spaced(1, own, stride, values.len()));
    }

    pub fn write(&mut self, values: Cells) {
        self.each_run(values, |own, stride, values| own.copy_spaced(stride, values, 1, values.len()));
    }

    /// Sets the next elements to those of another walk.
    pub fn copy_from(&mut self, source: &mut Cursor, count: usize) {
        if let Some(whole) = self.in_place(count, self.cells.dtype()) {
            return source.read(whole);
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
            let run = self.walk.advance(count);
            self.cells.from(run.first).copy_spaced(run.stride, value, 0, run.count);
            count -= run.count;
        }
    }

    fn each_run(&mut self, values: Cells, copy: impl Fn(Cells, usize, Cells)) {
        let mut done = 0;
        while done < values.len() {
            let run = self.walk.advance(values.len() - done);
            copy(self.cells.from(run.first), run.stride, values.part(done, run.count));
            done += run.count;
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
