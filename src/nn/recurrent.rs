//! The loop over time of the recurrent layers. kernels/recurrent.cl has the cells, and says what each tensor holds.

use std::sync::Arc;

use super::host;
use crate::codegen::{GpuFamily, Profile, Style};
use crate::error::{Result, ensure, invalid};
use crate::op::{Family, Gemm, Grid, Kernel, Program};
use crate::runtime::{self, device, launch};
use crate::tensor::View;

static CELLS: Family =
    Family::new("recurrent", &[include_str!("../../kernels/lanes.cl"), include_str!("../../kernels/recurrent.cl")]);

/// The most columns of recurrent weights that a work-group has local memory for.
const WIDEST: usize = 1024;
/// How much of the weights a work-item keeps in registers, on NVIDIA's GPUs, where it may have 1,020 bytes of them.
const HELD_BYTES: usize = 640;
/// A compute unit reads this many weights from its cache in about the time of the two launches that a step would take.
const MOST_WEIGHTS_A_STEP: usize = 256 << 10;

/// A layer's pass over a batch of sequences. All but `weights` are contiguous.
pub struct Sequence {
    /// hidden x (gates * hidden)
    pub weights: View,
    pub h0: Option<View>,
    pub c0: Option<View>,
    pub gates: View,
    pub output: View,
    /// A plain RNN has none.
    pub memory: Option<View>,
}

pub struct Gradients {
    pub output: View,
    pub gates: View,
    /// Only a GRU has one apart from `gates`.
    pub recurrent: Option<View>,
    pub carry: View,
    /// Whether `carry` comes in with the gradient of an LSTM's last cell state.
    pub has_carry: bool,
}

/// What a [`Sequence`] has been checked to be.
#[derive(Clone, Copy)]
struct Sizes {
    batch: usize,
    steps: usize,
    hidden: usize,
    gates: usize,
}

/// The kernels for a sequence on a device.
struct Kernels<'a> {
    sequence: &'a Sequence,
    sizes: Sizes,
    profile: &'static Profile,
    program: Arc<Program>,
}

impl<'a> Kernels<'a> {
    /// `None` on the host.
    fn new(sequence: &'a Sequence, sizes: Sizes) -> Result<Option<Self>> {
        if sequence.output.is_on_host() {
            return Ok(None);
        }
        let profile = &device(sequence.output.place())?.profile;
        let held_bytes = if profile.family == GpuFamily::Nvidia { HELD_BYTES } else { 0 };
        let defines = [("GATES", sizes.gates), ("WIDEST", WIDEST), ("HELD_BYTES", held_bytes)];
        let program = CELLS.with(&defines.map(|(name, value)| (name, value as i64)));
        Ok(Some(Self { sequence, sizes, profile, program }))
    }

    /// Whether a work-group for each row, looping over time, beats two launches for each step.
    fn run_in_one_launch(&self) -> bool {
        let Sizes { batch, hidden, gates, .. } = self.sizes;
        let rows_a_unit = batch.div_ceil(self.profile.compute_units.max(1));
        self.profile.style == Style::Gpu
            && hidden.is_multiple_of(4)
            && gates * hidden <= WIDEST
            && rows_a_unit * hidden * gates * hidden <= MOST_WEIGHTS_A_STEP
    }

    fn whole_grid(&self) -> Grid {
        Grid::Groups { count: [self.sizes.batch, 1, 1], size: self.profile.group_limit }
    }

    fn step_grid(&self) -> Grid {
        Grid::Items(self.sizes.batch * self.sizes.hidden.div_ceil(self.profile.lanes()))
    }

    /// A launch with the parameters that all four kernels start with.
    fn start(&self, entry: &'static str, grid: Grid, has_carry: bool) -> Kernel {
        let (Sequence { h0, c0, .. }, Sizes { batch, steps, hidden, .. }) = (self.sequence, self.sizes);
        let words = [batch, steps, hidden, h0.is_some().into(), c0.is_some().into(), has_carry.into()];
        Kernel::new(self.program.clone(), entry, grid).words(words.map(|word| word as u32)).input(h0).input(c0)
    }

    /// Likewise for the two kernels of the backward pass.
    fn start_backward(&self, entry: &'static str, grid: Grid, gradients: &Gradients) -> Kernel {
        let Sequence { gates, output, memory, .. } = self.sequence;
        let reads = self.start(entry, grid, gradients.has_carry).input(gates).input(output).input(memory);
        reads.input(&gradients.output).update(&gradients.gates).update(&gradients.recurrent).update(&gradients.carry)
    }
}

/// The matrix itself if it can be read as rows of `float4`, and otherwise a copy that can.
fn aligned(matrix: &View) -> Result<View> {
    if matrix.is_contiguous() && matrix.offset().is_multiple_of(4) { Ok(matrix.clone()) } else { matrix.duplicate() }
}

impl Sequence {
    fn expect<'a>(&self, name: &str, view: impl Into<Option<&'a View>>, sizes: &[usize]) -> Result<()> {
        let view = view.into().filter(|view| view.sizes() == sizes && view.is_contiguous());
        let view = view.ok_or_else(|| invalid!("{name} must be a contiguous tensor of size {sizes:?}"))?;
        ensure!(view.dtype() == self.weights.dtype(), "{name} must be of the same type as the weights");
        Ok(())
    }

    fn check(&self) -> Result<Sizes> {
        let (&[batch, steps, hidden], &[depth, width]) = (self.output.sizes(), self.weights.sizes()) else {
            return Err(invalid!("expected a 3D output and 2D weights"));
        };
        ensure!(!self.weights.dtype().is_integer(), "the weights must be real numbers");
        let gates = [1, 3, 4].into_iter().find(|gates| depth == hidden && width == gates * hidden).unwrap_or(0);
        ensure!(gates > 0, "weights of size {} do not suit an output of {}", self.weights.shape(), self.output.shape());
        self.expect("the output", &self.output, &[batch, steps, hidden])?;
        self.expect("the gates", &self.gates, &[batch, steps, width])?;
        if gates > 1 {
            self.expect("the memory", &self.memory, &[batch, steps, hidden])?;
        }
        for state in self.h0.iter().chain(&self.c0) {
            self.expect("an initial state", state, &[batch, hidden])?;
        }
        Ok(Sizes { batch, steps, hidden, gates })
    }

    pub fn forward(&self) -> Result<()> {
        let sizes = self.check()?;
        let kernels = Kernels::new(self, sizes)?;
        if let Some(kernels) = kernels.as_ref().filter(|kernels| kernels.run_in_one_launch()) {
            let kernel = kernels.start("forward_sequence", kernels.whole_grid(), false).update(&self.gates);
            return launch(kernel.output(&self.output).output(&self.memory).input(&aligned(&self.weights)?));
        }
        let product = self.output.scratch(&[sizes.batch, sizes.gates * sizes.hidden])?;
        for step in 0..sizes.steps {
            let before = if step == 0 { self.h0.clone() } else { Some(self.output.select(1, step - 1)?) };
            if let Some(before) = &before {
                runtime::run(Gemm::new(&product, 1.0, before, &self.weights)?)?;
            }
            let product = before.and(Some(&product));
            match &kernels {
                None => host::recurrent::forward_step(self, product, step)?,
                Some(kernels) => {
                    let kernel = kernels.start("forward_step", kernels.step_grid(), false).update(&self.gates);
                    launch(kernel.update(&self.output).update(&self.memory).input(product).uint(step))?;
                }
            }
        }
        Ok(())
    }

    pub fn backward(&self, gradients: Gradients) -> Result<()> {
        let sizes @ Sizes { batch, steps, hidden, gates } = self.check()?;
        let gradients = &Gradients { output: gradients.output.contiguous()?, ..gradients };
        let recurrent = if gates == 3 { gradients.recurrent.as_ref() } else { Some(&gradients.gates) };
        self.expect("gradOutput", &gradients.output, self.output.sizes())?;
        self.expect("the gradient of the gates", &gradients.gates, self.gates.sizes())?;
        self.expect("the gradient of the recurrent product", recurrent, self.gates.sizes())?;
        self.expect("the carried gradient", &gradients.carry, &[batch, hidden])?;

        let (kernels, transposed) = (Kernels::new(self, sizes)?, self.weights.transpose(0, 1)?.duplicate()?);
        if let Some(kernels) = kernels.as_ref().filter(|kernels| kernels.run_in_one_launch()) {
            let kernel = kernels.start_backward("backward_sequence", kernels.whole_grid(), gradients);
            return launch(kernel.input(&transposed));
        }
        let product = self.output.scratch(&[batch, hidden])?;
        for step in (0..steps).rev() {
            let after = recurrent.filter(|_| step + 1 < steps);
            if let Some(after) = after {
                runtime::run(Gemm::new(&product, 1.0, &after.select(1, step + 1)?, &transposed)?)?;
            }
            let product = after.and(Some(&product));
            match &kernels {
                None => host::recurrent::backward_step(self, gradients, product, step)?,
                Some(kernels) => {
                    let kernel = kernels.start_backward("backward_step", kernels.step_grid(), gradients);
                    launch(kernel.input(product).uint(step))?;
                }
            }
        }
        Ok(())
    }
}
