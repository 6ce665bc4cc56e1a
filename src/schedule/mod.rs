//! Turns a run of recorded tasks into launches. The result is always that of running the tasks in order.

mod attach;
mod bundle;
mod bundle_epilogue;
mod cache;
mod group;
mod lower;
mod plan;
mod task;
#[cfg(test)]
mod tests;

pub use attach::{AttachedStep, host};
pub use bundle::{BundleStep, may_be_bundled};
pub use bundle_epilogue::BundleEpilogue;
pub use cache::{PlanCache, describe_operand};
pub use lower::{ScratchNeeds, scratch_needs};
pub use plan::{FusedStep, Plan, Step};
pub use task::{KeptFilters, QueuedContraction, Task};
