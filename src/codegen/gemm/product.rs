//! Turns a product of matrices into launches.

use std::sync::Arc;

use super::matrix::{Addressing, Matrix, Words};
use super::plan::{Plan, Sizes};
use super::tile::Core;
use crate::codegen::{Lower, Target};
use crate::error::{Result, ensure};
use crate::op::{Grid, Kernel, Program};

/// `out(m, n) = alpha * sum over k of a(m, k) * b(n, k) + beta * c(m, n)`, for each of `batches`.
#[derive(Clone)]
pub struct Product<'a> {
    pub batches: usize,
    pub out: Matrix<'a>,
    pub a: Matrix<'a>,
    pub b: Matrix<'a>,
    pub c: Option<Matrix<'a>>,
    pub alpha: f64,
    pub beta: f64,
    /// `out` leaves out some elements of its view.
    pub partial: bool,
}

impl<'a> Product<'a> {
    pub fn new(batches: usize, out: Matrix<'a>, a: Matrix<'a>, b: Matrix<'a>) -> Self {
        Self { batches, out, a, b, c: None, alpha: 1.0, beta: 0.0, partial: false }
    }

    pub fn scaled(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    pub fn plus(self, beta: f64, c: Option<Matrix<'a>>) -> Self {
        Self { beta: if c.is_some() { beta } else { 0.0 }, c, ..self }
    }

    fn sizes(&self) -> Sizes {
        Sizes { batches: self.batches, m: self.out.rows.len(), n: self.out.columns.len(), k: self.a.columns.len() }
    }

    fn matrices(&self) -> [&Matrix<'a>; 4] {
        [&self.a, &self.b, self.c.as_ref().unwrap_or(&self.out), &self.out]
    }

    /// False, with nothing launched, if the device cannot run the plan's kernel.
    fn attempt(&self, target: &dyn Target, sizes: Sizes, plan: Plan) -> Result<bool> {
        let Sizes { batches, m, n, k } = sizes;
        let addressing = self.matrices().into_iter().map(Addressing::of).max().unwrap_or(Addressing::Plain);
        if !plan.tile.suits(target.profile(), addressing) {
            return Ok(false);
        }
        let is_specialised = !matches!(plan.tile.core, Core::Blocked | Core::General);
        let room_for_copy = |matrix: &Matrix| {
            let wanted = is_specialised && matrix.reused && !matrix.is_plain();
            wanted.then(|| target.scratch(&[batches, matrix.rows.len(), k])).transpose()
        };
        let copies = [room_for_copy(&self.a)?, room_for_copy(&self.b)?];
        let tidy = copies.each_ref().map(|copy| copy.as_ref().map(Matrix::of));
        let (a, b) = (tidy[0].as_ref().unwrap_or(&self.a), tidy[1].as_ref().unwrap_or(&self.b));

        let (program, threads) = (plan.tile.program(a, b, batches, addressing), plan.tile.threads());
        // NVIDIA's compiler always meets the size that a kernel asks for, so there is no need to wait for it.
        if threads > 1 && target.profile().nvidia.is_none() && !target.fits(&program, "product", threads)? {
            return Ok(false);
        }
        let launcher = Launcher { target, program, addressing };
        for (copy, original) in tidy.iter().zip([&self.a, &self.b]) {
            if let Some(copy) = copy {
                launcher.combine(&Product::new(batches, copy.clone(), original.clone(), original.clone()), 1)?;
            }
        }

        let (splits, down, across) = (k.div_ceil(plan.depth), m.div_ceil(plan.block.0), n.div_ceil(plan.block.1));
        let header = [m, n, k, splits, plan.depth, plan.block.0, plan.block.1, down, across];
        let grid = Grid::Exact { count: [batches * splits * down * across, 1, 1], size: [threads, 1, 1] };
        if splits == 1 {
            launcher.launch("product", grid, header, self, [a, b])?;
        } else {
            let layers = target.scratch(&[batches * splits, m, n])?;
            let parts = Product::new(batches, Matrix::of(&layers), a.clone(), b.clone());
            launcher.launch("product", grid, header, &parts, [a, b])?;
            launcher.combine(&Product { a: Matrix::of(&layers), ..self.clone() }, splits)?;
        }
        Ok(true)
    }
}

impl Lower for Product<'_> {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        // The kernels write along the rows of `out`.
        if 2.0 * self.out.rows.waste() < self.out.columns.waste() {
            let Self { out, a, b, c, .. } = self.clone();
            return Self { out: out.transposed(), a: b, b: a, c: c.map(Matrix::transposed), ..*self }.lower(target);
        }
        let (profile, sizes) = (target.profile(), self.sizes());
        let Sizes { m, n, k, .. } = sizes;
        ensure!(
            m.max(n).max(k) <= i32::MAX as usize && self.matrices().iter().all(|matrix| matrix.position_bits() <= 64),
            "the convolution is too large: it comes to a product of {m}x{k} by {k}x{n}"
        );
        if let Some((tile, splits)) = target.pinned_tile() {
            let ran = self.attempt(target, sizes, Plan::pinned(profile, sizes, tile, splits))?;
            ensure!(ran, "the driver does not allow it {} work-items", tile.threads());
            return Ok(());
        }
        let mut refused = Vec::new();
        loop {
            let plan = Plan::choose(profile, sizes, &refused);
            if self.attempt(target, sizes, plan)? {
                return Ok(());
            }
            refused.push(plan.tile);
        }
    }
}

struct Launcher<'a> {
    target: &'a dyn Target,
    program: Arc<Program>,
    addressing: Addressing,
}

impl Launcher<'_> {
    /// `out = alpha * (the sum of a's layers) + beta * c`
    fn combine(&self, product: &Product, layers: usize) -> Result<()> {
        let Sizes { batches, m, n, .. } = product.sizes();
        let header = [m, n, batches, layers, 0, 0, 0, 0, 0];
        self.launch("combine", Grid::Items(batches * m * n), header, product, [&product.a, &product.a])
    }

    fn launch(
        &self,
        entry: &'static str,
        grid: Grid,
        header: [usize; 9],
        product: &Product,
        [a, b]: [&Matrix; 2],
    ) -> Result<()> {
        let Product { out, c, .. } = product;
        let mut words: Words = header.into_iter().map(|word| word as u32).collect();
        for matrix in [a, b, c.as_ref().unwrap_or(out), out] {
            matrix.encode(self.addressing, &mut words);
        }
        let kernel = Kernel::new(self.program.clone(), entry, grid);
        let is_read = product.partial || c.as_ref().is_some_and(|c| c.view.same_block(out.view));
        let kernel = if is_read { kernel.update(out.view) } else { kernel.output(out.view) };
        let kernel = kernel.input(a.view).input(b.view).input(c.as_ref().map(|c| c.view));
        self.target.launch(kernel.float(product.alpha).float(product.beta).words(words))
    }
}
