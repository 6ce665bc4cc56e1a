//! The sizes of a convolution, always over three spatial dimensions.

use crate::op::Convolution;

/// How results read a source along one dimension: tap `t` of result `r` is at `start + r * stride + t * dilation`.
/// Outside the source there are zeros.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub sources: usize,
    pub results: usize,
    pub taps: usize,
    pub start: isize,
    pub stride: usize,
    pub dilation: usize,
}

impl Axis {
    const SINGLE: Self = Self { sources: 1, results: 1, taps: 1, start: 0, stride: 1, dilation: 1 };

    pub fn position(&self, result: usize, tap: usize) -> isize {
        self.start + (result * self.stride + tap * self.dilation) as isize
    }

    /// The position, unless it is outside the source.
    pub fn inside(&self, position: isize) -> Option<usize> {
        usize::try_from(position).ok().filter(|&position| position < self.sources)
    }

    /// Taps this many apart read positions that are whole strides apart.
    pub fn tap_period(&self) -> usize {
        let (mut a, mut b) = (self.stride, self.dilation);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        self.stride / a
    }
}

#[derive(Debug)]
pub struct Shape {
    pub samples: usize,
    pub groups: usize,
    /// The planes of one group.
    pub inputs: usize,
    pub outputs: usize,
    /// The depth, height and width of the forward pass.
    pub axes: [Axis; 3],
}

impl Shape {
    pub fn of(Convolution { geometry, input, weight, output, .. }: &Convolution) -> Self {
        let mut axes = [Axis::SINGLE; 3];
        for (d, axis) in axes[3 - geometry.rank()..].iter_mut().enumerate() {
            *axis = Axis {
                sources: input.size(d + 2),
                results: output.size(d + 2),
                taps: weight.size(d + 2),
                start: -(geometry.padding[d] as isize),
                stride: geometry.strides[d],
                dilation: geometry.dilation[d],
            };
        }
        let groups = geometry.groups;
        Self { samples: input.size(0), groups, inputs: weight.size(1), outputs: weight.size(0) / groups, axes }
    }

    pub fn input_area(&self) -> usize {
        self.axes.iter().map(|axis| axis.sources).product()
    }

    pub fn output_area(&self) -> usize {
        self.axes.iter().map(|axis| axis.results).product()
    }

    /// Of one filter, for one input plane.
    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.taps).product()
    }

    pub fn weight_len(&self) -> usize {
        self.groups * self.outputs * self.inputs * self.taps()
    }

    /// Where a plane of a group starts in the input.
    pub fn input_plane(&self, sample: usize, group: usize, plane: usize) -> usize {
        ((sample * self.groups + group) * self.inputs + plane) * self.input_area()
    }

    /// Where a plane of a group starts in the output.
    pub fn output_plane(&self, sample: usize, group: usize, plane: usize) -> usize {
        ((sample * self.groups + group) * self.outputs + plane) * self.output_area()
    }
}

/// The coordinates of a row-major position.
pub fn coordinates(position: usize, [_, height, width]: [usize; 3]) -> [usize; 3] {
    [position / width / height, position / width % height, position % width]
}
