//! Turns a product of matrices into launches.

use std::sync::Arc;

use super::batch::{self, MOST_MEMBERS};
use super::matrix::{Addressing, Matrix, Words};
use super::tile::{Core, Tile};
use super::tiling::{Sizes, Tiling};
use crate::codegen::{Launches, Lowering, Style};
use crate::error::{Result, ensure};
use crate::op::{Access, Grid, Kernel, Program, Scalar, TypeOf};
use crate::tensor::{Arithmetic, DType, View};

/// When the partial sums of a result are this many, and the results would not fill the device, the work-items of a
/// work-group share them out.
const LEAST_SHARED_SPLITS: usize = 16;
const RESULTS_TO_FILL_A_UNIT: usize = 512;
/// As in kernels/gemm/combine.cl.
const RESULTS_A_GROUP: usize = 32;

/// The launch that copies an operand to a plain matrix, in nanoseconds.
const TIDYING_LAUNCH: f32 = 3500.0;
/// A product that is quicker than this gains less by the copy than the launch costs.
const LEAST_TIDIED_TIME: f32 = 30000.0;

/// `out(m, n) = alpha * sum over k of a(m, k) * b(n, k) + beta * c(m, n)`, for each of `batches`.
#[derive(Clone)]
pub struct Product<'a> {
    pub batches: usize,
    pub out: Matrix<'a>,
    pub a: Matrix<'a>,
    pub b: Matrix<'a>,
    pub c: Option<Matrix<'a>>,
    pub alpha: Scalar,
    pub beta: Scalar,
    /// `out` leaves out some elements of its view.
    pub partial: bool,
    /// It is a matrix product of its own, which may share a launch with others like it.
    pub may_join_batch: bool,
}

impl<'a> Product<'a> {
    pub fn new(batches: usize, out: Matrix<'a>, a: Matrix<'a>, b: Matrix<'a>) -> Self {
        Self { batches, out, a, b, c: None, alpha: 1.0.into(), beta: 0.0.into(), partial: false, may_join_batch: false }
    }

    /// With the scales of the contraction that it computes, and an addend if there is one.
    pub fn plus(self, scales: [f64; 2], c: Option<Matrix<'a>>) -> Self {
        let [alpha, beta] = Scalar::scales(scales);
        Self { alpha, beta: if c.is_some() { beta } else { 0.0.into() }, c, ..self }
    }

    fn sizes(&self) -> Sizes {
        let (m, n, k) = (self.out.rows.len(), self.out.columns.len(), self.a.columns.len());
        Sizes { batches: self.batches, m, n, k, dtype: self.out.view.dtype() }
    }

    fn matrices(&self) -> [&Matrix<'a>; 4] {
        [&self.a, &self.b, self.c.as_ref().unwrap_or(&self.out), &self.out]
    }

    fn result_comes_in_fours(&self) -> bool {
        self.out.comes_in_fours(true, self.batches) && self.c.as_ref().is_none_or(Matrix::has_columns_in_fours)
    }

    /// The transposed product, if that is quicker: the kernels write along the rows of `out`.
    fn turned(&self) -> Option<Self> {
        (2.0 * self.out.rows.waste() < self.out.columns.waste()).then(|| {
            let Self { out, a, b, c, .. } = self.clone();
            Self { out: out.transposed(), a: b, b: a, c: c.map(Matrix::transposed), ..*self }
        })
    }

    fn addressing(&self) -> Addressing {
        self.matrices().into_iter().map(Addressing::of).max().unwrap_or(Addressing::Plain)
    }

    /// An estimate, in nanoseconds.
    pub fn time(&self, lowering: &Lowering) -> f32 {
        let sizes = self.turned().map_or(self.sizes(), |turned| turned.sizes());
        self.time_with(Tiling::choose(lowering.profile, lowering.tiles, sizes, self.addressing()))
    }

    fn time_with(&self, tiling: Tiling) -> f32 {
        let copies = [&self.a, &self.b].into_iter().filter(|matrix| is_tidied(matrix, tiling)).count();
        tiling.time + copies as f32 * TIDYING_LAUNCH
    }

    pub fn launches(&self, lowering: &mut Lowering) -> Result<Launches> {
        if let Some(turned) = self.turned() {
            return turned.launches(lowering);
        }
        let sizes = self.sizes();
        let Sizes { batches, m, n, k, dtype } = sizes;
        ensure!(
            m.max(n).max(k) <= i32::MAX as usize && self.matrices().iter().all(|matrix| matrix.position_bits() <= 64),
            "the convolution is too large: it comes to a product of {m}x{k} by {k}x{n}"
        );
        let addressing = self.addressing();
        let tiling = Tiling::choose(lowering.profile, lowering.tiles, sizes, addressing);

        let mut room_for_copy = |matrix: &Matrix| {
            let wanted = is_tidied(matrix, tiling);
            wanted.then(|| (lowering.scratch)(dtype, &[batches, matrix.rows.len(), k])).transpose()
        };
        let copies = [room_for_copy(&self.a)?, room_for_copy(&self.b)?];
        let tidy = copies.each_ref().map(|copy| copy.as_ref().map(Matrix::of));
        let (a, b) = (tidy[0].as_ref().unwrap_or(&self.a), tidy[1].as_ref().unwrap_or(&self.b));
        let (splits, down, across) = (k.div_ceil(tiling.depth), m.div_ceil(tiling.block.0), n.div_ceil(tiling.block.1));
        // The blocked kernel keeps its running sums in the result, where halves would round them.
        let needs_wider_sums = dtype == DType::Half && tiling.tile.core == Core::Blocked && k > tiling.tile.k;
        let is_direct = (splits == 1 || tiling.finishes) && !needs_wider_sums;
        let comes_in_fours = if is_direct { self.result_comes_in_fours() } else { n.is_multiple_of(4) };
        let stores_fours = comes_in_fours && tiling.tile.can_store_fours() && dtype.arithmetic() == Arithmetic::Float;
        let program = tiling.tile.program([a, b], batches, addressing, stores_fours);
        let mut builder = Builder { program, tile: tiling.tile, addressing, kernels: vec![] };
        for (copy, original) in tidy.iter().zip([&self.a, &self.b]) {
            if let Some(copy) = copy {
                builder.combine(&Product::new(batches, copy.clone(), original.clone(), original.clone()), 1);
            }
        }

        let header = [m, n, k, splits, tiling.depth, tiling.block.0, tiling.block.1, down, across];
        let groups = batches * splits * down * across;
        let grid = Grid::Divisible { count: groups, size: tiling.tile.threads() };
        if is_direct {
            let members = if self.may_join_batch && batch::pays(groups, lowering.profile) { MOST_MEMBERS } else { 1 };
            let partial_sizes = [members * groups, tiling.block.0, tiling.block.1];
            let partial = tiling.finishes.then(|| (lowering.scratch)(DType::Float, &partial_sizes)).transpose()?;
            builder.multiply(grid, header, self, [a, b], partial.as_ref());
        } else {
            let layers = (lowering.scratch)(dtype.widened(), &[batches * splits, m, n])?;
            let ranges = Product::new(batches, Matrix::of(&layers), a.clone(), b.clone());
            builder.multiply(grid, header, &ranges, [a, b], None);
            let total = Product { a: Matrix::of(&layers), ..self.clone() };
            let threads = tiling.tile.threads();
            let has_few_results = batches * m * n < lowering.profile.compute_units * RESULTS_TO_FILL_A_UNIT;
            if splits >= LEAST_SHARED_SPLITS && has_few_results && threads > RESULTS_A_GROUP {
                builder.combine_together(&total, splits, threads);
            } else {
                builder.combine(&total, splits);
            }
        }
        // A CPU's maps are quick only over runs of neighbours. The blocked kernel has no other way to call them.
        let goes_by_runs = lowering.profile.style == Style::Cpu;
        let is_suited = if goes_by_runs { is_direct && self.out.has_contiguous_rows() } else { true };
        if let Some(last) = builder.kernels.last_mut() {
            last.takes_map = is_suited && !self.partial && goes_by_runs == (tiling.tile.core == Core::Blocked);
        }
        Ok(Launches {
            kernels: builder.kernels,
            tile: Some(tiling.tile),
            time: self.time_with(tiling),
            ..Launches::default()
        })
    }
}

/// Whether an operand is copied to a plain matrix first.
fn is_tidied(matrix: &Matrix, tiling: Tiling) -> bool {
    let gains = !matches!(tiling.tile.core, Core::Blocked | Core::General) && tiling.time >= LEAST_TIDIED_TIME;
    gains && matrix.reused && !matrix.is_plain()
}

struct Builder {
    program: Arc<Program>,
    tile: Tile,
    addressing: Addressing,
    kernels: Vec<Kernel>,
}

impl Builder {
    /// With `partial`, the launch adds up the ranges of k itself.
    fn multiply(
        &mut self,
        grid: Grid,
        header: [usize; 9],
        product: &Product,
        factors: [&Matrix; 2],
        partial: Option<&View>,
    ) {
        let mut kernel = Kernel::new(self.program.clone(), "product", grid);
        kernel.has_spare_registers = self.tile.has_spare_registers();
        if self.tile.can_finish() {
            kernel = kernel.tensor(partial, Access::Write, TypeOf::Itself).uint(partial.is_some().into());
        }
        let kernel = self.with_operands(kernel, header, product, factors);
        let work = kernel.work + f64::from(product.sizes().work());
        self.kernels.push(kernel.costing(work));
    }

    /// `out = alpha * (the sum of a's layers) + beta * c`
    fn combine(&mut self, product: &Product, layers: usize) {
        let Sizes { batches, m, n, .. } = product.sizes();
        let header = [m, n, batches, layers, 0, 0, 0, 0, 0];
        self.push_combining("combine", Grid::Items(batches * m * n), header, product);
    }

    /// The same, with several work-items for each element of the result.
    fn combine_together(&mut self, product: &Product, layers: usize, threads: usize) {
        let Sizes { batches, m, n, .. } = product.sizes();
        let header = [m, n, batches, layers, 0, 0, 0, 0, 0];
        let grid = Grid::Divisible { count: (batches * m * n).div_ceil(RESULTS_A_GROUP), size: threads };
        self.push_combining("combine_together", grid, header, product);
    }

    fn push_combining(&mut self, entry: &'static str, grid: Grid, header: [usize; 9], product: &Product) {
        let kernel = Kernel::new(self.tile.combining_program(&self.program, self.addressing), entry, grid);
        self.kernels.push(self.with_operands(kernel, header, product, [&product.a; 2]));
    }

    fn with_operands(&self, kernel: Kernel, header: [usize; 9], product: &Product, [a, b]: [&Matrix; 2]) -> Kernel {
        let Product { out, c, .. } = product;
        let mut words: Words = header.into_iter().map(|word| word as u32).collect();
        for matrix in [a, b, c.as_ref().unwrap_or(out), out] {
            matrix.encode(self.addressing, &mut words);
        }
        let is_read = product.partial || c.as_ref().is_some_and(|c| c.view.same_block(out.view));
        let kernel = if is_read { kernel.update(out.view) } else { kernel.output(out.view) };
        let kernel =
            kernel.input(a.view).input(b.view).tensor(c.as_ref().map(|c| c.view), Access::Read, TypeOf::Output);
        kernel.number(product.alpha).number(product.beta).words(words)
    }
}
