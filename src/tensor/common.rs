//! One set of loop dimensions for layouts that differ in shape, but not in their number of elements.

use smallvec::smallvec;

use super::{Dims, Layout};

/// The row-major positions at which some layout starts a new dimension, from 1 up. Each divides the next.
#[derive(Clone)]
pub struct CommonShape(Dims);

impl CommonShape {
    pub fn new(elements: usize) -> Self {
        Self(smallvec![1, elements])
    }

    /// Splits dimensions until strides can express the layout. It fails, and changes nothing, where none can.
    pub fn admit(&mut self, layout: &Layout) -> bool {
        if layout.is_contiguous() {
            return true;
        }
        let (mut cuts, mut cut) = (self.0.clone(), 1);
        for (size, _) in layout.axes() {
            cut *= size;
            if let Err(at) = cuts.binary_search(&cut) {
                if !cut.is_multiple_of(cuts[at - 1]) || !cuts[at].is_multiple_of(cut) {
                    return false;
                }
                cuts.insert(at, cut);
            }
        }
        self.0 = cuts;
        true
    }

    pub fn elements(&self) -> usize {
        self.0[self.rank()]
    }

    pub fn rank(&self) -> usize {
        self.0.len() - 1
    }

    /// Innermost first.
    pub fn sizes(&self) -> Dims {
        self.0.windows(2).map(|pair| pair[1] / pair[0]).collect()
    }

    /// The strides of an admitted layout, or with none, of the row-major position itself. Innermost first.
    pub fn strides(&self, layout: Option<&Layout>) -> Dims {
        self.0[..self.rank()].iter().map(|&cut| layout.map_or(cut, |layout| layout.distance(cut))).collect()
    }
}
