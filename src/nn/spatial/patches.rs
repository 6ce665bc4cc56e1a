//! The locally connected layer, which has filters of its own for each patch; and patches as columns.

use super::host::patches as host;
use super::planes::{dense, update, write};
use super::{Planes, Sliding};
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::op::{Family, Fold, Grid, Kernel, Reduce};
use crate::runtime;
use crate::tensor::{Dims, Shape, Tensor, View};

static PATCHES: Family = Family::without_halves("patches", &[include_str!("../../../kernels/spatial/patches.cl")]);

pub struct Patches {
    pub(super) input: Planes,
    /// How many there are down and across.
    pub(super) counts: Dims,
    pub(super) sliding: Sliding,
}

impl Patches {
    /// `extent` and `counts` are the spatial sizes that the caller expects of the input and the output.
    pub fn new(input: &View, sliding: Sliding, extent: &[usize], counts: &[usize]) -> Result<Self> {
        let input = Planes::images(input.sizes(), 2)?;
        ensure!(input.extent() == extent, "expected planes of {}, got {}", Shape(extent), Shape(&input.sizes));
        let actual = sliding.counts(extent, false)?;
        ensure!(actual[..] == *counts, "planes of {} make {}, not {}", Shape(extent), Shape(&actual), Shape(counts));
        Ok(Self { input, counts: actual, sliding })
    }

    pub(super) fn planes(&self) -> usize {
        self.input.sizes[self.input.sizes.len() - 3]
    }

    pub(super) fn len(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    pub(super) fn taps(&self) -> usize {
        self.planes().saturating_mul(self.sliding.sizes[0] * self.sliding.sizes[1])
    }

    fn kernel(&self, entry: &'static str, items: usize, filters: usize) -> Kernel {
        let Sliding { sizes, strides, padding, .. } = &self.sliding;
        let axes = (0..2).flat_map(|d| [self.input.extent()[d], self.counts[d], sizes[d], strides[d], padding[d]]);
        let words = axes.chain([self.input.count() / self.planes(), self.planes(), filters]);
        Kernel::new(PATCHES.program(), entry, Grid::Items(items)).uint(items).words(words.map(|word| word as u32))
    }

    /// The number of filters in a weight of patches x filters x taps, and the sizes of the output.
    fn filters(&self, weight: &View) -> Result<(usize, Dims)> {
        let filters = match *weight.sizes() {
            [patches, filters, _] if patches == self.len() => filters,
            // As in Torch7, only the number of elements counts.
            _ if weight.rank() == 6 => weight.len() / (self.len() * self.taps()),
            _ => 0,
        };
        ensure!(
            filters > 0 && weight.len() == filters * self.len() * self.taps(),
            "expected a weight of {} x output planes x {}, got {}",
            self.len(),
            self.taps(),
            weight.shape()
        );
        let batch = &self.input.sizes[..self.input.sizes.len() - 3];
        Ok((filters, [batch, &[filters], &self.counts].concat().into()))
    }

    pub fn forward(&self, input: &View, weight: &View, bias: &View, output: &Tensor) -> Result<()> {
        let (filters, sizes) = self.filters(weight)?;
        let bias = dense("bias", bias, &sizes[sizes.len() - 3..])?;
        let output = output.result(&sizes, input)?;
        if input.is_on_host() {
            return host::forward(self, input, weight, &bias, &output);
        }
        let kernel = self.kernel("local_forward", output.len(), filters).input(&input.contiguous()?);
        write(kernel.input(&weight.contiguous()?).input(&bias), &output)
    }

    pub fn grad_input(&self, grad_output: &View, weight: &View, grad_input: &Tensor) -> Result<()> {
        let (filters, sizes) = self.filters(weight)?;
        let grad_output = dense("gradOutput", grad_output, &sizes)?;
        let grad_input = grad_input.result(&self.input.sizes, &grad_output)?;
        if grad_output.is_on_host() {
            return host::grad_input(self, &grad_output, weight, &grad_input);
        }
        let kernel = self.kernel("local_grad_input", grad_input.len(), filters);
        write(kernel.input(&grad_output).input(&weight.contiguous()?), &grad_input)
    }

    pub fn accumulate(&self, input: &View, grad_output: &View, scale: f64, weight: &View, bias: &View) -> Result<()> {
        let (filters, sizes) = self.filters(weight)?;
        let grad_output = dense("gradOutput", grad_output, &sizes)?;
        let samples = if sizes.len() == 4 { grad_output.clone() } else { grad_output.unsqueeze(0)? };
        check_sizes("gradBias", bias, &samples.sizes()[1..])?;
        if input.is_on_host() {
            host::accumulate(self, input, &grad_output, scale, weight)?;
        } else {
            let kernel = self.kernel("local_grad_weight", weight.len(), filters).number(scale);
            update(kernel.input(&input.contiguous()?).input(&grad_output), weight)?;
        }
        runtime::run(Reduce::new(Fold::Sum, &bias.unsqueeze(0)?, &samples)?.scaled(scale, 1.0))
    }

    fn check_columns(&self, columns: &View) -> Result<()> {
        ensure!(self.input.count() == self.planes(), "expected one image, got {}", Shape(&self.input.sizes));
        ensure!(
            columns.len() == self.taps().saturating_mul(self.len()),
            "expected columns of {}x{}, got {}",
            self.taps(),
            self.len(),
            columns.shape()
        );
        Ok(())
    }

    /// Copies each patch to a column.
    pub fn unfold(&self, input: &View, columns: &View) -> Result<()> {
        self.check_columns(columns)?;
        if input.is_on_host() {
            return host::unfold(self, input, columns);
        }
        write(self.kernel("unfold", columns.len(), 1).input(&input.contiguous()?), columns)
    }

    /// Adds each column to its patch.
    pub fn fold(&self, input: &View, columns: &View) -> Result<()> {
        self.check_columns(columns)?;
        if input.is_on_host() {
            return host::fold(self, input, columns);
        }
        update(self.kernel("fold", input.len(), 1).input(&columns.contiguous()?), input)
    }
}
