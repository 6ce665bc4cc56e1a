//! Bilinear sampling at the points of a grid, on which -1 and 1 are the image's edge pixels. Outside it is zero.

use super::work_of;
use crate::cpu::parallel;
use crate::error::Result;
use crate::nn::host::{Real, loops, with_real};
use crate::tensor::View;

#[derive(Clone, Copy)]
struct Sizes {
    planes: usize,
    height: usize,
    width: usize,
    points: usize,
}

/// One of the four pixels around a point.
struct Corner<T> {
    pixel: usize,
    weight: T,
    /// The weight's derivatives by the point's column and row.
    slopes: [T; 2],
}

impl Sizes {
    fn of(input: &View, grid: &View) -> Self {
        Self { planes: input.size(1), height: input.size(2), width: input.size(3), points: grid.size(1) * grid.size(2) }
    }

    fn area(self) -> usize {
        self.height * self.width
    }

    /// The points of the sample that a plane belongs to.
    fn points_of<T>(self, grid: &[T], plane: usize) -> impl Iterator<Item = &[T]> {
        grid[plane / self.planes * 2 * self.points..][..2 * self.points].chunks_exact(2)
    }

    /// Visits the corners that are in the image.
    #[inline(always)]
    fn each_corner<T: Real>(self, point: &[T], mut visit: impl FnMut(Corner<T>)) {
        let locate = |coordinate: T, side: usize| {
            let last = T::from_integer(side as i64 - 1);
            // Far and undefined points go just outside, where they can be converted to integers.
            let two = T::from_integer(2);
            let at = ((coordinate + T::one()) / two * last).max(-two).min(last + two);
            let before = at.to_integer() - i64::from(T::from_integer(at.to_integer()) > at);
            let past = at - T::from_integer(before);
            [(before as usize, T::one() - past, -T::one()), ((before + 1) as usize, past, T::one())]
        };
        let columns = locate(point[0], self.width);
        for (y, row_weight, row_sign) in locate(point[1], self.height) {
            for (x, column_weight, column_sign) in columns {
                if x < self.width && y < self.height {
                    let slopes = [column_sign * row_weight, row_sign * column_weight];
                    visit(Corner { pixel: y * self.width + x, weight: column_weight * row_weight, slopes });
                }
            }
        }
    }
}

pub fn forward(input: &View, grid: &View, output: &View) -> Result<()> {
    let (sizes, work) = (Sizes::of(input, grid), work_of(8 * output.len()));
    with_real!(input.dtype(), T => loops::<T, 2, 1>([input, grid], [output], |[input, grid], [output]| {
        let planes = input.chunks(sizes.area()).zip(output.chunks_mut(sizes.points));
        parallel::for_each(planes.enumerate(), work, |(plane, (input, output))| {
            for (sum, point) in output.iter_mut().zip(sizes.points_of(grid, plane)) {
                *sum = 0.0;
                sizes.each_corner(point, |corner| *sum += corner.weight * input[corner.pixel]);
            }
        });
        Ok(())
    }))
}

pub fn backward(input: &View, grid: &View, grad_output: &View, grad_input: &View, grad_grid: &View) -> Result<()> {
    let sizes = Sizes::of(input, grid);
    with_real!(input.dtype(), T => loops::<T, 3, 2>([input, grid, grad_output], [grad_input, grad_grid], |read, [images, grids]| {
        let samples = images.chunks_mut(sizes.planes * sizes.area()).zip(grids.chunks_mut(2 * sizes.points));
        parallel::for_each(samples.enumerate(), work_of(8 * grad_output.len()), |(sample, (grad_input, grad_grid))| {
            backward_of_sample(sizes, sample * sizes.planes, read, grad_input, grad_grid);
        });
        Ok(())
    }))
}

fn backward_of_sample<T: Real>(
    sizes: Sizes,
    first_plane: usize,
    [input, grid, grad_output]: [&[T]; 3],
    grad_input: &mut [T],
    grad_grid: &mut [T],
) {
    grad_input.fill(T::zero());
    let (input, grad_output) = (&input[first_plane * sizes.area()..], &grad_output[first_plane * sizes.points..]);
    let half_sides = [sizes.width, sizes.height].map(|side| T::from_real((side - 1) as f64 / 2.0));
    for (at, (point, grad_point)) in sizes.points_of(grid, first_plane).zip(grad_grid.chunks_exact_mut(2)).enumerate() {
        let mut sums = [T::zero(); 2];
        sizes.each_corner(point, |corner| {
            let mut product = T::zero();
            for plane in 0..sizes.planes {
                let (gradient, pixel) = (grad_output[plane * sizes.points + at], plane * sizes.area() + corner.pixel);
                grad_input[pixel] += corner.weight * gradient;
                product += gradient * input[pixel];
            }
            sums = [0, 1].map(|axis| sums[axis] + product * corner.slopes[axis]);
        });
        grad_point.copy_from_slice(&[0, 1].map(|axis| sums[axis] * half_sides[axis]));
    }
}
