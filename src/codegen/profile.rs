//! What kernels need to know of a device.

use super::GpuFamily;
use crate::op::Signature;
use crate::tensor::Arithmetic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// Many small work-items that cooperate through local memory.
    Gpu,
    /// Few large work-items, with wide vectors and no barriers.
    Cpu,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub style: Style,
    pub family: GpuFamily,
    /// Name and driver version: what tuning results belong to.
    pub device: String,
    pub compute_units: usize,
    /// The largest work-group that kernels may ask for: a power of two, at most 256.
    pub group_limit: usize,
    /// In bytes.
    pub local_memory: usize,
    /// The compute capability, where the compiler takes NVIDIA's inline PTX.
    pub nvidia: Option<(u32, u32)>,
    pub has_doubles: bool,
    /// What convolutions use wherever it applies. With none, each takes the quickest.
    pub convolution: Option<super::Algorithm>,
}

impl Profile {
    /// How many numbers the vector type `T` of kernels/lanes.cl holds.
    pub fn lanes(&self) -> usize {
        if self.style == Style::Cpu { 8 } else { 1 }
    }

    pub fn has_tensor_cores(&self) -> bool {
        self.nvidia.is_some_and(|(major, _)| major >= 8)
    }

    /// Whether the driver builds one program at a time, however many threads ask.
    pub fn builds_serially(&self) -> bool {
        self.nvidia.is_some()
    }

    /// What real functions of integers are computed in.
    pub fn widest_arithmetic(&self) -> Arithmetic {
        if self.has_doubles { Arithmetic::Double } else { Arithmetic::Float }
    }

    /// What every program is compiled behind.
    pub fn prelude(&self, signature: Signature) -> String {
        format!(
            "#define CPU_STYLE {}\n#define GROUP_LIMIT {}\n{}{}#line 1\n",
            u8::from(self.style == Style::Cpu),
            self.group_limit,
            super::types::definitions(signature),
            include_str!("../../kernels/prelude.cl")
        )
    }
}
