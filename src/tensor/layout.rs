//! Sizes, strides and an offset. Dimensions and indices count from 0 here, and from 1 in messages.

use std::fmt;

use smallvec::SmallVec;

use crate::error::{Result, ensure, invalid};

pub type Dims = SmallVec<[usize; 4]>;

/// `(size, stride)` pairs, innermost first.
pub type Axes = SmallVec<[(usize, usize); 4]>;

/// No element count or storage index passes this, so that products and sums of them cannot overflow.
const LARGEST: usize = 1 << (usize::BITS * 3 / 4);
const MOST_DIMENSIONS: usize = 64;

/// As in Torch, no size is zero, and a layout without dimensions has no elements.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Layout {
    sizes: Dims,
    strides: Dims,
    offset: usize,
}

/// Every call clones several layouts, and a `SmallVec`'s own `clone` goes element by element.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        let copy = |dims: &Dims| match dims.len() {
            rank @ ..=4 => Dims::from_buf_and_len(std::array::from_fn(|d| dims.get(d).copied().unwrap_or(0)), rank),
            _ => Dims::from_slice(dims),
        };
        Self { sizes: copy(&self.sizes), strides: copy(&self.strides), offset: self.offset }
    }
}

/// Prints sizes as `2x3`.
pub struct Shape<'a>(pub &'a [usize]);

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.0.split_first() else { return f.write_str("empty") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|size| write!(f, "x{size}"))
    }
}

impl Layout {
    /// Like Torch, layouts drop the dimensions from the first zero size on.
    pub fn before_zero(sizes: &[usize]) -> &[usize] {
        &sizes[..sizes.iter().position(|&size| size == 0).unwrap_or(sizes.len())]
    }

    /// Checks that nothing overflows.
    pub fn new(sizes: &[usize], strides: &[usize], offset: usize) -> Result<Self> {
        ensure!(sizes.len() == strides.len(), "{} sizes do not go with {} strides", sizes.len(), strides.len());
        let rank = Self::before_zero(sizes).len();
        ensure!(rank <= MOST_DIMENSIONS, "a tensor has at most {MOST_DIMENSIONS} dimensions, not {rank}");
        let (mut count, mut last) = (1usize, offset);
        for (&size, &stride) in sizes[..rank].iter().zip(strides) {
            count = count.saturating_mul(size);
            last = last.saturating_add((size - 1).saturating_mul(stride));
        }
        ensure!(count <= LARGEST && last < LARGEST, "a tensor of size {} is too large for any memory", Shape(sizes));
        let strides = strides[..rank].iter().map(|&stride| stride.min(LARGEST)).collect();
        Ok(Self { sizes: Dims::from_slice(&sizes[..rank]), strides, offset })
    }

    /// Row-major, without gaps.
    pub fn dense(sizes: &[usize], offset: usize) -> Result<Self> {
        let sizes = Self::before_zero(sizes);
        let mut strides = Dims::from_elem(1, sizes.len());
        for d in (1..sizes.len()).rev() {
            strides[d - 1] = strides[d].saturating_mul(sizes[d]);
        }
        Self::new(sizes, &strides, offset)
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    pub fn size(&self, dim: usize) -> usize {
        self.sizes[dim]
    }

    pub fn stride(&self, dim: usize) -> usize {
        self.strides[dim]
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The same sizes and strides from another offset.
    pub fn starting_at(&self, offset: usize) -> Self {
        Self { offset, ..self.clone() }
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape(&self.sizes)
    }

    /// Whether it has elements, and resizing it to the sizes of a `dense` layout gives it that one's strides too.
    pub fn is_resized_to(&self, dense: &Self) -> bool {
        let has_elements = !self.is_empty() && !dense.is_empty();
        has_elements && (self.sizes() != dense.sizes() || self.strides() == dense.strides())
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.sizes.iter().product() }
    }

    /// How long a storage must be to hold every element.
    pub fn end(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        self.offset + 1 + self.sizes.iter().zip(&self.strides).map(|(size, stride)| (size - 1) * stride).sum::<usize>()
    }

    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        for (&size, &stride) in self.sizes.iter().zip(&self.strides).rev() {
            if size != 1 && stride != expected {
                return false;
            }
            expected *= size;
        }
        true
    }

    /// The shortest description of the row-major walk: neighbours merged, and dimensions of size 1 left out.
    pub fn axes(&self) -> Axes {
        let mut axes = Axes::new();
        for (&size, &stride) in self.sizes.iter().zip(&self.strides).rev().filter(|(size, _)| **size > 1) {
            match axes.last_mut() {
                Some((inner, step)) if *inner * *step == stride => *inner *= size,
                _ => axes.push((size, stride)),
            }
        }
        axes
    }

    /// How far the storage index moves when the row-major position grows from 0 to `position`.
    pub fn distance(&self, mut position: usize) -> usize {
        let mut distance = 0;
        for (size, stride) in self.sizes.iter().zip(&self.strides).rev() {
            distance += position % size * stride;
            position /= size;
        }
        distance
    }

    pub fn check_dim(&self, dim: usize) -> Result<()> {
        ensure!(dim < self.rank(), "dimension {} is out of range for a tensor of size {}", dim + 1, self.shape());
        Ok(())
    }

    pub fn narrow(&self, dim: usize, start: usize, length: usize) -> Result<Self> {
        self.check_dim(dim)?;
        ensure!(
            length > 0 && start.saturating_add(length) <= self.sizes[dim],
            "{length} elements from index {} are out of range for dimension {} of a tensor of size {}",
            start + 1,
            dim + 1,
            self.shape()
        );
        let mut part = self.clone();
        part.offset += start * self.strides[dim];
        part.sizes[dim] = length;
        Ok(part)
    }

    /// Drops a dimension. One element of a vector is a vector of one.
    pub fn select(&self, dim: usize, index: usize) -> Result<Self> {
        self.check_dim(dim)?;
        ensure!(
            index < self.sizes[dim],
            "index {} is out of range for dimension {} of a tensor of size {}",
            index + 1,
            dim + 1,
            self.shape()
        );
        let mut slice = self.narrow(dim, index, 1)?;
        if slice.rank() > 1 {
            slice.sizes.remove(dim);
            slice.strides.remove(dim);
        }
        Ok(slice)
    }

    pub fn transpose(&self, a: usize, b: usize) -> Result<Self> {
        self.check_dim(a.max(b))?;
        let mut swapped = self.clone();
        swapped.sizes.swap(a, b);
        swapped.strides.swap(a, b);
        Ok(swapped)
    }

    /// Dimension `d` of the result is dimension `order[d]` of this.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        ensure!(
            order.len() == self.rank() && (0..self.rank()).all(|dim| order.contains(&dim)),
            "the order must name each dimension of a tensor of size {} once",
            self.shape()
        );
        let pick = |from: &Dims| order.iter().map(|&dim| from[dim]).collect();
        Ok(Self { sizes: pick(&self.sizes), strides: pick(&self.strides), offset: self.offset })
    }

    /// Windows of `size` along `dim`, `step` apart; the position in a window becomes the last dimension.
    pub fn unfold(&self, dim: usize, size: usize, step: usize) -> Result<Self> {
        self.check_dim(dim)?;
        ensure!(
            step > 0 && (1..=self.sizes[dim]).contains(&size),
            "windows of {size} at steps of {step} do not fit dimension {} of a tensor of size {}",
            dim + 1,
            self.shape()
        );
        let (mut sizes, mut strides) = (self.sizes.clone(), self.strides.clone());
        sizes.push(size);
        strides.push(strides[dim]);
        sizes[dim] = (sizes[dim] - size) / step + 1;
        strides[dim] = strides[dim].saturating_mul(step);
        Self::new(&sizes, &strides, self.offset)
    }

    /// Repeats dimensions of size 1 with a stride of 0.
    pub fn expand(&self, sizes: &[usize]) -> Result<Self> {
        let fits = |(&own, &wanted): (&usize, &usize)| own == wanted || (own == 1 && wanted > 0);
        ensure!(
            sizes.len() == self.rank() && self.sizes.iter().zip(sizes).all(fits),
            "cannot expand a tensor of size {} to {}: only dimensions of size 1 can grow",
            self.shape(),
            Shape(sizes)
        );
        let stride = |d: usize| if self.sizes[d] == 1 { 0 } else { self.strides[d] };
        Self::new(sizes, &(0..self.rank()).map(stride).collect::<Dims>(), self.offset)
    }

    /// Adds a dimension of size 1 before `dim`.
    pub fn unsqueeze(&self, dim: usize) -> Result<Self> {
        self.check_dim(dim.saturating_sub(1))?;
        let mut wider = self.clone();
        wider.sizes.insert(dim, 1);
        wider.strides.insert(dim, if dim < self.rank() { self.sizes[dim] * self.strides[dim] } else { 1 });
        Ok(wider)
    }

    /// Removes the dimensions of size 1 that `chosen` accepts, but never the last one left.
    pub fn squeeze(&self, chosen: impl Fn(usize) -> bool) -> Self {
        let mut squeezed = self.clone();
        for dim in (0..self.rank()).rev() {
            if self.sizes[dim] == 1 && squeezed.rank() > 1 && chosen(dim) {
                squeezed.sizes.remove(dim);
                squeezed.strides.remove(dim);
            }
        }
        squeezed
    }

    /// The same row-major walk under other sizes. It fails where strides cannot express that.
    pub fn reshape(&self, sizes: &[usize]) -> Result<Self> {
        let mut reshaped = Self::dense(sizes, self.offset)?;
        ensure!(reshaped.len() == self.len(), "cannot view a tensor of size {} as {}", self.shape(), Shape(sizes));
        let mut inner = 1;
        for (size, _) in self.axes() {
            inner *= size;
            if inner < self.len() && !reshaped.strides.contains(&inner) {
                return Err(invalid!(
                    "cannot view a non-contiguous tensor of size {} as {}",
                    self.shape(),
                    Shape(sizes)
                ));
            }
        }
        if !self.is_contiguous() {
            reshaped.strides.iter_mut().for_each(|stride| *stride = self.distance(*stride));
        }
        Ok(reshaped)
    }
}
