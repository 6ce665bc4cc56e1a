//! Copies between planes and scratch arrays. Where the rows lie is worked out once, and then serves every plane.

use super::shape::Axis;
use crate::cpu::matrix::Float;
use crate::cpu::vectorised;
use crate::cpu::workspace::Shared;

struct Run {
    in_scratch: usize,
    in_plane: usize,
    count: usize,
}

/// Runs of elements that are adjacent in the scratch array, and `stride` apart in the plane.
pub struct Runs {
    runs: Vec<Run>,
    stride: usize,
}

impl Runs {
    pub fn new(stride: usize) -> Self {
        Self { runs: Vec::new(), stride }
    }

    pub fn push(&mut self, in_scratch: usize, in_plane: usize, count: usize) {
        match self.runs.last_mut() {
            Some(last)
                if (last.in_scratch + last.count, last.in_plane + last.count * self.stride)
                    == (in_scratch, in_plane) =>
            {
                last.count += count;
            }
            _ => self.runs.push(Run { in_scratch, in_plane, count }),
        }
    }

    /// Adds what is not padding of a row of `count` positions from `[z, y, x]`, in the plane that starts at `plane`.
    pub fn push_row(&mut self, in_scratch: usize, plane: usize, axes: &[Axis; 3], [z, y, x]: [isize; 3], count: usize) {
        let (Some(z), Some(y), width) = (axes[0].inside(z), axes[1].inside(y), axes[2].sources) else { return };
        let steps_to = |end: isize| match ((end - x).max(0) as usize, self.stride) {
            (distance, 1) => distance,
            (distance, stride) => distance.div_ceil(stride),
        };
        let (skipped, end) = (steps_to(0), steps_to(width as isize).min(count));
        if skipped < end {
            let x = (x + (skipped * self.stride) as isize) as usize;
            self.push(in_scratch + skipped, plane + (z * axes[1].sources + y) * width + x, end - skipped);
        }
    }

    /// Leaves the rest of the scratch array as it is.
    pub fn gather<T: Float>(&self, scratch: &mut [T], plane: &[T]) {
        vectorised(
            #[inline(always)]
            || {
                for run in &self.runs {
                    let (to, from) = (&mut scratch[run.in_scratch..][..run.count], &plane[run.in_plane..]);
                    match self.stride {
                        1 => to.copy_from_slice(&from[..run.count]),
                        2 => {
                            to.iter_mut().zip(from.chunks_exact(2)).for_each(|(to, pair)| *to = pair[0]);
                            to[run.count - 1] = from[2 * run.count - 2];
                        }
                        stride => to.iter_mut().enumerate().for_each(|(at, to)| *to = from[at * stride]),
                    }
                }
            },
        );
    }

    /// Replaces each element of the plane that starts at `plane` by `combine` of it and its scratch element.
    ///
    /// # Safety
    /// No other thread may use those elements.
    pub unsafe fn scatter<T: Float>(
        &self,
        scratch: &[T],
        result: Shared<T>,
        plane: usize,
        combine: impl Fn(T, T) -> T,
    ) {
        vectorised(
            #[inline(always)]
            || {
                for run in &self.runs {
                    let (first, terms) = (plane + run.in_plane, &scratch[run.in_scratch..][..run.count]);
                    if self.stride == 1 {
                        // SAFETY: the caller's promise.
                        let values = unsafe { result.part(first, run.count) };
                        values.iter_mut().zip(terms).for_each(|(value, &term)| *value = combine(*value, term));
                        continue;
                    }
                    for (at, &term) in terms.iter().enumerate() {
                        // SAFETY: likewise.
                        let value = unsafe { &mut result.part(first + at * self.stride, 1)[0] };
                        *value = combine(*value, term);
                    }
                }
            },
        );
    }
}
