//! What kernels need to know of a device.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Many small work-items that cooperate through local memory.
    Gpu,
    /// Few large work-items, with wide vectors and no barriers.
    Cpu,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub style: Style,
    /// Name and driver version: what tuning results belong to.
    pub device: String,
    pub compute_units: usize,
    /// The largest work-group that kernels may ask for: a power of two, at most 256.
    pub group_limit: usize,
    /// In bytes.
    pub local_memory: usize,
    /// The compute capability, where the compiler takes NVIDIA's inline PTX.
    pub nvidia: Option<(u32, u32)>,
}

impl Profile {
    /// How many floats the vector type `T` of kernels/lanes.cl holds.
    pub fn lanes(&self) -> usize {
        if self.style == Style::Cpu { 8 } else { 1 }
    }

    /// What every program is compiled behind.
    pub fn prelude(&self) -> String {
        format!(
            "#define CPU_STYLE {}\n#define GROUP_LIMIT {}\n{}#line 1\n",
            u8::from(self.style == Style::Cpu),
            self.group_limit,
            include_str!("../../kernels/prelude.cl")
        )
    }
}
