//! One product of floats or doubles, on the calling thread. The arithmetic is a library's.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Range, Sub};

use super::Cells;
use super::workspace::Shared;
use crate::error::Result;
use crate::tensor::{DType, Element, View};

pub trait Float: Element + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}
impl Float for f32 {}
impl Float for f64 {}

/// Elements at any strides, all of which lie in memory that lives for `'a`.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    start: *const T,
    pub rows: usize,
    pub columns: usize,
    pub strides: [usize; 2],
    memory: PhantomData<&'a [T]>,
}

impl<'a, T: Float> Matrix<'a, T> {
    /// Rows of adjacent elements, which start `pitch` apart.
    pub fn new(values: &'a [T], rows: usize, columns: usize, pitch: usize) -> Self {
        assert!(rows > 0 && (rows - 1) * pitch + columns <= values.len());
        Self { start: values.as_ptr(), rows, columns, strides: [pitch, 1], memory: PhantomData }
    }

    /// As many whole rows as the array holds.
    pub fn shared(values: Shared<'a, T>, columns: usize) -> Self {
        Self { start: values.start, rows: values.len / columns, columns, strides: [columns, 1], memory: PhantomData }
    }

    /// One of a batch of matrices.
    pub fn of(batch: &'a View, index: usize) -> Result<Self> {
        assert!(batch.dtype() == T::DTYPE && index < batch.size(0));
        let start = Cells::of(batch)?.address(batch.offset() + index * batch.stride(0)).cast();
        let strides = [batch.stride(1), batch.stride(2)];
        Ok(Self { start, rows: batch.size(1), columns: batch.size(2), strides, memory: PhantomData })
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, strides: [self.strides[1], self.strides[0]], ..self }
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = self.start.wrapping_add(rows.start * self.strides[0] + columns.start * self.strides[1]);
        Self { start, rows: rows.len(), columns: columns.len(), ..self }
    }

    /// Sets the start of `out` to the rows of `self @ other`; or if `adds`, adds them to it.
    pub fn multiply(self, other: Matrix<T>, out: &mut [T], adds: bool) {
        let out = Matrix::shared(Shared::new(&mut out[..self.rows * other.columns]), other.columns);
        // SAFETY: the result is borrowed exclusively, and its rows do not overlap.
        unsafe { out.set_product(T::from_real(1.0), self, other, adds) }
    }

    /// `self = alpha * a @ b`; or if `adds`, `self += alpha * a @ b`.
    ///
    /// # Safety
    /// The elements of `self` may be written, are distinct, and are used by nothing else meanwhile.
    pub unsafe fn set_product(self, alpha: T, a: Matrix<T>, b: Matrix<T>, adds: bool) {
        let (m, k, n) = (a.rows, a.columns, b.columns);
        assert!([self.rows, b.rows, self.columns] == [m, k, n]);
        let [[a_row, a_column], [b_row, b_column], [row, column]] =
            [a.strides, b.strides, self.strides].map(|strides| strides.map(|stride| stride as isize));
        let (out, a, b, beta) = (self.start.cast_mut(), a.start, b.start, u8::from(adds));
        // Only `gemm` has kernels for vectors.
        let is_wide = m.min(n).min(k) > 1 && has_avx512();
        macro_rules! by_matrixmultiply {
            ($routine:path, $type:ty) => {{
                let (alpha, a, b, out) = (alpha.convert::<$type>(), a.cast(), b.cast(), out.cast());
                $routine(m, k, n, alpha, a, a_row, a_column, b, b_row, b_column, beta.into(), out, row, column)
            }};
        }
        // SAFETY: each matrix lies in its memory and is of the routine's type. The caller vouches for the result.
        unsafe {
            match T::DTYPE {
                DType::Float if is_wide => by_matrixmultiply!(matrixmultiply::sgemm, f32),
                DType::Double if is_wide => by_matrixmultiply!(matrixmultiply::dgemm, f64),
                _ => {
                    let (one, alone) = (T::from_real(1.0), gemm::Parallelism::None);
                    #[rustfmt::skip]
                    gemm::gemm(
                        m, n, k, out, column, row, adds, a, a_column, a_row, b, b_column, b_row,
                        one, alpha, false, false, false, alone,
                    );
                }
            }
        }
    }
}

/// `gemm` is the quicker library with AVX2, by up to a half on narrow products. But its AVX-512 kernels would rule out
/// Rust 1.88, while `matrixmultiply` has them whenever the compiler does.
fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
