//! Which arithmetic products may use.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::codegen::{Profile, Style};
use crate::error::{Result, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathMode {
    /// The fastest kernel that is as accurate as float.
    Fp32,
    /// Operands may be rounded to 10 bits of mantissa.
    Tf32,
    /// Standard OpenCL C only.
    Portable,
}

const MODES: [(MathMode, &str); 3] =
    [(MathMode::Fp32, "fp32"), (MathMode::Tf32, "tf32"), (MathMode::Portable, "portable")];

static CURRENT: AtomicUsize = AtomicUsize::new(0);

impl MathMode {
    pub fn current() -> Self {
        MODES[CURRENT.load(Ordering::Relaxed)].0
    }

    pub fn name(self) -> &'static str {
        MODES[self as usize].1
    }

    /// Whether kernels may use kernels/arrivals.cl, which is not standard OpenCL C.
    pub fn allows_arrivals(self, profile: &Profile) -> bool {
        self != Self::Portable && profile.style == Style::Gpu && profile.has_tensor_cores()
    }

    /// For every device and thread, from the next product that is called.
    pub fn set(name: &str) -> Result<()> {
        let index = MODES.iter().position(|mode| mode.1 == name);
        let index = index.ok_or_else(|| invalid!("expected 'fp32', 'tf32' or 'portable', got '{name}'"))?;
        CURRENT.store(index, Ordering::Relaxed);
        Ok(())
    }
}
