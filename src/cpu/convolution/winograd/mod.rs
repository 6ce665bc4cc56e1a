//! Winograd's F(4 x 4, 3 x 3) (Lavin and Gray, 2016), at the points that kernels/convolution/winograd.cl uses.
//!
//! A tile of 6 x 6 inputs d and a filter g give 4 x 4 outputs as At [(G g Gt) * (Bt d B)] A. Summed over planes, that
//! is 36 matrix products of tiles x source planes by source planes x result planes. Each transformed tensor is 36
//! *layers* of such a matrix, and the transforms take `LANES` planes at once.

mod correlation;
mod grad_weight;
mod plan;
mod transforms;

use self::plan::Plan;
use self::transforms::LANES;
use super::Task;
use super::shape::Shape;
use crate::cpu::vectorised;
use crate::error::Result;
use crate::op::Pass;

const LAYERS: usize = 36;
/// The result planes of one product.
const PLANES_AT_ONCE: usize = 2 * LANES;
/// The most elements of transformed filters or tiles that pieces share.
const MOST_SHARED: usize = 5 << 19;
/// Of the transforms: for one filter, and for one tile of one plane.
const COST_OF_A_FILTER: f64 = 700.0;
const COST_OF_A_TILE: f64 = 900.0;

pub fn cost(shape: &Shape, pass: Pass) -> f64 {
    match (Plan::new(shape, pass), pass) {
        (None, _) => f64::INFINITY,
        (Some(plan), Pass::GradWeight(_)) => plan.cost(grad_weight::rounds(&plan)),
        (Some(plan), _) => plan.cost(correlation::rounds(&plan)),
    }
}

/// Says whether it could take this convolution, and met only finite values. If not, a weight's gradient is as it was.
pub fn run(task: &Task<f32>, result: &mut [f32]) -> Result<bool> {
    match (Plan::new(task.shape, task.pass), task.pass) {
        (None, _) => Ok(false),
        (Some(plan), Pass::GradWeight(scale)) => grad_weight::run(&plan, task, scale as f32, result),
        (Some(plan), _) => correlation::run(plan, task, result),
    }
}

fn is_finite(values: &[f32]) -> bool {
    vectorised(
        #[inline(always)]
        || values.iter().fold(0u32, |found, value| found | u32::from(!value.is_finite())) == 0,
    )
}
