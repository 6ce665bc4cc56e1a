//! The modules of nn.LayerNormalization from CSubTable on, for a GPU: one kernel each way for all of them.
//!
//! Each pass says whether it has run. Where it has not, the modules run one by one, as they do on the host.

use super::row_grid::{RowGrid, row_family};
use crate::codegen::{GpuFamily, Profile, Style, divisor};
use crate::error::Result;
use crate::op::{Family, Fold, Grid, Kernel, Reduce};
use crate::runtime;
use crate::tensor::{Class, DType, Tensor, View};

static LAYER_NORM: Family = row_family!(without_halves "layer normalisation": "../divisor.cl", "layer_norm.cl");

/// How many elements of a row a work-item holds in its registers: usually, and at most on NVIDIA's cards.
const USUAL_STEPS: usize = 16;
const MOST_STEPS: usize = 32;
/// Neighbouring work-items read at least this many elements together.
const CACHE_LINE: usize = 32;

pub struct LayerNorm {
    /// Contiguous, with a row for each sample.
    input: View,
    /// The weight and the bias.
    parameters: Option<[View; 2]>,
    /// What the rows of length one are multiplied by.
    factor: f64,
    profile: &'static Profile,
}

/// The tensors that a pass fills, in the order of its kernel's parameters, each with its sizes. Those of the modules
/// with parameters are `None` in a layer that has none.
type Results<'a> = [(Option<&'a Tensor>, &'a [usize])];

impl LayerNorm {
    pub fn serves(input: &View) -> Result<bool> {
        if input.is_on_host() || input.dtype() != DType::Float || input.rank() != 2 {
            return Ok(false);
        }
        let profile = &runtime::device(input.place())?.profile;
        let most_steps = if profile.family == GpuFamily::Nvidia { MOST_STEPS } else { USUAL_STEPS };
        Ok(profile.style == Style::Gpu && input.size(1) <= most_steps * profile.group_limit)
    }

    /// `None` unless the kernels serve these tensors.
    pub fn new(input: &View, parameters: Option<[View; 2]>, factor: f64) -> Result<Option<Self>> {
        if !Self::serves(input)? {
            return Ok(None);
        }
        let profile = &runtime::device(input.place())?.profile;
        let layer = Self { input: input.contiguous()?, parameters, factor, profile };
        let are_vectors = layer.parameters.iter().flatten().all(|vector| layer.fits(vector, &[input.size(1)]));
        Ok(are_vectors.then_some(layer))
    }

    fn fits(&self, view: &View, sizes: &[usize]) -> bool {
        let is_alike = view.dtype() == DType::Float && view.place() == self.input.place();
        is_alike && view.sizes() == sizes && view.is_contiguous()
    }

    fn parameter(&self, which: usize) -> Option<&View> {
        self.parameters.as_ref().map(|both| &both[which])
    }

    /// Resizes the results and gives their elements, unless they are of another kind or share memory with anything.
    fn resize(&self, results: &Results, others: &[&View]) -> Result<Option<Vec<Option<View>>>> {
        let present = || results.iter().filter_map(|&(tensor, sizes)| Some((tensor?, sizes)));
        if present().any(|(tensor, _)| tensor.class != Class::of(DType::Float, self.input.place())) {
            return Ok(None);
        }
        // They may share a storage, which moves when it grows. So all get their sizes before any gives its elements.
        present().try_for_each(|(tensor, sizes)| tensor.result(sizes, &self.input).map(drop))?;
        let mut views: Vec<Option<View>> = Vec::new();
        for &(tensor, sizes) in results {
            let view = tensor.map(Tensor::view).transpose()?;
            let mut taken =
                views.iter().flatten().chain(self.parameters.iter().flatten()).chain(others.iter().copied());
            if view.as_ref().is_some_and(|view| !self.fits(view, sizes) || taken.any(|other| other.overlaps(view))) {
                return Ok(None);
            }
            views.push(view);
        }
        Ok(Some(views))
    }

    /// A kernel with at most so many work-groups, the words of its `Layer`, and how many teams of work-items it has.
    fn kernel(&self, entry: &'static str, most_groups: usize) -> Result<(Kernel, [u32; 3], usize)> {
        let (rows, features, size) = (self.input.size(0), self.input.size(1), self.profile.group_limit);
        let wanted_width = features.div_ceil(USUAL_STEPS).max(features.min(CACHE_LINE));
        let width = RowGrid::with_width(&self.input, rows, wanted_width)?.width;
        let steps = if features <= USUAL_STEPS * width { USUAL_STEPS } else { MOST_STEPS };
        let groups = rows.div_ceil(size / width).min(most_groups);
        let grid = Grid::Exact { count: [groups, 1, 1], size: [size, 1, 1] };
        let words = [rows, features, self.parameters.is_some().into()];
        let holds_weights = self.profile.family != GpuFamily::Intel;
        let defines = [("WIDTH", width as i64), ("STEPS", steps as i64), ("HOLDS_WEIGHTS", holds_weights.into())];
        let kernel = Kernel::new(LAYER_NORM.with(&defines), entry, grid);
        Ok((kernel, words.map(|word| word as u32), groups * (size / width)))
    }

    /// See the kernel for the `results`. `eps` is Normalize's.
    pub fn forward(&self, results: [Option<&Tensor>; 6], means: &View, eps: f64) -> Result<bool> {
        let (input, whole) = (&self.input, self.input.sizes());
        if means.rank() != 2
            || (means.len(), means.dtype(), means.place()) != (input.len(), input.dtype(), input.place())
        {
            return Ok(false);
        }
        let sizes = [whole, &[input.size(0), 1], whole, whole, whole, whole];
        let results: Vec<_> = results.into_iter().zip(sizes).collect();
        let Some(results) = self.resize(&results, &[input, means])? else { return Ok(false) };
        let (kernel, words, _) = self.kernel("forward", usize::MAX)?;
        let kernel = kernel.input(input).input(means).input(self.parameter(0)).input(self.parameter(1));
        let kernel = results.iter().fold(kernel, |kernel, result| kernel.output(result)).words(words);
        let layout = divisor(means.size(1)).into_iter().chain([0, 1].map(|dim| means.stride(dim) as u32));
        runtime::launch(kernel.words(layout).number(eps.sqrt()).number(self.factor)).map(|()| true)
    }

    /// Here the layer's input is the gradient by its output. `centred` and `norms` are from the forward pass. It adds
    /// `scale` times the gradients of the weight and the bias to their `totals`.
    pub fn backward(
        &self,
        grad_centred: &Tensor,
        [centred, norms]: [&View; 2],
        totals: Option<[View; 2]>,
        scale: f64,
    ) -> Result<bool> {
        /// With more, adding up the partial gradients of the parameters would take long.
        const GROUPS_A_UNIT: usize = 2;
        let (whole, rows, features) = (self.input.sizes(), self.input.size(0), self.input.size(1));
        let are_totals = totals.is_some() == self.parameters.is_some()
            && totals.iter().flatten().all(|total| self.fits(total, &[features]));
        if !(are_totals && self.fits(centred, whole) && self.fits(norms, &[rows, 1])) {
            return Ok(false);
        }
        let Some(results) = self.resize(&[(Some(grad_centred), whole)], &[&self.input, centred, norms])? else {
            return Ok(false);
        };
        let (kernel, words, teams) = self.kernel("backward", GROUPS_A_UNIT * self.profile.compute_units)?;
        let partials = totals.as_ref().map(|_| self.input.scratch(&[2, teams, features])).transpose()?;
        let kernel = kernel.input(&self.input).input(centred).input(norms).input(self.parameter(0));
        runtime::launch(kernel.output(&results[0]).output(&partials).words(words).number(self.factor))?;

        if let Some((totals, partials)) = totals.zip(partials) {
            for (which, total) in totals.iter().enumerate() {
                let sums = Reduce::new(Fold::Sum, &total.unsqueeze(0)?, &partials.select(0, which)?)?;
                runtime::run(sums.scaled(scale, 1.0))?;
            }
        }
        Ok(true)
    }
}
